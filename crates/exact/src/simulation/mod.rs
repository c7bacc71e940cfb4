//! The learning curve by simulation: the posterior's error, averaged over graphs and data sets.
//!
//! `inputs/` is the law of a data set, and `strata/` makes sure that rare ones are seen. A `sampler`
//! solves data sets on one graph. `controls/` lower their variance, with coefficients from a `pilot`,
//! and `plan` sizes the run that `estimator/` carries out. `labelling/` gives whole curves at once.

mod component;
mod controls;
mod cost;
mod estimator;
mod factored;
mod inputs;
pub mod labelling;
mod large;
mod pilot;
mod plan;
mod profile;
mod rare_others;
mod round;
mod sampler;
mod strata;
mod tasks;

pub use estimator::{Kappa, Simulation, Spread};
pub use inputs::Inputs;
pub use pilot::Pilot;
pub use plan::Effort;
