//! What figures call the things that a config has keys for.

use crate::method::Kind;
use crate::report::distinct;
use crate::results::{PanelResults, XAxis};
use gpcurves_model::Observable;
use gpcurves_plot::{Spacing, superscript};

/// A swept key in words, and its symbol if it has one.
fn name(key: &str) -> (String, &'static str) {
    let (words, symbol) = match key {
        "p" => ("steps of the walk", "p"),
        "a" => ("laziness of the walk", "a"),
        "lengthscale" => ("lengthscale", "ℓ"),
        "size" => ("cluster size", ""),
        "path" => ("file", ""),
        "isolated_laplacian" => ("Laplacian at isolated nodes", ""),
        "inputs.degree_exponent" => ("degree exponent of the examples", "α"),
        "inputs.blocks" => ("rates by block", ""),
        "inputs.column" => ("rates", ""),
        "measure.degree_exponent" => ("degree exponent of the measure", "β"),
        "measure.blocks" => ("measure by block", ""),
        "teacher.noise" => ("true noise variance", "σ*²"),
        "tasks.count" => ("number of tasks", ""),
        "tasks.rewired" => ("edges rewired at each step", ""),
        _ => {
            let words = match key.split_once('.') {
                Some(("student_graph", "path")) => "student's graph".into(),
                Some(("student_graph", fault)) => format!("{fault} edges"),
                Some(("tasks", own)) => format!("task {own}"),
                Some(("teacher", own)) => match name(own.trim_start_matches("kernel.")) {
                    (words, "") => format!("teacher's {words}"),
                    (_, symbol) => format!("teacher's {symbol}"),
                },
                _ => key.into(),
            };
            return (words.replace(['_', '.'], " "), "");
        }
    };
    (words.into(), symbol)
}

/// Such as `ℓ = 3`, `mean degree 4` or `local normalisation`.
pub(super) fn setting(key: &str, value: &str) -> String {
    let is_choice = ["normalisation", "laplacian"].contains(&key);
    match name(key) {
        _ if key == "measure" && value == "inputs" => "error where the examples fall".into(),
        _ if key == "measure" => format!("error on {value} nodes"),
        _ if let Some((whose, "degree_exponent")) = key.split_once('.')
            && let Ok(power) = value.parse() =>
        {
            let subject = if whose == "inputs" {
                "examples"
            } else {
                "error weighted"
            };
            format!("{subject} ∝ degree{}", superscript(power))
        }
        _ if key == "kind" => value.replace('-', " "),
        (words, _) if is_choice => format!("{value} {}", words.replace("lap", "Lap")),
        (words, "") => format!("{words} {}", signed(value)),
        (_, symbol) => format!("{symbol} = {}", signed(value)),
    }
}

/// With a true minus sign.
pub(super) fn signed(value: &str) -> String {
    value
        .strip_prefix('-')
        .map_or(value.into(), |size| format!("−{size}"))
}

/// The label of an axis.
pub(super) fn axis(axis: &XAxis) -> String {
    match axis {
        XAxis::Nu => "examples per node, ν".into(),
        XAxis::Noise => "noise variance, σ²".into(),
        XAxis::Swept(key) => match name(key) {
            (words, "") => words,
            (words, symbol) => format!("{words}, {symbol}"),
        },
    }
}

/// A method in a legend, with its size if it is a simulation of just one.
pub(super) fn method(name: &str, sizes: &[Option<usize>]) -> String {
    match (Kind::of(name), sizes) {
        (kind, [Some(nodes)]) if kind.is_simulation() => format!("{name}, V = {nodes}"),
        (kind, _) => match kind.method {
            Some(crate::Method::CavityDegrees) => "cavity from the degrees".into(),
            Some(crate::Method::SelfEstimate) => "student's own estimate".into(),
            Some(_) => name.replace('-', " "),
            None => name.into(),
        },
    }
}

/// What the curves of `panels` measure.
pub(super) fn quantity(panels: &[&PanelResults]) -> (&'static str, Spacing) {
    let mismatched = panels.iter().any(|panel| panel.teacher.is_some());
    match distinct(panels.iter().map(|panel| panel.observable()))[..] {
        [Observable::Error] if mismatched => ("mean squared error, ε", Spacing::Logarithmic),
        [Observable::Error] => ("Bayes error, ε", Spacing::Logarithmic),
        [Observable::LogLoss] => ("log loss (nats)", Spacing::Linear),
        [Observable::Evidence] => ("−ln evidence (nats per node)", Spacing::Linear),
        _ => ("each panel's observable", Spacing::Linear),
    }
}
