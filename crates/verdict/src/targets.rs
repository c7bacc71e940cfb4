//! The ν at which each curve of a panel reaches its target errors.

use crate::method::Role;
use crate::numbers::significant;
use crate::results::{Curve, PanelResults, Point, Status};
use crate::variance::Variance;
use gpcurves_model::Sampling;
use gpcurves_model::crossing::{self, Knot};

/// The chance that a point's true value lies beyond its margin, on each side.
const TAIL: f64 = 0.025;

/// Where one curve first falls to one target.
pub struct Crossing<'a> {
    /// The curve.
    pub curve: Curve<'a>,
    /// The target error.
    pub target: f64,
    /// The best estimate, if the computed points lie on both sides of it.
    pub nu: Option<f64>,
    /// The lower end of a 95% range.
    pub low: f64,
    /// Its upper end, unless the target may lie beyond the last point.
    pub high: Option<f64>,
}

/// One for each curve and target. The sizes that only serve an extrapolation are left out.
pub fn crossings(panel: &PanelResults) -> Vec<Crossing<'_>> {
    // On a given graph a fixed number of examples is rounded, so a point's ν is off by up to half.
    let is_rounded = panel.on_given_graph && panel.sampling != Sampling::Poisson.name();
    let mut crossings = Vec::new();
    for curve in curves(panel) {
        let nodes = curve.nodes.filter(|_| is_rounded);
        let half = nodes.map_or(0.0, |nodes| 0.5 / nodes as f64);
        for &target in &panel.target_errors {
            let found = with_margins(panel, &curve).crossing(target);
            crossings.push(Crossing {
                curve: curve.clone(),
                target,
                nu: found.place,
                low: (found.low - half).max(0.0),
                high: (found.high).map(|high| if high > 0.0 { high + half } else { high }),
            });
        }
    }
    crossings
}

/// The values of ν that would pin the crossings down, by rising size. There are none once all are.
pub fn wanted_nus(panel: &PanelResults) -> Vec<f64> {
    let mut wanted: Vec<f64> = Vec::new();
    // A user's table gains nothing from a new point.
    for curve in curves(panel).filter(|curve| curve.kind.is_built_in()) {
        let known = with_margins(panel, &curve);
        for &target in &panel.target_errors {
            let bracket = known.bracket(target);
            let is_inside = |nu: f64| bracket.is_some_and(|[low, high]| low < nu && nu < high);
            // A new point serves every curve, so one bracket gets one pair in a round.
            if !wanted.iter().any(|&nu| is_inside(nu)) {
                let next = known.next_places(target).into_iter();
                // Four digits read well, and are the same on every platform.
                let rounded = next.filter_map(|nu| significant(nu, 4).parse::<f64>().ok());
                wanted.extend(rounded.filter(|&nu| is_inside(nu) && curve.at(nu).is_none()));
            }
        }
    }
    wanted.sort_by(f64::total_cmp);
    wanted.dedup();
    wanted
}

/// `point` at `place`, with its 95% interval.
pub fn knot(point: &Point, place: f64) -> Knot {
    Knot {
        place,
        error: point.error,
        margin: Variance::of(point).limit(TAIL),
    }
}

fn curves(panel: &PanelResults) -> impl Iterator<Item = Curve<'_>> {
    (panel.curves().into_iter()).filter(|curve| curve.kind.role != Role::AddedSimulation)
}

/// The points whose bias has a bound, with that bound in their margins.
fn with_margins(panel: &PanelResults, curve: &Curve) -> crossing::Curve {
    let usable = |point: &&&Point| ![Status::NotConverged, Status::PoorFit].contains(&point.status);
    let biased = |point: &&Point| {
        let fits = (panel.fits.iter()).filter(|_| curve.kind.role == Role::Extrapolation);
        let own = fits.filter(|fit| fit.is_at(point));
        let bias: f64 = own.filter_map(|fit| fit.bias).map(f64::abs).sum();
        let mut knot = knot(point, point.nu);
        knot.margin += bias * curve.observable.scale_at(point.nu, point.error);
        knot
    };
    crossing::Curve::new(curve.points.iter().filter(usable).map(biased))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::{CAVITY, SIMULATION};
    use crate::synthetic::{Sampler, exact, panel};

    /// It reaches the error t at ν = 1/t − 1.
    fn error(nu: f64) -> f64 {
        1.0 / (1.0 + nu)
    }

    /// Adds points until none is wanted, and returns the estimate and the range.
    fn refined(
        target: f64,
        mut point: impl FnMut(f64) -> Point,
    ) -> (Option<f64>, f64, Option<f64>) {
        let mut panel = panel("main", [0.1, 1.0, 10.0].map(&mut point).into());
        panel.target_errors = vec![target];
        for _ in 0..crossing::REFINEMENTS {
            let wanted = wanted_nus(&panel);
            panel.points.extend(wanted.into_iter().map(&mut point));
        }
        let found = &crossings(&panel)[0];
        (found.nu, found.low, found.high)
    }

    #[test]
    fn an_exact_curve_is_pinned_down_or_bounded() {
        let point = |nu| exact(CAVITY, None, nu, error(nu));
        for truth in [0.003, 0.1001, 0.4, 2.5, 9.9] {
            let (nu, low, high) = refined(error(truth), point);
            for found in [nu.unwrap(), low, high.unwrap()] {
                assert!((found / truth - 1.0).abs() < 2e-3, "{truth}: {found}");
            }
        }
        assert_eq!(refined(0.01, point), (None, 10.0, None));
        let (nu, low, high) = refined(1.5, point);
        assert!(nu.is_none() && low == 0.0 && high.unwrap() < 1e-5);
    }

    #[test]
    fn the_range_of_a_noisy_curve_holds_the_truth_and_is_no_wider_than_it_must_be() {
        let (mut sampler, mut misses, mut widths) = (Sampler::normal(1, 16), 0, 0.0);
        for _ in 0..400 {
            let point = |nu| sampler.point(SIMULATION, Some(500), nu, error(nu), 0.01);
            let (_, low, high) = refined(error(3.0), point);
            misses += usize::from(!(low..=high.unwrap()).contains(&3.0));
            widths += high.unwrap() - low;
        }
        // ε falls as ν^−0.75 here, so ±2.13 standard errors of 1% are ±0.085 in ν.
        assert!(misses <= 20, "{misses}");
        assert!((0.15..0.21).contains(&(widths / 400.0)), "{widths}");
    }
}
