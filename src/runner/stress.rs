//! The stress test: its stages, and running them.

use super::run::{Abort, Failure, Run, choose};
use super::{Finished, Session};
use crate::model::{Evidence, Halt, Load, Record, RouteId, RunKind, Stage, Step, Stress, Tally, Via, words};
use crate::store::avoided::Avoided;
use crate::supervisor::{START_PATIENCE, TEST_PATIENCE};
use crate::worker::protocol::Request;
use crate::workload::stress::{Setup, Subject};

const BUFFER_BYTES: u64 = 8 << 20;
/// The test ends this far below the temperature at which a card slows itself to survive.
const HALT_MARGIN_CELSIUS: u32 = 2;
const HALT_CELSIUS_IF_UNKNOWN: u32 = 90;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, strum::Display, strum::EnumIter)]
pub enum Pattern {
    /// Each GPU alone and then all together; steady load and then pulses
    #[default]
    Guided,
    /// Full load all the time
    Steady,
    /// From light load to full
    Ramp,
    /// Full load switched on and off
    Pulse,
}

#[derive(Clone, Debug, Default)]
pub struct StressOptions {
    /// On the wall clock; a demo's own clock runs faster.
    pub seconds: f64,
    pub pattern: Pattern,
    /// Without it, pulses go through several rates.
    pub hertz: Option<f64>,
    pub gpus: Option<Vec<u32>>,
    pub self_test: bool,
}

impl StressOptions {
    pub const MAX_SECONDS: u32 = 7 * 24 * 3600;

    pub fn default_seconds(is_demo: bool) -> u32 {
        if is_demo { 8 } else { 300 }
    }
}

pub fn stress(session: Session<'_>, options: &StressOptions) -> anyhow::Result<Finished> {
    let mut run = Run::begin(session, RunKind::Stress);
    let outcome = run.stress(options);
    run.finish(outcome)
}

impl Run<'_> {
    fn stress(&mut self, options: &StressOptions) -> Result<(), Abort> {
        let avoided = self.session.store.avoided()?;
        self.survey()?;
        let gpus = choose(&self.evidence, options.gpus.as_deref())?;
        if gpus.is_empty() || !self.open(&gpus, BUFFER_BYTES)? {
            return Ok(());
        }
        let planned_seconds = options.seconds * self.time_scale();
        let tallies = gpus.iter().map(|&gpu| Tally { gpu, ..Tally::default() }).collect();
        let stress = Stress { planned_seconds, planted: options.self_test, tallies, ..Stress::default() };
        self.amend(|evidence| evidence.stress = Some(stress));

        let setup = Setup {
            gpus: subjects(&self.evidence, &gpus),
            routes: ring(&self.evidence, &gpus, &avoided),
            plant: options.self_test,
        };
        let mut failure = self.ask(&Request::PrepareStress(setup), START_PATIENCE, |_| {})?;
        for stage in stages(options, &gpus, planned_seconds) {
            if failure.is_none() && self.evidence.stress.as_ref().is_some_and(|stress| stress.halt.is_none()) {
                failure = self.perform(Step::Stress(stage.clone()), &Request::Stress(stage), TEST_PATIENCE)?;
            }
        }
        match failure {
            Some(Failure::Hang) => self.record(Record::Halted(Halt::Hang)),
            Some(Failure::Fault(fault)) => self.record(Record::Halted(Halt::Error(fault))),
            None => {}
        }
        self.survey_again()
    }
}

fn subjects(evidence: &Evidence, gpus: &[u32]) -> Vec<Subject> {
    let chosen = evidence.gpus.iter().filter(|gpu| gpus.contains(&gpu.index));
    chosen
        .map(|gpu| Subject {
            index: gpu.index,
            halt_celsius: gpu
                .slowdown_c
                .filter(|&limit| limit >= 60)
                .map_or(HALT_CELSIUS_IF_UNKNOWN, |limit| limit - HALT_MARGIN_CELSIUS) as f32,
            // A desktop needs room to open windows meanwhile.
            memory_share: if gpu.display == Some(true) { 0.75 } else { 0.9 },
        })
        .collect()
}

/// Each GPU with its neighbours, directly where that is offered and has not taken the computer down.
fn ring(evidence: &Evidence, gpus: &[u32], avoided: &Avoided) -> Vec<RouteId> {
    if let [gpu] = *gpus {
        return vec![RouteId::upload(gpu), RouteId::download(gpu)];
    }
    let route = |(from, to): (u32, u32)| {
        let direct = RouteId::between(from, to, Via::Direct);
        let is_open = evidence.offered(from, to) == Some(true) && !avoided.holds_route(evidence, direct);
        if is_open { direct } else { RouteId { via: Via::Host, ..direct } }
    };
    let neighbours = gpus.iter().zip(gpus.iter().cycle().skip(1)).flat_map(|(&a, &b)| [(a, b), (b, a)]);
    words::sorted(neighbours.map(route))
}

/// The guided order is what tells a card from the supply: a card that fails alone fails before they run together.
fn stages(options: &StressOptions, gpus: &[u32], seconds: f64) -> Vec<Stage> {
    let rates = options.hertz.map_or(vec![0.5, 2.0, 20.0], |hertz| vec![hertz]);
    let pulses = rates.iter().map(|&hertz| (Load::Pulse { hertz }, gpus.to_vec(), 1.0));
    let together = |load: Load, weight: f64| (load, gpus.to_vec(), weight);
    let weighted: Vec<(Load, Vec<u32>, f64)> = match options.pattern {
        Pattern::Steady => vec![together(Load::Steady, 1.0)],
        Pattern::Ramp => vec![together(Load::Ramp, 1.0)],
        Pattern::Pulse => pulses.collect(),
        Pattern::Guided => {
            let share = 2.0 / gpus.len() as f64;
            let alone = gpus.iter().filter(|_| gpus.len() > 1);
            let alone =
                alone.flat_map(|&gpu| [Load::Steady, Load::Pulse { hertz: 2.0 }].map(|load| (load, vec![gpu], share)));
            let steady = [
                together(Load::Ramp, 1.0),
                together(Load::Steady, 3.0),
                together(Load::Memory, 1.0),
                together(Load::Traffic, 1.0),
            ];
            alone.chain(steady).chain(pulses).collect()
        }
    };
    let unit = seconds / weighted.iter().map(|(_, _, weight)| weight).sum::<f64>();
    let mut elapsed = 0.0;
    let stage = |(load, gpus, weight): (Load, Vec<u32>, f64)| {
        let starts = elapsed;
        elapsed += weight * unit;
        Stage { load, gpus, starts, seconds: weight * unit }
    };
    weighted.into_iter().map(stage).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guided_run_goes_from_alone_to_together_and_fills_its_time() {
        let stages = stages(&StressOptions::default(), &[0, 2], 130.0);
        let sizes: Vec<usize> = stages.iter().map(|stage| stage.gpus.len()).collect();
        assert_eq!(sizes, [1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2]);
        let last = stages.last().unwrap();
        assert_eq!((last.load, last.starts + last.seconds), (Load::Pulse { hertz: 20.0 }, 130.0));
    }
}
