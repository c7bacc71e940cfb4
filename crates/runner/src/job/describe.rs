//! A panel in words for people, and in canonical JSON for results and keys.

use super::{Digest, Panel, weights};
use crate::results::{NOISE_ADVICE, PanelResults};
use crate::{Method, human};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{
    Graphs, Kernel, Laplacian, Normalisation, Nu, Observable, Problem, Shape, StudentView, Teacher,
    Truth,
};
use serde_json::{Value, json};

impl Panel {
    /// The panel's results, before any point is computed.
    pub(crate) fn heading(&self) -> PanelResults {
        let kernel = self.problem.kernel();
        let graph = match self.problem.graphs() {
            Graphs::Given(graph) => {
                let file = self.files["graph"]["path"]
                    .as_str()
                    .and_then(|path| path.rsplit('/').next());
                format!(
                    "{}, {}{}",
                    file.unwrap_or("given graph"),
                    human::count(graph.node_count(), "node"),
                    (self.further.as_ref())
                        .and_then(|labels| labels.in_words())
                        .unwrap_or_default()
                )
            }
            Graphs::Ensemble(ensemble) => ensemble.to_string(),
        };
        let mut model = model(&self.problem);
        self.further
            .iter()
            .for_each(|labels| labels.describe(&mut model));
        PanelResults {
            name: self.name.clone(),
            target_errors: self.target_errors.clone(),
            added_nus: self.added_nus.clone(),
            base_name: self.base_name.clone(),
            swept: self.swept.clone(),
            graph: self.title.clone().unwrap_or(graph),
            kernel: kernel.to_string(),
            teacher: self
                .problem
                .teacher()
                .map(|teacher| self.teacher_in_words(teacher)),
            tasks: self.problem.tasks().map(super::tasks::in_words),
            inputs: weights::in_words(&self.problem, &self.files),
            sampling: self.problem.sampling().name().into(),
            isolated_laplacian: (kernel.laplacian() == Laplacian::Normalised)
                .then_some(kernel.isolated_laplacian().into()),
            steps: match kernel.shape() {
                Shape::RandomWalk { p, .. } => Some(p),
                _ => None,
            },
            model,
            on_given_graph: matches!(self.problem.graphs(), Graphs::Given(_)),
            is_forest: is_forest(&self.problem),
            has_short_loops: matches!(self.problem.graphs(), Graphs::Ensemble(all) if all.has_short_loops()),
            margin: self.margin,
            against: self.other_reference().map(String::from),
            points: self.theories.clone(),
            ..PanelResults::default()
        }
    }

    fn other_reference(&self) -> Option<&str> {
        (self.against != Method::Simulation).then_some(self.against.name())
    }

    fn teacher_in_words(&self, teacher: &Teacher) -> String {
        let mut parts = Vec::new();
        match &teacher.truth {
            Truth::Kernel(kernel) => {
                let is_global = |kernel: &Kernel| kernel.normalisation() == Normalisation::Global;
                let differs = is_global(kernel) && !is_global(self.problem.kernel());
                parts.push(format!(
                    "{kernel}{}",
                    if differs {
                        ", global normalisation"
                    } else {
                        ""
                    }
                ));
            }
            Truth::Target(_) => {
                let target = &self.files["teacher"]["target"];
                parts.push(
                    match (
                        target["mean"].as_f64(),
                        target["standard_deviation"].as_f64(),
                    ) {
                        (Some(mean), Some(scale)) => {
                            let short =
                                |value: f64| format!("{value:.3e}").parse().unwrap_or(value);
                            format!(
                                "fixed target, less its mean {}, over its s.d. {}",
                                short(mean),
                                short(scale)
                            )
                        }
                        _ => "fixed target, as given".into(),
                    },
                );
            }
            _ => {}
        }
        parts.extend(match (&teacher.truth, teacher.noise) {
            (Truth::Target(_), None) => {
                Some(format!("with noise of variance σ² added{NOISE_ADVICE}"))
            }
            (Truth::Target(_), Some(0.0)) => Some("with no noise added".into()),
            (Truth::Target(_), Some(noise)) => Some(format!("with noise {noise} added")),
            (_, noise) => noise.map(|noise| format!("noise {noise}")),
        });
        match &teacher.view {
            StudentView::Perturbed(edges) => {
                let shares = [
                    ("missing", edges.missing()),
                    ("spurious", edges.spurious()),
                    ("rewired", edges.rewired()),
                ];
                let shares: Vec<_> = (shares.iter().filter(|(_, share)| *share > 0.0))
                    .map(|(word, share)| format!("{}% {word}", (share * 1e6).round() / 1e4))
                    .collect();
                parts.extend(
                    (!shares.is_empty()).then(|| format!("student's edges {}", shares.join(", "))),
                );
            }
            StudentView::Other(_) => parts.push("student on another graph".into()),
            _ => {}
        }
        if parts.is_empty() {
            "same as the student".into()
        } else {
            parts.join("; ")
        }
    }

    /// The panel's config with its defaults filled in, given its `model` and the `methods` run.
    pub(crate) fn config(&self, model: &Value, methods: &[Method]) -> Value {
        let numbers = |nus: &[Nu]| nus.iter().map(|nu| nu.get()).collect::<Vec<_>>();
        let mut asked = numbers(&self.nus);
        asked.retain(|nu| !self.added_nus.contains(nu));
        let mut config = json!({
            "name": self.name,
            "title": self.title,
            "seed": self.seed,
            "nu": asked,
            "target_errors": (!self.target_errors.is_empty()).then_some(&self.target_errors),
            "noise": self.noises.iter().map(|noise| noise.get()).collect::<Vec<_>>(),
            "methods": methods.iter().map(|method| method.name()).collect::<Vec<_>>(),
            "margin": self.margin,
            "against": self.other_reference(),
            "cavity": self.cavity,
            "simulation": self.simulation,
            "distributions": self.distributions.as_ref().map(|wanted| json!({
                "nu": numbers(&wanted.nus),
                "nodes": wanted.nodes,
                "cavity_nodes": wanted.cavity_nodes,
                "replicas": wanted.replicas,
            })),
        });
        config["simulation"]["budget"] = json!(self.stage_budget);
        config["simulation"]["spread"] = json!(self.spread.then_some(true));
        config["simulation"]["solver"] = self.solver.name().into();
        if !matches!(self.problem.graphs(), Graphs::Given(_)) {
            config["simulation"]["nodes"] = self.nodes.clone().into();
        }
        overlay(&mut config, model);
        overlay(&mut config, &self.files);
        without_nulls(config)
    }
}

fn overlay(base: &mut Value, over: &Value) {
    match over.as_object() {
        Some(entries) => entries
            .iter()
            .for_each(|(key, value)| overlay(&mut base[key], value)),
        None => *base = over.clone(),
    }
}

fn without_nulls(value: Value) -> Value {
    let Value::Object(entries) = value else {
        return value;
    };
    let entries = entries
        .into_iter()
        .map(|(key, value)| (key, without_nulls(value)));
    entries
        .filter(|(_, value)| !value.is_null() && *value != json!({}))
        .collect()
}

/// Everything that settles the true learning curves. Input files enter by their content.
///
/// Its text seeds the random streams and keys the checkpoint, so a new key is absent by default.
fn model(problem: &Problem) -> Value {
    let mut model = json!({
        "graph": match problem.graphs() {
            Graphs::Given(given) => graph(given),
            Graphs::Ensemble(random) => ensemble(random),
        },
        "kernel": problem.kernel(),
        "sampling": problem.sampling().name(),
        "inputs": weights::canonical(problem.inputs()),
        "measure": weights::canonical_measure(problem.measure()),
        "tasks": problem.tasks().map(super::tasks::canonical),
        "observable": Some(problem.observable()).filter(|&own| own != Observable::default()),
    });
    if let Some(teacher) = problem.teacher() {
        model["teacher"] = match &teacher.truth {
            Truth::SameKernel => json!({}),
            Truth::Kernel(true_kernel) => json!({ "kernel": true_kernel }),
            Truth::Target(values) => {
                let hash = Digest::of_words(values.iter().map(|value| value.to_bits()));
                json!({ "target": { "sha256": hash.to_string() } })
            }
        };
        model["teacher"]["noise"] = json!(teacher.noise);
        model["student_graph"] = match &teacher.view {
            StudentView::Same => Value::Null,
            StudentView::Perturbed(edges) => {
                json!({ "missing": edges.missing(), "spurious": edges.spurious(), "rewired": edges.rewired() })
            }
            StudentView::Other(other) => graph(other),
        };
    }
    without_nulls(model)
}

/// A user's ensemble is known by the graphs that are in hand of it.
fn ensemble(ensemble: &Ensemble) -> Value {
    let mut canonical = json!(ensemble);
    if ensemble.is_supplied() {
        let hashes = ensemble
            .specimens()
            .iter()
            .map(|one| Digest::of_graph(one).to_string());
        canonical["sha256"] = Digest::of(&[&String::from_iter(hashes)]).to_string().into();
    }
    canonical
}

fn graph(graph: &Graph) -> Value {
    json!({
        "kind": "file",
        "nodes": graph.node_count(),
        "edges": graph.edge_count(),
        "sha256": Digest::of_graph(graph).to_string(),
    })
}

/// Whether the graph is given and has no loop, with all the edges that the student or a later time
/// may add to it.
fn is_forest(problem: &Problem) -> bool {
    let Graphs::Given(graph) = problem.graphs() else {
        return false;
    };
    let other = match problem.teacher().map(|teacher| &teacher.view) {
        None | Some(StudentView::Same) => graph,
        Some(StudentView::Other(other)) => other,
        Some(_) => return false,
    };
    // A forest has fewer edges than nodes, which spares most graphs the union.
    let evolves = problem.tasks().is_some_and(|tasks| tasks.evolves());
    if evolves || graph.edge_count() >= graph.node_count() {
        return false;
    }
    let ends = (graph.edges().chain(other.edges())).map(|(i, j, _)| (i as u32, j as u32));
    let edges = Vec::from_iter(std::collections::BTreeSet::from_iter(ends));
    let has_no_loop = |all: Graph| all.edge_count() + all.components().len() == all.node_count();
    Graph::from_edges(graph.node_count(), &edges).is_ok_and(has_no_loop)
}
