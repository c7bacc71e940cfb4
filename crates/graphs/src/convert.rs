//! Conversions to and from petgraph.

use crate::{Graph, GraphError};
use petgraph::EdgeType;
use petgraph::graph::{NodeIndex, UnGraph};

impl Graph {
    /// Copies a petgraph graph, keeping its node indices.
    ///
    /// As with files, directions are ignored, self-loops dropped and repeated edges merged.
    ///
    /// # Errors
    /// If there are more than [`MAX_NODES`](Self::MAX_NODES) nodes.
    pub fn from_petgraph<N, E, Ty: EdgeType>(
        graph: &petgraph::Graph<N, E, Ty>,
    ) -> Result<Self, GraphError> {
        let mut edges: Vec<_> = graph.raw_edges().iter().map(ends).collect();
        edges.retain(|(i, j)| i != j);
        edges.sort_unstable();
        edges.dedup();
        Self::from_edges(graph.node_count(), &edges)
    }

    /// As [`from_petgraph`](Self::from_petgraph), with the similarity `weight(edge)` on each edge.
    /// Merged edges keep the largest of their weights.
    ///
    /// # Errors
    /// Also on a weight outside 1e-100 to 1e100.
    pub fn from_weighted_petgraph<N, E, Ty: EdgeType>(
        graph: &petgraph::Graph<N, E, Ty>,
        mut weight: impl FnMut(&E) -> f64,
    ) -> Result<Self, GraphError> {
        let mut edges = Vec::with_capacity(graph.edge_count());
        for edge in graph.raw_edges() {
            let (i, j) = ends(edge);
            if i != j {
                let weight = weight(&edge.weight);
                if !Self::WEIGHTS.contains(&weight) {
                    return Err(GraphError::Weight(i, j, weight));
                }
                edges.push((i, j, weight));
            }
        }
        edges.sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)));
        edges.dedup_by_key(|edge| (edge.0, edge.1));
        Self::from_weighted_edges(graph.node_count(), &edges)
    }

    /// Copies the graph into petgraph, with the same node indices. Unweighted edges get weight 1.
    pub fn to_petgraph(&self) -> UnGraph<(), f64> {
        let mut graph = UnGraph::with_capacity(self.node_count(), self.edge_count());
        for _ in 0..self.node_count() {
            graph.add_node(());
        }
        for (i, j, weight) in self.edges() {
            graph.add_edge(NodeIndex::new(i), NodeIndex::new(j), weight);
        }
        graph
    }
}

fn ends<E>(edge: &petgraph::graph::Edge<E>) -> (u32, u32) {
    let (i, j) = (edge.source().index() as u32, edge.target().index() as u32);
    (i.min(j), i.max(j))
}
