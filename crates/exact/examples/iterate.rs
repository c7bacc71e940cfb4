//! Simulates one data set on one 3-regular graph with p = 10, ν = 1 and σ² = 0.01, by the iterative
//! solver, and reports the time. That includes drawing the graph.
//!
//! `cargo run --example iterate [NODES]`

use gpcurves_exact::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves_exact::{Simulation, Solver};
use gpcurves_graphs::Ensemble;
use gpcurves_model::{Budget, CurvePoint, Estimator, Kernel, Noise, Nu, Problem};
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = std::env::args().nth(1);
    let nodes: usize = argument.map_or(Ok(100_000), |text| text.parse())?;
    let problem = Problem::new(Ensemble::regular(3)?, Kernel::random_walk(10, 2.0)?);
    let simulation = Simulation::new(&problem, nodes, Solver::Iterative)?;
    let point = CurvePoint::new(Nu::new(1.0)?, &[Noise::new(0.01)?]);
    let mut budget = Budget::new(0.003)?;
    (budget.replicas, budget.samples) = (Some(2), Some(2));
    let effort = simulation.plan(&point, &budget, &[]).effort;

    let start = Instant::now();
    let replica = simulation.replica(&point, &effort, &mut ChaCha8Rng::seed_from_u64(1))?;
    let seconds = start.elapsed().as_secs_f64();

    let (error, converged) = (replica.errors[0], replica.converged[0]);
    let per_edge = 1e6 * seconds / (1.5 * nodes as f64);
    println!("error {error:.6} for this data set, converged: {converged}");
    println!("{seconds:.1} s, or {per_edge:.1} µs per edge");
    Ok(())
}
