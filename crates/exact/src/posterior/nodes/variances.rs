//! The prior and posterior variance of every node.

use super::check_size;
use crate::ExactError;
use crate::posterior::solve::Solver;
use crate::posterior::{Domain, GraphPrior, Variances, check_precision};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise};
use rand::Rng;

/// The share of a node's sampling variance that an estimate of κ may add.
const KAPPA_SHARE: f64 = 0.05;

/// How [`variances`] and [`suggest`](crate::suggest) compute.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VarianceOptions {
    /// [`Solver::Auto`] is exact on components of up to 6000 nodes, and wherever a sparse factor fits.
    pub solver: Solver,
    /// The iterative solver's relative standard error at each node, from 0.001 to 0.5. It takes
    /// 2/`precision`² random functions. The default is 0.05.
    pub precision: f64,
    /// The bytes that may be used, as in [`Domain::with_memory`]. There is no limit by default.
    pub memory: f64,
}

impl Default for VarianceOptions {
    fn default() -> Self {
        Self {
            solver: Solver::Auto,
            precision: 0.05,
            memory: f64::INFINITY,
        }
    }
}

/// The diagonals of C and of Σ = (I + C W)⁻¹ C, where W = diag(`counts`)/σ².
///
/// The result does not depend on the number of threads.
///
/// # Errors
/// If there is not one count for each node, the precision is out of range, the solver cannot
/// handle the kernel or fit in memory, or σ² is lost in the rounding of the kernel.
pub fn variances(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    noise: Noise,
    options: &VarianceOptions,
    rng: &mut dyn Rng,
) -> Result<Variances, ExactError> {
    let prior = prior(graph, kernel, counts, options, rng)?;
    prior
        .given(counts.to_vec(), noise)?
        .variances(options.precision, rng)
}

pub(super) fn prior(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    options: &VarianceOptions,
    rng: &mut dyn Rng,
) -> Result<GraphPrior, ExactError> {
    check_size(graph, "counts", counts.len())?;
    check_precision(options.precision)?;
    let labelled = counts.iter().filter(|&&count| count > 0).count() as f64 / counts.len() as f64;
    Domain::new(graph, options.solver)?
        .with_memory(options.memory)
        .prior_to(
            kernel,
            KAPPA_SHARE * options.precision * options.precision,
            labelled,
            rng,
        )
}
