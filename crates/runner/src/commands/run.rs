//! `run`: the curves of a config.

use super::keywords::{Keywords, fill};
use super::output::{Running, inputs};
use crate::config::{Config, GivenGraph};
use crate::escape::one_line;
use crate::{Error, Job, Results, RunOptions, TheoryPoint};
use clap::Args;
use gpcurves_model::context;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Args, Debug, Deserialize)]
pub(crate) struct Run {
    /// A TOML file, or the name of a shipped config
    #[arg(required = true)]
    config: Option<PathBuf>,
    /// The seed, in place of the config's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Override a setting in every panel, or in one as panel.NAME.KEY=VALUE
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Run only this panel; may be repeated [default: all]
    #[arg(long, value_name = "NAME")]
    panel: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) running: Running,
}

impl Run {
    /// The config that is named, or else that of `text`, with the other options' changes.
    pub(crate) fn config(&self, text: &str) -> Result<Config, Error> {
        let mut config = match &self.config {
            Some(path) => Config::open(path)?,
            None => Config::from_text(text),
        };
        config.sets.clone_from(&self.set);
        config.panels.clone_from(&self.panel);
        config.seed = self.seed;
        Ok(config)
    }

    pub(crate) fn options(&self) -> RunOptions {
        self.running.options(inputs([&self.config]))
    }
}

/// Reports what is in doubt about a job's files.
pub(crate) fn warned(job: Job) -> Job {
    for warning in job.warnings() {
        context::warn(one_line(warning));
    }
    job
}

/// A run whose config has been read, so that Python can evaluate its theories on its points.
#[derive(Clone)]
pub struct Plan {
    job: Job,
    options: RunOptions,
}

impl Plan {
    /// Reads the keyword `config`, or else `text`. It may name `networks` as if they were files.
    pub fn new(keywords: Keywords, text: &str, networks: Vec<GivenGraph>) -> Result<Self, Error> {
        let command: Run = fill(keywords)?;
        let mut config = command.config(text)?;
        config.networks = networks;
        Ok(Self {
            options: command.options(),
            job: warned(config.job()?),
        })
    }

    /// Each panel's name, its name before sweeps, its values of ν and its noise levels.
    pub fn grids(&self) -> Vec<(String, String, Vec<f64>, Vec<f64>)> {
        let grid = |panel: &crate::Panel| {
            let nus = panel.nus.iter().map(|nu| nu.get()).collect();
            let noises = panel.noises.iter().map(|noise| noise.get()).collect();
            (panel.name.clone(), panel.base_name.clone(), nus, noises)
        };
        self.job.panels.iter().map(grid).collect()
    }

    /// Adds a theory to the panel named `panel`.
    pub fn add_theory(
        &mut self,
        panel: &str,
        name: &str,
        values: &[TheoryPoint],
    ) -> Result<(), Error> {
        for own in self.job.panels.iter_mut().filter(|own| own.name == panel) {
            *own = own.clone().with_theory(name, values)?;
        }
        Ok(())
    }

    /// Computes the curves.
    pub fn run(&self) -> Result<Results, Error> {
        self.job.run_with(&self.options)
    }
}
