//! The constructors of the ensembles, and the validated parameters of each.

use super::Ensemble;
use crate::error::{check_shares, invalid, within};
use crate::{DegreeLaw, EnsembleError};
use serde::Serialize;

const MAX_DEGREE: usize = 1_000_000;
const MAX_BLOCKS: usize = 256;
const MAX_DIMENSION: usize = 8;

impl Ensemble {
    /// Uniformly random simple graphs in which every node has this degree.
    ///
    /// # Errors
    /// If the degree exceeds a million.
    pub fn regular(degree: usize) -> Result<Self, EnsembleError> {
        check_degree(degree)?;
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
            return Err(invalid("probabilities", probabilities, rule));
        }
        check_degree(degrees.last().copied().unwrap_or(0))?;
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
            return Err(invalid("fractions", format_args!("[…]"), rule));
        }
        let total = check_shares("fractions", fractions)?;
        if affinities.len() != blocks || affinities.iter().any(|row| row.len() != blocks) {
            let rule = format!("give {blocks} rows of {blocks} numbers, one for each fraction");
            return Err(invalid("affinities", affinities, rule));
        }
        for &affinity in affinities.iter().flatten() {
            within("affinities", affinity, 0.0..=1e6, "use 0 to 1e6")?;
        }
        if (0..blocks).any(|a| (0..a).any(|b| affinities[a][b] != affinities[b][a])) {
            let rule = "edges have no direction, so the matrix must be symmetric";
            return Err(invalid("affinities", affinities, rule));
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
            return Err(invalid("size", size, "use 1 to 1000 nodes per cluster"));
        }
        let rule = "use a probability from 0 to 1";
        Ok(Self::Communities(Communities {
            size,
            density: within("density", density, 0.0..=1.0, rule)?,
            links: within("links", links, 0.0..=1e3, "use 0 to 1000 links per cluster")?,
        }))
    }

    /// The graphs of Watts & Strogatz (1998). On a ring, each node is joined to its `degree` nearest
    /// ones. Each edge then has one end moved to a random node with the probability `rewiring`.
    ///
    /// # Errors
    /// Unless the degree is even and from 2 to 1000, and 0 ≤ `rewiring` ≤ 1.
    pub fn small_world(degree: usize, rewiring: f64) -> Result<Self, EnsembleError> {
        if !(2..=1000).contains(&degree) || degree % 2 == 1 {
            let rule = "a node has as many neighbours on either side, so use an even 2 to 1000";
            return Err(invalid("degree", degree, rule));
        }
        let rewiring = within(
            "rewiring",
            rewiring,
            0.0..=1.0,
            "use a probability from 0 to 1",
        )?;
        Ok(Self::SmallWorld(SmallWorld { degree, rewiring }))
    }

    /// The graphs of Barabási & Albert (1999). Each new node is joined to `links` earlier ones, which
    /// are chosen in proportion to their degrees.
    ///
    /// # Errors
    /// Unless 1 ≤ `links` ≤ 100.
    pub fn preferential_attachment(links: usize) -> Result<Self, EnsembleError> {
        if !(1..=100).contains(&links) {
            return Err(invalid(
                "links",
                links,
                "use 1 to 100 links for each new node",
            ));
        }
        Ok(Self::PreferentialAttachment(PreferentialAttachment {
            links,
        }))
    }

    /// Uniformly random points on a torus of this `dimension`, joined within the distance at which
    /// each edge has probability `mean_degree`/V.
    ///
    /// # Errors
    /// Unless 0 ≤ `mean_degree` ≤ 1000 and 1 ≤ `dimension` ≤ 8.
    pub fn geometric(mean_degree: f64, dimension: usize) -> Result<Self, EnsembleError> {
        if !(1..=MAX_DIMENSION).contains(&dimension) {
            return Err(invalid(
                "dimension",
                dimension,
                format!("use 1 to {MAX_DIMENSION}"),
            ));
        }
        let mean_degree = within("mean_degree", mean_degree, 0.0..=1e3, "use 0 to 1000")?;
        Ok(Self::Geometric(Geometric {
            mean_degree,
            dimension,
        }))
    }
}

fn check_degree(degree: usize) -> Result<(), EnsembleError> {
    match degree {
        ..=MAX_DEGREE => Ok(()),
        _ => Err(invalid(
            "degree",
            degree,
            format!("use at most {MAX_DEGREE}"),
        )),
    }
}

/// The parameters of [`Ensemble::regular`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Regular {
    pub(super) degree: usize,
}

impl Regular {
    /// The degree of every node.
    pub fn degree(&self) -> usize {
        self.degree
    }
}

/// The parameters of [`Ensemble::erdos_renyi`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ErdosRenyi {
    pub(super) mean_degree: f64,
}

impl ErdosRenyi {
    /// The mean degree as V → ∞.
    pub fn mean_degree(&self) -> f64 {
        self.mean_degree
    }
}

/// The parameters of [`Ensemble::power_law`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PowerLaw {
    pub(super) exponent: f64,
    pub(super) cutoff: f64,
}

impl PowerLaw {
    /// The exponent α.
    pub fn exponent(&self) -> f64 {
        self.exponent
    }

    /// The smallest node weight m.
    pub fn cutoff(&self) -> f64 {
        self.cutoff
    }
}

/// The parameters of [`Ensemble::block_model`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BlockModel {
    pub(super) fractions: Vec<f64>,
    pub(super) affinities: Vec<Vec<f64>>,
}

impl BlockModel {
    /// The share of the nodes in each block.
    pub fn fractions(&self) -> &[f64] {
        &self.fractions
    }

    /// V times the probability of an edge, for each pair of blocks.
    pub fn affinities(&self) -> &[Vec<f64>] {
        &self.affinities
    }

    /// The number of nodes in each block, on a graph of this size. Blocks follow each other.
    pub fn sizes(&self, nodes: usize) -> Vec<usize> {
        crate::sample::block_sizes(nodes, &self.fractions)
    }

    /// The share and the mean degree of each block.
    pub(super) fn mean_degrees(&self) -> impl Iterator<Item = (f64, f64)> {
        let mean = |row: &Vec<f64>| row.iter().zip(&self.fractions).map(|(c, f)| c * f).sum();
        self.fractions
            .iter()
            .copied()
            .zip(self.affinities.iter().map(mean))
    }
}

/// The parameters of [`Ensemble::communities`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Communities {
    pub(super) size: usize,
    pub(super) density: f64,
    pub(super) links: f64,
}

impl Communities {
    /// The number of nodes in a cluster.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The probability of each edge inside a cluster.
    pub fn density(&self) -> f64 {
        self.density
    }

    /// The mean number of edges that leave a cluster.
    pub fn links(&self) -> f64 {
        self.links
    }
}

/// The parameters of [`Ensemble::small_world`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SmallWorld {
    pub(super) degree: usize,
    pub(super) rewiring: f64,
}

/// The parameters of [`Ensemble::preferential_attachment`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PreferentialAttachment {
    pub(super) links: usize,
}

/// The parameters of [`Ensemble::geometric`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Geometric {
    pub(super) mean_degree: f64,
    pub(super) dimension: usize,
}
