//! The graph type, its statistics and its perturbations.

use crate::rng;
use gpcurves_graphs::{Ensemble, Graph, GraphError, Perturbation, petgraph};

#[test]
fn only_simple_graphs_are_built() {
    assert_eq!(
        Graph::from_edges(2, &[(1, 1)]),
        Err(GraphError::SelfLoop(1))
    );
    assert_eq!(
        Graph::from_edges(2, &[(0, 1), (1, 0)]),
        Err(GraphError::Duplicate(0, 1))
    );
    assert_eq!(
        Graph::from_edges(2, &[(0, 2)]),
        Err(GraphError::NoSuchNode { node: 2, nodes: 2 })
    );
    for weight in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Graph::from_weighted_edges(2, &[(0, 1, weight)]).is_err());
    }
}

#[test]
fn a_subgraph_follows_the_order_given() {
    let graph = Graph::from_weighted_edges(5, &[(0, 3, 2.0), (3, 4, 5.0), (1, 2, 7.0)]).unwrap();
    assert_eq!(graph.components(), [vec![0, 3, 4], vec![1, 2]]);
    assert_eq!(graph.strength(3), 7.0);
    let expected = Graph::from_weighted_edges(3, &[(0, 2, 5.0)]).unwrap();
    assert_eq!(graph.subgraph(&[4, 1, 3]), expected);
}

#[test]
fn petgraph_graphs_become_simple() {
    let arcs = [(0, 1, 2.0), (1, 0, 3.0), (1, 1, 4.0), (3, 1, 5.0)];
    let directed = petgraph::graph::DiGraph::<(), f64>::from_edges(arcs);
    assert_eq!(
        Graph::from_petgraph(&directed),
        Graph::from_edges(4, &[(0, 1), (1, 3)])
    );
    let weighted = Graph::from_weighted_petgraph(&directed, |&weight| weight).unwrap();
    assert_eq!(
        weighted.edges().collect::<Vec<_>>(),
        [(0, 1, 3.0), (1, 3, 5.0)]
    );
    assert_eq!(
        Graph::from_weighted_petgraph(&weighted.to_petgraph(), |&w| w),
        Ok(weighted)
    );
}

#[test]
fn statistics_match_a_count_over_all_triples() {
    let graph = Ensemble::power_law(2.2, 2.0)
        .unwrap()
        .sample(120, &mut rng())
        .unwrap();
    let (mut corners, mut clustering) = (0, 0.0);
    for i in 0..120 {
        let around = graph.neighbours(i);
        let pairs = around
            .iter()
            .flat_map(|&j| around.iter().map(move |&k| (j as usize, k as usize)));
        let closed = pairs.filter(|&(j, k)| graph.has_edge(j, k)).count();
        corners += closed as u64;
        clustering += closed as f64 / (around.len() * around.len().saturating_sub(1)).max(1) as f64;
    }
    let statistics = graph.statistics();
    assert!(statistics.triangles > 0);
    assert_eq!(statistics.triangles, corners / 6);
    assert!((statistics.average_clustering - clustering / 120.0).abs() < 1e-14);
    let components = graph.components();
    assert_eq!(statistics.components, components.len());
    assert_eq!(
        Some(statistics.largest_component),
        components.iter().map(Vec::len).max()
    );
}

#[test]
fn triangles_and_squares_are_short_loops() {
    for (length, share) in [(3, 0.75), (4, 0.8), (5, 0.0)] {
        let ring_with_tail: Vec<_> = (0..length)
            .map(|i| (i, (i + 1) % length))
            .chain([(0, length)])
            .collect();
        let graph = Graph::from_edges(length as usize + 1, &ring_with_tail).unwrap();
        assert_eq!(graph.statistics().short_loop_share, share);
    }
}

#[test]
fn a_perturbation_makes_the_mistakes_asked_for() {
    let truth = Ensemble::regular(4)
        .unwrap()
        .sample(20_000, &mut rng())
        .unwrap();
    let seen = Perturbation::new(0.1, 0.3, 0.2)
        .unwrap()
        .apply(&truth, &mut rng());
    let kept = seen
        .edges()
        .filter(|&(i, j, _)| truth.has_edge(i, j))
        .count();
    // Standard errors are at most 0.003.
    assert!((kept as f64 / 40_000.0 - 0.7).abs() < 0.012);
    assert!(((seen.edge_count() - kept) as f64 / 40_000.0 - 0.5).abs() < 0.015);
    assert_eq!(
        Perturbation::new(0.0, 0.0, 0.0)
            .unwrap()
            .apply(&truth, &mut rng()),
        truth
    );
    assert!(Perturbation::new(0.6, 0.0, 0.6).is_err());
}

#[test]
fn a_complete_graph_has_no_room_for_new_edges() {
    let complete = Ensemble::regular(5).unwrap().sample(6, &mut rng()).unwrap();
    assert_eq!(
        Perturbation::new(0.0, 1.0, 1.0)
            .unwrap()
            .apply(&complete, &mut rng()),
        complete
    );
}
