//! A curve whose every replica gives the error at all numbers of labels.

use super::Experiment;
use super::grid::Grid;
use crate::analysis::Variance;
use crate::job::FurtherLabels;
use crate::results::{PanelResults, Point};
use crate::{Error, Method, Panel};
use gpcurves_exact::labelling::{CurveEffort, CurvePilot, CurveSimulation};
use gpcurves_model::{Cost, Noise, Nu, Observable, Plan, Replica};
use rand::Rng;

/// Replicas that agree to this relative difference hold one exact value, and their rounding.
const ROUNDING: f64 = 1e-11;

pub(super) struct WholeCurve {
    simulation: CurveSimulation,
    labels: FurtherLabels,
    depth: usize,
    noise: Noise,
    precision: f64,
}

impl WholeCurve {
    /// The whole curve of `panel`, if it has one.
    pub fn of(panel: &Panel, memory: f64) -> Option<Self> {
        let (labels, noise) = (panel.further.as_ref()?, panel.noises[0]);
        Some(Self {
            depth: labels.depth()?,
            simulation: CurveSimulation::new(
                &labels.labelling,
                panel.problem.kernel(),
                noise,
                memory,
            )?,
            labels: labels.clone(),
            noise,
            precision: panel.simulation.precision,
        })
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
            is_added: false,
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
}

impl Experiment for WholeCurve {
    type Pilot = CurvePilot;
    type Effort = CurveEffort;
    type Replica = Vec<f64>;

    fn pilots(&self) -> usize {
        CurveSimulation::PILOTS
    }

    fn first_cost(&self) -> Cost {
        self.simulation.pilot_cost(self.depth)
    }

    fn pilot(&self, rng: &mut dyn Rng) -> Result<Self::Pilot, Error> {
        Ok(self.simulation.pilot(self.depth, rng)?)
    }

    fn plan(&self, pilots: &[Self::Pilot]) -> Plan<CurveEffort> {
        self.simulation.plan(self.depth, self.precision, pilots)
    }

    fn replica(&self, effort: &CurveEffort, rng: &mut dyn Rng) -> Result<Vec<f64>, Error> {
        Ok(self.simulation.replica(self.depth, effort, rng)?)
    }

    fn shortfall(&self, _: u64, curves: &[Vec<f64>]) -> Result<Option<f64>, Error> {
        let (grid, replicas) = self.select(&self.labels.on_curve, curves)?;
        grid.shortfall(&replicas)
    }

    fn reduce(
        &self,
        samples: u64,
        curves: &[Vec<f64>],
        panel: &mut PanelResults,
    ) -> Result<(), Error> {
        let mut labels = self.labels.on_curve.clone();
        for &target in &self.labels.targets {
            for shift in [-1.0, 0.0, 1.0] {
                labels.extend(self.crossing(target, shift, curves)?);
            }
        }
        labels.sort_unstable();
        labels.dedup();
        panel.points.extend(self.points(&labels, samples, curves)?);
        Ok(())
    }
}
