//! What a reader is asked for, and what it returns.

use super::error::quote;
use super::names::Directory;
use super::{Format, Names, ReadError};
use gpcurves_graphs::Graph;

/// Settles what the content of a graph file leaves open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The format, or `None` to tell it from the content.
    pub format: Option<Format>,
    /// Whether to use the numbers on the edges, as similarities. `None` uses those that a name or
    /// the format says are weights.
    pub weighted: Option<bool>,
    /// Whether the weights are lengths, to be replaced by their inverses. It overrides `weighted`.
    pub invert_weights: bool,
    /// The column or attribute that holds the weights, if it is not `weight`. It overrides `weighted`.
    pub weight_column: Option<String>,
    /// Whether a table starts with a header or a size line, or `None` to tell from the content.
    pub header: Option<bool>,
    /// The two columns of an edge list that hold the nodes, as `A,B`: headings, or numbers from 1.
    pub ends: Option<String>,
    /// What separates the fields: `tab`, `space` or a punctuation mark.
    pub separator: Option<String>,
    /// Further marks for "no node" in an edge list or adjacency list.
    pub missing: Vec<String>,
    /// Whether the two ends of an edge list, or the rows and columns of a matrix, are two kinds of
    /// node. They are then named `left:…` and `right:…`.
    pub bipartite: bool,
    /// Whether every name in a table is a node of its own, even `NA`, or `01` beside `1`.
    pub exact_names: bool,
}

impl ReadOptions {
    /// The options under which a file is tried against a format, whatever its weights are.
    pub(super) fn unweighted() -> Self {
        Self {
            weighted: Some(false),
            exact_names: true,
            ..Self::default()
        }
    }

    /// Whether weights are asked for, so that every edge must have one.
    pub(super) fn wants_weights(&self) -> bool {
        self.weighted == Some(true) || self.invert_weights || self.weight_column.is_some()
    }
}

/// A graph from a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// The simple, undirected graph.
    pub graph: Graph,
    /// The file's name for each node.
    pub names: Names,
    /// What was read, dropped and merged.
    pub report: LoadReport,
    /// Second names, where a file gives each node both an id and a label.
    pub(super) aliases: Option<Names>,
    /// The edges with their lengths, if those were ignored.
    pub(super) lengths: Vec<(u32, u32, f64)>,
}

/// How a file became a simple, undirected graph.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadReport {
    /// The format that was read.
    pub format: Format,
    /// The number of edges that the file lists, before any was dropped or merged.
    pub edges_read: usize,
    /// The number of edges from a node to itself. The node is kept.
    pub self_loops_dropped: usize,
    /// The number of edges that repeat an earlier one, in either direction.
    pub duplicates_merged: usize,
    /// The number of edges of weight 0. Their nodes are kept.
    pub zero_weights_dropped: usize,
    /// Whether the file has weights, used or not.
    pub has_weights: bool,
    /// The number of pairs listed with different weights, of which the largest similarity is kept.
    /// It is 0 when weights are not used.
    pub conflicting_weights: usize,
    /// The choices that the reader made, such as taking a line for a header.
    pub notes: Vec<String>,
    /// Where the options go against the file. Show these to the user: the weights may be wrong.
    pub warnings: Vec<String>,
    /// Whether the file's weights, by their name or format, are lengths and not similarities.
    pub has_lengths: bool,
    /// The column or attribute whose numbers became the weights.
    pub weights: Option<String>,
    /// The edges' columns or attributes that were left out, by name or by number from 1.
    pub ignored: Vec<String>,
}

impl LoadReport {
    pub(super) fn new(format: Format) -> Self {
        Self {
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
            weights: None,
            ignored: Vec::new(),
        }
    }
}

impl Network {
    pub(super) fn directory(&self) -> Directory<'_> {
        self.aliases
            .iter()
            .fold(Directory::new(&self.names), Directory::with_aliases)
    }

    /// The graph weighted by the inverses of its lengths, if those were ignored and all are
    /// positive.
    pub fn by_lengths(&self) -> Option<Graph> {
        let mut edges = Vec::from_iter(
            self.lengths
                .iter()
                .map(|&(i, j, length)| (i, j, length.recip())),
        );
        let are_positive = edges.iter().all(|edge| Graph::WEIGHTS.contains(&edge.2));
        merge_weighted(&mut edges);
        let graph = Graph::from_weighted_edges(self.graph.node_count(), &edges).ok();
        graph.filter(|_| are_positive && !edges.is_empty())
    }

    /// This graph with its nodes numbered as in `reference`, matched by name. Nodes that only
    /// `reference` has are isolated.
    ///
    /// # Errors
    /// If this graph has a node that `reference` lacks.
    pub fn aligned_with(&self, reference: &Network) -> Result<Graph, ReadError> {
        let directory = reference.directory();
        let mut taken = vec![false; reference.graph.node_count()];
        let mut position = Vec::with_capacity(self.graph.node_count());
        for name in self.names.iter() {
            let node = directory
                .find(&name)
                .filter(|&node| !std::mem::replace(&mut taken[node], true));
            let unknown =
                || ReadError::new(format!("node {} is not in the true graph", quote(&name)));
            position.push(node.ok_or_else(unknown)? as u32);
        }
        let edges = self
            .graph
            .edges()
            .map(|(i, j, weight)| (position[i], position[j], weight));
        let aligned = if self.graph.is_weighted() {
            Graph::from_weighted_edges(taken.len(), &edges.collect::<Vec<_>>())
        } else {
            let pairs: Vec<_> = edges.map(|(i, j, _)| (i, j)).collect();
            Graph::from_edges(taken.len(), &pairs)
        };
        aligned.map_err(|error| ReadError::new(error.to_string()))
    }
}

/// Keeps the largest weight of each pair i < j. Returns how many pairs had several weights.
pub(super) fn merge_weighted(edges: &mut Vec<(u32, u32, f64)>) -> usize {
    edges.sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)));
    let pairs = edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    let conflicts = pairs.filter(|all| all[0].2 != all[all.len() - 1].2).count();
    edges.dedup_by_key(|edge| (edge.0, edge.1));
    conflicts
}
