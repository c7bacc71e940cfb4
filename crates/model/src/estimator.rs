//! The contract between a Monte Carlo solver and whoever schedules it.

use crate::{Budget, Cost, Noise, Nu, Plan};
use rand::Rng;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;

/// A solver whose answer is a mean of independent replicas.
///
/// The caller runs [`pilots`](Self::pilots) pilots, turns them into a [`Plan`], and then runs the
/// plan's replicas, each with its own random stream. Their mean is the estimate, and their scatter
/// gives its standard error. Pilots never enter the estimate. Every method is a pure function of its
/// arguments.
pub trait Estimator: Send + Sync {
    /// What is asked, such as a [`CurvePoint`]. One solver serves many queries.
    type Query: Send + Sync;
    /// What one pilot learns.
    type Pilot: Serialize + DeserializeOwned;
    /// The sizes and tuning of one replica.
    type Effort: Serialize + DeserializeOwned;
    /// What one replica finds, such as a [`Replica`].
    type Output: Serialize + DeserializeOwned;
    /// Why a computation failed.
    type Error: std::error::Error;

    /// Rises whenever the same arguments would give other numbers, so that saved work is not reused.
    const VERSION: u32;

    /// The number of independent pilots that [`plan`](Self::plan) wants.
    fn pilots(&self) -> usize;

    /// The rough cost of one pilot, or of the least replica if there are no pilots.
    fn pilot_cost(&self, query: &Self::Query, budget: &Budget) -> Cost;

    /// Runs one pilot.
    ///
    /// # Errors
    /// If the numerics break down.
    fn pilot(
        &self,
        query: &Self::Query,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Self::Pilot, Self::Error>;

    /// Reports the cost and variance of a sample to [`Budget::size`], and lays out a replica of the
    /// size that it gives. Without `pilots`, the plan is a guess.
    fn plan(
        &self,
        query: &Self::Query,
        budget: &Budget,
        pilots: &[Self::Pilot],
    ) -> Plan<Self::Effort>;

    /// Runs one replica.
    ///
    /// # Errors
    /// If the numerics break down. Slow convergence is no error: the output records it.
    fn replica(
        &self,
        query: &Self::Query,
        effort: &Self::Effort,
        rng: &mut dyn Rng,
    ) -> Result<Self::Output, Self::Error>;

    /// Runs the pilots and then the planned replicas, one after another.
    ///
    /// # Errors
    /// If the numerics break down.
    fn run(
        &self,
        query: &Self::Query,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Self::Output>, Self::Error> {
        let pilots = (0..self.pilots()).map(|_| self.pilot(query, budget, rng));
        let plan = self.plan(query, budget, &pilots.collect::<Result<Vec<_>, _>>()?);
        let replica = |_| self.replica(query, &plan.effort, rng);
        (0..plan.replicas).map(replica).collect()
    }
}

/// One ν of a learning curve, at several noise levels.
#[derive(Clone, Debug, PartialEq)]
pub struct CurvePoint {
    /// Examples per node.
    pub nu: Nu,
    /// The noise levels, which share their graphs and data sets.
    pub noises: Vec<Noise>,
}

impl CurvePoint {
    /// The point at `nu`.
    pub fn new(nu: Nu, noises: &[Noise]) -> Self {
        let noises = noises.to_vec();
        Self { nu, noises }
    }
}

/// One independent estimate of several values, usually one for each noise level.
///
/// The lists after `diagnostics` are empty where they do not apply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Replica {
    /// The values of the observable.
    pub errors: Vec<f64>,
    /// Whether every iteration behind each value converged.
    pub converged: Vec<bool>,
    /// Finite numbers that describe the run, to be averaged over replicas. `ln_kappa` is the
    /// logarithm of the student's mean prior variance before normalisation.
    pub diagnostics: BTreeMap<String, f64>,
    /// The size of each value's known bias, which all replicas share.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bias: Vec<f64>,
    /// How far each value would move if one of the replica's samples met a rare event.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rare_event: Vec<f64>,
}

impl Replica {
    /// Converged estimates, with no diagnostics yet.
    pub fn new(errors: Vec<f64>) -> Self {
        Self {
            converged: vec![true; errors.len()],
            errors,
            ..Self::default()
        }
    }

    /// Adds a diagnostic, if it is finite.
    #[must_use]
    pub fn with(mut self, name: &str, value: f64) -> Self {
        if value.is_finite() {
            self.diagnostics.insert(name.into(), value);
        }
        self
    }

    /// The part of the standard error of value number `column` that the scatter of `replicas` cannot
    /// show: their common bias, and an event so rare that all of them together expect it once.
    pub fn unsampled_error(replicas: &[Self], column: usize) -> f64 {
        let count = replicas.len().max(1) as f64;
        let mean = |list: fn(&Self) -> &[f64]| {
            let values = replicas.iter().filter_map(|one| list(one).get(column));
            values.sum::<f64>() / count
        };
        mean(|one| &one.bias).hypot(mean(|one| &one.rare_event) / count)
    }
}
