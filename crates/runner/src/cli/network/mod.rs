//! The commands that take a graph file, and the options that they share.

pub(super) mod fit;
pub(super) mod inspect;
mod learnt;
mod memory;
mod model;
pub(super) mod predict;
pub(super) mod variance;
mod variance_output;

pub use memory::{Given, Reply};

use super::warn;
use crate::Error;
use crate::escape::one_line;
use crate::network::notes;
use clap::Args;
use gpcurves_files::{Format, Labels, Network, NodeColumns, ReadOptions, read};
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Reading the graph")]
pub(super) struct GraphFile {
    /// An edge list, or a file in another format that --format lists; each may be gzipped
    #[arg(value_name = "GRAPH_FILE", help_heading = None)]
    path: PathBuf,
    /// edge-list, matrix-market, graphml, gml, pajek, adjacency-matrix, adjacency-list, gal, gwt,
    /// inla, metis, dimacs or edge-index [default: told from the content]
    #[arg(long)]
    format: Option<Format>,
    /// Use the edges' weights, as similarities
    #[arg(long)]
    weighted: bool,
    /// The weights are lengths: use their inverses
    #[arg(long)]
    invert_weights: bool,
    /// Take the weights from this column or attribute
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// The edge list starts with a header or a size line
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The edge list starts with an edge
    #[arg(long)]
    no_header: bool,
    /// The two columns that hold the nodes, by heading or by number from 1
    #[arg(long, value_name = "A,B")]
    ends: Option<String>,
    /// What separates the fields: tab, space or a punctuation mark [default: told from the content]
    #[arg(long, value_name = "MARK")]
    separator: Option<String>,
    /// A further mark for "no node", such as 0 or -1; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// The two ends are two kinds of node, even where their names are equal
    #[arg(long)]
    bipartite: bool,
}

impl GraphFile {
    fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.format = self.format;
        options.weighted = self.weighted;
        options.invert_weights = self.invert_weights;
        options.weight_column.clone_from(&self.weight_column);
        options.header = (self.header || self.no_header).then_some(self.header);
        options.ends.clone_from(&self.ends);
        options.separator.clone_from(&self.separator);
        options.missing.clone_from(&self.missing);
        options.bipartite = self.bipartite;
        options
    }

    /// Reads the file, and says what is in doubt and, unless `quiet`, what was made of it.
    pub(super) fn read_aloud(&self, quiet: bool) -> Result<Network, Error> {
        let network = read(&self.path, &self.options())?;
        tell(
            &self.path,
            &notes(&network),
            &network.report.warnings,
            quiet,
        );
        Ok(network)
    }

    /// `roads.csv.gz` goes to `out/roads`. KONECT calls its files `out.NAME`.
    fn default_out(&self) -> PathBuf {
        let name = self.name();
        let name = Path::new(name.trim_start_matches("out.").trim_end_matches(".gz"));
        Path::new("out").join(
            name.file_stem()
                .filter(|stem| *stem != ".")
                .unwrap_or("graph".as_ref()),
        )
    }

    /// The file's name, without its folder.
    fn name(&self) -> String {
        one_line(&self.path.file_name().unwrap_or_default().to_string_lossy())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading tables of nodes")]
struct NodeFile {
    /// The column that names the nodes, by heading or by number from 1
    #[arg(long, value_name = "NAME")]
    node_column: Option<String>,
    /// The column of the values. A row without one is no label
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

impl NodeFile {
    fn columns(&self) -> NodeColumns {
        let mut columns = NodeColumns::default();
        columns.node.clone_from(&self.node_column);
        columns
    }

    /// The number of examples at each node: from the file at `path`, or else as given.
    fn observed(
        &self,
        network: &Network,
        path: Option<&Path>,
        given: &mut Given,
        quiet: bool,
    ) -> Result<Option<Vec<u32>>, Error> {
        let Some(path) = path else {
            return Ok(given.observed.take());
        };
        let mut columns = self.columns();
        columns.value.clone_from(&self.column);
        let list = network.read_node_list(path, &columns)?;
        tell(path, &list.notes, &list.warnings, quiet);
        Ok(Some(list.counts))
    }

    /// The nodes in the file at `path`, whether they have a value or not, or else those given.
    fn candidates(
        &self,
        network: &Network,
        path: Option<&Path>,
        given: &mut Given,
        quiet: bool,
    ) -> Result<Option<Vec<usize>>, Error> {
        let Some(path) = path else {
            return Ok(given.candidates.take());
        };
        let list = network.read_node_list(path, &self.columns())?;
        tell(path, &list.notes, &[], quiet);
        Ok(Some(list.nodes))
    }

    fn labels(
        &self,
        network: &Network,
        path: &Path,
        covariates: &[String],
        quiet: bool,
    ) -> Result<Labels, Error> {
        let mut columns = self.columns();
        (columns.value, columns.covariates) = (self.column.clone(), covariates.to_vec());
        let labels = network.read_labels(path, &columns)?;
        tell(path, &labels.notes, &labels.warnings, quiet);
        Ok(labels)
    }
}

/// Prints the warnings about a file and, unless `quiet`, the notes.
fn tell(path: &Path, notes: &[String], warnings: &[String], quiet: bool) {
    let notes = notes.iter().filter(|_| !quiet).map(|note| ("note", note));
    for (kind, text) in notes.chain(warnings.iter().map(|warning| ("warning", warning))) {
        warn(&one_line(&format!("{kind}: {}: {text}", path.display())));
    }
}
