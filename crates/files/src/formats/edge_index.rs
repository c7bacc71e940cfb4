//! An edge index: a row of sources, a row of targets and perhaps a row of weights.

use super::lines;
use super::nodes::Nodes;
use crate::builder::{Builder, Meaning};
use crate::error::quote;
use crate::number::{is_integer, is_number};
use crate::rows::{Delimiter, SAMPLE};
use crate::{Format, Network, ReadError, ReadOptions};
use rustc_hash::FxHashSet;

/// An edge list with this many columns of whole numbers and two rows is too odd to read unasked.
const WIDE: usize = 6;

/// The rows of numbers, with the labels that pandas and R put above and before them left out.
struct Index<'a> {
    rows: Vec<(usize, &'a str)>,
    /// The line of the header.
    header: Option<usize>,
    has_labels: bool,
    separator: Option<char>,
}

impl<'a> Index<'a> {
    fn of(text: &'a str, options: &ReadOptions) -> Result<Self, ReadError> {
        let separator = match options
            .separator
            .as_ref()
            .map(|given| Delimiter::of(text, Some(given)))
            .transpose()?
        {
            Some(Delimiter::Byte(byte)) => Some(char::from(byte)),
            _ => None,
        };
        // A header, three rows, and one more to show that there are too many.
        let rows = lines::filled(text)
            .filter(|(_, line)| !line.starts_with("sep="))
            .take(5)
            .collect();
        let mut index = Self {
            rows,
            header: None,
            has_labels: false,
            separator,
        };
        let Some(&(_, first)) = index.rows.first() else {
            return Ok(index);
        };
        let has_corner = first.trim_start_matches('"').starts_with([',', ';']);
        let is_position =
            |(cell, k): (&str, usize)| cell == k.to_string() || cell == format!("V{}", k + 1);
        let cells = index.cells(first);
        let are_positions = cells.clone().nth(2).is_some() && cells.zip(0..).all(is_position);
        let is_header = has_corner || (are_positions && index.rows.len() > 2 && index.are_ids(2));
        if options.header.unwrap_or(is_header) {
            index.header = Some(index.rows.remove(0).0);
        }
        let is_label = |&(_, line): &(usize, &str)| {
            index
                .cells(line)
                .next()
                .is_some_and(|cell| !is_number(cell))
        };
        index.has_labels = has_corner || index.rows.iter().all(is_label);
        Ok(index)
    }

    /// Rows are far wider than those of a table, and hold only numbers, so any mark divides them.
    fn cells(&self, line: &'a str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let separator = self.separator;
        let divides = move |c: char| c.is_whitespace() || ",;|".contains(c) || Some(c) == separator;
        let cells = line.split(divides).map(|cell| cell.trim_matches('"'));
        cells
            .filter(|cell| !cell.is_empty())
            .skip(usize::from(self.has_labels))
    }

    fn row(&self, k: usize) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.cells(self.rows.get(k).map_or("", |row| row.1))
    }

    fn are_ids(&self, k: usize) -> bool {
        self.row(k).take(SAMPLE).all(is_integer)
    }
}

/// Asks about two or three long rows of whole numbers, or two shorter ones that share numbers.
pub(super) fn refuse_lookalike(text: &str, options: &ReadOptions) -> Result<(), ReadError> {
    let index = Index::of(text, options)?;
    if !(2..=3).contains(&index.rows.len()) || !index.are_ids(0) || !index.are_ids(1) {
        return Ok(());
    }
    let width = index.row(0).count();
    let is_even = (1..index.rows.len()).all(|k| index.row(k).count() == width);
    let sets = [0, 1].map(|k| index.row(k).take(WIDE).collect::<FxHashSet<_>>());
    let shared = sets[0].intersection(&sets[1]).count();
    let is_odd = width >= WIDE || (width > 3 && index.rows.len() == 2 && 2 * shared > width);
    if !is_even || !is_odd {
        return Ok(());
    }
    let message = format!(
        "these {} rows of {width} numbers look like a row of sources above a row of targets; if \
         so, set {}, and if not, name two columns in `ends`",
        index.rows.len(),
        Format::EdgeIndex.option()
    );
    Err(ReadError::at(index.rows[0].0, message))
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let index = Index::of(text, options)?;
    if !(2..=3).contains(&index.rows.len()) {
        let message =
            "an edge index has a row of sources, a row of targets and perhaps a row of weights";
        return Err(ReadError::at(
            index.rows.last().map_or(1, |row| row.0),
            message,
        ));
    }
    let edges = index.row(0).count();
    for (k, &(line, _)) in index.rows.iter().enumerate() {
        let found = index.row(k).count();
        if found != edges {
            return Err(ReadError::at(
                line,
                format!("this row has {found} numbers, but the first has {edges}"),
            ));
        }
        if let Some(cell) = index.row(k).find(|cell| k < 2 && !is_integer(cell)) {
            let message = format!("{} is not the number of a node", quote(cell));
            return Err(ReadError::at(line, message));
        }
    }
    let mut builder = Builder::new(Format::EdgeIndex, options);
    if let Some(line) = index.header {
        builder.note(format!("line {line} is taken for the header"));
    }
    let mut nodes = Nodes::new(text.len(), index.row(0).take(SAMPLE), options);
    if index.rows.len() == 3 {
        builder.expect(Meaning::Weights, "3");
    }
    let mut weights = index.row(2);
    let here = |message| ReadError::at(index.rows[index.rows.len() - 1].0, message);
    for (from, to) in index.row(0).zip(index.row(1)) {
        let ends = nodes
            .get(from, 0)
            .map_err(here)?
            .zip(nodes.get(to, 1).map_err(here)?);
        let weight = weights.next();
        ends.map_or(Ok(()), |ends| builder.add_written(ends, weight))
            .map_err(here)?;
    }
    nodes.finish(builder)
}
