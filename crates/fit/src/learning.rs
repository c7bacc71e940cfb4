//! From labels to a likelihood, its sites, and the posterior over models.

use crate::data::Data;
use crate::engine::Priors;
use crate::error::Result;
use crate::fitted::{Fitted, propagate};
use crate::likelihood::{Noise, Observations, Setting};
use crate::regression::Regression;
use crate::search::{
    Cell, Extent, Models, Place, Profile, Start, ln_prior_of_variance, quantiles, search,
};
use crate::statistics::{Estimate, Units};
use crate::support::Likelihood;
use gpcurves_exact::{GraphPrior, Workload};
use serde::Serialize;

/// The sites and the amplitude are fitted in turn, until its logarithm moves by less than this.
const SETTLED: f64 = 0.05;
const MOST_ROUNDS: usize = 12;
/// Counts are all but log-normal if Poisson's share of their logarithms' variance is less than this.
const NEGLIGIBLE_COUNTING: f64 = 1e-3;

/// The posterior of ln α² is followed in steps of this size, at most this many each way, and until it
/// has fallen this far.
const AMPLITUDES: (f64, i32, f64) = (0.6, 8, 3.0);

/// How well one likelihood predicts labels that are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LikelihoodScore {
    /// The likelihood.
    pub likelihood: Likelihood,
    /// The mean of −ln(probability) for whole numbers, and else of −ln(density).
    pub log_loss: f64,
}

pub(crate) struct Learnt<'a> {
    /// With the sites of the leading model.
    pub observations: Observations<'a>,
    pub models: Models,
    /// The log marginal likelihood of the labels themselves, up to a constant.
    pub ln_evidence: f64,
    /// The likelihoods that were compared, if there was a choice.
    pub scores: Vec<LikelihoodScore>,
    /// The log loss at each labelled node, left out, under the leading model.
    losses: Vec<f64>,
    /// Factors on the leading amplitude, from the largest, each with its log posterior.
    amplitudes: Vec<(f64, f64)>,
}

/// Chooses the likelihood, and searches the family under it.
///
/// The likelihoods are compared on the series that Gaussian labels favour. One displaces another
/// that comes earlier in their order only if it predicts better by more than a standard error.
pub(crate) fn learn<'a>(priors: &Priors<'_>, data: &'a Data<'a>) -> Result<Learnt<'a>> {
    let observe = |likelihood| Observations::new(data, likelihood, priors.engine.options.noise);
    let likelihoods = &data.support.likelihoods;
    if let [only] = likelihoods[..] {
        return Learnt::new(priors, observe(only)?, None, Extent::Family);
    }
    let gaussian = Learnt::new(priors, observe(Likelihood::Gaussian)?, None, Extent::Family)?;
    let (from, mut gaussian) = (gaussian.models.leader().place, Some(gaussian));
    let (mut best, mut scores) = (None::<Learnt<'a>>, Vec::new());
    for &likelihood in likelihoods {
        let observations = observe(likelihood)?;
        if likelihood == Likelihood::Poisson && is_log_normal(&observations) {
            continue;
        }
        let own = match gaussian.take_if(|_| likelihood == Likelihood::Gaussian) {
            Some(gaussian) => gaussian,
            None => match Learnt::new(priors, observations, Some(from), Extent::Series) {
                Err(error) if error.is_rounding() => continue,
                other => other?,
            },
        };
        let log_loss = Estimate::of(own.losses.iter().copied()).value;
        scores.push(LikelihoodScore {
            likelihood,
            log_loss,
        });
        let is_better = best.as_ref().is_none_or(|best| {
            let gain = Estimate::of(
                best.losses
                    .iter()
                    .zip(&own.losses)
                    .map(|(old, new)| old - new),
            );
            gain.value > gain.std_error
        });
        if is_better {
            best = Some(own);
        }
    }
    let mut best = best.expect("Gaussian labels were fitted");
    if best.observations.likelihood != Likelihood::Gaussian {
        let from = best.models.leader().place;
        best = Learnt::new(priors, best.observations, Some(from), Extent::Family)?;
    }
    Ok(Learnt { scores, ..best })
}

fn is_log_normal(observations: &Observations<'_>) -> bool {
    let sites = &observations.functions[0];
    let spread = Units::of(&sites.values).spread;
    sites
        .variances
        .iter()
        .all(|&own| own < NEGLIGIBLE_COUNTING * spread * spread)
}

impl<'a> Learnt<'a> {
    /// The models to average, as [`Models::draws`] has them, with their amplitudes spread out.
    pub fn draws(&self) -> Vec<Vec<Cell>> {
        let mut draws = self.models.draws(self.observations.data.nodes.len());
        let ln_weights = Vec::from_iter(self.amplitudes.iter().map(|own| own.1));
        // Each kernel gets amplitudes from the whole range, and the largest first.
        let places = |(group, cells): (usize, &Vec<Cell>)| {
            let count = cells.len() as f64;
            (0..cells.len()).map(move |k| ((k as f64 + 0.5) / count, group, k))
        };
        let mut order = Vec::from_iter(draws.iter().enumerate().flat_map(places));
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (quantile, (_, group, k)) in quantiles(&ln_weights, order.len()).into_iter().zip(order)
        {
            draws[group][k].setting.amplitude *= self.amplitudes[quantile].0;
            draws[group][k].noise_to_signal /= self.amplitudes[quantile].0;
        }
        draws
    }

    /// Counts alternate between the search and their sites.
    fn new(
        priors: &Priors<'_>,
        mut observations: Observations<'a>,
        mut from: Option<Place>,
        extent: Extent,
    ) -> Result<Self> {
        let prior_of = |cell: &Cell| {
            let workload = Workload::likelihood(cell.noise_to_signal);
            priors.prior(cell.place.series, &cell.kernel, &workload)
        };
        if observations.likelihood.counts().is_some() {
            for extent in [Extent::Series]
                .into_iter()
                .chain((extent == Extent::Family).then_some(extent))
            {
                let leader = search(priors, &observations, from, extent)?.leader();
                let start = settle(
                    Some(&prior_of(&leader)?),
                    &mut observations,
                    leader.place.start,
                )?
                .peak;
                from = Some(Place {
                    start,
                    ..leader.place
                });
            }
        }
        let models = search(priors, &observations, from, extent)?;
        let leader = models.leader();
        let prior = prior_of(&leader)?;
        let ln_evidence =
            models.ln_evidence + ln_correction(Some(&prior), &observations, leader.setting)?;
        let fitted = propagate(Some(&prior), &mut observations, leader.setting)?;
        let data = observations.data;
        let loss = |(i, &node): (usize, &usize)| {
            let beliefs = Vec::from_iter(fitted.iter().map(|own| own.cavities[i]));
            let predictive = observations.predictive(node, &beliefs);
            data.mean_over(i, |label| -predictive.ln_probability(label, data.support))
        };
        Ok(Self {
            losses: data.nodes.iter().enumerate().map(loss).collect(),
            scores: Vec::new(),
            amplitudes: amplitudes(&prior, &observations, leader.setting)?,
            observations,
            models,
            ln_evidence,
        })
    }
}

/// Single trials say little of the amplitude, and fixed sites overstate even that, since they grow
/// with it. So its posterior is found with the sites fitted anew at each value.
fn amplitudes(
    prior: &GraphPrior,
    observations: &Observations<'_>,
    setting: Setting,
) -> Result<Vec<(f64, f64)>> {
    if observations.noise != (Noise::Sites { white: false }) {
        return Ok(vec![(1.0, 0.0)]);
    }
    let (mut found, mut best) = (Vec::new(), f64::NEG_INFINITY);
    for (first, side) in [(0, 1), (1, -1)] {
        let mut own = observations.clone();
        for step in first..=AMPLITUDES.1 {
            let factor = (f64::from(side * step) * AMPLITUDES.0).exp();
            let amplitude = factor * setting.amplitude;
            let fitted = propagate(
                Some(prior),
                &mut own,
                Setting {
                    amplitude,
                    ..setting
                },
            )?;
            let ln_evidence =
                |fitted: &Fitted<'_>| fitted.regression.evidence.ln() + fitted.ln_correction(&own);
            let ln_prior = ln_prior_of_variance((amplitude * prior.signal()).ln());
            let ln_posterior = fitted.iter().map(ln_evidence).sum::<f64>() + ln_prior;
            found.push((factor, ln_posterior));
            best = best.max(ln_posterior);
            if ln_posterior < best - AMPLITUDES.2 {
                break;
            }
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(found)
}

/// Fits one kernel's noise and amplitude and the sites in turn, and gives its last profile.
fn settle(
    prior: Option<&GraphPrior>,
    observations: &mut Observations<'_>,
    mut start: Start,
) -> Result<Profile> {
    // A bar above everything keeps each profile to its peak.
    let mut profile = Profile::new(prior, observations, start, f64::INFINITY)?;
    for _ in 0..observations.likelihood.counts().map_or(0, |_| MOST_ROUNDS) {
        propagate(prior, observations, profile.mode())?;
        start = profile.peak;
        profile = Profile::new(prior, observations, start, f64::INFINITY)?;
        if profile.peak.level == start.level
            && (profile.peak.ln_variance - start.ln_variance).abs() < SETTLED
        {
            break;
        }
    }
    Ok(profile)
}

fn ln_correction(
    prior: Option<&GraphPrior>,
    observations: &Observations<'_>,
    setting: Setting,
) -> Result<f64> {
    let functions = 0..observations
        .likelihood
        .counts()
        .map_or(0, |_| observations.functions.len());
    let each = |k| Ok(Fitted::new(prior, observations, k, setting)?.ln_correction(observations));
    functions.map(each).sum()
}

/// The linear model: the same likelihood, with the mean and the covariates alone.
pub(crate) struct Linear<'a> {
    pub observations: Observations<'a>,
    pub fitted: Vec<Fitted<'static>>,
    /// On the scale of [`Learnt::ln_evidence`].
    pub ln_evidence: f64,
}

impl<'a> Linear<'a> {
    pub fn new(like: &Observations<'a>) -> Result<Self> {
        let mut observations = Observations::new(like.data, like.likelihood, None)?;
        let profile = settle(None, &mut observations, Start::default())?;
        let setting = profile.mode();
        let ln_evidence = match like.noise {
            // Without a kernel, the noise must also account for what varies beyond the fixed noise.
            Noise::Fixed(least) => Regression::new(None, &observations, 0, setting)?
                .evidence
                .ln_with_best_amplitude(least),
            _ => profile.best + ln_correction(None, &observations, setting)?,
        };
        Ok(Self {
            fitted: propagate(None, &mut observations, setting)?,
            observations,
            ln_evidence,
        })
    }
}
