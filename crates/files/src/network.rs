//! What a reader is asked for, and what it returns.

use super::error::quote;
use super::names::Directory;
use super::{Format, Names, ReadError};
use gpcurves_graphs::Graph;

/// The names under which lengths are looked for.
pub(super) const LENGTH_NAMES: [&str; 2] = ["length", "distance"];
const WEIGHT_NAMES: [&str; 3] = ["weight", "weights", "value"];

/// Settles what the content of a graph file leaves open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The format, or `None` to tell it from the content.
    pub format: Option<Format>,
    /// Whether to use the edges' weights, as similarities.
    pub weighted: bool,
    /// Whether the weights are lengths, to be replaced by their inverses. It implies `weighted`.
    pub invert_weights: bool,
    /// The column or attribute that holds the weights, if it is not `weight`. It implies `weighted`.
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
}

impl ReadOptions {
    pub(super) fn wants_weights(&self) -> bool {
        self.weighted || self.invert_weights || self.weight_column.is_some()
    }

    /// The names under which weights are looked for, best first.
    pub(super) fn weight_names(&self) -> Vec<&str> {
        match &self.weight_column {
            Some(name) => vec![name],
            None if self.invert_weights => [&LENGTH_NAMES[..], &WEIGHT_NAMES].concat(),
            None => WEIGHT_NAMES.to_vec(),
        }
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
    /// What is in doubt, and how to settle it. Show these to the user: the graph may be wrong.
    pub warnings: Vec<String>,
    /// Whether the file's weights, by their name or format, are lengths and not similarities.
    pub has_lengths: bool,
}

impl Network {
    pub(super) fn directory(&self) -> Directory<'_> {
        self.aliases
            .iter()
            .fold(Directory::new(&self.names), Directory::with_aliases)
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
