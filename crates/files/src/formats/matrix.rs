//! Adjacency matrices as tables, with or without names for their rows and columns.

use crate::builder::{Builder, Meaning};
use crate::error::{quote, switch};
use crate::headings::{heading, named_ends};
use crate::names::{Interner, canonical};
use crate::number::{Notation, is_blank, is_number};
use crate::rows::SAMPLE;
use crate::table::Table;
use crate::{Format, Names, Network, ReadError, ReadOptions};
use rustc_hash::{FxHashMap, FxHashSet};

/// A matrix of this size without any names is as wide as a weighted edge list.
const LIKE_EDGES: usize = 3;

/// A table, seen as entries below the names of the columns and beside those of the rows.
struct Matrix<'t> {
    table: &'t Table,
    /// The names, or none.
    rows: Vec<String>,
    columns: Vec<String>,
    /// The row and the column of the table in which the entries start.
    start: [usize; 2],
    height: usize,
    width: usize,
    notation: Notation,
}

/// The value of a cell. A gap is 0.
fn entry(cell: &str, notation: Notation) -> Result<f64, String> {
    match cell {
        _ if cell.eq_ignore_ascii_case("true") => Ok(1.0),
        _ if cell.is_empty() || cell.eq_ignore_ascii_case("false") => Ok(0.0),
        _ => notation.optional(cell).unwrap_or(Ok(0.0)),
    }
}

fn is_name(cell: &str) -> bool {
    !is_blank(cell) && !is_number(cell) && entry(cell, Notation::default()).is_err()
}

fn are_distinct(names: &[String]) -> bool {
    FxHashSet::from_iter(names).len() == names.len()
}

impl<'t> Matrix<'t> {
    fn of(table: &'t Table, options: &ReadOptions) -> Self {
        let (height, width) = (table.rows, table.width());
        let firsts = table.columns[0].cells().take(width + 2);
        let mut rows = Vec::from_iter(firsts.map(String::from));
        let mut columns = Vec::from_iter(table.headings().into_iter().map(String::from));
        let mut top = 0;
        if !table.has_header {
            // Numbers name the columns if their row is one too many, or if they name the rows too.
            columns = Vec::from_iter(table.columns.iter().map(|column| column.cell(0).into()));
            columns.retain(|name| !name.is_empty());
            let is_extra = height == width + 1
                && width > 2
                && columns.len() == width
                && are_distinct(&columns);
            let has_corner = columns.len() < width || is_name(&rows[0]);
            let names = FxHashSet::from_iter(columns.iter().rev().take(width - 1));
            let repeats_rows = height == width
                && has_corner
                && names.len() + 1 == width
                && rows[1..].iter().all(|name| names.contains(name));
            top = usize::from(
                (is_extra || repeats_rows) && options.header.is_none() && table.file.is_some(),
            );
            columns.truncate(top * width);
        }
        rows.drain(..top);
        let has_corner =
            columns.first().is_some_and(String::is_empty) || (top == 1 && height == width);
        let is_named = 2 * rows.iter().filter(|name| is_name(name)).count() > rows.len();
        let is_numbered = width > LIKE_EDGES && height - top + 1 == width && are_distinct(&rows);
        let left = usize::from(has_corner || is_named || is_numbered);
        columns.drain(..columns.len().saturating_sub(width - left));
        rows.truncate(left * height);
        Self {
            table,
            rows,
            columns,
            start: [top, left],
            height: height - top,
            width: width - left,
            notation: table.common_notation().unwrap_or_default(),
        }
    }

    fn entry(&self, i: usize, j: usize) -> Result<f64, String> {
        let (row, column) = (i + self.start[0], &self.table.columns[j + self.start[1]]);
        match column.stored(row) {
            Some(value) => Ok(if value.is_nan() { 0.0 } else { value }),
            None => entry(&column.cell(row), self.notation),
        }
    }
}

/// A name as R would leave it in a heading, where `1001` becomes `X1001` and `A b` becomes `A.b`.
fn as_heading(name: &str) -> String {
    heading(&canonical(name)).trim_start_matches('x').into()
}

/// Whether a table is a matrix and no edge list. It holds numbers, and its rows are named like its
/// columns, or it is square and symmetric or hollow, or it is mostly zeros and ones. A faulty cell
/// does not count against it, so that the error can name that cell.
pub(super) fn fits(table: &Table, options: &ReadOptions) -> Result<bool, ReadError> {
    if table.rows < 2 || table.width() < 2 || named_ends(&table.headings()).is_some() {
        return Ok(false);
    }
    let matrix = Matrix::of(table, options);
    let (height, width) = (matrix.height.min(SAMPLE), matrix.width.min(SAMPLE));
    let entries = |i| Vec::from_iter((0..width).map(|j| matrix.entry(i, j).unwrap_or(f64::NAN)));
    let top = Vec::from_iter((0..height).map(entries));
    let mostly =
        |test: &dyn Fn(usize) -> bool| 2 * (0..height).filter(|&i| test(i)).count() > height;
    let starts_with = |test: fn(f64) -> bool| (0..2).all(|j| mostly(&|i| test(top[i][j])));
    let short = table.file.as_ref().map_or(0, |file| file.short.len());
    let is_ragged = table
        .file
        .as_ref()
        .is_some_and(|file| file.uneven.is_some() && matrix.start[0] == 0);
    if width < 2
        || !starts_with(|value| !value.is_nan())
        || 2 * short > table.rows
        || (is_ragged && !table.has_header)
    {
        return Ok(false);
    }
    let (size, is_square) = (height.min(width), matrix.height == matrix.width);
    // The rows `0 1 2`, `1 2 3` and `2 3 4` are symmetric too, but have no gaps and no even diagonal.
    let is_plausible = top.iter().flatten().any(|&value| value == 0.0)
        || (0..size).all(|i| top[i][i] == top[0][0]);
    let is_symmetric = is_plausible && (0..size).all(|i| (0..i).all(|j| top[i][j] == top[j][i]));
    let is_hollow = (0..size).all(|i| top[i][i] == 0.0);
    let are_bits = top
        .iter()
        .flatten()
        .all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
    let columns: FxHashSet<String> = matrix.columns.iter().map(|name| as_heading(name)).collect();
    let is_column =
        |name: &&String| columns.contains(&as_heading(name)) && (is_square || !is_number(name));
    let is_named_alike = 2 * matrix.rows.iter().filter(is_column).count() > matrix.rows.len();
    let is_sparse = are_bits || (width > LIKE_EDGES && starts_with(|value| value == 0.0));
    let is_bare = matrix.rows.is_empty() && matrix.columns.is_empty();
    let is_doubtful = if is_bare && width <= LIKE_EDGES {
        is_square && width == LIKE_EDGES && (is_hollow || are_bits || is_symmetric)
    } else if is_named_alike
        || (size >= LIKE_EDGES && (is_sparse || (is_square && (is_symmetric || is_hollow))))
    {
        return Ok(true);
    } else {
        is_square && width > LIKE_EDGES + 1 && top.iter().flatten().all(|value| !value.is_nan())
    };
    if is_doubtful {
        let [matrix, edges] = [Format::AdjacencyMatrix, Format::EdgeList].map(Format::option);
        let message =
            format!("this may be an adjacency matrix or a few edges; set {matrix} or {edges}");
        return Err(table.error(message));
    }
    Ok(false)
}

pub(super) fn read(table: &Table, options: &ReadOptions) -> Result<Network, ReadError> {
    if table.rows == 0 || table.width() == 0 {
        return Err(ReadError::new("there is no matrix"));
    }
    let mut matrix = Matrix::of(table, options);
    if matrix.start[1] == 1 {
        matrix.rows = table.columns[0]
            .cells()
            .skip(matrix.start[0])
            .map(String::from)
            .collect();
    }
    let uneven = table
        .file
        .as_ref()
        .and_then(|file| file.short.first().copied().or(file.uneven));
    if let Some(row) = uneven.filter(|_| matrix.start[0] == 0) {
        return Err(table.error_in(
            row,
            format!(
                "{} has another number of fields than the top row",
                table.quoted(row)
            ),
        ));
    }
    let nodes = if options.bipartite {
        two_kinds
    } else {
        one_kind
    };
    let (names, column_nodes) = nodes(&matrix).map_err(|message| table.error_in(0, message))?;

    let mut builder = Builder::new(Format::AdjacencyMatrix, options);
    builder
        .report
        .notes
        .extend(table.file.iter().flat_map(|file| file.notes.clone()));
    let places = || (0..matrix.width).flat_map(|j| (0..matrix.height).map(move |i| (i, j)));
    // Only a distance is infinite where there is no edge.
    let has_infinity = places()
        .take(SAMPLE * SAMPLE)
        .any(|(i, j)| matrix.entry(i, j) == Ok(f64::INFINITY));
    builder.expect(
        if has_infinity {
            Meaning::Lengths
        } else {
            Meaning::Cells
        },
        "entries",
    );
    for (i, j) in places() {
        let added = matrix.entry(i, j).and_then(|value| match value {
            0.0 | f64::INFINITY => Ok(()),
            _ => builder.add((i as u32, column_nodes[j]), || Some(Ok(value))),
        });
        added.map_err(|message| table.error_in(i + matrix.start[0], message))?;
    }
    builder.finish(names)
}

/// The names, which must be distinct.
fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Result<Names, String> {
    let mut known = Interner::new(0);
    for (name, node) in names.into_iter().zip(0..) {
        if name.as_ref().is_empty() || known.intern(name.as_ref()) != node {
            return Err(format!(
                "the name {} is empty or stands twice",
                quote(name.as_ref())
            ));
        }
    }
    Ok(known.finish())
}

/// The names of the nodes, and the node of each column. Columns are matched with rows by name.
fn one_kind(matrix: &Matrix) -> Result<(Names, Vec<u32>), String> {
    let Matrix {
        rows,
        columns,
        height,
        width,
        ..
    } = matrix;
    let known: FxHashSet<String> = rows.iter().map(|name| as_heading(name)).collect();
    let is_row = |name: &&String| known.contains(&as_heading(name));
    let advice = match columns.iter().any(|name| is_row(&name)) {
        true => String::new(),
        false => format!(
            "; if rows and columns are two kinds of node, set {}",
            switch("bipartite")
        ),
    };
    if height != width || !(columns.is_empty() || columns.len() == *width) {
        return Err(format!(
            "the matrix is {height} × {width}, but an adjacency matrix is square{advice}"
        ));
    }
    let in_order = (0..*width as u32).collect();
    if columns.is_empty() && rows.is_empty() {
        return Ok((
            Names::numbered(usize::from(matrix.table.file.is_some()), *width),
            in_order,
        ));
    }
    for key in [str::to_owned, as_heading] {
        let mut nodes: FxHashMap<String, u32> =
            rows.iter().map(|name| key(name)).zip(0..).collect();
        let order: Option<Vec<u32>> = columns
            .iter()
            .map(|name| nodes.remove(&key(name)))
            .collect();
        if let Some(order) = order.filter(|order| !order.is_empty()) {
            return Ok((listed(rows)?, order));
        }
    }
    // R and pandas number the rows and columns that have no names.
    let are_numbered = |names: &[String], (prefix, start): (&str, usize)| {
        names
            .iter()
            .zip(start..)
            .all(|(name, k)| *name == format!("{prefix}{k}"))
    };
    if !rows.is_empty()
        && [("V", 1), ("X", 1), ("", 0)]
            .into_iter()
            .any(|way| are_numbered(columns, way))
    {
        Ok((listed(rows)?, in_order))
    } else if [("", 0), ("", 1)]
        .into_iter()
        .any(|way| are_numbered(rows, way))
    {
        Ok((listed(columns)?, in_order))
    } else {
        let stranger = columns
            .iter()
            .find(|name| !is_row(name))
            .unwrap_or(&columns[0]);
        Err(format!(
            "the column {} has no row of its own{advice}",
            quote(stranger)
        ))
    }
}

/// As [`one_kind`], where the rows and the columns are different nodes.
fn two_kinds(matrix: &Matrix) -> Result<(Names, Vec<u32>), String> {
    let name = |side: &str, given: &[String], k: usize| match given.get(k) {
        Some(name) if !name.is_empty() => format!("{side}:{name}"),
        _ => format!("{side}:{}", k + 1),
    };
    let left = (0..matrix.height).map(|k| name("left", &matrix.rows, k));
    let right = (0..matrix.width).map(|k| name("right", &matrix.columns, k));
    let nodes = (matrix.height as u32..).take(matrix.width);
    Ok((listed(left.chain(right))?, nodes.collect()))
}
