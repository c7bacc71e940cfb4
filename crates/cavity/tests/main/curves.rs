//! Whole predictions against closed forms, `reference/fig1-cavity.csv` (a separate program in C),
//! and the simulation. Each comparison allows 4.5 combined standard errors, which a correct result
//! exceeds about once in 2,000.

use crate::rng;
use gpcurves_cavity::Cavity;
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{
    Budget, CurvePoint, Estimator, Kernel, Noise, Normalisation, Nu, Observable, Problem, Replica,
    Sampling, Teacher, Truth,
};

pub fn walk(p: u32) -> Kernel {
    Kernel::random_walk(p, 2.0).unwrap()
}

fn erdos_renyi(kernel: Kernel) -> Problem {
    Problem::new(Ensemble::erdos_renyi(3.0).unwrap(), kernel)
}

/// The mean and standard error at each noise level.
pub fn estimate(cavity: &Cavity, nu: f64, noises: &[f64], precision: f64) -> Vec<(f64, f64)> {
    estimate_with(cavity, nu, noises, &Budget::new(precision).unwrap(), 1)
}

pub fn estimate_with(
    cavity: &Cavity,
    nu: f64,
    noises: &[f64],
    budget: &Budget,
    seed: u64,
) -> Vec<(f64, f64)> {
    let (nu, mut rng) = (Nu::new(nu).unwrap(), rng(seed));
    let noises: Vec<_> = noises
        .iter()
        .map(|&noise| Noise::new(noise).unwrap())
        .collect();
    let replicas = (cavity.run(&CurvePoint::new(nu, &noises), budget, &mut rng)).unwrap();
    assert!(
        replicas
            .iter()
            .all(|replica| !replica.converged.contains(&false))
    );
    let count = replicas.len() as f64;
    let summary = |level: usize| {
        let mean = replicas.iter().map(|r| r.errors[level]).sum::<f64>() / count;
        let squares: f64 = replicas
            .iter()
            .map(|r| (r.errors[level] - mean).powi(2))
            .sum();
        let scatter = (squares / (count - 1.0).max(1.0) / count).sqrt();
        (
            mean,
            scatter.hypot(Replica::unsampled_error(&replicas, level)),
        )
    };
    (0..noises.len()).map(summary).collect()
}

/// Both sides must also have a relative error bar under `ceiling`, or a wide one would pass.
#[track_caller]
pub fn assert_agree(found: &[(f64, f64)], expected: &[(f64, f64)], ceiling: f64) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        let is_sharp = a.1.max(b.1) <= ceiling * b.0.abs();
        let is_near = (a.0 - b.0).abs() <= 4.5 * a.1.hypot(b.1) + 1e-11 * b.0.abs();
        assert!(is_sharp && is_near, "{a:?} against {b:?}");
    }
}

#[test]
fn rare_events_match_the_reference_table() {
    let cavity = Cavity::new(&erdos_renyi(walk(10))).unwrap();
    let found = estimate(&cavity, 3.0, &[0.1, 1e-4], 0.004);
    assert_agree(
        &found,
        &[(1.709722e-2, 4.1e-6), (2.007273e-4, 2.8e-7)],
        0.004,
    );
}

#[test]
fn more_noise_levels_than_lanes_match_the_reference_table() {
    let cavity = Cavity::new(&Problem::new(Ensemble::regular(3).unwrap(), walk(10))).unwrap();
    let table = [
        (6.169007e-2, 2.7e-5),
        (1.373139e-2, 1.1e-5),
        (3.832940e-3, 5.3e-6),
        (1.554524e-3, 3.3e-6),
    ];
    let found = estimate(&cavity, 1.0, &[0.1, 0.01, 1e-3, 1e-4, 0.01], 0.005);
    assert_agree(
        &found,
        &[table[0], table[1], table[2], table[3], table[1]],
        0.005,
    );
}

#[test]
fn without_examples_the_error_is_one() {
    for kernel in [walk(4), Kernel::matern(2.0, 2.0).unwrap()] {
        let found = estimate(
            &Cavity::new(&erdos_renyi(kernel)).unwrap(),
            0.0,
            &[0.1],
            0.005,
        );
        assert_agree(&found, &[(1.0, 0.0)], 0.005);
    }
}

#[test]
fn the_bias_of_a_slow_start_is_in_the_stated_error() {
    // On a ring without examples nothing is random, and the error is 1.
    let edges: Vec<_> = (0..60).map(|i| (i, (i + 1) % 60)).collect();
    let kernel = Kernel::matern(1.0, 30.0).unwrap();
    for problem in [
        Problem::new(Ensemble::regular(2).unwrap(), kernel),
        Problem::new(Graph::from_edges(60, &edges).unwrap(), kernel),
    ] {
        let (error, stated) = estimate(&Cavity::new(&problem).unwrap(), 0.0, &[0.1], 0.005)[0];
        assert!(
            (error - 1.0).abs() <= stated && stated < 5e-4,
            "{error} ± {stated}"
        );
    }
}

#[test]
fn a_small_evidence_has_a_relative_precision() {
    // Labels so far apart each cost the entropy of a Gaussian of variance 1 + σ².
    let problem = Problem::new(Ensemble::regular(3).unwrap(), walk(2));
    let cavity = Cavity::new(&problem.with_observable(Observable::Evidence)).unwrap();
    let each = 0.5 * (std::f64::consts::TAU * 1.1).ln() + 0.5;
    assert_agree(
        &estimate(&cavity, 1e-5, &[0.1], 0.005),
        &[(1e-5 * each, 0.0)],
        0.005,
    );
}

#[test]
fn scarce_examples_have_their_first_order_effect() {
    // With one step on a 3-regular tree, an example is correlated by 1/3 with each neighbour.
    let cavity = Cavity::new(&Problem::new(Ensemble::regular(3).unwrap(), walk(1))).unwrap();
    for nu in [1e-6, 1e-3] {
        let expected = 1.0 - nu * (1.0 + 3.0 / 9.0) / 1.1;
        assert_agree(
            &estimate(&cavity, nu, &[0.1], 0.005),
            &[(expected, nu * nu)],
            1e-4,
        );
    }
}

#[test]
fn without_correlations_each_node_learns_alone() {
    let poisson = |n: i32| (-2f64).exp() * (1..=n).map(|k| 2.0 / f64::from(k)).product::<f64>();
    let alone: f64 = (0..40)
        .map(|n| poisson(n) / (1.0 + f64::from(n) / 0.1))
        .sum();
    let edgeless = Problem::new(Ensemble::degrees(&[(0, 1.0)]).unwrap(), walk(1100));
    for problem in [erdos_renyi(walk(0)), edgeless] {
        assert_agree(
            &estimate(&Cavity::new(&problem).unwrap(), 2.0, &[0.1], 0.01),
            &[(alone, 0.0)],
            1e-12,
        );
    }
    let distinct = Cavity::new(&erdos_renyi(walk(0)).with_sampling(Sampling::Distinct)).unwrap();
    assert_agree(
        &estimate(&distinct, 0.25, &[0.1], 0.01),
        &[(0.75 + 0.25 / 11.0, 0.0)],
        1e-12,
    );
}

#[test]
fn local_normalisation_is_exact_where_the_closure_is_not() {
    let problem = erdos_renyi(walk(4).with_normalisation(Normalisation::Local));
    let exact = estimate(&Cavity::new(&problem).unwrap(), 10.0, &[1.0], 0.001);
    let closure = estimate(&Cavity::closure(&problem).unwrap(), 10.0, &[1.0], 0.001);
    // The simulation's limit, by a straight line in 1/V through the sizes of `results/closure`.
    // Nothing else computes the closure, so its value there only guards against a change.
    assert_agree(&exact, &[(0.065328, 2.0e-5)], 0.001);
    assert_agree(&closure, &[(0.064370, 1.8e-5)], 0.001);
    assert!(exact[0].0 - closure[0].0 > 8.0 * exact[0].1.hypot(closure[0].1));
}

#[test]
fn a_population_equals_propagation_on_sampled_graphs() {
    // A block model with one block is an Erdős–Rényi graph, but takes the other route.
    let one_block = Ensemble::block_model(&[1.0], &[vec![3.0]]).unwrap();
    let mut teacher = Teacher::default();
    teacher.truth = Truth::Kernel(Kernel::matern(1.0, 2.0).unwrap());
    teacher.noise = Some(0.2);
    let [population, graphs] =
        [erdos_renyi(walk(3)), Problem::new(one_block, walk(3))].map(|problem| {
            let cavity = Cavity::new(&problem.with_teacher(teacher.clone()).unwrap()).unwrap();
            estimate(&cavity, 0.8, &[0.1, 0.01], 0.004)
        });
    assert_agree(&population, &graphs, 0.006);
}

#[test]
fn distinct_labels_on_a_given_graph_are_exactly_as_many_as_asked() {
    // One label on two joined nodes: both are then known to 1/11, whichever gets it.
    let problem = Problem::new(Graph::from_edges(2, &[(0, 1)]).unwrap(), walk(1));
    let cavity = Cavity::new(&problem.with_sampling(Sampling::Distinct)).unwrap();
    assert_agree(
        &estimate(&cavity, 0.5, &[0.1], 0.01),
        &[(1.0 / 11.0, 0.0)],
        1e-12,
    );
}

#[test]
fn planted_hubs_give_what_a_population_gives() {
    // A kernel of one step has equal prior variances, so the two normalisations coincide, but they
    // take different routes. Without its hubs this law gives pairs.
    let ensemble = Ensemble::degrees(&[(1, 0.9999), (60, 1e-4), (3000, 2e-6)]).unwrap();
    let run = |ensemble: &Ensemble, kernel| {
        let cavity = Cavity::new(&Problem::new(ensemble.clone(), kernel)).unwrap();
        estimate(&cavity, 1.0, &[0.1], 1e-3)[0]
    };
    let population = run(&ensemble, walk(1));
    let graphs = run(&ensemble, walk(1).with_normalisation(Normalisation::Local));
    assert_agree(&[graphs], &[population], 1e-3);
    let pairs = run(&Ensemble::regular(1).unwrap(), walk(1));
    assert!(graphs.0 - pairs.0 > 10.0 * graphs.1.hypot(population.1));
}

#[test]
fn common_hubs_on_sampled_graphs_give_what_a_population_gives() {
    // As above. A graph of 2000 nodes has 14 hubs here, and each needs 70 edges to the others.
    let ensemble = Ensemble::degrees(&[(1, 0.993), (143, 0.007)]).unwrap();
    let [population, graphs] = [Normalisation::Global, Normalisation::Local].map(|normalisation| {
        let problem = Problem::new(ensemble.clone(), walk(1).with_normalisation(normalisation));
        estimate(&Cavity::new(&problem).unwrap(), 0.5, &[0.1], 0.002)
    });
    assert_agree(&graphs, &population, 0.003);
}
