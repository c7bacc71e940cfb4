//! Waits for work without the GIL, and listens for Ctrl-C meanwhile.

use gpcurves::Error;
use gpcurves::cli::hosted::Task;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::time::Duration;

/// How often signals are handled and progress is shown.
const TICK: Duration = Duration::from_millis(100);

/// How long stopped work may take to let go of its folder and memory. One long factorisation cannot
/// be stopped, and is then left to end by itself.
const GRACE: Duration = Duration::from_millis(400);

pyo3::create_exception!(
    gpcurves._core,
    Failure,
    PyException,
    "An error of the runner, as its kind and its message."
);

fn failure(error: Error) -> PyErr {
    Failure::new_err((format!("{:?}", error.kind()), error.to_string()))
}

/// Does `work` on other threads. At every tick `listener` gets the new lines that the work has said.
/// An exception from it or from a signal's handler stops the work.
pub(crate) fn call<T: Send + 'static>(
    listener: &Bound<'_, PyAny>,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (py, mut task) = (listener.py(), Task::start(work).map_err(failure)?);
    loop {
        let outcome = py.detach(|| task.wait(TICK));
        let heard = (py.check_signals()).and_then(|()| listener.call1((task.lines(),)));
        match (outcome, heard) {
            (Some(outcome), heard) => return heard.and(outcome.map_err(failure)),
            (None, Ok(_)) => {}
            (None, Err(exception)) => {
                task.stop();
                py.detach(|| drop(task.wait(GRACE)));
                return Err(exception);
            }
        }
    }
}

/// A copy in Python's memory. Unlike `PyBytes::new`, it raises if there is no room.
pub(crate) fn bytes<'py>(py: Python<'py>, content: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, content.len(), |room| {
        room.copy_from_slice(content);
        Ok(())
    })
}

/// Named parts, as a dict of bytes.
pub(crate) fn parts<'py>(
    py: Python<'py>,
    parts: impl IntoIterator<Item = (&'static str, Vec<u8>)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, content) in parts {
        dict.set_item(name, bytes(py, &content)?)?;
    }
    Ok(dict)
}
