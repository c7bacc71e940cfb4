//! One repeat of a backtest: the labelled nodes in one random order, revealed a part at a time.

use super::rivals;
use crate::average::{Average, Wanted};
use crate::data::Data;
use crate::engine::Engine;
use crate::error::{FitError, Result};
use crate::forecast::{Anchor, Forecast, Outlook};
use crate::learning::{Linear, learn};
use crate::likelihood::Predictive;
use crate::statistics::{Use, mean, share_inside, stream};
use crate::support::Likelihood;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use serde::Serialize;
use std::collections::HashSet;

/// Pilots that fail so many times in a row are too small for these labels.
const MOST_ORDERS: usize = 100;

/// The forecasts from one pilot, and what came of labelling on to the budget.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The labels that the forecast was made from.
    pub pilot: usize,
    /// The number of the repeat, from 1.
    pub repeat: usize,
    /// The median forecast of the error at the budget.
    pub rmse: f64,
    /// The lower end of its 90% range.
    pub rmse_low: f64,
    /// The upper end.
    pub rmse_high: f64,
    /// The forecast of a power law through the pilot's cross-validated errors.
    pub power_law_rmse: f64,
    /// The pilot's leave-one-out error.
    pub flat_rmse: f64,
    /// The error of this repeat's refit on the labels that it did not see, if it had a refit.
    pub refit_rmse: Option<f64>,
    /// For classes, and labels of 0 and 1: the 5%, 50% and 95% points of the forecast error rate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<[f64; 3]>,
}

/// How predictions fared on hidden labels.
pub(super) struct Score {
    pub likelihood: Likelihood,
    pub rmse: f64,
    pub coverage: f64,
    pub log_loss: f64,
    pub error_rate: Option<f64>,
    pub neighbours_rmse: f64,
    pub linear_rmse: f64,
}

pub(super) struct Repeat<'a> {
    engine: &'a Engine<'a>,
    /// All the labels.
    all: &'a Data<'a>,
    number: usize,
    /// One label for each labelled node.
    order: Vec<(usize, f64)>,
    seed: u64,
}

impl<'a> Repeat<'a> {
    /// The order is drawn again while its first `pilot` labels cannot be fitted, as when they are all 0.
    pub fn new(engine: &'a Engine<'a>, all: &'a Data<'a>, pilot: usize, index: usize) -> Self {
        let mut rng = stream(engine.options.seed, Use::Repeat, index);
        let one = |(&node, values): (&usize, &Vec<f64>)| Some((node, *values.choose(&mut rng)?));
        let order = all.nodes.iter().zip(&all.values).filter_map(one).collect();
        let mut repeat = Self {
            engine,
            all,
            number: index + 1,
            order,
            seed: rng.next_u64(),
        };
        for _ in 0..MOST_ORDERS {
            repeat.order.shuffle(&mut rng);
            if repeat.data(&repeat.order[..pilot]).is_ok() {
                break;
            }
        }
        repeat
    }

    fn data(&self, seen: &[(usize, f64)]) -> Result<Data<'a>> {
        Data::of_part(seen, self.all.labels, self.all.support, self.engine.graph).map_err(|why| {
            FitError::Input(format!(
                "a random {} of the labels cannot be fitted, so use larger pilots: {why}",
                seen.len()
            ))
        })
    }

    fn score(&self, seen: &[(usize, f64)], hidden: &[(usize, f64)]) -> Result<Score> {
        let data = self.data(seen)?;
        let priors = self.engine.at(&data.nodes)?;
        let learnt = learn(&priors, &data)?;
        let average = Average::new(
            &priors,
            &learnt,
            Wanted {
                everywhere: true,
                ..Wanted::default()
            },
        )?;
        let laws = Vec::from_iter(hidden.iter().map(|label| average.at(label.0)));
        let mean_of = |score: &dyn Fn(&Predictive, f64) -> f64| {
            mean(
                laws.iter()
                    .zip(hidden)
                    .map(|(law, label)| score(law, label.1)),
            )
        };
        let (unit, support) = (data.units.spread, data.support);

        let (linear, mut rng) = (
            Linear::new(&learnt.observations)?,
            stream(self.seed, Use::Prediction, 0),
        );
        let beliefs = linear
            .fitted
            .iter()
            .map(|own| Ok(own.everywhere(&linear.observations, &mut rng)?.0));
        let beliefs = beliefs.collect::<Result<Vec<_>>>()?;
        let linear_error = |&(node, label): &(usize, f64)| {
            let law = linear
                .observations
                .predictive(node, &Vec::from_iter(beliefs.iter().map(|own| own[node])));
            law.squared_error(label, unit, support)
        };
        let neighbours_error = |&label| rivals::neighbours_error(self.engine.graph, &data, label);
        Ok(Score {
            likelihood: learnt.observations.likelihood,
            rmse: unit * mean_of(&|law, y| law.squared_error(y, unit, support)).sqrt(),
            coverage: mean_of(&|law, y| share_inside(law.rank(y, support), 0.95)),
            log_loss: mean_of(&|law, y| -law.ln_probability(y, support)),
            error_rate: (learnt.observations.classifies())
                .then(|| mean_of(&|law, y| f64::from(law.misses(y, support)))),
            neighbours_rmse: unit * mean(hidden.iter().map(neighbours_error)).sqrt(),
            linear_rmse: unit * mean(hidden.iter().map(linear_error)).sqrt(),
        })
    }

    /// Fits the first `budget` labels, and predicts the rest.
    pub fn refit(&self, budget: usize) -> Result<Score> {
        self.score(&self.order[..budget], &self.order[budget..])
    }

    /// The forecasts from the first `pilot` labels, and `suggested` nodes to label after them.
    pub fn pilot(
        &self,
        pilot: usize,
        budget: usize,
        suggested: usize,
    ) -> Result<(Trial, Vec<usize>)> {
        let (seen, hidden) = self.order.split_at(pilot);
        let data = self.data(seen)?;
        let priors = self.engine.at(&data.nodes)?;
        let learnt = learn(&priors, &data)?;
        let candidates = data.unlabelled(Some(&Vec::from_iter(hidden.iter().map(|label| label.0))));
        let wanted = Wanted {
            suggestions: (suggested, &candidates),
            ..Wanted::default()
        };
        let average = Average::new(&priors, &learnt, wanted)?;
        let anchor = Anchor::new(&average);
        let outlook = Outlook {
            candidates: &candidates,
            totals: &[pilot, budget],
            needed: budget,
            clusters: None,
            seed: self.seed,
        };
        let point = Forecast::new(&priors, &average, &anchor, &outlook)?.points[1];
        let part = |k: usize, parts: usize| {
            self.data(&seen[k * pilot / parts..(k + 1) * pilot / parts])
                .ok()
        };
        let exponent = rivals::exponent(&priors, &learnt, part)?;
        let flat_rmse = data.units.spread * anchor.error.value.sqrt();
        let rates = point
            .error_rate_low
            .zip(point.error_rate)
            .zip(point.error_rate_high);
        let trial = Trial {
            pilot,
            repeat: self.number,
            rmse: point.rmse,
            rmse_low: point.rmse_low,
            rmse_high: point.rmse_high,
            power_law_rmse: flat_rmse * (budget as f64 / pilot as f64).powf(0.5 * exponent),
            flat_rmse,
            refit_rmse: None,
            error_rate: rates.map(|((low, median), high)| [low, median, high]),
        };
        Ok((trial, average.suggestions))
    }

    /// The errors after the pilot and `suggested`, and after the pilot and as many random labels.
    /// Both are measured on the nodes that neither has seen.
    pub fn contest(&self, pilot: usize, suggested: &[usize]) -> Result<[f64; 2]> {
        let is_suggested: HashSet<usize> = suggested.iter().copied().collect();
        let (random, rest) = self.order.split_at(pilot + suggested.len());
        let chosen = self
            .order
            .iter()
            .filter(|label| is_suggested.contains(&label.0));
        let chosen = Vec::from_iter(self.order[..pilot].iter().chain(chosen).copied());
        let hidden = Vec::from_iter(
            rest.iter()
                .filter(|label| !is_suggested.contains(&label.0))
                .copied(),
        );
        Ok([
            self.score(&chosen, &hidden)?.rmse,
            self.score(random, &hidden)?.rmse,
        ])
    }
}
