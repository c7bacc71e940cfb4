//! Simulation at exactly ν, where the total ν V must be whole and is not.
//!
//! Rounding would put the simulation at another ν than the infinite graph, and at a different one
//! for each size. So the error is interpolated by a parabola through three whole totals.

use super::Experiment;
use super::curve::CurvePoint;
use crate::Error;
use crate::results::{PanelResults, Point, is_whole};
use gpcurves_model::{Budget, Cost, Estimator, Nu, Plan, Replica, Sampling};
use rand::Rng;

/// Each whole total's ν and Lagrange weight, or `None` if ν V needs no interpolation.
pub(super) fn totals(sampling: Sampling, nu: Nu, nodes: usize) -> Option<[(Nu, f64); 3]> {
    let (size, total) = (nodes as f64, nu.get() * nodes as f64);
    if sampling == Sampling::Poisson || is_whole(total) {
        return None;
    }
    // The negative weight goes to the largest total, whose error is least, so the sum is positive.
    [total.floor(), total.floor() - 1.0]
        .iter()
        .find_map(|first| {
            let at = |step: f64| {
                let nu = Nu::new((first + step) / size).ok()?;
                sampling.check(nu).ok().map(|()| nu)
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
pub(super) struct BetweenTotals<E> {
    /// The point that is reported.
    point: CurvePoint<E>,
    parts: Vec<(CurvePoint<E>, f64)>,
}

impl<E> BetweenTotals<E> {
    /// Each total gets a variance inversely proportional to its weight, which costs least.
    pub fn new(point: CurvePoint<E>, totals: [(Nu, f64); 3]) -> Self {
        let sum: f64 = totals.iter().map(|(_, weight)| weight.abs()).sum();
        let part = |(nu, weight): (Nu, f64)| {
            let share = |samples: u64| (samples as f64 * weight.abs() / sum).ceil() as u64;
            let own = |mut budget: Budget| {
                budget.precision = (budget.precision / (weight.abs() * sum).sqrt()).min(0.5);
                budget.samples = budget.samples.map(share);
                budget.max_samples = budget.max_samples.map(share);
                budget
            };
            let part = CurvePoint {
                estimator: point.estimator.clone(),
                nu,
                budget: own(point.budget),
                wish: point.wish.map(own),
                grid: point.grid.clone(),
            };
            (part, weight)
        };
        let parts = totals.map(part).into();
        Self { point, parts }
    }
}

fn in_turn(costs: impl Iterator<Item = Cost>) -> Cost {
    costs.fold(Cost::default(), |all, one| Cost {
        seconds: all.seconds + one.seconds,
        bytes: all.bytes.max(one.bytes),
    })
}

impl<E: Estimator<Pilot: Clone, Error: Into<Error>> + Send> Experiment for BetweenTotals<E> {
    type Pilot = Vec<E::Pilot>;
    type Effort = Vec<E::Effort>;
    type Replica = Replica;

    fn pilots(&self) -> usize {
        self.point.pilots()
    }

    fn first_cost(&self) -> Cost {
        in_turn(self.parts.iter().map(|(part, _)| part.first_cost()))
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<Self::Pilot, Error> {
        self.parts.iter().map(|(part, _)| part.pilot(rng)).collect()
    }

    fn plan(&self, pilots: &[Self::Pilot]) -> Plan<Self::Effort> {
        let plan = |(index, (part, _)): (usize, &(CurvePoint<E>, f64))| {
            let own = pilots.iter().filter_map(|pilot| pilot.get(index).cloned());
            part.plan(&own.collect::<Vec<_>>())
        };
        let plans: Vec<_> = self.parts.iter().enumerate().map(plan).collect();
        let replicas = plans.iter().map(|plan| plan.replicas).fold(1, usize::max);
        let samples = plans.iter().map(|plan| plan.samples).sum();
        let cost = in_turn(plans.iter().map(|plan| plan.cost));
        let efforts = plans.into_iter().map(|plan| plan.effort).collect();
        Plan::new(replicas, efforts, samples, cost)
    }

    fn replica(&self, efforts: &Self::Effort, rng: &mut dyn Rng) -> Result<Replica, Error> {
        let mut sum = Replica::new(vec![0.0; self.point.grid.noises.len()]);
        for ((part, weight), effort) in self.parts.iter().zip(efforts) {
            let mut replica = part.replica(effort, rng)?;
            for (level, error) in replica.errors.iter().enumerate() {
                sum.errors[level] += weight * error;
                sum.converged[level] &= replica.converged[level];
            }
            sum.from_hubs
                .resize(replica.from_hubs.len().max(sum.from_hubs.len()), 0.0);
            for (total, part) in sum.from_hubs.iter_mut().zip(&replica.from_hubs) {
                *total += weight * part;
            }
            sum.diagnostics.append(&mut replica.diagnostics);
        }
        Ok(sum.with(Point::TOTALS, self.parts.len() as f64))
    }

    fn shortfall(&self, samples: u64, replicas: &[Replica]) -> Result<Option<f64>, Error> {
        self.point.shortfall(samples, replicas)
    }

    fn reduce(&self, samples: u64, all: &[Replica], panel: &mut PanelResults) -> Result<(), Error> {
        self.point.reduce(samples, all, panel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_reproduce_a_parabola_within_the_possible_totals() {
        for nu in [0.0005, 0.3333, 0.995, 0.9991] {
            let parts = totals(Sampling::Distinct, Nu::new(nu).unwrap(), 500).unwrap();
            for power in 0..=2 {
                let term = |(at, weight): &(Nu, f64)| weight * at.get().powi(power);
                let sum: f64 = parts.iter().map(term).sum();
                assert!((sum - nu.powi(power)).abs() < 1e-12, "{nu}: {parts:?}");
            }
            let possible = |(at, _): &(Nu, f64)| is_whole(at.get() * 500.0) && at.get() <= 1.0;
            assert!(parts.iter().all(possible));
        }
        assert_eq!(totals(Sampling::Fixed, Nu::new(0.07).unwrap(), 500), None);
        assert_eq!(
            totals(Sampling::Poisson, Nu::new(0.995).unwrap(), 500),
            None
        );
    }
}
