//! Control variates: statistics of a graph and a data set whose mean is exactly zero.
//!
//! A replica averages the error less a multiple of each. The multiples come from the pilots, so
//! they change the variance and never the mean.

pub mod census;
pub mod regression;
pub mod resampling;
pub mod screening;

use super::inputs::{CountLaw, Inputs, deviation};
use serde::{Deserialize, Serialize};

/// With less variance than this, the number of empty nodes takes so few values that a parabola
/// would fit them all, and leave no scatter to stand for the values that a run has missed.
const LEAST_VARIANCE_FOR_SQUARE: f64 = 2.0;

/// One number for each control: its value or its coefficient.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Controls {
    /// Small structures in the graph.
    pub census: [f64; 8],
    /// The importance weight of the graph, minus 1.
    pub weight: f64,
    /// See [`tallies`].
    pub tallies: [f64; 4],
    /// The nodes that stand in for empty ones under a shift.
    pub stand_ins: f64,
    /// The examples of the other tasks.
    pub other_tasks: f64,
    pub screening: screening::Sums,
    pub moves: resampling::Moves,
}

impl Controls {
    pub fn entries(&mut self) -> impl Iterator<Item = &mut f64> {
        (self.census.iter_mut())
            .chain([&mut self.weight])
            .chain(&mut self.tallies)
            .chain([&mut self.stand_ins, &mut self.other_tasks])
            .chain(&mut self.screening)
            .chain(&mut self.moves)
    }

    pub fn has_census(&self) -> bool {
        self.census != Self::default().census
    }

    pub fn has_screening(&self) -> bool {
        self.screening != Self::default().screening
    }

    pub fn dot(mut self, mut other: Self) -> f64 {
        let pairs = self.entries().zip(other.entries());
        pairs.map(|(a, b)| *a * *b).sum()
    }
}

/// For the `counts` at some open `nodes`: their total, the empty nodes, the squared deviation of those,
/// and Σ 1/n. Each is less its mean.
pub(super) fn tallies(nodes: &[u32], counts: &[u32], inputs: &Inputs) -> [f64; 4] {
    let summed = |of_law: &dyn Fn(&CountLaw) -> f64| match inputs.has_rates() {
        true => nodes.iter().map(|&node| of_law(inputs.law(node))).sum(),
        false => nodes.len() as f64 * of_law(&inputs.own),
    };
    let centred = |value: fn(f64) -> f64| {
        let sum: f64 = nodes
            .iter()
            .map(|&node| value(counts[node as usize].into()))
            .sum();
        deviation(sum, summed(&|law| law.mean(value)))
    };
    let empties = centred(|n| f64::from(n == 0.0));
    let variance = summed(&|law| law.empty * (1.0 - law.empty));
    let square = match inputs.is_poisson() && variance >= LEAST_VARIANCE_FOR_SQUARE {
        true => empties * empties - variance,
        false => 0.0,
    };
    let inverses = centred(|n| if n > 0.0 { 1.0 / n } else { 0.0 });
    [centred(|n| n), empties, square, inverses]
}
