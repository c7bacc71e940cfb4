//! Files with one row per node: the observed nodes, or the values of a target.

use super::{all_numbers, body};
use crate::file::error::quote;
use crate::file::names::Directory;
use crate::file::number::{is_number, whole_number};
use crate::file::rows::{Delimiter, Row, Rows};
use crate::file::text::with_file;
use crate::file::{Network, ReadError};
use std::path::Path;

const NODE_HEADINGS: [&str; 14] = [
    "node",
    "nodes",
    "nodeid",
    "nodename",
    "vertex",
    "vertices",
    "name",
    "names",
    "id",
    "ids",
    "label",
    "observed",
    "observednode",
    "observednodes",
];
const COUNT_HEADINGS: [&str; 3] = ["count", "counts", "examples"];
const MAX_COUNT: f64 = 1e9;

impl Network {
    /// Reads a list of this graph's nodes, and returns the number of examples at each node.
    ///
    /// Each row names a node and is one example, unless a column headed `count` says how many.
    /// Other columns are ignored.
    ///
    /// # Errors
    /// If the file cannot be read, names a node that is not in the graph, or is ambiguous.
    pub fn read_nodes(&self, path: impl AsRef<Path>) -> Result<Vec<u32>, ReadError> {
        with_file(path.as_ref(), |text| {
            let mut table = NodeTable::new(self, text, None)?;
            table.spread_single_row();
            let count_column = table
                .header
                .as_ref()
                .and_then(|header| COUNT_HEADINGS.iter().find_map(|name| header.column(name)));
            let examples = match count_column {
                Some(column) => all_numbers(&table.rows, column, table.delimiter, "count")?,
                None => vec![1.0; table.rows.len()],
            };
            let mut counts = vec![0; self.graph.node_count()];
            for (row, examples) in table.rows.iter().zip(examples) {
                let count = &mut counts[table.node(row)?];
                if examples.fract() != 0.0
                    || !(0.0..=MAX_COUNT - f64::from(*count)).contains(&examples)
                {
                    let message =
                        format!("the count {examples} is not a whole number from 0 to 1e9");
                    return Err(ReadError::at(row.line, message));
                }
                *count += examples as u32;
            }
            table.refuse_unexplained_column()?;
            Ok(counts)
        })
    }

    /// Reads a value for every node of this graph, from rows of a node and a number.
    ///
    /// `column` is the heading of the values. It is needed if several columns hold numbers and
    /// none is headed `value`.
    ///
    /// # Errors
    /// If the file cannot be read, or a node is unknown, has two values or has none.
    pub fn read_values(
        &self,
        path: impl AsRef<Path>,
        column: Option<&str>,
    ) -> Result<Vec<f64>, ReadError> {
        with_file(path.as_ref(), |text| {
            let table = NodeTable::new(self, text, column)?;
            let nodes: Vec<usize> = table
                .rows
                .iter()
                .map(|row| table.node(row))
                .collect::<Result<_, _>>()?;
            let listed = all_numbers(
                &table.rows,
                table.value_column(column)?,
                table.delimiter,
                column.unwrap_or("value"),
            )?;
            let mut values = vec![None; self.graph.node_count()];
            for ((row, node), value) in table.rows.iter().zip(nodes).zip(listed) {
                if let Some(other) = values[node].replace(value).filter(|&other| other != value) {
                    let message = format!(
                        "node {} already has the value {other}",
                        quote(&self.names.get(node))
                    );
                    return Err(ReadError::at(row.line, message));
                }
            }
            if let Some(node) = values.iter().position(Option::is_none) {
                let missing = values.iter().filter(|value| value.is_none()).count();
                return Err(ReadError::new(format!(
                    "every node needs a value, but node {} has none ({missing} of {} nodes lack one)",
                    quote(&self.names.get(node)),
                    values.len(),
                )));
            }
            Ok(values.into_iter().flatten().collect())
        })
    }
}

/// A table in which one column names nodes. The graph's names settle how it is laid out.
struct NodeTable<'a> {
    network: &'a Network,
    directory: Directory<'a>,
    delimiter: Delimiter,
    header: Option<Row<'a>>,
    node_column: usize,
    rows: Vec<Row<'a>>,
}

impl<'a> NodeTable<'a> {
    fn new(
        network: &'a Network,
        text: &'a str,
        value_heading: Option<&str>,
    ) -> Result<Self, ReadError> {
        let directory = Directory::new(&network.names);
        let known = |cell: &str| directory.find(cell).is_some();
        let score = |&delimiter: &Delimiter| {
            let rows = Rows::new(text, delimiter).sample();
            let has_node = |row: &&Row| {
                row.fields.iter().any(|cell| known(cell)) || node_heading(row).is_some()
            };
            rows.iter().filter(has_node).count()
        };
        let candidates = std::iter::once(Delimiter::NONE).chain(Delimiter::ALL);
        let delimiter = candidates
            .rev()
            .max_by_key(score)
            .unwrap_or(Delimiter::NONE);
        let mut rows = Rows::new(text, delimiter);
        let sample = rows.sample();

        // A first row that is no node is a header only on evidence: it may be a misspelt name.
        let is_header = |&(k, row): &(usize, &Row)| {
            let above_number = |column| {
                !is_number(row.get(column))
                    && sample
                        .get(k + 1)
                        .is_some_and(|next| is_number(next.get(column)))
            };
            let is_full = sample
                .get(k + 1)
                .is_none_or(|next| row.width() >= next.width());
            let is_named = node_heading(row).is_some()
                || value_heading.is_some_and(|name| row.column(name).is_some());
            is_named || (is_full && (1..row.width()).any(above_number))
        };
        let above_nodes = sample
            .iter()
            .take_while(|row| !known(row.get(0)))
            .enumerate();
        let header = above_nodes
            .filter(is_header)
            .max_by_key(|(_, row)| node_heading(row).is_some());
        let header = header.map(|(_, row)| row.clone());
        if sample.is_empty() && rows.clone().next().is_none() {
            return Err(ReadError::new("the file is empty"));
        }
        let rows = match &header {
            Some(header) => body(rows.clone(), header)?,
            None => rows.by_ref().collect::<Result<_, _>>()?,
        };
        let matches = |&column: &usize| {
            rows.iter()
                .take(sample.len())
                .filter(|row| known(row.get(column)))
                .count()
        };
        let node_column = header.as_ref().map_or(0, |header| {
            let named = NODE_HEADINGS
                .iter()
                .filter_map(|name| header.column(name))
                .find(|column| matches(column) > 0);
            named
                .or(node_heading(header))
                .or((0..header.width()).rev().max_by_key(matches))
                .unwrap_or(0)
        });
        if let Some((_, line)) = text
            .lines()
            .zip(1..)
            .find(|(line, _)| line.starts_with(['#', '%']) && known(line.trim()))
        {
            return Err(ReadError::at(
                line,
                "this line may be a comment or a node; put the name in quotes",
            ));
        }
        Ok(Self {
            network,
            directory,
            delimiter,
            header,
            node_column,
            rows,
        })
    }

    fn node(&self, row: &Row) -> Result<usize, ReadError> {
        let name = row.get(self.node_column);
        self.directory.find(name).ok_or_else(|| {
            let names = &self.network.names;
            let advice = match names
                .iter()
                .find(|other| other.to_lowercase() == name.to_lowercase())
            {
                Some(other) => format!("did you mean {}?", quote(&other)),
                None => format!("its nodes have names such as {}", quote(&names.get(0))),
            };
            let is_first =
                self.header.is_none() && row.line == self.rows[0].line && !is_number(name);
            let header = if is_first {
                " (if this line is a header, write `node` in it)"
            } else {
                ""
            };
            ReadError::at(
                row.line,
                format!("node {} is not in the graph{header}; {advice}", quote(name)),
            )
        })
    }

    /// A file of one line, such as `3, 17, 42`, lists its nodes side by side.
    fn spread_single_row(&mut self) {
        if let (None, [row]) = (&self.header, &self.rows[..]) {
            let alone = |field: &std::borrow::Cow<'a, str>| Row {
                line: row.line,
                fields: vec![field.clone()],
            };
            self.rows = row
                .fields
                .iter()
                .filter(|field| !field.is_empty())
                .map(alone)
                .collect();
        }
    }

    /// Without a header, a second column may hold more nodes, or counts, or labels.
    fn refuse_unexplained_column(&self) -> Result<(), ReadError> {
        let mut wide = self
            .rows
            .iter()
            .filter(|row| self.header.is_none() && row.width() > 1);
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

    fn value_column(&self, wanted: Option<&str>) -> Result<usize, ReadError> {
        let first = self.header.as_ref().unwrap_or_else(|| &self.rows[0]);
        if self.header.is_none() {
            self.rows
                .iter()
                .try_for_each(|row| row.check_width(first.width()))?;
        }
        let named = self
            .header
            .as_ref()
            .and_then(|header| header.column(wanted.unwrap_or("value")));
        let is_numeric = |&column: &usize| {
            let is_counter = self.header.is_some() && first.get(column).is_empty();
            column != self.node_column
                && !is_counter
                && self.rows.iter().any(|row| is_number(row.get(column)))
        };
        let numeric: Vec<usize> = (0..first.width()).filter(is_numeric).collect();
        let message = match (named, wanted, &numeric[..]) {
            (Some(column), ..) | (None, None, &[column]) => return Ok(column),
            (None, Some(name), _) => format!("{} has no column {}", first.quoted(), quote(name)),
            (None, None, []) => "no column holds numbers; give rows of a node and its value".into(),
            (None, None, _) => {
                "several columns hold numbers; give them headings, and choose one with `column`"
                    .into()
            }
        };
        Err(ReadError::at(first.line, message))
    }
}

/// The column that is headed as holding nodes.
fn node_heading(row: &Row) -> Option<usize> {
    NODE_HEADINGS.iter().find_map(|name| row.column(name))
}
