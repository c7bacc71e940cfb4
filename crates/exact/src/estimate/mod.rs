//! The learning curve by simulation.

mod batch;
mod census;
mod design;
mod draw;
mod plan;
mod profile;
mod regression;
mod scarce;
mod shelter;
mod simulation;
mod small;

pub use plan::{Effort, Pilot};
pub use simulation::Simulation;
