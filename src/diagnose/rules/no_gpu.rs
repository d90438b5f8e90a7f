use super::*;

pub(super) const RULE: Rule = Rule {
    code: Code::NoGpu,
    manual: "Note. The computer has no NVIDIA GPU, so nothing was tested.",
    topics: &[Topic::StartUp],
    check,
};

/// Whether the layers that answered agree that there is none.
pub fn is_certain(evidence: &Evidence) -> bool {
    let driver = &evidence.driver;
    let finds_none = match evidence.source {
        Source::Pasted => driver.nvml == Layer::Ready,
        _ => [&driver.bus, &driver.nvml].contains(&&Layer::Ready) || driver.nvml == Layer::Missing,
    };
    evidence.gpus.is_empty() && finds_none
}

fn check(evidence: &Evidence) -> Vec<Finding> {
    let detail = match (&evidence.driver.nvml, &evidence.driver.bus) {
        (Layer::Missing, Layer::Ready) => "This computer has no NVIDIA card, and no NVIDIA driver is installed.",
        (Layer::Missing, _) => "No NVIDIA driver is installed, and no card could be seen without one.",
        _ => "The driver is installed, but it finds no card.",
    };
    is_certain(evidence)
        .then(|| Finding::new(RULE.code, Severity::Note, Vec::new(), "No NVIDIA GPU was found", detail))
        .into_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::diagnose::fixture::*;

    #[test]
    fn an_empty_bus_but_not_text_that_lists_no_gpu() {
        assert_eq!(raised(RULE.code, untested(), |e| e.gpus.clear()), [(Severity::Note, vec![])]);
        assert_eq!(raised(RULE.code, Evidence::default(), |e| e.source = Source::Pasted), []);
    }
}
