//! Two strata for the other tasks' examples, where a run could otherwise miss what rules the error.
//!
//! With few examples, a whole graph seldom has one. With many, it seldom has a node that none of the
//! closely correlated tasks has seen, and at low noise such a node holds much of the error. Either is an
//! event at single nodes, so a sample is a data set with no such node and one with at least one.

use super::design::Design;
use rand::{Rng, RngExt};

/// An event is rare if a whole graph has fewer nodes with it than this, on average.
const RARE: f64 = 1.0;
/// Unseen nodes are left to chance if they add less than this share to the error that remains anyway,
/// or are less likely than this, which even the lowest noise cannot make up for.
const FAINT: f64 = 1e-3;
const NEGLIGIBLE: f64 = 1e-17;

/// Each other task's counts, in the order of [`Design::others`].
pub(super) type Counts = Vec<(usize, Vec<u32>)>;

/// A rare state of one node: that some tasks have no example there, or that they have one.
pub(super) struct RareOthers {
    /// The places of those tasks in [`Design::others`].
    tasks: Vec<usize>,
    /// Whether the rare state is the one with an example.
    pub is_occupied: bool,
    chance: f64,
}

impl RareOthers {
    /// `correlations` are those of the target with each task.
    pub fn find(design: &Design, correlations: &[f64]) -> Option<Self> {
        let is_rare = |chance: f64| chance > NEGLIGIBLE && chance * (design.nodes as f64) < RARE;
        let rate = |places: &[usize]| places.iter().map(|&k| design.others[k].1.rate).sum::<f64>();
        let mut tasks: Vec<usize> = (0..design.others.len()).collect();
        let occupied = -(-rate(&tasks)).exp_m1();
        if is_rare(occupied) {
            return Some(Self {
                tasks,
                is_occupied: true,
                chance: occupied,
            });
        }
        // A node that the k most correlated tasks miss keeps the variance that the next one leaves.
        let unexplained = |&k: &usize| 1.0 - correlations[design.others[k].0].powi(2);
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

    /// The chance that some node is in the rare state.
    pub fn share(&self, nodes: usize) -> f64 {
        -(nodes as f64 * (-self.chance).ln_1p()).exp_m1()
    }

    /// Turns a data set into one given that no node is in the rare state, and one given that some is.
    pub fn split(&self, design: &Design, counts: Counts, rng: &mut dyn Rng) -> [Counts; 2] {
        // The first such node has a geometric law, cut off at the last node.
        let below = rng.random::<f64>() * self.share(design.nodes);
        let first = (((-below).ln_1p() / (-self.chance).ln_1p()) as usize).min(design.nodes - 1);
        let (mut common, mut rare) = (counts.clone(), counts);
        for node in 0..design.nodes {
            self.set(design, node, !self.is_occupied, &mut common, rng);
            if node < first {
                for &k in &self.tasks {
                    rare[k].1[node] = common[k].1[node];
                }
            }
        }
        self.set(design, first, self.is_occupied, &mut rare, rng);
        [common, rare]
    }

    /// Draws the counts at `node` anew, unless they are `occupied` or not as wanted already.
    fn set(
        &self,
        design: &Design,
        node: usize,
        occupied: bool,
        counts: &mut Counts,
        rng: &mut dyn Rng,
    ) {
        if self.tasks.iter().any(|&k| counts[k].1[node] > 0) == occupied {
            return;
        }
        let mut is_owed = occupied;
        for (place, &k) in self.tasks.iter().enumerate() {
            let own = &design.others[k].1;
            let rest: f64 = self.tasks[place..]
                .iter()
                .map(|&j| design.others[j].1.rate)
                .sum();
            // While no task has an example, one of this and the later ones must.
            let given = if is_owed { -(-rest).exp_m1() } else { 1.0 };
            let has_one = occupied && rng.random::<f64>() * given < -(-own.rate).exp_m1();
            counts[k].1[node] = if has_one {
                own.own.draw_occupied(rng)
            } else {
                0
            };
            is_owed &= !has_one;
        }
    }
}
