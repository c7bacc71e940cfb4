//! The spectral approximations. One unit finds a spectrum, and evaluates every point on it.

use super::grid::Grid;
use crate::{Error, Method};
use gpcurves_cavity::{Approximation, Spectral};
use gpcurves_model::{Budget, Cost, Estimator, Nu, Plan, Replica};
use rand::Rng;

/// The formula of a method that needs only a spectrum.
pub(super) fn formula(method: Method) -> Option<Approximation> {
    match method {
        Method::Eigenvalue => Some(Approximation::Eigenvalue),
        Method::LowerBound => Some(Approximation::LowerBound),
        Method::UpperApproximation => Some(Approximation::UpperContinuous),
        _ => None,
    }
}

pub(super) struct Spectra {
    pub spectral: Spectral,
    /// Whether the total is round(ν V) on the given graph, so that the true ν is not quite ν.
    pub is_rounded: bool,
}

impl Estimator for Spectra {
    type Query = Grid;
    type Pilot = ();
    type Effort = ();
    type Output = Replica;
    type Error = Error;

    const VERSION: u32 = Spectral::VERSION;

    fn pilots(&self) -> usize {
        0
    }

    fn pilot_cost(&self, _: &Grid, _: &Budget) -> Cost {
        self.spectral.cost()
    }

    fn pilot(&self, _: &Grid, _: &Budget, _: &mut dyn Rng) -> Result<(), Error> {
        Ok(())
    }

    fn plan(&self, _: &Grid, budget: &Budget, _: &[()]) -> Plan<()> {
        Plan::new(
            budget.replicas.unwrap_or(self.spectral.replicas()),
            (),
            1,
            self.spectral.cost(),
        )
    }

    fn replica(&self, grid: &Grid, (): &(), rng: &mut dyn Rng) -> Result<Replica, Error> {
        let spectrum = self.spectral.sample(rng)?;
        let mut errors = Vec::new();
        for &(method, mut nu) in &grid.cells {
            if let (Some(nodes), true) = (grid.nodes, self.is_rounded) {
                nu = Nu::new(nu.total(nodes) as f64 / nodes as f64)?;
            }
            let at = |&noise| Some(spectrum.error(formula(method)?, nu, noise));
            errors.extend(grid.noises.iter().filter_map(at));
        }
        Ok(Replica::new(errors).with("ln_kappa", spectrum.ln_kappa()))
    }
}
