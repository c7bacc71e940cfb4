//! Statistics on finished estimates of learning curves. `docs/verdicts.md` gives the methods.
//!
//! A [`PanelResults`] holds the [`Point`]s of one model. [`analyse`] extrapolates its simulations
//! to an infinite graph and judges each theory against that, and [`stages`] says what to simulate
//! next. [`compare`] tests whether two runs estimate the same curves.

mod axis;
mod difference;
mod extrapolation;
mod judge;
mod kappa;
mod ladder;
mod least_squares;
pub mod method;
pub mod numbers;
mod regression;
mod results;
mod scan;
pub mod stages;
#[doc(hidden)]
pub mod synthetic;
pub mod targets;
mod variance;

pub use axis::Axis;
pub use difference::{Difference, Pairing, pairings};
pub use ladder::RUNGS;
pub use regression::{Comparison, Coverage, compare};
pub use results::{
    Bin, Curve, DegreeMean, Departure, Distribution, Fit, LargeGraph, MOST_SIZE_BIAS, Needs,
    NodeTally, Outcome, PanelResults, Point, Stages, Status, TheoryPoint, Verdict, is_whole, same,
    theory_points,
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
