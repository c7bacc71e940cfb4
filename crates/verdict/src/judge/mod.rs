//! Decides whether each theory curve agrees with its reference. See `docs/verdicts.md`.

mod evidence;
#[cfg(test)]
mod tests;
mod words;

use super::scan::{Stretch, stretches};
use super::{Pairing, ROUNDING, Variance, pairings};
use crate::method::Role;
use crate::results::{Departure, Outcome, PanelResults, Point, Verdict, same};
use evidence::Points;
use gpcurves_model::Observable;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// A comparison that could miss a relative difference of this size is inconclusive.
const BLIND: f64 = 0.2;

/// A theory must reach this share of the points with examples, and of the noise levels, to agree.
const ENOUGH: f64 = 2.0 / 3.0;

/// Replaces the verdicts of all the panels of a run. A right theory disagrees, on any of its
/// curves, with a probability under `false_alarm`.
pub(super) fn judge(panels: &mut [PanelResults], false_alarm: f64) {
    let mut curves = BTreeMap::<String, usize>::new();
    for pairing in panels.iter().flat_map(pairings) {
        *curves.entry(pairing.theory.method.into()).or_default() += 1;
    }
    for panel in panels {
        let pairings = pairings(panel);
        let mut verdicts = Vec::new();
        for levels in pairings.chunk_by(|a, b| a.theory.method == b.theory.method) {
            let level = false_alarm / curves[levels[0].theory.method] as f64;
            let given = levels.iter().filter(|one| !one.theory.points.is_empty());
            let noises = (given.count(), levels.len());
            let case = |pairing| Case::new(panel, pairing, noises, level).verdict();
            verdicts.extend(levels.iter().map(case));
        }
        panel.verdicts = verdicts;
    }
}

/// One curve's evidence.
struct Case<'a> {
    panel: &'a PanelResults,
    pairing: &'a Pairing<'a>,
    /// The noise levels that the theory gives, and those of the reference.
    noises: (usize, usize),
    one_sided: bool,
    points: Points<'a>,
    /// The points by themselves, and then the longer stretches.
    stretches: Vec<Stretch>,
    /// The chance of a false alarm on one side of one stretch.
    tail: f64,
}

impl<'a> Case<'a> {
    /// `level` is the chance of a false alarm anywhere on the curve.
    fn new(
        panel: &'a PanelResults,
        pairing: &'a Pairing<'a>,
        noises: (usize, usize),
        level: f64,
    ) -> Self {
        let one_sided = pairing.theory.kind.role == Role::LowerBound;
        let points = Points::new(panel, pairing);
        let stretches = stretches(&points.evidence);
        let tests = stretches.len().max(1) * if one_sided { 1 } else { 2 };
        Self {
            panel,
            pairing,
            noises,
            one_sided,
            points,
            stretches,
            tail: level / tests as f64,
        }
    }

    fn verdict(&self) -> Verdict {
        let Pairing {
            theory, reference, ..
        } = self.pairing;
        let departure = self.departure();
        let mut verdict = Verdict {
            method: theory.method.into(),
            noise: theory.noise,
            outcome: Outcome::Agrees,
            against: reference.method.into(),
            nodes: reference.nodes,
            margin: self.pairing.margin(self.panel),
            bound: self.bound(),
            reason: String::new(),
            points_compared: Some(self.pairing.differences.len()),
            points: Some(reference.points.len()),
            departure: departure.map(|stretch| self.describe(stretch)),
            visible_on_curve: self.visible_on_curve(),
            visible_at_point: self.bluntest().map(|point| self.visible(point)),
        };
        let evidence = departure.map(|stretch| self.disagreement(stretch));
        let grounds;
        (verdict.outcome, grounds) = match evidence.or_else(|| self.impossibility()) {
            Some(grounds) => (Outcome::Disagrees, grounds),
            None => match self.doubt() {
                Some(grounds) => (Outcome::Inconclusive, grounds),
                None => (Outcome::Agrees, self.agreement(&verdict)),
            },
        };
        let reason: Vec<String> = std::iter::once(grounds).chain(self.remarks()).collect();
        verdict.reason = reason.join("; ");
        verdict
    }

    fn singles(&self) -> &[Stretch] {
        &self.stretches[..self.points.evidence.len()]
    }

    fn differs(&self, stretch: &Stretch) -> bool {
        (!self.one_sided || stretch.difference > 0.0) && stretch.differs(self.tail)
    }

    /// The stretch that differs most clearly, if any does.
    fn departure(&self) -> Option<&Stretch> {
        let differing = self.stretches.iter().filter(|one| self.differs(one));
        // Among deterministic points, which all score without limit, the largest is clearest.
        let clarity = |one: &Stretch| (one.score().min(1e9), one.difference.abs());
        differing.max_by(|a, b| {
            clarity(a)
                .partial_cmp(&clarity(b))
                .unwrap_or(Ordering::Equal)
        })
    }

    /// A point above the prior variance, which no Bayes error passes on a graph of any size.
    fn impossible(&self) -> Option<&Point> {
        let is_bayes = self.panel.teacher.is_none() && self.panel.observable() == Observable::Error;
        let above = |point: &&Point| {
            let excess = point.error - 1.0 - ROUNDING - point.resolution();
            let variance = Variance::of(point);
            excess > 0.0 && variance.tail(excess / variance.value.sqrt()) < self.tail
        };
        let is_untested = |point: &&Point| {
            let mut unsure = self.points.unsure.iter();
            let is_unsure = unsure.any(|(nu, _)| same(*nu, point.nu));
            point.is_converged() && (is_unsure || self.pairing.at(point.nu).is_none())
        };
        let points = self.pairing.theory.points.iter().copied();
        points.filter(is_untested).find(above).filter(|_| is_bayes)
    }

    /// A distance on the axis as a relative difference.
    fn relative(&self, distance: f64) -> f64 {
        let observable = self.pairing.theory.observable;
        (observable.from_axis(distance) - observable.from_axis(0.0)).min(f64::MAX)
    }

    fn describe(&self, stretch: &Stretch) -> Departure {
        let observable = self.pairing.theory.observable;
        let unit = observable.scale(observable.from_axis(stretch.difference));
        Departure {
            from_nu: stretch.from_nu,
            to_nu: stretch.to_nu,
            difference: self.relative(stretch.difference),
            std_error: (unit * stretch.variance.value.sqrt()).min(f64::MAX),
        }
    }

    /// The relative difference over `stretch` that is seen half of the time.
    fn visible(&self, stretch: &Stretch) -> f64 {
        self.relative(stretch.limit(self.tail))
    }

    /// The largest difference that the data allow at any one point.
    fn bound(&self) -> Option<f64> {
        let edge = |point: &Stretch| {
            let reach = point.limit(self.tail) - self.margin_on_axis();
            let above = self.relative(point.difference + reach).max(0.0);
            let below = -self.relative(point.difference - reach);
            if self.one_sided {
                above
            } else {
                above.max(below)
            }
        };
        self.singles().iter().map(edge).reduce(f64::max)
    }

    fn margin_on_axis(&self) -> f64 {
        let observable = self.pairing.theory.observable;
        observable.to_axis(observable.from_axis(0.0) + self.pairing.margin(self.panel))
    }

    /// The point at which the largest difference could hide.
    fn bluntest(&self) -> Option<&Stretch> {
        let limits = self.singles().iter().map(|one| (one, one.limit(self.tail)));
        // Where a bound clearly holds, the size of the error bar does not matter.
        let open = limits.filter(|(one, limit)| !self.one_sided || one.difference + limit > 0.0);
        open.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(one, _)| one)
    }

    /// The shift of the whole curve that is seen. A point that is the same in every run, such as
    /// ε = 1 at ν = 0, says little of the rest.
    fn visible_on_curve(&self) -> Option<f64> {
        let singles = self.singles().iter().zip(&self.points.evidence);
        let random = singles.filter(|(_, evidence)| evidence.is_random());
        let whole = self.stretches[self.singles().len()..].last();
        let telling = random.map(|(point, _)| point).chain(whole);
        let visible = telling.map(|one| self.visible(one)).reduce(f64::min);
        visible.or_else(|| Some(self.visible(self.bluntest()?)))
    }
}
