//! Gathers what each point says, with everything that could explain a difference.

use crate::method::Role;
use crate::results::{Fit, PanelResults, Point, Status, same};
use crate::scan::Evidence;
use crate::{Difference, Pairing, ROUNDING, kappa};

/// Why a point's reference may lie any distance from the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unsure {
    NotConverged,
    /// The drift is not yet that of a series in 1/V.
    TooSmall,
}

/// One curve's points, sorted by what they can prove.
pub(super) struct Points<'a> {
    pub evidence: Vec<Evidence>,
    pub unsure: Vec<(f64, Unsure)>,
    /// The fits and the simulated points behind the reference.
    pub fits: Vec<&'a Fit>,
    pub simulated: Vec<&'a Point>,
}

impl<'a> Points<'a> {
    pub fn new(panel: &'a PanelResults, pairing: &Pairing) -> Self {
        let reference = &pairing.reference;
        let is_simulated = matches!(reference.kind.role, Role::Simulation | Role::Extrapolation);
        let behind = |noise| is_simulated && same(noise, reference.noise);
        let simulations = panel.points.iter().filter(|p| p.kind().is_simulation());
        let mut points = Self {
            evidence: Vec::new(),
            unsure: Vec::new(),
            fits: panel.fits.iter().filter(|fit| behind(fit.noise)).collect(),
            simulated: simulations.filter(|point| behind(point.noise)).collect(),
        };
        let margin = pairing.margin(panel);
        // With no drift measured, a margin that does not even cover κ is no guide.
        let is_guess = panel.margin.is_none() && margin > 0.0;
        let wraps = is_guess && kappa::gap(panel).is_some_and(|gap| gap.abs() > margin);
        for difference in &pairing.differences {
            if difference.status == Status::NotConverged {
                points.unsure.push((difference.nu, Unsure::NotConverged));
            } else if difference.status == Status::PoorFit || wraps {
                points.unsure.push((difference.nu, Unsure::TooSmall));
            } else {
                let evidence = points.weigh(pairing, difference, margin);
                points.evidence.push(evidence);
            }
        }
        points
    }

    /// The largest share of the error at `nu` that any size owes to graphs with a hub.
    pub fn hub_share(&self, nu: f64) -> f64 {
        let sizes = self.simulated.iter().filter(|point| same(point.nu, nu));
        let shares = sizes.filter_map(|point| point.diagnostics.get(Point::HUB_SHARE));
        shares.map(|share| share.abs()).fold(0.0, f64::max)
    }

    fn weigh(&self, pairing: &Pairing, difference: &Difference, margin: f64) -> Evidence {
        let (theory, reference) = (&pairing.theory, &pairing.reference);
        let (observable, nu, [predicted, measured]) =
            (theory.observable, difference.nu, difference.values);
        let from_reference = |value: f64| observable.to_axis(value) - observable.to_axis(measured);
        // Graphs with a hub vanish as V grows, but more slowly than any fit in 1/V can show.
        let shift = (margin + self.hub_share(nu)) * observable.scale(measured);
        let interpolation = difference.interpolation_error.unwrap_or(0.0);
        let fit = self.fits.iter().find(|fit| same(fit.nu, nu));
        let sizes = self.simulated.iter().filter(|point| same(point.nu, nu));
        let resolutions = sizes.map(|point| ROUNDING + point.resolution());
        // The logarithm of an estimate that is not positive is as good as unknown.
        let unknown = if measured > observable.least() {
            1.0
        } else {
            1e6
        };
        let [of_theory, of_reference] = difference.variances;
        Evidence {
            nu,
            difference: from_reference(predicted),
            variances: [
                (of_theory, theory.shares_samples()),
                (of_reference.times(unknown), reference.shares_samples()),
            ],
            bias: fit.and_then(|fit| fit.bias).unwrap_or(0.0),
            allowance: [-shift, shift]
                .map(|by| from_reference(measured + by).abs() + interpolation),
            resolution: resolutions.fold(difference.resolution, f64::max),
        }
    }
}
