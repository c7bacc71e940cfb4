//! One instance of the problem: the components of a graph, the student's prior and the truth.

use crate::ExactError;
use crate::posterior::kernel::{Diagonal, Factoring, Partition, Prior};
use crate::posterior::solve::{Solver, TrueFunction};
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Truth};
use rand::Rng;
use std::sync::Arc;

/// How the components of a graph are shared between the solvers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SolverChoice {
    pub solver: Solver,
    /// The largest component that the dense solver gets.
    pub dense_up_to: usize,
    pub diagonal: Diagonal,
}

impl SolverChoice {
    pub const DENSE: Self = Self {
        solver: Solver::Dense,
        dense_up_to: usize::MAX,
        diagonal: Diagonal {
            seconds: f64::INFINITY,
            variance: 0.0,
        },
    };
}

/// Where the function to be learnt comes from.
pub(crate) enum Function {
    Student,
    Prior(Box<Prior>),
    Target(Arc<[f64]>),
}

pub(crate) struct Instance {
    pub parts: Partition,
    pub student: Prior,
    pub function: Function,
}

impl Instance {
    /// `view` is the student's graph, if that is not the true `graph`.
    pub fn new(
        graph: &Graph,
        view: Option<&Graph>,
        kernel: &Kernel,
        truth: &Truth,
        method: SolverChoice,
        rng: &mut dyn Rng,
    ) -> Result<Self, ExactError> {
        let components = components(graph, view);
        let mut dense_up_to = method.dense_up_to;
        if matches!(method.solver, Solver::Iterative | Solver::Sparse) {
            let largest = components.iter().map(Vec::len).max().unwrap_or(1);
            dense_up_to = dense_up_to.min(largest - 1);
        }
        let mut parts = Partition::new(components, dense_up_to);
        let seen = view.unwrap_or(graph);
        let student = if method.solver == Solver::Sparse && !parts.sparse.is_empty() {
            let factoring = Factoring::new(seen, kernel, &parts.sparse, Factoring::NO_LIMIT)?;
            parts.reorder(&factoring.structure.order);
            Prior::factored(seen, kernel, &parts, &factoring)?
        } else {
            Prior::new(seen, kernel, &parts, method.diagonal, rng)?
        };
        let mut prior = |graph, kernel| Prior::new(graph, kernel, &parts, method.diagonal, rng);
        let function = match truth {
            Truth::Target(values) => Function::Target(values.clone()),
            Truth::Kernel(own) if own != kernel => Function::Prior(Box::new(prior(graph, own)?)),
            _ if view.is_some() => Function::Prior(Box::new(prior(graph, kernel)?)),
            _ => Function::Student,
        };
        Ok(Self {
            parts,
            student,
            function,
        })
    }

    /// The same graph, with `blocks` as the true and the assumed covariance on dense `parts`.
    pub fn with_prior(&self, parts: Partition, blocks: Vec<Mat<f64>>) -> Self {
        let student = Prior {
            blocks,
            sparse: None,
            precision: None,
            ..self.student
        };
        Self {
            parts,
            student,
            function: Function::Student,
        }
    }

    pub fn nodes(&self) -> usize {
        self.parts.position.len()
    }

    /// The prior that the function is drawn from, or the student's if it is fixed.
    pub fn teacher(&self) -> &Prior {
        match &self.function {
            Function::Prior(prior) => prior,
            _ => &self.student,
        }
    }

    /// Whether building the instance again would give other numbers.
    pub fn is_random(&self) -> bool {
        self.student
            .kappa_variance
            .or(self.teacher().kappa_variance)
            .is_some()
    }

    /// The mean square of the function at a lone node.
    pub fn lone_square(&self, node: u32) -> f64 {
        match &self.function {
            Function::Target(values) => values[node as usize].powi(2),
            _ => self.teacher().lone,
        }
    }

    /// The function on one dense block.
    pub fn true_function(&self, block: usize) -> TrueFunction<'_> {
        match &self.function {
            Function::Student => TrueFunction::Student,
            Function::Prior(prior) => TrueFunction::Covariance(&prior.blocks[block]),
            Function::Target(values) => {
                TrueFunction::Values(gather(values, &self.parts.blocks[block]))
            }
        }
    }
}

/// The sets of nodes that no edge of either graph joins.
pub(crate) fn components(graph: &Graph, view: Option<&Graph>) -> Vec<Vec<u32>> {
    let mut seen = vec![false; graph.node_count()];
    let mut components = Vec::new();
    for start in 0..graph.node_count() {
        if std::mem::replace(&mut seen[start], true) {
            continue;
        }
        // Breadth-first order keeps neighbours close in memory.
        let (mut members, mut next) = (vec![start as u32], 0);
        while let Some(&node) = members.get(next) {
            let others = view.map_or(&[][..], |view| view.neighbours(node as usize));
            for &neighbour in graph.neighbours(node as usize).iter().chain(others) {
                if !std::mem::replace(&mut seen[neighbour as usize], true) {
                    members.push(neighbour);
                }
            }
            next += 1;
        }
        components.push(members);
    }
    components
}

/// The values at `nodes`.
pub(crate) fn gather<T: Copy>(values: &[T], nodes: &[u32]) -> Vec<T> {
    nodes.iter().map(|&node| values[node as usize]).collect()
}
