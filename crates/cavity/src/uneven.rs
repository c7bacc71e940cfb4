//! Nodes that differ in their rate of examples, or in their share of the measure.

use crate::examples::Counts;
use gpcurves_model::{Measure, Sampling};

/// The nodes that have one mean count.
#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub mean: f64,
    /// The law of a count, if counts are independent.
    pub counts: Counts,
    /// The same, given that the measure admits the node.
    pub measured: Counts,
}

/// Nodes, or degrees, sorted into classes.
#[derive(Clone, Debug)]
pub(crate) struct Classes {
    pub classes: Vec<Class>,
    /// The place of each node's class.
    pub places: Vec<usize>,
}

impl Classes {
    /// For nodes with these `means` of their counts.
    pub fn new(sampling: Sampling, measure: &Measure, means: &[f64]) -> Self {
        let mut distinct = means.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let class = |&mean: &f64| {
            let counts = match sampling {
                Sampling::Distinct => Counts::bernoulli(mean),
                _ => Counts::poisson(mean),
            };
            Class {
                mean,
                measured: counts.given(measure),
                counts,
            }
        };
        let place = |mean: &f64| distinct.partition_point(|other| other < mean);
        Self {
            classes: distinct.iter().map(class).collect(),
            places: means.iter().map(place).collect(),
        }
    }

    pub fn of(&self, node: usize) -> &Class {
        &self.classes[self.places[node]]
    }
}

/// ln P(no example) at a node of an infinite graph, whose count has this `mean`.
pub(crate) fn ln_empty(sampling: Sampling, mean: f64) -> f64 {
    match sampling {
        Sampling::Distinct => (-mean).ln_1p(),
        _ => -mean,
    }
}

/// Scales `values` so that their mean under `masses` is 1.
pub(crate) fn normalise(values: &mut [f64], masses: &[f64]) {
    if values.iter().all(|&value| value == values[0]) {
        return values.fill(1.0);
    }
    let mean: f64 = values
        .iter()
        .zip(masses)
        .map(|(value, mass)| value * mass)
        .sum();
    values.iter_mut().for_each(|value| *value /= mean);
}

/// Each node's share of the measure, with a mean of 1 under `masses`: its weight, times the chance that
/// it is admitted. That is given as a logarithm, since it can underflow at every node.
pub(crate) fn shares(weights: &[f64], ln_chances: &[f64], masses: &[f64]) -> Vec<f64> {
    let top = ln_chances.iter().copied().fold(f64::MIN, f64::max);
    let share = |(weight, ln_chance): (&f64, &f64)| weight * (ln_chance - top).exp();
    let mut shares = Vec::from_iter(weights.iter().zip(ln_chances).map(share));
    normalise(&mut shares, masses);
    shares
}
