//! The spectral approximations. One unit finds a spectrum, and evaluates every point on it.

use super::Experiment;
use super::grid::Grid;
use crate::results::PanelResults;
use crate::{Error, Method};
use gpcurves_cavity::{Approximation, Spectral};
use gpcurves_model::{Cost, Nu, Plan, Replica};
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
    pub grid: Grid,
}

impl Experiment for Spectra {
    type Pilot = ();
    type Effort = ();
    type Replica = Replica;

    fn first_cost(&self) -> Cost {
        self.spectral.cost()
    }

    fn plan(&self, _: &[()]) -> Plan<()> {
        Plan::new(self.spectral.replicas(), (), 1, self.spectral.cost())
    }

    fn replica(&self, (): &(), rng: &mut dyn Rng) -> Result<Replica, Error> {
        let spectrum = self.spectral.sample(rng)?;
        let mut errors = Vec::new();
        for &(method, mut nu) in &self.grid.cells {
            if let (Some(nodes), true) = (self.grid.nodes, self.is_rounded) {
                nu = Nu::new(nu.total(nodes) as f64 / nodes as f64)?;
            }
            let at = |&noise| Some(spectrum.error(formula(method)?, nu, noise));
            errors.extend(self.grid.noises.iter().filter_map(at));
        }
        (self.grid).accept(Replica::new(errors).with("ln_kappa", spectrum.ln_kappa()))
    }

    fn shortfall(&self, _: u64, replicas: &[Replica]) -> Result<Option<f64>, Error> {
        self.grid.shortfall(replicas)
    }

    fn reduce(&self, samples: u64, all: &[Replica], panel: &mut PanelResults) -> Result<(), Error> {
        panel.points.extend(self.grid.points(samples, all)?);
        Ok(())
    }
}
