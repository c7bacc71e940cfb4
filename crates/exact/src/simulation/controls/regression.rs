//! Chooses control variates and their coefficients from the pilots.

use super::Controls;
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

/// The most folds in the cross-validation.
const FOLDS: usize = 16;
/// With fewer graphs than this, nothing is fitted.
const FEWEST_GROUPS: usize = 8;

/// One data set of a pilot. Those of one group share a graph.
pub(crate) struct Observation {
    pub group: usize,
    pub error: f64,
    pub controls: Controls,
}

/// The coefficients, and the variance that they leave in an estimate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fit {
    pub coefficients: Controls,
    /// The variance that data sets on one graph share.
    pub between: f64,
    /// The variance of a data set, given its graph.
    pub within: f64,
    /// What voids would add to that without their stratum. A fit leaves it to the caller.
    pub of_voids: f64,
}

/// Adds controls one at a time, for as long as they clearly help on graphs left out of the fit.
/// `data` is ordered by group, and groups are numbered from 0.
pub(crate) fn fit(data: &[Observation]) -> Fit {
    let groups = data.last().map_or(0, |last| last.group + 1);
    let table = Table::new(data, groups.min(FOLDS));
    let square = |residuals: &[f64]| residuals.iter().map(|r| r * r).sum::<f64>();
    let mut chosen = vec![INTERCEPT];
    let mut residuals = table.validate(&chosen).unwrap_or_default();
    while groups >= FEWEST_GROUPS && 4 * chosen.len() <= data.len() {
        let trials = (FIRST_CONTROL..table.scales.len())
            .filter(|k| !chosen.contains(k) && table.scales[*k].is_finite())
            .filter_map(|k| {
                let residuals = table.validate(&[&chosen[..], &[k]].concat())?;
                Some((square(&residuals), k, residuals))
            });
        let needed = square(&residuals) * (1.0 - 2.0 / data.len() as f64);
        match trials.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((left, control, better)) if left < needed => {
                chosen.push(control);
                residuals = better;
            }
            _ => break,
        }
    }
    let mut coefficients = Controls::default();
    let fitted = table.solve(&chosen, None).unwrap_or_default();
    for (k, coefficient) in (FIRST_CONTROL..).zip(coefficients.entries()) {
        if let Some((_, beta)) = chosen.iter().zip(&fitted).find(|&(&column, _)| column == k) {
            *coefficient = beta / table.scales[k];
        }
    }

    // Choosing the best of many controls flatters even a cross-validated variance.
    let optimism = 1.0 + 2.0 * (chosen.len() - 1) as f64 / data.len() as f64;
    let total = optimism * square(&residuals) / data.len() as f64;
    let siblings = (1..residuals.len()).filter(|&i| data[i].group == data[i - 1].group);
    let products: Vec<f64> = siblings.map(|i| residuals[i] * residuals[i - 1]).collect();
    let between = match products.len() as f64 {
        0.0 => 0.0,
        pairs => (products.iter().sum::<f64>() / pairs)
            .max(0.5 * total / pairs.sqrt())
            .min(total),
    };
    Fit {
        coefficients,
        between,
        within: total - between,
        of_voids: 0.0,
    }
}

/// The columns of a row.
const INTERCEPT: usize = 0;
const RESPONSE: usize = 1;
const FIRST_CONTROL: usize = 2;

/// Standardised observations with their folds, and their Gram matrices.
struct Table {
    rows: Vec<(usize, Vec<f64>)>,
    scales: Vec<f64>,
    /// Of all the rows outside each fold, and of all the rows.
    outside: Vec<Mat<f64>>,
    whole: Mat<f64>,
}

impl Table {
    fn new(data: &[Observation], folds: usize) -> Self {
        let row = |one: &Observation| -> Vec<f64> {
            let mut controls = one.controls;
            let controls = controls.entries().map(|entry| *entry);
            [1.0, one.error].into_iter().chain(controls).collect()
        };
        let mut rows: Vec<_> = (data.iter().map(|one| (one.group % folds, row(one)))).collect();
        let (count, mut scales) = (data.len() as f64, vec![1.0; rows[0].1.len()]);
        for (k, scale) in scales.iter_mut().enumerate().skip(RESPONSE) {
            let column = || rows.iter().map(|(_, row)| row[k]);
            let mean = column().sum::<f64>() / count;
            let spread = (column().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
            // A control that the pilot saw only near one value, other than its mean, has rare
            // others. An infinite scale rules it out.
            *scale = match k {
                RESPONSE => 1.0,
                _ if spread > mean.abs() => spread,
                _ => f64::INFINITY,
            };
            for (_, row) in &mut rows {
                row[k] = (row[k] - mean) / *scale;
            }
        }
        let mut grams = vec![Mat::<f64>::zeros(scales.len(), scales.len()); folds];
        for (fold, row) in &rows {
            for (j, factor) in row.iter().enumerate() {
                let column = grams[*fold].col_as_slice_mut(j).iter_mut().zip(row);
                column.for_each(|(sum, value)| *sum += factor * value);
            }
        }
        let sum = |without: Option<usize>| {
            let mut sum = Mat::zeros(scales.len(), scales.len());
            for fold in (0..folds).filter(|&fold| Some(fold) != without) {
                sum += &grams[fold];
            }
            sum
        };
        Self {
            outside: (0..folds).map(Some).map(sum).collect(),
            whole: sum(None),
            rows,
            scales,
        }
    }

    /// Least squares on all folds but one, or `None` if the columns are all but dependent there.
    fn solve(&self, columns: &[usize], without: Option<usize>) -> Option<Vec<f64>> {
        let sums = without.map_or(&self.whole, |fold| &self.outside[fold]);
        let entry = |i: usize, j: usize| sums[(i, j)];
        let size = columns.len();
        let gram = Mat::from_fn(size, size, |i, j| entry(columns[i], columns[j]));
        let factor = gram.llt(Side::Lower).ok()?;
        if (0..size).any(|i| factor.L()[(i, i)].powi(2) < 1e-3 * self.rows.len() as f64) {
            return None;
        }
        let solution = factor.solve(Mat::from_fn(size, 1, |i, _| entry(columns[i], RESPONSE)));
        Some(solution.col_as_slice(0).to_vec())
    }

    /// Each observation's residual under the fit to the other folds.
    fn validate(&self, columns: &[usize]) -> Option<Vec<f64>> {
        let fits = (0..self.outside.len()).map(|fold| self.solve(columns, Some(fold)));
        let fits = fits.collect::<Option<Vec<_>>>()?;
        let residual = |(fold, row): &(usize, Vec<f64>)| {
            let terms = columns.iter().zip(&fits[*fold]);
            row[RESPONSE] - terms.map(|(&k, beta)| beta * row[k]).sum::<f64>()
        };
        Some(self.rows.iter().map(residual).collect())
    }
}
