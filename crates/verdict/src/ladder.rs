//! The simulations at one noise level and ν on graphs of several sizes, and the law of their drift.
//!
//! The law is a + b/V + c u(V), where u is the ensemble's *saturation*: the mean probability of the
//! edges that a graph has, which vanishes on an infinite tree. With bounded degrees u is a series
//! in 1/V, and the law is a parabola. With a heavy tail of degrees it holds the slower term.

use crate::ROUNDING;
use crate::axis::Axis;
use crate::least_squares::{Influences, influences};
use crate::method::Role;
use crate::results::{PanelResults, Point};
use crate::variance::Variance;

/// So many sizes give the law's three coefficients and one test of it. Where a run has added more,
/// only the largest are fitted.
pub const RUNGS: usize = 4;

/// An added size is not fitted if its ln ε or ln κ is further than this from the largest size's. The
/// series converges too slowly there to add anything.
const MOST_DRIFT: f64 = 0.5;

pub(crate) struct Ladder<'a> {
    /// From the largest size down.
    pub rungs: Vec<&'a Point>,
    /// Whether they hold the ensemble, and are at least two.
    pub is_usable: bool,
    pub axis: Axis,
    /// The constant, 1/V and what the saturation adds to that, as far as the sizes determine them.
    columns: Vec<Vec<f64>>,
}

/// The ladder at each noise level and ν, by falling noise and rising ν. A given graph has one rung.
pub(crate) fn ladders(panel: &PanelResults) -> Vec<Ladder<'_>> {
    let mut simulated: Vec<&Point> = (panel.points.iter())
        .filter(|point| point.kind().is_simulation() && point.nodes.is_some())
        .collect();
    simulated.sort_by(|a, b| {
        (b.noise.total_cmp(&a.noise))
            .then(a.nu.total_cmp(&b.nu))
            .then(b.nodes.cmp(&a.nodes))
    });
    simulated.dedup_by_key(|point| (point.noise, point.nu, point.nodes));
    let groups = simulated.chunk_by(|a, b| a.noise == b.noise && a.nu == b.nu);
    let ladder = |all| Ladder::new(all, panel);
    groups.map(ladder).collect()
}

impl<'a> Ladder<'a> {
    fn new(all: &[&'a Point], panel: &PanelResults) -> Self {
        let (mut rungs, axis) = (all.to_vec(), Axis::new(panel.observable(), all[0].nu));
        rungs.retain(|point| point.holds_ensemble());
        let is_usable = rungs.len() > 1;
        if !is_usable {
            rungs = all.to_vec();
        }
        if (all.iter()).any(|point| point.kind().role == Role::AddedSimulation) {
            let near = rungs
                .iter()
                .take_while(|rung| is_near(rung, rungs[0], axis));
            rungs.truncate(near.count().clamp(2, RUNGS));
        }
        let mut ladder = Self {
            axis,
            rungs,
            is_usable,
            columns: Vec::new(),
        };
        let rows = Vec::from_iter(ladder.rungs.iter().map(|rung| ladder.entries_of(rung)));
        let column = |k: usize| rows.iter().map(|row| row[k]).collect();
        ladder.columns = (0..rows.len().min(3)).map(column).collect();
        ladder
    }

    pub fn top(&self) -> &'a Point {
        self.rungs[0]
    }

    /// The law's columns at a size. The last is 0 at the top, as in the limit.
    pub fn entries(&self, nodes: usize, saturation: Option<f64>) -> [f64; 3] {
        let x = self.top().nodes.unwrap_or(1) as f64 / nodes as f64;
        let bend = match (saturation, self.top().saturation()) {
            (Some(own), Some(top)) => own / top - x,
            _ => x * x - x,
        };
        [1.0, x, bend]
    }

    pub fn entries_of(&self, rung: &Point) -> [f64; 3] {
        self.entries(rung.nodes.unwrap_or(1), rung.saturation())
    }

    /// The share of the saturation of the smallest graphs that the largest still have.
    pub fn saturation_left(&self) -> f64 {
        let ends = (self.top().saturation()).zip(self.rungs[self.rungs.len() - 1].saturation());
        ends.map_or(0.0, |(top, bottom)| top / bottom)
    }

    /// The variance of each rung's estimate, on the axis.
    pub fn variances(&self) -> Vec<Variance> {
        let variance = |rung: &&Point| Variance::on_axis(rung, self.axis);
        self.rungs.iter().map(variance).collect()
    }

    /// The standard error of the limit, if each rung had `factors` times its samples. It is stretched
    /// as far as few replicas raise a threshold.
    pub fn std_error(&self, factors: &[f64]) -> f64 {
        let mut variances = self.variances();
        for (variance, factor) in variances.iter_mut().zip(factors) {
            variance.value /= factor;
            variance.freedom *= factor;
        }
        self.regression(&variances)
            .variance_at(&LIMIT)
            .effective_std_error()
    }

    /// The law, fitted to values that have these `variances`.
    pub fn regression(&self, variances: &[Variance]) -> Regression {
        self.regression_on(&self.columns, variances)
    }

    /// The same without the smallest size and the last term. It needs two rungs.
    pub fn cruder_regression(&self, variances: &[Variance]) -> Regression {
        let columns = &self.columns[..self.columns.len() - 1];
        self.regression_on(columns, &variances[..variances.len() - 1])
    }

    fn regression_on(&self, columns: &[Vec<f64>], variances: &[Variance]) -> Regression {
        let whole = |(&variance, rung): (&Variance, &&Point)| {
            Variance::sum(&[variance, Variance::new(rung.size_bias(), 0)])
        };
        let variances = Vec::from_iter(variances.iter().zip(&self.rungs).map(whole));
        let weight = |variance: &Variance| 1.0 / (variance.value + ROUNDING * ROUNDING);
        let weights = Vec::from_iter(variances.iter().map(weight));
        Regression {
            influences: influences(columns, &weights),
            variances,
            weights,
        }
    }
}

fn is_near(rung: &Point, top: &Point, axis: Axis) -> bool {
    let in_error = axis.position(rung.error) - axis.position(top.error);
    let in_kappa = (rung.ln_kappa().zip(top.ln_kappa())).map_or(0.0, |(own, top)| own.0 - top.0);
    in_error.abs().max(in_kappa.abs()) <= MOST_DRIFT
}

/// The law's entries on an infinite graph.
pub(crate) const LIMIT: [f64; 3] = [1.0, 0.0, 0.0];

/// A weighted fit, apart from the values.
pub(crate) struct Regression {
    pub influences: Influences,
    pub variances: Vec<Variance>,
    pub weights: Vec<f64>,
}

impl Regression {
    /// The variance of the fit at a place with these `entries`. The weights are estimates too,
    /// which adds the factor 1 + 4 slack / freedom.
    pub fn variance_at(&self, entries: &[f64]) -> Variance {
        let shares = self.influences.shares_at(entries);
        let term = |(i, own): (usize, &Variance)| {
            own.times(shares[i].powi(2) * (1.0 + 4.0 * self.influences.slack[i] / own.freedom))
        };
        Variance::sum(&Vec::from_iter(self.variances.iter().enumerate().map(term)))
    }
}
