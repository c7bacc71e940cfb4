//! Exactly uniform graphs with given degrees, by pairing half-edges until no defect occurs.

use crate::Graph;
use rand::{Rng, RngExt};

/// Where each node's half-edges start, and the node that owns each half-edge.
pub(super) fn half_edges(degrees: &[usize]) -> (Vec<usize>, Vec<u32>) {
    let mut offsets = Vec::with_capacity(degrees.len() + 1);
    let mut owners = Vec::with_capacity(degrees.iter().sum());
    offsets.push(0);
    for (&degree, node) in degrees.iter().zip(0..) {
        owners.extend(std::iter::repeat_n(node, degree));
        offsets.push(owners.len());
    }
    (offsets, owners)
}

/// The expected number of self-loops and double edges in a random pairing. A pairing has none
/// with probability about exp(−defects).
pub(super) fn expected_defects(degrees: &[usize]) -> f64 {
    let ends = degrees.iter().sum::<usize>().max(1) as f64;
    let wedges: f64 = degrees
        .iter()
        .map(|&d| (d * d.saturating_sub(1)) as f64)
        .sum();
    let loops = 0.5 * wedges / ends;
    loops + loops * loops
}

/// Tries up to `tries` uniform pairings. Every simple graph comes from equally many of them.
///
/// Nodes are completed one after another. So a defect shows among the current node's own
/// neighbours, with no search, and a try stops at its first defect.
pub(super) fn sample(degrees: &[usize], tries: usize, rng: &mut dyn Rng) -> Option<Graph> {
    let (_, owners) = half_edges(degrees);
    let mut pairing = Pairing::new(owners.len());
    let mut edges = Vec::with_capacity(owners.len() / 2);
    'tries: for _ in 0..tries {
        pairing.reset();
        edges.clear();
        // Edges to earlier nodes cannot be repeated, as those nodes have no free half-edge left.
        let (mut current, mut row_start) = (u32::MAX, 0);
        for (half, &node) in owners.iter().enumerate() {
            let Some(other) = pairing.pair(half as u32, rng) else {
                continue;
            };
            if node != current {
                (current, row_start) = (node, edges.len());
            }
            let edge = (node, owners[other as usize]);
            if edge.1 == node || edges[row_start..].contains(&edge) {
                continue 'tries;
            }
            edges.push(edge);
        }
        return Some(Graph::from_simple(degrees.len(), &edges));
    }
    None
}

/// The free half-edges, with removal in constant time.
struct Pairing {
    free: Vec<u32>,
    position: Vec<u32>,
}

impl Pairing {
    const TAKEN: u32 = u32::MAX;

    fn new(halves: usize) -> Self {
        Self {
            free: Vec::with_capacity(halves),
            position: vec![0; halves],
        }
    }

    fn reset(&mut self) {
        let halves = self.position.len() as u32;
        self.free.clear();
        self.free.extend(0..halves);
        self.position.copy_from_slice(&self.free);
    }

    /// Pairs `half` with a uniformly chosen free half-edge, unless it is already paired.
    #[inline]
    fn pair(&mut self, half: u32, rng: &mut dyn Rng) -> Option<u32> {
        let position = self.position[half as usize];
        if position == Self::TAKEN {
            return None;
        }
        self.take(position);
        Some(self.take(rng.random_range(0..self.free.len() as u32)))
    }

    #[inline]
    fn take(&mut self, position: u32) -> u32 {
        let last = self.free[self.free.len() - 1];
        let half = self.free.swap_remove(position as usize);
        self.position[last as usize] = position;
        self.position[half as usize] = Self::TAKEN;
        half
    }
}
