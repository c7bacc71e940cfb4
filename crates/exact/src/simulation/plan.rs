//! From pilots to a plan: which controls, and how many graphs, data sets and replicas.

use super::census::References;
use super::controls::Controls;
use super::cost::Work;
use super::design::Design;
use super::exhaustive::data_set_count;
use super::pilot::{Pilot, mean, relative_fit};
use super::profile::Profile;
use super::regression::Fit;
use crate::posterior::SMALL;
use gpcurves_model::{Budget, Cost, Noise, Plan, Sample, Size};
use serde::{Deserialize, Serialize};

/// Rare neighbourhoods skew the error, so the rounds behind an estimate hold this many nodes in all:
/// 64 graphs of 500. They are never more than [`MOST_FEWEST_ROUNDS`], or half that on a given graph.
const FEWEST_NODES: f64 = 32_000.0;
const MOST_FEWEST_ROUNDS: f64 = 64.0;
/// The fewest rounds on any graph.
const FEWEST_ROUNDS: f64 = 8.0;
/// Where the other tasks have under one example on average, data sets with one can all be alike. This
/// many meet a second example whenever that moves the error by a thousandth.
const FEWEST_WITH_FEW_OTHERS: f64 = 256.0;
/// Larger graphs get no pilot: one data set is so precise that the fewest replicas usually do.
const LARGEST_PILOTED: usize = 200_000;
const PILOTS: usize = 4;
/// Below this noise, rare empty neighbourhoods make a data set about ten times more variable.
const LOW_NOISE: f64 = 2e-3;
/// Runs expected to take this many data sets try the costlier controls. Their pilots have 64, which
/// is about the least that can fit a dozen coefficients.
const LONG_RUN: f64 = 1024.0;
/// So many reference graphs leave an eighth of the variance that the census explains.
const FEWEST_REFERENCES: usize = 8;

/// The number of pilots.
pub(super) fn pilots(profile: &Profile) -> usize {
    PILOTS * usize::from(profile.nodes <= LARGEST_PILOTED)
}

/// The sizes and control coefficients of one replica of a [`Simulation`](crate::Simulation).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    pub(super) setup: Setup,
    /// The rounds in which each noise level takes part. On an ensemble, each has a new graph.
    pub(super) rounds: Vec<usize>,
    pub(super) coefficients: Vec<Controls>,
    /// The value from which ln κ is measured before it is weighted.
    pub(super) ln_kappa: f64,
}

/// How one round is run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setup {
    pub dense_up_to: usize,
    /// Data sets in a round.
    pub draws: usize,
    /// Further graphs drawn for the means of the census.
    pub references: usize,
    /// Whether graphs are drawn with importance weights.
    pub weighted: bool,
    /// Whether one round sums over every data set.
    pub exhaustive: bool,
    /// Whether to compute the controls from redrawing counts.
    pub moves: bool,
    /// The relative standard error that any bias must stay far below.
    pub precision: f64,
}

/// One point of a curve, and the choices that need no pilot.
pub(super) struct Planner<'a> {
    pub profile: &'a Profile,
    pub design: Design,
    pub noises: &'a [Noise],
    pub budget: &'a Budget,
    pub dense_up_to: usize,
    pub references: References,
    /// Whether a sample is a pair of data sets, one from each stratum.
    pub stratified: bool,
}

impl Planner<'_> {
    fn is_sparse(&self) -> bool {
        self.profile.sparse_nodes(self.dense_up_to) > 0
    }

    fn guessed_samples(&self) -> f64 {
        let low_noise = self.noises.iter().any(|noise| noise.get() < LOW_NOISE);
        let variance = self.profile.guess_variance(self.dense_up_to);
        (self.budget)
            .allow(variance * if low_noise { 10.0 } else { 1.0 } / self.budget.target_variance())
    }

    /// Whether the pilots compute the costlier controls, to see if they pay.
    pub fn tries_moves(&self) -> bool {
        let independent = self.design.is_poisson() && !self.design.is_weighted();
        let dense = !self.is_sparse() && self.profile.components[0] > SMALL;
        independent && dense && self.profile.is_plain && self.guessed_samples() >= LONG_RUN
    }

    /// A plan with nothing random in it, if the graph is given and has few data sets. A budget that
    /// fixes the replicas asks for sampling, unless there is only one data set.
    pub fn exact_plan(&self) -> Option<Plan<Effort>> {
        let (count, work) = (data_set_count(&self.design), self.guessed_work());
        let allowed = self.budget.replicas.is_none() && count <= self.budget.allow(count);
        let few = count == 1.0 || allowed && work.can_exhaust(count, &self.design);
        (few && !self.profile.fresh && !self.is_sparse()).then(|| {
            let setup = Setup {
                exhaustive: true,
                moves: false,
                ..self.setup(1)
            };
            let rounds = vec![count as usize; self.noises.len()];
            let cost = self.cost(&setup, &rounds, &work);
            let effort = Effort {
                setup,
                rounds,
                coefficients: Vec::new(),
                ln_kappa: 0.0,
            };
            Plan::new(1, effort, count as u64, cost)
        })
    }

    /// The rounds of one pilot and their setup. A fit to n data sets wastes a share of the run
    /// that falls as 1/n, so the best pilot grows as the root of the run.
    pub fn pilot(&self) -> (usize, Setup) {
        let (draws, fewest) = match (self.is_sparse(), self.profile.fresh) {
            (true, _) => (4, 16.0),
            (false, true) => (2, 24.0),
            (false, false) => (1, 12.0),
        };
        let samples = (2.0 * self.guessed_samples().sqrt()).clamp(fewest, 4000.0);
        let rounds = (samples / (PILOTS * draws) as f64).round() as usize;
        (rounds, self.setup(draws))
    }

    pub fn pilot_cost(&self) -> Cost {
        let (rounds, setup) = self.pilot();
        let rounds = vec![rounds; self.noises.len()];
        let mut cost = self.cost(&setup, &rounds, &self.guessed_work());
        if pilots(self.profile) == 0 {
            cost.bytes = self.profile.bytes(self.dense_up_to, 1);
        }
        cost
    }

    /// Reference graphs may take about a fifth of the time of a round.
    fn setup(&self, draws: usize) -> Setup {
        let (dense_up_to, precision) = (self.dense_up_to, self.budget.precision);
        let mut setup = Setup {
            dense_up_to,
            draws: 2,
            references: 0,
            weighted: self.profile.rare_hubs,
            exhaustive: false,
            moves: self.tries_moves(),
            precision,
        };
        if self.references == References::Cycles && setup.moves {
            setup.references = FEWEST_REFERENCES;
        } else if self.references == References::Trees && pilots(self.profile) > 0 {
            let round = self.cost(&setup, &vec![1; self.noises.len()], &self.guessed_work());
            let affordable = 0.25 * round.seconds / self.profile.graph_seconds();
            setup.references = (affordable as usize).clamp(FEWEST_REFERENCES, 64);
        }
        Setup { draws, ..setup }
    }

    fn guessed_work(&self) -> Work {
        (self.profile).guess_work(&self.design, self.noises, self.dense_up_to)
    }

    fn cost(&self, setup: &Setup, rounds: &[usize], work: &Work) -> Cost {
        let (profile, lanes) = (self.profile, setup.draws.min(8));
        let iteration = profile.iteration_seconds(profile.sparse_nodes(self.dense_up_to), lanes);
        let moves = f64::from(setup.moves) * profile.moves_seconds(&self.design, self.dense_up_to);
        let tasks = self.design.conditioning(profile.components[0]);
        // Drawing the function and checking the solution each take one more iteration.
        let level = |(&rounds, iterations): (&usize, &f64)| {
            let draw = work.dense_seconds
                + moves
                + tasks.seconds
                + (iterations + 2.0) * iteration / lanes as f64;
            rounds as f64 * setup.draws as f64 * draw
        };
        let solves: f64 = rounds.iter().zip(&work.iterations).map(level).sum();
        let solves = solves * (1.0 + f64::from(self.stratified && !setup.exhaustive));
        let graph = profile.instance_seconds(self.dense_up_to)
            + setup.references as f64 * profile.graph_seconds();
        Cost {
            seconds: f64::from(profile.fresh) * most(rounds) as f64 * graph + solves,
            bytes: profile.bytes(self.dense_up_to, lanes) + tasks.bytes,
        }
    }

    /// The better of the plans with and without the costlier controls.
    pub fn plan(&self, pilots: &[Pilot]) -> Plan<Effort> {
        let (plain, cost) = self.plan_with(pilots, false);
        match self.tries_moves().then(|| self.plan_with(pilots, true)) {
            Some((plan, less)) if less < cost => plan,
            _ => plain,
        }
    }

    /// A plan, and the logarithm of its time to a given precision, up to a constant.
    fn plan_with(&self, pilots: &[Pilot], moves: bool) -> (Plan<Effort>, f64) {
        let (fits, work) = self.learn(pilots, moves);
        let mut setup = Setup {
            moves,
            ..self.setup(1)
        };
        if !fits.iter().any(|fit| fit.coefficients.has_census()) {
            setup.references = 0;
        }
        // Without the pilots' typical error as an anchor, weights would only add noise.
        setup.weighted &= fits.iter().all(|fit| fit.coefficients.weight != 0.0);
        let observations = pilots
            .iter()
            .flat_map(|pilot| &pilot.groups)
            .flatten()
            .count();
        let sized = |draws: usize| {
            let setup = Setup { draws, ..setup };
            let (size, rounds) = self.size(&setup, &fits, &work, observations);
            // With a fixed number of samples, the aim is still the least time to a given precision.
            let seconds = size.replicas as f64 * self.cost(&setup, &rounds, &work).seconds;
            let variance = |fit: &Fit| (fit.between * draws as f64 + fit.within).max(1e-300).ln();
            let variance = fits.iter().map(variance).sum::<f64>() / fits.len() as f64;
            let merit = seconds.ln() + self.budget.samples.map_or(0.0, |_| variance);
            (merit, setup, size.replicas, rounds)
        };
        let best = (self.draw_choices().map(sized)).min_by(|a, b| a.0.total_cmp(&b.0));
        let (merit, setup, replicas, rounds) = best.unwrap_or_else(|| sized(1));
        let samples = most(&rounds).saturating_mul(setup.draws) as u64;
        let cost = self.cost(&setup, &rounds, &work);
        let coefficients = fits.iter().map(|fit| fit.coefficients).collect();
        let effort = Effort {
            setup,
            rounds,
            coefficients,
            ln_kappa: pilots.first().map_or(0.0, |pilot| pilot.ln_kappa),
        };
        (Plan::new(replicas, effort, samples, cost), merit)
    }

    /// What the pilots say about each level, or guesses if there are none.
    fn learn(&self, pilots: &[Pilot], moves: bool) -> (Vec<Fit>, Work) {
        let levels = self.noises.len();
        let usable = |pilot: &&Pilot| pilot.iterations.len() == levels;
        let pilots: Vec<&Pilot> = pilots.iter().filter(usable).collect();
        if pilots.iter().map(|pilot| pilot.groups.len()).sum::<usize>() < 2 {
            let guess = Fit {
                within: self.profile.guess_variance(self.dense_up_to),
                ..Fit::default()
            };
            return (vec![guess; levels], self.guessed_work());
        }
        let iterations = (0..levels).map(|k| mean(&pilots, |pilot| pilot.iterations[k]));
        let work = Work {
            dense_seconds: mean(&pilots, |pilot| pilot.dense_seconds),
            iterations: iterations.collect(),
        };
        let fits = (0..levels)
            .map(|level| relative_fit(&pilots, level, moves, &self.design, self.profile));
        (fits.collect(), work)
    }

    /// The numbers of data sets in a round that are worth comparing.
    fn draw_choices(&self) -> impl Iterator<Item = usize> {
        let choices: &[usize] = match (self.is_sparse(), self.profile.fresh) {
            (true, _) if pilots(self.profile) == 0 => &[1, 2, 4, 8],
            (true, _) => &[2, 4, 8],
            (false, true) => &[1, 2, 3, 4, 6, 8, 12, 16],
            (false, false) => &[1],
        };
        // A budget in samples is not to be overrun, or spent on few graphs.
        let most = self.budget.allow(f64::INFINITY) / self.fewest_rounds();
        choices.iter().copied().filter(move |&n| n as f64 <= most)
    }

    /// The fewest rounds whose scatter can be trusted.
    fn fewest_rounds(&self) -> f64 {
        let others = self.design.others.iter().map(|other| other.1.rate);
        if (f64::MIN_POSITIVE..1.0).contains(&(others.sum::<f64>() * self.design.nodes as f64)) {
            return FEWEST_WITH_FEW_OTHERS;
        }
        let most = MOST_FEWEST_ROUNDS * if self.profile.fresh { 1.0 } else { 0.5 };
        (FEWEST_NODES / self.profile.nodes as f64).clamp(FEWEST_ROUNDS, most)
    }

    /// The size of a run with this setup, and the rounds of each level in one of its replicas.
    fn size(
        &self,
        setup: &Setup,
        fits: &[Fit],
        work: &Work,
        observations: usize,
    ) -> (Size, Vec<usize>) {
        let draws = setup.draws as f64;
        let variance = |fit: &Fit| fit.between * draws + fit.within;
        let round = self.cost(setup, &vec![1; fits.len()], work);
        let worst = fits.iter().map(variance).fold(0.0, f64::max);
        let size = self.budget.size(&Sample {
            observations: observations as f64,
            batch: draws,
            fewest_batches: self.fewest_rounds(),
            ..Sample::new(worst, round.seconds / draws)
        });
        let rounds = fits.iter().map(|fit| size.batches_for(variance(fit)));
        (size, rounds.collect())
    }
}

fn most(rounds: &[usize]) -> usize {
    rounds.iter().copied().max().unwrap_or(1)
}
