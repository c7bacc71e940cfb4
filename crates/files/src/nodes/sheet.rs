//! A table whose rows are matched with the nodes of a graph, by name.

use super::key;
use super::request::{NodeColumns, Source};
use crate::error::{listing, quote, typed};
use crate::headings::{find, is_index};
use crate::names::{Directory, canonical};
use crate::number::{is_blank, is_number, is_word};
use crate::rows::{Delimiter, Row, Rows};
use crate::table::{Column, Content, Layout, Table, holds_numbers};
use crate::{Network, ReadError};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub(super) struct Sheet<'a> {
    pub(super) network: &'a Network,
    pub(super) request: &'a NodeColumns,
    pub(super) table: Arc<Table>,
    pub(super) node_column: usize,
    /// The rows that pass the filters, and the node of each.
    pub(super) rows: Vec<usize>,
    pub(super) nodes: Vec<usize>,
    /// The names in [`NodeColumns::categorical`] that have been used.
    pub(super) categorical: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl<'a> Sheet<'a> {
    /// `needs_values` says that the table is more than a list of nodes.
    pub(super) fn new(
        network: &'a Network,
        source: Source,
        request: &'a NodeColumns,
        needs_values: bool,
    ) -> Result<Self, ReadError> {
        let directory = network.directory();
        let content = NodeRows {
            directory: &directory,
            request,
        };
        let table = match source {
            Source::File(path) => {
                Table::read(&path, |text| content.parse(text, needs_values))?.into()
            }
            Source::Memory(table) if table.width() == 0 => {
                return Err(ReadError::new("the table has no columns"));
            }
            Source::Memory(table) => table,
        };
        let node_column = key::of(&table, network, &directory, request, needs_values)?;
        let rows = filtered(&table, &request.filters)?;
        let node = |&row: &usize| {
            let node = directory.find(&table.columns[node_column].cell(row));
            node.ok_or_else(|| key::unknown(&table, network, node_column, row))
        };
        let skipped = table.file.iter().flat_map(|file| file.notes.clone());
        let mut notes = Vec::from_iter(skipped.filter(|note| !note.ends_with("the header")));
        if table.has_header
            && is_index(table.heading(node_column))
            && table.columns[node_column].counts_rows()
        {
            notes.push("the numbers of the rows are taken for the names of the nodes".into());
        }
        Ok(Self {
            network,
            request,
            nodes: rows.iter().map(node).collect::<Result<_, _>>()?,
            notes,
            warnings: Vec::new(),
            categorical: Vec::new(),
            table,
            node_column,
            rows,
        })
    }

    /// The columns besides the nodes and the numbers of the rows.
    pub(super) fn others(&self) -> impl Iterator<Item = usize> {
        let table = &self.table;
        let is_counter = |k: usize| table.has_header && is_index(table.heading(k)) && k == 0;
        (0..table.width()).filter(move |&k| k != self.node_column && !is_counter(k))
    }

    /// The columns that the request names for something.
    pub(super) fn named(&self) -> Result<Vec<usize>, ReadError> {
        self.request
            .of_values()
            .map(|name| self.table.column(name))
            .collect()
    }

    /// Refuses to pool rows of one node that another column tells apart. `places` are those in
    /// [`rows`](Self::rows) that have a label.
    pub(super) fn check_repeats(&self, places: &[usize], labels: usize) -> Result<(), ReadError> {
        let mut first = FxHashMap::default();
        let pairs = places
            .iter()
            .map(|&k| [*first.entry(self.nodes[k]).or_insert(k), k]);
        let repeats = Vec::from_iter(pairs.filter(|[one, other]| one != other));
        if self.request.pool || repeats.is_empty() {
            return Ok(());
        }
        let table = &self.table;
        let per_label = self.request.numbers.iter().map(|name| table.column(name));
        let per_label = per_label.collect::<Result<Vec<_>, _>>()?;
        let tells_apart = |column: usize| {
            let cell = |k: usize| table.columns[column].cell(self.rows[k]);
            let &[one, other] = repeats.iter().find(|pair| cell(pair[0]) != cell(pair[1]))?;
            let values = FxHashSet::from_iter(places.iter().map(|&k| cell(k)));
            // Further measurements and ids of rows differ too, and are mostly distinct numbers.
            let is_measured = 2 * values.len() > places.len()
                && values.iter().all(|cell| is_number(cell) || is_blank(cell));
            (!is_measured).then(|| (values.len(), column, other, [cell(one), cell(other)]))
        };
        let others = self
            .others()
            .filter(|k| *k != labels && !per_label.contains(k));
        let Some((_, column, place, cells)) = others.filter_map(tells_apart).min() else {
            return Ok(());
        };
        Err(table.error_in(self.rows[place], format!(
            "node {} has several labels, which {} tells apart, as {}; keep one kind (--where {}), \
             or if they are repeats of one measurement, set --pool",
            quote(&self.network.names.get(self.nodes[place])),
            table.label(column),
            listing(&cells),
            typed(&format!("{}={}", table.name(column), cells[0])),
        )))
    }

    /// The one value of each node, from that of each row.
    pub(super) fn by_node<T: Clone + PartialEq + ToString>(
        &self,
        column: usize,
        values: impl IntoIterator<Item = Option<T>>,
    ) -> Result<Vec<Option<T>>, ReadError> {
        let mut found: Vec<Option<T>> = vec![None; self.network.graph.node_count()];
        for ((&row, &node), value) in self.rows.iter().zip(&self.nodes).zip(values) {
            match (&found[node], value) {
                (Some(known), Some(value)) if *known != value => {
                    return Err(self.table.error_in(
                        row,
                        format!(
                            "node {} already has the value {} in {}, not {}",
                            quote(&self.network.names.get(node)),
                            quote(&known.to_string()),
                            self.table.label(column),
                            quote(&value.to_string()),
                        ),
                    ));
                }
                (None, value) => found[node] = value,
                _ => {}
            }
        }
        Ok(found)
    }
}

/// Whether a cell is `wanted`, as text or as a number.
pub(super) fn is_equal(cell: &str, wanted: &str) -> bool {
    let number = |text: &str| text.replace('−', "-").replace(',', ".").parse::<f64>().ok();
    let is_truth = ["true", "false"]
        .iter()
        .any(|truth| wanted.eq_ignore_ascii_case(truth));
    canonical(cell) == canonical(wanted)
        || number(wanted).is_some_and(|wanted| number(cell) == Some(wanted))
        || (is_truth && cell.eq_ignore_ascii_case(wanted))
}

/// The rows that meet the conditions `COLUMN=VALUE`.
fn filtered(table: &Table, filters: &[String]) -> Result<Vec<usize>, ReadError> {
    let mut wanted: FxHashMap<usize, Vec<&str>> = FxHashMap::default();
    for filter in filters {
        let Some((name, value)) = filter.split_once('=') else {
            return Err(ReadError::new(format!(
                "--where takes COLUMN=VALUE, not {}",
                quote(filter)
            )));
        };
        let column = table.column(name)?;
        let cells = table.columns[column].cells();
        if !cells.clone().any(|cell| is_equal(&cell, value)) {
            let values = listing(std::collections::BTreeSet::from_iter(cells));
            let column = table.label(column);
            return Err(table.error(format!(
                "no row has {} in {column}, which holds {values}",
                quote(value)
            )));
        }
        wanted.entry(column).or_default().push(value);
    }
    let passes = |&row: &usize| {
        let mut conditions = wanted.iter();
        conditions.all(|(&k, values)| {
            values
                .iter()
                .any(|value| is_equal(&table.columns[k].cell(row), value))
        })
    };
    let rows = Vec::from_iter((0..table.rows).filter(passes));
    if rows.is_empty() && !filters.is_empty() {
        return Err(table.error("no row meets all the conditions of --where"));
    }
    Ok(rows)
}

/// The rows of a text that each name a node.
struct NodeRows<'a> {
    directory: &'a Directory<'a>,
    request: &'a NodeColumns,
}

impl NodeRows<'_> {
    fn is_node(&self, cell: &str) -> bool {
        self.directory.find(cell).is_some()
    }

    fn parse(&self, text: &str, needs_values: bool) -> Result<Table, ReadError> {
        // The graph's names show what separates the fields, if anything does.
        let score = |&delimiter: &Delimiter| {
            let rows = Rows::new(text, delimiter).sample();
            rows.iter()
                .filter(|row| row.filled().any(|cell| self.is_node(cell)))
                .count()
        };
        let usual = Delimiter::infer(text);
        let best = [
            Delimiter::SEMICOLON,
            Delimiter::COMMA,
            usual,
            Delimiter::NONE,
        ]
        .into_iter()
        .max_by_key(score);
        let layout = Layout::of(
            text,
            best.filter(|best| score(best) > 0).unwrap_or(usual),
            None,
            self,
        )?;
        if layout.header.is_none() && layout.sample.is_empty() {
            layout.body().next().transpose()?;
            return Err(ReadError::new("the file is empty"));
        }
        // A file of one line, such as `3, 17, 42`, lists its nodes side by side.
        if let (None, [row], false) = (
            &layout.header,
            &layout.sample[..],
            needs_values || self.request.node.is_some(),
        ) {
            return Table::new(vec![Column::texts("", row.filled())]);
        }
        let table = Table::parse(&layout)?.check_headed()?;
        for (line, comment) in table.file.iter().flat_map(|file| &file.comments) {
            let first = comment.split([',', ';', '\t']).next().unwrap_or(comment);
            if self.is_node(comment) || self.is_node(first) {
                return Err(ReadError::at(
                    *line,
                    "this line may be a comment or a node; put the name in quotes",
                ));
            }
        }
        match table
            .file
            .as_ref()
            .and_then(|file| file.uneven)
            .filter(|_| !table.has_header && table.width() > 2)
        {
            Some(row) => Err(table.error_in(
                row,
                format!("{} has other fields than the first row", table.quoted(row)),
            )),
            None => Ok(table),
        }
    }
}

impl Content for NodeRows<'_> {
    fn names_columns(&self, row: &Row) -> bool {
        let mut wanted = self.request.node.iter().chain(self.request.of_values());
        key::is_headed(&row.fields)
            || wanted.any(|name| !is_number(name) && find(&row.fields, name) != Ok(None))
    }

    fn is_data(&self, row: &Row, below: &[Row]) -> bool {
        let is_below = |k: usize| below.iter().take(5).any(|other| self.is_node(other.get(k)));
        let is_node =
            |k: usize| self.is_node(row.get(k)) && (k == 0 || below.is_empty() || is_below(k));
        is_number(row.get(0)) || (0..row.width()).any(is_node)
    }

    /// A first row that is no node is a header only on evidence: it may be a misspelt name.
    fn is_header(&self, row: &Row, below: &[Row]) -> Result<bool, ReadError> {
        let is_below = |k: usize| below.iter().any(|other| other.get(k) == row.get(k));
        let heads_numbers = |k: usize| is_word(row.get(k)) && holds_numbers(below, k);
        // Classes repeat, and their heading does not.
        let heads_classes = |k: usize| {
            let classes = FxHashSet::from_iter(below.iter().map(|other| other.get(k)));
            k > 0 && is_word(row.get(k)) && !is_below(k) && classes.len() < below.len()
        };
        let has_corner =
            row.get(0).is_empty() && below.iter().all(|other| !other.get(0).is_empty());
        let has_evidence = (0..row.width()).any(|k| heads_numbers(k) || heads_classes(k));
        let is_named = self.names_columns(row) && !self.is_node(row.get(0));
        Ok(is_named || has_corner || (has_evidence && !self.is_data(row, below)))
    }
}
