//! The built-in ways to get a learning curve.

use crate::results::method as name;
use std::fmt;

/// A way to get a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Method {
    /// The cavity method: population dynamics, or propagation on sampled or given graphs.
    Cavity,
    /// The closure of Urry & Sollich (2013) for local normalisation.
    CavityClosure,
    /// The cavity method on an infinite graph that shares only the degree law.
    CavityDegrees,
    /// The eigenvalue approximation.
    Eigenvalue,
    /// The Opper–Vivarelli lower bound.
    LowerBound,
    /// Sollich's upper continuous approximation, which is not a bound.
    UpperApproximation,
    /// The error that a mismatched student expects of itself, by simulation.
    SelfEstimate,
    /// Simulation on finite graphs, by which the others are judged.
    Simulation,
}

impl Method {
    const ALL: [Self; 8] = [
        Self::Cavity,
        Self::CavityClosure,
        Self::CavityDegrees,
        Self::Eigenvalue,
        Self::LowerBound,
        Self::UpperApproximation,
        Self::SelfEstimate,
        Self::Simulation,
    ];

    /// The names, in the order of the variants.
    pub(crate) const NAMES: [&str; 8] = [
        name::CAVITY,
        name::CAVITY_CLOSURE,
        name::CAVITY_DEGREES,
        name::EIGENVALUE,
        name::LOWER_BOUND,
        name::UPPER_APPROXIMATION,
        name::SELF_ESTIMATE,
        name::SIMULATION,
    ];

    /// The name used in configs and results.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.name() == name)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
