//! Numbers that describe a graph.

use crate::Graph;

/// Degrees, components and short loops of a graph. Weights are ignored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// The number of nodes.
    pub nodes: usize,
    /// The number of edges.
    pub edges: usize,
    /// The number of nodes without an edge.
    pub isolated_nodes: usize,
    /// The number of connected components, isolated nodes included.
    pub components: usize,
    /// The number of nodes in the largest component.
    pub largest_component: usize,
    /// The smallest degree.
    pub min_degree: usize,
    /// The lower median of the degrees.
    pub median_degree: usize,
    /// The largest degree.
    pub max_degree: usize,
    /// The mean degree.
    pub mean_degree: f64,
    /// The number of triangles.
    pub triangles: u64,
    /// The number of independent loops, edges − nodes + components. It is 0 only for a forest.
    pub independent_loops: usize,
    /// The mean over nodes of the share of pairs of neighbours that are joined. Nodes with fewer
    /// than two neighbours count as 0.
    pub average_clustering: f64,
    /// The share of edges that lie on a triangle or a square. Beyond 10,000 edges it is counted on
    /// that many evenly spaced ones, which gives a standard error of at most 0.005.
    pub short_loop_share: f64,
}

impl Graph {
    /// Describes the graph, in O(edges^1.5) at worst and near-linear time on sparse graphs.
    pub fn statistics(&self) -> Statistics {
        let (nodes, edges) = (self.node_count(), self.edge_count());
        let (mut components, mut largest_component) = (0, 0);
        self.visit_components(|members| {
            components += 1;
            largest_component = largest_component.max(members.len());
        });
        let triangles = triangles_by_node(self);
        let mut degrees: Vec<usize> = (0..nodes).map(|i| self.degree(i)).collect();
        let clustering = (degrees.iter().zip(&triangles))
            .filter(|&(&degree, _)| degree > 1)
            .fold(0.0, |sum, (&degree, &closed)| {
                sum + 2.0 * closed as f64 / (degree * (degree - 1)) as f64
            });
        degrees.sort_unstable();
        let ranked = |rank: usize| degrees.get(rank).copied().unwrap_or(0);
        Statistics {
            nodes,
            edges,
            isolated_nodes: degrees.partition_point(|&degree| degree == 0),
            components,
            largest_component,
            min_degree: ranked(0),
            median_degree: ranked(nodes.saturating_sub(1) / 2),
            max_degree: ranked(nodes.saturating_sub(1)),
            mean_degree: 2.0 * edges as f64 / nodes.max(1) as f64,
            triangles: triangles.iter().sum::<u64>() / 3,
            independent_loops: edges + components - nodes,
            average_clustering: clustering / nodes.max(1) as f64,
            short_loop_share: self.short_loop_share(),
        }
    }

    /// See [`Statistics::short_loop_share`].
    pub(crate) fn short_loop_share(&self) -> f64 {
        let edges = self.edge_count();
        let sampled = edges.min(10_000);
        let is_sampled = |&(k, _): &(usize, _)| k * sampled % edges < sampled;
        let sample = self.edges().enumerate().filter(is_sampled);
        let on_loops = sample.filter(|&(_, (i, j, _))| is_on_short_loop(self, i, j));
        on_loops.count() as f64 / sampled.max(1) as f64
    }
}

/// Points each edge at its end of higher degree, so that no hub's neighbours are ever scanned.
fn triangles_by_node(graph: &Graph) -> Vec<u64> {
    let nodes = graph.node_count();
    let rank = |i: usize| (graph.degree(i), i);
    let mut offsets = vec![0];
    let mut targets: Vec<u32> = Vec::with_capacity(graph.edge_count());
    for i in 0..nodes {
        let neighbours = graph.neighbours(i).iter();
        targets.extend(neighbours.filter(|&&j| rank(j as usize) > rank(i)));
        offsets.push(targets.len());
    }
    let higher = |i: usize| {
        targets[offsets[i]..offsets[i + 1]]
            .iter()
            .map(|&j| j as usize)
    };

    let mut triangles = vec![0; nodes];
    let mut marked = vec![false; nodes];
    for i in 0..nodes {
        higher(i).for_each(|j| marked[j] = true);
        for j in higher(i) {
            for k in higher(j).filter(|&k| marked[k]) {
                for corner in [i, j, k] {
                    triangles[corner] += 1;
                }
            }
        }
        higher(i).for_each(|j| marked[j] = false);
    }
    triangles
}

/// Looks for a path i–k–j or i–k–l–j, always from the end that has fewer neighbours.
fn is_on_short_loop(graph: &Graph, i: usize, j: usize) -> bool {
    let by_degree = |a, b| {
        if graph.degree(a) <= graph.degree(b) {
            (a, b)
        } else {
            (b, a)
        }
    };
    let (i, j) = by_degree(i, j);
    graph.links(i).filter(|&(k, _)| k != j).any(|(k, _)| {
        let (a, b) = by_degree(k, j);
        graph
            .links(a)
            .any(|(l, _)| l == b || (l != i && graph.has_edge(b, l)))
    })
}
