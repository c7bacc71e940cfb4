//! The sizes that are simulated, and the smaller ones that a run adds to measure the drift.

use gpcurves_graphs::Ensemble;
use gpcurves_model::Budget;

/// With the size asked for, three more give a parabola in 1/V and one test of its fit.
const ADDED: i32 = 3;

/// Close sizes magnify their errors in the extrapolation, so they are simulated more finely, though
/// not beyond this precision. On Figure 1 it shows 2% over a decade of ν, in twice the time.
const FINEST: f64 = 0.0045;

/// From this ratio of one size to the next on, errors are hardly magnified.
const WIDE_RATIO: f64 = 4.5;

/// How much coarser than that each size may be, from the one asked for down. The cheapest limit has
/// error bars that go as √(σ √t/c), for a data set of scatter σ and time t at a size of weight c. On
/// Figure 1 that rests it on the first and the third size, and leaves the second to test the fit.
const COARSER: [f64; ADDED as usize + 1] = [1.5, 2.5, 1.0, 2.5];

/// The finer precision is given up beyond this many nodes in all the data sets of one point. That
/// is a few seconds of work, and just covers the hardest point of Figure 1.
const MOST_NODES: u64 = 600_000;
/// The same at the size asked for, where a node costs about twice as much.
const MOST_ASKED_NODES: u64 = MOST_NODES / 2;

/// A size is not added if its [`parity_bias`] passes this. At 0.25 that moved an error by 6%.
const MOST_PARITY_BIAS: f64 = 0.01;

/// One size of a simulation.
#[derive(Debug, PartialEq)]
pub(super) struct Size {
    pub nodes: usize,
    pub budget: Budget,
    /// A finer budget, to be followed as far as its cap allows.
    pub wish: Option<Budget>,
    pub is_added: bool,
}

impl Size {
    pub fn asked(nodes: usize, budget: Budget) -> Self {
        Self {
            nodes,
            budget,
            wish: None,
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

/// The budget that the limit calls for at a size of `own` nodes, `step` steps below `nodes`, if it is
/// finer than `budget`.
fn wish(nodes: usize, step: i32, own: usize, budget: Budget) -> Option<Budget> {
    let finest = ((ratio(nodes) / WIDE_RATIO).powi(2) * budget.precision).max(FINEST);
    let most = if step == 0 {
        MOST_ASKED_NODES
    } else {
        MOST_NODES
    };
    let cap = (most / own as u64).min(budget.max_samples.unwrap_or(u64::MAX));
    let mut wish = budget;
    wish.precision = finest * COARSER[step as usize];
    wish.max_samples = Some(cap.max(1));
    (wish.precision < budget.precision && budget.samples.is_none()).then_some(wish)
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

/// The size asked for, where smaller ones are added to it.
pub(super) fn largest(nodes: usize, budget: Budget) -> Size {
    Size {
        wish: wish(nodes, 0, nodes, budget).filter(|_| budget.replicas.is_none()),
        ..Size::asked(nodes, budget)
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
            wish: wish(nodes, step, own, budget),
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

    fn added(degree: usize, nodes: usize, precision: f64) -> Vec<(usize, bool)> {
        let ensemble = Ensemble::regular(degree).unwrap();
        let sizes = smaller(&ensemble, nodes, Budget::new(precision).unwrap());
        (sizes.iter().map(|size| (size.nodes, size.wish.is_some()))).collect()
    }

    #[test]
    fn sizes_are_feasible_distinct_and_smaller() {
        assert_eq!(added(3, 500, 0.02), [64, 126, 250].map(|v| (v, true)));
        assert_eq!(added(3, 500, 0.001), [64, 126, 250].map(|v| (v, false)));
        let million = [2916, 20410, 142_858].map(|v| (v, false));
        assert_eq!(added(3, 1_000_000, 0.02), million);
        assert_eq!(added(200, 500, 0.02), [201, 250].map(|v| (v, true)));
        assert_eq!(added(3, 4, 0.02), []);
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

    #[test]
    fn the_size_asked_for_is_refined_unless_its_work_is_fixed() {
        let free = Budget::new(0.02).unwrap();
        let wish = largest(500, free).wish.unwrap();
        assert!(wish.precision < 0.01 && wish.max_samples == Some(600));
        let (mut replicas, mut samples, mut capped) = (free, free, free);
        (replicas.replicas, samples.samples) = (Some(8), Some(100));
        capped.max_samples = Some(100);
        assert_eq!(largest(500, capped).wish.unwrap().max_samples, Some(100));
        for (nodes, budget) in [(500, replicas), (500, samples), (1_000_000, free)] {
            assert_eq!(largest(nodes, budget).wish, None);
        }
    }
}
