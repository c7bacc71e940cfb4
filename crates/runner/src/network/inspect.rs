//! What a graph is like, and how it was read.

use crate::escape::one_line;
use crate::numbers::{count, number, percent};
use gpcurves_files::{LoadReport, Network};
use gpcurves_graphs::{Graph, Statistics};
use serde_json::{Value, json};
use std::fmt;

/// A description of a graph. It displays as one fact on each line.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    statistics: Statistics,
    weighted: bool,
    report: Option<LoadReport>,
    notes: Vec<String>,
}

impl Inspection {
    /// Describes a graph held in memory.
    pub fn of_graph(graph: &Graph) -> Self {
        Self {
            statistics: graph.statistics(),
            weighted: graph.is_weighted(),
            report: None,
            notes: Vec::new(),
        }
    }

    /// Describes a graph from a file, and how it was read.
    pub fn of_network(network: &Network) -> Self {
        Self {
            report: Some(network.report.clone()),
            notes: network
                .report
                .notes
                .iter()
                .map(|note| one_line(note))
                .collect(),
            ..Self::of_graph(&network.graph)
        }
    }

    /// What is in doubt about how the file was read. The text that this displays as leaves it out.
    pub fn warnings(&self) -> &[String] {
        self.report.as_ref().map_or(&[], |report| &report.warnings)
    }

    /// What `reproduce inspect --json` prints. Without a file, the facts of its reading are null.
    pub fn to_json(&self) -> Value {
        let (report, s) = (self.report.as_ref(), &self.statistics);
        json!({
            "format": report.map(|r| r.format.name()),
            "nodes": s.nodes,
            "edges": s.edges,
            "edges_read": report.map(|r| r.edges_read),
            "self_loops_dropped": report.map(|r| r.self_loops_dropped),
            "duplicates_merged": report.map(|r| r.duplicates_merged),
            "zero_weights_dropped": report.map(|r| r.zero_weights_dropped),
            "has_weights": report.map_or(self.weighted, |r| r.has_weights),
            "weights_used": self.weighted,
            "weights": report.and_then(|r| r.weights.as_ref()),
            "ignored": report.map(|r| &r.ignored),
            "pairs_with_conflicting_weights": report.filter(|_| self.weighted).map(|r| r.conflicting_weights),
            "isolated_nodes": s.isolated_nodes,
            "components": s.components,
            "largest_component": s.largest_component,
            "min_degree": s.min_degree,
            "median_degree": s.median_degree,
            "mean_degree": s.mean_degree,
            "max_degree": s.max_degree,
            "triangles": s.triangles,
            "independent_loops": s.independent_loops,
            "average_clustering": s.average_clustering,
            "short_loop_share": s.short_loop_share,
            "cavity_outlook": self.cavity_outlook().0,
            "notes": self.notes,
            "warnings": self.warnings(),
        })
    }

    /// How far the cavity method can be trusted: a word, and what to expect. `docs/your-graph.md`
    /// has the measurements behind the thresholds.
    fn cavity_outlook(&self) -> (&'static str, &'static str) {
        match self.statistics.short_loop_share {
            _ if self.statistics.independent_loops == 0 => ("exact", "the graph has no loops"),
            ..0.25 => (
                "good",
                "expect a bias of a few percent, and more for a long-range kernel",
            ),
            ..0.5 => (
                "fair",
                "expect a bias of up to 10%, and more for a long-range kernel",
            ),
            _ => ("poor", "short loops may bias it by tens of percent or more"),
        }
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |what: &str, fact: String| writeln!(f, "  {what:14} {fact}");
        let s = &self.statistics;
        let (nodes, isolated) = (s.nodes, s.isolated_nodes);
        line("nodes", format!("{nodes}, of which {isolated} isolated"))?;
        let weighted = if self.weighted { ", weighted" } else { "" };
        line("edges", format!("{}{weighted}", s.edges))?;
        if let Some(report) = &self.report {
            let read = count(report.edges_read, "edge");
            let loops = count(report.self_loops_dropped, "self-loop");
            let repeats = count(report.duplicates_merged, "duplicate");
            line("read", format!("{read}; dropped {loops}, merged {repeats}"))?;
        }
        let range = format!("{} to {}", s.min_degree, s.max_degree);
        let (median, mean) = (s.median_degree, number(s.mean_degree));
        line("degrees", format!("{range}, median {median}, mean {mean}"))?;
        let (parts, largest) = (s.components, count(s.largest_component, "node"));
        line("components", format!("{parts}, the largest with {largest}"))?;
        let mean = number(s.average_clustering);
        let triangles = count(s.triangles as usize, "triangle");
        line("clustering", format!("{mean} on average, from {triangles}"))?;
        let loops = percent(s.short_loop_share) + " of the edges lie on a triangle or a square";
        line("short loops", loops)?;
        let (outlook, expectation) = self.cavity_outlook();
        line("cavity method", format!("{outlook}: {expectation}"))?;
        (self.notes.iter()).try_for_each(|note| line("note", note.clone()))
    }
}
