//! The law of the inputs: how many examples each node gets.
//!
//! Nodes are *open* or *closed*. The open ones share the random examples, evenly or at
//! rates of their own. A closed one keeps the labels that it has in hand, which may be none.

mod count_law;
mod exhaustive;
mod labelling;
mod uneven;

pub(super) use count_law::CountLaw;
pub use labelling::Labelling;

use gpcurves_model::{Measure, Nu, Observable, Problem, Sampling};
use rand::{Rng, RngExt};

use std::sync::Arc;
use uneven::Uneven;

/// Beyond this mean count, not even an empty node can matter.
pub(super) const CROWDED: f64 = 60.0;
/// Above this ν, distinct sampling leaves about as few nodes empty as fixed sampling above ν = 2.
const MOSTLY_OBSERVED: f64 = 0.85;
/// From this mean count on, a fixed total leaves few nodes empty.
const SELDOM_EMPTY: f64 = 2.0;

/// A way to see rare empty nodes when the total N is fixed.
///
/// Add `extra` examples. At a node that then has exactly `extra`, the other nodes share N, just
/// as they do around an empty node. So that node's held-out error is a sample of an empty node's.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub extra: u32,
    /// The probability that a node has exactly `extra` examples after the shift.
    pub chance: f64,
}

/// The law of a data set: the number of examples at each node of a graph.
#[derive(Clone)]
pub struct Inputs {
    pub(super) sampling: Sampling,
    pub(super) nodes: usize,
    /// Which nodes are closed, if any are. The sampling is then distinct.
    labelling: Option<Arc<Labelling>>,
    /// The number of open nodes.
    pub(super) open: usize,
    /// The number N of random examples, where it is fixed.
    pub(super) total: usize,
    /// The mean count of an open node at the mean rate, and the law of that count.
    pub(super) rate: f64,
    pub(super) own: CountLaw,
    /// The nearest law under which counts are independent.
    pub(super) independent: CountLaw,
    pub(super) shift: Option<Shift>,
    /// Each task beside the target, and the law of its counts.
    pub(super) others: Vec<(usize, Self)>,
    pub(super) measure: Measure,
    /// What sets the nodes apart, once there is a graph.
    uneven: Option<Arc<Uneven>>,
}

impl Inputs {
    /// ν examples for each of `nodes` nodes, all alike.
    pub fn new(sampling: Sampling, nu: Nu, nodes: usize) -> Self {
        Self::with_labelling(sampling, nu, nodes, None)
    }

    /// The law of the target's counts in `problem`, and of the other tasks'.
    pub(super) fn of(
        problem: &Problem,
        nu: Nu,
        nodes: usize,
        labelling: Option<&Arc<Labelling>>,
    ) -> Self {
        let of_task = |task: usize| {
            let share = problem
                .tasks()
                .map_or(1.0, |all| all.shares()[task].min(1.0));
            let own = Nu::new(nu.get() * share).unwrap_or(nu);
            Self::with_labelling(problem.sampling(), own, nodes, labelling.cloned())
        };
        let (count, target) = problem
            .tasks()
            .map_or((1, 0), |all| (all.count(), all.target()));
        let mut inputs = of_task(target);
        let others = (0..count).filter(|&task| task != target);
        inputs.others = others.map(|task| (task, of_task(task))).collect();
        inputs.measure = problem.measure().clone();
        inputs.set_shift(problem, 1.0);
        inputs
    }

    /// Chooses the shift that suits the nodes of the `least` relative rate.
    fn set_shift(&mut self, problem: &Problem, least: f64) {
        let rate = least * self.rate;
        let is_wanted = match self.measure {
            Measure::Labelled => false,
            Measure::Unlabelled => true,
            // Only the squared error can be ruled by a few empty nodes.
            _ => problem.observable() == Observable::Error && rate < CROWDED,
        };
        let extra = match self.sampling {
            Sampling::Fixed if self.open > 1 && rate >= SELDOM_EMPTY => Some(rate as u32),
            Sampling::Distinct if rate > MOSTLY_OBSERVED && self.total < self.open => Some(1),
            _ => None,
        };
        self.shift = extra.filter(|_| is_wanted).map(|extra| Shift {
            extra,
            chance: self.chance_of_exactly(extra, 1.0),
        });
    }

    /// The probability that a node at this relative `rate` has `extra` examples, once so many are added.
    fn chance_of_exactly(&self, extra: u32, rate: f64) -> f64 {
        let (total, open) = (self.total + extra as usize, self.open as f64);
        match self.sampling {
            Sampling::Distinct => total as f64 / open,
            _ => CountLaw::binomial(total, open / rate).mean(|n| f64::from(n == f64::from(extra))),
        }
    }

    /// The law of the count at this relative `rate`.
    fn law_at(&self, rate: f64) -> CountLaw {
        match self.sampling {
            Sampling::Fixed => CountLaw::binomial(self.total, self.open as f64 / rate),
            Sampling::Distinct => self.own.clone(),
            _ => CountLaw::poisson(self.rate * rate),
        }
    }

    fn with_labelling(
        sampling: Sampling,
        nu: Nu,
        nodes: usize,
        labelling: Option<Arc<Labelling>>,
    ) -> Self {
        let open = labelling.as_ref().map_or(nodes, |all| all.open().count());
        let total = match sampling {
            Sampling::Distinct => nu.total(nodes).min(open),
            _ => nu.total(nodes),
        };
        let rate = match sampling {
            Sampling::Poisson => nu.get(),
            _ => total as f64 / open.max(1) as f64,
        };
        let (own, independent) = match sampling {
            Sampling::Fixed => (
                CountLaw::binomial(total, open as f64),
                CountLaw::poisson(rate),
            ),
            Sampling::Distinct => (CountLaw::bernoulli(rate), CountLaw::bernoulli(rate)),
            _ => (CountLaw::poisson(rate), CountLaw::poisson(rate)),
        };
        Self {
            sampling,
            nodes,
            labelling,
            open,
            total,
            rate,
            own,
            independent,
            shift: None,
            measure: Measure::All,
            uneven: None,
            others: Vec::new(),
        }
    }

    pub(super) fn is_poisson(&self) -> bool {
        self.sampling == Sampling::Poisson
    }

    pub(super) fn is_open(&self, node: u32) -> bool {
        (self.labelling.as_ref()).is_none_or(|all| all.is_open(node as usize))
    }

    /// The counts before any random example.
    fn in_hand(&self) -> Vec<u32> {
        (self.labelling.as_ref()).map_or_else(|| vec![0; self.nodes], |all| all.counts().to_vec())
    }

    /// The mean number of examples in a data set, with those in hand and those of other tasks.
    pub(super) fn mean_examples(&self) -> f64 {
        let in_hand = self.labelling.iter().flat_map(|all| all.counts());
        let others = self.others.iter().map(|other| other.1.mean_examples());
        let given: f64 = in_hand.map(|&n| f64::from(n)).chain(others).sum();
        given + self.rate * self.open as f64
    }

    /// One data set.
    pub fn draw(&self, rng: &mut dyn Rng) -> Vec<u32> {
        self.draw_given(&[], false, rng)
    }

    /// One data set, given that the open `nodes` are all empty, or that the one of them is `observed`.
    pub(super) fn draw_given(&self, nodes: &[u32], observed: bool, rng: &mut dyn Rng) -> Vec<u32> {
        let own = if observed {
            self.law(nodes[0]).draw_occupied(rng)
        } else {
            0
        };
        let mut counts = self.in_hand();
        if self.is_poisson() {
            for (node, count) in (0..).zip(&mut counts) {
                let law = self.law(node);
                if rng.random::<f64>() >= law.empty {
                    *count = law.draw_occupied(rng);
                }
            }
        } else {
            self.scatter(self.total - own as usize, &mut counts, nodes, rng);
        }
        nodes.iter().for_each(|&node| counts[node as usize] = own);
        counts
    }

    /// Adds `examples` at random open nodes, other than those that are `barred`.
    pub(super) fn scatter(
        &self,
        examples: usize,
        counts: &mut [u32],
        barred: &[u32],
        rng: &mut dyn Rng,
    ) {
        let distinct = self.sampling == Sampling::Distinct;
        let has_room = |(node, &count)| self.is_open(node) && !(distinct && count > 0);
        let mut has_room: Vec<bool> = (0..).zip(&*counts).map(has_room).collect();
        (barred.iter()).for_each(|&node| has_room[node as usize] = false);
        let mut open: Vec<usize> = (0..counts.len()).filter(|&node| has_room[node]).collect();
        if distinct {
            for _ in 0..examples {
                counts[open.swap_remove(rng.random_range(0..open.len()))] = 1;
            }
        } else if examples <= 16 * open.len() && !self.has_rates() {
            (0..examples).for_each(|_| counts[open[rng.random_range(0..open.len())]] += 1);
        } else {
            self.deal(examples, &open, counts, rng);
        }
    }

    /// The probability that `size` given open nodes at the mean rate are all empty.
    pub(super) fn all_empty(&self, size: usize) -> f64 {
        self.all_empty_at(size, 1.0)
    }

    /// The same for these open `nodes`.
    pub(super) fn are_empty(&self, nodes: &[u32]) -> f64 {
        let rates: f64 = nodes.iter().map(|&node| self.relative_rate(node)).sum();
        self.all_empty_at(nodes.len(), rates / nodes.len() as f64)
    }

    /// The same for nodes at this relative `rate`.
    pub(super) fn all_empty_at(&self, size: usize, rate: f64) -> f64 {
        let mass = rate * size as f64;
        match self.sampling {
            Sampling::Fixed => (1.0 - mass / self.open as f64)
                .max(0.0)
                .powf(self.total as f64),
            Sampling::Distinct => pattern_chance(size, 0, self.open, self.total),
            _ => (-self.rate * mass).exp(),
        }
    }

    /// The probability that `size` open nodes have some particular counts, which sum to `sum`, over
    /// its value under the independent law.
    pub(super) fn likelihood_ratio(&self, size: usize, sum: usize) -> f64 {
        match self.sampling {
            Sampling::Fixed if sum > self.total => 0.0,
            Sampling::Fixed => {
                let total = self.total as f64;
                let falling: f64 = (0..sum).map(|j| (-(j as f64) / total).ln_1p()).sum();
                let elsewhere = (total - sum as f64) * (-(size as f64) / self.open as f64).ln_1p();
                (falling + elsewhere + size as f64 * self.rate).exp()
            }
            Sampling::Distinct => {
                let independent =
                    self.rate.powi(sum as i32) * (1.0 - self.rate).powi((size - sum) as i32);
                pattern_chance(size, sum, self.open, self.total) / independent
            }
            _ => 1.0,
        }
    }
}

impl std::fmt::Debug for Inputs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inputs")
            .field("sampling", &self.sampling)
            .field("nodes", &self.nodes)
            .field("rate", &self.rate)
            .finish_non_exhaustive()
    }
}

/// The probability that a uniformly random set of `chosen` nodes among `nodes` meets `size` given
/// nodes in one particular subset of `inside` nodes.
pub(super) fn pattern_chance(size: usize, inside: usize, nodes: usize, chosen: usize) -> f64 {
    let ways = |j: usize| match j.checked_sub(inside) {
        None => chosen.saturating_sub(j),
        Some(outside) => (nodes - chosen).saturating_sub(outside),
    };
    (0..size)
        .map(|j| ways(j) as f64 / (nodes - j) as f64)
        .product()
}

/// `sum` − `mean`, or 0 if that is only rounding, which a regression must not take for a signal.
pub(super) fn deviation(sum: f64, mean: f64) -> f64 {
    let gap = sum - mean;
    if gap.abs() > 1e-11 * mean { gap } else { 0.0 }
}
