//! The regression check: do two runs estimate the same curves? See `docs/verdicts.md`.

mod comparison;
mod distributions;
#[cfg(test)]
mod tests;

pub use comparison::Comparison;

use super::pooling::{Pair, inflation, pooled_shift};
use super::{FALSE_ALARM, ROUNDING};
use crate::method::Role;
use crate::numbers::{count, curve_name, number, percent, signed_percent};
use crate::results::{Curve, PanelResults, Status};
use serde_json::Value;
use std::collections::BTreeSet;

/// An error bar is inflated if it is this many times both the stored one and the requested one.
const MAX_ERROR_BAR: f64 = 3.0;

/// Which of the stored points a new run must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// All of them, at the stored precision.
    All,
    /// Only those that it was asked to compute, at the precision that it was asked for.
    Computed,
}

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
    let points = new.iter().map(|panel| panel.points.len()).sum::<usize>() + values.sum::<usize>();
    let mut check = Check {
        coverage,
        // Half of the false alarms go to the points, and half to the two tests on each curve.
        point_level: FALSE_ALARM / 2.0 / points.max(1) as f64,
        curve_level: FALSE_ALARM / 4.0 / curves.max(1) as f64,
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
    /// The chance of a false alarm in one test of one point.
    point_level: f64,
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
        let fitted = |panel: &PanelResults| {
            let simulations = panel.points.iter().filter(|p| p.kind().is_simulation());
            let sizes: BTreeSet<_> = simulations.map(|point| point.nodes).collect();
            (sizes, panel.fits.iter().any(|fit| fit.curvature.is_some()))
        };
        // Other sizes, or another law, miss the limit by other amounts, so they need not meet.
        let other_fit = fitted(new) != fitted(stored);
        // Added sizes serve the verdicts. A run that lacks them estimates the same curves.
        let optional = |curve: &Curve| match curve.kind.role {
            Role::Extrapolation | Role::AddedSimulation => other_fit,
            _ => false,
        };
        for curve in &new_curves {
            match twin(curve, &stored_curves) {
                Some(_) if other_fit && curve.kind.role == Role::Extrapolation => {
                    self.report.unmatched += curve.points.len();
                }
                Some(index) => self.curve(&place(curve), curve, &stored_curves[index]),
                None if optional(curve) => self.report.unmatched += curve.points.len(),
                None => self.fail(&place(curve), "missing from the stored run"),
            }
        }
        for curve in stored_curves.iter().filter(|curve| !optional(curve)) {
            if twin(curve, &new_curves).is_none() {
                self.absent(&place(curve), curve.points.len());
            }
        }
        self.distributions(new, stored);
    }

    fn curve(&mut self, place: &str, new: &Curve, stored: &Curve) {
        let absent = stored.points.iter().filter(|p| new.at(p.nu).is_none());
        self.absent(place, absent.count());
        let (mut pairs, mut unknown, mut unconverged) = (Vec::new(), Vec::new(), Vec::new());
        let observable = new.observable;
        for &new in &new.points {
            match stored.at(new.nu) {
                None => unknown.push(new.nu),
                Some(old) if [new.status, old.status].contains(&Status::NotConverged) => {
                    unconverged.push(new.nu);
                }
                Some(old) if new.is_between_totals() != old.is_between_totals() => {
                    self.report.rounded += 1;
                }
                Some(stored) => pairs.push(Pair {
                    new,
                    stored,
                    scale: observable.scale(stored.error),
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
        if !pairs.is_empty() {
            let random: Vec<&Pair> = pairs.iter().filter(|pair| pair.is_random()).collect();
            let shared = new.shares_samples() || stored.shares_samples();
            self.values(place, &pairs, &random, shared);
            // An extrapolation's error bars follow from its sizes', which are tested against what
            // was asked of them. It has no such floor, and tiny error bars scatter widely.
            if new.kind.role != Role::Extrapolation {
                self.error_bars(place, &random, shared);
            }
        }
    }

    fn values(&mut self, place: &str, pairs: &[Pair], random: &[&Pair], shared: bool) {
        let shift = |pair: &Pair| (pair.new.nu, pair.shift(self.point_level));
        let shifts: Vec<_> = pairs.iter().map(shift).collect();
        let moved = || shifts.iter().filter(|(_, shift)| shift.is_significant());
        let pooled = (random.len() > 1).then(|| pooled_shift(random, shared, self.curve_level));
        let worst = moved().max_by(|a, b| a.1.value.abs().total_cmp(&b.1.value.abs()));
        if let Some((nu, shift)) = worst {
            let fault = format!(
                "{} of {} moved, by up to {} at ν = {}, where chance allows {}",
                moved().count(),
                count(pairs.len(), "point"),
                signed_percent(shift.value),
                number(*nu),
                percent(shift.limit)
            );
            self.fail(place, fault);
        } else if let Some(shift) = pooled.filter(|shift| shift.is_significant()) {
            let (value, limit) = (signed_percent(shift.value), percent(shift.limit));
            let fault =
                format!("the curve as a whole moved by {value}, where chance allows {limit}");
            self.fail(place, fault);
        }
        // A point that is the same in every run, such as ε = 1 at ν = 0, says little of the rest.
        let telling = (pairs.iter().zip(&shifts))
            .filter(|(pair, _)| random.is_empty() || pair.is_random())
            .map(|(_, (_, shift))| shift.limit);
        let whole = pooled.map_or(f64::INFINITY, |shift| shift.limit);
        let curve_limit = telling.clone().fold(whole, f64::min);
        let point_limit = telling.fold(0.0, f64::max);
        self.report
            .record(place, pairs.len(), curve_limit, point_limit);
    }

    fn error_bars(&mut self, place: &str, pairs: &[&Pair], shared: bool) {
        let reduced = self.coverage == Coverage::Computed;
        let allowed = |pair: &Pair| {
            let asked = if reduced { pair.new } else { pair.stored };
            // A user's theory has no requested precision.
            let unasked = if reduced { f64::INFINITY } else { 0.0 };
            let precision = asked.precision.unwrap_or(unasked).max(ROUNDING);
            (precision * pair.scale).max(pair.stored.std_error)
        };
        let expected = |pair: &Pair| {
            if reduced {
                allowed(pair)
            } else {
                pair.stored.std_error
            }
        };
        let ratios = pairs
            .iter()
            .map(|p| (p.new.nu, p.new.std_error / allowed(p)));
        let widest = ratios.max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((nu, ratio)) = widest.filter(|(_, ratio)| *ratio > MAX_ERROR_BAR) {
            let (nu, ratio) = (number(nu), number(ratio));
            self.fail(
                place,
                format!("inflated error bar: {ratio} times too large at ν = {nu}"),
            );
        } else if let Some(ratio) = inflation(pairs, expected, shared, self.curve_level) {
            let ratio = number(ratio);
            self.fail(
                place,
                format!("inflated error bars: typically {ratio} times too large"),
            );
        }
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
