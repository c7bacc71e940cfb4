//! Draws data sets on one instance, and hands each part of its graph to an estimator.

use super::component::Component;
use super::controls::{Controls, tallies};
use super::design::Design;
use super::exhaustive::data_sets;
use super::iterative::add_iterative;
use super::resampling::Pair;
use super::round::{Draw, Round};
use super::scarce::{corrections, degrees_of_freedom};
use super::screening::Screening;
use super::shift::add_shifted;
use super::small::{add_small, allowance, is_small};
use super::strata::Strata;
use crate::ExactError;
use crate::posterior::{HeldOut, Level};
use crate::posterior::{Instance, gather};
use rand::Rng;
use std::sync::OnceLock;

/// How each sample of a round is drawn and solved.
pub(super) struct Sample<'a> {
    pub design: &'a Design,
    pub strata: Option<&'a Strata>,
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
    /// The error with no examples at all, if that is the observable and is known beforehand.
    prior_error: Option<f64>,
    screenings: Vec<OnceLock<Screening>>,
    pairs: Vec<OnceLock<Vec<Pair>>>,
    freedoms: Vec<OnceLock<f64>>,
}

impl Sampler {
    pub fn new(instance: Instance, prior_error: Option<f64>) -> Self {
        let blocks = instance.parts.blocks.len();
        Self {
            instance,
            prior_error,
            screenings: (0..blocks).map(|_| OnceLock::new()).collect(),
            pairs: vec![OnceLock::new(); blocks],
            freedoms: vec![OnceLock::new(); blocks],
        }
    }

    /// Draws `count` samples: data sets, or pairs of them if there are `strata`.
    pub fn round(
        &self,
        sample: &Sample,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Round, ExactError> {
        let design = sample.design;
        let mut round = Round::new(sample.levels.len());
        while round.draws.len() < count {
            gpcurves_model::interrupt::check();
            let first = round.draws.len();
            let width = 1 << (count - first).min(8).ilog2();
            let mut data: Vec<_> = (0..width).map(|_| design.draw_weighted(rng)).collect();
            let Some(strata) = sample.strata else {
                self.add_draws(sample, data, &mut round, rng)?;
                continue;
            };
            for (counts, _) in &mut data {
                strata.make_common(design, counts, rng);
            }
            self.add_draws(sample, data, &mut round, rng)?;
            let mut data: Vec<_> = (0..width).map(|_| (design.draw(rng), 1.0)).collect();
            let share = |(counts, _): &mut (Vec<u32>, f64)| strata.make_rare(design, counts, rng);
            let shares: Vec<f64> = data.iter_mut().map(share).collect();
            self.add_draws(sample, data, &mut round, rng)?;
            let rare = round.draws.split_off(first + width).into_iter().zip(shares);
            for (common, (rare, share)) in round.draws[first..].iter_mut().zip(rare) {
                common.blend(share, rare);
            }
        }
        if sample.strata.is_some() {
            round.iterations.iter_mut().for_each(|sum| *sum /= 2.0);
        }
        Ok(round)
    }

    /// Adds a draw for each of 1, 2, 4 or 8 weighted data sets.
    fn add_draws(
        &self,
        sample: &Sample,
        data: Vec<(Vec<u32>, f64)>,
        round: &mut Round,
        rng: &mut dyn Rng,
    ) -> Result<(), ExactError> {
        let (design, levels, first) = (sample.design, sample.levels, round.draws.len());
        let (counts, weights): (Vec<_>, Vec<_>) = data.into_iter().unzip();
        for counts in &counts {
            round.draws.push(self.dense(sample, counts, rng)?);
        }
        let (instance, tolerance) = (&self.instance, sample.tolerance);
        add_iterative(instance, design, levels, tolerance, counts, round, rng)?;
        for (draw, weight) in round.draws[first..].iter_mut().zip(weights) {
            (draw.errors.iter_mut()).for_each(|sum| *sum /= design.nodes as f64);
            if design.is_weighted() {
                draw.weigh(weight, &self.anchors(design, levels)?);
            }
            if !draw.errors.iter().all(|error| error.is_finite()) {
                return Err(ExactError::Numerics("a simulated error overflowed".into()));
            }
        }
        Ok(())
    }

    /// The value of a data set without examples, at each level.
    fn anchors(&self, design: &Design, levels: &[Level]) -> Result<Vec<f64>, ExactError> {
        match self.prior_error {
            Some(error) => Ok(vec![error; levels.len()]),
            None => self.weighted_sum([(vec![0; design.nodes], 1.0)], design, levels),
        }
    }

    /// The exact error at each level, as a sum over every data set. All components must be dense.
    pub fn exhaust(&self, design: &Design, levels: &[Level]) -> Result<Vec<f64>, ExactError> {
        self.weighted_sum(data_sets(design), design, levels)
    }

    fn weighted_sum(
        &self,
        sets: impl IntoIterator<Item = (Vec<u32>, f64)>,
        design: &Design,
        levels: &[Level],
    ) -> Result<Vec<f64>, ExactError> {
        let mut sums: Vec<f64> = levels.iter().map(|&l| self.lone_error(design, l)).collect();
        for (counts, chance) in sets {
            for (block, nodes) in self.instance.parts.blocks.iter().enumerate() {
                let component = self.component(block, design, levels);
                component.add(chance, &gather(&counts, nodes), &mut sums)?;
            }
        }
        Ok(sums.iter().map(|sum| sum / design.nodes as f64).collect())
    }

    fn component<'a>(
        &'a self,
        block: usize,
        design: &'a Design,
        levels: &'a [Level],
    ) -> Component<'a> {
        Component {
            prior: &self.instance.student.blocks[block],
            truth: self.instance.true_function(block),
            design,
            levels,
        }
    }

    /// The exact summed error of the nodes without edges, which is linear in their mean square.
    fn lone_error(&self, design: &Design, level: Level) -> f64 {
        let (instance, lone) = (&self.instance, &self.instance.parts.lone);
        let squares: f64 = lone.iter().map(|&node| instance.lone_square(node)).sum();
        let node = HeldOut {
            variance: instance.student.lone,
            error: squares / lone.len().max(1) as f64,
        };
        lone.len() as f64 * design.own.mean(|n| node.with_examples(n, level))
    }

    /// A data set's controls, and its summed error on all but the iterative solver's nodes.
    fn dense(
        &self,
        sample: &Sample,
        counts: &[u32],
        rng: &mut dyn Rng,
    ) -> Result<Draw, ExactError> {
        let (design, levels, parts) = (sample.design, sample.levels, &self.instance.parts);
        let mut draw = Draw {
            errors: levels.iter().map(|&l| self.lone_error(design, l)).collect(),
            controls: Controls::default(),
            moves: Vec::new(),
        };
        let allowance = allowance(&parts.blocks, design);
        let mut shifted = counts.to_vec();
        if let Some(shift) = design.shift {
            design.scatter(shift.extra as usize, &mut shifted, None, rng);
        }
        let mut tallied = gather(counts, &parts.large);
        for (block, nodes) in parts.blocks.iter().enumerate() {
            let component = &self.component(block, design, levels);
            let prior = component.prior;
            if is_small(nodes.len(), design) {
                add_small(component, allowance, &mut draw.errors, rng)?;
                continue;
            }
            let (counts, shifted) = (gather(counts, nodes), gather(&shifted, nodes));
            let screening = || self.screenings[block].get_or_init(|| Screening::new(prior));
            match design.shift {
                Some(shift) => add_shifted(component, shift, &counts, &shifted, &mut draw)?,
                None if sample.moves => {
                    let pairs = self.pairs[block].get_or_init(|| screening().pairs());
                    component.add_with_moves(&counts, pairs, &mut draw)?;
                }
                None => component.add(1.0, &counts, &mut draw.errors)?,
            }
            let freedom = || *self.freedoms[block].get_or_init(|| degrees_of_freedom(prior));
            for (weight, scarce) in corrections(&counts, design, &freedom, rng) {
                component.add(weight, &scarce, &mut draw.errors)?;
            }
            let empty_only = !design.is_poisson() && design.shift.is_none();
            if sample.screens {
                screening().add_controls(&counts, empty_only, &mut draw.controls.screening);
            }
            tallied.extend(counts);
        }
        draw.controls.tallies = tallies(&tallied, design);
        Ok(draw)
    }
}
