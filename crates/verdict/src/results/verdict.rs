//! What the simulation says of one theory curve.

use serde::{Deserialize, Serialize};

/// The three answers to "does this theory match the simulation?".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// No point or stretch of points differs by more than chance and the graphs' size allow.
    Agrees,
    /// Some point or stretch does.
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

/// The judgement of one theory at one noise level. Differences are relative for the error, and in
/// nats for the log loss and the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The theory.
    pub method: String,
    /// The noise variance σ².
    pub noise: f64,
    /// The answer.
    #[serde(rename = "verdict")]
    pub outcome: Outcome,
    /// The method that it was judged against: `extrapolated`, `simulation` or `cavity`.
    pub against: String,
    /// The size of that simulation, or `None` for an extrapolation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    /// The relative difference that is put down to the graph's finite size.
    pub margin: f64,
    /// The largest difference that the data allow at any ν, if any could be compared.
    pub bound: Option<f64>,
    /// The grounds, in words.
    pub reason: String,
    /// The points of the reference at which the theory could be compared. Format 1 has no count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points_compared: Option<usize>,
    /// All the points of the reference. Format 1 has no count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<usize>,
    /// Where the theory differs most clearly, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Departure>,
    /// The shift of the whole curve that would be seen half of the time. A bound has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visible_on_curve: Option<f64>,
    /// The same for a shift of one point, wherever that is hardest to see.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visible_at_point: Option<f64>,
}

/// A stretch of neighbouring points over which a theory differs from its reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    /// The first ν.
    pub from_nu: f64,
    /// The last ν, which is the first for a single point.
    pub to_nu: f64,
    /// The weighted mean of theory over reference, minus 1, or of their difference in nats.
    pub difference: f64,
    /// The standard error of `difference`.
    pub std_error: f64,
}
