//! The variances of all nodes, and how well they are known.

use crate::ExactError;
use crate::posterior::solve::Solver;

/// One value for each node. A standard error is 0 where the value is exact.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variances {
    /// C_ii.
    pub prior: Vec<f64>,
    /// Σ_ii.
    pub posterior: Vec<f64>,
    /// The standard errors of `prior`.
    pub prior_std_error: Vec<f64>,
    /// The standard errors of `posterior`.
    pub posterior_std_error: Vec<f64>,
    /// The standard error of the mean of `posterior`.
    pub mean_std_error: f64,
    /// The solver of the largest component.
    pub solver: Solver,
    /// Whether every iteration converged.
    pub converged: bool,
}

impl Variances {
    pub(super) fn exact(prior: Vec<f64>, posterior: Vec<f64>, solver: Solver) -> Self {
        Self {
            prior_std_error: vec![0.0; prior.len()],
            posterior_std_error: vec![0.0; prior.len()],
            prior,
            posterior,
            mean_std_error: 0.0,
            solver,
            converged: true,
        }
    }
}

/// Checks the iterative solver's relative standard error at each node.
pub(crate) fn check_precision(precision: f64) -> Result<(), ExactError> {
    if !(1e-3..=0.5).contains(&precision) {
        return Err(ExactError::Input(format!(
            "precision = {precision} is not allowed: use a relative standard error from 0.001 to 0.5"
        )));
    }
    Ok(())
}
