//! Positions for a graph that has none, by pivot scaling (Brandes & Pich, Graph Drawing 2006).
//!
//! The distances to a few pivots place each node, and the plane is that of their two principal axes.
//! It needs no random start, and its time is linear in the graph.

use gpcurves_graphs::Graph;

const PIVOTS: usize = 24;
/// Steps of the power method. Axes of like length converge slowly, but then any pair will do.
const POWER_STEPS: usize = 100;

/// A position for each node. Components lie side by side in rows, each with an area by its size.
pub(super) fn positions(graph: &Graph) -> Vec<[f64; 2]> {
    let mut components = graph.components();
    components.sort_by_key(|nodes| std::cmp::Reverse(nodes.len()));
    let (mut positions, mut depths) = (
        vec![[0.0; 2]; graph.node_count()],
        vec![0; graph.node_count()],
    );
    let width = 1.2 * (graph.node_count() as f64).sqrt();
    let (mut corner, mut row_height) = ([0.0; 2], 0.0_f64);
    for nodes in components {
        let (axes, side) = (
            principal_axes(graph, &nodes, &mut depths),
            (nodes.len() as f64).sqrt(),
        );
        let least = axes
            .each_ref()
            .map(|axis| axis.iter().copied().fold(f64::INFINITY, f64::min));
        let spans = [0, 1].map(|k| axes[k].iter().fold(0.0, |span, x| (x - least[k]).max(span)));
        let scale = (side - 1.0) / spans[0].max(spans[1]).max(1.0);
        if corner[0] + side > width {
            (corner, row_height) = ([0.0, corner[1] + row_height], 0.0);
        }
        for (i, &node) in nodes.iter().enumerate() {
            let [x, y] = [0, 1].map(|k| corner[k] + scale * (axes[k][i] - least[k]));
            positions[node as usize] = [x, -y];
        }
        (corner[0], row_height) = (
            corner[0] + side + 1.0,
            row_height.max(scale * spans[1] + 2.0),
        );
    }
    positions
}

/// The distance from `pivot` to each of `nodes`, its component. `depths` is work space.
fn distances(graph: &Graph, nodes: &[u32], pivot: u32, depths: &mut [u32]) -> Vec<f64> {
    nodes
        .iter()
        .for_each(|&node| depths[node as usize] = u32::MAX);
    depths[pivot as usize] = 0;
    let mut queue = std::collections::VecDeque::from([pivot as usize]);
    while let Some(node) = queue.pop_front() {
        for next in graph.neighbours(node).iter().map(|&next| next as usize) {
            if depths[next] == u32::MAX {
                depths[next] = depths[node] + 1;
                queue.push_back(next);
            }
        }
    }
    nodes
        .iter()
        .map(|&node| depths[node as usize].into())
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The two coordinates of each of `nodes`, which are one component.
fn principal_axes(graph: &Graph, nodes: &[u32], depths: &mut [u32]) -> [Vec<f64>; 2] {
    // Each pivot is the node farthest from those before it.
    let (mut nearest, mut columns) = (vec![f64::INFINITY; nodes.len()], Vec::new());
    for _ in 0..PIVOTS.min(nodes.len()) {
        let pivot = (0..nodes.len())
            .max_by(|&a, &b| nearest[a].total_cmp(&nearest[b]))
            .unwrap_or(0);
        let column = distances(graph, nodes, nodes[pivot], depths);
        (nearest.iter_mut().zip(&column)).for_each(|(least, &own)| *least = own.min(*least));
        let mean = dot(&column, &column) / nodes.len() as f64;
        columns.push(Vec::from_iter(column.iter().map(|own| own * own - mean)));
    }
    for i in 0..nodes.len() {
        let mean = columns.iter().map(|column| column[i]).sum::<f64>() / columns.len() as f64;
        columns.iter_mut().for_each(|column| column[i] -= mean);
    }
    let products =
        |column: &Vec<f64>| Vec::from_iter(columns.iter().map(|other| dot(column, other)));
    let gram = Vec::from_iter(columns.iter().map(products));
    let mut first = vec![0.0; gram.len()];
    [1.0, 2.0].map(|phase: f64| {
        let mut axis = Vec::from_iter((1..=gram.len()).map(|k| (phase * k as f64).sin()));
        for _ in 0..POWER_STEPS {
            axis = gram.iter().map(|row| dot(row, &axis)).collect();
            let overlap = dot(&axis, &first);
            (axis.iter_mut().zip(&first)).for_each(|(own, first)| *own -= overlap * first);
            let norm = dot(&axis, &axis).sqrt().max(f64::MIN_POSITIVE);
            axis.iter_mut().for_each(|own| *own /= norm);
        }
        let coordinate = |i: usize| {
            columns
                .iter()
                .zip(&axis)
                .map(|(column, own)| column[i] * own)
                .sum()
        };
        let coordinates = (0..nodes.len()).map(coordinate).collect();
        first = axis;
        coordinates
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_is_round_and_other_components_lie_apart() {
        let edges = Vec::from_iter((0..48).map(|i| (i, (i + 1) % 48)).chain([(48, 49)]));
        let places = positions(&Graph::from_edges(51, &edges).unwrap());
        let centre = [0, 1].map(|k| places[..48].iter().map(|own| own[k]).sum::<f64>() / 48.0);
        let radius = |own: &[f64; 2]| {
            (own[0] - centre[0]).hypot(own[1] - centre[1]) / (0.5 * (48.0_f64.sqrt() - 1.0))
        };
        assert!(
            places[..48]
                .iter()
                .all(|own| (radius(own) - 1.0).abs() < 0.2),
            "{places:?}"
        );
        assert!(places[48..].iter().all(|own| radius(own) > 1.2));
    }
}
