//! Control variates: statistics of a graph and a data set whose mean is exactly zero.

use super::census::Census;
use super::design::{Design, deviation};
use super::resampling::Moves;
use super::screening::Sums;
use serde::{Deserialize, Serialize};

/// One number for each control: its value or its coefficient. It is saved as a flat list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<f64>", into = "Vec<f64>")]
pub(super) struct Controls {
    pub census: Census,
    pub tallies: [f64; 4],
    /// The nodes that stand in for empty ones under a shift. Tasks have no shift, and use it for the
    /// other tasks' counts.
    pub stand_ins: f64,
    pub screening: Sums,
    /// The importance weight of the graph, minus 1.
    pub weight: f64,
    pub moves: Moves,
}

impl Controls {
    /// In the order of the saved list, to which new controls are appended.
    pub fn entries(&mut self) -> impl Iterator<Item = &mut f64> {
        (self.census.iter_mut().chain(&mut self.tallies))
            .chain([&mut self.stand_ins])
            .chain(&mut self.screening)
            .chain([&mut self.weight])
            .chain(&mut self.moves)
    }

    pub fn has_census(&self) -> bool {
        self.census != Census::default()
    }

    pub fn has_screening(&self) -> bool {
        self.screening != Sums::default()
    }

    pub fn dot(mut self, mut other: Self) -> f64 {
        let pairs = self.entries().zip(other.entries());
        pairs.map(|(a, b)| *a * *b).sum()
    }
}

impl From<Controls> for Vec<f64> {
    fn from(mut controls: Controls) -> Self {
        controls.entries().map(|entry| *entry).collect()
    }
}

impl From<Vec<f64>> for Controls {
    fn from(values: Vec<f64>) -> Self {
        let mut controls = Self::default();
        controls.entries().zip(values).for_each(|(a, b)| *a = b);
        controls
    }
}

/// The total count, the empty nodes, their squared deviation and Σ 1/n, each minus its mean.
pub(super) fn tallies(counts: &[u32], design: &Design) -> [f64; 4] {
    let size = counts.len() as f64;
    let centred = |value: fn(f64) -> f64| {
        let sum: f64 = counts.iter().map(|&n| value(n.into())).sum();
        deviation(sum, size * design.own.mean(value))
    };
    let empties = centred(|n| f64::from(n == 0.0));
    let square = match design.is_poisson() {
        true => empties * empties - size * design.own.empty * (1.0 - design.own.empty),
        false => 0.0,
    };
    let inverses = centred(|n| if n > 0.0 { 1.0 / n } else { 0.0 });
    [centred(|n| n), empties, square, inverses]
}
