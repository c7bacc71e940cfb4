//! What a run found about one model, as `results.json` stores it.

mod distribution;
mod fit;
mod panel;
mod point;
mod tail;
mod theory;
mod verdict;

pub use distribution::{Bin, DegreeMean, Distribution, NodeTally};
pub use fit::{Fit, LargeGraph, Needs, Stages};
pub use panel::{Curve, PanelResults};
pub use point::{MOST_SIZE_BIAS, Point, Status, is_whole, same};
pub use theory::{TheoryPoint, theory_points};
pub use verdict::{Departure, Outcome, Verdict};
