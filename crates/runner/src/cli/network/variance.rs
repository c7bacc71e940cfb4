//! `reproduce variance`.

use super::model::Model;
use super::variance_output::Output;
use super::{Given, GraphFile, NodeFile, Reply};
use crate::cli::{inputs, note, print, warn};
use crate::folder::OutputFile;
use crate::network::{NodeVariances, VarianceOptions, variance};
use crate::{Error, host, machine};
use clap::Args;
use gpcurves_files::Network;
use indicatif::{ProgressBar, ProgressStyle};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(in crate::cli) struct Arguments {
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
    out: Option<PathBuf>,
    /// Replace that file if it exists; one that may be yours moves to a numbered subfolder
    #[arg(long, requires = "out")]
    force: bool,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Print JSON, with every node, in place of the CSV and the summary
    #[arg(long)]
    json: bool,
    /// Print only the CSV, and warnings
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    pub(in crate::cli) file: GraphFile,
    #[command(flatten)]
    nodes: NodeFile,
}

impl Arguments {
    pub(in crate::cli) fn run(self) -> Result<(), Error> {
        let (options, out) = self.prepare()?;
        let network = self.file.read_aloud(self.quiet)?;
        self.answer(&network, Given::default(), options, out, |output| {
            match (&self.out, self.quiet) {
                _ if self.json => print(output.json(true).map_err(Error::failed)?),
                (Some(_), true) => Ok(()),
                (Some(_), false) => print(output.summary()),
                (None, quiet) => {
                    print(output.csv().map_err(Error::failed)?)?;
                    if !quiet {
                        warn(output.summary().trim_end());
                    }
                    Ok(())
                }
            }
        })
    }

    pub(in crate::cli) fn reply(&self, network: &Network, given: Given) -> Result<Reply, Error> {
        let (options, out) = self.prepare()?;
        self.answer(network, given, options, out, |output| {
            output.reply().map_err(Error::failed)
        })
    }

    /// Checks all that needs no graph.
    fn prepare(&self) -> Result<(VarianceOptions, Option<OutputFile>), Error> {
        let options = VarianceOptions {
            kernel: self.model.one_kernel()?,
            noise: self.model.noise,
            suggest: self.suggest,
            solver: self.model.solver(),
            precision: self.precision,
            seed: self.model.seed,
            ..VarianceOptions::default()
        };
        let open = |out: &PathBuf| OutputFile::open(out, &inputs(), self.force);
        Ok((options, self.out.as_ref().map(open).transpose()?))
    }

    /// Finds the variances, writes them to `out`, and hands them to `show`.
    fn answer<T>(
        &self,
        network: &Network,
        mut given: Given,
        mut options: VarianceOptions,
        out: Option<OutputFile>,
        show: impl FnOnce(&Output) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (nodes, given, quiet) = (&self.nodes, &mut given, self.quiet);
        let examples = nodes.observed(network, self.observed.as_deref(), given, quiet)?;
        let examples = examples.unwrap_or_else(|| vec![0; network.graph.node_count()]);
        options.candidates = nodes.candidates(network, self.candidates.as_deref(), given, quiet)?;
        let found = self.compute(network, &examples, &options)?;
        if !found.variances.converged {
            warn(
                "warning: the iterative solver did not converge, so the variances may be too large; try more --noise",
            );
        }
        let output = Output {
            network,
            examples: &examples,
            options: &options,
            found: &found,
        };
        if let Some(out) = out {
            note(out.write(&output.csv().map_err(Error::failed)?)?);
        }
        show(&output)
    }

    fn compute(
        &self,
        network: &Network,
        examples: &[u32],
        options: &VarianceOptions,
    ) -> Result<NodeVariances, Error> {
        let threads = self.threads.map_or_else(machine::cores, usize::from);
        let pool = host::pool()
            .num_threads(threads)
            .build()
            .map_err(Error::failed)?;
        let style = ProgressStyle::with_template("{spinner} solving, {elapsed} so far")
            .expect("the template is valid");
        let spinner = if self.quiet || host::is_hosted() {
            ProgressBar::hidden()
        } else {
            ProgressBar::new_spinner().with_style(style)
        };
        spinner.enable_steady_tick(Duration::from_millis(250));
        let found = pool.install(|| variance(&network.graph, examples, options));
        spinner.finish_and_clear();
        found
    }
}
