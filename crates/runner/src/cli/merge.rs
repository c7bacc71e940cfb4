//! `reproduce merge`.

use super::{Common, gate};
use crate::Error;
use crate::run::{Run, shard::Shards};
use clap::Args;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Args)]
pub(super) struct Arguments {
    /// The output folders of all the shards
    #[arg(required = true, value_name = "SHARD_DIR")]
    shards: Vec<PathBuf>,
    /// The folder that the config's paths start from, if it has moved since the shards ran
    #[arg(long, value_name = "DIR")]
    inputs: Option<PathBuf>,
    #[command(flatten)]
    gate: gate::Arguments,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub(super) fn run(self) -> Result<ExitCode, Error> {
        let shards = Shards::gather(&self.shards)?;
        let mut config = shards.config();
        config.folder = self.inputs.or(config.folder);
        let options = self
            .common
            .options(Some(PathBuf::from("out").join(config.stem())));
        let run = Run::new(&super::warned(shards.job(&config)?), &options)?;
        let gate = self.gate.prepare(&run.workload, config.is_reduced())?;
        gate.report(&run.merge(&shards)?, options.out.as_deref())
    }
}
