//! The iterative or the sparse solver's part of a round: a few data sets solved in one block.

use super::design::Design;
use super::factored;
use super::round::Round;
use crate::ExactError;
use crate::posterior::{Draws, Lanes};
use crate::posterior::{Function, Instance};
use crate::posterior::{Level, add_noise, residual_function};
use rand::{Rng, RngExt};

/// Adds the error on the nodes that are not dense, if any, to the last draws of `round`. Their
/// data sets are `counts`, of which there are 1, 2, 4 or 8.
pub(super) fn add_iterative(
    instance: &Instance,
    design: &Design,
    levels: &[Level],
    tolerance: f64,
    counts: Vec<Vec<u32>>,
    round: &mut Round,
    rng: &mut dyn Rng,
) -> Result<(), ExactError> {
    if instance.parts.large.is_empty() {
        return Ok(());
    }
    let batch = Batch {
        instance,
        design,
        levels,
        tolerance,
    };
    match counts.len() {
        1 => batch.add::<1>(counts, round, rng),
        2 => batch.add::<2>(counts, round, rng),
        4 => batch.add::<4>(counts, round, rng),
        _ => batch.add::<8>(counts, round, rng),
    }
}

struct Batch<'a> {
    instance: &'a Instance,
    design: &'a Design,
    levels: &'a [Level],
    tolerance: f64,
}

impl Batch<'_> {
    /// Adds the squared error of one random function to each of the last `W` draws.
    ///
    /// If a data set has less than one empty node on average, the error of an empty node is
    /// measured apart, in a second data set in which one random node is made empty.
    fn add<const W: usize>(
        &self,
        mut counts: Vec<Vec<u32>>,
        round: &mut Round,
        rng: &mut dyn Rng,
    ) -> Result<(), ExactError> {
        let nodes = &self.instance.parts.large;
        let is_exact = |&level: &Level| factored::is_exact(self.instance, level);
        let f = match &self.instance.function {
            Function::Target(values) => {
                Lanes::from_fn(nodes.len(), |i, _| values[nodes[i] as usize])
            }
            _ if self.levels.iter().all(is_exact) => Lanes::zeros(0),
            _ => self.instance.teacher().draw_large(Draws::Signs, rng),
        };
        let empties = self.design.own.empty * nodes.len() as f64;
        // With its own count averaged, every node is measured as if empty.
        let is_averaged = f.is_empty() && self.design.is_poisson();
        let rare = 1e-20 < empties && empties < 0.99 && !is_averaged;
        let weight = |_, _, n: f64| f64::from(!rare || n > 0.0);
        self.solve::<W>(&f, &counts, &weight, round, rng)?;
        if rare {
            let vacant: [usize; W] = std::array::from_fn(|_| rng.random_range(0..nodes.len()));
            for (counts, &place) in counts.iter_mut().zip(&vacant) {
                self.design.vacate(nodes[place] as usize, counts, rng);
            }
            let weight = |i, lane: usize, _| if i == vacant[lane] { empties } else { 0.0 };
            self.solve(&f, &counts, &weight, round, rng)?;
        }
        Ok(())
    }

    /// `weight` takes a node, a lane and the count there. `f` is empty if the variances are the errors.
    fn solve<const W: usize>(
        &self,
        f: &Lanes<W>,
        counts: &[Vec<u32>],
        weight: &dyn Fn(usize, usize, f64) -> f64,
        round: &mut Round,
        rng: &mut dyn Rng,
    ) -> Result<(), ExactError> {
        let nodes = &self.instance.parts.large;
        let counts = Lanes::from_fn(nodes.len(), |i, lane| {
            counts[lane][nodes[i] as usize].into()
        });
        let first = round.draws.len() - W;
        let student = &self.instance.student;
        for (k, &level) in self.levels.iter().enumerate() {
            let data = add_noise(f, &counts, level.actual, Draws::Signs, rng);
            let squares = match (&student.precision, &student.operator) {
                (Some(prior), _) if f.is_empty() => {
                    factored::variances(prior, self.design, &counts, level)?
                }
                (Some(prior), _) => factored::squared_errors(prior, &counts, level, f, &data)?,
                (_, Some(prior)) => {
                    let mut found =
                        residual_function(prior, &counts, level.assumed, f, &data, self.tolerance);
                    round.converged[k] &= found.converged;
                    round.iterations[k] += (found.iterations * W) as f64;
                    found
                        .error
                        .iter_mut()
                        .for_each(|row| *row = row.map(|e| e * e));
                    found.error
                }
                _ => continue,
            };
            for (lane, draw) in round.draws[first..].iter_mut().enumerate() {
                let term = |i| weight(i, lane, counts[i][lane]) * squares[i][lane];
                draw.errors[k] += (0..nodes.len()).map(term).sum::<f64>();
            }
        }
        Ok(())
    }
}
