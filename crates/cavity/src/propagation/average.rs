//! A learning curve by propagation: on a given graph, or on large sampled ones.
//!
//! Sampled graphs serve wherever the equation for a population does not close: local normalisation,
//! a student with a wrong graph, block models and communities.

use super::data_sets::ExampleLaw;
use super::graphs::GraphLaw;
use super::network::Network;
use super::node_laws::NodeLaws;
use super::sweep::Stop;
use super::{cached, check_clusters};
use crate::CavityError;
use crate::cost::Density;
use crate::equations::Equations;
use crate::pencil::DegreeRange;
use crate::population::Tree;
use crate::update::{Both, LANES};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{CurvePoint, Kernel, NodeWeights, Noise, Problem, Sampling, StudentView};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use std::sync::{Arc, OnceLock};

/// On a given graph with more nodes than this, a few plain data sets are enough.
const HUGE: usize = 100_000;
/// A forest is solved for several data sets at once while their messages fit in this memory.
const FOREST_BYTES: f64 = 64e6;
/// The prior variances of a given graph are found once, so they can be settled finely.
const SHARED_STOP: Stop = Stop::Mean(1e-8);
/// The nodes of a sampled graph on which a kernel is tried out, and the most edges of any such.
const TRIAL_NODES: usize = 256;
const TRIAL_EDGES: f64 = 10_000.0;
/// A sampler's nodes may have this many times the strength of any in its trial graphs.
const UNSEEN_STRENGTH: f64 = 8.0;

#[derive(Debug)]
pub(crate) struct GraphAverage {
    pub equations: Equations,
    pub(super) graphs: GraphLaw,
    view: StudentView,
    pub(super) problem: Problem,
    pub(super) density: Density,
    /// Whether the one graph is a forest that suits [`Network::solve_forest`].
    pub(super) is_small_forest: bool,
    /// The one network, if nothing about the graphs is random.
    network: OnceLock<Network>,
}

impl GraphAverage {
    pub fn new(
        problem: &Problem,
        teacher: Option<(Kernel, Option<Noise>)>,
    ) -> Result<Self, CavityError> {
        let view = problem
            .teacher()
            .map(|t| t.view.clone())
            .unwrap_or_default();
        let graphs = GraphLaw::new(problem.graphs());
        let is_steep = |weights: &NodeWeights| matches!(*weights, NodeWeights::DegreePower(power) if power > 1.0);
        if matches!(&graphs, GraphLaw::Sampled(ensemble, _) if ensemble.tail_exponent().is_some())
            && (is_steep(problem.inputs()) || is_steep(problem.measure().weights(problem.inputs())))
        {
            return Err(CavityError::unsupported(
                "with a degree_exponent above 1, the weight goes to larger hubs than the cavity method's sampled graphs hold",
            ));
        }
        let (mut degrees, members, mut edges_per_node) = match &graphs {
            GraphLaw::Given(graph) => {
                let mut graphs = vec![&**graph];
                if let StudentView::Other(other) = &view {
                    graphs.push(other);
                }
                let edges: usize = graphs.iter().map(|graph| graph.edge_count()).sum();
                let per_node = edges as f64 / graph.node_count() as f64;
                (DegreeRange::of_graphs(&graphs), 1, per_node)
            }
            GraphLaw::Sampled(ensemble, law) if ensemble.is_supplied() => {
                let specimens = Vec::from_iter(ensemble.specimens().iter().map(|graph| &**graph));
                let seen = DegreeRange::of_graphs(&specimens).greatest;
                let greatest = if ensemble.listed_sizes().is_some() {
                    seen
                } else {
                    UNSEEN_STRENGTH * seen
                };
                (DegreeRange { least: 0, greatest }, 1, 0.5 * law.mean())
            }
            GraphLaw::Sampled(ensemble, law) => (
                DegreeRange::of_law(law),
                ensemble.cluster_size(),
                0.5 * law.mean(),
            ),
        };
        check_clusters(members, teacher.is_some() || problem.tasks().is_some())?;
        // The edges that other graphs add to the union, as a share of the first graph's.
        let added = match (&view, problem.tasks().filter(|tasks| tasks.evolves())) {
            (StudentView::Perturbed(change), _) => Some(change.spurious() + change.rewired()),
            (_, tasks) => tasks.map(|tasks| tasks.rewired() * (tasks.count() - 1) as f64),
        };
        if let Some(added) = added {
            degrees.greatest += (1.0 + added) * degrees.greatest + 20.0;
            edges_per_node *= 1.0 + added;
        }
        if members > 1 || view != StudentView::Same || added.is_some() {
            degrees.least = 0;
        }
        let mut average = Self {
            equations: Equations::of(problem, teacher, degrees)?,
            graphs,
            view,
            problem: problem.clone(),
            density: Density {
                edges_per_node,
                members,
            },
            is_small_forest: false,
            network: OnceLock::new(),
        };
        if let GraphLaw::Sampled(ensemble, _) = &average.graphs {
            average.equations.has_parallel_edges =
                ensemble.is_degree_law_complete() && average.has_one_graph();
        }
        if let (GraphLaw::Given(graph), true) = (&average.graphs, average.has_one_graph()) {
            let (layout, nodes) = (&average.equations.layout, graph.node_count());
            average.is_small_forest = average.density.forest_cost(layout, nodes, 1).bytes
                <= FOREST_BYTES
                && graph.edge_count() + graph.components().len() == nodes;
        }
        Ok(average)
    }

    pub(super) fn is_huge(&self) -> bool {
        self.graphs.given_nodes().is_some_and(|nodes| nodes > HUGE)
    }

    fn tasks_evolve(&self) -> bool {
        (self.equations.tasks.as_ref()).is_some_and(|tasks| tasks.model.evolves())
    }

    /// Whether the student, the teacher and all tasks live on the same graph.
    pub(super) fn has_one_graph(&self) -> bool {
        self.view == StudentView::Same && !self.tasks_evolve()
    }

    /// Whether nothing about the graphs is random.
    pub(super) fn is_fixed_graph(&self) -> bool {
        let is_perturbed = matches!(self.view, StudentView::Perturbed(_));
        self.graphs.given_nodes().is_some() && !is_perturbed && !self.tasks_evolve()
    }

    /// Whether a node's own count can be averaged over. A fixed total forbids that, unless the graph
    /// is so large that one example more or less cannot show.
    pub(super) fn has_independent_counts(&self) -> bool {
        match self.problem.sampling() {
            _ if self.graphs.given_nodes().is_none() => true,
            Sampling::Fixed => self.is_huge(),
            sampling => sampling == Sampling::Poisson,
        }
    }

    /// The law of the examples, if the graph is given.
    pub(super) fn example_law(&self, point: &CurvePoint) -> Option<ExampleLaw> {
        match &self.graphs {
            GraphLaw::Given(graph) => Some(self.example_law_on(graph, point)),
            GraphLaw::Sampled(..) => None,
        }
    }

    pub(super) fn example_law_on(&self, graph: &Graph, point: &CurvePoint) -> ExampleLaw {
        let laws = NodeLaws::on_given(
            &self.problem,
            graph,
            point.nu,
            self.has_independent_counts(),
        );
        ExampleLaw::new(graph.node_count(), self.problem.sampling(), point.nu, laws)
    }

    /// The number of data sets that are solved together.
    pub(super) fn data_sets_at_once(&self) -> usize {
        if self.is_small_forest { LANES } else { 1 }
    }

    /// The network that all data sets on the true `graph` share, if nothing about it is random.
    pub(super) fn shared_network(&self, graph: &Graph) -> Result<Option<&Network>, CavityError> {
        let seen = match &self.view {
            _ if !self.is_fixed_graph() => return Ok(None),
            StudentView::Other(other) => other,
            _ => graph,
        };
        let build = || Network::new(&self.equations, [seen, graph], 1, SHARED_STOP);
        cached(&self.network, build).map(Some)
    }

    /// The network on `graph`: the shared one if nothing is random, and else one kept in `fresh`.
    pub(super) fn network<'a>(
        &'a self,
        graph: &Arc<Graph>,
        fresh: &'a OnceLock<Network>,
        stop: Stop,
        rng: &mut dyn Rng,
    ) -> Result<&'a Network, CavityError> {
        if let Some(shared) = self.shared_network(graph)? {
            return Ok(shared);
        }
        if let Some(tasks) = self.equations.tasks.as_ref().filter(|t| t.model.evolves()) {
            let graphs = tasks.model.graphs(graph, rng);
            let ordered: Vec<&Graph> = tasks.order.iter().map(|&task| &graphs[task]).collect();
            return cached(fresh, || Network::evolving(&self.equations, &ordered, stop));
        }
        let seen = match &self.view {
            StudentView::Perturbed(change) => Arc::new(change.apply(graph, rng)),
            _ => Arc::clone(graph),
        };
        cached(fresh, || {
            Network::new(&self.equations, [&seen, graph], self.density.members, stop)
        })
    }

    /// The mean raw prior variances, roughly, for a kernel that may be too long to resolve. They
    /// come from a small graph or from the degree law, so that such a kernel is refused at once.
    pub fn try_out(&self) -> Result<Both, CavityError> {
        let nodes = self.graphs.only_size().unwrap_or(TRIAL_NODES);
        let mut on_graph = None;
        if nodes as f64 * self.density.edges_per_node <= TRIAL_EDGES {
            let (rng, fresh) = (&mut ChaCha8Rng::seed_from_u64(0), OnceLock::new());
            let graph = &self
                .graphs
                .round(nodes, self.equations.has_parallel_edges, rng)?[0]
                .graph;
            on_graph = Some(self.network(graph, &fresh, Stop::ROUGH, rng)?.means);
        }
        let law = match (&self.graphs, on_graph) {
            // A small sample can lack the small components that hold most of the prior variance.
            (GraphLaw::Sampled(ensemble, _), Some(means)) if ensemble.is_supplied() => {
                return Ok(means);
            }
            (GraphLaw::Sampled(ensemble, law), _) if ensemble.cluster_size() == 1 => law.clone(),
            (_, Some(means)) => return Ok(means),
            (GraphLaw::Sampled(..), None) => return Ok([1.0 / self.density.members as f64; 2]),
            (GraphLaw::Given(graph), None) if graph.is_weighted() => return Ok([1.0; 2]),
            (GraphLaw::Given(graph), None) => Ensemble::with_degrees_of(graph).degree_law(),
        };
        Tree::new(self.equations.clone(), law.probabilities())?.try_out()
    }
}
