//! Curves on a given graph, against dense algebra summed over every data set.

use crate::curves::{assert_agree, estimate, estimate_with, walk};
use crate::dense::{covariance, errors, forest};
use crate::rng;
use gpcurves_cavity::{Cavity, Propagation};
use gpcurves_graphs::Graph;
use gpcurves_model::{Budget, Kernel, Noise, Observable, Problem, Sampling, Teacher, Truth};

/// Stars with these numbers of nodes, whose centres form a path.
fn stars(sizes: &[u32]) -> Graph {
    let (mut edges, mut centre) = (Vec::new(), 0);
    for (index, size) in sizes.iter().enumerate() {
        edges.extend((centre + 1..centre + size).map(|leaf| (centre, leaf)));
        edges.extend((index + 1 < sizes.len()).then_some((centre, centre + size)));
        centre += size;
    }
    Graph::from_edges(centre as usize, &edges).unwrap()
}

/// The mean error over every data set in which one or two nodes differ from the count `usual`.
fn enumerated(problem: (&Graph, &Kernel, Sampling), usual: u32, odd: usize, noise: f64) -> f64 {
    let (c, nodes) = (covariance(problem.0, problem.1), problem.0.node_count());
    let (mut sum, mut total) = (0.0, 0.0);
    for (i, j) in (0..nodes).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let weight = match (odd, i == j) {
            (1, same) => f64::from(same),
            (_, true) => 0.5 * f64::from(problem.2 == Sampling::Fixed),
            _ => 1.0,
        };
        if weight > 0.0 {
            let mut counts = vec![usual; nodes];
            for node in [i, j].into_iter().take(odd) {
                counts[node] = if usual == 0 { counts[node] + 1 } else { 0 };
            }
            sum += weight
                * errors((&c, noise), (&c, noise), &counts)
                    .iter()
                    .sum::<f64>();
            total += weight * nodes as f64;
        }
    }
    sum / total
}

/// Requires the exact sum to give `exact`, and sampling to find it within its error bars on every seed.
#[track_caller]
fn assert_summed_and_sampled(problem: &Problem, nu: f64, noise: f64, exact: f64) {
    let cavity = Cavity::new(problem).unwrap();
    let (summed, stated) = estimate(&cavity, nu, &[noise], 1e-4)[0];
    assert!(
        stated == 0.0 && (summed / exact - 1.0).abs() < 1e-6,
        "{summed} against {exact}"
    );
    assert_sampled(&cavity, nu, noise, exact);
}

#[track_caller]
fn assert_sampled(cavity: &Cavity, nu: f64, noise: f64, exact: f64) {
    let mut budget = Budget::new(0.02).unwrap();
    budget.replicas = Some(16);
    for seed in 0..4 {
        let found = estimate_with(cavity, nu, &[noise], &budget, seed);
        assert_agree(&found, &[(exact, 0.0)], 0.04);
    }
}

/// The same for so many labels that one or two nodes differ from the rest.
#[track_caller]
fn assert_exact(graph: &Graph, p: u32, sampling: Sampling, labels: usize, noise: f64) {
    let nodes = graph.node_count();
    let (usual, odd) = match labels {
        ..=2 => (0, labels),
        _ => (1, nodes - labels),
    };
    let exact = enumerated((graph, &walk(p), sampling), usual, odd, noise);
    let problem = Problem::new(graph.clone(), walk(p)).with_sampling(sampling);
    assert_summed_and_sampled(&problem, labels as f64 / nodes as f64, noise, exact);
}

#[test]
fn a_hub_is_seldom_labelled_or_seldom_empty() {
    assert_exact(&stars(&[50]), 10, Sampling::Distinct, 2, 0.1);
    assert_exact(&stars(&[50]), 10, Sampling::Distinct, 49, 1e-6);
    for sampling in [Sampling::Distinct, Sampling::Fixed] {
        assert_exact(&stars(&[25, 13, 12]), 4, sampling, 2, 0.1);
    }
}

#[test]
fn a_few_nodes_beside_a_hub_are_not_missed() {
    let mut edges: Vec<_> = (1..80).map(|leaf| (0, leaf)).collect();
    edges.extend((79..83).map(|node| (node, node + 1)));
    assert_exact(
        &Graph::from_edges(84, &edges).unwrap(),
        6,
        Sampling::Distinct,
        2,
        0.05,
    );
}

#[test]
fn the_nodes_that_no_neighbour_can_explain_are_found() {
    // Both are far more uncertain than the others when they alone are empty, and neither is a hub.
    let path: Vec<_> = (0..39).map(|i| (i, i + 1)).collect();
    assert_exact(
        &Graph::from_edges(41, &path).unwrap(),
        4,
        Sampling::Distinct,
        40,
        1e-6,
    );
    let pairs: Vec<_> = (0..20).map(|i| (2 * i, 2 * i + 1)).collect();
    assert_exact(
        &Graph::from_edges(40, &pairs).unwrap(),
        1,
        Sampling::Distinct,
        38,
        1e-6,
    );
}

#[test]
fn a_rare_empty_patch_rules_the_error_under_poisson_counts() {
    // The kernel has rank 2 on this path, and one data set in 8000 has no example at all.
    let graph = Graph::from_edges(3, &[(0, 1), (1, 2)]).unwrap();
    let (c, nu, noise) = (covariance(&graph, &walk(12)), 3.0_f64, 1e-5);
    let chance = |n: u32| (1..=n).fold((-nu).exp(), |p, k| p * nu / f64::from(k));
    let term = |index: u32| {
        let counts = [index % 18, index / 18 % 18, index / 324];
        let error: f64 = errors((&c, noise), (&c, noise), &counts).iter().sum();
        counts.map(chance).iter().product::<f64>() * error / 3.0
    };
    let cavity = Cavity::new(&Problem::new(graph, walk(12))).unwrap();
    assert_sampled(&cavity, nu, noise, (0..18 * 18 * 18).map(term).sum());
}

#[test]
fn two_passes_on_a_forest_give_what_sweeps_give() {
    let graph = Graph::from_weighted_edges(21, &forest(21, true, &mut rng(1))).unwrap();
    let (kernel, truth) = (walk(5), Kernel::matern(1.0, 2.0).unwrap());
    let (noises, true_noise) = ([0.1, 1e-3], Noise::new(0.3).unwrap());
    let mut teacher = Teacher::default();
    (teacher.truth, teacher.noise) = (Truth::Kernel(truth), Some(true_noise.get()));
    let problem = Problem::new(graph.clone(), kernel).with_sampling(Sampling::Distinct);
    let plain = Propagation::new(&graph, &kernel).unwrap();
    let taught = plain.clone().with_teacher(&graph, &truth, true_noise);
    for (problem, sweeps, observable) in [
        (problem.clone(), &plain, Observable::Error),
        (problem.clone(), &plain, Observable::Evidence),
        (
            problem.with_teacher(teacher).unwrap(),
            &taught.unwrap(),
            Observable::LogLoss,
        ),
    ] {
        let cavity = Cavity::new(&problem.with_observable(observable)).unwrap();
        for (found, noise) in estimate(&cavity, 20.0 / 21.0, &noises, 0.01)
            .iter()
            .zip(noises)
        {
            let without = |empty: usize| {
                let counts = Vec::from_iter((0..21).map(|node| u32::from(node != empty)));
                sweeps
                    .measure(observable, &counts, Noise::new(noise).unwrap())
                    .unwrap()
            };
            let mean = (0..21).map(without).sum::<f64>() / 21.0;
            assert!(
                (found.0 / mean - 1.0).abs() < 1e-7,
                "{observable:?}: {found:?}, {mean}"
            );
        }
    }
}
