//! Tables from Python, which become the tables that files do.

use gpcurves::graphs::{Column, ReadError, Table};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

/// A heading, the cells, and whether they are categories.
pub(crate) type Columns = Vec<(String, Cells, bool)>;

/// A copy of a column, since Python may change its own while the GIL is released.
#[derive(FromPyObject)]
pub(crate) enum Cells {
    Integers(#[pyo3(from_py_with = copy)] Vec<i64>),
    Numbers(#[pyo3(from_py_with = copy)] Vec<f64>),
    Texts(Vec<String>),
}

/// The values of a NumPy array of one dimension.
pub(crate) fn copy<T: numpy::Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array
        .extract::<PyReadonlyArray1<'_, T>>()?
        .as_slice()?
        .to_vec())
}

pub(crate) fn table(columns: Columns) -> Result<Table, ReadError> {
    let column = |(heading, cells, is_categorical): (String, Cells, bool)| {
        let column = match cells {
            Cells::Integers(cells) => Column::integers(&heading, &cells),
            Cells::Numbers(cells) => Column::numbers(&heading, cells),
            Cells::Texts(cells) => Column::texts(&heading, cells),
        };
        if is_categorical {
            column.categorical()
        } else {
            column
        }
    };
    Table::new(columns.into_iter().map(column).collect())
}
