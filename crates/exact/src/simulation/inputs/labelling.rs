//! The labels in hand, and the nodes that may get one.

use crate::ExactError;
use crate::posterior::{check_size, open_candidates};
use gpcurves_graphs::Graph;
use std::sync::Arc;

/// A graph, the labels in hand, and the nodes that may get one.
#[derive(Clone, Debug)]
pub struct Labelling {
    pub(crate) graph: Arc<Graph>,
    pub(crate) counts: Vec<u32>,
    /// Whether each node is a candidate without a label.
    pub(crate) open: Vec<bool>,
}

impl Labelling {
    /// `observed` has each node's number of labels. By default there are none, and every node is a
    /// candidate.
    ///
    /// # Errors
    /// If there is not one count for each node, or a candidate is not a node.
    pub fn new(
        graph: Arc<Graph>,
        observed: Option<&[u32]>,
        candidates: Option<&[usize]>,
    ) -> Result<Self, ExactError> {
        let counts = observed.map_or(vec![0; graph.node_count()], <[u32]>::to_vec);
        check_size(&graph, "counts", counts.len())?;
        let open = open_candidates(&counts, candidates)?;
        Ok(Self {
            graph,
            counts,
            open,
        })
    }

    /// The labels in hand at each node.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    pub(crate) fn is_open(&self, node: usize) -> bool {
        self.open[node]
    }

    /// The candidates without a label, rising.
    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.open.len()).filter(|&node| self.open[node])
    }

    /// Whether there are labels in hand, or nodes that cannot be labelled.
    pub fn is_restricted(&self) -> bool {
        self.open.contains(&false)
    }
}
