//! The cavity crate against dense algebra, the paper's own form, and independent values.

mod curves;
mod dense;
mod forests;
mod given_graphs;
mod limits;
mod paper;
mod spectra;
mod tasks;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}
