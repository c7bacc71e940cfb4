//! The labels by node, with orthonormal covariates, before any likelihood is chosen.

use crate::error::{FitError, Result};
use crate::labels::{Covariate, Labels};
use crate::statistics::{Units, mean, rms};
use crate::support::Support;
use faer::Mat;
use gpcurves_graphs::Graph;

/// Labelled nodes beyond the terms of the mean. One is left out, and Student's t needs three
/// degrees of freedom to have a variance.
const SPARE_NODES: usize = 4;
/// A column is collinear if this share of its spread is all that the earlier ones leave: about the
/// rounding of a table with six digits.
const COLLINEAR: f64 = 1e-5;
/// Repeats are copies if this share of them equal another exactly. Even ratings on a scale of five
/// agree less often.
const COPIED_SHARE: f64 = 0.9;

/// Validated labels.
pub(crate) struct Data<'a> {
    /// All that is known about the nodes. Its labels may be more than those here.
    pub labels: &'a Labels,
    pub support: &'a Support,
    /// The labelled nodes, in rising order.
    pub nodes: Vec<usize>,
    /// The labels at each, in rising order.
    pub values: Vec<Vec<f64>>,
    /// X at every node of the graph: a constant, then the covariates, orthonormal on `nodes`.
    pub design: Mat<f64>,
    /// Maps the coefficients of `design` to those of 1 and the standardised covariates.
    mixing: Mat<f64>,
    pub covariates: Vec<&'a Covariate>,
    pub covariate_units: Vec<Units>,
    /// Errors are kept in units of this spread, so that their squares neither overflow nor vanish.
    pub units: Units,
    /// Whether no other node of its component has a label, for each node.
    pub unreached: Vec<bool>,
    /// The labels that were dropped as copies.
    pub copies: usize,
}

impl<'a> Data<'a> {
    /// `values` are some of `labels`, which have passed their check on `graph`.
    pub fn new(
        values: &[(usize, f64)],
        labels: &'a Labels,
        support: &'a Support,
        graph: &Graph,
    ) -> Result<Self> {
        Self::with(
            values,
            labels,
            support,
            graph,
            labels.covariates.iter().collect(),
        )
    }

    /// As [`new`](Self::new), but without the covariates whose effect these labels cannot tell, as
    /// when they miss a rare category.
    pub fn of_part(
        values: &[(usize, f64)],
        labels: &'a Labels,
        support: &'a Support,
        graph: &Graph,
    ) -> Result<Self> {
        let mut covariates = Vec::from_iter(&labels.covariates);
        loop {
            match Self::with(values, labels, support, graph, covariates.clone()) {
                Err(
                    FitError::CollinearCovariate { name, .. }
                    | FitError::LoneCovariate { name, .. },
                ) => {
                    covariates.retain(|covariate| covariate.name != name);
                }
                other => return other,
            }
        }
    }

    fn with(
        values: &[(usize, f64)],
        labels: &'a Labels,
        support: &'a Support,
        graph: &Graph,
        covariates: Vec<&'a Covariate>,
    ) -> Result<Self> {
        let (values, copies) = without_copies(values);
        let groups: Vec<_> = values.chunk_by(|a, b| a.0 == b.0).collect();
        let (found, needed) = (groups.len(), Self::fewest(labels));
        if found < needed {
            return Err(FitError::TooFewLabels { found, needed });
        }
        let only_values = |group: &[(usize, f64)]| Vec::from_iter(group.iter().map(|own| own.1));
        let mut units = Units::of(&only_values(&values));
        if units.spread == 0.0 {
            return Err(FitError::ConstantLabels(labels.text(values[0].1)));
        }
        if !support.classes.is_empty() {
            units.spread = 1.0;
        }
        let (nodes, terms) = (
            Vec::from_iter(groups.iter().map(|group| group[0].0)),
            1 + covariates.len(),
        );
        let mut data = Self {
            labels,
            support,
            values: groups.into_iter().map(only_values).collect(),
            design: Mat::ones(graph.node_count(), terms),
            mixing: Mat::identity(terms, terms),
            covariates,
            covariate_units: Vec::new(),
            units,
            unreached: unreached(graph, &nodes),
            nodes,
            copies,
        };
        data.add_covariates()?;
        Ok(data)
    }

    /// The fewest labelled nodes that can be fitted.
    pub fn fewest(labels: &Labels) -> usize {
        1 + labels.covariates.len() + SPARE_NODES
    }

    /// Gram–Schmidt, with the mean over the labelled nodes as the inner product.
    fn add_covariates(&mut self) -> Result<()> {
        let labels = self.labels;
        let count = self.nodes.len() as f64;
        let mut leverages = vec![1.0 / count; self.nodes.len()];
        let mut unexplained =
            Vec::from_iter((0..self.nodes.len()).map(|i| self.units.standard(self.label(i))));
        self.project_out(0, &mut unexplained);
        for (k, covariate) in (1..).zip(self.covariates.clone()) {
            let name = covariate.name.clone();
            let units = Units::of(&self.gather(&covariate.values));
            let mut column = Vec::from_iter(covariate.values.iter().map(|&x| units.standard(x)));
            let mut others = Vec::new();
            for j in 0..k {
                let earlier = self.design.col_as_slice(j);
                let overlap = mean(self.nodes.iter().map(|&i| earlier[i] * column[i]));
                (column.iter_mut().zip(earlier)).for_each(|(x, e)| *x -= overlap * e);
                (0..k).for_each(|i| self.mixing[(i, k)] -= overlap * self.mixing[(i, j)]);
                if j > 0 && overlap.abs() > COLLINEAR {
                    others.push(self.covariates[j - 1].name.as_str());
                }
            }
            let left = rms(self.gather(&column));
            if units.spread == 0.0 || left < COLLINEAR {
                let others = match others.is_empty() {
                    true => "a constant".into(),
                    false => others.join(" and "),
                };
                return Err(FitError::CollinearCovariate { name, others });
            }
            (0..column.len()).for_each(|i| self.design[(i, k)] = column[i] / left);
            (0..=k).for_each(|i| self.mixing[(i, k)] /= left);
            self.covariate_units.push(units);
            for (leverage, &node) in leverages.iter_mut().zip(&self.nodes) {
                *leverage += self.design[(node, k)].powi(2) / count;
                if *leverage > 1.0 - COLLINEAR {
                    let node = labels.name(node);
                    return Err(FitError::LoneCovariate { name, node });
                }
            }
            self.project_out(k, &mut unexplained);
        }
        match rms(unexplained) < COLLINEAR && self.total() == self.nodes.len() && self.terms() > 1 {
            true => Err(FitError::ExactCovariates),
            false => Ok(()),
        }
    }

    fn gather(&self, values: &[f64]) -> Vec<f64> {
        self.nodes.iter().map(|&node| values[node]).collect()
    }

    fn project_out(&self, term: usize, values: &mut [f64]) {
        let column = self.gather(self.design.col_as_slice(term));
        let overlap = mean(column.iter().zip(&*values).map(|(x, y)| x * y));
        (values.iter_mut().zip(column)).for_each(|(y, x)| *y -= overlap * x);
    }

    /// The number of labels.
    pub fn total(&self) -> usize {
        self.values.iter().map(Vec::len).sum()
    }

    /// The number of labels at the ith labelled node.
    pub fn repeats(&self, i: usize) -> f64 {
        self.values[i].len() as f64
    }

    /// The exposure or the trials of all its labels together.
    pub fn total_size(&self, i: usize) -> f64 {
        self.repeats(i) * self.labels.size(self.nodes[i])
    }

    /// Its mean label, or its commonest class.
    pub fn label(&self, i: usize) -> f64 {
        let commonest = self.values[i]
            .chunk_by(|a, b| a == b)
            .max_by_key(|run| run.len());
        match commonest {
            Some(run) if !self.support.classes.is_empty() => run[0],
            _ => Units::of(&self.values[i]).centre,
        }
    }

    /// The mean of `score` over its labels.
    pub fn mean_over(&self, i: usize, score: impl Fn(f64) -> f64) -> f64 {
        mean(self.values[i].iter().map(|&label| score(label)))
    }

    /// The number of terms in the mean.
    pub fn terms(&self) -> usize {
        self.design.ncols()
    }

    /// The candidates without a label, in rising order. `None` is every node that can be predicted.
    pub fn unlabelled(&self, candidates: Option<&[usize]>) -> Vec<usize> {
        let mut is_open = vec![candidates.is_none(); self.design.nrows()];
        (candidates.into_iter().flatten()).for_each(|&node| is_open[node] = true);
        self.nodes.iter().for_each(|&node| is_open[node] = false);
        (0..is_open.len())
            .filter(|&node| is_open[node] && self.labels.is_complete(node))
            .collect()
    }

    /// Maps the coefficients of `design` to the mean where all covariates are 0, and to the slope in
    /// each standardised covariate.
    pub fn mixing_from_zero(&self) -> Mat<f64> {
        let mut shift = Mat::identity(self.terms(), self.terms());
        (1..)
            .zip(&self.covariate_units)
            .for_each(|(k, units)| shift[(0, k)] = units.standard(0.0));
        shift * &self.mixing
    }

    /// X at `nodes`.
    pub fn design_at(&self, nodes: &[usize]) -> Mat<f64> {
        Mat::from_fn(nodes.len(), self.terms(), |i, k| self.design[(nodes[i], k)])
    }
}

fn unreached(graph: &Graph, labelled: &[usize]) -> Vec<bool> {
    let is_labelled = |node: &u32| labelled.binary_search(&(*node as usize)).is_ok();
    let mut unreached = vec![false; graph.node_count()];
    for nodes in graph.components() {
        let labels = nodes.iter().filter(|node| is_labelled(node)).count();
        for node in &nodes {
            unreached[*node as usize] = labels == usize::from(is_labelled(node));
        }
    }
    unreached
}

/// The labels in order, and how many were dropped. If nearly all repeats are equal, they are
/// copies of a row: taken as measurements, they would prove that there is no noise.
fn without_copies(values: &[(usize, f64)]) -> (Vec<(usize, f64)>, usize) {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let repeats = || sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    let equal = repeats().filter(|pair| pair[0].1 == pair[1].1).count();
    if equal as f64 >= COPIED_SHARE * repeats().count() as f64 {
        sorted.dedup();
    }
    let copies = values.len() - sorted.len();
    (sorted, copies)
}
