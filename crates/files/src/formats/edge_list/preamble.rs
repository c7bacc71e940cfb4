//! What stands above the first edge: titles, a header or a size line.
//!
//! A leading row is skipped if it is unlike the rows below, or names the ends. It is kept if it is
//! like them. Where the file does not tell, the user is asked.

use super::size_line::SizeLine;
use crate::ReadError;
use crate::formats::nodes::MISSING;
use crate::headings::{are_paired, named_ends};
use crate::number::{is_number, is_time};
use crate::rows::{Row, Rows, heading};
use std::ops::Range;

/// Titles and the header lie within this many rows.
const REACH: usize = 20;

#[derive(Default)]
pub(super) struct Preamble<'a> {
    /// The line after which the edges start.
    pub(super) last_line: usize,
    pub(super) header: Option<Row<'a>>,
    pub(super) titles: Vec<Row<'a>>,
    /// A size line, and the ids that it declares.
    pub(super) declared: Option<(Row<'a>, Range<u64>)>,
}

impl<'a> Preamble<'a> {
    /// `header` is the user's word on whether the first row is a header or size line.
    pub(super) fn of(rows: &Rows<'a>, header: Option<bool>) -> Result<Self, ReadError> {
        let mut sample = rows.sample();
        if header == Some(false) || sample.is_empty() {
            return Ok(Self::default());
        }
        let top = Top {
            rows,
            sample: &sample,
        };
        let forced = header == Some(true);
        let mut skipped = top.unlike();
        let mut found = (0..skipped)
            .rev()
            .find(|&k| named_ends(&sample[k]).is_some());
        found = found.or_else(|| top.named(skipped, forced));
        found = found.or_else(|| (0..skipped).rev().find(|&k| top.has_width_of_edges(k)));
        if let Some(k) = found.filter(|&k| k >= skipped) {
            if !forced && top.recurs(k) && !top.has_word_above_numbers(k) {
                return Err(doubt(&sample[k], "a header"));
            }
            skipped = k + 1;
        }
        let mut declared = None;
        if let Some(first) = sample.get(skipped).filter(|_| found.is_none()) {
            if let Some(size) = SizeLine::of(first, &rows.clone().after(first.line)) {
                if !forced && !size.is_certain {
                    return Err(doubt(first, "a size line"));
                }
                declared = Some((first.clone(), size.ids));
            } else if forced || top.is_header(skipped)? {
                (found, skipped) = (Some(skipped), skipped + 1);
            }
        }
        sample.truncate(skipped);
        let last = declared.as_ref().map(|size| &size.0).or(sample.last());
        Ok(Self {
            last_line: last.map_or(0, |row| row.line),
            header: found.map(|k| sample.remove(k)),
            titles: sample,
            declared,
        })
    }

    /// Says what was skipped.
    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let titles = self.titles.iter().map(|row| (row, "a title"));
        let header = self.header.iter().map(|row| (row, "the header"));
        let size = self.declared.iter().map(|size| (&size.0, "a size line"));
        titles
            .chain(header)
            .chain(size)
            .map(|(row, what)| row.taken_for(what))
    }
}

fn doubt(row: &Row, what: &str) -> ReadError {
    let message = format!(
        "{} may be {what} or an edge; set `header = true` (--header) to skip it, or \
         `header = false` (--no-header) to keep it",
        row.quoted()
    );
    ReadError::at(row.line, message)
}

fn is_word(cell: &str) -> bool {
    !cell.is_empty()
        && !is_number(cell)
        && cell.parse::<f64>().is_err()
        && !MISSING.contains(&cell)
        && !is_time(cell)
}

/// The number of fields, not counting a dictionary of attributes as networkx writes it.
pub(super) fn plain_width(row: &Row) -> usize {
    let mut later = row.fields.iter().skip(2);
    later
        .position(|cell| cell.starts_with('{'))
        .map_or(row.width(), |k| k + 2)
}

/// Whether a row is `0,1` or `0,1,2`, with which pandas heads unnamed columns.
pub(super) fn are_positions(row: &Row) -> bool {
    row.width() > 1 && (0..row.width()).all(|k| row.get(k) == k.to_string())
}

/// The first rows of a file, each of which can be compared with those below it.
struct Top<'t, 'a> {
    rows: &'t Rows<'a>,
    sample: &'t [Row<'a>],
}

impl Top<'_, '_> {
    /// The rows that are surely edges, if any are.
    fn edges(&self) -> &[Row<'_>] {
        &self.sample[REACH.min(self.sample.len() - 1)..]
    }

    fn is_above_numbers(&self, k: usize, column: usize) -> bool {
        let mostly_numbers = |rows: &[Row]| {
            let count =
                |test: fn(&str) -> bool| rows.iter().filter(|row| test(row.get(column))).count();
            count(|cell| is_number(cell) || is_time(cell)) > 9 * count(is_word)
        };
        k + 1 < self.sample.len()
            && (mostly_numbers(&self.sample[k + 1..]) || mostly_numbers(self.edges()))
    }

    fn has_word_above_numbers(&self, k: usize) -> bool {
        let row = &self.sample[k];
        (0..row.width()).any(|column| is_word(row.get(column)) && self.is_above_numbers(k, column))
    }

    fn has_width_of_edges(&self, k: usize) -> bool {
        let (row, edges) = (&self.sample[k], self.edges());
        row.filled() > 1
            && edges
                .iter()
                .any(|edge| row.width() <= edge.cells && row.cells + 1 >= edge.width())
    }

    /// Whether a word that would be a node in row `k` is one further down.
    fn recurs(&self, k: usize) -> bool {
        let first = &self.sample[k];
        let width = if self.has_width_of_edges(k) {
            first.width()
        } else {
            2
        };
        let ends = named_ends(first).map_or_else(|| (0..width).collect(), Vec::from);
        // A sign tells only as an arrow between two names.
        let is_name = |&&k: &&usize| {
            is_word(first.get(k)) && (k == 1 || first.get(k).contains(char::is_alphanumeric))
        };
        let names: Vec<&str> = ends.iter().filter(is_name).map(|&k| first.get(k)).collect();
        let is_numeric = ends.iter().all(|&column| self.is_above_numbers(k, column));
        let later = self.rows.clone().after(first.line).map_while(Result::ok);
        // Below a header of numbered nodes, a search of the whole file would only cost time.
        let mut later = later.take(if is_numeric {
            self.sample.len()
        } else {
            usize::MAX
        });
        !names.is_empty()
            && later
                .any(|row| !row.repeats(first) && ends.iter().any(|&k| names.contains(&row.get(k))))
    }

    /// The number of leading rows that differ from edges in their width or their kind of content.
    fn unlike(&self) -> usize {
        let widest = self.edges().iter().map(plain_width).max().unwrap_or(0);
        let is_unlike = |&k: &usize| {
            let row = &self.sample[k];
            let has_words = row.fields.iter().any(|cell| is_word(cell));
            let is_prose = plain_width(row) > widest + usize::from(!self.is_above_numbers(k, 0));
            let differs = row.filled() == 1
                || (is_prose && !is_number(row.get(0)))
                || (self.has_word_above_numbers(k)
                    && !is_number(row.get(0))
                    && !is_number(row.get(1)));
            has_words && differs && !self.recurs(k)
        };
        let count = (0..REACH.min(self.sample.len() - 1))
            .take_while(is_unlike)
            .count();
        // A few numbers below many rows of words are names among names.
        let like_edges = (0..count).filter(|&k| self.has_width_of_edges(k)).count();
        let is_named = self.sample[..count]
            .iter()
            .any(|row| named_ends(row).is_some());
        if !is_named && like_edges > self.sample.len() - count {
            0
        } else {
            count
        }
    }

    /// The first row from `start` that names the ends, if the rows above it are no edges.
    fn named(&self, start: usize, forced: bool) -> Option<usize> {
        let mut reach = start..REACH.min(self.sample.len());
        let header = reach.find(|&k| named_ends(&self.sample[k]).is_some())?;
        let is_set_apart =
            header > 0 && self.sample[header - 1].line + 1 < self.sample[header].line;
        let is_title = |k: usize| {
            let row = &self.sample[k];
            let shares_name = |edge: &Row| {
                edge.fields
                    .iter()
                    .any(|name| is_word(name) && row.fields.contains(name))
            };
            !(is_number(row.get(0)) && is_number(row.get(1)))
                && (is_set_apart
                    || row.filled() != self.sample[header].filled()
                    || !self.sample[header + 1..].iter().any(shares_name))
        };
        (forced || (start..header).all(is_title)).then_some(header)
    }

    /// Whether row `k`, which is shaped like an edge, is a header all the same.
    fn is_header(&self, k: usize) -> Result<bool, ReadError> {
        let (first, body) = (&self.sample[k], &self.sample[k + 1..]);
        if body.is_empty() || first.width() < 2 {
            return Ok(false);
        }
        let names = [first.get(0), first.get(1)];
        if names[0].is_empty() {
            return Ok(first.width() > 2 && (names[1] == "0" || !is_number(first.get(2))));
        }
        if !names.into_iter().any(is_word) {
            let is_above_words = body
                .iter()
                .all(|row| is_word(row.get(0)) && is_word(row.get(1)));
            let is_doubtful = is_above_words && are_positions(first);
            return if is_doubtful {
                Err(doubt(first, "a header"))
            } else {
                Ok(false)
            };
        }
        // New names are nodes if they are built like the others, as `n1` and `n7` or `a` and `b`.
        let stem = |name: &str| {
            heading(name)
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .to_owned()
        };
        let is_familiar = |k: usize| body.iter().any(|row| stem(row.get(k)) == stem(names[k]));
        let is_letter = |name: &str| name.chars().count() == 1;
        let are_letters = self.sample[k..]
            .iter()
            .all(|row| is_letter(row.get(0)) && is_letter(row.get(1)));
        let are_symbols = ["uv", "ij", "xy", "st"].contains(&heading(&names.concat()).as_str());
        // The year in a title is a number above numbers too, but so is the word before it.
        let is_datum = |column| {
            is_number(first.get(column))
                && self.is_above_numbers(k, column)
                && (column > 1 || !self.is_above_numbers(k, 0))
        };
        let has_data = first.get(2).starts_with('{') || (1..first.width()).any(is_datum);
        if has_data
            || (are_letters && !are_symbols)
            || (is_familiar(0) && is_familiar(1))
            || self.recurs(k)
        {
            Ok(false)
        } else if are_paired(names[0], names[1])
            && (names[0].len() > 2 || (are_symbols && !are_letters))
        {
            Ok(true)
        } else {
            Err(doubt(first, "a header"))
        }
    }
}
