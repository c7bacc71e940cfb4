//! Counts whose rate is a function of a normal latent value: integrals over that value.
//!
//! Both laws are exponential families. The log probability of y events in an exposure, or a number
//! of trials, n is y f − n A(f) + a constant, where A is exp for Poisson and ln(1 + exp) for binomial.

use crate::statistics::normal_cdf;
use statrs::function::{beta::beta_reg, gamma::gamma_ur, gamma::ln_gamma};

/// A grid ends where the log density has fallen this far: at about 1e-8 of its peak.
const DEPTH: f64 = 18.0;
/// The trapezoid rule's step, in standard deviations, and at most in units of f, over which A bends.
/// Either keeps its error below 1e-5.
const STEP: f64 = 0.75;
/// A very wide normal gets no more points than this in one standard deviation.
const MOST_POINTS: f64 = 100.0;
const NEWTON_STEPS: usize = 100;
/// Beyond this many events the incomplete gamma and beta functions are slow, and all but normal.
const MANY_EVENTS: f64 = 1e4;
/// The positive nodes of the Gauss–Hermite rule of 12 points for a standard normal, and their weights.
const GAUSS_HERMITE: [(f64, f64); 6] = [
    (0.444403002, 3.216643615e-01),
    (1.340375197, 1.469670480e-01),
    (2.259464451, 2.911668791e-02),
    (3.223709829, 2.203380688e-03),
    (4.271825848, 4.837184923e-05),
    (5.500901704, 1.499927168e-07),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Counts {
    /// The rate is exp(f).
    Poisson,
    /// The probability is 1/(1 + exp(−f)).
    Binomial,
}

/// A normal distribution of the latent value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Normal {
    pub mean: f64,
    pub variance: f64,
}

/// A distribution on a grid.
pub(crate) struct Grid {
    /// The places and their probabilities.
    points: Vec<(f64, f64)>,
    /// The logarithm of the integral that normalised it.
    ln_mass: f64,
}

impl Grid {
    /// For a concave `ln_density` with about this `mode`, and about this `variance` around it.
    fn new(mode: f64, variance: f64, ln_density: impl Fn(f64) -> f64) -> Self {
        let sd = variance.sqrt();
        let step = (STEP * sd.min(1.0)).max(sd / MOST_POINTS);
        if mode + step == mode {
            let points = vec![(mode, 1.0)];
            let ln_mass = ln_density(mode) + 0.5 * (std::f64::consts::TAU * variance).ln();
            return Self { points, ln_mass };
        }
        let (peak, mut points) = (ln_density(mode), vec![(mode, 1.0)]);
        for side in [-step, step] {
            let places = (1..).map(|k| mode + side * f64::from(k));
            let heights = places.map(|place| (place, ln_density(place) - peak));
            let inside = heights.take_while(|point| point.1 > -DEPTH);
            points.extend(inside.map(|(place, height)| (place, height.exp())));
        }
        let total: f64 = points.iter().map(|point| point.1).sum();
        points.iter_mut().for_each(|point| point.1 /= total);
        let ln_mass = peak + (total * step).ln();
        Self { points, ln_mass }
    }

    pub fn mean_of(&self, value: impl Fn(f64) -> f64) -> f64 {
        self.points.iter().map(|&(f, mass)| mass * value(f)).sum()
    }

    /// The mean and the variance of `value`.
    pub fn moments_of(&self, value: impl Fn(f64) -> f64) -> Normal {
        let mean = self.mean_of(&value);
        let variance = self.mean_of(|f| (value(f) - mean).powi(2));
        Normal { mean, variance }
    }
}

impl Normal {
    pub fn grid(self) -> Grid {
        Grid::new(self.mean, self.variance, |f| self.ln_density(f))
    }

    pub fn ln_density(self, x: f64) -> f64 {
        let ln_scale = (std::f64::consts::TAU * self.variance).ln();
        -0.5 * ((x - self.mean).powi(2) / self.variance + ln_scale)
    }

    pub fn cdf(self, x: f64) -> f64 {
        match self.variance > 0.0 {
            true => normal_cdf((x - self.mean) / self.variance.sqrt()),
            false => f64::from(x >= self.mean),
        }
    }

    /// The value `z` standard deviations above the mean.
    pub fn at(self, z: f64) -> f64 {
        self.mean + z * self.variance.sqrt()
    }

    /// The posterior after a label of this `value` and `variance`.
    pub fn given(self, value: f64, variance: f64) -> Self {
        let gain = self.variance / (self.variance + variance);
        Self {
            mean: self.mean + gain * (value - self.mean),
            variance: gain * variance,
        }
    }

    /// The moments of `value` from a few fixed points, where two digits will do.
    pub fn coarse_moments_of(self, value: impl Fn(f64) -> f64) -> Self {
        let point = |(z, weight): (f64, f64)| {
            [-z, z].map(|z| {
                (
                    weight,
                    Self {
                        mean: value(self.at(z)),
                        variance: 0.0,
                    },
                )
            })
        };
        Self::mix(GAUSS_HERMITE.map(point).into_iter().flatten())
    }

    /// The mean and the variance of a mixture, from its parts and their weights.
    pub fn mix(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let mean: f64 = parts.clone().map(|(weight, own)| weight * own.mean).sum();
        let spread = |own: Self| own.variance + (own.mean - mean).powi(2);
        let variance = parts.map(|(weight, own)| weight * spread(own)).sum();
        Self { mean, variance }
    }
}

impl Counts {
    fn cumulant(self, f: f64) -> f64 {
        match self {
            Self::Poisson => f.exp(),
            Self::Binomial => f.max(0.0) + (-f.abs()).exp().ln_1p(),
        }
    }

    /// A′: the events expected in a unit of exposure, or in one trial.
    pub fn rate(self, f: f64) -> f64 {
        match self {
            Self::Poisson => f.exp(),
            Self::Binomial => (1.0 + (-f).exp()).recip(),
        }
    }

    /// A″: their variance, which is also their information on f.
    pub fn variance(self, f: f64) -> f64 {
        match self {
            Self::Poisson => f.exp(),
            Self::Binomial => self.rate(f) * self.rate(-f),
        }
    }

    /// The latent value of a rate. It is infinite outside the rate's range.
    pub fn link(self, rate: f64) -> f64 {
        match self {
            Self::Poisson => rate.max(0.0).ln(),
            Self::Binomial => rate.max(0.0).ln() - (1.0 - rate).max(0.0).ln(),
        }
    }

    /// What `events` in `size` say of f on their own, with half an event added to keep it finite.
    pub fn estimate(self, events: f64, size: f64) -> Normal {
        let (hits, misses) = (events + 0.5, size - events + 0.5);
        let (ratio, variance) = match self {
            Self::Poisson => (hits / size, hits.recip()),
            Self::Binomial => (hits / misses, hits.recip() + misses.recip()),
        };
        let mean = ratio.ln();
        Normal { mean, variance }
    }

    /// `prior` times the likelihood of `events` in `size`, and the log probability of those events.
    pub fn tilt(self, prior: Normal, events: f64, size: f64) -> (Grid, f64) {
        let ln_density = |f: f64| events * f - size * self.cumulant(f) + prior.ln_density(f);
        let precision = |f: f64| size * self.variance(f) + prior.variance.recip();
        let own = self.estimate(events, size);
        let share = prior.variance / (prior.variance + own.variance);
        let mut mode = prior.mean + share * (own.mean - prior.mean);
        if ln_density(prior.mean) > ln_density(mode) {
            mode = prior.mean;
        }
        for _ in 0..NEWTON_STEPS {
            let slope = events - size * self.rate(mode) - (mode - prior.mean) / prior.variance;
            let step = slope / precision(mode);
            // The curvature changes by at most a factor of e in a step of 1.
            mode += step.clamp(-1.0, 1.0);
            if step * slope < 1e-6 {
                break;
            }
        }
        let grid = Grid::new(mode, precision(mode).recip(), ln_density);
        let ways = match self {
            Self::Poisson => events * size.ln(),
            Self::Binomial => ln_gamma(size + 1.0) - ln_gamma(size - events + 1.0),
        };
        let ln_probability = grid.ln_mass + ways - ln_gamma(events + 1.0);
        (grid, ln_probability)
    }

    /// The probability of at most `events`, a whole number.
    ///
    /// That is the probability that f < T, where exp(T) is the rate at which the next event would
    /// come: a gamma variable over the exposure, or the odds of a beta variable. The integral is over
    /// whichever of f and T is narrower, since the other's distribution function is then smooth.
    pub fn cdf(self, latent: Normal, events: f64, size: f64) -> f64 {
        if events < 0.0 {
            return 0.0;
        }
        let (hits, misses) = (events + 1.0, size - events);
        let (ratio, variance, weight) = match self {
            Self::Poisson => (hits / size, hits.recip(), size),
            Self::Binomial if misses <= 0.0 => return 1.0,
            Self::Binomial => (hits / misses, hits.recip() + misses.recip(), size + 1.0),
        };
        let mean = ratio.ln();
        if variance * MANY_EVENTS < 1.0 {
            let variance = variance + latent.variance;
            return Normal { variance, ..latent }.cdf(mean);
        }
        if variance < latent.variance {
            let next = Grid::new(mean, variance, |t| hits * t - weight * self.cumulant(t));
            return next.mean_of(|t| latent.cdf(t));
        }
        latent.grid().mean_of(|f| match self {
            Self::Poisson => gamma_ur(hits, (size * f.exp()).clamp(1e-300, 1e300)),
            Self::Binomial => beta_reg(misses, hits, self.rate(-f)),
        })
    }

    /// The least count whose distribution function reaches that of a normal at `z`.
    pub fn quantile(self, latent: Normal, size: f64, z: f64) -> f64 {
        let level = normal_cdf(z);
        let centre = size * self.rate(latent.mean);
        let variance = latent.variance + self.estimate(centre, size).variance;
        let guess = (size * self.rate(Normal { variance, ..latent }.at(z))).floor();
        // Beyond 2⁵³, whole numbers cannot be told apart.
        if guess > 1e15 {
            return guess.min(f64::MAX);
        }
        let is_enough = |events: f64| self.cdf(latent, events, size) >= level;
        let (mut low, mut high, mut stride) = (guess - 1.0, guess, 1.0);
        while !is_enough(high) {
            (low, high, stride) = (high, high + stride, 2.0 * stride);
        }
        while high <= guess && is_enough(low) {
            (low, high, stride) = (low - stride, low, 2.0 * stride);
        }
        while high - low > 1.0 {
            let middle = (0.5 * (low + high)).floor();
            *(if is_enough(middle) {
                &mut high
            } else {
                &mut low
            }) = middle;
        }
        high
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The probability of `events`, by a sum over a very fine grid.
    fn plain(counts: Counts, latent: Normal, events: f64, size: f64) -> f64 {
        let ways = match counts {
            Counts::Poisson => events * size.ln(),
            Counts::Binomial => ln_gamma(size + 1.0) - ln_gamma(size - events + 1.0),
        } - ln_gamma(events + 1.0);
        let term = |k: i32| {
            let f = latent.at(f64::from(k) / 500.0);
            (ways + events * f - size * counts.cumulant(f) + latent.ln_density(f)).exp()
        };
        (-4000..=4000).map(term).sum::<f64>() * latent.variance.sqrt() / 500.0
    }

    #[test]
    fn probabilities_and_quantiles_are_those_of_a_fine_grid() {
        for (counts, size) in [(Counts::Poisson, 7.5), (Counts::Binomial, 30.0)] {
            for (mean, variance) in [(0.3, 0.002), (-1.0, 0.8), (-3.0, 40.0)] {
                let (latent, mut below) = (Normal { mean, variance }, 0.0);
                for events in (0..=30).map(f64::from) {
                    let (before, own) = (below, plain(counts, latent, events, size));
                    below += own;
                    let found = counts.tilt(latent, events, size).1.exp();
                    assert!(
                        (found - own).abs() < 1e-4 * own + 1e-12,
                        "{found} and {own}"
                    );
                    assert!((counts.cdf(latent, events, size) - below).abs() < 1e-4);
                    for z in [-1.96, 0.0, 1.96] {
                        if before < normal_cdf(z) && normal_cdf(z) <= below {
                            assert_eq!(counts.quantile(latent, size, z), events);
                        }
                    }
                }
            }
        }
    }
}
