//! Rare events at hubs: on a given graph, and in a power-law ensemble.

use crate::support::*;
use gpcurves_exact::{Simulation, Solver, covariance};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{Budget, Kernel, Normalisation, Problem, Sampling, Truth};

fn star(nodes: u32) -> Graph {
    let edges: Vec<_> = (1..nodes).map(|leaf| (0, leaf)).collect();
    graph(nodes as usize, &edges)
}

fn choose(n: usize, k: usize) -> f64 {
    (0..k).map(|j| (n - j) as f64 / (j + 1) as f64).product()
}

/// The exact error under distinct sampling, if the first `hubs` nodes may all differ and the
/// others are interchangeable.
fn by_symmetry(graph: &Graph, kernel: Kernel, hubs: usize, labels: usize, variance: f64) -> f64 {
    let (c, nodes) = (covariance(graph, &kernel).unwrap(), graph.node_count());
    let term = |pattern: usize| {
        let leaves = labels.checked_sub(pattern.count_ones() as usize)?;
        let labelled = |i| match i < hubs {
            true => pattern >> i & 1 == 1,
            false => i < hubs + leaves,
        };
        let counts: Vec<u32> = (0..nodes).map(|i| labelled(i).into()).collect();
        let error = mean(&plain_errors(&c, &c, &counts, (variance, variance)));
        (leaves <= nodes - hubs).then(|| error * choose(nodes - hubs, leaves))
    };
    (0..1 << hubs).filter_map(term).sum::<f64>() / choose(nodes, labels)
}

fn distinct(graph: &Graph, kernel: Kernel, solver: Solver) -> Simulation {
    let problem = Problem::new(graph.clone(), kernel).with_sampling(Sampling::Distinct);
    Simulation::new(&problem, 0, solver).unwrap()
}

#[test]
fn the_star_of_100_nodes_is_right_on_every_seed() {
    let simulation = distinct(&star(100), walk(10), Solver::Auto);
    let listed = run(&simulation, 0.02, 0.1, &Budget::new(0.02).unwrap(), 2);
    assert!((listed.error - 0.2379452).abs() < 1e-7, "{}", listed.error);
    assert_eq!(listed.replicas.len(), 1);
    for (labels, variance) in [(2, 0.1), (5, 0.1), (97, 1e-4), (99, 1e-4), (100, 0.1)] {
        let truth = by_symmetry(&star(100), walk(10), 1, labels, variance);
        for seed in 0..3 {
            let found = run(
                &simulation,
                labels as f64 / 100.0,
                variance,
                &samples(64),
                seed,
            );
            found.assert_near(truth, 0.02, "star");
            assert_eq!(found.replicas.len() == 1, labels == 100);
        }
    }
}

#[test]
fn several_hubs_of_unequal_weight_are_all_seen_by_both_solvers() {
    let spokes = |(hub, weight)| (3..60).map(move |leaf| (hub, leaf, weight));
    let edges: Vec<_> = [(0, 30.0), (1, 1.0), (2, 0.2)]
        .into_iter()
        .flat_map(spokes)
        .collect();
    let graph = Graph::from_weighted_edges(60, &edges).unwrap();
    for (labels, variance) in [(1, 0.1), (3, 0.1), (58, 1e-3)] {
        let truth = by_symmetry(&graph, walk(3), 3, labels, variance);
        for (solver, count, widest) in [(Solver::Dense, 256, 0.01), (Solver::Iterative, 4096, 0.04)]
        {
            let (simulation, nu) = (distinct(&graph, walk(3), solver), labels as f64 / 60.0);
            run(&simulation, nu, variance, &samples(count), 1).assert_near(truth, widest, "hubs");
        }
    }
}

#[test]
fn a_hub_is_seen_under_sampling_with_replacement() {
    let (nodes, graph) = (200, star(200));
    let c = covariance(&graph, &walk(2)).unwrap();
    let error = |labelled: &[usize]| {
        let mut counts = vec![0; nodes];
        labelled.iter().for_each(|&node| counts[node] += 1);
        mean(&plain_errors(&c, &c, &counts, (1.0, 1.0)))
    };
    let (hub, leaf) = (1.0 / nodes as f64, 1.0 - 1.0 / nodes as f64);
    let one = hub * error(&[0]) + leaf * error(&[1]);
    let two = hub * hub * error(&[0, 0])
        + leaf * hub * (2.0 * error(&[0, 1]) + error(&[1, 1]))
        + leaf * (leaf - hub) * error(&[1, 2]);
    let problem = Problem::new(graph, walk(2));
    let fixed = Simulation::new(
        &problem.clone().with_sampling(Sampling::Fixed),
        0,
        Solver::Auto,
    );
    run(&fixed.unwrap(), 0.01, 1.0, &samples(4096), 1).assert_near(two, 2e-4, "fixed");
    // Three examples are too rare to matter here.
    let total = 0.002f64;
    let truth = 1.0 + (-total).exp() * total * (one - 1.0 + 0.5 * total * (two - 1.0));
    let poisson = Simulation::new(&problem, 0, Solver::Auto).unwrap();
    run(&poisson, total * hub, 1.0, &samples(4096), 1).assert_near(truth, 2e-5, "poisson");
}

#[test]
fn a_spike_in_a_fixed_target_counts_as_a_hub() {
    let ring: Vec<_> = (0..200).map(|i| (i, (i + 1) % 200)).collect();
    let values: Vec<f64> = (0..200).map(|i| f64::from(i == 7)).collect();
    let problem = Problem::new(graph(200, &ring), walk(0))
        .with_sampling(Sampling::Distinct)
        .with_teacher(teacher(Truth::Target(values.into()), None));
    let simulation = Simulation::new(&problem.unwrap(), 0, Solver::Auto).unwrap();
    // With C = I and σ² = 1, a labelled node has the error (f² + 1)/4.
    let truth = (0.995 + 0.005 * 0.25 + 0.25) / 200.0;
    let found = run(&simulation, 0.005, 1.0, &samples(64), 1);
    assert!((found.error / truth - 1.0).abs() < 1e-9, "{}", found.error);
}

#[test]
fn weighted_power_law_graphs_give_the_plain_average() {
    let ensemble = Ensemble::power_law(2.1, 2.0).unwrap();
    let (student, truth) = (walk(4).with_normalisation(Normalisation::Local), walk(4));
    // Nodes are exchangeable, so any 12 of them are a random data set.
    let counts: Vec<u32> = (0..24).map(|i| u32::from(i < 12)).collect();
    let rng = &mut rng(0);
    let plain = |_| {
        let graph = ensemble.sample(24, rng).unwrap();
        let [c, true_c] = [student, truth].map(|kernel| covariance(&graph, &kernel).unwrap());
        mean(&plain_errors(&c, &true_c, &counts, (0.1, 0.1)))
    };
    let errors: Vec<f64> = (0..16_000).map(plain).collect();
    let plain = mean(&errors);
    let variance = mean(&Vec::from_iter(errors.iter().map(|x| (x - plain).powi(2))));
    let problem = Problem::new(ensemble, student).with_sampling(Sampling::Distinct);
    let problem = problem.with_teacher(teacher(Truth::Kernel(truth), None));
    let simulation = Simulation::new(&problem.unwrap(), 24, Solver::Auto).unwrap();
    let mut found = run(&simulation, 0.5, 0.1, &samples(16_384), 1);
    found.std_error = found.std_error.hypot((variance / 16_000.0).sqrt());
    found.assert_near(plain, 0.003, "power law");
}
