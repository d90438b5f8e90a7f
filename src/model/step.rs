//! The steps of a run. Each is journalled before it starts, so that a freeze can be named.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Method, RouteId, Stage, Via, words};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// Asking the driver for its GPUs.
    Survey,
    Open(u32),
    Route {
        route: RouteId,
        task: Task,
    },
    AllAtOnce(Vec<RouteId>),
    Stress(Stage),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    Verify(Method),
    Picture,
    Measure(Vec<Method>),
    /// Measures this route and its reverse while both run.
    BothWays(Vec<Method>),
    Handshake,
}

impl Step {
    pub fn route(&self) -> Option<RouteId> {
        match self {
            Self::Route { route, .. } => Some(*route),
            Self::Stress(stage) => stage.route,
            _ => None,
        }
    }

    pub fn gpus(&self) -> Vec<u32> {
        match self {
            Self::Survey => Vec::new(),
            Self::Open(gpu) => vec![*gpu],
            Self::Route { route, .. } => route.gpus(),
            Self::AllAtOnce(routes) => words::sorted(routes.iter().flat_map(|route| route.gpus())),
            Self::Stress(stage) => stage.route.map_or(stage.gpus.clone(), RouteId::gpus),
        }
    }

    /// A clause in the past tense: "GPU 0 was writing to GPU 1".
    pub fn was_doing(&self) -> String {
        let (subject, plural, activity) = self.parts();
        format!("{subject} {} {activity}", if plural { "were" } else { "was" })
    }

    fn parts(&self) -> (String, bool, String) {
        let gpus = self.gpus();
        let everyone = |activity: &str| (words::gpus(&gpus), gpus.len() > 1, activity.to_owned());
        match self {
            Self::Survey => ("the driver".to_owned(), false, "listing the GPUs".to_owned()),
            Self::Open(_) => everyone("being opened"),
            Self::AllAtOnce(_) => everyone("all sending to each other at once"),
            Self::Stress(stage) => everyone(&format!("running {}", stage.load)),
            Self::Route { route, task } => {
                let detour = if route.via == Via::Host { " via main memory" } else { "" };
                let reads = route.from.gpu().is_none() || matches!(task, Task::Verify(method) if method.is_read());
                match task {
                    _ if route.via == Via::Local => everyone("copying within its own memory"),
                    Task::BothWays(_) if route.via == Via::Link => everyone("exchanging data with main memory"),
                    Task::BothWays(_) => everyone(&format!("writing to each other{detour}")),
                    Task::Handshake => everyone("signalling each other"),
                    _ if reads => (route.to.to_string(), false, format!("reading from {}{detour}", route.from)),
                    _ => (route.from.to_string(), false, format!("writing to {}{detour}", route.to)),
                }
            }
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, plural, activity) = self.parts();
        write!(f, "{} {} {activity}", words::capital(&subject), if plural { "are" } else { "is" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_names_the_gpu_that_does_the_work() {
        let step = |method| Step::Route { route: RouteId::between(0, 1, Via::Direct), task: Task::Verify(method) };
        assert_eq!(step(Method::CopyWrite).was_doing(), "GPU 0 was writing to GPU 1");
        assert_eq!(step(Method::KernelRead).was_doing(), "GPU 1 was reading from GPU 0");
    }
}
