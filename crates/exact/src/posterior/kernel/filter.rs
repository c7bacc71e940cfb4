//! Functions of the Laplacian, applied as polynomials.

use super::Lanes;
use super::laplacian::{Laplacian, Step};
use gpcurves_model::Shape;
use std::f64::consts::PI;

/// The smallest Chebyshev coefficient kept in a dense matrix: the level of rounding.
pub(crate) const DENSE_TOLERANCE: f64 = 5e-16;
/// The smallest Chebyshev coefficient kept by the iterative solver.
pub(crate) const SPARSE_TOLERANCE: f64 = 1e-13;
/// The most points at which a function is sampled for its expansion.
const MAX_POINTS: usize = 1 << 14;
/// Up to this power, no expansion is cheaper than repeated products.
const SHORT_WALK: u32 = 32;

/// A polynomial in L.
pub(crate) enum Filter {
    /// (I − L/a)^p.
    Power { p: u32, a: f64 },
    /// Σ_k c_k T_k(I − 2 L/bound).
    Chebyshev { coefficients: Vec<f64>, bound: f64 },
}

impl Filter {
    /// The shape on [0, `bound`], or `None` if it is too steep for a polynomial.
    pub fn new(shape: Shape, bound: f64, tolerance: f64) -> Option<Self> {
        if let Shape::RandomWalk {
            p: p @ ..=SHORT_WALK,
            a,
        } = shape
        {
            return Some(Self::Power { p, a });
        }
        Self::chebyshev(&|lambda| shape.ln_at(lambda).exp(), bound, tolerance)
    }

    /// The square root of the shape. For a walk of odd length it is that of p − 1 steps.
    pub fn root(shape: Shape, bound: f64, tolerance: f64) -> Option<Self> {
        if let Shape::RandomWalk { p, a } = shape {
            return Self::new(Shape::RandomWalk { p: p / 2, a }, bound, tolerance);
        }
        Self::chebyshev(
            &|lambda| (0.5 * shape.ln_at(lambda)).exp(),
            bound,
            tolerance,
        )
    }

    /// Interpolates at ever more Chebyshev points, until the last coefficients are negligible and
    /// the value at λ = 0 shows that no narrow peak has been missed.
    fn chebyshev(function: &dyn Fn(f64) -> f64, bound: f64, tolerance: f64) -> Option<Self> {
        let mut points = 32;
        while points <= MAX_POINTS {
            let angle = |k: usize| PI * k as f64 / (2 * points) as f64;
            let cosines: Vec<f64> = (0..4 * points).map(|k| angle(k).cos()).collect();
            let values: Vec<f64> = (0..points)
                .map(|j| function(bound * (0.5 * angle(2 * j + 1)).sin().powi(2)))
                .collect();
            let coefficient = |k: usize| {
                let cosine = |j: usize| cosines[(k * (2 * j + 1)) & (4 * points - 1)];
                let sum: f64 = values.iter().enumerate().map(|(j, y)| y * cosine(j)).sum();
                sum * if k == 0 { 1.0 } else { 2.0 } / points as f64
            };
            if (points - 8..points - 4).all(|k| coefficient(k).abs() <= tolerance) {
                let mut coefficients: Vec<f64> = (0..points - 8).map(coefficient).collect();
                let last = coefficients.iter().rposition(|c| c.abs() > tolerance);
                coefficients.truncate(last.unwrap_or(0) + 1);
                if (coefficients.iter().sum::<f64>() - 1.0).abs() < 1e-8 {
                    return Some(Self::Chebyshev {
                        coefficients,
                        bound,
                    });
                }
            }
            points *= 2;
        }
        None
    }

    /// The number of sparse products in one application.
    pub fn products(&self) -> f64 {
        match self {
            Self::Power { p, .. } => f64::from(*p),
            Self::Chebyshev { coefficients, .. } => coefficients.len() as f64,
        }
    }

    /// Replaces `x` by the polynomial times `x`.
    pub fn apply<const W: usize>(
        &self,
        matrix: &Laplacian,
        x: &mut Lanes<W>,
        scratch: &mut Scratch<W>,
    ) {
        let Scratch { newer, older } = scratch;
        match self {
            &Self::Power { p, a } => {
                let step = Step {
                    identity: 1.0,
                    laplacian: -1.0 / a,
                    ..Step::default()
                };
                for _ in 0..p {
                    matrix.step(step, x, x, newer);
                    std::mem::swap(x, newer);
                }
            }
            // Clenshaw's recurrence, b_k = c_k x + 2 T b_(k+1) − b_(k+2), with T in place of 2 T
            // in the last step.
            Self::Chebyshev {
                coefficients,
                bound,
            } => {
                newer.fill([0.0; W]);
                older.fill([0.0; W]);
                for (k, &source) in coefficients.iter().enumerate().rev() {
                    let identity = if k == 0 { 1.0 } else { 2.0 };
                    let laplacian = -2.0 * identity / bound;
                    matrix.step(
                        Step {
                            identity,
                            laplacian,
                            old: -1.0,
                            source,
                        },
                        newer,
                        x,
                        older,
                    );
                    std::mem::swap(newer, older);
                }
                std::mem::swap(x, newer);
            }
        }
    }
}

/// The sparse products in one application of the shape, or `None` if it is too steep.
pub(crate) fn products(shape: Shape, bound: f64, tolerance: f64) -> Option<f64> {
    Filter::new(shape, bound, tolerance).map(|filter| filter.products())
}

/// Work space for [`Filter::apply`].
pub(crate) struct Scratch<const W: usize> {
    newer: Lanes<W>,
    older: Lanes<W>,
}

impl<const W: usize> Scratch<W> {
    pub fn new(nodes: usize) -> Self {
        Self {
            newer: Lanes::zeros(nodes),
            older: Lanes::zeros(nodes),
        }
    }
}
