//! `reproduce run`.

use super::{Common, gate, print};
use crate::config::Config;
use crate::run::{Run, Workers, shard::Shard};
use crate::{Error, RunOptions, human};
use clap::Args;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
pub(super) struct Arguments {
    /// A TOML file, or the name of a shipped config
    config: PathBuf,
    /// The seed, in place of the config's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Override a setting in every panel, or in one as panel.NAME.KEY=VALUE
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Run only this panel; may be repeated
    #[arg(long, value_name = "NAME")]
    panel: Vec<String>,
    /// Compute only part I of N, for `reproduce merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["strict", "check", "json"])]
    shard: Option<Shard>,
    /// Print the plan with its time and memory, after at most SECONDS of pilots [default: 3]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, require_equals = true, default_missing_value = "3")]
    #[arg(conflicts_with = "json")]
    dry_run: Option<u32>,
    #[command(flatten)]
    gate: gate::Arguments,
    #[command(flatten)]
    pub(super) common: Common,
}

impl Arguments {
    pub(super) fn run(self) -> Result<ExitCode, Error> {
        #[cfg(feature = "mpi")]
        if let Some(ranks) = crate::run::mpi::Ranks::join(self.shard) {
            let mut arguments = self;
            arguments.common.threads.get_or_insert(1);
            if !ranks.is_worker() {
                return arguments.lead(Some(&ranks));
            }
            let options = RunOptions {
                progress: false,
                ..arguments.common.options(Some(PathBuf::new()))
            };
            ranks.serve(
                &arguments
                    .read_config()
                    .and_then(|config| Run::new(&config.job()?, &options)),
            );
            return Ok(ExitCode::SUCCESS);
        }
        if is_one_of_several_ranks() && self.shard.is_none() {
            return Err(Error::input(match cfg!(feature = "mpi") {
                true => {
                    "this launcher belongs to another MPI than the program's; use that one's, or give each rank its own --shard"
                }
                false => {
                    "this program was built without MPI; install it with `--features mpi`, or give each rank its own --shard"
                }
            }));
        }
        self.lead(None)
    }

    pub(super) fn read_config(&self) -> Result<Config, Error> {
        Config::open(&self.config).map(|config| self.changed(config))
    }

    /// `config` with the command line's changes.
    pub(super) fn changed(&self, mut config: Config) -> Config {
        config.sets.clone_from(&self.set);
        config.panels.clone_from(&self.panel);
        config.seed = self.seed;
        config
    }

    fn options(&self, config: &Config) -> RunOptions {
        let part = self
            .shard
            .map(|Shard { number, count }| format!("-shard-{number}-of-{count}"));
        let out = PathBuf::from("out").join(config.stem() + &part.unwrap_or_default());
        self.common.options(Some(out))
    }

    fn lead(&self, workers: Option<&dyn Workers>) -> Result<ExitCode, Error> {
        let config = self.read_config()?;
        let options = self.options(&config);
        let run = Run::new(&super::warned(config.job()?), &options)?;
        let gate = self.gate.prepare(&run.workload, config.is_reduced())?;
        if let Some(seconds) = self.dry_run {
            print(run.forecast(seconds.into())?)?;
            if let Some(Shard { count, .. }) = self.shard {
                print(format!(
                    "Each shard runs all the pilots, and 1/{count} of the rest.\n"
                ))?;
            }
        } else if let Some(shard) = self.shard {
            let units = human::count(run.shard(shard, &config, workers)?, "replica");
            let out = options.out.clone().unwrap_or_default();
            print(format!(
                "Shard {}/{} has its {units} in {}\n",
                shard.number,
                shard.count,
                out.display()
            ))?;
        } else {
            return gate.report(&run.finish(workers)?, options.out.as_deref());
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Whether an MPI launcher started this process beside others, which would all do the same work.
fn is_one_of_several_ranks() -> bool {
    // Open MPI, then MPICH, Intel MPI and Slurm, then MVAPICH. PMIx tells only the rank.
    let alone = [
        ("OMPI_COMM_WORLD_SIZE", "1"),
        ("PMI_SIZE", "1"),
        ("MV2_COMM_WORLD_SIZE", "1"),
        ("PMIX_RANK", "0"),
    ];
    (alone.iter()).any(|(name, alone)| std::env::var(name).is_ok_and(|value| value != *alone))
}
