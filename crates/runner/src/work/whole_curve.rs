//! A curve whose every replica gives the error at all numbers of labels.

use super::grid::Grid;
use crate::analysis::Variance;
use crate::job::FurtherLabels;
use crate::results::Point;
use crate::{Error, Method, Panel};
use gpcurves_exact::labelling::CurveSimulation;
use gpcurves_model::{Noise, Nu, Observable, Replica};

/// Replicas that agree to this relative difference hold one exact value, and their rounding.
const ROUNDING: f64 = 1e-11;

/// Picks the points to report from the replicas of a [`CurveSimulation`].
pub(super) struct WholeCurve {
    labels: FurtherLabels,
    depth: usize,
    noise: Noise,
    precision: f64,
}

impl WholeCurve {
    /// The whole curve of `panel` and its solver, if it has one.
    pub fn of(panel: &Panel, memory: f64) -> Option<(CurveSimulation, Self)> {
        let (labels, noise) = (panel.further.as_ref()?, panel.noises[0]);
        let curve = Self {
            depth: labels.depth()?,
            labels: labels.clone(),
            noise,
            precision: panel.simulation.precision,
        };
        let kernel = panel.problem.kernel();
        let simulation = CurveSimulation::new(&labels.labelling, kernel, noise, memory)?;
        Some((simulation, curve))
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The points at these numbers of labels, and the replicas' values there.
    fn select(&self, labels: &[usize], curves: &[Vec<f64>]) -> Result<(Grid, Vec<Replica>), Error> {
        if curves.iter().any(|curve| curve.len() != self.depth + 1) {
            return Err(Error::failed("a replica has the wrong number of values"));
        }
        let nodes = self.labels.labelling.counts().len();
        let cell =
            |&labels: &usize| Ok((Method::Simulation, Nu::new(labels as f64 / nodes as f64)?));
        let grid = Grid {
            cells: labels.iter().map(cell).collect::<Result<_, Error>>()?,
            noises: vec![self.noise],
            nodes: Some(nodes),
            observable: Observable::Error,
            precision: self.precision,
        };
        let value = |curve: &[f64], at: usize| match curves[0][at] {
            first if (curve[at] - first).abs() <= ROUNDING * first => first,
            _ => curve[at],
        };
        let replica = |curve: &Vec<f64>| {
            Replica::new(labels.iter().map(|&at| value(curve, at)).collect())
                .with(Point::SHARED, 1.0)
        };
        Ok((grid, curves.iter().map(replica).collect()))
    }

    fn points(
        &self,
        labels: &[usize],
        samples: u64,
        curves: &[Vec<f64>],
    ) -> Result<Vec<Point>, Error> {
        let (grid, replicas) = self.select(labels, curves)?;
        grid.points(samples, &replicas)
    }

    /// The numbers of labels on either side of where the curve, moved by `shift` times its 95% margin,
    /// falls to `target`. The curve falls, so bisection finds them.
    fn crossing(&self, target: f64, shift: f64, curves: &[Vec<f64>]) -> Result<Vec<usize>, Error> {
        let is_reached = |labels: usize| -> Result<bool, Error> {
            let point = &self.points(&[labels], 0, curves)?[0];
            Ok(point.error + shift * Variance::of(point).limit(0.025) <= target)
        };
        let (mut low, mut high) = (0, self.depth);
        if is_reached(low)? || !is_reached(high)? {
            return Ok(Vec::new());
        }
        while high > low + 1 {
            let middle = low.midpoint(high);
            *(if is_reached(middle)? {
                &mut high
            } else {
                &mut low
            }) = middle;
        }
        Ok([low, high]
            .into_iter()
            .filter(|&labels| labels > 0)
            .collect())
    }

    /// As for [`Grid::shortfall`].
    pub fn shortfall(&self, curves: &[Vec<f64>]) -> Result<Option<f64>, Error> {
        let (grid, replicas) = self.select(&self.labels.on_curve, curves)?;
        grid.shortfall(&replicas)
    }

    /// The points that were asked for, and those around each target.
    pub fn reduce(&self, samples: u64, curves: &[Vec<f64>]) -> Result<Vec<Point>, Error> {
        let mut labels = self.labels.on_curve.clone();
        for &target in &self.labels.targets {
            for shift in [-1.0, 0.0, 1.0] {
                labels.extend(self.crossing(target, shift, curves)?);
            }
        }
        labels.sort_unstable();
        labels.dedup();
        self.points(&labels, samples, curves)
    }
}
