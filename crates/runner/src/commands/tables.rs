//! Labels, covariates and lists of nodes, from files or from tables in memory.

use super::reading::report;
use crate::Error;
use crate::labelled::{self, Covariate, Labels};
use clap::Args;
use gpcurves_files::{Network, NodeColumns, Numbers, ReadError, Source, Table};
use serde::Deserialize;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Inputs from memory. Each stands in for the file of its option.
#[derive(Default)]
pub struct Given {
    /// The graph.
    pub graph: Option<Arc<Network>>,
    /// The nodes that have examples.
    pub observed: Option<Table>,
    /// The nodes that can be labelled.
    pub candidates: Option<Table>,
    /// The labels.
    pub labels: Option<Table>,
    /// Tables of further covariates, each with its column of nodes if that is known.
    pub covariates: Vec<(Table, Option<String>)>,
}

/// A table, and what stands for it in messages: its path, or its option.
struct Input {
    source: Source,
    name: PathBuf,
}

impl Input {
    fn of(option: &str, path: Option<&Path>, given: Option<Table>) -> Option<Self> {
        let in_memory = given.map(|table| Self::in_memory(option, table));
        in_memory.or(path.map(|path| Self {
            source: path.into(),
            name: path.into(),
        }))
    }

    fn in_memory(option: &str, table: Table) -> Self {
        Self {
            source: Source::Memory(table.into()),
            name: format!("`{option}`").into(),
        }
    }

    fn read<T>(&self, read: impl FnOnce(Source) -> Result<T, ReadError>) -> Result<T, Error> {
        read(self.source.clone()).map_err(|error| match error.path() {
            Some(_) => error.into(),
            None => Error::input(format!("{}: {error}", self.name.display())),
        })
    }
}

#[derive(Args, Debug, Deserialize)]
#[command(next_help_heading = "Reading tables of nodes")]
pub(super) struct Tables {
    /// The column that names the nodes, by heading or by number from 1
    #[arg(long, value_name = "NAME")]
    node_column: Option<String>,
    /// The column of the values. A row without one is no label
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Keep only these rows of the labels or the observed nodes; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    filters: Vec<String>,
    /// A code for "no value" among labels and covariates; may be repeated
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    missing_value: Vec<String>,
}

impl Tables {
    fn columns(&self) -> NodeColumns {
        let mut columns = NodeColumns::default();
        columns.node.clone_from(&self.node_column);
        columns.value.clone_from(&self.column);
        columns.filters.clone_from(&self.filters);
        columns.missing_values.clone_from(&self.missing_value);
        columns
    }

    /// The number of examples at each node: as given, or else from the file at `path`.
    pub(super) fn observed(
        &self,
        network: &Network,
        path: Option<&Path>,
        given: &mut Given,
    ) -> Result<Option<Vec<u32>>, Error> {
        let Some(input) = Input::of("observed", path, given.observed.take()) else {
            return match self.filters.is_empty() {
                true => Ok(None),
                false => Err(Error::input("--where needs a table in --observed")),
            };
        };
        let list = input.read(|source| network.read_node_list(source, &self.columns()))?;
        report(&input.name, &list.notes, &[]);
        Ok(Some(list.counts))
    }

    /// The nodes that are given, or else in the file at `path`, whether they have a value or not.
    pub(super) fn candidates(
        &self,
        network: &Network,
        path: Option<&Path>,
        given: &mut Given,
    ) -> Result<Option<Vec<usize>>, Error> {
        let input = Input::of("candidates", path, given.candidates.take());
        let read =
            |input: Input| input.read(|source| network.read_candidates(source, &self.columns()));
        input.map(read).transpose()
    }
}

// The table of labels, and which of its columns go with them.
#[derive(Args, Debug, Deserialize)]
pub(super) struct LabelTable {
    /// A table of nodes and their values; an empty or NA value means "not labelled"
    #[arg(long, required = true, value_name = "FILE", display_order = 0)]
    pub(super) labels: Option<PathBuf>,
    /// Columns that enter the mean; they need a value at each labelled node and candidate
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    covariates: Vec<String>,
    /// For counts: the column of the population, area or time that each is out of
    #[arg(long, value_name = "COLUMN")]
    exposure: Option<String>,
    /// For successes: the column of the numbers of trials [default: 1 each]
    #[arg(long, value_name = "COLUMN")]
    trials: Option<String>,
    /// For estimates: the column of their known standard errors
    #[arg(long, value_name = "COLUMN")]
    std_error: Option<String>,
    /// Columns whose numbers are categories
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categorical: Vec<String>,
    /// The rows of one node are repeats, whatever other columns say
    #[arg(long)]
    pool: bool,
    /// A value that looks like a code for "no value", but is none; may be repeated
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    keep_value: Vec<String>,
}

// The columns of that table which only the reports of `fit` use.
#[derive(Args, Debug, Default, Deserialize)]
pub(super) struct Places {
    /// Give the mean over each group of nodes that this column names
    #[arg(long, value_name = "COLUMN")]
    groups: Option<String>,
    /// The two columns that place the nodes on the map [default: by their distances]
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    positions: Vec<String>,
}

impl LabelTable {
    /// The labels with their covariates, and the name of what they measure.
    pub(super) fn assemble(
        &self,
        network: &Network,
        tables: &Tables,
        places: &Places,
        given: &mut Given,
    ) -> Result<(Labels, String), Error> {
        if ![0, 2].contains(&places.positions.len()) {
            return Err(Error::input("--positions takes two columns, as in x,y"));
        }
        let input = Input::of("labels", self.labels.as_deref(), given.labels.take());
        let input = input.ok_or_else(|| Error::input("give the labels with --labels"))?;
        let mut columns = tables.columns();
        columns.covariates.clone_from(&self.covariates);
        columns.categorical.clone_from(&self.categorical);
        columns.kept_values.clone_from(&self.keep_value);
        columns.pool = self.pool;
        let sizes = [&self.exposure, &self.trials, &self.std_error]
            .into_iter()
            .flatten();
        columns
            .numbers
            .extend(sizes.chain(&places.positions).cloned());
        columns.texts.extend(places.groups.clone());
        let mut table = input.read(|source| network.read_labels(source, &columns))?;
        report(
            &input.name,
            &take(&mut table.notes),
            &take(&mut table.warnings),
        );

        let mut further = NodeColumns::default();
        further.missing_values = columns.missing_values;
        (further.kept_values, further.categorical) = (columns.kept_values, columns.categorical);
        for (covariates, node) in given.covariates.drain(..) {
            further.node = node;
            let input = Input::in_memory("covariates", covariates);
            input.read(|source| network.read_covariates(source, &further, &mut table))?;
            report(
                &input.name,
                &take(&mut table.notes),
                &take(&mut table.warnings),
            );
        }
        if let Some(name) = self
            .categorical
            .iter()
            .find(|name| !table.categorical.contains(name))
        {
            return Err(Error::input(format!(
                "--categorical {name}: that is neither the labels nor a covariate"
            )));
        }
        let (quantity, terms) = (table.column.clone(), table.terms.clone());
        let (mut numbers, groups) = (take(&mut table.numbers).into_iter(), table.texts.pop());
        let mut labels = labelled::from_table(network, table, &terms);
        let mut next = |name: &Option<String>| name.as_ref().and_then(|_| numbers.next());
        let [exposure, trials, errors] =
            [&self.exposure, &self.trials, &self.std_error].map(&mut next);
        labels.exposure = exposure.map(|column| pooled(&mut labels.values, column, summed));
        labels.trials = trials.map(|column| pooled(&mut labels.values, column, summed));
        labels.std_error = errors.map(|column| pooled(&mut labels.values, column, weighted));
        let mut axes = numbers.map(|column| Covariate::new(column.name, column.by_node));
        labels.positions = axes.next().zip(axes.next()).map(Into::into);
        labels.groups = groups.unwrap_or_default();
        Ok((labels, quantity))
    }
}

/// A label and the number beside it.
type Row = (f64, f64);

/// Counts add up, and so do their exposures or trials.
fn summed(a: Row, b: Row) -> Row {
    (a.0 + b.0, a.1 + b.1)
}

/// Estimates are weighted by their precisions.
fn weighted(a: Row, b: Row) -> Row {
    let norm = a.1.hypot(b.1).max(f64::MIN_POSITIVE);
    (a.0 + (a.1 / norm).powi(2) * (b.0 - a.0), a.1 / norm * b.1)
}

/// A fit takes one number of `column` for each node. So where the rows of a node have different
/// ones, they are joined into one label.
fn pooled(labels: &mut Vec<(usize, f64)>, column: Numbers, join: fn(Row, Row) -> Row) -> Covariate {
    let (rows, mut by_node) = (
        Vec::from_iter(take(labels).into_iter().zip(column.by_label)),
        column.by_node,
    );
    for rows in rows.chunk_by(|a, b| a.0.0 == b.0.0) {
        let ((node, first), number) = rows[0];
        if rows.iter().all(|row| row.1 == number) {
            labels.extend(rows.iter().map(|row| row.0));
            by_node[node] = number;
        } else {
            let joined = rows[1..]
                .iter()
                .map(|row| (row.0.1, row.1))
                .fold((first, number), join);
            labels.push((node, joined.0));
            by_node[node] = joined.1;
        }
    }
    Covariate::new(column.name, by_node)
}
