//! The time of one dense sample at the size of Figure 1, and of the kernel behind it.

use criterion::{Criterion, criterion_main};
use gpcurves_exact::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves_exact::{Simulation, Solver, covariance};
use gpcurves_graphs::Ensemble;
use gpcurves_model::{Budget, CurvePoint, Estimator, Kernel, Noise, Nu, Problem};

const NODES: usize = 500;

fn benches() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let graph = Ensemble::regular(3)
        .unwrap()
        .sample(NODES, &mut rng)
        .unwrap();
    let kernel = Kernel::random_walk(10, 2.0).unwrap();
    criterion.bench_function("dense kernel", |b| b.iter(|| covariance(&graph, &kernel)));

    let simulation = Simulation::new(&Problem::new(graph, kernel), NODES, Solver::Dense).unwrap();
    let noises = [Noise::new(1e-4).unwrap()];
    let mut budget = Budget::new(0.01).unwrap();
    (budget.replicas, budget.samples) = (Some(2), Some(2));
    for nu in [0.1, 1.0, 10.0] {
        let name = format!("dense sample, nu = {nu}");
        let point = CurvePoint::new(Nu::new(nu).unwrap(), &noises);
        let effort = simulation.plan(&point, &budget, &[]).effort;
        criterion.bench_function(&name, |b| {
            b.iter(|| simulation.replica(&point, &effort, &mut rng))
        });
    }
}

criterion_main!(benches);
