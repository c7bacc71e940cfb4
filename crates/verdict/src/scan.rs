//! Tests every stretch of a curve, from one point to all, for a mean difference.

use super::ROUNDING;
use super::variance::Variance;

/// A variance is raised to that of the neighbours by at most this factor, since on a coarse grid
/// they may be quite unlike it.
const MOST_WIDENING: f64 = 4.0;

/// What one point says. All numbers are on the observable's axis: logarithms, for the error.
#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    pub nu: f64,
    /// Theory minus reference.
    pub difference: f64,
    /// The variance of the theory and of the reference, and whether all its points share that error.
    pub variances: [(Variance, bool); 2],
    /// The extrapolation's bias is within ± this. It is noisy, so stretches average it with its sign.
    pub bias: f64,
    /// How far below and above the reference a right theory may lie, for other known reasons.
    pub allowance: [f64; 2],
    /// The solvers' tolerances, under which no difference is resolved.
    pub resolution: f64,
}

impl Evidence {
    fn variance(&self) -> f64 {
        self.variances.iter().map(|(one, _)| one.value).sum()
    }

    /// Whether it has more than rounding in its error bar.
    pub fn is_random(&self) -> bool {
        self.variance().sqrt() > 1e-3 * ROUNDING
    }
}

/// The weighted mean evidence of neighbouring points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub from_nu: f64,
    pub to_nu: f64,
    pub points: usize,
    pub difference: f64,
    pub variance: Variance,
    allowance: [f64; 2],
    resolution: f64,
}

impl Stretch {
    /// `expected` holds each point's variance as its neighbours suggest it.
    fn new(points: &[Evidence], expected: &[f64]) -> Self {
        let weights: Vec<f64> = (points.iter().zip(expected))
            .map(|(point, variance)| 1.0 / (variance + (point.resolution / 10.0).powi(2)))
            .collect();
        let total: f64 = weights.iter().sum();
        let weighted = || points.iter().zip(weights.iter().map(|w| w / total));
        let mean = |of: &dyn Fn(&Evidence) -> f64| weighted().map(|(p, w)| w * of(p)).sum::<f64>();
        let mut terms = Vec::new();
        for side in 0..2 {
            let own = weighted().map(|(point, w)| point.variances[side].0.times(w * w));
            if points[0].variances[side].1 {
                // Errors that are shared add up, and do not average out.
                terms.push(Variance {
                    value: own.clone().map(|one| one.value.sqrt()).sum::<f64>().powi(2),
                    freedom: own.map(|one| one.freedom).fold(f64::INFINITY, f64::min),
                });
            } else {
                terms.extend(own);
            }
        }
        let own: f64 = weighted().map(|(point, w)| w * w * point.variance()).sum();
        let borrowed: f64 = weighted().zip(expected).map(|((_, w), v)| w * w * v).sum();
        let widening = (borrowed / own.max(f64::MIN_POSITIVE)).clamp(1.0, MOST_WIDENING);
        let bias = mean(&|point| point.bias).abs();
        Self {
            from_nu: points[0].nu,
            to_nu: points[points.len() - 1].nu,
            points: points.len(),
            difference: mean(&|point| point.difference),
            variance: Variance::sum(&terms).times(widening),
            allowance: [0, 1].map(|side| bias + mean(&|point| point.allowance[side])),
            resolution: mean(&|point| point.resolution),
        }
    }

    /// What is allowed on the side of `difference`, chance apart.
    fn allowed(&self, difference: f64) -> f64 {
        self.allowance[usize::from(difference > 0.0)]
    }

    /// The standard errors by which the difference passes all else that could explain it.
    pub fn score(&self) -> f64 {
        let excess = (self.difference.abs() - self.allowed(self.difference)).max(0.0);
        let unresolved = (excess * excess - self.resolution.powi(2)).max(0.0);
        (unresolved / self.variance.value.max(f64::MIN_POSITIVE)).sqrt()
    }

    /// Whether chance gives such a score, on this side, with a probability under `tail`.
    pub fn differs(&self, tail: f64) -> bool {
        self.variance.tail(self.score()) < tail
    }

    /// The part of the [`limit`](Self::limit) that more samples would shrink.
    pub fn chance(&self, tail: f64) -> f64 {
        self.variance.limit(tail).hypot(self.resolution)
    }

    /// The size at which a difference above the reference starts to count.
    pub fn limit(&self, tail: f64) -> f64 {
        self.allowed(1.0) + self.chance(tail)
    }
}

/// Every point by itself, in order, and then ever longer stretches of the random ones.
pub(super) fn stretches(points: &[Evidence]) -> Vec<Stretch> {
    let random: Vec<Evidence> = points.iter().copied().filter(Evidence::is_random).collect();
    let expected = expected_variances(&random);
    let mut of_random = expected.iter();
    let alone = |point: &Evidence| {
        let expected = point.is_random().then(|| of_random.next()).flatten();
        Stretch::new(&[*point], &[*expected.unwrap_or(&0.0)])
    };
    let mut all: Vec<Stretch> = points.iter().map(alone).collect();
    // Steps of a sixth of the length lose at most a twelfth of any signal, and keep the tests few.
    let step = |length: usize| (length / 6).max(1);
    let mut length = 1;
    while length < random.len() {
        length = (length + length.div_ceil(6)).min(random.len());
        let last = random.len() - length;
        for first in (0..last).step_by(step(length)).chain([last]) {
            let range = first..first + length;
            all.push(Stretch::new(&random[range.clone()], &expected[range]));
        }
    }
    all
}

/// Each point's variance as its neighbours suggest it: their geometric mean.
///
/// Where replicas are skewed, a low value comes with a small error bar. So a point's own variance
/// would bias a weighted mean, and make a false alarm of a missed rare event.
fn expected_variances(points: &[Evidence]) -> Vec<f64> {
    let expected = |index: usize| {
        let [before, after] = [index.checked_sub(1), Some(index + 1)].map(|i| points.get(i?));
        let [a, b] = [before.or(after), after.or(before)].map(|one| one.unwrap_or(&points[index]));
        (a.variance() * b.variance()).sqrt()
    };
    (0..points.len()).map(expected).collect()
}
