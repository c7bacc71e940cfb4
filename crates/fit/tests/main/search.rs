//! The search against trying everything, and each solver against the others.

use crate::support::{assert_close, smooth_labels, street_edges, streets};
use gpcurves_exact::faer::linalg::solvers::DenseSolveCore;
use gpcurves_exact::faer::{Mat, Side};
use gpcurves_exact::{Solver, covariance};
use gpcurves_fit::{Covariate, Fit, FitOptions, Labels, fit, unwatched};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Laplacian, Normalisation};

/// The evidence of `labels` with a constant mean and the covariance `k`, up to a constant.
fn evidence(k: &Mat<f64>, labels: &[(usize, f64)]) -> f64 {
    let (n, llt) = (labels.len(), k.llt(Side::Lower).unwrap());
    let columns = Mat::from_fn(n, 2, |i, j| [1.0, labels[i].1][j]);
    let sums = columns.transpose() * llt.inverse() * &columns;
    let squares = sums[(1, 1)] - sums[(0, 1)].powi(2) / sums[(0, 0)];
    let root: f64 = (0..n).map(|i| llt.L()[(i, i)]).product();
    squares.powf(-0.5 * (n - 1) as f64) / root / sums[(0, 0)].sqrt()
}

#[test]
fn the_search_finds_the_evidence_of_a_full_grid() {
    let graph = streets(9);
    let labels = smooth_labels(&graph, 40);
    let found = fit(&graph, &labels, &FitOptions::default(), &unwatched).unwrap();
    let (values, n) = (&labels.values, 40);
    // Over even quantiles of the prior on the noise's share.
    let of_kernel = |kernel: Kernel| {
        let c = covariance(&graph, &kernel).unwrap();
        let block = Mat::from_fn(n, n, |i, j| c[(values[i].0, values[j].0)]);
        let signal = block.diagonal().column_vector().sum() / 40.0 - block.sum() / 1600.0;
        let at = |k: i32| {
            let odds = ((f64::from(k) + 0.5) * std::f64::consts::PI / 80.0)
                .tan()
                .powi(2);
            evidence(
                &Mat::from_fn(n, n, |i, j| {
                    block[(i, j)] / signal + odds * f64::from(i == j)
                }),
                values,
            )
        };
        (0..40).map(at).sum::<f64>() / 40.0
    };
    let mut series = Vec::new();
    for smoothness in [Some(1.0), Some(2.0), None] {
        // The median degree is 3.
        for (laplacian, unit) in [
            (Laplacian::Normalised, 1.0),
            (Laplacian::Combinatorial, 3.0_f64.sqrt().recip()),
        ] {
            for normalisation in [Normalisation::Global, Normalisation::Local] {
                // The diameter is 16, so the six octaves from 1 to 32 edges each have an equal share.
                let at = |k: i32| {
                    let range = unit * (f64::from(k) / 2.0 - 0.25).exp2();
                    let kernel = smoothness
                        .map_or(Kernel::diffusion(range), |s| Kernel::matern(s, range))
                        .unwrap();
                    of_kernel(
                        kernel
                            .with_laplacian(laplacian)
                            .unwrap()
                            .with_normalisation(normalisation),
                    )
                };
                series.push((0..12).map(at).sum::<f64>() / 12.0);
            }
        }
    }
    let total: f64 = series.iter().sum();
    let without = evidence(&Mat::identity(n, n), values);
    // This is the error of a sum over whole octaves. The algebra has an exact test of its own.
    assert_close(
        found.graph.ln_bayes_factor,
        (total / 12.0 / without).ln(),
        0.1,
    );
    assert_close(
        found.model.probability,
        series.into_iter().fold(0.0, f64::max) / total,
        0.03,
    );
}

/// Means agree to the accuracy of the solvers, and sums over nodes to `sampling`, a relative error.
/// One node gets ten times that, since a sampled variance has a standard error of 20%, and its root 10%.
#[track_caller]
fn assert_alike(found: &Fit, dense: &Fit, sampling: f64) {
    assert_eq!(
        (found.model.kernel, found.kernels_tried),
        (dense.model.kernel, dense.kernels_tried)
    );
    assert_close(
        found.graph.ln_bayes_factor,
        dense.graph.ln_bayes_factor,
        0.01,
    );
    for (own, dense) in found.nodes.iter().zip(&dense.nodes) {
        assert_close(own.mean, dense.mean, 0.01 * dense.sd);
        assert_close(own.sd, dense.sd, 10.0 * sampling * dense.sd);
    }
    let total = |fit: &Fit| fit.nodes.iter().map(|node| node.sd).sum::<f64>();
    assert_close(total(found) / total(dense), 1.0, sampling);
    assert_eq!(found.forecast.len(), dense.forecast.len());
    for (own, dense) in found.forecast.iter().zip(&dense.forecast) {
        assert_close(own.rmse, dense.rmse, sampling * dense.rmse);
    }
}

#[test]
fn the_solver_changes_no_answer() {
    // Streets, a separate pair and two isolated nodes, with repeated labels and a covariate.
    let graph = Graph::from_edges(104, &[street_edges(10), vec![(100, 101)]].concat()).unwrap();
    let mut labels = smooth_labels(&streets(10), 40);
    labels
        .values
        .extend([(100, 0.3), (102, -0.2), (labels.values[0].0, 0.1)]);
    labels.covariates = vec![Covariate::new(
        "x",
        (0..104).map(|node| f64::from(node).sin()).collect(),
    )];
    let by = |solver, smoothness: &[f64]| {
        let mut options = FitOptions::default();
        options.model.solver = solver;
        options
            .model
            .parameters
            .extend((!smoothness.is_empty()).then(|| ("smoothness".into(), smoothness.into())));
        fit(&graph, &labels, &options, &unwatched).unwrap()
    };
    let dense = by(Solver::Dense, &[]);
    for solver in [Solver::Auto, Solver::Columns, Solver::Iterative] {
        assert_alike(&by(solver, &[]), &dense, 0.03);
    }
    // Only Matérn kernels have a sparse precision.
    assert_alike(
        &by(Solver::Sparse, &[1.0, 2.0]),
        &by(Solver::Dense, &[1.0, 2.0]),
        1e-5,
    );
}

#[test]
fn the_forecast_beyond_its_sample_is_the_same_by_every_solver() {
    let graph = streets(42);
    let wave = |node: usize| {
        (node as f64 / 200.0).sin()
            + ((node % 42) as f64 / 5.0).cos()
            + 0.2 * (node as f64 * 1e3).sin()
    };
    let labels = Labels::new((0..1764).step_by(11).map(|node| (node, wave(node))));
    let mut options = FitOptions::default();
    options.model.parameters = [
        ("smoothness".into(), vec![2.0]),
        ("lengthscale".into(), vec![8.0]),
    ]
    .into();
    (options.model.laplacian, options.model.normalisation) =
        (Some(Laplacian::Normalised), Some(Normalisation::Global));
    let [sparse, iterative] = [Solver::Sparse, Solver::Iterative].map(|solver| {
        options.model.solver = solver;
        fit(&graph, &labels, &options, &unwatched).unwrap()
    });
    assert!(!sparse.floor.noise_only);
    assert_alike(&iterative, &sparse, 0.04);
}

#[test]
fn a_long_range_is_found_on_a_long_path() {
    let path = Graph::from_edges(4000, &Vec::from_iter((0..3999).map(|i| (i, i + 1)))).unwrap();
    // The Laplacian's functions are flat at the ends of a path, and so is this one.
    let wave = |node: usize| (3.0 * std::f64::consts::PI * node as f64 / 3999.0).cos();
    let mut labels = Labels::new((50..4000).step_by(150).map(|node| (node, wave(node))));
    labels.candidates = Some((0..4000).step_by(100).collect());
    let found = fit(&path, &labels, &FitOptions::default(), &unwatched).unwrap();
    // Linear interpolation misses by up to 0.016.
    (200..3800).for_each(|node| assert_close(found.nodes[node].mean, wave(node), 0.005));
}

#[test]
fn weights_are_used_where_they_help() {
    let edges = street_edges(10);
    let cut = |is_weak: fn(u32, u32) -> bool| {
        let weighted = edges
            .iter()
            .map(|&(a, b)| (a, b, if is_weak(a, b) { 0.01 } else { 1.0 }));
        Graph::from_weighted_edges(100, &Vec::from_iter(weighted)).unwrap()
    };
    let weighted = cut(|a, b| (a + 2 * b) % 5 < 2);
    for (source, helps) in [(&weighted, true), (&streets(10), false)] {
        let found = fit(
            &weighted,
            &smooth_labels(source, 90),
            &FitOptions::default(),
            &unwatched,
        )
        .unwrap();
        assert_eq!(found.model.weighted, Some(helps));
        assert_close(found.graph.weights_help.unwrap(), f64::from(helps), 0.05);
    }
}
