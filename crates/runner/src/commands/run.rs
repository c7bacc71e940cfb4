//! `run`: the curves of a config.

use super::keywords::{Keywords, fill};
use super::output::{Running, inputs};
use crate::config::{Config, Objects};
use crate::escape::one_line;
use crate::job::Digest;
use crate::{Error, Job, Results, RunOptions, TheoryPoint};
use clap::Args;
use gpcurves_cavity::{Spectral, Spectrum};
use gpcurves_model::{Graphs, Problem, Teacher, context};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::PathBuf;

/// So many eigenvalues stand for the spectrum of an infinite graph.
const EIGENVALUES: usize = 4096;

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
    /// Reads the keyword `config`, or else `text`. It may name `objects` as if they were files.
    pub fn new(keywords: Keywords, text: &str, objects: Objects) -> Result<Self, Error> {
        let command: Run = fill(keywords)?;
        let mut config = command.config(text)?;
        config.objects = objects;
        Ok(Self {
            options: command.options(),
            job: warned(config.job()?),
        })
    }

    /// Each panel as results will describe it, with its values of `nu` and of `noise`.
    pub fn panels(&self) -> Vec<Value> {
        let describe = |panel: &crate::Panel| {
            let mut words = json!(panel.heading());
            words["nu"] = panel.nus.iter().map(|nu| nu.get()).collect();
            words["noise"] = panel.noises.iter().map(|noise| noise.get()).collect();
            words
        };
        self.job.panels.iter().map(describe).collect()
    }

    /// The eigenvalues of the student's covariance matrix in panel number `index`, with a mean of 1.
    pub fn eigenvalues(&self, index: usize) -> Result<Vec<f64>, Error> {
        let panel = &self.job.panels[index];
        // The spectrum does not depend on where examples fall, or on what is measured.
        let mut problem = Problem::new(panel.problem.graphs().clone(), *panel.problem.kernel());
        if let Some(whole) = panel.problem.teacher() {
            let mut teacher = Teacher::default();
            teacher.view = whole.view.clone();
            problem = problem.with_teacher(teacher)?;
        }
        let spectral =
            Spectral::new(&problem).map_err(|error| Error::from(error).within("`eigenvalues`"))?;
        let rng = &mut Digest::of(&["eigenvalues", &panel.seed.to_string()]).stream();
        let spectra = (0..spectral.replicas())
            .map(|_| spectral.sample(rng))
            .collect::<Result<Vec<_>, _>>()?;
        let count = match problem.graphs() {
            Graphs::Given(graph) => graph.node_count(),
            Graphs::Ensemble(_) => EIGENVALUES,
        };
        Ok(Spectrum::eigenvalues(&spectra, count))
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
