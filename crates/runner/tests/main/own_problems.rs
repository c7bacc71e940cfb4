//! Inputs, measures and kernels of one's own, against a plain sum over all data sets.

use gpcurves::cavity::{Approximation, Cavity, Spectral};
use gpcurves::exact::{Simulation, Spread};
use gpcurves::model::{CurvePoint, Estimator, Noise, Nu, Replica, StudentView, Truth};
use gpcurves::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves::results::Outcome;
use gpcurves::{
    Budget, Ensemble, Graph, Kernel, Measure, Method, NodeWeights, Panel, Problem, Sampling,
    Solver, Teacher,
};
use std::array::from_fn;

const NODES: usize = 9;
const NOISE: f64 = 0.01;
type Matrix = [[f64; NODES]; NODES];

/// A tree of six nodes, a pair and an isolated node.
fn forest() -> Graph {
    Graph::from_edges(NODES, &[(0, 1), (0, 2), (0, 3), (3, 4), (4, 5), (6, 7)]).unwrap()
}

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

/// Σ c_q S^q, with a mean variance of 1.
fn polynomial(coefficients: &[f64]) -> Matrix {
    let graph = forest();
    let step = |i, j| match graph.has_edge(i, j) {
        true => ((graph.degree(i) * graph.degree(j)) as f64).sqrt().recip(),
        false => 0.0,
    };
    let sum = coefficients
        .iter()
        .rfold([[0.0; NODES]; NODES], |sum: Matrix, c| {
            from_fn(|i| {
                from_fn(|j| {
                    (0..NODES).map(|k| step(i, k) * sum[k][j]).sum::<f64>() + c * f64::from(i == j)
                })
            })
        });
    let kappa = (0..NODES).map(|i| sum[i][i]).sum::<f64>() / NODES as f64;
    sum.map(|row| row.map(|entry| entry / kappa))
}

/// Shows `visit` each data set's counts, variances and unnormalised chance. Poisson counts that are
/// given their total are those of the other samplings.
struct DataSets<'a> {
    means: [f64; NODES],
    total: Option<u32>,
    most: u32,
    visit: Visit<'a>,
}

type Visit<'a> = &'a mut dyn FnMut(&[u32], [f64; NODES], f64);

impl DataSets<'_> {
    fn extend(&mut self, counts: &mut Vec<u32>, mut c: Matrix, mut chance: f64) {
        let (node, sum) = (counts.len(), counts.iter().sum::<u32>());
        if node == NODES {
            if self.total.is_none_or(|total| total == sum) {
                (self.visit)(counts, from_fn(|i| c[i][i]), chance);
            }
            return;
        }
        for count in 0..=self
            .most
            .min(self.total.map_or(u32::MAX, |total| total - sum))
        {
            if chance <= if self.total.is_some() { 0.0 } else { 1e-7 } {
                break;
            }
            counts.push(count);
            self.extend(counts, c, chance);
            counts.pop();
            chance *= self.means[node] / f64::from(count + 1);
            c = from_fn(|i| {
                from_fn(|j| c[i][j] - c[i][node] * c[node][j] / (c[node][node] + NOISE))
            });
        }
    }
}

/// The error under each of `measures`, and its standard deviation between data sets.
fn summed(problem: &Problem, prior: Matrix, nu: f64, measures: &[Measure]) -> Vec<[f64; 2]> {
    let on_forest = |weights: &NodeWeights| weights.on(problem.graphs(), &forest());
    let weights = Vec::from_iter(
        measures
            .iter()
            .map(|one| on_forest(one.weights(problem.inputs()))),
    );
    let (rates, mut sums) = (on_forest(problem.inputs()), vec![[0.0; 3]; measures.len()]);
    let mut visit = |counts: &[u32], errors: [f64; NODES], chance: f64| {
        for ((measure, weights), sums) in measures.iter().zip(&weights).zip(&mut sums) {
            let nodes = (0..NODES).filter(|&i| measure.admits(counts[i]));
            let (weight, error) = nodes.fold((0.0, 0.0), |(w, e), i| {
                (w + weights[i], e + weights[i] * errors[i])
            });
            *sums = [
                sums[0] + chance * weight,
                sums[1] + chance * error,
                sums[2] + chance * error * error / NODES as f64,
            ];
        }
    };
    let mut sets = DataSets {
        means: from_fn(|i| nu * rates[i]),
        total: (problem.sampling() != Sampling::Poisson)
            .then_some((nu * NODES as f64).round() as u32),
        most: if problem.sampling() == Sampling::Distinct {
            1
        } else {
            u32::MAX
        },
        visit: &mut visit,
    };
    sets.extend(&mut Vec::new(), prior, 1.0);
    let moments = |[weight, error, square]: [f64; 3]| {
        [
            error / weight,
            (square / weight - (error / weight).powi(2)).sqrt(),
        ]
    };
    sums.into_iter().map(moments).collect()
}

#[track_caller]
fn assert_near(
    solver: &impl Estimator<Query = CurvePoint, Output = Replica>,
    nu: f64,
    budget: &Budget,
    truth: f64,
    what: &str,
) {
    let point = CurvePoint::new(Nu::new(nu).unwrap(), &[Noise::new(NOISE).unwrap()]);
    let replicas = solver.run(&point, budget, &mut rng()).unwrap();
    let count = replicas.len() as f64;
    let mean = replicas.iter().map(|one| one.errors[0]).sum::<f64>() / count;
    let squares: f64 = replicas
        .iter()
        .map(|one| (one.errors[0] - mean).powi(2))
        .sum();
    let error = (squares / count / (count - 1.0).max(1.0)).sqrt();
    // A sum over Poisson counts is cut off.
    let slack = if count == 1.0 { 1e-7 } else { 1e-4 };
    assert!(
        (mean - truth).abs() < 5.0 * error + slack * truth,
        "{what}: {mean} ± {error}, not {truth}"
    );
    assert!(
        error < 3.0 * budget.precision * truth,
        "{what}: {mean} ± {error}"
    );
}

#[test]
fn both_solvers_equal_the_sum_over_data_sets() {
    let column = |values: [f64; NODES]| NodeWeights::Nodes(values.into());
    let rates = column([0.2, 3.0, 0.0, 1.0, 0.5, 2.0, 1.0, 0.1, 1.0]);
    let measures = [
        Measure::All,
        Measure::Inputs,
        Measure::Labelled,
        Measure::Unlabelled,
        Measure::Weighted(NodeWeights::DegreePower(2.0)),
        Measure::Weighted(column([0.0, 0.0, 5.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0])),
    ];
    let cubic = |s: f64| 0.3 + 0.1 * s + s * s + 0.7 * s.powi(3);
    let kernels = [
        (Kernel::polynomial(&[0.0, 0.0, 1.0]), vec![0.0, 0.0, 1.0]),
        (
            Kernel::function("cubic", |lambda| cubic(1.0 - lambda)),
            vec![0.3, 0.1, 1.0, 0.7],
        ),
        (
            Kernel::table("line", &[(0.0, 2.0), (2.0, 0.0)]),
            vec![1.0, 1.0],
        ),
        (Kernel::random_walk(2, 1.5), vec![1.0, 4.0, 4.0]),
        (Kernel::random_walk(4, 2.0), vec![1.0, 4.0, 6.0, 4.0, 1.0]),
    ];
    let cases = [
        (Sampling::Poisson, NodeWeights::Even, 0.4),
        (Sampling::Poisson, NodeWeights::DegreePower(1.0), 0.5),
        (Sampling::Poisson, rates.clone(), 0.02),
        (Sampling::Poisson, rates.clone(), 0.5),
        (Sampling::Fixed, NodeWeights::Even, 19.0 / 9.0),
        (Sampling::Fixed, NodeWeights::DegreePower(-1.0), 4.0 / 9.0),
        (Sampling::Fixed, NodeWeights::DegreePower(0.1), 19.0 / 9.0),
        (Sampling::Fixed, rates, 1.0),
        (Sampling::Distinct, NodeWeights::Even, 3.0 / 9.0),
        (Sampling::Distinct, NodeWeights::Even, 8.0 / 9.0),
    ];
    let free = Budget::new(0.01).unwrap();
    let mut sampled = free;
    sampled.replicas = Some(32);
    for ((sampling, inputs, nu), (kernel, coefficients)) in
        cases.into_iter().zip(kernels.iter().cycle())
    {
        let problem = Problem::new(forest(), kernel.clone().unwrap())
            .with_sampling(sampling)
            .with_inputs(inputs)
            .unwrap();
        for (measure, [error, spread]) in
            measures
                .iter()
                .zip(summed(&problem, polynomial(coefficients), nu, &measures))
        {
            let problem = problem.clone().with_measure(measure.clone()).unwrap();
            let what = format!("{sampling:?} {:?} {measure:?} at {nu}", problem.inputs());
            let simulation = |solver| Simulation::new(&problem, 0, solver).unwrap();
            let is_few = sampling != Sampling::Poisson && nu < 1.0;
            for budget in [sampled].iter().chain(is_few.then_some(&free)) {
                assert_near(
                    &simulation(Solver::Dense),
                    nu,
                    budget,
                    error,
                    &format!("dense: {what}"),
                );
                assert_near(
                    &Cavity::new(&problem).unwrap(),
                    nu,
                    budget,
                    error,
                    &format!("cavity: {what}"),
                );
            }
            let mut coarse = sampled;
            coarse.precision = 0.04;
            assert_near(
                &simulation(Solver::Iterative),
                nu,
                &coarse,
                error,
                &format!("iterative: {what}"),
            );
            if let Ok(solver) = Spread::new(&problem, 0) {
                coarse.replicas = coarse.replicas.filter(|_| !is_few);
                assert_near(
                    &solver,
                    nu,
                    &coarse,
                    spread * spread,
                    &format!("spread: {what}"),
                );
            }
        }
    }
}

#[test]
fn the_sparse_solver_weighs_nodes_as_the_dense_one_does() {
    let path = Vec::from_iter((1..60).map(|node| (node / 3, node)));
    for (sampling, measure) in [
        (Sampling::Poisson, Measure::Unlabelled),
        (Sampling::Fixed, Measure::Inputs),
    ] {
        let problem = Problem::new(
            Graph::from_edges(60, &path).unwrap(),
            Kernel::matern(2.0, 3.0).unwrap(),
        )
        .with_sampling(sampling);
        let problem = problem
            .with_inputs(NodeWeights::DegreePower(1.0))
            .unwrap()
            .with_measure(measure)
            .unwrap();
        let panel = Panel::new("tree", problem, &[0.5], &[0.1])
            .unwrap()
            .with_solver(Solver::Sparse);
        let results = panel.run().unwrap();
        assert_eq!(
            Vec::from_iter(results.verdicts().map(|one| one.outcome)),
            [Outcome::Agrees]
        );
    }
}

#[test]
fn on_ensembles_the_cavity_agrees_with_uneven_inputs_and_measures() {
    let blocks = Ensemble::block_model(&[0.3, 0.7], &[vec![5.0, 1.0], vec![1.0, 2.0]]);
    let cases = [
        (
            Ensemble::erdos_renyi(2.0),
            NodeWeights::DegreePower(1.0),
            Measure::Unlabelled,
        ),
        (
            Ensemble::degrees(&[(1, 0.5), (4, 0.5)]),
            NodeWeights::DegreePower(-1.0),
            Measure::Weighted(NodeWeights::DegreePower(2.0)),
        ),
        (
            blocks,
            NodeWeights::Blocks(vec![4.0, 1.0]),
            Measure::Labelled,
        ),
    ];
    for (ensemble, inputs, measure) in cases {
        let problem = Problem::new(
            ensemble.unwrap(),
            Kernel::polynomial(&[0.2, 0.0, 1.0]).unwrap(),
        );
        let problem = problem
            .with_inputs(inputs)
            .unwrap()
            .with_measure(measure)
            .unwrap();
        let results = Panel::new("uneven", problem, &[0.7], &[0.1])
            .unwrap()
            .with_nodes(&[200])
            .run()
            .unwrap();
        let [verdict] = Vec::from_iter(results.verdicts())[..] else {
            panic!("{}", results.summary())
        };
        assert!(
            verdict.outcome == Outcome::Agrees && verdict.bound < Some(0.05),
            "{}",
            results.summary()
        );
    }
}

fn eigenvalue(graph: &Graph, teacher: Option<Teacher>, nu: f64) -> f64 {
    let problem = Problem::new(graph.clone(), Kernel::random_walk(4, 2.0).unwrap());
    let problem = teacher.map_or(problem.clone(), |one| problem.with_teacher(one).unwrap());
    let (spectral, rng) = (Spectral::new(&problem).unwrap(), &mut rng());
    let count = spectral.replicas().min(2);
    let error = |_| {
        spectral.sample(rng).unwrap().error(
            Approximation::Eigenvalue,
            Nu::new(nu).unwrap(),
            Noise::new(NOISE).unwrap(),
        )
    };
    (0..count).map(error).sum::<f64>() / count as f64
}

fn teacher(truth: Truth, noise: Option<f64>, view: StudentView) -> Option<Teacher> {
    let mut teacher = Teacher::default();
    (teacher.truth, teacher.noise, teacher.view) = (truth, noise, view);
    Some(teacher)
}

#[test]
fn the_spectral_theory_of_a_wrong_model_follows_its_formula() {
    // Pairs have the eigenvalues 2 and 0, and this target has 9/10 of its power on the first.
    let pairs = |count: u32| {
        Graph::from_edges(
            2 * count as usize,
            &Vec::from_iter((0..count).map(|k| (2 * k, 2 * k + 1))),
        )
        .unwrap()
    };
    // The spectrum of the large graph is sampled.
    for (count, nu, tolerance) in [(3, 0.2, 1e-9), (3, 2.0, 1e-9), (1000, 0.2, 0.01)] {
        let target = Vec::from_iter((0..2 * count).map(|i| f64::from(1 + i % 2) / 2.5f64.sqrt()));
        // ν = ℓ/2 + σ² h, with ℓ = 2h/(1 + 2h).
        let b = 1.0 + NOISE - 2.0 * nu;
        let h = ((b * b + 8.0 * NOISE * nu).sqrt() - b) / (4.0 * NOISE);
        let learnt = 2.0 * h / (1.0 + 2.0 * h);
        let expected =
            nu / (nu - 0.5 * learnt * learnt) * (0.9 * (1.0 - learnt).powi(2) + 0.1 + 0.3) - 0.3;
        let found = eigenvalue(
            &pairs(count),
            teacher(Truth::Target(target.into()), Some(0.3), StudentView::Same),
            nu,
        );
        assert!(
            (found / expected - 1.0).abs() < tolerance,
            "{found}, not {expected}"
        );
    }
    // A right model is the plain theory, by whichever route it is found.
    let large = Ensemble::erdos_renyi(3.0)
        .unwrap()
        .sample(4000, &mut rng())
        .unwrap();
    for (graph, tolerance) in [(forest(), 1e-10), (large, 0.03)] {
        for view in [StudentView::Same, StudentView::Other(graph.clone().into())] {
            let ratio = eigenvalue(&graph, teacher(Truth::SameKernel, None, view), 0.5)
                / eigenvalue(&graph, None, 0.5);
            assert!((ratio - 1.0).abs() < tolerance, "{ratio}");
        }
    }
}

#[test]
fn a_sampler_gives_the_curve_of_its_ensemble() {
    let regular = Ensemble::regular(3).unwrap();
    let inner = regular.clone();
    let own = Ensemble::from_sampler("own", move |nodes, rng| inner.sample(nodes, rng)).unwrap();
    let [built_in, own] = [regular, own].map(|ensemble| {
        let panel = Panel::new(
            "one",
            Problem::new(ensemble, Kernel::random_walk(2, 2.0).unwrap()),
            &[0.5],
            &[0.1],
        );
        panel
            .unwrap()
            .with_nodes(&[200])
            .with_methods(&[Method::Cavity, Method::Simulation])
            .run()
            .unwrap()
    });
    assert_eq!(own.verdicts().next().unwrap().outcome, Outcome::Agrees);
    for method in ["cavity", "simulation", "extrapolated"] {
        let [a, b] = [&built_in, &own].map(|all| all.panels[0].point(method, 0.1, 0.5).unwrap());
        assert!(
            (a.error - b.error).abs() < 5.0 * a.std_error.hypot(b.std_error),
            "{a:?} {b:?}"
        );
    }
}
