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
    /// A matrix would not fit in memory. Nothing of it was allocated.
    #[error(
        "{what} needs at least {} of memory, and there are {}",
        bytes(*needed),
        bytes(*available)
    )]
    #[non_exhaustive]
    Memory {
        /// What would not fit.
        what: &'static str,
        /// A lower bound on the bytes that it needs.
        needed: f64,
        /// The bytes that it may take.
        available: f64,
    },
    /// The kernel's precision is too ill-conditioned for the sparse solver.
    #[error(
        "the sparse solver cannot keep a relative accuracy of {accuracy:e} at lengthscale \
         {lengthscale} on this graph; use a lengthscale of at most {supported}, a lower smoothness \
         or another solver"
    )]
    #[non_exhaustive]
    RangeTooLong {
        /// The lengthscale asked for.
        lengthscale: f64,
        /// The relative accuracy that the solver promises.
        accuracy: f64,
        /// A lengthscale at which it can keep that promise.
        supported: f64,
    },
    /// The kernel has no polynomial of reasonable length, and no other solver was allowed or fitted.
    #[error(
        "the iterative solver cannot expand the kernel in 16,000 terms on this graph; \
         use a shorter lengthscale, the normalised Laplacian or the dense solver"
    )]
    TooSteep,
    /// The arithmetic broke down.
    #[error("{0}")]
    Numerics(String),
}

impl ExactError {
    /// Whether the input was at fault before anything was computed.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::NoiseTooSmall { .. } | Self::Numerics(_))
    }

    /// Whether this kernel or this noise is beyond the arithmetic, so that another may still succeed.
    pub fn is_rounding(&self) -> bool {
        use ExactError::{Model, NoiseTooSmall, Numerics, RangeTooLong, TooSteep};
        matches!(
            self,
            Model(_) | NoiseTooSmall { .. } | Numerics(_) | RangeTooLong { .. } | TooSteep
        )
    }

    /// Refuses `what` if it needs more bytes than are available.
    #[doc(hidden)]
    pub fn check_memory(what: &'static str, needed: f64, available: f64) -> Result<(), Self> {
        match needed <= available {
            true => Ok(()),
            false => Err(Self::Memory {
                what,
                needed,
                available,
            }),
        }
    }

    /// Checks that each of `observed` is one of so many `nodes`, and comes once.
    pub(crate) fn check_distinct(observed: &[usize], nodes: usize) -> Result<(), Self> {
        let mut sorted = observed.to_vec();
        sorted.sort_unstable();
        match (
            sorted.last(),
            sorted.windows(2).find(|pair| pair[0] == pair[1]),
        ) {
            (Some(&node), _) if node >= nodes => Err(Self::no_node(node, nodes)),
            (_, Some(pair)) => Err(Self::Input(format!("node {} is observed twice", pair[0]))),
            _ => Ok(()),
        }
    }

    pub(crate) fn no_node(node: usize, nodes: usize) -> Self {
        Self::Input(format!(
            "there is no node {node}: the graph has {nodes} nodes, numbered from 0"
        ))
    }

    pub(crate) fn lost_variance() -> Self {
        Self::Numerics(
            "a prior variance is lost in rounding: the edge weights span too wide a range, or the kernel vanishes on a component's whole spectrum".into(),
        )
    }

    pub(crate) fn not_converged() -> Self {
        Self::Numerics(
            "conjugate gradients did not converge; use more noise or the dense solver".into(),
        )
    }
}

fn bytes(count: f64) -> String {
    match count {
        ..1e9 => format!("{:.0} MB", count / 1e6),
        _ => format!("{:.1} GB", count / 1e9),
    }
}
