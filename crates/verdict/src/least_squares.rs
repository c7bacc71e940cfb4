//! Weighted least squares for a polynomial of low degree, as linear maps of the values.

/// How each value enters a fit.
pub(super) struct Influences {
    /// Coefficient k is Σ_i `on_coefficients[k][i]` y_i.
    pub on_coefficients: Vec<Vec<f64>>,
    /// One minus each leverage: the share of a value's scatter that is left in its residual.
    pub slack: Vec<f64>,
}

/// Fits by polynomials that are orthogonal under the `weights`. The `xs` must differ, and be more
/// than `degree`.
pub(super) fn influences(xs: &[f64], weights: &[f64], degree: usize) -> Influences {
    let product = |a: &[f64], b: &[f64]| -> f64 {
        let terms = weights.iter().zip(a).zip(b);
        terms.map(|((w, a), b)| w * a * b).sum()
    };
    let mut fit = Influences {
        on_coefficients: vec![vec![0.0; xs.len()]; degree + 1],
        slack: vec![1.0; xs.len()],
    };
    // Each holds a polynomial's values at the `xs`, followed by its coefficients.
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for power in 0..=degree {
        let mut next: Vec<f64> = xs.iter().map(|x| x.powi(power as i32)).collect();
        next.extend((0..=degree).map(|k| f64::from(k == power)));
        for earlier in &basis {
            let overlap = product(&next, earlier) / product(earlier, earlier);
            (next.iter_mut().zip(earlier)).for_each(|(new, old)| *new -= overlap * old);
        }
        let (values, coefficients) = next.split_at(xs.len());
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
    /// The coefficient of x^`power` for these values, or 0 beyond the degree.
    pub fn coefficient(&self, power: usize, values: &[f64]) -> f64 {
        let row = self.on_coefficients.get(power).into_iter().flatten();
        row.zip(values).map(|(share, value)| share * value).sum()
    }
}
