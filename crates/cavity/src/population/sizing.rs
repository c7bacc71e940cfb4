//! How large a population must be, and how long it must run.

use super::Tree;
use super::dynamics::{Population, Tally};
use crate::examples::{Counts, NoiseGroup};
use crate::sizing::{FEWEST_REPLICAS, relative_variance};
use crate::update::MAX_GROUP;
use crate::{CavityError, Effort, Pilot, cost};
use gpcurves_model::{Budget, Cost, Noise, Observable, Plan, Sample};
use rand::Rng;

const SMALLEST: usize = 512;
/// Beyond this a population gains nothing over two of half the size.
const LARGEST: usize = 1 << 17;
/// The sweeps by which a pilot's population is ahead of its twin.
const HEAD_START: usize = 16;
const FEWEST_SWEEPS: usize = 16;
/// A pilot's sweeps are averaged in this many batches, each long enough to be nearly independent.
const BATCHES: usize = 8;
/// A larger population is stratified more finely, so a replica's variance falls as this power of its
/// samples.
const DECAY: f64 = 1.1;
/// A population that remembers its start for longer than this is reported as not converged.
const LONGEST_BURN_IN: usize = 1500;

/// What a pilot learns from one population.
struct Trial {
    /// The relative variance that one sweep adds, allowing for correlation between sweeps.
    variances: Vec<f64>,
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
        counts: &Counts,
        noises: &[Noise],
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Pilot, CavityError> {
        let mut pilot = Pilot::default();
        if self.law.is_empty() {
            return Ok(pilot);
        }
        let (size, none) = (SMALLEST, Counts::none());
        let mut prior_variance = 0.0;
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
            pilot.values.extend(trial.variances.iter().map(per_sample));
        }
        Ok(pilot)
    }

    /// Runs a population beside a twin that starts later, until the twin has caught up to within a
    /// tenth of the smallest error bar that the run might report.
    fn trial(
        &self,
        mut population: Population,
        values: &dyn Fn(&Tally) -> Vec<f64>,
        observable: Observable,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Trial, CavityError> {
        // A population never measures the evidence, whose scale alone depends on ν.
        let scale = |value: f64| observable.scale_at(1.0, value);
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
            let (mut variances, mut burn_in) = (Vec::new(), 0);
            for level in 0..history[0][0].len() {
                // Until messages have crossed the kernel's range, a value may be rounding of either sign.
                let checked =
                    |[own, _]: &[Vec<f64>; 2]| CavityError::at_least(f64::MIN, own[level]);
                let series: Vec<f64> = history.iter().map(checked).collect::<Result<_, _>>()?;
                let length = series.len() / BATCHES;
                let mean = |batch: &[f64]| batch.iter().sum::<f64>() / length as f64;
                let batches: Vec<f64> = series.chunks(length).map(mean).collect();
                let variance = relative_variance(&batches, scale) * length as f64;
                let error_bar = (variance / (FEWEST_REPLICAS * series.len()) as f64).sqrt();
                let tolerance = (0.1 * error_bar.min(budget.target_variance().sqrt()))
                    .max(self.equations.resolution());
                let caught_up = |[own, twin]: &[Vec<f64>; 2]| {
                    (twin[level] - own[level]).abs() <= tolerance * scale(own[level])
                };
                let last_behind = history.iter().rposition(|pair| !caught_up(pair));
                burn_in = burn_in.max(last_behind.map_or(0, |t| t + 1));
                variances.push(variance);
            }
            if burn_in + 3 <= history.len() || burn_in > LONGEST_BURN_IN {
                return Ok(Trial {
                    variances,
                    burn_in,
                    total,
                });
            }
        }
    }

    /// Bias falls as the population grows, so a finer precision buys members before it buys sweeps.
    pub fn plan(&self, levels: usize, budget: &Budget, pilots: &[Pilot]) -> Plan<Effort> {
        let longest = |burn_in: fn(&Pilot) -> usize| pilots.iter().map(burn_in).max().unwrap_or(0);
        let (burn_in, prior_burn_in) = (longest(|p| p.burn_in), longest(|p| p.prior_burn_in));
        let mean = |level| Pilot::at_level(pilots, level).iter().sum::<f64>() / pilots.len() as f64;
        let variance = (0..levels).map(mean).fold(0.0, f64::max);
        let fewest = FEWEST_SWEEPS.max(burn_in / 2);
        let sized = budget.size(&Sample {
            observations: (BATCHES * pilots.len()) as f64,
            batch: (SMALLEST * fewest) as f64,
            fewest_batches: FEWEST_REPLICAS as f64,
            decay: DECAY,
            ..Sample::new(variance, self.cost(levels, 1, 1).seconds)
        });
        let (replicas, samples) = (sized.replicas, sized.samples());
        let roomy = samples / (4 * fewest) as f64;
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
            tolerance: 0.0,
        };
        let cost = self.cost(levels, size, burn_in + rounds);
        Plan::new(replicas, effort, (size * rounds) as u64, cost)
    }
}
