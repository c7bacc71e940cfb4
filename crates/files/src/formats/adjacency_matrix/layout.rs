//! The top of a table seen as a matrix: its titles, the names of its columns and rows, its entries.

use crate::formats::nodes::MISSING;
use crate::number::{Notation, is_number};
use crate::rows::{Delimiter, Row, Rows, SAMPLE, commented_header};
use crate::{ReadError, ReadOptions};
use rustc_hash::FxHashSet;

/// A matrix of this size without any names is as wide as a weighted edge list.
pub(super) const LIKE_EDGES: usize = 3;

pub(super) struct Layout<'a> {
    /// The headings above the entries, or none.
    pub(super) columns: Vec<String>,
    /// 1 if each row starts with its name, and otherwise 0.
    pub(super) skip: usize,
    /// The number of entries in a row.
    pub(super) width: usize,
    pub(super) titles: Vec<Row<'a>>,
    /// The rows of entries, and the first of them.
    pub(super) rows: Rows<'a>,
    pub(super) sample: Vec<Row<'a>>,
    notation: Notation,
}

/// The value of a cell that is no numeral. A gap is no edge.
fn spelt_out(cell: &str) -> Option<f64> {
    let is_gap = cell.is_empty() || cell == "-" || MISSING.contains(&cell);
    let is_false = is_gap || cell.eq_ignore_ascii_case("false");
    (is_false || cell.eq_ignore_ascii_case("true")).then_some(f64::from(!is_false))
}

fn is_entry(cell: &str) -> bool {
    cell.parse::<f64>().is_ok() || spelt_out(cell).is_some() || is_number(cell)
}

/// Whether the first row of `sample` names the columns. The table has `height` rows of `cells`.
fn starts_with_header(sample: &[Row], height: usize, cells: usize) -> bool {
    let (first, below) = (&sample[0], &sample[1..]);
    let has_words = !first.fields.iter().skip(1).all(|cell| is_entry(cell));
    let has_corner = first.get(0).is_empty() && below.iter().all(|row| !row.get(0).is_empty());
    // Numbers name the columns if they name the rows too, or if their row is one too many.
    let repeats_rows = first.fields[1..]
        .iter()
        .zip(below)
        .all(|(name, row)| name == row.get(0));
    let is_extra =
        cells > 2 && height == cells + 1 && FxHashSet::from_iter(&first.fields).len() == cells;
    has_words
        || has_corner
        || is_extra
        || first.cells + 1 == cells
        || (repeats_rows && !is_entry(first.get(0)))
}

impl<'a> Layout<'a> {
    /// The layout, unless the text has no rows.
    pub(super) fn of(text: &'a str, options: &ReadOptions) -> Result<Option<Self>, ReadError> {
        let delimiter = Delimiter::of(text, options)?;
        let rows = Rows::new(text, delimiter);
        let mut sample = rows.sample();
        let Some((last, above)) = sample.split_last() else {
            return Ok(None);
        };
        let mut cells = last.cells;
        let is_title = |pair: &(&Row, &Row)| {
            let (row, next) = pair;
            // The first row of a triangular matrix may hold only its name.
            let is_apart = row.line + 1 < next.line
                || !next.fields[1..].iter().all(|cell| is_entry(cell))
                || next.get(0).is_empty();
            let has_other_width = !(cells - 1..=cells).contains(&row.cells);
            let is_size = row.width() < LIKE_EDGES.min(cells)
                && row.fields.iter().all(|cell| cell.parse() == Ok(cells));
            is_size
                || (!is_entry(row.get(0)) && (has_other_width || (row.width() == 1 && is_apart)))
        };
        let titles = above.iter().zip(&sample[1..]).take_while(is_title).count();
        let titles: Vec<Row> = sample.drain(..titles).collect();
        // No count past one more than the cells makes a difference.
        let mut height = rows.clone().skip(titles.len()).take(cells + 2).count();
        // A separator at the end of every row makes no column.
        if sample.iter().all(|row| row.width() < row.cells) && height != cells {
            cells = sample.iter().map(Row::width).max().unwrap_or(1);
        }

        let has_header = options
            .header
            .unwrap_or_else(|| starts_with_header(&sample, height, cells));
        let header = if has_header && sample.len() > 1 {
            height -= 1;
            Some(sample.remove(0))
        } else {
            commented_header(text, delimiter, &sample[0]).filter(|_| delimiter != Delimiter::Spaces)
        };
        let has_corner = header
            .iter()
            .any(|row| row.get(0).is_empty() || row.width() < cells);
        let is_named = 2 * sample.iter().filter(|row| !is_entry(row.get(0))).count() > sample.len();
        // Numbers name the rows if they are distinct, and there is a column too many.
        let firsts: FxHashSet<&str> = sample.iter().map(|row| row.get(0)).collect();
        let is_numbered = cells > LIKE_EDGES && height + 1 == cells && firsts.len() == sample.len();
        let skip = usize::from(has_corner || is_named || is_numbered);
        let width = cells - skip;
        let headings = header
            .iter()
            .flat_map(|row| &row.fields[row.width().saturating_sub(width)..]);
        let entries = sample
            .iter()
            .flat_map(|row| row.fields.iter().skip(skip).take(SAMPLE));
        let numerals = entries.map(|cell| &**cell).filter(|cell| cell.len() > 1);
        Ok(Some(Self {
            columns: headings.map(|name| name.to_string()).collect(),
            skip,
            width,
            titles,
            rows: rows.after(sample[0].line - 1),
            notation: Notation::of(numerals, delimiter == Delimiter::SEMICOLON),
            sample,
        }))
    }

    /// The entry in a column, where 0 is no edge. An infinite distance is none either.
    pub(super) fn entry(&self, row: &Row, column: usize) -> Result<f64, String> {
        let value = match row.get(column + self.skip) {
            "0" => 0.0,
            cell => spelt_out(cell).map_or_else(|| self.notation.parse(cell), Ok)?,
        };
        Ok(if value == f64::INFINITY { 0.0 } else { value })
    }

    /// Whether the columns bear the numbers that R or pandas gives to those without a name.
    pub(super) fn has_default_columns(&self) -> bool {
        let is_default = |prefix: &str, start: usize| {
            let mut columns = self.columns.iter().zip(start..);
            columns.all(|(name, k)| *name == format!("{prefix}{k}"))
        };
        is_default("V", 1) || is_default("X", 1) || is_default("", 0)
    }
}
