//! What a learning curve measures, and the scale on which it is judged.

use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

/// Smaller errors count as this one, which keeps every ratio and logarithm finite.
const SMALLEST_ERROR: f64 = 1e-100;

/// The quantity that a learning curve averages over nodes, data sets and graphs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Observable {
    /// The squared error ε of the predicted function.
    #[default]
    Error,
    /// −ln of the density that the student gives to a new label at a random node, in nats.
    LogLoss,
    /// −ln of the marginal likelihood of all labels, in nats per node.
    Evidence,
}

impl Observable {
    /// Every observable.
    pub const ALL: &[Self] = &[Self::Error, Self::LogLoss, Self::Evidence];

    /// The name used in configs and reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::LogLoss => "log-loss",
            Self::Evidence => "evidence",
        }
    }

    /// The loss of a new label at a node where the student's posterior has this variance, and its
    /// mean this squared error. The student takes the noise to have the variance `noise`.
    ///
    /// The evidence is the sum of the labels' log losses, each given those before it.
    #[inline]
    pub fn loss(self, variance: f64, squared_error: f64, noise: f64, true_noise: f64) -> f64 {
        match self {
            Self::Error => squared_error,
            Self::LogLoss | Self::Evidence => {
                let spread = variance + noise;
                0.5 * ((TAU * spread).ln() + (squared_error + true_noise) / spread)
            }
        }
    }

    /// Whether differences are reported as ratios. Otherwise they are in nats, since the value
    /// can be zero or negative.
    pub fn is_relative(self) -> bool {
        self == Self::Error
    }

    /// The least value that a mean loss can have.
    pub fn least(self) -> f64 {
        if self.is_relative() {
            0.0
        } else {
            f64::NEG_INFINITY
        }
    }

    /// The unit of precisions and differences near `value`, at `nu` examples per node.
    ///
    /// It is the size of the value. A loss in nats can pass through zero, so its unit levels off at
    /// one nat for each label.
    pub fn scale_at(self, nu: f64, value: f64) -> f64 {
        match self {
            Self::Error => value.abs().max(SMALLEST_ERROR),
            Self::Evidence if nu > 0.0 => value.hypot(nu),
            Self::LogLoss | Self::Evidence => value.hypot(1.0),
        }
    }
}
