//! Files with one row per node: the observed nodes, their labels, or the values of a target.

use super::node_table::{NodeColumns, NodeTable};
use super::{all_numbers, is_blank, numbers};
use crate::error::quote;
use crate::rows::{Row, heading};
use crate::text::with_file;
use crate::{Network, ReadError};
use std::path::Path;

const COUNT_HEADINGS: [&str; 3] = ["count", "counts", "examples"];
const MAX_COUNT: f64 = 1e9;
/// Numbers that surveys and sensors write for "no value".
const PLACEHOLDERS: [f64; 4] = [-99.0, -999.0, -9999.0, -99999.0];

/// The nodes that a file lists.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeList {
    /// The number of examples at each node of the graph. A row without a value is none.
    pub counts: Vec<u32>,
    /// The listed nodes in rising order, with a value or without, unless their count is 0.
    pub nodes: Vec<usize>,
    /// The choices that the reader made.
    pub notes: Vec<String>,
    /// What is in doubt about `counts`.
    pub warnings: Vec<String>,
}

/// Labels at some nodes of a graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// The node and the label of each row that has one, in the file's order. A node may repeat.
    pub values: Vec<(usize, f64)>,
    /// The heading of the labels' column, or its number.
    pub column: String,
    /// For each covariate that was asked for, its value at each node of the graph, if it has one.
    pub covariates: Vec<Vec<Option<f64>>>,
    /// The choices that the reader made.
    pub notes: Vec<String>,
    /// What is in doubt.
    pub warnings: Vec<String>,
}

impl Network {
    /// The counts of [`read_node_list`](Self::read_node_list), with no column named.
    ///
    /// # Errors
    /// As that method.
    pub fn read_nodes(&self, path: impl AsRef<Path>) -> Result<Vec<u32>, ReadError> {
        Ok(self.read_node_list(path, &NodeColumns::default())?.counts)
    }

    /// Reads a list of this graph's nodes.
    ///
    /// Each row names a node and is one example, unless a column headed `count` says how many, or
    /// its value is empty or `NA`. Other columns are ignored.
    ///
    /// # Errors
    /// If the file cannot be read, names a node that is not in the graph, or is ambiguous.
    pub fn read_node_list(
        &self,
        path: impl AsRef<Path>,
        columns: &NodeColumns,
    ) -> Result<NodeList, ReadError> {
        with_file(path.as_ref(), |text| {
            let mut table = NodeTable::new(self, text, columns, false)?;
            if columns.node.is_none() {
                table.spread_single_row();
            }
            let count_column = COUNT_HEADINGS
                .iter()
                .find_map(|name| table.header.as_ref()?.column(name));
            let examples = match count_column {
                Some(column) => all_numbers(&table.rows, column, table.delimiter, "count")?,
                None => vec![1.0; table.rows.len()],
            };
            let mut others = table.numeric_columns();
            others.retain(|&column| Some(column) != count_column);
            let values = match (named_values(&table, columns)?, &others[..]) {
                (Some(column), _) | (None, &[column]) => Some(column),
                _ => None,
            };
            let (mut counts, mut nodes) = (vec![0; self.graph.node_count()], Vec::new());
            for (row, examples) in table.rows.iter().zip(examples) {
                let node = table.node(row)?;
                let room = MAX_COUNT - f64::from(counts[node]);
                if examples.fract() != 0.0 || !(0.0..=room).contains(&examples) {
                    let message =
                        format!("the count {examples} is not a whole number from 0 to 1e9");
                    return Err(ReadError::at(row.line, message));
                }
                nodes.extend((examples > 0.0).then_some(node));
                if values.is_none_or(|column| !is_blank(row.get(column))) {
                    counts[node] += examples as u32;
                }
            }
            if columns.node.is_none() {
                table.refuse_unexplained_column()?;
            }
            nodes.sort_unstable();
            nodes.dedup();
            let mut notes = Vec::new();
            if table.width() > 1 {
                notes.push(format!(
                    "the nodes are in column {}",
                    quote(&table.name(table.node_column))
                ));
            }
            notes.extend(values.and_then(|column| unlabelled(&table, column)));
            let warnings =
                Vec::from_iter(unexplained_gap(&table, &others).filter(|_| values.is_none()));
            Ok(NodeList {
                counts,
                nodes,
                notes,
                warnings,
            })
        })
    }

    /// Reads labels, and perhaps covariates, from rows of a node and numbers. An empty or `NA`
    /// value is no label.
    ///
    /// # Errors
    /// If the file cannot be read or is ambiguous, a node is unknown, a value is no finite number,
    /// or a node has two values of one covariate.
    pub fn read_labels(
        &self,
        path: impl AsRef<Path>,
        columns: &NodeColumns,
    ) -> Result<Labels, ReadError> {
        with_file(path.as_ref(), |text| {
            let table = NodeTable::new(self, text, columns, true)?;
            let nodes = table.rows.iter().map(|row| table.node(row));
            let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
            let further = columns.covariates.iter().map(|name| table.column(name));
            let further = further.collect::<Result<Vec<_>, _>>()?;
            let column = value_column(&table, columns, &further)?;
            let mut warnings = Vec::new();
            let mut read = |column: usize| {
                let name = quote(&table.name(column));
                let values = numbers(&table.rows, column, table.delimiter).map_err(|error| {
                    error.with(&format!(
                        ", in column {name}; leave a missing value empty, or write NA"
                    ))
                })?;
                warnings.extend(placeholder(&values, &name));
                Ok::<_, ReadError>(values)
            };
            let values = nodes.iter().zip(read(column)?);
            let values = values
                .filter_map(|(&node, value)| Some((node, value?)))
                .collect();
            let by_node = |&column: &usize| self.by_node(&table.rows, &nodes, &read(column)?);
            let covariates = further.iter().map(by_node).collect::<Result<_, _>>()?;
            let [node_name, name] = [table.node_column, column].map(|k| quote(&table.name(k)));
            let mut notes = Vec::from_iter(unlabelled(&table, column));
            if table.width() > 2 {
                notes.insert(
                    0,
                    format!("the nodes are in column {node_name}, and their labels in {name}"),
                );
            }
            Ok(Labels {
                values,
                column: table.name(column),
                covariates,
                notes,
                warnings,
            })
        })
    }

    /// As [`read_target`](Self::read_target), with `column` as the column of the values.
    ///
    /// # Errors
    /// As that method.
    pub fn read_values(
        &self,
        path: impl AsRef<Path>,
        column: Option<&str>,
    ) -> Result<Vec<f64>, ReadError> {
        let value = column.map(String::from);
        self.read_target(
            path,
            &NodeColumns {
                value,
                ..NodeColumns::default()
            },
        )
    }

    /// Reads a value for every node of this graph, from rows of a node and a number.
    ///
    /// # Errors
    /// If the file cannot be read or is ambiguous, or a node is unknown, has two values or none.
    pub fn read_target(
        &self,
        path: impl AsRef<Path>,
        columns: &NodeColumns,
    ) -> Result<Vec<f64>, ReadError> {
        with_file(path.as_ref(), |text| {
            let table = NodeTable::new(self, text, columns, true)?;
            let nodes = table.rows.iter().map(|row| table.node(row));
            let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
            let column = value_column(&table, columns, &[])?;
            let name = columns.value.as_deref().unwrap_or("value");
            let listed = all_numbers(&table.rows, column, table.delimiter, name)?;
            let listed: Vec<_> = listed.into_iter().map(Some).collect();
            let values = self.by_node(&table.rows, &nodes, &listed)?;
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

    /// The one value of each node, from the node and the value of each row.
    fn by_node(
        &self,
        rows: &[Row],
        nodes: &[usize],
        listed: &[Option<f64>],
    ) -> Result<Vec<Option<f64>>, ReadError> {
        let mut values = vec![None; self.graph.node_count()];
        for ((row, &node), &value) in rows.iter().zip(nodes).zip(listed) {
            let Some(value) = value else { continue };
            if let Some(other) = values[node].replace(value).filter(|&other| other != value) {
                let name = quote(&self.names.get(node));
                let message = format!("node {name} already has the value {other}, not {value}");
                return Err(ReadError::at(row.line, message));
            }
        }
        Ok(values)
    }
}

/// The column that the user or the header names as that of the values.
fn named_values(table: &NodeTable, columns: &NodeColumns) -> Result<Option<usize>, ReadError> {
    let is_headed = table
        .header
        .as_ref()
        .is_some_and(|header| header.column("value").is_some());
    let name = columns.value.as_deref().or(is_headed.then_some("value"));
    name.map(|name| table.column(name)).transpose()
}

fn value_column(
    table: &NodeTable,
    columns: &NodeColumns,
    covariates: &[usize],
) -> Result<usize, ReadError> {
    let top = table.top();
    if table.header.is_none() {
        table
            .rows
            .iter()
            .try_for_each(|row| row.check_width(top.cells))?;
    }
    let mut numeric = table.numeric_columns();
    numeric.retain(|column| !covariates.contains(column));
    let message = match (named_values(table, columns)?, &numeric[..]) {
        (Some(column), _) if column == table.node_column || covariates.contains(&column) => {
            format!(
                "column {} cannot hold both the values and the nodes or a covariate",
                quote(&table.name(column))
            )
        }
        (Some(column), _) | (None, &[column]) => return Ok(column),
        (None, []) => "no column holds numbers; give rows of a node and its value".into(),
        (None, [one, other, ..]) => format!(
            "several columns hold numbers, such as {} and {}; choose one with `column` (--column)",
            quote(&table.name(*one)),
            quote(&table.name(*other)),
        ),
    };
    Err(ReadError::at(top.line, message))
}

/// Says how many rows have no value.
fn unlabelled(table: &NodeTable, column: usize) -> Option<String> {
    let blank = table
        .rows
        .iter()
        .filter(|row| is_blank(row.get(column)))
        .count();
    let (rows, name) = (table.rows.len(), quote(&table.name(column)));
    (blank > 0).then(|| format!("column {name} holds no label in {blank} of {rows} rows"))
}

/// Warns of a row that counts although it has a gap in a column that may hold the labels.
fn unexplained_gap(table: &NodeTable, numeric: &[usize]) -> Option<String> {
    let is_label = |&k: &usize| {
        ["label", "class"].contains(&heading(table.heading(k)).as_str())
            && table.rows.iter().any(|row| !is_blank(row.get(k)))
    };
    let columns = numeric
        .iter()
        .copied()
        .chain((0..table.width()).filter(is_label));
    columns.filter(|&k| k != table.node_column).find_map(|k| {
        let row = table.rows.iter().find(|row| is_blank(row.get(k)))?;
        Some(format!(
            "line {} has nothing in column {}, but counts as an example; if that column holds the \
             labels, head it `value` or name it with `column` (--column)",
            row.line,
            quote(&table.name(k)),
        ))
    })
}

/// Warns of a value such as -999 where no other is even half as low.
fn placeholder(values: &[Option<f64>], column: &str) -> Option<String> {
    let values = || values.iter().flatten().copied();
    let lowest = values()
        .reduce(f64::min)
        .filter(|lowest| PLACEHOLDERS.contains(lowest))?;
    values().all(|value| value == lowest || value > lowest / 2.0).then(|| {
        format!("{lowest} in column {column} is read as a number; if it marks a missing value, write NA")
    })
}
