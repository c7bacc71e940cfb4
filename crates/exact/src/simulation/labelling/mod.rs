//! Learning curves on one graph when each further label goes to a new, random candidate.
//!
//! This serves `gpcurves::network::predict`, which is the interface to rely on.

mod curve;
mod hubs;
mod hypergeometric;
mod order;
mod plan;
mod probes;

pub use super::inputs::Labelling;
pub use curve::CurveSimulation;
pub use plan::{CurveEffort, CurvePilot};
