//! The learning curve by simulation.

mod average;
mod census;
mod component;
mod controls;
mod cost;
mod design;
mod exhaustive;
mod factored;
mod iterative;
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
mod simulation;
mod small;
mod strata;
mod tasks;

pub use pilot::Pilot;
pub use plan::Effort;
pub use simulation::Simulation;
