//! Reads the files that a config names.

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
    /// How its weights were taken.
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
            paths: Vec::new(),
        }
    }

    fn locate(&mut self, path: &Node) -> Result<PathBuf, Error> {
        let written = path.text()?;
        // The command line's paths start from the working directory, as the shell completes them.
        let from_shell = !path.origin.text.is_file && Path::new(written).exists();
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
        table: &Node,
        noted: &mut Value,
    ) -> Result<Rc<GraphFile>, Error> {
        let written = table.require("path", "\"edges.csv\"")?;
        let mut options = ReadOptions::default();
        options.format = table.read("format", |format| format.blame(format.text()?.parse()))?;
        options.weighted = table.read("weighted", Node::flag)?.unwrap_or(false);
        options.invert_weights = table.read("invert_weights", Node::flag)?.unwrap_or(false);
        options.weight_column = table.read("weight_column", Node::text)?.map(String::from);
        options.header = table.read("header", Node::flag)?;
        let names = |list: &Node| {
            list.items()?
                .iter()
                .map(Node::name)
                .collect::<Result<Vec<_>, _>>()
        };
        options.ends = table.read("ends", names)?.map(|ends| ends.join(","));
        options.separator = table.read("separator", Node::text)?.map(String::from);
        options.missing = table.read("missing", names)?.unwrap_or_default();
        options.bipartite = table.read("bipartite", Node::flag)?.unwrap_or(false);
        *noted = json!({
            "path": shown_path(written.text()?),
            "format": options.format.map(|format| format.name()),
            "weighted": options.weighted,
            "invert_weights": options.invert_weights,
            "weight_column": options.weight_column,
            "header": options.header,
        });
        // These stand in the results only where they are given.
        for (key, value) in [
            ("ends", json!(options.ends)),
            ("separator", json!(options.separator)),
            ("missing", json!(options.missing)),
            ("bipartite", json!(options.bipartite)),
        ] {
            if table.get(key).is_some() {
                noted[key] = value;
            }
        }
        let path = self.locate(written)?;
        if let Some(known) = self
            .graphs
            .iter()
            .find(|file| file.path == path && file.options == options)
        {
            return Ok(known.clone());
        }
        let text = written.text()?;
        let network = match self.given.iter().find(|given| given.path == text) {
            Some(given) if given.options == options => Network::clone(&given.network),
            Some(_) => {
                return Err(table.error(
                    "the options of a graph in memory must all stand beside it, in one table",
                ));
            }
            None => written.blame(read(&path, &options))?,
        };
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
        path: &Node,
        column: Option<&str>,
        node_column: Option<String>,
    ) -> Result<Vec<f64>, Error> {
        let mut columns = NodeColumns::default();
        (columns.node, columns.value) = (node_column, column.map(String::from));
        path.blame(network.read_target(self.locate(path)?, &columns))
    }

    /// The rows of a CSV file of `noise,nu,error[,std_error]`.
    pub(super) fn theory(
        &mut self,
        path: &Node,
        observable: Observable,
    ) -> Result<Vec<TheoryPoint>, Error> {
        let file = self.locate(path)?;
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

/// A path as results show it. An absolute one would tie them to a machine, so only its end is kept.
pub(super) fn shown_path(written: &str) -> String {
    let path = Path::new(written);
    match path.file_name() {
        Some(name) if path.has_root() => name.to_string_lossy().into_owned(),
        _ => written.into(),
    }
}
