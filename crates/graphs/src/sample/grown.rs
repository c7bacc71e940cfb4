//! Graphs that are built step by step: by rewiring a ring, and by preferential attachment.

use crate::Graph;
use rand::{Rng, RngExt};
use rustc_hash::FxHashSet;

/// Watts and Strogatz's graph. A moved edge keeps its first end, and never doubles another.
pub(crate) fn small_world(nodes: usize, degree: usize, rewiring: f64, rng: &mut dyn Rng) -> Graph {
    let count = nodes as u32;
    let ring = |step: u32| (0..count).map(move |node| (node, (node + step) % count));
    let mut edges: Vec<(u32, u32)> = (1..=degree as u32 / 2).flat_map(ring).collect();
    let key = |i: u32, j: u32| (i.min(j), i.max(j));
    let mut present: FxHashSet<_> = edges.iter().map(|&(i, j)| key(i, j)).collect();
    let mut degrees = vec![degree; nodes];
    for (kept, moved) in &mut edges {
        if !rng.random_bool(rewiring) || degrees[*kept as usize] == nodes - 1 {
            continue;
        }
        let target = loop {
            let target = rng.random_range(0..count);
            if target != *kept && present.insert(key(*kept, target)) {
                break target;
            }
        };
        present.remove(&key(*kept, *moved));
        degrees[*moved as usize] -= 1;
        degrees[target as usize] += 1;
        *moved = target;
    }
    Graph::from_simple(nodes, &edges)
}

/// Barabási and Albert's graph, grown from a complete one of `links` + 1 nodes.
pub(crate) fn preferential_attachment(nodes: usize, links: usize, rng: &mut dyn Rng) -> Graph {
    let complete = |i: u32| (0..i).map(move |j| (i, j));
    let mut edges: Vec<(u32, u32)> = (1..=links as u32).flat_map(complete).collect();
    let mut last_chosen_by = vec![0; nodes];
    for node in links as u32 + 1..nodes as u32 {
        let earlier = edges.len();
        while edges.len() < earlier + links {
            // A random end of a random edge is a node in proportion to its degree.
            let (i, j) = edges[rng.random_range(0..earlier)];
            let target = if rng.random() { i } else { j };
            if std::mem::replace(&mut last_chosen_by[target as usize], node) != node {
                edges.push((node, target));
            }
        }
    }
    Graph::from_simple(nodes, &edges)
}
