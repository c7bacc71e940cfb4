//! Labels under one likelihood, as Gaussian labels of one or more latent functions.
//!
//! A Gaussian label stands for itself, and a log-normal one is its logarithm. A count is replaced by
//! a *site* of expectation propagation: the Gaussian label that would move the node's posterior mean
//! and variance as the count does.

use super::counts::{Counts, Normal};
use super::predictive::{Belief, Link, Number, Predictive};
use crate::data::Data;
use crate::error::{FitError, Result};
use crate::statistics::{Units, mean};
use crate::support::Likelihood;

/// A fixed noise below this share of the labels' variance is lost in rounding, and counts as none.
const LEAST_NOISE: f64 = 1e-9;
const MOST_NOISE: f64 = 1e3;
/// The bounds on a site's variance, which keep the covariance of the sites well conditioned.
const SITE_VARIANCES: (f64, f64) = (1e-10, 1e6);
/// The prior s.d. of a count's log rate or log odds, for one s.d. of a covariate. It says little,
/// but keeps the fit finite where a covariate separates the zeros from the rest.
const COEFFICIENT_SD: f64 = 5.0;

impl Likelihood {
    pub(crate) fn counts(self) -> Option<Counts> {
        match self {
            Self::Gaussian | Self::LogNormal => None,
            Self::Poisson => Some(Counts::Poisson),
            Self::Binomial | Self::Classes => Some(Counts::Binomial),
        }
    }
}

/// Where the variance of a label about the kernel's function comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Noise {
    /// White noise of unknown size.
    Learnt,
    /// White noise of this variance.
    Fixed(f64),
    /// There is none.
    Zero,
    /// Each site has a known variance. With `white`, the function has a white part too, which
    /// belongs to the node: counts that are overdispersed, or regions that differ from all around.
    Sites { white: bool },
}

/// The two variances of a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Setting {
    /// g: the variance of the white noise, over α².
    pub noise: f64,
    /// α²: the factor on the kernel.
    pub amplitude: f64,
}

/// The Gaussian labels of one latent function: one for each labelled node, in standard units.
#[derive(Clone)]
pub(crate) struct Sites {
    /// From standard units to those of the latent function.
    pub units: Units,
    pub values: Vec<f64>,
    /// Their known variances, or zeros.
    pub variances: Vec<f64>,
    /// The summed squares of a node's labels about their mean, where that tells of the noise.
    pub scatter: Vec<f64>,
    /// The sum of each node's counts. It is empty for continuous labels.
    events: Vec<f64>,
}

#[derive(Clone)]
pub(crate) struct Observations<'a> {
    pub data: &'a Data<'a>,
    pub likelihood: Likelihood,
    pub noise: Noise,
    /// One, or one for each of three or more classes.
    pub functions: Vec<Sites>,
    /// The variance of the latent function among the labelled nodes, in standard units.
    pub spread: f64,
    /// The mean variance of a label whose error is known, which stands in where it is not.
    typical_error: f64,
}

impl<'a> Observations<'a> {
    /// `noise` is the variance of a Gaussian label's noise, if it is fixed.
    pub fn new(data: &'a Data<'a>, likelihood: Likelihood, noise: Option<f64>) -> Result<Self> {
        let labelled = 0..data.nodes.len();
        let functions = match (likelihood, data.support.classes.len()) {
            (Likelihood::Gaussian, _) => vec![Sites::continuous(data, |y| y)],
            (Likelihood::LogNormal, _) => vec![Sites::continuous(data, f64::ln)],
            (Likelihood::Poisson, _) => vec![Sites::counted(data, Counts::Poisson, |y| y)],
            (Likelihood::Binomial, _) => vec![Sites::counted(data, Counts::Binomial, |y| y)],
            (Likelihood::Classes, classes) => {
                let against_rest = |class: usize| {
                    let is_member = |y: f64| f64::from(data.support.class_of(y) == class);
                    Sites::counted(data, Counts::Binomial, is_member)
                };
                // Of two classes, the first is the complement of the second.
                (usize::from(classes == 2)..classes)
                    .map(against_rest)
                    .collect()
            }
        };
        let noise = match likelihood.counts() {
            // In a single trial, white noise cannot be told from a smaller amplitude.
            Some(Counts::Binomial) => Noise::Sites {
                white: labelled.clone().any(|i| data.total_size(i) > 1.0),
            },
            Some(Counts::Poisson) => Noise::Sites { white: true },
            None if data.labels.std_error.is_some() => Noise::Sites { white: true },
            None => noise.map_or(Ok(Noise::Learnt), |noise| fixed_noise(data, noise))?,
        };
        let errors = labelled.map(|i| functions[0].variances[i] * data.repeats(i));
        Ok(Self {
            typical_error: mean(errors),
            data,
            likelihood,
            noise,
            functions,
            spread: 1.0,
        })
    }

    pub fn has_sites(&self) -> bool {
        matches!(self.noise, Noise::Sites { .. })
    }

    /// The variance of each site about the kernel's function, over α².
    pub fn variances(&self, function: usize, setting: Setting) -> Vec<f64> {
        let known = self.functions[function].variances.iter().enumerate();
        let variance = |(i, known): (usize, &f64)| match self.noise {
            Noise::Sites { .. } => setting.noise + known / setting.amplitude,
            _ => setting.noise / self.data.repeats(i),
        };
        known.map(variance).collect()
    }

    /// The same for a further label, whose precision is the mean of those in hand.
    pub fn new_variance(&self, setting: Setting) -> f64 {
        if !self.has_sites() {
            return setting.noise;
        }
        let functions = 0..self.functions.len();
        mean(
            functions
                .flat_map(|k| self.variances(k, setting))
                .map(f64::recip),
        )
        .recip()
    }

    /// α², unless it is integrated out.
    pub fn known_amplitude(&self, setting: Setting) -> Option<f64> {
        match self.noise {
            Noise::Learnt | Noise::Zero => None,
            Noise::Fixed(variance) => Some(variance / setting.noise),
            Noise::Sites { .. } => Some(setting.amplitude),
        }
    }

    /// The prior precision of a coefficient, times α².
    pub fn ridge(&self, setting: Setting) -> f64 {
        let weak = setting.amplitude / COEFFICIENT_SD.powi(2);
        self.likelihood.counts().map_or(0.0, |_| weak)
    }

    /// The belief about a node, from the kernel's `function` there and the white noise's variance.
    pub fn belief(&self, mut function: Normal, white: f64) -> Belief {
        let noise = if self.has_sites() { 0.0 } else { white };
        function.variance += white - noise;
        Belief { function, noise }
    }

    /// The law of a new label at `node`, from the belief about each function there.
    pub fn predictive(&self, node: usize, beliefs: &[Belief]) -> Predictive {
        let odds = |(sites, belief): (&Sites, &Belief)| Normal {
            mean: sites.units.restore(belief.function.mean),
            ..belief.function
        };
        match self.likelihood {
            Likelihood::Classes => {
                Predictive::classes(self.functions.iter().zip(beliefs).map(odds))
            }
            _ => Predictive::Number(self.number(node, 0, beliefs[0])),
        }
    }

    /// The same for one function. For a class, the label is 1 if the node is a member.
    pub fn number(&self, node: usize, function: usize, mut belief: Belief) -> Number {
        let (units, labels) = (self.functions[function].units, self.data.labels);
        let link = match (self.likelihood, self.likelihood.counts()) {
            (Likelihood::Gaussian, _) => Link::Identity,
            (_, None) => Link::Log,
            (_, Some(counts)) => Link::Counts(counts, labels.size(node)),
        };
        if let Some(errors) = &labels.std_error {
            let own = (errors.values[node] / units.spread).powi(2);
            belief.noise = if own.is_nan() {
                self.typical_error
            } else {
                own
            };
        }
        Number::new(link, units, belief, self.spread, self.data.support.bounds)
    }

    /// Whether labels are classes, or 0 and 1, so that a prediction is right or wrong.
    pub fn classifies(&self) -> bool {
        self.likelihood.counts() == Some(Counts::Binomial) && self.data.labels.trials.is_none()
    }

    /// Moves the sites of `function` by the share `damping` of the way to those that match the
    /// `cavities`: the function at each labelled node, given all other sites. Gives the largest change
    /// that a full move makes to a node's posterior, in units of its standard deviation.
    pub fn update(&mut self, function: usize, cavities: &[Normal], damping: f64) -> f64 {
        let (Some(counts), data) = (self.likelihood.counts(), self.data) else {
            return 0.0;
        };
        let (sites, mut change) = (&mut self.functions[function], 0.0_f64);
        for (i, &cavity) in cavities.iter().enumerate() {
            let (tilted, _) = sites.tilted(counts, i, cavity, data.total_size(i));
            let (value, variance) = (sites.values[i], sites.variances[i]);
            let present = cavity.given(value, variance);
            let shift = (tilted.mean - present.mean) / present.variance.sqrt();
            let stretch = (tilted.variance / present.variance).sqrt() - 1.0;
            change = change.max(shift.abs()).max(stretch.abs());

            let precision = (tilted.variance.recip() - cavity.variance.recip())
                .clamp(SITE_VARIANCES.1.recip(), SITE_VARIANCES.0.recip());
            let weighted = tilted.mean * precision + (tilted.mean - cavity.mean) / cavity.variance;
            let blend = |new: f64, old: f64| damping * new + (1.0 - damping) * old;
            sites.variances[i] = blend(precision, variance.recip()).recip();
            sites.values[i] = blend(weighted, value / variance) * sites.variances[i];
        }
        change
    }

    /// The log probability of the counts at labelled node i given `cavity`, and the log density of
    /// the site that stands for them. There are none for continuous labels.
    pub fn ln_normalisers(&self, function: usize, i: usize, cavity: Normal) -> Option<[f64; 2]> {
        let (sites, counts) = (&self.functions[function], self.likelihood.counts()?);
        let (_, ln_probability) = sites.tilted(counts, i, cavity, self.data.total_size(i));
        let variance = cavity.variance + sites.variances[i];
        let ln_density = Normal { variance, ..cavity }.ln_density(sites.values[i]);
        Some([ln_probability, ln_density])
    }
}

impl Sites {
    fn continuous(data: &Data<'_>, transform: fn(f64) -> f64) -> Self {
        let all = data.values.iter().flatten().map(|&y| transform(y));
        let units = Units::of(&Vec::from_iter(all));
        let standard = |y: &f64| units.standard(transform(*y));
        let values = Vec::from_iter(data.values.iter().map(|own| mean(own.iter().map(standard))));
        let errors = data.labels.std_error.as_ref();
        let variance = |(i, &node): (usize, &usize)| {
            errors.map_or(0.0, |errors| {
                let own = (errors.values[node] / units.spread).powi(2) / data.repeats(i);
                own.clamp(SITE_VARIANCES.0, SITE_VARIANCES.1)
            })
        };
        let scatter = |(own, mean): (&Vec<f64>, &f64)| match errors {
            None => own.iter().map(|y| (standard(y) - mean).powi(2)).sum(),
            Some(_) => 0.0,
        };
        Self {
            units,
            variances: data.nodes.iter().enumerate().map(variance).collect(),
            scatter: data.values.iter().zip(&values).map(scatter).collect(),
            values,
            events: Vec::new(),
        }
    }

    /// The first sites are each node's own estimate.
    fn counted(data: &Data<'_>, counts: Counts, count: impl Fn(f64) -> f64) -> Self {
        let sum = |own: &Vec<f64>| own.iter().map(|&y| count(y)).sum::<f64>();
        let events = Vec::from_iter(data.values.iter().map(sum));
        let sizes = (0..events.len()).map(|i| data.total_size(i));
        let centre = counts
            .estimate(events.iter().sum(), sizes.clone().sum())
            .mean;
        let estimate = |(&events, size): (&f64, f64)| {
            let own = counts.estimate(events, size);
            (own.mean - centre, own.variance.max(SITE_VARIANCES.0))
        };
        let (values, variances) = events.iter().zip(sizes).map(estimate).unzip();
        Self {
            units: Units {
                centre,
                spread: 1.0,
            },
            values,
            variances,
            scatter: vec![0.0; events.len()],
            events,
        }
    }

    /// The moments of `cavity` times the likelihood at labelled node i, and its log normaliser.
    fn tilted(&self, counts: Counts, i: usize, cavity: Normal, size: f64) -> (Normal, f64) {
        let mean = cavity.mean + self.units.centre;
        let (grid, ln_probability) = counts.tilt(Normal { mean, ..cavity }, self.events[i], size);
        (grid.moments_of(|f| f - self.units.centre), ln_probability)
    }
}

fn fixed_noise(data: &Data<'_>, variance: f64) -> Result<Noise> {
    let share = (variance.sqrt() / data.units.spread).powi(2);
    if !(0.0..=MOST_NOISE).contains(&share) {
        return Err(FitError::Input(format!(
            "the noise is a variance in the labels' own units, from 0 to {MOST_NOISE} times theirs, \
             which is {:.3e}",
            data.units.spread.powi(2)
        )));
    }
    if share >= LEAST_NOISE {
        return Ok(Noise::Fixed(share));
    }
    match data
        .values
        .iter()
        .position(|own| own[0] != own[own.len() - 1])
    {
        Some(i) => Err(FitError::Input(format!(
            "the noise cannot be {variance}, since node {} has labels that differ",
            data.labels.name(data.nodes[i])
        ))),
        None => Ok(Noise::Zero),
    }
}
