use super::*;

pub(super) const RULE: Rule = Rule {
    code: Code::PeerSlow,
    manual: "Warning. A direct route runs below 45% of its slowest link's rate, or below half the speed through main \
        memory. Between two processors, and where a link is unknown, only the second test applies.",
    topics: &[Topic::Speed],
    check,
};

const OF_WIRE: f64 = 0.45;
const OF_HOST_ROUTE: f64 = 0.5;

/// Why this route counts as slow, if it does.
pub fn shortfall(evidence: &Evidence, route: &Route) -> Option<String> {
    let gbps = route.gbps().filter(|_| {
        route.id.via == Via::Direct && !route.id.gpus().iter().any(|&gpu| gpu_busy::is_busy(evidence, gpu))
    })?;
    let staged = evidence.gbps(RouteId { via: Via::Host, ..route.id }).filter(|staged| gbps < staged * OF_HOST_ROUTE);
    let against_host =
        staged.map(|staged| format!("{}, against {} through main memory", words::gbps(gbps), words::gbps(staged)));
    against_host.or_else(|| {
        let expected =
            topology::expectation(evidence, route.id).filter(|expected| gbps < expected.wire_gbps * OF_WIRE)?;
        // A GPU that is slow with main memory too has a slow link, which is another rule's finding.
        let is_link =
            |gpu: &u32| evidence.gbps(RouteId::download(*gpu)).is_some_and(|own| own < expected.wire_gbps * OF_WIRE);
        let (a, b) = route.id.pair()?;
        let normal = words::gbps_range([expected.low_gbps, expected.high_gbps])?;
        (topology::nvlink(evidence, a, b).is_some() || ![a, b].iter().any(is_link))
            .then(|| format!("{}, where {normal} is normal for {}", words::gbps(gbps), expected.link))
    })
}

fn check(evidence: &Evidence) -> Vec<Finding> {
    let finding = |(group, slow): (Group, Vec<&Route>)| {
        let describe = |route: &Route| shortfall(evidence, route).unwrap_or_default();
        let title = format!("The direct route between {} is far too slow", words::gpus(&group.gpus));
        let finding = Finding::new(
            RULE.code,
            Severity::Warning,
            group.gpus.clone(),
            title,
            format!("It reaches {}.", describe(slow[0])),
        );
        causes::explain(finding.evidence(routes::listed(&slow, describe)), evidence, &group, &slow)
    };
    routes::groups(evidence, |route| shortfall(evidence, route).is_some()).into_iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::diagnose::fixture::*;

    #[test]
    fn half_speed_on_a_known_link_is_slow() {
        assert_eq!(raised(RULE.code, healthy(), |e| set_speed(e, DIRECT, 12.5)), [(Severity::Warning, vec![0, 1])]);
    }

    #[test]
    fn an_unknown_route_is_judged_only_against_main_memory() {
        assert_eq!(
            raised(RULE.code, healthy(), |e| {
                e.ports.clear();
                set_speed(e, DIRECT, 12.5);
            }),
            []
        );
        assert_eq!(
            raised(RULE.code, healthy(), |e| {
                e.ports.clear();
                set_speed(e, DIRECT, 1.05);
            }),
            [(Severity::Warning, vec![0, 1])]
        );
    }

    #[test]
    fn a_little_slower_than_main_memory_or_a_busy_card_is_no_alarm() {
        assert_eq!(raised(RULE.code, healthy(), |e| set_speed(e, DIRECT, 17.0)), []);
        assert_eq!(
            raised(RULE.code, healthy(), |e| {
                set_speed(e, DIRECT, 2.0);
                e.gpus[0].busy_percent = Some(100);
            }),
            []
        );
    }
}
