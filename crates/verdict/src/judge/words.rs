//! The grounds of a verdict, in words.

use super::evidence::Unsure;
use super::{BLIND, Case, ENOUGH};
use crate::extrapolation::LEAST_RATIO;
use crate::kappa;
use crate::method::Method;
use crate::numbers::{count, number, percent, percent_up, signed_percent};
use crate::results::{Status, Verdict, same};
use crate::scan::Stretch;

/// A ratio beyond this is not worth its digits.
const VAST: f64 = 1000.0;

fn measured(difference: f64, std_error: f64) -> String {
    format!("{} ± {}", signed_percent(difference), percent(std_error))
}

impl Case<'_> {
    pub(super) fn agreement(&self, verdict: &Verdict) -> String {
        let [bound, curve, point] = [
            verdict.bound,
            verdict.visible_on_curve,
            verdict.visible_at_point,
        ]
        .map(|size| percent_up(size.unwrap_or(0.0)));
        if self.one_sided {
            format!("the bound holds: it is below the reference, or above by at most {bound}")
        } else if self.singles().len() == 1 {
            format!("within {bound}; {point} would have shown")
        } else {
            format!(
                "within {bound}; {curve} over the whole curve or {point} at any one point would \
                 have shown"
            )
        }
    }

    pub(super) fn disagreement(&self, clearest: &Stretch) -> String {
        let place = |stretch: &Stretch| {
            let found = self.describe(stretch);
            let (from, to) = (number(found.from_nu), number(found.to_nu));
            let size = measured(found.difference, found.std_error);
            match stretch.points {
                1 => format!("{size} at ν = {from}"),
                _ => format!("{size} over {from} ≤ ν ≤ {to}"),
            }
        };
        let verb = if self.one_sided {
            "exceeds the reference"
        } else {
            "differs"
        };
        let differing = || self.singles().iter().filter(|one| self.differs(one));
        let size = |stretch: &&Stretch| stretch.difference.abs();
        let (some, all) = (differing().count(), count(self.singles().len(), "point"));
        match differing().max_by(|a, b| size(a).total_cmp(&size(b))) {
            // A point far beyond the clearest stretch says more than that stretch's mean.
            Some(worst) if some > 1 && size(&worst) > 2.0 * size(&clearest) => {
                format!("{verb} at {some} of {all}, most of all by {}", place(worst))
            }
            _ => format!("{verb} by {}", place(clearest)),
        }
    }

    pub(super) fn impossibility(&self) -> Option<String> {
        let point = self.impossible()?;
        let (error, nu) = (number(point.error), number(point.nu));
        Some(format!(
            "it is {error} at ν = {nu}, above the prior variance, which no Bayes error passes"
        ))
    }

    /// Why a curve on which nothing differs cannot be said to agree.
    pub(super) fn doubt(&self) -> Option<String> {
        let too_small = |nus| {
            format!(
                "V is too small to find the limit at {nus}; {}",
                self.sizes()
            )
        };
        (self.coverage())
            .or_else(|| self.unsure(Unsure::TooSmall).map(too_small))
            .or_else(|| {
                let nus = self.unsure(Unsure::NotConverged)?;
                Some(format!("a solver did not converge at {nus}"))
            })
            .or_else(|| self.blind())
    }

    fn coverage(&self) -> Option<String> {
        let pairing = self.pairing;
        let is_short = |(some, all): (usize, usize)| (some as f64) < ENOUGH * all as f64 - 1e-9;
        // Every theory is right at ν = 0, and none can know the points that targets add.
        let is_added = |nu: f64| self.panel.added_nus.iter().any(|&added| same(added, nu));
        let counts = |&nu: &f64| nu > 0.0 && !is_added(nu);
        let compared = pairing
            .differences
            .iter()
            .map(|d| d.nu)
            .filter(counts)
            .count();
        let all = (pairing.reference.points.iter().map(|p| p.nu).filter(counts)).count();
        if pairing.theory.points.is_empty() {
            Some("the theory has no values at this noise level".into())
        } else if is_short((compared, all)) || pairing.differences.is_empty() {
            Some(format!(
                "the theory covers only {compared} of {} with examples; give it at the same ν, or \
                 on a finer grid over their range",
                count(all, "point")
            ))
        } else {
            let (some, all) = self.noises;
            is_short(self.noises).then(|| {
                format!("nothing differs, but the theory covers only {some} of {all} noise levels")
            })
        }
    }

    /// Names the points that are unsure for this reason, if there are any.
    fn unsure(&self, why: Unsure) -> Option<String> {
        let mut found = self.points.unsure.iter().filter(|one| one.1 == why);
        let first = number(found.next()?.0);
        Some(match found.count() {
            0 => format!("ν = {first}"),
            more => format!("ν = {first} and {}", count(more, "more point")),
        })
    }

    /// Sizes at whose smallest the drift would be mild, if it fell as 1/V from the present ones.
    fn sizes(&self) -> String {
        let present = || self.points.simulated.iter().filter_map(|point| point.nodes);
        let [smallest, largest] = [present().min(), present().max()].map(|v| v.unwrap_or(1) as f64);
        let spans = self.points.fits.iter().filter_map(|fit| fit.span);
        let from_span = smallest * spans.fold(0.0, f64::max).min(1e3);
        let from_kappa = largest * kappa::gap(self.panel).unwrap_or(0.0).abs().min(1e6);
        let least = (from_span.max(from_kappa) / LEAST_RATIO).max(2.0 * smallest);
        // Round, and so even, numbers.
        let unit = 10f64.powf(least.log10().floor().max(1.0));
        let [a, b, c, d] = [1.0, 2.0, 4.0, 8.0].map(|times| times * (least / unit).ceil() * unit);
        format!("it needs at least simulation.nodes = [{a}, {b}, {c}, {d}]")
    }

    fn blind(&self) -> Option<String> {
        let point = self.bluntest()?;
        let (hidden, nu) = (self.visible(point), point.from_nu);
        let (chance, hubs) = (point.chance(self.tail), self.points.hub_share(nu));
        let rest = point.limit(self.tail) - chance;
        let (cause, advice) = if chance >= rest {
            let advice = "ask for a finer precision or more replicas";
            ("the error bars", advice.into())
        } else if 2.0 * hubs >= rest {
            let advice = "they fade more slowly than 1/V, so only far larger graphs can tell";
            ("rare graphs with a hub", advice.into())
        } else if self.panel.margin.is_some() {
            ("the margin", "lower it".into())
        } else {
            ("the drift with size", self.sizes())
        };
        let (hidden, nu) = ((hidden >= BLIND).then(|| percent(hidden))?, number(nu));
        Some(format!(
            "{cause} could hide a difference of {hidden} at ν = {nu}; {advice}"
        ))
    }

    /// What the reader should know besides the answer.
    pub(super) fn remarks(&self) -> Vec<String> {
        let (panel, pairing) = (self.panel, self.pairing);
        let (theory, differences) = (&pairing.theory, &pairing.differences);
        let mut remarks = Vec::new();
        if differences.is_empty() {
            return remarks;
        }
        if let Some(worst) = pairing.worst().filter(|_| panel.on_given_graph) {
            let size = measured(worst.value, worst.std_error());
            remarks.extend(match theory.kind.method {
                Some(Method::Cavity) => Some(format!(
                    "its measured bias on this graph is largest at {size} (ν = {})",
                    number(worst.nu)
                )),
                Some(Method::CavityDegrees) => {
                    Some("it describes an infinite graph with the same degrees".into())
                }
                _ => None,
            });
        }
        let mut tally = |some: usize, noun: &str, words: &str| {
            remarks.extend((some > 0).then(|| format!("{} {words}", count(some, noun))));
        };
        let with = |status| differences.iter().filter(|d| d.status == status).count();
        let interpolated = differences.iter().filter_map(|d| d.interpolation_error);
        tally(interpolated.count(), "point", "interpolated");
        let skipped = pairing.reference.points.len() - differences.len();
        tally(skipped, "point", "left out, too far from the theory's grid");
        tally(
            with(Status::Imprecise),
            "point",
            "short of the requested precision",
        );
        let behind = self.points.simulated.iter().chain(&theory.points);
        let heavy = behind.filter(|point| point.status == Status::HeavyTailed);
        tally(heavy.count(), "heavy-tailed error bar", "doubled");
        if self.points.fits.iter().any(|fit| fit.p_value.is_none()) {
            remarks.push("fewer than four sizes give no test of the fit in 1/V".into());
        }
        if panel.margin.is_none() && pairing.margin(panel) > 0.0 {
            remarks.push("with one size the drift is not measured, and the margin is 25/V".into());
        }
        if let Some(gap) = kappa::gap(panel).filter(|_| !self.points.simulated.is_empty()) {
            let gap = match gap < VAST {
                true => format!("{} off", signed_percent(gap)),
                false => format!("over {VAST} times"),
            };
            remarks.push(format!(
                "the largest graphs' κ is {gap} the infinite graph's"
            ));
        }
        remarks
    }
}
