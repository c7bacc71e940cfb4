//! Tables with a header: curves, lists of nodes and values on nodes.

mod node_table;
mod nodes;

pub use node_table::NodeColumns;
pub use nodes::{Labels, NodeList};

use super::ReadError;
use super::error::quote;
use super::number::Notation;
use super::rows::{Delimiter, Row, Rows, heading};
use super::text::with_file;
use std::path::{Path, PathBuf};

/// The rows of a CSV-like file, with columns found by their headings.
#[derive(Clone, Debug)]
pub struct Table {
    path: PathBuf,
    header: Row<'static>,
    rows: Vec<Row<'static>>,
    delimiter: Delimiter,
}

/// Reads a table whose header has at least the `required` columns.
///
/// Headings match in any case and order. Titles above the header, comments and blank rows are
/// skipped, and the delimiter and the encoding are told from the content.
///
/// # Errors
/// If the file cannot be read, has no such header or no rows, or a row has too many fields.
pub fn read_table(path: impl AsRef<Path>, required: &[&str]) -> Result<Table, ReadError> {
    let path = path.as_ref();
    with_file(path, |text| {
        let (header, delimiter) = find_header(text, required).ok_or_else(|| {
            let first = Rows::new(text, Delimiter::NONE).sample().into_iter().next();
            let found = first.as_ref().map_or("an empty file".into(), Row::quoted);
            let message = format!(
                "expected a header with the columns {}, but found {found}",
                required.join(", ")
            );
            ReadError::at(first.map_or(1, |row| row.line), message)
        })?;
        let rows = body(Rows::new(text, delimiter), &header)?;
        if rows.is_empty() {
            return Err(ReadError::at(
                header.line,
                "there are no rows below the header",
            ));
        }
        Ok(Table {
            path: path.to_owned(),
            header: header.to_owned(),
            rows: rows.iter().map(Row::to_owned).collect(),
            delimiter,
        })
    })
}

/// The header may be a comment, as NumPy writes it.
fn find_header<'a>(text: &'a str, required: &[&str]) -> Option<(Row<'a>, Delimiter)> {
    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
        .take(1000);
    let (comments, plain): (Vec<_>, Vec<_>) =
        lines.partition(|(line, _)| line.starts_with(['#', '%']));
    plain
        .into_iter()
        .chain(comments)
        .find_map(|(line, number)| {
            Delimiter::ALL.into_iter().find_map(|delimiter| {
                let row = Rows::new(line.trim_start_matches(['#', '%']), delimiter)
                    .next()?
                    .ok()?;
                let is_complete = required.iter().all(|name| row.column(name).is_some());
                is_complete.then_some((
                    Row {
                        line: number,
                        ..row
                    },
                    delimiter,
                ))
            })
        })
}

/// The rows below `header`.
fn body<'a>(rows: Rows<'a>, header: &Row) -> Result<Vec<Row<'a>>, ReadError> {
    let mut body = Vec::new();
    for row in rows.after(header.line) {
        let row = row?;
        if !row.repeats(header) {
            row.check_width(header.width())?;
            body.push(row);
        }
    }
    Ok(body)
}

/// Whether a cell stands for no value: it is empty, a dash, `NA` or the like.
fn is_blank(cell: &str) -> bool {
    ["", "na", "nan", "null", "none"].contains(&heading(cell).as_str())
}

/// The finite numbers in a column. An empty cell, `NA` or `NaN` gives `None`.
fn numbers(
    rows: &[Row],
    column: usize,
    delimiter: Delimiter,
) -> Result<Vec<Option<f64>>, ReadError> {
    let notation = Notation::of(
        rows.iter().map(|row| row.get(column)),
        delimiter == Delimiter::SEMICOLON,
    );
    let parse = |row: &Row| {
        let cell = row.get(column);
        if is_blank(cell) {
            return Ok(None);
        }
        match notation.parse(cell) {
            Ok(value) if value.is_finite() => Ok(Some(value)),
            Ok(_) => Err(ReadError::at(
                row.line,
                format!("{} is not a finite number", quote(cell)),
            )),
            Err(message) => Err(ReadError::at(row.line, message)),
        }
    };
    rows.iter().map(parse).collect()
}

/// As [`numbers`], in a column that every row must fill with `what`.
fn all_numbers(
    rows: &[Row],
    column: usize,
    delimiter: Delimiter,
    what: &str,
) -> Result<Vec<f64>, ReadError> {
    let missing = |row: &Row| {
        ReadError::at(
            row.line,
            format!("{} has no number for {}", row.quoted(), quote(what)),
        )
    };
    let values = numbers(rows, column, delimiter)?.into_iter().zip(rows);
    values
        .map(|(value, row)| value.ok_or_else(|| missing(row)))
        .collect()
}

impl Table {
    /// The line on which each row starts, counted from 1.
    pub fn lines(&self) -> Vec<usize> {
        self.rows.iter().map(|row| row.line).collect()
    }

    /// The number in each row of the column `name`.
    ///
    /// # Errors
    /// If there is not exactly one such column, or a cell holds no finite number.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, ReadError> {
        let absent = || {
            ReadError::at(
                self.header.line,
                format!("there is no column {}", quote(name)),
            )
        };
        let column = self
            .column(name)
            .and_then(|column| column.ok_or_else(absent));
        let values =
            column.and_then(|column| all_numbers(&self.rows, column, self.delimiter, name));
        values.map_err(|error| error.in_file(&self.path))
    }

    /// As [`numbers`](Self::numbers), with `None` for an empty cell or an absent column.
    ///
    /// # Errors
    /// If the column is there twice, or a cell holds something other than a finite number.
    pub fn optional_numbers(&self, name: &str) -> Result<Vec<Option<f64>>, ReadError> {
        let values = self.column(name).and_then(|column| match column {
            Some(column) => numbers(&self.rows, column, self.delimiter),
            None => Ok(vec![None; self.rows.len()]),
        });
        values.map_err(|error| error.in_file(&self.path))
    }

    fn column(&self, name: &str) -> Result<Option<usize>, ReadError> {
        if self
            .header
            .fields
            .iter()
            .filter(|field| heading(field) == heading(name))
            .count()
            > 1
        {
            let message = format!("two columns are headed {}; rename one", quote(name));
            return Err(ReadError::at(self.header.line, message));
        }
        Ok(self.header.column(name))
    }
}
