//! One point of a learning curve, by any [`Estimator`].

use super::Experiment;
use super::grid::Grid;
use crate::Error;
use crate::results::PanelResults;
use gpcurves_model::{Budget, Cost, Estimator, Nu, Plan, Replica};
use rand::Rng;
use std::sync::Arc;

/// A wish is followed by top-ups until this share of its cap is spent. One can triple the work, so
/// a point ends within twice the cap.
const ROOM: f64 = 2.0 / 3.0;

/// One ν, at every noise level.
pub(super) struct CurvePoint<E> {
    pub estimator: Arc<E>,
    pub nu: Nu,
    pub budget: Budget,
    /// A finer budget that is followed as far as its cap allows. Only `budget` must be met.
    pub wish: Option<Budget>,
    pub grid: Grid,
}

impl<E: Estimator> CurvePoint<E> {
    /// The version of the solver that gives this point's numbers.
    pub fn version(&self) -> u32 {
        (self.estimator).version(self.nu, &self.grid.noises, &self.shaping())
    }

    /// The budget that shapes the units. At the size asked for, a wish only adds replicas, so that its
    /// units are the same with and without a theory to judge.
    fn shaping(&self) -> Budget {
        let wish = self.wish.filter(|_| self.grid.is_added);
        wish.unwrap_or(self.budget)
    }
}

impl<E: Estimator<Error: Into<Error>> + Send> Experiment for CurvePoint<E> {
    type Pilot = E::Pilot;
    type Effort = E::Effort;
    type Replica = Replica;

    fn pilots(&self) -> usize {
        self.estimator.pilots(&self.shaping())
    }

    fn first_cost(&self) -> Cost {
        (self.estimator).pilot_cost(self.nu, &self.grid.noises, &self.shaping())
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<E::Pilot, Error> {
        let pilot = (self.estimator).pilot(self.nu, &self.grid.noises, &self.shaping(), rng);
        pilot.map_err(Into::into)
    }

    fn plan(&self, pilots: &[E::Pilot]) -> Plan<E::Effort> {
        let plan = |budget| (self.estimator).plan(self.nu, &self.grid.noises, &budget, pilots);
        let samples = |plan: &Plan<_>| plan.samples.saturating_mul(plan.replicas as u64);
        let Some(wish) = self.wish else {
            return plan(self.budget);
        };
        let finer = plan(wish);
        if self.grid.is_added && (samples(&finer) as f64) < ROOM * wish.allow(f64::INFINITY) {
            return finer;
        }
        // The cap may have cut the wish below what the budget needs.
        let needed = plan(self.budget);
        match self.grid.is_added {
            true if samples(&finer) >= samples(&needed) => finer,
            false if needed.replicas > 1 => {
                let replicas = (samples(&finer) / needed.samples.max(1)) as usize;
                let replicas = replicas.max(needed.replicas);
                Plan::new(replicas, needed.effort, needed.samples, needed.cost)
            }
            _ => needed,
        }
    }

    fn replica(&self, effort: &E::Effort, rng: &mut dyn Rng) -> Result<Replica, Error> {
        let replica = (self.estimator).replica(self.nu, &self.grid.noises, effort, rng);
        self.grid.accept(replica.map_err(Into::into)?)
    }

    fn shortfall(&self, samples: u64, replicas: &[Replica]) -> Result<Option<f64>, Error> {
        let budget = self.budget;
        if budget.replicas.is_some() || budget.samples.or(budget.max_samples).is_some() {
            return Ok(None);
        }
        let spent = samples as f64 * replicas.len() as f64;
        let has_room = |wish: &Budget| spent < ROOM * wish.allow(f64::INFINITY);
        match self.wish.filter(has_room) {
            Some(wish) => self.grid.shortfall_in_tests(wish.precision, replicas),
            None => self.grid.shortfall(replicas),
        }
    }

    fn reduce(&self, samples: u64, all: &[Replica], panel: &mut PanelResults) -> Result<(), Error> {
        panel.points.extend(self.grid.points(samples, all)?);
        Ok(())
    }
}
