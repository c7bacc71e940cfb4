//! Weighted least squares with a few columns, as linear maps of the values.

/// How each value enters a fit.
pub(crate) struct Influences {
    /// Coefficient k is Σ_i `on_coefficients[k][i]` y_i.
    pub on_coefficients: Vec<Vec<f64>>,
    /// One minus each leverage: the share of a value's scatter that is left in its residual.
    pub slack: Vec<f64>,
}

/// Fits the first `weights.len()` rows of `columns`, which must be linearly independent there, by
/// making the columns orthogonal under the weights.
pub(crate) fn influences(columns: &[Vec<f64>], weights: &[f64]) -> Influences {
    let rows = weights.len();
    let product = |a: &[f64], b: &[f64]| -> f64 {
        let terms = weights.iter().zip(a).zip(b);
        terms.map(|((w, a), b)| w * a * b).sum()
    };
    let mut fit = Influences {
        on_coefficients: vec![vec![0.0; rows]; columns.len()],
        slack: vec![1.0; rows],
    };
    // Each holds a combination of the columns, followed by its coefficients.
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let mut next = column[..rows].to_vec();
        next.extend((0..columns.len()).map(|k| f64::from(k == index)));
        for earlier in &basis {
            let overlap = product(&next, earlier) / product(earlier, earlier);
            (next.iter_mut().zip(earlier)).for_each(|(new, old)| *new -= overlap * old);
        }
        let (values, coefficients) = next.split_at(rows);
        let norm = product(values, values);
        for (i, (value, weight)) in values.iter().zip(weights).enumerate() {
            let share = weight * value / norm;
            fit.slack[i] = (fit.slack[i] - share * value).max(0.0);
            for (row, coefficient) in fit.on_coefficients.iter_mut().zip(coefficients) {
                row[i] += share * coefficient;
            }
        }
        basis.push(next);
    }
    fit
}

impl Influences {
    /// The share of each value in the fit at a place where the columns have these `entries`.
    pub fn shares_at(&self, entries: &[f64]) -> Vec<f64> {
        let share = |i: usize| {
            let terms = self.on_coefficients.iter().zip(entries);
            terms.map(|(row, entry)| row[i] * entry).sum()
        };
        (0..self.slack.len()).map(share).collect()
    }
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
