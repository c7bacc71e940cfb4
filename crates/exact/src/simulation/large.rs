//! The error on the components that are not dense: a few data sets, solved in one block.

use super::factored;
use super::inputs::Inputs;
use super::round::{Draw, Round};
use crate::ExactError;
use crate::posterior::{Draws, Function, Instance, Lanes, Level, add_noise, residual_function};
use rand::Rng;

/// Data sets on the large components of an instance.
pub(super) struct Large<'a> {
    pub instance: &'a Instance,
    pub inputs: &'a Inputs,
    pub levels: &'a [Level],
    /// That of the iterative solver.
    pub tolerance: f64,
}

impl Large<'_> {
    /// Adds the summed error of each of 1, 2, 4 or 8 data sets to its draw. `round` records the
    /// iterations.
    pub fn add(
        &self,
        counts: &[Vec<u32>],
        draws: &mut [Draw],
        round: &mut Round,
        rng: &mut dyn Rng,
    ) -> Result<(), ExactError> {
        match counts.len() {
            _ if self.instance.parts.large.is_empty() => Ok(()),
            1 => self.add_lanes::<1>(counts, draws, round, rng),
            2 => self.add_lanes::<2>(counts, draws, round, rng),
            4 => self.add_lanes::<4>(counts, draws, round, rng),
            _ => self.add_lanes::<8>(counts, draws, round, rng),
        }
    }

    /// The solver stops by the error over all nodes. That of a few may be smaller by σ², and may hold
    /// all that the iterations leave.
    fn tolerance(&self, level: Level) -> f64 {
        match self.inputs.is_even() {
            true => self.tolerance,
            false => self.tolerance * level.assumed.min(1.0) / self.inputs.greatest_share(),
        }
    }

    /// Measures the squared error on one random function in each lane, unless a factor's variances
    /// are the errors.
    fn add_lanes<const W: usize>(
        &self,
        counts: &[Vec<u32>],
        draws: &mut [Draw],
        round: &mut Round,
        rng: &mut dyn Rng,
    ) -> Result<(), ExactError> {
        let (nodes, student) = (&self.instance.parts.large, &self.instance.student);
        let is_exact = |&level: &Level| factored::is_exact(self.instance, level);
        let f: Lanes<W> = match &self.instance.function {
            Function::Target(values) => {
                Lanes::from_fn(nodes.len(), |i, _| values[nodes[i] as usize])
            }
            _ if self.levels.iter().all(is_exact) => Lanes::zeros(0),
            _ => self.instance.teacher().draw_large(Draws::Signs, rng),
        };
        let counts = Lanes::from_fn(nodes.len(), |i, lane| {
            counts[lane][nodes[i] as usize].into()
        });
        let named = (self.inputs, &nodes[..]);
        for (k, &level) in self.levels.iter().enumerate() {
            let data = add_noise(&f, &counts, level.actual, Draws::Signs, rng);
            let errors = match (&student.precision, &student.operator) {
                (Some(prior), _) if f.is_empty() => {
                    factored::summed_variances(prior, named, &counts, level)?
                }
                (Some(prior), _) => {
                    factored::summed_errors(prior, named, &counts, level, &f, &data)?
                }
                (_, Some(prior)) => {
                    let found = residual_function(
                        prior,
                        &counts,
                        level.assumed,
                        &f,
                        &data,
                        self.tolerance(level),
                    );
                    round.converged[k] &= found.converged;
                    round.iterations[k] += (found.iterations * W) as f64;
                    match self.inputs.is_even() {
                        true => found.error.dot(&found.error),
                        false => std::array::from_fn(|lane| {
                            factored::weighted_sum(named, &counts, lane, |i| {
                                found.error[i][lane].powi(2)
                            })
                        }),
                    }
                }
                _ => continue,
            };
            (draws.iter_mut().zip(errors)).for_each(|(draw, error)| draw.errors[k] += error);
        }
        Ok(())
    }
}
