//! Whole curves and single points for further labels, against a sum over all sets of labels.

use crate::posterior::matern;
use crate::support::*;
use gpcurves_exact::labelling::{CurveSimulation, Labelling};
use gpcurves_exact::{Simulation, Solver, covariance};
use gpcurves_graphs::Graph;
use gpcurves_model::{Budget, Estimator, Kernel};
use std::sync::Arc;

/// The mean error over every way to give 0, 1, … of the open candidates a label.
fn summed_over_sets(graph: &Graph, kernel: &Kernel, labelling: &Labelling) -> Vec<f64> {
    let (full, open) = (
        covariance(graph, kernel).unwrap(),
        labelling.open().collect::<Vec<_>>(),
    );
    let mut by_size = vec![Vec::new(); open.len() + 1];
    for set in 0..1u32 << open.len() {
        let mut counts = labelling.counts().to_vec();
        for (bit, &node) in open.iter().enumerate() {
            counts[node] = set >> bit & 1;
        }
        by_size[set.count_ones() as usize].push(mean(&plain_errors(
            &full,
            &full,
            &counts,
            (0.1, 0.1),
        )));
    }
    by_size.iter().map(|errors| mean(errors)).collect()
}

/// The mean and its standard error.
fn estimate(values: &[f64]) -> (f64, f64) {
    let squares: Vec<f64> = values
        .iter()
        .map(|value| (value - mean(values)).powi(2))
        .collect();
    (
        mean(values),
        (mean(&squares) / (values.len().max(2) - 1) as f64).sqrt(),
    )
}

fn whole_curve(
    labelling: &Arc<Labelling>,
    kernel: &Kernel,
    depth: usize,
    seed: u64,
) -> Vec<(f64, f64)> {
    let (simulation, rng) = (
        CurveSimulation::new(labelling, kernel, noise(0.1), 1e9).unwrap(),
        &mut rng(seed),
    );
    let curves = (simulation.run(&depth, &Budget::new(0.02).unwrap(), rng)).unwrap();
    (0..=depth)
        .map(|labels| estimate(&curves.iter().map(|curve| curve[labels]).collect::<Vec<_>>()))
        .collect()
}

/// Two joined hubs with 14 leaves each, a path of four nodes, a pair and a lone node.
fn mixed() -> (Graph, Arc<Labelling>) {
    let mut edges: Vec<_> = (2..30).map(|leaf| (leaf % 2, leaf)).collect();
    edges.extend([
        (0, 1),
        (2, 3),
        (4, 6),
        (30, 31),
        (31, 32),
        (32, 33),
        (34, 35),
    ]);
    let observed: Vec<u32> = (0..37)
        .map(|node| {
            [(9, 2), (33, 1)]
                .iter()
                .find(|o| o.0 == node)
                .map_or(0, |o| o.1)
        })
        .collect();
    let candidates = [0, 1, 2, 4, 5, 9, 11, 30, 32, 34, 36];
    let graph = graph(37, &edges);
    let labelling =
        Labelling::new(Arc::new(graph.clone()), Some(&observed), Some(&candidates)).unwrap();
    (graph, Arc::new(labelling))
}

#[test]
fn a_whole_curve_is_the_mean_over_all_sets_of_labels() {
    let (graph, labelling) = mixed();
    let truth = summed_over_sets(&graph, &walk(6), &labelling);
    for depth in [10, 3] {
        let curve = whole_curve(&labelling, &walk(6), depth, 1);
        for (labels, (&(error, std_error), truth)) in curve.iter().zip(&truth).enumerate() {
            assert!(
                (error - truth).abs() <= 4.2 * std_error + 1e-12,
                "{labels}: {error} ± {std_error} against {truth}"
            );
            assert!(std_error < 0.02 * truth);
        }
        assert!(curve.is_sorted_by(|a, b| a.0 > b.0));
    }
}

#[test]
fn single_points_are_the_mean_over_all_sets_of_labels() {
    let ((graph, labelling), kernel) = (mixed(), matern(2.0, 4.0));
    let truth = summed_over_sets(&graph, &kernel, &labelling);
    for solver in [Solver::Dense, Solver::Sparse, Solver::Iterative] {
        let simulation = Simulation::of_labelling(&labelling, kernel, solver).unwrap();
        for labels in [0, 1, 4, 9, 10] {
            let (nu, case) = (labels as f64 / 37.0, format!("{solver:?}, {labels}"));
            run(&simulation, nu, 0.1, &samples(1024), 2).assert_near(truth[labels], 0.03, &case);
            let is_certain = solver == Solver::Sparse && [0, 10].contains(&labels);
            if solver == Solver::Dense || is_certain {
                let summed = run(&simulation, nu, 0.1, &Budget::new(0.01).unwrap(), 2);
                summed.assert_near(truth[labels], 0.0, &case);
            }
        }
    }
}

/// Every order of the leaves gives the same error, so a hub that was only sampled would leave a wrong
/// value with no scatter.
#[test]
fn rare_labels_at_hubs_are_counted() {
    for hubs in [1, 2] {
        let edges: Vec<_> = (0..hubs)
            .flat_map(|hub| (hubs..100).map(move |leaf| (hub, leaf)))
            .collect();
        let star = graph(100, &edges);
        let full = covariance(&star, &walk(10)).unwrap();
        let error = |pair: [usize; 2]| {
            let counts: Vec<u32> = (0..100).map(|node| pair.contains(&node).into()).collect();
            mean(&plain_errors(&full, &full, &counts, (0.1, 0.1)))
        };
        let (h, leaves) = (f64::from(hubs), f64::from(100 - hubs));
        let truth = (h * (h - 1.0) * error([0, 1])
            + 2.0 * h * leaves * error([0, 99])
            + leaves * (leaves - 1.0) * error([98, 99]))
            / 9900.0;
        let labelling = Arc::new(Labelling::new(Arc::new(star), None, None).unwrap());
        assert!((whole_curve(&labelling, &walk(10), 100, 1)[2].0 - truth).abs() < 1e-10);
        if hubs == 1 {
            assert!((truth - 0.2379452).abs() < 1e-7);
        }
    }
}

#[test]
fn error_bars_of_a_whole_curve_match_the_scatter_between_seeds() {
    let labelling =
        Arc::new(Labelling::new(Arc::new(crate::posterior::roads(7, true)), None, None).unwrap());
    let runs: Vec<_> = (0..60)
        .map(|seed| whole_curve(&labelling, &walk(20), 49, seed))
        .collect();
    for labels in [2, 7, 13, 30, 45] {
        let (_, std_error) = estimate(&runs.iter().map(|run| run[labels].0).collect::<Vec<_>>());
        let claimed = mean(
            &runs
                .iter()
                .map(|run| run[labels].1.powi(2))
                .collect::<Vec<_>>(),
        );
        // The scatter of 60 runs is known to 9%.
        let ratio = std_error * (60.0 / claimed).sqrt();
        assert!((0.7..1.35).contains(&ratio), "{labels}: {ratio}");
    }
}

/// A ring with two hubs, on enough nodes for deep orders to go through probes.
#[test]
fn a_curve_through_probes_agrees_with_exact_variances() {
    let mut edges: Vec<_> = (0..640).map(|i| (i, (i + 1) % 640)).collect();
    edges.extend(
        (2..640)
            .step_by(9)
            .map(|i| (i % 2 * 300, i))
            .filter(|&(a, b): &(u32, u32)| a.abs_diff(b) > 1),
    );
    let labelling = Arc::new(Labelling::new(Arc::new(graph(640, &edges)), None, None).unwrap());
    let kernel = matern(2.0, 4.0);
    let curve = whole_curve(&labelling, &kernel, 640, 1);
    let rise = curve.windows(2).position(|pair| pair[1].0 >= pair[0].0);
    assert!(
        curve[640].1 > 0.0 && rise.is_none(),
        "{:?}, {rise:?}",
        curve[640]
    );
    let exact = Simulation::of_labelling(&labelling, kernel, Solver::Sparse).unwrap();
    for labels in [100, 300, 400, 640] {
        let point = run(&exact, labels as f64 / 640.0, 0.1, &samples(64), 2);
        let (truth, doubt) = (point.error, point.std_error);
        let (error, std_error) = curve[labels];
        assert!(
            (error - truth).abs() < 4.2 * std_error.hypot(doubt),
            "{labels}: {error} ± {std_error} against {truth}"
        );
        assert!(std_error < 0.02 * error);
    }
}
