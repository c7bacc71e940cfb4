//! The options that say where results go.

use super::resources::Resources;
use crate::RunOptions;
use clap::Args;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Args, Debug, Deserialize)]
pub(crate) struct Output {
    /// The output folder [default: under out/, named after the input]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Replace earlier results in the output folder, unless edited; by default they move to a numbered subfolder
    #[arg(long)]
    pub(crate) force: bool,
}

// The options of every command that computes learning curves, and saves its work as it goes.
#[derive(Args, Debug, Deserialize)]
pub(crate) struct Running {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) output: Output,
    /// Compute everything again, ignoring saved work
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
}

impl Running {
    /// For a command that reads `inputs`, which no output may replace or move.
    pub(crate) fn options(&self, inputs: Vec<PathBuf>) -> RunOptions {
        RunOptions {
            out: self.output.out.clone(),
            inputs,
            threads: self.resources.threads,
            memory: self.resources.grant(),
            // The front end listens, and decides what is shown.
            progress: false,
            force: self.output.force,
            fresh: self.fresh,
        }
    }
}

/// The paths that are given.
pub(super) fn inputs<const N: usize>(paths: [&Option<PathBuf>; N]) -> Vec<PathBuf> {
    paths.into_iter().flatten().cloned().collect()
}
