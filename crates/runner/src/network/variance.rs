//! The variance of every node, and the nodes to label next.

use super::{DEFAULT_NOISE, DEFAULT_STEPS, LARGE};
use crate::job::Digest;
use crate::{Error, machine};
use gpcurves_exact::{Domain, Solver, Suggestion, Variances};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise};

/// The relative standard error of a sampled variance, and the same on a large graph.
const PRECISION: f64 = 0.05;
const LARGE_PRECISION: f64 = 0.2;

/// What [`variance`] is asked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VarianceOptions {
    /// The default is the random walk of 10 steps with a = 2.
    pub kernel: Kernel,
    /// The noise variance of a label. The default is 0.1.
    pub noise: f64,
    /// How many nodes to suggest. The default is none.
    pub suggest: usize,
    /// [`Solver::Auto`] is exact wherever that takes up to about half a minute.
    pub solver: Solver,
    /// The relative standard error of a variance that is sampled. `None` is 0.05, or 0.2 beyond
    /// 100,000 nodes.
    pub precision: Option<f64>,
    /// The seed of such samples. The default is 1.
    pub seed: u64,
    /// The nodes that may be suggested, if not all may. The error is still the mean over all nodes.
    pub candidates: Option<Vec<usize>>,
    /// The bytes of memory that may be used. `None` allows what the machine has.
    pub memory: Option<f64>,
}

impl Default for VarianceOptions {
    fn default() -> Self {
        Self {
            kernel: Kernel::random_walk(DEFAULT_STEPS[1], 2.0)
                .expect("the default kernel is valid"),
            noise: DEFAULT_NOISE,
            suggest: 0,
            solver: Solver::Auto,
            precision: None,
            seed: 1,
            candidates: None,
            memory: None,
        }
    }
}

/// The answer of [`variance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeVariances {
    /// Each node's variance before and after the examples.
    pub variances: Variances,
    /// The unlabelled nodes that would lower the mean error most, in the order of a greedy choice.
    pub suggestions: Vec<Suggestion>,
}

impl NodeVariances {
    /// The mean posterior variance, whose standard error is [`Variances::mean_std_error`].
    pub fn mean(&self) -> f64 {
        self.variances.posterior.iter().sum::<f64>() / self.variances.posterior.len() as f64
    }
}

/// The prior and posterior variance of each node, when node i has `examples[i]` labels.
///
/// # Errors
/// If an option is out of range, there is not one count for each node, or the solver cannot
/// handle the kernel or fit in memory.
pub fn variance(
    graph: &Graph,
    examples: &[u32],
    options: &VarianceOptions,
) -> Result<NodeVariances, Error> {
    let VarianceOptions {
        kernel,
        suggest,
        solver,
        seed,
        ..
    } = *options;
    let noise = Noise::new(options.noise)?;
    let memory = options.memory.unwrap_or_else(machine::memory);
    let domain = Domain::new(graph, solver)?.with_memory(memory);
    let is_large = graph.node_count() > LARGE;
    let precision = options
        .precision
        .unwrap_or(if is_large { LARGE_PRECISION } else { PRECISION });
    let rng = &mut Digest::of(&["variance", &seed.to_string()]).stream();
    let wanted = (suggest, options.candidates.as_deref());
    let (variances, suggestions) =
        domain.variances_and_suggestions(&kernel, examples, noise, precision, wanted, rng)?;
    Ok(NodeVariances {
        variances,
        suggestions,
    })
}
