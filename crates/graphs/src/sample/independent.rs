//! Graphs whose edges are independent. Geometric jumps skip the absent ones.

use super::hub::pareto_weights;
use crate::Graph;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

/// The number of failures before a success, in trials with −ln(1 − chance) = `rate`.
fn failures(rate: f64, rng: &mut dyn Rng) -> u64 {
    (rng.sample::<f64, _>(Exp1) / rate) as u64
}

/// Visits each of 0..`count` with probability `chance`, in ascending order.
fn thin(count: u64, chance: f64, rng: &mut dyn Rng, mut visit: impl FnMut(u64)) {
    if chance <= 0.0 {
        return;
    }
    let rate = -(-chance.min(1.0)).ln_1p();
    let mut index = failures(rate, rng);
    while index < count {
        visit(index);
        index = (index + 1).saturating_add(failures(rate, rng));
    }
}

/// Adds each edge among the `size` nodes from `first` with probability `chance`.
fn join_within(first: u32, size: u32, chance: f64, rng: &mut dyn Rng, edges: &mut Vec<(u32, u32)>) {
    let pairs = u64::from(size) * u64::from(size.saturating_sub(1)) / 2;
    let (mut row, mut row_start) = (1, 0);
    thin(pairs, chance, rng, |index| {
        while index >= row_start + row {
            row_start += row;
            row += 1;
        }
        edges.push((first + (index - row_start) as u32, first + row as u32));
    });
}

/// The whole numbers of nodes in blocks that hold these `fractions`.
pub(crate) fn block_sizes(nodes: usize, fractions: &[f64]) -> Vec<usize> {
    let (mut end, mut share) = (0, 0.0);
    let size = |fraction: &f64| {
        share += fraction;
        let first = std::mem::replace(&mut end, (share * nodes as f64).round() as usize);
        end - first
    };
    fractions.iter().map(size).collect()
}

pub(crate) fn block_model(
    nodes: usize,
    fractions: &[f64],
    affinities: &[Vec<f64>],
    rng: &mut dyn Rng,
) -> Graph {
    let (mut blocks, mut first) = (Vec::new(), 0);
    for size in block_sizes(nodes, fractions) {
        blocks.push((first, size as u32));
        first += size as u32;
    }
    let mut edges = Vec::new();
    for (a, (&(first, size), row)) in blocks.iter().zip(affinities).enumerate() {
        join_within(first, size, row[a] / nodes as f64, rng, &mut edges);
        for (&(other, other_size), affinity) in blocks[..a].iter().zip(row) {
            let width = u64::from(other_size);
            thin(
                u64::from(size) * width,
                affinity / nodes as f64,
                rng,
                |index| {
                    edges.push((
                        first + (index / width) as u32,
                        other + (index % width) as u32,
                    ));
                },
            );
        }
    }
    Graph::from_simple(nodes, &edges)
}

pub(crate) fn communities(
    nodes: usize,
    size: usize,
    density: f64,
    links: f64,
    rng: &mut dyn Rng,
) -> Graph {
    let (size, clusters) = (size as u32, (nodes / size) as u32);
    let mut edges = Vec::new();
    join_within(0, clusters, links / f64::from(clusters), rng, &mut edges);
    for (a, b) in &mut edges {
        *a = *a * size + rng.random_range(0..size);
        *b = *b * size + rng.random_range(0..size);
    }
    for cluster in 0..clusters {
        join_within(cluster * size, size, density, rng, &mut edges);
    }
    Graph::from_simple(nodes, &edges)
}

pub(crate) fn power_law(nodes: usize, exponent: f64, cutoff: f64, rng: &mut dyn Rng) -> Graph {
    let weight = |_| cutoff * (rng.sample::<f64, _>(Exp1) / exponent).exp();
    let weights: Vec<f64> = (0..nodes).map(weight).collect();
    with_weights(&weights, rng)
}

/// A graph whose largest weight is drawn by importance, and its importance weight.
pub(crate) fn weighted_power_law(
    nodes: usize,
    exponent: f64,
    cutoff: f64,
    rng: &mut dyn Rng,
) -> (Graph, f64) {
    let (weights, ratio) = pareto_weights(nodes, exponent, cutoff, rng);
    (with_weights(&weights, rng), ratio)
}

/// Joins i and j with odds wᵢwⱼ/Σw.
///
/// In order of falling weight the probabilities fall along each row, so the last one seen bounds
/// the rest: jump with that bound, and accept with the ratio.
fn with_weights(weights: &[f64], rng: &mut dyn Rng) -> Graph {
    let total: f64 = weights.iter().sum();
    let mut sorted: Vec<(f64, u32)> = weights.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut edges = Vec::new();
    for (rank, &(weight, node)) in sorted.iter().enumerate() {
        let mut next = rank + 1;
        let mut bound = weight * weight / total;
        loop {
            next = next.saturating_add(failures(bound.ln_1p(), rng) as usize);
            let Some(&(other_weight, other)) = sorted.get(next) else {
                break;
            };
            let odds = weight * other_weight / total;
            if rng.random::<f64>() * bound * (1.0 + odds) < odds * (1.0 + bound) {
                edges.push((node, other));
            }
            (bound, next) = (odds, next + 1);
        }
    }
    Graph::from_simple(weights.len(), &edges)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{SeedableRng, rngs::ChaCha8Rng};

    /// Fifteen checks at five standard errors: a false alarm once in 100,000 seeds.
    #[test]
    fn each_weighted_pair_has_its_own_probability() {
        let (weights, draws) = ([2.0, 30.0, 0.5, 7.0, 2.0, 11.0], 40_000);
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut seen = [[0.0; 6]; 6];
        for _ in 0..draws {
            with_weights(&weights, &mut rng)
                .edges()
                .for_each(|(i, j, _)| seen[i][j] += 1.0);
        }
        for (i, j) in (0..6).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let product = weights[i] * weights[j];
            let p = product / (52.5 + product);
            let error = (p * (1.0 - p) / f64::from(draws)).sqrt();
            assert!(
                (seen[i][j] / f64::from(draws) - p).abs() < 5.0 * error,
                "{i}–{j}"
            );
        }
    }
}
