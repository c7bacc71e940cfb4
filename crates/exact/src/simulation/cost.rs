//! The simulation's cost model: rough times and memory.
//!
//! It counts operations and never reads a clock, so that a rerun makes the same plan. A wrong
//! constant costs time, and cannot bias a result. The kernel and the solvers time their own loops.
//! "Measured" means on 3-regular graphs at p = 10 and ν = 1, on one core of an AMD EPYC.

use super::component::is_tiny;
use super::inputs::Inputs;
use super::profile::Profile;
use crate::posterior::{DataSets, Outline, SMALL, Solver, solve_seconds};
use crate::posterior::{PUSH_SECONDS, dense_seconds};
use gpcurves_model::{Noise, Shape};

/// V times one data set's relative variance: measured as 0.1 at σ² = 0.1, and 3 at 1e-4.
const DENSE_VARIANCE: f64 = 0.5;
/// The same for the iterative solver, which samples the function too: 8 at 0.1, and 30 at 0.01.
const ITERATIVE_VARIANCE: f64 = 25.0;
/// The data sets of the shortest runs on a large graph, with their pilots.
const FEWEST_DENSE: f64 = 28.0;
const FEWEST_ITERATIVE: f64 = 48.0;
/// The sparse products of the kernel that was measured.
const MEASURED_PRODUCTS: f64 = 10.0;
/// Drawing and tallying a node's count: two random numbers and a short search.
const COUNT_SECONDS: f64 = 3e-8;
/// Drawing a graph, for each entry of its Laplacian: a random number and a random access.
const ENTRY_SECONDS: f64 = 4e-8;
/// Mixing a graph by switching edges takes this many times as long.
const SWITCHING: f64 = 6.0;
/// Vectors that conjugate gradients hold: 5 of state, 2 of the system, 2 of scratch and 3 of data.
const VECTORS: f64 = 12.0;
/// Redrawing counts takes about this many pairs for each node. A pair takes 24 divisions, and an
/// inner product that is about half as long as there are observed nodes, from the outer caches.
const PAIRS: f64 = 20.0;
const PAIR_SECONDS: f64 = 3e-8;
const PAIR_OBSERVED_SECONDS: f64 = 1e-10;
/// A screening sum keeps 32 entries of 40 bytes for each node, and some scratch.
const SCREENING_BYTES: f64 = 1400.0;
/// A sum over all data sets may take this long for each level: as a short plan on 1000 nodes does.
const EXHAUSTIVE_SECONDS: f64 = 0.1;

/// The work in one data set.
pub(super) struct Work {
    /// The dense solver's time for one level.
    pub dense_seconds: f64,
    pub iterations: Vec<f64>,
}

/// Iterations grow as the root of the condition number ν/σ², once examples are close enough to
/// interact. This gives 260 at σ² = 0.01, where 180 are measured.
fn guess_iterations(inputs: &Inputs, noise: Noise) -> f64 {
    (10.0 + 25.0 * (inputs.rate / noise.get()).sqrt() * inputs.rate.min(1.0).sqrt()).min(3e4)
}

/// The factor by which empty nodes raise the iterative solver's variance, since only the dense
/// solver averages over them. A fraction e of the nodes holds a share s = e/(e + σ²) of the
/// error, which adds a relative variance of order s²/e. Near ν = 1, where e > 1/5, it is counted
/// in [`ITERATIVE_VARIANCE`] already.
pub(super) fn empty_node_factor(empty: f64, noises: &[Noise]) -> f64 {
    let lowest = noises.iter().map(|noise| noise.get()).fold(1.0, f64::min);
    let share = empty / (empty + lowest);
    1.0 + share * share / (5.0 * empty).clamp(1e-6, 1.0)
}

impl Work {
    /// Whether `count` data sets of `inputs` are few enough to solve them all.
    pub fn can_exhaust(&self, count: f64, inputs: &Inputs) -> bool {
        count * (self.dense_seconds + COUNT_SECONDS * inputs.total as f64) <= EXHAUSTIVE_SECONDS
    }
}

impl Profile {
    /// What the choice of solver needs to know of the graphs.
    pub fn outline(&self) -> Outline<'_> {
        Outline {
            components: &self.components,
            row_length: self.row_length,
            products: self.products,
        }
    }

    /// The largest component for the dense solver, if the mean's relative variance is to be `target`.
    pub fn dense_up_to(
        &self,
        solver: Solver,
        inputs: &Inputs,
        noises: &[Noise],
        target: f64,
    ) -> usize {
        let iterations: f64 = noises.iter().map(|&n| guess_iterations(inputs, n)).sum();
        // A kernel of r times the range takes √r times the iterations, and has r times fewer
        // independent errors among the empty nodes.
        let range = (self.products.unwrap_or(0.0) / MEASURED_PRODUCTS).max(1.0);
        let handicap = 1.0 + (range.powf(1.5) - 1.0) * inputs.own.empty;
        let variance = ITERATIVE_VARIANCE * empty_node_factor(inputs.own.empty, noises);
        let samples = |variance: f64| variance / self.nodes as f64 / target;
        let work = DataSets {
            labelled: 1.0 - inputs.own.empty,
            levels: noises.len() as f64,
            iterations: handicap * iterations,
            exact: samples(DENSE_VARIANCE).max(FEWEST_DENSE),
            sampled: samples(variance).max(FEWEST_ITERATIVE),
            priors: f64::from(self.fresh) * self.priors,
            mismatched: self.mismatched,
        };
        self.outline().choose(solver, &work)
    }

    /// A guess at the relative variance of one data set's error.
    pub fn guess_variance(&self, dense_up_to: usize) -> f64 {
        match self.large_nodes(dense_up_to) {
            0 => DENSE_VARIANCE / self.nodes as f64,
            _ if self.factor.is_some() && !self.mismatched => DENSE_VARIANCE / self.nodes as f64,
            _ => ITERATIVE_VARIANCE / self.nodes as f64,
        }
    }

    /// The work in one data set, before any graph has been seen.
    pub fn guess_work(&self, inputs: &Inputs, noises: &[Noise], dense_up_to: usize) -> Work {
        let solves = (self.dense_sizes(dense_up_to)).map(|size| self.solve_seconds(size, inputs));
        let iterations = noises.iter().map(|&n| guess_iterations(inputs, n));
        Work {
            dense_seconds: self.shared_seconds() + solves.sum::<f64>(),
            iterations: iterations.collect(),
        }
    }

    /// The dense solver's time for one data set and one level on the components of a drawn graph.
    pub fn dense_seconds(&self, blocks: &[Vec<u32>], inputs: &Inputs) -> f64 {
        let seconds = |size: usize| {
            let solves = match is_tiny(size, inputs) {
                true => 1 << size,
                false => 1 + usize::from(inputs.shift.is_some()),
            };
            solves as f64 * self.solve_seconds(size, inputs)
        };
        blocks.iter().map(Vec::len).map(seconds).sum::<f64>() + self.shared_seconds()
    }

    /// What a data set takes apart from the dense components and any iterations.
    fn shared_seconds(&self) -> f64 {
        COUNT_SECONDS * self.nodes as f64 + self.factor.map_or(0.0, |cost| cost.seconds)
    }

    /// The time for the controls from redrawing counts, for one data set and one level.
    pub fn moves_seconds(&self, inputs: &Inputs, dense_up_to: usize) -> f64 {
        let seconds = |size: f64| {
            PAIRS * size * (PAIR_SECONDS + PAIR_OBSERVED_SECONDS * size * (1.0 - inputs.own.empty))
        };
        self.dense_sizes(dense_up_to)
            .map(|size| seconds(size as f64))
            .sum()
    }

    fn solve_seconds(&self, size: usize, inputs: &Inputs) -> f64 {
        let observed = size as f64 * (1.0 - inputs.own.empty);
        solve_seconds(size as f64, observed, self.mismatched)
    }

    fn build_seconds(&self, size: usize) -> f64 {
        self.priors * dense_seconds(size as f64, size as f64 * self.row_length, self.products)
    }

    /// The time to draw a graph.
    pub fn graph_seconds(&self) -> f64 {
        let passes = if self.is_switched { SWITCHING } else { 1.0 };
        1e-6 + passes * ENTRY_SECONDS * self.nodes as f64 * self.row_length
    }

    /// The time to draw a graph, find its components, build its dense kernels and normalise the rest.
    pub fn instance_seconds(&self, dense_up_to: usize) -> f64 {
        let dense = (self.dense_sizes(dense_up_to)).map(|size| self.build_seconds(size));
        let kappa = 2.0 * self.priors * self.iteration_seconds(self.large_nodes(dense_up_to), 8);
        let large = self.large_nodes(dense_up_to);
        let diagonal = |&shape: &Shape| self.diagonal_seconds(shape, large, self.branching);
        2.0 * self.graph_seconds()
            + self.local_shapes.iter().map(diagonal).sum::<f64>()
            + dense.sum::<f64>()
            + kappa
            + self.factor.map_or(0.0, |cost| 2.0 * cost.seconds)
    }

    /// The time of one iteration of conjugate gradients, in all lanes together.
    pub fn iteration_seconds(&self, nodes: usize, lanes: usize) -> f64 {
        if self.factor.is_some() {
            return 0.0;
        }
        self.outline().iteration_seconds(nodes, lanes)
    }

    /// The time for every exact prior variance on `nodes` nodes: half of the kernel for each, or a
    /// short walk from it, whose reach grows by `branching` with each step.
    pub fn diagonal_seconds(&self, shape: Shape, nodes: usize, branching: f64) -> f64 {
        let blocks = nodes as f64 / 8.0 * 0.5 * self.iteration_seconds(nodes, 8);
        match shape {
            Shape::RandomWalk { p: p @ ..=65, .. } => {
                let reached = branching.max(1.0).powi(p as i32 / 2);
                blocks.min(nodes as f64 * reached * self.row_length * PUSH_SECONDS)
            }
            _ => blocks,
        }
    }

    /// Peak memory. A solve holds L, its inverse and C_oe; a teacher adds the weights and C*_oo.
    pub fn bytes(&self, dense_up_to: usize, lanes: usize) -> f64 {
        let sizes = || self.dense_sizes(dense_up_to);
        let squares = || sizes().map(|size| 8.0 * (size as f64).powi(2));
        let work = if self.mismatched { 5.0 } else { 2.5 };
        let dense = self.priors * squares().sum::<f64>() + work * squares().next().unwrap_or(0.0);
        let screened: usize = sizes().filter(|&size| size > SMALL).sum();
        let vectors = VECTORS * 8.0 * (self.large_nodes(dense_up_to) * lanes.min(8)) as f64;
        let graphs = self.priors * self.nodes as f64 * (100.0 + 32.0 * self.row_length);
        // With a teacher, the prior keeps its factor too.
        let factors = self
            .factor
            .map_or(0.0, |cost| cost.bytes * (1.0 + f64::from(self.mismatched)));
        1e6 + factors + dense + SCREENING_BYTES * screened as f64 + vectors + graphs
    }
}
