//! The pilots of propagation, and the graphs and data sets of a replica that follow from them.

use super::average::GraphAverage;
use super::mixture::{Draw, Mixture, Proposal};
use super::replica::{Effort, Run};
use crate::CavityError;
use crate::cost::{FEWEST_REPLICAS, REPLICA_BYTES};
use crate::update::MAX_GROUP;
use gpcurves_model::{Budget, Cost, CurvePoint, Observable, Plan, Sample};
use rand::Rng;
use serde::{Deserialize, Serialize};

const PILOTS: usize = 6;
/// A sampled graph averages over thousands of nodes, so the pilots and the fewest replicas are
/// divided by this.
const FEWER_IF_SAMPLED: usize = 2;
/// On a given graph, a pilot's data sets from each proposal hold about this many nodes, and are at most
/// the next many.
const NODES_PER_PROPOSAL: usize = 1600;
const ROUNDS_PER_PROPOSAL: usize = 10;
/// The sweeps that a forecast assumes before any pilot has run, and the fewest after. The rest of the
/// work on a data set is worth a few.
const USUAL_SWEEPS: usize = 15;
const FEWEST_SWEEPS: usize = 10;
/// Propagation stops within this share of the precision, and within the next in any case.
const TOLERANCE_SHARE: f64 = 0.02;
const LOOSEST_TOLERANCE: f64 = 1e-4;
/// The share of the precision that is left for an event which no data set meets.
const RARE_EVENT_SHARE: f64 = 0.4;
/// An exact sum is worth this many times the data sets of a sample. It is one unit of work, so it
/// may have only the next many nodes in all.
const EXACT_WORTH: f64 = 4.0;
const MOST_EXACT_NODES: f64 = 2e6;

/// What one pilot learns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pilot {
    draws: Vec<Draw>,
    sweeps: usize,
    /// The share of the nodes whose loss one rare event can change.
    reach: f64,
}

impl GraphAverage {
    pub fn pilots(&self) -> usize {
        self.how_many(PILOTS)
    }

    /// The number of pilots or replicas that these graphs need, if a small given one needs `usual`.
    fn how_many(&self, usual: usize) -> usize {
        match self.graphs.given_nodes() {
            None => usual / FEWER_IF_SAMPLED,
            Some(_) if self.is_huge() => 0,
            Some(_) => usual,
        }
    }

    fn cost(&self, levels: usize, effort: &Effort, sweeps: usize) -> Cost {
        let (layout, nodes) = (&self.equations.layout, effort.nodes);
        let mut cost = match self.is_small_forest {
            true => self.density.forest_cost(layout, nodes, levels),
            false => self.density.cost(layout, nodes, levels, sweeps),
        };
        cost.seconds *= effort.rounds as f64 * self.graphs.work(nodes);
        cost
    }

    fn pilot_effort(&self, point: &CurvePoint, budget: &Budget) -> Effort {
        let nodes = self.graphs.least_nodes();
        let (mut rounds, mut proposals) = (1, vec![Proposal::Plain]);
        if let Some(law) = self.example_law(point).filter(|_| !self.is_huge()) {
            let noises = point.noises.iter().map(|noise| noise.get());
            proposals = Proposal::candidates(&law, noises.fold(f64::INFINITY, f64::min));
            // Under a budget in samples, the pilots together take no more than half as many.
            let allowed = (budget.allow(f64::INFINITY) / (2 * PILOTS) as f64) as usize;
            let measured = (NODES_PER_PROPOSAL * proposals.len()).min(allowed);
            rounds = (measured / nodes).clamp(1, ROUNDS_PER_PROPOSAL * proposals.len());
            // Every proposal that is kept gets about three data sets or more.
            proposals.truncate(PILOTS * rounds / 3);
        }
        // Sweeps settle the evidence to a number of nats per node, and its scale can be far less.
        let unit = match self.equations.observable {
            Observable::Evidence => Observable::Evidence.scale_at(point.nu.get(), 0.0).min(1.0),
            _ => 1.0,
        };
        Effort {
            nodes,
            rounds,
            exhaustive: false,
            mixture: Mixture::even(proposals, point.noises.len()),
            tolerance: unit * (TOLERANCE_SHARE * budget.precision).min(LOOSEST_TOLERANCE),
        }
    }

    pub fn pilot_cost(&self, point: &CurvePoint, budget: &Budget) -> Cost {
        let effort = self.pilot_effort(point, budget);
        self.cost(point.noises.len(), &effort, USUAL_SWEEPS)
    }

    pub fn pilot(
        &self,
        point: &CurvePoint,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Pilot, CavityError> {
        if self
            .few_data_sets(point, budget, FEWEST_REPLICAS as f64)
            .is_some()
        {
            return Ok(Pilot::default());
        }
        let effort = self.pilot_effort(point, budget);
        let mut run = Run::new(self, point, &effort);
        let draws = run.draws(rng)?;
        let (sweeps, reach) = (run.sweeps, run.reach);
        Ok(Pilot {
            draws,
            sweeps,
            reach,
        })
    }

    /// A sampled graph's bias falls as 1/V, so a finer precision buys nodes before it buys graphs.
    pub fn plan(&self, point: &CurvePoint, budget: &Budget, pilots: &[&Pilot]) -> Plan<Effort> {
        let (mut effort, levels) = (self.pilot_effort(point, budget), point.noises.len());
        let draws = Vec::from_iter(pilots.iter().flat_map(|pilot| pilot.draws.iter().cloned()));
        let sweeps = pilots.iter().map(|p| p.sweeps.max(FEWEST_SWEEPS)).max();
        let (sweeps, nodes) = (sweeps.unwrap_or(USUAL_SWEEPS), effort.nodes as f64);
        // Where no pilot has run, nodes are taken to vary by about their mean.
        let mut variance = nodes.recip();
        if draws.is_empty() {
            effort.mixture = Mixture::even(vec![Proposal::Plain], levels);
        } else {
            let scale = |value| self.equations.observable.scale_at(point.nu.get(), value);
            (effort.mixture, variance) = effort.mixture.tuned(&draws, scale);
        }
        let batch = nodes * self.data_sets_at_once() as f64;
        let reach = pilots.iter().map(|pilot| pilot.reach).fold(0.0, f64::max);
        let for_rare_events = reach * nodes / (RARE_EVENT_SHARE * budget.precision);
        let fewest = self.how_many(FEWEST_REPLICAS);
        effort.rounds = 1;
        let seconds = self.cost(levels, &effort, sweeps).seconds;
        let size = budget.size(&Sample {
            observations: if draws.is_empty() {
                f64::INFINITY
            } else {
                draws.len() as f64
            },
            batch,
            fewest_batches: (for_rare_events / batch).max(fewest as f64),
            ..Sample::new(variance * nodes, seconds / nodes)
        });
        if self.graphs.given_nodes().is_none() {
            // A node counts as 1 kB at least, for what it holds beside messages.
            let per_node = (self.density).message_bytes(&self.equations.layout, 1, MAX_GROUP);
            let largest = (REPLICA_BYTES / per_node.max(1e3)) as usize;
            effort.nodes = (size.samples() as usize)
                .min(largest)
                .min(self.graphs.most_nodes())
                .max(effort.nodes);
        }
        effort.rounds = ((size.samples() / effort.nodes as f64).round() as usize).max(1);
        let mut replicas = size.replicas;
        let sampled = replicas as f64 * effort.rounds as f64;
        if let Some(count) = self.few_data_sets(point, budget, sampled) {
            (replicas, effort.rounds, effort.exhaustive) = (1, count, true);
        }
        let samples = (effort.nodes as u64).saturating_mul(effort.rounds as u64);
        let cost = self.cost(levels, &effort, sweeps);
        Plan::new(replicas, effort, samples, cost)
    }

    /// The number of all data sets, if their exact sum is better than `sampled` random ones. A budget
    /// that fixes the work asks for sampling, unless there is only one.
    fn few_data_sets(&self, point: &CurvePoint, budget: &Budget, sampled: f64) -> Option<usize> {
        let law = self.example_law(point).filter(|_| self.is_fixed_graph())?;
        let count = law.data_set_count();
        let nodes = count * law.nodes as f64;
        let is_free = budget.replicas.is_none() && budget.samples.is_none();
        let is_few = count <= EXACT_WORTH * sampled && nodes <= budget.allow(MOST_EXACT_NODES);
        (count == 1.0 || is_free && is_few).then_some(count as usize)
    }
}
