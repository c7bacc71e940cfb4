//! Discrete laws, sampled by inverting their distribution function.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

/// A law on 0, 1, 2, …. Sampling is monotone in its uniform number, which preserves strata.
#[derive(Clone, Debug, Default)]
struct Law {
    /// The largest uniform number that gives each outcome.
    limits: Vec<u64>,
    /// The first outcome of each equal slice of the uniform numbers.
    guide: Vec<u32>,
    shift: u32,
}

impl Law {
    /// Replaces the law by one proportional to `weights`, reusing its memory.
    pub fn set(&mut self, weights: impl Iterator<Item = f64> + Clone) {
        let scale = u64::MAX as f64 / weights.clone().sum::<f64>();
        let mut sum = 0.0;
        self.limits.clear();
        self.limits.extend(weights.map(|weight| {
            sum += weight;
            (sum * scale) as u64
        }));
        if let Some(last) = self.limits.last_mut() {
            *last = u64::MAX;
        }
        let slices = (4 * self.limits.len()).next_power_of_two().max(64);
        self.shift = 64 - slices.ilog2();
        self.guide.clear();
        self.guide.resize(slices + 1, 0);
        for (outcome, limit) in (1..).zip(&self.limits) {
            self.guide[(limit >> self.shift) as usize + 1] = outcome;
        }
        let mut first = 0;
        for entry in &mut self.guide {
            first = first.max(*entry);
            *entry = first;
        }
    }

    /// The outcome at the quantile `uniform` / 2⁶⁴.
    #[inline(always)]
    pub fn at(&self, uniform: u64) -> usize {
        let mut outcome = self.guide[(uniform >> self.shift) as usize] as usize;
        outcome += usize::from(self.limits[outcome] < uniform);
        while self.limits[outcome] < uniform {
            outcome += 1;
        }
        outcome
    }
}

/// A true law, and one tilted toward the outcomes that matter most.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tilted {
    laws: [Law; 2],
    /// Each outcome's value, and its tilted probability over its true one.
    outcomes: Vec<(u32, f64)>,
}

impl Tilted {
    /// From each outcome's value, true weight and importance.
    pub fn new(outcomes: &[(u32, f64, f64)]) -> Self {
        let mut tilted = Self::default();
        tilted.set(outcomes);
        tilted
    }

    pub fn set(&mut self, outcomes: &[(u32, f64, f64)]) {
        let plain = outcomes.iter().map(|o| o.1);
        let tilted = outcomes.iter().map(|o| o.1 * o.2);
        let scale = plain.clone().sum::<f64>() / tilted.clone().sum::<f64>();
        self.laws[0].set(plain);
        self.laws[1].set(tilted);
        self.outcomes.clear();
        self.outcomes
            .extend(outcomes.iter().map(|o| (o.0, o.2 * scale)));
    }

    pub fn is_constant(&self) -> bool {
        self.outcomes.len() == 1
    }

    /// A value from the true or the tilted law, with its ratio of probabilities.
    #[inline(always)]
    pub fn at(&self, tilted: bool, uniform: u64) -> (u32, f64) {
        self.outcomes[self.laws[usize::from(tilted)].at(uniform)]
    }

    /// One value from each of `count` equal slices of the true law, in random order.
    pub fn stratified(&self, count: usize, rng: &mut dyn Rng) -> Vec<u32> {
        let step = u64::MAX / count as u64;
        let offset = rng.random_range(0..step);
        let value = |k| self.at(false, offset + k * step).0;
        let mut values: Vec<u32> = (0..count as u64).map(value).collect();
        values.shuffle(rng);
        values
    }
}

/// The probability of `degree` in a list of (degree, probability).
pub(crate) fn probability(law: &[(usize, f64)], degree: usize) -> f64 {
    law.iter().find(|e| e.0 == degree).map_or(0.0, |e| e.1)
}

/// The weight of a draw from an equal mixture of a true and a tilted law. It is at most 2.
#[inline(always)]
pub(crate) fn mixture_weight(ratio: f64) -> f64 {
    2.0 / (1.0 + ratio)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evenly_spread_numbers_reproduce_the_weights() {
        let weights = [3.0, 0.0, 1e-3, 1e-3, 2e-3, 5.0, 0.0];
        let mut law = Law::default();
        law.set(weights.into_iter());
        let mut seen = [0.0; 7];
        for k in 0..1u64 << 20 {
            seen[law.at((k << 44) + 1)] += 8.004 / f64::from(1 << 20);
        }
        for (seen, weight) in seen.iter().zip(weights) {
            assert!((seen - weight).abs() < 2e-5, "{seen} against {weight}");
        }
    }
}
