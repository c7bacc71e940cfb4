//! Labels, with the covariates and the further columns beside them.

use super::request::{NodeColumns, Source};
use super::sheet::Sheet;
use super::values::{Values, is_numeric};
use crate::error::{listing, quote};
use crate::{Network, ReadError};
use std::collections::{BTreeMap, BTreeSet};

/// A category's effect can be learnt and checked only from this many labelled nodes.
const FEWEST_IN_CATEGORY: usize = 2;

/// A term of the mean: its name, and its value at each node that has one.
type Term = (String, Vec<Option<f64>>);

/// Labels at some nodes of a graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// The node and the label of each row that has one, in rising order. A node may repeat.
    pub values: Vec<(usize, f64)>,
    /// The categories in rising order, if the labels are such. A label is then a place among them.
    pub classes: Vec<String>,
    /// The heading of the labels' column, or its number.
    pub column: String,
    /// For each term of the mean, its value at each node that has one. A covariate of categories
    /// gives a term of 0 and 1 for each but the commonest.
    pub covariates: Vec<Vec<Option<f64>>>,
    /// The names of those terms, as `traffic` or `cover=forest`.
    pub terms: Vec<String>,
    /// The columns that [`NodeColumns::numbers`] names.
    pub numbers: Vec<Numbers>,
    /// The columns that [`NodeColumns::texts`] names, by node.
    pub texts: Vec<Vec<Option<String>>>,
    /// Those of [`NodeColumns::categorical`] that name the labels or a covariate.
    pub categorical: Vec<String>,
    /// The columns that were left out.
    pub ignored: Vec<String>,
    /// The choices that the reader made.
    pub notes: Vec<String>,
    /// What is in doubt.
    pub warnings: Vec<String>,
}

/// A further column of numbers, in which NaN is a missing one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Numbers {
    /// Its heading, or its number.
    pub name: String,
    /// The number beside each of [`Labels::values`].
    pub by_label: Vec<f64>,
    /// The mean over the rows of each node.
    pub by_node: Vec<f64>,
}

impl Network {
    /// Reads labels, and perhaps further columns, from rows that each name a node. An empty or `NA`
    /// value is no label.
    ///
    /// # Errors
    /// If the table cannot be read or is ambiguous, a node is unknown, a value is no finite number
    /// or looks like a code for "missing", or the rows of one node disagree.
    pub fn read_labels(
        &self,
        source: impl Into<Source>,
        columns: &NodeColumns,
    ) -> Result<Labels, ReadError> {
        let mut sheet = Sheet::new(self, source.into(), columns, true)?;
        let (table, column) = (sheet.table.clone(), sheet.value_column()?);
        let (labels, classes) = match sheet.values(column)? {
            Values::Numbers(numbers) => (numbers, Vec::new()),
            Values::Categories(texts) => {
                let classes = Vec::from_iter(BTreeSet::from_iter(texts.iter().flatten().cloned()));
                let place = |text: &Option<String>| {
                    Some(classes.binary_search(text.as_ref()?).ok()? as f64)
                };
                (texts.iter().map(place).collect(), classes)
            }
        };
        let mut places = Vec::from_iter((0..labels.len()).filter(|&k| labels[k].is_some()));
        sheet.check_repeats(&places, column)?;
        let label = |k: usize| labels[k].unwrap_or(f64::NAN);
        places.sort_by(|&a, &b| {
            (sheet.nodes[a].cmp(&sheet.nodes[b])).then(label(a).total_cmp(&label(b)))
        });
        let values = Vec::from_iter(places.iter().map(|&k| (sheet.nodes[k], label(k))));

        let used = [sheet.named()?, vec![column]].concat();
        let ignored = Vec::from_iter(
            sheet
                .others()
                .filter(|k| !used.contains(k))
                .map(|k| table.name(k)),
        );
        if table.width() > 2 {
            let ignored = ignored
                .first()
                .map(|_| format!("; ignored: {}", listing(&ignored)));
            let (nodes, labels) = (table.label(sheet.node_column), quote(&table.name(column)));
            let ignored = ignored.unwrap_or_default();
            sheet.notes.push(format!(
                "the nodes are in {nodes}, and their labels in {labels}{ignored}"
            ));
        }
        sheet.note_gaps(column, labels.len() - places.len());
        let mut numbers = Vec::new();
        for name in &columns.numbers {
            numbers.push(sheet.further_numbers(table.column(name)?, &places)?);
        }
        let covariates = columns.covariates.iter().map(|name| table.column(name));
        let texts = columns.texts.iter().map(|name| {
            let column = table.column(name)?;
            sheet.by_node(column, sheet.texts(column))
        });
        let texts = texts.collect::<Result<_, _>>()?;
        let covariates = covariates.collect::<Result<Vec<_>, _>>()?;
        let (terms, covariates) = sheet.covariates(&covariates, &values)?.into_iter().unzip();
        Ok(Labels {
            texts,
            terms,
            covariates,
            column: table.name(column),
            categorical: sheet.categorical,
            notes: sheet.notes,
            warnings: sheet.warnings,
            values,
            classes,
            numbers,
            ignored,
        })
    }

    /// Adds to `labels` the covariates in a table of their own: those that `columns` names, or else
    /// all columns beside the nodes.
    ///
    /// # Errors
    /// As [`read_labels`](Self::read_labels).
    pub fn read_covariates(
        &self,
        source: impl Into<Source>,
        columns: &NodeColumns,
        labels: &mut Labels,
    ) -> Result<(), ReadError> {
        let mut sheet = Sheet::new(self, source.into(), columns, false)?;
        let named = sheet.named()?;
        let wanted = if named.is_empty() {
            sheet.others().collect()
        } else {
            named
        };
        for (term, values) in sheet.covariates(&wanted, &labels.values)? {
            labels.terms.push(term);
            labels.covariates.push(values);
        }
        labels.categorical.append(&mut sheet.categorical);
        labels.notes.append(&mut sheet.notes);
        labels.warnings.append(&mut sheet.warnings);
        Ok(())
    }
}

impl Sheet<'_> {
    /// The column that the user or the header names as that of the values.
    pub(super) fn named_values(&self) -> Result<Option<usize>, ReadError> {
        match &self.request.value {
            Some(name) => self.table.column(name).map(Some),
            None => self.table.headed("value"),
        }
    }

    /// The columns with numbers, apart from the nodes and from the ids of rows.
    pub(super) fn numeric_columns(&self) -> Vec<usize> {
        let is_id =
            |k: usize| ["id", "row", "no", "fid"].contains(&&*self.table.heading(k).to_lowercase());
        let is_numeric = |&k: &usize| !is_id(k) && self.cells(k).any(|cell| is_numeric(&cell));
        self.others().filter(is_numeric).collect()
    }

    /// The named column, or else the only one of numbers, or else the only one.
    pub(super) fn value_column(&self) -> Result<usize, ReadError> {
        let table = &self.table;
        let mut taken = self
            .named()?
            .split_off(usize::from(self.request.value.is_some()));
        let filtered = self
            .request
            .filters
            .iter()
            .filter_map(|filter| table.column(filter.split_once('=')?.0).ok());
        let is_free = |k: &usize| !taken.contains(k) && !filtered.clone().any(|other| other == *k);
        let numeric = Vec::from_iter(self.numeric_columns().into_iter().filter(is_free));
        let free = if numeric.is_empty() {
            self.others().filter(is_free).collect()
        } else {
            numeric
        };
        taken.push(self.node_column);
        let message = match (self.named_values()?, &free[..]) {
            (Some(column), _) if taken.contains(&column) => {
                format!(
                    "{} cannot hold both the values and the nodes or a covariate",
                    table.label(column)
                )
            }
            (Some(column), _) | (None, &[column]) => return Ok(column),
            (None, []) => {
                "no column is left for the values; give rows of a node and its value".into()
            }
            (None, several) => format!(
                "the columns {} could each hold the values; choose one with `column` (--column)",
                listing(several.iter().map(|&k| table.name(k)))
            ),
        };
        Err(table.error(message))
    }

    pub(super) fn note_gaps(&mut self, column: usize, gaps: usize) {
        if gaps > 0 {
            let (column, rows) = (self.table.label(column), self.rows.len());
            self.notes
                .push(format!("{column} holds no label in {gaps} of {rows} rows"));
        }
    }

    /// `places` are those of the rows with a label.
    fn further_numbers(&mut self, column: usize, places: &[usize]) -> Result<Numbers, ReadError> {
        let numbers = self.numbers(column)?;
        let mut sums = vec![(0.0, 0.0); self.network.graph.node_count()];
        for (&node, number) in self.nodes.iter().zip(&numbers) {
            number.inspect(|number| sums[node] = (sums[node].0 + number, sums[node].1 + 1.0));
        }
        Ok(Numbers {
            name: self.table.name(column),
            by_label: places
                .iter()
                .map(|&k| numbers[k].unwrap_or(f64::NAN))
                .collect(),
            by_node: sums.into_iter().map(|(sum, count)| sum / count).collect(),
        })
    }

    /// The terms that these `columns` give, for these `labels`.
    fn covariates(
        &mut self,
        columns: &[usize],
        labels: &[(usize, f64)],
    ) -> Result<Vec<Term>, ReadError> {
        let mut terms = Vec::new();
        for &column in columns {
            let name = self.table.name(column);
            match self.values(column)? {
                Values::Numbers(numbers) => terms.push((name, self.by_node(column, numbers)?)),
                Values::Categories(texts) => {
                    let texts = self.by_node(column, texts)?;
                    terms.extend(self.indicators(&name, &texts, labels)?);
                }
            }
        }
        Ok(terms)
    }

    /// A term for each category but the commonest, with which the rare ones count too.
    fn indicators(
        &mut self,
        name: &str,
        texts: &[Option<String>],
        labels: &[(usize, f64)],
    ) -> Result<Vec<Term>, ReadError> {
        let mut counts = BTreeMap::from_iter(texts.iter().flatten().map(|text| (text, 0)));
        for rows in labels.chunk_by(|a, b| a.0 == b.0) {
            texts[rows[0].0]
                .iter()
                .for_each(|text| *counts.entry(text).or_default() += 1);
        }
        let commonest = counts
            .iter()
            .rev()
            .max_by_key(|level| level.1)
            .map(|level| *level.0);
        let others = counts.iter().filter(|level| Some(*level.0) != commonest);
        let (common, rare): (Vec<_>, Vec<_>) =
            others.partition(|level| *level.1 >= FEWEST_IN_CATEGORY);
        let Some(commonest) = commonest.filter(|_| !common.is_empty()) else {
            return Err(self.table.error(format!(
                "the covariate {} needs two categories with at least {FEWEST_IN_CATEGORY} labelled nodes each",
                quote(name)
            )));
        };
        if !rare.is_empty() {
            self.warnings.push(format!(
                "in the covariate {}, too few nodes of {} have a label, so they count as {}",
                quote(name),
                listing(rare.iter().map(|level| level.0)),
                quote(commonest)
            ));
        }
        let term = |(&level, _): (&&String, _)| {
            let value = |text: &Option<String>| text.as_ref().map(|text| f64::from(text == level));
            (format!("{name}={level}"), texts.iter().map(value).collect())
        };
        Ok(common.into_iter().map(term).collect())
    }
}
