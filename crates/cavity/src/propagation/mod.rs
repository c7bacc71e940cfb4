//! Belief propagation on one graph.

mod average;
mod data_sets;
mod evolving;
mod forest;
mod graphs;
mod hubs;
mod measure;
mod mixture;
mod multigraph;
mod network;
mod node_laws;
mod plan;
mod replica;
mod schedule;
mod sweep;

pub(crate) use average::GraphAverage;

pub(crate) use plan::Pilot;
pub(crate) use replica::{Effort, Run};

use crate::CavityError;
use crate::equations::Equations;
use crate::examples::NoiseGroup;
use crate::pencil::DegreeRange;
use data_sets::DataSet;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise, Observable, Tasks};
use measure::Expected;
use network::Network;
use std::sync::OnceLock;
use sweep::Stop;

/// The largest cluster that is treated as one node. `cost.rs` gives its work.
pub(crate) const LARGEST_CLUSTER: usize = 64;

const ONLY_TASKS: &str = "tasks do not go with clusters, a teacher or other tasks";
const STOP: Stop = Stop::Each(1e-10);

/// The cavity equations on one graph: each node's variance, for given examples.
///
/// The result is exact on a forest. Short loops bias it. Time and memory are linear in the number
/// of edges, and sweeps run on rayon's threads with the same result on any number of them.
///
/// ```
/// use gpcurves_cavity::Propagation;
/// use gpcurves_graphs::Graph;
/// use gpcurves_model::{Kernel, Noise};
///
/// let graph = Graph::from_edges(4, &[(0, 1), (2, 3)])?;
/// let propagation = Propagation::new(&graph, &Kernel::random_walk(1, 2.0)?)?;
/// let variances = propagation.run(&[1, 0, 0, 0], Noise::new(0.1)?)?;
/// assert!((variances.posterior[1] - 1.0 / 11.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Propagation<'g> {
    graphs: [&'g Graph; 2],
    /// The graph of each task, with the target's first, if they differ.
    apart: Vec<&'g Graph>,
    equations: Equations,
    members: usize,
    network: OnceLock<Network>,
}

/// What [`Propagation`] finds at each node.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeVariances {
    /// The variance before any example.
    pub prior: Vec<f64>,
    /// The variance after the examples.
    pub posterior: Vec<f64>,
    /// The true mean squared error. It equals `posterior` unless there is a teacher.
    pub error: Vec<f64>,
    /// Whether every node's value stopped changing, to within rounding.
    pub converged: bool,
    /// The number of sweeps over the graph.
    pub sweeps: usize,
}

impl<'g> Propagation<'g> {
    /// Changes whenever the same arguments would give other numbers.
    pub const VERSION: u32 = 1;

    /// Prepares to propagate `kernel` on `graph`.
    ///
    /// # Errors
    /// If the kernel cannot be represented.
    pub fn new(graph: &'g Graph, kernel: &Kernel) -> Result<Self, CavityError> {
        Self::build([graph; 2], kernel, None, 1)
    }

    /// Treats each run of `size` consecutive nodes as one node, so that loops within it are exact.
    ///
    /// # Errors
    /// Unless 1 ≤ `size` ≤ 64, or if there is a teacher or tasks.
    pub fn with_clusters(self, size: usize) -> Result<Self, CavityError> {
        self.refuse_tasks()?;
        let [kernel, teachers] = self.equations.kernels;
        let teacher = self
            .equations
            .has_teacher
            .then_some((teachers, self.equations.true_noise));
        Self::build(self.graphs, &kernel, teacher, size)
    }

    /// Draws the function from `kernel` on `graph`, and the noise with variance `noise`. This is
    /// exact if the union of the two graphs is a forest.
    ///
    /// # Errors
    /// If the graphs differ in size, the kernel cannot be represented, or there are clusters or tasks.
    pub fn with_teacher(
        self,
        graph: &'g Graph,
        kernel: &Kernel,
        noise: Noise,
    ) -> Result<Self, CavityError> {
        self.refuse_tasks()?;
        if graph.node_count() != self.graphs[0].node_count() {
            return Err(CavityError::unsupported(
                "the teacher's graph must have the student's nodes",
            ));
        }
        let teacher = Some((*kernel, Some(noise)));
        let (graphs, own) = ([self.graphs[0], graph], &self.equations.kernels[0]);
        Self::build(graphs, own, teacher, self.members)
    }

    /// Learns several `tasks` together, and reports on their target. `later` has the graphs of the
    /// tasks after the first, or is empty if all share one. This is exact if their union is a forest.
    ///
    /// Counts then run by task, and within a task by node.
    ///
    /// # Errors
    /// If the graphs differ in size or number, the block is too large, or there are clusters or a
    /// teacher.
    pub fn with_tasks(self, tasks: &Tasks, later: &[&'g Graph]) -> Result<Self, CavityError> {
        self.refuse_tasks()?;
        let mut graphs = [&self.graphs[..1], later].concat();
        let is_sized = |graph: &&Graph| graph.node_count() == self.graphs[0].node_count();
        if self.members > 1 || self.equations.has_teacher {
            return Err(CavityError::unsupported(ONLY_TASKS));
        } else if !later.is_empty() && graphs.len() != tasks.count() || !later.iter().all(is_sized)
        {
            return Err(CavityError::unsupported(
                "give one graph on the same nodes for each task after the first, or none",
            ));
        }
        let degrees = DegreeRange::of_graphs(&graphs);
        let mut equations = Equations::new(&self.equations.kernels[0], None, degrees)?;
        equations.add_tasks(tasks, !later.is_empty())?;
        match later {
            [] => graphs.clear(),
            _ => graphs.swap(0, tasks.target()),
        }
        Ok(Self {
            apart: graphs,
            equations,
            network: OnceLock::new(),
            ..self
        })
    }

    fn refuse_tasks(&self) -> Result<(), CavityError> {
        match self.equations.tasks {
            Some(_) => Err(CavityError::unsupported(ONLY_TASKS)),
            None => Ok(()),
        }
    }

    fn build(
        graphs: [&'g Graph; 2],
        kernel: &Kernel,
        teacher: Option<(Kernel, Option<Noise>)>,
        members: usize,
    ) -> Result<Self, CavityError> {
        check_clusters(members, teacher.is_some())?;
        let mut degrees = DegreeRange::of_graphs(&graphs);
        if members > 1 {
            degrees.least = 0;
        }
        Ok(Self {
            graphs,
            apart: Vec::new(),
            equations: Equations::new(kernel, teacher, degrees)?,
            members,
            network: OnceLock::new(),
        })
    }

    /// The network, and `counts` with the target's first.
    fn prepare(&self, counts: &[u32], noise: Noise) -> Result<(&Network, Vec<u32>), CavityError> {
        let (equations, nodes) = (&self.equations, self.graphs[0].node_count());
        let order = equations
            .tasks
            .as_ref()
            .map_or(&[0][..], |tasks| &tasks.order);
        if counts.len() != nodes * order.len() {
            let (counts, nodes) = (counts.len(), nodes * order.len());
            return Err(CavityError::WrongLength { counts, nodes });
        }
        equations.check(&[noise], 0.0)?;
        let network = cached(&self.network, || match self.apart[..] {
            [] => Network::new(equations, self.graphs, self.members, STOP),
            _ => Network::evolving(equations, &self.apart, STOP),
        })?;
        let of_task = |&task: &usize| &counts[task * nodes..][..nodes];
        Ok((network, order.iter().flat_map(of_task).copied().collect()))
    }

    /// The value of `observable` for these examples, averaged over nodes, functions and noise.
    ///
    /// # Errors
    /// As for [`run`](Self::run), for the evidence with a teacher, and if the messages do not settle.
    pub fn measure(
        &self,
        observable: Observable,
        counts: &[u32],
        noise: Noise,
    ) -> Result<f64, CavityError> {
        if observable == Observable::Evidence && self.equations.has_teacher {
            return Err(CavityError::unsupported(
                "the evidence is not supported with a teacher",
            ));
        }
        let mut own = Self {
            network: OnceLock::new(),
            ..self.clone()
        };
        own.equations.observe(observable)?;
        let (equations, nodes) = (&own.equations, self.graphs[0].node_count());
        let (network, counts) = own.prepare(counts, noise)?;
        let expected = Expected {
            own: None,
            nu: counts.iter().map(|&n| f64::from(n)).sum::<f64>() / nodes as f64,
        };
        let weights = vec![(nodes as f64).recip(); nodes];
        let group = NoiseGroup::new(&[noise], equations.true_noise);
        let solution = network.solve(equations, &counts, &group, STOP);
        let set = DataSet {
            counts,
            weights,
            laws: None,
        };
        let values = network.measure(equations, &set, &solution, &expected, &group);
        match solution.converged {
            true => CavityError::at_least(observable.least(), values[0]),
            false => Err(CavityError::Numerics("the messages did not settle")),
        }
    }

    /// The variances when node i has `counts[i]` examples.
    ///
    /// # Errors
    /// If `counts` has the wrong length, or the noise or a prior variance is lost in rounding.
    pub fn run(&self, counts: &[u32], noise: Noise) -> Result<NodeVariances, CavityError> {
        let (equations, (network, counts)) = (&self.equations, self.prepare(counts, noise)?);
        let [believed, actual] =
            [None, equations.true_noise].map(|truth| NoiseGroup::new(&[noise], truth));
        let solution = network.solve(equations, &counts, &actual, STOP);
        let (mut posterior, mut error) = (Vec::new(), Vec::new());
        for (&marginal, &count) in solution.marginals.iter().zip(&counts) {
            let own = believed.error(0, marginal.as_believed(), count);
            posterior.push(CavityError::variance(own)?);
            error.push(CavityError::variance(actual.error(0, marginal, count))?);
        }
        Ok(NodeVariances {
            prior: network.priors.iter().map(|prior| prior[0]).collect(),
            posterior,
            error,
            converged: solution.converged,
            sweeps: solution.sweeps,
        })
    }
}

pub(crate) fn check_clusters(
    members: usize,
    has_teacher_or_tasks: bool,
) -> Result<(), CavityError> {
    if !(1..=LARGEST_CLUSTER).contains(&members) {
        return Err(CavityError::Unsupported(format!(
            "the cavity method takes clusters of 1 to {LARGEST_CLUSTER} nodes, not {members}"
        )));
    }
    if members > 1 && has_teacher_or_tasks {
        return Err(CavityError::unsupported(
            "the cavity method does not support a teacher or tasks together with communities",
        ));
    }
    Ok(())
}

/// Fills `cell` without blocking: a thread that waited here could hold up rayon's own work.
fn cached<T>(
    cell: &OnceLock<T>,
    make: impl FnOnce() -> Result<T, CavityError>,
) -> Result<&T, CavityError> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
