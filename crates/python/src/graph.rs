//! Graphs, and the commands about them.

use crate::call::{call, parts};
use crate::table::{Columns, copy, table};
use gpcurves::Error;
use gpcurves::commands::{self, Build, Given};
use gpcurves::graphs::{EdgeData, Network, ReadOptions};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use pythonize::depythonize;
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

/// A simple, undirected graph with named nodes.
#[pyclass(frozen, module = "gpcurves._core")]
pub(crate) struct Graph {
    pub(crate) network: Arc<Network>,
    pub(crate) options: ReadOptions,
}

#[derive(FromPyObject)]
enum Nodes {
    Numbered(usize),
    Named(Vec<String>),
}

#[derive(FromPyObject)]
enum Data {
    Entries(#[pyo3(from_py_with = copy)] Vec<f64>),
    Attributes(Columns),
}

#[derive(FromPyObject)]
struct Ends(
    #[pyo3(from_py_with = copy)] Vec<u32>,
    #[pyo3(from_py_with = copy)] Vec<u32>,
);

impl Graph {
    fn new(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        notes: bool,
        build: Option<Build>,
    ) -> PyResult<Self> {
        let keywords = depythonize(keywords)?;
        let (network, options) = call(listener, move || commands::read(keywords, build, notes))?;
        Ok(Self {
            network: network.into(),
            options,
        })
    }
}

// The `keywords` are those for reading a graph. Its `notes` are reported if asked.
#[pymethods]
impl Graph {
    /// The graph in the file that the keyword `graph` names.
    #[staticmethod]
    fn read(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        notes: bool,
    ) -> PyResult<Self> {
        Self::new(listener, keywords, notes, None)
    }

    /// The graph of a table of edges, or of an adjacency matrix.
    #[staticmethod]
    fn from_table(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        notes: bool,
        columns: Columns,
    ) -> PyResult<Self> {
        let build = |options: &ReadOptions| Network::from_table(&table(columns)?, options);
        Self::new(listener, keywords, notes, Some(Box::new(build)))
    }

    /// The graph of edges between numbered nodes.
    #[staticmethod]
    fn from_edges(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        notes: bool,
        nodes: Nodes,
        ends: Ends,
        data: Data,
    ) -> PyResult<Self> {
        let build = |options: &ReadOptions| {
            let (size, names) = match nodes {
                Nodes::Numbered(size) => (size, None),
                Nodes::Named(names) => (
                    names.len(),
                    Some(Vec::from_iter(names.into_iter().map(Cow::Owned))),
                ),
            };
            let edges = ends.0.into_iter().zip(ends.1);
            let build =
                |data: EdgeData| Network::from_edges(size, names.as_deref(), edges, &data, options);
            match data {
                Data::Entries(entries) => build(EdgeData::Entries(&entries)),
                Data::Attributes(columns) => build(EdgeData::Attributes(&table(columns)?)),
            }
        };
        Self::new(listener, keywords, notes, Some(Box::new(build)))
    }

    /// The number of edges that were listed in one direction only, if none was listed thrice.
    #[getter]
    fn unrepeated_edges(&self) -> usize {
        (self.network.graph.edge_count()).saturating_sub(self.network.report.duplicates_merged)
    }

    #[getter]
    fn conflicting_weights(&self) -> usize {
        self.network.report.conflicting_weights
    }

    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.network.names.iter())
    }

    /// Runs a command on this graph. The `tables` stand in for the files of their keywords.
    fn answer<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        command: String,
        keywords: &Bound<'py, PyDict>,
        mut tables: HashMap<String, Columns>,
        covariates: Vec<(Columns, Option<String>)>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (network, keywords) = (self.network.clone(), depythonize(keywords)?);
        let reply = call(listener, move || {
            let mut take = |name: &str| {
                tables
                    .remove(name)
                    .map(table)
                    .transpose()
                    .map_err(Error::from)
            };
            let covariate = |(columns, node)| Ok((table(columns)?, node));
            let given = Given {
                graph: Some(network),
                observed: take("observed")?,
                candidates: take("candidates")?,
                labels: take("labels")?,
                covariates: covariates
                    .into_iter()
                    .map(covariate)
                    .collect::<Result<_, Error>>()?,
            };
            commands::answer(&command, keywords, given)
        })?;
        parts(listener.py(), reply)
    }
}
