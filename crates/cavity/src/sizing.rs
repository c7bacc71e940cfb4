//! What pilots learn and replicas do.

use serde::{Deserialize, Serialize};

/// The fewest populations or graphs behind an estimate. A verdict needs its error bar to be well known.
pub(crate) const FEWEST_REPLICAS: usize = 16;

/// What one pilot of a [`Cavity`](crate::Cavity) learns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pilot {
    /// By noise level: a population's relative variance per sample, or a graph's error.
    pub(crate) values: Vec<f64>,
    pub(crate) burn_in: usize,
    pub(crate) prior_burn_in: usize,
}

impl Pilot {
    pub(crate) fn at_level(pilots: &[Self], level: usize) -> Vec<f64> {
        let value = |pilot: &Self| pilot.values.get(level).copied();
        pilots.iter().filter_map(value).collect()
    }
}

/// The sizes of one replica of a [`Cavity`](crate::Cavity).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effort {
    /// The members of the population, or the nodes of the graph.
    pub(crate) size: usize,
    /// The sweeps that are measured, or the data sets.
    pub(crate) rounds: usize,
    pub(crate) burn_in: usize,
    /// The burn-in of the population that estimates κ.
    pub(crate) prior_burn_in: usize,
    /// Whether the pilots saw the population forget its start.
    pub(crate) settled: bool,
    /// The relative change at which propagation stops.
    pub(crate) tolerance: f64,
}

/// The sample variance over the squared `scale` of the mean, or 0 where that is undefined.
pub(crate) fn relative_variance(values: &[f64], scale: impl Fn(f64) -> f64) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let scale = scale(mean);
    let square = |value: &f64| (value / scale - mean / scale).powi(2);
    let variance = values.iter().map(square).sum::<f64>() / (count - 1.0);
    if variance.is_finite() { variance } else { 0.0 }
}
