//! The validated parameters of each ensemble.

/// The parameters of [`Ensemble::regular`](super::Ensemble::regular).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regular {
    pub(super) degree: usize,
}

impl Regular {
    /// The degree of every node.
    pub fn degree(&self) -> usize {
        self.degree
    }
}

/// The parameters of [`Ensemble::erdos_renyi`](super::Ensemble::erdos_renyi).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErdosRenyi {
    pub(super) mean_degree: f64,
}

impl ErdosRenyi {
    /// The mean degree as V → ∞.
    pub fn mean_degree(&self) -> f64 {
        self.mean_degree
    }
}

/// The parameters of [`Ensemble::power_law`](super::Ensemble::power_law).
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// The parameters of [`Ensemble::block_model`](super::Ensemble::block_model).
#[derive(Clone, Debug, PartialEq)]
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

    /// The share and the mean degree of each block.
    pub(super) fn mean_degrees(&self) -> impl Iterator<Item = (f64, f64)> {
        let mean = |row: &Vec<f64>| row.iter().zip(&self.fractions).map(|(c, f)| c * f).sum();
        self.fractions
            .iter()
            .copied()
            .zip(self.affinities.iter().map(mean))
    }
}

/// The parameters of [`Ensemble::communities`](super::Ensemble::communities).
#[derive(Clone, Copy, Debug, PartialEq)]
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
