//! The law of a new label at one node, in the labels' own units.

use super::counts::{Counts, Normal};
use crate::statistics::{Units, normal_cdf};
use crate::support::Support;

/// The largest exponent, which keeps a rate finite.
const LARGEST_LN: f64 = 700.0;

/// What is known of one latent function at one node, in standard units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Belief {
    pub function: Normal,
    /// The variance of the Gaussian noise on a label there.
    pub noise: f64,
}

impl Belief {
    /// The moments of a mixture, from its parts and their weights.
    pub fn mix(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        Self {
            function: Normal::mix(parts.clone().map(|(weight, own)| (weight, own.function))),
            noise: parts.map(|(weight, own)| weight * own.noise).sum(),
        }
    }

    /// The law of the function plus the noise.
    pub fn noisy(self) -> Normal {
        let variance = self.function.variance + self.noise;
        Normal {
            variance,
            ..self.function
        }
    }
}

/// From the latent function to a label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    Identity,
    /// The label is the exponential of the function and the noise.
    Log,
    /// With the exposure, or the number of trials.
    Counts(Counts, f64),
}

/// The law of a label that is a number. Its *rate* is the label expected if the function were
/// known, for each unit of exposure or each trial.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    link: Link,
    units: Units,
    belief: Belief,
    /// The mean and the standard deviation of the rate.
    pub rate: [f64; 2],
    /// The variance of the logarithm of the rate, as it counts in those moments.
    ln_variance: f64,
    bounds: [f64; 2],
}

#[derive(Clone)]
pub(crate) enum Predictive {
    Number(Number),
    /// The probability of each class.
    Classes(Vec<f64>),
}

fn exp(x: f64) -> f64 {
    x.min(LARGEST_LN).exp()
}

impl Predictive {
    /// From the log odds of each class against the rest, or of the second of two.
    pub(super) fn classes(odds: impl Iterator<Item = Normal>) -> Self {
        let chance = |latent: Normal, sign: f64| {
            let chance = latent.grid().mean_of(|f| Counts::Binomial.rate(sign * f));
            chance.max(f64::MIN_POSITIVE)
        };
        let chances = match Vec::from_iter(odds)[..] {
            [second] => vec![chance(second, -1.0), chance(second, 1.0)],
            ref all => all.iter().map(|&own| chance(own, 1.0)).collect(),
        };
        let total: f64 = chances.iter().sum();
        Self::Classes(chances.into_iter().map(|own| own / total).collect())
    }

    pub fn number(&self) -> Option<&Number> {
        match self {
            Self::Number(number) => Some(number),
            Self::Classes(_) => None,
        }
    }

    /// The expected label, or the probability of the likeliest class.
    pub fn mean(&self) -> f64 {
        match self {
            Self::Number(number) => number.mean(),
            Self::Classes(chances) => chances[likeliest(chances)],
        }
    }

    /// The squared error at `label` over `unit` squared, which for classes is the Brier score.
    pub fn squared_error(&self, label: f64, unit: f64, support: &Support) -> f64 {
        match self {
            Self::Number(number) => (label / unit - number.mean() / unit).powi(2),
            Self::Classes(chances) => {
                let squares: f64 = chances.iter().map(|own| own * own).sum();
                (1.0 + squares - 2.0 * chances[support.class_of(label)]).max(0.0)
            }
        }
    }

    /// The likeliest class, or the likelier of 0 and 1.
    pub fn class(&self) -> usize {
        match self {
            Self::Number(number) => usize::from(number.mean() > 0.5),
            Self::Classes(chances) => likeliest(chances),
        }
    }

    /// Whether `label` is not that class.
    pub fn misses(&self, label: f64, support: &Support) -> bool {
        match self {
            Self::Number(_) => self.class() as f64 != label,
            Self::Classes(_) => self.class() != support.class_of(label),
        }
    }

    /// The log probability of `label` if all labels are whole numbers, and else its log density.
    pub fn ln_probability(&self, label: f64, support: &Support) -> f64 {
        match self {
            Self::Number(number) => number.ln_probability(label, support.is_whole),
            Self::Classes(chances) => chances[support.class_of(label)].ln(),
        }
    }

    /// The probabilities of a label below `label`, and of one that is not above it. Classes are
    /// ordered by their probability.
    pub fn rank(&self, label: f64, support: &Support) -> [f64; 2] {
        match self {
            Self::Number(number) => number.rank(label),
            Self::Classes(chances) => {
                let class = support.class_of(label);
                let before =
                    (0..chances.len()).filter(|&k| (chances[k], k) < (chances[class], class));
                let below: f64 = before.map(|k| chances[k]).sum();
                [below, below + chances[class]]
            }
        }
    }
}

fn likeliest(chances: &[f64]) -> usize {
    (0..chances.len()).fold(
        0,
        |best, k| if chances[k] > chances[best] { k } else { best },
    )
}

impl Number {
    /// `spread` is the variance of the function among the labelled nodes.
    ///
    /// The mean of exp(f) grows as exp(v/2), so where the variance v is large, it comes from a tail
    /// that no label has tested. Therefore v counts in the moments only up to `spread`.
    pub(super) fn new(
        link: Link,
        units: Units,
        belief: Belief,
        spread: f64,
        bounds: [f64; 2],
    ) -> Self {
        let Belief { function, noise } = belief;
        let centre = units.restore(function.mean);
        let ln_variance = function.variance.min(spread) * units.spread.powi(2);
        let rate = match link {
            Link::Identity => [centre, units.spread * function.variance.sqrt()],
            Link::Log | Link::Counts(Counts::Poisson, _) => {
                let mean = exp(centre + 0.5 * (ln_variance + noise * units.spread.powi(2)));
                [mean, mean * ln_variance.exp_m1().sqrt()]
            }
            Link::Counts(counts, _) => {
                let latent = Normal {
                    mean: centre,
                    ..function
                };
                let rate = latent.grid().moments_of(|f| counts.rate(f));
                [rate.mean.min(1.0), rate.variance.sqrt()]
            }
        };
        Self {
            link,
            units,
            belief,
            rate,
            ln_variance,
            bounds,
        }
    }

    /// The exposure or the trials, or else 1.
    pub fn size(&self) -> f64 {
        match self.link {
            Link::Counts(_, size) => size,
            _ => 1.0,
        }
    }

    fn bounded(&self, value: f64) -> f64 {
        match self.link {
            Link::Counts(..) => value,
            _ => value.clamp(self.bounds[0], self.bounds[1]),
        }
    }

    /// The law of the latent function in its own units, for counts.
    fn latent(&self) -> Normal {
        let mean = self.units.restore(self.belief.function.mean);
        Normal {
            mean,
            ..self.belief.function
        }
    }

    /// The variance of the logarithm of a log-normal label's noise.
    fn ln_noise(&self) -> f64 {
        self.belief.noise * self.units.spread.powi(2)
    }

    pub fn mean(&self) -> f64 {
        self.bounded(self.size() * self.rate[0])
    }

    /// The standard deviation of the expected label.
    pub fn sd(&self) -> f64 {
        self.size() * self.rate[1]
    }

    /// The mean slope of the expected label in the function's standard units.
    pub fn slope(&self) -> f64 {
        let [rate, sd] = self.rate;
        match self.link {
            Link::Identity => self.units.spread,
            Link::Log | Link::Counts(Counts::Poisson, _) => self.size() * rate * self.units.spread,
            Link::Counts(_, trials) => trials * (rate * (1.0 - rate) - sd * sd).max(0.0),
        }
    }

    pub fn label_sd(&self) -> f64 {
        let [rate, sd] = self.rate;
        match self.link {
            Link::Identity => self.units.spread * self.belief.noisy().variance.sqrt(),
            Link::Log => rate * (self.ln_variance + self.ln_noise()).exp_m1().sqrt(),
            // The variance of a count given the function is its mean's slope.
            Link::Counts(_, size) => (size * sd).hypot(self.slope().sqrt()),
        }
    }

    /// The kurtosis of a label, as far as the lognormal part raises it above a normal's.
    pub fn kurtosis(&self) -> f64 {
        let (variance, share) = match self.link {
            Link::Log => (self.ln_variance + self.ln_noise(), 1.0),
            Link::Counts(Counts::Poisson, size) => (
                self.ln_variance,
                (size * self.rate[1] / self.label_sd()).powi(2),
            ),
            _ => return 3.0,
        };
        let w = variance.exp();
        3.0 + share * share * (w.powi(4) + 2.0 * w.powi(3) + 3.0 * w * w - 6.0)
    }

    /// The squared error, over `unit` squared, that is expected once the variance of the function
    /// and its white noise has changed by `factor`. A noise that is known stays as it is.
    pub fn error_after(&self, factor: f64, unit: f64, is_noise_known: bool) -> f64 {
        let [mean, sd] = self.rate.map(|moment| self.size() * moment / unit);
        let unexplained = |variance: f64| -variance.exp() * (-factor * variance).exp_m1();
        match self.link {
            Link::Identity if is_noise_known => {
                factor * sd * sd + self.belief.noise * (self.units.spread / unit).powi(2)
            }
            Link::Identity => factor * (self.label_sd() / unit).powi(2),
            Link::Log => mean * mean * unexplained(self.ln_variance + self.ln_noise()),
            Link::Counts(Counts::Poisson, _) => {
                mean / unit + mean * mean * unexplained(self.ln_variance)
            }
            Link::Counts(counts, trials) => {
                // What is learnt moves the mean, and what is left is the variance about it.
                let Normal { mean, variance } = self.latent();
                let error = |mean: f64| {
                    let left = Normal {
                        mean,
                        variance: factor * variance,
                    };
                    let rate = left.coarse_moments_of(|f| counts.rate(f));
                    rate.mean * (1.0 - rate.mean) + (trials - 1.0) * rate.variance
                };
                let learnt = Normal {
                    mean,
                    variance: (1.0 - factor).max(0.0) * variance,
                };
                trials * learnt.coarse_moments_of(error).mean / (unit * unit)
            }
        }
    }

    /// The rate at `z` standard deviations of the function.
    pub fn rate_at(&self, z: f64) -> f64 {
        let latent = self.units.restore(self.belief.function.at(z));
        self.bounded(match self.link {
            Link::Identity => latent,
            Link::Log => exp(latent + 0.5 * self.ln_noise()),
            Link::Counts(counts, _) => counts.rate(latent.min(LARGEST_LN)),
        })
    }

    /// The quantile of a new label that `z` is of a standard normal.
    pub fn label_at(&self, z: f64) -> f64 {
        let noisy = self.units.restore(self.belief.noisy().at(z));
        self.bounded(match self.link {
            Link::Identity => noisy,
            Link::Log => exp(noisy),
            Link::Counts(counts, size) if size > 0.0 => counts.quantile(self.latent(), size, z),
            // No exposure gives no events, and an unknown one no prediction.
            Link::Counts(_, size) => size,
        })
    }

    /// The probability that the rate is above `threshold`.
    pub fn exceeds(&self, threshold: f64) -> f64 {
        let latent = match self.link {
            Link::Identity => threshold,
            Link::Log => threshold.max(0.0).ln() - 0.5 * self.ln_noise(),
            Link::Counts(counts, _) => counts.link(threshold),
        };
        let Normal { mean, variance } = self.belief.function;
        Normal {
            mean: -mean,
            variance,
        }
        .cdf(-self.units.standard(latent))
    }

    /// A label, in standard deviations from its prediction on the latent scale.
    pub fn score(&self, label: f64) -> f64 {
        let mut noisy = self.belief.noisy();
        let latent = match self.link {
            Link::Identity => label,
            Link::Log => label.max(0.0).ln(),
            Link::Counts(counts, size) => {
                let own = counts.estimate(label, size);
                noisy.variance += own.variance;
                own.mean
            }
        };
        (self.units.standard(latent) - noisy.mean) / noisy.variance.sqrt()
    }

    fn rank(&self, label: f64) -> [f64; 2] {
        match self.link {
            Link::Counts(counts, size) => {
                [label - 1.0, label].map(|y| counts.cdf(self.latent(), y, size))
            }
            _ => [normal_cdf(self.score(label)); 2],
        }
    }

    fn ln_probability(&self, label: f64, is_whole: bool) -> f64 {
        if let Link::Counts(counts, size) = self.link {
            return counts.tilt(self.latent(), label, size).1;
        }
        let score = self.score(label);
        if is_whole {
            // The lower tail keeps its digits, so the interval is mirrored into it.
            let side = if score > 0.0 { -1.0 } else { 1.0 };
            let [low, high] = [-0.5, 0.5].map(|half| normal_cdf(side * self.score(label + half)));
            // A difference that is lost in rounding is the density, to as many digits.
            if (high - low).abs() > 1e-6 * high.max(low).max(1e-290) {
                return (high - low).abs().ln();
            }
        }
        let ln_sd = self.units.spread.ln() + 0.5 * self.belief.noisy().variance.ln();
        let ln_jacobian = if self.link == Link::Log {
            label.ln()
        } else {
            0.0
        };
        -0.5 * (score * score + std::f64::consts::TAU.ln()) - ln_sd - ln_jacobian
    }
}
