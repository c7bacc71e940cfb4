//! Distances in edges, which set the ranges worth trying and show whether labels are clustered.

use crate::statistics::mean;
use gpcurves_graphs::Graph;

/// For each node, the nearest of some sources.
pub(crate) struct Nearest {
    /// The distance, or `None` in a component without a source.
    pub distances: Vec<Option<u32>>,
    /// The place of that source in their list.
    pub sources: Vec<usize>,
}

impl Nearest {
    pub fn new(graph: &Graph, sources: &[usize]) -> Self {
        let mut nearest = Self {
            distances: vec![None; graph.node_count()],
            sources: vec![0; graph.node_count()],
        };
        for (k, &node) in sources.iter().enumerate() {
            (nearest.distances[node], nearest.sources[node]) = (Some(0), k);
        }
        let mut queue =
            std::collections::VecDeque::from_iter(sources.iter().map(|&node| (node, 0)));
        while let Some((node, distance)) = queue.pop_front() {
            for next in graph.neighbours(node).iter().map(|&next| next as usize) {
                if nearest.distances[next].is_none() {
                    nearest.distances[next] = Some(distance + 1);
                    nearest.sources[next] = nearest.sources[node];
                    queue.push_back((next, distance + 1));
                }
            }
        }
        nearest
    }

    /// The node that is farthest from the sources, of those in their components, and its distance.
    pub fn farthest(&self) -> (usize, u32) {
        let reached = self.distances.iter().enumerate();
        let reached = reached.filter_map(|(node, distance)| Some((node, (*distance)?)));
        reached.max_by_key(|own| own.1).unwrap_or((0, 0))
    }

    /// The distance from each of the `count` sources to the nearest other.
    pub fn gaps(&self, graph: &Graph, count: usize) -> Vec<Option<u32>> {
        let mut gaps = vec![None; count];
        for (i, j, _) in graph
            .edges()
            .filter(|edge| self.sources[edge.0] != self.sources[edge.1])
        {
            if let (Some(one), Some(other)) = (self.distances[i], self.distances[j]) {
                for source in [self.sources[i], self.sources[j]] {
                    gaps[source] = Some(gaps[source].unwrap_or(u32::MAX).min(one + other + 1));
                }
            }
        }
        gaps
    }
}

/// The mean distance from one of `nodes` to the nearest other, or 1 if no two are joined.
pub(crate) fn spacing(graph: &Graph, nodes: &[usize]) -> f64 {
    let gaps = Nearest::new(graph, nodes).gaps(graph, nodes.len());
    mean(gaps.into_iter().flatten().map(f64::from)).max(1.0)
}

/// About the greatest distance in the graph, by going to a farthest node and back.
pub(crate) fn diameter(graph: &Graph) -> u32 {
    let roots = Vec::from_iter(graph.components().iter().map(|nodes| nodes[0] as usize));
    let (end, _) = Nearest::new(graph, &roots).farthest();
    Nearest::new(graph, &[end]).farthest().1
}
