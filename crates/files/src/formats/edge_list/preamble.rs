//! What stands above the edges of a text: KONECT's comments, a size line, or a header.

use super::konect::Konect;
use crate::builder::check_declared;
use crate::error::switch;
use crate::headings::{are_paired, heading, named_ends, refers_to};
use crate::number::{is_number, is_word, whole_number};
use crate::rows::{Delimiter, Row, Rows};
use crate::table::{Content, Layout, Table, holds_numbers, words_above_numbers};
use crate::{Format, ReadError, ReadOptions};
use std::ops::Range;

/// What a text declares of its graph.
#[derive(Default)]
pub(in crate::formats) struct Preamble {
    pub(super) konect: Option<Konect>,
    /// The ids that a size line declares.
    pub(super) ids: Range<u64>,
    /// Whether that line is `rows columns entries`, so that the rows are those of a sparse matrix.
    pub(super) is_matrix: bool,
}

impl Preamble {
    /// The table in a text, and what stands above it.
    pub(in crate::formats) fn split(
        text: &str,
        format: Option<Format>,
        options: &ReadOptions,
    ) -> Result<(Table, Self), ReadError> {
        let delimiter = Delimiter::of(text, options.separator.as_deref())?;
        let mut preamble = Self {
            konect: Konect::of(text)?,
            ..Self::default()
        };
        let content = Edges { text, delimiter };
        let mut layout = Layout::of(text, delimiter, Some(false), &content)?;
        let header = options.header.or(preamble.konect.as_ref().map(|_| false));
        if header == Some(false) {
            return Ok((Table::parse(&layout)?, preamble));
        }
        match size_line(&layout).filter(|_| format != Some(Format::AdjacencyMatrix)) {
            Some((_, false)) if header.is_none() => {
                return Err(doubt(&layout.sample[0], "a size line"));
            }
            Some((ids, _)) => {
                let row = layout.skip("a size line");
                check_declared(ids.end - ids.start, text)
                    .map_err(|fault| ReadError::at(row.line, fault))?;
                (preamble.ids, preamble.is_matrix) = (ids, row.width() == 3);
            }
            None if is_size_of_matrix(&layout.sample) => {
                drop(layout.skip("the size of the matrix"))
            }
            None => layout = Layout::of(text, delimiter, header, &content)?,
        }
        Ok((Table::parse(&layout)?, preamble))
    }

    pub(in crate::formats) fn announces_edges(&self) -> bool {
        self.konect.is_some() || self.is_matrix
    }
}

/// The ids that a first row `nodes`, `nodes edges` or `nodes nodes edges` declares, if the rest of
/// the text fits it, and whether it can be nothing else.
fn size_line(layout: &Layout) -> Option<(Range<u64>, bool)> {
    let first = layout.sample.first()?;
    let numbers: Option<Vec<u64>> = first
        .fields
        .iter()
        .map(|field| whole_number(field))
        .collect();
    let (nodes, edges) = match numbers?[..] {
        [nodes] if first.cells != 2 => (nodes, None),
        [nodes, edges] => (nodes, Some(edges)),
        [rows, columns, edges] if rows == columns => (rows, Some(edges)),
        _ => return None,
    };
    let (mut count, mut smallest, mut largest, mut is_unlike) = (0, u64::MAX, 0, true);
    let (mut later, mut row) = (layout.body().starting_at(first.line + 1), Row::default());
    while later.read(&mut row).ok()? {
        for column in 0..2 {
            let id = whole_number(row.get(column)).filter(|&id| id <= nodes)?;
            (smallest, largest) = (smallest.min(id), largest.max(id));
        }
        count += 1;
        is_unlike &= row.width() != first.width();
    }
    let fits = edges.is_none_or(|edges| edges == count);
    let is_square = first.width() == 3;
    // A square size that no id reaches, with too many entries, is what a cut-off file shows.
    let is_cut_off = is_square && edges > Some(count) && (largest < nodes || is_unlike);
    let start = u64::from(smallest > 0);
    let is_certain = fits && (is_unlike || (is_square && count > 3));
    (count > 0 && largest - start < nodes && (fits || is_cut_off))
        .then(|| (start..nodes.saturating_add(start), is_certain))
}

/// Whether the first row is `n` or `n n`, above rows of n entries and perhaps a name.
fn is_size_of_matrix(sample: &[Row]) -> bool {
    let [first, second, ..] = sample else {
        return false;
    };
    let is_size = |cell: &str| {
        cell.parse()
            .is_ok_and(|n: usize| n > 2 && second.cells.checked_sub(n).is_some_and(|more| more < 2))
    };
    first.width() <= 2 && first.filled().all(is_size)
}

fn doubt(row: &Row, what: &str) -> ReadError {
    let message = format!(
        "{} may be {what} or an edge; set {} to skip it, or `header = false` (--no-header) to keep it",
        row.quoted(),
        switch("header")
    );
    ReadError::at(row.line, message)
}

/// The rows of a graph, in which names recur and headings do not.
struct Edges<'a> {
    text: &'a str,
    delimiter: Delimiter,
}

/// Whether the word `name` is among the first fields of `row`.
fn mentions(row: &Row, name: &str) -> bool {
    name.contains(char::is_alphanumeric) && row.filled().take(3).any(|cell| cell == name)
}

impl Edges<'_> {
    /// Whether a name in `first` stands anywhere below it.
    fn recurs(&self, first: &Row) -> bool {
        let is_name = |&(k, name): &(usize, &str)| k < 2 || is_word(name);
        let names = Vec::from_iter(
            first
                .filled()
                .take(3)
                .enumerate()
                .filter(is_name)
                .map(|cell| cell.1),
        );
        let is_repeated = |name: &&str| self.text.matches(*name).nth(1).is_some();
        let later = Rows::new(self.text, self.delimiter).starting_at(first.line + 1);
        let mut later = later
            .map_while(Result::ok)
            .filter(|row| row.fields != first.fields);
        names.iter().any(is_repeated)
            && later.any(|row| names.iter().any(|name| mentions(&row, name)))
    }
}

impl Content for Edges<'_> {
    fn names_columns(&self, row: &Row) -> bool {
        named_ends(&row.fields).is_some()
    }

    fn is_data(&self, row: &Row, below: &[Row]) -> bool {
        let recurs = |name: &str| {
            is_word(name)
                && below
                    .iter()
                    .any(|other| other.fields != row.fields && mentions(other, name))
        };
        // The headings of a matrix recur as the names of its rows.
        is_number(row.get(0))
            || row.get(2).starts_with('{')
            || (row.filled().take(2).any(recurs) && words_above_numbers(row, below) < 2)
    }

    fn is_header(&self, row: &Row, below: &[Row]) -> Result<bool, ReadError> {
        let [a, b] = [row.get(0), row.get(1)];
        let in_doubt = Err(doubt(row, "a header"));
        if let Some((ends, _)) = named_ends(&row.fields) {
            let recurs = |&k: &usize| {
                below
                    .iter()
                    .any(|other| ends.iter().any(|&end| other.get(end) == row.get(k)))
            };
            return if ends.iter().any(recurs) {
                in_doubt
            } else {
                Ok(true)
            };
        }
        if below.is_empty() || row.width() < 2 {
            return Ok(false);
        }
        if a.is_empty() && below.iter().all(|other| !other.get(0).is_empty()) {
            return Ok(row.width() > 2 || !is_number(b) || b == "0");
        }
        // pandas heads unnamed columns with their positions.
        if self.delimiter != Delimiter::Spaces
            && (0..row.width()).all(|k| row.get(k) == k.to_string())
        {
            let is_odd_weight =
                row.width() == 3 && below.iter().all(|other| other.get(2).contains('.'));
            let is_apart = row.width() <= 3 && !self.recurs(row);
            return if is_odd_weight || is_apart {
                in_doubt
            } else {
                Ok(false)
            };
        }
        if self.is_data(row, below) || !is_word(a) && !a.is_empty() && a != "#" {
            return Ok(false);
        }
        if !is_word(b) {
            let is_stranger =
                holds_numbers(below, 0) && !below.iter().any(|other| mentions(other, b));
            return if is_stranger && !b.is_empty() {
                in_doubt
            } else {
                Ok(false)
            };
        }
        if words_above_numbers(row, below) > 0 {
            return Ok(true);
        }
        let is_datum = |k: usize| is_number(row.get(k)) && holds_numbers(below, k);
        if (2..row.width()).any(is_datum) || self.recurs(row) {
            return Ok(false);
        }
        // New names are nodes if they are built like the others, as `n1` and `n7` or `a` and `b`.
        let stem = |name: &str| match heading(name).trim_end_matches(|c: char| c.is_ascii_digit()) {
            letter if letter.len() == 1 && name.len() == 1 => String::new(),
            stem => stem.to_owned(),
        };
        let is_familiar = |k: usize| {
            below
                .iter()
                .any(|other| stem(other.get(k)) == stem(row.get(k)))
        };
        match ((0..2).all(is_familiar), are_paired(a, b) || refers_to(a, b)) {
            (true, false) => Ok(false),
            (false, true) => Ok(true),
            _ => in_doubt,
        }
    }
}
