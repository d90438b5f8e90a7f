use super::*;

pub(super) const RULE: Rule = Rule {
    code: Code::PcieErrors,
    manual: "AER errors or link replays. A warning if they rose on a GPU's path during the run, or if an uncorrected \
        one was ever counted there. A note for older corrected errors, and for errors that cannot be tied to a \
        GPU.",
    topics: &[Topic::PcieErrors],
    check,
};

/// A healthy link retries now and then, so a longer run may count more.
pub fn tolerated_rise(evidence: &Evidence) -> u64 {
    (8.0 + evidence.seconds.unwrap_or(0.0) / 10.0) as u64
}

fn path<'a>(evidence: &'a Evidence, gpu: &Gpu) -> Vec<&'a Port> {
    gpu.address
        .map(|address| evidence.port(address).into_iter().chain(topology::ancestors(evidence, address)).collect())
        .unwrap_or_default()
}

fn is_on_path(evidence: &Evidence, gpu: &Gpu, event: &LogEvent) -> bool {
    routes::gpu_of(evidence, event) == Some(gpu.index)
        || path(evidence, gpu).iter().any(|port| Some(port.address) == event.address)
}

fn events(evidence: &Evidence) -> impl Iterator<Item = &LogEvent> {
    evidence
        .host
        .events()
        .iter()
        .filter(|event| matches!(event.kind, LogKind::PcieCorrected | LogKind::PcieUncorrected))
}

pub fn is_rising(evidence: &Evidence, gpu: &Gpu) -> bool {
    let rise = |counter: Option<Counter>| counter.map_or(0, Counter::rise);
    rise(gpu.replays) > tolerated_rise(evidence)
        || path(evidence, gpu)
            .iter()
            .any(|port| rise(port.corrected_errors) > tolerated_rise(evidence) || rise(port.uncorrected_errors) > 0)
        || events(evidence).any(|event| event.during_run > tolerated_rise(evidence) && is_on_path(evidence, gpu, event))
}

fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut findings: Vec<Finding> = evidence.gpus.iter().filter_map(|gpu| on_path(evidence, gpu)).collect();
    // Where the tree is known, an error off the GPUs' paths is another device's business.
    let knows_tree = !evidence.gpus.is_empty() && evidence.gpus.iter().all(|gpu| topology::is_placed(evidence, gpu));
    let loose: Vec<&LogEvent> = events(evidence)
        .filter(|event| !knows_tree && !evidence.gpus.iter().any(|gpu| is_on_path(evidence, gpu, event)))
        .collect();
    if !loose.is_empty() {
        let is_gpus = loose.iter().any(|event| event.nvidia && event.kind == LogKind::PcieUncorrected);
        let (severity, detail) = if is_gpus {
            (Severity::Warning, "A GPU reported one that could not be corrected.")
        } else {
            (Severity::Note, "Nothing here ties them to a GPU's work.")
        };
        let finding = Finding::new(RULE.code, severity, Vec::new(), "The system logged errors on a PCIe link", detail)
            .evidence(loose.into_iter().map(routes::quote));
        findings.push(if is_gpus { finding.step(advice::reseat(evidence, "the card")) } else { finding });
    }
    findings
}

fn on_path(evidence: &Evidence, gpu: &Gpu) -> Option<Finding> {
    let ports = path(evidence, gpu);
    let logged: Vec<&LogEvent> = events(evidence).filter(|event| is_on_path(evidence, gpu, event)).collect();
    let counted = |what: String, counter: Option<Counter>| {
        counter
            .filter(|counter| counter.total() > 0)
            .map(|counter| format!("{what}: {}, {} of them during this run.", counter.total(), counter.rise()))
    };
    let uncorrected: Vec<String> = ports
        .iter()
        .filter_map(|port| counted(format!("Uncorrected errors at {}", port.address), port.uncorrected_errors))
        .collect();
    let is_grave = is_rising(evidence, gpu)
        || !uncorrected.is_empty()
        || logged.iter().any(|event| event.kind == LogKind::PcieUncorrected);
    let mut facts = uncorrected;
    facts.extend(
        ports.iter().filter_map(|port| counted(format!("Corrected errors at {}", port.address), port.corrected_errors)),
    );
    facts.extend(counted("Repeated transfers (replays)".to_owned(), gpu.replays).filter(|_| is_grave));
    facts.extend(logged.into_iter().map(routes::quote));
    let finding = |severity: Severity, title: String, detail: &str| {
        Finding::new(RULE.code, severity, vec![gpu.index], title, detail)
    };
    let finding = if is_grave {
        finding(
            Severity::Warning,
            format!("The connection of GPU {} makes errors", gpu.index),
            "Signals are being garbled on their way, which costs speed and can end in a crash.",
        )
        .step(advice::reseat(evidence, &format!("GPU {}", gpu.index)))
    } else {
        finding(
            Severity::Note,
            format!("The connection of GPU {} has corrected some errors", gpu.index),
            "No data was lost, and a few such errors are normal.",
        )
    };
    (!facts.is_empty()).then(|| finding.evidence(facts))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::diagnose::fixture::*;

    #[test]
    fn rising_errors_warn_and_old_ones_do_not() {
        assert_eq!(
            raised(RULE.code, healthy(), |e| e.gpus[0].replays = Some(Counter { before: 10, after: Some(900) })),
            [(Severity::Warning, vec![0])]
        );
        assert_eq!(
            raised(RULE.code, healthy(), |e| e.ports[4].corrected_errors =
                Some(Counter { before: 70, after: Some(70) })),
            [(Severity::Note, vec![1])]
        );
        assert_eq!(
            raised(RULE.code, healthy(), |e| e.gpus[0].replays = Some(Counter { before: 10, after: Some(11) })),
            []
        );
    }

    #[test]
    fn another_devices_errors_are_not_a_gpus() {
        assert_eq!(raised(RULE.code, healthy(), |e| log(e, LogKind::PcieUncorrected, 0x50, 0)), []);
        assert_eq!(
            raised(RULE.code, healthy(), |e| {
                e.ports.clear();
                log(e, LogKind::PcieCorrected, 0x50, 0);
            }),
            [(Severity::Note, vec![])]
        );
    }

    #[test]
    fn a_few_replays_in_a_day_are_normal() {
        assert_eq!(
            raised(RULE.code, healthy(), |e| (e.seconds, e.gpus[0].replays) =
                (Some(86_400.0), Some(Counter { before: 0, after: Some(90) }))),
            []
        );
    }
}
