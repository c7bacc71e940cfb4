//! One whole question: graphs, kernel, examples, teacher, tasks, and what is measured.

use crate::{
    Graphs, Kernel, Measure, ModelError, NodeWeights, Noise, Nu, Observable, Sampling, StudentView,
    Tasks, Teacher, Truth,
};

/// Everything that defines a learning curve, apart from ν and σ².
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    graphs: Graphs,
    kernel: Kernel,
    sampling: Sampling,
    inputs: NodeWeights,
    measure: Measure,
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
            inputs: NodeWeights::Even,
            measure: Measure::All,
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

    /// Lets examples fall on the nodes at these relative rates. ν stays their mean over all nodes.
    ///
    /// # Errors
    /// If a rate is negative, all are 0, or they do not suit the graphs.
    pub fn with_inputs(mut self, rates: NodeWeights) -> Result<Self, ModelError> {
        self.inputs = rates.checked(&self.graphs)?;
        Ok(self)
    }

    /// Chooses the nodes over which the loss is averaged.
    ///
    /// # Errors
    /// As for [`with_inputs`](Self::with_inputs).
    pub fn with_measure(mut self, measure: Measure) -> Result<Self, ModelError> {
        self.measure = match measure {
            Measure::Weighted(weights) => match weights.checked(&self.graphs)? {
                NodeWeights::Even => Measure::All,
                uneven => Measure::Weighted(uneven),
            },
            other => other,
        };
        Ok(self)
    }

    /// The same question on other `graphs`.
    ///
    /// # Errors
    /// If the teacher, the inputs or the measure do not suit them.
    pub fn on(&self, graphs: impl Into<Graphs>) -> Result<Self, ModelError> {
        let moved = Self {
            graphs: graphs.into(),
            ..self.clone()
        }
        .with_inputs(self.inputs.clone())?
        .with_measure(self.measure.clone())?;
        match &self.teacher {
            Some(teacher) => moved.with_teacher(teacher.clone()),
            None => Ok(moved),
        }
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
    /// For tasks or the evidence with a teacher, inputs or a measure; for tasks without Poisson
    /// sampling; and for distinct sampling at uneven rates.
    pub fn check(&self) -> Result<(), ModelError> {
        let (has_tasks, has_teacher) = (self.tasks.is_some(), self.teacher.is_some());
        let conflict = if has_tasks && has_teacher {
            "tasks are not supported with a teacher or a student_graph; drop one"
        } else if has_tasks && self.sampling != Sampling::Poisson {
            "tasks are supported only with sampling = \"poisson\""
        } else if self.observable == Observable::Evidence && has_teacher {
            "the evidence is not supported with a teacher or a student_graph; the log-loss is"
        } else if !self.treats_nodes_alike()
            && (has_tasks || self.observable == Observable::Evidence)
        {
            "tasks and the evidence are not supported with `inputs` or a `measure`; drop one"
        } else if self.inputs != NodeWeights::Even && self.sampling == Sampling::Distinct {
            "distinct sampling has no rates for `inputs` to set; use \"poisson\" or \"fixed\""
        } else {
            return Ok(());
        };
        Err(ModelError::Conflict(conflict.into()))
    }

    /// Checks that the sampling can reach `nu`, and that the measure then has nodes.
    ///
    /// # Errors
    /// For distinct sampling at ν > 1, and for a measure of labelled or unlabelled nodes where there are none.
    pub fn check_nu(&self, nu: Nu) -> Result<(), ModelError> {
        self.sampling.check(nu)?;
        let (nodes, share) = match &self.graphs {
            Graphs::Given(graph) if self.sampling != Sampling::Poisson => {
                let nodes = graph.node_count();
                (nodes, nu.total(nodes) as f64 / nodes as f64)
            }
            _ => (usize::MAX, nu.get()),
        };
        let is_full =
            self.sampling == Sampling::Distinct && share == 1.0 || nodes == 1 && share > 0.0;
        let rule = match self.measure {
            Measure::Labelled if share == 0.0 => "no node is labelled, so the measure is empty",
            Measure::Unlabelled if is_full => "every node is labelled, so the measure is empty",
            _ => return Ok(()),
        };
        Err(ModelError::OutOfRange {
            name: "nu",
            value: nu.get(),
            rule,
        })
    }

    /// Whether every node has the same rate of examples, and the same weight in the loss.
    pub fn treats_nodes_alike(&self) -> bool {
        self.inputs == NodeWeights::Even && matches!(self.measure, Measure::All | Measure::Inputs)
    }

    /// The relative rates at which examples fall on the nodes.
    pub fn inputs(&self) -> &NodeWeights {
        &self.inputs
    }

    /// The nodes over which the loss is averaged.
    pub fn measure(&self) -> &Measure {
        &self.measure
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
