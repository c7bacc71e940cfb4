//! The first shards recorded no digest of their input files. Only the keys of their units hold one.

use super::checkpoint::Saved;
use crate::job::Digest;
use crate::{Method, Panel};
use gpcurves_model::Graphs;
use serde_json::{Value, json};

/// The program and the solvers that wrote such shards, and their default precision of the cavity.
const PROGRAM_VERSION: &str = "0.1.0";
const SOLVER_VERSION: u32 = 1;
const CAVITY_PRECISION: f64 = 0.005;

/// Whether `saved` holds a unit of `panel`, whose `model` has the digests of its files as they are now.
pub(super) fn match_inputs(
    panel: &Panel,
    model: &Value,
    methods: &[Method],
    saved: &Saved,
) -> bool {
    let Graphs::Given(graph) = panel.problem.graphs() else {
        return true;
    };
    let nus = Vec::from_iter(panel.nus.iter().map(|nu| nu.get()));
    let noises = Vec::from_iter(panel.noises.iter().map(|noise| noise.get()));
    let is_saved = |curve: &str, what: Value, how: Value| {
        let (seed, model) = (panel.seed.to_string(), model.to_string());
        let identity = Digest::of(&[&seed, &model, curve, &what.to_string()]).to_string();
        let task = Digest::of(&[&identity, &how.to_string(), PROGRAM_VERSION]).to_string();
        let key = Digest::of(&[&task, "replica 0"]);
        saved.outputs.contains_key(&key)
    };
    let mut by_default = panel.cavity;
    by_default.precision = CAVITY_PRECISION;
    let settings = [
        json!([SOLVER_VERSION, panel.solver.name(), panel.simulation]),
        json!([SOLVER_VERSION, "", panel.cavity]),
        json!([SOLVER_VERSION, "", by_default]),
    ];
    let has_point = |method: &Method| {
        let curves = [
            format!("{method}, {} nodes", graph.node_count()),
            method.to_string(),
        ];
        let what = || json!([nus[0], noises]);
        (curves.iter()).any(|curve| {
            settings
                .iter()
                .any(|how| is_saved(curve, what(), how.clone()))
        })
    };
    let spectral = [
        Method::Eigenvalue,
        Method::LowerBound,
        Method::UpperApproximation,
    ];
    let names = Vec::from_iter(
        spectral
            .iter()
            .filter(|m| methods.contains(m))
            .map(|m| m.name()),
    );
    methods.iter().any(has_point)
        || is_saved(
            "spectrum",
            Value::Null,
            json!([SOLVER_VERSION, names, nus, noises]),
        )
}
