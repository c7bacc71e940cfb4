//! `reproduce merge`.

use super::gate;
use super::terminal::Quiet;
use crate::Error;
use crate::commands::{Running, warned};
use crate::console::Console;
use crate::run::{Run, shard::Shards};
use clap::Args;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
pub(super) struct Merge {
    /// The output folders of all the shards
    #[arg(required = true, value_name = "SHARD_DIR")]
    shards: Vec<PathBuf>,
    /// The folder that the config's paths start from, if it has moved since the shards ran
    #[arg(long, value_name = "DIR")]
    inputs: Option<PathBuf>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    gate: gate::Checks,
    #[command(flatten)]
    quiet: Quiet,
}

impl Merge {
    pub(super) fn run(self) -> Result<ExitCode, Error> {
        let console = Console::open(self.quiet.quiet);
        let shards = Shards::gather(&self.shards)?;
        let mut config = shards.config();
        config.folder = self.inputs.or(config.folder);
        let mut options = self.running.options(self.shards);
        let out = self
            .gate
            .place(&mut options, PathBuf::from("out").join(config.stem()));
        let run = Run::new(&warned(shards.job(&config)?), &options)?;
        let gate = self.gate.prepare(&run.workload, config.is_reduced())?;
        let results = run.merge(&shards)?;
        drop(console);
        gate.report(&results, &out)
    }
}
