//! Small components, averaged over their own data so that empty ones are never missed.

use super::design::{CROWDED, Design};
use super::draw::summed_error;
use crate::ExactError;
use crate::solve::{Level, SMALL, Source, held_out};
use faer::Mat;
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

/// The data sets that each of `components` small components may use.
pub(super) fn allowance(components: usize) -> usize {
    (SHARED_DRAWS / components.max(1)).clamp(4, 32)
}

/// Adds to `sums` an unbiased estimate of the component's summed error at each level.
///
/// If the allowance covers every pattern of empty nodes, each gets one data set. Otherwise half
/// of the data sets come from the true law and half from one with more empty nodes.
pub(super) fn add_small(
    (prior, source): (&Mat<f64>, &Source),
    design: &Design,
    levels: &[Level],
    allowance: usize,
    sums: &mut [f64],
    rng: &mut dyn Rng,
) -> Result<(), ExactError> {
    let (size, law) = (prior.nrows(), &design.independent);
    let tilted = if law.empty > 0.0 {
        law.empty.max(0.5)
    } else {
        0.0
    };
    let chance = |empty: f64, occupied: usize| {
        (1.0 - empty).powi(occupied as i32) * empty.powi((size - occupied) as i32)
    };
    let exhaustive = 1u64 << size <= allowance as u64;
    let draws = if exhaustive {
        1 << size
    } else {
        allowance / 4 * 2
    };
    let mut counts = vec![0; size];
    for draw in 0..draws {
        let empty = if draw % 2 == 0 { law.empty } else { tilted };
        for (node, count) in counts.iter_mut().enumerate() {
            let occupied = if exhaustive {
                draw >> node & 1 == 1
            } else {
                rng.random::<f64>() >= empty
            };
            *count = if occupied { law.draw_occupied(rng) } else { 0 };
        }
        let occupied = counts.iter().filter(|&&count| count > 0).count();
        let mut weight = chance(law.empty, occupied);
        if weight == 0.0 {
            continue;
        }
        if !exhaustive {
            weight /= 0.5 * draws as f64 * (weight + chance(tilted, occupied));
        }
        weight *= design.likelihood_ratio(size, counts.iter().sum::<u32>() as usize);
        for (sum, &level) in sums.iter_mut().zip(levels) {
            let nodes = held_out(prior, source, &counts, level)?;
            *sum += weight * summed_error(&nodes, &counts, design, level);
        }
    }
    Ok(())
}
