//! The free functions that `fit` and the distributions still call.

use super::suggest::Suggestion;
use crate::ExactError;
use crate::posterior::{Domain, GraphPrior, Posterior, Solver, Variances};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise};
use rand::Rng;

/// The arguments of [`Domain::variances`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VarianceOptions {
    /// The solver.
    pub solver: Solver,
    /// The relative standard error of a sampled variance.
    pub precision: f64,
    /// The bytes that may be used.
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

/// See [`Domain::variances`].
pub fn variances(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    noise: Noise,
    options: &VarianceOptions,
    rng: &mut dyn Rng,
) -> Result<Variances, ExactError> {
    Ok(variances_and_suggestions(graph, kernel, counts, noise, (0, None), options, rng)?.0)
}

/// See [`Domain::variances_and_suggestions`].
pub fn variances_and_suggestions(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    noise: Noise,
    wanted: (usize, Option<&[usize]>),
    options: &VarianceOptions,
    rng: &mut dyn Rng,
) -> Result<(Variances, Vec<Suggestion>), ExactError> {
    let domain = Domain::new(graph, options.solver)?.with_memory(options.memory);
    domain.variances_and_suggestions(kernel, counts, noise, options.precision, wanted, rng)
}

impl GraphPrior {
    /// The posterior given the mean of `repeats[k]` labels at node `observed[k]`.
    pub fn posterior_of_means(
        &self,
        observed: &[usize],
        repeats: &[u32],
        noise: Noise,
    ) -> Result<Posterior<'_>, ExactError> {
        self.posterior_with(
            observed,
            &Vec::from_iter(repeats.iter().map(|&n| f64::from(n) / noise.get())),
        )
    }
}

impl Domain<'_> {
    /// The rough time of one sparse factor of `kernel`, if it takes at most `limit` seconds.
    pub fn factor_seconds(&self, kernel: &Kernel, limit: f64) -> Option<f64> {
        let markov = crate::posterior::kernel::Markov::new(kernel, self.strength).ok()?;
        let limit = gpcurves_model::Cost {
            seconds: limit,
            bytes: self.memory,
        };
        Some(
            self.elimination(markov.smoothness, limit)
                .ok()?
                .structure
                .cost
                .seconds,
        )
    }
}
