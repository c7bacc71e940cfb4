//! What the columns of a table hold, and how many names any two of them share.

use super::table::Table;
use crate::formats::nodes::MISSING;
use crate::number::{is_integer, is_number, is_time, whole_number};
use crate::rows::Row;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// Only so many columns are compared, which bounds the pairs.
pub(super) const MAX_COLUMNS: usize = 32;
/// Only so many rows are profiled: a fifth of the ten million on which loading is timed.
const MAX_ROWS: usize = 2_000_000;
/// About so many rows' names are kept, chosen by hash, which gives shares to about 1%.
const KEPT_ROWS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Whole,
    Word,
    /// Numbers, of which some have decimals.
    Measurement,
    /// Dates or times of day.
    Time,
    /// Punctuation, such as `->`.
    Sign,
    /// Nothing, or attributes.
    Other,
}

fn is_filled(cell: &&str) -> bool {
    !cell.is_empty() && !MISSING.contains(cell)
}

impl Kind {
    pub(super) fn of(sample: &[Row], column: usize) -> Self {
        let cells = || sample.iter().map(|row| row.get(column)).filter(is_filled);
        match cells().next() {
            None => Self::Other,
            Some(first) if first.starts_with('{') => Self::Other,
            _ if cells().all(is_integer) => Self::Whole,
            _ if cells().all(is_time) => Self::Time,
            _ if cells().all(is_number) => Self::Measurement,
            _ if !cells().any(|cell| cell.contains(char::is_alphanumeric)) => Self::Sign,
            _ => Self::Word,
        }
    }
}

/// The names in each column.
pub(super) struct Profile {
    /// One name in `stride` is kept, as its hash.
    stride: u64,
    names: Vec<FxHashSet<u64>>,
    /// The least and the greatest whole number.
    ranges: Vec<(u64, u64)>,
}

/// How alike two columns are.
pub(super) struct Overlap {
    /// The numbers of names in both and in either.
    pub(super) shared: f64,
    pub(super) names: f64,
    /// The least whole number, and the number of whole numbers from there to the greatest.
    pub(super) least: u64,
    pub(super) span: f64,
}

impl Overlap {
    pub(super) fn share(&self) -> f64 {
        self.shared / self.names.max(1.0)
    }
}

impl Profile {
    /// Profiles `columns` in a table of `rows` rows.
    pub(super) fn of(table: &Table, columns: &[usize], rows: usize) -> Self {
        let width = columns.iter().max().map_or(0, |last| last + 1);
        let mut profile = Self {
            stride: rows.min(MAX_ROWS).div_ceil(KEPT_ROWS).max(1) as u64,
            names: vec![FxHashSet::default(); width],
            ranges: vec![(u64::MAX, 0); width],
        };
        let (mut body, mut row) = (table.body.clone(), Row::default());
        for _ in 0..MAX_ROWS {
            if !body.read(&mut row).unwrap_or(false) {
                break;
            }
            columns.iter().for_each(|&k| profile.add(k, row.get(k)));
        }
        profile
    }

    fn add(&mut self, column: usize, cell: &str) {
        let number = cell.parse().ok().or_else(|| whole_number(cell));
        if let Some(number) = number {
            let (least, greatest) = &mut self.ranges[column];
            (*least, *greatest) = (number.min(*least), number.max(*greatest));
        }
        let hash = number.map_or_else(
            || FxBuildHasher.hash_one(cell),
            |number| FxBuildHasher.hash_one(number),
        );
        if hash.is_multiple_of(self.stride) && is_filled(&cell) {
            self.names[column].insert(hash);
        }
    }

    pub(super) fn overlap(&self, [a, b]: [usize; 2]) -> Overlap {
        let shared = self.names[a].intersection(&self.names[b]).count();
        let names = self.names[a].len() + self.names[b].len() - shared;
        let (least, greatest) = (
            self.ranges[a].0.min(self.ranges[b].0),
            self.ranges[a].1.max(self.ranges[b].1),
        );
        let scaled = |count: usize| (count as u64 * self.stride) as f64;
        Overlap {
            shared: scaled(shared),
            names: scaled(names),
            least,
            span: greatest.saturating_sub(least) as f64 + 1.0,
        }
    }

    /// The share of the names in `column` that stand in one of the `others`.
    pub(super) fn coverage(&self, column: usize, others: &[usize]) -> f64 {
        let is_covered = |name: &&u64| others.iter().any(|&k| self.names[k].contains(name));
        self.names[column].iter().filter(is_covered).count() as f64
            / self.names[column].len().max(1) as f64
    }
}
