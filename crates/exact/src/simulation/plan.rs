//! From pilots to a plan: which controls, and how many graphs, data sets and replicas.

use super::component::is_tiny;
use super::controls::Controls;
use super::controls::census::References;
use super::controls::regression::Fit;
use super::cost::{Work, empty_node_factor};
use super::inputs::Inputs;
use super::pilot::{Pilot, mean, relative_fit};
use super::profile::Profile;
use super::strata::Rarities;
use super::tasks::rare_others;
use crate::posterior::{SMALL, Solver};
use gpcurves_model::{Budget, Cost, Graphs, Noise, Plan, Problem, Sample, Size};
use serde::{Deserialize, Serialize};

/// The share of the requested precision that a known bias may take.
pub(super) const BIAS_SHARE: f64 = 0.05;
/// Rare neighbourhoods skew the error, so the rounds behind an estimate hold this many nodes in all:
/// 32 graphs of 500.
const FEWEST_NODES: f64 = 16_000.0;
/// Bounds on those rounds. An ensemble has neighbourhoods of each kind in every graph. A given graph
/// may have just one, and its rounds cost less.
const FEWEST_ROUNDS: f64 = 8.0;
const AMPLE_GRAPHS: f64 = 64.0;
const AMPLE_DATA_SETS: f64 = 1024.0;
/// Larger graphs get no pilot: one data set is so precise that the fewest replicas usually do.
const LARGEST_PILOTED: usize = 200_000;
const PILOTS: usize = 4;
/// Below this noise, rare empty neighbourhoods make a data set about ten times more variable.
const LOW_NOISE: f64 = 2e-3;
/// Runs expected to take this many data sets try the costlier controls. Their pilots have 32, which
/// can fit eight coefficients.
const LONG_RUN: f64 = 256.0;
/// So many reference graphs leave an eighth of the variance that the census explains.
const FEWEST_REFERENCES: usize = 8;
/// Voids keep their stratum if they add this many times the remaining variance without it. Its
/// second data set then pays for itself.
const VOID_VARIANCE: f64 = 1.5;
/// On a given graph up to this size they always do, since pilots may miss its few weak spots.
const ALWAYS_VOIDS: usize = 500;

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
    /// Whether voids have a stratum on dense components.
    pub voids: bool,
    /// The relative standard error that any bias must stay far below.
    pub precision: f64,
}

impl Setup {
    /// The rare events to look for.
    pub fn rarities<'a>(
        &self,
        profile: &'a Profile,
        inputs: &'a Inputs,
        noises: &[Noise],
    ) -> Rarities<'a> {
        Rarities {
            inputs,
            ranking: &profile.ranking,
            // Only the dense solver has another way to see a single empty node.
            largest_void: match profile.large_nodes(self.dense_up_to) {
                0 if self.voids => usize::MAX,
                0 => 0,
                _ => 1,
            },
            lowest_noise: noises.iter().map(|noise| noise.get()).fold(1.0, f64::min),
        }
    }
}

/// One point of a curve, and the choices that need no pilot.
pub(super) struct Planner<'a> {
    problem: &'a Problem,
    profile: &'a Profile,
    pub inputs: Inputs,
    noises: &'a [Noise],
    budget: &'a Budget,
    dense_up_to: usize,
    /// The sizes of the components whose counts are sampled.
    sampled: Vec<usize>,
}

impl<'a> Planner<'a> {
    pub fn new(
        (problem, profile, solver): (&'a Problem, &'a Profile, Solver),
        inputs: Inputs,
        noises: &'a [Noise],
        budget: &'a Budget,
    ) -> Self {
        let sampled =
            (profile.components.iter()).filter(|&&size| size > 1 && !is_tiny(size, &inputs));
        Self {
            problem,
            profile,
            dense_up_to: profile.dense_up_to(
                if profile.needs_dense(&inputs) {
                    Solver::Dense
                } else {
                    solver
                },
                &inputs,
                noises,
                budget.target_variance(),
            ),
            sampled: sampled.map(|&size| size.min(inputs.open)).collect(),
            inputs,
            noises,
            budget,
        }
    }

    fn is_dense(&self) -> bool {
        self.profile.large_nodes(self.dense_up_to) == 0
    }

    /// A guess at the length of the run, which only sizes the pilots. An exact error scatters with
    /// the pattern of empty nodes, and so most where half of them are.
    fn guessed_samples(&self) -> f64 {
        let (law, mut variance) = (
            &self.inputs.own,
            self.profile.guess_variance(self.dense_up_to),
        );
        if self.is_dense() {
            variance *= 4.0 * law.empty * law.observed;
        }
        if self.noises.iter().any(|noise| noise.get() < LOW_NOISE) {
            variance *= 1.0 + 9.0 * law.observed;
        }
        let wanted = variance / self.budget.target_variance();
        self.budget.allow(wanted.max(self.fewest_rounds()))
    }

    /// Whether the pilots compute the costlier controls, to see if they pay.
    fn tries_moves(&self) -> bool {
        let suits = self.is_dense() && self.profile.is_plain && self.profile.components[0] > SMALL;
        suits
            && self.profile.is_even
            && self.inputs.is_poisson()
            && self.guessed_samples() >= LONG_RUN
    }

    /// A plan with nothing random in it, if the graph is given and has few data sets. A budget that
    /// fixes the replicas asks for sampling, unless there is only one data set.
    pub fn exact_plan(&self) -> Option<Plan<Effort>> {
        let (count, work) = (self.inputs.data_set_count(), self.guessed_work());
        // The weight of an unlabelled node is the inverse of its probability, which can underflow.
        let is_weighable = self
            .inputs
            .measure
            .ln_chance(self.inputs.own.ln_empty)
            .exp()
            > f64::MIN_POSITIVE.sqrt();
        let allowed =
            is_weighable && self.budget.replicas.is_none() && count <= self.budget.allow(count);
        let is_exact = match self.is_dense() {
            true => count == 1.0 || allowed && work.can_exhaust(count, &self.inputs),
            false => count == 1.0 && self.profile.factor.is_some() && !self.profile.mismatched,
        };
        (is_exact && !self.profile.fresh).then(|| {
            let setup = Setup {
                exhaustive: self.is_dense(),
                moves: false,
                ..self.setup(1)
            };
            let rounds = vec![count as usize; self.noises.len()];
            let cost = self.cost(&setup, &rounds, &work);
            let effort = Effort {
                setup,
                coefficients: vec![Controls::default(); rounds.len()],
                rounds,
                ln_kappa: 0.0,
            };
            Plan::new(1, effort, count as u64, cost)
        })
    }

    /// The rounds of one pilot and their setup. A fit to n data sets wastes a share of the run
    /// that falls as 1/n, so the best pilot grows as the root of the run.
    pub fn pilot(&self) -> (usize, Setup) {
        let (draws, fewest) = match (self.is_dense(), self.profile.fresh) {
            (true, true) => (2, (3.0 * self.fewest_rounds().sqrt()).max(16.0)),
            (false, _) if self.profile.factor.is_none() => (4, 16.0),
            _ => (1, 12.0),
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
            voids: true,
            precision,
        };
        // The iterative solver's pilots draw too few graphs to fit a control to.
        let references = match self.problem.graphs() {
            Graphs::Ensemble(ensemble) if self.is_dense() => References::of(ensemble),
            _ => References::Needless,
        };
        if references == References::Cycles && setup.moves {
            setup.references = FEWEST_REFERENCES;
        } else if references == References::Trees {
            let round = self.cost(&setup, &vec![1; self.noises.len()], &self.guessed_work());
            let affordable = 0.25 * round.seconds / self.profile.graph_seconds();
            setup.references = (affordable as usize).clamp(FEWEST_REFERENCES, 64);
        }
        Setup { draws, ..setup }
    }

    fn guessed_work(&self) -> Work {
        (self.profile).guess_work(&self.inputs, self.noises, self.dense_up_to)
    }

    /// The data sets that one sample solves.
    fn data_sets(&self, setup: &Setup) -> f64 {
        if setup.exhaustive {
            return 1.0;
        }
        let own = setup
            .rarities(self.profile, &self.inputs, self.noises)
            .data_sets(&self.sampled);
        own as f64 * (1.0 + f64::from(rare_others(self.problem.tasks(), &self.inputs).is_some()))
    }

    /// Whether voids should keep their stratum. Whatever of them n samples miss is at most
    /// √(`of_voids`/n), so where that is as small as a tolerated bias they are left to chance.
    fn keeps_voids(&self, fits: &[Fit]) -> bool {
        let tolerated = (BIAS_SHARE * self.budget.precision).powi(2) * self.fewest_rounds();
        let matter =
            |fit: &Fit| fit.of_voids > tolerated.max(VOID_VARIANCE * (fit.between + fit.within));
        let is_small = !self.profile.fresh && self.profile.components[0] <= ALWAYS_VOIDS;
        is_small || fits.iter().any(matter)
    }

    fn cost(&self, setup: &Setup, rounds: &[usize], work: &Work) -> Cost {
        let (profile, lanes) = (self.profile, setup.draws.min(8));
        let iteration = profile.iteration_seconds(profile.large_nodes(self.dense_up_to), lanes);
        let moves = f64::from(setup.moves) * profile.moves_seconds(&self.inputs, self.dense_up_to);
        let tasks = self.inputs.conditioning(profile.components[0]);
        // Drawing the function and checking the solution each take one more iteration.
        let level = |(&rounds, iterations): (&usize, &f64)| {
            let draw = work.dense_seconds
                + moves
                + tasks.seconds
                + (iterations + 2.0) * iteration / lanes as f64;
            rounds as f64 * setup.draws as f64 * draw
        };
        let solves: f64 = rounds.iter().zip(&work.iterations).map(level).sum();
        let solves = solves * self.data_sets(setup);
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
            voids: self.keeps_voids(&fits),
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
            // Where pilots will follow, the guess is a forecast of the time, and should not be low.
            let is_sampled = !self.is_dense() && self.profile.factor.is_none();
            let margin = match is_sampled && self::pilots(self.profile) > 0 {
                true => empty_node_factor(self.inputs.own.empty, self.noises),
                false => 1.0,
            };
            let guess = Fit {
                within: margin * self.profile.guess_variance(self.dense_up_to),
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
            .map(|level| relative_fit(&pilots, level, moves, &self.inputs, self.profile));
        (fits.collect(), work)
    }

    /// The numbers of data sets in a round that are worth comparing.
    fn draw_choices(&self) -> impl Iterator<Item = usize> {
        let choices: &[usize] = match (self.is_dense(), self.profile.fresh) {
            (true, true) => &[1, 2, 3, 4, 6, 8, 12, 16],
            (true, false) => &[1],
            (false, _) => &[1, 2, 4, 8],
        };
        // A budget in samples is not to be overrun, or spent on few graphs.
        let most = self.budget.allow(f64::INFINITY) / self.fewest_rounds();
        choices.iter().copied().filter(move |&n| n as f64 <= most)
    }

    /// The fewest rounds whose scatter can be trusted.
    fn fewest_rounds(&self) -> f64 {
        let most = if self.profile.fresh {
            AMPLE_GRAPHS
        } else {
            AMPLE_DATA_SETS
        };
        let least = if pilots(self.profile) > 0 {
            FEWEST_ROUNDS
        } else {
            1.0
        };
        (FEWEST_NODES / self.profile.nodes as f64).clamp(least, most)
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
