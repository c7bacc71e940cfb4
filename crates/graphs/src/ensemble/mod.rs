//! Ensembles of random graphs.

mod finite_size;
mod parameters;
mod supplied;

pub use parameters::{
    BlockModel, Communities, ErdosRenyi, Geometric, PowerLaw, PreferentialAttachment, Regular,
    SmallWorld,
};
pub use supplied::Supplied;

use crate::{DegreeLaw, EnsembleError, Graph, sample};
use rand::Rng;
use serde::Serialize;
use std::fmt;

/// A law of random graphs, defined for every large enough number of nodes V.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ensemble {
    /// See [`Ensemble::regular`].
    Regular(Regular),
    /// See [`Ensemble::erdos_renyi`].
    ErdosRenyi(ErdosRenyi),
    /// See [`Ensemble::power_law`].
    PowerLaw(PowerLaw),
    /// See [`Ensemble::degrees`].
    Degrees(DegreeLaw),
    /// See [`Ensemble::block_model`].
    BlockModel(BlockModel),
    /// See [`Ensemble::communities`].
    Communities(Communities),
    /// See [`Ensemble::small_world`].
    SmallWorld(SmallWorld),
    /// See [`Ensemble::preferential_attachment`].
    PreferentialAttachment(PreferentialAttachment),
    /// See [`Ensemble::geometric`].
    Geometric(Geometric),
    /// See [`Ensemble::from_sampler`].
    Sampler(Supplied),
    /// See [`Ensemble::from_graphs`].
    Folder(Supplied),
}

impl Ensemble {
    /// The ensemble with this degree law and no other structure.
    pub fn from_law(law: DegreeLaw) -> Self {
        Self::Degrees(law)
    }

    /// The ensemble with the degree distribution of `graph`. Weights are ignored.
    pub fn with_degrees_of(graph: &Graph) -> Self {
        let degrees = (0..graph.node_count()).map(|i| (graph.degree(i), 1.0));
        Self::Degrees(DegreeLaw::from_masses(degrees))
    }

    /// Draws a graph, in time nearly proportional to its nodes and edges.
    ///
    /// # Errors
    /// If [`check`](Self::check) refuses the size, or if a degree law all but never gives degrees
    /// that fit a simple graph of this size, or if a user's sampler fails.
    pub fn sample(&self, nodes: usize, rng: &mut dyn Rng) -> Result<Graph, EnsembleError> {
        self.check(nodes)?;
        Ok(match self {
            Self::Regular(e) => sample::with_degrees(&vec![e.degree; nodes], rng),
            Self::ErdosRenyi(e) => sample::block_model(nodes, &[1.0], &[vec![e.mean_degree]], rng),
            Self::PowerLaw(e) => sample::power_law(nodes, e.exponent, e.cutoff, rng),
            Self::Degrees(law) => sample::with_degrees(&sample::degrees(law, nodes, rng)?, rng),
            Self::BlockModel(e) => sample::block_model(nodes, &e.fractions, &e.affinities, rng),
            Self::Communities(e) => sample::communities(nodes, e.size, e.density, e.links, rng),
            Self::SmallWorld(e) => sample::small_world(nodes, e.degree, e.rewiring, rng),
            Self::PreferentialAttachment(e) => sample::preferential_attachment(nodes, e.links, rng),
            Self::Geometric(e) => sample::geometric(nodes, e.mean_degree, e.dimension, rng),
            Self::Sampler(e) | Self::Folder(e) => e.sample(nodes, rng)?,
        })
    }

    /// Draws a graph and an importance weight, so that rare graphs with a large hub are met often.
    ///
    /// The weight has mean 1 and is at most 2, and the mean of weight × f(graph) is the ensemble's
    /// mean of f. Unless the ensemble [has rare hubs](Self::has_rare_hubs), this is
    /// [`sample`](Self::sample) with a weight of 1.
    ///
    /// # Errors
    /// As for [`sample`](Self::sample).
    pub fn sample_weighted(
        &self,
        nodes: usize,
        rng: &mut dyn Rng,
    ) -> Result<(Graph, f64), EnsembleError> {
        self.check(nodes)?;
        match self {
            Self::PowerLaw(law) => Ok(sample::weighted_power_law(
                nodes,
                law.exponent(),
                law.cutoff(),
                rng,
            )),
            _ => Ok((self.sample(nodes, rng)?, 1.0)),
        }
    }

    /// Whether one node can hold a large share of all edges, often enough to matter in a mean.
    pub fn has_rare_hubs(&self) -> bool {
        matches!(self, Self::PowerLaw(_))
    }

    /// The γ for which the share of nodes above a degree k falls as k^−γ, if the tail is that heavy.
    pub fn tail_exponent(&self) -> Option<f64> {
        match self {
            Self::PowerLaw(e) => Some(e.exponent),
            Self::PreferentialAttachment(_) => Some(2.0),
            _ => None,
        }
    }

    /// Whether a user supplies the graphs, so that all that is known of them comes from samples.
    pub fn is_supplied(&self) -> bool {
        matches!(self, Self::Sampler(_) | Self::Folder(_))
    }

    /// Whether short loops survive as V → ∞, outside the [clusters](Self::cluster_size). Of a supplied
    /// ensemble, triangles and squares are counted.
    pub fn has_short_loops(&self) -> bool {
        match self {
            Self::SmallWorld(e) => e.degree > 2 && e.rewiring < 1.0,
            Self::Geometric(e) => e.mean_degree > 0.0,
            Self::Sampler(e) | Self::Folder(e) => e.has_short_loops,
            _ => false,
        }
    }

    /// The degree distribution as V → ∞. That of a supplied ensemble is an estimate.
    pub fn degree_law(&self) -> DegreeLaw {
        match self {
            Self::Regular(e) => DegreeLaw::from_masses([(e.degree, 1.0)]),
            Self::ErdosRenyi(e) => DegreeLaw::poisson(e.mean_degree),
            Self::PowerLaw(e) => DegreeLaw::power_law(e.exponent, e.cutoff),
            Self::Degrees(law) => law.clone(),
            Self::BlockModel(e) => {
                DegreeLaw::from_masses(e.mean_degrees().flat_map(|(f, mean)| {
                    let block = DegreeLaw::poisson(mean).probabilities().to_vec();
                    block.into_iter().map(move |(degree, p)| (degree, f * p))
                }))
            }
            Self::Communities(e) => DegreeLaw::binomial(e.size - 1, e.density)
                .plus(&DegreeLaw::poisson(e.links / e.size as f64)),
            // A node keeps the first end of half its edges, may lose the others, and gains moved ends.
            Self::SmallWorld(e) => DegreeLaw::from_masses([(e.degree / 2, 1.0)])
                .plus(&DegreeLaw::binomial(e.degree / 2, 1.0 - e.rewiring))
                .plus(&DegreeLaw::poisson(0.5 * e.degree as f64 * e.rewiring)),
            Self::PreferentialAttachment(e) => DegreeLaw::preferential(e.links),
            Self::Geometric(e) => DegreeLaw::poisson(e.mean_degree),
            Self::Sampler(e) | Self::Folder(e) => e.law.clone(),
        }
    }

    /// The mean degree as V → ∞.
    pub fn mean_degree(&self) -> f64 {
        match self {
            Self::Regular(e) => e.degree as f64,
            Self::ErdosRenyi(e) => e.mean_degree,
            Self::PowerLaw(e) => e.cutoff * e.exponent / (e.exponent - 1.0),
            Self::Degrees(law) => law.mean(),
            Self::BlockModel(e) => e.mean_degrees().map(|(share, mean)| share * mean).sum(),
            Self::Communities(e) => (e.size - 1) as f64 * e.density + e.links / e.size as f64,
            Self::SmallWorld(e) => e.degree as f64,
            Self::PreferentialAttachment(e) => 2.0 * e.links as f64,
            Self::Geometric(e) => e.mean_degree,
            Self::Sampler(e) | Self::Folder(e) => e.law.mean(),
        }
    }

    /// Whether a large graph looks locally like the Galton–Watson tree of its
    /// [`degree_law`](Self::degree_law), so that the law says everything about it.
    pub fn is_degree_law_complete(&self) -> bool {
        matches!(
            self,
            Self::Regular(_) | Self::ErdosRenyi(_) | Self::PowerLaw(_) | Self::Degrees(_)
        )
    }

    /// The number of consecutive nodes that form a dense cluster: 1 except for communities.
    pub fn cluster_size(&self) -> usize {
        match self {
            Self::Communities(e) => e.size,
            _ => 1,
        }
    }

    /// Checks, without sampling, that the ensemble has graphs of this many nodes.
    ///
    /// # Errors
    /// If it has none, or they would exceed [`Graph::MAX_NODES`] or [`Graph::MAX_EDGES`].
    pub fn check(&self, nodes: usize) -> Result<(), EnsembleError> {
        let (smallest, why) = self.smallest_size();
        let (step, rule) = self.size_step();
        let edges = 0.5 * nodes as f64 * self.mean_degree();
        let listed = self.listed_sizes().filter(|sizes| !sizes.contains(&nodes));
        let reason = if let Some(sizes) = listed {
            format!("the sizes of the graphs that were given are {sizes:?}")
        } else if nodes > Graph::MAX_NODES {
            format!("the limit is {} nodes", Graph::MAX_NODES)
        } else if nodes < smallest {
            format!(
                "{why}, so use at least {} nodes",
                self.feasible_size(smallest)
            )
        } else if !nodes.is_multiple_of(step) {
            format!(
                "{rule}, so use a multiple of {step}, such as {}",
                self.feasible_size(nodes)
            )
        } else if edges > Graph::MAX_EDGES as f64 {
            format!(
                "it would have {edges:.0} edges, and the limit is {}",
                Graph::MAX_EDGES
            )
        } else {
            return Ok(());
        };
        Err(EnsembleError::Infeasible { nodes, reason })
    }

    /// The smallest number of nodes, not below `at_least`, at which the ensemble has graphs.
    ///
    /// A list of graphs that has none so large gives its largest size. A sampler is asked for even sizes.
    pub fn feasible_size(&self, at_least: usize) -> usize {
        if let Some(sizes) = self.listed_sizes() {
            return sizes[sizes
                .partition_point(|&size| size < at_least)
                .min(sizes.len() - 1)];
        }
        let nodes = at_least.max(self.smallest_size().0);
        let step = match self {
            Self::Sampler(_) => 2,
            _ => self.size_step().0,
        };
        nodes.checked_next_multiple_of(step).unwrap_or(nodes)
    }

    fn smallest_size(&self) -> (usize, String) {
        let degree = |d: usize| (d + 1, format!("a node of degree {d} needs {d} other nodes"));
        let chance = |size: f64, what: &str| {
            (
                size as usize,
                format!("the edge probability {what} would exceed 1"),
            )
        };
        let smallest = match self {
            Self::Regular(e) => degree(e.degree),
            Self::Degrees(law) => degree(law.probabilities().last().map_or(0, |last| last.0)),
            Self::ErdosRenyi(e) => chance(e.mean_degree.ceil(), "mean_degree / nodes"),
            Self::BlockModel(e) => {
                let largest = e.affinities.iter().flatten().copied().fold(0.0, f64::max);
                chance(largest.ceil(), "affinity / nodes")
            }
            Self::Communities(e) => chance(e.links.ceil() * e.size as f64, "links / clusters"),
            Self::SmallWorld(e) => degree(e.degree),
            Self::PreferentialAttachment(e) => degree(e.links),
            Self::Geometric(e) => {
                let widest = sample::ball_volume(e.dimension) * 0.5f64.powi(e.dimension as i32);
                let why = "a node's neighbourhood would wrap round the torus";
                ((e.mean_degree / widest).ceil() as usize, why.into())
            }
            Self::PowerLaw(_) | Self::Sampler(_) | Self::Folder(_) => (0, String::new()),
        };
        if smallest.0 > 1 {
            smallest
        } else {
            (1, "a graph needs a node".into())
        }
    }

    fn size_step(&self) -> (usize, &'static str) {
        let parity = "every edge has two ends, but an odd number of odd degrees has an odd sum";
        match self {
            Self::Regular(e) if e.degree % 2 == 1 => {
                (2, "every edge has two ends, but degree × nodes is odd")
            }
            Self::Degrees(law) if law.probabilities().iter().all(|&(k, _)| k % 2 == 1) => {
                (2, parity)
            }
            Self::Communities(e) => (e.size, "the nodes must fill whole clusters"),
            _ => (1, ""),
        }
    }
}

impl fmt::Display for Ensemble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = (self.mean_degree() * 1e3).round() / 1e3;
        match self {
            Self::Regular(e) => write!(f, "{}-regular", e.degree),
            Self::ErdosRenyi(e) => write!(f, "Erdős–Rényi, mean degree {}", e.mean_degree),
            Self::PowerLaw(e) => {
                write!(f, "power law, exponent {}, cutoff {}", e.exponent, e.cutoff)
            }
            Self::Degrees(_) => write!(f, "given degrees, mean {mean}"),
            Self::SmallWorld(e) => write!(
                f,
                "small world, degree {}, rewiring {}",
                e.degree, e.rewiring
            ),
            Self::PreferentialAttachment(e) => {
                write!(f, "preferential attachment, m = {}", e.links)
            }
            Self::Geometric(e) => write!(
                f,
                "geometric, mean degree {mean}, dimension {}",
                e.dimension
            ),
            Self::Sampler(e) | Self::Folder(e) => f.write_str(e.name()),
            Self::BlockModel(e) => {
                write!(
                    f,
                    "block model, {} blocks, mean degree {mean}",
                    e.fractions.len()
                )
            }
            Self::Communities(e) => {
                write!(
                    f,
                    "communities of {}, density {}, {} links",
                    e.size, e.density, e.links
                )
            }
        }
    }
}
