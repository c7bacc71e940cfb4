//! Distributions of the variance over nodes. One unit draws a graph and a data set.

use crate::results::NodeTally;
use crate::{Error, Method};
use gpcurves_cavity::Propagation;
use gpcurves_exact::{Domain, Inputs, Solver};
use gpcurves_model::{Budget, Cost, Estimator, Graphs, Noise, Nu, Plan, Problem, Shape};
use rand::Rng;

/// The relative standard error of a node's variance, where the solver has to sample it.
const NODE_PRECISION: f64 = 0.05;

pub(super) struct NodeVariances {
    pub(super) problem: Problem,
    /// [`Method::Cavity`] or [`Method::Simulation`].
    pub(super) method: Method,
    pub(super) solver: Solver,
    /// The size of each graph.
    pub(super) size: usize,
    pub(super) nu: Nu,
    pub(super) noise: Noise,
    pub(super) replicas: usize,
    pub(super) cost: Cost,
}

impl Estimator for NodeVariances {
    type Query = ();
    type Pilot = ();
    type Effort = ();
    type Output = NodeTally;
    type Error = Error;

    /// The simulation's own, and that of propagation.
    const VERSION: u32 = 2 + Propagation::VERSION;

    fn pilots(&self) -> usize {
        0
    }

    fn pilot_cost(&self, (): &(), _: &Budget) -> Cost {
        self.cost
    }

    fn pilot(&self, (): &(), _: &Budget, _: &mut dyn Rng) -> Result<(), Error> {
        Ok(())
    }

    fn plan(&self, (): &(), _: &Budget, _: &[()]) -> Plan<()> {
        Plan::new(self.replicas, (), 1, self.cost)
    }

    fn replica(&self, (): &(), (): &(), rng: &mut dyn Rng) -> Result<NodeTally, Error> {
        let (graph, cluster_size) = match self.problem.graphs() {
            Graphs::Given(graph) => (graph.clone(), 1),
            Graphs::Ensemble(ensemble) => (
                ensemble.sample(self.size, rng)?.into(),
                ensemble.cluster_size(),
            ),
        };
        let counts = Inputs::new(self.problem.sampling(), self.nu, self.size).draw(rng);
        let kernel = self.problem.kernel();
        let (posterior, converged) = if self.method == Method::Cavity {
            let propagation = Propagation::new(&graph, kernel)?.with_clusters(cluster_size)?;
            let found = propagation.run(&counts, self.noise)?;
            (found.posterior, found.converged)
        } else {
            let domain = Domain::new(&graph, self.solver)?;
            let found = domain.variances(kernel, &counts, self.noise, NODE_PRECISION, rng)?;
            (found.posterior, found.converged)
        };
        if !posterior.iter().all(|variance| variance.is_finite()) {
            return Err(Error::failed(
                "the numerics broke down and gave a variance that is not finite",
            ));
        }
        let nodes = posterior
            .into_iter()
            .enumerate()
            .map(|(node, variance)| (graph.degree(node), variance));
        Ok(NodeTally::new(nodes, converged))
    }
}

/// A rough cost of one propagation: a symmetric matrix on each end of each edge, for 30 sweeps.
pub(super) fn propagation_cost(problem: &Problem, nodes: usize) -> Cost {
    let ends = match problem.graphs() {
        Graphs::Given(graph) => 2.0 * graph.edge_count() as f64,
        Graphs::Ensemble(ensemble) => nodes as f64 * ensemble.mean_degree(),
    } + nodes as f64;
    let order = match problem.kernel().shape() {
        Shape::RandomWalk { p, .. } => f64::from(p + 1).min(32.0),
        _ => 26.0,
    };
    Cost {
        seconds: 30.0 * ends * order.powi(3) * 1e-10,
        bytes: 4.0 * ends * order * (order + 1.0),
    }
}
