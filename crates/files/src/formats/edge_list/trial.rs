//! The facts on which the choice of the two ends is judged.

use super::profile::{Kind, MAX_COLUMNS};
use super::reading::Reading;
use super::table::Table;
use crate::formats::nodes::{SOURCE, TARGET};
use crate::headings::{is_amount, is_circumstance, is_counter, is_relative, named_ends};
use crate::number::whole_number;
use crate::rows::{Row, heading};
use std::ops::Range;

/// Small whole numbers in fewer rows than this show no pattern.
pub(super) const FEW_ROWS: usize = 4;
/// Weights such as ratings and counts share up to about ten values with numbered nodes by chance.
pub(super) const FEW_NAMES: f64 = 12.0;
/// Whole numbers from here on are not shared by chance.
pub(super) const LARGE: u64 = 1000;
/// Ends with at least this share of their names in common need no defence. Trees have about a half.
pub(super) const AMPLE: f64 = 0.5;
/// "Nearly all", with room for isolated nodes and for the profile's sampling.
pub(super) const NEARLY_ALL: f64 = 0.9;
/// The seconds from 1970 to the years 1995 and 2040.
const UNIX_TIMES: Range<u64> = 788_918_400..2_208_988_800;

/// How strongly something speaks against the reading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    Doubt,
    Proof,
}

pub(super) struct Trial<'r, 'a> {
    pub(super) reading: &'r Reading<'r, 'a>,
    pub(super) table: &'r Table<'a>,
    pub(super) ends: [usize; 2],
    pub(super) kinds: Vec<Kind>,
    /// The share of the nodes that stand at both ends.
    pub(super) share: f64,
    /// Whether each row has a first end of its own.
    pub(super) is_keyed: bool,
    /// Whether the header names the ends, and whether it at least relates them.
    pub(super) are_named: bool,
    pub(super) are_related: bool,
}

impl<'r, 'a> Trial<'r, 'a> {
    pub(super) fn of(reading: &'r Reading<'r, 'a>) -> Self {
        let (table, [a, b]) = (reading.table, reading.ends);
        let sides = &reading.nodes.sides;
        let on = |mask: u8| sides.iter().filter(|&&own| own & mask == mask).count();
        let width = table.width().min(MAX_COLUMNS).max(a.max(b) + 1);
        Self {
            reading,
            table,
            ends: reading.ends,
            kinds: (0..width).map(|k| Kind::of(&table.sample, k)).collect(),
            share: on(SOURCE | TARGET) as f64 / sides.len().max(1) as f64,
            is_keyed: on(SOURCE) == reading.rows,
            are_named: table.header.as_ref().and_then(named_ends).is_some(),
            are_related: reading.are_alike() || is_relative(table.heading(b)),
        }
    }

    /// The first cells of a column.
    fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.table.sample.iter().map(move |row| row.get(column))
    }

    pub(super) fn may_hold_nodes(&self, column: usize) -> bool {
        matches!(self.kinds[column], Kind::Whole | Kind::Word)
            && !is_amount(self.table.heading(column))
    }

    /// Whether a column counts the rows, as `7, 8, 9` or `e0, e1, e2`.
    pub(super) fn is_running(&self, column: usize) -> bool {
        let number = |cell: &str| whole_number(cell.trim_start_matches(char::is_alphabetic));
        let numbers = self.cells(column).map(number);
        let mut steps = numbers.clone().zip(numbers.skip(1));
        self.table.sample.len() > 2
            && steps.all(|(k, next)| k.is_some_and(|k| next == k.checked_add(1)))
    }

    pub(super) fn is_constant(&self, column: usize) -> bool {
        self.cells(column).min() == self.cells(column).max()
    }

    /// The share of the first rows in which two columns are equal.
    pub(super) fn loops(&self, [a, b]: [usize; 2]) -> f64 {
        let loops = self.cells(a).zip(self.cells(b)).filter(|(a, b)| a == b);
        loops.count() as f64 / self.table.sample.len() as f64
    }

    /// An end that holds no nodes, by its content or heading alone, and why.
    pub(super) fn fault(&self) -> Option<(usize, String)> {
        let [a, b] = self.ends;
        let may_be_extra = self.kinds.len() > 2 && !self.are_related;
        let is_headed = may_be_extra && self.table.has_header_row();
        let is_relation = may_be_extra && self.kinds[a] == self.kinds[2] && self.is_constant(b);
        self.ends.into_iter().find_map(|k| {
            let reason = match self.kinds[k] {
                _ if k == a && self.is_interval() => "may hold the start of an interval",
                Kind::Time => "holds dates or times",
                Kind::Measurement if self.share < AMPLE => "holds numbers with decimals",
                Kind::Sign => "holds only signs",
                _ if may_be_extra && k == a && self.has_unix_times() => "seems to hold times",
                _ if is_headed && is_circumstance(self.table.heading(k)) => {
                    "is not headed as nodes are"
                }
                Kind::Word if k == b && is_relation && !self.is_keyed => {
                    "holds one word throughout"
                }
                _ => return None,
            };
            Some((k, format!("column {} {reason}", self.table.label(k))))
        })
    }

    /// Whether the first end is a time in seconds or milliseconds, in the order of a log.
    fn has_unix_times(&self) -> bool {
        let times = self
            .cells(self.ends[0])
            .map(|cell| whole_number(cell).unwrap_or(0));
        let is_time = |time| UNIX_TIMES.contains(&time) || UNIX_TIMES.contains(&(time / 1000));
        self.share == 0.0 && times.clone().all(is_time) && times.is_sorted()
    }

    /// Whether `start,end` or `from,to` may head times, beside two other columns for the nodes.
    fn is_interval(&self) -> bool {
        let (table, [a, b]) = (self.table, self.ends);
        let start = |row: &Row| {
            whole_number(row.get(a)).filter(|&start| Some(start) <= whole_number(row.get(b)))
        };
        let least = match heading(table.heading(a)).as_str() {
            "start" => 0,
            "from" if self.share == 0.0 => LARGE,
            _ => return false,
        };
        let is_candidate = |&k: &usize| self.may_hold_nodes(k) && !is_counter(table.heading(k));
        (0..self.kinds.len()).filter(is_candidate).count() > 3
            && table.sample.iter().all(|row| start(row) >= Some(least))
    }

    /// What speaks against the chosen ends, short of a fault.
    pub(super) fn weakness(&self) -> String {
        let [from, to] = self.ends.map(|k| self.table.label(k));
        match self.share {
            _ if self.is_running(self.ends[0]) => format!("column {from} is a running number"),
            0.0 => format!("columns {from} and {to} share no names"),
            _ if self.is_keyed => format!("column {from} has a new value in every row"),
            ..AMPLE => format!("columns {from} and {to} share few names"),
            _ => format!("columns {from} and {to} are not headed as a pair"),
        }
    }
}
