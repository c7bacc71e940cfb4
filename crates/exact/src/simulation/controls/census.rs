//! Control variates for the graph: counts of small structures, minus their means.

use crate::ExactError;
use gpcurves_graphs::{Ensemble, Graph};
use rand::Rng;
use std::array::from_fn;

/// The place in a [`Census`] of Σ_k T_k e^(k−2), for T_k tree components of k nodes that are each
/// empty with probability e. Times e², it is the expected number of trees without data.
pub(crate) const EMPTY_TREES: usize = 0;
/// The largest tree component that is counted.
const LARGEST_TREE: usize = 8;
/// The most paths from one node that the search for cycles may follow: cycles of up to 6 nodes at
/// degree 3, for about twice the time of drawing the graph.
const MOST_PATHS: usize = 64;

/// The counts of: trees weighted as under [`EMPTY_TREES`], tree components, ordered pairs of two-node
/// components, edges, nodes of degree 0, 1 and 2, and leaves whose neighbour has degree 2. A regular
/// graph has none of these that vary, so there entry k counts the cycles of k nodes.
pub(crate) type Census = [f64; 8];

/// `empty` is the probability that a node has no example.
fn count(graph: &Graph, empty: f64) -> Census {
    let (mut by_degree, mut tails) = ([0.0; 3], 0.0);
    let mut trees = [0.0; LARGEST_TREE + 1];
    for node in 0..graph.node_count() {
        if let Some(count) = by_degree.get_mut(graph.degree(node)) {
            *count += 1.0;
        }
        if let &[neighbour] = graph.neighbours(node) {
            tails += f64::from(graph.degree(neighbour as usize) == 2);
            if let Some(size) = tree_led_by(graph, node) {
                trees[size] += 1.0;
            }
        }
    }
    let (pairs, edges) = (trees[2] * (trees[2] - 1.0), graph.edge_count() as f64);
    assemble(&trees, pairs, edges, by_degree, tails, empty)
}

/// The short cycles of a regular graph, each counted in both directions.
fn count_cycles(graph: &Graph) -> Census {
    let mut census = Census::default();
    let degree = graph.degree(0);
    let paths = |steps: usize| degree * degree.saturating_sub(1).pow(steps as u32 - 1);
    let steps = (2..census.len() - 1).take_while(|&steps| paths(steps) <= MOST_PATHS);
    if let Some(steps) = steps.last() {
        let mut search = CycleSearch {
            graph,
            first: 0,
            closes: vec![false; graph.node_count()],
            on_path: vec![false; graph.node_count()],
            census: &mut census,
        };
        for first in 0..graph.node_count() {
            let neighbours = graph.neighbours(first).iter().map(|&node| node as usize);
            search.first = first as u32;
            (neighbours.clone()).for_each(|node| search.closes[node] = true);
            search.extend(first, 1, steps);
            neighbours.for_each(|node| search.closes[node] = false);
        }
    }
    census
}

/// A search for the cycles whose lowest node is `first`.
struct CycleSearch<'a> {
    graph: &'a Graph,
    first: u32,
    /// Whether a node is a neighbour of `first`.
    closes: Vec<bool>,
    on_path: Vec<bool>,
    census: &'a mut Census,
}

impl CycleSearch<'_> {
    /// Counts the cycles that continue a path of `length` nodes from its `last`, by at most `steps`.
    fn extend(&mut self, last: usize, length: usize, steps: usize) {
        self.on_path[last] = true;
        for &next in self.graph.neighbours(last) {
            let (is_later, next) = (next > self.first, next as usize);
            let is_new = is_later & !self.on_path[next];
            self.census[length + 1] += f64::from(is_new & self.closes[next] & (length > 1));
            if steps > 1 && is_new {
                self.extend(next, length + 1, steps - 1);
            }
        }
        self.on_path[last] = false;
    }
}

/// The size of the component of `leaf`, if that is a small tree and has no earlier leaf.
fn tree_led_by(graph: &Graph, leaf: usize) -> Option<usize> {
    // Each entry is a node and the one it was reached from. A cycle overflows the list.
    let mut members = [(leaf, leaf); LARGEST_TREE];
    let (mut size, mut next) = (1, 0);
    while next < size {
        let (node, parent) = members[next];
        if graph.degree(node) == 1 && node < leaf {
            return None;
        }
        for &child in graph
            .neighbours(node)
            .iter()
            .filter(|&&j| j as usize != parent)
        {
            *members.get_mut(size)? = (child as usize, node);
            size += 1;
        }
        next += 1;
    }
    Some(size)
}

fn assemble(
    trees: &[f64],
    pairs: f64,
    edges: f64,
    degrees: [f64; 3],
    tails: f64,
    empty: f64,
) -> Census {
    let (trees, [d0, d1, d2]) = (trees[2..].iter(), degrees);
    let empty_trees = trees.clone().rfold(0.0, |sum, count| sum * empty + count);
    [empty_trees, trees.sum(), pairs, edges, d0, d1, d2, tails]
}

/// The exact means in G(V, p). There are k^(k−2) trees on k given nodes.
fn erdos_renyi_means(nodes: usize, p: f64, empty: f64) -> Census {
    let v = nodes as f64;
    let falling = |k: usize| (0..k).map(|j| (v - j as f64).max(0.0)).product::<f64>();
    let absent = |edges: f64| (1.0 - p).powf(edges.max(0.0));
    let trees: [f64; LARGEST_TREE + 1] = from_fn(|size| {
        let k = size.max(1) as f64;
        let subsets = falling(size) / (1..=size).product::<usize>() as f64;
        let missing = k * (v - k) + (k - 1.0) * (k - 2.0) / 2.0;
        subsets * k.powf(k - 2.0) * p.powf(k - 1.0) * absent(missing)
    });
    let pairs = falling(4) / 4.0 * p * p * absent(4.0 * (v - 3.0));
    let degrees = [
        v * absent(v - 1.0),
        falling(2) * p * absent(v - 2.0),
        falling(3) / 2.0 * p * p * absent(v - 3.0),
    ];
    let tails = falling(3) * p * p * absent(2.0 * v - 5.0);
    assemble(&trees, pairs, falling(2) / 2.0 * p, degrees, tails, empty)
}

/// What a census counts, where its means must be estimated from further graphs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum References {
    Needless,
    Trees,
    /// These explain so little that they pay only once the data's variance is all but removed.
    Cycles,
}

impl References {
    pub fn of(ensemble: &Ensemble) -> Self {
        match ensemble {
            Ensemble::ErdosRenyi(_) => Self::Needless,
            // A user's sampler may be slow, and a folder has no further graphs.
            _ if ensemble.is_supplied() => Self::Needless,
            Ensemble::Regular(_) => Self::Cycles,
            _ => Self::Trees,
        }
    }
}

/// The census of `graph`, minus its exact mean or its mean over `references` further graphs.
pub(crate) fn controls(
    graph: &Graph,
    ensemble: &Ensemble,
    empty: f64,
    references: usize,
    rng: &mut dyn Rng,
) -> Result<Census, ExactError> {
    let nodes = graph.node_count();
    let count = |graph: &Graph| match References::of(ensemble) {
        References::Cycles => count_cycles(graph),
        _ => count(graph, empty),
    };
    let means = match ensemble {
        Ensemble::ErdosRenyi(law) => {
            erdos_renyi_means(nodes, (law.mean_degree() / nodes as f64).min(1.0), empty)
        }
        _ if references == 0 => return Ok(Census::default()),
        _ => {
            let mut sums = Census::default();
            for _ in 0..references {
                let other = count(&ensemble.sample(nodes, rng)?);
                sums = from_fn(|k| sums[k] + other[k]);
            }
            sums.map(|sum| sum / references as f64)
        }
    };
    let own = count(graph);
    Ok(from_fn(|k| own[k] - means[k]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_petersen_graph_has_twelve_pentagons_and_ten_hexagons() {
        let edges = (0..5).flat_map(|i| [(i, (i + 1) % 5), (i, i + 5), (i + 5, (i + 2) % 5 + 5)]);
        let graph = Graph::from_edges(10, &edges.collect::<Vec<_>>()).unwrap();
        assert_eq!(
            count_cycles(&graph).map(|twice| twice / 2.0),
            [0., 0., 0., 0., 0., 12., 10., 0.]
        );
    }

    #[test]
    fn exact_means_equal_the_average_over_all_graphs_on_six_nodes() {
        let pairs: Vec<(u32, u32)> = (0..6).flat_map(|j| (0..j).map(move |i| (i, j))).collect();
        let (p, mut means) = (0.3f64, Census::default());
        for mask in 0..1u32 << 15 {
            let edges: Vec<_> = (0..15)
                .filter(|k| mask >> k & 1 == 1)
                .map(|k| pairs[k])
                .collect();
            let chance = p.powi(edges.len() as i32) * (1.0 - p).powi(15 - edges.len() as i32);
            let census = count(&Graph::from_edges(6, &edges).unwrap(), 0.4);
            means = from_fn(|k| means[k] + chance * census[k]);
        }
        for (found, exact) in means.iter().zip(erdos_renyi_means(6, p, 0.4)) {
            assert!(
                (found / exact - 1.0).abs() < 1e-10,
                "{found} against {exact}"
            );
        }
    }
}
