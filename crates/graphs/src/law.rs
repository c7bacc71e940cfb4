//! Degree distributions of infinite graphs.

use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// Probabilities this far below the largest are dropped: they are lost in rounding anyway.
const NEGLIGIBLE: f64 = 1e-18;
/// A power law's last bin starts here.
const LAST_BIN: usize = 1_000_000;

/// The probability of each degree.
///
/// A heavy tail is not cut off. It is gathered into ever wider bins, and each bin is represented
/// by the two degrees around its mean, so that its mass and its mean are both kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DegreeLaw {
    #[serde(serialize_with = "by_degree")]
    probabilities: Vec<(usize, f64)>,
}

fn by_degree<S: Serializer>(pairs: &[(usize, f64)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().copied())
}

impl DegreeLaw {
    /// The degrees that occur, in ascending order, with probabilities that sum to 1.
    pub fn probabilities(&self) -> &[(usize, f64)] {
        &self.probabilities
    }

    /// The mean degree.
    pub fn mean(&self) -> f64 {
        self.probabilities.iter().map(|&(k, p)| k as f64 * p).sum()
    }

    /// Adds up the masses of each degree and normalises them.
    pub(crate) fn from_masses(masses: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut merged = BTreeMap::new();
        for (degree, mass) in masses.into_iter().filter(|&(_, mass)| mass > 0.0) {
            *merged.entry(degree).or_insert(0.0) += mass;
        }
        if merged.is_empty() {
            merged.insert(0, 1.0);
        }
        let total: f64 = merged.values().sum();
        let probabilities = merged.into_iter().map(|(k, p)| (k, p / total)).collect();
        Self { probabilities }
    }

    /// The law with the given mode and ratios p(k + 1)/p(k), built outwards so nothing underflows.
    fn from_ratios(mode: usize, ratio: impl Fn(f64) -> f64) -> Self {
        let up = |&(k, p): &(usize, f64)| Some((k + 1, p * ratio(k as f64)));
        let down = |&(k, p): &(usize, f64)| k.checked_sub(1).map(|k| (k, p / ratio(k as f64)));
        let matters = |&(_, p): &(usize, f64)| p > NEGLIGIBLE;
        let above = std::iter::successors(Some((mode, 1.0)), up).take_while(matters);
        let below = std::iter::successors(Some((mode, 1.0)), down).take_while(matters);
        Self::from_masses(above.chain(below.skip(1)))
    }

    pub(crate) fn poisson(mean: f64) -> Self {
        Self::from_ratios(mean as usize, |k| mean / (k + 1.0))
    }

    pub(crate) fn binomial(trials: usize, chance: f64) -> Self {
        if chance == 1.0 {
            return Self::from_masses([(trials, 1.0)]);
        }
        let (n, odds) = (trials as f64, chance / (1.0 - chance));
        let mode = (((n + 1.0) * chance) as usize).min(trials);
        Self::from_ratios(mode, |k| odds * (n - k) / (k + 1.0))
    }

    /// The degrees under preferential attachment with m `links`, whose tail from k has the mass
    /// m (m + 1)/(k (k + 1)) and the first moment 2 m (m + 1)/(k + 1).
    pub(crate) fn preferential(links: usize) -> Self {
        let tail = |k: usize| [1.0 / (k as f64 * (k + 1) as f64), 2.0 / (k + 1) as f64];
        let next =
            |&k: &usize| (k < LAST_BIN).then(|| k + (k / 6).saturating_sub(links + 10).max(1));
        let starts = Vec::from_iter(std::iter::successors(Some(links), next));
        let bin = |(at, &start): (usize, &usize)| {
            let (own, beyond) = (
                tail(start),
                starts.get(at + 1).map_or([0.0; 2], |&end| tail(end)),
            );
            let (mass, moment) = (own[0] - beyond[0], own[1] - beyond[1]);
            let mean = if starts.get(at + 1) == Some(&(start + 1)) {
                start as f64
            } else {
                moment / mass
            };
            around(mean, mass)
        };
        Self::from_masses(starts.iter().enumerate().flat_map(bin))
    }

    /// The law of the sum of two independent degrees.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        Self::from_masses(self.probabilities.iter().flat_map(|&(j, p)| {
            other
                .probabilities
                .iter()
                .map(move |&(k, q)| (j + k, p * q))
        }))
    }

    /// Poisson degrees whose mean w has density α m^α / w^(α+1) above m.
    ///
    /// Integration by parts gives (k + 1) p(k + 1) = (k − α) p(k) + α Poisson(k; m). This cancels
    /// for k < α, where quadrature takes over.
    pub(crate) fn power_law(alpha: f64, cutoff: f64) -> Self {
        let first_bin = (64.0 + 2.0 * alpha + cutoff + 12.0 * cutoff.sqrt()) as usize;
        let mut masses = Vec::new();
        let (mut p, mut ln_factorial) = (0.0, 0.0);
        for degree in 0..first_bin {
            let k = degree as f64;
            ln_factorial += k.max(1.0).ln();
            let poisson = |mean: f64| (k * mean.ln() - mean - ln_factorial).exp();
            if k < alpha + 1.0 {
                let end = ((2.0 * k + 80.0) / cutoff).ln_1p();
                p = simpson(end, |t| {
                    alpha * (-alpha * t).exp() * poisson(cutoff * t.exp())
                });
            }
            masses.push((degree, p));
            p = ((k - alpha) * p + alpha * poisson(cutoff)) / (k + 1.0);
        }

        // From here on the Poisson term has vanished, and the sums of p and k p over the whole
        // tail from k telescope.
        let tail = |k: f64, p: f64| (k * p / alpha, k * (k - 1.0) * p / (alpha - 1.0));
        let mut start = first_bin;
        loop {
            let (mut mass, mut moment) = tail(start as f64, p);
            let is_last = start >= LAST_BIN || moment < NEGLIGIBLE;
            if !is_last {
                let end = start + start / 6;
                p = (start..end).fold(p, |p, k| p * ((k as f64 - alpha) / (k as f64 + 1.0)));
                let beyond = tail(end as f64, p);
                (mass, moment, start) = (mass - beyond.0, moment - beyond.1, end);
            }
            if mass > 0.0 {
                masses.extend(around(moment / mass, mass));
            }
            if is_last {
                return Self::from_masses(masses);
            }
        }
    }
}

/// Shares `mass` between the two degrees around `mean`, so that they have that mean.
fn around(mean: f64, mass: f64) -> [(usize, f64); 2] {
    [
        (mean as usize, mass * (1.0 - mean.fract())),
        (mean as usize + 1, mass * mean.fract()),
    ]
}

/// The integral of `f` from 0 to `end`.
fn simpson(end: f64, f: impl Fn(f64) -> f64) -> f64 {
    const PANELS: usize = 8192;
    let step = end / PANELS as f64;
    let panel = |i: usize| 2.0 * f(i as f64 * step) + 4.0 * f((i as f64 + 0.5) * step);
    ((0..PANELS).map(panel).sum::<f64>() - f(0.0) + f(end)) * step / 6.0
}
