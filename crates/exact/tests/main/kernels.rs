//! Kernels and numerics on inputs with known answers.

use crate::support::*;
use gpcurves_exact::{ExactError, Simulation, Solver, covariance};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{
    Estimator, IsolatedLaplacian, Kernel, Laplacian, Normalisation, Problem, Sampling,
};

fn posterior(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    variance: f64,
) -> Result<Vec<f64>, ExactError> {
    variances(graph, kernel, counts, variance, Solver::Auto).map(|found| found.posterior)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{found:?} against {expected:?}");
}

#[test]
fn the_isolated_node_rule_sets_the_prior_variances() {
    let graph = graph(3, &[(0, 1)]);
    let prior = |kernel| posterior(&graph, &kernel, &[0; 3], 0.1).unwrap();
    assert_close(&prior(walk(2)), &[1.2, 1.2, 0.6], 1e-14);
    let zero = walk(2).with_isolated_laplacian(IsolatedLaplacian::Zero);
    assert_close(&prior(zero), &[0.75, 0.75, 1.5], 1e-14);
}

#[test]
fn long_walks_do_not_underflow() {
    let local = walk(1100).with_normalisation(Normalisation::Local);
    let c = covariance(&graph(3, &[(0, 1)]), &local).unwrap();
    let entries: Vec<f64> = (0..9).map(|k| c[(k / 3, k % 3)]).collect();
    assert_close(
        &entries,
        &[1.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        1e-14,
    );

    let edgeless = Problem::new(graph(3, &[]), walk(1100));
    let found = run(
        &Simulation::new(&edgeless, 0, Solver::Auto).unwrap(),
        1e-9,
        0.1,
        &samples(64),
        0,
    );
    let ln_kappa = found.replicas[0].diagnostics["ln_kappa"];
    assert_close(&[found.error, ln_kappa], &[1.0, -1100.0 * 2f64.ln()], 1e-8);
}

#[test]
fn singular_kernels_get_no_jitter() {
    let found = posterior(&graph(4, &[(0, 1), (2, 3)]), &walk(1), &[1, 0, 0, 0], 0.1);
    assert_close(&found.unwrap(), &[1.0 / 11.0, 1.0 / 11.0, 1.0, 1.0], 1e-14);
    let found = posterior(&graph(2, &[(0, 1)]), &walk(1), &[1, 1], 1e-12);
    assert_close(&found.unwrap(), &[5e-13; 2], 5e-16);
}

#[test]
fn tiny_noise_keeps_its_digits_or_is_refused() {
    let expected = 1e-12 / (3.0 + 1e-12);
    let found = posterior(&graph(1, &[]), &walk(3), &[3], 1e-12);
    assert_close(&found.unwrap(), &[expected], 1e-12 * expected);
    let found = posterior(&graph(2, &[(0, 1)]), &walk(1), &[3, 0], 1e-12).unwrap();
    assert_close(&found[..1], &[expected], 1e-12 * expected);

    let solve = |variance| posterior(&graph(2, &[(0, 1)]), &walk(1), &[10_000; 2], variance);
    let Err(ExactError::NoiseTooSmall { supported, .. }) = solve(1e-12) else {
        panic!("a noise of 1e-16 for each node was accepted");
    };
    assert_close(
        &solve(supported).unwrap(),
        &[supported / 2e4; 2],
        1e-3 * supported / 2e4,
    );
}

#[test]
fn diffusion_and_matern_equal_geometric_kernels() {
    let edges = [
        (0, 1),
        (1, 2),
        (2, 0),
        (2, 3),
        (3, 4),
        (4, 5),
        (5, 6),
        (6, 3),
        (6, 7),
        (7, 8),
    ];
    let (graph, counts) = (graph(10, &edges), [2, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    // C₀₀, C₀₁, C₉₉ and ε, from GeometricKernels 1.0.1.
    let table = [
        (
            Laplacian::Combinatorial,
            Kernel::diffusion(2.0),
            [
                0.861409087374,
                0.853089627882,
                3.356309505291,
                0.263823740243,
            ],
        ),
        (
            Laplacian::Combinatorial,
            Kernel::matern(1.5, 2.0),
            [
                0.892036394692,
                0.646912142633,
                2.740572452696,
                0.436291721498,
            ],
        ),
        (
            Laplacian::Normalised,
            Kernel::diffusion(2.0),
            [
                0.831613641329,
                0.698779582198,
                2.668043399337,
                0.411462778317,
            ],
        ),
        (
            Laplacian::Normalised,
            Kernel::matern(2.0, 2.0),
            [
                0.874442875544,
                0.515209175262,
                2.245210626758,
                0.533961668743,
            ],
        ),
    ];
    for (laplacian, kernel, expected) in table {
        let kernel = kernel
            .unwrap()
            .with_isolated_laplacian(IsolatedLaplacian::Zero);
        let kernel = kernel.with_laplacian(laplacian).unwrap();
        let c = covariance(&graph, &kernel).unwrap();
        let error = mean(&posterior(&graph, &kernel, &counts, 0.1).unwrap());
        assert_close(&[c[(0, 0)], c[(0, 1)], c[(9, 9)], error], &expected, 1e-11);
    }
}

#[test]
fn a_smooth_matern_kernel_tends_to_diffusion_as_one_over_the_smoothness() {
    let graph = loopy(100);
    let limit = covariance(&graph, &Kernel::diffusion(2.0).unwrap()).unwrap();
    let gap =
        |s| (covariance(&graph, &Kernel::matern(s, 2.0).unwrap()).unwrap() - &limit).norm_max();
    assert_close(&[gap(200.0) / gap(2e5)], &[1000.0], 10.0);
}

#[test]
fn no_examples_and_no_steps_have_known_errors() {
    let ensemble = Ensemble::erdos_renyi(3.0).unwrap();
    let simulation = Simulation::new(&Problem::new(ensemble, walk(0)), 60, Solver::Auto).unwrap();
    let nothing = run(&simulation, 0.0, 0.1, &samples(64), 1);
    assert_eq!((nothing.error, nothing.replicas.len()), (1.0, 1));

    let (mut chance, mut expected) = ((-10f64).exp(), 0.0);
    for n in (0..100).map(f64::from) {
        expected += chance / (1.0 + n / 1e-4);
        chance *= 10.0 / (n + 1.0);
    }
    run(&simulation, 10.0, 1e-4, &samples(640), 1).assert_near(expected, 1e-3, "p = 0");
}

#[test]
fn impossible_requests_are_bad_input() {
    let regular = |kernel| Problem::new(Ensemble::regular(3).unwrap(), kernel);
    let steep = Kernel::matern(0.01, 1000.0).unwrap();
    let local = Kernel::diffusion(3.0)
        .unwrap()
        .with_normalisation(Normalisation::Local);
    let distinct = Simulation::new(
        &regular(walk(1)).with_sampling(Sampling::Distinct),
        4,
        Solver::Auto,
    );
    let too_many = distinct
        .unwrap()
        .pilot(&point(2.0, 0.1), &samples(64), &mut rng(0));
    for (error, cause) in [
        (
            Simulation::new(&regular(walk(1)), 5, Solver::Auto).unwrap_err(),
            "5",
        ),
        (
            Simulation::new(&regular(steep), 100, Solver::Iterative).unwrap_err(),
            "lengthscale",
        ),
        (
            Simulation::new(&regular(local), 1_000_000, Solver::Auto).unwrap_err(),
            "local",
        ),
        (
            posterior(&graph(2, &[]), &walk(1), &[1], 0.1).unwrap_err(),
            "1 counts",
        ),
        (too_many.unwrap_err(), "distinct"),
    ] {
        assert!(
            error.is_bad_input() && error.to_string().contains(cause),
            "{error}"
        );
    }
}
