//! Population dynamics: the law of a message on an infinite random tree, as a weighted sample.

use super::Tree;
use super::by_degree::Examples;
use super::draws::{Draws, Purpose, Sampler};
use super::messages::Messages;
use crate::examples::NoiseGroup;
use crate::update::{Both, Levels, MAX_GROUP, Marginal};
use gpcurves_model::Observable;
use rand::Rng;

/// How raw variances are normalised.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scale {
    /// By the student's and the teacher's κ.
    Global(Both),
    /// By each node's prior variance, with the receiving neighbour drawn independently.
    Closure,
}

/// One measurement: weighted sums over nodes with at least one edge.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub weight: f64,
    pub errors: Levels,
    /// With tasks, the same for nodes without edges that have the same examples.
    pub alone: Levels,
    /// The student's raw variance without data, where the run knows it.
    pub prior: f64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.prior += other.prior;
        for (sum, error) in self.errors.iter_mut().zip(other.errors) {
            *sum += error;
        }
        for (sum, error) in self.alone.iter_mut().zip(other.alone) {
            *sum += error;
        }
    }
}

/// The messages of one start. The closure also needs each member's message without data.
struct State<'a> {
    posterior: Messages<'a>,
    prior: Option<Messages<'a>>,
}

pub(super) struct Population<'a> {
    tree: &'a Tree,
    noises: NoiseGroup,
    counts: &'a Examples,
    pub observable: Observable,
    scale: Scale,
    size: usize,
    sampler: Sampler<'a>,
    draws: Draws,
    /// The population itself, and perhaps a twin that shares its random choices.
    states: Vec<State<'a>>,
    marginals: Vec<Marginal>,
    priors: Vec<Marginal>,
    errors: Vec<f64>,
}

impl<'a> Population<'a> {
    /// `size` is a power of two, and at least 16.
    pub fn new(
        tree: &'a Tree,
        noises: NoiseGroup,
        counts: &'a Examples,
        scale: Scale,
        size: usize,
    ) -> Self {
        let shares = tree
            .equations
            .tasks
            .as_ref()
            .map_or(&[][..], |tasks| &tasks.shares[1..]);
        let mut population = Self {
            tree,
            noises,
            counts,
            observable: tree.equations.observable,
            scale,
            size,
            sampler: Sampler::new(size, &tree.law, counts, shares),
            draws: Draws::default(),
            states: Vec::new(),
            marginals: Vec::new(),
            priors: Vec::new(),
            errors: Vec::new(),
        };
        population.add_start();
        let least_degree = tree.law[0].0 as u32;
        population.states[0]
            .posterior
            .keep_scores(&noises, least_degree);
        population
    }

    /// Adds a start from empty messages. A second one is a twin that repeats the first one's choices.
    /// The gap between the two shows what is left of the start, almost free of sampling noise.
    pub fn add_start(&mut self) {
        let messages =
            |noises, kappas| Messages::new(&self.tree.equations, noises, self.size, kappas);
        let state = match self.scale {
            Scale::Global(kappas) => State {
                posterior: messages(&self.noises, kappas),
                prior: None,
            },
            Scale::Closure => State {
                posterior: messages(&self.noises, [1.0; 2]),
                prior: Some(messages(&NoiseGroup::unused(), [1.0; 2])),
            },
        };
        self.states.push(state);
    }

    /// Replaces every member.
    pub fn sweep(&mut self, rng: &mut dyn Rng) {
        gpcurves_model::context::check();
        let purpose = match self.scale {
            Scale::Global(_) => Purpose::Update,
            Scale::Closure => Purpose::UpdateWithReverse,
        };
        self.sampler.draw(purpose, &mut self.draws, rng);
        for state in &mut self.states {
            if let Some(prior) = &mut state.prior {
                prior.read(&self.draws, &mut self.priors);
                prior.update(&self.draws, |_, _| Levels::default());
            }
            let data = |index, node: &super::draws::Draw| {
                self.noises
                    .data(node.count, self.scale.kappa(&self.priors, index))
            };
            state.posterior.update(&self.draws, data);
        }
        self.sampler
            .rank(&self.draws, &self.states[0].posterior.scores);
    }

    /// Measures the population, and its twin if it has one, on the same nodes.
    pub fn measure(&mut self, rng: &mut dyn Rng) -> [Tally; 2] {
        self.sampler.draw(Purpose::Measure, &mut self.draws, rng);
        let (width, mut tallies) = (self.noises.width, [Tally::default(); 2]);
        let mut losses = Vec::new();
        for (state, tally) in self.states.iter_mut().zip(&mut tallies) {
            if let Some(prior) = &mut state.prior {
                prior.read(&self.draws, &mut self.priors);
            }
            state.posterior.read(&self.draws, &mut self.marginals);
            for (index, marginals) in self.marginals.chunks_mut(width).enumerate() {
                let weight = self.draws.nodes[index].weight;
                let raw = self.priors.get(index).unwrap_or(&marginals[0]);
                tally.weight += weight;
                tally.prior += weight * raw.variance;
                let factor = self.scale.kappa(&self.priors, index).recip();
                marginals
                    .iter_mut()
                    .for_each(|marginal| *marginal = marginal.times(factor));
            }
            match &self.counts.by_degree {
                None => self.noises.average(
                    self.observable,
                    &self.counts.usual,
                    &self.marginals,
                    &mut self.errors,
                ),
                Some(all) => {
                    self.errors.clear();
                    for (marginals, node) in self.marginals.chunks(width).zip(&self.draws.nodes) {
                        self.noises.average(
                            self.observable,
                            &all.of(node.degree).measured,
                            marginals,
                            &mut losses,
                        );
                        self.errors.extend(&losses);
                    }
                }
            }
            for (errors, node) in self.errors.chunks(width).zip(&self.draws.nodes) {
                for (level, error) in errors.iter().enumerate() {
                    tally.errors[level % MAX_GROUP] += node.weight * error;
                }
            }
        }
        let alone = self.alone();
        tallies.map(|tally| Tally { alone, ..tally })
    }

    /// The weighted losses that the measured nodes would have without their edges, if these depend on
    /// other tasks' examples.
    fn alone(&mut self) -> Levels {
        let (equations, mut sums) = (&self.tree.equations, Levels::default());
        let (Some(tasks), Scale::Global([kappa, _]), true) =
            (&equations.tasks, self.scale, self.tree.isolated > 0.0)
        else {
            return sums;
        };
        let (prior, width) = (equations.isolated_prior(0) / kappa, self.noises.width);
        let example = self.noises.data(1, 1.0);
        self.marginals.clear();
        for (index, level) in
            (0..self.draws.nodes.len()).flat_map(|i| (0..width).map(move |k| (i, k)))
        {
            let count = |task: usize| self.draws.others(index).get(task - 1).copied().unwrap_or(0);
            let variance = prior
                * tasks
                    .alone(|t| prior * example[level] * f64::from(count(t)))
                    .0;
            self.marginals.push(Marginal {
                variance,
                error: variance,
            });
        }
        self.noises.average(
            self.observable,
            &self.counts.usual,
            &self.marginals,
            &mut self.errors,
        );
        for (losses, node) in self.errors.chunks(width).zip(&self.draws.nodes) {
            (sums.iter_mut().zip(losses)).for_each(|(sum, loss)| *sum += node.weight * loss);
        }
        sums
    }
}

impl Scale {
    #[inline(always)]
    fn kappa(self, priors: &[Marginal], index: usize) -> f64 {
        match self {
            Self::Global([own, _]) => own,
            Self::Closure => priors[index].variance,
        }
    }
}
