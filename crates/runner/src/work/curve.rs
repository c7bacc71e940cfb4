//! One point of a learning curve, by any [`Estimator`].

use super::{Sizing, Work, from_text, from_texts, to_text};
use crate::results::{PanelResults, Point, Status};
use crate::{Error, Method};
use gpcurves_model::{Budget, Cost, Estimator, Noise, Nu, Plan, Replica};
use rand::Rng;
use std::sync::Arc;

/// One ν, at every noise level.
pub(super) struct CurvePoint<E> {
    pub(super) estimator: Arc<E>,
    pub(super) method: Method,
    pub(super) nodes: Option<usize>,
    pub(super) nu: Nu,
    pub(super) noises: Vec<Noise>,
    pub(super) budget: Budget,
}

impl<E> CurvePoint<E> {
    fn points(&self, samples: u64, replicas: &[&str]) -> Result<Vec<Point>, Error> {
        let replicas: Vec<Replica> = from_texts(replicas)?;
        replicas
            .iter()
            .try_for_each(|replica| check(replica, self.noises.len()))?;
        let (method, precision) = (self.method.name(), self.budget.precision);
        Ok(Point::from_replicas(
            method,
            self.nodes,
            self.nu,
            &self.noises,
            precision,
            samples,
            &replicas,
        ))
    }
}

impl<E: Estimator<Error: Into<Error>> + Send> Work for CurvePoint<E> {
    fn pilots(&self) -> usize {
        self.estimator.pilots(&self.budget)
    }

    fn first_cost(&self) -> Cost {
        self.estimator
            .pilot_cost(self.nu, &self.noises, &self.budget)
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<String, Error> {
        let pilot = self
            .estimator
            .pilot(self.nu, &self.noises, &self.budget, rng);
        let text = to_text(&pilot.map_err(Into::into)?)?;
        from_text::<E::Pilot>(&text).map(|_| text)
    }

    fn size(&self, pilots: &[&str]) -> Result<Sizing, Error> {
        let plan = self
            .estimator
            .plan(self.nu, &self.noises, &self.budget, &from_texts(pilots)?);
        Ok(Plan::new(
            plan.replicas,
            to_text(&plan.effort)?,
            plan.samples,
            plan.cost,
        ))
    }

    fn replica(&self, effort: &str, rng: &mut dyn Rng) -> Result<String, Error> {
        let replica = self
            .estimator
            .replica(self.nu, &self.noises, &from_text(effort)?, rng);
        let mut replica = replica.map_err(Into::into)?;
        check(&replica, self.noises.len())?;
        replica.diagnostics.retain(|_, value| value.is_finite());
        to_text(&replica)
    }

    fn shortfall(&self, replicas: &[&str]) -> Result<Option<f64>, Error> {
        let Budget {
            replicas: None,
            samples: None,
            max_samples: None,
            ..
        } = self.budget
        else {
            return Ok(None);
        };
        Ok(worst_shortfall(&self.points(0, replicas)?))
    }

    fn reduce(
        &self,
        sizing: &Sizing,
        replicas: &[&str],
        panel: &mut PanelResults,
    ) -> Result<(), Error> {
        panel.points.extend(self.points(sizing.samples, replicas)?);
        Ok(())
    }
}

/// Checks that a replica has `length` finite errors.
pub(super) fn check(replica: &Replica, length: usize) -> Result<(), Error> {
    if replica.errors.len() != length || replica.converged.len() != length {
        return Err(Error::failed("a replica has the wrong number of values"));
    }
    match replica.errors.iter().find(|error| !error.is_finite()) {
        Some(error) => Err(Error::failed(format!(
            "the numerics broke down and gave an error of {error}"
        ))),
        None => Ok(()),
    }
}

/// The largest ratio of a standard error to the one asked for, among the points that miss theirs.
pub(super) fn worst_shortfall(points: &[Point]) -> Option<f64> {
    (points
        .iter()
        .filter(|point| point.status == Status::Imprecise))
    .filter_map(|point| Some(point.std_error / (point.precision? * point.error.abs())))
    .reduce(f64::max)
}
