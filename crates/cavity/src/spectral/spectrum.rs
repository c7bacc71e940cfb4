//! A covariance spectrum, and the learning curves that follow from it.

use gpcurves_model::{Kernel, Laplacian, Noise, Nu};
use std::f64::consts::PI;

/// The points of the rule for the Kesten–McKay density. Its error falls exponentially with them.
const QUADRATURE_POINTS: usize = 8192;

/// A learning curve in terms of G(h), the mean of λ/(1 + h λ) over the eigenvalues λ of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approximation {
    /// ε = G(ν/(σ² + ε)): eq. (4) of Urry & Sollich (2010).
    Eigenvalue,
    /// ε ≥ G(ν/σ²), the bound of Opper & Vivarelli.
    LowerBound,
    /// ε = G(h) with σ² h + mean ln(1 + h λ) = ν, Sollich's upper continuous approximation.
    /// It is not a bound.
    UpperContinuous,
}

/// The eigenvalues of a globally normalised covariance matrix.
#[derive(Clone, Debug)]
pub struct Spectrum {
    /// (eigenvalue, weight). The weights sum to 1, and so do the weighted eigenvalues.
    points: Vec<(f64, f64)>,
    ln_kappa: f64,
}

impl Spectrum {
    /// From the Laplacian's eigenvalues and their relative weights.
    pub(super) fn new(laplacian: &[(f64, f64)], kernel: &Kernel) -> Self {
        let total: f64 = laplacian.iter().map(|point| point.1).sum();
        let logarithm = |&(lambda, weight): &(f64, f64)| {
            (kernel.shape().ln_at(lambda.max(0.0)), weight / total)
        };
        let mut points: Vec<_> = laplacian
            .iter()
            .filter(|point| point.1 > 0.0)
            .map(logarithm)
            .collect();
        let top = points.iter().map(|point| point.0).fold(f64::MIN, f64::max);
        let kappa: f64 = points
            .iter()
            .map(|(ln, weight)| weight * (ln - top).exp())
            .sum();
        for point in &mut points {
            point.0 = (point.0 - top).exp() / kappa;
        }
        let ln_kappa = kappa.ln() + top;
        Self { points, ln_kappa }
    }

    /// The spectrum of the infinite regular tree.
    pub(crate) fn regular(degree: usize, kernel: &Kernel) -> Self {
        let d = degree as f64;
        let unit = if kernel.laplacian() == Laplacian::Combinatorial {
            d
        } else {
            1.0
        };
        let point = |k: usize| {
            let angle = PI * (k as f64 + 0.5) / QUADRATURE_POINTS as f64;
            let x = 2.0 * (d - 1.0).sqrt() / d * angle.cos();
            (unit * (1.0 - x), angle.sin().powi(2) / (1.0 - x * x))
        };
        let laplacian = match degree {
            0 => vec![(kernel.laplacian_diagonal(0.0), 1.0)],
            1 => vec![(0.0, 1.0), (2.0, 1.0)],
            _ => (0..QUADRATURE_POINTS).map(point).collect(),
        };
        Self::new(&laplacian, kernel)
    }

    /// The logarithm of the mean prior variance before normalisation.
    pub fn ln_kappa(&self) -> f64 {
        self.ln_kappa
    }

    /// The error that `approximation` predicts.
    pub fn error(&self, approximation: Approximation, nu: Nu, noise: Noise) -> f64 {
        let (nu, noise) = (nu.get(), noise.get());
        let mean = |f: &dyn Fn(f64) -> f64| self.points.iter().map(|&(l, w)| w * f(l)).sum::<f64>();
        let g = |h: f64| {
            self.points
                .iter()
                .map(|&(l, w)| w * l / (1.0 + h * l))
                .sum::<f64>()
        };
        // Both conditions read σ² h + (something concave) = ν, so Newton's steps rise to the root.
        let solve = |value_and_slope: &dyn Fn(f64) -> (f64, f64)| {
            let mut h = nu / (noise + 1.0);
            for _ in 0..200 {
                let (value, slope) = value_and_slope(h);
                let step = (nu - noise * h - value) / (noise + slope);
                if step <= 1e-13 * h {
                    break;
                }
                h += step;
            }
            h
        };
        g(match approximation {
            Approximation::LowerBound => nu / noise,
            Approximation::Eigenvalue => {
                solve(&|h| (h * g(h), mean(&|l| l / (1.0 + h * l).powi(2))))
            }
            Approximation::UpperContinuous => solve(&|h| (mean(&|l| (h * l).ln_1p()), g(h))),
        })
    }
}
