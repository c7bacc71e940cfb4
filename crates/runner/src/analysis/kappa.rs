//! Whether the simulated graphs are large enough for the kernel's range.
//!
//! κ, the mean prior variance before normalisation, counts the walks that return to their start.
//! It leaves the infinite graph's value once those walks are long enough to go round loops.

use crate::results::{Curve, PanelResults, Point, method};

/// Methods whose κ is the ensemble's, best first. `cavity-degrees` describes another ensemble.
const YARDSTICKS: [&str; 5] = [
    method::CAVITY,
    method::CAVITY_CLOSURE,
    method::EIGENVALUE,
    method::LOWER_BOUND,
    method::UPPER_APPROXIMATION,
];

/// Beyond this gap in ln κ, the simulation says nothing about the infinite graph.
const FAR: f64 = 0.1;
/// Below this gap, the margin is taken to cover the graph's finite size.
const NEAR: f64 = 0.025;
/// In between, ε may move by this many times the gap.
const LEVERAGE: f64 = 5.0;

/// ln κ of the simulated graphs minus that of the infinite graph.
#[derive(Clone, Copy, Debug)]
pub(super) struct KappaGap(f64);

impl KappaGap {
    /// The gap, if the panel has a κ for the infinite graph and `simulation` is clearly off it.
    pub fn find(panel: &PanelResults, simulation: &Curve) -> Option<Self> {
        if panel.on_given_graph {
            return None;
        }
        let (ensemble, ensemble_error) = YARDSTICKS
            .iter()
            .find_map(|&name| ln_kappa(panel.points.iter().filter(|point| point.method == name)))?;
        let (graphs, graphs_error) = ln_kappa(simulation.points.iter().copied())?;
        let gap = graphs - ensemble;
        (gap.abs() > NEAR + 3.0 * graphs_error.hypot(ensemble_error)).then_some(Self(gap))
    }

    /// Whether no comparison with this simulation means anything.
    pub fn is_far(self) -> bool {
        self.0.abs() > FAR
    }

    /// The relative difference in ε that the gap could explain.
    pub fn reach(self) -> f64 {
        LEVERAGE * self.0.abs()
    }

    /// The graphs' κ over the ensemble's.
    pub fn ratio(self) -> f64 {
        self.0.min(700.0).exp()
    }
}

/// The mean ln κ of the points, and the standard error of one of them, since they may share graphs.
fn ln_kappa<'a>(points: impl Iterator<Item = &'a Point>) -> Option<(f64, f64)> {
    let (mut sum, mut errors, mut count) = (0.0, 0.0, 0.0);
    for point in points {
        if let Some(value) = point.diagnostics.get(Point::LN_KAPPA) {
            sum += value;
            errors += point.diagnostics.get(Point::LN_KAPPA_ERROR).unwrap_or(&0.0);
            count += 1.0;
        }
    }
    (count > 0.0).then(|| (sum / count, errors / count))
}
