//! Every data set of a fixed total, for graphs that have so few that sampling is pointless.

use super::design::Design;
use gpcurves_model::Sampling;

/// A data set is a choice of N among these many slots. For `distinct` they are the nodes. For
/// `fixed` the k-th choice, less k, is a node, so that nodes can repeat.
fn slots(design: &Design) -> usize {
    match design.sampling {
        Sampling::Distinct => design.nodes,
        _ => design.nodes + design.total - 1,
    }
}

/// The number of different data sets, which may be infinite.
pub(super) fn data_set_count(design: &Design) -> f64 {
    if design.is_poisson() || design.total > slots(design) {
        return f64::INFINITY;
    }
    let slots = slots(design);
    let ratio = |k: usize| (slots - k) as f64 / (k + 1) as f64;
    let ratios = (0..design.total.min(slots - design.total)).map(ratio);
    ratios.product::<f64>().round()
}

/// Each data set, with its probability.
pub(super) fn data_sets(design: &Design) -> impl Iterator<Item = (Vec<u32>, f64)> {
    let (total, slots, count) = (design.total, slots(design), data_set_count(design));
    let next = move |chosen: &Vec<usize>| {
        let last = (0..total).rfind(|&k| chosen[k] < slots - total + k)?;
        let kept = chosen[..last].iter().copied();
        Some(kept.chain(chosen[last] + 1..).take(total).collect())
    };
    let repeats = design.sampling != Sampling::Distinct;
    std::iter::successors(Some((0..total).collect()), next).map(move |chosen| {
        // The multinomial probability N!/(V^N Π n_i!), one example at a time.
        let (mut counts, mut ln_chance) = (vec![0u32; design.nodes], 0.0);
        for (k, slot) in chosen.into_iter().enumerate() {
            let count = &mut counts[slot - k * usize::from(repeats)];
            *count += 1;
            ln_chance += ((k + 1) as f64 / (design.nodes as f64 * f64::from(*count))).ln();
        }
        let chance = if repeats {
            ln_chance.exp()
        } else {
            1.0 / count
        };
        (counts, chance)
    })
}
