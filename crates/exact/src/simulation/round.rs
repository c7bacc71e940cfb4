//! What the data sets on one graph give.

use super::controls::Controls;
use super::resampling::Moves;
use serde::{Deserialize, Serialize};

/// One data set's unbiased estimate at each noise level.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Draw {
    pub errors: Vec<f64>,
    /// The controls that all levels share.
    pub controls: Controls,
    /// Those of each level, if they were computed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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

    /// Moves every error and control by `share` of the way to those of `other`.
    pub fn blend(&mut self, share: f64, mut other: Self) {
        let pairs = self.values().zip(other.values());
        pairs.for_each(|(own, other)| *own += share * (*other - *own));
    }

    /// Applies the importance weight of the graph. A control keeps its mean of zero only if it is
    /// weighted too, and the weight itself is one more.
    pub fn weigh_graph(&mut self, weight: f64) {
        self.values().for_each(|value| *value *= weight);
        self.controls.weight = weight - 1.0;
    }

    /// Applies an importance weight to each error's distance from its anchor, the error without
    /// examples. The controls of the data are dropped: so few examples would fit them exactly.
    pub fn weigh(&mut self, weight: f64, anchors: &[f64]) {
        (self.controls, self.moves) = Default::default();
        for (error, anchor) in self.errors.iter_mut().zip(anchors) {
            *error = anchor + weight * (*error - anchor);
        }
    }
}

/// Several data sets on one graph.
pub(super) struct Round {
    pub draws: Vec<Draw>,
    /// Whether the graph was drawn with a degree above √(V d̄).
    pub has_hub: bool,
    pub converged: Vec<bool>,
    /// The iterations of each level, summed over the data sets.
    pub iterations: Vec<f64>,
}

impl Round {
    /// No data sets yet, at this many levels.
    pub fn new(levels: usize) -> Self {
        Self {
            draws: Vec::new(),
            has_hub: false,
            converged: vec![true; levels],
            iterations: vec![0.0; levels],
        }
    }
}
