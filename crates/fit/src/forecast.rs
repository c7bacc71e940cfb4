//! The error that more labels will give.
//!
//! A wrong model is wrong about the level of its error first, and leave-one-out prediction measures
//! that level without trusting it. So only the fall of the curve comes from the models:
//!
//! ```text
//! ln MSE(N′) = ln MSE_loo + s z + θ ln[curve(N′)/curve_loo] − excess (1 − N/N′)
//! ```
//!
//! The range is over the normal z, the models' curves, and θ, the doubt in their shape.

use crate::average::{Anchor, by_kernel};
use crate::curve::Sequence;
use crate::data::Data;
use crate::engine::Engine;
use crate::error::Result;
use crate::models::{Cell, Models};
use crate::progress::{Stage, Steps, Watcher};
use crate::statistics::{Use, mean, rms, stream};
use rand::seq::SliceRandom;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

/// With 90% probability, ln MSE falls by what a model expects to within this factor either way.
const SHAPE_FACTOR: f64 = 2.0;
/// The models' curves are spread this much wider than their posterior, which trusts its prior and
/// its family too far while labels are few. Without it, 90% ranges from 50 labels of known kernels
/// held about 80% of the errors.
const WIDENING: f64 = 1.5;
/// The most that the doubt in the level is correlated with the choice of model.
const MOST_SHARED: f64 = 0.8;
/// The quantiles of θ that stand for its distribution.
const SHAPE_POINTS: usize = 21;
/// The models' curves differ by about 1/√N, so this number over √N of them are drawn.
const CURVES_AT_ONE_LABEL: f64 = 140.0;
const MOST_CURVES: usize = 24;
const MOST_COSTLY_CURVES: usize = 3;
/// A curve that stops short of the floor is a mean over at least this many candidates.
const LEAST_SCORED: usize = 500;

/// The root mean squared error in predicting a new label at an unlabelled candidate.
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
    /// Normally the floor is the error with every other candidate labelled. Where the iterative
    /// solver cannot reach that, it is the noise of a label, which is lower.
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
    /// It lies below the floor.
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
    pub seed: u64,
}

/// Round totals from `first` to `last`, with both and with `budgets`.
pub(crate) fn totals(first: usize, last: usize, budgets: &[usize], is_costly: bool) -> Vec<usize> {
    let digits: &[usize] = if is_costly {
        &[10, 20, 50]
    } else {
        &[10, 15, 20, 30, 50, 70]
    };
    let round = (0..=last.ilog10())
        .flat_map(|power| digits.iter().map(move |d| d * 10_usize.pow(power) / 10));
    let mut totals: Vec<usize> = round
        .filter(|total| (first..last).contains(total))
        .collect();
    totals.extend([first, last].iter().chain(budgets));
    totals.sort_unstable();
    totals.dedup();
    totals
}

impl Forecast {
    pub fn new(
        engine: &Engine<'_>,
        data: &Data,
        models: &Models,
        anchor: &Anchor,
        outlook: &Outlook<'_>,
        watcher: &Watcher<'_>,
    ) -> Result<Self> {
        let mut expected = expectations(engine, data, models, outlook, watcher)?;
        widen(&mut expected);
        // The candidates are a sample too, so their mean error has a scatter of its own.
        let sampled = match outlook.candidates.len() {
            0 => 0.0,
            count => data.nodes.len() as f64 / count as f64,
        };
        let doubt = anchor.doubt * (1.0 + sampled).sqrt();
        let range = |point: usize, learnt: f64| {
            let level = anchor.error.ln() - anchor.excess * learnt;
            quantiles(&expected, point, doubt)
                .map(|fall| data.units.spread * (0.5 * (level + fall)).exp())
        };
        let point = |(point, &labels): (usize, &usize)| {
            let [rmse_low, rmse, rmse_high] =
                range(point, 1.0 - data.total() as f64 / labels as f64);
            ForecastPoint {
                labels,
                rmse,
                rmse_low,
                rmse_high,
            }
        };
        let points: Vec<_> = outlook.totals.iter().enumerate().map(point).collect();
        let last = points[points.len() - 1];
        let noise_only = last.labels < data.total() + outlook.candidates.len();
        let [rmse_low, rmse, rmse_high] = match noise_only {
            true => range(points.len(), 1.0),
            false => [last.rmse_low, last.rmse, last.rmse_high],
        };
        let floor = Floor {
            rmse,
            rmse_low,
            rmse_high,
            noise_only,
        };
        Ok(Self { points, floor })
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

    /// The first total at which `error` is at most `target`, with a power law between the points.
    fn crossing(&self, target: f64, error: fn(&ForecastPoint) -> f64) -> Option<usize> {
        let place = self
            .points
            .iter()
            .position(|point| error(point) <= target)?;
        let (before, after) = (&self.points[place.saturating_sub(1)], &self.points[place]);
        if place == 0 {
            return Some(after.labels);
        }
        let share = (target / error(before)).ln() / (error(after) / error(before)).ln();
        let labels =
            before.labels as f64 * (after.labels as f64 / before.labels as f64).powf(share);
        Some((labels.ceil() as usize).min(after.labels))
    }
}

/// What one model expects.
struct Expected {
    /// The logarithm of its leave-one-out error.
    level: f64,
    /// ln(curve/curve_loo) at each total, and last for the noise alone.
    falls: Vec<f64>,
}

/// For some models drawn from the posterior, each with its own order of the candidates.
fn expectations(
    engine: &Engine<'_>,
    data: &Data,
    models: &Models,
    outlook: &Outlook<'_>,
    watcher: &Watcher<'_>,
) -> Result<Vec<Expected>> {
    let most = if engine.is_costly {
        MOST_COSTLY_CURVES
    } else {
        MOST_CURVES
    };
    let count = (CURVES_AT_ONE_LABEL / (data.nodes.len() as f64).sqrt()).round() as usize;
    let draws = models.draws(count.clamp(1, most));
    let further = Vec::from_iter(outlook.totals.iter().map(|total| total - data.total()));
    let steps = Steps::start(watcher, Stage::Forecast, Some(draws.len() * further.len()))?;
    let (groups, unreached) = (by_kernel(&draws), data.unreached(engine.graph));
    let falls = engine.each(groups.len(), |group| {
        let prior = engine.prior(&groups[group][0].kernel)?;
        let mut rng = stream(outlook.seed, Use::Order, group);
        let fall = |cell: &Cell| {
            let mut order = outlook.candidates.to_vec();
            order.shuffle(&mut rng);
            if !prior.is_sparse() {
                order.truncate(further[further.len() - 1].max(LEAST_SCORED));
            }
            let curve = Sequence::new(data, &order)
                .curve(&prior, cell, &unreached, &further, &steps, &mut rng)?;
            let points = curve.points.iter().chain([&cell.noise]);
            Ok(Expected {
                level: (cell.amplitude * curve.in_hand).ln(),
                falls: points.map(|point| (point / curve.in_hand).ln()).collect(),
            })
        };
        groups[group].iter().map(fall).collect::<Result<Vec<_>>>()
    })?;
    Ok(falls.into_iter().flatten().collect())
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

/// The 5%, 50% and 95% points of θ × fall + `doubt` × z, for any one of the `models`.
fn quantiles(models: &[Expected], point: usize, doubt: f64) -> [f64; 3] {
    // A model that expects a lower error now expects a steeper fall too. So a part of z is the
    // models' own scatter in level, and only the rest is independent of their falls.
    let centre = mean(models.iter().map(|model| model.level));
    let scatter = rms(models.iter().map(|model| model.level - centre));
    let shrink = (MOST_SHARED * doubt / scatter).min(1.0);
    let doubt = (doubt.powi(2) - (shrink * scatter).powi(2)).sqrt();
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
        + 2.0 * doubt;
    [0.05, 0.5, 0.95].map(|level| {
        let (mut low, mut high) = (-reach, reach);
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = 0.5 * (low + high);
            match mean(
                centres
                    .iter()
                    .map(|centre| normal.cdf((middle - centre) / doubt)),
            ) < level
            {
                true => low = middle,
                false => high = middle,
            }
        }
        high
    })
}
