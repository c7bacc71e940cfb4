//! Forecasts from pilots, held against the errors that refits really reach.

mod repeat;

pub use repeat::Trial;

use crate::data::Data;
use crate::engine::Engine;
use crate::error::{FitError, Result};
use crate::labels::Labels;
use crate::options::ModelOptions;
use crate::progress::{Stage, Steps, Watcher};
use crate::statistics::{Estimate, mean, median, rms};
use gpcurves_graphs::Graph;
use repeat::{Repeat, Score};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The budget unless the pilots or the labels call for another.
const USUAL_BUDGET: usize = 1000;
/// A default pilot has at least this many labels.
const LEAST_PILOT: usize = 20;
/// Refits are the costly part. They stop once there are this many, and they have predicted this many
/// hidden labels, which gives the real mean squared error to about 2%.
const LEAST_REFITS: usize = 5;
const SCORED_LABELS: usize = 10_000;
const MOST_REPEATS: usize = 10_000;

/// What [`backtest`] is asked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BacktestOptions {
    /// What is fixed about the model.
    pub model: ModelOptions,
    /// The numbers of labels to forecast from. The default is 10% and 30% of the budget.
    pub pilots: Vec<usize>,
    /// The number of labels to forecast for. The default is 1000, or three times the largest pilot
    /// if that is more, but at most 80% of the labelled nodes.
    pub budget: Option<usize>,
    /// The number of random orders of the labels. The default is 10.
    pub repeats: usize,
    /// How many suggested labels to set against random ones, after the smallest pilot. The default
    /// is that pilot's size, and 0 leaves the comparison out.
    pub suggest: Option<usize>,
}

impl Default for BacktestOptions {
    fn default() -> Self {
        Self {
            model: ModelOptions::default(),
            pilots: Vec::new(),
            budget: None,
            repeats: 10,
            suggest: None,
        }
    }
}

/// How fits to the whole budget did on the labels that they did not see.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Refits {
    /// Their number.
    pub refits: usize,
    /// The root of their mean squared error. Forecasts are judged against it.
    pub rmse: Estimate,
    /// Their mean squared error, over the variance of all labels.
    pub relative_mse: Estimate,
    /// The share of labels inside their 95% intervals.
    pub coverage: Estimate,
    /// The mean of −ln(density) at a label, for a normal prediction.
    pub log_loss: Estimate,
}

/// How forecasts from pilots of one size did. A miss is |forecast/real − 1| in the mean squared error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PilotScore {
    /// The labels in a pilot.
    pub pilot: usize,
    /// The median miss.
    pub median_miss: f64,
    /// The share of the 90% ranges that hold the real error.
    pub coverage: Estimate,
    /// The median of `rmse_high`/`rmse_low`.
    pub width: f64,
    /// The median miss of a power law through cross-validated errors.
    pub power_law_miss: f64,
    /// The median miss of the leave-one-out error, held flat.
    pub flat_miss: f64,
}

/// Suggested labels against as many random ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SuggestionTrial {
    /// The labels before the choice.
    pub pilot: usize,
    /// The labels chosen.
    pub added: usize,
    /// The mean error after the suggested ones.
    pub suggested_rmse: f64,
    /// The mean error after the random ones.
    pub random_rmse: f64,
    /// The first less the second.
    pub difference: Estimate,
    /// Whether the suggested ones did better, or `None` if a paired t-test at 5% cannot tell.
    pub better: Option<bool>,
}

/// The answer of [`backtest`], in the labels' units.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Backtest {
    /// The labelled nodes. A repeat uses one label of each.
    pub labels: usize,
    /// The number of labels that was forecast for.
    pub budget: usize,
    /// The number of random orders.
    pub repeats: usize,
    /// What that budget really gives.
    pub real: Refits,
    /// The score of each size of pilot.
    pub pilots: Vec<PilotScore>,
    /// Whether suggestions help.
    pub suggestions: Option<SuggestionTrial>,
    /// How the search was narrowed.
    pub notes: Vec<String>,
    /// Every forecast.
    pub trials: Vec<Trial>,
}

/// Hides labels, forecasts from pilots, refits, and scores the forecasts.
///
/// The labelled nodes are the candidates, and `labels.candidates` is not used. The repeats run on
/// rayon's current pool, and the result does not depend on the number of threads.
///
/// # Errors
/// As for [`fit`](crate::fit), and if the pilots and the budget do not fit the number of labels.
pub fn backtest(
    graph: &Graph,
    labels: &Labels,
    options: &BacktestOptions,
    watcher: &Watcher<'_>,
) -> Result<Backtest> {
    labels.check(graph.node_count())?;
    let all = Data::new(
        &labels.values,
        labels,
        graph.node_count(),
        options.model.noise,
    )?;
    let (pilots, budget, added) = sizes(options, all.nodes.len(), Data::fewest(labels))?;
    let engine = Engine::new(graph, &options.model)?;
    let mut sorted = labels.values.clone();
    sorted.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));

    let refits = LEAST_REFITS.max(SCORED_LABELS.div_ceil(all.nodes.len() - budget));
    let steps = Steps::start(watcher, Stage::Backtest, Some(options.repeats))?;
    let within = |_| steps.report(0);
    let outcomes = engine.each(options.repeats, |index| {
        let repeat = Repeat::new(&engine, labels, &sorted, pilots[0], index, &within);
        let refit = (index < refits).then(|| repeat.refit(budget)).transpose()?;
        let (mut trials, mut contest) = (Vec::new(), None);
        for &pilot in &pilots {
            let suggest = if pilot == pilots[0] { added } else { 0 };
            let (trial, suggested) = repeat.pilot(pilot, budget, refit.as_ref(), suggest)?;
            trials.push(trial);
            if suggest > 0 {
                contest = Some(repeat.contest(pilot, &suggested)?);
            }
        }
        steps.advance(1).map(|()| (refit, trials, contest))
    })?;

    let real = Refits::new(
        &Vec::from_iter(outcomes.iter().flat_map(|outcome| &outcome.0)),
        all.units.spread,
    );
    let mut trials = Vec::from_iter(
        outcomes
            .iter()
            .flat_map(|outcome| outcome.1.iter().copied()),
    );
    trials.sort_by_key(|trial| trial.pilot);
    let contests = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.2));
    let score = |trials| PilotScore::new(trials, real.rmse.value);
    Ok(Backtest {
        labels: all.nodes.len(),
        budget,
        repeats: options.repeats,
        real,
        pilots: trials.chunks(options.repeats).map(score).collect(),
        suggestions: (added > 0).then(|| SuggestionTrial::new(pilots[0], added, &contests)),
        notes: [engine.notice.clone(), engine.odd_weights()]
            .into_iter()
            .flatten()
            .collect(),
        trials,
    })
}

/// The pilots in rising order, the budget, and the number of suggested labels.
fn sizes(
    options: &BacktestOptions,
    labelled: usize,
    fewest: usize,
) -> Result<(Vec<usize>, usize, usize)> {
    let refuse = |message: String| Err(FitError::Input(message));
    if !(2..=MOST_REPEATS).contains(&options.repeats) {
        return refuse(format!(
            "use from 2 to {MOST_REPEATS} repeats, not {}",
            options.repeats
        ));
    }
    let mut pilots = options.pilots.clone();
    let largest = pilots.iter().copied().max().unwrap_or(0);
    let usual = USUAL_BUDGET
        .max(largest.saturating_mul(3))
        .min(labelled * 4 / 5);
    let budget = options.budget.unwrap_or(usual);
    if budget >= labelled {
        return refuse(format!(
            "a budget of {budget} leaves none of the {labelled} labelled nodes to measure the error on"
        ));
    }
    if pilots.is_empty() {
        let least = LEAST_PILOT.max(fewest);
        if options.budget.is_none() && budget <= least {
            let (found, needed) = (labelled, (5 * (least + 1)).div_ceil(4));
            return Err(FitError::TooFewLabels { found, needed });
        }
        pilots = vec![least.max(budget / 10), least.max(3 * budget / 10)];
    }
    pilots.sort_unstable();
    pilots.dedup();
    if let Some(pilot) = pilots
        .iter()
        .find(|pilot| !(fewest..budget).contains(pilot))
    {
        return refuse(format!(
            "a pilot needs at least {fewest} labels and fewer than the budget, which is {budget} of \
             the {labelled} labelled nodes, but one has {pilot}"
        ));
    }
    // The two choices together must leave something to measure on.
    let room = (labelled - pilots[0] - 1) / 2;
    match options.suggest {
        Some(added) if added > room => refuse(format!(
            "after a pilot of {}, there are labels to compare at most {room} suggestions, not {added}",
            pilots[0]
        )),
        given => Ok((
            pilots.clone(),
            budget,
            given.unwrap_or(pilots[0].min(room / 2)),
        )),
    }
}

impl Refits {
    fn new(scores: &[&Score], spread: f64) -> Self {
        let relative_mse = Estimate::of(scores.iter().map(|score| (score.rmse / spread).powi(2)));
        let value = rms(scores.iter().map(|score| score.rmse));
        Self {
            refits: scores.len(),
            rmse: Estimate {
                value,
                std_error: 0.5 * value * relative_mse.std_error / relative_mse.value,
            },
            relative_mse,
            coverage: Estimate::of(scores.iter().map(|score| score.coverage)),
            log_loss: Estimate::of(scores.iter().map(|score| score.log_loss)),
        }
    }
}

impl PilotScore {
    fn new(trials: &[Trial], real: f64) -> Self {
        let miss = |forecast: fn(&Trial) -> f64| {
            median(
                trials
                    .iter()
                    .map(|trial| ((forecast(trial) / real).powi(2) - 1.0).abs()),
            )
        };
        let holds = |trial: &&Trial| (trial.rmse_low..=trial.rmse_high).contains(&real);
        let (held, count) = (
            trials.iter().filter(holds).count() as f64,
            trials.len() as f64,
        );
        // With one success and one failure added, a perfect score still has an error bar.
        let smoothed = (held + 1.0) / (count + 2.0);
        Self {
            pilot: trials[0].pilot,
            median_miss: miss(|trial| trial.rmse),
            coverage: Estimate {
                value: held / count,
                std_error: (smoothed * (1.0 - smoothed) / count).sqrt(),
            },
            width: median(trials.iter().map(|trial| trial.rmse_high / trial.rmse_low)),
            power_law_miss: miss(|trial| trial.power_law_rmse),
            flat_miss: miss(|trial| trial.flat_rmse),
        }
    }
}

impl SuggestionTrial {
    fn new(pilot: usize, added: usize, contests: &[[f64; 2]]) -> Self {
        let difference = Estimate::of(
            contests
                .iter()
                .map(|[suggested, random]| suggested - random),
        );
        let student = StudentsT::new(0.0, 1.0, contests.len() as f64 - 1.0);
        let threshold = student
            .expect("there are two repeats or more")
            .inverse_cdf(0.975);
        Self {
            pilot,
            added,
            suggested_rmse: mean(contests.iter().map(|errors| errors[0])),
            random_rmse: mean(contests.iter().map(|errors| errors[1])),
            difference,
            better: (difference.value.abs() > threshold * difference.std_error)
                .then_some(difference.value < 0.0),
        }
    }
}
