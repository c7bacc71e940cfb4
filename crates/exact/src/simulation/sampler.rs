//! Draws data sets on one instance, and hands each part of its graph to an estimator.

use super::component::{Component, is_tiny};
use super::controls::resampling::Pair;
use super::controls::screening::Screening;
use super::controls::tallies;
use super::inputs::Inputs;
use super::large::Large;
use super::round::{Draw, Round};
use super::strata::Strata;
use crate::ExactError;
use crate::posterior::{HeldOut, Instance, Level, gather};
use rand::Rng;
use std::sync::OnceLock;

/// How each sample of a round is drawn and solved.
pub(super) struct Recipe<'a> {
    pub inputs: &'a Inputs,
    pub strata: &'a Strata,
    pub levels: &'a [Level],
    /// That of the iterative solver.
    pub tolerance: f64,
    /// Whether to compute the controls from redrawing counts.
    pub moves: bool,
    /// Whether to compute the controls from screening.
    pub screens: bool,
}

/// An instance, and what its data sets share on each dense component.
pub(super) struct Sampler {
    pub instance: Instance,
    screenings: Vec<OnceLock<Screening>>,
    pairs: Vec<OnceLock<Vec<Pair>>>,
}

impl Sampler {
    pub fn new(instance: Instance) -> Self {
        let blocks = instance.parts.blocks.len();
        Self {
            instance,
            screenings: (0..blocks).map(|_| OnceLock::new()).collect(),
            pairs: vec![OnceLock::new(); blocks],
        }
    }

    /// The groups of nodes whose counts are sampled, where the others' are summed over.
    pub fn sampled_parts(&self, inputs: &Inputs) -> impl Iterator<Item = &[u32]> {
        let parts = &self.instance.parts;
        let dense = (parts.blocks.iter()).filter(|nodes| !is_tiny(nodes.len(), inputs));
        dense.chain([&parts.large]).map(Vec::as_slice)
    }

    /// Draws `count` samples, each of a common data set and a rare one for each family of events.
    pub fn round(
        &self,
        recipe: &Recipe,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Round, ExactError> {
        let Recipe { inputs, strata, .. } = *recipe;
        let mut round = Round::new(recipe.levels.len());
        while round.draws.len() < count {
            gpcurves_model::context::check();
            let lanes = 0..1 << (count - round.draws.len()).min(8).ilog2();
            let counts = Vec::from_iter(lanes.clone().map(|_| strata.draw_common(inputs, rng)));
            let common = self.solve(recipe, &counts, &mut round, rng)?;
            let mut draws = common.clone();
            for family in 0..strata.families() {
                let rare = lanes.clone().map(|_| strata.draw_rare(family, inputs, rng));
                let (counts, weights): (Vec<_>, Vec<_>) = rare.unzip();
                let rare = self.solve(recipe, &counts, &mut round, rng)?;
                for (lane, mut step) in rare.into_iter().enumerate() {
                    step.add(-1.0, common[lane].clone());
                    draws[lane].add(weights[lane], step.clone());
                    if family < strata.void_families {
                        step.scale(weights[lane].sqrt());
                        round.void_steps.push(step);
                    }
                }
            }
            round.draws.extend(draws);
        }
        let data_sets = 1.0 + strata.families() as f64;
        round
            .iterations
            .iter_mut()
            .for_each(|sum| *sum /= data_sets);
        Ok(round)
    }

    /// The errors and controls of 1, 2, 4 or 8 data sets. `round` records the iterations.
    fn solve(
        &self,
        recipe: &Recipe,
        counts: &[Vec<u32>],
        round: &mut Round,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Draw>, ExactError> {
        let Recipe {
            inputs,
            levels,
            tolerance,
            ..
        } = *recipe;
        let dense = counts.iter().map(|counts| self.dense(recipe, counts, rng));
        let mut draws = dense.collect::<Result<Vec<_>, _>>()?;
        let large = Large {
            instance: &self.instance,
            inputs,
            levels,
            tolerance,
        };
        large.add(counts, &mut draws, round, rng)?;
        for error in draws.iter_mut().flat_map(|draw| &mut draw.errors) {
            *error /= inputs.nodes as f64;
            if !error.is_finite() {
                return Err(ExactError::Numerics("a simulated error overflowed".into()));
            }
        }
        Ok(draws)
    }

    /// The exact error at each level, as a sum over every data set. All components must be dense.
    pub fn exhaust(&self, inputs: &Inputs, levels: &[Level]) -> Result<Vec<f64>, ExactError> {
        let mut sums = vec![0.0; levels.len()];
        let possible = inputs.data_sets().filter(|set| set.1 > 0.0);
        for (number, (counts, chance)) in possible.enumerate() {
            if number == 0 {
                sums = self.lone_errors(&counts, inputs, levels);
            }
            for (block, nodes) in self.instance.parts.blocks.iter().enumerate() {
                let component = self.component(block, inputs, levels);
                component.add(chance, &gather(&counts, nodes), &mut sums)?;
            }
        }
        Ok(sums.iter().map(|sum| sum / inputs.nodes as f64).collect())
    }

    fn component<'a>(
        &'a self,
        block: usize,
        inputs: &'a Inputs,
        levels: &'a [Level],
    ) -> Component<'a> {
        Component {
            nodes: &self.instance.parts.blocks[block],
            prior: &self.instance.student.blocks[block],
            truth: self.instance.true_function(block),
            inputs,
            levels,
        }
    }

    fn lone(&self, node: u32) -> HeldOut {
        HeldOut {
            variance: self.instance.student.lone,
            error: self.instance.lone_square(node),
        }
    }

    /// The error of just this data set, with nothing averaged. All components must be dense.
    pub fn as_drawn(
        &self,
        inputs: &Inputs,
        counts: &[u32],
        level: Level,
    ) -> Result<f64, ExactError> {
        let of_lone = |&node: &u32| {
            let count = counts[node as usize];
            inputs.weight(node, count) * self.lone(node).with_examples(count.into(), level)
        };
        let mut sum: f64 = self.instance.parts.lone.iter().map(of_lone).sum();
        for (block, nodes) in self.instance.parts.blocks.iter().enumerate() {
            sum += self
                .component(block, inputs, &[])
                .as_drawn(&gather(counts, nodes), level)?;
        }
        Ok(sum / inputs.nodes as f64)
    }

    /// The exact summed error of the nodes without edges. Only the closed ones' `counts` are used.
    fn lone_errors(&self, counts: &[u32], inputs: &Inputs, levels: &[Level]) -> Vec<f64> {
        let instance = &self.instance;
        if !inputs.is_even() {
            let error = |&level: &Level| {
                let own = |&node: &u32| {
                    inputs.averaged(node, |n| self.lone(node).with_examples(n, level))
                };
                instance.parts.lone.iter().map(own).sum()
            };
            return levels.iter().map(error).collect();
        }
        let lone = instance.parts.lone.iter();
        let (open, closed): (Vec<u32>, Vec<u32>) = lone.partition(|&&node| inputs.is_open(node));

        // An open node's error is linear in its mean square.
        let squares: f64 = open.iter().map(|&node| instance.lone_square(node)).sum();
        let typical = HeldOut {
            variance: instance.student.lone,
            error: squares / open.len().max(1) as f64,
        };
        let error = |&level: &Level| {
            let given = |&i: &u32| self.lone(i).with_examples(counts[i as usize].into(), level);
            open.len() as f64 * inputs.own.mean(|n| typical.with_examples(n, level))
                + closed.iter().map(given).sum::<f64>()
        };
        levels.iter().map(error).collect()
    }

    /// A data set's controls, and its summed error on all but the large components.
    fn dense(
        &self,
        recipe: &Recipe,
        counts: &[u32],
        rng: &mut dyn Rng,
    ) -> Result<Draw, ExactError> {
        let Recipe { inputs, levels, .. } = *recipe;
        let mut draw = Draw {
            errors: self.lone_errors(counts, inputs, levels),
            ..Draw::default()
        };
        let sampled = self.sampled_parts(inputs).flatten();
        let open = sampled.filter(|&&node| inputs.is_open(node));
        draw.controls.tallies = tallies(&Vec::from_iter(open.copied()), counts, inputs);
        let shifted = inputs.shift.map(|shift| {
            let mut shifted = counts.to_vec();
            inputs.scatter(shift.extra as usize, &mut shifted, &[], rng);
            (shift, shifted)
        });
        for (block, nodes) in self.instance.parts.blocks.iter().enumerate() {
            let (component, counts) =
                (self.component(block, inputs, levels), gather(counts, nodes));
            if is_tiny(nodes.len(), inputs) {
                component.add_patterns(counts, &mut draw.errors, rng)?;
                continue;
            }
            let screening =
                || self.screenings[block].get_or_init(|| Screening::new(component.prior));
            match &shifted {
                Some((shift, shifted)) => {
                    component.add_shifted(
                        shift.extra,
                        &counts,
                        &gather(shifted, nodes),
                        &mut draw,
                    )?;
                }
                None if recipe.moves => {
                    let pairs = self.pairs[block].get_or_init(|| screening().pairs());
                    component.add_with_moves(&counts, pairs, &mut draw)?;
                }
                None => component.add(1.0, &counts, &mut draw.errors)?,
            }
            let has_means = inputs.is_poisson() || !inputs.has_rates();
            if recipe.screens && has_means && nodes.iter().all(|&node| inputs.is_open(node)) {
                screening().add_controls(nodes, &counts, inputs, &mut draw.controls.screening);
            }
        }
        Ok(draw)
    }
}
