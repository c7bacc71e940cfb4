//! The samplers and the degree laws. Each statistical check allows five standard errors, so all of
//! them together raise a false alarm for fewer than one seed in 1000.

use crate::rng;
use gpcurves_graphs::{Ensemble, Graph};

fn regular(degree: usize, nodes: usize) -> Graph {
    Ensemble::regular(degree)
        .unwrap()
        .sample(nodes, &mut rng())
        .unwrap()
}

#[track_caller]
fn assert_simple_with_degrees(graph: &Graph, degrees: &[usize]) {
    let edges: Vec<_> = graph
        .edges()
        .map(|(i, j, _)| (i as u32, j as u32))
        .collect();
    assert_eq!(&Graph::from_edges(degrees.len(), &edges).unwrap(), graph);
    assert!(
        degrees
            .iter()
            .enumerate()
            .all(|(i, &degree)| graph.degree(i) == degree)
    );
}

#[track_caller]
fn assert_frequency(seen: usize, draws: usize, chance: f64) {
    let error = (draws as f64 * chance * (1.0 - chance)).sqrt();
    assert!(
        (seen as f64 - draws as f64 * chance).abs() <= 5.0 * error,
        "{seen}/{draws} against {chance}"
    );
}

fn all_kinds() -> Vec<Ensemble> {
    let ensembles = [
        Ensemble::regular(3),
        Ensemble::erdos_renyi(3.0),
        Ensemble::power_law(2.5, 2.0),
        Ensemble::degrees(&[(0, 0.1), (1, 0.5), (3, 0.39), (40, 0.01)]),
        Ensemble::block_model(&[0.25, 0.75], &[vec![12.0, 1.0], vec![1.0, 2.0]]),
        Ensemble::communities(5, 0.7, 3.0),
        Ensemble::small_world(4, 0.3),
        Ensemble::preferential_attachment(2),
        Ensemble::geometric(5.0, 2),
        Ensemble::geometric(3.0, 4),
    ];
    ensembles.into_iter().map(Result::unwrap).collect()
}

#[test]
fn degree_2_on_6_nodes_is_two_triangles_one_time_in_seven() {
    let (ensemble, mut rng) = (Ensemble::regular(2).unwrap(), rng());
    let split =
        (0..50_000).filter(|_| ensemble.sample(6, &mut rng).unwrap().components().len() == 2);
    assert_frequency(split.count(), 50_000, 1.0 / 7.0);
}

#[test]
fn impossible_degrees_are_refused_with_the_reason() {
    let regular = |degree, nodes| {
        Ensemble::regular(degree)
            .unwrap()
            .check(nodes)
            .unwrap_err()
            .to_string()
    };
    assert!(regular(3, 5).contains("degree × nodes is odd"));
    assert!(regular(8, 8).contains("at least 9 nodes"));
    assert!(regular(1000, 10_000_000).contains("limit"));
    let error = Graph::random_with_degrees(&[3, 3, 1, 1], &mut rng()).unwrap_err();
    assert!(error.to_string().contains("the 2 largest degrees sum to 6"));
    let hubs = Ensemble::degrees(&[(1, 0.5), (199, 0.5)]).unwrap();
    assert!(
        hubs.sample(200, &mut rng())
            .unwrap_err()
            .to_string()
            .contains("use more nodes")
    );
}

#[test]
fn bad_parameters_are_refused() {
    let refused = [
        Ensemble::erdos_renyi(f64::NAN),
        Ensemble::erdos_renyi(-1.0),
        Ensemble::power_law(2.0, 2.0),
        Ensemble::power_law(2.5, 0.0),
        Ensemble::degrees(&[]),
        Ensemble::degrees(&[(1, 0.5), (3, 0.4)]),
        Ensemble::degrees(&[(1, 0.5), (1, 0.5)]),
        Ensemble::block_model(&[0.5, 0.5], &[vec![1.0, 2.0], vec![3.0, 1.0]]),
        Ensemble::block_model(&[0.5, 0.5], &[vec![1.0, 2.0]]),
        Ensemble::communities(0, 1.0, 3.0),
        Ensemble::communities(4, 1.5, 3.0),
    ];
    for ensemble in refused {
        assert!(ensemble.is_err(), "{ensemble:?}");
    }
}

#[test]
fn every_feasible_degree_is_sampled() {
    for nodes in 1..=24 {
        for degree in (0..nodes).filter(|degree| degree * nodes % 2 == 0) {
            assert_simple_with_degrees(&regular(degree, nodes), &vec![degree; nodes]);
        }
    }
    for (degree, nodes) in [(10, 1000), (150, 300), (996, 1000)] {
        assert_simple_with_degrees(&regular(degree, nodes), &vec![degree; nodes]);
    }
    assert_eq!(regular(7, 8).edge_count(), 28);
    let triangle = Graph::random_with_degrees(&[2, 2, 2], &mut rng()).unwrap();
    assert_eq!(
        triangle,
        Graph::from_edges(3, &[(0, 1), (1, 2), (0, 2)]).unwrap()
    );
}

#[test]
fn hubs_keep_their_degrees() {
    let mut star = vec![1; 5000];
    star[0] = 4999;
    let threshold: Vec<usize> = (0..200).map(|i| 199 - i + usize::from(i >= 100)).collect();
    let heavy = Ensemble::power_law(2.05, 3.0)
        .unwrap()
        .sample(20_000, &mut rng())
        .unwrap();
    for degrees in [
        star,
        threshold,
        (0..20_000).map(|i| heavy.degree(i)).collect(),
    ] {
        assert_simple_with_degrees(
            &Graph::random_with_degrees(&degrees, &mut rng()).unwrap(),
            &degrees,
        );
    }
}

#[test]
fn a_rare_even_degree_mends_an_odd_sum() {
    let ensemble = Ensemble::degrees(&[(2, 1e-12), (3, 1.0)]).unwrap();
    assert_eq!(ensemble.sample(101, &mut rng()).unwrap().edge_count(), 151);
}

#[test]
fn independent_edges_have_their_probabilities() {
    let blocks = Ensemble::block_model(&[0.4, 0.6], &[vec![5.0, 0.5], vec![0.5, 2.0]]).unwrap();
    let (random, clusters) = (
        Ensemble::erdos_renyi(1.5).unwrap(),
        Ensemble::communities(2, 0.9, 1.5).unwrap(),
    );
    let check = |ensemble: Ensemble, nodes, chance: fn(usize, usize) -> f64| {
        let mut rng = rng();
        let graphs: Vec<_> = (0..20_000)
            .map(|_| ensemble.sample(nodes, &mut rng).unwrap())
            .collect();
        for (i, j) in (0..nodes).flat_map(|j| (0..j).map(move |i| (i, j))) {
            assert_frequency(
                graphs.iter().filter(|graph| graph.has_edge(i, j)).count(),
                20_000,
                chance(i, j),
            );
        }
    };
    check(random, 5, |_, _| 0.3);
    check(blocks, 5, |i, j| {
        [1.0, 0.1, 0.4][usize::from(i > 1) + usize::from(j > 1)]
    });
    check(
        clusters,
        6,
        |i, j| if i / 2 == j / 2 { 0.9 } else { 0.5 / 4.0 },
    );
}

#[test]
fn large_graphs_follow_their_degree_laws() {
    for ensemble in all_kinds() {
        let graph = ensemble.sample(100_000, &mut rng()).unwrap();
        // Neighbours' degrees are correlated, so look at one node in five.
        for &(degree, chance) in ensemble
            .degree_law()
            .probabilities()
            .iter()
            .filter(|entry| entry.1 > 3e-3)
        {
            let seen = (0..100_000)
                .step_by(5)
                .filter(|&i| graph.degree(i) == degree);
            assert_frequency(seen.count(), 20_000, chance);
        }
    }
}

#[test]
fn degree_laws_keep_their_means() {
    let tails = [
        (2.001, 0.01),
        (3.0, 2.0),
        (2.2, 1000.0),
        (50.0, 0.01),
        (50.0, 1000.0),
    ];
    let others = [
        Ensemble::erdos_renyi(0.0),
        Ensemble::erdos_renyi(2000.0),
        Ensemble::communities(4, 1.0, 0.0),
    ];
    let extremes = tails
        .map(|(exponent, cutoff)| Ensemble::power_law(exponent, cutoff))
        .into_iter()
        .chain(others);
    for ensemble in all_kinds().into_iter().chain(extremes.map(Result::unwrap)) {
        let (law, mean) = (ensemble.degree_law(), ensemble.mean_degree());
        assert!(
            (law.mean() - mean).abs() <= 1e-7 * mean,
            "{ensemble}: {}",
            law.mean()
        );
        assert!(law.probabilities().is_sorted_by(|a, b| a.0 < b.0));
        assert!((law.probabilities().iter().map(|entry| entry.1).sum::<f64>() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn the_feasible_size_is_the_first_that_passes_the_check() {
    for ensemble in all_kinds() {
        for wanted in 0..60 {
            let first = (wanted..).find(|&nodes| ensemble.check(nodes).is_ok());
            assert_eq!(Some(ensemble.feasible_size(wanted)), first, "{ensemble}");
        }
    }
}

#[test]
fn short_loops_are_as_common_as_theory_says() {
    let clustering = |ensemble: Result<Ensemble, _>| {
        let graph = ensemble.unwrap().sample(40_000, &mut rng()).unwrap();
        let pairs: usize = (0..40_000)
            .map(|i| graph.degree(i) * graph.degree(i).saturating_sub(1) / 2)
            .sum();
        3.0 * graph.statistics().triangles as f64 / pairs as f64
    };
    assert_eq!(clustering(Ensemble::small_world(4, 0.0)), 0.5);
    // Each of the ring's triangles survives with (1 − p)³, and the degrees have the variance 2p(2 − p).
    assert!((clustering(Ensemble::small_world(4, 0.2)) - 0.512 * 6.0 / 12.72).abs() < 0.006);
    assert!((clustering(Ensemble::geometric(8.0, 1)) - 0.75).abs() < 0.006);
    let in_the_plane = 1.0 - 0.75 * 3f64.sqrt() / std::f64::consts::PI;
    assert!((clustering(Ensemble::geometric(8.0, 2)) - in_the_plane).abs() < 0.006);
    assert!(clustering(Ensemble::preferential_attachment(3)) < 0.002);
}

#[test]
fn a_sampler_is_found_to_have_short_loops_if_its_ensemble_has() {
    for ensemble in all_kinds() {
        let expected = ensemble.has_short_loops() || ensemble.cluster_size() > 1;
        let words = ensemble.to_string();
        let own = Ensemble::from_sampler("own", move |nodes, rng| ensemble.sample(nodes, rng));
        assert_eq!(own.unwrap().has_short_loops(), expected, "{words}");
    }
}
