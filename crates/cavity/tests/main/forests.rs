//! On forests, and on trees of clusters, propagation is exact.

use crate::dense::{counts, covariance, distance, errors, forest};
use crate::rng;
use gpcurves_cavity::{CavityError, Propagation};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{IsolatedLaplacian, Kernel, Laplacian, Noise, Normalisation};
use rand::RngExt;

fn walk(p: u32, a: f64) -> Kernel {
    Kernel::random_walk(p, a).unwrap()
}

fn noise(variance: f64) -> Noise {
    Noise::new(variance).unwrap()
}

pub fn every_kernel() -> Vec<Kernel> {
    let mut kernels = vec![
        walk(0, 2.0),
        walk(3, 2.0),
        walk(10, 4.0),
        walk(19, 2.0),
        walk(60, 2.0),
        walk(1000, 2.0),
    ];
    let matern = [
        (0.5, 3.0),
        (1.0, 2.0),
        (1.5, 2.0),
        (2.0, 2.0),
        (5.0, 8.0),
        (200.0, 2.0),
    ];
    let others = matern
        .map(|(s, l)| Kernel::matern(s, l))
        .into_iter()
        .chain([0.5, 2.0, 10.0].map(Kernel::diffusion));
    for kernel in others.map(Result::unwrap) {
        kernels.extend([
            kernel,
            kernel.with_laplacian(Laplacian::Combinatorial).unwrap(),
        ]);
    }
    let options = |k: Kernel| {
        [
            k,
            k.with_normalisation(Normalisation::Local),
            k.with_isolated_laplacian(IsolatedLaplacian::Zero),
        ]
    };
    kernels.into_iter().flat_map(options).collect()
}

/// Each shape of [`every_kernel`] once, with the options in turn, and its place in that list.
pub fn every_shape() -> impl Iterator<Item = (u64, Kernel)> {
    (0..)
        .zip(every_kernel())
        .filter(|(place, _)| place % 3 == place / 3 % 3)
}

/// The worst absolute error of the prior and of the posterior, over noise levels from 1e-4 up.
fn worst_miss(graph: &Graph, kernel: &Kernel, cluster: usize, seed: u64) -> f64 {
    let (c, counts) = (
        covariance(graph, kernel),
        counts(graph.node_count(), &mut rng(seed)),
    );
    let propagation = Propagation::new(graph, kernel)
        .unwrap()
        .with_clusters(cluster)
        .unwrap();
    let prior: Vec<f64> = c.diagonal().column_vector().iter().copied().collect();
    let miss = |variance: f64| {
        let found = propagation.run(&counts, noise(variance)).unwrap();
        assert!(found.converged, "{kernel} at {variance}");
        let posterior = errors((&c, variance), (&c, variance), &counts);
        distance(&found.prior, &prior).max(distance(&found.posterior, &posterior))
    };
    [10.0, 0.1, 1e-4].map(miss).into_iter().fold(0.0, f64::max)
}

#[test]
fn the_random_walk_equals_dense_cholesky() {
    for seed in 0..48 {
        let graph =
            Graph::from_weighted_edges(45, &forest(45, seed % 3 == 0, &mut rng(seed))).unwrap();
        let kernel = walk(seed as u32 % 16, [2.0, 2.0, 3.5][seed as usize / 16]);
        let miss = worst_miss(&graph, &kernel, 1, seed);
        assert!(miss < 1e-9, "{kernel}: {miss:e}");
    }
}

#[test]
pub fn every_kernel_and_option_equals_dense_algebra() {
    // The fit of this one has a pair of poles that are all but real.
    let smooth = Kernel::matern(4.9, 8.0);
    for (seed, kernel) in (0..).zip(every_kernel().into_iter().chain(smooth)) {
        let graph =
            Graph::from_weighted_edges(40, &forest(40, seed % 2 == 0, &mut rng(seed))).unwrap();
        let miss = worst_miss(&graph, &kernel, 1, seed);
        assert!(miss < 1e-7, "{kernel}: {miss:e}");
    }
}

#[test]
fn kernels_of_ones_own_equal_dense_algebra() {
    let function = |f: fn(f64) -> f64| Kernel::function("own", f);
    let kernels = [
        Kernel::polynomial(&[2.0]),
        Kernel::polynomial(&[1.0, -1.0]),
        Kernel::polynomial(&[0.0, 0.0, 1.0]),
        Kernel::polynomial(&[1.0, 0.0, -1.0]),
        Kernel::polynomial(&[0.3, 0.1, 1.0, 0.7]),
        Kernel::polynomial(&[0.2, 0.0, -0.5, 0.2, 1.0, 0.1]),
        Kernel::random_walk(6, 1.2),
        Kernel::random_walk(30, 0.9),
        function(|l| (1.0 - l / 2.0).powi(10)),
        function(|l| (-18.0 * l).exp()),
        function(|l| (1.0 + 30.0 * l).powf(-1.5)),
        function(|l| (-20.0 * (l - 0.6).powi(2)).exp()),
        function(|l| (5.0 * l).cos().powi(2)),
        // These are tiny over a range, where only a square keeps its digits.
        Kernel::random_walk(30, 1.5),
        Kernel::random_walk(80, 1.1),
        function(|l| (1.0 - l / 2.0).powi(15)),
        function(|l| (l * (2.0 - l)).powi(5)),
        Kernel::table(
            "own",
            &[(0.0, 1.0), (0.4, 0.2), (1.0, 0.05), (1.5, 0.4), (2.0, 0.1)],
        ),
    ];
    for (seed, kernel) in (0..).zip(kernels.map(Result::unwrap)) {
        let graph =
            Graph::from_weighted_edges(40, &forest(40, seed % 2 == 0, &mut rng(seed))).unwrap();
        let miss = worst_miss(&graph, &kernel, 1, seed);
        assert!(miss < 1e-9, "{kernel}: {miss:e}");
    }
}

#[test]
fn a_tree_of_clusters_equals_dense_algebra() {
    let local = walk(6, 2.0).with_normalisation(Normalisation::Local);
    let combinatorial = Kernel::diffusion(1.0)
        .unwrap()
        .with_laplacian(Laplacian::Combinatorial)
        .unwrap();
    let kernels = [
        walk(1, 2.0),
        walk(10, 2.0),
        local,
        Kernel::matern(2.0, 2.0).unwrap(),
        combinatorial,
    ];
    for (seed, kernel) in (0..).zip(kernels) {
        let (mut rng, size, nodes) = (rng(seed), 5, 48);
        let mut edges = Vec::new();
        for node in 0..nodes {
            edges.extend(
                (node - node % size..node)
                    .filter(|_| rng.random_bool(0.7))
                    .map(|other| (other, node)),
            );
            if node % size == 2 && node > size {
                edges.push((rng.random_range(0..node - 2), node));
            }
        }
        let graph = Graph::from_edges(nodes as usize, &edges).unwrap();
        let miss = worst_miss(&graph, &kernel, size as usize, seed);
        assert!(miss < 1e-7, "{kernel}: {miss:e}");
        if kernel != walk(1, 2.0) {
            assert!(
                worst_miss(&graph, &kernel, 1, seed) > 1e-3,
                "the loops must matter"
            );
        }
    }
}

#[test]
fn a_wrong_model_equals_dense_algebra_and_never_beats_the_teacher() {
    let kernels = every_kernel();
    for (seed, ref student) in every_shape() {
        let mut rng = rng(seed);
        let teacher = &kernels[rng.random_range(0..kernels.len())];
        let union = forest(24, seed % 2 == 0, &mut rng);
        // The two graphs are equal, or each lacks its own share of a forest's edges.
        let mut graph = || {
            let kept = union
                .iter()
                .copied()
                .filter(|_| seed % 5 != 0 || rng.random_bool(0.8));
            Graph::from_weighted_edges(24, &kept.collect::<Vec<_>>()).unwrap()
        };
        let (seen, truth) = (graph(), graph());
        let (c, c_true) = (covariance(&seen, student), covariance(&truth, teacher));
        let counts = counts(24, &mut rng);
        for (believed, actual) in [(0.1, 1e-4), (1e-4, 1e-4), (1e-4, 0.01)] {
            let propagation = Propagation::new(&seen, student).unwrap();
            let propagation = propagation
                .with_teacher(&truth, teacher, noise(actual))
                .unwrap();
            let found = propagation.run(&counts, noise(believed)).unwrap();
            let miss = distance(
                &found.error,
                &errors((&c, believed), (&c_true, actual), &counts),
            );
            // A rough teacher magnifies any error in so smooth a student's kernel ten million times,
            // and the fit's 3e-13 is near the limit of double precision.
            let is_extreme = student.shape() == walk(1000, 2.0).shape() && believed < 0.1;
            let bound = if is_extreme { 1e-5 } else { 1e-7 };
            assert!(
                found.converged && miss < bound,
                "{student} taught by {teacher}: {miss:e}"
            );
            assert!(
                distance(
                    &found.posterior,
                    &errors((&c, believed), (&c, believed), &counts)
                ) < 1e-7
            );
            let best = errors((&c_true, actual), (&c_true, actual), &counts);
            assert!(
                found
                    .error
                    .iter()
                    .zip(best)
                    .all(|(error, best)| *error > best - 1e-7)
            );
        }
    }
}

#[test]
fn a_teacher_equal_to_the_student_gives_the_bayes_error() {
    let graph = Graph::from_weighted_edges(40, &forest(40, true, &mut rng(1))).unwrap();
    let (kernel, counts) = (walk(10, 2.0), counts(40, &mut rng(2)));
    let plain = Propagation::new(&graph, &kernel).unwrap();
    let taught = plain
        .clone()
        .with_teacher(&graph, &kernel, noise(1e-3))
        .unwrap();
    let [plain, taught] = [plain, taught].map(|p| p.run(&counts, noise(1e-3)).unwrap());
    assert!(distance(&plain.posterior, &taught.error) < 1e-10);
}

#[test]
fn a_hub_of_degree_ten_thousand_has_its_closed_form() {
    let edges: Vec<_> = (1..=10_000).map(|leaf| (0, leaf)).collect();
    let graph = Graph::from_edges(10_001, &edges).unwrap();
    let found = Propagation::new(&graph, &walk(10, 2.0))
        .unwrap()
        .run(&vec![0; 10_001], noise(0.1))
        .unwrap();
    // S has the eigenvalues 1 and −1 once each, with half of their weight on the hub, and else 0.
    let kappa = (1.0 + 9_999.0 / 1024.0) / 10_001.0;
    assert!(found.converged && (found.prior[0] * kappa - 0.5).abs() < 1e-10);
}

#[test]
fn threads_do_not_change_the_result() {
    let graph = Ensemble::erdos_renyi(3.0)
        .unwrap()
        .sample(12_000, &mut rng(3))
        .unwrap();
    let counts = counts(12_000, &mut rng(4));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            Propagation::new(&graph, &walk(4, 2.0))
                .unwrap()
                .run(&counts, noise(0.01))
                .unwrap()
        })
    });
    assert!(one.converged && one == three);
}

#[test]
fn an_isolated_node_survives_underflow() {
    let graph = Graph::from_edges(3, &[(0, 1)]).unwrap();
    let kernel = walk(1100, 2.0).with_normalisation(Normalisation::Local);
    let found = Propagation::new(&graph, &kernel)
        .unwrap()
        .run(&[1, 0, 1], noise(0.1))
        .unwrap();
    assert!(distance(&found.posterior, &[1.0 / 11.0; 3]) < 1e-8);
}

#[test]
fn bad_arguments_are_refused() {
    let graph = Graph::from_edges(2, &[(0, 1)]).unwrap();
    let propagation = Propagation::new(&graph, &walk(1, 2.0)).unwrap();
    assert!(matches!(
        propagation.run(&[1], noise(0.1)),
        Err(CavityError::WrongLength { .. })
    ));
    let message = propagation
        .run(&[1, 1], noise(1e-12))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("smallest supported noise is 1e-8"),
        "{message}"
    );
    assert!(propagation.with_clusters(0).is_err());
}
