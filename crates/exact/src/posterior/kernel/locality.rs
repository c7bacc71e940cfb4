//! An order of the nodes in which products with the Laplacian run fast.
//!
//! A product waits mostly for its neighbours' values to come from memory. Breadth-first order keeps
//! those close on a map, but soon covers all of a tangled graph. There it helps to keep communities
//! together.

use gpcurves_graphs::Graph;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use std::cmp::Reverse;

/// So many passes of averaging flatten a random function within communities, but not between them.
const PASSES: usize = 30;
/// Within so many nodes, rows of one length follow each other, so the processor can predict their loops.
const WINDOW: usize = 1024;

/// `nodes`, which are whole components with edges, sorted by a smooth random function.
pub(crate) fn by_community(graph: &Graph, nodes: &[u32]) -> Vec<u32> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut values = Vec::from_iter((0..graph.node_count()).map(|_| rng.random::<f64>()));
    for &node in (0..PASSES).flat_map(|_| nodes) {
        let around = graph.neighbours(node as usize);
        let sum: f64 = around.iter().map(|&other| values[other as usize]).sum();
        values[node as usize] = sum / around.len() as f64;
    }
    let mut order = nodes.to_vec();
    order.sort_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
    for window in order.chunks_mut(WINDOW) {
        window.sort_by_key(|&node| Reverse(graph.degree(node as usize)));
    }
    order
}

#[cfg(test)]
mod tests {
    use super::super::components;
    use super::*;
    use gpcurves_graphs::Ensemble;

    #[test]
    fn most_edges_become_short() {
        let (blocks, size) = (8, 2 * WINDOW);
        let row = |a| Vec::from_iter((0..blocks).map(|b| if a == b { 120.0 } else { 0.5 }));
        let affinities = Vec::from_iter((0..blocks).map(row));
        let ensemble = Ensemble::block_model(&[0.125; 8], &affinities).unwrap();
        let graph = (ensemble.sample(blocks * size, &mut ChaCha8Rng::seed_from_u64(1))).unwrap();
        let short_share = |order: &[u32]| {
            let mut places = vec![usize::MAX; order.len()];
            (order.iter().zip(0..)).for_each(|(&node, place)| places[node as usize] = place);
            assert!(!places.contains(&usize::MAX));
            let short = |node: usize| {
                let is_near = |&&other: &&u32| places[other as usize].abs_diff(places[node]) < size;
                graph.neighbours(node).iter().filter(is_near).count()
            };
            (0..order.len()).map(short).sum::<usize>() as f64 / (2 * graph.edge_count()) as f64
        };
        let plain = components(&graph, None).concat();
        let (before, after) = (
            short_share(&plain),
            short_share(&by_community(&graph, &plain)),
        );
        assert!(after > 1.5 * before, "{before} to {after}");
    }
}
