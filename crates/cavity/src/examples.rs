//! A node's own examples: their law, and their effect on its error.

use crate::law::Tilted;
use crate::update::{Alu, LANES, Lanes, Levels, MAX_GROUP, Marginal};
use gpcurves_model::{Measure, Noise, Nu, Observable, Sampling};
use pulp::{Arch, Simd, WithSimd};

/// A node's state, empty or labelled, is unusual below this probability.
pub(crate) const UNUSUAL: f64 = 0.3;
/// About the most examples that a run ever finds missing from one patch: the logarithm of the number
/// of nodes that it measures.
const LARGEST_GAP: f64 = 10.0;
/// Beyond this mean, which only a hub's rate reaches, three counts stand for a Poisson law.
const CROWDED: f64 = 1e4;
/// A node with more examples is taken to have so many, which leave it no error to speak of.
pub(crate) const MOST_EXAMPLES: f64 = 1e9;

/// The most nodes whose loss one rare event changes, if the mean raw prior variance is `kappa`.
///
/// No eigenvalue of the raw kernel passes 1, so one example informs at most 1/κ nodes. Other examples
/// screen it, beyond the largest gap between them.
pub(crate) fn nodes_within_reach(kappa: f64, nu: f64) -> f64 {
    kappa.recip().min(1.0 + LARGEST_GAP / nu)
}

/// The law of one node's number of examples.
#[derive(Clone, Debug)]
pub(crate) struct Counts {
    /// (count, probability), starting with the count 0.
    terms: Vec<(u32, f64)>,
    /// With tasks, `terms` are the target's, and this is the mean count of all others together.
    pub others: f64,
}

impl Counts {
    pub fn new(sampling: Sampling, nu: Nu) -> Self {
        match sampling {
            Sampling::Distinct => Self::bernoulli(nu.get()),
            _ => Self::poisson(nu.get()),
        }
    }

    pub fn bernoulli(chance: f64) -> Self {
        let terms = vec![(0, 1.0 - chance), (1, chance)];
        Self { terms, others: 0.0 }
    }

    pub fn poisson(nu: f64) -> Self {
        if nu > CROWDED {
            let mean = nu.min(MOST_EXAMPLES);
            let term = |(side, chance): (f64, f64)| {
                (
                    (mean + side * (3.0 * mean).sqrt()).round() as u32,
                    chance / 6.0,
                )
            };
            let terms = [(-1.0, 1.0), (0.0, 4.0), (1.0, 1.0)].map(term);
            return Self {
                terms: [&[(0, 0.0)], &terms[..]].concat(),
                others: 0.0,
            };
        }

        // An empty node can outweigh the rest by 1/σ², so it stays however rare it is.
        let (mut terms, mut ln_probability) = (vec![(0, (-nu).exp())], -nu);
        for count in 1..(nu + 10.0 * nu.sqrt() + 20.0) as u32 {
            ln_probability += (nu / f64::from(count)).ln();
            if ln_probability > -28.0 || count == 1 && nu > 0.0 && nu < 1.0 {
                terms.push((count, ln_probability.exp()));
            }
        }
        Self { terms, others: 0.0 }
    }

    /// No examples at all.
    pub fn none() -> Self {
        Self::poisson(0.0)
    }

    /// Poisson counts of a target that gets `share` of the examples.
    pub fn of_target(nu: Nu, share: f64) -> Self {
        Self {
            others: nu.get() * (1.0 - share),
            ..Self::poisson(nu.get() * share)
        }
    }

    /// The law of the count at a node, given that `measure` admits it.
    pub fn given(&self, measure: &Measure) -> Self {
        let mut terms = self.terms.clone();
        terms.retain(|term| measure.admits(term.0));
        let total: f64 = terms.iter().map(|term| term.1).sum();
        match &mut terms[..] {
            [only] => only.1 = 1.0,
            all => all.iter_mut().for_each(|term| term.1 /= total),
        }
        Self { terms, others: 0.0 }
    }

    /// The probability of no example.
    pub fn empty(&self) -> f64 {
        self.terms[0].1
    }

    /// The mean of a function of the count.
    pub fn mean_of(&self, value: impl Fn(u32) -> f64) -> f64 {
        self.terms.iter().map(|&(n, p)| p * value(n)).sum()
    }

    /// The law, tilted toward whichever is rare: having no example, or having some.
    pub fn tilted(&self) -> Tilted {
        let empty = self.empty();
        let share = match empty {
            ..1e-30 | 1.0.. => empty,
            ..0.7 => 0.8,
            _ => 0.7,
        };
        let importance = |count| match count {
            0 => share / empty,
            _ => (1.0 - share) / (1.0 - empty),
        };
        let finite = |value: f64| if value.is_finite() { value } else { 1.0 };
        let possible = self.terms.iter().filter(|term| term.1 > 0.0);
        let outcomes = possible.map(|&(n, p)| (n, p, finite(importance(n))));
        Tilted::new(&outcomes.collect::<Vec<_>>())
    }
}

/// Up to four noise levels that share their messages' memory and every random choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoiseGroup {
    /// The number of noise levels.
    pub levels: usize,
    /// The lanes that they take: 1, 2 or 4. A spare lane repeats the last level.
    pub width: usize,
    /// 1/σ².
    precisions: Levels,
    /// σ*²/σ².
    pub ratios: Levels,
    arch: Arch,
}

impl NoiseGroup {
    /// A group for passes without data.
    pub fn unused() -> Self {
        Self::new(&[Noise::new(1.0).expect("1 is a valid noise")], None)
    }

    /// A group of one to four noise levels.
    pub fn new(noises: &[Noise], true_noise: Option<Noise>) -> Self {
        let own: [Noise; MAX_GROUP] = std::array::from_fn(|k| noises[k.min(noises.len() - 1)]);
        Self {
            levels: noises.len(),
            width: noises.len().next_power_of_two(),
            precisions: own.map(|noise| noise.get().recip()),
            ratios: own.map(|noise| true_noise.unwrap_or(noise).get() / noise.get()),
            arch: Arch::new(),
        }
    }

    /// Splits `noises` into groups of at most `most`.
    pub fn split(
        noises: &[Noise],
        true_noise: Option<Noise>,
        most: usize,
    ) -> impl Iterator<Item = Self> {
        noises
            .chunks(most)
            .map(move |noises| Self::new(noises, true_noise))
    }

    /// The level with the least noise, where rare events matter most.
    pub fn least_noisy(&self) -> usize {
        let by_precision =
            |&a: &usize, &b: &usize| self.precisions[a].total_cmp(&self.precisions[b]);
        (0..self.levels).max_by(by_precision).unwrap_or(0)
    }

    /// n / (σ² κ).
    #[inline(always)]
    pub fn data(&self, count: u32, kappa: f64) -> Levels {
        let scaled = f64::from(count) / kappa;
        self.precisions.map(|precision| scaled * precision)
    }

    /// The error of a node with `count` examples of its own, from its normalised marginal:
    /// (b + ρ v x) / (1 + x)², with x = n v / σ². Without a teacher this is 1 / (n/σ² + 1/v).
    pub fn error(&self, level: usize, marginal: Marginal, count: u32) -> f64 {
        let x = f64::from(count) * marginal.variance * self.precisions[level];
        (marginal.error + self.ratios[level] * marginal.variance * x) / (1.0 + x).powi(2)
    }

    /// The loss of a new label at such a node.
    pub fn loss(&self, observable: Observable, level: usize, node: Marginal, count: u32) -> f64 {
        let (precision, error) = (self.precisions[level], self.error(level, node, count));
        let variance = node.variance / (1.0 + f64::from(count) * node.variance * precision);
        observable.loss(
            variance,
            error,
            precision.recip(),
            self.ratios[level] / precision,
        )
    }

    /// The losses of many nodes, each averaged over its own count. Both lists run by node, and
    /// within a node by lane.
    pub fn average(
        &self,
        observable: Observable,
        counts: &Counts,
        nodes: &[Marginal],
        losses: &mut Vec<f64>,
    ) {
        if observable == Observable::Error {
            return self.arch.dispatch(Average(self, counts, nodes, losses));
        }
        let mean = |(k, &node): (usize, &Marginal)| {
            counts.mean_of(|count| self.loss(observable, k % self.width, node, count))
        };
        losses.clear();
        losses.extend(nodes.iter().enumerate().map(mean));
    }
}

/// [`NoiseGroup::error`] in vector lanes, summed over the count.
struct Average<'a>(&'a NoiseGroup, &'a Counts, &'a [Marginal], &'a mut Vec<f64>);

impl WithSimd for Average<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (Self(noises, counts, marginals, errors), alu) = (self, Alu(simd));
        let spread = |levels: Levels| Lanes(std::array::from_fn(|k| levels[k % noises.width]));
        let (precisions, ratios) = (spread(noises.precisions), spread(noises.ratios));
        errors.clear();
        for chunk in marginals.chunks(LANES) {
            let [mut variance, mut error, mut sum] = [Lanes::ZERO; 3];
            for (lane, marginal) in chunk.iter().enumerate() {
                (variance.0[lane], error.0[lane]) = (marginal.variance, marginal.error);
            }
            let (gain, noisy) = (alu.mul(variance, precisions), alu.mul(variance, ratios));
            for &(count, probability) in &counts.terms {
                let x = alu.mul(Lanes::splat(count.into()), gain);
                let shrink = alu.add(Lanes::ONE, x);
                let term = alu.div(alu.mul_add(noisy, x, error), alu.mul(shrink, shrink));
                sum = alu.mul_add(Lanes::splat(probability), term, sum);
            }
            errors.extend_from_slice(&sum.0[..chunk.len()]);
        }
    }
}
