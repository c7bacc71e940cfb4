//! The sizes at which an ensemble is simulated, besides the one that was asked for.

use gpcurves_graphs::Ensemble;
use gpcurves_model::{Graphs, Problem};
use gpcurves_verdict::{MOST_SIZE_BIAS, Point, RUNGS};

/// A run adds no graph of more nodes. One data set there takes minutes.
const MOST_NODES: usize = 1 << 22;

/// What an extrapolation needs to know of graphs of this size, as diagnostics of their points.
pub(super) fn diagnostics(problem: &Problem, nodes: usize) -> Vec<(&'static str, f64)> {
    let Graphs::Ensemble(ensemble) = problem.graphs() else {
        return Vec::new();
    };
    vec![
        (Point::SATURATION, saturation(problem, ensemble, nodes)),
        (Point::SIZE_BIAS, ensemble.size_bias(nodes)),
    ]
}

/// A Bayes error is at most the prior variance, so each edge counts alike. Under a wrong model the
/// error around a hub can grow with its degree.
pub(super) fn saturation(problem: &Problem, ensemble: &Ensemble, nodes: usize) -> f64 {
    ensemble.saturation(nodes, i32::from(problem.teacher().is_some()))
}

fn holds(ensemble: &Ensemble, nodes: usize) -> bool {
    ensemble.size_bias(nodes) <= MOST_SIZE_BIAS
}

/// The smaller sizes with which a run starts, from the smallest up. They fall by a whole ratio to
/// about √(8 V): 250, 125 and 63 for V = 500. Larger graphs so get wider steps, which cost far less
/// than V itself.
pub(super) fn smaller(ensemble: &Ensemble, nodes: usize) -> Vec<usize> {
    let steps = RUNGS as i32 - 1;
    let span = (nodes as f64 / 8.0).sqrt();
    let ratio = span.powf(f64::from(steps).recip()).round().max(2.0);
    let size = |step| ensemble.faithful_size((nodes as f64 / ratio.powi(step)).ceil() as usize);
    let mut sizes: Vec<usize> = (1..=steps).rev().map(size).collect();
    sizes.retain(|&size| size < nodes && holds(ensemble, size));
    sizes.dedup();
    sizes
}

/// The first size from `at_least` on that holds the ensemble, unless that is too large.
pub(super) fn holding(ensemble: &Ensemble, at_least: usize) -> Option<usize> {
    let rising = std::iter::successors(Some(at_least), |size| Some(size + size.div_ceil(4)));
    let sizes = rising.take_while(|&size| size <= MOST_NODES);
    (sizes.map(|size| ensemble.faithful_size(size))).find(|&size| holds(ensemble, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smaller_sizes_are_feasible_distinct_and_hold_the_ensemble() {
        let of_regular = |degree, nodes| smaller(&Ensemble::regular(degree).unwrap(), nodes);
        assert_eq!(of_regular(3, 500), [64, 126, 250]);
        assert_eq!(of_regular(3, 1_000_000), [2916, 20410, 142_858]);
        assert_eq!(of_regular(40, 500), [250]);
        assert!(of_regular(3, 4).is_empty());
        let nearly_odd = Ensemble::degrees(&[(1, 0.95), (2, 0.05)]).unwrap();
        assert_eq!(smaller(&nearly_odd, 200), [50, 100]);
    }

    #[test]
    fn rare_hubs_are_held_only_by_large_graphs() {
        let affinities = [vec![0.0, 143.0], vec![143.0, 0.0]];
        let blocks = Ensemble::block_model(&[0.993, 0.007], &affinities).unwrap();
        assert!(smaller(&blocks, 500).is_empty());
        assert!((572..1000).contains(&holding(&blocks, 100).unwrap()));
        assert_eq!(holding(&blocks, 2000), Some(2000));
        assert_eq!(holding(&blocks, MOST_NODES + 1), None);
    }
}
