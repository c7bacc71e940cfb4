//! Ensembles that a user supplies: as a function that draws graphs, or as graphs already drawn.

use super::Ensemble;
use crate::{DegreeLaw, EnsembleError, Graph};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde::Serialize;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A sampler is first tried at these sizes, to learn what kind of graphs it draws.
const TRIAL_SIZES: [usize; 2] = [500, 2000];
/// Between those, the mean degree of a sparse ensemble grows by less than this factor, and chance.
const MOST_GROWTH: f64 = 1.5;
/// Short loops survive if there are so many times more than chance would make, and this many more
/// for each edge.
const LOOP_EXCESS: f64 = 4.0;
const FEWEST_LOOPS: f64 = 0.01;

type Draw = dyn Fn(usize, &mut dyn Rng) -> Result<Graph, String> + Send + Sync;

/// The parameters of [`Ensemble::from_sampler`] and [`Ensemble::from_graphs`].
#[derive(Clone, Serialize)]
pub struct Supplied {
    #[serde(skip)]
    name: String,
    #[serde(skip)]
    draw: Option<Arc<Draw>>,
    /// By rising size: a sampler's trials, or all the graphs that there are.
    #[serde(skip)]
    graphs: Vec<Arc<Graph>>,
    /// The degrees of the largest of those.
    #[serde(skip)]
    pub(super) law: DegreeLaw,
    #[serde(skip)]
    pub(super) has_short_loops: bool,
    #[serde(skip)]
    serial: u64,
}

impl Ensemble {
    /// The graphs that `sampler` draws, given a number of nodes and a random generator. They may have
    /// weights. The sampler must take every even size, and draw from that generator alone.
    ///
    /// ```
    /// use gpcurves_graphs::{Ensemble, Graph};
    ///
    /// let pairs = Ensemble::from_sampler("pairs", |nodes, _| {
    ///     let edges = (0..nodes as u32 / 2).map(|k| (2 * k, 2 * k + 1, 0.5));
    ///     Graph::from_weighted_edges(nodes, &Vec::from_iter(edges))
    /// })?;
    /// assert_eq!(pairs.mean_degree(), 1.0);
    /// # Ok::<(), gpcurves_graphs::EnsembleError>(())
    /// ```
    ///
    /// # Errors
    /// If the sampler fails on trial graphs, gives them another size, or their mean degree grows with it.
    pub fn from_sampler<E: fmt::Display>(
        name: &str,
        sampler: impl Fn(usize, &mut dyn Rng) -> Result<Graph, E> + Send + Sync + 'static,
    ) -> Result<Self, EnsembleError> {
        let draw: Arc<Draw> =
            Arc::new(move |nodes, rng| sampler(nodes, rng).map_err(|error| error.to_string()));
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        let mut trial = |nodes| checked(name, &*draw, nodes, rng).map(Arc::new);
        let graphs = [trial(TRIAL_SIZES[0])?, trial(TRIAL_SIZES[1])?];
        let [small, large] = graphs.each_ref().map(|graph| mean_degree(graph));
        if large > MOST_GROWTH * small + 1.0 {
            return Err(EnsembleError::Supplied(format!(
                "the sampler `{name}` has no sparse limit: its mean degree grows from {small:.1} at \
                 {} nodes to {large:.1} at {}; scale its parameters with the number of nodes",
                TRIAL_SIZES[0], TRIAL_SIZES[1]
            )));
        }
        Ok(Self::Sampler(Supplied::new(
            name,
            Some(draw),
            graphs.into(),
        )))
    }

    /// The ensemble of which `graphs` are independent samples. It has their sizes and no others.
    ///
    /// # Errors
    /// Unless there are at least two graphs of each size, whose scatter an error bar needs.
    pub fn from_graphs(name: &str, mut graphs: Vec<Arc<Graph>>) -> Result<Self, EnsembleError> {
        graphs.sort_by_key(|graph| graph.node_count());
        let mut sizes = graphs.chunk_by(|a, b| a.node_count() == b.node_count());
        let fault = match sizes.find(|same| same.len() == 1 || same[0].node_count() == 0) {
            _ if graphs.is_empty() => "holds no graph".into(),
            Some([only]) => format!(
                "holds only one graph of {} nodes, and an error bar needs two or more of each size. \
                 An edge list leaves out isolated nodes, so use a format that lists the nodes",
                only.node_count()
            ),
            Some(_) => "holds graphs without nodes".into(),
            None => return Ok(Self::Folder(Supplied::new(name, None, graphs))),
        };
        Err(EnsembleError::Supplied(format!("`{name}` {fault}")))
    }

    /// The graphs that are in hand of a supplied ensemble: all of them, or a sampler's trials.
    pub fn specimens(&self) -> &[Arc<Graph>] {
        match self {
            Self::Sampler(own) | Self::Folder(own) => &own.graphs,
            _ => &[],
        }
    }

    /// The only sizes that the ensemble has, rising, if it is a list of graphs.
    pub fn listed_sizes(&self) -> Option<Vec<usize>> {
        let Self::Folder(own) = self else {
            return None;
        };
        let mut sizes = Vec::from_iter(own.graphs.iter().map(|graph| graph.node_count()));
        sizes.dedup();
        Some(sizes)
    }

    /// Deals the listed graphs of this size into at most `most` ensembles, whose samples are then
    /// independent of each other. There are none unless the ensemble is a list of graphs.
    pub fn disjoint_parts(&self, nodes: usize, most: usize) -> Vec<Self> {
        let Self::Folder(own) = self else {
            return Vec::new();
        };
        let graphs = own.of_size(nodes);
        let count = graphs.len().min(most);
        let part = |first: usize| Supplied {
            graphs: graphs[first..].iter().step_by(count).cloned().collect(),
            ..own.clone()
        };
        (0..count).map(part).map(Self::Folder).collect()
    }
}

impl Supplied {
    fn new(name: &str, draw: Option<Arc<Draw>>, graphs: Vec<Arc<Graph>>) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let nodes = graphs.last().map_or(0, |last| last.node_count());
        let largest = || graphs.iter().filter(|graph| graph.node_count() == nodes);
        let degrees = largest().flat_map(|graph| (0..nodes).map(|node| (graph.degree(node), 1.0)));
        let law = DegreeLaw::from_masses(degrees);
        let on_loops = largest().map(|graph| graph.short_loop_share()).sum::<f64>();
        Self {
            name: name.into(),
            has_short_loops: exceeds_chance(on_loops / largest().count() as f64, &law, nodes),
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            law,
            draw,
            graphs,
        }
    }

    /// What messages and figures call the ensemble.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A number that no other ensemble of this process has.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    fn of_size(&self, nodes: usize) -> &[Arc<Graph>] {
        let up_to = |nodes| self.graphs.partition_point(|one| one.node_count() < nodes);
        &self.graphs[up_to(nodes)..up_to(nodes + 1)]
    }

    /// The size has been checked.
    pub(super) fn sample(&self, nodes: usize, rng: &mut dyn Rng) -> Result<Graph, EnsembleError> {
        match &self.draw {
            Some(draw) => checked(&self.name, &**draw, nodes, rng),
            None => Ok(Graph::clone(
                self.of_size(nodes).choose(rng).expect("the size is listed"),
            )),
        }
    }
}

fn checked(
    name: &str,
    draw: &Draw,
    nodes: usize,
    rng: &mut dyn Rng,
) -> Result<Graph, EnsembleError> {
    let fault = match draw(nodes, rng) {
        Ok(graph) if graph.node_count() == nodes => return Ok(graph),
        Ok(graph) => format!("gave a graph of {} nodes", graph.node_count()),
        Err(cause) => format!("failed: {cause}"),
    };
    let message = format!("the sampler `{name}`, when asked for {nodes} nodes, {fault}");
    Err(EnsembleError::Supplied(message))
}

fn mean_degree(graph: &Graph) -> f64 {
    2.0 * graph.edge_count() as f64 / graph.node_count() as f64
}

/// Whether a `share` of the edges on triangles and squares is far more than in a random graph with
/// these degrees. There an edge expects b^k/(V d̄) loops of k edges, where b is the branching ratio.
fn exceeds_chance(share: f64, law: &DegreeLaw, nodes: usize) -> bool {
    let pairs = (law.probabilities().iter()).map(|&(d, p)| p * d as f64 * (d as f64 - 1.0));
    let branching = pairs.sum::<f64>() / law.mean();
    let expected = (branching.powi(3) + branching.powi(4)) / (nodes as f64 * law.mean());
    share > -(-LOOP_EXCESS * expected - FEWEST_LOOPS).exp_m1()
}

impl PartialEq for Supplied {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial && self.graphs == other.graphs
    }
}

impl fmt::Debug for Supplied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Supplied");
        fields.field("name", &self.name).finish_non_exhaustive()
    }
}
