//! Every route to a posterior against plain dense algebra, and the choice between them.

use crate::posterior::{matern, roads};
use crate::support::{mean, noise, rng, variances, walk};
use gpcurves_exact::faer::linalg::solvers::DenseSolveCore;
use gpcurves_exact::faer::{Mat, Side};
use gpcurves_exact::rand::RngExt;
use gpcurves_exact::{Domain, ExactError, Solver, Workload};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::context::Context;
use gpcurves_model::{IsolatedLaplacian, Kernel, Laplacian, Normalisation};

/// Two tangled components with hubs, which have a spectral gap, and then a pair and a lone node.
fn tangled(size: u32) -> Graph {
    let (rng, mut edges) = (&mut rng(5), Vec::new());
    for (first, count) in [(0, size), (size, 40)] {
        for node in 2..count {
            let hub = (f64::from(node - 1) * rng.random::<f64>().powi(3)) as u32;
            edges.push((first + node, first + hub, rng.random_range(0.5..2.0)));
            edges.push((first + node, first + node - 1, 1.0));
        }
    }
    edges.push((size + 40, size + 41, 1.0));
    Graph::from_weighted_edges(size as usize + 43, &edges).unwrap()
}

fn path(nodes: u32) -> Graph {
    Graph::from_edges(
        nodes as usize,
        &Vec::from_iter((1..nodes).map(|i| (i - 1, i))),
    )
    .unwrap()
}

fn local(kernel: Kernel) -> Kernel {
    kernel.with_normalisation(Normalisation::Local)
}

fn combinatorial(kernel: Kernel) -> Kernel {
    kernel.with_laplacian(Laplacian::Combinatorial).unwrap()
}

fn diffusion(lengthscale: f64) -> Kernel {
    Kernel::diffusion(lengthscale).unwrap()
}

/// The slow and obvious twin: the definition, through the eigenvectors of the whole Laplacian.
struct Plain {
    prior: Mat<f64>,
    cross: Mat<f64>,
    inverse: Mat<f64>,
    ln_det: f64,
    posterior: Mat<f64>,
}

impl Plain {
    /// Global normalisation is over the nodes of `unit`.
    fn new(
        graph: &Graph,
        kernel: &Kernel,
        unit: &[usize],
        observed: &[usize],
        precisions: &[f64],
    ) -> Self {
        let size = graph.node_count();
        let mut laplacian = Mat::zeros(size, size);
        for i in 0..size {
            let scale = |node| kernel.laplacian_scale(graph.strength(node));
            laplacian[(i, i)] = kernel.laplacian_diagonal(graph.strength(i));
            graph
                .links(i)
                .for_each(|(j, w)| laplacian[(i, j)] = -scale(i) * w * scale(j));
        }
        let eigen = laplacian.self_adjoint_eigen(Side::Lower).unwrap();
        let gain = |k: usize| {
            kernel.shape().at(if eigen.S()[k] < 1e-12 {
                0.0
            } else {
                eigen.S()[k]
            })
        };
        let raw =
            Mat::from_fn(size, size, |i, k| eigen.U()[(i, k)] * gain(k)) * eigen.U().transpose();
        let kappa = mean(&Vec::from_iter(unit.iter().map(|&i| raw[(i, i)])));
        let prior = Mat::from_fn(size, size, |i, j| match kernel.normalisation() {
            Normalisation::Local => raw[(i, j)] / (raw[(i, i)] * raw[(j, j)]).sqrt(),
            _ => raw[(i, j)] / kappa,
        });
        let count = observed.len();
        let cross = Mat::from_fn(size, count, |i, k| prior[(i, observed[k])]);
        let noisy =
            |i: usize, k: usize| cross[(observed[i], k)] + f64::from(i == k) / precisions[k];
        let factor = Mat::from_fn(count, count, noisy).llt(Side::Lower).unwrap();
        let inverse = factor.inverse();
        Self {
            ln_det: (0..count).map(|i| 2.0 * factor.L()[(i, i)].ln()).sum(),
            posterior: &prior - &cross * &inverse * cross.transpose(),
            prior,
            cross,
            inverse,
        }
    }

    fn block(&self, nodes: &[usize]) -> Mat<f64> {
        Mat::from_fn(nodes.len(), nodes.len(), |i, j| {
            self.prior[(nodes[i], nodes[j])]
        })
    }
}

#[track_caller]
fn assert_close(found: &Mat<f64>, truth: &Mat<f64>, tolerance: f64, case: &str) {
    let gap = (found - truth).norm_max() / truth.norm_max();
    assert!(gap < tolerance, "{case}: {gap:e}");
}

fn column(values: &[f64]) -> Mat<f64> {
    Mat::from_fn(values.len(), 1, |i, _| values[i])
}

fn diagonal(matrix: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), 1, |i, _| matrix[(i, i)])
}

/// Every `step`th node from the last, with precisions from 0.01 to 100.
fn labels(graph: &Graph, step: usize) -> (Vec<usize>, Vec<f64>) {
    let observed = Vec::from_iter((0..graph.node_count()).rev().step_by(step));
    let precisions = (0..observed.len())
        .map(|k| [20.0, 100.0, 0.01, 3.7][k % 4])
        .collect();
    (observed, precisions)
}

/// With series as exact as they can be.
fn exactly(mut workload: Workload) -> Workload {
    (workload.accuracy, workload.exact_seconds) = (0.0, 30.0);
    workload
}

/// Checks all that a prior and its posterior give, for the likelihood and for predictions.
fn check(graph: &Graph, kernel: &Kernel, solvers: &[Solver]) {
    let (size, (observed, precisions)) = (graph.node_count(), labels(graph, 5));
    let plain = Plain::new(graph, kernel, &observed, &observed, &precisions);
    let y = Mat::from_fn(observed.len(), 9, |i, k| ((i * (k + 2)) as f64).sin());
    let x = Mat::from_fn(size, 2, |i, k| ((i + k) as f64).cos());
    let block = plain.block(&observed);
    let signal =
        (diagonal(&block).sum() - block.sum() / observed.len() as f64) / observed.len() as f64;
    for &solver in solvers {
        let domain = Domain::new(graph, solver).unwrap();
        let at = domain.labelled(&observed).unwrap();
        let tolerance = if solver == Solver::Iterative {
            1e-4
        } else {
            1e-7
        };
        for (workload, is_whole) in [
            (Workload::likelihood(0.01), false),
            (Workload::predictions(0.01), true),
        ] {
            let prior = at.prior(kernel, &exactly(workload), &mut rng(1)).unwrap();
            assert!(solver == Solver::Auto || prior.solver() == solver);
            let posterior = prior.posterior_with(&observed, &precisions).unwrap();
            let compare = |name: &str, found: Mat<f64>, truth: &Mat<f64>| {
                assert_close(
                    &found,
                    truth,
                    tolerance,
                    &format!("{name}, {solver:?}, {kernel}"),
                );
            };
            compare("block", prior.block(&observed).unwrap(), &block);
            compare(
                "signal",
                column(&[1.0, prior.signal()]),
                &column(&[1.0, signal]),
            );
            compare(
                "ln det",
                column(&[posterior.ln_det().unwrap()]),
                &column(&[plain.ln_det]),
            );
            compare(
                "solve",
                posterior.solve(y.as_ref()).unwrap(),
                &(&plain.inverse * &y),
            );
            compare(
                "K⁻¹",
                column(&posterior.inverse_diagonal().unwrap()),
                &diagonal(&plain.inverse),
            );
            if !is_whole {
                continue;
            }
            compare(
                "prior",
                column(&prior.variances().unwrap()),
                &diagonal(&plain.prior),
            );
            compare(
                "C x",
                prior.multiply(x.as_ref()).unwrap(),
                &(&plain.prior * &x),
            );
            compare("columns", prior.columns(&observed).unwrap(), &plain.cross);
            compare(
                "means",
                posterior.means(y.as_ref()).unwrap(),
                &(&plain.cross * (&plain.inverse * &y)),
            );
            compare(
                "Σ x",
                posterior.multiply(x.as_ref()).unwrap(),
                &(&plain.posterior * &x),
            );
            let found = posterior.variances(0.2, &mut rng(2)).unwrap();
            assert_eq!(found.mean_std_error > 0.0, solver == Solver::Iterative);
            for i in 0..size {
                let (truth, error) = (plain.posterior[(i, i)], found.posterior_std_error[i]);
                let gap = (found.posterior[i] - truth).abs();
                assert!(
                    gap <= 1e-6 * truth + 1e-12 + 10.0 * error,
                    "{solver:?}, {kernel}: node {i}, {gap:e}"
                );
            }
        }
    }
}

const GENERAL: [Solver; 3] = [Solver::Dense, Solver::Columns, Solver::Iterative];

#[test]
fn every_solver_equals_plain_algebra() {
    let all = [&GENERAL[..], &[Solver::Sparse]].concat();
    for graph in [roads(11, true), tangled(80)] {
        for kernel in [
            matern(1.0, 20.0).with_isolated_laplacian(IsolatedLaplacian::Zero),
            local(matern(2.0, 3.0)),
            combinatorial(matern(3.0, 2.0)),
        ] {
            check(&graph, &kernel, &all);
        }
        for kernel in [
            walk(5),
            walk(67),
            local(combinatorial(matern(0.5, 4.0))),
            combinatorial(diffusion(2.0)),
        ] {
            check(&graph, &kernel, &GENERAL);
        }
    }
}

/// No polynomial in L reaches these ranges, so the series are in resolvents or use the gap.
#[test]
fn long_ranges_equal_plain_algebra() {
    for graph in [path(150), tangled(80)] {
        for kernel in [
            matern(2.0, 1000.0),
            matern(3.0, 400.0),
            matern(0.5, 1000.0),
            combinatorial(diffusion(300.0)),
        ] {
            check(&graph, &kernel, &[Solver::Columns]);
        }
    }
}

#[test]
fn shared_work_changes_no_block() {
    for graph in [roads(18, true), tangled(230)] {
        let (observed, precisions) = labels(&graph, 9);
        let further = Vec::from_iter(
            (0..graph.node_count())
                .filter(|node| !observed.contains(node))
                .take(20),
        );
        let kernels = [
            diffusion(1.0),
            local(matern(0.5, 6.0)),
            matern(2.0, 40.0),
            combinatorial(matern(1.0, 9.0)),
            diffusion(20.0),
        ];
        let workload = exactly(Workload::likelihood(0.01));
        let blocks = |memory: f64, order: &[Kernel]| {
            let domain = Domain::new(&graph, Solver::Columns)
                .unwrap()
                .with_memory(memory);
            let at = domain.labelled(&observed).unwrap();
            let block = |kernel| {
                at.prior(kernel, &workload, &mut rng(1))
                    .unwrap()
                    .block(&observed)
                    .unwrap()
            };
            Vec::from_iter(order.iter().map(block))
        };
        // With little memory the recurrences start again, or are not kept at all.
        let (kept, mut backwards) = (blocks(1e9, &kernels), kernels);
        backwards.reverse();
        assert!(blocks(1e9, &backwards).iter().rev().eq(&kept));
        assert!(blocks(9e5, &kernels) == kept);
        let domain = Domain::new(&graph, Solver::Columns).unwrap();
        let all = domain
            .labelled(&observed)
            .unwrap()
            .extended(&further)
            .unwrap();
        // What a search has kept spares work, and changes no bit.
        let searched = domain.labelled(&observed).unwrap();
        for kernel in &kernels {
            searched.prior(kernel, &workload, &mut rng(1)).unwrap();
        }
        let after = searched
            .extended(&further)
            .unwrap()
            .blocks(&kernels, &workload);
        assert!(after.unwrap() == all.blocks(&kernels, &workload).unwrap());
        for ((kernel, found), kept) in kernels
            .iter()
            .zip(all.blocks(&kernels, &workload).unwrap())
            .zip(&kept)
        {
            let plain = Plain::new(&graph, kernel, &observed, &observed, &precisions);
            assert_close(&found, &plain.block(all.nodes()), 1e-8, &kernel.to_string());
            assert_close(kept, &plain.block(&observed), 1e-8, &kernel.to_string());
        }
    }
}

#[test]
fn sampled_prior_variances_have_honest_errors_and_leave_the_means() {
    let graph = tangled(400);
    let (observed, precisions) = (labels(&graph, 7).0, [20.0; 64]);
    let y = Mat::from_fn(observed.len(), 1, |i, _| (observed[i] as f64 / 30.0).sin());
    for kernel in [matern(1.0, 4.0), local(combinatorial(matern(1.5, 2.0)))] {
        let plain = Plain::new(&graph, &kernel, &observed, &observed, &precisions);
        let means = &plain.cross * (&plain.inverse * &y);
        for solver in [Solver::Columns, Solver::Iterative] {
            let domain = Domain::new(&graph, solver).unwrap();
            let at = domain.labelled(&observed).unwrap();
            let (mut scores, mut mean_scores) = (Vec::new(), Vec::new());
            for seed in 0..6 {
                let prior = at
                    .prior(&kernel, &Workload::predictions(0.05), &mut rng(seed))
                    .unwrap();
                assert!(prior.variances().is_none(), "they are sampled");
                let posterior = prior.posterior_with(&observed, &precisions).unwrap();
                let found = posterior.variances(0.2, &mut rng(seed + 100)).unwrap();
                let truth = diagonal(&plain.posterior);
                for (i, &error) in found.posterior_std_error.iter().enumerate() {
                    let gap = found.posterior[i] - truth[(i, 0)];
                    assert!(
                        error > 0.0 || gap.abs() < 1e-3 * truth[(i, 0)],
                        "{kernel}: node {i}"
                    );
                    scores.extend((error > 0.0).then(|| (gap / error).powi(2)));
                }
                mean_scores.push(
                    ((mean(&found.posterior) - truth.sum() / 443.0) / found.mean_std_error).powi(2),
                );
                // What the errors of the scales add to the squared error is a small share of it.
                let excess = (posterior.means(y.as_ref()).unwrap() - &means).squared_norm_l2();
                assert!(
                    excess < 0.01 * truth.sum(),
                    "{solver:?}, {kernel}: {excess}"
                );
            }
            let (spread, of_mean) = (mean(&scores).sqrt(), mean(&mean_scores).sqrt());
            assert!(
                (0.8..1.3).contains(&spread) && of_mean < 2.5,
                "{solver:?}, {kernel}: {spread}, {of_mean}"
            );
        }
    }
}

#[test]
fn the_columns_keep_their_digits_at_a_tiny_noise() {
    let (graph, kernel) = (path(120), diffusion(6.0));
    let counts = Vec::from_iter((0..120).map(|i| u32::from(i % 3 == 0)));
    let [dense, columns] = [Solver::Dense, Solver::Columns]
        .map(|solver| variances(&graph, &kernel, &counts, 1e-10, solver).unwrap());
    for (dense, columns) in dense.posterior.iter().zip(columns.posterior) {
        assert!(
            (columns / dense - 1.0).abs() < 2e-3,
            "{columns} and {dense}"
        );
    }
}

/// The sparse solver stops at ℓ = 366.35 for this smoothness. No variance changes faster than ℓ⁻⁴.
#[test]
fn variances_and_suggestions_are_exact_beyond_the_sparse_solver() {
    let graph = roads(32, false);
    let counts = Vec::from_iter((0..1024).map(|i| u32::from(i % 101 == 0)));
    let with = |solver, lengthscale| {
        let (domain, kernel) = (
            Domain::new(&graph, solver).unwrap(),
            matern(2.0, lengthscale),
        );
        domain.variances_and_suggestions(&kernel, &counts, noise(0.1), 0.05, (3, None), &mut rng(1))
    };
    assert!(matches!(
        with(Solver::Sparse, 366.4),
        Err(ExactError::RangeTooLong { .. })
    ));
    let (below, above) = (
        with(Solver::Sparse, 366.3).unwrap(),
        with(Solver::Auto, 366.4).unwrap(),
    );
    assert_eq!(
        (above.0.solver, above.0.mean_std_error),
        (Solver::Columns, 0.0)
    );
    for (below, above) in below.0.posterior.iter().zip(&above.0.posterior) {
        assert!((above / below - 1.0).abs() < 2e-3, "{below} and {above}");
    }
    for (below, above) in below.1.iter().zip(&above.1) {
        assert!((above.error_after / below.error_after - 1.0).abs() < 1e-3);
    }
}

/// So many nodes make shifted factors cheaper than a solve for each node.
#[test]
fn shifted_factors_give_the_prior_variances() {
    let (graph, nodes) = (path(3000), Vec::from_iter((0..3000).step_by(400)));
    for kernel in [matern(2.0, 700.0), combinatorial(matern(3.0, 100.0))] {
        let domain = Domain::new(&graph, Solver::Columns).unwrap();
        let at = domain.labelled(&nodes).unwrap();
        let prior = at
            .prior(&kernel, &exactly(Workload::predictions(0.1)), &mut rng(1))
            .unwrap();
        let variances = prior.variances().unwrap();
        let found = column(&Vec::from_iter(nodes.iter().map(|&node| variances[node])));
        assert_close(
            &found,
            &diagonal(&prior.block(&nodes).unwrap()),
            1e-6,
            &kernel.to_string(),
        );
    }
}

#[test]
fn the_choice_follows_the_labels_as_well_as_the_graph() {
    let (grid, line) = (roads(60, false), path(20_000));
    let random = Ensemble::regular(6)
        .unwrap()
        .sample(8000, &mut rng(1))
        .unwrap();
    let choice = |graph: &Graph, labels: usize, kernel: Kernel| {
        let domain = Domain::new(graph, Solver::Auto).unwrap();
        let nodes = Vec::from_iter((0..labels).map(|k| k * graph.node_count() / labels));
        domain
            .labelled(&nodes)
            .unwrap()
            .cost(&kernel, &Workload::likelihood(0.01))
            .unwrap()
    };
    assert_eq!(choice(&grid, 3000, matern(2.0, 5.0)).0, Solver::Sparse);
    for (graph, labels, kernel) in [
        (&grid, 50, diffusion(50.0)),
        (&line, 40, matern(2.0, 1000.0)),
        (&line, 40, local(diffusion(1000.0))),
        (&random, 300, local(combinatorial(matern(0.5, 1000.0)))),
    ] {
        let (solver, cost) = choice(graph, labels, kernel);
        assert!(
            solver == Solver::Columns && cost.seconds < 0.1,
            "{kernel}: {solver:?}, {cost:?}"
        );
    }
}

/// No Matérn factor preconditions so smooth a kernel at so low a noise, and the cost must say so.
#[test]
fn many_precise_labels_of_a_smooth_kernel_are_priced_as_costly() {
    let (graph, nodes) = (path(20_000), Vec::from_iter((0..20_000).step_by(2)));
    let domain = Domain::new(&graph, Solver::Auto).unwrap();
    let at = domain.labelled(&nodes).unwrap();
    let seconds = |noise| {
        at.cost(&diffusion(800.0), &Workload::predictions(noise))
            .unwrap()
            .1
            .seconds
    };
    assert!(seconds(1e-8) > 60.0);
}

#[test]
fn threads_change_no_bit() {
    let graph = roads(40, true);
    let (observed, precisions) = labels(&graph, 40);
    let run = |threads: usize, solver, kernel: Kernel| {
        let work = || {
            let domain = Domain::new(&graph, solver).unwrap();
            let at = domain.labelled(&observed).unwrap();
            let prior = at
                .prior(&kernel, &Workload::predictions(0.01), &mut rng(1))
                .unwrap();
            let posterior = prior.posterior_with(&observed, &precisions).unwrap();
            let found = posterior.variances(0.3, &mut rng(2)).unwrap();
            (
                posterior
                    .suggest(2, None, 0.1, &found, &mut rng(3))
                    .unwrap(),
                found,
            )
        };
        Context::default().with_threads(threads).run(work).unwrap()
    };
    for (solver, kernel) in [
        (Solver::Sparse, matern(2.0, 5.0)),
        (Solver::Columns, local(diffusion(4.0))),
        (Solver::Iterative, walk(4)),
    ] {
        assert!(
            run(1, solver, kernel) == run(3, solver, kernel),
            "{solver:?}"
        );
    }
}

#[test]
fn a_prior_for_the_likelihood_knows_only_the_labelled_nodes() {
    let graph = path(9);
    let domain = Domain::new(&graph, Solver::Auto).unwrap();
    assert!(
        domain.labelled(&[]).is_err()
            && domain.labelled(&[1, 1]).is_err()
            && domain.labelled(&[9]).is_err()
    );
    let at = domain.labelled(&[5, 2]).unwrap();
    let prior = at
        .prior(&walk(2), &Workload::likelihood(0.1), &mut rng(1))
        .unwrap();
    assert!(prior.posterior_with(&[3], &[1.0]).is_err() && prior.variances().is_none());
    for precision in [0.0, -1.0, f64::INFINITY, f64::NAN] {
        assert!(prior.posterior_with(&[2], &[precision]).is_err());
    }
    let posterior = prior.posterior_with(&[2], &[1.0]).unwrap();
    assert!(posterior.means(Mat::zeros(1, 1).as_ref()).is_err());
    assert!(posterior.variances(0.1, &mut rng(1)).is_err());
}
