//! Statistics on finished estimates: extrapolation, verdicts and the regression check.

mod difference;
mod kappa;
mod pooling;
mod regression;
mod scaling;
mod student;
#[cfg(test)]
pub(crate) mod synthetic;
mod verdict;

pub(crate) use difference::{Difference, Pairing, pairings, references};
pub use regression::{Comparison, Coverage, compare};
pub(crate) use student::Variance;

use crate::results::Results;

/// The chance that a whole run's verdicts, its fits or its regression check raise a false alarm.
pub(crate) const FALSE_ALARM: f64 = 1e-3;

/// The relative difference that is put down to rounding and to the solvers' own tolerances.
const ROUNDING: f64 = 1e-5;

/// Works out the `extrapolated` points, the fits and the verdicts, replacing any earlier ones.
pub(crate) fn analyse(results: &mut Results) {
    scaling::extrapolate(&mut results.panels);
    for panel in &mut results.panels {
        panel.sort();
    }
    verdict::judge(&mut results.panels);
}

/// What a difference is divided by to make it relative. It keeps every ratio finite.
pub(crate) fn scale(value: f64) -> f64 {
    value.abs().max(1e-100)
}
