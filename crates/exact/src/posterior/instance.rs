//! One instance of the problem: the components of a graph, the student's prior and the truth.

use crate::ExactError;
use crate::posterior::kernel::{Diagonal, Factoring, Partition, components, gather};
use crate::posterior::prior::GraphPrior;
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
    Prior(Box<GraphPrior>),
    Target(Arc<[f64]>),
}

pub(crate) struct Instance {
    pub parts: Arc<Partition>,
    pub student: GraphPrior,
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
        let mut parts = Arc::new(Partition::new(components, dense_up_to));
        let seen = view.unwrap_or(graph);
        let student = if method.solver == Solver::Sparse && !parts.large.is_empty() {
            let factoring = Factoring::new(seen, kernel, &parts.large, Factoring::NO_LIMIT)?;
            Arc::make_mut(&mut parts).reorder(&factoring.structure.order);
            GraphPrior::factored(seen, kernel, &parts, &factoring)?
        } else {
            GraphPrior::new(seen, kernel, &parts, method.diagonal, rng)?
        };
        let mut prior =
            |graph, kernel| GraphPrior::new(graph, kernel, &parts, method.diagonal, rng);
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
        let parts = Arc::new(parts);
        let student = self.student.with_blocks(parts.clone(), blocks);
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
    pub fn teacher(&self) -> &GraphPrior {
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
