//! Runs and their results. Python keeps results as the bytes of `results.json`.

use crate::call::{bytes, call, call_with, parts};
use crate::graph::Graph;
use crate::sampler::{Sampler, Samplers};
use crate::table::Columns;
use gpcurves::commands::{self, GivenGraph, Objects, Reply};
use gpcurves::{Ensemble, Error, Results, TheoryPoint};
use numpy::PyArray1;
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
pub(crate) struct Plan(Arc<commands::Plan>, Samplers);

#[pymethods]
impl Plan {
    #[new]
    fn new(
        listener: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        text: String,
        graphs: Vec<(String, PyRef<'_, Graph>)>,
        lists: Vec<(String, Vec<PyRef<'_, Graph>>)>,
        samplers: Vec<(String, Py<PyAny>)>,
        tables: Vec<(String, Columns)>,
    ) -> PyResult<Self> {
        let given = |(path, graph): (_, PyRef<Graph>)| GivenGraph {
            path,
            options: graph.options.clone(),
            network: graph.network.clone(),
        };
        let graphs = graphs.into_iter().map(given).collect();
        let keywords = depythonize(keywords)?;
        let networks = |(name, list): (_, Vec<PyRef<Graph>>)| {
            (
                name,
                Vec::from_iter(list.iter().map(|one| one.network.clone())),
            )
        };
        let lists: Vec<(String, _)> = lists.into_iter().map(networks).collect();
        let (names, functions): (Vec<_>, _) = samplers.into_iter().unzip();
        let samplers = Samplers::new(Vec::into_iter(functions).map(sampler).collect());
        let sampled = Vec::from_iter((0..).zip(names).map(|(k, name)| samplers.ensemble(k, name)));
        let plan = call_with(listener, &samplers, move || {
            let mut objects = Objects {
                graphs,
                ..Objects::default()
            };
            for (name, list) in lists {
                let graphs = list.iter().map(|one| Arc::new(one.graph.clone())).collect();
                objects
                    .ensembles
                    .push((name.clone(), Ensemble::from_graphs(&name, graphs)?));
            }
            for build in sampled {
                objects.ensembles.push(build()?);
            }
            for (name, columns) in tables {
                objects
                    .tables
                    .push((name, crate::table::table(columns)?.into()));
            }
            commands::Plan::new(keywords, &text, objects)
        })?;
        Ok(Self(plan.into(), samplers))
    }

    /// Each panel as results will describe it, with its `nu` and `noise`, as JSON.
    fn panels(&self) -> String {
        serde_json::Value::from(self.0.panels()).to_string()
    }

    /// The eigenvalues of the student's covariance matrix in panel number `index`.
    fn eigenvalues<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        index: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let plan = self.0.clone();
        let values = call_with(listener, &self.1, move || plan.eigenvalues(index))?;
        Ok(PyArray1::from_vec(listener.py(), values))
    }

    fn run<'py>(
        &self,
        listener: &Bound<'py, PyAny>,
        theories: Vec<Theory>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let plan = self.0.clone();
        let reply = call_with(listener, &self.1, move || {
            let mut plan = commands::Plan::clone(&plan);
            for (panel, name, values) in &theories {
                plan.add_theory(panel, name, &points(values))?;
            }
            Ok(Reply::of_results(&plan.run()?))
        })?;
        parts(listener.py(), reply)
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

/// From a Python function that returns a [`Graph`].
fn sampler(function: Py<PyAny>) -> Sampler {
    Box::new(move |py, nodes, seed| {
        let drawn = function.bind(py).call1((nodes, seed))?;
        Ok(drawn.cast::<Graph>()?.get().network.graph.clone())
    })
}
