//! Several vectors stored node by node, so that one pass over the graph serves them all.

use faer::MatMut;
use std::ops::{Deref, DerefMut};

/// Vectors in one pass, where there are many. Wider blocks gain little, and leave the cache sooner.
pub(crate) const BLOCK: usize = 16;
/// Numbers in a cache line.
const LINE: usize = 8;

/// `W` vectors, interleaved and aligned so that a node's values straddle no more cache lines than
/// they must.
pub(crate) struct Lanes<const W: usize> {
    values: Vec<f64>,
    start: usize,
    end: usize,
}

impl<const W: usize> Lanes<W> {
    pub fn zeros(nodes: usize) -> Self {
        let values = vec![0.0; nodes * W + LINE];
        let start = values.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LINE;
        let end = start + nodes * W;
        Self { values, start, end }
    }

    /// Fills in `value(node, lane)`, node by node.
    pub fn from_fn(nodes: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut lanes = Self::zeros(nodes);
        for (node, row) in lanes.iter_mut().enumerate() {
            *row = std::array::from_fn(|lane| value(node, lane));
        }
        lanes
    }

    /// The unit vectors of the first `W` of `places`. Any further lanes are 0.
    pub fn units(nodes: usize, places: impl Iterator<Item = usize>) -> Self {
        let mut lanes = Self::zeros(nodes);
        places
            .zip(0..W)
            .for_each(|(place, lane)| lanes[place][lane] = 1.0);
        lanes
    }

    /// Multiplies each node's values by its factor.
    pub fn scale(&mut self, factors: &[f64]) {
        for (row, factor) in self.iter_mut().zip(factors) {
            *row = row.map(|value| value * factor);
        }
    }

    /// The vectors as the columns of a matrix.
    pub fn as_matrix(&mut self) -> MatMut<'_, f64> {
        let nodes = self.len();
        MatMut::from_row_major_slice_mut(self.as_flattened_mut(), nodes, W)
    }

    /// The inner product in each lane.
    pub fn dot(&self, other: &Self) -> [f64; W] {
        let mut sums = [0.0; W];
        for (a, b) in self.iter().zip(other.iter()) {
            sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
        }
        sums
    }
}

impl<const W: usize> Clone for Lanes<W> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<const W: usize> Deref for Lanes<W> {
    type Target = [[f64; W]];

    fn deref(&self) -> &Self::Target {
        self.values[self.start..self.end].as_chunks().0
    }
}

impl<const W: usize> DerefMut for Lanes<W> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.values[self.start..self.end].as_chunks_mut().0
    }
}
