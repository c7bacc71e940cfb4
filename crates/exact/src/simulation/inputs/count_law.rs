//! The law of one node's number of examples.

use rand::{Rng, RngExt};

/// Counts less likely than this, relative to the commonest one, are left out of sums. A count of
/// zero never is, since its error can be 1e16 times larger than the others.
const NEGLIGIBLE: f64 = 1e-17;

/// A distribution of counts.
#[derive(Clone)]
pub(crate) struct CountLaw {
    /// The probability of no example.
    pub empty: f64,
    /// Its logarithm, which does not underflow.
    pub ln_empty: f64,
    /// That of some. Unlike 1 − `empty`, it keeps its digits when it is small.
    pub observed: f64,
    /// The other counts and their probabilities.
    pub occupied: Vec<(f64, f64)>,
}

impl CountLaw {
    /// From ln P(0), a commonest count, and P(n + 1)/P(n).
    fn new(ln_empty: f64, mode: usize, ratio: &dyn Fn(f64) -> f64) -> Self {
        let mode = mode.max(1) as f64;
        let walk = |next: &dyn Fn(f64, f64) -> (f64, f64)| -> Vec<(f64, f64)> {
            std::iter::successors(Some((mode, 1.0)), |&(n, p)| Some(next(n, p)))
                .take_while(|&(n, p)| n >= 1.0 && p > NEGLIGIBLE)
                .collect()
        };
        let mut occupied = walk(&|n, p| (n + 1.0, p * ratio(n)));
        occupied.extend(&walk(&|n, p| (n - 1.0, p / ratio(n - 1.0)))[1..]);
        let (empty, observed) = (ln_empty.exp(), -ln_empty.exp_m1());
        let total: f64 = occupied.iter().map(|term| term.1).sum();
        occupied
            .iter_mut()
            .for_each(|term| term.1 *= observed / total);
        Self {
            empty,
            ln_empty,
            observed,
            occupied,
        }
    }

    pub fn poisson(mean: f64) -> Self {
        Self::new(-mean, mean as usize, &|n| mean / (n + 1.0))
    }

    /// The count at a node that gets each of `total` examples with the probability 1/`nodes`.
    pub fn binomial(total: usize, nodes: f64) -> Self {
        let (trials, odds) = (total as f64, 1.0 / (nodes - 1.0));
        if nodes <= 1.0 {
            return Self {
                empty: f64::from(total == 0),
                ln_empty: f64::from(total == 0).ln(),
                observed: f64::from(total > 0),
                occupied: vec![(trials, f64::from(total > 0))],
            };
        }
        let ln_empty = trials * (-1.0 / nodes).ln_1p();
        Self::new(ln_empty, (trials / nodes) as usize, &|n| {
            (trials - n) / (n + 1.0) * odds
        })
    }

    pub fn bernoulli(chance: f64) -> Self {
        Self {
            empty: 1.0 - chance,
            ln_empty: (-chance).ln_1p(),
            observed: chance,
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

    /// A count, given that it is not zero.
    pub fn draw_occupied(&self, rng: &mut dyn Rng) -> u32 {
        let mut rest = rng.random::<f64>() * self.observed;
        let found = self.occupied.iter().find(|term| {
            rest -= term.1;
            rest < 0.0
        });
        found.unwrap_or(&self.occupied[0]).0 as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn laws_have_the_right_moments() {
        for mean in [1e-3, 0.7, 1.0, 9.5, 1e4] {
            let fixed = CountLaw::binomial((mean * 1e3) as usize, 1e3);
            for (law, variance) in [(CountLaw::poisson(mean), mean), (fixed, mean * 0.999)] {
                assert!((law.mean(|n| n) / mean - 1.0).abs() < 1e-10);
                assert!((law.mean(|n| (n - mean).powi(2)) / variance - 1.0).abs() < 1e-10);
            }
        }
    }
}
