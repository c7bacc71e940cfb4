//! The learning curve of an infinite random graph with a given degree law.

mod by_degree;
mod draws;
mod dynamics;
mod lattice;
mod messages;
mod plan;

pub(crate) use by_degree::Examples;
pub(crate) use plan::Pilot;

use crate::equations::Equations;
use crate::examples::{Counts, NoiseGroup, UNUSUAL, nodes_within_reach};
use crate::law::probability;
use crate::spectral::Spectrum;
use crate::update::{Both, MAX_GROUP, Marginal};
use crate::{CavityError, closed_walks};
use dynamics::{Population, Scale, Tally};
use gpcurves_model::{Noise, Nu, Observable, Problem, Replica, Shape};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// The members of a population that tries out a kernel, and the most sweeps that it settles for.
const TRIAL_SIZE: usize = 128;
const LONGEST_TRIAL: f64 = 1000.0;

/// What one replica does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// The members of the population.
    size: usize,
    /// The sweeps that are measured, and those before them.
    rounds: usize,
    burn_in: usize,
    /// The burn-in of the population that estimates κ.
    prior_burn_in: usize,
    /// Whether the pilots saw the population forget its start.
    settled: bool,
    /// The relative bias that the start leaves, at each noise level.
    biases: Vec<f64>,
}

/// A random tree, and the kernels on it.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub equations: Equations,
    /// The degrees above 0, with their probabilities.
    law: Vec<(usize, f64)>,
    /// The probability of degree 0.
    isolated: f64,
    /// The normalisation, unless each replica has to estimate κ for itself.
    scale: Option<Scale>,
}

impl Tree {
    /// Under local normalisation this is the closure of Urry & Sollich (2013).
    pub fn new(equations: Equations, law: &[(usize, f64)]) -> Result<Self, CavityError> {
        let is_connected = |&(d, p): &(usize, f64)| d > 0 && p > 0.0;
        let mut tree = Self {
            equations,
            law: law.iter().copied().filter(is_connected).collect(),
            isolated: probability(law, 0),
            scale: None,
        };
        if tree.equations.is_local(0) || tree.law.is_empty() {
            tree.scale = Some(Scale::Closure);
        } else if let [Some(own), Some(teachers)] = [0, 1].map(|part| tree.exact_prior(part)) {
            tree.scale = Some(tree.global([own, teachers])?);
        }
        Ok(tree)
    }

    /// The examples of `problem` at `nu`, where a node at the mean rate has these `counts`.
    pub fn examples(&self, counts: Counts, problem: &Problem, nu: Nu) -> Examples {
        Examples::new(counts, problem, nu, (self.isolated, &self.law))
    }

    /// The mean raw prior variance of the nodes with an edge, where a formula gives it.
    fn exact_prior(&self, part: usize) -> Option<f64> {
        let kernel = &self.equations.kernels[part];
        let ln_scale = self.equations.pencils[part].ln_scale;
        match (&self.law[..], kernel.shape()) {
            (&[(degree, _)], _) => {
                Some((Spectrum::regular(degree, kernel).ln_kappa() - ln_scale).exp())
            }
            (law, Shape::RandomWalk { p, a }) if p <= closed_walks::MAX_STEPS => Some(
                closed_walks::mean_diagonal(law, p, a) / (1.0 - self.isolated) / ln_scale.exp(),
            ),
            _ => None,
        }
    }

    /// The mean over all nodes, from the means over isolated nodes and over the others.
    fn mix(&self, isolated: f64, connected: f64) -> f64 {
        self.isolated * isolated + (1.0 - self.isolated) * connected
    }

    fn global(&self, connected: Both) -> Result<Scale, CavityError> {
        let kappa = |part| {
            let mean = self.mix(self.equations.isolated_prior(part), connected[part]);
            self.equations.divisor(part, mean)
        };
        Ok(Scale::Global([kappa(0)?, kappa(1)?]))
    }

    /// The normalisation that a measurement without data gives.
    fn scale_from(&self, tally: &Tally) -> Result<Scale, CavityError> {
        self.global([tally.prior, tally.errors[0]].map(|sum| sum / tally.weight))
    }

    /// The mean raw prior variances, roughly, so that too long a kernel is refused at once.
    pub fn try_out(&self) -> Result<Both, CavityError> {
        let connected = match [0, 1].map(|part| self.exact_prior(part)) {
            _ if self.law.is_empty() => return Ok([1.0; 2]),
            [Some(own), Some(teachers)] => [own, teachers],
            _ => {
                // A kernel exp(−t λ) reaches about √t steps, and messages cross them a few times.
                let [own, teachers] = self.equations.kernels.map(|one| one.shape().steepness());
                let range = own.max(teachers).sqrt();
                let (none, sweeps) = (
                    Examples::even(Counts::none()),
                    (4.0 * range).min(LONGEST_TRIAL) as usize,
                );
                let single = Self::new(self.equations.without_tasks(), &self.law)?;
                let population = single.without_data(&none, TRIAL_SIZE);
                let tally = run(population, sweeps, 64, &mut ChaCha8Rng::seed_from_u64(0));
                [tally.prior, tally.errors[0]].map(|sum| sum / tally.weight)
            }
        };
        Ok([0, 1].map(|part| self.mix(self.equations.isolated_prior(part), connected[part])))
    }

    fn without_data<'a>(&'a self, none: &'a Examples, size: usize) -> Population<'a> {
        let raw = Scale::Global([1.0; 2]);
        let mut population = Population::new(self, NoiseGroup::unused(), none, raw, size);
        population.observable = Observable::Error;
        population
    }

    /// The error of the whole graph at each noise level, from a measurement.
    fn errors(
        &self,
        tally: &Tally,
        noises: &NoiseGroup,
        examples: &Examples,
        scale: Scale,
    ) -> Vec<f64> {
        let (isolated, counts) = match &examples.by_degree {
            Some(all) => (all.isolated, &all.of(0).measured),
            None => (self.isolated, &examples.usual),
        };
        let [variance, error] = match scale {
            Scale::Global(kappa) => [0, 1].map(|k| self.equations.isolated_prior(k) / kappa[k]),
            Scale::Closure => [1.0; 2],
        };
        let (lone, mut alone) = (Marginal { variance, error }, Vec::new());
        noises.average(
            self.equations.observable,
            counts,
            &vec![lone; noises.levels],
            &mut alone,
        );
        if self.equations.tasks.is_some() {
            alone = tally.alone.map(|sum| sum / tally.weight).into();
        }
        let connected = |level: usize| tally.errors[level] / tally.weight.max(f64::MIN_POSITIVE);
        (0..noises.levels)
            .map(|level| isolated * alone[level] + (1.0 - isolated) * connected(level))
            .collect()
    }

    pub fn replica(
        &self,
        counts: &Examples,
        noises: &[Noise],
        effort: &Effort,
        rng: &mut dyn Rng,
    ) -> Result<Replica, CavityError> {
        let scale = match self.scale {
            Some(scale) => scale,
            None => {
                let none = Examples::even(Counts::none());
                let population = self.without_data(&none, effort.size);
                self.scale_from(&run(population, effort.prior_burn_in, effort.rounds, rng))?
            }
        };
        let (mut errors, mut prior) = (Vec::new(), 0.0);
        for group in NoiseGroup::split(noises, self.equations.true_noise, MAX_GROUP) {
            let mut tally = Tally::default();
            if !self.law.is_empty() {
                let population = Population::new(self, group, counts, scale, effort.size);
                tally = run(population, effort.burn_in, effort.rounds, rng);
                prior = tally.prior / tally.weight;
            }
            errors.extend(self.errors(&tally, &group, counts, scale));
        }
        let kappa = match scale {
            Scale::Global([own, _]) => own,
            Scale::Closure if self.law.is_empty() => self.equations.isolated_prior(0),
            Scale::Closure => self
                .equations
                .divisor(0, self.mix(self.equations.isolated_prior(0), prior))?,
        };
        let mut replica = Replica::new(errors);
        replica.converged.fill(effort.settled);
        // Where examples are scarce, a run may meet none within reach of the nodes that it measures.
        let labelled = 1.0 - counts.usual.empty();
        let is_scarce = labelled > 0.0 && labelled < UNUSUAL && !self.law.is_empty();
        let others = if is_scarce {
            (nodes_within_reach(kappa, labelled) - 1.0).max(0.0)
        } else {
            0.0
        };
        let share = others / (effort.size * effort.rounds) as f64;
        let fit_error = f64::from(!self.law.is_empty()) * self.equations.fit_error();
        for (&error, bias) in replica.errors.iter().zip(&effort.biases) {
            CavityError::at_least(self.equations.observable.least(), error)?;
            let scale = loss_scale(self.equations.observable, error);
            (replica.bias).push((bias + fit_error) * scale);
            replica.rare_event.push(share * scale);
        }
        Ok(replica
            .with("ln_kappa", self.equations.ln_kappa(kappa))
            .with("population", effort.size as f64)
            .with("burn_in", effort.burn_in as f64))
    }
}

/// The unit of a relative precision. It depends on ν only for the evidence, which no population gives.
fn loss_scale(observable: Observable, value: f64) -> f64 {
    observable.scale_at(1.0, value)
}

fn run(mut population: Population, burn_in: usize, sweeps: usize, rng: &mut dyn Rng) -> Tally {
    let mut total = Tally::default();
    for sweep in 0..burn_in + sweeps {
        population.sweep(rng);
        if sweep >= burn_in {
            total += population.measure(rng)[0];
        }
    }
    total
}
