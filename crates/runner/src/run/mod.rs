//! Runs a job: on threads or MPI ranks, whole or in shards, saving work as it goes.

mod checkpoint;
mod first_shards;
mod forecast;
#[cfg(feature = "mpi")]
pub(crate) mod mpi;
mod progress;
mod rounds;
mod schedule;
pub(crate) mod shard;
#[cfg(test)]
mod tests;
mod threads;
mod workers;

pub(crate) use workers::Workers;

use crate::console::Console;
use crate::folder::Folder;
use crate::report::FILE_NAMES;
use crate::work::Workload;
use crate::{Error, Job, Results, human, machine};
use checkpoint::{Checkpoint, Saved};
use gpcurves_model::context;
use schedule::Schedule;
use std::path::PathBuf;
use threads::Threads;

/// How to run a job. None of this changes its numbers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The folder for results, tables, figures and saved work. `None` writes nothing.
    pub out: Option<PathBuf>,
    /// The number of threads. `None` uses every core.
    pub threads: Option<usize>,
    /// The bytes of memory that the run may use. `None` allows what the machine has.
    pub memory: Option<f64>,
    /// Shows progress and notices on standard error.
    pub progress: bool,
    /// Replaces another job's results in `out`, which otherwise move to a numbered subfolder. Files
    /// that were edited, or that this program did not write, move there in any case.
    pub force: bool,
    /// Computes everything again, and ignores the work saved in `out`.
    pub fresh: bool,
    /// Files that no output may replace or move, besides those of the job's config.
    pub inputs: Vec<PathBuf>,
}

impl Job {
    /// Runs the job on all cores, without printing or writing anything.
    ///
    /// # Errors
    /// [`Error::Input`] if a method does not support its panel or cannot fit in memory, and
    /// [`Error::Failed`] if the numerics break down.
    pub fn run(&self) -> Result<Results, Error> {
        self.run_with(&RunOptions::default())
    }

    /// Runs the job. With an output folder, it goes on from any work saved there.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if the folder is in use or cannot be written.
    pub fn run_with(&self, options: &RunOptions) -> Result<Results, Error> {
        let _console = Console::open(!options.progress);
        Run::new(self, options)?.finish(None)
    }
}

/// A job that is ready to start. Nothing has been computed or written.
pub(crate) struct Run<'a> {
    job: Job,
    pub(crate) workload: Workload,
    options: &'a RunOptions,
    inputs: Vec<PathBuf>,
    threads: Threads,
}

impl<'a> Run<'a> {
    pub(crate) fn new(job: &Job, options: &'a RunOptions) -> Result<Self, Error> {
        let memory = options.memory.unwrap_or_else(machine::memory);
        let threads = Threads::new(options.threads, memory)?;
        let workload = threads.install(|| Workload::new(job, memory))?;
        workload.notices.iter().for_each(context::note);
        Ok(Self {
            job: job.clone(),
            workload,
            options,
            inputs: [&job.inputs[..], &options.inputs].concat(),
            threads,
        })
    }

    /// Computes all that is not saved yet, by `workers` or else on this machine's threads.
    pub(crate) fn finish(&self, workers: Option<&dyn Workers>) -> Result<Results, Error> {
        self.conclude(self.open(workers)?)
    }

    /// Locks the output folder, and loads the work saved there.
    fn open<'s>(&'s self, workers: Option<&'s dyn Workers>) -> Result<Schedule<'s>, Error> {
        let Some(out) = &self.options.out else {
            return Ok(Schedule::new(self, workers, None, Saved::default()));
        };
        let folder = Folder::open(out, &FILE_NAMES, &self.inputs)?;
        folder.check(checkpoint::FILE_NAME.as_ref())?;
        let (checkpoint, saved) = Checkpoint::open(out)?;
        if checkpoint.lock.is_none() {
            context::note("this file system has no locks, so start only one run on the folder");
        }
        if saved.damaged > 0 {
            context::note(format!(
                "dropped {} from the checkpoint",
                human::count(saved.damaged, "damaged record")
            ));
        }
        let saved = if self.options.fresh {
            Saved::default()
        } else {
            saved
        };
        Ok(Schedule::new(self, workers, Some(checkpoint), saved))
    }

    /// Writes the results to the output folder, whose lock the caller holds.
    fn publish(&self, results: &Results) -> Result<(), Error> {
        if let Some(out) = &self.options.out {
            let files = self.threads.install(|| results.files());
            let files = Vec::from_iter(files.iter().map(|file| (file.name, &file.bytes[..])));
            let notice =
                Folder::new(out, &FILE_NAMES, &self.inputs).publish(&files, self.options.force)?;
            notice.into_iter().for_each(context::note);
        }
        Ok(())
    }
}
