//! Priors and posteriors on one graph, whichever solver stands behind them.

mod cholesky;
mod conditioned;
mod domain;
mod instance;
mod kernel;
mod nodes;
mod prior;
mod sampled;
mod similar;
mod solve;
mod variances;

pub use conditioned::Posterior;
pub use domain::Domain;
pub use nodes::{
    Suggestion, VarianceOptions, covariance, mismatch_errors, suggest, variances,
    variances_and_suggestions,
};
pub use prior::GraphPrior;
pub(crate) use sampled::{WIDTH, in_flight};
pub use solve::Solver;
pub use variances::Variances;
pub(crate) use variances::check_precision;

// The parts that the simulation's estimators are built from.
pub(crate) use instance::{Function, Instance, SolverChoice, components, gather};
pub(crate) use kernel::{
    Diagonal, Draws, Factoring, LOCAL_SECONDS, Lanes, PUSH_SECONDS, Partition, Precision,
    SPARSE_TOLERANCE, SparsePrior, dense_seconds, product_seconds, products, roots, spectral_bound,
    too_slow_for_local,
};
pub(crate) use nodes::{check_size, open_candidates};
pub(crate) use solve::{
    Columns, Factor, HeldOut, Level, MAX_AUTO_DENSE, Real, SMALL, SparsePosterior, TrueFunction,
    add_noise, held_out, in_order, residual_function, solve_seconds, too_small,
};
