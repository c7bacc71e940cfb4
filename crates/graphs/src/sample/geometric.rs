//! Random points on the unit torus, joined where they are close.

use crate::Graph;
use rand::{Rng, RngExt};

/// Points are sorted into cells along at most this many axes. Each triples the cells to search.
const SORTED_AXES: usize = 3;

/// The volume of the ball of radius 1.
pub(crate) fn ball_volume(dimension: usize) -> f64 {
    match dimension {
        0 => 1.0,
        1 => 2.0,
        _ => std::f64::consts::TAU / dimension as f64 * ball_volume(dimension - 2),
    }
}

/// Each pair is joined with probability `mean_degree`/V.
pub(crate) fn geometric(
    nodes: usize,
    mean_degree: f64,
    dimension: usize,
    rng: &mut dyn Rng,
) -> Graph {
    let volume = mean_degree / nodes as f64;
    let radius = (volume / ball_volume(dimension)).powf((dimension as f64).recip());
    let coordinates: Vec<f64> = (0..nodes * dimension).map(|_| rng.random()).collect();
    let point = |node: u32| &coordinates[node as usize * dimension..][..dimension];

    // A cell is at least as wide as the radius. With under three a side, one would be searched twice.
    let mut axes = dimension.min(SORTED_AXES) as u32;
    let side = radius
        .recip()
        .min((nodes as f64).powf(f64::from(axes).recip())) as usize;
    if side < 3 {
        axes = 0;
    }
    let cell = |node: u32, mut offset: usize| {
        (point(node).iter().take(axes as usize)).fold(0, |cell, x| {
            let own = (x * side as f64) as usize + side + offset % 3 - 1;
            offset /= 3;
            cell * side + own % side
        })
    };
    let offsets = 3usize.pow(axes);
    let mut members = vec![Vec::new(); side.pow(axes)];
    (0..nodes as u32).for_each(|node| members[cell(node, offsets / 2)].push(node));

    let is_close = |i: u32, j: u32| {
        let gaps = point(i).iter().zip(point(j)).map(|(a, b)| (a - b).abs());
        gaps.map(|gap| gap.min(1.0 - gap).powi(2)).sum::<f64>() < radius * radius
    };
    let mut edges = Vec::new();
    for i in 0..nodes as u32 {
        let nearby = (0..offsets).flat_map(|offset| &members[cell(i, offset)]);
        edges.extend(
            nearby
                .filter(|&&j| j < i && is_close(i, j))
                .map(|&j| (i, j)),
        );
    }
    Graph::from_simple(nodes, &edges)
}
