//! The iterative solver's variances, from the errors on random functions.

use super::variances::Variances;
use crate::posterior::kernel::{Draws, Lanes, SparsePrior};
use crate::posterior::solve::{Solution, SparsePosterior, add_noise, preconditioned};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

/// Functions in one pass over the graph.
pub(crate) const WIDTH: usize = 8;
/// Nodes, summed over the threads, whose work space may be in memory at once.
const NODES_IN_FLIGHT: usize = 4_000_000;

/// The iterative solver's nodes with their labels, which are the same in every lane.
pub(super) struct Iterative<'a> {
    pub prior: &'a SparsePrior,
    pub counts: Lanes<WIDTH>,
    pub noise: f64,
    /// The posterior of a similar kernel, as a preconditioner.
    pub similar: Option<&'a SparsePosterior<'a>>,
}

impl Iterative<'_> {
    /// The error of predicting `f` from the mean labels `data`, and K⁻¹ `data`.
    pub fn solve(&self, f: &Lanes<WIDTH>, data: &Lanes<WIDTH>, tolerance: f64) -> Solution<WIDTH> {
        preconditioned(
            self.prior,
            self.similar,
            (&self.counts, self.noise),
            f,
            data,
            tolerance,
        )
    }

    /// The errors on a block of random functions with noisy labels, and those functions.
    pub fn solve_random(
        &self,
        tolerance: f64,
        rng: &mut dyn Rng,
    ) -> (Solution<WIDTH>, Lanes<WIDTH>) {
        let f = self.prior.draw(Draws::Normal, rng);
        let data = add_noise(&f, &self.counts, self.noise, Draws::Normal, rng);
        (self.solve(&f, &data, tolerance), f)
    }
}

/// Fills in `found` at the nodes `members`. `kappa_variance` is relative, if κ was estimated.
pub(super) fn estimate(
    system: &Iterative,
    members: &[u32],
    (precision, kappa_variance): (f64, Option<f64>),
    found: &mut Variances,
    rng: &mut dyn Rng,
) {
    let Iterative { prior, counts, .. } = system;
    if let (Some(exact), true) = (&prior.variances, counts.iter().all(|n| n[0] == 0.0)) {
        for (&node, &variance) in members.iter().zip(exact) {
            found.prior[node as usize] = variance;
            found.posterior[node as usize] = variance;
        }
        return;
    }

    let sums = sample(system, precision, rng);
    let samples = sums.totals.len() as f64;
    for (i, (&node, sum)) in members.iter().zip(&sums.nodes).enumerate() {
        let node = node as usize;
        let exact = prior.variances.as_ref().map(|all| all[i]);
        let before = exact.unwrap_or((sum.left + sum.explained) / samples);
        let after = (sum.blend / samples).min(before).max(0.0);
        let variance = sum.weights[0] * after.powi(2) + sum.weights[1] * (before - after).powi(2);
        (found.prior[node], found.posterior[node]) = (before, after);
        found.posterior_std_error[node] = (2.0 * variance).sqrt() / samples;
        if exact.is_none() {
            found.prior_std_error[node] = (2.0 / samples).sqrt() * after.hypot(before - after);
        }
    }
    let mean = sums.totals.iter().sum::<f64>() / samples;
    let scatter: f64 = sums.totals.iter().map(|total| (total - mean).powi(2)).sum();
    let from_kappa = kappa_variance.unwrap_or(0.0) * mean * mean;
    let variance = scatter / (samples * (samples - 1.0)) + from_kappa;
    found.mean_std_error = variance.sqrt() / found.prior.len() as f64;
    found.converged = sums.converged;
}

/// Sums over random functions at one node.
#[derive(Clone, Default)]
struct NodeSums {
    /// The squared error e².
    left: f64,
    /// The squared prediction μ².
    explained: f64,
    /// w e² + (1 − w)(C_ii − μ²).
    blend: f64,
    /// w² and (1 − w)².
    weights: [f64; 2],
}

struct Sums {
    nodes: Vec<NodeSums>,
    /// The blend of each function, summed over the nodes.
    totals: Vec<f64>,
    converged: bool,
}

/// Both e² and C_ii − μ² have mean Σ_ii, and they are independent. Each block blends them with
/// the weights that earlier blocks suggest, which keeps the sum unbiased.
fn sample(system: &Iterative, precision: f64, rng: &mut dyn Rng) -> Sums {
    let (prior, noise) = (system.prior, system.noise);
    let blocks = (2.0 / precision.powi(2) / WIDTH as f64).ceil() as usize;
    let tolerance = 0.01 * precision * noise.min(1.0);
    let mut sums = Sums {
        nodes: vec![NodeSums::default(); prior.nodes()],
        totals: Vec::new(),
        converged: true,
    };
    let solve = |rng: &mut ChaCha8Rng| system.solve_random(tolerance, rng);
    let mut streams: Vec<ChaCha8Rng> = (0..blocks).map(|_| ChaCha8Rng::from_rng(rng)).collect();
    for streams in streams.chunks_mut(in_flight(prior.nodes())) {
        for (solution, f) in streams.par_iter_mut().map(solve).collect::<Vec<_>>() {
            let mut totals = [0.0; WIDTH];
            for (i, sum) in sums.nodes.iter_mut().enumerate() {
                let (before, w) = match (&prior.variances, sum.explained.hypot(sum.left)) {
                    (Some(exact), norm) if norm > 0.0 => (exact[i], (sum.explained / norm).powi(2)),
                    _ => (0.0, 1.0),
                };
                for (lane, total) in totals.iter_mut().enumerate() {
                    let error = solution.error[i][lane];
                    let (left, explained) = (error * error, (f[i][lane] - error).powi(2));
                    let blend = w * left + (1.0 - w) * (before - explained);
                    sum.left += left;
                    sum.explained += explained;
                    sum.blend += blend;
                    *total += blend;
                }
                sum.weights[0] += WIDTH as f64 * w * w;
                sum.weights[1] += WIDTH as f64 * (1.0 - w).powi(2);
            }
            sums.totals.extend(totals);
            sums.converged &= solution.converged;
        }
    }
    sums
}

/// The number of blocks to solve at once.
pub(crate) fn in_flight(nodes: usize) -> usize {
    (NODES_IN_FLIGHT / nodes).clamp(1, 4 * rayon::current_num_threads())
}
