//! Statistics on finished estimates of learning curves. `docs/verdicts.md` gives the methods.
//!
//! A [`PanelResults`] holds the [`Point`]s of one model. [`analyse`] extrapolates its simulations
//! to an infinite graph and judges each theory against that, and [`compare`] tests whether two
//! runs estimate the same curves.

mod difference;
mod extrapolation;
mod judge;
mod kappa;
mod least_squares;
pub mod method;
pub mod numbers;
mod pooling;
mod regression;
mod results;
mod scan;
#[doc(hidden)]
pub mod synthetic;
pub mod targets;
mod variance;

pub use difference::{Difference, Pairing, pairings};
pub use regression::{Comparison, Coverage, compare};
pub use results::{
    Bin, Curve, DegreeMean, Departure, Distribution, Fit, NodeTally, Outcome, PanelResults, Point,
    Status, TheoryPoint, Verdict, is_whole, same, theory_points,
};
pub use variance::Variance;

/// The chance of a false alarm in one theory's verdicts, in a run's fits, or in a regression check.
const FALSE_ALARM: f64 = 1e-3;

/// The relative difference that is put down to rounding and to the solvers' own tolerances.
const ROUNDING: f64 = 1e-5;

/// Works out the `extrapolated` points, the fits and the verdicts of all the panels of a run,
/// replacing any earlier ones.
pub fn analyse(panels: &mut [PanelResults]) {
    extrapolation::extrapolate(panels);
    panels.iter_mut().for_each(PanelResults::sort);
    judge::judge(panels, FALSE_ALARM);
}
