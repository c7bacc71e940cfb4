//! Two strata for the other tasks' examples, where a run could otherwise miss what rules the error.
//!
//! With few examples, a whole graph seldom has one. With many, it seldom has a node that none of the
//! closely correlated tasks has seen, and at low noise such a node holds much of the error. Either is an
//! event at single nodes, so a sample is a common and a rare data set, as in [`strata`](super::strata).

use super::inputs::{CountLaw, Inputs};
use super::strata::FEW_EXAMPLES;
use rand::{Rng, RngExt};

/// Unseen nodes are left to chance if they add less than this share to the error that remains anyway,
/// or are less likely than this, which even the lowest noise cannot make up for.
const FAINT: f64 = 1e-3;
const NEGLIGIBLE: f64 = 1e-17;

/// Each other task's counts, in the order of [`Inputs::others`].
pub(super) type Counts = Vec<(usize, Vec<u32>)>;

/// A rare state of one node: that some tasks have no example there, or that they have one.
pub(super) struct RareOthers {
    /// The places of those tasks in [`Inputs::others`].
    tasks: Vec<usize>,
    /// Whether the rare state is the one with an example.
    pub is_occupied: bool,
    chance: f64,
}

impl RareOthers {
    /// `correlations` are those of the target with each task.
    pub fn find(inputs: &Inputs, correlations: &[f64]) -> Option<Self> {
        let is_rare =
            |chance: f64| chance > NEGLIGIBLE && chance * (inputs.nodes as f64) < FEW_EXAMPLES;
        let rate = |places: &[usize]| places.iter().map(|&k| inputs.others[k].1.rate).sum::<f64>();
        let mut tasks: Vec<usize> = (0..inputs.others.len()).collect();
        let occupied = -(-rate(&tasks)).exp_m1();
        if is_rare(occupied) {
            return Some(Self {
                tasks,
                is_occupied: true,
                chance: occupied,
            });
        }
        // A node that the k most correlated tasks miss keeps the variance that the next one leaves.
        let unexplained = |&k: &usize| 1.0 - correlations[inputs.others[k].0].powi(2);
        tasks.sort_by(|a, b| unexplained(a).total_cmp(&unexplained(b)));
        let empty = |k: usize| (-rate(&tasks[..k])).exp();
        let error = |k: usize| empty(k) * tasks.get(k).map_or(1.0, unexplained);
        let count = (1..=tasks.len())
            .filter(|&k| is_rare(empty(k)) && error(k) > FAINT * error(0))
            .max_by(|&a, &b| error(a).total_cmp(&error(b)))?;
        let chance = empty(count);
        tasks.truncate(count);
        Some(Self {
            tasks,
            is_occupied: false,
            chance,
        })
    }

    /// The number of nodes in the rare state.
    fn count(&self, counts: &Counts) -> usize {
        let is_occupied = |node: usize| self.tasks.iter().any(|&k| counts[k].1[node] > 0);
        let nodes = 0..counts[0].1.len();
        nodes
            .filter(|&node| is_occupied(node) == self.is_occupied)
            .count()
    }

    /// A data set with no node in the rare state.
    pub fn draw_common(&self, inputs: &Inputs, rng: &mut dyn Rng) -> Counts {
        loop {
            let counts = draw(inputs, rng);
            if self.count(&counts) == 0 {
                return counts;
            }
        }
    }

    /// A data set with a random node in the rare state, and its weight.
    pub fn draw_rare(&self, inputs: &Inputs, rng: &mut dyn Rng) -> (Counts, f64) {
        let (mut counts, node) = (draw(inputs, rng), rng.random_range(0..inputs.nodes));
        self.tasks.iter().for_each(|&k| counts[k].1[node] = 0);
        if self.is_occupied {
            // The tasks' total is a Poisson count too, and each example goes to one by its rate.
            let rate = |k: usize| inputs.others[k].1.rate;
            let total: f64 = self.tasks.iter().map(|&k| rate(k)).sum();
            for _ in 0..CountLaw::poisson(total).draw_occupied(rng) {
                let mut rest = total * rng.random::<f64>();
                let task = self.tasks.iter().find(|&&k| {
                    rest -= rate(k);
                    rest < 0.0
                });
                counts[*task.unwrap_or(&self.tasks[0])].1[node] += 1;
            }
        }
        let weight = self.chance * inputs.nodes as f64 / self.count(&counts) as f64;
        (counts, weight)
    }
}

/// The other tasks' examples, from their true law.
pub(super) fn draw(inputs: &Inputs, rng: &mut dyn Rng) -> Counts {
    let one = |(task, own): &(usize, Inputs)| (*task, own.draw(rng));
    inputs.others.iter().map(one).collect()
}
