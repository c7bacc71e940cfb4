//! How many orders of each depth a whole curve takes, how many probes, and what they cost.

use super::Labelling;
use super::hubs::find_hubs;
use super::hypergeometric::Hypergeometric;
use super::order::order_seconds;
use super::probes::GROUPS;
use crate::posterior::MAX_AUTO_DENSE;
use crate::posterior::components;
use gpcurves_model::{Budget, Cost, Plan, Sample};
use serde::{Deserialize, Serialize};
use std::f64::consts::FRAC_1_SQRT_2;

/// The most candidates. A replica holds a number for each.
const MOST_CANDIDATES: usize = 4 * MAX_AUTO_DENSE;
/// Besides the priors, this many matrices of the largest one's size are held while diagonalising.
const WORK_MATRICES: f64 = 4.0;
/// Pilots leave out this many of the largest depths, which reach down to half of the full one.
const UNPILOTED: usize = 2;
/// A pilot has at most this many orders of one depth, and this many probes.
const PILOT_ORDERS: usize = 8;
const PILOT_PROBES: usize = 2;
/// Each depth may take this long in a replica, or this share of one full order, even where the
/// precision does not call for it. On most graphs every candidate is then labelled at small depths.
const SPARE_SECONDS: f64 = 5e-5;
const SPARE_SHARE: f64 = 0.005;
/// A component's variances are summed exactly while that takes at most this many operations, or
/// while it has at most this many nodes, and otherwise through probes.
const EXACT_FLOPS: f64 = 3e6;
const EXACT_NODES: usize = 600;
/// A probe reads each entry of the covariance once, and adds it to its group.
const PROBE_ENTRY_SECONDS: f64 = 6e-10;
/// The probes' largest share of the variance that a plan allows.
const PROBE_SHARE: f64 = 0.5;
/// More probes than this would cost as much as the nodes themselves.
const MOST_PROBES: usize = 16;
/// Rounding may take this share of the requested precision, as verdicts allow for any solver. Pilots
/// only size the run, and need no more than three digits.
const ROUNDING_SHARE: f64 = 0.05;
const PILOT_TOLERANCE: f64 = 1e-3;

/// What a pilot of a whole curve has seen, for each depth in turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CurvePilot {
    /// The error there, in every order of the same kind that reaches it.
    pub(super) errors: Vec<Vec<f64>>,
    /// The relative variance that a single probe adds.
    pub(super) probe_variances: Vec<f64>,
}

/// The sizes of one replica of a whole curve.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CurveEffort {
    /// For each depth in turn.
    pub(super) orders: Vec<usize>,
    pub(super) probes: usize,
    /// The relative rounding that an order with probes may have.
    pub(super) tolerance: f64,
}

/// A component's nodes, its open candidates, and the hubs among those.
struct Size {
    nodes: usize,
    open: usize,
    hubs: usize,
}

pub(super) struct Planner {
    sizes: Vec<Size>,
    pub candidates: usize,
}

/// `depth`, and so on down to 1 in steps of √2. Each step cuts the work by a factor of nearly three.
pub(super) fn depths(depth: usize) -> impl Iterator<Item = usize> {
    let next = |depth: usize| (depth as f64 * FRAC_1_SQRT_2).round() as usize;
    std::iter::successors(Some(depth), move |&depth| (depth > 1).then(|| next(depth)))
}

impl Planner {
    /// It is `None` unless every component suits the dense solver within `memory` bytes.
    pub fn new(labelling: &Labelling, memory: f64) -> Option<Self> {
        let Labelling { graph, open, .. } = labelling;
        let size = |nodes: &Vec<u32>| Size {
            nodes: nodes.len(),
            open: nodes.iter().filter(|&&node| open[node as usize]).count(),
            hubs: find_hubs(graph, nodes, open).len(),
        };
        let planner = Self {
            sizes: components(graph, None).iter().map(size).collect(),
            candidates: labelling.open().count(),
        };
        let largest = planner.largest();
        let fits =
            planner.shared_bytes() + WORK_MATRICES * 8.0 * (largest as f64).powi(2) <= memory;
        (fits && largest <= MAX_AUTO_DENSE && planner.candidates <= MOST_CANDIDATES)
            .then_some(planner)
    }

    fn largest(&self) -> usize {
        self.sizes.iter().map(|size| size.nodes).max().unwrap_or(0)
    }

    fn shared_bytes(&self) -> f64 {
        self.sizes
            .iter()
            .map(|size| 8.0 * (size.nodes as f64).powi(2))
            .sum()
    }

    /// The most labels that a component with `open` candidates gets among `depth`.
    pub fn own_depth(&self, open: usize, depth: usize) -> usize {
        Hypergeometric::new(self.candidates, open, depth).most()
    }

    /// Whether a component's variances are summed through probes in an order of `depth` labels.
    pub fn needs_probes(&self, nodes: usize, open: usize, depth: usize) -> bool {
        nodes > EXACT_NODES
            && nodes as f64 * (self.own_depth(open, depth) as f64).powi(2) > EXACT_FLOPS
    }

    /// Whether any component's are.
    pub fn is_probed(&self, depth: usize) -> bool {
        self.sizes
            .iter()
            .any(|size| self.needs_probes(size.nodes, size.open, depth))
    }

    fn order_seconds(&self, depth: usize, probes: usize) -> f64 {
        let seconds = |&Size { nodes, open, hubs }: &Size| {
            let is_probed = self.needs_probes(nodes, open, depth);
            let rows = if is_probed { probes * GROUPS } else { nodes };
            // Most orders with probes can be in single precision.
            order_seconds(rows, hubs, self.own_depth(open, depth), is_probed)
        };
        self.sizes.iter().map(seconds).sum()
    }

    /// The cost of one replica.
    pub fn cost(&self, depth: usize, effort: &CurveEffort) -> Cost {
        let seconds = |(depth, &orders): (usize, &usize)| {
            orders as f64 * self.order_seconds(depth, effort.probes)
        };
        let probed = self
            .sizes
            .iter()
            .filter(|size| self.needs_probes(size.nodes, size.open, depth));
        let probe_entries: f64 = probed.map(|size| (size.nodes as f64).powi(2)).sum();
        let largest = self.largest();
        Cost {
            seconds: depths(depth).zip(&effort.orders).map(seconds).sum::<f64>()
                + PROBE_ENTRY_SECONDS * probe_entries * effort.probes as f64,
            bytes: self.shared_bytes() + 2.0 * 8.0 * (largest * depth.min(largest)) as f64,
        }
    }

    /// One order of half the depth, two of a quarter, and so on.
    pub fn pilot(depth: usize) -> CurveEffort {
        let orders = |level: usize| match level.checked_sub(UNPILOTED) {
            Some(steps) if steps % 2 == 0 => (1 << (steps / 2)).min(PILOT_ORDERS),
            _ => 0,
        };
        CurveEffort {
            orders: (0..depths(depth).count()).map(orders).collect(),
            probes: PILOT_PROBES,
            tolerance: PILOT_TOLERANCE,
        }
    }

    pub fn plan(&self, depth: usize, budget: &Budget, pilots: &[CurvePilot]) -> Plan<CurveEffort> {
        let full = self.order_seconds(depth, PILOT_PROBES);
        let probe_variance = |level: usize| {
            let variances = pilots
                .iter()
                .filter_map(|pilot| pilot.probe_variances.get(level));
            variances.sum::<f64>() / pilots.len().max(1) as f64
        };
        let worst = (0..depths(depth).count())
            .map(probe_variance)
            .fold(0.0, f64::max);
        // The relative variance of one order, apart from its probes. Each pilot has probes of its own.
        let measured = |level: usize| {
            let samples = pilots.iter().filter_map(|pilot| pilot.errors.get(level));
            let samples: Vec<f64> = samples.flatten().copied().collect();
            let mean = samples.iter().sum::<f64>() / samples.len() as f64;
            let squares: f64 = samples
                .iter()
                .map(|error| (error / mean - 1.0).powi(2))
                .sum();
            squares / (samples.len().max(2) - 1) as f64
                - probe_variance(level) / PILOT_PROBES as f64
        };
        // Beyond the pilots, it falls with the number of candidates that are left.
        let left = |level: usize| (self.candidates - depths(depth).nth(level).unwrap_or(0)) as f64;
        let variance = |level: usize| match level {
            ..UNPILOTED => measured(UNPILOTED) * left(level) / left(UNPILOTED),
            _ => measured(level),
        };
        let size = budget.size(&Sample::new(variance(0).max(variance(1)), full));
        let allowed = size.variance;
        let probes = ((worst / (PROBE_SHARE * allowed)).ceil() as usize).clamp(1, MOST_PROBES);
        let spare = SPARE_SECONDS.max(SPARE_SHARE * full);
        let (mut orders, mut deeper) = (Vec::new(), [0usize; 2]);
        for (level, own) in depths(depth).enumerate() {
            let is_probed = self.is_probed(own);
            let of_probes = (worst / probes as f64).min(PROBE_SHARE * allowed);
            let allowed = allowed - if is_probed { of_probes } else { 0.0 };
            let needed = (variance(level).max(variance(level + 1)) / allowed).ceil() as usize;
            let affordable = (spare / self.order_seconds(own, probes)) as usize;
            // Deeper orders count towards this depth, if they are of the same kind.
            let deeper = &mut deeper[usize::from(is_probed)];
            orders.push(needed.max(1).saturating_sub(*deeper).max(affordable));
            *deeper = deeper.saturating_add(orders[level]);
        }
        let (samples, effort) = (
            deeper[0].saturating_add(deeper[1]),
            CurveEffort {
                orders,
                probes,
                tolerance: ROUNDING_SHARE * budget.precision,
            },
        );
        let cost = self.cost(depth, &effort);
        Plan::new(size.replicas, effort, samples as u64, cost)
    }
}
