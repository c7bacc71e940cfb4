//! Tasks and the other observables, against plain averages over whole joint matrices.

use crate::support::{graph, mean, plain_errors, rng, run, samples, walk};
use gpcurves_exact::faer::{Mat, Side};
use gpcurves_exact::rand::{Rng, RngExt};
use gpcurves_exact::{Simulation, Solver, covariance};
use gpcurves_graphs::Graph;
use gpcurves_model::{Budget, Observable, Problem, Tasks};
use std::f64::consts::{E, TAU};

const NODES: usize = 38;
const NOISE: f64 = 0.05;

fn root(graph: &Graph) -> Mat<f64> {
    let eigen = covariance(graph, &walk(3))
        .unwrap()
        .self_adjoint_eigen(Side::Lower)
        .unwrap();
    let scaled = Mat::from_fn(NODES, NODES, |i, k| {
        eigen.U()[(i, k)] * eigen.S()[k].max(0.0).sqrt()
    });
    scaled * eigen.U().transpose()
}

/// Each observable for one draw of the graphs and the examples of two tasks.
fn plain(first: &Graph, tasks: &Tasks, nu: f64, rng: &mut impl Rng) -> [f64; 3] {
    let roots: Vec<_> = tasks.graphs(first, rng).iter().map(root).collect();
    let stacked = Mat::from_fn(2 * NODES, NODES, |a, k| roots[a / NODES][(a % NODES, k)]);
    let gram = &stacked * stacked.transpose();
    let c = Mat::from_fn(2 * NODES, 2 * NODES, |a, b| {
        tasks.covariance()[a / NODES][b / NODES] * gram[(a, b)]
    });
    let poisson = |a: usize| {
        let (least, mut product) = ((-nu * tasks.shares()[a / NODES]).exp(), 1.0);
        let is_further = |_: &u32| {
            product *= rng.random::<f64>();
            product > least
        };
        (0..).take_while(is_further).count() as u32
    };
    let counts: Vec<u32> = (0..2 * NODES).map(poisson).collect();
    let errors = &plain_errors(&c, &c, &counts, (NOISE, NOISE))[tasks.target() * NODES..][..NODES];
    let entropy = |variance: f64| 0.5 * (TAU * E * variance).ln();
    let losses: Vec<f64> = errors.iter().map(|error| entropy(error + NOISE)).collect();
    let system = Mat::from_fn(2 * NODES, 2 * NODES, |a, b| {
        f64::from(a == b) + c[(a, b)] * f64::from(counts[b]) / NOISE
    });
    let evidence = nu * entropy(NOISE) + 0.5 * system.determinant().ln() / NODES as f64;
    [mean(errors), mean(&losses), evidence]
}

#[test]
fn tasks_equal_a_plain_average_on_one_graph_and_on_an_evolving_one() {
    // A component full of triangles, a pair and two lone nodes.
    let mut edges: Vec<_> = (0..32)
        .flat_map(|i| [(i, i + 1), (i - i % 2, i + 2)])
        .collect();
    edges.push((34, 35));
    let first = graph(NODES, &edges);
    let pair = Tasks::correlated(2, -0.9).unwrap().with_target(1).unwrap();
    for (shares, rewired) in [([0.7, 0.3], 0.0), ([1.0, 0.0], 0.3)] {
        let tasks = pair
            .clone()
            .with_shares(&shares)
            .unwrap()
            .with_rewired(rewired)
            .unwrap();
        let rng = &mut rng(1);
        let draws: Vec<_> = (0..1000).map(|_| plain(&first, &tasks, 1.5, rng)).collect();
        for (k, &observable) in Observable::ALL.iter().enumerate() {
            let values: Vec<f64> = draws.iter().map(|draw| draw[k]).collect();
            let truth = mean(&values);
            let variance = mean(
                &values
                    .iter()
                    .map(|x| (x - truth).powi(2))
                    .collect::<Vec<_>>(),
            );
            let problem = Problem::new(first.clone(), walk(3)).with_tasks(tasks.clone());
            let simulation =
                Simulation::new(&problem.with_observable(observable), NODES, Solver::Auto);
            let mut found = run(&simulation.unwrap(), 1.5, NOISE, &samples(512), 2);
            found.std_error = found.std_error.hypot((variance / 1000.0).sqrt());
            found.assert_near(truth, 0.015, &format!("{observable:?}, rewired {rewired}"));
        }
    }
}

/// With full correlation it does not matter which task gets the examples, so the single task, whose
/// estimators sum over such events, gives the truth.
#[test]
fn rare_events_among_the_other_tasks_examples_are_counted() {
    let star = graph(60, &Vec::from_iter((1..60).map(|leaf| (0, leaf))));
    let pairs = graph(60, &Vec::from_iter((0..15).map(|k| (2 * k, 2 * k + 1))));
    for (first, nu, noise, widest) in [
        (&star, 1e-4, 0.1, 5e-4),
        (&star, 4e-3, 0.1, 0.01),
        (&pairs, 13.0, 1e-5, 0.01),
    ] {
        let single = Problem::new(first.clone(), walk(10));
        let estimate = |problem: &Problem, count| {
            let simulation = Simulation::new(problem, 60, Solver::Auto).unwrap();
            run(&simulation, nu, noise, &samples(count), 3)
        };
        let truth = estimate(&single, 4096);
        for shares in [&[0.0, 1.0][..], &[0.0, 0.4, 0.6]] {
            let tasks = Tasks::correlated(shares.len(), 1.0).unwrap();
            let problem = single
                .clone()
                .with_tasks(tasks.with_shares(shares).unwrap());
            let mut found = estimate(&problem, 256);
            found.std_error = found.std_error.hypot(truth.std_error);
            found.assert_near(truth.error, widest, &format!("ν = {nu}, {shares:?}"));
        }
    }
}

#[test]
fn a_star_with_a_fifth_of_an_example_never_has_a_zero_error_bar() {
    let star = graph(60, &Vec::from_iter((1..60).map(|leaf| (0, leaf))));
    let tasks = Tasks::correlated(2, 1.0).unwrap().with_shares(&[0.0, 1.0]);
    let problem = Problem::new(star, walk(10)).with_tasks(tasks.unwrap());
    let simulation = Simulation::new(&problem, 60, Solver::Auto).unwrap();
    for seed in 0..20 {
        let found = run(&simulation, 0.003, 0.1, &Budget::new(0.02).unwrap(), seed);
        assert!(found.std_error > 1e-5, "seed {seed}");
    }
}

#[test]
fn the_evidence_of_a_small_component_is_precise_under_many_examples() {
    let ring = graph(20, &Vec::from_iter((0..20).map(|i| (i, (i + 1) % 20))));
    let problem = Problem::new(ring, walk(0)).with_observable(Observable::Evidence);
    let simulation = Simulation::new(&problem, 20, Solver::Auto).unwrap();
    let found = run(&simulation, 1000.0, 0.1, &samples(64), 1);
    // Independent nodes, and E ln(1 + n/σ²) to second order in the scatter of n.
    let truth = 500.0 * (TAU * E * 0.1).ln() + 0.5 * (1e4_f64.ln_1p() - 0.5e-3);
    assert!((found.error - truth).abs() < 1e-5, "{}", found.error);
}
