//! Why a simulation was refused or failed.

use gpcurves_graphs::EnsembleError;
use gpcurves_model::ModelError;

/// A refusal or a numerical failure.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExactError {
    /// The ensemble has no graph of this size.
    #[error(transparent)]
    Ensemble(#[from] EnsembleError),
    /// The sampling cannot reach this number of examples.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The arguments do not fit together, or ask for more than the solver can do.
    #[error("{0}")]
    Input(String),
    /// The kernel is so close to singular that rounding outweighs the noise.
    #[error(
        "noise = {noise:e} is lost in the rounding of this kernel, which is close to singular; \
         use a noise variance of at least {supported:.0e}"
    )]
    NoiseTooSmall {
        /// The noise variance asked for.
        noise: f64,
        /// A noise variance that is safe for the same counts.
        supported: f64,
    },
    /// The arithmetic broke down.
    #[error("{0}")]
    Numerics(String),
}

impl ExactError {
    /// Whether the input was at fault before anything was computed.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Ensemble(_) | Self::Model(_) | Self::Input(_))
    }
}
