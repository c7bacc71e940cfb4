//! Times each sampler at the size of Figure 1 and at a million nodes.

use criterion::Criterion;
use gpcurves_graphs::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves_graphs::{Ensemble, EnsembleError};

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
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for nodes in [500, 1_000_000] {
        for (name, ensemble) in &ensembles {
            criterion.bench_function(&format!("{name}/{nodes}"), |bencher| {
                bencher.iter(|| ensemble.sample(nodes, &mut rng));
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
