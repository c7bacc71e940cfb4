//! `reproduce predict`.

use super::model::Model;
use super::{Given, GraphFile, NodeFile, Reply};
use crate::cli::{Common, print};
use crate::network::{CavityUse, PredictOptions, predict_panels};
use crate::{Error, Panel};
use clap::{Args, ValueEnum};
use gpcurves_files::Network;
use gpcurves_model::Sampling;
use serde_json::json;
use std::path::PathBuf;

#[derive(Clone, Copy, ValueEnum)]
enum Drawing {
    Distinct,
    Fixed,
    Poisson,
}

#[derive(Clone, Copy, ValueEnum)]
enum When {
    Auto,
    Always,
    Never,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(in crate::cli) struct Arguments {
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
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    pub(in crate::cli) file: GraphFile,
    #[command(flatten)]
    nodes: NodeFile,
}

impl Arguments {
    pub(in crate::cli) fn run(self) -> Result<(), Error> {
        let mut options = self.options()?;
        let network = self.file.read_aloud(self.common.quiet)?;
        self.read_nodes(&network, Given::default(), &mut options)?;
        let graph = network.graph;
        let run = self.common.options(Some(self.file.default_out()));
        let prediction =
            predict_panels(graph.into(), &options, &run, &|panel| self.describe(panel))?;
        if self.json {
            return print(serde_json::to_string_pretty(&prediction).map_err(Error::failed)? + "\n");
        }
        print(format!(
            "{prediction}\nTables and figures are in {}\n",
            run.out.unwrap_or_default().display()
        ))
    }

    pub(in crate::cli) fn reply(&self, network: &Network, given: Given) -> Result<Reply, Error> {
        let mut options = self.options()?;
        self.read_nodes(network, given, &mut options)?;
        let (graph, run) = (network.graph.clone(), self.common.options(None));
        let found = predict_panels(graph.into(), &options, &run, &|panel| self.describe(panel))?;
        let json = serde_json::to_vec(&found).map_err(Error::failed)?;
        let mut reply = Reply::new(found.to_string(), json);
        reply
            .0
            .push(("results.json", found.results.to_json().into()));
        Ok(reply)
    }

    fn read_nodes(
        &self,
        network: &Network,
        mut given: Given,
        options: &mut PredictOptions,
    ) -> Result<(), Error> {
        let (nodes, given, quiet) = (&self.nodes, &mut given, self.common.quiet);
        options.observed = nodes.observed(network, self.observed.as_deref(), given, quiet)?;
        options.candidates = nodes.candidates(network, self.candidates.as_deref(), given, quiet)?;
        Ok(())
    }

    fn options(&self) -> Result<PredictOptions, Error> {
        Ok(PredictOptions {
            kernels: self.model.kernels()?,
            noise: self.model.noise,
            target_errors: self.target_error.clone(),
            budgets: self.budget.clone(),
            sampling: match self.sampling {
                Drawing::Distinct => Sampling::Distinct,
                Drawing::Fixed => Sampling::Fixed,
                Drawing::Poisson => Sampling::Poisson,
            },
            precision: self.precision,
            solver: self.model.solver(),
            cavity: match self.cavity {
                When::Auto => CavityUse::Auto,
                When::Always => CavityUse::Always,
                When::Never => CavityUse::Never,
            },
            seed: self.model.seed,
            ..PredictOptions::default()
        })
    }

    /// Records the file as a config would name it.
    fn describe(&self, panel: &mut Panel) {
        let options = self.file.options();
        panel.files["graph"] = json!({
            "path": self.file.name(),
            "format": options.format.map(|format| format.name()),
            "weighted": options.weighted,
            "invert_weights": options.invert_weights,
            "weight_column": options.weight_column,
            "header": options.header,
        });
    }
}
