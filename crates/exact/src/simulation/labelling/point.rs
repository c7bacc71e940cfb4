//! One point of the curve, by whichever solver suits, for graphs too large for whole curves.

use super::Labelling;
use super::hubs::find_hubs;
use super::hypergeometric::Hypergeometric;
use crate::ExactError;
use crate::posterior::Solver;
use crate::posterior::{Domain, GraphPrior};
use gpcurves_model::{Budget, Cost, CurvePoint, Estimator, Kernel, Nu, Plan, Replica, Sample};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use std::sync::{Arc, OnceLock};

/// On a large graph one data set is precise, so there is no pilot. A shortfall adds replicas.
const FEWEST_DATA_SETS: f64 = 8.0;
/// Conjugate gradients and an estimate of κ may each bias the error by this share of the precision.
const BIAS_SHARE: f64 = 0.02;

/// The error after round(ν V) further labels. Each replica is one data set, or two if there are hubs.
pub struct PointSimulation {
    labelling: Arc<Labelling>,
    kernel: Kernel,
    solver: Solver,
    memory: f64,
    /// The open candidates.
    hubs: Vec<usize>,
    others: Vec<usize>,
    cost: Cost,
    is_sampled: bool,
    /// The prior of all replicas, or `None` if each must estimate its own κ.
    shared: OnceLock<Result<Option<GraphPrior>, ExactError>>,
}

impl PointSimulation {
    /// Chooses the solver.
    ///
    /// # Errors
    /// If the solver cannot handle the kernel within `memory` bytes.
    pub fn new(
        labelling: &Arc<Labelling>,
        kernel: &Kernel,
        solver: Solver,
        memory: f64,
    ) -> Result<Self, ExactError> {
        let domain = Domain::new(&labelling.graph, solver)?.with_memory(memory);
        let nodes: Vec<u32> = (0..labelling.counts.len() as u32).collect();
        let hubs = find_hubs(&labelling.graph, &nodes, &labelling.open);
        Ok(Self {
            labelling: labelling.clone(),
            kernel: *kernel,
            solver,
            memory,
            others: labelling
                .open()
                .filter(|node| !hubs.contains(node))
                .collect(),
            hubs,
            cost: domain.sample_cost(kernel)?,
            is_sampled: domain.solver(kernel)? == Solver::Iterative,
            shared: OnceLock::new(),
        })
    }

    fn prior(&self, kappa_variance: f64, rng: &mut dyn Rng) -> Result<GraphPrior, ExactError> {
        let domain = Domain::new(&self.labelling.graph, self.solver)?.with_memory(self.memory);
        domain
            .on_one_thread()
            .prior_to(&self.kernel, kappa_variance, rng)
    }

    fn labels(&self, nu: Nu) -> usize {
        nu.total(self.labelling.counts.len())
            .min(self.hubs.len() + self.others.len())
    }

    /// Data sets with their exact weights: one with no hub labelled, and one with some.
    fn data_sets(&self, labels: usize, rng: &mut dyn Rng) -> Vec<(f64, Vec<u32>)> {
        let law = Hypergeometric::new(self.hubs.len() + self.others.len(), self.hubs.len(), labels);
        let numbers: Vec<(usize, f64)> = (law.least..).zip(law.chances).collect();
        let (none, some) = numbers.split_at(usize::from(law.least == 0));
        let data_set = |stratum: &[(usize, f64)]| {
            let weight: f64 = stratum.iter().map(|number| number.1).sum();
            let mut left = weight * rng.random::<f64>();
            let drawn = stratum.iter().find(|number| {
                left -= number.1;
                left < 0.0
            });
            let at_hubs = drawn.or(stratum.last())?.0;
            let mut counts = self.labelling.counts.clone();
            for (nodes, count) in [(&self.hubs, at_hubs), (&self.others, labels - at_hubs)] {
                nodes.sample(rng, count).for_each(|&node| counts[node] = 1);
            }
            Some((weight, counts))
        };
        [none, some].into_iter().filter_map(data_set).collect()
    }
}

impl Estimator for PointSimulation {
    type Query = CurvePoint;
    type Pilot = ();
    /// The requested precision.
    type Effort = f64;
    type Output = Replica;
    type Error = ExactError;

    const VERSION: u32 = 1;

    fn pilots(&self) -> usize {
        0
    }

    fn pilot(&self, _: &CurvePoint, _: &Budget, _: &mut dyn Rng) -> Result<(), ExactError> {
        Ok(())
    }

    fn plan(&self, point: &CurvePoint, budget: &Budget, _: &[()]) -> Plan<f64> {
        let is_certain = [0, self.hubs.len() + self.others.len()].contains(&self.labels(point.nu));
        let sample = Sample {
            fewest_batches: FEWEST_DATA_SETS,
            ..Sample::new(0.0, self.cost.seconds)
        };
        let replicas = match is_certain && !self.is_sampled {
            true => 1,
            false => budget.size(&sample).replicas,
        };
        Plan::new(replicas, budget.precision, 1, self.cost)
    }

    fn replica(
        &self,
        point: &CurvePoint,
        precision: &f64,
        rng: &mut dyn Rng,
    ) -> Result<Replica, ExactError> {
        let build = || {
            let prior = self.prior(f64::INFINITY, &mut ChaCha8Rng::seed_from_u64(0))?;
            Ok(prior.kappa_variance.is_none().then_some(prior))
        };
        let (own, bias) = (&mut None, BIAS_SHARE * precision);
        let prior = match self
            .shared
            .get_or_init(build)
            .as_ref()
            .map_err(ExactError::clone)?
        {
            Some(shared) => shared,
            None => own.insert(self.prior(bias, rng)?),
        };
        let mut replica = Replica::new(vec![0.0; point.noises.len()]);
        for (weight, counts) in self.data_sets(self.labels(point.nu), rng) {
            for (level, &noise) in point.noises.iter().enumerate() {
                let (error, converged) = prior.given(&counts, noise)?.mean_variance(bias, rng)?;
                replica.errors[level] += weight * error;
                replica.converged[level] &= converged;
            }
        }
        Ok(replica)
    }

    fn pilot_cost(&self, _: &CurvePoint, _: &Budget) -> Cost {
        self.cost
    }
}
