//! Collects a file's edges into a simple, undirected graph. Every format goes through it.

use super::number::Notation;
use super::{Format, LoadReport, Names, Network, ReadError, ReadOptions};
use gpcurves_graphs::Graph;

/// A file may declare this many nodes, plus one for each of its bytes.
const FREE_NODES: usize = 10_000_000;
/// How deeply GraphML elements and GML lists may nest.
pub(super) const MAX_DEPTH: usize = 100;

const NO_WEIGHT: &str = "weights were asked for, but none is given; leave `weighted` out, or name \
                         their column or attribute with `weight_column` (--weight-column)";

pub(super) const ONLY_LENGTHS: &str = "weights were asked for, but the edges have lengths; set \
                                       `invert_weights` (--invert-weights) to use their inverses";

pub(super) struct Builder {
    pub(super) weighted: bool,
    pub(super) report: LoadReport,
    invert: bool,
    edges: Vec<(u32, u32)>,
    weighted_edges: Vec<(u32, u32, f64)>,
}

impl Builder {
    pub(super) fn new(format: Format, options: &ReadOptions) -> Self {
        Self {
            weighted: options.wants_weights(),
            invert: options.invert_weights,
            edges: Vec::new(),
            weighted_edges: Vec::new(),
            report: LoadReport {
                format,
                edges_read: 0,
                self_loops_dropped: 0,
                duplicates_merged: 0,
                zero_weights_dropped: 0,
                has_weights: false,
                conflicting_weights: 0,
                notes: Vec::new(),
                warnings: Vec::new(),
                has_lengths: false,
            },
        }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.report.notes.push(note.into());
    }

    pub(super) fn warn(&mut self, warning: impl Into<String>) {
        self.report.warnings.push(warning.into());
    }

    /// Records that the weights are lengths. `what` says where they are.
    pub(super) fn found_lengths(&mut self, what: &str) {
        (self.report.has_weights, self.report.has_lengths) = (true, true);
        if self.weighted && !self.invert {
            self.warn(format!(
                "{what} holds lengths, so the longest edge has become the strongest link; set \
                 `invert_weights` (--invert-weights) to make it the weakest"
            ));
        }
    }

    /// Adds an edge that has no weight.
    pub(super) fn join(&mut self, ends: (u32, u32)) -> Result<(), String> {
        self.add_written(ends, None)
    }

    /// Adds an edge whose weight, if it has one, speaks for its own notation.
    pub(super) fn add_written(
        &mut self,
        ends: (u32, u32),
        weight: Option<&str>,
    ) -> Result<(), String> {
        self.add(ends, weight.map(|word| || Notation::default().parse(word)))
    }

    /// Adds an edge. Its weight, if it has one, is parsed only when weights are in use.
    pub(super) fn add(
        &mut self,
        (i, j): (u32, u32),
        weight: Option<impl FnOnce() -> Result<f64, String>>,
    ) -> Result<(), String> {
        self.report.edges_read += 1;
        self.report.has_weights |= weight.is_some();
        if self.report.edges_read > Graph::MAX_EDGES {
            return Err(format!(
                "there are more than the limit of {} edges",
                Graph::MAX_EDGES
            ));
        }
        let (i, j) = (i.min(j), i.max(j));
        let weight = self
            .weighted
            .then(|| weight.ok_or(NO_WEIGHT)?())
            .transpose()?;
        match weight {
            Some(weight) if !(weight >= 0.0 && weight.is_finite()) => {
                return Err(format!(
                    "the weight {weight} is not allowed: weights must be finite and not negative; \
                     leave `weighted` out to ignore them"
                ));
            }
            _ if i == j => self.report.self_loops_dropped += 1,
            None => self.edges.push((i, j)),
            Some(0.0) if self.invert => {
                return Err(
                    "a length of 0 has no inverse; merge the two nodes, or give the edge \
                            a small length"
                        .into(),
                );
            }
            Some(0.0) => self.report.zero_weights_dropped += 1,
            Some(weight) if !Graph::WEIGHTS.contains(&weight) => {
                return Err(format!(
                    "the weight {weight:e} is outside 1e-100 to 1e100; rescale it"
                ));
            }
            Some(weight) => {
                self.weighted_edges
                    .push((i, j, if self.invert { weight.recip() } else { weight }));
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, names: Names) -> Result<Network, ReadError> {
        let nodes = names.iter().len();
        if nodes == 0 {
            return Err(ReadError::new("the file holds no nodes and no edges"));
        }
        if nodes > Graph::MAX_NODES {
            return Err(ReadError::new(
                gpcurves_graphs::GraphError::TooManyNodes(nodes).to_string(),
            ));
        }
        let listed = self.edges.len() + self.weighted_edges.len();
        let graph = if self.weighted {
            self.report.conflicting_weights = merge_weighted(&mut self.weighted_edges);
            Graph::from_weighted_edges(nodes, &self.weighted_edges)
        } else {
            self.edges
                .sort_unstable_by_key(|&(i, j)| u64::from(i) << 32 | u64::from(j));
            self.edges.dedup();
            Graph::from_edges(nodes, &self.edges)
        };
        let graph = graph.map_err(|error| ReadError::new(error.to_string()))?;
        self.report.duplicates_merged = listed - graph.edge_count();
        Ok(Network {
            graph,
            names,
            report: self.report,
            aliases: None,
        })
    }
}

/// Checks a declared number of nodes, before anything of that size is allocated.
pub(super) fn check_declared(nodes: u64, text: &str) -> Result<usize, String> {
    let limit = (FREE_NODES + text.len()).min(Graph::MAX_NODES);
    if nodes > limit as u64 {
        return Err(format!(
            "{nodes} nodes are declared, but the limit for a file of this size is {limit}"
        ));
    }
    Ok(nodes as usize)
}

/// The node with the given number, counted from 1.
pub(super) fn numbered_node(word: &str, nodes: usize) -> Result<u32, String> {
    match word.parse::<u32>() {
        Ok(number) if (1..=nodes).contains(&(number as usize)) => Ok(number - 1),
        _ => Err(format!(
            "{} is not a node number from 1 to {nodes}",
            super::error::quote(word)
        )),
    }
}

/// Keeps the largest weight of each pair i < j. Returns how many pairs had several weights.
fn merge_weighted(edges: &mut Vec<(u32, u32, f64)>) -> usize {
    edges.sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)));
    let pairs = edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    let conflicts = pairs.filter(|all| all[0].2 != all[all.len() - 1].2).count();
    edges.dedup_by_key(|edge| (edge.0, edge.1));
    conflicts
}
