//! Simulation at exactly ν, where the total ν V must be whole and is not.
//!
//! Rounding would put the simulation at another ν than the infinite graph, and at a different one
//! for each size. So the error is interpolated by a parabola through three whole totals.

use crate::results::{Point, is_whole};
use gpcurves_model::{
    Budget, Cost, CurvePoint, Estimator, Noise, Nu, Plan, Problem, Replica, Sampling,
};
use rand::Rng;
use std::sync::Arc;

/// Each whole total's ν and Lagrange weight, or `None` if ν V needs no interpolation.
pub(super) fn totals(problem: &Problem, nu: Nu, nodes: usize) -> Option<[(Nu, f64); 3]> {
    let (size, total) = (nodes as f64, nu.get() * nodes as f64);
    if problem.sampling() == Sampling::Poisson || is_whole(total) {
        return None;
    }
    // The negative weight goes to the largest total, whose error is least, so the sum is positive.
    [total.floor(), total.floor() - 1.0]
        .iter()
        .find_map(|first| {
            let at = |step: f64| {
                let nu = Nu::new((first + step) / size).ok()?;
                problem.check_nu(nu).ok().map(|()| nu)
            };
            let x = total - first;
            Some([
                (at(0.0)?, (x - 1.0) * (x - 2.0) / 2.0),
                (at(1.0)?, x * (2.0 - x)),
                (at(2.0)?, x * (x - 1.0) / 2.0),
            ])
        })
}

/// A weighted sum of independent estimates at whole totals.
pub(super) struct BetweenTotals<E>(pub Arc<E>);

/// The points at whole totals, with their weights.
pub(super) struct Totals([(CurvePoint, f64); 3]);

impl Totals {
    pub fn new(totals: [(Nu, f64); 3], noises: &[Noise]) -> Self {
        Self(totals.map(|(nu, weight)| (CurvePoint::new(nu, noises), weight)))
    }

    /// Each point with its part of `budget`: a variance inversely proportional to its weight, which
    /// costs least.
    fn share(&self, budget: &Budget) -> [(&CurvePoint, Budget); 3] {
        let sum: f64 = self.0.iter().map(|(_, weight)| weight.abs()).sum();
        self.0.each_ref().map(|(point, weight)| {
            let (mut own, share) = (*budget, weight.abs() / sum);
            let samples = |samples: u64| (samples as f64 * share).ceil() as u64;
            own.precision = (budget.precision / (weight.abs() * sum).sqrt()).min(0.5);
            own.samples = budget.samples.map(samples);
            own.max_samples = budget.max_samples.map(samples);
            own.max_seconds = budget.max_seconds.map(|seconds| seconds * share);
            (point, own)
        })
    }
}

fn in_turn(costs: impl Iterator<Item = Cost>) -> Cost {
    costs.fold(Cost::default(), |all, one| Cost {
        seconds: all.seconds + one.seconds,
        bytes: all.bytes.max(one.bytes),
    })
}

/// Adds `weight` times `terms` to `sums`, which may be shorter.
fn add(sums: &mut Vec<f64>, weight: f64, terms: &[f64]) {
    sums.resize(sums.len().max(terms.len()), 0.0);
    (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += weight * term);
}

impl<E> Estimator for BetweenTotals<E>
where
    E: Estimator<Query = CurvePoint, Output = Replica, Pilot: Clone>,
{
    type Query = Totals;
    type Pilot = Vec<E::Pilot>;
    type Effort = Vec<E::Effort>;
    type Output = Replica;
    type Error = E::Error;

    const VERSION: u32 = E::VERSION;

    fn pilots(&self) -> usize {
        self.0.pilots()
    }

    fn pilot_cost(&self, totals: &Totals, budget: &Budget) -> Cost {
        let parts = totals.share(budget).into_iter();
        in_turn(parts.map(|(point, own)| self.0.pilot_cost(point, &own)))
    }

    fn pilot(
        &self,
        totals: &Totals,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Self::Pilot, E::Error> {
        let parts = totals.share(budget).into_iter();
        (parts.map(|(point, own)| self.0.pilot(point, &own, rng))).collect()
    }

    fn plan(&self, totals: &Totals, budget: &Budget, pilots: &[Self::Pilot]) -> Plan<Self::Effort> {
        let plans = |replicas: Option<usize>| {
            let plan = |(index, (point, mut own)): (usize, (&CurvePoint, Budget))| {
                own.replicas = replicas;
                let pilots = pilots.iter().filter_map(|pilot| pilot.get(index).cloned());
                self.0.plan(point, &own, &Vec::from_iter(pilots))
            };
            Vec::from_iter(totals.share(budget).into_iter().enumerate().map(plan))
        };
        // Every replica holds all three parts, so each is planned for the most that any wants.
        let wanted = plans(budget.replicas).into_iter().map(|plan| plan.replicas);
        let replicas = wanted.fold(1, usize::max);
        let plans = plans(Some(replicas));
        let samples = plans.iter().map(|plan| plan.samples).sum();
        let cost = in_turn(plans.iter().map(|plan| plan.cost));
        let efforts = plans.into_iter().map(|plan| plan.effort).collect();
        Plan::new(replicas, efforts, samples, cost)
    }

    fn replica(
        &self,
        Totals(parts): &Totals,
        efforts: &Self::Effort,
        rng: &mut dyn Rng,
    ) -> Result<Replica, E::Error> {
        let mut sum = Replica::new(vec![0.0; parts[0].0.noises.len()]);
        for ((point, weight), effort) in parts.iter().zip(efforts) {
            let mut part = self.0.replica(point, effort, rng)?;
            add(&mut sum.errors, *weight, &part.errors);
            add(&mut sum.bias, weight.abs(), &part.bias);
            add(&mut sum.rare_event, weight.abs(), &part.rare_event);
            (sum.converged.iter_mut().zip(part.converged)).for_each(|(all, own)| *all &= own);
            sum.diagnostics.append(&mut part.diagnostics);
        }
        Ok(sum.with(Point::TOTALS, parts.len() as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Ensemble, Kernel};

    fn sampled(sampling: Sampling) -> Problem {
        Problem::new(
            Ensemble::regular(3).unwrap(),
            Kernel::random_walk(1, 2.0).unwrap(),
        )
        .with_sampling(sampling)
    }

    #[test]
    fn the_weights_reproduce_a_parabola_within_the_possible_totals() {
        for nu in [0.0005, 0.3333, 0.995, 0.9991] {
            let parts = totals(&sampled(Sampling::Distinct), Nu::new(nu).unwrap(), 500).unwrap();
            for power in 0..=2 {
                let term = |(at, weight): &(Nu, f64)| weight * at.get().powi(power);
                let sum: f64 = parts.iter().map(term).sum();
                assert!((sum - nu.powi(power)).abs() < 1e-12, "{nu}: {parts:?}");
            }
            let possible = |(at, _): &(Nu, f64)| is_whole(at.get() * 500.0) && at.get() <= 1.0;
            assert!(parts.iter().all(possible));
        }
        assert_eq!(
            totals(&sampled(Sampling::Fixed), Nu::new(0.07).unwrap(), 500),
            None
        );
        assert_eq!(
            totals(&sampled(Sampling::Poisson), Nu::new(0.995).unwrap(), 500),
            None
        );
    }
}
