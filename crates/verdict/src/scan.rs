//! Tests every stretch of a curve, from one point to all, for a mean difference from a reference.

use crate::ROUNDING;
use crate::axis::Axis;
use crate::variance::Variance;

/// What one point says. Unless stated, numbers are on its axis: logarithms, for the error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evidence {
    pub nu: f64,
    pub axis: Axis,
    /// The reference's value itself.
    pub reference: f64,
    /// The curve minus the reference.
    pub difference: f64,
    /// The variance of the curve and of the reference, and whether all its points share that error.
    pub variances: [(Variance, bool); 2],
    /// The extrapolation's bias is within ± this. It is noisy, so stretches average it with its sign.
    pub bias: f64,
    /// How far below and above the reference a right curve may lie, for other known reasons.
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
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    pub from_nu: f64,
    pub to_nu: f64,
    /// Its points, with weights that sum to 1.
    pub members: Vec<(Evidence, f64)>,
    pub difference: f64,
    pub variance: Variance,
    allowance: [f64; 2],
    resolution: f64,
    /// The chance of a false alarm on one side of it.
    tail: f64,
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
        let variance = Variance::sum(&terms);
        let own: f64 = weighted().map(|(point, w)| w * w * point.variance()).sum();
        let borrowed: f64 = weighted().zip(expected).map(|((_, w), v)| w * w * v).sum();
        let bias = mean(&|point| point.bias).abs();
        Self {
            from_nu: points[0].nu,
            to_nu: points[points.len() - 1].nu,
            members: weighted().map(|(point, w)| (*point, w)).collect(),
            difference: mean(&|point| point.difference),
            variance: variance.widened(variance.value * borrowed / own.max(f64::MIN_POSITIVE)),
            allowance: [0, 1].map(|side| bias + mean(&|point| point.allowance[side])),
            resolution: mean(&|point| point.resolution),
            tail: 0.0,
        }
    }

    /// The weighted mean of something over its points.
    pub fn mean(&self, of: impl Fn(&Evidence) -> f64) -> f64 {
        self.members.iter().map(|(point, w)| w * of(point)).sum()
    }

    /// A `distance` from the reference along the axis, as it is reported: relative, or in nats.
    pub fn reported(&self, distance: f64) -> f64 {
        let mean = self.mean(|point| point.axis.difference(point.reference, distance));
        mean.clamp(-f64::MAX, f64::MAX)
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

    /// Whether chance gives such a score, on this side, with a probability under its share of false alarms.
    pub fn differs(&self) -> bool {
        self.variance.tail(self.score()) < self.tail
    }

    /// The part of the [`limit`](Self::limit) that more samples would shrink.
    pub fn chance(&self) -> f64 {
        self.variance.limit(self.tail).hypot(self.resolution)
    }

    /// The size at which a difference above the reference starts to count.
    pub fn limit(&self) -> f64 {
        self.allowed(1.0) + self.chance()
    }
}

/// The stretch whose difference is clearest. Among deterministic points, which all score without
/// limit, that is the largest.
pub(crate) fn clearest<'a>(stretches: impl Iterator<Item = &'a Stretch>) -> Option<&'a Stretch> {
    let score = |one: &Stretch| one.score().min(1e9);
    stretches.max_by(|a, b| {
        (score(a).total_cmp(&score(b))).then(a.difference.abs().total_cmp(&b.difference.abs()))
    })
}

/// The stretches of one curve.
pub(crate) struct Scan {
    /// The points by themselves, and then the longer stretches.
    pub stretches: Vec<Stretch>,
    points: usize,
}

impl Scan {
    /// Tests on one or two `sides`, with a chance under `level` of a false alarm anywhere.
    pub fn new(points: &[Evidence], sides: usize, level: f64) -> Self {
        let mut stretches = stretches(points);
        // The commonest fault shifts the whole curve, so that one test gets half of the level.
        let (all, has_whole) = (stretches.len(), stretches.len() > points.len());
        for (index, stretch) in stretches.iter_mut().enumerate() {
            let tests = match has_whole {
                true if index + 1 == all => 2,
                true => 2 * (all - 1),
                false => all,
            };
            stretch.tail = level / (tests * sides) as f64;
        }
        Self {
            points: points.len(),
            stretches,
        }
    }

    pub fn singles(&self) -> &[Stretch] {
        &self.stretches[..self.points]
    }

    /// The difference over `stretch` that is seen half of the time, as it is reported.
    pub fn visible(&self, stretch: &Stretch) -> f64 {
        stretch.reported(stretch.limit())
    }

    /// The same for a shift of the whole curve. A point that is the same in every run, such as
    /// ε = 1 at ν = 0, says little of the rest.
    pub fn visible_on_curve(&self) -> Option<f64> {
        let is_random = |one: &&Stretch| one.members[0].0.is_random();
        let whole = self.stretches[self.points..].last();
        let telling = self.singles().iter().filter(is_random).chain(whole);
        let visible = telling.map(|one| self.visible(one)).reduce(f64::min);
        visible.or_else(|| self.visible_at_point())
    }

    /// The same for a shift of one point, wherever that is hardest to see.
    pub fn visible_at_point(&self) -> Option<f64> {
        let visible = self.singles().iter().map(|one| self.visible(one));
        visible.reduce(f64::max)
    }
}

/// Every point by itself, in order, and then ever longer stretches of the random ones.
fn stretches(points: &[Evidence]) -> Vec<Stretch> {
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
