//! The layout of a table in which one column names nodes. The graph's names settle it.

use super::{body, is_blank};
use crate::error::quote;
use crate::headings::{is_amount, is_counter};
use crate::names::Directory;
use crate::number::{is_number, whole_number};
use crate::rows::{Delimiter, Row, Rows, SAMPLE, commented_header, comments, heading};
use crate::spelling::skeleton;
use crate::{Network, ReadError};
use rustc_hash::FxHashSet;

/// Best first.
#[rustfmt::skip]
const NODE_HEADINGS: [&str; 14] = [
    "node", "nodes", "nodeid", "nodename", "vertex", "vertices", "name", "names", "id", "ids",
    "label", "observed", "observednode", "observednodes",
];

/// The columns to take from a table of nodes, each by its heading or its number from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeColumns {
    /// The column of the nodes, or `None` to tell it from the headings and the graph's names.
    pub node: Option<String>,
    /// The column of the values, or `None` for the one headed `value` or the only one of numbers.
    pub value: Option<String>,
    /// Further columns of numbers.
    pub covariates: Vec<String>,
}

pub(super) struct NodeTable<'a> {
    network: &'a Network,
    directory: Directory<'a>,
    pub(super) delimiter: Delimiter,
    pub(super) header: Option<Row<'a>>,
    pub(super) node_column: usize,
    pub(super) rows: Vec<Row<'a>>,
}

impl<'a> NodeTable<'a> {
    /// `needs_values` says that one of the columns cannot be that of the nodes.
    pub(super) fn new(
        network: &'a Network,
        text: &'a str,
        columns: &NodeColumns,
        needs_values: bool,
    ) -> Result<Self, ReadError> {
        let directory = network.directory();
        let known = |cell: &str| directory.find(cell).is_some();
        let wanted = || {
            columns
                .node
                .iter()
                .chain(&columns.value)
                .chain(&columns.covariates)
        };
        let is_named = |row: &Row| {
            let mut headings = wanted().filter(|name| !is_number(name));
            node_heading(row).is_some() || headings.any(|name| row.column(name).is_some())
        };
        let score = |&delimiter: &Delimiter| {
            let rows = Rows::new(text, delimiter).sample();
            let has_node = |row: &&Row| row.fields.iter().any(|cell| known(cell)) || is_named(row);
            rows.iter().filter(has_node).count()
        };
        let candidates = std::iter::once(Delimiter::NONE).chain(Delimiter::ALL);
        let delimiter = candidates
            .rev()
            .max_by_key(score)
            .unwrap_or(Delimiter::NONE);
        let rows = Rows::new(text, delimiter);
        let sample = rows.sample();
        for (line, comment) in comments(text, usize::MAX) {
            let first = comment.split([',', ';', '\t']).next().unwrap_or(comment);
            if known(comment.trim()) || known(first.trim()) {
                let message = "this line may be a comment or a node; put the name in quotes";
                return Err(ReadError::at(line, message));
            }
        }
        if sample.is_empty() && rows.clone().next().is_none() {
            return Err(ReadError::new("the file is empty"));
        }

        // A first row that is no node is a header only on evidence: it may be a misspelt name.
        let is_header = |&(k, row): &(usize, &Row)| {
            let next = sample.get(k + 1);
            let is_node = |column: usize| next.is_some_and(|next| known(next.get(column)));
            let heads_numbers = |column: usize| {
                let below = sample[k + 1..].iter().map(|row| row.get(column));
                // In the first column, a word above numbered nodes may be one of them.
                (column > 0 || !is_node(0)) && is_word_above_numbers(row.get(column), below)
            };
            let is_data = (0..row.width()).any(|k| known(row.get(k)) && is_node(k));
            let is_full = next.is_none_or(|next| row.width() >= next.width());
            let has_corner =
                row.get(0).is_empty() && next.is_some_and(|next| !next.get(0).is_empty());
            is_named(row)
                || has_corner
                || (is_full && !is_data && (0..row.width()).any(heads_numbers))
        };
        let above_nodes = sample.iter().take_while(|row| !known(row.get(0)));
        let header = above_nodes.enumerate().filter(is_header);
        let header = header.max_by_key(|(_, row)| is_named(row));
        let mut header = header
            .map(|(_, row)| row.clone())
            .or_else(|| commented_header(text, delimiter, sample.first()?).filter(is_named));
        let rows = match &mut header {
            Some(header) => {
                let below = rows.clone().after(header.line).sample();
                if header.lacks_row_names(&below)
                    && below.iter().all(|row| !row.in_quotes.is_empty())
                {
                    header.head_row_names();
                }
                body(rows, header)?
            }
            None => rows.collect::<Result<_, _>>()?,
        };
        let mut table = Self {
            network,
            directory,
            delimiter,
            header,
            node_column: 0,
            rows,
        };
        table.node_column = match &columns.node {
            // One name serves all of a command's tables, and a bare list has nothing to choose.
            Some(_) if table.header.is_none() && table.width() == 1 => 0,
            Some(name) => table.column(name)?,
            None => table.find_nodes(columns, needs_values)?,
        };
        Ok(table)
    }

    /// The header or, failing that, the first row.
    pub(super) fn top(&self) -> &Row<'a> {
        self.header.as_ref().unwrap_or_else(|| &self.rows[0])
    }

    pub(super) fn width(&self) -> usize {
        let widest = || self.rows.iter().map(|row| row.cells).max().unwrap_or(0);
        self.header.as_ref().map_or_else(widest, Row::width)
    }

    pub(super) fn heading(&self, column: usize) -> &str {
        self.header.as_ref().map_or("", |header| header.get(column))
    }

    /// What selects a column: its heading, or else its number.
    pub(super) fn name(&self, column: usize) -> String {
        match self.heading(column) {
            "" => (column + 1).to_string(),
            heading => heading.into(),
        }
    }

    /// The column with this heading, or this number.
    pub(super) fn column(&self, name: &str) -> Result<usize, ReadError> {
        let top = self.top();
        let headed = self.header.as_ref().and_then(|header| header.column(name));
        let is_twin = |other: &usize| Some(self.heading(*other)) == headed.map(|k| self.heading(k));
        if (0..self.width()).filter(is_twin).count() > 1 {
            let message = format!("two columns are headed {}; rename one", quote(name));
            return Err(ReadError::at(top.line, message));
        }
        let numbered = name.parse::<usize>().ok().and_then(|k| k.checked_sub(1));
        let found = headed.or(numbered.filter(|&k| k < self.width()));
        let absent = || format!("{} has no column {}", top.quoted(), quote(name));
        found.ok_or_else(|| ReadError::at(top.line, absent()))
    }

    /// The column of the nodes. A running number is full of names whenever nodes are numbered, so
    /// it yields to another column, or at least raises the question.
    fn find_nodes(&self, columns: &NodeColumns, needs_values: bool) -> Result<usize, ReadError> {
        let Some(header) = &self.header else {
            return Ok(0);
        };
        let rows = &self.rows[..self.rows.len().min(SAMPLE)];
        let matches = |&column: &usize| {
            let cells = rows.iter().map(|row| row.get(column));
            cells
                .filter(|cell| self.directory.find(cell).is_some())
                .count()
        };
        let taken = columns.value.iter().chain(&columns.covariates);
        let taken: Vec<usize> = taken.filter_map(|name| self.column(name).ok()).collect();
        let free = (0..header.width()).filter(|k| !taken.contains(k) && !is_amount(header.get(*k)));
        let named = NODE_HEADINGS.iter().filter_map(|name| header.column(name));
        let mut named = named.filter(|column| !taken.contains(column));
        let first = named
            .clone()
            .find(|column| matches(column) > 0)
            .or(named.next());
        let is_id = first.is_some_and(|column| is_counter(header.get(column)));
        if let Some(column) = first.filter(|_| !is_id) {
            return Ok(column);
        }
        let first = first
            .or(free.clone().rev().max_by_key(matches))
            .unwrap_or(0);
        let nodes = |k: usize| rows.iter().map(move |row| self.directory.find(row.get(k)));
        let rivals = free.filter(|&k| matches(&k) == rows.len() && nodes(k).ne(nodes(first)));
        let rivals: Vec<usize> = rivals
            .filter(|_| !needs_values || header.width() > 2)
            .collect();
        let is_key = |&&k: &&usize| {
            is_identifier(header.get(k)) && FxHashSet::from_iter(nodes(k)).len() == rows.len()
        };
        let is_running = (0..2).any(|start| {
            let mut numbers = rows.iter().zip(start..);
            numbers.all(|(row, k)| whole_number(row.get(first)) == Some(k))
        });
        let is_index = !is_id && is_counter(header.get(first));
        let rival = match (&rivals[..], rivals.iter().find(is_key)) {
            ([_], Some(&key)) if is_index && is_running => return Ok(key),
            (_, Some(&key)) if is_running => key,
            (&[rival, ..], _) if is_index => rival,
            _ => return Ok(first),
        };
        let [one, other] = [first, rival].map(|k| quote(&self.name(k)));
        let message = format!(
            "the columns {one} and {other} both hold names of nodes; say which is meant with \
             `node_column` (--node-column)"
        );
        Err(ReadError::at(header.line, message))
    }

    pub(super) fn node(&self, row: &Row) -> Result<usize, ReadError> {
        let name = row.get(self.node_column);
        if name.is_empty() {
            return Err(ReadError::at(
                row.line,
                format!("{} names no node", row.quoted()),
            ));
        }
        self.directory.find(name).ok_or_else(|| {
            let names = &self.network.names;
            let bare = |name: &str| skeleton(name).to_lowercase();
            let wanted = bare(name);
            let is_full = |&k: &usize| {
                self.rows
                    .iter()
                    .all(|row| self.directory.find(row.get(k)).is_some())
            };
            let is_empty = self
                .rows
                .iter()
                .all(|row| self.directory.find(row.get(self.node_column)).is_none());
            let other = (0..self.width()).find(is_full).filter(|_| is_empty);
            let advice = match (names.iter().find(|other| bare(other) == wanted), other) {
                (Some(twin), _) => format!("did you mean {}?", quote(&twin)),
                (_, Some(k)) => format!(
                    "if column {} holds the nodes, name it with `node_column` (--node-column)",
                    quote(&self.name(k))
                ),
                _ => format!("its nodes have names such as {}", quote(&names.get(0))),
            };
            let is_first =
                self.header.is_none() && row.line == self.rows[0].line && !is_number(name);
            let header = if is_first {
                " (if this line is a header, write `node` in it)"
            } else {
                ""
            };
            let message = format!("node {} is not in the graph{header}; {advice}", quote(name));
            ReadError::at(row.line, message)
        })
    }

    /// A file of one line, such as `3, 17, 42`, lists its nodes side by side.
    pub(super) fn spread_single_row(&mut self) {
        if let (None, [row]) = (&self.header, &self.rows[..]) {
            let alone = |field: &std::borrow::Cow<'a, str>| Row {
                fields: vec![field.clone()],
                cells: 1,
                line: row.line,
                ..Row::default()
            };
            let fields = row.fields.iter().filter(|field| !field.is_empty());
            self.rows = fields.map(alone).collect();
        }
    }

    /// Without a header, a second column may hold more nodes, or counts, or labels.
    pub(super) fn refuse_unexplained_column(&self) -> Result<(), ReadError> {
        let is_wide = |row: &&Row| self.header.is_none() && row.width() > 1;
        let mut wide = self.rows.iter().filter(is_wide);
        let is_doubtful = |row: &Row| {
            whole_number(row.get(1)).is_some() || self.directory.find(row.get(1)).is_some()
        };
        match wide.clone().next() {
            Some(row) if wide.all(is_doubtful) => {
                let message = format!(
                    "in {}, the second field may be a node, a count or a label; list one node per \
                     line, or add the header `node,count` or `node,value`",
                    row.quoted()
                );
                Err(ReadError::at(row.line, message))
            }
            _ => Ok(()),
        }
    }

    /// The columns of numbers, apart from the nodes and from row numbers.
    pub(super) fn numeric_columns(&self) -> Vec<usize> {
        let is_numeric = |&column: &usize| {
            column != self.node_column
                && !(self.header.is_some() && is_counter(self.heading(column)))
                && self.rows.iter().any(|row| is_number(row.get(column)))
        };
        (0..self.width()).filter(is_numeric).collect()
    }
}

/// Whether `cell` is a word, and the values `below` it start with a number or are mostly numbers.
fn is_word_above_numbers<'a>(cell: &str, below: impl Iterator<Item = &'a str>) -> bool {
    let values: Vec<bool> = below
        .filter(|cell| !is_blank(cell))
        .map(is_number)
        .collect();
    let numbers = values.iter().filter(|&&is_number| is_number).count();
    let is_numeric = values.first() == Some(&true) || 2 * numbers > values.len();
    is_numeric && !is_number(cell) && !is_blank(cell)
}

/// The column that is headed as holding nodes.
fn node_heading(row: &Row) -> Option<usize> {
    NODE_HEADINGS.iter().find_map(|name| row.column(name))
}

/// Whether a heading is like `sensor_id` or `County name`.
fn is_identifier(field: &str) -> bool {
    let ends_so = |end: &&str| heading(field).ends_with(end);
    !is_counter(field) && ["id", "name", "code", "node"].iter().any(ends_so)
}
