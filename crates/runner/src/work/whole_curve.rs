//! A curve whose every replica gives the error at all numbers of labels.

use super::grid::Grid;
use crate::job::FurtherLabels;
use crate::results::Point;
use crate::{Error, Method, Panel};
use gpcurves_exact::labelling::CurveSimulation;
use gpcurves_model::crossing::Curve;
use gpcurves_model::{Noise, Nu, Observable, Replica};
use gpcurves_verdict::targets::knot;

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

    /// The numbers of labels on either side of where the curve, and each edge of its 95% band, falls to
    /// each target.
    fn around_targets(&self, curves: &[Vec<f64>]) -> Result<Vec<usize>, Error> {
        let points = self.points(&Vec::from_iter(0..=self.depth), 0, curves)?;
        let knots = points
            .iter()
            .zip(0..)
            .map(|(point, labels)| knot(point, f64::from(labels)));
        let curve = Curve::new(knots).of_whole_places();
        let places = |&target: &f64| {
            let found = curve.crossing(target);
            // A range starts at the last point if even the band's lower edge stays above the target.
            let low = Some(found.low).filter(|&low| low < self.depth as f64);
            [found.place, low, found.high].into_iter().flatten()
        };
        let reached = self
            .labels
            .targets
            .iter()
            .flat_map(places)
            .map(|place| place as usize);
        let pairs = reached.flat_map(|labels| [labels.saturating_sub(1), labels]);
        Ok(pairs.filter(|&labels| labels > 0).collect())
    }

    /// As for [`Grid::shortfall`].
    pub fn shortfall(&self, curves: &[Vec<f64>]) -> Result<Option<f64>, Error> {
        let (grid, replicas) = self.select(&self.labels.on_curve, curves)?;
        grid.shortfall(&replicas)
    }

    /// The points that were asked for, and those around each target.
    pub fn reduce(&self, samples: u64, curves: &[Vec<f64>]) -> Result<Vec<Point>, Error> {
        let mut labels = self.labels.on_curve.clone();
        labels.extend(self.around_targets(curves)?);
        labels.sort_unstable();
        labels.dedup();
        self.points(&labels, samples, curves)
    }
}
