//! Tables with a row for each node: the observed nodes, their labels, or the values of a target.

mod codes;
mod key;
mod labels;
mod request;
mod sheet;
mod values;

pub use labels::{Labels, Numbers};
pub use request::{NodeColumns, Source};

use crate::error::quote;
use crate::number::{is_blank, whole_number};
use crate::{Network, ReadError};
use key::COUNT_HEADINGS;
use sheet::Sheet;

const MAX_COUNT: f64 = 1e9;

/// The nodes that a table lists.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeList {
    /// The number of examples at each node of the graph. A row without a value is none.
    pub counts: Vec<u32>,
    /// The choices that the reader made.
    pub notes: Vec<String>,
}

impl Network {
    /// Reads a list of this graph's nodes.
    ///
    /// Each row names a node and is one example, unless a column headed `count` says how many, or
    /// its value is empty or `NA`. Other columns are ignored.
    ///
    /// # Errors
    /// If the table cannot be read, names a node that is not in the graph, or is ambiguous.
    pub fn read_node_list(
        &self,
        source: impl Into<Source>,
        columns: &NodeColumns,
    ) -> Result<NodeList, ReadError> {
        let mut sheet = Sheet::new(self, source.into(), columns, false)?;
        let (count_column, mut examples) = sheet.examples()?;
        let table = sheet.table.clone();
        let numeric = Vec::from_iter(
            sheet
                .numeric_columns()
                .into_iter()
                .filter(|&k| Some(k) != count_column),
        );
        let gap = |column: usize| sheet.cells(column).position(|cell| is_blank(&cell));
        match (sheet.named_values()?, &numeric[..]) {
            (Some(column), _) | (None, &[column]) => {
                let is_text = !numeric.contains(&column);
                let has_value = Vec::from_iter(sheet.cells(column).zip(sheet.texts(column)).map(
                    |(cell, text)| {
                        if is_text {
                            text.is_some()
                        } else {
                            !is_blank(&cell)
                        }
                    },
                ));
                (examples.iter_mut().zip(&has_value))
                    .for_each(|(count, &has)| *count *= u32::from(has));
                sheet.note_gaps(column, has_value.iter().filter(|&&has| !has).count());
            }
            _ => {
                let is_label =
                    |&k: &usize| ["label", "class"].contains(&&*table.heading(k).to_lowercase());
                let mut doubtful = numeric
                    .iter()
                    .copied()
                    .chain(sheet.others().filter(is_label));
                if let Some((column, place)) = doubtful.find_map(|k| Some((k, gap(k)?))) {
                    return Err(table.error_in(sheet.rows[place], format!(
                        "there is nothing in {}, so this row may have no label; name the column of \
                         the labels with `column` (--column), or that of the nodes if every row counts",
                        table.label(column)
                    )));
                }
            }
        }
        let mut counts = vec![0; self.graph.node_count()];
        for (place, (&node, examples)) in sheet.nodes.iter().zip(examples).enumerate() {
            counts[node] += examples;
            if f64::from(counts[node]) > MAX_COUNT {
                return Err(table.error_in(
                    sheet.rows[place],
                    "a node's count must be a whole number from 0 to 1e9",
                ));
            }
        }
        if sheet.others().count() > 0 {
            sheet.notes.push(format!(
                "the nodes are in {}",
                table.label(sheet.node_column)
            ));
        }
        Ok(NodeList {
            counts,
            notes: sheet.notes,
        })
    }

    /// Reads the nodes that a table lists, with a value or without, in rising order. A row whose
    /// `count` is 0 lists none.
    ///
    /// # Errors
    /// As [`read_node_list`](Self::read_node_list).
    pub fn read_candidates(
        &self,
        source: impl Into<Source>,
        columns: &NodeColumns,
    ) -> Result<Vec<usize>, ReadError> {
        let columns = NodeColumns {
            node: columns.node.clone(),
            ..NodeColumns::default()
        };
        let sheet = Sheet::new(self, source.into(), &columns, false)?;
        let listed = sheet
            .nodes
            .iter()
            .zip(sheet.examples()?.1)
            .filter(|row| row.1 > 0);
        let nodes = std::collections::BTreeSet::from_iter(listed.map(|row| *row.0));
        Ok(nodes.into_iter().collect())
    }

    /// Reads a value for every node of this graph, from rows of a node and a number.
    ///
    /// # Errors
    /// If the table cannot be read or is ambiguous, or a node is unknown, has two values or none.
    pub fn read_target(
        &self,
        source: impl Into<Source>,
        columns: &NodeColumns,
    ) -> Result<Vec<f64>, ReadError> {
        let sheet = Sheet::new(self, source.into(), columns, true)?;
        let column = sheet.value_column()?;
        let numbers = sheet.table.numbers(&sheet.table.name(column))?;
        let values = sheet.by_node(column, sheet.rows.iter().map(|&row| Some(numbers[row])))?;
        if let Some(node) = values.iter().position(Option::is_none) {
            let missing = values.iter().filter(|value| value.is_none()).count();
            return Err(sheet.table.error(format!(
                "every node needs a value, but node {} has none ({missing} of {} nodes lack one)",
                quote(&self.names.get(node)),
                values.len(),
            )));
        }
        Ok(values.into_iter().flatten().collect())
    }
}

impl Sheet<'_> {
    /// The column of counts, if there is one, and the number of examples in each row.
    fn examples(&self) -> Result<(Option<usize>, Vec<u32>), ReadError> {
        let table = &self.table;
        self.check_bare_list()?;
        let column = COUNT_HEADINGS
            .iter()
            .find_map(|name| table.headed(name).transpose())
            .transpose()?;
        let Some(column) = column.filter(|&k| self.named_values() != Ok(Some(k))) else {
            return Ok((None, vec![1; self.rows.len()]));
        };
        let counts = table.numbers(&table.name(column))?;
        let count = |&row: &usize| match counts[row] {
            count if count.fract() == 0.0 && (0.0..=MAX_COUNT).contains(&count) => Ok(count as u32),
            count => Err(table.error_in(
                row,
                format!("the count {count} is not a whole number from 0 to 1e9"),
            )),
        };
        Ok((
            Some(column),
            self.rows.iter().map(count).collect::<Result<_, _>>()?,
        ))
    }

    /// Refuses a table without a header that may be something else than a list of nodes.
    fn check_bare_list(&self) -> Result<(), ReadError> {
        let table = &self.table;
        let is_bit = |cell: &u32| *cell <= 1;
        let is_mask = table.width() == 1
            && table.rows == self.network.graph.node_count()
            && table.rows > 2
            && table.columns[0]
                .wholes()
                .is_some_and(|cells| cells.iter().all(is_bit));
        if is_mask {
            return Err(
                table.error("a 0 or 1 for each node may be a mask; list the nodes themselves")
            );
        }
        if table.has_header
            || table.width() == 1
            || self.request.node.is_some()
            || self.request.value.is_some()
        {
            return Ok(());
        }
        let directory = self.network.directory();
        let is_doubtful =
            |cell: &str| whole_number(cell).is_some() || directory.find(cell).is_some();
        match table.columns[1].cells().all(|cell| cell.is_empty() || is_doubtful(&cell)) {
            true => Err(table.error(
                "the second field may be a node, a count or a label; list one node per line, or add \
                 the header `node,count` or `node,value`",
            )),
            false => Ok(()),
        }
    }
}
