//! The examples: how many there are, how noisy, and how they are drawn.

use crate::error::{ModelError, within};

/// The variance σ² of the noise on one example.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Noise(f64);

impl Noise {
    /// Checks a noise variance.
    ///
    /// # Errors
    /// Outside 1e-12 ≤ σ² ≤ 1e6. Below that, σ² is lost in the rounding of a unit prior variance.
    pub fn new(variance: f64) -> Result<Self, ModelError> {
        let rule = "use a variance from 1e-12, the smallest supported noise, to 1e6";
        within("noise", variance, 1e-12..=1e6, rule).map(Self)
    }

    /// σ².
    pub fn get(self) -> f64 {
        self.0
    }
}

/// The mean number ν of examples per node.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Nu(f64);

impl Nu {
    /// Checks a number of examples per node.
    ///
    /// # Errors
    /// Outside 0 ≤ ν ≤ 10,000.
    pub fn new(per_node: f64) -> Result<Self, ModelError> {
        let rule = "use from 0 to 10000 examples per node";
        within("nu", per_node, 0.0..=1e4, rule).map(|nu| Self(nu.abs()))
    }

    /// ν.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The number of examples on `nodes` nodes when the total is fixed: round(ν V).
    pub fn total(self, nodes: usize) -> usize {
        (self.0 * nodes as f64).round() as usize
    }
}

/// How examples are spread over the nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Sampling {
    /// Each node has its own Poisson(ν) count, as in the theory.
    #[default]
    Poisson,
    /// Exactly round(ν V) examples, drawn with replacement.
    Fixed,
    /// Exactly round(ν V) different nodes with one example each, so ν ≤ 1.
    Distinct,
}

impl Sampling {
    /// The name used in configs and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Poisson => "poisson",
            Self::Fixed => "fixed",
            Self::Distinct => "distinct",
        }
    }

    /// Checks that this sampling can reach `nu`.
    ///
    /// # Errors
    /// For distinct sampling at ν > 1.
    pub fn check(self, nu: Nu) -> Result<(), ModelError> {
        if self == Self::Distinct {
            let rule = "distinct sampling labels a node at most once, so use nu ≤ 1";
            within("nu", nu.get(), 0.0..=1.0, rule)?;
        }
        Ok(())
    }
}
