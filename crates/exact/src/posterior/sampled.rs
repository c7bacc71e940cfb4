//! The iterative solver's variances, from the errors on random functions.

use super::kernel::{Draws, Lanes, Operator};
use super::solve::{Solution, SparsePosterior, add_noise, preconditioned};
use super::workers::Workers;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// Functions in one pass of conjugate gradients over the graph.
pub(super) const WIDTH: usize = 8;
/// The blocks of vectors that they hold: 5 of state, 3 of the system, 3 of scratch and 2 of data.
const BLOCKS_HELD: usize = 13;

/// The memory of one solve.
pub(super) fn solve_bytes(nodes: usize) -> f64 {
    (BLOCKS_HELD * 8 * WIDTH) as f64 * nodes as f64
}

/// The iterative solver's nodes with their labels.
pub(super) struct Iterative<'a> {
    pub prior: &'a Operator,
    /// It is 0 at a node without a label.
    pub precisions: Vec<f64>,
    /// The posterior of a similar kernel, as a preconditioner.
    pub similar: Option<SparsePosterior<'a>>,
}

impl Iterative<'_> {
    /// A label of precision w stands for w labels of unit variance.
    fn counts<const W: usize>(&self) -> Lanes<W> {
        Lanes::from_fn(self.precisions.len(), |i, _| self.precisions[i])
    }

    /// The error of predicting `f` from the labels `data`, and K⁻¹ `data`.
    pub fn solve<const W: usize>(
        &self,
        f: &Lanes<W>,
        data: &Lanes<W>,
        tolerance: f64,
    ) -> Solution<W> {
        preconditioned(
            self.prior,
            self.similar.as_ref(),
            (&self.counts(), 1.0),
            f,
            data,
            tolerance,
        )
    }

    /// The errors on a block of random functions with noisy labels, and those functions.
    fn solve_random(&self, tolerance: f64, rng: &mut dyn Rng) -> (Solution<WIDTH>, Lanes<WIDTH>) {
        let f = self.prior.draw(Draws::Normal, rng);
        let data = add_noise(&f, &self.counts(), 1.0, Draws::Normal, rng);
        (self.solve(&f, &data, tolerance), f)
    }
}

/// Estimates, each with its standard error.
pub(super) struct Estimates {
    pub nodes: Vec<NodeEstimate>,
    /// The sum of the posterior variances.
    pub sum: (f64, f64),
    pub converged: bool,
}

pub(super) struct NodeEstimate {
    pub prior: (f64, f64),
    pub posterior: (f64, f64),
    /// The mean weight that the blend gave to the known prior variance.
    pub weight_of_prior: f64,
}

/// The variances, from at least so many random `functions`. `known` is the diagonal of C, or is empty.
pub(super) fn estimate(
    system: &Iterative,
    known: &[f64],
    (functions, tolerance): (f64, f64),
    workers: Workers,
    rng: &mut dyn Rng,
) -> Estimates {
    let blocks = (functions as usize).div_ceil(WIDTH);
    let sums = sample(system, known, (blocks, tolerance), workers, rng);
    let samples = sums.totals.len() as f64;
    let node = |(i, sum): (usize, &NodeSums)| {
        let exact = known.get(i).copied();
        let before = exact.unwrap_or((sum.left + sum.explained) / samples);
        let after = (sum.blend / samples).min(before).max(0.0);
        let variance = sum.weights[0] * after.powi(2) + sum.weights[1] * (before - after).powi(2);
        let sampled = (2.0 / samples).sqrt() * after.hypot(before - after);
        NodeEstimate {
            prior: (before, exact.map_or(sampled, |_| 0.0)),
            posterior: (after, (2.0 * variance).sqrt() / samples),
            weight_of_prior: sum.weight_of_prior / samples,
        }
    };
    let mean = sums.totals.iter().sum::<f64>() / samples;
    let scatter: f64 = sums.totals.iter().map(|total| (total - mean).powi(2)).sum();
    Estimates {
        nodes: sums.nodes.iter().enumerate().map(node).collect(),
        sum: (mean, (scatter / (samples * (samples - 1.0))).sqrt()),
        converged: sums.converged,
    }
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
    /// 1 − w.
    weight_of_prior: f64,
}

struct Sums {
    nodes: Vec<NodeSums>,
    /// The blend of each function, summed over the nodes.
    totals: Vec<f64>,
    converged: bool,
}

/// Both e² and C_ii − μ² have mean Σ_ii, and they are independent. Each block blends them with
/// the weights that earlier blocks suggest, which keeps the sum unbiased.
fn sample(
    system: &Iterative,
    known: &[f64],
    (blocks, tolerance): (usize, f64),
    workers: Workers,
    rng: &mut dyn Rng,
) -> Sums {
    let prior = system.prior;
    let mut sums = Sums {
        nodes: vec![NodeSums::default(); prior.nodes()],
        totals: Vec::new(),
        converged: true,
    };
    let seeds = Vec::from_iter((0..blocks).map(|_| rng.next_u64()));
    let solve =
        |block: usize| system.solve_random(tolerance, &mut ChaCha8Rng::seed_from_u64(seeds[block]));
    let add = |_, (solution, f): (Solution<WIDTH>, Lanes<WIDTH>)| {
        let mut totals = [0.0; WIDTH];
        for (i, sum) in sums.nodes.iter_mut().enumerate() {
            let (before, w) = match (known.get(i), sum.explained.hypot(sum.left)) {
                (Some(&before), norm) if norm > 0.0 => (before, (sum.explained / norm).powi(2)),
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
            sum.weight_of_prior += WIDTH as f64 * (1.0 - w);
            sum.weights[0] += WIDTH as f64 * w * w;
            sum.weights[1] += WIDTH as f64 * (1.0 - w).powi(2);
        }
        sums.totals.extend(totals);
        sums.converged &= solution.converged;
    };
    workers.in_order(
        ("sampling variances", blocks),
        solve_bytes(prior.nodes()),
        solve,
        add,
    );
    sums
}
