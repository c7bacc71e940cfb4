//! Forecasts from pilots, held against the errors that refits really reach.

mod repeat;
mod rivals;

pub use repeat::Trial;

use crate::checks::Outcome;
use crate::data::Data;
use crate::engine::{Engine, side_by_side};
use crate::error::{FitError, Result};
use crate::family::weightings;
use crate::labels::Labels;
use crate::options::ModelOptions;
use crate::progress::{Stage, Watcher};
use crate::statistics::{Estimate, binomial_tails, mean, median, rms};
use crate::support::{Likelihood, Support};
use gpcurves_exact::Workload;
use gpcurves_graphs::Graph;
use repeat::{Repeat, Score};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The budget unless the pilots or the labels call for another.
const USUAL_BUDGET: usize = 1000;
/// A default pilot has at least this many labels, or half of a small budget.
const LEAST_PILOT: usize = 20;
/// Refits are the costly part. They stop once there are this many, and they have predicted this many
/// hidden labels, which gives the real mean squared error to about 2%.
const LEAST_REFITS: usize = 5;
const SCORED_LABELS: usize = 10_000;
const MOST_REPEATS: usize = 10_000;
/// The forecasts fail if right ranges would cover so little this seldom. They pass only if there are
/// trials enough for ranges that cover half the time to fail.
const ALARM: f64 = 0.025;
/// A typical noise over the signal, to reckon the memory of a fit.
const TYPICAL_NOISE: f64 = 0.1;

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
    /// The mean of −ln(probability) at a label if all are whole numbers, and else of −ln(density).
    pub log_loss: Estimate,
    /// For classes, and labels of 0 and 1: the share that the likeliest class misses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<Estimate>,
    /// The error of the mean of a node's labelled neighbours, or of all labels if it has none.
    pub neighbours_rmse: Estimate,
    /// The error of the same likelihood with the mean and the covariates alone.
    pub linear_rmse: Estimate,
    /// The likelihood that most of them chose.
    pub likelihood: Likelihood,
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
    /// The share of the error rate's 90% ranges that hold the real one, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate_coverage: Option<f64>,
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
    /// Whether the 90% ranges of all pilots together held the real error as often as they should.
    pub outcome: Outcome,
    /// Whether suggestions help.
    pub suggestions: Option<SuggestionTrial>,
    /// What is worth knowing about how the answers came about.
    pub notes: Vec<String>,
    /// Every forecast.
    pub trials: Vec<Trial>,
}

/// Hides labels, forecasts from pilots, refits, and scores the forecasts.
///
/// The labelled nodes are the candidates, and `labels.candidates` is not used. The fits run side by
/// side, and the result does not depend on the number of threads.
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
    let support = Support::new(labels, options.model.likelihood, options.model.noise)?;
    let all = Data::new(&labels.values, labels, &support, graph)?;
    let (pilots, budget, added) = sizes(options, all.nodes.len(), Data::fewest(labels))?;
    let refits = LEAST_REFITS
        .max(SCORED_LABELS.div_ceil(all.nodes.len() - budget))
        .min(options.repeats);
    // The longest tasks come first. A task without a pilot is a refit.
    let each_pilot = pilots
        .iter()
        .flat_map(|&pilot| (0..options.repeats).map(move |index| (index, Some(pilot))));
    let tasks = Vec::from_iter((0..refits).map(|index| (index, None)).chain(each_pilot));

    let weightings = weightings(graph, &options.model)?;
    let fits = tasks.len() + 2 * options.repeats * usize::from(added > 0);
    let engine = Engine::new(&weightings, &options.model, fits, watcher)?;
    let bytes = engine.at(&all.nodes[..budget])?.bytes(
        0,
        &engine.family[0].typical,
        &Workload::predictions(TYPICAL_NOISE),
    );
    let steps = engine.steps(Stage::Backtest, Some(tasks.len()))?;
    let outcomes = side_by_side(&tasks, bytes, |&(index, pilot)| {
        let repeat = Repeat::new(&engine, &all, pilots[0], index);
        let outcome = match pilot {
            None => (Some(repeat.refit(budget)?), None, None),
            Some(pilot) => {
                let (trial, suggested) =
                    repeat.pilot(pilot, budget, added * usize::from(pilot == pilots[0]))?;
                let contest = (!suggested.is_empty()).then(|| repeat.contest(pilot, &suggested));
                (None, Some(trial), contest.transpose()?)
            }
        };
        steps.advance(1).map(|()| outcome)
    })?;

    let scores = Vec::from_iter(outcomes.iter().flat_map(|outcome| &outcome.0));
    let real = Refits::new(&scores, &all);
    let with_refit = |trial: Trial| Trial {
        refit_rmse: scores.get(trial.repeat - 1).map(|own| own.rmse),
        ..trial
    };
    let trials = Vec::from_iter(
        outcomes
            .iter()
            .filter_map(|outcome| outcome.1)
            .map(with_refit),
    );
    let contests = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.2));
    let pilot_scores = Vec::from_iter(
        trials
            .chunks(options.repeats)
            .map(|own| PilotScore::new(own, &real)),
    );
    let is_poor = |coverage: f64| binomial_tails(coverage, trials.len() as f64, 0.9)[0] < ALARM;
    Ok(Backtest {
        labels: all.nodes.len(),
        budget,
        repeats: options.repeats,
        real,
        outcome: match is_poor(mean(pilot_scores.iter().map(|own| own.coverage.value))) {
            true => Outcome::Fails,
            false if is_poor(0.5) => Outcome::Passes,
            false => Outcome::Inconclusive,
        },
        pilots: pilot_scores,
        suggestions: (added > 0).then(|| SuggestionTrial::new(pilots[0], added, &contests)),
        notes: engine.odd_weights().into_iter().collect(),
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
        let least = if budget > least {
            least
        } else {
            fewest.max(budget / 2)
        };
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
    fn new(scores: &[&Score], all: &Data<'_>) -> Self {
        let unit = all.units.spread;
        let squares = |rmse: fn(&Score) -> f64, unit: f64| {
            Estimate::of(scores.iter().map(|own| (rmse(own) / unit).powi(2)))
        };
        let root = |rmse: fn(&Score) -> f64| {
            let (value, squares) = (rms(scores.iter().map(|own| rmse(own))), squares(rmse, unit));
            Estimate {
                value,
                std_error: 0.5 * value * squares.std_error / squares.value.max(f64::MIN_POSITIVE),
            }
        };
        // The variance of classes is the Brier score of guessing each by its share.
        let share = |class: &(f64, String)| {
            mean((0..all.nodes.len()).map(|i| all.mean_over(i, |y| f64::from(y == class.0))))
        };
        let variance = 1.0
            - all
                .support
                .classes
                .iter()
                .map(|class| share(class).powi(2))
                .sum::<f64>();
        let votes = |one: &&&Score| {
            scores
                .iter()
                .filter(|own| own.likelihood == one.likelihood)
                .count()
        };
        let rates: Option<Vec<f64>> = scores.iter().map(|own| own.error_rate).collect();
        Self {
            refits: scores.len(),
            rmse: root(|own| own.rmse),
            relative_mse: squares(|own| own.rmse, unit * variance.sqrt()),
            coverage: Estimate::of(scores.iter().map(|own| own.coverage)),
            log_loss: Estimate::of(scores.iter().map(|own| own.log_loss)),
            error_rate: rates.map(Estimate::of),
            neighbours_rmse: root(|own| own.neighbours_rmse),
            linear_rmse: root(|own| own.linear_rmse),
            likelihood: scores
                .iter()
                .max_by_key(votes)
                .unwrap_or(&scores[0])
                .likelihood,
        }
    }
}

impl PilotScore {
    fn new(trials: &[Trial], refits: &Refits) -> Self {
        let real = refits.rmse.value;
        let holds_rate = |rate: Estimate| {
            let ranges = trials.iter().filter_map(|trial| trial.error_rate);
            mean(ranges.map(|[low, _, high]| f64::from((low..=high).contains(&rate.value))))
        };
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
            error_rate_coverage: refits.error_rate.map(holds_rate),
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
