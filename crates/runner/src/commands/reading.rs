//! The options for reading a graph.

use crate::Error;
use crate::config::reading_keys;
use crate::escape::one_line;
use clap::Args;
use gpcurves_files::{Format, Network, ReadError, ReadOptions, read};
use gpcurves_model::context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The name of a graph in memory, in summaries and figures.
const GIVEN: &str = "given graph";

#[derive(Args, Debug, Deserialize)]
#[command(next_help_heading = "Reading the graph")]
pub(crate) struct Reading {
    /// An edge list, or a file in another format that --format lists; each may be gzipped
    #[arg(required = true, value_name = "GRAPH_FILE", help_heading = None)]
    pub(super) graph: Option<PathBuf>,
    /// edge-list, matrix-market, graphml, gml, pajek, adjacency-matrix, adjacency-list, gal, gwt,
    /// inla, metis, dimacs, edge-index or bayesx [default: told from the content]
    #[arg(long)]
    format: Option<String>,
    /// Use the numbers on the edges as similarities, even if nothing says that they are weights
    // Python's `weighted=False` is `--unweighted`.
    #[arg(long, num_args = 0, default_missing_value = "true")]
    weighted: Option<bool>,
    /// Ignore the weights [default: those named `weight`, and a matrix's entries, are used]
    #[arg(long, conflicts_with_all = ["weighted", "invert_weights", "weight_column"])]
    unweighted: bool,
    /// The weights are lengths: use their inverses
    #[arg(long)]
    invert_weights: bool,
    /// Take the weights from this column or attribute
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// The edge list starts with a header or a size line
    // Python's `header=False` is `--no-header`.
    #[arg(
        long,
        num_args = 0,
        default_missing_value = "true",
        conflicts_with = "no_header"
    )]
    header: Option<bool>,
    /// The edge list starts with an edge
    #[arg(long)]
    no_header: bool,
    /// The two columns that hold the nodes, by heading or by number from 1
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ends: Vec<String>,
    /// What separates the fields: tab, space or a punctuation mark [default: told from the content]
    #[arg(long, value_name = "MARK")]
    separator: Option<String>,
    /// A further mark for "no node", such as 0 or -1; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// The two ends are two kinds of node, even where their names are equal
    #[arg(long)]
    bipartite: bool,
    /// Every name is a node of its own, even NA, or 01 beside 1
    #[arg(long)]
    exact_names: bool,
}

/// Makes the network of a graph in memory.
pub type Build = Box<dyn FnOnce(&ReadOptions) -> Result<Network, ReadError> + Send>;

impl Reading {
    pub(super) fn options(&self) -> Result<ReadOptions, Error> {
        let format = self.format.as_deref().map(str::parse::<Format>).transpose();
        let mut options = ReadOptions::default();
        options.format = format.map_err(|error| Error::input(error).within("--format"))?;
        options.weighted = self.unweighted.then_some(false).or(self.weighted);
        let is_asked =
            self.weighted == Some(true) || self.invert_weights || self.weight_column.is_some();
        if options.weighted == Some(false) && is_asked {
            return Err(Error::input(
                "--unweighted does not go with the other options about weights",
            ));
        }
        options.invert_weights = self.invert_weights;
        options.weight_column.clone_from(&self.weight_column);
        options.header = self.no_header.then_some(false).or(self.header);
        options.ends = (!self.ends.is_empty()).then(|| self.ends.join(","));
        options.separator.clone_from(&self.separator);
        options.missing.clone_from(&self.missing);
        options.bipartite = self.bipartite;
        options.exact_names = self.exact_names;
        Ok(options)
    }

    /// Reads the file or, with `build`, a graph in memory. It reports what is in doubt and,
    /// `with_notes`, what was made of it.
    pub(super) fn read(&self, build: Option<Build>, with_notes: bool) -> Result<Network, Error> {
        let (options, _stage) = (self.options()?, context::stage("reading the graph", None));
        let network = match (build, &self.graph) {
            (Some(build), _) => build(&options).map_err(Error::input)?,
            (None, Some(path)) => read(path, &options)?,
            (None, None) => return Err(Error::input("there is no graph")),
        };
        let notes = if with_notes {
            &network.report.notes[..]
        } else {
            &[]
        };
        report(
            self.graph.as_deref().unwrap_or(GIVEN.as_ref()),
            notes,
            &network.report.warnings,
        );
        Ok(network)
    }

    /// The graph that is `given` in memory, or else that of the file.
    pub(super) fn network(&self, given: Option<Arc<Network>>) -> Result<Arc<Network>, Error> {
        given.map_or_else(|| self.read(None, true).map(Arc::new), Ok)
    }

    /// The table `graph` of a config that reads `network` in the same way.
    pub(super) fn as_config(&self, network: &Network) -> Result<Value, Error> {
        Ok(reading_keys(&self.name(), &self.options()?, network))
    }

    /// `roads.csv.gz` has the stem `roads`. KONECT calls its files `out.NAME`.
    pub(crate) fn stem(&self) -> String {
        let name = self.name();
        let name = Path::new(name.trim_start_matches("out.").trim_end_matches(".gz"));
        let stem = name.file_stem().filter(|stem| *stem != ".");
        stem.map_or("graph".into(), |stem| stem.to_string_lossy().into())
    }

    /// The file's name, without its folder.
    pub(super) fn name(&self) -> String {
        let name =
            |path: &PathBuf| one_line(&path.file_name().unwrap_or_default().to_string_lossy());
        self.graph.as_ref().map_or(GIVEN.into(), name)
    }
}

/// What became of the columns or attributes of a graph's edges.
pub(super) fn record(network: &Network) -> Value {
    json!({ "weights": network.report.weights, "ignored": network.report.ignored })
}

/// The JSON of an `answer`, with the [`record`] of its graph under `reading`.
pub(super) fn with_reading(answer: &impl Serialize, reading: Value) -> Result<String, Error> {
    #[derive(Serialize)]
    struct Json<'a, T> {
        #[serde(flatten)]
        answer: &'a T,
        reading: Value,
    }
    Ok(serde_json::to_string_pretty(&Json { answer, reading }).map_err(Error::failed)? + "\n")
}

/// Reports the notes and the warnings about a file.
pub(super) fn report(path: &Path, notes: &[String], warnings: &[String]) {
    let about = |text: &String| one_line(&format!("{}: {text}", path.display()));
    notes.iter().map(about).for_each(context::note);
    warnings.iter().map(about).for_each(context::warn);
}
