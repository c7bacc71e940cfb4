//! Runs and their results. Python keeps results as the bytes of `results.json`.

use crate::call::{call, parts};
use crate::graph::Graph;
use gpcurves::cli::hosted::{self, GivenGraph};
use gpcurves::graphs::ReadOptions;
use gpcurves::{Error, Results, TheoryPoint};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

/// A panel's name, a theory's name, and its points as noise, ν and error.
type Theory = (String, String, Vec<(f64, f64, f64)>);

/// The keys `weighted`, `invert_weights` and `weight_column`.
type Weights = (bool, bool, Option<String>);

fn points(values: &[(f64, f64, f64)]) -> Vec<TheoryPoint> {
    let point = |&(noise, nu, error): &_| TheoryPoint::new(noise, nu, error);
    values.iter().map(point).collect()
}

/// The summary and the tables of the results that `find` gives.
fn reported<'py>(
    listener: &Bound<'py, PyAny>,
    find: impl FnOnce() -> Result<Results, Error> + Send + 'static,
) -> PyResult<Bound<'py, PyDict>> {
    let reply = call(listener, || Ok(hosted::report(&find()?)))?;
    parts(listener.py(), reply.0)
}

/// A run whose config has been read.
#[pyclass(frozen, module = "gpcurves._core")]
pub(crate) struct Plan(Arc<hosted::Plan>);

#[pymethods]
impl Plan {
    #[new]
    fn new(
        listener: &Bound<'_, PyAny>,
        arguments: Vec<OsString>,
        text: Option<String>,
        graphs: Vec<(String, PyRef<'_, Graph>, Weights)>,
    ) -> PyResult<Self> {
        let given = |(path, graph, (weighted, invert, column)): (_, PyRef<Graph>, _)| {
            let (network, mut options) = (graph.0.clone(), ReadOptions::default());
            (options.weighted, options.invert_weights) = (weighted, invert);
            options.weight_column = column;
            GivenGraph {
                path,
                options,
                network,
            }
        };
        let graphs = graphs.into_iter().map(given).collect();
        call(listener, move || {
            Ok(Self(
                hosted::Plan::new(arguments, text.as_deref(), graphs)?.into(),
            ))
        })
    }

    /// Each panel's name, its name before sweeps, its values of ν and its noise levels.
    fn grids(&self) -> Vec<(String, String, Vec<f64>, Vec<f64>)> {
        self.0.grids()
    }

    fn run<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        theories: Vec<Theory>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let plan = self.0.clone();
        reported(listener, move || {
            let mut plan = hosted::Plan::clone(&plan);
            for (panel, name, values) in &theories {
                plan.add_theory(panel, name, &points(values))?;
            }
            plan.run()
        })
    }
}

#[pyfunction]
pub(crate) fn load<'py>(
    listener: &Bound<'py, PyAny>,
    path: PathBuf,
) -> PyResult<Bound<'py, PyDict>> {
    reported(listener, || Ok(Results::load(path)?))
}

/// The report of stored results, with any further theories.
#[pyfunction]
pub(crate) fn report<'py>(
    listener: &Bound<'py, PyAny>,
    json: PyBackedBytes,
    theories: Vec<Theory>,
) -> PyResult<Bound<'py, PyDict>> {
    reported(listener, move || {
        let mut results = hosted::results(&json)?;
        for (panel, name, values) in &theories {
            results.add_theory(panel, name, &points(values))?;
        }
        Ok(results)
    })
}

#[pyfunction]
pub(crate) fn figures<'py>(
    listener: &Bound<'py, PyAny>,
    json: PyBackedBytes,
) -> PyResult<Bound<'py, PyDict>> {
    let files = call(listener, move || {
        Ok(gpcurves::plot(&hosted::results(&json)?))
    })?;
    parts(
        listener.py(),
        files.into_iter().map(|file| (file.name, file.bytes)),
    )
}

#[pyfunction]
pub(crate) fn table(
    listener: &Bound<'_, PyAny>,
    json: PyBackedBytes,
    name: String,
    format: String,
) -> PyResult<String> {
    call(listener, move || {
        let format = format.parse().map_err(Error::Input)?;
        Ok(gpcurves::table(
            &[(&name, &hosted::results(&json)?)],
            format,
        ))
    })
}
