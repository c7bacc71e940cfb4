//! Why the theory gave no answer.

use gpcurves_graphs::EnsembleError;

/// A problem that the theory refuses, or a computation that failed.
#[derive(Debug, thiserror::Error)]
pub enum CavityError {
    /// The method does not cover this problem.
    #[error("{0}")]
    Unsupported(String),
    /// No rational function of affordable degree represents the kernel well enough.
    #[error("the cavity method cannot represent the kernel ({kernel}): {reason}")]
    Unfittable {
        /// The kernel, in words.
        kernel: String,
        /// What fell short, and what to try.
        reason: String,
    },
    /// Rounding would swamp the noise.
    #[error(
        "noise = {noise:e} is too small for the cavity method on this problem: \
         the smallest supported noise is {smallest:e}"
    )]
    NoiseTooSmall {
        /// The variance asked for.
        noise: f64,
        /// The smallest variance that works.
        smallest: f64,
    },
    /// The counts do not match the graph.
    #[error("there are {counts} counts for {nodes} nodes: give one count per node")]
    WrongLength {
        /// The number of counts given.
        counts: usize,
        /// The number of nodes.
        nodes: usize,
    },
    /// A graph could not be sampled.
    #[error(transparent)]
    Ensemble(#[from] EnsembleError),
    /// The arithmetic broke down.
    #[error("{0}")]
    Numerics(&'static str),
}

impl CavityError {
    /// Whether the problem is at fault, rather than the computation.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Numerics(_))
    }

    pub(crate) fn unsupported(message: &str) -> Self {
        Self::Unsupported(message.into())
    }

    pub(crate) fn variance(value: f64) -> Result<f64, Self> {
        Self::at_least(0.0, value)
    }

    /// Passes on a value, unless rounding has destroyed it. The least one may round to either side.
    pub(crate) fn at_least(least: f64, value: f64) -> Result<f64, Self> {
        if value.is_finite() && value > least - 1e-11 {
            Ok(value.max(least))
        } else {
            Err(Self::Numerics(
                "the cavity equations lost all precision; try a larger noise or a shorter range",
            ))
        }
    }
}
