//! One model, fitted: its sites brought to agree with the labels, and what it then says of each node.

use crate::error::Result;
use crate::likelihood::{Belief, Normal, Observations, Setting};
use crate::regression::{LeftOut, Regression};
use crate::statistics::{Units, mean};
use faer::{Mat, MatRef};
use gpcurves_exact::GraphPrior;
use rand::{Rng, RngExt};

/// Expectation propagation ends when no node's posterior would move by this share of its s.d.
const TOLERANCE: f64 = 0.02;
const MOST_SWEEPS: usize = 60;
/// All sites move at once, so each goes only this share of the way, and less if they overshoot.
const DAMPING: f64 = 0.8;
/// A difference of variances is taken to be at least this share of the larger, which is its rounding.
const ROUNDING: f64 = 1e-12;
/// The relative standard error of the part of a node's variance that is sampled, for one model.
pub(crate) const VARIANCE_PRECISION: f64 = 0.2;
/// The most variance of the function in a component without a label, over its variance among the
/// labels: that of guessing one by another. A kernel of long range gives each component a level of its
/// own, and the labels cannot tell how far those lie apart, since the constant mean absorbs theirs.
pub(crate) const UNREACHED_VARIANCE: f64 = 2.0;
/// Random vectors for each model, which measure how far the residuals depend on each other.
const PROBES: usize = 4;

/// One latent function under one model, in standard units.
pub(crate) struct Fitted<'p> {
    pub regression: Regression<'p>,
    pub left_out: Vec<LeftOut>,
    /// The belief about each labelled node, given the others.
    pub cavities: Vec<Belief>,
    function: usize,
    /// g.
    noise: f64,
}

/// Fits every function, and for counts first moves their sites to the fixed point for this model.
pub(crate) fn propagate<'p>(
    prior: Option<&'p GraphPrior>,
    observations: &mut Observations<'_>,
    setting: Setting,
) -> Result<Vec<Fitted<'p>>> {
    let mut all = Vec::new();
    for function in 0..observations.functions.len() {
        let mut fitted = Fitted::new(prior, observations, function, setting)?;
        let (mut damping, mut before) = (DAMPING, f64::INFINITY);
        for _ in 0..observations.likelihood.counts().map_or(0, |_| MOST_SWEEPS) {
            let cavities = Vec::from_iter(fitted.cavities.iter().map(|own| own.function));
            let change = observations.update(function, &cavities, damping);
            // Only one factor at a time is kept, since a sparse one may be large.
            drop(fitted);
            fitted = Fitted::new(prior, observations, function, setting)?;
            if change < TOLERANCE {
                break;
            }
            damping *= if change > before { 0.5 } else { 1.0 };
            before = change;
        }
        all.push(fitted);
    }
    if observations.likelihood.counts().is_some() {
        let spread = |fitted: &Fitted<'_>| {
            let nodes = Vec::from_iter(fitted.labelled(observations));
            let means = Vec::from_iter(nodes.iter().map(|node| node.mean));
            Units::of(&means).spread.powi(2) + mean(nodes.iter().map(|node| node.variance))
        };
        observations.spread = mean(all.iter().map(spread));
    }
    Ok(all)
}

impl<'p> Fitted<'p> {
    /// With the sites as they are.
    pub fn new(
        prior: Option<&'p GraphPrior>,
        observations: &Observations<'_>,
        function: usize,
        setting: Setting,
    ) -> Result<Self> {
        let regression = Regression::new(prior, observations, function, setting)?;
        let left_out = regression.left_out()?;
        let cavity = |(i, own): (usize, &LeftOut)| {
            let (whole, amplitude) = (own.precision.recip(), own.evidence.amplitude());
            let kernel = Normal {
                mean: observations.functions[function].values[i] - own.residual,
                variance: amplitude * (whole - regression.variances[i]).max(ROUNDING * whole),
            };
            observations.belief(kernel, amplitude * setting.noise)
        };
        Ok(Self {
            cavities: left_out.iter().enumerate().map(cavity).collect(),
            regression,
            left_out,
            function,
            noise: setting.noise,
        })
    }

    /// The log probability of the labels at labelled node i, given those at the others.
    pub fn ln_score(&self, observations: &Observations<'_>, i: usize) -> f64 {
        match observations.ln_normalisers(self.function, i, self.cavities[i].function) {
            Some([counts, _]) => counts,
            None => self.regression.evidence.ln() - self.left_out[i].evidence.ln(),
        }
    }

    /// What turns the log evidence of the sites into that of the counts that they stand for.
    pub fn ln_correction(&self, observations: &Observations<'_>) -> f64 {
        let normalisers = |(i, cavity): (usize, &Belief)| {
            observations.ln_normalisers(self.function, i, cavity.function)
        };
        let each = self.cavities.iter().enumerate().filter_map(normalisers);
        each.map(|[counts, site]| counts - site).sum()
    }

    /// The function at each labelled node, given its site too.
    fn labelled(&self, observations: &Observations<'_>) -> impl Iterator<Item = Normal> {
        let sites = &observations.functions[self.function];
        (self.cavities.iter().enumerate())
            .map(|(i, cavity)| cavity.function.given(sites.values[i], sites.variances[i]))
    }

    /// The constant and the slope in each standardised covariate.
    pub fn coefficients(&self, observations: &Observations<'_>) -> Vec<Normal> {
        let (mixing, regression) = (observations.data.mixing_from_zero(), &self.regression);
        let (means, amplitude) = (
            &mixing * &regression.coefficients,
            regression.evidence.amplitude(),
        );
        let variances = regression.trend.variances(mixing.as_ref());
        let normal = |(&mean, variance): (&f64, f64)| Normal {
            mean,
            variance: amplitude * variance,
        };
        means.iter().zip(variances).map(normal).collect()
    }

    /// The belief about every node, and the mean of the kernel's prior variances.
    pub fn everywhere(
        &self,
        observations: &Observations<'_>,
        rng: &mut dyn Rng,
    ) -> Result<(Vec<Belief>, f64)> {
        let (data, regression) = (observations.data, &self.regression);
        let (size, terms) = (data.design.nrows(), data.terms());
        let (smoothed, variances, scale) = match regression.given.posterior() {
            Some(posterior) => {
                let variances = posterior.variances(VARIANCE_PRECISION, rng)?;
                let smoothed = posterior.means(regression.columns.as_ref())?;
                (smoothed, variances.posterior, mean(variances.prior))
            }
            None => (Mat::zeros(size, terms + 1), vec![0.0; size], 0.0),
        };
        let unexplained = &data.design - smoothed.subcols(0, terms);
        let means = smoothed.col(terms) + &unexplained * &regression.coefficients;
        let (trend, amplitude) = (
            regression.trend.variances(unexplained.as_ref()),
            regression.evidence.amplitude(),
        );
        let belief = |node: usize| {
            let mut variance = amplitude * (variances[node].max(0.0) + trend[node]);
            if data.unreached[node] {
                variance = variance.min(UNREACHED_VARIANCE * observations.spread);
            }
            observations.belief(
                Normal {
                    mean: means[node],
                    variance,
                },
                amplitude * self.noise,
            )
        };
        let mut beliefs = Vec::from_iter((0..size).map(belief));
        if observations.has_sites() {
            // A site tells of its node's own white part too.
            (data.nodes.iter().zip(self.labelled(observations)))
                .for_each(|(&node, own)| beliefs[node].function = own);
        }
        Ok((beliefs, scale))
    }

    /// The posterior variance of Σ w_i × the function at node i, for each column w of `weights`.
    pub fn variances_of_sums(
        &self,
        observations: &Observations<'_>,
        weights: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        let (data, regression) = (observations.data, &self.regression);
        // With sites, the function at a labelled node is a blend of the kernel's part and the site.
        let (white, mut smooth) = (
            self.noise * f64::from(observations.has_sites()),
            weights.to_owned(),
        );
        let mut own = Mat::from_fn(weights.nrows(), 1, |_, _| white);
        for (&node, variance) in data.nodes.iter().zip(&regression.variances) {
            let kept = 1.0 - white / variance;
            smooth
                .row_mut(node)
                .iter_mut()
                .for_each(|weight| *weight *= kept);
            own[(node, 0)] *= kept;
        }
        let (terms, posterior) = (data.terms(), regression.given.posterior());
        let posterior = posterior.expect("sums are asked only of models on the graph");
        let spread = posterior.multiply(smooth.as_ref())?;
        let mut unexplained =
            &data.design - posterior.means(regression.columns.subcols(0, terms))?;
        // Nodes that lack a covariate have no weight.
        for node in (0..unexplained.nrows()).filter(|&node| !data.labels.is_complete(node)) {
            unexplained.row_mut(node).fill(0.0);
        }
        let trend = regression
            .trend
            .variances((smooth.transpose() * unexplained).as_ref());
        let variance = |k: usize| {
            let white: f64 = (weights.col(k).iter().zip(own.col(0).iter()))
                .map(|(w, own)| w * w * own)
                .sum();
            let kernel: f64 = smooth.col(k).transpose() * spread.col(k);
            regression.evidence.amplitude() * (kernel.max(0.0) + trend[k] + white)
        };
        Ok((0..weights.ncols()).map(variance).collect())
    }

    /// How many times the variance of a sum over squared residuals exceeds that of independent ones.
    ///
    /// It is ‖R‖²/‖diag R‖², where R = D P D is the covariance of the residuals and D = diag(1/P_ii).
    /// Two labels that predict each other have nearly opposite residuals, and count as one. Sites may
    /// differ vastly in variance, so theirs are standardised.
    pub fn dependence(&self, observations: &Observations<'_>, rng: &mut dyn Rng) -> Result<f64> {
        let scale = |i: usize| match observations.has_sites() {
            true => self.left_out[i].precision.sqrt().recip(),
            false => self.left_out[i].precision.recip(),
        };
        let count = self.left_out.len();
        let probes = Mat::from_fn(count, PROBES, |i, _| {
            if rng.random() { scale(i) } else { -scale(i) }
        });
        let images = self.regression.project(probes.as_ref())?;
        let diagonal = Mat::from_fn(count, PROBES, |i, k| {
            scale(i) * self.left_out[i].precision * probes[(i, k)]
        });
        let rest = Mat::from_fn(count, PROBES, |i, k| {
            scale(i) * images[(i, k)] - diagonal[(i, k)]
        });
        Ok(1.0 + rest.squared_norm_l2() / diagonal.squared_norm_l2())
    }
}

#[cfg(test)]
mod tests;
