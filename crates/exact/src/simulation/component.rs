//! The summed error of one dense component, by the estimator that suits the sampling and its size.

use super::controls::resampling::{LOWEST_NOISE, Pair, Solved};
use super::inputs::{CROWDED, Inputs};
use super::round::Draw;
use crate::ExactError;
use crate::posterior::{Columns, HeldOut, Level, TrueFunction, held_out, in_order};
use faer::Mat;
use gpcurves_model::{Measure, Observable, Sampling};
use rand::Rng;

/// Components up to this size are summed over all their patterns of empty nodes: at most 32.
pub(super) const TINY: usize = 5;

/// Whether a component is summed so. Under a fixed total it must be a small part of the graph, or
/// independent counts would be a poor proposal.
pub(super) fn is_tiny(size: usize, inputs: &Inputs) -> bool {
    let nearly_independent = 4 * size <= inputs.open
        && !inputs.has_rates()
        && (inputs.sampling == Sampling::Distinct || inputs.rate < CROWDED);
    size <= TINY && (inputs.is_poisson() || nearly_independent)
}

/// The summed error of the nodes with these `names`, each averaged over its own count. That is independent of the other
/// counts only under Poisson sampling.
pub(super) fn averaged_over_own_count(
    names: &[u32],
    nodes: &[HeldOut],
    inputs: &Inputs,
    level: Level,
) -> f64 {
    if !inputs.is_even() {
        let error = |(&name, node): (&u32, &HeldOut)| {
            inputs.averaged(name, |n| node.with_examples(n, level))
        };
        return names.iter().zip(nodes).map(error).sum();
    }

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
            return averaged_over_own_count(self.nodes, nodes, self.inputs, level);
        }
        self.weighted_error(nodes, counts, level)
    }

    fn weighted_error(&self, nodes: &[HeldOut], counts: &[u32], level: Level) -> f64 {
        let error = |(i, &count): (usize, &u32)| {
            self.inputs.weight(self.nodes[i], count) * nodes[i].with_examples(count.into(), level)
        };
        counts.iter().enumerate().map(error).sum()
    }

    /// The summed error of just this data set, with nothing averaged.
    pub fn as_drawn(&self, counts: &[u32], level: Level) -> Result<f64, ExactError> {
        Ok(self.weighted_error(&self.held_out(counts, level)?, counts, level))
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

    /// Adds the summed error of a data set under a [`Shift`](super::inputs::Shift). An empty node counts as if it had
    /// `extra` examples. What it loses by having none is measured at the stand-ins in `shifted`.
    pub fn add_shifted(
        &self,
        extra: u32,
        counts: &[u32],
        shifted: &[u32],
        draw: &mut Draw,
    ) -> Result<(), ExactError> {
        let (inputs, mut filled, mut stand_ins) = (self.inputs, counts.to_vec(), Vec::new());
        for (i, &node) in self.nodes.iter().enumerate() {
            let (chance, share) = (inputs.stand_in_chance(node), inputs.share(node));
            if chance == 0.0 {
                continue;
            }
            if counts[i] == 0 {
                filled[i] = extra;
            }
            stand_ins.extend((shifted[i] == extra).then_some((i, share / chance)));
            draw.controls.stand_ins += share * (f64::from(shifted[i] == extra) - chance);
        }
        for (error, &level) in draw.errors.iter_mut().zip(self.levels) {
            *error += self.summed_error(&self.held_out(counts, level)?, &filled, level);
            let held = self.held_out(shifted, level)?;
            let loss = |i: usize| match inputs.measure {
                Measure::Unlabelled => held[i].with_examples(0.0, level),
                _ => {
                    inputs.law(self.nodes[i]).empty
                        * (held[i].error - held[i].squared_error(extra.into(), level))
                }
            };
            *error += stand_ins
                .iter()
                .map(|&(i, weight)| weight * loss(i))
                .sum::<f64>();
        }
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
        let law = |place: usize| match self.inputs.has_rates() {
            true => self.inputs.law(self.nodes[place]),
            false => &self.inputs.independent,
        };
        let size = self.open().count();
        for pattern in 0..1usize << size {
            let of_node = |(bit, place): (usize, usize)| {
                [law(place).empty, law(place).observed][pattern >> bit & 1]
            };
            let chance: f64 = self.open().enumerate().map(of_node).product();
            if chance == 0.0 {
                continue;
            }
            let mut total = 0;
            for (bit, place) in self.open().enumerate() {
                counts[place] = match pattern >> bit & 1 {
                    0 => 0,
                    _ => law(place).draw_occupied(rng),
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
