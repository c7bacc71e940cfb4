//! One kernel's posterior over the noise and the amplitude, with the sites held fixed.
//!
//! A priori the white noise's share of the variance among the labelled nodes has Jeffreys' Beta(½, ½)
//! distribution. Where sites set a scale, the root of that variance is exponential.

use crate::error::{FitError, Result};
use crate::likelihood::{Noise, Observations, Setting};
use crate::regression::Regression;
use gpcurves_exact::GraphPrior;
use gpcurves_model::context;
use std::collections::BTreeMap;

/// The bounds of ln(noise/signal): from a label good to four digits to one that is 99% noise.
const LN_ODDS: (f64, f64) = (-18.0, 5.0);
/// Below this g, rounding in a kernel of unit variance would show in the likelihood.
const LEAST_NOISE: f64 = 1e-10;
/// A kernel whose function varies less than this among the labelled nodes is only a constant there.
const LEAST_SIGNAL: f64 = 1e-6;
/// Noise levels are followed to this far below the best log posterior. Towards no noise it may fall
/// only as the prior does, by a half for each unit of ln odds, so the tail is long.
const CUT: f64 = 6.0;
/// The points at which the posterior is interpolated, for each noise level computed.
const SUBDIVISIONS: usize = 8;
/// The prior mean of the function's s.d. with sites: a factor of 20 in a rate or in odds.
const TYPICAL_SD: f64 = 3.0;
/// The search for the amplitude takes this many steps at most, of this much in its logarithm.
const AMPLITUDE_STEPS: (usize, f64) = (16, 1.5);

/// Where to start on a kernel: at the best point of one like it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Start {
    /// The logarithm of the white noise over the signal, in steps of the levels' spacing.
    pub level: i32,
    /// The logarithm of their sum, which only sites need.
    pub ln_variance: f64,
}

/// The distance between noise levels, in ln odds. A cubic's error between them grows as N times the
/// fourth power of this, and is about 0.1 at N = 300.
fn spacing(observations: &Observations<'_>) -> f64 {
    (300.0 / observations.data.total() as f64)
        .powf(0.25)
        .clamp(0.7, 1.0)
}

impl Start {
    /// The variance of a typical label about the kernel's function, over the signal.
    pub fn noise_to_signal(self, observations: &Observations<'_>) -> f64 {
        let odds = match observations.noise {
            Noise::Zero => LN_ODDS.0.exp(),
            Noise::Sites { white: false } => 0.0,
            _ => (f64::from(self.level) * spacing(observations)).exp(),
        };
        observations.new_variance(setting(1.0, odds, self.ln_variance))
    }
}

fn setting(signal: f64, noise: f64, ln_variance: f64) -> Setting {
    let amplitude = ln_variance.exp() / (signal + noise);
    Setting { noise, amplitude }
}

/// A kernel at some noise levels.
pub(crate) struct Profile {
    pub signal: f64,
    /// By level: the log posterior, and the logarithm of the variance of the signal and the noise.
    levels: BTreeMap<i32, [f64; 2]>,
    spacing: f64,
    /// The noise, if it is not learnt. There is then one level.
    only: Option<f64>,
    pub peak: Start,
    /// The log posterior there.
    pub best: f64,
}

impl Profile {
    /// Levels that lie far below `bar`, the best log posterior elsewhere, are left out. Without a
    /// `prior`, all is white noise.
    pub fn new(
        prior: Option<&GraphPrior>,
        observations: &Observations<'_>,
        start: Start,
        bar: f64,
    ) -> Result<Self> {
        let signal = prior.map_or(0.0, GraphPrior::signal);
        if prior.is_some() && signal < LEAST_SIGNAL {
            return Err(FitError::Numerics(
                "the kernel is all but constant on the labelled nodes; use a shorter range".into(),
            ));
        }
        let (spacing, least) = (
            spacing(observations),
            LEAST_NOISE.max(signal * LN_ODDS.0.exp()),
        );
        let only = match (observations.noise, prior) {
            (Noise::Sites { white: false }, _) => Some(0.0),
            (_, None) => Some(1.0),
            (Noise::Zero, _) => Some(least),
            _ => None,
        };
        // With neither signal nor noise, the amplitude is only a unit.
        let signal = if signal == 0.0 && only == Some(0.0) {
            1.0
        } else {
            signal
        };
        let at = |noise: f64, ln_variance: f64| {
            integrate(prior, observations, signal, noise, ln_variance)
        };
        let levels = match only {
            Some(noise) => [(0, at(noise, start.ln_variance)?)].into(),
            None => {
                let allowed =
                    ((least / signal).ln() / spacing).ceil() as i32..=(LN_ODDS.1 / spacing) as i32;
                climb(start, allowed, bar, |level, ln_variance| {
                    let ln_odds = f64::from(level) * spacing;
                    let [ln_evidence, ln_variance] = at(signal * ln_odds.exp(), ln_variance)?;
                    // The share ρ of noise has the density √(ρ (1 − ρ))/π in ln odds.
                    let ln_prior =
                        0.5 * ln_odds - ln_odds.exp().ln_1p() - std::f64::consts::PI.ln();
                    Ok([ln_evidence + ln_prior, ln_variance])
                })?
            }
        };
        let best = levels.iter().max_by(|a, b| a.1[0].total_cmp(&b.1[0]));
        let (&level, &[best, ln_variance]) = best.ok_or_else(FitError::singular)?;
        Ok(Self {
            signal,
            levels,
            spacing,
            only,
            peak: Start { level, ln_variance },
            best,
        })
    }

    /// The models on a fine grid of noises, and the log posterior mass that each stands for. Between
    /// levels, that comes from the polynomial through the nearest four.
    pub fn settings(&self) -> Vec<(Setting, f64)> {
        if let Some(noise) = self.only {
            return vec![(
                setting(self.signal, noise, self.peak.ln_variance),
                self.best,
            )];
        }
        let spacing = self.spacing;
        let known = Vec::from_iter(
            self.levels
                .iter()
                .map(|(&level, &own)| (f64::from(level), own)),
        );
        let ln_width = (spacing / SUBDIVISIONS as f64).ln();
        let point = |point: usize| {
            let below = point / SUBDIVISIONS;
            let x = known[below].0 + (point % SUBDIVISIONS) as f64 / SUBDIVISIONS as f64;
            let first = below.saturating_sub(1).min(known.len().saturating_sub(4));
            let near = &known[first..known.len().min(first + 4)];
            let basis = |own: f64| -> f64 {
                let others = near.iter().filter(|other| other.0 != own);
                others
                    .map(|other| (x - other.0) / (own - other.0))
                    .product()
            };
            let [ln_density, ln_variance]: [f64; 2] = [0, 1].map(|k| {
                near.iter()
                    .map(|(own, values)| basis(*own) * values[k])
                    .sum()
            });
            let noise = self.signal * (x * spacing).exp();
            (
                setting(self.signal, noise, ln_variance),
                ln_density + ln_width,
            )
        };
        (0..=(known.len() - 1) * SUBDIVISIONS).map(point).collect()
    }

    /// The most probable of them.
    pub fn mode(&self) -> Setting {
        let best = self
            .settings()
            .into_iter()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        best.expect("a profile has a level").0
    }
}

/// Evaluates the level of `start`, and goes on each way while the log posterior is the best of these
/// so far, or within [`CUT`] of that and of `bar`. A side also ends where rounding forbids more.
fn climb(
    start: Start,
    allowed: std::ops::RangeInclusive<i32>,
    bar: f64,
    evaluate: impl Fn(i32, f64) -> Result<[f64; 2]>,
) -> Result<BTreeMap<i32, [f64; 2]>> {
    let attempt = |level: i32, ln_variance: f64| match evaluate(level, ln_variance) {
        Err(error) if error.is_rounding() => Ok(None),
        other => other.map(Some),
    };
    let mut levels = BTreeMap::new();
    // Rounding rules out the least noise first.
    for level in start.level.clamp(*allowed.start(), *allowed.end())..=*allowed.end() {
        if let Some(found) = attempt(level, start.ln_variance)? {
            levels.insert(level, found);
            break;
        }
    }
    let mut sides = vec![1, -1];
    while let (Some(&side), Some(first), Some(last)) = (
        sides.last(),
        levels.first_key_value(),
        levels.last_key_value(),
    ) {
        let (&end, &[value, ln_variance]) = if side < 0 { first } else { last };
        let best = levels.values().fold(value, |best, own| best.max(own[0]));
        let is_open =
            allowed.contains(&(end + side)) && (value >= best || value >= best.max(bar) - CUT);
        match if is_open {
            attempt(end + side, ln_variance)?
        } else {
            None
        } {
            Some(found) => drop(levels.insert(end + side, found)),
            None => drop(sides.pop()),
        }
    }
    Ok(levels)
}

/// The prior density of the logarithm of the function's variance, where sites set a scale.
pub(crate) fn ln_prior_of_variance(ln_variance: f64) -> f64 {
    let sd = (0.5 * ln_variance).exp() / TYPICAL_SD;
    (0.5 * sd).ln() - sd
}

/// The log evidence at one noise, with the amplitude integrated out, and the logarithm of the
/// variance that it gives. With sites this is Laplace's approximation, sought from `ln_variance`.
fn integrate(
    prior: Option<&GraphPrior>,
    observations: &Observations<'_>,
    signal: f64,
    noise: f64,
    mut ln_variance: f64,
) -> Result<[f64; 2]> {
    let evidence = |function: usize, ln_variance: f64| {
        context::check();
        let setting = setting(signal, noise, ln_variance);
        Regression::new(prior, observations, function, setting).map(|fitted| fitted.evidence)
    };
    if !observations.has_sites() {
        let evidence = evidence(0, ln_variance)?;
        return Ok([
            evidence.ln(),
            (evidence.amplitude() * (signal + noise)).ln(),
        ]);
    }
    let ln_posterior = |ln_variance: f64| {
        let each = (0..observations.functions.len()).map(|k| Ok(evidence(k, ln_variance)?.ln()));
        Ok::<_, FitError>(each.sum::<Result<f64>>()? + ln_prior_of_variance(ln_variance))
    };
    // About three posterior standard deviations, if every site is informative.
    let width = (4.0 / (observations.data.nodes.len() as f64).sqrt()).min(0.5);
    let mut found = [f64::NAN; 2];
    for _ in 0..AMPLITUDE_STEPS.0 {
        let [below, at, above] = [-width, 0.0, width].map(|step| ln_posterior(ln_variance + step));
        let (below, at, above) = (below?, at?, above?);
        let slope = (above - below) / (2.0 * width);
        // The prior alone curves by about this much, which bounds the step where the evidence is flat.
        let curvature = ((2.0 * at - above - below) / (width * width)).max(0.25);
        let step = (slope / curvature).clamp(-AMPLITUDE_STEPS.1, AMPLITUDE_STEPS.1);
        ln_variance += step;
        let peak = at + step * (slope - 0.5 * curvature * step);
        found = [
            peak + 0.5 * (std::f64::consts::TAU / curvature).ln(),
            ln_variance,
        ];
        if step.abs() <= 1.5 * width {
            break;
        }
    }
    Ok(found)
}
