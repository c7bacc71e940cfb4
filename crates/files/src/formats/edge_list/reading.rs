//! An edge list as it was read, and the doubts that can be raised against that.

use super::table::Table;
use crate::formats::nodes::Nodes;
use crate::headings::{are_paired, named_ends};
use crate::rows::Row;
use crate::{ReadError, ReadOptions};

/// Evidence against a reading, with the way to settle it.
pub(super) enum Doubt {
    /// The file contradicts the reading, which is refused.
    Contradiction(ReadError),
    Warning(String),
}

pub(super) struct Reading<'r, 'a> {
    pub(super) table: &'r Table<'a>,
    pub(super) ends: [usize; 2],
    pub(super) nodes: &'r Nodes<'a>,
    pub(super) rows: usize,
    pub(super) self_loops: usize,
    /// Of the rows that name only one node, the first few and the last.
    pub(super) lone: Vec<Row<'a>>,
    pub(super) last_comment: usize,
    pub(super) options: &'r ReadOptions,
}

impl Reading<'_, '_> {
    pub(super) fn is_node(&self, cell: &str) -> bool {
        self.nodes.find(cell).is_some()
    }

    /// The names that stand on any of `sides`, with all the sides on which they do.
    pub(super) fn names(&self, sides: u8) -> impl Iterator<Item = (&str, u8)> + Clone {
        let all = self
            .nodes
            .names
            .names()
            .zip(self.nodes.sides.iter().copied());
        all.filter(move |(_, own)| own & sides != 0)
    }

    /// Whether the header presents the ends as two of a kind.
    pub(super) fn are_alike(&self) -> bool {
        let [a, b] = self.ends.map(|k| self.table.heading(k));
        self.table.header.as_ref().and_then(named_ends).is_some() || are_paired(a, b)
    }
}
