//! Reads the files that a config names.

use super::keys::{Name, ReadingKeys};
use super::shipped;
use super::tree::Node;
use crate::{Error, ErrorKind, TheoryPoint};
use gpcurves_files::{Network, NodeColumns, ReadOptions, Source, Table, read, read_table};
use gpcurves_graphs::{Ensemble, Graph};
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

/// What a host holds in memory, each under the path by which a config names it.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// In place of graph files.
    pub graphs: Vec<GivenGraph>,
    /// In place of folders of graphs.
    pub ensembles: Vec<(String, Ensemble)>,
    /// In place of tables of nodes.
    pub tables: Vec<(String, Arc<Table>)>,
}

pub(super) struct Inputs {
    /// Where paths start from, or `None` for among the shipped files.
    folder: Option<PathBuf>,
    /// Copies of shipped files, for the readers.
    unpacked: Option<TempDir>,
    graphs: Vec<Rc<GraphFile>>,
    given: Objects,
    /// Whether a graph without the key `weighted` has no weights.
    pub(super) ignores_weights: bool,
    /// Every file that was read.
    pub(super) paths: Vec<PathBuf>,
}

impl Inputs {
    pub(super) fn new(folder: Option<PathBuf>, given: Objects) -> Self {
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
        let network = match self.given.graphs.iter().find(|given| given.path == written) {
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

    /// The ensemble that the graph files in a folder sample, or that the host has put in its place.
    pub(super) fn folder(
        &mut self,
        written: &str,
        keys: &ReadingKeys,
        missing: &[String],
        table: &Node,
        noted: &mut Value,
    ) -> Result<Ensemble, Error> {
        *noted = json!({ "path": shown_path(written) });
        if let Some((_, ensemble)) = self.given.ensembles.iter().find(|given| given.0 == written) {
            return Ok(ensemble.clone());
        }
        let (at, mut names) = (table.at("path"), Vec::new());
        let folder = self.locate(written, at)?;
        let unreadable = |error| {
            at.error(format!(
                "cannot read the folder {}: {error}",
                folder.display()
            ))
            .of_kind(ErrorKind::File)
        };
        for entry in folder.read_dir().map_err(unreadable)? {
            let (entry, name) = entry
                .map(|entry| (entry.path(), entry.file_name()))
                .map_err(unreadable)?;
            let name = name.to_string_lossy().into_owned();
            names.extend((entry.is_file() && !is_beside_graphs(&name)).then_some(name));
        }
        names.sort_unstable();
        let mut graphs: Vec<Arc<Graph>> = Vec::new();
        for name in &names {
            let file = Path::new(written).join(name);
            let graph = &self
                .graph(&file.to_string_lossy(), keys, missing.into(), table, noted)?
                .graph;
            if let Some(twin) = graphs.iter().position(|other| other == graph) {
                return Err(at.error(format!("{:?} and {name:?} hold the same graph, and so are not independent samples; remove one", names[twin])));
            }
            graphs.push(graph.clone());
        }
        noted["path"] = shown_path(written).into();
        at.blame(Ensemble::from_graphs(&shown_path(written), graphs))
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

    /// One value for each node of `network`, from the file that is `written` at `path`.
    pub(super) fn values(
        &mut self,
        network: &Network,
        (written, path): (&str, &Node),
        column: Option<&String>,
        node_column: Option<&Name>,
    ) -> Result<Vec<f64>, Error> {
        let mut columns = NodeColumns::default();
        columns.node = node_column.map(|name| name.0.clone());
        columns.value = column.cloned();
        let source = match self.given.tables.iter().find(|given| given.0 == written) {
            Some((_, table)) => Source::Memory(table.clone()),
            None => self.locate(written, path)?.into(),
        };
        path.blame(network.read_target(source, &columns))
    }

    /// The rows of a CSV file of `lambda,value`.
    pub(super) fn kernel_table(
        &mut self,
        written: &str,
        path: &Node,
    ) -> Result<Vec<(f64, f64)>, Error> {
        let table = path.blame(read_table(
            self.locate(written, path)?,
            &["lambda", "value"],
        ))?;
        let column = |name| path.blame(table.numbers(name));
        Ok(column("lambda")?
            .into_iter()
            .zip(column("value")?)
            .collect())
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

/// Whether a file in a folder of graphs is one that people, editors or file managers leave there.
fn is_beside_graphs(name: &str) -> bool {
    let name = name.to_lowercase();
    let starts = [
        ".",
        "~",
        "readme",
        "licence",
        "license",
        "thumbs.db",
        "desktop.ini",
    ];
    name.ends_with('~') || starts.iter().any(|start| name.starts_with(start))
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
