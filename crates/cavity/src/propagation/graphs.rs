//! The graphs that propagation averages over: a given one, or samples that stand for an infinite one.

use super::hubs::{PLANTED_NODES, RareHubs};
use super::multigraph::pair_ends;
use crate::CavityError;
use crate::cost::MOST_SUPPLIED_NODES;
use crate::law::{Tilted, probability};
use gpcurves_graphs::{DegreeLaw, Ensemble, Graph};
use gpcurves_model::Graphs;
use rand::Rng;
use std::sync::Arc;

/// The fewest nodes of a sampled graph, and the most that its hubs can call for.
const LEAST_NODES: usize = 2048;
const MOST_NODES_FOR_HUBS: usize = 1 << 17;
/// A graph resembles an infinite one while no node holds more than this share of the edge ends.
const LARGEST_SHARE: f64 = 0.04;
/// Degrees that turn up in fewer than this share of the graphs are left out of that rule.
const SELDOM: f64 = 0.01;
/// Degrees below this are given their exact share of an ensemble's nodes.
const STRATA: usize = 3;
/// A stratum expects this many nodes, so that it is never empty.
const LEAST_IN_STRATUM: f64 = 40.0;

#[derive(Debug)]
pub(super) enum GraphLaw {
    Given(Arc<Graph>),
    Sampled(Ensemble, DegreeLaw),
}

/// One graph of a round.
pub(super) struct Sample {
    pub graph: Arc<Graph>,
    /// The graph's weight in the round.
    pub share: f64,
    /// Each node's weight in the graph.
    pub weights: Vec<f64>,
}

impl Sample {
    fn even(graph: Arc<Graph>, share: f64) -> Self {
        let weights = vec![(graph.node_count() as f64).recip(); graph.node_count()];
        Self {
            graph,
            share,
            weights,
        }
    }
}

impl GraphLaw {
    pub fn new(graphs: &Graphs) -> Self {
        match graphs {
            Graphs::Given(graph) => Self::Given(Arc::clone(graph)),
            Graphs::Ensemble(e) => Self::Sampled(e.clone(), e.degree_law()),
        }
    }

    pub fn given_nodes(&self) -> Option<usize> {
        match self {
            Self::Given(graph) => Some(graph.node_count()),
            Self::Sampled(..) => None,
        }
    }

    /// The size of the graphs, if it cannot be chosen: that of a given one, or of the largest listed ones.
    pub fn only_size(&self) -> Option<usize> {
        match self {
            Self::Given(graph) => Some(graph.node_count()),
            Self::Sampled(ensemble, _) => ensemble.listed_sizes()?.pop(),
        }
    }

    /// The most nodes that a graph may be asked to have.
    pub fn most_nodes(&self) -> usize {
        match self {
            Self::Sampled(Ensemble::Sampler(_), _) => MOST_SUPPLIED_NODES,
            _ => self.only_size().unwrap_or(usize::MAX),
        }
    }

    fn rare_hubs(&self, nodes: usize) -> Option<RareHubs> {
        match self {
            Self::Sampled(ensemble, law) if ensemble.is_degree_law_complete() => {
                RareHubs::new(law.probabilities(), nodes)
            }
            _ => None,
        }
    }

    /// The nodes of all graphs of a round, over those of the first.
    pub fn work(&self, nodes: usize) -> f64 {
        self.rare_hubs(nodes).map_or(1.0, |_| 1.0 + PLANTED_NODES)
    }

    /// The nodes of the given graph, or the fewest with which a sampled one stands for an infinite one.
    pub fn least_nodes(&self) -> usize {
        let (Self::Sampled(_, law), None) = (self, self.only_size()) else {
            return self.most_nodes();
        };
        let is_enough = |&nodes: &usize| {
            let mut expected = 0.0;
            let met = law.probabilities().iter().rev().find(|entry| {
                expected += entry.1 * nodes as f64;
                expected >= SELDOM
            });
            let planted = self.rare_hubs(nodes).map(|hubs| hubs.largest_plain);
            let largest = planted.or(met.map(|entry| entry.0)).unwrap_or(0);
            largest as f64 <= LARGEST_SHARE * nodes as f64 * law.mean()
        };
        let mut sizes = (LEAST_NODES.ilog2()..MOST_NODES_FOR_HUBS.ilog2()).map(|power| 1 << power);
        sizes
            .find(is_enough)
            .unwrap_or(MOST_NODES_FOR_HUBS)
            .min(self.most_nodes())
    }

    /// The true graphs of one round. The first has about `nodes` nodes, unless it is given. With
    /// `parallel_edges`, which only a degree law allows, their weights count such edges.
    pub fn round(
        &self,
        nodes: usize,
        parallel_edges: bool,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Sample>, CavityError> {
        let (ensemble, law) = match self {
            Self::Given(graph) => return Ok(vec![Sample::even(Arc::clone(graph), 1.0)]),
            Self::Sampled(ensemble, law) => (ensemble, law),
        };
        if let Some(hubs) = self.rare_hubs(nodes) {
            let sequences = hubs.sample(rng);
            let sample = |(degrees, share)| {
                let graph = with_degrees(degrees, parallel_edges, rng)?;
                Ok(Sample::even(Arc::new(graph), share))
            };
            return sequences.into_iter().map(sample).collect();
        }
        let graph = if parallel_edges {
            let outcomes = law.probabilities().iter().map(|&(d, p)| (d as u32, p, 1.0));
            let law = Tilted::new(&Vec::from_iter(outcomes));
            with_degrees(law.stratified(nodes.next_multiple_of(2), rng), true, rng)?
        } else {
            ensemble.sample(ensemble.feasible_size(nodes), rng)?
        };
        if ensemble.is_supplied() {
            return Ok(vec![Sample::even(graph.into(), 1.0)]);
        }
        Ok(vec![Sample {
            weights: node_weights(&graph, law),
            graph: Arc::new(graph),
            share: 1.0,
        }])
    }
}

/// A random graph with these degrees.
fn with_degrees(
    degrees: Vec<u32>,
    parallel_edges: bool,
    rng: &mut dyn Rng,
) -> Result<Graph, CavityError> {
    let mut degrees: Vec<usize> = degrees.into_iter().map(|degree| degree as usize).collect();
    // One spare edge end is a change of order 1/V, like the graph's own loops.
    let spare = degrees.iter().sum::<usize>() % 2;
    degrees
        .iter_mut()
        .min()
        .into_iter()
        .for_each(|least| *least += spare);
    degrees.sort_unstable();
    match parallel_edges {
        true => Ok(pair_ends(&degrees, rng)),
        false => Ok(Graph::random_with_degrees(&degrees, rng)?),
    }
}

/// Equal weights, except that each common low degree gets its share of the infinite graph.
fn node_weights(graph: &Graph, law: &DegreeLaw) -> Vec<f64> {
    let nodes = graph.node_count();
    let strata: [f64; STRATA] = std::array::from_fn(|d| probability(law.probabilities(), d));
    let is_stratum = |d: usize| d < STRATA && strata[d] * nodes as f64 >= LEAST_IN_STRATUM;
    let class = |node| match graph.strength(node) as usize {
        degree if is_stratum(degree) => degree,
        _ => STRATA,
    };
    let (mut sizes, mut shares) = ([0.0; STRATA + 1], [0.0; STRATA + 1]);
    (0..nodes).for_each(|node| sizes[class(node)] += 1.0);
    (0..STRATA)
        .filter(|&d| is_stratum(d))
        .for_each(|d| shares[d] = strata[d]);
    shares[STRATA] = 1.0 - shares.iter().sum::<f64>();
    let filled = (0..=STRATA).filter(|&k| sizes[k] > 0.0);
    let present: f64 = filled.map(|k| shares[k]).sum();
    let weight = |node| shares[class(node)] / sizes[class(node)] / present;
    (0..nodes).map(weight).collect()
}
