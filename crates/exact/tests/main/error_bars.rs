//! Plans reach their precision, and error bars are neither too small nor too large.

use crate::support::*;
use gpcurves_exact::{Simulation, Solver};
use gpcurves_graphs::Ensemble;
use gpcurves_model::{Budget, Estimator, Problem};

#[test]
fn error_bars_match_the_scatter_between_seeds() {
    let (regular, sparse) = (
        Ensemble::regular(3).unwrap(),
        Ensemble::erdos_renyi(3.0).unwrap(),
    );
    for (ensemble, solver, nu, variance, precision) in [
        (&regular, Solver::Dense, 1.0, 0.1, 0.01),
        (&sparse, Solver::Dense, 3.0, 1e-4, 0.1),
        (&regular, Solver::Iterative, 0.3, 0.1, 0.1),
    ] {
        let simulation =
            Simulation::new(&Problem::new(ensemble.clone(), walk(4)), 50, solver).unwrap();
        let budget = Budget::new(precision).unwrap();
        let runs: Vec<_> = (0..100)
            .map(|seed| run(&simulation, nu, variance, &budget, seed))
            .collect();
        let truth = mean(&runs.iter().map(|run| run.error).collect::<Vec<_>>());
        let scores: Vec<f64> = runs
            .iter()
            .map(|run| (run.error - truth) / run.std_error)
            .collect();
        let spread = mean(&scores.iter().map(|z| z * z).collect::<Vec<_>>()).sqrt();
        assert!(
            (0.72..1.35).contains(&spread),
            "{ensemble}, {solver:?}: {spread}"
        );
        let imprecise = runs
            .iter()
            .filter(|run| run.std_error > precision * truth)
            .count();
        assert!(
            imprecise <= 20,
            "{ensemble}, {solver:?}: {imprecise} runs missed the precision"
        );
    }
}

#[test]
fn plans_keep_to_their_budget() {
    let problem = Problem::new(Ensemble::regular(3).unwrap(), walk(4));
    let simulation = Simulation::new(&problem, 50, Solver::Auto).unwrap();
    let loose = run(&simulation, 1.0, 0.1, &Budget::new(0.5).unwrap(), 0);
    assert!(loose.replicas.len() >= 16);
    assert!(
        loose
            .replicas
            .iter()
            .map(|replica| replica.diagnostics["graphs"])
            .sum::<f64>()
            >= 64.0
    );

    let mut capped = Budget::new(1e-6).unwrap();
    for cap in [5, 100, 10_000] {
        capped.max_samples = Some(cap);
        let plan = simulation.plan(&point(1.0, 0.1), &capped, &[]);
        let taken = plan.replicas as u64 * plan.samples;
        assert!(
            cap / 2 < taken && taken <= cap,
            "{taken} samples under a cap of {cap}"
        );
    }
}

#[test]
fn a_million_nodes_are_planned_in_little_memory() {
    let problem = Problem::new(Ensemble::regular(3).unwrap(), walk(10));
    let (point, budget) = (point(1.0, 0.01), Budget::new(0.003).unwrap());
    let bytes = |solver| {
        let simulation = Simulation::new(&problem, 1_000_000, solver).unwrap();
        simulation.plan(&point, &budget, &[]).cost.bytes
    };
    assert!(bytes(Solver::Auto) < 2e9 && bytes(Solver::Dense) > 8e12);
}

#[test]
fn a_replica_does_not_depend_on_what_ran_before() {
    for solver in [Solver::Dense, Solver::Iterative] {
        let simulation = Simulation::new(&Problem::new(loopy(60), walk(5)), 0, solver).unwrap();
        let replicas = || run(&simulation, 0.5, 0.1, &samples(64), 9).replicas;
        assert_eq!(replicas(), replicas());
    }
}

#[test]
fn a_long_run_takes_up_costlier_controls_that_lower_the_variance_and_keep_the_mean() {
    let problem = Problem::new(Ensemble::regular(3).unwrap(), walk(4));
    let simulation = Simulation::new(&problem, 200, Solver::Dense).unwrap();
    for (variance, gain) in [(0.1, 3.0), (1e-4, 1.5)] {
        // 192 data sets are too few for a long run.
        let short = |seed| run(&simulation, 1.0, variance, &samples(192), seed);
        let short: Vec<_> = (0..4).map(short).collect();
        let error = mean(&short.iter().map(|run| run.error).collect::<Vec<_>>());
        let squares: Vec<_> = short.iter().map(|run| run.std_error.powi(2)).collect();
        let long = run(&simulation, 1.0, variance, &samples(4 * 192), 4);
        let (plain, controlled) = (mean(&squares) / 4.0, long.std_error.powi(2));
        assert!((long.error - error).abs() < 4.2 * (plain + controlled).sqrt());
        assert!(controlled * gain < plain, "{controlled} against {plain}");
    }
}
