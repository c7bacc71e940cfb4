//! A problem's tasks, with the target first, and their examples.

use faer::Mat;
use gpcurves_model::Tasks;
use rand::{Rng, RngExt};
use rand_distr::Binomial;

/// Tasks in the order of a pencil's borders: the target, and then the others.
#[derive(Clone, Debug)]
pub(crate) struct OrderedTasks {
    pub model: Tasks,
    /// The model's number of each task.
    pub order: Vec<usize>,
    pub covariance: Mat<f64>,
    pub shares: Vec<f64>,
}

impl OrderedTasks {
    pub fn new(tasks: &Tasks) -> Self {
        let mut order: Vec<usize> = (0..tasks.count()).collect();
        order.swap(0, tasks.target());
        let entry = |s: usize, t: usize| tasks.covariance()[order[s]][order[t]];
        Self {
            model: tasks.clone(),
            covariance: Mat::from_fn(order.len(), order.len(), entry),
            shares: order.iter().map(|&task| tasks.shares()[task]).collect(),
            order,
        }
    }

    pub fn factors(&self) -> Vec<Vec<f64>> {
        let ordered = |factor: &Vec<f64>| self.order.iter().map(|&task| factor[task]).collect();
        self.model.factors().iter().map(ordered).collect()
    }

    /// The variance of the target at a node without edges, as a share of its prior variance, given
    /// the other tasks' examples there; and ln det(I + C W) of those. `gain(t)` is C_tt n_t/σ².
    pub fn alone(&self, gain: impl Fn(usize) -> f64) -> (f64, f64) {
        let count = self.order.len();
        let mut rest: Vec<f64> = (0..count * count)
            .map(|k| self.covariance[(k / count, k % count)])
            .collect();
        let mut determinant = 0.0;
        for task in (1..count).rev() {
            let (above, row) = rest.split_at_mut(task * count);
            let (gain, variance) = (gain(task), row[task].max(0.0));
            determinant += (gain * variance).ln_1p();
            for (own, left) in above.chunks_mut(count).zip(&*row) {
                let factor = left * gain / (1.0 + gain * variance);
                (0..task).for_each(|t| own[t] -= factor * row[t]);
            }
        }
        (rest[0].max(0.0), determinant)
    }
}

/// Deals `total` examples at random, in proportion to `shares`.
pub(crate) fn deal<'a>(
    mut total: u32,
    shares: &'a [f64],
    rng: &'a mut dyn Rng,
) -> impl Iterator<Item = u32> {
    let mut later = 0.0;
    let chance = |share: &f64| {
        later += share;
        share / later
    };
    let chances = Vec::from_iter(shares.iter().rev().map(chance));
    chances.into_iter().rev().map(move |chance| {
        // The chance is undefined only after the last share above 0, which has taken the rest.
        let taken = Binomial::new(total.into(), chance).map_or(0, |law| rng.sample(law) as u32);
        total -= taken;
        taken
    })
}
