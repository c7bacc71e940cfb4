//! Graphs, and the commands about them.
//!
//! Arrays arrive as `bytes` of 32-bit node numbers or 64-bit floats, and lists of names as JSON.
//! Python cannot change those while the GIL is released, and they are decoded on the work's threads.

use crate::call::{bytes, call, parts};
use gpcurves::Error;
use gpcurves::commands::{self, Given};
use gpcurves::graphs::{Network, ReadOptions};
use gpcurves::labelled::Covariate;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};
use pythonize::depythonize;
use std::borrow::Cow;
use std::sync::Arc;

fn wholes(array: &[u8]) -> impl Iterator<Item = u32> {
    array.as_chunks().0.iter().copied().map(u32::from_ne_bytes)
}

fn nodes(array: &[u8]) -> impl Iterator<Item = usize> {
    wholes(array).map(|node| node as usize)
}

fn floats(array: &[u8]) -> impl Iterator<Item = f64> {
    array.as_chunks().0.iter().copied().map(f64::from_ne_bytes)
}

fn texts(json: &[u8]) -> Result<Vec<Cow<'static, str>>, Error> {
    serde_json::from_slice(json)
        .map_err(|error| Error::Input(format!("a node's name: {error}").into()))
}

/// A simple, undirected graph with named nodes.
#[pyclass(frozen, module = "gpcurves._core")]
pub(crate) struct Graph(pub(crate) Arc<Network>);

#[pymethods]
impl Graph {
    /// Reads the file that the keyword `graph` names, and reports the `notes` on it if asked.
    #[staticmethod]
    fn read(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        notes: bool,
    ) -> PyResult<Self> {
        let keywords = depythonize(keywords)?;
        call(listener, move || {
            Ok(Self(commands::read(keywords, notes)?.into()))
        })
    }

    /// The graph of the edges from `ends[0]` to `ends[1]`.
    #[staticmethod]
    fn build(
        listener: &Bound<'_, PyAny>,
        size: usize,
        names: Option<PyBackedBytes>,
        ends: (PyBackedBytes, PyBackedBytes),
        weights: Option<PyBackedBytes>,
        invert_weights: bool,
    ) -> PyResult<Self> {
        call(listener, move || {
            let mut options = ReadOptions::default();
            (options.weighted, options.invert_weights) = (weights.is_some(), invert_weights);
            let names = names.as_deref().map(texts).transpose()?;
            let mut weights = floats(weights.as_deref().unwrap_or_default());
            let edges = (wholes(&ends.0).zip(wholes(&ends.1))).map(|(i, j)| (i, j, weights.next()));
            let network = Network::from_edges(size, names.as_deref(), edges, &options);
            let network = network.map_err(|error| Error::Input(error.to_string().into()))?;
            Ok(Self(network.into()))
        })
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.graph.node_count()
    }

    /// The number of edges that were listed in one direction only, if none was listed thrice.
    #[getter]
    fn unrepeated_edges(&self) -> usize {
        (self.0.graph.edge_count()).saturating_sub(self.0.report.duplicates_merged)
    }

    #[getter]
    fn conflicting_weights(&self) -> usize {
        self.0.report.conflicting_weights
    }

    /// The nodes' names, as JSON.
    fn names<'py>(&self, listener: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let network = self.0.clone();
        let json = call(listener, move || {
            Ok(serde_json::Value::from_iter(network.names.iter()).to_string())
        })?;
        bytes(listener.py(), json.as_bytes())
    }

    /// The number of the node of each name, or null, as JSON.
    fn find<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        names: PyBackedBytes,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let network = self.0.clone();
        let json = call(listener, move || {
            Ok(serde_json::Value::from(network.find(&texts(&names)?)).to_string())
        })?;
        bytes(listener.py(), json.as_bytes())
    }

    /// Runs a command on this graph. `labels` are nodes, their values and the values' name.
    #[pyo3(signature = (listener, command, keywords, observed=None, candidates=None, labels=None, covariates=Vec::new()))]
    #[expect(clippy::too_many_arguments, reason = "these are Python's arguments")]
    fn answer<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        command: String,
        keywords: &Bound<'py, PyDict>,
        observed: Option<PyBackedBytes>,
        candidates: Option<PyBackedBytes>,
        labels: Option<(PyBackedBytes, PyBackedBytes, String)>,
        covariates: Vec<(String, PyBackedBytes)>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (network, keywords) = (self.0.clone(), depythonize(keywords)?);
        let reply = call(listener, move || {
            let covariate = |(name, values): (String, PyBackedBytes)| {
                Covariate::new(name, floats(&values).collect())
            };
            let given = Given {
                graph: Some(network),
                observed: observed.map(|counts| wholes(&counts).collect()),
                candidates: candidates.map(|listed| nodes(&listed).collect()),
                labels: labels
                    .map(|(at, values, name)| (nodes(&at).zip(floats(&values)).collect(), name)),
                covariates: covariates.into_iter().map(covariate).collect(),
            };
            commands::answer(&command, keywords, given)
        })?;
        parts(listener.py(), reply)
    }
}
