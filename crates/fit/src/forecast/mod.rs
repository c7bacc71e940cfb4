//! The error that more labels will give.
//!
//! A wrong model is wrong about the level of its error first, and leave-one-out prediction measures
//! that level without trusting it. So only the fall of the curve comes from the models:
//!
//! ```text
//! ln MSE(N′) = ln MSE_loo + s z + θ ln[curve(N′)/curve_loo] − excess (1 − N/N′)
//! ```
//!
//! The range is over the normal z, the models' curves, and θ, the uncertainty of their shape.

mod anchor;
mod curve;

pub(crate) use anchor::Anchor;

use crate::average::Average;
use crate::clusters::ClusterCheck;
use crate::engine::Priors;
use crate::error::Result;
use crate::statistics::{mean, normal_cdf, rms};
use crate::support::Likelihood;
use anchor::Level;
use curve::{Curve, curves};
use gpcurves_model::crossing::first_below;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

/// With 90% probability, ln MSE falls by what a model expects to within this factor either way.
const SHAPE_FACTOR: f64 = 2.0;
/// The models' curves are spread this much wider than their posterior, which trusts its prior and
/// its family too far while labels are few. Without it, 90% ranges from 50 labels of known kernels
/// held about 80% of the errors.
const WIDENING: f64 = 1.5;
/// The most that the error of the level is correlated with the choice of model.
const MOST_SHARED: f64 = 0.8;
/// The quantiles of θ that stand for its distribution.
const SHAPE_POINTS: usize = 21;
/// Halvings that find a quantile to about ten digits.
const BISECTIONS: usize = 36;
/// The labelled nodes over which a variance is turned into the labels' units.
const CONVERTED: usize = 200;

/// The root mean squared error in predicting a new label at an unlabelled candidate. For classes
/// it is the root of the Brier score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ForecastPoint {
    /// The total of labels: those in hand, and further ones at random candidates.
    pub labels: usize,
    /// The median forecast.
    pub rmse: f64,
    /// The lower end of the 90% range.
    pub rmse_low: f64,
    /// The upper end.
    pub rmse_high: f64,
    /// For classes, and labels of 0 and 1: the share of labels that the likeliest class will miss.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<f64>,
    /// The lower end of its 90% range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate_low: Option<f64>,
    /// The upper end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate_high: Option<f64>,
}

/// The error that no number of labels will pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Floor {
    /// The median forecast.
    pub rmse: f64,
    /// The lower end of the 90% range.
    pub rmse_low: f64,
    /// The upper end.
    pub rmse_high: f64,
    /// Normally the floor is the error with every other candidate labelled. Where that cannot be
    /// computed, it is the noise of a label, which is lower.
    pub noise_only: bool,
}

/// Whether the median forecast reaches a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reach {
    /// With the labels in hand.
    Reached,
    /// With more labels.
    Reachable,
    /// It lies between the end of the forecast and a floor that is only the noise.
    Unknown,
    /// It lies below the floor, which is that of these models: other covariates may lower it.
    Unreachable,
}

/// The total of labels that an error needs. A number is `None` where its curve never gets there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Target {
    /// The error asked for.
    pub rmse: f64,
    /// The answer in a word.
    pub status: Reach,
    /// By the median forecast.
    pub labels: Option<usize>,
    /// By the lower end of the range.
    pub labels_low: Option<usize>,
    /// By the upper end.
    pub labels_high: Option<usize>,
}

pub(crate) struct Forecast {
    pub points: Vec<ForecastPoint>,
    pub floor: Floor,
}

/// What is to be forecast.
pub(crate) struct Outlook<'a> {
    /// The unlabelled candidates.
    pub candidates: &'a [usize],
    /// Totals of labels, which rise from those in hand.
    pub totals: &'a [usize],
    /// The last total that must be answered. Later ones are left out if they cannot be computed.
    pub needed: usize,
    pub clusters: Option<ClusterCheck>,
    pub seed: u64,
}

/// Round totals from `first` to `last`, with both and with `budgets`.
pub(crate) fn totals(first: usize, last: usize, budgets: &[usize]) -> Vec<usize> {
    let round = (0..=last.ilog10())
        .flat_map(|power| [10, 15, 20, 30, 50, 70].map(|d| d * 10_usize.pow(power) / 10));
    let mut totals = Vec::from_iter(round.filter(|total| (first..last).contains(total)));
    totals.extend([first, last].iter().chain(budgets));
    totals.sort_unstable();
    totals.dedup();
    totals
}

impl Forecast {
    pub fn new(
        priors: &Priors<'_>,
        average: &Average<'_>,
        anchor: &Anchor,
        outlook: &Outlook<'_>,
    ) -> Result<Self> {
        let (data, in_hand) = (average.observations.data, average.observations.data.total());
        let furthest = outlook.totals[outlook.totals.len() - 1] - in_hand;
        let (curves, reached) = curves(
            priors,
            average,
            outlook.candidates,
            [outlook.needed - in_hand, furthest],
            outlook.seed,
        )?;
        let end = outlook.needed.max(in_hand + reached);
        let totals = Vec::from_iter(
            outlook
                .totals
                .iter()
                .copied()
                .take_while(|&total| total <= end),
        );
        let mut expected = Vec::from_iter(
            curves
                .iter()
                .map(|curve| Expected::new(average, curve, &totals)),
        );
        widen(&mut expected);

        // The candidates are a sample too, so their mean error has a scatter of its own.
        let sampled = match outlook.candidates.len() {
            0 => 0.0,
            count => data.nodes.len() as f64 / count as f64,
        };
        // Blocks that do better than expected do not vouch for parts of the graph that have no labels.
        let (ln_remote, remote_error) = (outlook.clusters).map_or((0.0, 0.0), |check| {
            (check.error_ratio.ln().max(0.0), check.ln_std_error)
        });
        // `left` is N/N′: what is wrong with the labels in hand fades as random ones join them.
        let range = |level: Level, point: usize, left: f64| {
            let std_error = (level.ln_std_error * (1.0 + sampled).sqrt()).hypot(remote_error);
            let ln_level = level.value.ln() - anchor.excess * (1.0 - left) + ln_remote * left;
            quantiles(&expected, point, std_error).map(|fall| (ln_level + fall).exp())
        };
        let most = match average.observations.likelihood {
            Likelihood::Classes => 2.0_f64.sqrt(),
            _ if average.observations.classifies() => 1.0,
            _ => f64::INFINITY,
        };
        let rmse = |point, left| {
            range(anchor.error, point, left).map(|own| most.min(data.units.spread * own.sqrt()))
        };
        let point = |(point, &labels): (usize, &usize)| {
            let left = in_hand as f64 / labels as f64;
            let [rmse_low, rmse, rmse_high] = rmse(point, left);
            let rates = anchor.error_rate.map(|level| range(level, point, left));
            let [error_rate_low, error_rate, error_rate_high] =
                [0, 1, 2].map(|k| rates.map(|own| own[k].min(1.0)));
            ForecastPoint {
                labels,
                rmse,
                rmse_low,
                rmse_high,
                error_rate,
                error_rate_low,
                error_rate_high,
            }
        };
        let points: Vec<_> = totals.iter().enumerate().map(point).collect();
        let last = points[points.len() - 1];
        let noise_only = last.labels < in_hand + outlook.candidates.len();
        let [rmse_low, rmse, rmse_high] = match noise_only {
            true => rmse(points.len(), 0.0),
            false => [last.rmse_low, last.rmse, last.rmse_high],
        };
        Ok(Self {
            points,
            floor: Floor {
                rmse,
                rmse_low,
                rmse_high,
                noise_only,
            },
        })
    }

    pub fn target(&self, rmse: f64) -> Target {
        let labels = self.crossing(rmse, |point| point.rmse);
        Target {
            rmse,
            status: match labels {
                Some(_) if self.points[0].rmse <= rmse => Reach::Reached,
                Some(_) => Reach::Reachable,
                None if self.floor.rmse <= rmse => Reach::Unknown,
                None => Reach::Unreachable,
            },
            labels,
            labels_low: self.crossing(rmse, |point| point.rmse_low),
            labels_high: self.crossing(rmse, |point| point.rmse_high),
        }
    }

    /// The first total at which `error` is at most `target`.
    fn crossing(&self, target: f64, error: fn(&ForecastPoint) -> f64) -> Option<usize> {
        let curve = Vec::from_iter(
            self.points
                .iter()
                .map(|point| (point.labels as f64, error(point))),
        );
        // Rounding must not add a label to a total that meets the target exactly.
        first_below(&curve, target).map(|labels| (labels * (1.0 - 1e-12)).ceil() as usize)
    }
}

/// What one model expects of the squared error of a label.
struct Expected {
    /// The logarithm of its leave-one-out error.
    level: f64,
    /// ln(error/that) at each total, and last for the noise alone.
    falls: Vec<f64>,
}

impl Expected {
    /// The error that the labelled nodes would have, if their latent variances changed as the curve does.
    fn new(average: &Average<'_>, curve: &Curve<'_>, totals: &[usize]) -> Self {
        let (observations, data) = (average.observations, average.observations.data);
        let nodes = data
            .nodes
            .iter()
            .enumerate()
            .step_by(data.nodes.len().div_ceil(CONVERTED));
        let numbers = Vec::from_iter(nodes.flat_map(|(i, &node)| {
            let parts = curve.member.parts.iter().enumerate();
            parts.map(move |(k, part)| observations.number(node, k, part.cavities[i]))
        }));
        let ln_error = |variance: f64| {
            let factor = variance / curve.in_hand;
            let errors = numbers
                .iter()
                .map(|own| own.error_after(factor, data.units.spread, observations.has_sites()));
            mean(errors).max(f64::MIN_POSITIVE).ln()
        };
        let variances = totals
            .iter()
            .map(|total| curve.at(total - data.total() + data.nodes.len()));
        let level = ln_error(curve.in_hand);
        let falls = variances
            .chain([curve.member.cell.setting.noise])
            .map(|own| ln_error(own) - level);
        Self {
            level,
            falls: falls.collect(),
        }
    }
}

/// Spreads the models' falls about their mean by [`WIDENING`], but lets no curve rise.
fn widen(models: &mut [Expected]) {
    for point in 0..models[0].falls.len() {
        let centre = mean(models.iter().map(|model| model.falls[point]));
        for Expected { falls, .. } in &mut *models {
            let before = falls[..point].last().copied().unwrap_or(f64::INFINITY);
            falls[point] = before.min(centre + WIDENING * (falls[point] - centre));
        }
    }
}

/// The 5%, 50% and 95% points of θ × fall + `std_error` × z, for any one of the `models`.
fn quantiles(models: &[Expected], point: usize, std_error: f64) -> [f64; 3] {
    // A model that expects a lower error now expects a steeper fall too. So a part of z is the
    // models' own scatter in level, and only the rest is independent of their falls.
    let centre = mean(models.iter().map(|model| model.level));
    let scatter = rms(models.iter().map(|model| model.level - centre));
    let shrink = (MOST_SHARED * std_error / scatter).min(1.0);
    let std_error = (std_error.powi(2) - (shrink * scatter).powi(2)).sqrt();
    let normal = Normal::standard();
    let shape = |k: usize| {
        let z = normal.inverse_cdf((k as f64 + 0.5) / SHAPE_POINTS as f64);
        SHAPE_FACTOR.powf(z / normal.inverse_cdf(0.95))
    };
    let scaled = |theta: f64| {
        models
            .iter()
            .map(move |model| shrink * (model.level - centre) + theta * model.falls[point])
    };
    let centres: Vec<f64> = (0..SHAPE_POINTS).map(shape).flat_map(scaled).collect();
    let reach = centres
        .iter()
        .fold(0.0, |most, centre| centre.abs().max(most))
        + 2.0 * std_error;
    [0.05, 0.5, 0.95].map(|level| {
        let (mut low, mut high) = (-reach, reach);
        for _ in 0..BISECTIONS {
            let middle = 0.5 * (low + high);
            match mean(
                centres
                    .iter()
                    .map(|centre| normal_cdf((middle - centre) / std_error)),
            ) < level
            {
                true => low = middle,
                false => high = middle,
            }
        }
        high
    })
}
