//! The sizes that are simulated, and the smaller ones that a run adds to measure the drift.

use gpcurves_graphs::Ensemble;
use gpcurves_model::Budget;

/// With the size asked for, three more give a parabola in 1/V and one test of its fit.
const ADDED: i32 = 3;

/// A size is not added if its [`parity_bias`] passes this. At 0.25 that moved an error by 6%.
const MOST_PARITY_BIAS: f64 = 0.01;

/// One size of a simulation.
#[derive(Debug, PartialEq)]
pub(super) struct Size {
    pub nodes: usize,
    pub budget: Budget,
    pub is_added: bool,
}

impl Size {
    pub fn asked(nodes: usize, budget: Budget) -> Self {
        Self {
            nodes,
            budget,
            is_added: false,
        }
    }
}

/// The whole ratio by which sizes fall to about √(8 V): 250, 125 and 63 for V = 500. Larger graphs so
/// get wider steps, which cost far less than V itself.
fn ratio(nodes: usize) -> f64 {
    let span = (nodes as f64 / 8.0).sqrt();
    span.powf(1.0 / f64::from(ADDED)).round().max(2.0)
}

/// How much more likely an even sum of so many degrees is than an odd one, or less. A graph needs an
/// even sum, which distorts the law by a term of this size that no series in 1/V can follow.
fn parity_bias(ensemble: &Ensemble, nodes: usize) -> f64 {
    let law = ensemble.degree_law();
    let chance = |parity| {
        let terms = law
            .probabilities()
            .iter()
            .filter(|term| term.0 % 2 == parity);
        terms.map(|term| term.1).sum::<f64>()
    };
    match [chance(0), chance(1)] {
        [0.0, _] | [_, 0.0] => 0.0,
        [even, odd] => (even - odd).abs().powf(nodes as f64),
    }
}

/// The sizes to add to `nodes`, from the smallest up.
pub(super) fn smaller(ensemble: &Ensemble, nodes: usize, budget: Budget) -> Vec<Size> {
    let size = |step: i32| {
        let own = ensemble.feasible_size((nodes as f64 / ratio(nodes).powi(step)).ceil() as usize);
        // A budget in data sets gives every size the same number of nodes in all.
        let scaled = |samples: u64| samples.saturating_mul((nodes / own) as u64);
        let mut budget = budget;
        budget.samples = budget.samples.map(scaled);
        budget.max_samples = budget.max_samples.map(scaled);
        Size {
            nodes: own,
            budget,
            is_added: true,
        }
    };
    let mut sizes: Vec<Size> = (1..=ADDED).rev().map(size).collect();
    sizes.retain(|size| size.nodes < nodes && parity_bias(ensemble, size.nodes) < MOST_PARITY_BIAS);
    sizes.dedup_by_key(|size| size.nodes);
    sizes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(degree: usize, nodes: usize) -> Vec<usize> {
        let ensemble = Ensemble::regular(degree).unwrap();
        let sizes = smaller(&ensemble, nodes, Budget::new(0.02).unwrap());
        sizes.iter().map(|size| size.nodes).collect()
    }

    #[test]
    fn sizes_are_feasible_distinct_and_smaller() {
        assert_eq!(added(3, 500), [64, 126, 250]);
        assert_eq!(added(3, 1_000_000), [2916, 20410, 142_858]);
        assert_eq!(added(200, 500), [201, 250]);
        assert!(added(3, 4).is_empty());
    }

    #[test]
    fn sizes_that_feel_the_parity_of_their_degrees_are_left_out() {
        let ensemble = Ensemble::degrees(&[(1, 0.95), (10, 0.05)]).unwrap();
        let sizes = smaller(&ensemble, 200, Budget::new(0.02).unwrap());
        assert_eq!(
            Vec::from_iter(sizes.iter().map(|size| size.nodes)),
            [50, 100]
        );
    }
}
