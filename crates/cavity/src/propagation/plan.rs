//! How many graphs and data sets propagation needs, and of what size.

use super::average::GraphAverage;
use crate::cost::REPLICA_BYTES;
use crate::sizing::{FEWEST_REPLICAS, relative_variance};
use crate::update::MAX_GROUP;
use crate::{CavityError, Effort, Pilot};
use gpcurves_model::{Budget, Cost, Noise, Nu, Plan, Sample};
use rand::Rng;

/// The nodes of a pilot's sampled graph, and the fewest of a replica's.
const PILOT_NODES: usize = 1024;
const LEAST_NODES: usize = 2048;
/// The sweeps that a forecast assumes before any pilot has run, and the fewest after.
const USUAL_SWEEPS: usize = 15;
const FEWEST_SWEEPS: usize = 10;
/// On a given graph with more nodes than this, a few data sets are enough.
const HUGE: usize = 100_000;
/// Pilots whose relative variance is below this differ only by rounding and by where they stopped.
const TIED: f64 = 1e-16;
/// The most data sets that are spent on looking for what tied pilots missed.
const MOST_TIED_ROUNDS: f64 = 1024.0;

impl GraphAverage {
    pub(super) fn is_huge(&self) -> bool {
        self.graphs.given_nodes().is_some_and(|nodes| nodes > HUGE)
    }

    fn cost(&self, levels: usize, effort: &Effort, sweeps: usize) -> Cost {
        let (layout, sweeps) = (&self.equations.layout, effort.rounds * sweeps);
        let mut cost = self.density.cost(layout, effort.size, levels, sweeps);
        cost.seconds *= self.graphs.work(effort.size);
        cost
    }

    fn pilot_effort(&self, budget: &Budget) -> Effort {
        Effort {
            size: self.graphs.given_nodes().unwrap_or(PILOT_NODES),
            rounds: 1,
            tolerance: (0.02 * budget.precision).min(1e-4),
            ..Effort::default()
        }
    }

    pub fn pilots(&self) -> usize {
        if self.is_huge() { 1 } else { 6 }
    }

    pub fn pilot_cost(&self, levels: usize, budget: &Budget) -> Cost {
        self.cost(levels, &self.pilot_effort(budget), USUAL_SWEEPS)
    }

    pub fn pilot(
        &self,
        nu: Nu,
        noises: &[Noise],
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Pilot, CavityError> {
        if self.is_huge() {
            return Ok(Pilot::default());
        }
        let replica = self.replica(nu, noises, &self.pilot_effort(budget), rng)?;
        Ok(Pilot {
            burn_in: replica.diagnostics["sweeps"] as usize,
            values: replica.errors,
            ..Pilot::default()
        })
    }

    /// A sampled graph's bias falls as 1/V, so a finer precision buys nodes before it buys graphs.
    pub fn plan(&self, nu: Nu, levels: usize, budget: &Budget, pilots: &[Pilot]) -> Plan<Effort> {
        let mut effort = self.pilot_effort(budget);
        let sweeps = pilots
            .iter()
            .fold(FEWEST_SWEEPS, |most, p| most.max(p.burn_in));
        let scale = |value| self.equations.observable.scale_at(nu.get(), value);
        let spread = |level| relative_variance(&Pilot::at_level(pilots, level), scale);
        let (variance, nodes) = (
            (0..levels).map(spread).fold(0.0, f64::max),
            effort.size as f64,
        );
        let seconds = self.cost(levels, &effort, sweeps).seconds / nodes;
        let mut sample = Sample {
            observations: pilots.len() as f64,
            batch: self.graphs.given_nodes().unwrap_or(LEAST_NODES) as f64,
            fewest_batches: FEWEST_REPLICAS as f64,
            ..Sample::new(variance * nodes, seconds)
        };
        if self.is_huge() {
            // With no pilot, nodes are taken to vary by about their mean.
            (sample.variance, sample.fewest_batches) = (1.0, 1.0);
        } else if variance < TIED && nu.get() > 0.0 {
            // Equal samples prove nothing: go on until what is still unseen is as rare as the precision.
            let rounds = budget.precision.recip().min(MOST_TIED_ROUNDS);
            let rounds = rounds.min((nodes * budget.target_variance()).recip());
            sample.fewest_batches = sample.fewest_batches.max(rounds);
        }
        let size = budget.size(&sample);
        if self.graphs.given_nodes().is_none() {
            // A node counts as 1 kB at least, for what it holds beside messages.
            let per_node = self
                .density
                .message_bytes(&self.equations.layout, 1, MAX_GROUP);
            let largest = (REPLICA_BYTES / per_node.max(1e3)) as usize;
            effort.size = (size.samples() as usize).min(largest).max(LEAST_NODES);
        }
        effort.rounds = ((size.samples() / effort.size as f64).round() as usize).max(1);
        let samples = (effort.size * effort.rounds) as u64;
        let cost = self.cost(levels, &effort, sweeps);
        Plan::new(size.replicas, effort, samples, cost)
    }
}
