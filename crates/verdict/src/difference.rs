//! Sets each theory curve against its reference, point by point.

use super::variance::Variance;
use crate::ROUNDING;
use crate::axis::Axis;
use crate::method::{Method, Role};
use crate::results::{Curve, PanelResults, Point, Status, same};
use gpcurves_model::Observable;

/// A ν is left out if interpolating the theory to it could err by more than this fraction.
const MAX_INTERPOLATION_ERROR: f64 = 0.02;

/// A learning curve can bend unseen where it falls by a factor of e between two points. With this
/// curvature against its own fall, the middle of such a step is left out.
const LEAST_BEND: f64 = 0.1;

/// Where no drift was measured, this over V is allowed for it. Figure 1 drifts by up to 20/V.
const MARGIN_TIMES_NODES: f64 = 25.0;

/// A theory and the curve that it is judged against, at one noise level.
pub struct Pairing<'a> {
    /// It has no points if the theory lacks this noise level.
    pub theory: Curve<'a>,
    /// The curve that it is judged against.
    pub reference: Curve<'a>,
    /// One for each simulated ν at which the theory has a value.
    pub differences: Vec<Difference>,
}

/// Theory minus reference at one ν: as a fraction of the reference for the error, and else in nats.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// Examples per node.
    pub nu: f64,
    /// The difference.
    pub value: f64,
    /// The theory's and the reference's own values.
    pub values: [f64; 2],
    /// The variance of each, on the axis.
    pub variances: [Variance; 2],
    /// The relative difference that the solvers' tolerances could make.
    pub resolution: f64,
    /// The standard error of `value`.
    pub std_error: f64,
    /// How far off the theory may be, if it was interpolated to this ν.
    pub interpolation_error: Option<f64>,
    /// The worse of the two sides' statuses.
    pub status: Status,
}

impl<'a> Pairing<'a> {
    /// Sets `theory` against `reference`, wherever it has or can be given a value.
    pub fn new(theory: Curve<'a>, reference: Curve<'a>) -> Self {
        let points = reference.points.iter();
        Self {
            differences: points.filter_map(|p| difference(&theory, p)).collect(),
            theory,
            reference,
        }
    }

    /// The difference of the largest size.
    pub fn worst(&self) -> Option<&Difference> {
        let differences = self.differences.iter();
        differences.max_by(|a, b| a.value.abs().total_cmp(&b.value.abs()))
    }

    /// The root mean square of the differences.
    pub fn rms(&self) -> Option<f64> {
        let count = self.differences.len();
        let length = self
            .differences
            .iter()
            .fold(0.0, |sum, d| d.value.hypot(sum));
        (count > 0).then(|| length / (count as f64).sqrt())
    }

    /// The difference at `nu`.
    pub fn at(&self, nu: f64) -> Option<&Difference> {
        self.differences.iter().find(|one| same(one.nu, nu))
    }

    /// The relative difference that is put down to the simulation's finite size.
    pub fn margin(&self, panel: &PanelResults) -> f64 {
        panel.margin.unwrap_or(match self.reference.nodes {
            Some(nodes) if !panel.on_given_graph => MARGIN_TIMES_NODES / nodes as f64,
            _ => 0.0,
        })
    }
}

/// What theories are judged against at each noise level: the cavity curve if the panel says so,
/// and otherwise the extrapolation, or else the largest simulated graph.
pub fn references(panel: &PanelResults) -> Vec<Curve<'_>> {
    let serves = |curve: &Curve| match panel.against() {
        Method::Simulation => matches!(curve.kind.role, Role::Simulation | Role::Extrapolation),
        other => curve.kind.is(other),
    };
    let mut best: Vec<Curve> = Vec::new();
    // Curves come with simulations by rising size, and extrapolations after them.
    for curve in panel.curves().into_iter().rev() {
        if serves(&curve) && !best.iter().any(|other| same(other.noise, curve.noise)) {
            best.push(curve);
        }
    }
    best.reverse();
    best
}

/// Every theory of the panel, at every noise level that has a reference.
pub fn pairings(panel: &PanelResults) -> Vec<Pairing<'_>> {
    let (mut curves, references) = (panel.curves(), references(panel));
    curves.retain(|curve| curve.kind.is_judged() && !curve.kind.is(panel.against()));
    let mut pairings = Vec::new();
    for levels in curves.chunk_by(|a, b| a.method == b.method) {
        for reference in &references {
            let own = levels.iter().find(|one| same(one.noise, reference.noise));
            let theory = own.cloned().unwrap_or(Curve {
                noise: reference.noise,
                points: Vec::new(),
                ..levels[0]
            });
            pairings.push(Pairing::new(theory, reference.clone()));
        }
    }
    pairings
}

fn difference(theory: &Curve, simulated: &Point) -> Option<Difference> {
    // A file with seven digits of ν still lies on the simulation's grid.
    let near = |point: &&&Point| (point.nu - simulated.nu).abs() <= 1e-6 * simulated.nu;
    let on_grid = theory.at(simulated.nu);
    let (predicted, slack) = match on_grid.or(theory.points.iter().find(near).copied()) {
        Some(point) => (point.clone(), None),
        None => interpolate(&theory.points, simulated.nu, theory.observable)
            .map(|(p, slack)| (p, Some(slack)))?,
    };
    let axis = Axis::new(theory.observable, simulated.nu);
    let unit = axis.unit(simulated.error);
    let value = (predicted.error - simulated.error) / unit;
    // The reference's error bar enters a ratio in proportion to that ratio.
    let ratio = if theory.observable.is_relative() {
        1.0 + value
    } else {
        1.0
    };
    // A theory near zero has no finite relative error, and would be of the reference's size if right.
    let sized = Point {
        error: predicted.error.abs().max(simulated.error.abs()),
        ..predicted.clone()
    };
    Some(Difference {
        nu: simulated.nu,
        value,
        values: [predicted.error, simulated.error],
        variances: [&sized, simulated].map(|point| Variance::on_axis(point, axis)),
        resolution: ROUNDING + predicted.resolution().max(simulated.resolution()),
        std_error: (predicted.std_error.hypot(ratio * simulated.std_error) / unit).min(f64::MAX),
        interpolation_error: slack,
        status: predicted.status.worse(simulated.status),
    })
}

/// The curve at `nu`, linear on log-log axes, with an estimate of the relative error that this
/// makes: twice what a parabola through either further neighbour would change.
fn interpolate(points: &[&Point], nu: f64, observable: Observable) -> Option<(Point, f64)> {
    let axis = |nu| Axis::new(observable, nu);
    let logs = |index: usize| {
        let point = points
            .get(index)
            .filter(|p| p.nu > 0.0 && p.error > observable.least())?;
        Some((point.nu.ln(), axis(point.nu).position(point.error)))
    };
    let right = points.partition_point(|point| point.nu < nu);
    let left = right.checked_sub(1)?;
    let ((x0, y0), (x1, y1)) = (logs(left)?, logs(right)?);
    let x = nu.ln();
    let share = (x - x0) / (x1 - x0);
    let line = |x: f64| y0 + (y1 - y0) * (x - x0) / (x1 - x0);
    let bend =
        |(x2, y2): (f64, f64)| (y2 - line(x2)) * (x - x0) * (x - x1) / ((x2 - x0) * (x2 - x1));
    // At an end of the table, the one neighbour may lie on the line by chance, so the next counts too.
    let [before, after] = [left.checked_sub(1).and_then(logs), logs(right + 1)];
    let further = [
        before.or_else(|| logs(right + 2)),
        after.or_else(|| left.checked_sub(2).and_then(logs)),
    ];
    let bends = further.into_iter().flatten().map(|point| bend(point).abs());
    let without_neighbours = (y1 - y0).abs() * share.min(1.0 - share);
    let least = LEAST_BEND * (y1 - y0).powi(2) * share * (1.0 - share);
    let slack = (2.0 * bends.reduce(f64::max).unwrap_or(without_neighbours)).max(least);

    let (left, right) = (points[left], points[right]);
    let error = axis(nu).value(line(x));
    // The neighbours' errors may be correlated, so they add and do not average out.
    let relative = |point: &Point| point.std_error / axis(point.nu).scale(point.error);
    let spread = (1.0 - share) * relative(left) + share * relative(right);
    let point = Point {
        status: left.status.worse(right.status),
        replicas: left.replicas.min(right.replicas),
        ..Point::given(
            &left.method,
            left.noise,
            nu,
            error,
            spread * axis(nu).scale(error),
        )
    };
    (slack <= MAX_INTERPOLATION_ERROR).then_some((point, slack))
}
