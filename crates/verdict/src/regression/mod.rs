//! The regression check: do two runs estimate the same curves? See `docs/verdicts.md`.

mod comparison;
mod distributions;
mod error_bars;
#[cfg(test)]
mod tests;

pub use comparison::Comparison;
pub use error_bars::Coverage;

use crate::axis::Axis;
use crate::method::Role;
use crate::numbers::{self, amount, count, curve_name, number};
use crate::results::{Curve, PanelResults, Point, Status};
use crate::scan::{Evidence, Scan, clearest};
use crate::variance::Variance;
use crate::{FALSE_ALARM, ROUNDING};
use error_bars::Pair;
use serde_json::Value;

/// Compares two runs of one model statistically, so that it holds across seeds and CPUs.
///
/// Two sound runs fail it at most once in a thousand times.
pub fn compare(new: &[PanelResults], stored: &[PanelResults], coverage: Coverage) -> Comparison {
    // Where points are added near a target depends on the seed, so only the grids are compared.
    let [new, stored] = &[new, stored].map(|panels| {
        let mut panels = panels.to_vec();
        for panel in &mut panels {
            panel.points.retain(|p| !panel.added_nus.contains(&p.nu));
        }
        panels
    });
    let curves: usize = new.iter().map(|panel| panel.curves().len()).sum();
    let histograms = new.iter().flat_map(|panel| &panel.distributions);
    let values = histograms.map(|one| one.bins.len() + one.by_degree.len());
    let mut check = Check {
        coverage,
        // A third of the false alarms go to the histograms, and to each of the two tests of curves.
        bin_level: FALSE_ALARM / 3.0 / values.sum::<usize>().max(1) as f64,
        curve_level: FALSE_ALARM / 3.0 / curves.max(1) as f64,
        report: Comparison::default(),
    };
    for panel in new {
        match stored.iter().find(|old| old.name == panel.name) {
            Some(stored) => check.panel(panel, stored),
            None => check.fail(&panel.name, "the stored run has no such panel"),
        }
    }
    for panel in stored
        .iter()
        .filter(|old| new.iter().all(|panel| panel.name != old.name))
    {
        check.absent(&panel.name, panel.points.len());
    }
    if check.report.is_empty() {
        check.fail("all panels", "the runs have no point in common");
    }
    check.report
}

struct Check {
    coverage: Coverage,
    /// The chance of a false alarm in one bin or degree of a distribution.
    bin_level: f64,
    /// The same for one test of a whole curve.
    curve_level: f64,
    report: Comparison,
}

impl Check {
    fn fail(&mut self, place: &str, fault: impl std::fmt::Display) {
        self.report.failures.push(format!("{place}: {fault}"));
    }

    /// Deals with stored points that the new run lacks.
    fn absent(&mut self, place: &str, points: usize) {
        if self.coverage == Coverage::Computed {
            self.report.left_out += points;
        } else if points > 0 {
            let points = count(points, "stored point");
            self.fail(place, format!("{points} missing from the new run"));
        }
    }

    fn panel(&mut self, new: &PanelResults, stored: &PanelResults) {
        if let Some(change) = first_change(&new.model, &stored.model, "model") {
            return self.fail(&new.name, format!("a different model: {change}"));
        }
        let (new_curves, stored_curves) = (new.curves(), stored.curves());
        let place = |curve: &Curve| {
            let name = curve_name(curve.method, curve.nodes);
            format!("{}, {name}, σ² = {}", new.name, number(curve.noise))
        };
        let twin = |curve: &Curve, others: &[Curve]| {
            let mut others = others.iter();
            others.position(|other| other.is(curve.method, curve.nodes, curve.noise))
        };
        // Added sizes serve the verdicts, and depend on the seed. Other sizes, or another law, miss
        // the limit by other amounts, so only limits that were found alike need meet.
        let is_optional =
            |curve: &Curve| matches!(curve.kind.role, Role::Extrapolation | Role::AddedSimulation);
        let is_fitted_alike = |point: &Point| {
            let [new, stored] = [new, stored].map(|panel| {
                let fit = (panel.fits.iter()).find(|fit| fit.is_at(point))?;
                Some(Vec::from_iter(fit.fitted.iter().map(|size| size.0)))
            });
            new == stored
        };
        for curve in &new_curves {
            let twin = twin(curve, &stored_curves).map(|index| &stored_curves[index]);
            if is_optional(curve) {
                let (mut common, is_limit) =
                    (curve.clone(), curve.kind.role == Role::Extrapolation);
                common.points.retain(|point| {
                    twin.is_some_and(|twin| twin.at(point.nu).is_some())
                        && (!is_limit || is_fitted_alike(point))
                });
                self.report.unmatched += curve.points.len() - common.points.len();
                twin.inspect(|twin| drop(self.curve(&place(curve), &common, twin)));
            } else if let Some(twin) = twin {
                let absent = twin.points.iter().filter(|p| curve.at(p.nu).is_none());
                self.absent(&place(curve), absent.count());
                let pairs = self.curve(&place(curve), curve, twin);
                let is_shared = curve.shares_samples() || twin.shares_samples();
                error_bars::fault(&pairs, self.coverage, is_shared, self.curve_level)
                    .inspect(|fault| self.fail(&place(curve), fault));
            } else {
                self.fail(&place(curve), "missing from the stored run");
            }
        }
        for curve in stored_curves.iter().filter(|curve| !is_optional(curve)) {
            if twin(curve, &new_curves).is_none() {
                self.absent(&place(curve), curve.points.len());
            }
        }
        self.distributions(new, stored);
    }

    /// Compares the values of a curve, and returns the pairs of points that could be compared.
    fn curve<'a>(&mut self, place: &str, new: &Curve<'a>, stored: &Curve<'a>) -> Vec<Pair<'a>> {
        let (mut pairs, mut unknown, mut unconverged) = (Vec::new(), Vec::new(), Vec::new());
        for &point in &new.points {
            match stored.at(point.nu) {
                None => unknown.push(point.nu),
                Some(old) if [point.status, old.status].contains(&Status::NotConverged) => {
                    unconverged.push(point.nu);
                }
                Some(old) if point.is_between_totals() != old.is_between_totals() => {
                    self.report.rounded += 1;
                }
                Some(stored) => pairs.push(Pair {
                    new: point,
                    stored,
                    axis: Axis::new(new.observable, point.nu),
                }),
            }
        }
        let faults = [
            (unknown, "missing from the stored run"),
            (unconverged, "did not converge in one run or both"),
        ];
        for (nus, fault) in faults {
            if let Some(nu) = nus.first() {
                let points = count(nus.len(), "point");
                self.fail(place, format!("{points} {fault}, the first at ν = {nu}"));
            }
        }
        let shared = [new, stored].map(Curve::shares_samples);
        let evidence = Vec::from_iter(pairs.iter().map(|pair| evidence(pair, shared)));
        let scan = Scan::new(&evidence, 2, self.curve_level);
        let moved = scan.stretches.iter().filter(|one| one.differs());
        if let Some(stretch) = clearest(moved) {
            let (from, to) = (number(stretch.from_nu), number(stretch.to_nu));
            // A change is linear in the values here, since an estimate need not be positive.
            let unit =
                stretch.mean(|one| one.axis.scale(one.reference) / one.axis.unit(one.reference));
            let what = match stretch.members.len() {
                1 => format!("the point at ν = {from}"),
                all if all == pairs.len() => "the curve as a whole".into(),
                _ => format!("the stretch {from} ≤ ν ≤ {to}"),
            };
            let shift = numbers::difference(new.observable, unit * stretch.difference, 0.0);
            let limit = amount(new.observable, unit * stretch.limit());
            self.fail(
                place,
                format!("{what} moved by {shift}, where chance allows {limit}"),
            );
        }
        if let Some(visible) = scan.visible_on_curve().zip(scan.visible_at_point()) {
            self.report
                .record(place, pairs.len(), new.observable, visible);
        }
        pairs
    }
}

/// What a pair says. A short run borrows the variance of a sample from a long one, as far as the
/// precision that it was asked for allows, in case their estimators differ.
fn evidence(pair: &Pair, shares_samples: [bool; 2]) -> Evidence {
    let Pair { new, stored, axis } = *pair;
    let on_axis = |point: &Point| Variance::of(point).times(axis.scale(stored.error).powi(-2));
    let borrowed = |own: &Point, other: &Point| {
        let length = other.samples.max(1) as f64 / own.samples.max(1) as f64;
        (on_axis(other).value * length).min(own.precision.unwrap_or(0.0).powi(2))
    };
    let own = on_axis(new).value + on_axis(stored).value;
    let ratio = (borrowed(new, stored) + borrowed(stored, new)) / own.max(f64::MIN_POSITIVE);
    let variance = |point| on_axis(point).widened(ratio * on_axis(point).value);
    Evidence {
        nu: new.nu,
        axis,
        reference: stored.error,
        difference: (new.error - stored.error) / axis.scale(stored.error),
        variances: [
            (variance(new), shares_samples[0]),
            (variance(stored), shares_samples[1]),
        ],
        bias: 0.0,
        allowance: [0.0; 2],
        resolution: ROUNDING,
    }
}

/// Names the first place where two JSON values differ.
fn first_change(new: &Value, stored: &Value, path: &str) -> Option<String> {
    if let (Value::Object(a), Value::Object(b)) = (new, stored) {
        let change = |key| first_change(&new[key], &stored[key], &format!("{path}.{key}"));
        return a.keys().chain(b.keys()).find_map(change);
    }
    (new != stored).then(|| format!("{path} is {new}, but {stored} in the stored run"))
}
