//! Waits for work without the GIL, and listens for Ctrl-C meanwhile.

use crate::sampler::Samplers;
use gpcurves::Error;
use gpcurves::commands::{Reply, in_keywords};
use gpcurves::host::{Meter, Remark, Task};
use numpy::PyArray1;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::time::{Duration, Instant};

/// How often signals are handled and progress is shown.
const TICK: Duration = Duration::from_millis(100);

/// How soon the end of work is noticed while samplers are being served.
const SERVING: Duration = Duration::from_millis(5);
/// How long cancelled work may take to let go of its folder and memory. One long factorisation cannot
/// be stopped, and is then left to end by itself.
const GRACE: Duration = Duration::from_millis(400);

pyo3::create_exception!(
    gpcurves._core,
    Failure,
    PyException,
    "An error of the runner, as its kind and its message."
);

pub(crate) fn failure(error: Error) -> PyErr {
    Failure::new_err((
        format!("{:?}", error.kind()),
        in_keywords(&error.to_string()),
    ))
}

/// Does `work` on other threads, and passes what it reports to `console`. An exception from that or
/// from a signal's handler cancels the work.
pub(crate) fn call<T: Send + 'static>(
    console: &Bound<'_, PyAny>,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    call_with(console, &Samplers::new(Vec::new()), work)
}

/// The same for work that draws graphs from `samplers`.
pub(crate) fn call_with<T: Send + 'static>(
    console: &Bound<'_, PyAny>,
    samplers: &Samplers,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let mut meter = Meter::new(console.getattr("is_terminal")?.is_truthy()?);
    let mut task = Task::start(work).map_err(failure)?;
    let outcome = wait(&mut task, console, samplers, &mut meter);
    if outcome.is_err() {
        task.cancel();
        console.py().detach(|| drop(task.wait(GRACE)));
    }
    let cleared = write(console, meter.clear());
    outcome?
        .map_err(failure)
        .and_then(|found| cleared.map(|()| found))
}

fn wait<T: Send + 'static>(
    task: &mut Task<T>,
    console: &Bound<'_, PyAny>,
    samplers: &Samplers,
    meter: &mut Meter,
) -> PyResult<Result<T, Error>> {
    let (py, started) = (console.py(), Instant::now());
    loop {
        let (mut outcome, tick) = (None, Instant::now());
        if samplers.is_empty() {
            outcome = py.detach(|| task.wait(TICK));
        }
        while outcome.is_none() && tick.elapsed() < TICK {
            samplers.serve(py, SERVING)?;
            outcome = task.wait(Duration::ZERO);
        }
        py.check_signals()?;
        for remark in task.remarks() {
            write(console, meter.clear())?;
            match remark {
                Remark::Note(text) => console.call_method1("note", (in_keywords(&text),)),
                Remark::Warning(text) => console.call_method1("warn", (in_keywords(&text),)),
            }?;
        }
        match outcome {
            Some(outcome) => return Ok(outcome),
            None => write(console, meter.update(&task.progress(), started.elapsed()))?,
        }
    }
}

fn write(console: &Bound<'_, PyAny>, text: String) -> PyResult<()> {
    match text.is_empty() {
        true => Ok(()),
        false => console.call_method1("write", (text,)).map(drop),
    }
}

/// A copy in Python's memory. Unlike `PyBytes::new`, it raises if there is no room.
pub(crate) fn bytes<'py>(py: Python<'py>, content: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, content.len(), |room| {
        room.copy_from_slice(content);
        Ok(())
    })
}

/// A dict of the `summary` as text, the `json` and the files as bytes, and the columns as arrays.
pub(crate) fn parts(py: Python<'_>, reply: Reply) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("summary", in_keywords(&reply.summary))?;
    dict.set_item("json", bytes(py, reply.json.as_bytes())?)?;
    for file in reply.files {
        dict.set_item(file.name, bytes(py, &file.bytes)?)?;
    }
    for (name, values) in reply.columns {
        dict.set_item(name, PyArray1::from_vec(py, values))?;
    }
    Ok(dict)
}
