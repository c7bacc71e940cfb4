//! How far the simulated graphs' κ is from the infinite graph's.
//!
//! κ, the mean prior variance before normalisation, counts the walks that return to their start.
//! It leaves the infinite graph's value once those walks are long enough to go round loops.

use crate::method::Method;
use crate::results::{PanelResults, Point};

/// Smaller gaps are not worth a remark. Figure 1 has gaps of up to 1.1%.
const NOTABLE: f64 = 0.02;

/// The largest size that was asked for, and its κ over the ensemble's, minus 1, if that is known and
/// clearly notable.
pub(super) fn gap(panel: &PanelResults) -> Option<(usize, f64)> {
    let curves = panel.curves();
    // The first theory's κ is the best. `cavity-degrees` describes another ensemble.
    let (ensemble, ensemble_error) = (curves.iter())
        .filter(|curve| curve.kind.is_judged() && !curve.kind.is(Method::CavityDegrees))
        .find_map(|curve| ln_kappa(&curve.points))?;
    let simulation = (curves.iter()).rfind(|curve| curve.kind.is(Method::Simulation))?;
    let (graphs, graphs_error) = ln_kappa(&simulation.points)?;
    // Each ν has graphs of its own, whereas a theory's points may share theirs.
    let graphs_error = graphs_error / (simulation.points.len() as f64).sqrt();
    let gap = graphs - ensemble;
    let clear = gap.abs() > NOTABLE + 3.0 * graphs_error.hypot(ensemble_error);
    (clear && !panel.on_given_graph && !panel.has_short_loops)
        .then_some((simulation.nodes?, gap.min(700.0).exp_m1()))
}

/// The mean ln κ of the points, and the typical standard error of one of them.
fn ln_kappa(points: &[&Point]) -> Option<(f64, f64)> {
    let (mut sum, mut errors, mut count) = (0.0, 0.0, 0.0);
    for point in points {
        if let Some((value, std_error)) = point.ln_kappa() {
            sum += value;
            errors += std_error;
            count += 1.0;
        }
    }
    (count > 0.0).then(|| (sum / count, errors / count))
}
