//! Nodes that differ in their rate of examples, or in their share of the measure.

use super::{CountLaw, Inputs};
use gpcurves_graphs::Graph;
use gpcurves_model::{Measure, Problem};
use rand::{Rng, RngExt};
use rand_distr::Binomial;

/// What sets the nodes of one graph apart.
pub(super) struct Uneven {
    /// By rising rate.
    classes: Vec<Class>,
    class_of: Vec<u32>,
    /// Each node's share of the measure, with a mean of 1.
    shares: Vec<f64>,
}

/// The nodes that have one rate.
struct Class {
    /// The rate over its mean.
    rate: f64,
    own: CountLaw,
    /// See [`Inputs::stand_in_chance`].
    stand_in: f64,
}

impl Inputs {
    /// The law on one true `graph` of `problem`, unless that treats all nodes alike.
    pub(crate) fn on(&self, problem: &Problem, graph: &Graph) -> Option<Self> {
        if problem.treats_nodes_alike() {
            return None;
        }
        let rates = problem.inputs().on(problem.graphs(), graph);
        let mut distinct = rates.clone();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let least = distinct.iter().copied().find(|&rate| rate > 0.0);

        let mut inputs = self.clone();
        inputs.set_shift(problem, least.unwrap_or(1.0));
        let class = |&rate: &f64| Class {
            rate,
            own: inputs.law_at(rate),
            stand_in: inputs
                .shift
                .map_or(0.0, |shift| inputs.chance_of_exactly(shift.extra, rate)),
        };
        let classes = Vec::from_iter(distinct.iter().map(class));
        let place = |rate: &f64| distinct.partition_point(|other| other < rate) as u32;
        let class_of = Vec::from_iter(rates.iter().map(place));

        // The chance of being unlabelled can underflow at every node.
        let ln_chance = |&class: &u32| self.measure.ln_chance(classes[class as usize].own.ln_empty);
        let top = class_of.iter().map(ln_chance).fold(f64::MIN, f64::max);
        let mut shares = self
            .measure
            .weights(problem.inputs())
            .on(problem.graphs(), graph);
        (shares.iter_mut().zip(&class_of))
            .for_each(|(share, class)| *share *= (ln_chance(class) - top).exp());
        let mean = shares.iter().sum::<f64>() / shares.len() as f64;
        shares.iter_mut().for_each(|share| *share /= mean);

        inputs.uneven = Some(
            Uneven {
                classes,
                class_of,
                shares,
            }
            .into(),
        );
        Some(inputs)
    }

    fn class(&self, node: u32) -> Option<&Class> {
        (self.uneven.as_ref()).map(|all| &all.classes[all.class_of[node as usize] as usize])
    }

    /// Whether every node has the same rate, and the same part in the loss.
    pub(crate) fn is_even(&self) -> bool {
        self.uneven.is_none()
    }

    /// Whether the nodes' rates differ.
    pub(crate) fn has_rates(&self) -> bool {
        self.uneven
            .as_ref()
            .is_some_and(|all| all.classes.len() > 1)
    }

    /// A node's rate of examples, over the mean rate.
    pub(crate) fn relative_rate(&self, node: u32) -> f64 {
        self.class(node).map_or(1.0, |class| class.rate)
    }

    /// The least of those above 0, and the greatest.
    pub(crate) fn extreme_rates(&self) -> [f64; 2] {
        let classes = self.uneven.iter().flat_map(|all| &all.classes);
        let mut rates = classes.map(|class| class.rate).filter(|&rate| rate > 0.0);
        let least = rates.next().unwrap_or(1.0);
        [least, rates.next_back().unwrap_or(least)]
    }

    /// The law of an open node's count.
    pub(crate) fn law(&self, node: u32) -> &CountLaw {
        self.class(node).map_or(&self.own, |class| &class.own)
    }

    /// The probability that a node stands in for its empty self under the shift.
    pub(crate) fn stand_in_chance(&self, node: u32) -> f64 {
        let usual = self
            .shift
            .filter(|_| self.is_open(node))
            .map_or(0.0, |shift| shift.chance);
        self.class(node).map_or(usual, |class| class.stand_in)
    }

    /// A node's share of the measure, over the mean share.
    pub(crate) fn share(&self, node: u32) -> f64 {
        self.uneven
            .as_ref()
            .map_or(1.0, |all| all.shares[node as usize])
    }

    /// The greatest of those.
    pub(crate) fn greatest_share(&self) -> f64 {
        self.uneven
            .iter()
            .flat_map(|all| &all.shares)
            .fold(1.0, |most, &share| share.max(most))
    }

    /// The weight of a node's loss in a data set that gives it `count` examples. Its mean is the share.
    pub(crate) fn weight(&self, node: u32, count: u32) -> f64 {
        match self.measure {
            _ if !self.measure.admits(count) || self.share(node) == 0.0 => 0.0,
            Measure::Labelled => self.share(node) / self.law(node).observed,
            Measure::Unlabelled => self.share(node) / self.law(node).empty,
            _ => self.share(node),
        }
    }

    /// The mean over a node's own count of its weight times its `loss`.
    pub(crate) fn averaged(&self, node: u32, loss: impl Fn(f64) -> f64) -> f64 {
        match self.measure {
            Measure::Unlabelled => self.share(node) * loss(0.0),
            _ => (self.law(node)).mean(|count| self.weight(node, count as u32) * loss(count)),
        }
    }

    /// Deals `examples` among the `open` nodes, in proportion to their rates.
    pub(super) fn deal(
        &self,
        mut examples: usize,
        open: &[usize],
        counts: &mut [u32],
        rng: &mut dyn Rng,
    ) {
        let mut later = 0.0;
        let chance = |&node: &usize| {
            let rate = self.relative_rate(node as u32);
            later += rate;
            if rate > 0.0 { rate / later } else { 0.0 }
        };
        let chances = Vec::from_iter(open.iter().rev().map(chance));
        for (&node, &chance) in open.iter().zip(chances.iter().rev()) {
            let law = Binomial::new(examples as u64, chance).expect("a share is a probability");
            let taken = rng.sample(law);
            counts[node] += taken as u32;
            examples -= taken as usize;
        }
    }
}
