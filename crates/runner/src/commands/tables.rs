//! Labels, covariates and lists of nodes, from tables or from memory.

use super::reading::report;
use crate::Error;
use crate::labelled::{self, Covariate, Labels};
use clap::Args;
use gpcurves_files::{Network, NodeColumns};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Inputs from memory, by the nodes' numbers. Each stands in for the file of its option.
#[derive(Default)]
pub struct Given {
    /// The graph.
    pub graph: Option<Arc<Network>>,
    /// The number of examples at each node.
    pub observed: Option<Vec<u32>>,
    /// The nodes that can be labelled.
    pub candidates: Option<Vec<usize>>,
    /// Nodes with their labels, and the name of what the labels measure.
    pub labels: Option<(Vec<(usize, f64)>, String)>,
    /// Covariates, besides any in a file of labels.
    pub covariates: Vec<Covariate>,
}

#[derive(Args, Debug, Deserialize)]
#[command(next_help_heading = "Reading tables of nodes")]
pub(super) struct Tables {
    /// The column that names the nodes, by heading or by number from 1
    #[arg(long, value_name = "NAME")]
    node_column: Option<String>,
    /// The column of the values. A row without one is no label
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

impl Tables {
    fn columns(&self) -> NodeColumns {
        let mut columns = NodeColumns::default();
        columns.node.clone_from(&self.node_column);
        columns
    }

    /// The number of examples at each node: from the file at `path`, or else as given.
    pub(super) fn observed(
        &self,
        network: &Network,
        path: Option<&Path>,
        given: &mut Given,
    ) -> Result<Option<Vec<u32>>, Error> {
        let Some(path) = path else {
            return Ok(given.observed.take());
        };
        let mut columns = self.columns();
        columns.value.clone_from(&self.column);
        let list = network.read_node_list(path, &columns)?;
        report(path, &list.notes, &list.warnings);
        Ok(Some(list.counts))
    }

    /// The nodes in the file at `path`, whether they have a value or not, or else those given.
    pub(super) fn candidates(
        &self,
        network: &Network,
        path: Option<&Path>,
        given: &mut Given,
    ) -> Result<Option<Vec<usize>>, Error> {
        let Some(path) = path else {
            return Ok(given.candidates.take());
        };
        let list = network.read_node_list(path, &self.columns())?;
        report(path, &list.notes, &[]);
        Ok(Some(list.nodes))
    }
}

// The table of labels, and which of its columns go with them.
#[derive(Args, Debug, Deserialize)]
pub(super) struct LabelTable {
    /// A table of nodes and their values; an empty or NA value means "not labelled"
    #[arg(long, required = true, value_name = "FILE", display_order = 0)]
    pub(super) labels: Option<PathBuf>,
    /// Columns that enter the mean; they need a value at every node
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    covariates: Vec<String>,
}

impl LabelTable {
    /// The labels with their covariates, and the name of what they measure.
    pub(super) fn assemble(
        &self,
        network: &Network,
        tables: &Tables,
        given: &mut Given,
    ) -> Result<(Labels, String), Error> {
        let (mut labels, quantity) = match (&self.labels, given.labels.take()) {
            (_, Some((values, quantity))) => {
                let mut labels = Labels::new(values);
                labels.names = network.names.iter().map(String::from).collect();
                (labels, quantity)
            }
            (Some(path), None) => {
                let mut columns = tables.columns();
                columns.value.clone_from(&tables.column);
                columns.covariates.clone_from(&self.covariates);
                let table = network.read_labels(path, &columns)?;
                report(path, &table.notes, &table.warnings);
                let quantity = table.column.clone();
                (
                    labelled::from_table(network, table, &self.covariates),
                    quantity,
                )
            }
            (None, None) => return Err(Error::input("give the labels with --labels")),
        };
        labels.covariates.append(&mut given.covariates);
        Ok((labels, quantity))
    }
}
