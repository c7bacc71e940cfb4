//! The evidence on one theory curve, and the grounds on which it is decided.

use super::evidence::Points;
use crate::ROUNDING;
use crate::difference::Pairing;
use crate::method::{Method, Role};
use crate::results::{Departure, Outcome, PanelResults, Point, same};
use crate::scan::{Scan, Stretch, clearest};
use crate::variance::Variance;
use gpcurves_model::Observable;

/// A comparison that could miss a difference of this share of the value is inconclusive.
pub(crate) const BLIND: f64 = 0.2;

/// A theory must reach this share of the points with examples, and of the noise levels, to agree.
const ENOUGH: f64 = 2.0 / 3.0;

/// n samples that all missed an event leave it a probability of up to this over n, at 95%.
const RULE_OF_THREE: f64 = 3.0;

/// Any stage may end a run by a clear difference, so its threshold is higher by this share. That
/// makes a false one over ten times as rare, which pays for all the stages of a run.
const STRICTER: f64 = 0.25;

/// Why a curve gets its verdict. The first that applies decides.
pub(crate) enum Grounds<'a> {
    /// This stretch is the clearest of those that differ from an exact reference.
    Differs(&'a Stretch),
    /// This point lies above the prior variance.
    Impossible(&'a Point),
    /// The reference is the cavity method, on a graph with loops.
    InexactReference,
    NoValues,
    /// The theory has only the first number of the second.
    FewPoints(usize, usize),
    FewNoises(usize, usize),
    /// At these ν the graphs are too small for a limit.
    TooSmall(&'a [f64]),
    NotConverged(&'a [f64]),
    /// A large difference could hide at this point.
    Blind(&'a Stretch, Cover),
    Agrees,
}

/// What a difference could hide behind.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cover {
    ErrorBars,
    Margin,
    Drift,
}

impl Grounds<'_> {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Differs(_) | Self::Impossible(_) => Outcome::Disagrees,
            Self::Agrees => Outcome::Agrees,
            _ => Outcome::Inconclusive,
        }
    }
}

pub(crate) struct Case<'a> {
    pub panel: &'a PanelResults,
    pub pairing: &'a Pairing<'a>,
    /// The noise levels that the theory gives, and those of the reference.
    noises: (usize, usize),
    pub is_bound: bool,
    pub(super) points: Points<'a>,
    pub scan: Scan,
    level: f64,
}

impl<'a> Case<'a> {
    /// `level` is the chance of a false alarm anywhere on the curve.
    pub(super) fn new(
        panel: &'a PanelResults,
        pairing: &'a Pairing<'a>,
        noises: (usize, usize),
        level: f64,
    ) -> Self {
        let is_bound = pairing.theory.kind.role == Role::LowerBound;
        let points = Points::new(panel, pairing);
        Self {
            panel,
            pairing,
            noises,
            is_bound,
            scan: Scan::new(&points.evidence, if is_bound { 1 } else { 2 }, level),
            points,
            level,
        }
    }

    pub fn grounds(&self) -> Grounds<'_> {
        let (panel, points) = (self.panel, &self.points);
        let is_inexact = panel.has_loops() && self.pairing.reference.kind.is(Method::Cavity);
        let is_short = |(some, all): (usize, usize)| (some as f64) < ENOUGH * all as f64 - 1e-9;
        let (compared, all) = self.coverage();
        if let Some(stretch) = self.departure().filter(|_| !is_inexact) {
            Grounds::Differs(stretch)
        } else if let Some(point) = self.impossible(is_inexact) {
            Grounds::Impossible(point)
        } else if self.pairing.theory.points.is_empty() {
            Grounds::NoValues
        } else if is_inexact {
            Grounds::InexactReference
        } else if is_short((compared, all)) || self.pairing.differences.is_empty() {
            Grounds::FewPoints(compared, all)
        } else if is_short(self.noises) {
            Grounds::FewNoises(self.noises.0, self.noises.1)
        } else if !points.too_small.is_empty() {
            Grounds::TooSmall(&points.too_small)
        } else if !points.not_converged.is_empty() {
            Grounds::NotConverged(&points.not_converged)
        } else {
            self.blind().unwrap_or(Grounds::Agrees)
        }
    }

    pub fn differs(&self, stretch: &Stretch) -> bool {
        (!self.is_bound || stretch.difference > 0.0) && stretch.differs()
    }

    /// The stretch that differs most clearly, if any does.
    pub fn departure(&self) -> Option<&Stretch> {
        clearest(self.scan.stretches.iter().filter(|one| self.differs(one)))
    }

    /// Whether some stretch differs by more than the whole drift of the largest graphs from their
    /// limit, and an event that no sample met, could explain.
    pub fn differs_beyond_doubt(&self) -> bool {
        let (theory, reference) = (&self.pairing.theory, &self.pairing.reference);
        let is_beyond = |stretch: &&Stretch| {
            let drift = stretch.mean(|point| {
                let top = self.points.fit(point.nu).and_then(|fit| fit.fitted.first());
                let position = |value| point.axis.position(value);
                top.map_or(0.0, |top| position(top.1) - position(point.reference))
            });
            let unmet = [theory, reference].map(|curve| {
                let points = stretch
                    .members
                    .iter()
                    .filter_map(|(one, _)| curve.at(one.nu));
                let sampled = points.filter(|point| point.replicas > 1 && point.std_error > 0.0);
                match sampled.map(|point| point.samples as f64).sum::<f64>() {
                    0.0 => 0.0,
                    samples => RULE_OF_THREE / samples,
                }
            });
            let room = drift.abs() + unmet[0] + unmet[1] + STRICTER * stretch.chance();
            stretch.difference.abs() > stretch.limit() + room
        };
        let mut differing = self.scan.stretches.iter().filter(|one| self.differs(one));
        differing.any(|stretch| is_beyond(&stretch))
    }

    /// A point above the prior variance, which no Bayes error passes on a graph of any size, where
    /// the reference cannot test it.
    fn impossible(&self, is_inexact: bool) -> Option<&Point> {
        // Some nodes' prior variances lie above their mean.
        let is_bayes = self.panel.teacher.is_none()
            && self.panel.model["measure"].is_null()
            && self.panel.observable() == Observable::Error;
        let above = |point: &&Point| {
            let excess = point.error - 1.0 - ROUNDING - point.resolution();
            let variance = Variance::of(point);
            excess > 0.0
                && variance.tail(excess / variance.value.sqrt())
                    < self.level / self.pairing.theory.points.len() as f64
        };
        let is_untested = |point: &&Point| {
            let mut tested = self.points.evidence.iter().filter(|_| !is_inexact);
            point.is_converged() && !tested.any(|one| same(one.nu, point.nu))
        };
        let points = self.pairing.theory.points.iter().copied();
        points.filter(is_untested).find(above).filter(|_| is_bayes)
    }

    /// The points of the reference that the theory has, and all of them. Every theory is right at
    /// ν = 0, and none can know the points that targets add, so those do not count.
    fn coverage(&self) -> (usize, usize) {
        let is_added = |nu: f64| self.panel.added_nus.iter().any(|&added| same(added, nu));
        let counts = |&nu: &f64| nu > 0.0 && !is_added(nu);
        let compared = self.pairing.differences.iter().map(|one| one.nu);
        let all = self.pairing.reference.points.iter().map(|point| point.nu);
        (compared.filter(counts).count(), all.filter(counts).count())
    }

    /// The point at which the largest difference could hide, if that is too large.
    fn blind(&self) -> Option<Grounds<'_>> {
        let limits = self.scan.singles().iter().map(|one| (one, one.limit()));
        // Where a bound clearly holds, the size of the error bar does not matter.
        let open = limits.filter(|(one, limit)| !self.is_bound || one.difference + limit > 0.0);
        let (point, limit) = open.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let cover = match self.panel.margin {
            _ if 2.0 * point.chance() >= limit => Cover::ErrorBars,
            Some(_) => Cover::Margin,
            None => Cover::Drift,
        };
        (limit >= BLIND.ln_1p()).then_some(Grounds::Blind(point, cover))
    }

    /// The difference over `stretch` as tables give it, with the error bar of the estimates alone.
    pub fn describe(&self, stretch: &Stretch) -> Departure {
        let differences = (stretch.members.iter())
            .filter_map(|(point, weight)| Some((self.pairing.at(point.nu)?, weight)));
        let curves = [&self.pairing.theory, &self.pairing.reference];
        let is_shared = curves.iter().any(|curve| curve.shares_samples());
        let add = if is_shared { |a, b| a + b } else { f64::hypot };
        let (mut difference, mut std_error) = (0.0, 0.0);
        for (one, weight) in differences {
            difference += weight * one.value;
            std_error = add(std_error, weight * one.std_error);
        }
        Departure {
            from_nu: stretch.from_nu,
            to_nu: stretch.to_nu,
            difference,
            std_error,
        }
    }

    /// The largest difference that the data allow at any one point.
    pub fn bound(&self) -> Option<f64> {
        let margin = self.pairing.margin(self.panel).ln_1p();
        let edge = |point: &Stretch| {
            let reach = point.limit() - margin;
            let above = point.reported(point.difference + reach).max(0.0);
            match self.is_bound {
                true => above,
                false => above.max(-point.reported(point.difference - reach)),
            }
        };
        self.scan.singles().iter().map(edge).reduce(f64::max)
    }
}
