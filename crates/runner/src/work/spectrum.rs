//! The spectral approximations. One unit finds a spectrum, and evaluates every point on it.

use super::curve::{check, worst_shortfall};
use super::{Sizing, Work, from_texts, to_text};
use crate::results::{PanelResults, Point};
use crate::{Error, Method};
use gpcurves_cavity::{Approximation, Spectral};
use gpcurves_model::{Cost, Noise, Nu, Plan, Replica};
use rand::Rng;

/// The methods that need only a spectrum.
pub(super) const SPECTRAL: [(Method, Approximation); 3] = [
    (Method::Eigenvalue, Approximation::Eigenvalue),
    (Method::LowerBound, Approximation::LowerBound),
    (Method::UpperApproximation, Approximation::UpperContinuous),
];

pub(super) struct Spectra {
    pub(super) spectral: Spectral,
    pub(super) methods: Vec<(Method, Approximation)>,
    pub(super) nodes: Option<usize>,
    /// Whether the total is round(ν V) on the given graph, so that the true ν is not quite ν.
    pub(super) is_rounded: bool,
    pub(super) nus: Vec<Nu>,
    pub(super) noises: Vec<Noise>,
    pub(super) precision: f64,
}

impl Spectra {
    /// Each method with each ν, in the order of a replica's errors.
    fn grid(&self) -> impl Iterator<Item = (Method, Approximation, Nu)> {
        (self.methods.iter())
            .flat_map(|&(method, formula)| self.nus.iter().map(move |&nu| (method, formula, nu)))
    }

    fn points(&self, replicas: &[&str]) -> Result<Vec<Point>, Error> {
        let replicas: Vec<Replica> = from_texts(replicas)?;
        let levels = self.noises.len();
        replicas
            .iter()
            .try_for_each(|replica| check(replica, self.grid().count() * levels))?;
        let mut points = Vec::new();
        for (index, (method, _, nu)) in self.grid().enumerate() {
            let part = |whole: &Replica| {
                let mut part = Replica::new(whole.errors[index * levels..][..levels].to_vec());
                part.diagnostics.clone_from(&whole.diagnostics);
                part
            };
            let parts: Vec<_> = replicas.iter().map(part).collect();
            points.extend(Point::from_replicas(
                method.name(),
                self.nodes,
                nu,
                &self.noises,
                self.precision,
                1,
                &parts,
            ));
        }
        Ok(points)
    }
}

impl Work for Spectra {
    fn first_cost(&self) -> Cost {
        self.spectral.cost()
    }

    fn size(&self, _pilots: &[&str]) -> Result<Sizing, Error> {
        Ok(Plan::new(
            self.spectral.replicas(),
            String::new(),
            1,
            self.spectral.cost(),
        ))
    }

    fn replica(&self, _effort: &str, rng: &mut dyn Rng) -> Result<String, Error> {
        let spectrum = self.spectral.sample(rng)?;
        let mut errors = Vec::new();
        for (_, formula, mut nu) in self.grid() {
            if let (Some(nodes), true) = (self.nodes, self.is_rounded) {
                nu = Nu::new(nu.total(nodes) as f64 / nodes as f64)?;
            }
            errors.extend(
                self.noises
                    .iter()
                    .map(|&noise| spectrum.error(formula, nu, noise)),
            );
        }
        let mut replica = Replica::new(errors).with("ln_kappa", spectrum.ln_kappa());
        check(&replica, replica.errors.len())?;
        replica.diagnostics.retain(|_, value| value.is_finite());
        to_text(&replica)
    }

    fn shortfall(&self, replicas: &[&str]) -> Result<Option<f64>, Error> {
        Ok(worst_shortfall(&self.points(replicas)?))
    }

    fn reduce(
        &self,
        _sizing: &Sizing,
        replicas: &[&str],
        panel: &mut PanelResults,
    ) -> Result<(), Error> {
        panel.points.extend(self.points(replicas)?);
        Ok(())
    }
}
