//! The steps of a check, safest first.

use crate::model::{Evidence, Method, RouteId, Step, Task, Via, pairs, topology};

/// A GPU has room for this many peers at once, unless a switch joins them.
const MAX_PEERS: usize = 8;

pub fn check(evidence: &Evidence, gpus: &[u32], thorough: bool) -> Vec<Step> {
    use Method::{CopyRead, CopyWrite, KernelRead, KernelWrite};
    const WRITES: [Method; 2] = [CopyWrite, KernelWrite];
    let both_ways = |route: RouteId| Step::Route { route, task: Task::BothWays(WRITES.into()) };
    let mut steps = Vec::new();

    for &gpu in gpus {
        steps.extend(one_way(RouteId::local(gpu), &WRITES));
        steps.extend(one_way(RouteId::upload(gpu), &[CopyRead, KernelRead]));
        steps.extend(one_way(RouteId::download(gpu), &WRITES));
        steps.push(both_ways(RouteId::download(gpu)));
    }
    for (a, b) in pairs(gpus) {
        let route = RouteId::between(a, b, Via::Host);
        steps.extend([route, route.reversed()].into_iter().flat_map(|route| one_way(route, &WRITES)));
        steps.push(both_ways(route));
    }

    let offered = |from: u32, to: u32| evidence.offered(from, to) == Some(true);
    let mut mutual = Vec::new();
    for (a, b) in pairs(gpus) {
        for (from, to) in [(a, b), (b, a)].into_iter().filter(|&(from, to)| offered(from, to)) {
            let methods: &[Method] =
                if offered(to, from) { &[CopyWrite, CopyRead, KernelWrite, KernelRead] } else { &WRITES };
            steps.extend(one_way(RouteId::between(from, to, Via::Direct), methods));
        }
        if offered(a, b) && offered(b, a) {
            let route = RouteId::between(a, b, Via::Direct);
            steps.push(both_ways(route));
            steps.extend(thorough.then_some(Step::Route { route, task: Task::Handshake }));
            let switched = topology::nvlink(evidence, a, b).is_some_and(|bond| bond.switched);
            let has_room =
                |gpu: u32| mutual.iter().filter(|route: &&RouteId| route.from.gpu() == Some(gpu)).count() < MAX_PEERS;
            if switched || (has_room(a) && has_room(b)) {
                mutual.extend([route, route.reversed()]);
            }
        }
    }
    steps.extend((thorough && !mutual.is_empty()).then_some(Step::AllAtOnce(mutual)));
    steps
}

/// A route counts as verified once its `Measure` step is over.
fn one_way(route: RouteId, methods: &[Method]) -> Vec<Step> {
    let picture = (route.via != Via::Local).then_some(Task::Picture);
    let tasks = methods.iter().copied().map(Task::Verify).chain(picture).chain([Task::Measure(methods.into())]);
    tasks.map(|task| Step::Route { route, task }).collect()
}
