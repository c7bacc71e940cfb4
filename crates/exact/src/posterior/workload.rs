//! What will be asked of a prior. With the kernel and the graph, it settles which solver is cheapest.

use crate::ExactError;

/// What will be asked of a prior. It changes the time, and the answer only within the stated errors.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workload {
    pub(super) wanted: Wanted,
    /// The least noise variance of a label, over the variance of the function.
    pub noise: f64,
    /// The error that a series may leave in C, as a share of that noise.
    pub accuracy: f64,
    /// The number of kernels that will be tried on the same nodes, and so share work.
    pub kernels: usize,
    /// The number of posteriors for each kernel.
    pub posteriors: usize,
    /// The relative standard error of a variance that is sampled, from 0.001 to 0.5.
    pub precision: f64,
    /// Exact variances are preferred to quicker sampled ones, if they take at most this many seconds.
    pub exact_seconds: f64,
    /// Whether a sparse posterior will be held beside a second factor, as products and suggestions need.
    pub(super) holds_two_factors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wanted {
    /// ln det K, solves with K, and the diagonal of K⁻¹.
    Likelihood,
    /// Also the mean and the variance at every node.
    Nodes,
}

/// The time that exact variances are worth, and the same for each node of a very large graph.
const EXACT_SECONDS: f64 = 30.0;
const EXACT_SECONDS_PER_NODE: f64 = 3e-5;

impl Workload {
    /// A search over some sixty kernels, each with a few levels of noise, that looks only at the
    /// labelled nodes.
    pub fn likelihood(noise: f64) -> Self {
        Self {
            wanted: Wanted::Likelihood,
            kernels: 60,
            posteriors: 6,
            ..Self::predictions(noise)
        }
    }

    /// Means and variances at every node, for a few kernels.
    pub fn predictions(noise: f64) -> Self {
        Self {
            wanted: Wanted::Nodes,
            noise,
            accuracy: 1e-3,
            kernels: 8,
            posteriors: 1,
            precision: 0.2,
            exact_seconds: 0.0,
            holds_two_factors: true,
        }
    }

    /// The variances of one kernel on a graph of `nodes` nodes, as exactly as is affordable.
    pub(super) fn variances(nodes: usize, noise: f64, precision: f64) -> Self {
        Self {
            accuracy: 1e-9,
            kernels: 1,
            precision,
            exact_seconds: EXACT_SECONDS.max(EXACT_SECONDS_PER_NODE * nodes as f64),
            holds_two_factors: false,
            ..Self::predictions(noise)
        }
    }

    /// The number of random functions behind a sampled variance.
    pub(super) fn functions(&self) -> f64 {
        functions(self.precision)
    }

    pub(super) fn check(&self) -> Result<(), ExactError> {
        if !(self.noise >= 0.0 && self.accuracy >= 0.0) {
            return Err(ExactError::Input(
                "a workload's noise and accuracy cannot be negative".into(),
            ));
        }
        check_precision(self.precision)
    }
}

/// The square of a normal number has the relative variance 2.
pub(super) fn functions(precision: f64) -> f64 {
    (2.0 / precision.powi(2)).round()
}

/// Checks the relative standard error of a sampled variance.
pub(super) fn check_precision(precision: f64) -> Result<(), ExactError> {
    if !(1e-3..=0.5).contains(&precision) {
        return Err(ExactError::Input(format!(
            "precision = {precision} is not allowed: use a relative standard error from 0.001 to 0.5"
        )));
    }
    Ok(())
}
