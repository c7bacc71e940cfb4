//! Tasks, evolving graphs, the log loss and the evidence: against dense algebra, and their identities.

use crate::curves::{assert_agree, estimate, walk};
use crate::dense::{counts, covariance, distance, errors, features, forest};
use crate::forests::every_shape;
use crate::rng;
use faer::{Mat, Side};
use gpcurves_cavity::{Cavity, Propagation};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{Graphs, Kernel, Noise, Observable, Problem, Shape, Tasks};
use rand::RngExt;
use std::f64::consts::{E, TAU};

const NODES: usize = 20;

fn log_loss(variances: &[f64], errors: &[f64], noise: f64, true_noise: f64) -> f64 {
    let loss = |(v, e): (&f64, &f64)| {
        0.5 * (TAU * (v + noise)).ln() + (e + true_noise) / (2.0 * (v + noise))
    };
    variances.iter().zip(errors).map(loss).sum::<f64>() / variances.len() as f64
}

/// The entropy of all labels, with a row for each label, per node.
fn evidence(c: &Mat<f64>, counts: &[u32], noise: f64, nodes: usize) -> f64 {
    let at: Vec<usize> = (0..counts.len())
        .flat_map(|i| vec![i; counts[i] as usize])
        .collect();
    let gram = Mat::from_fn(at.len(), at.len(), |a, b| {
        c[(at[a], at[b])] + f64::from(a == b) * noise
    });
    let factor = gram.llt(Side::Lower).unwrap();
    let term = |k: usize| 0.5 * (TAU * E).ln() + factor.L()[(k, k)].ln();
    (0..at.len()).map(term).sum::<f64>() / nodes as f64
}

/// The worst miss of the target's variances and of each observable, given the joint covariance.
fn worst_miss(
    propagation: &Propagation,
    c: &Mat<f64>,
    target: usize,
    nodes: usize,
    seed: u64,
) -> f64 {
    let counts = counts(c.nrows(), &mut rng(seed));
    let miss = |variance: f64| {
        let noise = Noise::new(variance).unwrap();
        let exact = &errors((c, variance), (c, variance), &counts)[target * nodes..][..nodes];
        let found = propagation.run(&counts, noise).unwrap();
        if !found.converged {
            return f64::INFINITY;
        }
        let means = [
            exact.iter().sum::<f64>() / nodes as f64,
            log_loss(exact, exact, variance, variance),
            evidence(c, &counts, variance, nodes),
        ];
        let measure = |&observable| {
            propagation
                .measure(observable, &counts, noise)
                .unwrap_or(f64::MAX)
        };
        let measured: Vec<f64> = Observable::ALL.iter().map(measure).collect();
        distance(&found.posterior, exact).max(distance(&measured, &means))
    };
    miss(0.1).max(miss(1e-3))
}

/// Full rank, singular with a negative correlation, rank one, and independent.
fn some_tasks(seed: u64) -> Tasks {
    let tasks = match seed % 4 {
        0 => Tasks::in_time(3, 0.8),
        1 => Tasks::correlated(3, -0.5),
        2 => Tasks::correlated(3, 1.0),
        _ => Tasks::correlated(3, 0.0),
    };
    tasks.unwrap().with_target((seed % 5 % 3) as usize).unwrap()
}

fn joint(tasks: &Tasks, block: impl Fn(usize, usize) -> Mat<f64>) -> Mat<f64> {
    let mut c = Mat::zeros(3 * NODES, 3 * NODES);
    for (s, t) in (0..9).map(|k| (k / 3, k % 3)) {
        let scaled = block(s, t) * tasks.covariance()[s][t];
        c.submatrix_mut(s * NODES, t * NODES, NODES, NODES)
            .copy_from(scaled);
    }
    c
}

#[test]
fn tasks_on_one_forest_equal_dense_algebra() {
    let mut misses = Vec::new();
    for (seed, kernel) in every_shape() {
        let edges = forest(NODES as u32, seed % 2 == 0, &mut rng(seed));
        let (graph, tasks) = (
            Graph::from_weighted_edges(NODES, &edges).unwrap(),
            some_tasks(seed),
        );
        let single = Propagation::new(&graph, &kernel).unwrap();
        let c = covariance(&graph, &kernel);
        let alone = worst_miss(&single, &c, 0, NODES, seed);
        let propagation = single.with_tasks(&tasks, &[]).unwrap();
        let miss = worst_miss(
            &propagation,
            &joint(&tasks, |_, _| c.clone()),
            tasks.target(),
            NODES,
            seed,
        );
        misses.extend((alone.max(miss) >= 1e-7).then(|| format!("{kernel}: {alone:e}, {miss:e}")));
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn tasks_on_changing_forests_equal_dense_algebra() {
    let (mut refused, mut misses) = (Vec::new(), Vec::new());
    for (seed, kernel) in every_shape().chain([(72, Kernel::matern(6.0, 3.0).unwrap())]) {
        let (mut rng, tasks) = (rng(seed), some_tasks(seed));
        let union = forest(NODES as u32, seed % 2 == 0, &mut rng);
        let graphs = [(); 3].map(|()| {
            let kept: Vec<_> = union
                .iter()
                .copied()
                .filter(|_| rng.random_bool(0.8))
                .collect();
            Graph::from_weighted_edges(NODES, &kept).unwrap()
        });
        let first = Propagation::new(&graphs[0], &kernel).unwrap();
        let run = first.with_tasks(&tasks, &[&graphs[1], &graphs[2]]);
        let run = run.and_then(|p| p.run(&[0; 3 * NODES], Noise::new(1.0).unwrap()).map(|_| p));
        let Ok(propagation) = run else {
            refused.push(kernel);
            continue;
        };
        let roots = graphs.each_ref().map(|graph| features(graph, &kernel));
        let c = joint(&tasks, |s, t| &roots[s] * roots[t].transpose());
        let miss = worst_miss(&propagation, &c, tasks.target(), NODES, seed);
        misses.extend((miss >= 1e-7).then(|| format!("{kernel}: {miss:e}")));
    }
    // A short odd walk has no rational root, and a fit cannot normalise a tiny isolated variance.
    let is_hard = |kernel: &Kernel| {
        let is_local = kernel.normalisation() == gpcurves_model::Normalisation::Local;
        let is_tiny = kernel.shape().at(kernel.laplacian_diagonal(0.0)) < 1e-7;
        matches!(kernel.shape(), Shape::RandomWalk { p: 3 | 19, .. }) || is_local && is_tiny
    };
    refused.retain(|kernel| !is_hard(kernel));
    assert!(
        misses.is_empty() && refused.is_empty(),
        "{misses:#?} {refused:?}"
    );
}

#[test]
fn the_evidence_of_a_tree_of_clusters_equals_dense_algebra() {
    let edges = [
        (0, 1),
        (1, 2),
        (0, 2),
        (2, 3),
        (3, 4),
        (3, 5),
        (4, 5),
        (4, 6),
        (7, 8),
        (1, 9),
    ];
    let graph = Graph::from_edges(11, &edges).unwrap();
    let propagation = Propagation::new(&graph, &walk(4)).unwrap();
    let clustered = propagation.with_clusters(3).unwrap();
    assert!(worst_miss(&clustered, &covariance(&graph, &walk(4)), 0, 11, 1) < 1e-7);
}

#[test]
fn the_log_loss_of_a_wrong_model_equals_dense_algebra() {
    let graph = Graph::from_weighted_edges(40, &forest(40, true, &mut rng(1))).unwrap();
    let (student, teacher, counts) = (
        walk(6),
        Kernel::matern(1.5, 2.0).unwrap(),
        counts(40, &mut rng(2)),
    );
    let (c, c_true) = (covariance(&graph, &student), covariance(&graph, &teacher));
    let believed = errors((&c, 0.01), (&c, 0.01), &counts);
    let expected = log_loss(
        &believed,
        &errors((&c, 0.01), (&c_true, 0.2), &counts),
        0.01,
        0.2,
    );
    let propagation = Propagation::new(&graph, &student).unwrap();
    let taught = propagation
        .with_teacher(&graph, &teacher, Noise::new(0.2).unwrap())
        .unwrap();
    let measure = |observable| taught.measure(observable, &counts, Noise::new(0.01).unwrap());
    assert!((measure(Observable::LogLoss).unwrap() - expected).abs() < 1e-7);
    assert!(measure(Observable::Evidence).unwrap_err().is_bad_input());
}

#[test]
fn independent_tasks_learn_alone_and_equal_ones_pool_their_examples() {
    let given = Graph::from_weighted_edges(60, &forest(60, false, &mut rng(1))).unwrap();
    // Isolated nodes have the largest prior variance here, so that they matter.
    let kernel = walk(2).with_isolated_laplacian(gpcurves_model::IsolatedLaplacian::Zero);
    for graphs in [
        Graphs::from(Ensemble::erdos_renyi(2.0).unwrap()),
        given.into(),
    ] {
        let single = Problem::new(graphs, kernel);
        let run =
            |problem: &Problem, nu| estimate(&Cavity::new(problem).unwrap(), nu, &[0.1], 0.01);
        for (correlation, shares, nu) in [(0.0, [0.2, 0.5, 0.3], 0.45), (1.0, [0.7, 0.3, 0.0], 1.5)]
        {
            let tasks = Tasks::correlated(3, correlation)
                .unwrap()
                .with_shares(&shares)
                .unwrap();
            let several = single.clone().with_tasks(tasks.with_target(2).unwrap());
            assert_agree(&run(&several, 1.5), &run(&single, nu), 0.015);
        }
    }
}

#[test]
fn the_evidence_is_the_integral_of_the_log_loss() {
    let problem = Problem::new(Ensemble::erdos_renyi(3.0).unwrap(), walk(3));
    let run = |observable, nu| {
        let cavity = Cavity::new(&problem.clone().with_observable(observable)).unwrap();
        estimate(&cavity, nu, &[0.2], 1e-3)[0]
    };
    // Gauss–Legendre quadrature from 0 to 1.
    let (mut integral, mut variance) = (0.0, 0.0);
    for (x, weight) in [
        (0.339_981_043_6, 0.652_145_154_9),
        (0.861_136_311_6, 0.347_854_845_1),
    ] {
        for nu in [0.5 - 0.5 * x, 0.5 + 0.5 * x] {
            let (loss, error) = run(Observable::LogLoss, nu);
            integral += 0.5 * weight * loss;
            variance += (0.5 * weight * error).powi(2);
        }
    }
    assert_agree(
        &[run(Observable::Evidence, 1.0)],
        &[(integral, variance.sqrt())],
        1.5e-3,
    );
}
