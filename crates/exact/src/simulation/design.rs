//! The law of the counts: how many examples each node gets.

use gpcurves_model::{Nu, Sampling};
use rand::{Rng, RngExt};
use rand_distr::{Binomial, Exp1};

/// Below this mean number of examples on the whole graph, larger totals are drawn more often.
const FEW: f64 = 1.0;
/// Those draws have one example, and a Poisson number of further ones with this mean.
const FURTHER: f64 = 0.7;

/// Counts less likely than this, relative to the commonest one, are left out of sums. A count of
/// zero never is, since its error can be 1e16 times larger than the others.
const NEGLIGIBLE: f64 = 1e-17;
/// Beyond this mean count, not even an empty node can matter.
pub(super) const CROWDED: f64 = 60.0;
/// Above this ν, distinct sampling leaves about as few nodes empty as fixed sampling above ν = 2.
const MOSTLY_OBSERVED: f64 = 0.85;

/// A distribution of counts.
pub(super) struct CountLaw {
    /// The probability of no example.
    pub empty: f64,
    /// The other counts and their probabilities.
    pub occupied: Vec<(f64, f64)>,
}

struct Means<'a, T, F>(&'a CountLaw, &'a [T], F);

impl<T, F: Fn(&T, f64) -> f64> pulp::WithSimd for Means<'_, T, F> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Vec<f64> {
        let Self(law, items, value) = self;
        let mut sums = vec![0.0; items.len()];
        for &(n, chance) in law.occupied.iter().chain([&(0.0, law.empty)]) {
            for (sum, item) in sums.iter_mut().zip(items) {
                *sum += chance * value(item, n);
            }
        }
        sums
    }
}

impl CountLaw {
    /// From P(0), a commonest count, and P(n + 1)/P(n).
    fn new(empty: f64, mode: usize, ratio: &dyn Fn(f64) -> f64) -> Self {
        let mode = mode.max(1) as f64;
        let walk = |next: &dyn Fn(f64, f64) -> (f64, f64)| -> Vec<(f64, f64)> {
            std::iter::successors(Some((mode, 1.0)), |&(n, p)| Some(next(n, p)))
                .take_while(|&(n, p)| n >= 1.0 && p > NEGLIGIBLE)
                .collect()
        };
        let mut occupied = walk(&|n, p| (n + 1.0, p * ratio(n)));
        occupied.extend(&walk(&|n, p| (n - 1.0, p / ratio(n - 1.0)))[1..]);
        let total: f64 = occupied.iter().map(|term| term.1).sum();
        occupied
            .iter_mut()
            .for_each(|term| term.1 *= (1.0 - empty) / total);
        Self { empty, occupied }
    }

    fn poisson(mean: f64) -> Self {
        Self::new((-mean).exp(), mean as usize, &|n| mean / (n + 1.0))
    }

    /// The count at one of `nodes` nodes when `total` examples fall at random.
    fn binomial(total: usize, nodes: usize) -> Self {
        let (trials, odds) = (total as f64, 1.0 / (nodes as f64 - 1.0));
        if nodes == 1 {
            return Self {
                empty: f64::from(total == 0),
                occupied: vec![(trials, 1.0)],
            };
        }
        let empty = (trials * (-1.0 / nodes as f64).ln_1p()).exp();
        Self::new(empty, total / nodes, &|n| (trials - n) / (n + 1.0) * odds)
    }

    fn bernoulli(chance: f64) -> Self {
        Self {
            empty: 1.0 - chance,
            occupied: vec![(1.0, chance)],
        }
    }

    pub fn mean(&self, value: impl Fn(f64) -> f64) -> f64 {
        self.empty * value(0.0)
            + self
                .occupied
                .iter()
                .map(|&(n, p)| p * value(n))
                .sum::<f64>()
    }

    /// The [`mean`](Self::mean) for each of `items`. Their sums run side by side, in vector lanes.
    pub fn means<T>(&self, items: &[T], value: impl Fn(&T, f64) -> f64) -> Vec<f64> {
        pulp::Arch::new().dispatch(Means(self, items, value))
    }

    /// A count, given that it is not zero.
    pub fn draw_occupied(&self, rng: &mut dyn Rng) -> u32 {
        let mut rest = rng.random::<f64>() * (1.0 - self.empty);
        let found = self.occupied.iter().find(|term| {
            rest -= term.1;
            rest < 0.0
        });
        found.unwrap_or(&self.occupied[0]).0 as u32
    }
}

/// A way to see rare empty nodes when the total N is fixed.
///
/// Add `extra` examples. At a node that then has exactly `extra`, the other nodes share N, just
/// as they do around an empty node of the true design. So that node's held-out error is a sample
/// of an empty node's error.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub extra: u32,
    /// The probability that a node has exactly `extra` examples after the shift.
    pub chance: f64,
}

/// The law of a data set on a whole graph.
pub(super) struct Design {
    pub sampling: Sampling,
    pub nodes: usize,
    /// N, where it is fixed.
    pub total: usize,
    /// The mean count.
    pub rate: f64,
    /// The law of one node's count.
    pub own: CountLaw,
    /// The nearest law under which counts are independent.
    pub independent: CountLaw,
    pub shift: Option<Shift>,
    /// Each task beside the target, and the law of its counts.
    pub others: Vec<(usize, Self)>,
}

impl Design {
    pub fn new(sampling: Sampling, nu: Nu, nodes: usize) -> Self {
        let total = nu.total(nodes);
        let rate = match sampling {
            Sampling::Poisson => nu.get(),
            Sampling::Distinct => (total as f64 / nodes as f64).min(1.0),
            _ => total as f64 / nodes as f64,
        };
        let (own, independent) = match sampling {
            Sampling::Fixed => (CountLaw::binomial(total, nodes), CountLaw::poisson(rate)),
            Sampling::Distinct => (CountLaw::bernoulli(rate), CountLaw::bernoulli(rate)),
            _ => (CountLaw::poisson(rate), CountLaw::poisson(rate)),
        };
        let shift = match sampling {
            Sampling::Fixed if nodes > 1 && (2.0..CROWDED).contains(&rate) => {
                let shifted = CountLaw::binomial(total + rate as usize, nodes);
                Some((rate as u32, shifted.mean(|n| f64::from(n == rate.floor()))))
            }
            Sampling::Distinct if rate > MOSTLY_OBSERVED && total < nodes => {
                Some((1, (total + 1) as f64 / nodes as f64))
            }
            _ => None,
        };
        Self {
            sampling,
            nodes,
            total,
            rate,
            own,
            independent,
            shift: shift.map(|(extra, chance)| Shift { extra, chance }),
            others: Vec::new(),
        }
    }

    pub fn is_poisson(&self) -> bool {
        self.sampling == Sampling::Poisson
    }

    /// One data set.
    pub fn draw(&self, rng: &mut dyn Rng) -> Vec<u32> {
        let mut counts = vec![0; self.nodes];
        if self.is_poisson() {
            for count in &mut counts {
                if rng.random::<f64>() >= self.own.empty {
                    *count = self.own.draw_occupied(rng);
                }
            }
        } else {
            self.scatter(self.total, &mut counts, None, rng);
        }
        counts
    }

    /// Whether a whole graph seldom has two examples, so that data sets are drawn with weights.
    pub fn is_weighted(&self) -> bool {
        self.is_poisson() && self.rate * (self.nodes as f64) < FEW
    }

    /// A data set and its weight, which has the mean 1.
    ///
    /// If a whole graph seldom has two examples, a run could miss that case and show no scatter.
    /// Then half of the data sets get a larger total, and the weights undo that.
    pub fn draw_weighted(&self, rng: &mut dyn Rng) -> (Vec<u32>, f64) {
        let mean = self.rate * self.nodes as f64;
        if !self.is_weighted() {
            return (self.draw(rng), 1.0);
        }
        // The arrivals of a Poisson process of unit rate, up to the chosen mean.
        let (mut total, horizon) = if rng.random() {
            (1, FURTHER)
        } else {
            (0, mean)
        };
        let mut time = rng.sample::<f64, _>(Exp1);
        while time < horizon {
            (total, time) = (total + 1, time + rng.sample::<f64, _>(Exp1));
        }
        let mut counts = vec![0; self.nodes];
        self.scatter(total, &mut counts, None, rng);
        let total = total as f64;
        let ratio = (mean - FURTHER).exp() * (FURTHER / mean).powf(total) * total / FURTHER;
        (counts, 2.0 / (1.0 + ratio))
    }

    /// Turns a data set into one drawn under the condition that `node` is empty.
    pub fn vacate(&self, node: usize, counts: &mut [u32], rng: &mut dyn Rng) {
        let evicted = std::mem::take(&mut counts[node]);
        if !self.is_poisson() {
            self.scatter(evicted as usize, counts, Some(node), rng);
        }
    }

    /// Turns a data set into one drawn under the condition that `node` is `observed`, or is not.
    pub fn condition(&self, node: usize, observed: bool, counts: &mut [u32], rng: &mut dyn Rng) {
        let count = if observed {
            self.own.draw_occupied(rng)
        } else {
            0
        };
        if !self.is_poisson() {
            counts.fill(0);
            self.scatter(self.total - count as usize, counts, Some(node), rng);
        }
        counts[node] = count;
    }

    /// Adds `examples` at random, anywhere but at `barred`.
    pub fn scatter(
        &self,
        mut examples: usize,
        counts: &mut [u32],
        barred: Option<usize>,
        rng: &mut dyn Rng,
    ) {
        let distinct = self.sampling == Sampling::Distinct;
        let mut open: Vec<usize> = (0..counts.len())
            .filter(|&node| Some(node) != barred && !(distinct && counts[node] > 0))
            .collect();
        if distinct {
            for _ in 0..examples {
                counts[open.swap_remove(rng.random_range(0..open.len()))] = 1;
            }
        } else if examples <= 16 * open.len() {
            (0..examples).for_each(|_| counts[open[rng.random_range(0..open.len())]] += 1);
        } else {
            for (rank, &node) in open.iter().enumerate() {
                let share = 1.0 / (open.len() - rank) as f64;
                let law = Binomial::new(examples as u64, share).expect("a share is a probability");
                let taken = rng.sample(law);
                counts[node] += taken as u32;
                examples -= taken as usize;
            }
        }
    }

    /// The probability that `size` nodes have some particular counts, which sum to `sum`, over
    /// its value under the independent law.
    pub fn likelihood_ratio(&self, size: usize, sum: usize) -> f64 {
        match self.sampling {
            Sampling::Fixed if sum > self.total => 0.0,
            Sampling::Fixed => {
                let total = self.total as f64;
                let falling: f64 = (0..sum).map(|j| (-(j as f64) / total).ln_1p()).sum();
                let elsewhere = (total - sum as f64) * (-(size as f64) / self.nodes as f64).ln_1p();
                (falling + elsewhere + size as f64 * self.rate).exp()
            }
            Sampling::Distinct => {
                let independent =
                    self.rate.powi(sum as i32) * (1.0 - self.rate).powi((size - sum) as i32);
                pattern_chance(size, sum, self.nodes, self.total) / independent
            }
            _ => 1.0,
        }
    }
}

/// The probability that a uniformly random set of `chosen` nodes among `nodes` meets `size` given
/// nodes in one particular subset of `inside` nodes.
pub(super) fn pattern_chance(size: usize, inside: usize, nodes: usize, chosen: usize) -> f64 {
    let ways = |j: usize| match j.checked_sub(inside) {
        None => chosen.saturating_sub(j),
        Some(outside) => (nodes - chosen).saturating_sub(outside),
    };
    (0..size)
        .map(|j| ways(j) as f64 / (nodes - j) as f64)
        .product()
}

/// `sum` − `mean`, or 0 if that is only rounding, which a regression must not take for a signal.
pub(super) fn deviation(sum: f64, mean: f64) -> f64 {
    let gap = sum - mean;
    if gap.abs() > 1e-11 * mean { gap } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn laws_have_the_right_moments() {
        for mean in [1e-3, 0.7, 1.0, 9.5, 1e4] {
            let fixed = CountLaw::binomial((mean * 1e3) as usize, 1000);
            for (law, variance) in [(CountLaw::poisson(mean), mean), (fixed, mean * 0.999)] {
                assert!((law.mean(|n| n) / mean - 1.0).abs() < 1e-10);
                assert!((law.mean(|n| (n - mean).powi(2)) / variance - 1.0).abs() < 1e-10);
            }
        }
    }
}
