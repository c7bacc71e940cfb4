//! The iterative solver against the dense one, on graphs with many short loops.

use crate::support::*;
use gpcurves_exact::{Kappa, Simulation, Solver};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{
    Budget, Estimator, Kernel, Laplacian, Normalisation, Problem, Sampling, Truth,
};

fn compare(problem: &Problem, nodes: usize, nu: f64, variance: f64) {
    let estimate = |solver, count| {
        run(
            &Simulation::new(problem, nodes, solver).unwrap(),
            nu,
            variance,
            &samples(count),
            5,
        )
    };
    let (dense, mut iterative) = (
        estimate(Solver::Dense, 256),
        estimate(Solver::Iterative, 1024),
    );
    assert!(iterative.replicas[0].diagnostics["iterations"] > 1.0);
    iterative.std_error = iterative.std_error.hypot(dense.std_error);
    iterative.assert_near(dense.error, 0.02, &problem.kernel().to_string());
}

#[test]
fn every_kind_of_kernel_agrees() {
    let weigh =
        |(i, j, _): (usize, usize, f64)| (i as u32, j as u32, 0.25 * (1 + (i + j) % 7) as f64);
    let graph = Graph::from_weighted_edges(150, &loopy(150).edges().map(weigh).collect::<Vec<_>>())
        .unwrap();
    for kernel in [
        walk(10),
        Kernel::random_walk(5, 3.0)
            .unwrap()
            .with_normalisation(Normalisation::Local),
        walk(71),
        Kernel::diffusion(2.0).unwrap(),
        Kernel::matern(1.5, 1.0)
            .unwrap()
            .with_laplacian(Laplacian::Combinatorial)
            .unwrap(),
    ] {
        compare(&Problem::new(graph.clone(), kernel), 0, 0.7, 0.05);
    }
}

#[test]
fn low_noise_and_a_wrong_model_agree() {
    let problem = Problem::new(loopy(150), walk(4)).with_sampling(Sampling::Distinct);
    compare(&problem, 0, 0.6, 1e-4);
    let truth = Truth::Kernel(walk(2).with_normalisation(Normalisation::Local));
    compare(
        &problem.with_teacher(teacher(truth, Some(0.1))).unwrap(),
        0,
        0.6,
        0.01,
    );
}

#[test]
fn an_estimated_kappa_agrees() {
    let problem = Problem::new(
        Ensemble::communities(5, 0.8, 4.0).unwrap(),
        Kernel::diffusion(1.5).unwrap(),
    );
    let estimate = |solver, count| {
        let mut budget = Budget::new(0.02).unwrap();
        (budget.samples, budget.replicas) = (Some(count), Some(32));
        run(
            &Simulation::new(&problem, 600, solver).unwrap(),
            0.2,
            0.3,
            &budget,
            6,
        )
    };
    let (dense, mut iterative) = (
        estimate(Solver::Dense, 32),
        estimate(Solver::Iterative, 256),
    );
    let ln_kappa = |found: &Estimate| {
        mean(
            &found
                .replicas
                .iter()
                .map(|replica| replica.diagnostics["ln_kappa"])
                .collect::<Vec<_>>(),
        )
    };
    assert!((ln_kappa(&dense) - ln_kappa(&iterative)).abs() < 0.01);
    let alone = Kappa::new(&problem, 600).unwrap();
    let alone = alone
        .run(&(), &Budget::new(0.02).unwrap(), &mut rng(6))
        .unwrap();
    let alone = mean(&Vec::from_iter(alone.iter().map(|one| one.errors[0])));
    assert!((ln_kappa(&dense) - alone).abs() < 0.01);
    iterative.std_error = iterative.std_error.hypot(dense.std_error);
    iterative.assert_near(dense.error, 0.01, "communities");
}

#[test]
fn failure_to_converge_is_reported() {
    // Rough data and a smooth kernel at almost no noise: rounding stops the residual from falling.
    let ring: Vec<_> = (0..40).map(|i| (i, (i + 1) % 40)).collect();
    let problem = Problem::new(graph(40, &ring), walk(30))
        .with_teacher(teacher(Truth::SameKernel, Some(1.0)));
    let simulation = Simulation::new(&problem.unwrap(), 0, Solver::Iterative).unwrap();
    let mut budget = samples(2);
    budget.replicas = Some(2);
    let found = run(&simulation, 30.0, 1e-12, &budget, 0);
    assert!(found.error.is_finite() && found.replicas.iter().all(|replica| !replica.converged[0]));
}
