//! The error of one dense component, which every dense estimator is built from.

use super::design::Design;
use super::resampling::{LOWEST_NOISE, Pair, Solved};
use super::round::Draw;
use crate::ExactError;
use crate::posterior::{Columns, HeldOut, Level, TrueFunction, held_out, in_order};
use faer::Mat;
use gpcurves_model::Observable;

pub(super) struct Component<'a> {
    pub prior: &'a Mat<f64>,
    pub truth: TrueFunction<'a>,
    pub design: &'a Design,
    pub levels: &'a [Level],
}

impl Component<'_> {
    pub fn held_out(&self, counts: &[u32], level: Level) -> Result<Vec<HeldOut>, ExactError> {
        match level.observable {
            Observable::Evidence => in_order(self.prior, counts, level),
            _ => held_out(self.prior, &self.truth, counts, level),
        }
    }

    /// Under Poisson sampling a node's own count is independent of the others, and is averaged.
    pub fn summed_error(&self, nodes: &[HeldOut], counts: &[u32], level: Level) -> f64 {
        if self.design.is_poisson() {
            let law = &self.design.own;
            // A loop without the other observables' logarithms can use vectors.
            let means = match level.observable {
                Observable::Error => law.means(nodes, |node, n| node.squared_error(n, level)),
                _ => law.means(nodes, |node, n| node.with_examples(n, level)),
            };
            return means.iter().sum();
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
                solved.add_moves(pairs, &self.design.own, &mut draw.moves[place]);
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
}
