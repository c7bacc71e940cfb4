//! Tests whether two runs' estimates of one curve differ, point by point and as a whole.

use super::ROUNDING;
use super::variance::{Variance, threshold};
use crate::results::Point;

/// Two estimates of one quantity.
pub(super) struct Pair<'a> {
    pub new: &'a Point,
    pub stored: &'a Point,
    /// The unit of a change.
    pub scale: f64,
}

/// A relative shift from the stored run to the new one, and the largest that chance explains.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shift {
    pub value: f64,
    pub limit: f64,
}

impl Shift {
    pub fn is_significant(self) -> bool {
        self.value.abs() > self.limit
    }
}

impl Pair<'_> {
    fn change(&self) -> f64 {
        (self.new.error - self.stored.error) / self.scale
    }

    /// The variance of the change, from each run's own error bar.
    fn separate(&self) -> Variance {
        let relative = |point: &Point| Variance::of(point).times(self.scale.powi(-2));
        Variance::sum(&[relative(self.new), relative(self.stored)])
    }

    /// The variance of the change if all samples have one law.
    ///
    /// A short run that misses a rare event has a low mean and a small error bar at once. This
    /// variance borrows from the longer run, and is uncorrelated with the change however skewed
    /// the samples are. It is capped by the requested precisions, in case the estimators differ.
    fn shared(&self) -> f64 {
        let (Some(a), Some(b)) = (self.new.precision, self.stored.precision) else {
            return self.separate().value;
        };
        let ratio = self.stored.samples.max(1) as f64 / self.new.samples.max(1) as f64;
        let square = |point: &Point| (point.std_error / self.scale).powi(2);
        let shared = square(self.new) / ratio + square(self.stored) * ratio;
        shared.min((a * a + b * b).max(self.separate().value))
    }

    /// Whether either estimate has more than rounding in its error bar.
    pub fn is_random(&self) -> bool {
        self.separate().value.sqrt() > 1e-3 * ROUNDING
    }

    /// The change at this point, with a limit that is passed by chance with probability `level`.
    pub fn shift(&self, level: f64) -> Shift {
        let separate = self.separate();
        let variance = Variance {
            value: separate.value.max(self.shared()),
            ..separate
        };
        Shift {
            value: self.change(),
            limit: variance.limit(level / 2.0) + ROUNDING,
        }
    }
}

/// The mean change of a curve's random points, each weighted by its inverse standard error, with
/// a limit that is passed by chance with probability `level`.
///
/// These weights let the noisy end of a curve count, which inverse variances would not.
pub(super) fn pooled_shift(pairs: &[&Pair], share_samples: bool, level: f64) -> Shift {
    let weight = |pair: &&Pair| 1.0 / pair.shared().sqrt().max(1e-3 * ROUNDING);
    let weights: Vec<f64> = pairs.iter().map(weight).collect();
    let weighted = || pairs.iter().zip(weights.iter().copied());
    let variance = if share_samples {
        let new = shared_variance(weighted().map(|(p, w)| (p.new, w / p.scale)));
        let stored = shared_variance(weighted().map(|(p, w)| (p.stored, w / p.scale)));
        Variance::sum(&[new, stored])
    } else {
        // A term over its estimated error has the variance of Student's t, about 1 + 2/freedom.
        let term = |(pair, weight): (&&Pair, f64)| {
            let variance = pair.separate();
            variance.times(weight * weight * (1.0 + 2.0 / variance.freedom))
        };
        let sum = Variance::sum(&weighted().map(term).collect::<Vec<_>>());
        Variance {
            value: sum.value.max(pairs.len() as f64),
            ..sum
        }
    };
    let total: f64 = weights.iter().sum();
    Shift {
        value: weighted().map(|(p, w)| w * p.change()).sum::<f64>() / total,
        limit: variance.limit(level / 2.0) / total + ROUNDING,
    }
}

/// The variance of a weighted sum of points that come from the same replicas, with their
/// correlations read off the batch means. Without matching batches it takes the worst case.
fn shared_variance<'a>(terms: impl Iterator<Item = (&'a Point, f64)>) -> Variance {
    let terms: Vec<_> = terms.filter(|(point, _)| point.std_error > 0.0).collect();
    let batches = terms.first().map_or(0, |(p, _)| p.batch_means.len());
    let replicas = terms.iter().map(|(p, _)| p.replicas).min().unwrap_or(0);
    let mut sum = vec![0.0; batches];
    let mut unknown = 0.0;
    for (point, weight) in terms {
        let mean = point.batch_means.iter().sum::<f64>() / batches as f64;
        let deviations = point.batch_means.iter().map(|batch| batch - mean);
        let length = deviations.clone().fold(0.0, f64::hypot);
        if point.batch_means.len() == batches && length > 0.0 {
            for (total, deviation) in sum.iter_mut().zip(deviations) {
                *total += weight * point.std_error * deviation / length;
            }
        } else {
            unknown += weight * point.std_error;
        }
    }
    let std_error = sum.into_iter().fold(0.0, f64::hypot) + unknown;
    Variance::new(std_error, if batches > 1 { batches } else { replicas })
}

/// The geometric mean of the new error bars over `expected`, if it is above 1.5 beyond chance.
pub(super) fn inflation(
    pairs: &[&Pair],
    expected: impl Fn(&Pair) -> f64,
    share_samples: bool,
    level: f64,
) -> Option<f64> {
    let (mut logs, mut variance, mut count) = (0.0, 0.0, 0.0_f64);
    for pair in pairs {
        if pair.new.std_error > 0.0 && expected(pair) > 0.0 {
            logs += (pair.new.std_error / expected(pair)).ln();
            // The log of a standard error has variance 1/(2 freedom); this doubles it, for skew.
            variance += 1.0 / Variance::of(pair.new).freedom;
            variance += 1.0 / Variance::of(pair.stored).freedom;
            count += 1.0;
        }
    }
    let independent = if share_samples { 1.0 } else { count };
    let chance = threshold(level, 1000.0) * (variance / count / independent).sqrt();
    (logs / count > 1.5_f64.ln() + chance).then(|| (logs / count).exp())
}
