//! Ensembles of random graphs.

mod error;
mod parameters;
mod size;

pub use error::EnsembleError;
pub(crate) use error::within;
pub use parameters::{BlockModel, Communities, ErdosRenyi, PowerLaw, Regular};

use crate::{DegreeLaw, Graph, sample};
use error::check_shares;
use rand::Rng;
use std::fmt;

const MAX_DEGREE: usize = 1_000_000;
const MAX_BLOCKS: usize = 256;

/// A law of random graphs, defined for every large enough number of nodes V.
#[derive(Clone, Debug, PartialEq)]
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
}

impl Ensemble {
    /// Uniformly random simple graphs in which every node has this degree.
    ///
    /// # Errors
    /// If the degree exceeds a million.
    pub fn regular(degree: usize) -> Result<Self, EnsembleError> {
        check_degree("degree", degree)?;
        Ok(Self::Regular(Regular { degree }))
    }

    /// Each edge is present with probability `mean_degree`/V.
    ///
    /// # Errors
    /// Unless 0 ≤ `mean_degree` ≤ 1e6.
    pub fn erdos_renyi(mean_degree: f64) -> Result<Self, EnsembleError> {
        let mean_degree = within("mean_degree", mean_degree, 0.0..=1e6, "use 0 to 1e6")?;
        Ok(Self::ErdosRenyi(ErdosRenyi { mean_degree }))
    }

    /// The generalised random graphs of Urry & Sollich (2013).
    ///
    /// Node weights have density α m^α / w^(α+1) above m, for the `exponent` α and the `cutoff` m.
    /// The edge i–j has probability wᵢwⱼ / (Σw + wᵢwⱼ), so a degree is Poisson with mean w.
    ///
    /// # Errors
    /// Unless 2 < α ≤ 50 and 0.01 ≤ m ≤ 1000.
    pub fn power_law(exponent: f64, cutoff: f64) -> Result<Self, EnsembleError> {
        let rule = "use an exponent above 2 and up to 50; at 2 or below, a neighbour's mean \
                    degree is infinite";
        Ok(Self::PowerLaw(PowerLaw {
            exponent: within("exponent", exponent, 2f64.next_up()..=50.0, rule)?,
            cutoff: within("cutoff", cutoff, 0.01..=1e3, "use 0.01 to 1000")?,
        }))
    }

    /// Degrees are drawn independently from (degree, probability) pairs, given that some simple
    /// graph has them. The graph is then uniform among those with these degrees.
    ///
    /// # Errors
    /// Unless the degrees are distinct and the probabilities sum to 1 within 0.002.
    pub fn degrees(probabilities: &[(usize, f64)]) -> Result<Self, EnsembleError> {
        let (mut degrees, shares): (Vec<usize>, Vec<f64>) = probabilities.iter().copied().unzip();
        check_shares("probabilities", &shares)?;
        degrees.sort_unstable();
        if let Some(pair) = degrees.windows(2).find(|pair| pair[0] == pair[1]) {
            let rule = format!("degree {} is listed twice", pair[0]);
            return Err(EnsembleError::parameter(
                "probabilities",
                probabilities,
                rule,
            ));
        }
        check_degree("degree", degrees.last().copied().unwrap_or(0))?;
        Ok(Self::Degrees(DegreeLaw::from_masses(
            probabilities.iter().copied(),
        )))
    }

    /// Blocks of consecutive nodes hold the given `fractions` of the graph. An edge between blocks
    /// a and b has probability `affinities[a][b]`/V.
    ///
    /// # Errors
    /// Unless there are at most 256 fractions, which sum to 1 within 0.002, and the affinities are
    /// a symmetric matrix of that size with entries from 0 to 1e6.
    pub fn block_model(fractions: &[f64], affinities: &[Vec<f64>]) -> Result<Self, EnsembleError> {
        let blocks = fractions.len();
        if blocks > MAX_BLOCKS {
            let rule = format!("use at most {MAX_BLOCKS} blocks");
            return Err(EnsembleError::parameter(
                "fractions",
                format_args!("[…]"),
                rule,
            ));
        }
        let total = check_shares("fractions", fractions)?;
        if affinities.len() != blocks || affinities.iter().any(|row| row.len() != blocks) {
            let rule = format!("give {blocks} rows of {blocks} numbers, one for each fraction");
            return Err(EnsembleError::parameter("affinities", affinities, rule));
        }
        for &affinity in affinities.iter().flatten() {
            within("affinities", affinity, 0.0..=1e6, "use 0 to 1e6")?;
        }
        if (0..blocks).any(|a| (0..a).any(|b| affinities[a][b] != affinities[b][a])) {
            let rule = "edges have no direction, so the matrix must be symmetric";
            return Err(EnsembleError::parameter("affinities", affinities, rule));
        }
        Ok(Self::BlockModel(BlockModel {
            fractions: fractions.iter().map(|fraction| fraction / total).collect(),
            affinities: affinities.to_vec(),
        }))
    }

    /// Clusters of `size` consecutive nodes, in which each edge has probability `density`.
    ///
    /// The clusters are joined by an Erdős–Rényi graph of mean degree `links`. A joined pair of
    /// clusters has one edge, between uniformly chosen members.
    ///
    /// # Errors
    /// Unless 1 ≤ `size` ≤ 1000, 0 ≤ `density` ≤ 1 and 0 ≤ `links` ≤ 1000.
    pub fn communities(size: usize, density: f64, links: f64) -> Result<Self, EnsembleError> {
        if !(1..=1000).contains(&size) {
            return Err(EnsembleError::parameter(
                "size",
                size,
                "use 1 to 1000 nodes per cluster",
            ));
        }
        Ok(Self::Communities(Communities {
            size,
            density: within(
                "density",
                density,
                0.0..=1.0,
                "use a probability from 0 to 1",
            )?,
            links: within("links", links, 0.0..=1e3, "use 0 to 1000 links per cluster")?,
        }))
    }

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
    /// that fit a simple graph of this size.
    pub fn sample(&self, nodes: usize, rng: &mut dyn Rng) -> Result<Graph, EnsembleError> {
        self.check(nodes)?;
        Ok(match self {
            Self::Regular(e) => sample::with_degrees(&vec![e.degree; nodes], rng),
            Self::ErdosRenyi(e) => sample::block_model(nodes, &[1.0], &[vec![e.mean_degree]], rng),
            Self::PowerLaw(e) => sample::power_law(nodes, e.exponent, e.cutoff, rng),
            Self::Degrees(law) => sample::with_degrees(&sample::degrees(law, nodes, rng)?, rng),
            Self::BlockModel(e) => sample::block_model(nodes, &e.fractions, &e.affinities, rng),
            Self::Communities(e) => sample::communities(nodes, e, rng),
        })
    }

    /// The degree distribution as V → ∞.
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
        }
    }

    /// Whether a large graph looks locally like the Galton–Watson tree of its
    /// [`degree_law`](Self::degree_law), so that the law says everything about it.
    pub fn is_degree_law_complete(&self) -> bool {
        !matches!(self, Self::BlockModel(_) | Self::Communities(_))
    }

    /// The number of consecutive nodes that form a dense cluster: 1 except for communities.
    pub fn cluster_size(&self) -> usize {
        match self {
            Self::Communities(e) => e.size,
            _ => 1,
        }
    }
}

fn check_degree(name: &'static str, degree: usize) -> Result<(), EnsembleError> {
    if degree > MAX_DEGREE {
        return Err(EnsembleError::parameter(
            name,
            degree,
            format!("use at most {MAX_DEGREE}"),
        ));
    }
    Ok(())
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
