//! One repeat of a backtest: the labelled nodes in one random order, revealed a part at a time.

use crate::average::{Average, NodePrediction};
use crate::data::Data;
use crate::engine::Engine;
use crate::error::{FitError, Result};
use crate::forecast::{Forecast, Outlook};
use crate::labels::Labels;
use crate::models::Models;
use crate::progress::Watcher;
use crate::rivals;
use crate::search::search;
use crate::statistics::{Use, Z_95, mean, rms, stream};
use crate::suggest::suggest;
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
}

/// How predictions fared on hidden labels.
pub(super) struct Score {
    pub rmse: f64,
    pub coverage: f64,
    pub log_loss: f64,
}

impl Score {
    fn new(nodes: &[NodePrediction], hidden: &[(usize, f64)]) -> Self {
        let residuals = hidden
            .iter()
            .map(|&(node, label)| (label - nodes[node].mean, nodes[node].label_sd));
        let loss = |(residual, sd): (f64, f64)| {
            0.5 * ((residual / sd).powi(2) + std::f64::consts::TAU.ln()) + sd.ln()
        };
        Self {
            rmse: rms(residuals.clone().map(|(residual, _)| residual)),
            coverage: mean(
                residuals
                    .clone()
                    .map(|(residual, sd)| f64::from(residual.abs() <= Z_95 * sd)),
            ),
            log_loss: mean(residuals.map(loss)),
        }
    }
}

pub(super) struct Repeat<'a> {
    engine: &'a Engine<'a>,
    labels: &'a Labels,
    watcher: &'a Watcher<'a>,
    number: usize,
    /// One label for each labelled node.
    order: Vec<(usize, f64)>,
    seed: u64,
}

impl<'a> Repeat<'a> {
    /// `sorted` are the labels by node and value. The order is drawn again while its first `pilot`
    /// labels cannot be fitted, as when they miss a rare value of a covariate.
    pub fn new(
        engine: &'a Engine<'a>,
        labels: &'a Labels,
        sorted: &[(usize, f64)],
        pilot: usize,
        index: usize,
        watcher: &'a Watcher<'a>,
    ) -> Self {
        let mut rng = stream(engine.options.seed, Use::Repeat, index);
        let groups = sorted.chunk_by(|a, b| a.0 == b.0);
        let mut order: Vec<_> = groups
            .filter_map(|group| group.choose(&mut rng).copied())
            .collect();
        let (size, noise) = (engine.graph.node_count(), engine.options.noise);
        for _ in 0..MOST_ORDERS {
            order.shuffle(&mut rng);
            if Data::new(&order[..pilot], labels, size, noise).is_ok() {
                break;
            }
        }
        Self {
            engine,
            labels,
            watcher,
            number: index + 1,
            order,
            seed: rng.next_u64(),
        }
    }

    fn data(&self, seen: &[(usize, f64)]) -> Result<Data> {
        let (size, noise) = (self.engine.graph.node_count(), self.engine.options.noise);
        Data::new(seen, self.labels, size, noise).map_err(|why| {
            FitError::Input(format!(
                "a random {} of the labels cannot be fitted, so use larger pilots: {why}",
                seen.len()
            ))
        })
    }

    fn learn(&self, seen: &[(usize, f64)]) -> Result<(Data, Models)> {
        let data = self.data(seen)?;
        let models = search(self.engine, &data, self.watcher)?;
        Ok((data, models))
    }

    fn score(&self, seen: &[(usize, f64)], hidden: &[(usize, f64)]) -> Result<Score> {
        let (data, models) = self.learn(seen)?;
        let average = Average::new(self.engine, &data, &models, true, self.watcher)?;
        Ok(Score::new(&average.nodes(), hidden))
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
        refit: Option<&Score>,
        suggested: usize,
    ) -> Result<(Trial, Vec<usize>)> {
        let (engine, (seen, hidden)) = (self.engine, self.order.split_at(pilot));
        let (data, models) = self.learn(seen)?;
        let anchor = Average::new(engine, &data, &models, false, self.watcher)?.anchor();
        let candidates = data.unlabelled(Some(&Vec::from_iter(hidden.iter().map(|label| label.0))));
        let outlook = Outlook {
            candidates: &candidates,
            totals: &[pilot, budget],
            seed: self.seed,
        };
        let point =
            Forecast::new(engine, &data, &models, &anchor, &outlook, self.watcher)?.points[1];
        let leader = models.leaders()[0].1;
        let part = |k: usize, parts: usize| {
            self.data(&seen[k * pilot / parts..(k + 1) * pilot / parts])
                .ok()
        };
        let exponent = rivals::exponent(engine, &leader, part)?;
        let flat_rmse = data.units.spread * anchor.error.sqrt();
        let trial = Trial {
            pilot,
            repeat: self.number,
            rmse: point.rmse,
            rmse_low: point.rmse_low,
            rmse_high: point.rmse_high,
            power_law_rmse: flat_rmse * (budget as f64 / pilot as f64).powf(0.5 * exponent),
            flat_rmse,
            refit_rmse: refit.map(|score| score.rmse),
        };
        Ok((
            trial,
            suggest(engine, &data, &leader, &candidates, suggested)?,
        ))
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
