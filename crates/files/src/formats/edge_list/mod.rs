//! Edge lists: a table with one edge in each row.
//!
//! `ends` finds the two columns of the nodes. Once the edges are read, `columns`, `kinds` and `rows`
//! check that this reading accounts for the rest of the table.

mod columns;
mod ends;
mod kinds;
mod konect;
mod preamble;
mod rows;
mod weights;

pub(super) use preamble::Preamble;

use super::nodes::Nodes;
use crate::builder::Builder;
use crate::error::{quote, setting};
use crate::headings::refers_to;
use crate::number::is_number;
use crate::rows::SAMPLE;
use crate::table::Table;
use crate::{Format, Network, ReadError, ReadOptions};
use ends::Authority;
use weights::Numbers;

/// The bits of [`Listing::sides`].
const SOURCE: u8 = 1;
const TARGET: u8 = 2;

/// A table, as read with two of its columns for the ends.
struct Listing<'a> {
    table: &'a Table,
    ends: [usize; 2],
    authority: Authority,
    nodes: Nodes<'a>,
    /// For each node, the ends at which it stood.
    sides: Vec<u8>,
    self_loops: usize,
    options: &'a ReadOptions,
}

pub(super) fn read(
    table: &Table,
    preamble: &Preamble,
    options: &ReadOptions,
) -> Result<Network, ReadError> {
    if table.width() < 2 {
        return Err(match table.rows {
            0 => ReadError::new("there are no nodes and no edges"),
            _ => table.error_in(0, format!(
                "{} is not an edge, which needs two nodes; if an unusual mark separates them, name \
                 it with --separator",
                table.quoted(0)
            )),
        });
    }
    let (ends, mut authority) = ends::of(table, options)?;
    if preamble.announces_edges() {
        authority = Authority::User;
    } else if authority < Authority::User {
        rows::check_widths(table, ends)?;
    }
    let sample = ends
        .iter()
        .flat_map(|&k| table.columns[k].cells().take(SAMPLE));
    let mut nodes = Nodes::new(16 * table.rows, sample, options);
    nodes.has_no_gaps |= table.file.as_ref().is_some_and(|file| file.quotes_texts);
    nodes.bipartite |= preamble
        .konect
        .as_ref()
        .is_some_and(|konect| konect.bipartite);
    let mut listing = Listing {
        table,
        ends,
        authority,
        nodes,
        sides: Vec::new(),
        self_loops: 0,
        options,
    };
    let edges = listing.edges()?;
    let doubt = match authority {
        _ if listing.nodes.bipartite || table.rows == 0 => None,
        Authority::Convention => (rows::edge_as_header(&listing))
            .or_else(|| columns::doubt(&listing))
            .or_else(|| kinds::doubt(&listing, &edges)),
        Authority::Headings => columns::lists_under_headings(&listing),
        Authority::User => None,
    };
    if let Some(doubt) = doubt {
        let [a, b] = ends.map(|k| quote(&table.name(k)));
        return Err(table.error(format!(
            "{doubt}; if the nodes are simply in columns {a} and {b}, name them with --ends"
        )));
    }
    rows::check(&listing)?;

    let mut builder = Builder::new(Format::EdgeList, options);
    builder
        .report
        .notes
        .extend(table.file.iter().flat_map(|file| file.notes.clone()));
    let mut changes = preamble.konect.as_ref().and_then(|konect| konect.changes());
    let numbers = if changes.is_some() {
        Numbers::Absent
    } else {
        listing.numbers(preamble, &mut builder)?
    };
    builder.reserve(edges.len());
    let mut lone = 0;
    for (row, edge) in edges.into_iter().enumerate() {
        let added = match (edge, &mut changes) {
            (Some(edge), Some(changes)) => changes.record(edge, table, row),
            (Some(edge), None) => builder.add(edge, || numbers.get(table, row)),
            (None, _) => {
                lone += 1;
                listing.check_lone(
                    row,
                    builder.report.weights.is_some() && numbers.get(table, row).is_some(),
                )
            }
        };
        added.map_err(|message| table.error_in(row, message))?;
    }
    if lone > 0 {
        builder.note(format!(
            "rows that name one node, which add it without an edge: {lone}"
        ));
    }
    let mut nodes = listing.nodes;
    if let Some(konect) = &preamble.konect {
        konect.complete(changes, &mut nodes, &mut builder)?;
    }
    (preamble.ids.clone()).for_each(|id| _ = nodes.intern(&id.to_string(), 0));
    nodes.finish(builder)
}

impl Listing<'_> {
    /// The two nodes of each row, or `None` if it lacks one.
    fn edges(&mut self) -> Result<Vec<Option<(u32, u32)>>, ReadError> {
        let (table, nodes) = (self.table, &mut self.nodes);
        let columns = self.ends.map(|k| &table.columns[k]);
        let wholes = columns.map(|column| column.wholes().filter(|_| nodes.are_plain()));
        let mut edges = Vec::with_capacity(table.rows);
        let mut lone = Vec::new();
        for row in 0..table.rows {
            let mut end = |side: usize| match wholes[side] {
                Some(cells) => Ok(Some(nodes.names.intern_number(cells[row]))),
                None => (nodes.get(&columns[side].cell(row), side))
                    .map_err(|fault| table.error_in(row, fault)),
            };
            let (from, to) = (end(0)?, end(1)?);
            lone.extend(from.filter(|_| to.is_none()));
            edges.push(from.zip(to));
        }
        self.sides = vec![0; nodes.names.count()];
        lone.into_iter()
            .for_each(|node| self.sides[node as usize] |= SOURCE);
        for &(from, to) in edges.iter().flatten() {
            self.sides[from as usize] |= SOURCE;
            self.sides[to as usize] |= TARGET;
            self.self_loops += usize::from(from == to);
        }
        Ok(edges)
    }

    /// The numbers of nodes that are sources, targets, and both.
    fn counts(&self) -> [usize; 3] {
        [SOURCE, TARGET, SOURCE | TARGET].map(|mark| {
            self.sides
                .iter()
                .filter(|&&side| side & mark == mark)
                .count()
        })
    }

    /// A row without its second end is a node without an edge, unless it looks damaged.
    fn check_lone(&self, row: usize, has_weight: bool) -> Result<(), String> {
        let table = self.table;
        let cells = self.ends.map(|k| table.columns[k].cell(row));
        let [a, b] = self.ends.map(|k| table.heading(k));
        let is_short = table
            .file
            .as_ref()
            .is_some_and(|file| file.short.binary_search(&row).is_ok());
        let is_nothing =
            !cells[0].contains(char::is_alphanumeric) || self.nodes.is_marked(&cells[0]);
        let lacks_source = !is_number(&cells[0]) && (self.nodes.numeric || is_nothing);
        let absent = &cells[usize::from(!lacks_source)];
        // In a table of nodes, the root has no parent and the outlet no next reach.
        let is_root = if lacks_source {
            refers_to(b, a)
        } else {
            refers_to(a, b)
        };
        let advice = if is_short && cells[1].is_empty() {
            "complete the line, or remove it".into()
        } else if cells.iter().any(|cell| self.nodes.is_marked(cell))
            || is_root
            || !(lacks_source || has_weight)
        {
            return Ok(());
        } else {
            format!(
                "fill it in, or if the row only adds a node, set {}",
                setting("missing", absent)
            )
        };
        Err(format!(
            "{} is not an edge, which needs two nodes; {advice}",
            table.quoted(row)
        ))
    }
}
