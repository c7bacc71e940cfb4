//! Chebyshev series of a function of the Laplacian, in L itself or in a resolvent (I + τ L)⁻¹.
//!
//! A kernel of range ℓ needs a number of terms in L that grows as ℓ. In a resolvent whose τ suits ℓ
//! it needs a few dozen at any range, and a Matérn kernel of whole smoothness s needs s.

use faer::c64;
use std::f64::consts::PI;

/// No series is longer than this.
pub(crate) const MOST_TERMS: usize = 16_000;

/// The variable x of a series, which falls from 1 at λ = `low` to −1 at λ = `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Basis {
    /// τ. If it is 0 then x is linear in λ, and otherwise in 1/(1 + τ λ).
    pub slope: f64,
    /// Bounds on the eigenvalues. If `low` is above 0, the eigenvalue 0 is treated apart.
    pub low: f64,
    pub high: f64,
}

impl Basis {
    /// L itself, with eigenvalues from 0 to `high`.
    pub fn plain(high: f64) -> Self {
        Self {
            slope: 0.0,
            low: 0.0,
            high,
        }
    }

    fn resolvent(self, lambda: f64) -> f64 {
        (1.0 + self.slope * lambda).recip()
    }

    /// (a, b) such that x = a + b M, where M is L or its resolvent.
    pub fn line(self) -> (f64, f64) {
        let (first, last) = match self.slope {
            0.0 => (self.low, self.high),
            _ => (self.resolvent(self.low), self.resolvent(self.high)),
        };
        (-(first + last) / (first - last), 2.0 / (first - last))
    }

    /// The λ at which x = cos `angle`, without cancellation at either end.
    fn lambda(self, angle: f64) -> f64 {
        let (sine, cosine) = (0.5 * angle).sin_cos();
        let low = cosine * cosine * self.resolvent(self.low);
        let high = sine * sine * self.resolvent(self.high);
        (low * self.low + high * self.high) / (low + high)
    }
}

/// Σ_k c_k T_k(x), plus `null` times the projection on the null space of L.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub basis: Basis,
    pub coefficients: Vec<f64>,
    pub null: f64,
}

impl Series {
    /// The series without the coefficients below `tolerance`, if it has at most `most` terms.
    ///
    /// It interpolates at ever more points, until the last coefficients are negligible and the
    /// value at the lower end shows that no narrow peak has been missed.
    pub fn new(
        function: &dyn Fn(f64) -> f64,
        basis: Basis,
        tolerance: f64,
        most: usize,
    ) -> Option<Self> {
        let mut points = 32;
        loop {
            let angle = |j: usize| PI * (j as f64 + 0.5) / points as f64;
            let values = Vec::from_iter((0..points).map(|j| function(basis.lambda(angle(j)))));
            let mut coefficients = cosine_transform(&values);
            let last = coefficients.iter().rposition(|c| c.abs() > tolerance);
            coefficients.truncate(last.unwrap_or(0) + 1);
            let miss = (coefficients.iter().sum::<f64>() - function(basis.low)).abs();
            let trusted = points - points / 8;
            if coefficients.len() <= trusted.min(most) && miss < 1e-10 + points as f64 * tolerance {
                return Self::with_null(basis, coefficients, function(0.0), tolerance);
            }
            if trusted >= most {
                return None;
            }
            points *= 2;
        }
    }

    /// Makes the value at λ = 0 exact. Beyond x = 1 the terms grow, and so does their rounding: the
    /// series is refused if that would pass `tolerance`.
    fn with_null(basis: Basis, coefficients: Vec<f64>, value: f64, tolerance: f64) -> Option<Self> {
        let (mut null, mut size) = (0.0, 0.0);
        if basis.low > 0.0 {
            let (a, b) = basis.line();
            let x = if basis.slope == 0.0 { a } else { a + b };
            let (mut before, mut now) = (x, 1.0);
            null = value;
            for c in &coefficients {
                null -= c * now;
                size += (c * now).abs();
                (before, now) = (now, 2.0 * x * now - before);
            }
        }
        (size * f64::EPSILON <= tolerance).then_some(Self {
            basis,
            coefficients,
            null,
        })
    }

    /// The products with L, or solves, in one application.
    pub fn degree(&self) -> usize {
        self.coefficients.len() - 1
    }
}

/// The Chebyshev coefficients of the polynomial through `values`, whose number is a power of two, by
/// a fast Fourier transform of their even extension.
fn cosine_transform(values: &[f64]) -> Vec<f64> {
    let (points, size) = (values.len(), 2 * values.len());
    let roots = Vec::from_iter((0..size).map(|k| c64::cis(-PI * k as f64 / size as f64)));
    let reversed = |i: usize| i.reverse_bits() >> (usize::BITS - size.ilog2());
    let extended = |i: usize| c64::from(values[i.min(size - 1 - i)]);
    let mut sums = Vec::from_iter((0..size).map(reversed).map(extended));
    for half in (0..size.ilog2()).map(|level| 1 << level) {
        for pair in sums.chunks_mut(2 * half) {
            let (even, odd) = pair.split_at_mut(half);
            for ((even, odd), root) in even
                .iter_mut()
                .zip(odd)
                .zip(roots.iter().step_by(size / half))
            {
                let turned = *odd * *root;
                (*even, *odd) = (*even + turned, *even - turned);
            }
        }
    }
    let coefficient =
        |k: usize| (sums[k] * roots[k]).re / if k == 0 { size } else { points } as f64;
    (0..points).map(coefficient).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(series: &Series, lambda: f64) -> f64 {
        let (basis, (a, b)) = (series.basis, series.basis.line());
        let x = a + b * if basis.slope == 0.0 {
            lambda
        } else {
            basis.resolvent(lambda)
        };
        let term = |k: usize| match x {
            ..=1.0 => (k as f64 * x.max(-1.0).acos()).cos(),
            _ => (k as f64 * x.acosh()).cosh(),
        };
        let sum: f64 = series
            .coefficients
            .iter()
            .enumerate()
            .map(|(k, c)| c * term(k))
            .sum();
        sum + if lambda == 0.0 { series.null } else { 0.0 }
    }

    #[test]
    fn a_resolvent_or_a_gap_keeps_a_long_range_short() {
        let heat = |lambda: f64| (-5e6 * lambda).exp();
        let matern = |lambda: f64| (1.0 + 5e6 * lambda).powi(-2);
        for (function, slope, low, most) in [
            (&heat as &dyn Fn(f64) -> f64, 3e5, 0.0, 32),
            (&matern, 5e6, 0.0, 3),
            (
                &|lambda: f64| (1.0 + 5e6 * lambda).powf(-0.5),
                0.0,
                0.05,
                50,
            ),
        ] {
            assert!(Series::new(function, Basis::plain(2.0), 1e-10, 5000).is_none());
            let basis = Basis {
                slope,
                low,
                high: 2.0,
            };
            let series = Series::new(function, basis, 1e-10, most).unwrap();
            let lambdas = (0..200)
                .map(|k| 2.0 * 0.9f64.powi(k))
                .filter(|&lambda| lambda >= low);
            for lambda in lambdas.chain([0.0]) {
                assert!(
                    (value(&series, lambda) - function(lambda)).abs() < 1e-9,
                    "{lambda}"
                );
            }
        }
    }
}
