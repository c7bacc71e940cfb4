//! Inputs and measures, in words for people and in canonical JSON.

use super::Digest;
use crate::numbers::number;
use gpcurves_model::{Measure, NodeWeights, Problem};
use serde_json::{Value, json};

pub(super) fn canonical(weights: &NodeWeights) -> Value {
    match weights {
        NodeWeights::DegreePower(power) => json!({ "degree_exponent": power }),
        NodeWeights::Blocks(weights) => json!({ "blocks": weights }),
        NodeWeights::Nodes(weights) => {
            json!({ "sha256": Digest::of_words(weights.iter().map(|one| one.to_bits())).to_string() })
        }
        _ => Value::Null,
    }
}

pub(super) fn canonical_measure(measure: &Measure) -> Value {
    match measure {
        Measure::Inputs => "inputs".into(),
        Measure::Labelled => "labelled".into(),
        Measure::Unlabelled => "unlabelled".into(),
        Measure::Weighted(weights) => canonical(weights),
        _ => Value::Null,
    }
}

/// Such as `examples ∝ degree, error on unlabelled nodes`. `files` has the panel's input files.
pub(super) fn in_words(problem: &Problem, files: &Value) -> Option<String> {
    let rule = |weights: &NodeWeights, key: &str| match weights {
        NodeWeights::DegreePower(1.0) => Some("∝ degree".into()),
        NodeWeights::DegreePower(power) => {
            Some(format!("∝ degree to the power {}", number(*power)))
        }
        NodeWeights::Blocks(weights) => Some(format!(
            "by block as {}",
            Vec::from_iter(weights.iter().map(|&one| number(one))).join(" : ")
        )),
        NodeWeights::Nodes(_) => Some(format!(
            "∝ {}",
            files[key]["column"]
                .as_str()
                .or(files[key]["path"].as_str())
                .unwrap_or("given weights")
        )),
        _ => None,
    };
    let inputs = rule(problem.inputs(), "inputs").map(|rule| format!("examples {rule}"));
    let measure = match problem.measure() {
        Measure::Inputs => Some("error where the examples fall".into()),
        Measure::Labelled => Some("error on labelled nodes".into()),
        Measure::Unlabelled => Some("error on unlabelled nodes".into()),
        Measure::Weighted(weights) => {
            rule(weights, "measure").map(|rule| format!("error weighted {rule}"))
        }
        _ => None,
    };
    inputs
        .into_iter()
        .chain(measure)
        .reduce(|first, second| format!("{first}, {second}"))
}
