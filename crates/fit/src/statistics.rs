//! Summaries of samples, and streams of random numbers.

use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::Serialize;
use statrs::function::{beta::beta_reg, erf::erfc};

/// Half the width of a normal distribution's central 95%.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// A mean over repeats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean.
    pub value: f64,
    /// Its standard error.
    pub std_error: f64,
}

impl Estimate {
    /// From at least two independent values.
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let value = mean(values.iter().copied());
        let spread = rms(values.iter().map(|x| x - value));
        Self {
            value,
            std_error: spread / (values.len() as f64 - 1.0).sqrt(),
        }
    }
}

/// The map from a quantity to one of mean 0 and variance 1.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    pub centre: f64,
    pub spread: f64,
}

impl Units {
    /// The spread is 0 only if all values are equal.
    pub fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let offsets = values.iter().map(|x| x / count - values[0] / count);
        let centre = values[0] + offsets.sum::<f64>();
        let spread = rms(values.iter().map(|x| (x - centre) / count)) * count;
        Self { centre, spread }
    }

    pub fn standard(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    pub fn restore(self, standard: f64) -> f64 {
        self.centre + self.spread * standard
    }
}

pub(crate) fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z / std::f64::consts::SQRT_2)
}

/// The probabilities of at most and of at least the share `seen` of successes, in `trials` that each
/// succeed with the probability `chance`. Neither number need be whole.
pub(crate) fn binomial_tails(seen: f64, trials: f64, chance: f64) -> [f64; 2] {
    let at_least = |share: f64, chance: f64| match share * trials {
        hits if hits > 0.0 => beta_reg(hits, trials - hits + 1.0, chance),
        _ => 1.0,
    };
    [at_least(1.0 - seen, 1.0 - chance), at_least(seen, chance)]
}

/// How much of a label lies in the central interval that holds `level` of its law, from the
/// probabilities below it and up to it. A count at an end of the interval lies partly inside, so that
/// the mean of this is `level` for discrete laws too.
pub(crate) fn share_inside([below, up_to]: [f64; 2], level: f64) -> f64 {
    let (low, high) = (0.5 - 0.5 * level, 0.5 + 0.5 * level);
    match up_to > below {
        true => ((up_to.min(high) - below.max(low)) / (up_to - below)).max(0.0),
        false => f64::from((low..=high).contains(&below)),
    }
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = (values.into_iter()).fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    sum / count
}

/// The root mean square, which neither overflows nor underflows.
pub(crate) fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(norm, count): (f64, f64), x| (norm.hypot(x), count + 1.0);
    let (norm, count) = values.into_iter().fold((0.0, 0.0), add);
    norm / count.sqrt()
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    0.5 * values[(values.len() - 1) / 2] + 0.5 * values[values.len() / 2]
}

/// ln Σ exp.
pub(crate) fn ln_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let most = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    most + terms.map(|term| (term - most).exp()).sum::<f64>().ln()
}

/// What random numbers are for. Each use has its own streams.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    Prior,
    Prediction,
    Order,
    Suggestion,
    Repeat,
}

pub(crate) fn stream(seed: u64, purpose: Use, index: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream((purpose as u64) << 32 | index as u64);
    rng
}
