//! Kernels as bordered symmetric pencils.
//!
//! A pencil is a pair of small symmetric matrices E and F. With x = 1 − λ for an eigenvalue λ of
//! the Laplacian, the kernel is minus the Schur complement of E − x F onto index 0, the *border*.
//! `docs/theory.md` derives each pencil.

mod chebyshev;
mod rational;
mod tasks;

use crate::CavityError;
use faer::Mat;
use gpcurves_graphs::{DegreeLaw, Graph};
use gpcurves_model::{Kernel, Laplacian, Shape};
use rational::Rational;

/// Up to this size an exact pencil is smaller than any fitted one, so no fit is tried.
const ALWAYS_EXACT: usize = 16;
/// The largest exact pencil, used when no fit succeeds.
const LARGEST_EXACT: usize = 202;
/// The smallest prior variance, as a share of the kernel's maximum, that a fit resolves.
pub(crate) const FIT_RESOLUTION: f64 = 1e-7;

/// An interval that holds the Laplacian's spectrum on every tree with given degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

/// What decides the [`Interval`] of a graph or an ensemble.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DegreeRange {
    /// The smallest degree, or 0 where edges have weights or messages cross loops.
    pub least: usize,
    /// The largest sum of edge weights at a node.
    pub greatest: f64,
}

impl DegreeRange {
    pub fn of_law(law: &DegreeLaw) -> Self {
        let degrees = || law.probabilities().iter().map(|entry| entry.0);
        Self {
            least: degrees().min().unwrap_or(0),
            greatest: degrees().max().unwrap_or(0) as f64,
        }
    }

    pub fn of_graphs(graphs: &[&Graph]) -> Self {
        let nodes = || {
            graphs
                .iter()
                .flat_map(|&g| (0..g.node_count()).map(move |i| (g, i)))
        };
        let degree = |(g, i): (&Graph, usize)| {
            if g.weights(i).is_some() {
                0
            } else {
                g.degree(i)
            }
        };
        Self {
            least: nodes().map(degree).min().unwrap_or(0),
            greatest: nodes().map(|(g, i)| g.strength(i)).fold(0.0, f64::max),
        }
    }

    /// On a tree of least degree d, the spectrum of D^−½ A D^−½ lies within ±2√(d − 1)/d.
    pub fn interval(self, laplacian: Laplacian) -> Interval {
        let least = self.least as f64;
        let radius = match self.least {
            0..=2 => 1.0,
            _ => 2.0 * (least - 1.0).sqrt() / least,
        };
        let (low, high) = match laplacian {
            Laplacian::Combinatorial if self.greatest > 0.0 => (least, self.greatest),
            _ => (1.0, 1.0),
        };
        Interval {
            low: low * (1.0 - radius),
            high: high * (1.0 + radius),
        }
    }
}

/// A kernel's pencil, ordered so that indices 2t and 2t + 1 form a pivot that needs no search.
///
/// Pivots are taken from the last to the first. Index 1 is a lone pivot, or padding.
#[derive(Clone, Debug)]
pub(crate) struct Pencil {
    pub e: Mat<f64>,
    /// F has at most one entry in each row: its column and value.
    pub f: Vec<Option<(usize, f64)>>,
    /// The pencil gives the kernel's shape divided by exp(`ln_scale`).
    pub ln_scale: f64,
    /// Whether its error is a share of the kernel's maximum, as that of a fit is, and not of each value.
    pub fitted: bool,
    /// The number of borders, at the indices 0, 2, 4, …: one for each task.
    pub borders: usize,
    /// The task whose graph each index lives on. Tasks on one graph all have 0.
    pub graphs: Vec<usize>,
}

impl Pencil {
    /// The smallest pencil that represents `kernel` on trees with these degrees. A fit aims at
    /// an error of `goal` in the kernel's square root.
    pub fn new(kernel: &Kernel, degrees: DegreeRange, goal: f64) -> Result<Self, CavityError> {
        kernel
            .check_strength(degrees.greatest)
            .map_err(|error| CavityError::Unsupported(error.to_string()))?;
        let shape = kernel.shape();
        let exact = Self::exact(shape);
        if let Some(small) = exact.as_ref().filter(|p| p.size() <= ALWAYS_EXACT) {
            return Ok(small.clone());
        }
        match (exact, Self::fit(kernel, degrees, goal)) {
            (Some(exact), Ok(fitted)) if fitted.size() < exact.size() => Ok(fitted),
            (Some(exact), _) => Ok(exact),
            (None, fitted) => fitted,
        }
    }

    /// The square of a rational fit to the kernel's square root.
    fn fit(kernel: &Kernel, degrees: DegreeRange, goal: f64) -> Result<Self, CavityError> {
        let (shape, interval) = (kernel.shape(), degrees.interval(kernel.laplacian()));
        let ln_scale = if shape.is_custom() {
            0.0
        } else {
            shape.ln_at(interval.low)
        };
        let root = |lambda| (0.5 * (shape.ln_at(lambda) - ln_scale)).exp();
        let fit = Rational::fit(&root, interval, goal).map_err(|best| CavityError::Unfittable {
            kernel: kernel.to_string(),
            reason: format!(
                "the best rational fit of its square root on [{}, {}] is off by {best:.1e}, \
                 and {:e} is needed; use a shorter range, or leave the method out",
                interval.low,
                interval.high,
                rational::ACCEPTABLE
            ),
        })?;
        Ok(Self::squared(&fit, interval, ln_scale))
    }

    /// Checks that a prior variance, in the pencil's units, stands clear of the pencil's error.
    pub fn resolves(
        &self,
        kernel: &Kernel,
        prior: f64,
        if_fitted: f64,
    ) -> Result<f64, CavityError> {
        let floor = if self.fitted { if_fitted } else { 1e-280 };
        if prior >= floor {
            return CavityError::variance(prior);
        }
        Err(CavityError::Unfittable {
            kernel: kernel.to_string(),
            reason: format!(
                "a prior variance is below {floor:e} of the kernel's largest eigenvalue, \
                 and is lost in rounding; use a shorter range, or leave the method out"
            ),
        })
    }

    pub fn size(&self) -> usize {
        self.f.len()
    }

    /// Whether index 1 is only padding.
    pub fn is_padded(&self) -> bool {
        self.f[1].is_none()
    }

    fn exact(shape: Shape) -> Option<Self> {
        match shape {
            Shape::RandomWalk { p, a } if p as usize + 2 <= LARGEST_EXACT => {
                Some(Self::random_walk(p as usize, a))
            }
            Shape::Custom(custom) if custom.coefficients().len() < LARGEST_EXACT => {
                Some(Self::chebyshev(custom, LARGEST_EXACT / 2 - 1))
            }
            Shape::Matern {
                smoothness,
                lengthscale,
            } if smoothness.fract() == 0.0 && smoothness < ALWAYS_EXACT as f64 => Some(
                Self::matern(smoothness as usize, 0.5 * lengthscale.powi(2) / smoothness),
            ),
            _ => None,
        }
    }

    /// A pencil of `inner` indices beside the border, with E = F = 0.
    fn zero(inner: usize) -> Self {
        let size = 2 + inner / 2 * 2;
        let mut e = Mat::zeros(size, size);
        if inner.is_multiple_of(2) {
            e[(1, 1)] = 1.0;
        }
        Self {
            e,
            f: vec![None; size],
            ln_scale: 0.0,
            fitted: false,
            borders: 1,
            graphs: vec![0; size],
        }
    }

    fn set_e(&mut self, i: usize, j: usize, value: f64) {
        self.e[(i, j)] = value;
        self.e[(j, i)] = value;
    }

    fn set_f(&mut self, i: usize, j: usize, value: f64) {
        self.f[i] = Some((j, value));
        self.f[j] = Some((i, value));
    }

    /// (1 − 1/a + x/a)^p, from E = J_p − (1 − 1/a) J_(p+1) and F = J_(p+1)/a on indices 1 to p.
    fn random_walk(p: usize, a: f64) -> Self {
        let inner = p.saturating_sub(1);
        let mut pencil = Self::zero(inner);
        let place = |q: usize| if q == p { 0 } else { nested(q - 1, inner) };
        if p == 0 {
            pencil.set_e(0, 0, -1.0);
        }
        for q in 1..=p {
            if q < p {
                pencil.set_e(place(q), place(p - q), 1.0);
            }
            pencil.set_e(place(q), place(p + 1 - q), 1.0 / a - 1.0);
            pencil.set_f(place(q), place(p + 1 - q), 1.0 / a);
        }
        pencil
    }

    /// (1 + t − t x)^−m, from E = (1 + t) J_(m−1) − J_m and F = t J_(m−1), bordered by e₀.
    fn matern(m: usize, t: f64) -> Self {
        let mut pencil = Self::zero(m);
        let place = |q| nested(q, m);
        pencil.set_e(0, place(0), 1.0);
        for q in 0..m {
            pencil.set_e(place(q), place(m - 1 - q), 1.0 + t);
            pencil.set_f(place(q), place(m - 1 - q), t);
            if q > 0 {
                pencil.set_e(place(q), place(m - q), -1.0);
            }
        }
        pencil
    }

    /// The square of g = k + cᵀ B⁻¹ b, from the inner block [[−b bᵀ, B], [Bᵀ, 0]], B = 1 − x − A.
    ///
    /// A square stays positive under rounding, which a fit of the kernel itself does not.
    fn squared(root: &Rational, interval: Interval, ln_scale: f64) -> Self {
        let degree = root.partners.len();
        let mut pencil = Self::zero(2 * degree);
        // A complex pair first pivots on λ − A_jj, or with its rows swapped on A_ij, which cannot
        // vanish. It takes whichever stays larger over the interval.
        let place = |own: usize| {
            let (i, j) = (own.min(root.partners[own]), own.max(root.partners[own]));
            let gap = (interval.low - root.a[(j, j)]).max(root.a[(j, j)] - interval.high);
            if gap > root.a[(i, j)].abs() {
                own
            } else {
                root.partners[own]
            }
        };
        let (row, column) = (|i: usize| 2 + 2 * place(i), |j: usize| 3 + 2 * j);
        pencil.set_e(0, 0, -root.constant.powi(2));
        for i in 0..degree {
            pencil.set_f(row(i), column(i), 1.0);
            pencil.set_e(0, row(i), root.constant * root.input[i]);
            pencil.set_e(0, column(i), root.output[i]);
            for j in 0..degree {
                pencil.set_e(row(i), column(j), f64::from(i == j) - root.a[(i, j)]);
                pencil.set_e(row(i), row(j), -root.input[i] * root.input[j]);
            }
        }
        Self {
            ln_scale,
            fitted: true,
            ..pencil
        }
    }
}

/// The place of index q of `count`, when the pivots are (0, count − 1), (1, count − 2), … in turn.
fn nested(q: usize, count: usize) -> usize {
    let partner = count - 1 - q;
    2 * (count / 2 - q.min(partner)) + usize::from(q >= partner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use faer::linalg::solvers::DenseSolveCore;

    const ANY: DegreeRange = DegreeRange {
        least: 0,
        greatest: 12.0,
    };

    fn value(pencil: &Pencil, lambda: f64) -> f64 {
        let k = Mat::from_fn(pencil.size(), pencil.size(), |i, j| {
            let f = pencil.f[i].filter(|f| f.0 == j).map_or(0.0, |f| f.1);
            pencil.e[(i, j)] - (1.0 - lambda) * f
        });
        let inverse = k.get(1.., 1..).partial_piv_lu().inverse();
        k.get(0, 1..) * inverse * k.get(1.., 0) - k[(0, 0)]
    }

    #[test]
    fn every_pencil_reproduces_its_shape() {
        let walks = [0, 1, 2, 3, 10, 11, 17, 40, 201, 1000, 100_000];
        let mut kernels: Vec<_> = walks.map(|p| Kernel::random_walk(p, 2.0).unwrap()).into();
        for length in [0.001, 0.3, 2.0, 30.0] {
            let matern =
                [0.01, 0.5, 1.0, 1.5, 2.0, 5.0, 8.5, 200.0].map(|s| Kernel::matern(s, length));
            for kernel in matern.into_iter().chain([Kernel::diffusion(length)]) {
                let kernel = kernel.unwrap();
                kernels.extend([
                    kernel,
                    kernel.with_laplacian(Laplacian::Combinatorial).unwrap(),
                ]);
            }
        }
        for kernel in kernels {
            let pencil = Pencil::new(&kernel, ANY, 1e-10).unwrap();
            let high = ANY.interval(kernel.laplacian()).high;
            for step in 0..=12 {
                let lambda = high * (step as f64 / 12.0).powi(5);
                let miss = (value(&pencil, lambda) - kernel.shape().at(lambda)).abs();
                assert!(miss < 5e-9, "{kernel} at {lambda}: {miss:e}");
            }
        }
    }

    #[test]
    fn long_walks_get_small_pencils() {
        for least in [0, 3] {
            let kernel = Kernel::random_walk(1000, 2.0).unwrap();
            let pencil = Pencil::new(&kernel, DegreeRange { least, ..ANY }, 1e-10).unwrap();
            assert!(pencil.size() <= 26, "{}", pencil.size());
        }
    }

    #[test]
    fn a_hopeless_kernel_is_refused_with_the_reason() {
        let kernel = Kernel::matern(0.01, 1000.0).unwrap();
        let kernel = kernel.with_laplacian(Laplacian::Combinatorial).unwrap();
        let hub = DegreeRange {
            least: 0,
            greatest: 1e9,
        };
        let error = Pencil::new(&kernel, hub, 1e-10).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains("rounding would show"));

        // No rational function follows a jump.
        let jump = |lambda: f64| if lambda < 1.0 { 1.0 } else { 0.5 };
        let best = Rational::fit(&jump, ANY.interval(Laplacian::Normalised), 1e-10).unwrap_err();
        assert!(best > rational::ACCEPTABLE);
    }
}
