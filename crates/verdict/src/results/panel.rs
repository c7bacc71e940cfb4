//! The results for one model.

use super::{
    Distribution, Fit, LargeGraph, Point, Stages, TheoryPoint, Verdict, same, theory_points,
};
use crate::method::{Kind, Method};
use gpcurves_model::Observable;
use serde::{Deserialize, Serialize};

/// The results for one model: a graph or ensemble, a kernel, a sampling and perhaps a teacher.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PanelResults {
    /// The panel's name, such as `regular[p=5]`.
    pub name: String,
    /// The name before a sweep was expanded, such as `regular`.
    pub base_name: String,
    /// The swept parameters and their values, such as `("p", "5")`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub swept: Vec<(String, String)>,
    /// The graph or ensemble, in a few words.
    pub graph: String,
    /// The student's kernel, in a few words.
    pub kernel: String,
    /// How the teacher differs from the student, in a few words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub teacher: Option<String>,
    /// The tasks and the target, in a few words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<String>,
    /// Where examples fall and where the error is measured, in a few words, unless all nodes are alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<String>,
    /// How examples are drawn: `poisson`, `fixed` or `distinct`.
    pub sampling: String,
    /// The normalised Laplacian's diagonal at an isolated node, 1 or 0, where that has an effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolated_laplacian: Option<u8>,
    /// The number of steps p, if the student's kernel is a random walk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<u32>,
    /// The model in canonical form, with the hashes of its input files. It holds no seed, budget,
    /// path or grid, so two panels estimate the same curves exactly if their models are equal.
    pub model: serde_json::Value,
    /// Whether the graph is given, and not drawn from an ensemble.
    pub on_given_graph: bool,
    /// Whether the given graph is known to have no loop, so that the cavity method is exact on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_forest: bool,
    /// Whether short loops survive in the ensemble as V → ∞, so that the cavity method is not exact.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_short_loops: bool,
    /// The relative margin that the config sets for verdicts, in place of the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
    /// The method that theories are judged against, if it is not the simulation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    /// The errors for which `crossings.csv` gives the ν that reaches them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub target_errors: Vec<f64>,
    /// The values of ν that the run added to its grid, to pin those down.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_nus: Vec<f64>,
    /// The estimates, ordered by method, size, falling noise and ν.
    pub points: Vec<Point>,
    /// The standard deviation of the error between data sets, as the `error` of simulated points.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spreads: Vec<Point>,
    /// Distributions of the variance over nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub distributions: Vec<Distribution>,
    /// The fits behind the `extrapolated` points.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fits: Vec<Fit>,
    /// κ on far larger graphs, which those fits must predict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub large_graph: Option<LargeGraph>,
    /// The work that went into deciding the verdicts, if the run was free to choose it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stages: Option<Stages>,
    /// One verdict per theory and noise level, if there is a reference to judge by.
    #[serde(default)]
    pub verdicts: Vec<Verdict>,
}

/// The points of one method, size and noise level, by rising ν.
#[derive(Clone, Debug)]
pub struct Curve<'a> {
    /// The name of the method or theory.
    pub method: &'a str,
    /// What is known of curves of that name.
    pub kind: Kind,
    /// What it measures.
    pub observable: Observable,
    /// The number of nodes, or `None` for an infinite graph.
    pub nodes: Option<usize>,
    /// The noise variance σ².
    pub noise: f64,
    /// The estimates.
    pub points: Vec<&'a Point>,
}

impl<'a> Curve<'a> {
    /// The point at `nu`.
    pub fn at(&self, nu: f64) -> Option<&'a Point> {
        self.points.iter().copied().find(|point| same(point.nu, nu))
    }

    /// Whether one sample serves every ν, so that the points are correlated.
    pub fn shares_samples(&self) -> bool {
        let says_so = |point: &&Point| point.diagnostics.contains_key(Point::SHARED);
        self.kind.shares_samples || self.points.iter().any(says_so)
    }

    /// Whether this is the curve of `method` on `nodes` nodes at `noise`.
    pub fn is(&self, method: &str, nodes: Option<usize>, noise: f64) -> bool {
        self.method == method && self.nodes == nodes && same(self.noise, noise)
    }
}

impl PanelResults {
    /// The estimate of `method` at one noise level and ν, on the largest graph if there are several.
    pub fn point(&self, method: &str, noise: f64, nu: f64) -> Option<&Point> {
        self.points
            .iter()
            .filter(|point| point.method == method)
            .filter(|point| same(point.noise, noise) && same(point.nu, nu))
            .max_by_key(|point| point.nodes)
    }

    /// Adds a curve that was computed elsewhere. It is judged at the next [`analyse`](crate::analyse).
    ///
    /// # Errors
    /// What is wrong with the name or the values.
    pub fn add_theory(&mut self, name: &str, values: &[TheoryPoint]) -> Result<(), String> {
        let mut noises: Vec<f64> = self.points.iter().map(|point| point.noise).collect();
        noises.sort_by(|a, b| b.total_cmp(a));
        noises.dedup();
        let points = theory_points(name, values, &noises, self.observable())?;
        if self.points.iter().any(|point| point.method == name) {
            return Err("the panel has a theory of this name already".into());
        }
        self.points.extend(points);
        Ok(())
    }

    /// What the curves measure.
    pub fn observable(&self) -> Observable {
        Observable::deserialize(&self.model["observable"]).unwrap_or_default()
    }

    /// The spread between data sets that belongs to a simulated `point`, if it was measured.
    pub fn spread(&self, point: &Point) -> Option<&Point> {
        let place = |one: &Point| (one.nodes, one.noise, one.nu);
        (self.spreads.iter()).find(|one| one.method == point.method && place(one) == place(point))
    }

    /// Whether the graphs have loops that the cavity method does not see, at any size.
    pub(crate) fn has_loops(&self) -> bool {
        self.has_short_loops || self.on_given_graph && !self.is_forest
    }

    /// Whether the ensemble is a list of graphs, so that the built-in theories use the largest of those.
    pub(crate) fn has_listed_graphs(&self) -> bool {
        self.model["graph"]["kind"] == "folder"
    }

    /// The method that theories are judged against.
    pub fn against(&self) -> Method {
        let named = self
            .against
            .as_deref()
            .and_then(|name| Kind::of(name).method);
        named.unwrap_or(Method::Simulation)
    }

    /// Puts the points in the order of reports.
    pub fn sort(&mut self) {
        self.points.sort_by(order);
    }

    /// The points as curves, in the order of reports.
    pub fn curves(&self) -> Vec<Curve<'_>> {
        let mut points: Vec<&Point> = self.points.iter().collect();
        points.sort_by(|a, b| order(a, b));
        points
            .chunk_by(|a, b| a.method == b.method && a.nodes == b.nodes && a.noise == b.noise)
            .map(|points| Curve {
                method: &points[0].method,
                kind: points[0].kind(),
                observable: self.observable(),
                nodes: points[0].nodes,
                noise: points[0].noise,
                points: points.to_vec(),
            })
            .collect()
    }
}

fn order(a: &Point, b: &Point) -> std::cmp::Ordering {
    (Kind::rank(&a.method), &a.method, a.nodes)
        .cmp(&(Kind::rank(&b.method), &b.method, b.nodes))
        .then(b.noise.total_cmp(&a.noise))
        .then(a.nu.total_cmp(&b.nu))
}
