//! A whole learning curve, from one factor for each order of the nodes.
//!
//! Each component has its own orders, and the number of labels that it gets is averaged exactly. An
//! order's cost grows as the square of its depth, while few labels are the most variable. So a
//! replica has a few orders of full depth, more of a smaller one, and so on.

use super::Labelling;
use super::hubs::find_hubs;
use super::hypergeometric::Hypergeometric;
use super::order::Component;
use super::plan::{CurveEffort, CurvePilot, Planner, depths};
use super::probes::Probes;
use crate::ExactError;
use crate::posterior::Domain;
use crate::posterior::gather;
use crate::posterior::{Factor, Solver, too_small};
use faer::Mat;
use gpcurves_model::{Budget, Cost, Estimator, Kernel, Noise, Plan};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// Errors are differences of sums of order 1, so lower noise would leave them too few digits.
const LEAST_NOISE: f64 = 1e-8;
/// An order fades out of the mean over this share of its depth, so that the curve has no step there.
const FADE: f64 = 0.125;
/// Each pilot has one order of half the depth, so their scatter needs several.
const PILOTS: usize = 4;

/// The errors after every number of further labels, up to a depth.
///
/// Replicas are independent and unbiased at every point, but the points of one are correlated.
pub struct CurveSimulation {
    labelling: Arc<Labelling>,
    kernel: Kernel,
    noise: f64,
    planner: Planner,
    components: OnceLock<Result<Vec<Component>, ExactError>>,
}

/// Deals each component's candidates without repeats, so that successive orders label them evenly.
struct Deck {
    places: Vec<usize>,
    left: usize,
}

impl Deck {
    fn deal(&mut self, count: usize, rng: &mut dyn Rng) -> &[usize] {
        if self.left < count {
            self.left = self.places.len();
        }
        let (dealt, _) = self.places[..self.left].partial_shuffle(rng, count);
        self.left -= count;
        dealt
    }
}

impl CurveSimulation {
    /// It is `None` unless every component suits the dense solver within `memory` bytes.
    pub fn new(
        labelling: &Arc<Labelling>,
        kernel: &Kernel,
        noise: Noise,
        memory: f64,
    ) -> Option<Self> {
        Some(Self {
            labelling: labelling.clone(),
            kernel: *kernel,
            noise: Some(noise.get()).filter(|&noise| noise >= LEAST_NOISE)?,
            planner: Planner::new(labelling, memory)?,
            components: OnceLock::new(),
        })
    }

    /// The probes of each component that needs them, which all orders of a replica share.
    fn probes(
        &self,
        depth: usize,
        effort: &CurveEffort,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Option<Probes>>, ExactError> {
        let probes = |component: &Component| {
            let open = component.hubs.len() + component.others.len();
            let is_probed = self
                .planner
                .needs_probes(component.covariance.nrows(), open, depth);
            is_probed.then(|| component.probes(effort.probes, rng))
        };
        Ok(self.components()?.iter().map(probes).collect())
    }

    /// The mean curve of `count` orders, and the variance that a single probe would add at its end.
    fn mean_of_orders(
        &self,
        depth: usize,
        count: usize,
        probes: &[Option<Probes>],
        tolerance: f64,
        rng: &mut dyn Rng,
    ) -> Result<(Vec<f64>, f64), ExactError> {
        // Components with equally many candidates share their labels by the same law.
        let (mut groups, mut probe_variance) = (BTreeMap::<usize, Vec<f64>>::new(), 0.0);
        for (component, probes) in self.components()?.iter().zip(probes) {
            let (nodes, open) = (
                component.covariance.nrows(),
                component.hubs.len() + component.others.len(),
            );
            let sums = groups
                .entry(open)
                .or_insert_with(|| vec![0.0; self.planner.own_depth(open, depth) + 1]);
            let own = sums.len() - 1;
            let probes = probes
                .as_ref()
                .filter(|_| self.planner.needs_probes(nodes, open, depth));
            let is_single = probes.is_some() && component.allows_single(self.noise, tolerance);
            let mut deck = Deck {
                places: component.others.clone(),
                left: 0,
            };
            for _ in 0..count {
                let order = deck.deal(own.min(component.others.len()), rng);
                let errors = (component.errors(order, own, self.noise, probes, is_single))
                    .ok_or_else(|| too_small(&component.covariance, &vec![1; nodes], self.noise))?;
                sums.iter_mut()
                    .zip(errors.sums)
                    .for_each(|(sum, error)| *sum += error);
                probe_variance += errors.probe_variance;
            }
        }
        let (nodes, count) = (self.labelling.counts.len() as f64, count as f64);
        let error = |labels: usize| {
            let mean = |(&open, sums): (&usize, &Vec<f64>)| {
                Hypergeometric::new(self.planner.candidates, open, labels).mean(sums)
            };
            groups.iter().map(mean).sum::<f64>() / (count * nodes)
        };
        Ok((
            (0..=depth).map(error).collect(),
            probe_variance / (count * nodes * nodes),
        ))
    }

    /// Built by whichever unit needs them first.
    fn components(&self) -> Result<&[Component], ExactError> {
        let build = || {
            let Labelling {
                graph,
                counts,
                open,
            } = &*self.labelling;
            // The dense solver draws no random number.
            let built = Domain::new(graph, Solver::Dense)?
                .prior(&self.kernel, &mut ChaCha8Rng::seed_from_u64(0))?;
            let alone = built.lone;
            let lone = built
                .parts
                .lone
                .chunks(1)
                .map(|node| (node, Mat::full(1, 1, alone)));
            let blocks = built
                .parts
                .blocks
                .iter()
                .map(Vec::as_slice)
                .zip(built.blocks);
            let component = |(nodes, prior): (&[u32], Mat<f64>)| {
                let hubs = find_hubs(graph, nodes, open);
                let is_other =
                    |place: &usize| open[nodes[*place] as usize] && !hubs.contains(place);
                let others = (0..nodes.len()).filter(is_other).collect();
                let factor = Factor::new(&prior, &gather(counts, nodes), self.noise)?;
                Ok(Component::new(factor.posterior(prior), hubs, others))
            };
            blocks.chain(lone).map(component).collect()
        };
        self.components
            .get_or_init(build)
            .as_deref()
            .map_err(ExactError::clone)
    }
}

impl Estimator for CurveSimulation {
    /// The depth: the most further labels.
    type Query = usize;
    type Pilot = CurvePilot;
    type Effort = CurveEffort;
    /// The mean posterior variance after each number of further labels, from 0 to the depth.
    type Output = Vec<f64>;
    type Error = ExactError;

    const VERSION: u32 = 4;

    fn pilots(&self) -> usize {
        PILOTS
    }

    fn pilot_cost(&self, &depth: &usize, _: &Budget) -> Cost {
        self.planner.cost(depth, &Planner::pilot(depth))
    }

    fn pilot(
        &self,
        &depth: &usize,
        _: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<CurvePilot, ExactError> {
        let effort = Planner::pilot(depth);
        let probes = self.probes(depth, &effort, rng)?;
        let mut pilot = CurvePilot {
            errors: vec![Vec::new(); effort.orders.len()],
            probe_variances: vec![0.0; effort.orders.len()],
        };
        for (level, (own, &orders)) in depths(depth).zip(&effort.orders).enumerate() {
            for _ in 0..orders {
                let (errors, probe_variance) =
                    self.mean_of_orders(own, 1, &probes, effort.tolerance, rng)?;
                pilot.probe_variances[level] +=
                    probe_variance / errors[own].powi(2) / orders as f64;
                // An order with probes says nothing about the depths that have none.
                let is_alike =
                    |&labels: &usize| self.planner.is_probed(labels) == self.planner.is_probed(own);
                for (found, labels) in pilot.errors[level..]
                    .iter_mut()
                    .zip(depths(own).take_while(is_alike))
                {
                    found.push(errors[labels]);
                }
            }
        }
        Ok(pilot)
    }

    fn plan(&self, &depth: &usize, budget: &Budget, pilots: &[CurvePilot]) -> Plan<CurveEffort> {
        self.planner.plan(depth, budget, pilots)
    }

    fn replica(
        &self,
        &depth: &usize,
        effort: &CurveEffort,
        rng: &mut dyn Rng,
    ) -> Result<Vec<f64>, ExactError> {
        let probes = self.probes(depth, effort, rng)?;
        let mut curves = Vec::new();
        for (own, &orders) in depths(depth)
            .zip(&effort.orders)
            .filter(|level| *level.1 > 0)
        {
            curves.push((
                orders,
                self.planner.is_probed(own),
                self.mean_of_orders(own, orders, &probes, effort.tolerance, rng)?
                    .0,
            ));
        }
        let mean = |labels: usize| {
            // Orders without probes have the point to themselves, as far as they reach.
            let (mut sums, mut exact_share) = ([(0.0, 0.0); 2], 0.0f64);
            for (orders, is_probed, errors) in curves.iter().filter(|curve| labels < curve.2.len())
            {
                let own = errors.len() - 1;
                let fade = (own + 1 - labels) as f64 / (FADE * own as f64);
                let fade = if own < depth { fade.min(1.0) } else { 1.0 };
                let (sum, weight) = &mut sums[usize::from(*is_probed)];
                *sum += *orders as f64 * fade * errors[labels];
                *weight += *orders as f64 * fade;
                exact_share = exact_share.max(if *is_probed { 0.0 } else { fade });
            }
            let [exact, probed] =
                sums.map(|(sum, weight): (f64, f64)| sum / weight.max(f64::MIN_POSITIVE));
            exact_share * exact + (1.0 - exact_share) * probed
        };
        Ok((0..=depth).map(mean).collect())
    }
}
