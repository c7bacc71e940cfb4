//! Small components, averaged over their own data so that empty ones are never missed.

use super::component::Component;
use super::design::{CROWDED, Design, deviation, pattern_chance};
use crate::ExactError;
use crate::posterior::SMALL;
use gpcurves_model::Sampling;
use rand::{Rng, RngExt};

/// Data sets to share among all small components of one graph.
const SHARED_DRAWS: usize = 1024;

/// Whether a component is treated here. Under a fixed total it must be a small part of the graph,
/// or independent counts would be a poor proposal.
pub(super) fn is_small(size: usize, design: &Design) -> bool {
    let nearly_independent = 4 * size <= design.nodes
        && (design.sampling == Sampling::Distinct || design.rate < CROWDED);
    size <= SMALL && (design.is_poisson() || nearly_independent)
}

/// The data sets that each small component among `blocks` may use.
pub(super) fn allowance(blocks: &[Vec<u32>], design: &Design) -> usize {
    let small = blocks.iter().filter(|nodes| is_small(nodes.len(), design));
    (SHARED_DRAWS / small.count().max(1)).clamp(4, 32)
}

/// Adds to `sums` an unbiased estimate of the component's summed error at each level.
pub(super) fn add_small(
    component: &Component,
    allowance: usize,
    sums: &mut [f64],
    rng: &mut dyn Rng,
) -> Result<(), ExactError> {
    let (size, design) = (component.prior.nrows(), component.design);
    let mut patterns = patterns(size, design.independent.empty, allowance, rng);
    // Values in nats have a large constant part, which weights of a random sum would scatter. One
    // more pattern, from the true law, gets what they lack. That has the mean zero.
    if !component.levels[0].observable.is_relative() && design.is_poisson() {
        let lack = -deviation(patterns.iter().map(|pattern| pattern.0).sum(), 1.0);
        patterns.push((lack, natural(size, design.independent.empty, rng)));
    }
    for (weight, pattern) in patterns.into_iter().filter(|&(weight, _)| weight != 0.0) {
        let count = |node: usize| match pattern >> node & 1 {
            1 => design.independent.draw_occupied(rng),
            _ => 0,
        };
        let counts: Vec<u32> = (0..size).map(count).collect();
        let ratio = design.likelihood_ratio(size, counts.iter().sum::<u32>() as usize);
        component.add(weight * ratio, &counts, sums)?;
    }
    Ok(())
}

/// A set of observed nodes, as bits, from the true law.
fn natural(size: usize, empty: f64, rng: &mut dyn Rng) -> u64 {
    (0..size).fold(0, |bits, _| {
        bits << 1 | u64::from(rng.random::<f64>() >= empty)
    })
}

/// Weighted sets of observed nodes, as bits, that stand for nodes being `empty` independently.
///
/// If the allowance covers all sets, each appears once. Otherwise half come from the true law,
/// and half have a uniformly random number of members. A rare empty set is always among them.
fn patterns(size: usize, empty: f64, allowance: usize, rng: &mut dyn Rng) -> Vec<(f64, u64)> {
    let chance = |pattern: u64| {
        let observed = pattern.count_ones() as i32;
        (1.0 - empty).powi(observed) * empty.powi(size as i32 - observed)
    };
    if 1u64 << size <= allowance as u64 {
        return (0..1 << size)
            .map(|pattern| (chance(pattern), pattern))
            .collect();
    }
    let (pairs, apart) = (allowance / 4, chance(0) < 0.1);
    let mut patterns = Vec::from_iter(apart.then_some((chance(0), 0)));
    for _ in 0..pairs {
        let natural = natural(size, empty, rng);
        let (members, mut uniform) = (rng.random_range(1..=size as u32), 0u64);
        while uniform.count_ones() < members {
            uniform |= 1 << rng.random_range(0..size);
        }
        for pattern in [natural, uniform]
            .into_iter()
            .filter(|&bits| bits != 0 || !apart)
        {
            let other = match pattern.count_ones() as usize {
                0 => 0.0,
                members => pattern_chance(size, members, size, members) / size as f64,
            };
            patterns.push((
                chance(pattern) / (pairs as f64 * (chance(pattern) + other)),
                pattern,
            ));
        }
    }
    patterns
}
