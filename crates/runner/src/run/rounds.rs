//! Runs a job whose further points depend on its results so far.

use super::schedule::Schedule;
use super::{Run, RunOptions};
use crate::console::Console;
use crate::work::Workload;
use crate::{Error, ErrorKind, Job, Results};
use gpcurves_model::{Nu, context, crossing::REFINEMENTS};
use gpcurves_verdict::numbers::count;
use gpcurves_verdict::targets::wanted_nus;

/// Adds points to a job in the light of its results, and returns whether it did.
type Extend<'a> = &'a mut dyn FnMut(&mut Job, &Results) -> Result<bool, Error>;

impl Job {
    /// Runs the job, and then again for as long as `extend` changes it.
    pub(crate) fn run_in_rounds(
        self,
        options: &RunOptions,
        extend: Extend,
    ) -> Result<Results, Error> {
        let _console = Console::open(!options.progress);
        let run = Run::new(&self, options)?;
        run.in_rounds(run.open(None)?, extend)
    }

    /// Adds points around each crossing of a target error that is not yet pinned down.
    fn approach_targets(&mut self, results: &Results) -> Result<bool, Error> {
        let mut added = false;
        for (panel, found) in self.panels.iter_mut().zip(&results.panels) {
            for nu in wanted_nus(found) {
                panel.nus.push(Nu::new(nu)?);
                panel.added_nus.push(nu);
                added = true;
            }
            panel.nus.sort_by(|a, b| a.get().total_cmp(&b.get()));
        }
        Ok(added)
    }
}

impl Run<'_> {
    /// Completes `schedule` and the points that target errors and verdicts call for, and writes the results.
    pub(super) fn conclude(&self, schedule: Schedule) -> Result<Results, Error> {
        let mut rounds = 0..REFINEMENTS;
        self.in_rounds(schedule, &mut |job, results| {
            Ok(rounds.next().is_some() && job.approach_targets(results)?)
        })
    }

    /// Each round reuses the units of the earlier ones. Workers elsewhere know only the job as it
    /// started, so later rounds run here. The output folder stays locked throughout, and gets only
    /// the last round's results.
    fn in_rounds(&self, mut first: Schedule, extend: Extend) -> Result<Results, Error> {
        let (mut job, mut results) = (self.job.clone(), first.complete()?);
        let mut kept = Some(first.into_saved());
        let mut complete = |workload: &Workload| {
            let (checkpoint, saved) = kept.take().unwrap_or_default();
            let mut schedule = Schedule::new(self, None, checkpoint, saved).of(workload);
            let results = schedule.complete();
            kept = Some(schedule.into_saved());
            results
        };
        let (threads, memory) = (&self.threads, self.threads.memory);
        while extend(&mut job, &results)? {
            context::note("adding points where the results call for them");
            results = complete(&threads.install(|| Workload::new(&job, memory))?)?;
        }
        let mut advance = |results: &Results| {
            let stage = Workload::next_stage(&job, results.clone(), memory)?;
            if stage.tasks.is_empty() {
                return Ok::<_, Error>((stage.outline, true));
            }
            let points = count(stage.tasks.len(), "point");
            context::note(format!(
                "the verdicts call for larger graphs or fresh samples at {points}"
            ));
            Ok((complete(&stage)?, false))
        };
        let mut is_last = false;
        while !is_last {
            match advance(&results) {
                Ok(next) => (results, is_last) = next,
                // The earlier stages are whole, and their verdicts say what is undecided.
                Err(error) if error.kind() != ErrorKind::Output => {
                    context::warn(format!("a further stage was given up: {error}"));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        // The reasons can now say what is still needed.
        results.analyse();
        self.publish(&results).map(|()| results)
    }
}
