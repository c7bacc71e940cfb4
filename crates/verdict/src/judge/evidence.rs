//! Gathers what each point says, with everything that could explain a difference.

use crate::axis::Axis;
use crate::difference::{Difference, Pairing};
use crate::method::Role;
use crate::results::{Fit, PanelResults, Point, Status, same};
use crate::scan::Evidence;
use crate::{ROUNDING, kappa};

/// One curve's points, sorted by what they can prove.
pub(super) struct Points<'a> {
    pub evidence: Vec<Evidence>,
    /// The ν at which the reference may lie any distance from the truth, for either reason.
    pub not_converged: Vec<f64>,
    pub too_small: Vec<f64>,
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
            not_converged: Vec::new(),
            too_small: Vec::new(),
            fits: panel.fits.iter().filter(|fit| behind(fit.noise)).collect(),
            simulated: simulations.filter(|point| behind(point.noise)).collect(),
        };
        let margin = pairing.margin(panel);
        // With no drift measured, the margin is no guide unless the graphs look like large ones.
        let is_guess = panel.margin.is_none() && margin > 0.0;
        let is_unlike = kappa::gap(panel).is_some_and(|(_, gap)| gap.abs() > margin)
            || reference.points.iter().any(|point| !point.holds_ensemble());
        for difference in &pairing.differences {
            if difference.status == Status::NotConverged {
                points.not_converged.push(difference.nu);
            } else if difference.status == Status::PoorFit || is_guess && is_unlike {
                points.too_small.push(difference.nu);
            } else {
                let evidence = points.weigh(panel, pairing, difference, margin);
                points.evidence.push(evidence);
            }
        }
        points
    }

    pub fn fit(&self, nu: f64) -> Option<&'a Fit> {
        self.fits.iter().copied().find(|fit| same(fit.nu, nu))
    }

    fn weigh(
        &self,
        panel: &PanelResults,
        pairing: &Pairing,
        difference: &Difference,
        margin: f64,
    ) -> Evidence {
        let (theory, reference) = (&pairing.theory, &pairing.reference);
        let (nu, [predicted, measured]) = (difference.nu, difference.values);
        let axis = Axis::new(theory.observable, nu);
        let from_reference = |value: f64| axis.position(value) - axis.position(measured);
        // Rounded blocks move every ν alike, so their bias does not average out over a stretch.
        let limit = reference
            .at(nu)
            .filter(|_| reference.kind.role == Role::Extrapolation);
        let size_bias = limit.map_or(0.0, Point::size_bias);
        // A theory on the largest listed graphs may drift from its limit as far as they do.
        let is_finite = panel.has_listed_graphs() && theory.kind.is_built_in();
        let top = self
            .fit(nu)
            .and_then(|fit| fit.fitted.first())
            .filter(|_| is_finite);
        let size_bias = size_bias + top.map_or(0.0, |top| from_reference(top.1).abs());
        let shift = margin * axis.scale(measured);
        let interpolation = difference.interpolation_error.unwrap_or(0.0);
        let sizes = self.simulated.iter().filter(|point| same(point.nu, nu));
        let resolutions = sizes.map(|point| ROUNDING + point.resolution());
        // The logarithm of an estimate that is not positive is as good as unknown.
        let unknown = if measured > theory.observable.least() {
            1.0
        } else {
            1e6
        };
        let [of_theory, of_reference] = difference.variances;
        Evidence {
            nu,
            axis,
            reference: measured,
            difference: from_reference(predicted),
            variances: [
                (of_theory, theory.shares_samples()),
                (of_reference.times(unknown), reference.shares_samples()),
            ],
            bias: self.fit(nu).and_then(|fit| fit.bias).unwrap_or(0.0),
            allowance: [-shift, shift]
                .map(|by| from_reference(measured + by).abs() + interpolation + size_bias),
            resolution: resolutions.fold(difference.resolution, f64::max),
        }
    }
}
