//! The points that one task estimates, and their reduction from replicas.

use crate::results::Point;
use crate::{Error, Method};
use gpcurves_model::{Noise, Nu, Observable, Replica};

/// The meaning of a replica's values: for each method and ν in turn, every noise level.
#[derive(Clone)]
pub(super) struct Grid {
    pub cells: Vec<(Method, Nu)>,
    pub noises: Vec<Noise>,
    pub nodes: Option<usize>,
    pub observable: Observable,
    pub precision: f64,
}

impl Grid {
    fn check(&self, replica: &Replica) -> Result<(), Error> {
        let length = self.cells.len() * self.noises.len();
        if replica.errors.len() != length || replica.converged.len() != length {
            return Err(Error::failed("a replica has the wrong number of values"));
        }
        Ok(())
    }

    /// The points, from one or more replicas of `samples` samples each.
    pub fn points(&self, samples: u64, replicas: &[Replica]) -> Result<Vec<Point>, Error> {
        replicas.iter().try_for_each(|one| self.check(one))?;
        let mut points = Vec::new();
        for &(method, nu) in &self.cells {
            for noise in &self.noises {
                let mut point = Point::given(method.name(), noise.get(), nu.get(), 0.0, 0.0);
                (point.nodes, point.precision) = (self.nodes, Some(self.precision));
                points.push(point.reduced(self.observable, samples, replicas, points.len()));
            }
        }
        Ok(points)
    }

    /// The largest ratio of a standard error to the one asked for, if any point misses that.
    pub fn shortfall(&self, replicas: &[Replica]) -> Result<Option<f64>, Error> {
        let points = self.points(0, replicas)?.into_iter();
        let allowed =
            |point: &Point| self.precision * self.observable.scale_at(point.nu, point.error);
        let ratio = |point: Point| point.std_error / allowed(&point);
        let ratios = points.filter(Point::is_converged).map(ratio);
        Ok(ratios.filter(|&ratio| ratio > 1.0).reduce(f64::max))
    }
}
