//! What may be fixed about the model.

use crate::support::Likelihood;
use gpcurves_exact::Solver;
use gpcurves_graphs::Graph;
use gpcurves_model::{IsolatedLaplacian, Laplacian, Normalisation};
use std::collections::BTreeMap;

/// Whatever is given here is fixed, and the rest is learnt from the labels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelOptions {
    /// `random-walk`, `diffusion` or `matern`.
    pub kernel: Option<String>,
    /// The values allowed for `p`, `a`, `lengthscale` or `smoothness`. Only the kernels that take
    /// all the parameters given are tried.
    pub parameters: BTreeMap<String, Vec<f64>>,
    /// Both are tried unless one is given.
    pub laplacian: Option<Laplacian>,
    /// Both are tried unless one is given.
    pub normalisation: Option<Normalisation>,
    /// The rule for isolated nodes, which is never learnt.
    pub isolated_laplacian: IsolatedLaplacian,
    /// The variance of a label's noise, in the square of the labels' units.
    pub noise: Option<f64>,
    /// Unless it is given, the likelihood is chosen among those that the labels allow.
    pub likelihood: Option<Likelihood>,
    /// The graph with weights made from its lengths, to try beside a graph that has no weights.
    /// One that has weights is always tried with and without them.
    pub by_lengths: Option<Graph>,
    /// It changes the time, and not the answer.
    pub solver: Solver,
    /// The seed of all random numbers. The default is 1.
    pub seed: u64,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            kernel: None,
            parameters: BTreeMap::new(),
            laplacian: None,
            normalisation: None,
            isolated_laplacian: IsolatedLaplacian::default(),
            noise: None,
            likelihood: None,
            by_lengths: None,
            solver: Solver::Auto,
            seed: 1,
        }
    }
}
