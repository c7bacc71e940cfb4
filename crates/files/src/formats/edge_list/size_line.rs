//! A first row that declares the numbers of nodes and edges.

use crate::number::whole_number;
use crate::rows::{Row, Rows};
use std::ops::Range;

/// A first row `nodes`, `nodes edges` or `nodes nodes edges`, which the rest of the file fits.
pub(super) struct SizeLine {
    pub(super) ids: Range<u64>,
    pub(super) is_certain: bool,
}

impl SizeLine {
    pub(super) fn of(first: &Row, later: &Rows) -> Option<Self> {
        let numbers: Option<Vec<u64>> = first
            .fields
            .iter()
            .map(|field| whole_number(field))
            .collect();
        let (nodes, edges) = match numbers?[..] {
            [nodes] => (nodes, None),
            [nodes, edges] => (nodes, Some(edges)),
            [rows, columns, edges] if rows == columns => (rows, Some(edges)),
            _ => return None,
        };
        let (mut count, mut smallest, mut largest, mut is_unlike) = (0, u64::MAX, 0, true);
        let (mut later, mut row) = (later.clone(), Row::default());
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
        let in_range = count > 0 && largest - start < nodes;
        (in_range && (fits || is_cut_off)).then(|| Self {
            ids: start..nodes.saturating_add(start),
            is_certain: fits && (is_unlike || (is_square && count > 3)),
        })
    }
}
