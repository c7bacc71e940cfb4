//! Chebyshev series in S = I − L, whose eigenvalue is x = 1 − λ.

use std::f64::consts::PI;

/// The `intervals` + 1 values of λ, rising from 0 to 2, at which a series is interpolated.
pub(super) fn grid(intervals: usize) -> Vec<f64> {
    let point = |j: usize| 2.0 * (0.5 * PI * j as f64 / intervals as f64).sin().powi(2);
    (0..=intervals).map(point).collect()
}

/// The first `terms` coefficients of the series that takes these `values` on a [`grid`].
pub(super) fn interpolate(values: &[f64], terms: usize) -> Vec<f64> {
    let intervals = values.len() - 1;
    let cosine = |k: usize| (PI * k as f64 / intervals as f64).cos();
    let cosines = Vec::from_iter((0..2 * intervals).map(cosine));
    let halved = |k: usize| if k == 0 || k == intervals { 0.5 } else { 1.0 };
    let coefficient = |k: usize| {
        let (mut sum, mut angle) = (0.0, 0);
        for (j, value) in values.iter().enumerate() {
            sum += halved(j) * value * cosines[angle];
            angle += k;
            angle -= if angle >= cosines.len() {
                cosines.len()
            } else {
                0
            };
        }
        2.0 * halved(k) * sum / intervals as f64
    };
    (0..terms.min(intervals + 1)).map(coefficient).collect()
}

/// Σ c_k T_k(1 − λ), by Clenshaw's recurrence.
pub(super) fn evaluate(coefficients: &[f64], lambda: f64) -> f64 {
    let (x, mut newer, mut older) = (1.0 - lambda, 0.0, 0.0);
    for c in coefficients[1..].iter().rev() {
        (newer, older) = (c + 2.0 * x * newer - older, newer);
    }
    coefficients[0] + x * newer - older
}

/// The series of the square, from T_j T_k = (T_(j+k) + T_|j−k|)/2.
pub(super) fn square(coefficients: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; 2 * coefficients.len() - 1];
    for (j, a) in coefficients.iter().enumerate() {
        for (k, b) in coefficients.iter().enumerate() {
            product[j + k] += 0.5 * a * b;
            product[j.abs_diff(k)] += 0.5 * a * b;
        }
    }
    product
}

/// The λ at which `sign` times the series is greatest, and the series' value there.
pub(super) fn extreme(coefficients: &[f64], sign: f64) -> (f64, f64) {
    /// Points for each term, so that no two extrema lie between neighbouring ones.
    const DENSITY: usize = 8;
    /// The highest peaks on the grid that are refined, and the steps that bring each to rounding.
    const PEAKS: usize = 32;
    const STEPS: usize = 48;
    let at = |lambda: f64| sign * evaluate(coefficients, lambda);
    let points = grid(DENSITY * coefficients.len());
    let values = Vec::from_iter(points.iter().map(|&lambda| at(lambda)));
    let sides = |j: usize| [j.saturating_sub(1), (j + 1).min(points.len() - 1)];
    let is_peak = |&j: &usize| sides(j).iter().all(|&side| values[side] <= values[j]);
    let mut peaks = Vec::from_iter((0..points.len()).filter(is_peak));
    peaks.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let mut best = (0.0, values[0]);
    for &peak in peaks.iter().take(PEAKS) {
        let [mut low, mut high] = sides(peak).map(|side| points[side]);
        for _ in 0..STEPS {
            let third = (high - low) / 3.0;
            match at(low + third) < at(high - third) {
                true => low += third,
                false => high -= third,
            }
        }
        for lambda in [points[peak], low] {
            if at(lambda) > best.1 {
                best = (lambda, at(lambda));
            }
        }
    }
    (best.0, sign * best.1)
}
