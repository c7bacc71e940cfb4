//! Where the data come from when the student's model is wrong.

use crate::Kernel;
use gpcurves_graphs::{Graph, Perturbation};
use std::sync::Arc;

/// The function to be learnt.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Truth {
    /// A draw from the student's own kernel, on the true graph.
    #[default]
    SameKernel,
    /// A draw from this kernel, on the true graph.
    Kernel(Kernel),
    /// These values, one for each node of a given graph. The student's prior has mean 0 and
    /// variance 1, so they should be centred and scaled to match.
    Target(Arc<[f64]>),
}

/// The graph on which the student builds its kernel.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum StudentView {
    /// The true graph.
    #[default]
    Same,
    /// The true graph with some edges wrong, drawn afresh for every sample.
    Perturbed(Perturbation),
    /// Another graph on the same nodes.
    Other(Arc<Graph>),
}

/// The process that makes the data. The default equals the student in every respect.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Teacher {
    /// The function to be learnt.
    pub truth: Truth,
    /// The true noise variance σ*², or `None` for the student's σ². It has the range of a
    /// [`Noise`](crate::Noise), but may be 0 for a fixed target, whose examples are then its values.
    pub noise: Option<f64>,
    /// What the student takes the graph to be.
    pub view: StudentView,
}

impl Teacher {
    /// The kernel that the function is drawn from, or `None` for a fixed target.
    pub fn kernel(&self, student: &Kernel) -> Option<Kernel> {
        match self.truth {
            Truth::SameKernel => Some(*student),
            Truth::Kernel(kernel) => Some(kernel),
            Truth::Target(_) => None,
        }
    }
}
