//! The summed error of one dense component, by the estimator that suits the sampling and its size.

use super::controls::resampling::{LOWEST_NOISE, Pair, Solved};
use super::inputs::{CROWDED, Inputs, Shift};
use super::round::Draw;
use crate::ExactError;
use crate::posterior::{Columns, HeldOut, Level, TrueFunction, held_out, in_order};
use faer::Mat;
use gpcurves_model::{Observable, Sampling};
use rand::Rng;

/// Components up to this size are summed over all their patterns of empty nodes: at most 32.
pub(super) const TINY: usize = 5;

/// Whether a component is summed so. Under a fixed total it must be a small part of the graph, or
/// independent counts would be a poor proposal.
pub(super) fn is_tiny(size: usize, inputs: &Inputs) -> bool {
    let nearly_independent =
        4 * size <= inputs.open && (inputs.sampling == Sampling::Distinct || inputs.rate < CROWDED);
    size <= TINY && (inputs.is_poisson() || nearly_independent)
}

/// The summed error of `nodes`, each averaged over its own count. That is independent of the other
/// counts only under Poisson sampling.
pub(super) fn averaged_over_own_count(nodes: &[HeldOut], inputs: &Inputs, level: Level) -> f64 {
    // Without the other observables' logarithms, the loop can use vectors.
    match level.observable {
        Observable::Error => inputs
            .own
            .mean(|n| sum(nodes, |node| node.squared_error(n, level))),
        _ => inputs
            .own
            .mean(|n| sum(nodes, |node| node.with_examples(n, level))),
    }
}

/// A sum in four independent parts.
#[inline]
fn sum(nodes: &[HeldOut], value: impl Fn(HeldOut) -> f64) -> f64 {
    let ((fours, rest), mut sums) = (nodes.as_chunks::<4>(), [0.0; 4]);
    for four in fours {
        sums = std::array::from_fn(|k| sums[k] + value(four[k]));
    }
    rest.iter().map(|&node| value(node)).chain(sums).sum()
}

pub(super) struct Component<'a> {
    pub nodes: &'a [u32],
    pub prior: &'a Mat<f64>,
    pub truth: TrueFunction<'a>,
    pub inputs: &'a Inputs,
    pub levels: &'a [Level],
}

impl Component<'_> {
    fn held_out(&self, counts: &[u32], level: Level) -> Result<Vec<HeldOut>, ExactError> {
        match level.observable {
            Observable::Evidence => in_order(self.prior, counts, level),
            _ => held_out(self.prior, &self.truth, counts, level),
        }
    }

    fn summed_error(&self, nodes: &[HeldOut], counts: &[u32], level: Level) -> f64 {
        if self.inputs.is_poisson() {
            return averaged_over_own_count(nodes, self.inputs, level);
        }
        let error = |(node, &count): (&HeldOut, &u32)| node.with_examples(count.into(), level);
        nodes.iter().zip(counts).map(error).sum()
    }

    /// Adds the summed error of a data set, and the controls from redrawing the counts of `pairs`.
    pub fn add_with_moves(
        &self,
        counts: &[u32],
        pairs: &[Pair],
        draw: &mut Draw,
    ) -> Result<(), ExactError> {
        draw.moves.resize(self.levels.len(), Default::default());
        for (place, &level) in self.levels.iter().enumerate() {
            let (prior, noise) = (self.prior, level.assumed);
            let columns = &Columns::new(prior, counts, noise, true)?;
            let held = &columns.held_out(prior, &self.truth, counts, level)?;
            draw.errors[place] += self.summed_error(held, counts, level);
            if noise >= LOWEST_NOISE {
                let solved = Solved {
                    prior,
                    counts,
                    noise,
                    columns,
                    held,
                };
                solved.add_moves(pairs, &self.inputs.own, &mut draw.moves[place]);
            }
        }
        Ok(())
    }

    /// Adds `weight` times the summed error of a data set to the sum of each level.
    pub fn add(&self, weight: f64, counts: &[u32], sums: &mut [f64]) -> Result<(), ExactError> {
        for (sum, &level) in sums.iter_mut().zip(self.levels) {
            *sum += weight * self.summed_error(&self.held_out(counts, level)?, counts, level);
        }
        Ok(())
    }

    /// The places of the open nodes.
    fn open(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes.len()).filter(|&place| self.inputs.is_open(self.nodes[place]))
    }

    /// Adds the summed error of a data set under a [`Shift`]. An empty node counts as if it had
    /// `extra` examples. What it loses by having none is measured at the stand-ins in `shifted`.
    pub fn add_shifted(
        &self,
        Shift { extra, chance }: Shift,
        counts: &[u32],
        shifted: &[u32],
        draw: &mut Draw,
    ) -> Result<(), ExactError> {
        let stand_ins = self.open().filter(|&i| shifted[i] == extra);
        let mut filled = counts.to_vec();
        (self.open().filter(|&i| counts[i] == 0)).for_each(|i| filled[i] = extra);
        for (error, &level) in draw.errors.iter_mut().zip(self.levels) {
            *error += self.summed_error(&self.held_out(counts, level)?, &filled, level);
            let held = self.held_out(shifted, level)?;
            let loss = |i: usize| held[i].error - held[i].squared_error(extra.into(), level);
            *error += stand_ins.clone().map(loss).sum::<f64>() * self.inputs.own.empty / chance;
        }
        draw.controls.stand_ins += stand_ins.count() as f64 - chance * self.open().count() as f64;
        Ok(())
    }

    /// Adds the summed error of a tiny component, from one data set for each pattern of empty nodes.
    /// Open nodes get independent counts, which are then weighted by their exact likelihood ratio.
    pub fn add_patterns(
        &self,
        mut counts: Vec<u32>,
        sums: &mut [f64],
        rng: &mut dyn Rng,
    ) -> Result<(), ExactError> {
        let (law, size) = (&self.inputs.independent, self.open().count());
        let chances = [law.empty, law.observed];
        for pattern in 0..1usize << size {
            let chance: f64 = (0..size).map(|bit| chances[pattern >> bit & 1]).product();
            if chance == 0.0 {
                continue;
            }
            let mut total = 0;
            for (bit, place) in self.open().enumerate() {
                counts[place] = match pattern >> bit & 1 {
                    0 => 0,
                    _ => law.draw_occupied(rng),
                };
                total += counts[place] as usize;
            }
            self.add(
                chance * self.inputs.likelihood_ratio(size, total),
                &counts,
                sums,
            )?;
        }
        Ok(())
    }
}
