//! Adds a larger size where the ladder cannot be trusted, or where that is cheap and would help.

use super::sharpen::aim;
use super::{Column, DECISIVE, Planner, Step};
use crate::extrapolation::size_needed;
use crate::ladder::RUNGS;
use crate::method::Method;
use crate::results::Fit;
use gpcurves_model::Budget;

/// A ladder climbs by the first of these ratios that it can afford. Steps of 4 hardly magnify
/// their errors in the limit, and steps of 2 about double them.
pub(super) const RATIOS: [usize; 2] = [4, 2];

/// Above this saturation the largest graphs are visibly unlike the infinite one, and a good fit is
/// little comfort.
const MOST_SATURATION: f64 = 0.02;

pub(super) fn steps(planner: &Planner) -> Vec<Step> {
    let steps = |is_deciding: bool| {
        let wants = |column: &&Column| match is_deciding {
            true => must_climb(column),
            false => would_gain(column),
        };
        let columns = Vec::from_iter(planner.columns.iter().filter(wants));
        let share = planner.time_left(is_deciding) / columns.len() as f64;
        Vec::from_iter((columns.iter()).filter_map(|column| step(planner, column, share)))
    };
    let deciding = steps(true);
    if deciding.is_empty() {
        steps(false)
    } else {
        deciding
    }
}

/// Whether a limit is unknown, or its bias could hide a large difference. A bias under the
/// standard error may be mere noise, which samples cure more cheaply.
fn must_climb(column: &Column) -> bool {
    let most = (2.0 * DECISIVE).max(column.std_error());
    (column.fits.iter()).any(|fit| fit.bias.is_none_or(|bias| bias.abs() > most))
}

/// Whether the fit is untested, the graphs are saturated, or a bias outweighs the error bar.
fn would_gain(column: &Column) -> bool {
    let top = column.rungs()[0];
    let most = aim(column).max(2.0 * column.std_error());
    let is_biased = |fit: &&Fit| fit.bias.is_none_or(|bias| bias.abs() > most);
    let is_saturated = top.saturation().is_some_and(|own| own > MOST_SATURATION);
    !column.fits.is_empty()
        && (column.rungs().len() < RUNGS || is_saturated || column.fits.iter().any(is_biased))
}

/// The requested precision, with no more than `seconds` for it.
fn budget(column: &Column, seconds: f64) -> Option<Budget> {
    let mut budget = Budget::new(column.rungs()[0].precision?.min(DECISIVE)).ok()?;
    budget.max_seconds = Some(seconds);
    Some(budget)
}

/// The best new size within `seconds`: a larger one, or else one in the gap of a short ladder.
fn step(planner: &Planner, column: &Column, seconds: f64) -> Option<Step> {
    let sizes = Vec::from_iter(column.rungs().iter().filter_map(|rung| rung.nodes));
    // A long step must leave time for what follows it.
    let larger = RATIOS.map(|ratio| (ratio * sizes[0], 2.0 * seconds / ratio as f64));
    let is_short = column.ladders[0].is_usable && sizes.len() < RUNGS;
    let gaps = sizes
        .windows(2)
        .filter(|gap| is_short && gap[0] >= 3 * gap[1]);
    let between = gaps.map(|gap| ((gap[0] * gap[1]).isqrt(), seconds));
    larger
        .into_iter()
        .chain(between)
        .find_map(|(wanted, allowed)| {
            let (nodes, least) = (planner.quote)(column.nu, wanted, budget(column, 0.0)?)?;
            (least <= allowed && !sizes.contains(&nodes)).then_some(Step {
                method: Method::Simulation,
                nodes: Some(nodes),
                nu: column.nu,
                budget: budget(column, allowed / 2.0)?,
            })
        })
}

/// If `column` must climb: the size that it must reach, and the time of that if it is within reach.
pub(super) fn needs(planner: &Planner, column: &Column) -> Option<(usize, Option<f64>)> {
    let least = size_needed(planner.panel, &column.fits).max(column.top_nodes());
    let wanted = least.saturating_mul(RATIOS[0]);
    let quote = || (planner.quote)(column.nu, wanted, budget(column, 0.0)?);
    must_climb(column).then(|| match quote() {
        Some((nodes, seconds)) => (nodes, Some(2.0 * seconds)),
        None => (wanted, None),
    })
}
