//! Propagates on one 3-regular graph with p = 10, ν = 1 and σ² = 0.01, and reports the time.
//!
//! `cargo run --example propagate [NODES]`

use gpcurves_cavity::Propagation;
use gpcurves_graphs::Ensemble;
use gpcurves_model::{Kernel, Noise};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nodes: usize = std::env::args()
        .nth(1)
        .map_or(Ok(100_000), |text| text.parse())?;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let graph = Ensemble::regular(3)?.sample(nodes, &mut rng)?;
    let mut counts = vec![0; nodes];
    for _ in 0..nodes {
        counts[rng.random_range(0..nodes)] += 1;
    }

    let start = Instant::now();
    let propagation = Propagation::new(&graph, &Kernel::random_walk(10, 2.0)?)?;
    let variances = propagation.run(&counts, Noise::new(0.01)?)?;
    let seconds = start.elapsed().as_secs_f64();

    let error = variances.posterior.iter().sum::<f64>() / nodes as f64;
    let (sweeps, converged) = (variances.sweeps, variances.converged);
    let per_edge = 1e6 * seconds / graph.edge_count() as f64;
    println!("mean variance {error:.6} for this data set; {sweeps} sweeps, converged: {converged}");
    println!("{seconds:.1} s, or {per_edge:.1} µs per edge");
    Ok(())
}
