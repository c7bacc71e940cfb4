//! Adjacency lists: on each row a node, and then its neighbours.

use super::nodes::Nodes;
use crate::builder::Builder;
use crate::error::quote;
use crate::headings::{named_ends, refers_to};
use crate::number::{is_integer, is_number};
use crate::rows::{Delimiter, Row, Rows, SAMPLE};
use crate::table::Table;
use crate::{Format, Network, ReadError, ReadOptions};
use rustc_hash::FxHashSet;

/// The node of a row, which may end in a colon, and its neighbours. One cell may hold several
/// numbers, or a Python list.
fn names<'r>(row: &'r Row) -> impl Iterator<Item = &'r str> {
    let split = |cell: &'r str| {
        let inner = cell
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        let is_list = cell
            .split([',', ';', ' '])
            .all(|piece| piece.is_empty() || is_integer(piece));
        let is_cut = move |c: char| c == ',' && inner.is_some() || is_list && ",; ".contains(c);
        let trim = move |piece: &'r str| {
            if inner.is_some() {
                piece.trim_matches([' ', '\'', '"'])
            } else {
                piece
            }
        };
        inner.unwrap_or(cell).split(is_cut).map(trim)
    };
    let (head, first) = row.get(0).split_once(": ").unwrap_or((row.get(0), ""));
    let cells = std::iter::once(first).chain(row.fields[1..].iter().map(|cell| &**cell));
    let neighbours = cells
        .flat_map(split)
        .filter(|name| !name.is_empty() && *name != ":");
    std::iter::once(head.strip_suffix(':').unwrap_or(head)).chain(neighbours)
}

/// The first row of a text, if it is a header or counts the others as in Stata, and those others.
fn body<'a>(
    text: &'a str,
    options: &ReadOptions,
) -> Result<(Option<Row<'a>>, Rows<'a>), ReadError> {
    let delimiter = Delimiter::of(text, options.separator.as_deref())?;
    let sample = Rows::new(text, delimiter).sample();
    let is_header = |first: &Row| {
        let later = || sample[1..].iter().flat_map(names);
        let is_count = || first.get(0).parse() == Ok(Rows::new(text, delimiter).count() - 1);
        let is_foreign = !later().any(|name| names(first).any(|heading| heading == name));
        let is_above_numbers = later().all(is_integer) && !names(first).any(is_integer);
        let is_named = refers_to(first.get(0), first.get(1)) || named_ends(&first.fields).is_some();
        (first.width() == 1 && is_count()) || (is_foreign && (is_above_numbers || is_named))
    };
    let has_header = (options.header).unwrap_or_else(|| sample.len() > 1 && is_header(&sample[0]));
    let mut rows = Rows::new(text, delimiter);
    let header = has_header.then(|| rows.next()).flatten().transpose()?;
    Ok((header, rows))
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let (header, rows) = body(text, options)?;
    let sample = body(text, options)?.1.sample();
    let mut network = build(&sample, rows, text.len(), options)?;
    network
        .report
        .notes
        .extend(header.map(|row| row.taken_for("the header")));
    Ok(network)
}

/// The lists in a table in memory.
pub(super) fn read(table: &Table, options: &ReadOptions) -> Result<Network, ReadError> {
    let sample = Vec::from_iter(rows_of(table).take(SAMPLE));
    build(
        &sample,
        rows_of(table).map(Ok),
        4 * table.rows * table.width(),
        options,
    )
}

fn rows_of(table: &Table) -> impl Iterator<Item = Row<'_>> {
    (0..table.rows).map(|row| Row {
        line: row + 1,
        fields: table
            .columns
            .iter()
            .map(|column| column.cell(row))
            .collect(),
        ..Row::default()
    })
}

fn build<'a>(
    sample: &[Row],
    rows: impl Iterator<Item = Result<Row<'a>, ReadError>>,
    bytes: usize,
    options: &ReadOptions,
) -> Result<Network, ReadError> {
    if are_counted(sample) {
        let message = "the second field of each row counts the others; if this is INLA, put the \
                       number of nodes on a line above";
        return Err(ReadError::at(sample[0].line, message));
    }
    let mut builder = Builder::new(Format::AdjacencyList, options);
    let mut nodes = Nodes::new(bytes, sample.iter().flat_map(names), options);
    let has_whole_heads = sample.iter().all(|row| !is_fraction(row.get(0)));
    for row in rows {
        let row = row?;
        let here = |message| ReadError::at(row.line, message);
        let mut names = names(&row);
        let node = nodes.get(names.next().unwrap_or(""), 0).map_err(here)?;
        let node = node.ok_or_else(|| here(format!("{} starts with no node", row.quoted())))?;
        for name in names {
            if has_whole_heads && is_fraction(name) {
                let name = quote(name);
                return Err(here(format!(
                    "{name} looks like a weight, and an adjacency list has none"
                )));
            }
            if let Some(other) = nodes.get(name, 1).map_err(here)? {
                builder.join((node, other)).map_err(here)?;
            }
        }
    }
    nodes.finish(builder)
}

fn is_fraction(cell: &str) -> bool {
    cell.contains(['.', ',']) && is_number(cell) && !is_integer(cell)
}

/// Whether the rows differ in length, and the second field of each counts the rest.
fn are_counted(rows: &[Row]) -> bool {
    let further = |row: &Row| row.filled().count().saturating_sub(2);
    rows.iter()
        .all(|row| row.get(1).parse() == Ok(further(row)))
        && rows.iter().any(|row| further(row) != further(&rows[0]))
}

/// Whether the text can be nothing else: its rows are no pairs, and every node has exactly one.
pub(super) fn fits(text: &str, options: &ReadOptions) -> bool {
    let Ok(sample) = body(text, options).map(|(_, rows)| rows.sample()) else {
        return false;
    };
    let degree = |row: &Row| names(row).count() - 1;
    let is_marked = |row: &Row| row.get(0).ends_with(':') || row.get(1).starts_with('[');
    let is_uneven = sample.iter().any(|row| degree(row) != degree(&sample[0]));
    let is_listed = |row: &Row| degree(row) > 1 || !row.is_as_wide(&sample[0]);
    if !(is_uneven && sample.iter().any(is_listed) || sample.iter().all(is_marked)) {
        return false;
    }
    let Ok((_, rows)) = body(text, options) else {
        return false;
    };
    let (mut heads, mut rows) = (FxHashSet::default(), rows.map_while(Result::ok));
    let plain = ReadOptions {
        header: options.header,
        separator: options.separator.clone(),
        missing: options.missing.clone(),
        ..ReadOptions::unweighted()
    };
    rows.all(|row| heads.insert(names(&row).next().map(String::from)))
        && parse(text, &plain).is_ok_and(|Network { graph, .. }| {
            graph.node_count() == heads.len() && graph.edge_count() > 0
        })
}

/// Whether the rows of a table could be lists: each starts with a node of its own, and they are
/// neither names cut at their spaces nor relations as in SIF.
pub(super) fn resembles(table: &Table, delimiter: Delimiter) -> bool {
    let rows = Vec::from_iter(rows_of(table).take(SAMPLE));
    let heads: FxHashSet<&str> = rows.iter().filter_map(|row| names(row).next()).collect();
    let all: FxHashSet<&str> = rows.iter().flat_map(names).collect();
    let seconds: FxHashSet<&str> = rows
        .iter()
        .map(|row| row.get(1))
        .filter(|name| !name.is_empty())
        .collect();
    let are_words = !all.iter().all(|name| is_integer(name));
    let are_relations = 2 * seconds.len() <= rows.len() && seconds.is_disjoint(&heads);
    let is_cut = delimiter == Delimiter::Spaces && 2 * all.len() > 3 * heads.len();
    heads.len() == rows.len() && !are_counted(&rows) && !(are_words && (is_cut || are_relations))
}
