//! Priors and posteriors on one graph, whichever solver stands behind them.
//!
//! A [`Domain`] holds what all kernels on a graph share, and [`LabelledNodes`] what they share on
//! one set of labels. `choice/` compares the solvers' costs, `build.rs` follows its plan to a
//! [`GraphPrior`], and that gives a [`Posterior`] for each set of precisions.

mod build;
mod choice;
mod cholesky;
mod columns;
mod conditioned;
mod domain;
mod instance;
mod kernel;
mod labelled;
mod moments;
mod multiply;
mod nodes;
mod prior;
mod sampled;
mod similar;
mod solve;
mod variances;
mod workers;
mod workload;

pub use conditioned::Posterior;
pub use domain::Domain;
pub use labelled::LabelledNodes;
pub use nodes::{Suggestion, covariance, mismatch_errors};
pub use prior::GraphPrior;
pub use solve::Solver;
pub use variances::Variances;
pub use workload::Workload;

// The parts that the simulation's estimators are built from.
pub(crate) use choice::{DataSets, Outline};
pub(crate) use instance::{Function, Instance, SolverChoice};
pub(crate) use kernel::{
    Diagonal, Draws, Lanes, PUSH_SECONDS, Partition, Precision, SPARSE_TOLERANCE, components,
    dense_seconds, gather, products, roots, spectral_bound,
};
pub(crate) use nodes::{check_size, open_candidates};
pub(crate) use prior::{LOCAL_SECONDS, too_slow_for_local};
pub(crate) use solve::{
    Columns, Factor, HeldOut, Level, MAX_AUTO_DENSE, Real, SMALL, SparsePosterior, TrueFunction,
    add_noise, held_out, in_order, residual_function, solve_seconds, too_small,
};
