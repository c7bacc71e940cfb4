//! The solvers, each for one given set of counts.

mod columns;
mod dense;
mod iterative;
mod ordered;
mod sparse;

pub(crate) use columns::Columns;
pub(crate) use dense::{
    Factor, HeldOut, ROUNDING, Real, TrueFunction, held_out, solve_seconds, too_small,
};
pub(crate) use iterative::{Solution, add_noise, preconditioned, residual_function};
pub(crate) use ordered::in_order;
pub(crate) use sparse::SparsePosterior;

use gpcurves_model::Observable;
use serde::{Deserialize, Serialize};

/// Components up to this size always go to the dense solver, unless there is no larger one.
pub(crate) const SMALL: usize = 32;
/// The largest component that [`Solver::Auto`] gives the dense solver in a simulation.
pub(crate) const MAX_AUTO_DENSE: usize = 6000;

/// How posterior variances are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// The cheapest that suits the kernel and fits in memory.
    #[default]
    Auto,
    /// A Cholesky factor of each component: exact, in O(V³) time and O(V²) memory.
    Dense,
    /// Random functions and conjugate gradients: unbiased, in memory linear in the edges.
    Iterative,
    /// A sparse Cholesky factor, for Matérn kernels of whole smoothness: exact, and fast on graphs
    /// with small separators, such as roads, meshes and maps.
    Sparse,
    /// The kernel's columns at the labelled nodes, and a Cholesky factor of their covariance: for
    /// up to some thousands of labels on a graph of any size.
    Columns,
}

impl Solver {
    /// The name used in configs and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Dense => "dense",
            Self::Iterative => "iterative",
            Self::Sparse => "sparse",
            Self::Columns => "columns",
        }
    }
}

/// The noise variance that the student assumes, the true one, and what is measured.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level {
    pub assumed: f64,
    pub actual: f64,
    pub observable: Observable,
}

impl Level {
    pub fn matched(variance: f64) -> Self {
        Self {
            assumed: variance,
            actual: variance,
            observable: Observable::Error,
        }
    }
}
