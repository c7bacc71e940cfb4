//! What a fit has to beat: the neighbours' mean for its predictions, and a power law for its forecast.

use crate::data::Data;
use crate::engine::Priors;
use crate::error::Result;
use crate::fitted::propagate;
use crate::learning::Learnt;
use crate::likelihood::Observations;
use crate::statistics::mean;
use gpcurves_exact::Workload;
use gpcurves_graphs::Graph;

/// The pilot is cut into this many parts, for the errors at N, N/2 and N/4 labels.
const PARTS: [usize; 3] = [1, 2, 4];

/// The squared error at a `hidden` label of the mean of its labelled neighbours, or of all labels if
/// it has none, in units of the labels' spread. Counts are pooled into a rate, and classes into shares.
pub(super) fn neighbours_error(graph: &Graph, data: &Data<'_>, (node, label): (usize, f64)) -> f64 {
    let place = |&next: &u32| data.nodes.binary_search(&(next as usize)).ok();
    let mut near = Vec::from_iter(graph.neighbours(node).iter().filter_map(place));
    if near.is_empty() {
        near.extend(0..data.nodes.len());
    }
    let size = mean(near.iter().map(|&i| data.labels.size(data.nodes[i])));
    let error = |value: &dyn Fn(f64) -> f64| {
        let rate = mean(near.iter().map(|&i| data.mean_over(i, value))) / size;
        (value(label) - rate * data.labels.size(node)).powi(2)
    };
    match &data.support.classes[..] {
        [] => error(&|y| y / data.units.spread),
        classes => classes
            .iter()
            .map(|class| error(&|y| f64::from(y == class.0)))
            .sum(),
    }
}

/// The exponent of the power law through the leading model's leave-one-out errors within parts of a
/// pilot. `part(k, n)` is the kth of n parts, or `None` if that is too small to fit.
pub(super) fn exponent<'a>(
    priors: &Priors<'_>,
    learnt: &Learnt<'_>,
    part: impl Fn(usize, usize) -> Option<Data<'a>>,
) -> Result<f64> {
    let (leader, whole) = (learnt.models.leader(), &learnt.observations);
    let prior = priors.prior(
        leader.place.series,
        &leader.kernel,
        &Workload::likelihood(leader.noise_to_signal),
    )?;
    let error = |data: Data<'_>| {
        let mut observations = Observations::new(&data, whole.likelihood, None)?;
        let fitted = propagate(Some(&prior), &mut observations, leader.setting)?;
        let error = |(i, &node): (usize, &usize)| {
            let law = observations.predictive(
                node,
                &Vec::from_iter(fitted.iter().map(|own| own.cavities[i])),
            );
            data.mean_over(i, |y| {
                law.squared_error(y, whole.data.units.spread, data.support)
            })
        };
        Ok(mean(data.nodes.iter().enumerate().map(error)))
    };
    let mut points = Vec::new();
    for parts in PARTS {
        let errors = (0..parts).filter_map(|k| part(k, parts)).map(error);
        let errors = errors.collect::<Result<Vec<_>>>()?;
        if !errors.is_empty() {
            points.push((-(parts as f64).ln(), mean(errors).ln()));
        }
    }
    if points.len() < 2 {
        return Ok(0.0);
    }
    let centre = mean(points.iter().map(|point| point.0));
    let slope = mean(points.iter().map(|(x, y)| (x - centre) * y))
        / mean(points.iter().map(|(x, _)| (x - centre).powi(2)));
    // More labels do not raise the error.
    Ok(slope.min(0.0))
}
