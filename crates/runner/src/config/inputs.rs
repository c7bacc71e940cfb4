//! Reads the files that a config names.

use super::keys::{ReadingKeys, TargetKeys};
use super::shipped;
use super::tree::Node;
use crate::{Error, TheoryPoint};
use gpcurves_files::{Network, NodeColumns, ReadOptions, read, read_table};
use gpcurves_graphs::Graph;
use gpcurves_model::Observable;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use tempfile::TempDir;

/// A graph file, and its graph in a form that panels can share.
pub(super) struct GraphFile {
    path: PathBuf,
    options: ReadOptions,
    pub(super) network: Network,
    pub(super) graph: Arc<Graph>,
}

/// A graph in memory, which a config names as if it were a file.
#[derive(Clone, Debug)]
pub struct GivenGraph {
    /// The path that stands for it.
    pub path: String,
    /// How it was read.
    pub options: ReadOptions,
    /// The graph.
    pub network: Arc<Network>,
}

pub(super) struct Inputs {
    /// Where paths start from, or `None` for among the shipped files.
    folder: Option<PathBuf>,
    /// Copies of shipped files, for the readers.
    unpacked: Option<TempDir>,
    graphs: Vec<Rc<GraphFile>>,
    given: Vec<GivenGraph>,
    /// Whether a graph without the key `weighted` has no weights.
    pub(super) ignores_weights: bool,
    /// Every file that was read.
    pub(super) paths: Vec<PathBuf>,
}

impl Inputs {
    pub(super) fn new(folder: Option<PathBuf>, given: Vec<GivenGraph>) -> Self {
        Self {
            folder,
            unpacked: None,
            graphs: Vec::new(),
            given,
            ignores_weights: false,
            paths: Vec::new(),
        }
    }

    /// The file that is meant by the path `written` at `node`.
    fn locate(&mut self, written: &str, node: &Node) -> Result<PathBuf, Error> {
        // The command line's paths start from the working directory, as the shell completes them.
        let from_shell = !node.origin.text.is_file && Path::new(written).exists();
        let found = match (&self.folder, shipped::find(written)) {
            (Some(folder), _) if !from_shell => Ok(folder.join(written)),
            (None, Some((name, bytes))) if !from_shell => self
                .unpack(name, bytes)
                .map_err(|error| Error::failed(format!("cannot unpack {name}: {error}"))),
            _ => Ok(written.into()),
        };
        found.inspect(|path| self.paths.push(path.clone()))
    }

    fn unpack(&mut self, name: &str, bytes: &[u8]) -> std::io::Result<PathBuf> {
        let folder = self.unpacked.take().map_or_else(tempfile::tempdir, Ok)?;
        let path = self.unpacked.insert(folder).path().join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(&path, bytes).map(|()| path)
    }

    /// Reads the graph that `table` describes, once for all panels, and puts its options in `noted`.
    pub(super) fn graph(
        &mut self,
        written: &str,
        keys: &ReadingKeys,
        missing: Vec<String>,
        table: &Node,
        noted: &mut Value,
    ) -> Result<Rc<GraphFile>, Error> {
        let format = keys.format.as_deref().map(str::parse).transpose();
        let ends =
            (keys.ends.as_ref()).map(|ends| Vec::from_iter(ends.iter().map(|end| &end.0[..])));
        let mut options = ReadOptions::default();
        options.format = table.at("format").blame(format)?;
        options.weighted = keys.weighted.or(self.ignores_weights.then_some(false));
        options.invert_weights = keys.invert_weights.unwrap_or(false);
        options.weight_column = keys.weight_column.clone();
        options.header = keys.header;
        options.ends = ends.map(|ends| ends.join(","));
        options.separator = keys.separator.clone();
        options.missing = missing;
        options.bipartite = keys.bipartite.unwrap_or(false);
        options.exact_names = keys.exact_names.unwrap_or(false);
        let path = self.locate(written, table.at("path"))?;
        if let Some(known) = self
            .graphs
            .iter()
            .find(|file| file.path == path && file.options == options)
        {
            *noted = reading_keys(&shown_path(written), &options, &known.network);
            return Ok(known.clone());
        }
        let network = match self.given.iter().find(|given| given.path == written) {
            Some(given) if given.options == options => Network::clone(&given.network),
            Some(_) => {
                return Err(table.error(
                    "the options of a graph in memory must all stand beside it, in one table",
                ));
            }
            None => table.at("path").blame(read(&path, &options))?,
        };
        *noted = reading_keys(&shown_path(written), &options, &network);
        let file = Rc::new(GraphFile {
            path,
            options,
            graph: network.graph.clone().into(),
            network,
        });
        self.graphs.push(file.clone());
        Ok(file)
    }

    /// What is in doubt about the files that were read.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut all = Vec::new();
        for file in &self.graphs {
            for warning in &file.network.report.warnings {
                let warning = format!("{}: {warning}", file.path.display());
                if !all.contains(&warning) {
                    all.push(warning);
                }
            }
        }
        all
    }

    /// One value for each node of `network`.
    pub(super) fn values(
        &mut self,
        network: &Network,
        keys: &TargetKeys,
        path: &Node,
    ) -> Result<Vec<f64>, Error> {
        let mut columns = NodeColumns::default();
        columns.node = keys.node_column.as_ref().map(|name| name.0.clone());
        columns.value = keys.column.clone();
        path.blame(network.read_target(self.locate(&keys.path, path)?, &columns))
    }

    /// The rows of a CSV file of `noise,nu,error[,std_error]`.
    pub(super) fn theory(
        &mut self,
        written: &str,
        path: &Node,
        observable: Observable,
    ) -> Result<Vec<TheoryPoint>, Error> {
        let file = self.locate(written, path)?;
        let table = path.blame(read_table(&file, &["noise", "nu", "error"]))?;
        let column = |name| path.blame(table.numbers(name));
        let (noises, nus, errors) = (column("noise")?, column("nu")?, column("error")?);
        let std_errors = path.blame(table.optional_numbers("std_error"))?;
        let point = |(row, line): (usize, usize)| {
            let point = TheoryPoint::new(noises[row], nus[row], errors[row])
                .with_std_error(std_errors[row].unwrap_or(0.0));
            let checked = point
                .check(observable)
                .map_err(|fault| format!("{}, line {line}: {fault}", file.display()));
            path.blame(checked).map(|()| point)
        };
        table.lines().into_iter().enumerate().map(point).collect()
    }
}

/// The keys of a config that gives `network` again. They always say whether it is weighted.
pub(crate) fn reading_keys(path: &str, options: &ReadOptions, network: &Network) -> Value {
    let is_implied = options.invert_weights || options.weight_column.is_some();
    let mut keys = json!({
        "path": path,
        "format": options.format.map(|format| format.name()),
        "weighted": options.weighted.unwrap_or(network.graph.is_weighted() && !is_implied),
        "invert_weights": options.invert_weights,
        "weight_column": options.weight_column,
        "header": options.header,
        "ends": options.ends,
        "separator": options.separator,
        "missing": (!options.missing.is_empty()).then_some(&options.missing),
        "bipartite": options.bipartite.then_some(true),
        "exact_names": options.exact_names.then_some(true),
    });
    (keys.as_object_mut().into_iter()).for_each(|keys| keys.retain(|_, value| !value.is_null()));
    keys
}

/// A path as results show it. An absolute one would tie them to a machine, so only its end is kept.
pub(super) fn shown_path(written: &str) -> String {
    let path = Path::new(written);
    match path.file_name() {
        Some(name) if path.has_root() => name.to_string_lossy().into_owned(),
        _ => written.into(),
    }
}
