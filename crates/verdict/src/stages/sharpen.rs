//! Takes fresh samples where an error bar is too wide, at the sizes where they buy most.

use super::{Column, DECISIVE, Planner, Step};
use crate::axis::Axis;
use crate::results::{Point, same};
use crate::variance::Variance;

/// A limit aims at this share of the requested precision. A difference of that precision then
/// shows, at five standard errors, as soon as it holds at four points.
const AIM: f64 = 0.4;

/// It aims no finer than this. A precision that asks for more has sharpened every size already.
const FINEST_AIM: f64 = 0.005;

/// An error bar is itself an estimate, so one that misses its aim by less than this is left alone.
const SLACK: f64 = 1.25;

/// Fresh samples replace the old ones, so it does not pay to take fewer than twice as many.
const FIRST_FACTOR: f64 = 2.0;
/// From there the plan grows in steps of this size.
const GROWTH: f64 = 1.25;
/// A step that lowers the variance by a smaller share than this shows that samples cannot help.
const LEAST_GAIN: f64 = 0.01;

pub(super) fn steps(planner: &Planner) -> Vec<Step> {
    let mut plans = Vec::from_iter(planner.columns.iter().filter_map(Plan::new));
    let (mut steps, mut planned) = of_theories(planner);
    // Each turn goes to the widest error bar, so a short budget levels them.
    loop {
        let open = plans.iter_mut().filter(|plan| plan.is_open);
        let Some(plan) = open.max_by(|a, b| a.std_error.total_cmp(&b.std_error)) else {
            break;
        };
        planned += plan.grow(planner.time_left(plan.std_error > DECISIVE) - planned);
    }
    for plan in &plans {
        let rungs = plan.column.rungs().iter().zip(&plan.factors);
        let grown = rungs.filter(|(_, factor)| **factor > 1.0);
        steps.extend(grown.filter_map(|(rung, &factor)| Some(planner.resample(rung, factor)?.0)));
    }
    steps
}

/// The standard error that the reference should have at one ν.
pub(super) fn aim(column: &Column) -> f64 {
    let share = if column.fits.is_empty() { 1.0 } else { AIM };
    let precision = column.rungs()[0].precision.unwrap_or(DECISIVE);
    (share * precision).clamp(FINEST_AIM, DECISIVE / SLACK)
}

/// Steps for the sampled theories whose own error bars leave a verdict undecided, and their time.
fn of_theories(planner: &Planner) -> (Vec<Step>, f64) {
    let (mut steps, mut planned) = (Vec::<Step>::new(), 0.0);
    for finding in planner
        .findings
        .iter()
        .filter(|one| one.is_undecided && one.method.is_some())
    {
        let points = (planner.panel.points.iter()).filter(|point| {
            point.kind().method == finding.method && same(point.noise, finding.noise)
        });
        for point in points {
            let axis = Axis::new(planner.panel.observable(), point.nu);
            let excess = (Variance::on_axis(point, axis).effective_std_error() / DECISIVE).powi(2);
            if excess > 1.0
                && let Some((step, seconds)) = planner.resample(point, FIRST_FACTOR * excess)
                && planned + seconds <= planner.time_left(true)
                && steps
                    .iter()
                    .all(|one| (one.method, one.nu) != (step.method, step.nu))
            {
                steps.push(step);
                planned += seconds;
            }
        }
    }
    (steps, planned)
}

/// How many times its samples each rung at one ν is to have.
struct Plan<'a> {
    column: &'a Column<'a>,
    factors: Vec<f64>,
    aim: f64,
    /// The widest error bar that is expected of a limit.
    std_error: f64,
    is_open: bool,
}

impl<'a> Plan<'a> {
    /// It is `None` if the error bars are good enough, or belong to limits that are unknown anyway.
    fn new(column: &'a Column<'a>) -> Option<Self> {
        let aim = aim(column);
        let is_lost = !column.fits.is_empty() && column.fits.iter().all(|fit| fit.poor);
        (column.std_error() > SLACK * aim && !is_lost).then(|| Self {
            column,
            factors: vec![1.0; column.rungs().len()],
            aim,
            std_error: column.std_error(),
            is_open: true,
        })
    }

    /// The variance beyond the aim, summed over the noise levels.
    fn excess(&self, factors: &[f64]) -> f64 {
        let excess = |std_error: f64| (std_error.powi(2) - self.aim.powi(2)).max(0.0);
        self.column.std_errors(factors).map(excess).sum()
    }

    /// Grows the rung that lowers the variance most for its time, within `seconds`, and returns
    /// that time.
    fn grow(&mut self, seconds: f64) -> f64 {
        let before = self.excess(&self.factors);
        let option = |(index, rung): (usize, &&Point)| {
            let (mut factors, had) = (self.factors.clone(), self.factors[index]);
            factors[index] = if had > 1.0 {
                had * GROWTH
            } else {
                FIRST_FACTOR
            };
            let time = rung.seconds() * (factors[index] - if had > 1.0 { had } else { 0.0 });
            let gain = before - self.excess(&factors);
            let is_useful = gain >= before.min(LEAST_GAIN * self.std_error.powi(2));
            (is_useful && time <= seconds).then_some((gain / time, time, factors))
        };
        let options = self.column.rungs().iter().enumerate().filter_map(option);
        let Some((_, time, factors)) = options.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            self.is_open = false;
            return 0.0;
        };
        self.std_error = self.column.std_errors(&factors).fold(0.0, f64::max);
        (self.factors, self.is_open) = (factors, self.std_error > self.aim);
        time
    }
}
