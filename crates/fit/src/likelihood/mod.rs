//! How labels arise from a latent function. Everything above this module sees Gaussian labels only,
//! each with a variance of its own.

mod counts;
mod observations;
mod predictive;

pub(crate) use counts::{Counts, Normal};
pub(crate) use observations::{Noise, Observations, Setting};
pub(crate) use predictive::{Belief, Number, Predictive};
