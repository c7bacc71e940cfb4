//! `variance`: each node's variance, and the nodes to label next.

use super::model::Model;
use super::output::inputs;
use super::reading::Reading;
use super::resources::Resources;
use super::tables::{Given, Tables};
use super::variance_output::Output;
use crate::Error;
use crate::folder::OutputFile;
use crate::network::{self, VarianceOptions};
use clap::Args;
use gpcurves_model::context;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Args, Debug, Deserialize)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Variance {
    /// The labelled nodes: one on each line, or a table with the columns node and count
    #[arg(long, value_name = "FILE")]
    observed: Option<PathBuf>,
    /// Also choose the K nodes whose labels would lower the mean error most
    #[arg(long, value_name = "K", default_value_t = 0)]
    suggest: usize,
    /// Suggest only the nodes in this file: those that can be labelled
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,
    /// The iterative solver's relative standard error at each node [default: 0.05, or 0.2 beyond 100,000 nodes]
    #[arg(long)]
    precision: Option<f64>,
    /// Write the CSV to this file, and the summary to standard output
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Replace that file if it exists; one that may be yours moves to a numbered subfolder
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    #[serde(flatten)]
    resources: Resources,
    #[command(flatten)]
    #[serde(flatten)]
    model: Model,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    #[command(flatten)]
    #[serde(flatten)]
    tables: Tables,
}

pub(crate) fn variance(command: &Variance, mut given: Given) -> Result<Output, Error> {
    let Variance {
        model,
        reading,
        tables,
        observed,
        candidates,
        ..
    } = command;
    command.resources.within(|| {
        let mut options = VarianceOptions {
            kernel: model.kernel.one_kernel()?,
            noise: model.noise,
            suggest: command.suggest,
            solver: model.solver,
            precision: command.precision,
            seed: model.seed,
            memory: Some(context::memory()),
            ..VarianceOptions::default()
        };
        let inputs = inputs([&reading.graph, observed, candidates]);
        let open = |out: &PathBuf| OutputFile::open(out, &inputs, command.force);
        let file = command.out.as_ref().map(open).transpose()?;

        let network = reading.network(given.graph.take())?;
        let examples = tables.observed(&network, observed.as_deref(), &mut given)?;
        let examples = examples.unwrap_or_else(|| vec![0; network.graph.node_count()]);
        options.candidates = tables.candidates(&network, candidates.as_deref(), &mut given)?;
        let found = network::variance(&network.graph, &examples, &options)?;
        if !found.variances.converged {
            context::warn(
                "the iterative solver did not converge, so the variances may be too large; try more --noise",
            );
        }
        let output = Output { network, examples, options, found };
        if let Some(file) = file {
            let csv = output.csv().map_err(Error::failed)?;
            file.write(&csv)?.into_iter().for_each(context::note);
        }
        Ok(output)
    })
}
