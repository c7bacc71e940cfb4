//! A covariance spectrum, and the learning curves that follow from it.

use gpcurves_model::{Kernel, Laplacian, Noise, Nu};
use std::f64::consts::PI;

/// The points of the rule for the Kesten–McKay density. Its error falls exponentially with them.
const QUADRATURE_POINTS: usize = 8192;

/// A learning curve in terms of G(h), the mean of λ/(1 + h λ) over the eigenvalues λ of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approximation {
    /// ε = G(ν/(σ² + ε)): eq. (4) of Urry & Sollich (2010). With a teacher it is the formula of
    /// Sollich (2002) for a wrong model, which is also known as eigenlearning.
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
    /// With a teacher: (eigenvalue, the true function's mean square in its mode).
    powers: Option<Vec<(f64, f64)>>,
    /// The true noise variance, if it is not the student's.
    true_noise: Option<f64>,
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
        Self {
            points,
            ln_kappa,
            powers: None,
            true_noise: None,
        }
    }

    /// The spectrum of the infinite regular tree.
    pub(crate) fn regular(degree: usize, kernel: &Kernel) -> Self {
        Self::new(&kesten_mckay(degree, kernel), kernel)
    }

    /// Adds a true function, from eigenvalues of the student's Laplacian with the `powers` in their modes.
    pub(super) fn with_teacher(
        mut self,
        powers: &[(f64, f64)],
        student: &Kernel,
        noise: Option<f64>,
    ) -> Self {
        let mode = |&(lambda, power): &(f64, f64)| {
            (
                (student.shape().ln_at(lambda.max(0.0)) - self.ln_kappa).exp(),
                power,
            )
        };
        self.powers = Some(powers.iter().map(mode).collect());
        Self {
            true_noise: noise,
            ..self
        }
    }

    /// `count` eigenvalues of equal weight, from the largest down, that stand for all of `spectra`
    /// together. Each is the mean over its share of them, so their own mean is 1.
    pub fn eigenvalues(spectra: &[Self], count: usize) -> Vec<f64> {
        let mut points = Vec::from_iter(spectra.iter().flat_map(|one| one.points.iter().copied()));
        points.sort_by(|a, b| b.0.total_cmp(&a.0));
        if points.len() == count && spectra.len() == 1 {
            return points.iter().map(|point| point.0).collect();
        }
        let (mut values, mut start) = (vec![0.0; count], 0.0);
        for (value, weight) in points {
            let end = start + weight * count as f64 / spectra.len() as f64;
            for (place, sum) in values
                .iter_mut()
                .enumerate()
                .take(end.ceil() as usize)
                .skip(start as usize)
            {
                *sum += value * (end.min(place as f64 + 1.0) - start.max(place as f64));
            }
            start = end;
        }
        values
    }

    /// The logarithm of the mean prior variance before normalisation.
    pub fn ln_kappa(&self) -> f64 {
        self.ln_kappa
    }

    /// The error that `approximation` predicts. Only [`Approximation::Eigenvalue`] heeds a teacher.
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
        let h = match approximation {
            Approximation::LowerBound => nu / noise,
            Approximation::Eigenvalue => {
                solve(&|h| (h * g(h), mean(&|l| l / (1.0 + h * l).powi(2))))
            }
            Approximation::UpperContinuous => solve(&|h| (mean(&|l| (h * l).ln_1p()), g(h))),
        };
        let (Some(powers), Approximation::Eigenvalue) = (&self.powers, approximation) else {
            return g(h);
        };
        // What is not learnt acts as noise, and both are fitted in part: ε = b + excess (b + σ*²).
        let unlearnt: f64 = powers
            .iter()
            .map(|&(l, power)| power / (1.0 + h * l).powi(2))
            .sum();
        let excess = mean(&|l| h * (l / (1.0 + h * l)).powi(2))
            / (noise + mean(&|l| l / (1.0 + h * l).powi(2)));
        unlearnt + excess * (unlearnt + self.true_noise.unwrap_or(noise))
    }
}

/// The Laplacian's eigenvalues on the infinite regular tree, with their relative weights.
pub(super) fn kesten_mckay(degree: usize, kernel: &Kernel) -> Vec<(f64, f64)> {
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
    match degree {
        0 => vec![(kernel.laplacian_diagonal(0.0), 1.0)],
        1 => vec![(0.0, 1.0), (2.0, 1.0)],
        _ => (0..QUADRATURE_POINTS).map(point).collect(),
    }
}
