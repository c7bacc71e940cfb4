//! Runs and their results. Python keeps results as the bytes of `results.json`.

use crate::call::{bytes, call, parts};
use crate::graph::Graph;
use gpcurves::commands::{self, GivenGraph, Reply};
use gpcurves::{Error, Results, TheoryPoint};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use pythonize::depythonize;
use std::path::PathBuf;
use std::sync::Arc;

/// A panel's name, a theory's name, and its points as noise, ν and error.
type Theory = (String, String, Vec<(f64, f64, f64)>);

fn points(values: &[(f64, f64, f64)]) -> Vec<TheoryPoint> {
    let point = |&(noise, nu, error): &_| TheoryPoint::new(noise, nu, error);
    values.iter().map(point).collect()
}

/// The summary and the tables of the results that `find` gives.
fn reported<'py>(
    listener: &Bound<'py, PyAny>,
    find: impl FnOnce() -> Result<Results, Error> + Send + 'static,
) -> PyResult<Bound<'py, PyDict>> {
    let reply = call(listener, || Ok(Reply::of_results(&find()?)))?;
    parts(listener.py(), reply)
}

/// A run whose config has been read.
#[pyclass(frozen, module = "gpcurves._core")]
pub(crate) struct Plan(Arc<commands::Plan>);

#[pymethods]
impl Plan {
    #[new]
    fn new(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        text: String,
        graphs: Vec<(String, PyRef<'_, Graph>)>,
    ) -> PyResult<Self> {
        let given = |(path, graph): (_, PyRef<Graph>)| GivenGraph {
            path,
            options: graph.options.clone(),
            network: graph.network.clone(),
        };
        let graphs = graphs.into_iter().map(given).collect();
        let keywords = depythonize(keywords)?;
        call(listener, move || {
            Ok(Self(commands::Plan::new(keywords, &text, graphs)?.into()))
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
            let mut plan = commands::Plan::clone(&plan);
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
        let mut results = commands::results(&json)?;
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
        Ok(gpcurves::plot(&commands::results(&json)?))
    })?;
    let dict = PyDict::new(listener.py());
    for file in files {
        dict.set_item(file.name, bytes(listener.py(), &file.bytes)?)?;
    }
    Ok(dict)
}

#[pyfunction]
pub(crate) fn table(
    listener: &Bound<'_, PyAny>,
    json: PyBackedBytes,
    name: String,
    format: String,
) -> PyResult<String> {
    call(listener, move || {
        let format = format
            .parse()
            .map_err(|why: String| Error::Input(why.into()))?;
        Ok(gpcurves::table(
            &[(&name, &commands::results(&json)?)],
            format,
        ))
    })
}
