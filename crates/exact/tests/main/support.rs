//! A slow and obvious twin of the solvers, and a minimal runner.

use gpcurves_exact::faer::Mat;
use gpcurves_exact::faer::linalg::solvers::Solve;
use gpcurves_exact::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves_exact::{Domain, ExactError, Simulation, Solver, Suggestion, Variances};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{Budget, CurvePoint, Estimator, Kernel, Noise, Nu, Replica, Teacher, Truth};

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn noise(variance: f64) -> Noise {
    Noise::new(variance).unwrap()
}

pub fn point(nu: f64, variance: f64) -> CurvePoint {
    CurvePoint::new(Nu::new(nu).unwrap(), &[noise(variance)])
}

pub fn walk(p: u32) -> Kernel {
    Kernel::random_walk(p, 2.0).unwrap()
}

pub fn graph(nodes: usize, edges: &[(u32, u32)]) -> Graph {
    Graph::from_edges(nodes, edges).unwrap()
}

/// Dense clusters, full of triangles, with a few small components beside the large one.
pub fn loopy(nodes: usize) -> Graph {
    Ensemble::communities(5, 0.7, 3.0)
        .unwrap()
        .sample(nodes, &mut rng(7))
        .unwrap()
}

pub fn teacher(truth: Truth, true_noise: Option<f64>) -> Teacher {
    let mut teacher = Teacher::default();
    (teacher.truth, teacher.noise) = (truth, true_noise);
    teacher
}

pub fn variances(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    variance: f64,
    solver: Solver,
) -> Result<Variances, ExactError> {
    Domain::new(graph, solver)?.variances(kernel, counts, noise(variance), 0.05, &mut rng(3))
}

pub fn suggestions(
    graph: &Graph,
    kernel: &Kernel,
    (counts, variance): (&[u32], f64),
    wanted: (usize, Option<&[usize]>),
    solver: Solver,
) -> Vec<Suggestion> {
    let domain = Domain::new(graph, solver).unwrap();
    domain
        .variances_and_suggestions(kernel, counts, noise(variance), 0.1, wanted, &mut rng(4))
        .unwrap()
        .1
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// diag[(I − ΣW) C* (I − ΣW)ᵀ + (σ*²/σ²) Σ W Σ], with Σ = (I + C W)⁻¹ C.
pub fn plain_errors(
    student: &Mat<f64>,
    truth: &Mat<f64>,
    counts: &[u32],
    (assumed, actual): (f64, f64),
) -> Vec<f64> {
    let size = counts.len();
    let identity = Mat::<f64>::identity(size, size);
    let w = Mat::from_fn(size, size, |i, j| {
        f64::from(counts[i]) * f64::from(i == j) / assumed
    });
    let posterior = (&identity + student * &w).partial_piv_lu().solve(student);
    let gain = &posterior * &w;
    let missed = identity - &gain;
    let (signal, noise) = (&missed * truth * missed.transpose(), gain * posterior);
    (0..size)
        .map(|i| signal[(i, i)] + actual / assumed * noise[(i, i)])
        .collect()
}

pub fn samples(count: u64) -> Budget {
    let mut budget = Budget::new(0.01).unwrap();
    (budget.samples, budget.replicas) = (Some(count), Some(64));
    budget
}

pub struct Estimate {
    pub error: f64,
    pub std_error: f64,
    pub replicas: Vec<Replica>,
}

impl Estimate {
    /// Requires the truth within 4.2 standard errors, and an error bar narrow enough to matter.
    #[track_caller]
    pub fn assert_near(&self, truth: f64, widest: f64, case: &str) {
        let Self {
            error, std_error, ..
        } = self;
        let report = format!("{case}: {error:e} ± {std_error:e} against {truth:e}");
        assert!(
            (error - truth).abs() <= 4.2 * std_error + 1e-8 * truth,
            "{report}"
        );
        assert!(*std_error <= widest * truth, "{report}");
        assert!(
            self.replicas.iter().all(|replica| replica.converged[0]),
            "{report}"
        );
    }
}

pub fn run(
    simulation: &Simulation,
    nu: f64,
    variance: f64,
    budget: &Budget,
    seed: u64,
) -> Estimate {
    let replicas = (simulation.run(&point(nu, variance), budget, &mut rng(seed))).unwrap();
    let errors: Vec<f64> = replicas.iter().map(|replica| replica.errors[0]).collect();
    let error = mean(&errors);
    let squares: Vec<f64> = errors.iter().map(|x| (x - error).powi(2)).collect();
    let std_error = (mean(&squares) / (errors.len() as f64 - 1.0).max(1.0)).sqrt();
    let std_error = std_error.hypot(Replica::unsampled_error(&replicas, 0));
    Estimate {
        error,
        std_error,
        replicas,
    }
}
