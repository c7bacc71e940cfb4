//! Chooses control variates and their coefficients from the pilots.

use super::draw::CONTROLS;
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

/// The most folds in the cross-validation.
const FOLDS: usize = 16;
/// With fewer graphs than this, nothing is fitted.
const FEWEST_GROUPS: usize = 8;

pub(super) type Coefficients = [f64; CONTROLS];

/// One data set of a pilot. Those of one group share a graph.
pub(super) struct Observation {
    pub group: usize,
    pub error: f64,
    pub controls: Coefficients,
}

/// The coefficients, and the variance that they leave in an estimate.
pub(super) struct Fit {
    pub coefficients: Coefficients,
    /// The variance that data sets on one graph share.
    pub between: f64,
    /// The variance of a data set, given its graph.
    pub within: f64,
}

pub(super) fn dot(a: &Coefficients, b: &Coefficients) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Adds controls one at a time, for as long as they clearly help on graphs left out of the fit.
/// `data` is ordered by group, and groups are numbered from 0.
pub(super) fn fit(data: &[Observation]) -> Fit {
    let groups = data.last().map_or(0, |last| last.group + 1);
    let table = Table::new(data, groups.min(FOLDS));
    let square = |residuals: &[f64]| residuals.iter().map(|r| r * r).sum::<f64>();
    let mut chosen = vec![INTERCEPT];
    let mut residuals = table.validate(&chosen).unwrap_or_default();
    while groups >= FEWEST_GROUPS && 4 * chosen.len() <= data.len() {
        let trials = (0..CONTROLS)
            .filter(|k| !chosen.contains(k))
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
    let mut coefficients = [0.0; CONTROLS];
    let fitted = table.solve(&chosen, None).unwrap_or_default();
    for (&k, beta) in chosen.iter().zip(fitted).skip(1) {
        coefficients[k] = beta / table.scales[k];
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
    }
}

/// The columns that follow the controls in a row.
const INTERCEPT: usize = CONTROLS;
const RESPONSE: usize = CONTROLS + 1;

/// Standardised observations, and the Gram matrix of each fold.
struct Table {
    rows: Vec<(usize, [f64; CONTROLS + 2])>,
    scales: Coefficients,
    grams: Vec<Mat<f64>>,
}

impl Table {
    fn new(data: &[Observation], folds: usize) -> Self {
        let mean = |value: &dyn Fn(&Observation) -> f64| {
            data.iter().map(value).sum::<f64>() / data.len() as f64
        };
        let centre = mean(&|one| one.error);
        let means: Coefficients = std::array::from_fn(|k| mean(&|one| one.controls[k]));
        // A control that the pilot saw only near one value, other than its mean, has rare others.
        // An infinite scale rules it out.
        let scales: Coefficients = std::array::from_fn(|k| {
            let spread = mean(&|one| (one.controls[k] - means[k]).powi(2)).sqrt();
            if spread > means[k].abs() {
                spread
            } else {
                f64::INFINITY
            }
        });
        let mut grams = vec![Mat::zeros(CONTROLS + 2, CONTROLS + 2); folds];
        let mut rows = Vec::with_capacity(data.len());
        for one in data {
            let row = std::array::from_fn(|k| match k {
                INTERCEPT => 1.0,
                RESPONSE => one.error - centre,
                _ => (one.controls[k] - means[k]) / scales[k],
            });
            for (j, factor) in row.iter().enumerate() {
                let column = grams[one.group % folds].col_as_slice_mut(j);
                column
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, value)| *sum += factor * value);
            }
            rows.push((one.group % folds, row));
        }
        Self {
            rows,
            scales,
            grams,
        }
    }

    /// Least squares on all folds but one, or `None` if the columns are all but dependent there.
    fn solve(&self, columns: &[usize], without: Option<usize>) -> Option<Vec<f64>> {
        let entry = |i: usize, j: usize| {
            let folds = self
                .grams
                .iter()
                .enumerate()
                .filter(|&(fold, _)| Some(fold) != without);
            folds.map(|(_, gram)| gram[(i, j)]).sum::<f64>()
        };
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
        let fits = (0..self.grams.len()).map(|fold| self.solve(columns, Some(fold)));
        let fits = fits.collect::<Option<Vec<_>>>()?;
        let residual = |(fold, row): &(usize, [f64; CONTROLS + 2])| {
            let terms = columns.iter().zip(&fits[*fold]);
            row[RESPONSE] - terms.map(|(&k, beta)| beta * row[k]).sum::<f64>()
        };
        Some(self.rows.iter().map(residual).collect())
    }
}
