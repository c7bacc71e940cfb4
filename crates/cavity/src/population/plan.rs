//! How large a population must be, and how long it must run.

use super::dynamics::{Population, Tally};
use super::{Effort, Examples, Tree, loss_scale};
use crate::CavityError;
use crate::cost::{self, FEWEST_REPLICAS};
use crate::examples::{Counts, NoiseGroup};
use crate::update::MAX_GROUP;
use gpcurves_model::{Budget, Cost, Noise, Observable, Plan, Sample};
use rand::Rng;
use serde::{Deserialize, Serialize};

const SMALLEST: usize = 512;
/// Beyond this a population gains nothing over two of half the size.
const LARGEST: usize = 1 << 17;
/// The sweeps by which a pilot's population is ahead of its twin.
const HEAD_START: usize = 16;
const FEWEST_SWEEPS: usize = 16;
/// A pilot's sweeps are averaged in this many batches, each long enough to be nearly independent.
const BATCHES: usize = 8;
/// A larger population is stratified more finely, so a replica's variance falls as this power of its
/// samples. Measured powers run from 1.2 to 1.7.
const DECAY: f64 = 1.3;
/// The start may leave a bias of this share of the smallest error bar that the run might report.
const BIAS_SHARE: f64 = 0.1;
/// A population that remembers its start for longer than this is reported as not converged.
const LONGEST_BURN_IN: usize = 1500;

/// What one pilot learns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pilot {
    /// At each noise level, the relative variance of one sample, and the bias left after the burn-in.
    variances: Vec<f64>,
    biases: Vec<f64>,
    burn_in: usize,
    prior_burn_in: usize,
}

/// What a pilot learns from one population.
struct Trial {
    /// The relative variance that one sweep adds, allowing for correlation between sweeps.
    variances: Vec<f64>,
    /// The relative bias that is left after the burn-in.
    biases: Vec<f64>,
    burn_in: usize,
    total: Tally,
}

impl Tree {
    fn cost(&self, levels: usize, size: usize, sweeps: usize) -> Cost {
        let degree = self.law.iter().map(|&(d, p)| d as f64 * p).sum();
        let lanes = levels + usize::from(self.scale.is_none());
        let member = cost::member(&self.equations.layout, degree, levels, lanes);
        Cost {
            seconds: (size * sweeps) as f64 * member.seconds,
            bytes: size as f64 * member.bytes,
        }
    }

    pub fn pilot_cost(&self, levels: usize) -> Cost {
        let mut cost = self.cost(levels, SMALLEST, 5 * HEAD_START);
        cost.bytes *= 2.0;
        cost
    }

    pub fn pilot(
        &self,
        counts: &Examples,
        noises: &[Noise],
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Pilot, CavityError> {
        let mut pilot = Pilot::default();
        if self.law.is_empty() {
            return Ok(pilot);
        }
        let (size, none) = (SMALLEST, Examples::even(Counts::none()));
        let (mut prior_variance, mut prior_bias) = (0.0, 0.0);
        let scale = match self.scale {
            Some(scale) => scale,
            None => {
                let values = |tally: &Tally| {
                    vec![tally.prior / tally.weight, tally.errors[0] / tally.weight]
                };
                let population = self.without_data(&none, size);
                let trial = self.trial(population, &values, Observable::Error, budget, rng)?;
                pilot.prior_burn_in = trial.burn_in;
                prior_variance = trial.variances[0].max(trial.variances[1]);
                prior_bias = trial.biases[0].max(trial.biases[1]);
                self.scale_from(&trial.total)?
            }
        };
        for group in NoiseGroup::split(noises, self.equations.true_noise, MAX_GROUP) {
            let population = Population::new(self, group, counts, scale, size);
            let values = |tally: &Tally| self.errors(tally, &group, counts, scale);
            let trial = self.trial(population, &values, self.equations.observable, budget, rng)?;
            pilot.burn_in = pilot.burn_in.max(trial.burn_in);
            // The error is concave in the kernel's scale, so it moves no faster than κ does.
            let per_sample = |variance: &f64| (variance + prior_variance) * size as f64;
            pilot
                .variances
                .extend(trial.variances.iter().map(per_sample));
            pilot
                .biases
                .extend(trial.biases.iter().map(|bias| bias + prior_bias));
        }
        Ok(pilot)
    }

    /// Runs a population beside a twin that starts later, until the twin has caught up.
    fn trial(
        &self,
        mut population: Population,
        values: &dyn Fn(&Tally) -> Vec<f64>,
        observable: Observable,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Trial, CavityError> {
        let scale = |value: f64| loss_scale(observable, value);
        for _ in 0..HEAD_START {
            population.sweep(rng);
        }
        population.add_start();
        let mut history: Vec<[Vec<f64>; 2]> = Vec::new();
        let mut total = Tally::default();
        loop {
            for _ in 0..FEWEST_SWEEPS / 2 {
                population.sweep(rng);
                let tallies = population.measure(rng);
                total += tallies[0];
                history.push(tallies.each_ref().map(values));
            }
            if history.len() < FEWEST_SWEEPS {
                continue;
            }
            let (mut levels, mut burn_in) = (Vec::new(), 0);
            for level in 0..history[0][0].len() {
                // Until messages have crossed the kernel's range, a value may be rounding of either sign.
                let checked =
                    |[own, _]: &[Vec<f64>; 2]| CavityError::at_least(f64::MIN, own[level]);
                let series: Vec<f64> = history.iter().map(checked).collect::<Result<_, _>>()?;
                let measured = (FEWEST_REPLICAS * series.len()) as f64;
                let error_bar = (sweep_variance(&series, scale) / measured).sqrt();
                let tolerance = BIAS_SHARE * error_bar.min(budget.target_variance().sqrt());
                let gap = |[own, twin]: &[Vec<f64>; 2]| {
                    (twin[level] - own[level]).abs() / scale(own[level])
                };
                let gaps = Vec::from_iter(history.iter().map(gap));
                let factor = bias_per_gap(&gaps);
                let least = (tolerance / factor).max(self.equations.resolution());
                let last_behind = gaps.iter().rposition(|&gap| gap.is_nan() || gap > least);
                burn_in = burn_in.max(last_behind.map_or(0, |t| t + 1));
                levels.push((series, gaps, factor));
            }
            if burn_in + 3 <= history.len() || burn_in > LONGEST_BURN_IN {
                // A slow start is drift and not scatter, so up to half of it is left out.
                let first = burn_in.saturating_sub(HEAD_START).min(history.len() / 2);
                let (mut variances, mut biases) = (Vec::new(), Vec::new());
                for (series, gaps, factor) in levels {
                    variances.push(sweep_variance(&series[first..], scale));
                    let left = gaps[burn_in.min(gaps.len() - 1)..].iter().copied();
                    biases.push((factor * left.fold(0.0, f64::max)).min(1.0));
                }
                return Ok(Trial {
                    variances,
                    biases,
                    burn_in,
                    total,
                });
            }
        }
    }

    /// Bias falls as the population grows, so a finer precision buys members before it buys sweeps.
    pub fn plan(&self, levels: usize, budget: &Budget, pilots: &[&Pilot]) -> Plan<Effort> {
        let longest =
            |burn_in: fn(&Pilot) -> usize| pilots.iter().map(|p| burn_in(p)).max().unwrap_or(0);
        let (burn_in, prior_burn_in) = (longest(|p| p.burn_in), longest(|p| p.prior_burn_in));
        let mean = |list: fn(&Pilot) -> &[f64], level: usize| {
            let values = pilots.iter().filter_map(|pilot| list(pilot).get(level));
            values.sum::<f64>() / pilots.len().max(1) as f64
        };
        let variance = (0..levels)
            .map(|k| mean(|p| &p.variances, k))
            .fold(0.0, f64::max);
        let fewest = FEWEST_SWEEPS.max(burn_in / 2);
        let sized = budget.size(&Sample {
            observations: (BATCHES * pilots.len()) as f64,
            batch: (SMALLEST * fewest) as f64,
            fewest_batches: FEWEST_REPLICAS as f64,
            decay: DECAY,
            ..Sample::new(variance, self.cost(levels, 1, 1).seconds)
        });
        let (replicas, samples) = (sized.replicas, sized.samples());
        // The error is least if about twice as many sweeps are measured as are burnt in.
        let roomy = samples / FEWEST_SWEEPS.max(2 * burn_in) as f64;
        let largest = cost::REPLICA_BYTES / self.cost(MAX_GROUP, 1, 0).bytes;
        let size = 1
            << (roomy.min(largest) as usize)
                .clamp(SMALLEST, LARGEST)
                .ilog2();
        let rounds = (samples as usize / size).max(1);
        let effort = Effort {
            size,
            rounds,
            burn_in: burn_in + 1,
            prior_burn_in: prior_burn_in + 1,
            settled: burn_in.max(prior_burn_in) <= LONGEST_BURN_IN,
            biases: (0..levels).map(|k| mean(|p| &p.biases, k)).collect(),
        };
        let cost = self.cost(levels, size, burn_in + rounds);
        Plan::new(replicas, effort, (size * rounds) as u64, cost)
    }
}

/// The bias that the start leaves, over the gap between a population and its twin.
///
/// A gap is what [`HEAD_START`] more sweeps remove, so the bias is the sum of a geometric series of
/// gaps. Its ratio is read from the second half of `gaps`.
fn bias_per_gap(gaps: &[f64]) -> f64 {
    let (middle, end) = (gaps.len() / 2, gaps.len() - 3);
    let [earlier, later] = [middle, end].map(|t| gaps[t..].iter().copied().fold(0.0, f64::max));
    let ratio = (later / earlier).powf(HEAD_START as f64 / (end - middle) as f64);
    // Gaps that do not fall are rounding or sampling noise, and do not add up.
    if ratio < 1.0 {
        1.0 / (1.0 - ratio)
    } else {
        1.0
    }
}

/// The variance that one sweep adds to the mean of a correlated `series`, over the squared `scale` of
/// that mean. It is 0 where that is undefined.
fn sweep_variance(series: &[f64], scale: impl Fn(f64) -> f64) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let length = series.len() / BATCHES;
    let batches = Vec::from_iter(series.rchunks_exact(length).map(mean));
    let centre = mean(&batches);
    let square = |batch: &f64| ((batch - centre) / scale(centre)).powi(2);
    let variance = batches.iter().map(square).sum::<f64>() / (batches.len() - 1) as f64;
    if variance.is_finite() {
        variance * length as f64
    } else {
        0.0
    }
}
