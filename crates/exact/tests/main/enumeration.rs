//! Every estimator against a sum over all data sets on a tiny graph.

use crate::support::*;
use gpcurves_exact::faer::Mat;
use gpcurves_exact::{Simulation, Solver, covariance};
use gpcurves_graphs::{Ensemble, Graph, Perturbation};
use gpcurves_model::{Budget, Kernel, Normalisation, Problem, Sampling, StudentView, Truth};
use std::sync::Arc;

/// Calls `visit` with every way to put `total` examples on the nodes from `first` on.
fn spread(counts: &mut [u32], first: usize, total: u32, most: u32, visit: &mut dyn FnMut(&[u32])) {
    if first == counts.len() {
        return if total == 0 {
            visit(counts)
        };
    }
    for count in 0..=total.min(most) {
        counts[first] = count;
        spread(counts, first + 1, total - count, most, visit);
    }
}

/// The exact mean error. Given its total, a data set has a weight proportional to 1/Π n_i!.
fn enumerate(
    student: &Mat<f64>,
    truth: &Mat<f64>,
    sampling: Sampling,
    nu: f64,
    noises: (f64, f64),
) -> f64 {
    let nodes = student.nrows();
    let given_total = |total: u32| {
        let most = if sampling == Sampling::Distinct {
            1
        } else {
            total
        };
        let (mut sum, mut weights) = (0.0, 0.0);
        spread(&mut vec![0; nodes], 0, total, most, &mut |counts| {
            let weight = 1.0
                / counts
                    .iter()
                    .flat_map(|&n| 1..=n)
                    .map(f64::from)
                    .product::<f64>();
            sum += weight * mean(&plain_errors(student, truth, counts, noises));
            weights += weight;
        });
        sum / weights
    };
    let expected = nu * nodes as f64;
    if sampling != Sampling::Poisson {
        return given_total(expected.round() as u32);
    }
    let (mut chance, mut sum, mut total) = ((-expected).exp(), 0.0, 0);
    while chance > 1e-6 * sum || f64::from(total) < expected {
        sum += chance * given_total(total);
        total += 1;
        chance *= expected / f64::from(total);
    }
    sum
}

fn check(problem: &Problem, truth: f64, nu: f64, variance: f64) {
    for (solver, count, widest) in [
        (Solver::Dense, 6400, 0.015),
        (Solver::Iterative, 32_000, 0.03),
    ] {
        let case = format!(
            "{solver:?}, {:?}, nu = {nu}, noise = {variance}",
            problem.sampling()
        );
        let simulation = Simulation::new(problem, 4, solver).unwrap();
        run(&simulation, nu, variance, &samples(count), 1).assert_near(truth, widest, &case);
    }
}

fn check_matched(graph: &Graph, kernel: Kernel, sampling: Sampling, nu: f64, variance: f64) {
    let c = covariance(graph, &kernel).unwrap();
    let truth = enumerate(&c, &c, sampling, nu, (variance, variance));
    let problem = Problem::new(graph.clone(), kernel).with_sampling(sampling);
    check(&problem, truth, nu, variance);
    if sampling != Sampling::Poisson {
        let simulation = Simulation::new(&problem, 0, Solver::Auto).unwrap();
        let summed = run(&simulation, nu, variance, &Budget::new(0.02).unwrap(), 1);
        summed.assert_near(truth, 0.0, "a sum over all data sets");
    }
}

fn paw() -> Graph {
    graph(4, &[(0, 1), (1, 2), (2, 0), (2, 3)])
}

#[test]
fn each_sampling_is_unbiased() {
    for sampling in [Sampling::Poisson, Sampling::Fixed, Sampling::Distinct] {
        check_matched(&paw(), walk(3), sampling, 0.5, 0.01);
    }
}

#[test]
fn rare_empty_nodes_are_not_missed() {
    // In the first two cases empty nodes give most of the error, yet under one data set in 4000
    // has one.
    let triangle = graph(3, &[(0, 1), (1, 2), (2, 0)]);
    check_matched(&triangle, walk(1), Sampling::Fixed, 8.0, 1e-4);
    check_matched(
        &graph(2, &[(0, 1)]),
        Kernel::diffusion(1.0).unwrap(),
        Sampling::Poisson,
        9.0,
        1e-4,
    );
    let path: Vec<_> = (0..8).map(|i| (i, i + 1)).collect();
    check_matched(&graph(9, &path), walk(2), Sampling::Distinct, 0.9, 1e-3);
}

#[test]
fn small_components_are_unbiased_under_a_fixed_total() {
    let forest = graph(
        12,
        &[
            (0, 1),
            (2, 3),
            (3, 4),
            (5, 6),
            (6, 7),
            (7, 8),
            (8, 9),
            (6, 10),
        ],
    );
    check_matched(&forest, walk(4), Sampling::Fixed, 0.34, 0.01);
    check_matched(&forest, walk(4), Sampling::Distinct, 0.75, 0.01);
}

#[test]
fn rare_data_sets_that_leave_a_whole_component_empty_are_not_missed() {
    // With an all but constant kernel, the error of a component depends only on its total count.
    let kernel = walk(100_000).with_normalisation(Normalisation::Local);
    let variance = 1e-6;
    for (size, nu) in [(7, 0.2), (7, 1.2), (20, 0.6), (40, 0.3)] {
        let path: Vec<_> = (1..size).map(|i| (i - 1, i)).collect();
        let (mut chance, mut truth) = ((-nu * f64::from(size)).exp(), 0.0);
        for total in (0..200).map(f64::from) {
            truth += chance / (1.0 + total / variance);
            chance *= nu * f64::from(size) / (total + 1.0);
        }
        let simulation = Simulation::new(
            &Problem::new(graph(size as usize, &path), kernel),
            0,
            Solver::Auto,
        );
        run(&simulation.unwrap(), nu, variance, &samples(3200), 2).assert_near(truth, 0.02, "path");
    }
}

#[test]
fn clusters_of_empty_nodes_are_not_missed() {
    // Most of the error comes from data sets that leave a whole branch of the tree empty.
    let tree = |nodes: u32| {
        graph(
            nodes as usize,
            &Vec::from_iter((1..nodes).map(|i| (i / 2, i))),
        )
    };
    for (nodes, sampling, nu) in [(6, Sampling::Fixed, 2.5), (15, Sampling::Distinct, 0.6)] {
        let c = covariance(&tree(nodes), &walk(20)).unwrap();
        let truth = enumerate(&c, &c, sampling, nu, (1e-5, 1e-5));
        let problem = Problem::new(tree(nodes), walk(20)).with_sampling(sampling);
        let simulation = Simulation::new(&problem, 0, Solver::Auto).unwrap();
        for seed in 0..3 {
            run(&simulation, nu, 1e-5, &samples(16_384), seed).assert_near(truth, 0.1, "tree");
        }
    }
}

#[test]
fn a_run_that_sees_no_two_labels_meet_still_has_an_error_bar() {
    let ring = graph(300, &Vec::from_iter((0..300).map(|i| (i, (i + 1) % 300))));
    // With C = I, a node with n labels has the variance 1/(1 + n/σ²).
    let (one, two) = (1.0 - 1.0 / 11.0, 1.0 - 1.0 / 21.0);
    let truth = 1.0 - (2.0 * one * 299.0 + two) / 300.0 / 300.0;
    let problem = Problem::new(ring, walk(0)).with_sampling(Sampling::Fixed);
    let simulation = Simulation::new(&problem, 0, Solver::Auto).unwrap();
    for seed in 0..4 {
        run(&simulation, 2.0 / 300.0, 0.1, &samples(64), seed).assert_near(truth, 2e-4, "ring");
    }
}

#[test]
fn the_ensemble_average_is_unbiased() {
    let pairs = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)];
    let (p, mut truth) = (0.3f64, 0.0);
    for mask in 0..64u32 {
        let edges: Vec<_> = (0..6)
            .filter(|k| mask >> k & 1 == 1)
            .map(|k| pairs[k])
            .collect();
        let chance = p.powi(edges.len() as i32) * (1.0 - p).powi(6 - edges.len() as i32);
        let c = covariance(&graph(4, &edges), &walk(2)).unwrap();
        truth += chance * enumerate(&c, &c, Sampling::Fixed, 1.0, (0.01, 0.01));
    }
    // A block model with one block is the same ensemble, but has no exact means for its controls.
    for ensemble in [
        Ensemble::erdos_renyi(4.0 * p),
        Ensemble::block_model(&[1.0], &[vec![4.0 * p]]),
    ] {
        let problem = Problem::new(ensemble.unwrap(), walk(2)).with_sampling(Sampling::Fixed);
        let simulation = Simulation::new(&problem, 4, Solver::Dense).unwrap();
        run(&simulation, 1.0, 0.01, &samples(12_800), 3).assert_near(truth, 0.015, "ensemble");
    }
}

#[test]
fn each_kind_of_mismatch_is_unbiased() {
    let student = walk(3);
    let local = Kernel::matern(1.5, 2.0)
        .unwrap()
        .with_normalisation(Normalisation::Local);
    let values = [1.0, -0.5, 0.25, 1.5];
    let target = Mat::from_fn(4, 4, |i, j| values[i] * values[j]);
    let other = graph(4, &[(0, 3), (1, 3)]);
    let on_paw = |kernel| covariance(&paw(), &kernel).unwrap();
    let cases = [
        (Truth::Kernel(local), on_paw(local), None, None),
        (Truth::SameKernel, on_paw(student), Some(0.5), None),
        (Truth::SameKernel, on_paw(student), None, Some(&other)),
        (
            Truth::Target(values.into()),
            target,
            Some(0.02),
            Some(&other),
        ),
    ];
    for (truth, true_covariance, true_noise, view) in cases {
        let assumed = covariance(view.unwrap_or(&paw()), &student).unwrap();
        let mut teacher = teacher(truth, true_noise);
        teacher.view = view.map_or(StudentView::Same, |view| {
            StudentView::Other(Arc::new(view.clone()))
        });
        let problem = Problem::new(paw(), student).with_teacher(teacher).unwrap();
        for (sampling, nu) in [(Sampling::Poisson, 0.5), (Sampling::Fixed, 2.5)] {
            let noises = (0.1, true_noise.unwrap_or(0.1));
            let truth = enumerate(&assumed, &true_covariance, sampling, nu, noises);
            check(&problem.clone().with_sampling(sampling), truth, nu, 0.1);
        }
    }
}

#[test]
fn a_perturbed_graph_is_drawn_afresh() {
    let perturbation = Perturbation::new(0.5, 0.0, 0.0).unwrap();
    let (c, mut rng) = (covariance(&paw(), &walk(3)).unwrap(), rng(4));
    let error = |_| {
        let seen = covariance(&perturbation.apply(&paw(), &mut rng), &walk(3)).unwrap();
        enumerate(&seen, &c, Sampling::Distinct, 0.5, (0.1, 0.1))
    };
    let truth = mean(&(0..10_000).map(error).collect::<Vec<_>>());
    let mut teacher = teacher(Truth::SameKernel, None);
    teacher.view = StudentView::Perturbed(perturbation);
    let problem = Problem::new(paw(), walk(3)).with_sampling(Sampling::Distinct);
    check(&problem.with_teacher(teacher).unwrap(), truth, 0.5, 0.1);
}
