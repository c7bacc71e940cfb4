//! Which column of a table names the nodes.

use super::request::NodeColumns;
use crate::error::{listing, quote};
use crate::headings::{find, heading, is_index};
use crate::names::Directory;
use crate::number::{is_integer, is_number};
use crate::rows::SAMPLE;
use crate::table::Table;
use crate::{Network, ReadError};
use rustc_hash::FxHashSet;

/// Headings that say "these are the nodes", best first.
#[rustfmt::skip]
const NODE_HEADINGS: [&str; 9] = [
    "node", "nodes", "nodeid", "nodename", "vertex", "vertices", "observed", "observednode",
    "observednodes",
];
/// Headings that often say so, but also number rows or name other things.
const ID_HEADINGS: [&str; 5] = ["name", "names", "id", "ids", "label"];
/// Headings of what is never a node.
pub(super) const COUNT_HEADINGS: [&str; 3] = ["count", "counts", "examples"];
/// A column whose values stand in this many rows on average holds classes, unless it is the only
/// one that could hold the nodes.
const MANY_REPEATS: usize = 3;

/// Whether a row has a heading for the nodes.
pub(super) fn is_headed<S: AsRef<str>>(row: &[S]) -> bool {
    (NODE_HEADINGS.iter().chain(&ID_HEADINGS)).any(|name| find(row, name) != Ok(None))
}

/// A column in which most cells name nodes.
struct Candidate {
    column: usize,
    nodes: Vec<Option<usize>>,
    distinct: usize,
    /// Whether its cells are, in some order, the numbers of the rows.
    is_counter: bool,
}

/// The column of the nodes. `needs_values` says that another column must be left for the values.
pub(super) fn of(
    table: &Table,
    network: &Network,
    directory: &Directory,
    request: &NodeColumns,
    needs_values: bool,
) -> Result<usize, ReadError> {
    match &request.node {
        // One name serves all of a command's tables, and a bare list has nothing to choose.
        _ if table.width() == 1 && !table.has_header => return Ok(0),
        Some(name) => return table.column(name),
        None if !table.has_header && request.value.is_none() => return Ok(0),
        None => {}
    }
    let filtered = request
        .filters
        .iter()
        .filter_map(|filter| Some(filter.split_once('=')?.0));
    let taken = request.of_values().map(String::as_str).chain(filtered);
    let taken = Vec::from_iter(taken.filter_map(|name| table.column(name).ok()));
    let is_free = |&k: &usize| {
        let name = heading(table.heading(k));
        !taken.contains(&k) && name != "value" && !COUNT_HEADINGS.contains(&&*name)
    };
    let free = Vec::from_iter((0..table.width()).filter(is_free));
    let headed = |names: &[&str]| {
        let columns = names
            .iter()
            .filter_map(|name| table.headed(name).transpose());
        columns
            .filter(|k| k.as_ref().map_or(true, |k| free.contains(k)))
            .collect::<Result<Vec<_>, _>>()
    };
    let mut candidates: Vec<Candidate> = Vec::new();
    for candidate in free
        .iter()
        .filter_map(|&k| Candidate::of(table, directory, k))
    {
        // Of two equal columns, the named one speaks for both.
        candidates.retain(|known| known.nodes != candidate.nodes);
        candidates.push(candidate);
    }
    let named = headed(&NODE_HEADINGS)?;
    let holds_nodes = |&&k: &&usize| Candidate::of(table, directory, k).is_some();
    if let Some(&column) = named.iter().find(holds_nodes).or(named.first()) {
        return Ok(column);
    }
    let ids = headed(&ID_HEADINGS)?;
    let size = network.graph.node_count();
    let is_complete = |one: &Candidate| one.distinct == size && table.rows == size;
    let is_unnamed = |one: &Candidate| is_index(table.heading(one.column));
    let is_class = |one: &Candidate| one.distinct * MANY_REPEATS <= table.rows;
    let is_only_left = |one: &Candidate| {
        needs_values && request.value.is_none() && table.width() == 2 && one.column == 0
    };
    let is_key = |one: &Candidate| one.distinct == table.rows && !one.nodes.contains(&None);
    // Whole measurements repeat, and some of them are no nodes.
    let is_amount = |one: &Candidate| {
        one.nodes.contains(&None)
            && one.distinct + one.nodes.iter().filter(|node| node.is_none()).count() <= table.rows
    };
    let yields = |one: &Candidate, other: &Candidate| {
        (is_amount(one) && is_key(other) && !other.is_counter)
            || (is_class(one) && !is_class(other) && (!other.is_counter || is_complete(other)))
            || (is_unnamed(one)
                && !is_unnamed(other)
                && !is_class(other)
                && !is_only_left(one)
                && (one.is_counter || ids.contains(&other.column)))
            || (is_only_left(other) && other.distinct >= one.distinct && !ids.contains(&one.column))
    };
    let stands = |one: &&Candidate| {
        !candidates
            .iter()
            .any(|other| other.column != one.column && yields(one, other))
    };
    match Vec::from_iter(candidates.iter().filter(stands))[..] {
        [] => {
            let others = free.iter().filter(|&&k| !is_index(table.heading(k)));
            Ok(ids.iter().chain(others).chain(&free).next().map_or(0, |&k| k))
        }
        [only] if only.is_counter && !is_complete(only) => {
            let could_name = |&&k: &&usize| {
                let mut cells = table.columns[k].cells().take(SAMPLE);
                k != only.column && !is_only_left(only) && cells.all(|cell| is_integer(&cell) || !is_number(&cell))
            };
            if is_unnamed(only) || (!ids.contains(&only.column) && free.iter().any(|k| could_name(&k))) {
                return Err(table.error(format!(
                    "only {} holds names of nodes, but it may just number the rows; give the nodes \
                     a column or an index named `node`, or name theirs with `node_column` \
                     (--node-column)",
                    table.label(only.column)
                )));
            }
            Ok(only.column)
        }
        [only] => Ok(only.column),
        ref several => Err(table.error(format!(
            "the columns {} could each hold the nodes; say which does with `node_column` (--node-column)",
            listing(several.iter().map(|one| table.name(one.column)))
        ))),
    }
}

impl Candidate {
    fn of(table: &Table, directory: &Directory, column: usize) -> Option<Self> {
        let cells = table.columns[column].cells();
        let found = cells
            .clone()
            .take(SAMPLE)
            .filter(|cell| directory.find(cell).is_some());
        if 2 * found.count() <= table.rows.min(SAMPLE) {
            return None;
        }
        let nodes = Vec::from_iter(cells.map(|cell| directory.find(&cell)));
        let mut numbers = table.columns[column].wholes().unwrap_or_default().to_vec();
        numbers.sort_unstable();
        let is_counter = matches!(numbers[..], [0 | 1, ..])
            && numbers.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        Some(Self {
            column,
            distinct: FxHashSet::from_iter(&nodes).len(),
            nodes,
            is_counter,
        })
    }
}

/// Why the cell in `row` names no node, and what it may have meant.
pub(super) fn unknown(table: &Table, network: &Network, column: usize, row: usize) -> ReadError {
    let name = table.columns[column].cell(row);
    if name.is_empty() {
        return table.error_in(row, format!("{} names no node", table.quoted(row)));
    }
    let bare = |name: &str| crate::spelling::folded(&crate::spelling::skeleton(name));
    let wanted = bare(&name);
    let advice = match network.names.iter().find(|other| bare(other) == wanted) {
        Some(twin) => format!(
            "did you mean {}? Names must be spelt as in the graph",
            quote(&twin)
        ),
        None if table.width() > 2 => format!(
            "its nodes are {}; if they are in another column than {}, name it with `node_column` (--node-column)",
            listing(network.names.iter()),
            quote(&table.name(column))
        ),
        None => format!("its nodes are {}", listing(network.names.iter())),
    };
    let may_be_header = row == 0 && table.file.is_some() && !table.has_header && !is_number(&name);
    let header = if may_be_header {
        " (if this line is a header, write `node` in it)"
    } else {
        ""
    };
    table.error_in(
        row,
        format!(
            "node {} is not in the graph{header}; {advice}",
            quote(&name)
        ),
    )
}
