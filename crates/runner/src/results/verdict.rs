//! What the simulation says of one theory curve.

use serde::{Deserialize, Serialize};

/// The three answers to "does this theory match the simulation?".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// No point differs by more than the margin and the error bars allow.
    Agrees,
    /// Some point does.
    Disagrees,
    /// The data cannot tell.
    Inconclusive,
}

impl Outcome {
    /// The name used in output files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agrees => "agrees",
            Self::Disagrees => "disagrees",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// The judgement of one theory at one noise level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The theory.
    pub method: String,
    /// The noise variance σ².
    pub noise: f64,
    /// The answer.
    #[serde(rename = "verdict")]
    pub outcome: Outcome,
    /// The method that it was judged against: `simulation` or `extrapolated`.
    pub against: String,
    /// The size of that simulation, or `None` for an extrapolation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    /// The relative difference that is put down to the graph's finite size.
    pub margin: f64,
    /// The largest relative difference that the data allow at any ν, if any could be compared.
    pub bound: Option<f64>,
    /// The grounds, in words.
    pub reason: String,
}
