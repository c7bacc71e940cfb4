//! Tests through the public interface.

mod ensembles;
mod graph;

use gpcurves_graphs::rand::{SeedableRng, rngs::ChaCha8Rng};

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}
