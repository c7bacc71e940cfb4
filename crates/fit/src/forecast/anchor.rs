//! The level of the forecast: the error that leave-one-out prediction really makes.

use crate::average::{Average, Member};
use crate::likelihood::{Number, Predictive};
use crate::statistics::mean;

/// The scatter that the model expects counts up to this share of the number of labels, which is what
/// they would show if four of them made all the error. The rest lies in tails that no sample reaches.
const MOST_EXPECTED: f64 = 0.25;

/// A mean loss over the labelled nodes.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub value: f64,
    /// The standard error of its logarithm.
    pub ln_std_error: f64,
}

pub(crate) struct Anchor {
    /// The squared error of a label, in units of the labels' spread.
    pub error: Level,
    /// The share of labels whose class is missed, with half a miss added to keep it above 0.
    pub error_rate: Option<Level>,
    /// The part of the error's logarithm that is the price of not knowing the kernel and the noise.
    pub excess: f64,
}

impl Anchor {
    pub fn new(average: &Average<'_>) -> Self {
        let observations = average.observations;
        let (data, unit) = (observations.data, observations.data.units.spread);
        let (count, laws) = (data.nodes.len(), &average.left_out);
        let squared = |i: usize, law: &Predictive| {
            data.mean_over(i, |y| law.squared_error(y, unit, data.support))
        };
        // A mean whose squared relative error is x has about ln(1 + x) in its logarithm.
        let level = |value: f64, scatter: f64| Level {
            value,
            ln_std_error: (scatter * average.dependence() / count as f64)
                .ln_1p()
                .sqrt(),
        };

        let errors = Vec::from_iter((0..count).map(|i| squared(i, &laws[i])));
        let error = mean(errors.iter().copied()).max(f64::MIN_POSITIVE);
        let seen = mean(errors.iter().map(|own| (own / error - 1.0).powi(2)));
        // A small sample that misses the rare large errors misses their scatter too, so the scatter
        // is taken to be at least what the model expects.
        let variance = |number: &Number| (number.label_sd() / unit).powi(2);
        let numbers = laws.iter().filter_map(Predictive::number);
        let expected = mean(
            numbers
                .clone()
                .map(|own| (own.kurtosis() - 1.0) * variance(own).powi(2)),
        ) / mean(numbers.map(variance)).powi(2);

        let own_error = |member: &Member| {
            mean((0..count).map(|i| {
                let beliefs = Vec::from_iter(member.parts.iter().map(|part| part.cavities[i]));
                squared(i, &observations.predictive(data.nodes[i], &beliefs))
            }))
        };
        let known = mean(
            average
                .members
                .iter()
                .map(|member| own_error(member).max(f64::MIN_POSITIVE).ln()),
        );
        let error_rate = observations.classifies().then(|| {
            let misses = (0..count)
                .map(|i| data.mean_over(i, |y| f64::from(laws[i].misses(y, data.support))));
            let rate = (misses.sum::<f64>() + 0.5) / (count as f64 + 1.0);
            level(rate, (1.0 - rate) / rate)
        });
        Self {
            // Classes have no `expected`, and the larger of a number and NaN is the number.
            error: level(
                error,
                seen.max(expected.clamp(0.0, MOST_EXPECTED * count as f64)),
            ),
            error_rate,
            excess: (error.ln() - known).max(0.0),
        }
    }
}
