//! The choice for a simulation, which averages over data sets, and often has no graph in hand.
//!
//! Its limits are fixed, so that a result does not depend on the machine.

use crate::ExactError;
use crate::posterior::kernel::{Factoring, Partition, components, dense_seconds, product_seconds};
use crate::posterior::solve::{MAX_AUTO_DENSE, SMALL, Solver, solve_seconds};
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel};

/// Up to this size a dense solve takes about 10 ms at most, and has more ways to lower the variance.
const ALWAYS_DENSE: usize = 1000;
/// Data sets in one block of conjugate gradients.
const LANES: usize = 8;
/// An iteration's work on one number apart from the kernel: about 15 loads and stores.
const VECTOR_SECONDS: f64 = 4e-9;
/// The sparse products of a kernel that is too steep to expand.
const STEEP_PRODUCTS: f64 = 2e4;
/// A factor samples no function, so it is worth at least the iterations of one block of them.
const ITERATIONS: f64 = 100.0;
/// The largest factor that `auto` takes.
const AUTO_BYTES: f64 = 3e9;

/// What is known of a graph before it is drawn.
pub(crate) struct Outline<'a> {
    /// The sizes of the components, largest first.
    pub components: &'a [usize],
    /// Entries in a row of the Laplacian.
    pub row_length: f64,
    /// Sparse products in one product with the kernel, if it has a polynomial.
    pub products: Option<f64>,
}

/// The data sets that a mean will take.
pub(crate) struct DataSets {
    /// The share of the nodes that have a label.
    pub labelled: f64,
    /// The number of noise levels, and the iterations of conjugate gradients summed over them.
    pub levels: f64,
    pub iterations: f64,
    /// How many are needed if their errors are exact, and if they are sampled.
    pub exact: f64,
    pub sampled: f64,
    /// The priors that are built for each.
    pub priors: f64,
    /// Whether there is a teacher.
    pub mismatched: bool,
}

impl Outline<'_> {
    /// The time of one iteration of conjugate gradients, in all lanes together.
    pub fn iteration_seconds(&self, nodes: usize, lanes: usize) -> f64 {
        let product = product_seconds(nodes as f64 * self.row_length, lanes);
        self.products.unwrap_or(STEEP_PRODUCTS) * product + VECTOR_SECONDS * (nodes * lanes) as f64
    }

    /// The largest component for the dense solver.
    pub fn choose(&self, solver: Solver, work: &DataSets) -> usize {
        let dense_is_cheaper = |size: usize| {
            let nodes = size as f64;
            let dense = work.priors * dense_seconds(nodes, nodes * self.row_length, self.products)
                + work.levels * solve_seconds(nodes, work.labelled * nodes, work.mismatched);
            let iterative = work.iterations * self.iteration_seconds(size, LANES) / LANES as f64;
            dense * work.exact < iterative * work.sampled
        };
        let largest = self.components[0].min(MAX_AUTO_DENSE);
        match solver {
            Solver::Dense => self.components.iter().sum(),
            Solver::Iterative | Solver::Sparse => SMALL.min(largest - 1),
            _ => std::iter::successors(Some(largest), |size| Some(size / 2))
                .find(|&size| {
                    size <= ALWAYS_DENSE || self.products.is_none() || dense_is_cheaper(size)
                })
                .unwrap_or(SMALL),
        }
    }

    /// The cost of one data set on `graph`, if the sparse solver is asked for, or `may_choose` allows it
    /// and it is the cheapest.
    ///
    /// # Errors
    /// If it is asked for, and cannot handle the kernel or the fill.
    pub fn factor_cost(
        &self,
        solver: Solver,
        may_choose: bool,
        graph: &Graph,
        kernel: &Kernel,
    ) -> Result<Option<Cost>, ExactError> {
        let largest = self.components[0];
        let limit = match solver {
            Solver::Sparse if largest > 1 => Factoring::NO_LIMIT,
            Solver::Auto | Solver::Columns if may_choose && largest > ALWAYS_DENSE => {
                let dense = match largest <= MAX_AUTO_DENSE {
                    true => solve_seconds(largest as f64, 0.5 * largest as f64, false),
                    false => f64::INFINITY,
                };
                Cost {
                    seconds: dense
                        .min(ITERATIONS * self.iteration_seconds(graph.node_count(), LANES)),
                    bytes: AUTO_BYTES,
                }
            }
            _ => return Ok(None),
        };
        let parts = Partition::new(components(graph, None), SMALL.min(largest - 1));
        match Factoring::new(graph, kernel, &parts.large, limit) {
            Ok(factoring) => Ok(Some(factoring.structure.cost)),
            Err(error) if solver == Solver::Sparse => Err(error),
            Err(_) => Ok(None),
        }
    }
}
