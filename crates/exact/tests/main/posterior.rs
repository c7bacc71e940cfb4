//! The limits of the sparse solver, its suggestions, and its use in a simulation.

use crate::support::{Estimate, noise, rng, run, samples, suggestions, teacher, variances, walk};
use gpcurves_exact::faer::Mat;
use gpcurves_exact::rand::RngExt;
use gpcurves_exact::{Domain, ExactError, Simulation, Solver};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{Kernel, Problem, Sampling, Truth};

pub fn matern(smoothness: f64, lengthscale: f64) -> Kernel {
    Kernel::matern(smoothness, lengthscale).unwrap()
}

/// A square grid that has lost a third of its edges, and so has lone nodes and small components.
pub fn roads(side: u32, weighted: bool) -> Graph {
    let rng = &mut rng(3);
    let right = (0..side * side)
        .filter(|i| i % side + 1 < side)
        .map(|i| (i, i + 1));
    let mut edges = Vec::new();
    for (i, j) in right.chain((0..side * (side - 1)).map(|i| (i, i + side))) {
        let weight = if weighted {
            rng.random_range(0.1..3.0)
        } else {
            1.0
        };
        edges.extend(rng.random_bool(0.65).then_some((i, j, weight)));
    }
    Graph::from_weighted_edges((side * side) as usize, &edges).unwrap()
}

#[test]
fn long_lengthscales_keep_the_stated_accuracy_or_are_refused() {
    let graph = roads(18, false);
    let counts: Vec<u32> = (0..324).map(|i| u32::from(i == 170)).collect();
    let with = |solver, kernel| variances(&graph, &kernel, &counts, 0.1, solver);
    for smoothness in [2.0, 3.0, 5.0] {
        let too_long = matern(smoothness, 1000.0);
        let Err(ExactError::RangeTooLong {
            supported,
            accuracy,
            ..
        }) = with(Solver::Sparse, too_long)
        else {
            panic!("{too_long} is not refused");
        };
        assert_eq!(with(Solver::Auto, too_long).unwrap().mean_std_error, 0.0);
        assert!(with(Solver::Sparse, matern(smoothness, 1.02 * supported)).is_err());
        let [sparse, dense] = [Solver::Sparse, Solver::Dense]
            .map(|solver| with(solver, matern(smoothness, supported)).unwrap());
        for (found, truth) in [
            (sparse.prior, dense.prior),
            (sparse.posterior, dense.posterior),
        ] {
            let gap = found
                .iter()
                .zip(truth)
                .map(|(a, b)| (a / b - 1.0).abs())
                .fold(0.0, f64::max);
            assert!(gap < accuracy, "s = {smoothness}, ℓ = {supported}: {gap:e}");
        }
    }
}

#[test]
fn auto_follows_the_fill_and_the_memory() {
    let (grid, kernel) = (roads(100, false), matern(2.0, 3.0));
    let random = Ensemble::regular(8)
        .unwrap()
        .sample(20_000, &mut rng(1))
        .unwrap();
    let choice = |graph, solver, memory, kernel| {
        Domain::new(graph, solver)
            .unwrap()
            .with_memory(memory)
            .solver(&kernel)
    };
    assert_eq!(
        choice(&grid, Solver::Auto, 1e9, kernel).unwrap(),
        Solver::Sparse
    );
    assert_eq!(
        choice(&grid, Solver::Auto, 1e9, matern(1.5, 3.0)).unwrap(),
        Solver::Iterative
    );
    assert_eq!(
        choice(&grid, Solver::Auto, 1e6, kernel).unwrap(),
        Solver::Iterative
    );
    assert_eq!(
        choice(&random, Solver::Auto, 1e11, kernel).unwrap(),
        Solver::Iterative
    );

    let star: Vec<(u32, u32)> = (1..200_000).map(|leaf| (0, leaf)).collect();
    let star = Graph::from_edges(200_000, &star).unwrap();
    for (graph, solver) in [
        (&grid, Solver::Dense),
        (&random, Solver::Sparse),
        (&star, Solver::Sparse),
    ] {
        let refusal = choice(graph, solver, 2e8, kernel).unwrap_err();
        assert!(matches!(refusal, ExactError::Memory { .. }), "{refusal}");
    }
    assert!(
        choice(&grid, Solver::Sparse, 1e9, walk(2))
            .unwrap_err()
            .is_bad_input()
    );
}

#[test]
fn sparse_suggestions_are_the_dense_ones_and_stay_among_the_candidates() {
    let graph = roads(13, true);
    let counts: Vec<u32> = (0..169).map(|i| u32::from(i % 40 == 0) * 2).collect();
    let candidates: Vec<usize> = (0..169).step_by(4).collect();
    for (kernel, candidates) in [
        (matern(2.0, 3.0), None),
        (matern(2.0, 200.0), None),
        (matern(1.0, 5.0), Some(&candidates[..])),
    ] {
        let with = |solver| suggestions(&graph, &kernel, (&counts, 0.01), (45, candidates), solver);
        let dense = with(Solver::Dense);
        assert_eq!(dense.len(), if candidates.is_some() { 38 } else { 45 });
        for (sparse, dense) in with(Solver::Sparse).iter().zip(&dense) {
            let gap = (sparse.error_after / dense.error_after - 1.0).abs();
            assert!(gap < 1e-4, "{kernel}: {sparse:?} against {dense:?}");
        }
        if candidates.is_some() {
            for chosen in [dense, with(Solver::Sparse), with(Solver::Iterative)] {
                assert!(
                    chosen.len() == 38
                        && chosen.iter().all(|s| s.node % 4 == 0 && s.node % 40 != 0)
                );
            }
        }
    }
}

#[test]
fn labels_that_do_not_fit_the_graph_are_refused() {
    let graph = roads(3, false);
    let prior = Domain::new(&graph, Solver::Auto)
        .unwrap()
        .prior(&walk(2), &mut rng(1))
        .unwrap();
    let message = |observed: &[usize]| {
        prior
            .posterior(observed, noise(0.1))
            .unwrap_err()
            .to_string()
    };
    assert!(message(&[1, 9]).contains("no node 9"));
    assert!(message(&[1, 2, 1]).contains("node 1 is observed twice"));
    let posterior = prior.posterior(&[], noise(0.1)).unwrap();
    assert_eq!(posterior.ln_det().unwrap(), 0.0);
    assert!(posterior.means(Mat::zeros(1, 1).as_ref()).is_err());
}

#[test]
fn simulation_on_the_sparse_solver_agrees_with_the_dense_one() {
    let (graph, kernel) = (roads(9, true), matern(2.0, 3.0));
    let given = Problem::new(graph, kernel);
    let wrong = |truth, noise| given.clone().with_teacher(teacher(truth, noise)).unwrap();
    for (case, problem, nu, variance) in [
        ("Poisson", given.clone(), 0.5, 0.1),
        ("few empty nodes", given.clone(), 7.0, 1e-4),
        (
            "distinct",
            given.clone().with_sampling(Sampling::Distinct),
            0.3,
            0.1,
        ),
        (
            "fixed",
            given.clone().with_sampling(Sampling::Fixed),
            7.0,
            1e-4,
        ),
        ("wrong noise", wrong(Truth::SameKernel, Some(0.5)), 1.0, 0.1),
        (
            "wrong kernel",
            wrong(Truth::Kernel(walk(3)), None),
            1.0,
            0.1,
        ),
        (
            "ensemble",
            Problem::new(Ensemble::erdos_renyi(2.0).unwrap(), kernel),
            1.0,
            0.1,
        ),
    ] {
        let [sparse, dense] = [Solver::Sparse, Solver::Dense].map(|solver| {
            run(
                &Simulation::new(&problem, 80, solver).unwrap(),
                nu,
                variance,
                &samples(512),
                4,
            )
        });
        let std_error = sparse.std_error.hypot(dense.std_error);
        Estimate {
            std_error,
            ..sparse
        }
        .assert_near(dense.error, 0.04, case);
    }
}

/// So many labels and so long a range that a Matérn factor preconditions the iteration.
#[test]
fn preconditioned_variances_agree_with_dense_ones() {
    let (graph, kernel) = (roads(16, true), matern(1.5, 8.0));
    let counts: Vec<u32> = (0..256).map(|i| i % 3).collect();
    let [sampled, dense] = [Solver::Iterative, Solver::Dense]
        .map(|solver| variances(&graph, &kernel, &counts, 0.01, solver).unwrap());
    assert!(sampled.converged);
    for (i, truth) in dense.posterior.iter().enumerate() {
        let allowed = 5.0 * sampled.posterior_std_error[i] + 1e-10;
        assert!(
            (sampled.posterior[i] - truth).abs() < allowed && allowed < 0.4 * truth,
            "{i}"
        );
    }
}
