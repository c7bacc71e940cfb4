//! `reproduce run`: the shared command, with shards, plans, MPI and checks.

use super::gate;
use super::terminal::{Quiet, print};
use crate::commands::{self, warned};
use crate::console::Console;
use crate::run::{Run, Workers, shard::Shard};
use crate::{Error, human};
use clap::Args;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    command: commands::Run,
    /// Compute only part I of N, for `reproduce merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["strict", "check", "json"])]
    shard: Option<Shard>,
    /// Print the plan with its time and memory, after at most SECONDS of pilots [default: 3]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, require_equals = true, default_missing_value = "3")]
    #[arg(conflicts_with = "json")]
    dry_run: Option<u32>,
    #[command(flatten)]
    gate: gate::Checks,
    #[command(flatten)]
    quiet: Quiet,
}

impl Arguments {
    pub(super) fn run(self) -> Result<ExitCode, Error> {
        #[cfg(feature = "mpi")]
        if let Some(ranks) = crate::run::mpi::Ranks::join(self.shard) {
            let mut arguments = self;
            arguments.command.running.resources.threads.get_or_insert(1);
            if !ranks.is_worker() {
                return arguments.lead(Some(&ranks));
            }
            let options = arguments.command.options();
            let job = arguments.command.config("").and_then(|config| config.job());
            ranks.serve(&job.and_then(|job| Run::new(&job, &options)));
            return Ok(ExitCode::SUCCESS);
        }
        if self.shard.is_none() {
            refuse_twins()?;
        }
        self.lead(None)
    }

    fn lead(&self, workers: Option<&dyn Workers>) -> Result<ExitCode, Error> {
        let console = Console::open(self.quiet.quiet);
        let (config, mut options) = (self.command.config("")?, self.command.options());
        let part = |Shard { number, count }| format!("-shard-{number}-of-{count}");
        let name = config.stem() + &self.shard.map(part).unwrap_or_default();
        let out = self
            .gate
            .place(&mut options, PathBuf::from("out").join(name));
        let run = Run::new(&warned(config.job()?), &options)?;
        let gate = self.gate.prepare(&run.workload, config.is_reduced())?;
        let report = match (self.dry_run, self.shard) {
            (Some(seconds), None) => run.forecast(seconds.into())?,
            (Some(seconds), Some(Shard { count, .. })) => format!(
                "{}Each shard runs all the pilots, and 1/{count} of the rest.\n",
                run.forecast(seconds.into())?
            ),
            (None, Some(shard @ Shard { number, count })) => {
                let units = human::count(run.shard(shard, &config, workers)?, "replica");
                format!(
                    "Shard {number}/{count} has its {units} in {}\n",
                    out.display()
                )
            }
            (None, None) => {
                let results = run.finish(workers)?;
                drop(console);
                return gate.report(&results, &out);
            }
        };
        drop(console);
        print(report).map(|()| ExitCode::SUCCESS)
    }
}

/// Refuses to be one of several processes of a launcher, which would all do the same work.
fn refuse_twins() -> Result<(), Error> {
    let differs = |name, alone| std::env::var(name).is_ok_and(|value| value != alone);
    // Open MPI, then MPICH and Intel MPI, then MVAPICH. PMIx tells only the rank.
    let is_mpi = differs("OMPI_COMM_WORLD_SIZE", "1")
        || differs("PMI_SIZE", "1")
        || differs("MV2_COMM_WORLD_SIZE", "1")
        || differs("PMIX_RANK", "0");
    // A batch script has no step, and in a shell from `srun --pty` only one task gets the command.
    let is_srun =
        differs("SLURM_STEP_NUM_TASKS", "1") && std::env::var_os("SLURM_PTY_PORT").is_none();
    let cause = match (is_mpi, is_srun, cfg!(feature = "mpi")) {
        (false, false, _) => return Ok(()),
        (_, _, false) => "this program was built without MPI; install it with `--features mpi`",
        (true, _, true) => {
            "this launcher belongs to another MPI than the program's; use that one's"
        }
        (false, true, true) => {
            "srun started them without MPI; give it `--mpi=pmix` or `--mpi=pmi2`"
        }
    };
    Err(Error::input(format!(
        "several processes would do the same work, since {cause}, or give each its own --shard"
    )))
}
