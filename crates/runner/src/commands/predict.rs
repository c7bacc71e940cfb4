//! `predict`: how many labels a graph needs.

use super::model::Model;
use super::output::{Running, inputs};
use super::reading::{Reading, record, with_reading};
use super::reply::Reply;
use super::tables::{Given, Tables};
use crate::network::{CavityUse, PredictOptions, predict_panels};
use crate::{Error, File, Panel};
use clap::{Args, ValueEnum};
use gpcurves_model::Sampling;
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Drawing {
    Distinct,
    Fixed,
    Poisson,
}

#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum When {
    Auto,
    Always,
    Never,
}

#[derive(Args, Debug, Deserialize)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Predict {
    /// Find the labels needed for these errors, as shares of the prior variance
    #[arg(
        long,
        value_name = "ERROR",
        value_delimiter = ',',
        default_value = "0.1"
    )]
    target_error: Vec<f64>,
    /// Also find the error that these numbers of labels reach
    #[arg(long, value_name = "N", value_delimiter = ',')]
    budget: Vec<usize>,
    /// The labels in hand, as for variance. All numbers of labels then count further ones
    #[arg(long, value_name = "FILE")]
    observed: Option<PathBuf>,
    /// The nodes that can be labelled [default: all]
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,
    /// How the labelled nodes are drawn
    #[arg(long, default_value = "distinct")]
    sampling: Drawing,
    /// The relative standard error of each point
    #[arg(long, default_value_t = 0.01)]
    precision: f64,
    /// When to measure the cavity method's bias; auto does where that adds at most a tenth to the time
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    cavity: When,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) running: Running,
    #[command(flatten)]
    #[serde(flatten)]
    model: Model,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) reading: Reading,
    #[command(flatten)]
    #[serde(flatten)]
    tables: Tables,
}

pub(crate) fn predict(command: &Predict, mut given: Given) -> Result<Reply, Error> {
    let Predict {
        reading,
        tables,
        observed,
        candidates,
        ..
    } = command;
    command.running.resources.within(|| {
        let mut options = command.options()?;
        let network = reading.network(given.graph.take())?;
        let (source, read) = (reading.as_config(&network)?, record(&network));
        options.observed = tables.observed(&network, observed.as_deref(), &mut given)?;
        options.candidates = tables.candidates(&network, candidates.as_deref(), &mut given)?;
        let graph =
            Arc::try_unwrap(network).map_or_else(|shared| shared.graph.clone(), |own| own.graph);
        let run = (command.running).options(inputs([&reading.graph, observed, candidates]));
        let describe = |panel: &mut Panel| panel.files["graph"] = source.clone();
        let found = predict_panels(graph.into(), &options, &run, &describe)?;
        let json = with_reading(&found, read)?;
        let results = File {
            name: "results.json",
            bytes: found.results.to_json().into(),
        };
        Ok(Reply {
            files: vec![results],
            ..Reply::new(found.to_string(), json)
        })
    })
}

impl Predict {
    fn options(&self) -> Result<PredictOptions, Error> {
        Ok(PredictOptions {
            kernels: self.model.kernel.kernels()?,
            noise: self.model.noise,
            target_errors: self.target_error.clone(),
            budgets: self.budget.clone(),
            sampling: match self.sampling {
                Drawing::Distinct => Sampling::Distinct,
                Drawing::Fixed => Sampling::Fixed,
                Drawing::Poisson => Sampling::Poisson,
            },
            precision: self.precision,
            solver: self.model.solver,
            cavity: match self.cavity {
                When::Auto => CavityUse::Auto,
                When::Always => CavityUse::Always,
                When::Never => CavityUse::Never,
            },
            seed: self.model.seed,
            ..PredictOptions::default()
        })
    }
}
