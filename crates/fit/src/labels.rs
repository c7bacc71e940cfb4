//! What is known about the nodes.

use crate::error::{FitError, Result};

/// A named column with a number for each node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Covariate {
    /// Its name in results and messages.
    pub name: String,
    /// A value for each node. NaN stands for a missing one.
    pub values: Vec<f64>,
}

impl Covariate {
    /// A covariate with a value for each node.
    pub fn new(name: impl Into<String>, values: Vec<f64>) -> Self {
        let name = name.into();
        Self { name, values }
    }
}

/// Labels, in any units, and what else is known about the nodes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// Nodes and their labels, in any order. A node may have several.
    pub values: Vec<(usize, f64)>,
    /// The names of the classes, if the labels are words. A label is then a place in this list.
    pub classes: Vec<String>,
    /// Columns that enter the mean linearly, beside a constant. They are needed at the labelled
    /// nodes and at the candidates, and other nodes that lack one get no prediction.
    pub covariates: Vec<Covariate>,
    /// For counts: the population, area or time that each node's count is out of.
    pub exposure: Option<Covariate>,
    /// For successes: each node's number of trials.
    pub trials: Option<Covariate>,
    /// For estimates: the known standard error of each node's label.
    pub std_error: Option<Covariate>,
    /// The group of each node, if means over groups are wanted.
    pub groups: Vec<Option<String>>,
    /// Where to draw each node.
    pub positions: Option<[Covariate; 2]>,
    /// The nodes that can be labelled, on which the error is measured. `None` is all that have
    /// every covariate.
    pub candidates: Option<Vec<usize>>,
    /// The name of each node, for messages. Without names they give its number.
    pub names: Vec<String>,
}

impl Labels {
    /// Labels without covariates, on a graph whose every node can be labelled.
    pub fn new(values: impl IntoIterator<Item = (usize, f64)>) -> Self {
        Self {
            values: values.into_iter().collect(),
            ..Self::default()
        }
    }

    /// The node's name, or else its number.
    pub fn name(&self, node: usize) -> String {
        (self.names.get(node).cloned()).unwrap_or_else(|| node.to_string())
    }

    /// A label as it was written: the name of its class, or else its number.
    pub fn text(&self, label: f64) -> String {
        (self.classes.get(label as usize).cloned()).unwrap_or_else(|| label.to_string())
    }

    /// The column of the exposures or of the trials.
    pub fn sizes(&self) -> Option<&Covariate> {
        self.exposure.as_ref().or(self.trials.as_ref())
    }

    /// The node's exposure or its trials, or else 1.
    pub(crate) fn size(&self, node: usize) -> f64 {
        self.sizes().map_or(1.0, |sizes| sizes.values[node])
    }

    /// Whether the node has every covariate, and so can be predicted.
    pub(crate) fn is_complete(&self, node: usize) -> bool {
        (self.covariates.iter()).all(|covariate| covariate.values[node].is_finite())
    }

    /// Checks that all that is needed is there, and belongs to a graph of `nodes` nodes.
    pub(crate) fn check(&self, nodes: usize) -> Result<()> {
        let labelled = self.values.iter().map(|label| label.0);
        let mut needed = Vec::from_iter(labelled.chain(self.candidates.iter().flatten().copied()));
        needed.sort_unstable();
        needed.dedup();
        if let Some(&node) = needed.iter().find(|&&node| node >= nodes) {
            return Err(FitError::UnknownNode { node, nodes });
        }
        if let Some(&(node, _)) = self.values.iter().find(|label| !label.1.is_finite()) {
            return Err(FitError::NotFinite(self.name(node)));
        }
        let columns = [&self.exposure, &self.trials, &self.std_error]
            .into_iter()
            .flatten();
        let columns = columns
            .chain(&self.covariates)
            .chain(self.positions.iter().flatten());
        let groups = (!self.groups.is_empty()).then_some(("of groups", self.groups.len()));
        let mut lengths =
            (columns.map(|column| (&column.name[..], column.values.len()))).chain(groups);
        if let Some((name, length)) = lengths.find(|column| column.1 != nodes) {
            return Err(FitError::Input(format!(
                "the column {name} has {length} values, but the graph has {nodes} nodes"
            )));
        }
        for Covariate { name, values } in &self.covariates {
            let mut missing = needed.iter().filter(|&&node| !values[node].is_finite());
            if let Some(&first) = missing.next() {
                return Err(FitError::MissingCovariate {
                    name: name.clone(),
                    count: 1 + missing.count(),
                    node: self.name(first),
                });
            }
        }
        // A node without a label may have no exposure or trials, and then has no events.
        self.check_column(&self.exposure, "an exposure above 0", |x, is_labelled| {
            x > 0.0 || x == 0.0 && !is_labelled
        })?;
        self.check_column(
            &self.trials,
            "a whole number of trials above 0",
            |x, is_labelled| x.fract() == 0.0 && x >= f64::from(is_labelled),
        )?;
        self.check_column(&self.std_error, "a standard error of 0 or more", |x, _| {
            x >= 0.0
        })
    }

    /// Checks that `column` has a value at each labelled node, and that all its values are valid.
    fn check_column(
        &self,
        column: &Option<Covariate>,
        rule: &str,
        is_valid: fn(f64, bool) -> bool,
    ) -> Result<()> {
        let Some(Covariate { name, values }) = column else {
            return Ok(());
        };
        let labelled = self.values.iter().map(|label| (label.0, true));
        let given = (0..values.len()).filter(|&node| !values[node].is_nan());
        let is_bad = |&(node, is_labelled): &(usize, bool)| {
            !(values[node].is_finite() && is_valid(values[node], is_labelled))
        };
        let Some((node, _)) = labelled.chain(given.map(|node| (node, false))).find(is_bad) else {
            return Ok(());
        };
        let value = Some(values[node]).filter(|value| !value.is_nan());
        Err(FitError::Input(format!(
            "a label needs {rule}, but the column {name} has {} at node {}",
            value.map_or("none".into(), |value| value.to_string()),
            self.name(node)
        )))
    }
}
