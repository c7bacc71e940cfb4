//! The cavity theory of Gaussian process learning curves on sparse graphs.
//!
//! The theory is that of Urry & Sollich, *Exact learning curves for Gaussian process regression on
//! large random graphs* (NIPS 2010), in a real form of half the size that extends to any spectral
//! kernel, to wrong models, to communities and to several tasks.
//!
//! - [`Cavity`] predicts a learning curve. It is an [`Estimator`](gpcurves_model::Estimator).
//! - [`Propagation`] gives each node's variance on one graph, for given examples.
//! - [`Spectral`] gives the older approximations that use only eigenvalues.
//!
//! Nothing here uses a simulation's numbers, so agreement with one is evidence.

mod cavity;
mod closed_walks;
mod cost;
mod equations;
mod error;
mod examples;
mod law;
mod pencil;
mod population;
mod propagation;
mod spectral;
mod tasks;
mod uneven;
mod update;

pub use cavity::{Cavity, Effort, Pilot};
pub use error::CavityError;
pub use propagation::{NodeVariances, Propagation};
pub use spectral::{Approximation, Spectral, Spectrum};
