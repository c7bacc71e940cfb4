//! The variance of every node, and the nodes to label next.

use super::{DEFAULT_NOISE, DEFAULT_STEPS, LARGE};
use crate::job::Digest;
use crate::{Error, human, machine};
use gpcurves_exact::{self as exact, Solver, Suggestion, Variances};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise};

/// The dense solver holds about this many matrices of a component's size at once.
const DENSE_MATRICES: f64 = 5.0;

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
    /// [`Solver::Auto`] is dense, and so exact, on components of up to 6000 nodes.
    pub solver: Solver,
    /// The iterative solver's relative standard error at each node. `None` is 0.05, or 0.2 beyond
    /// 100,000 nodes.
    pub precision: Option<f64>,
    /// The seed of the iterative solver. The default is 1.
    pub seed: u64,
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
    if solver == Solver::Dense {
        check_dense_memory(graph)?;
    }
    let mut settings = exact::VarianceOptions::default();
    settings.solver = solver;
    settings.precision = options.precision.unwrap_or(if graph.node_count() > LARGE {
        0.2
    } else {
        0.05
    });
    // With one stream for both, the suggestions start from the very variances that are returned.
    let stream = || Digest::of(&["variance", &seed.to_string()]).stream();
    let variances = exact::variances(graph, &kernel, examples, noise, &settings, &mut stream())?;
    let suggestions = match suggest {
        0 => Vec::new(),
        _ => exact::suggest(
            graph,
            &kernel,
            examples,
            noise,
            suggest,
            &settings,
            &mut stream(),
        )?,
    };
    Ok(NodeVariances {
        variances,
        suggestions,
    })
}

fn check_dense_memory(graph: &Graph) -> Result<(), Error> {
    let entries: f64 = graph
        .components()
        .iter()
        .map(|nodes| (nodes.len() as f64).powi(2))
        .sum();
    let (needed, there) = (DENSE_MATRICES * 8.0 * entries, machine::memory());
    if needed > there {
        let (needed, there) = (human::bytes(needed), human::bytes(there));
        return Err(Error::input(format!(
            "the dense solver needs about {needed} of memory, and there are {there}; use the iterative one"
        )));
    }
    Ok(())
}
