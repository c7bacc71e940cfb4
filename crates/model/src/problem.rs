//! One whole question: graphs, kernel, sampling, teacher, tasks and observable.

use crate::{Kernel, ModelError, Noise, Observable, Sampling, StudentView, Tasks, Teacher, Truth};
use gpcurves_graphs::{Ensemble, Graph};
use std::sync::Arc;

/// The true graph, or the law that it is drawn from.
#[derive(Clone, Debug, PartialEq)]
pub enum Graphs {
    /// Random graphs.
    Ensemble(Ensemble),
    /// One graph.
    Given(Arc<Graph>),
}

impl From<Ensemble> for Graphs {
    fn from(ensemble: Ensemble) -> Self {
        Self::Ensemble(ensemble)
    }
}

impl From<Arc<Graph>> for Graphs {
    fn from(graph: Arc<Graph>) -> Self {
        Self::Given(graph)
    }
}

impl From<Graph> for Graphs {
    fn from(graph: Graph) -> Self {
        Self::Given(Arc::new(graph))
    }
}

/// Everything that defines a learning curve, apart from ν and σ².
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    graphs: Graphs,
    kernel: Kernel,
    sampling: Sampling,
    teacher: Option<Teacher>,
    tasks: Option<Tasks>,
    observable: Observable,
}

impl Problem {
    /// A student who knows the true model, with Poisson counts.
    pub fn new(graphs: impl Into<Graphs>, kernel: Kernel) -> Self {
        Self {
            graphs: graphs.into(),
            kernel,
            sampling: Sampling::default(),
            teacher: None,
            tasks: None,
            observable: Observable::default(),
        }
    }

    /// Chooses how examples are drawn.
    #[must_use]
    pub fn with_sampling(mut self, sampling: Sampling) -> Self {
        self.sampling = sampling;
        self
    }

    /// Lets `teacher` make the data.
    ///
    /// # Errors
    /// If a fixed target or a second graph does not match a given graph node for node, a target
    /// is not finite, or the noise is out of range.
    pub fn with_teacher(mut self, teacher: Teacher) -> Result<Self, ModelError> {
        let may_be_zero = matches!(teacher.truth, Truth::Target(_));
        if let Some(noise) = teacher.noise.filter(|&noise| noise != 0.0 || !may_be_zero) {
            Noise::new(noise)?;
        }
        if let Truth::Target(values) = &teacher.truth {
            self.check_nodes("a fixed target", values.len())?;
            if let Some(node) = values.iter().position(|value| !value.is_finite()) {
                let message = format!("the target's value at node {node} is not finite");
                return Err(ModelError::Conflict(message));
            }
        }
        if let StudentView::Other(graph) = &teacher.view {
            self.check_nodes("the student's graph", graph.node_count())?;
        }
        self.teacher = Some(teacher);
        Ok(self)
    }

    /// Spreads the examples over several tasks. See [`check`](Self::check).
    #[must_use]
    pub fn with_tasks(mut self, tasks: Tasks) -> Self {
        self.tasks = Some(tasks);
        self
    }

    /// Chooses what the curve measures. See [`check`](Self::check).
    #[must_use]
    pub fn with_observable(mut self, observable: Observable) -> Self {
        self.observable = observable;
        self
    }

    /// Checks that the parts go together. Every solver does this first.
    ///
    /// # Errors
    /// For tasks or the evidence with a teacher, and for tasks without Poisson sampling.
    pub fn check(&self) -> Result<(), ModelError> {
        let (has_tasks, has_teacher) = (self.tasks.is_some(), self.teacher.is_some());
        let conflict = if has_tasks && has_teacher {
            "tasks are not supported with a teacher or a student_graph; drop one"
        } else if has_tasks && self.sampling != Sampling::Poisson {
            "tasks are supported only with sampling = \"poisson\""
        } else if self.observable == Observable::Evidence && has_teacher {
            "the evidence is not supported with a teacher or a student_graph; the log-loss is"
        } else {
            return Ok(());
        };
        Err(ModelError::Conflict(conflict.into()))
    }

    fn check_nodes(&self, what: &str, nodes: usize) -> Result<(), ModelError> {
        Err(ModelError::Conflict(match &self.graphs {
            Graphs::Given(graph) if graph.node_count() == nodes => return Ok(()),
            Graphs::Given(graph) => {
                let expected = graph.node_count();
                format!("{what} has {nodes} nodes, but the true graph has {expected}")
            }
            Graphs::Ensemble(_) => format!("{what} needs a given graph, not a random ensemble"),
        }))
    }

    /// The true graph or its ensemble.
    pub fn graphs(&self) -> &Graphs {
        &self.graphs
    }

    /// The student's kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// How examples are drawn.
    pub fn sampling(&self) -> Sampling {
        self.sampling
    }

    /// The tasks, if there is more to learn than one function.
    pub fn tasks(&self) -> Option<&Tasks> {
        self.tasks.as_ref()
    }

    /// What the curve measures.
    pub fn observable(&self) -> Observable {
        self.observable
    }

    /// The teacher, or `None` if the student knows the true model.
    pub fn teacher(&self) -> Option<&Teacher> {
        self.teacher.as_ref()
    }
}
