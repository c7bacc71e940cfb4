//! Labels from known kernels and from no kernel, and the score of fits to them.

use crate::support::{Process, normal, observe, seeded};
use gpcurves_fit::{Fit, FitOptions, Labels, Outcome as Check, fit, unwatched};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Laplacian, Normalisation};
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

/// Draws a label for every node, in random order.
pub type Truth = Box<dyn Fn(&mut ChaCha8Rng) -> Vec<(usize, f64)> + Sync>;

/// Functions from kernels of each family, with normal noise.
pub fn known(graph: &Graph) -> Vec<(&'static str, Truth)> {
    let truth = |kernel: Kernel, noise_sd: f64| -> Truth {
        let process = Process::new(graph, &kernel);
        Box::new(move |rng| observe(&process.draw(rng), noise_sd, rng))
    };
    let rough =
        Kernel::matern(1.0, 4.0).and_then(|kernel| kernel.with_laplacian(Laplacian::Combinatorial));
    let local = Kernel::matern(2.0, 6.0)
        .unwrap()
        .with_normalisation(Normalisation::Local);
    vec![
        ("Matérn 1", truth(rough.unwrap(), 0.3)),
        ("Matérn 2", truth(local, 0.2)),
        ("diffusion", truth(Kernel::diffusion(5.0).unwrap(), 0.5)),
        (
            "random walk",
            truth(Kernel::random_walk(10, 2.0).unwrap(), 0.3),
        ),
    ]
}

/// Labels that no model of the family describes.
pub fn wrong(graph: &Graph) -> Vec<(&'static str, Truth)> {
    let truth = |label: fn([f64; 4]) -> f64| -> Truth {
        let [long, short] =
            [8.0, 2.0].map(|range| Process::new(graph, &Kernel::matern(2.0, range).unwrap()));
        Box::new(move |rng| {
            let parts = long.draw(rng).into_iter().zip(short.draw(rng));
            let labels = Vec::from_iter(
                parts.map(|(long, short)| label([long, short, normal(rng), normal(rng)])),
            );
            observe(&labels, 0.0, rng)
        })
    };
    vec![
        (
            "steps",
            truth(|[long, _, z, _]| (2.0 * long).floor() + 0.1 * z),
        ),
        (
            "two ranges",
            truth(|[long, short, z, _]| long + 0.6 * short + 0.1 * z),
        ),
        (
            "uneven noise",
            truth(|[long, short, z, _]| long + 0.3 * (0.5 * short).exp() * z),
        ),
        ("heavy tails", truth(|[long, _, z, w]| long + 0.5 * z * w)),
        (
            "skewed",
            truth(|[long, _, z, _]| (0.7 * long + 0.2 * z).exp()),
        ),
    ]
}

/// How a forecast from a pilot fared, on a function of its own.
pub struct Outcome {
    /// The share of hidden labels in the pilot's 95% intervals.
    pub intervals: f64,
    /// Whether the error of the refit lay in the 90% range.
    pub covered: bool,
    /// ln(forecast/real) for the mean squared error.
    pub ln_ratio: f64,
    /// Whether the pilot's leave-one-out check raised no alarm.
    pub passed: bool,
}

/// One outcome for each seed.
pub fn outcomes(
    graph: &Graph,
    truth: &Truth,
    options: &FitOptions,
    pilot: usize,
    seeds: std::ops::Range<u64>,
) -> Vec<Outcome> {
    let outcome = |seed| {
        let (labels, budget) = (truth(&mut seeded(seed)), options.budgets[0]);
        let [first, second] = [pilot, budget].map(|count| {
            fit(
                graph,
                &Labels::new(labels[..count].iter().copied()),
                options,
                &unwatched,
            )
            .unwrap()
        });
        let mean = |fit: &Fit, score: fn(f64, f64) -> f64| {
            let hidden = labels[budget..]
                .iter()
                .map(|&(node, y)| (y, fit.nodes[node]));
            hidden
                .map(|(y, node)| score(y - node.mean, node.label_sd))
                .sum::<f64>()
                / (labels.len() - budget) as f64
        };
        let (real, forecast) = (
            mean(&second, |residual, _| residual * residual).sqrt(),
            first.budgets[0],
        );
        Outcome {
            intervals: mean(&first, |residual, sd| {
                f64::from(residual.abs() <= 1.96 * sd)
            }),
            covered: (forecast.rmse_low..=forecast.rmse_high).contains(&real),
            ln_ratio: 2.0 * (forecast.rmse / real).ln(),
            passed: first.leave_one_out.outcome != Check::Fails,
        }
    };
    seeds.into_par_iter().map(outcome).collect()
}

/// The mean of `score`, and its standard error.
pub fn mean(outcomes: &[Outcome], score: fn(&Outcome) -> f64) -> (f64, f64) {
    let count = outcomes.len() as f64;
    let mean = outcomes.iter().map(score).sum::<f64>() / count;
    let squares: f64 = outcomes
        .iter()
        .map(|outcome| (score(outcome) - mean).powi(2))
        .sum();
    (mean, (squares / count / (count - 1.0)).sqrt())
}
