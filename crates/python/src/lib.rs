//! The module `gpcurves._core`. It passes keywords and data between the Python layer in `python/` and
//! the runner's commands, and knows nothing of graph libraries, defaults or tables.
//!
//! Every function that may take long or allocate much does so through `call`.

#![cfg(feature = "extension")]

mod call;
mod graph;
mod run;
mod sampler;
mod table;

use gpcurves::model::Shape;
use gpcurves::{Kernel, cli, commands};
use pyo3::prelude::*;
use std::ffi::OsString;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

/// The keywords of a command.
#[pyfunction]
fn keywords(command: &str) -> Vec<String> {
    commands::keywords(command)
}

/// A message with keywords in place of flags.
#[pyfunction]
fn in_keywords(message: &str) -> String {
    commands::in_keywords(message)
}

/// The JSON Schema of configs.
#[pyfunction]
fn schema() -> String {
    commands::schema()
}

/// The values of λ at which a kernel's function is needed.
#[pyfunction]
fn kernel_grid() -> Vec<f64> {
    Kernel::function_grid()
}

/// The Chebyshev coefficients of the kernel that has these `values` there.
#[pyfunction]
fn kernel_series(name: &str, values: Vec<f64>) -> PyResult<Vec<f64>> {
    let mut values = values.into_iter();
    match Kernel::function(name, |_| values.next().unwrap_or(f64::NAN)).map(|kernel| kernel.shape())
    {
        Ok(Shape::Custom(custom)) => Ok(custom.coefficients().into()),
        Ok(_) => unreachable!("a function has a custom shape"),
        Err(error) => Err(call::failure(error.into())),
    }
}

/// Runs the `reproduce` command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| cli::main_with(arguments));
    // An `ExitCode` does not tell its number.
    let number = (0..=u8::MAX).find(|&number| ExitCode::from(number) == status);
    number.unwrap_or(u8::MAX)
}

#[pymodule(name = "_core")]
mod module {
    use super::cli;
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        call::Failure,
        graph::Graph,
        in_keywords, kernel_grid, kernel_series, keywords, main,
        run::{Plan, figures, load, report, table},
        schema,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        cli::limit_allocations();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
