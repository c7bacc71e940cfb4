//! The graph type.

use std::ops::RangeInclusive;

/// A simple undirected graph on the nodes 0, 1, …, with optional positive weights.
///
/// It is stored as compressed sparse rows, and never changes once built.
///
/// ```
/// let path = gpcurves_graphs::Graph::from_edges(3, &[(1, 2), (0, 1)])?;
/// assert_eq!(path.neighbours(1), [0, 2]);
/// # Ok::<(), gpcurves_graphs::GraphError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    offsets: Vec<usize>,
    targets: Vec<u32>,
    weights: Option<Vec<f64>>,
}

/// Why a list of edges is not a simple graph.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// There are more nodes than [`Graph::MAX_NODES`].
    #[error("{0} nodes are too many: the limit is {max}", max = Graph::MAX_NODES)]
    TooManyNodes(usize),
    /// An edge names a node that does not exist.
    #[error("an edge names node {node}, but there are only {nodes} nodes, numbered from 0")]
    NoSuchNode {
        /// The node named.
        node: u32,
        /// The number of nodes.
        nodes: usize,
    },
    /// An edge joins a node to itself.
    #[error("node {0} is joined to itself")]
    SelfLoop(u32),
    /// Two nodes are joined twice.
    #[error("nodes {0} and {1} are joined twice")]
    Duplicate(u32, u32),
    /// A weight is not a positive number of moderate size.
    #[error("the edge {0}–{1} has weight {2:?}: use weights from 1e-100 to 1e100")]
    Weight(u32, u32, f64),
}

impl Graph {
    /// The largest number of nodes.
    pub const MAX_NODES: usize = 100_000_000;
    /// The largest number of edges that is sampled or read from a file.
    pub const MAX_EDGES: usize = 500_000_000;
    /// The weights allowed. Products and sums of them stay far from overflow and underflow.
    pub const WEIGHTS: RangeInclusive<f64> = 1e-100..=1e100;

    /// Builds an unweighted graph. Each edge is listed once, in either direction.
    ///
    /// # Errors
    /// On a self-loop, a repeated edge or a node that is not below `nodes`.
    pub fn from_edges(nodes: usize, edges: &[(u32, u32)]) -> Result<Self, GraphError> {
        check_ends(nodes, edges.iter().copied())?;
        Self::from_simple(nodes, edges).without_duplicates()
    }

    /// Builds a weighted graph. Weights are similarities: the entries of the adjacency matrix.
    ///
    /// # Errors
    /// As [`from_edges`](Self::from_edges), and on a weight outside 1e-100 to 1e100.
    pub fn from_weighted_edges(
        nodes: usize,
        edges: &[(u32, u32, f64)],
    ) -> Result<Self, GraphError> {
        check_ends(nodes, edges.iter().map(|&(i, j, _)| (i, j)))?;
        if let Some(&(i, j, weight)) = edges.iter().find(|edge| !Self::WEIGHTS.contains(&edge.2)) {
            return Err(GraphError::Weight(i, j, weight));
        }
        Self::from_simple_weighted(nodes, edges).without_duplicates()
    }

    /// Builds a graph from edges that are known to be valid.
    pub(crate) fn from_simple(nodes: usize, edges: &[(u32, u32)]) -> Self {
        let offsets = row_offsets(nodes, edges.iter().copied());
        let mut next = offsets.clone();
        let mut targets = vec![0; 2 * edges.len()];
        for &(i, j) in edges {
            for (from, to) in [(i, j), (j, i)] {
                targets[next[from as usize]] = to;
                next[from as usize] += 1;
            }
        }
        Self::from_rows(offsets, targets)
    }

    /// Builds a graph from weighted edges that are known to be valid.
    pub(crate) fn from_simple_weighted(nodes: usize, edges: &[(u32, u32, f64)]) -> Self {
        let offsets = row_offsets(nodes, edges.iter().map(|&(i, j, _)| (i, j)));
        let mut next = offsets.clone();
        let mut links = vec![(0, 0.0); 2 * edges.len()];
        for &(i, j, weight) in edges {
            for (from, to) in [(i, j), (j, i)] {
                links[next[from as usize]] = (to, weight);
                next[from as usize] += 1;
            }
        }
        for row in offsets.windows(2) {
            links[row[0]..row[1]].sort_unstable_by_key(|link| link.0);
        }
        let (targets, weights) = links.into_iter().unzip();
        Self {
            offsets,
            targets,
            weights: Some(weights),
        }
    }

    /// Builds a graph from symmetric rows, each in any order.
    pub(crate) fn from_rows(offsets: Vec<usize>, mut targets: Vec<u32>) -> Self {
        for row in offsets.windows(2) {
            targets[row[0]..row[1]].sort_unstable();
        }
        Self {
            offsets,
            targets,
            weights: None,
        }
    }

    fn without_duplicates(self) -> Result<Self, GraphError> {
        for i in 0..self.node_count() {
            if let Some(pair) = self.neighbours(i).windows(2).find(|p| p[0] == p[1]) {
                return Err(GraphError::Duplicate(i as u32, pair[0]));
            }
        }
        Ok(self)
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of edges.
    #[inline]
    pub fn edge_count(&self) -> usize {
        self.targets.len() / 2
    }

    /// Whether the edges carry weights.
    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// The number of neighbours of `node`.
    #[inline]
    pub fn degree(&self, node: usize) -> usize {
        self.offsets[node + 1] - self.offsets[node]
    }

    /// The sum of the weights at `node`: its degree, if the graph is unweighted.
    #[inline]
    pub fn strength(&self, node: usize) -> f64 {
        match self.weights(node) {
            Some(weights) => weights.iter().fold(0.0, |sum, weight| sum + weight),
            None => self.degree(node) as f64,
        }
    }

    /// The largest [`strength`](Self::strength) of any node.
    pub fn greatest_strength(&self) -> f64 {
        (0..self.node_count())
            .map(|node| self.strength(node))
            .fold(0.0, f64::max)
    }

    /// The neighbours of `node`, in ascending order.
    #[inline]
    pub fn neighbours(&self, node: usize) -> &[u32] {
        &self.targets[self.offsets[node]..self.offsets[node + 1]]
    }

    /// The weights that go with [`neighbours`](Self::neighbours), if the graph is weighted.
    #[inline]
    pub fn weights(&self, node: usize) -> Option<&[f64]> {
        let weights = self.weights.as_ref()?;
        Some(&weights[self.offsets[node]..self.offsets[node + 1]])
    }

    /// Whether `i` and `j` are neighbours.
    pub fn has_edge(&self, i: usize, j: usize) -> bool {
        u32::try_from(j).is_ok_and(|j| self.neighbours(i).binary_search(&j).is_ok())
    }

    /// Each neighbour of `node` with its weight, which is 1 in an unweighted graph.
    #[inline]
    pub fn links(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let weights = self.weights(node);
        let neighbours = self.neighbours(node).iter().enumerate();
        neighbours.map(move |(k, &j)| (j as usize, weights.map_or(1.0, |w| w[k])))
    }

    /// Each edge once, as (i, j, weight) with i < j, in ascending order.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.node_count()).flat_map(move |i| {
            let later = self.links(i).filter(move |&(j, _)| i < j);
            later.map(move |(j, weight)| (i, j, weight))
        })
    }

    /// The connected components, ordered by their first node. Each is in ascending order.
    pub fn components(&self) -> Vec<Vec<u32>> {
        let mut components = Vec::new();
        self.visit_components(|members| {
            members.sort_unstable();
            components.push(members.to_vec());
        });
        components
    }

    /// Visits the members of each component, in the order of a breadth-first search.
    pub(crate) fn visit_components(&self, mut visit: impl FnMut(&mut [u32])) {
        let mut seen = vec![false; self.node_count()];
        let mut members = Vec::new();
        for root in 0..self.node_count() {
            if std::mem::replace(&mut seen[root], true) {
                continue;
            }
            members.clear();
            members.push(root as u32);
            let mut visited = 0;
            while let Some(&node) = members.get(visited) {
                visited += 1;
                for &next in self.neighbours(node as usize) {
                    if !std::mem::replace(&mut seen[next as usize], true) {
                        members.push(next);
                    }
                }
            }
            visit(&mut members);
        }
    }

    /// The graph induced on `nodes`, in which node k is `nodes[k]`.
    ///
    /// The cost depends on these nodes and their edges alone, not on the size of the whole graph.
    ///
    /// # Panics
    /// If a node is repeated or does not exist.
    pub fn subgraph(&self, nodes: &[u32]) -> Self {
        let position: rustc_hash::FxHashMap<u32, u32> = nodes.iter().copied().zip(0..).collect();
        assert_eq!(position.len(), nodes.len(), "a node is repeated");
        let mut edges = Vec::new();
        for (&node, i) in nodes.iter().zip(0..) {
            for (other, weight) in self.links(node as usize) {
                if let Some(&j) = position.get(&(other as u32)).filter(|&&j| i < j) {
                    edges.push((i, j, weight));
                }
            }
        }
        self.alike(nodes.len(), &edges)
    }

    /// A graph of valid edges, which keeps their weights only if this graph is weighted.
    pub(crate) fn alike(&self, nodes: usize, edges: &[(u32, u32, f64)]) -> Self {
        let mut graph = Self::from_simple_weighted(nodes, edges);
        if !self.is_weighted() {
            graph.weights = None;
        }
        graph
    }

    /// The unweighted graph of the edges that this one lacks.
    pub(crate) fn complement(&self) -> Self {
        let nodes = self.node_count();
        let mut offsets = vec![0];
        let mut targets = Vec::with_capacity(nodes * nodes.saturating_sub(1) - self.targets.len());
        for i in 0..nodes {
            let mut present = self.neighbours(i).iter().copied().peekable();
            let absent = |j: &u32| present.next_if_eq(j).is_none() && *j as usize != i;
            targets.extend((0..nodes as u32).filter(absent));
            offsets.push(targets.len());
        }
        Self::from_rows(offsets, targets)
    }
}

fn check_ends(nodes: usize, edges: impl Iterator<Item = (u32, u32)>) -> Result<(), GraphError> {
    if nodes > Graph::MAX_NODES {
        return Err(GraphError::TooManyNodes(nodes));
    }
    for (i, j) in edges {
        let node = i.max(j);
        if node as usize >= nodes {
            return Err(GraphError::NoSuchNode { node, nodes });
        }
        if i == j {
            return Err(GraphError::SelfLoop(i));
        }
    }
    Ok(())
}

fn row_offsets(nodes: usize, edges: impl Iterator<Item = (u32, u32)>) -> Vec<usize> {
    let mut offsets = vec![0; nodes + 1];
    for (i, j) in edges {
        offsets[i as usize + 1] += 1;
        offsets[j as usize + 1] += 1;
    }
    for i in 0..nodes {
        offsets[i + 1] += offsets[i];
    }
    offsets
}
