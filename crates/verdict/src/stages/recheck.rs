//! Checks again a difference that size or a rare event could explain.

use super::climb::RATIOS;
use super::{Column, Finding, Planner, Step};
use crate::method::Method;
use crate::results::same;
use gpcurves_model::Budget;

/// A difference that outlasts so many checks stands.
const MOST_RECHECKS: u32 = 2;

/// So many times the samples halve an error bar, and meet events that the first ones missed.
const FACTOR: f64 = 4.0;

/// The fewest data sets of a new size. With fewer, Student's law would blunt the test.
const FEWEST_SAMPLES: f64 = 16.0;

pub(super) fn steps(planner: &Planner) -> Vec<Step> {
    let (mut steps, mut left) = (Vec::<Step>::new(), planner.time_left(true));
    let findings = (planner.findings.iter()).filter(|_| planner.stages.rechecks < MOST_RECHECKS);
    for finding in findings {
        for &nu in &finding.disputed {
            let column = planner.columns.iter().find(|column| same(column.nu, nu));
            let options = [
                of_theory(planner, finding, nu),
                column.and_then(|one| of_reference(planner, one, left)),
            ];
            for (step, seconds) in options.into_iter().flatten() {
                let is_new =
                    (steps.iter()).all(|one| (one.method, one.nu) != (step.method, step.nu));
                if is_new && seconds <= left {
                    steps.push(step);
                    left -= seconds;
                }
            }
        }
    }
    steps
}

fn of_theory(planner: &Planner, finding: &Finding, nu: f64) -> Option<(Step, f64)> {
    let point = planner
        .panel
        .point(finding.method?.name(), finding.noise, nu)?;
    planner.resample(point, FACTOR)
}

/// A larger size within `seconds`, or else more samples at the largest.
fn of_reference(planner: &Planner, column: &Column, seconds: f64) -> Option<(Step, f64)> {
    let top = column.rungs()[0];
    // The variance of a data set falls as 1/V. The new size gets the same error bar as the last, so
    // that the limit stays as sharp.
    let larger = |ratio: usize| {
        let mut budget = Budget::new(top.precision?).ok()?;
        budget.samples = Some((top.samples as f64 / ratio as f64).max(FEWEST_SAMPLES) as u64);
        let (nodes, time) = (planner.quote)(column.nu, ratio * column.top_nodes(), budget)?;
        let step = Step {
            method: Method::Simulation,
            nodes: Some(nodes),
            nu: column.nu,
            budget,
        };
        (time <= seconds).then_some((step, time))
    };
    let mut ratios = RATIOS.into_iter().filter(|_| !column.fits.is_empty());
    (ratios.find_map(larger)).or_else(|| planner.resample(top, FACTOR))
}
