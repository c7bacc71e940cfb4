//! The learning curve by simulation.

mod average;
mod census;
mod component;
mod controls;
mod cost;
mod design;
mod estimator;
mod exhaustive;
mod factored;
mod iterative;
pub mod labelling;
mod pilot;
mod plan;
mod profile;
mod rare_others;
mod regression;
mod resampling;
mod round;
mod sampler;
mod scarce;
mod screening;
mod shift;
mod small;
mod strata;
mod tasks;

pub use estimator::{Kappa, Simulation};
pub use pilot::Pilot;
pub use plan::Effort;
