//! Adjacency lists: on each row a node, and then its neighbours.

use super::nodes::Nodes;
use crate::builder::Builder;
use crate::error::quote;
use crate::headings::{is_relative, named_ends};
use crate::number::{is_integer, is_number};
use crate::rows::{Delimiter, Row, Rows};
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

/// The rows below any header.
fn body<'a>(
    text: &'a str,
    options: &ReadOptions,
) -> Result<(Option<Row<'a>>, Rows<'a>), ReadError> {
    let mut rows = Rows::new(text, Delimiter::of(text, options)?);
    let sample = rows.sample();
    let is_header = |first: &Row| {
        let later = || sample[1..].iter().flat_map(names);
        let is_foreign = !later().any(|name| names(first).any(|heading| heading == name));
        let is_above_numbers = later().all(is_integer) && !names(first).any(is_integer);
        sample.len() > 1
            && is_foreign
            && (is_above_numbers || is_relative(first.get(1)) || named_ends(first).is_some())
    };
    let has_header = options
        .header
        .unwrap_or_else(|| sample.first().is_some_and(is_header));
    let header = has_header.then(|| rows.next()).flatten().transpose()?;
    Ok((header, rows))
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let (header, mut rows) = body(text, options)?;
    let mut builder = Builder::new(Format::AdjacencyList, options);
    if let Some(row) = header {
        builder.note(row.taken_for("the header"));
    }
    let sample = rows.sample();
    let mut nodes = Nodes::new(text, sample.iter().flat_map(names), options);
    let is_counted = |row: &Row| row.get(1).parse() == Ok(row.width().saturating_sub(2));
    if sample.iter().all(is_counted) && sample.iter().any(|row| row.width() != sample[0].width()) {
        let message = "the second field of each row counts the others; if this is INLA, put the \
                       number of nodes on a line above";
        return Err(ReadError::at(sample[0].line, message));
    }
    let has_whole_heads = sample.iter().all(|row| !is_fraction(row.get(0)));
    let mut row = Row::default();
    while rows.read(&mut row)? {
        let here = |message| ReadError::at(row.line, message);
        let in_quotes = !row.in_quotes.is_empty();
        let mut names = names(&row);
        let node = nodes
            .get(names.next().unwrap_or(""), in_quotes, 0)
            .map_err(here)?;
        let node = node.ok_or_else(|| here(format!("{} starts with no node", row.quoted())))?;
        for name in names {
            if has_whole_heads && is_fraction(name) {
                return Err(here(format!(
                    "{} looks like a weight, and an adjacency list has none",
                    quote(name)
                )));
            }
            if let Some(other) = nodes.get(name, in_quotes, 1).map_err(here)? {
                builder.join((node, other)).map_err(here)?;
            }
        }
    }
    nodes.finish(builder)
}

/// Whether the second field takes few values that head no row, as the relation in SIF does.
pub(super) fn are_relations(rows: &[Row]) -> bool {
    let seconds: FxHashSet<&str> = rows.iter().map(|row| row.get(1)).collect();
    2 * seconds.len() <= rows.len() && !rows.iter().any(|row| seconds.contains(row.get(0)))
}

fn is_fraction(cell: &str) -> bool {
    cell.contains(['.', ',']) && is_number(cell) && !is_integer(cell)
}

/// Answers for a file that is no edge list, for the reason `error`. If every node has exactly one
/// row, it is read as an adjacency list. If it only looks like one, the error says so.
pub(super) fn in_place_of(
    error: ReadError,
    text: &str,
    options: &ReadOptions,
) -> Result<Network, ReadError> {
    let Ok((_, rows)) = body(text, options) else {
        return Err(error);
    };
    let sample = rows.sample();
    let degree = |row: &Row| names(row).count() - 1;
    let heads: FxHashSet<&str> = sample.iter().filter_map(|row| names(row).next()).collect();
    let odd = |usual: &Row| {
        sample
            .iter()
            .filter(|row| degree(row) != degree(usual))
            .count()
    };
    let uneven = sample.iter().take(3).map(odd).min().unwrap_or(0);
    if uneven == 0 || heads.len() < sample.len() {
        return Err(error);
    }
    let plain = ReadOptions {
        weighted: false,
        invert_weights: false,
        weight_column: None,
        ..options.clone()
    };
    let Ok(network) = parse(text, &plain) else {
        return Err(error);
    };
    let nodes = network.graph.node_count();
    let heads = rows
        .map_while(Result::ok)
        .filter_map(|row| Some(names(&row).next()?.to_owned()));
    let heads: Vec<String> = heads.collect();
    if heads.len() == nodes
        && FxHashSet::from_iter(&heads).len() == nodes
        && network.graph.edge_count() > 0
    {
        return if options.wants_weights() {
            parse(text, options)
        } else {
            Ok(network)
        };
    }
    // Names that were cut at their spaces leave more pieces than rows.
    let is_cut = Delimiter::of(text, options)? == Delimiter::Spaces
        && !sample.iter().flat_map(names).all(is_integer)
        && 2 * nodes > 3 * heads.len();
    if uneven < 2 || is_cut || are_relations(&sample) {
        return Err(error);
    }
    let advice = Format::lists_option(false);
    let message = format!("the rows differ in their number of fields, unlike edges; {advice}");
    Err(ReadError::at(error.line().unwrap_or(1), message))
}
