//! Distributions of the variance over nodes. One unit draws a graph and a data set.

use super::Task;
use super::erased::erase;
use super::reduction::Reduction;
use super::tasks::{Lister, name};
use crate::job::Distributions;
use crate::results::NodeTally;
use crate::{Error, Method, Panel};
use gpcurves_cavity::Propagation;
use gpcurves_exact::{Domain, Inputs, Simulation, Solver};
use gpcurves_model::{
    Budget, Cost, CurvePoint, Estimator, Graphs, Noise, Nu, Plan, Problem, Shape,
};
use rand::Rng;
use serde_json::json;

/// The relative standard error of a node's variance, where the solver has to sample it.
const NODE_PRECISION: f64 = 0.05;

impl Lister<'_> {
    /// The tasks of the distributions that a panel asks for, by each of its `methods` that has any.
    pub fn distributions(
        &self,
        wanted: &Distributions,
        methods: &[Method],
    ) -> Result<Vec<Task>, Error> {
        let Panel {
            problem,
            solver,
            noises,
            ..
        } = self.panel;
        if !problem.treats_nodes_alike() || self.panel.has_listed_graphs() {
            return Err(Error::input(
                "distributions are not supported with `inputs`, a `measure` or a folder of graphs; drop one",
            ));
        }
        if problem.teacher().is_some() || problem.tasks().is_some() {
            return Err(Error::input(
                "distributions are not supported with a teacher, a student_graph or tasks; drop one",
            ));
        }
        let mut tasks = Vec::new();
        for &method in methods {
            let size = match method {
                Method::Cavity => wanted.cavity_nodes,
                Method::Simulation => wanted.nodes,
                _ => continue,
            };
            let size = self.given_nodes().unwrap_or(size);
            if let Graphs::Ensemble(ensemble) = problem.graphs() {
                ensemble.check(size)?;
            }
            let nodes = if method == Method::Cavity {
                self.given_nodes()
            } else {
                Some(size)
            };
            for &nu in &wanted.nus {
                let cost = match method {
                    Method::Cavity => propagation_cost(problem, size),
                    _ => Simulation::new(problem, size, *solver)?
                        .pilot_cost(&CurvePoint::new(nu, &noises[..1]), &self.panel.simulation),
                };
                // The prior does not depend on the noise.
                for &noise in if nu.get() == 0.0 {
                    &noises[..1]
                } else {
                    noises
                } {
                    let (problem, solver, replicas) = (problem.clone(), *solver, wanted.replicas);
                    let variances = NodeVariances {
                        problem,
                        method,
                        solver,
                        size,
                        nu,
                        noise,
                        replicas,
                        cost,
                    };
                    let curve = name(&format!("distribution by {method}"), Some(size));
                    let (what, how) = (json!([nu.get(), noise.get()]), solver.name());
                    let estimator = erase(variances.into(), (), self.panel.simulation);
                    let reduction = Reduction::Distribution {
                        method,
                        nodes,
                        nu,
                        noise,
                    };
                    tasks.push(self.task(
                        curve,
                        Some(nu.get()),
                        &what,
                        how,
                        estimator,
                        reduction,
                    )?);
                }
            }
        }
        if tasks.is_empty() {
            return Err(Error::input(
                "distributions come from `cavity` and `simulation`; add one to `methods`",
            ));
        }
        Ok(tasks)
    }
}

struct NodeVariances {
    problem: Problem,
    /// [`Method::Cavity`] or [`Method::Simulation`].
    method: Method,
    solver: Solver,
    /// The size of each graph.
    size: usize,
    nu: Nu,
    noise: Noise,
    replicas: usize,
    cost: Cost,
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
fn propagation_cost(problem: &Problem, nodes: usize) -> Cost {
    let ends = match problem.graphs() {
        Graphs::Given(graph) => 2.0 * graph.edge_count() as f64,
        Graphs::Ensemble(ensemble) => nodes as f64 * ensemble.mean_degree(),
    } + nodes as f64;
    let order = match problem.kernel().shape() {
        Shape::Custom(custom) => custom.coefficients().len() as f64,
        Shape::RandomWalk { p, .. } => f64::from(p + 1).min(32.0),
        _ => 26.0,
    };
    Cost {
        seconds: 30.0 * ends * order.powi(3) * 1e-10,
        bytes: 4.0 * ends * order * (order + 1.0),
    }
}
