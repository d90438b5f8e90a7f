//! Asks the bus, NVML and CUDA for their GPUs, each in a worker of its own so that one cannot hide another.

use std::time::Duration;

use super::run::{Abort, Failure, Run, handle};
use super::{Finished, Session, inventory};
use crate::backend::Survey;
use crate::model::{Layer, Record, RunKind, Step};
use crate::supervisor::{START_PATIENCE, TEST_PATIENCE};
use crate::worker::protocol::{Event, Request};

/// The GPUs, their topology, and whether each can be opened. It moves no data and saves nothing.
pub fn devices(session: Session<'_>) -> anyhow::Result<Finished> {
    let mut run = Run::begin(session, RunKind::Devices);
    let outcome = run.survey();
    run.finish(outcome)
}

impl Run<'_> {
    pub(super) fn survey(&mut self) -> Result<(), Abort> {
        self.record(Record::Starting(Step::Survey));
        let started = std::time::Instant::now();
        let mut surveys =
            self.at_once(&[Request::SurveyHost, Request::SurveyNvml, Request::SurveyCuda], START_PATIENCE)?.into_iter();
        let [mut bus, nvml, cuda] = std::array::from_fn(|_| surveys.next().unwrap_or_default());
        if self.session.launcher.demo.is_none() {
            bus.host.cuda_visible_devices = std::env::var("CUDA_VISIBLE_DEVICES").ok();
        }
        let acs = self.session.acs.clone();
        self.amend(|evidence| {
            inventory::join(evidence, bus, nvml, cuda);
            super::acs::apply(evidence, &acs);
        });

        // One process for each GPU, all at once, as MPI ranks open them. Both stages share one deadline.
        let handles: Vec<_> = self.evidence.gpus.iter().filter_map(|gpu| handle(&self.evidence, gpu)).collect();
        let probes: Vec<Request> = handles.iter().cloned().map(Request::Probe).collect();
        let patience = START_PATIENCE.saturating_sub(started.elapsed()).max(TEST_PATIENCE);
        for (gpu, answer) in handles.iter().zip(self.at_once(&probes, patience)?) {
            self.record(Record::Opened(gpu.index, answer.layer));
        }
        self.record(Record::Done);
        Ok(())
    }

    /// Reads the error counters and the log again, after the tests.
    pub(super) fn survey_again(&mut self) -> Result<(), Abort> {
        let later = self.at_once(&[Request::SurveyHost, Request::SurveyNvml], TEST_PATIENCE)?;
        self.amend(|evidence| later.into_iter().for_each(|survey| inventory::close(evidence, survey)));
        Ok(())
    }

    /// Reads a GPU's links just after it moved data, before they drop to their idle speed.
    pub(super) fn read_loaded_links(&mut self, gpu: u32) -> Result<(), Abort> {
        let Some(address) = self.evidence.gpu(gpu).and_then(|gpu| gpu.address) else { return Ok(()) };
        let mut links = Survey::default();
        self.ask(&Request::ReadLinks(address), TEST_PATIENCE, |event| {
            if let Event::Survey(survey) = event {
                links = *survey;
            }
        })?;
        self.amend(|evidence| inventory::take_as_loaded(evidence, &links));
        Ok(())
    }

    /// Gives each request to a new worker. One that answers with no survey counts as ready.
    fn at_once(&self, requests: &[Request], patience: Duration) -> Result<Vec<Survey>, Abort> {
        let (launcher, stop) = (&self.session.launcher, self.session.stop);
        let ask = |request: &Request| {
            let mut worker = launcher.spawn()?;
            let mut survey = Survey::without_gpus(Layer::Ready);
            let answer = worker.call(request, patience, stop, |event| {
                if let Event::Survey(found) = event {
                    survey = *found;
                }
            })?;
            match answer {
                Ok(()) => Ok((worker, survey)),
                Err(trouble) => Ok((worker, Survey::without_gpus(Failure::sort(trouble)?.layer()))),
            }
        };
        let answers: Result<Vec<_>, Abort> = std::thread::scope(|scope| {
            let threads: Vec<_> = requests.iter().map(|request| scope.spawn(|| ask(request))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let (workers, surveys): (Vec<_>, Vec<_>) = answers?.into_iter().unzip();
        // A GPU in exclusive mode can be opened again only once its last user has gone.
        std::thread::scope(|scope| {
            for (mut worker, survey) in workers.into_iter().zip(&surveys) {
                let grace = Duration::from_millis(if survey.layer == Layer::Hung { 0 } else { 900 });
                scope.spawn(move || worker.end(grace));
            }
        });
        Ok(surveys)
    }
}
