//! The labels as the algebra needs them: one mean a node, unit variance, orthonormal covariates.

use crate::error::{FitError, Result};
use crate::labels::Labels;
use crate::statistics::{mean, rms};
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
/// The most variance, in standard units, of the function in a component without a label: that of
/// guessing one label by another. A kernel of long range gives each component a level of its own, and
/// the labels cannot tell how far those lie apart, since the constant mean absorbs theirs.
pub(crate) const UNREACHED_VARIANCE: f64 = 2.0;

/// The map from a quantity to one of mean 0 and variance 1.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    pub centre: f64,
    pub spread: f64,
}

impl Units {
    /// The spread is 0 only if all values are equal.
    fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let centre = values[0]
            + values
                .iter()
                .map(|x| x / count - values[0] / count)
                .sum::<f64>();
        let spread = rms(values.iter().map(|x| (x - centre) / count)) * count;
        Self { centre, spread }
    }

    fn of_labels(labels: &[(usize, f64)]) -> Self {
        Self::of(&Vec::from_iter(labels.iter().map(|label| label.1)))
    }

    fn standard(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    pub fn restore(self, standard: f64) -> f64 {
        self.centre + self.spread * standard
    }
}

/// Validated labels in standard units.
#[derive(Clone)]
pub(crate) struct Data {
    /// The labelled nodes, in rising order.
    pub nodes: Vec<usize>,
    /// The number of labels at each.
    pub repeats: Vec<u32>,
    /// The mean label at each, in the labels' own units.
    pub labels: Vec<f64>,
    /// The same in standard units.
    pub means: Vec<f64>,
    /// The summed squares of each node's labels about their mean.
    pub scatter: Vec<f64>,
    /// X at every node of the graph: a constant, then the covariates, orthonormal on `nodes`.
    pub design: Mat<f64>,
    /// Maps the coefficients of `design` to those of 1 and the standardised covariates.
    mixing: Mat<f64>,
    pub covariate_units: Vec<Units>,
    pub units: Units,
    /// The noise variance, if it is fixed.
    pub noise: Option<f64>,
    /// The labels that were dropped as copies.
    pub copies: usize,
}

impl Data {
    /// `values` are some of `labels`, which have passed their check on a graph of `size` nodes.
    pub fn new(
        values: &[(usize, f64)],
        labels: &Labels,
        size: usize,
        noise: Option<f64>,
    ) -> Result<Self> {
        let (values, copies) = without_copies(values);
        let groups: Vec<_> = values.chunk_by(|a, b| a.0 == b.0).collect();
        let (found, needed) = (groups.len(), Self::fewest(labels));
        if found < needed {
            return Err(FitError::TooFewLabels { found, needed });
        }
        let units = Units::of_labels(&values);
        if units.spread == 0.0 {
            return Err(FitError::ConstantLabels(values[0].1));
        }
        let noise = noise.map(|noise| (noise.sqrt() / units.spread).powi(2));
        if noise.is_some_and(|noise| !(1e-9..=1e3).contains(&noise)) {
            return Err(FitError::Input(format!(
                "the noise is a variance in the labels' own units, from 1e-9 to 1000 times \
                 theirs, which is {:.3e}",
                units.spread.powi(2)
            )));
        }
        let standard = |label: &(usize, f64)| units.standard(label.1);
        let means = Vec::from_iter(groups.iter().map(|group| mean(group.iter().map(standard))));
        let scatter = (groups.iter().zip(&means))
            .map(|(group, mean)| group.iter().map(|y| (standard(y) - mean).powi(2)).sum());
        let terms = 1 + labels.covariates.len();
        let mut data = Self {
            nodes: groups.iter().map(|group| group[0].0).collect(),
            repeats: groups.iter().map(|group| group.len() as u32).collect(),
            labels: groups
                .iter()
                .map(|group| Units::of_labels(group).centre)
                .collect(),
            scatter: scatter.collect(),
            means,
            design: Mat::ones(size, terms),
            mixing: Mat::identity(terms, terms),
            covariate_units: Vec::new(),
            units,
            noise,
            copies,
        };
        data.add_covariates(labels)?;
        Ok(data)
    }

    /// The fewest labelled nodes that can be fitted.
    pub fn fewest(labels: &Labels) -> usize {
        1 + labels.covariates.len() + SPARE_NODES
    }

    /// Gram–Schmidt, with the mean over the labelled nodes as the inner product.
    fn add_covariates(&mut self, labels: &Labels) -> Result<()> {
        let count = self.nodes.len() as f64;
        let mut leverages = vec![1.0 / count; self.nodes.len()];
        let mut unexplained = self.means.clone();
        self.project_out(0, &mut unexplained);
        for (k, covariate) in (1..).zip(&labels.covariates) {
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
                    others.push(labels.covariates[j - 1].name.as_str());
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
        match rms(unexplained) < COLLINEAR && self.total() == self.nodes.len() {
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
        self.repeats.iter().map(|&count| count as usize).sum()
    }

    /// The number of terms in the mean.
    pub fn terms(&self) -> usize {
        self.design.ncols()
    }

    /// The candidates without a label, in rising order. `None` is every node.
    pub fn unlabelled(&self, candidates: Option<&[usize]>) -> Vec<usize> {
        let mut is_open = vec![candidates.is_none(); self.design.nrows()];
        (candidates.into_iter().flatten()).for_each(|&node| is_open[node] = true);
        self.nodes.iter().for_each(|&node| is_open[node] = false);
        (0..is_open.len()).filter(|&node| is_open[node]).collect()
    }

    /// Whether each node lies in a component without a label.
    pub fn unreached(&self, graph: &Graph) -> Vec<bool> {
        let is_labelled = |node: &u32| self.nodes.binary_search(&(*node as usize)).is_ok();
        let mut unreached = vec![false; graph.node_count()];
        for nodes in graph.components() {
            if !nodes.iter().any(is_labelled) {
                nodes
                    .iter()
                    .for_each(|&node| unreached[node as usize] = true);
            }
        }
        unreached
    }

    /// The mean squared error of the labels of the ith labelled node, if their mean has `residual`.
    pub fn squared_error(&self, i: usize, residual: f64) -> f64 {
        residual * residual + self.scatter[i] / f64::from(self.repeats[i])
    }

    /// Its mean over the labelled nodes.
    pub fn mean_squared_error(&self, residuals: impl Iterator<Item = f64>) -> f64 {
        mean(
            residuals
                .enumerate()
                .map(|(i, residual)| self.squared_error(i, residual)),
        )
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

    /// X at the labelled nodes, and then the column of their mean labels.
    pub fn columns(&self) -> Mat<f64> {
        let mut columns = self.design_at(&self.nodes);
        columns.resize_with(self.nodes.len(), self.terms() + 1, |i, _| self.means[i]);
        columns
    }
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
