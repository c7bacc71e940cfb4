//! Times each sampler at the size of Figure 1 and at a million nodes.

use gpcurves_graphs::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves_graphs::{Ensemble, EnsembleError};
use std::hint::black_box;
use std::time::Instant;

fn main() -> Result<(), EnsembleError> {
    let blocks = [vec![5.0, 1.0], vec![1.0, 5.0]];
    let ensembles = [
        ("regular-3", Ensemble::regular(3)?),
        ("regular-4", Ensemble::regular(4)?),
        ("regular-10", Ensemble::regular(10)?),
        ("erdos-renyi", Ensemble::erdos_renyi(3.0)?),
        ("power-law", Ensemble::power_law(2.5, 2.0)?),
        (
            "degrees-with-hubs",
            Ensemble::degrees(&[(2, 0.99), (100, 0.01)])?,
        ),
        ("block-model", Ensemble::block_model(&[0.5, 0.5], &blocks)?),
        ("communities", Ensemble::communities(10, 0.8, 3.0)?),
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (nodes, graphs) in [(500, 500), (1_000_000, 1)] {
        for (name, ensemble) in &ensembles {
            let start = Instant::now();
            for _ in 0..graphs {
                black_box(ensemble.sample(nodes, &mut rng)?);
            }
            println!("{name}, {nodes} nodes: {:.2?}", start.elapsed() / graphs);
        }
    }
    Ok(())
}
