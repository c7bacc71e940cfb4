//! On a forest the cavity method is exact, so the two solvers must agree in every corner.

use gpcurves::results::Outcome;
use gpcurves::{
    Budget, Ensemble, Graph, Kernel, Method, Normalisation, Panel, Problem, Results, Sampling,
};

fn path(nodes: u32) -> Graph {
    let edges: Vec<_> = (1..nodes).map(|node| (node - 1, node)).collect();
    Graph::from_edges(nodes as usize, &edges).unwrap()
}

fn walk(p: u32) -> Kernel {
    Kernel::random_walk(p, 2.0).unwrap()
}

fn agree(problem: Problem, nus: &[f64], noise: f64, theory: Method) -> Results {
    let panel = Panel::new("forest", problem, nus, &[noise]).unwrap();
    let panel = panel.with_methods(&[theory, Method::Simulation]);
    let results = panel
        .with_simulation_budget(Budget::new(0.005).unwrap())
        .run()
        .unwrap();
    let outcomes: Vec<_> = results.verdicts().map(|verdict| verdict.outcome).collect();
    assert_eq!(outcomes, [Outcome::Agrees], "{}", results.summary());
    results
}

#[test]
fn with_less_than_one_example_on_the_whole_graph() {
    let results = agree(
        Problem::new(path(100), walk(10)),
        &[1e-5, 1e-3, 3e-3],
        0.1,
        Method::Cavity,
    );
    for point in results.points() {
        // One example removes the variance of about four nodes, and never of more than ten.
        let explained = (1.0 - point.error) / point.nu;
        assert!(
            (1.5..10.0).contains(&explained) && point.std_error > 1e-3 * point.nu,
            "{point:?}"
        );
    }
}

#[test]
fn with_a_fixed_total() {
    let fixed = |nodes| Problem::new(path(nodes), walk(10)).with_sampling(Sampling::Fixed);
    agree(fixed(20), &[0.1, 0.5, 1.0, 5.0], 0.01, Method::Cavity);

    // Two joined nodes have equal values, so N examples leave σ²/(N + σ²) wherever they fall.
    let panel = Panel::new("edge", fixed(2), &[0.5, 1.0, 5.0], &[0.01]).unwrap();
    for point in panel
        .with_methods(&[Method::Cavity])
        .run()
        .unwrap()
        .points()
    {
        assert!((point.error * (2.0 * point.nu + 0.01) / 0.01 - 1.0).abs() < 1e-9);
    }
}

#[test]
fn where_rare_empty_pairs_matter() {
    let edges = [
        (0, 1, 1.0),
        (1, 2, 5.0),
        (1, 3, 0.2),
        (3, 4, 1.0),
        (4, 5, 3.0),
        (4, 6, 1.0),
        (7, 8, 2.0),
    ];
    let graph = Graph::from_weighted_edges(10, &edges).unwrap();
    agree(
        Problem::new(graph, walk(2)),
        &[6.0, 8.0],
        1e-6,
        Method::Cavity,
    );
}

#[test]
fn the_lower_bound_holds_where_the_total_is_rounded_up() {
    let problem = Problem::new(path(20), walk(10)).with_sampling(Sampling::Distinct);
    agree(problem, &[0.98], 0.1, Method::LowerBound);
}

#[test]
fn on_graphs_without_edges_whose_kappa_underflows() {
    agree(
        Problem::new(Ensemble::erdos_renyi(0.0).unwrap(), walk(1100)),
        &[0.5],
        0.1,
        Method::Cavity,
    );
}

#[test]
fn a_kernel_beyond_the_theory_is_refused_before_any_work() {
    let kernel = walk(1100).with_normalisation(Normalisation::Local);
    let problem = Problem::new(Ensemble::erdos_renyi(3.0).unwrap(), kernel);
    assert!(
        gpcurves::cavity::Cavity::new(&problem)
            .unwrap_err()
            .is_bad_input()
    );
}
