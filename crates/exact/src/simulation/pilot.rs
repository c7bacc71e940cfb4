//! What pilots record, and the controls and variances that follow from it.

use super::controls::census::EMPTY_TREES;
use super::controls::regression::{Fit, Observation, fit};
use super::inputs::Inputs;
use super::profile::Profile;
use super::round::Draw;
use serde::{Deserialize, Serialize};

/// What a pilot of a [`Simulation`](crate::Simulation) has seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pilot {
    /// The data sets of each graph, or each one apart if the graph never changes.
    pub(super) groups: Vec<Vec<Draw>>,
    /// See [`Round::void_steps`](super::round::Round::void_steps).
    pub(super) void_steps: Vec<Draw>,
    /// The mean iterations of one data set at each level.
    pub(super) iterations: Vec<f64>,
    /// The dense solver's time for one data set and level, from operation counts.
    pub(super) dense_seconds: f64,
    /// The teacher's summed variance on a component of two nodes.
    pub(super) pair: f64,
    /// The mean of ln κ if graphs are weighted, and otherwise 0.
    pub(super) ln_kappa: f64,
}

/// The fit at one level, with its variances relative to the squared error.
///
/// A pilot can miss rare small trees altogether. So their control starts from the error of a
/// pair without data, and the regression only corrects that. Likewise the control for the
/// graph's weight w starts from the a that gives w (ε − a) the least square.
pub(super) fn relative_fit(
    pilots: &[&Pilot],
    level: usize,
    with_moves: bool,
    inputs: &Inputs,
    profile: &Profile,
) -> Fit {
    let controls = |draw: &Draw| match with_moves {
        true => draw.controls_at(level),
        false => draw.controls,
    };
    let mut data = Vec::new();
    for (group, draws) in pilots.iter().flat_map(|pilot| &pilot.groups).enumerate() {
        data.extend(draws.iter().map(|draw| Observation {
            group,
            error: draw.errors[level],
            controls: controls(draw),
        }));
    }
    let weight = |one: &Observation| 1.0 + one.controls.weight;
    let anchor =
        mean(&data, |one| weight(one) * one.error) / mean(&data, |one| weight(one).powi(2));
    let anchor = anchor * f64::from(profile.rare_hubs);
    for one in &mut data {
        one.error -= anchor * one.controls.weight;
    }
    let plain = mean(&data, |one| one.error);
    let varies = data.iter().any(|one| one.controls.has_census());
    let excess = (inputs.own.empty.powi(2) - plain).max(0.0)
        * f64::from(varies && profile.is_plain && profile.is_even);
    let start = excess * mean(pilots, |pilot| pilot.pair) / profile.nodes as f64;
    for one in &mut data {
        one.error -= start * one.controls.census[EMPTY_TREES];
    }
    let mut fit = fit(&data);
    let error = mean(&data, |one| one.error - fit.coefficients.dot(one.controls));
    let square = (profile
        .observable
        .scale_at(inputs.rate, error.max(0.3 * plain)))
    .powi(2);
    fit.coefficients.census[EMPTY_TREES] += start;
    fit.coefficients.weight += anchor;
    let steps = pilots.iter().flat_map(|pilot| &pilot.void_steps);
    let residuals = steps.map(|step| step.errors[level] - fit.coefficients.dot(controls(step)));
    fit.of_voids = residuals.map(|r| r * r).sum::<f64>() / data.len() as f64 / square;
    (fit.between, fit.within) = (fit.between / square, fit.within / square);
    fit
}

pub(super) fn mean<T>(items: &[T], value: impl Fn(&T) -> f64) -> f64 {
    items.iter().map(value).sum::<f64>() / items.len() as f64
}
