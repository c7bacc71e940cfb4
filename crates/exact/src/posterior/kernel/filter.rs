//! Functions of the Laplacian, applied to blocks of vectors.

use super::lanes::Lanes;
use super::laplacian::{Laplacian, Step};
use super::series::{Basis, MOST_TERMS, Series};
use crate::posterior::cholesky::Triangle;
use gpcurves_model::Shape;
use std::sync::Arc;

/// The smallest Chebyshev coefficient kept in a dense matrix: the level of rounding.
pub(crate) const DENSE_TOLERANCE: f64 = 5e-16;
/// No other series keeps a smaller one than this.
pub(crate) const SPARSE_TOLERANCE: f64 = 1e-13;
/// The root of a custom kernel has a kink at each of the kernel's zeros, so its series stops here.
/// Its square is then off by about as much, and only where the kernel is too small to be learnt.
const KINKED_TOLERANCE: f64 = 1e-6;
/// Up to this power, no expansion is cheaper than repeated products.
const SHORT_WALK: u32 = 32;

/// A polynomial in L, or in a resolvent of L.
pub(crate) enum Filter {
    /// (I − L/a)^p.
    Power { p: u32, a: f64 },
    /// A series, with the factor of I + τ L if its basis has a slope τ.
    Chebyshev(Series, Option<Arc<Triangle>>),
}

/// The square root of the shape. For a walk of odd length it is that of p − 1 steps.
pub(crate) fn root_at(shape: Shape, lambda: f64) -> f64 {
    match shape {
        Shape::RandomWalk { p, a } => Shape::RandomWalk { p: p / 2, a }.ln_at(lambda).exp(),
        _ => (0.5 * shape.ln_at(lambda)).exp(),
    }
}

/// The smallest coefficient that a series of [`root_at`] keeps, if that is `wanted`.
pub(crate) fn root_tolerance(shape: Shape, wanted: f64) -> f64 {
    match shape.is_custom() {
        true => wanted.max(KINKED_TOLERANCE),
        false => wanted,
    }
}

impl Filter {
    /// The shape as a power, if it is a short walk.
    pub fn power(shape: Shape) -> Option<Self> {
        match shape {
            Shape::RandomWalk { p, a } if p <= SHORT_WALK => Some(Self::Power { p, a }),
            _ => None,
        }
    }

    /// The same for [`root_at`].
    pub fn root_power(shape: Shape) -> Option<Self> {
        match shape {
            Shape::RandomWalk { p, a } => Self::power(Shape::RandomWalk { p: p / 2, a }),
            _ => None,
        }
    }

    /// The shape on [0, `bound`], or `None` if it is too steep for a polynomial.
    pub fn new(shape: Shape, bound: f64, tolerance: f64) -> Option<Self> {
        if let Shape::Custom(custom) = shape {
            let series = Series {
                basis: Basis::plain(bound),
                coefficients: custom.coefficients().into(),
                null: 0.0,
            };
            return Some(Self::Chebyshev(series, None));
        }
        Self::power(shape).or_else(|| Self::plain(&|x| shape.ln_at(x).exp(), bound, tolerance))
    }

    /// The same for [`root_at`].
    pub fn root(shape: Shape, bound: f64, tolerance: f64) -> Option<Self> {
        let tolerance = root_tolerance(shape, tolerance);
        Self::root_power(shape).or_else(|| Self::plain(&|x| root_at(shape, x), bound, tolerance))
    }

    fn plain(function: &dyn Fn(f64) -> f64, bound: f64, tolerance: f64) -> Option<Self> {
        let series = Series::new(function, Basis::plain(bound), tolerance, MOST_TERMS)?;
        Some(Self::Chebyshev(series, None))
    }

    /// The number of passes over the vectors in one application.
    pub fn products(&self) -> f64 {
        match self {
            Self::Power { p, .. } => f64::from(*p),
            Self::Chebyshev(series, _) => series.coefficients.len() as f64,
        }
    }

    /// Replaces `x` by the polynomial times `x`.
    pub fn apply<const W: usize>(
        &self,
        matrix: &Laplacian,
        x: &mut Lanes<W>,
        scratch: &mut Scratch<W>,
    ) {
        let Scratch {
            newer,
            older,
            solved,
        } = scratch;
        match self {
            &Self::Power { p, a } => {
                for _ in 0..p {
                    matrix.step(Step::of_walk(a), x, x, newer);
                    std::mem::swap(x, newer);
                }
            }
            // Clenshaw's recurrence, b_k = c_k x + 2 X b_(k+1) − b_(k+2), with X in place of 2 X
            // in the last step.
            Self::Chebyshev(series, factor) => {
                let variable = Variable::new(matrix, series.basis, factor.as_deref());
                let (earlier, last) = series.coefficients.split_at(series.degree());
                for (newer, x) in newer.iter_mut().zip(x.iter()) {
                    *newer = x.map(|x| last[0] * x);
                }
                older.fill([0.0; W]);
                for (k, &c) in earlier.iter().enumerate().rev() {
                    let weight = if k == 0 { 1.0 } else { 2.0 };
                    variable.step((weight, newer), (c, x), older, solved);
                    std::mem::swap(newer, older);
                }
                matrix.null.add_projection(series.null, x, newer);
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
    solved: Lanes<W>,
}

impl<const W: usize> Scratch<W> {
    pub fn new(nodes: usize) -> Self {
        Self {
            newer: Lanes::zeros(nodes),
            older: Lanes::zeros(nodes),
            solved: Lanes::zeros(0),
        }
    }
}

/// The matrix X that is the variable of a [`Basis`].
#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    matrix: &'a Laplacian,
    line: (f64, f64),
    factor: Option<&'a Triangle>,
}

impl<'a> Variable<'a> {
    pub fn new(matrix: &'a Laplacian, basis: Basis, factor: Option<&'a Triangle>) -> Self {
        assert_eq!(
            factor.is_some(),
            basis.slope > 0.0,
            "a resolvent needs its factor"
        );
        Self {
            matrix,
            line: basis.line(),
            factor,
        }
    }

    /// out ← `weight` X x + c s − out. `solved` is work space, which grows when it is first needed.
    fn step<const W: usize>(
        self,
        (weight, x): (f64, &Lanes<W>),
        (c, s): (f64, &Lanes<W>),
        out: &mut Lanes<W>,
        solved: &mut Lanes<W>,
    ) {
        let (a, b) = (weight * self.line.0, weight * self.line.1);
        let Some(factor) = self.factor else {
            let step = Step {
                identity: a,
                laplacian: b,
                old: -1.0,
                source: c,
            };
            return self.matrix.step(step, x, s, out);
        };
        if solved.is_empty() {
            *solved = Lanes::zeros(x.len());
        }
        solved.copy_from_slice(x);
        let (x, s, out) = (&x[..], &s[..], &mut out[..]);
        factor.solve(
            solved,
            #[inline(always)]
            |i, solved| {
                let (x, s, mut sum) = (x[i], s[i], out[i]);
                for (lane, sum) in sum.iter_mut().enumerate() {
                    *sum = a * x[lane] + b * solved[lane] + c * s[lane] - *sum;
                }
                out[i] = sum;
            },
        );
    }
}

/// T_k(X) times up to `W` unit vectors, for k = 0, 1, and so on.
pub(crate) struct Recurrence<const W: usize> {
    pub degree: usize,
    pub now: Lanes<W>,
    pub before: Lanes<W>,
}

impl<const W: usize> Recurrence<W> {
    pub fn new(nodes: usize, places: impl Iterator<Item = usize>) -> Self {
        Self {
            degree: 0,
            now: Lanes::units(nodes, places),
            before: Lanes::zeros(nodes),
        }
    }

    /// `solved` is work space, which may start empty.
    pub fn advance(&mut self, variable: Variable, solved: &mut Lanes<W>) {
        let weight = if self.degree == 0 { 1.0 } else { 2.0 };
        variable.step(
            (weight, &self.now),
            (0.0, &self.now),
            &mut self.before,
            solved,
        );
        std::mem::swap(&mut self.now, &mut self.before);
        self.degree += 1;
    }

    /// eᵀ Σ c_k T_k e for each unit vector e, in half the steps: T_j T_k = (T_(j+k) + T_(j−k))/2.
    pub fn diagonal(mut self, variable: Variable, coefficients: &[f64]) -> [f64; W] {
        let (mut sums, mut first, mut solved) = ([coefficients[0]; W], None, Lanes::zeros(0));
        for pair in coefficients[1..].chunks(2) {
            self.advance(variable, &mut solved);
            let (mixed, squares) = (self.now.dot(&self.before), self.now.dot(&self.now));
            let (first, even) = (*first.get_or_insert(mixed), pair.get(1).unwrap_or(&0.0));
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum += pair[0] * (2.0 * mixed[lane] - first[lane])
                    + even * (2.0 * squares[lane] - 1.0);
            }
        }
        sums
    }
}
