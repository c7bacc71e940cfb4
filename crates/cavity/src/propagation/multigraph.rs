//! Random graphs with given degrees, in which two nodes may share several edges.
//!
//! Propagation treats every edge as a branch of a tree, so parallel edges do it no harm. Forbidding
//! them does: a few hubs then cannot meet each other as often as they do on an infinite graph.

use gpcurves_graphs::Graph;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

/// Pairs the edge ends at random. An edge's weight is the number of parallel edges that it stands for.
///
/// `degrees` ascend, and have an even sum.
pub(super) fn pair_ends(degrees: &[usize], rng: &mut dyn Rng) -> Graph {
    let ends = |(node, &degree): (u32, &usize)| std::iter::repeat_n(node, degree);
    let owners: Vec<u32> = (0..).zip(degrees).flat_map(ends).collect();
    let (mut order, mut partners) = (Vec::from_iter(0..owners.len()), vec![0; owners.len()]);
    order.shuffle(rng);
    for pair in order.chunks_exact(2) {
        (partners[pair[0]], partners[pair[1]]) = (pair[1], pair[0]);
    }
    // An edge from a node to itself trades an end with a node of about the same degree, which keeps
    // the number of edges between any two degrees.
    for end in 0..owners.len() {
        let (node, twin) = (owners[end], partners[end]);
        if owners[twin] == node {
            let degree = degrees[node as usize];
            let back = (degree + rng.random_range(0..degree)..).take(owners.len());
            let mut others =
                back.map(|steps| (end + owners.len() - steps % owners.len()) % owners.len());
            if let Some(other) = others.find(|&e| owners[e] != node && owners[partners[e]] != node)
            {
                let far = partners[other];
                (partners[end], partners[far]) = (far, end);
                (partners[twin], partners[other]) = (other, twin);
            }
        }
    }
    let pairs = (0..owners.len()).map(|end| (owners[end], owners[partners[end]]));
    let mut pairs: Vec<_> = pairs.filter(|(i, j)| i < j).collect();
    pairs.sort_unstable();
    let edge = |same: &[(u32, u32)]| (same[0].0, same[0].1, same.len() as f64);
    let edges: Vec<_> = pairs.chunk_by(|a, b| a == b).map(edge).collect();
    Graph::from_weighted_edges(degrees.len(), &edges).expect("the edges are distinct, and no loops")
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn hubs_keep_their_degrees_and_meet_as_often_as_on_an_infinite_graph() {
        // The hubs hold half of the ends, so a quarter of the edges join two of them.
        let degrees = [vec![1; 2000], vec![100; 20]].concat();
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let mut between_hubs = 0.0;
        for _ in 0..40 {
            let graph = pair_ends(&degrees, rng);
            assert!((0..2020).all(|node| graph.strength(node) == degrees[node] as f64));
            let edges = graph
                .edges()
                .filter(|edge| edge.0 >= 2000 && edge.1 >= 2000);
            between_hubs += edges.map(|edge| edge.2).sum::<f64>() / 40.0;
        }
        assert!((between_hubs - 500.0).abs() < 10.0, "{between_hubs}");
    }
}
