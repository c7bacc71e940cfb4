//! What a run found about one model, as `results.json` stores it.

mod distribution;
mod panel;
mod point;
mod tail;
mod theory;
mod verdict;

pub use distribution::{Bin, DegreeMean, Distribution, NodeTally};
pub use panel::{Curve, Fit, PanelResults};
pub use point::{Point, Status, is_whole, same};
pub use theory::{TheoryPoint, theory_points};
pub use verdict::{Departure, Outcome, Verdict};
