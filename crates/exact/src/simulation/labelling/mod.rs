//! Learning curves on one graph when each further label goes to a new, random candidate.
//!
//! This serves `gpcurves::network::predict`, which is the interface to rely on.

mod curve;
mod hubs;
mod hypergeometric;
mod order;
mod plan;
mod point;
mod probes;
mod state;

pub use curve::CurveSimulation;
pub use plan::{CurveEffort, CurvePilot};
pub use point::PointSimulation;
pub use state::Labelling;
