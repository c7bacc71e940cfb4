//! What the data sets on one graph give.

use super::controls::Controls;
use super::controls::resampling::Moves;
use serde::{Deserialize, Serialize};

/// One sample's unbiased estimate at each noise level.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Draw {
    pub errors: Vec<f64>,
    /// The controls that all levels share.
    pub controls: Controls,
    /// Those of each level, if they were computed.
    pub moves: Vec<Moves>,
}

impl Draw {
    fn values(&mut self) -> impl Iterator<Item = &mut f64> {
        let controls = self.controls.entries().chain(self.moves.as_flattened_mut());
        self.errors.iter_mut().chain(controls)
    }

    /// All controls for the level at `place`.
    pub fn controls_at(&self, place: usize) -> Controls {
        let moves = self.moves.get(place).copied().unwrap_or_default();
        Controls {
            moves,
            ..self.controls
        }
    }

    /// Adds `weight` times every error and control of `other`.
    pub fn add(&mut self, weight: f64, mut other: Self) {
        let pairs = self.values().zip(other.values());
        pairs.for_each(|(own, other)| *own += weight * *other);
    }

    pub fn scale(&mut self, factor: f64) {
        self.values().for_each(|value| *value *= factor);
    }

    /// Applies the importance weight of the graph. A control keeps its mean of zero only if it is
    /// weighted too, and the weight itself is one more.
    pub fn weigh_graph(&mut self, weight: f64) {
        self.scale(weight);
        self.controls.weight = weight - 1.0;
    }
}

/// Several samples on one graph.
pub(super) struct Round {
    pub draws: Vec<Draw>,
    /// √w (f_s − f₀) for each draw and family of voids. The sum of their squares, over the number of
    /// draws, is the variance that voids would add without a stratum.
    pub void_steps: Vec<Draw>,
    pub converged: Vec<bool>,
    /// The iterations of each level, for one data set of each sample, summed.
    pub iterations: Vec<f64>,
}

impl Round {
    /// No data sets yet, at this many levels.
    pub fn new(levels: usize) -> Self {
        Self {
            draws: Vec::new(),
            void_steps: Vec::new(),
            converged: vec![true; levels],
            iterations: vec![0.0; levels],
        }
    }
}
