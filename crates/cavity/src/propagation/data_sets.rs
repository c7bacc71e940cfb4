//! The data sets on one graph: drawing them, and listing them where they are few.

use super::node_laws::NodeLaws;
use crate::examples::{Counts, MOST_EXAMPLES, UNUSUAL};
use crate::law::{Tilted, mixture_weight};
use crate::tasks::deal;
use gpcurves_graphs::Graph;
use gpcurves_model::{Nu, Sampling};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::Poisson;
use std::rc::Rc;

/// Components up to this size have their examples drawn with a tilt toward none.
const SMALL_COMPONENT: usize = 4;
/// More data sets than this count as infinitely many.
const COUNTLESS: f64 = 1e15;

/// Examples on a graph, and the weight of each node's loss in the estimate.
pub(super) struct DataSet {
    pub counts: Vec<u32>,
    pub weights: Vec<f64>,
    /// What sets the nodes apart, if anything does.
    pub laws: Option<Rc<NodeLaws>>,
}

impl DataSet {
    /// A data set on the graph of `law`.
    pub fn new(counts: Vec<u32>, law: &ExampleLaw) -> Self {
        let weights = vec![(counts.len() as f64).recip(); counts.len()];
        Self {
            counts,
            weights,
            laws: law.laws.clone(),
        }
    }
}

/// The law of the examples on a given graph.
pub(super) struct ExampleLaw {
    pub nodes: usize,
    sampling: Sampling,
    /// The mean count of a node.
    pub rate: f64,
    /// The number of examples, unless the counts are Poisson.
    total: usize,
    poisson: Tilted,
    pub laws: Option<Rc<NodeLaws>>,
    /// Each node's rate over the mean one. It is empty if they are equal.
    rates: Vec<f64>,
}

impl ExampleLaw {
    pub fn new(nodes: usize, sampling: Sampling, nu: Nu, laws: Option<NodeLaws>) -> Self {
        let total = nu.total(nodes) + laws.as_ref().map_or(0, |laws| laws.extra as usize);
        let uneven = laws.iter().filter(|laws| laws.classes.classes.len() > 1);
        let mut rates = Vec::from_iter(
            uneven.flat_map(|laws| (0..nodes).map(|node| laws.classes.of(node).mean)),
        );
        let mean = rates.iter().sum::<f64>() / nodes as f64;
        rates.iter_mut().for_each(|rate| *rate /= mean);
        let rate = match sampling {
            Sampling::Poisson => nu.get(),
            _ => total as f64 / nodes as f64,
        };
        Self {
            nodes,
            sampling,
            rate,
            total,
            poisson: Counts::poisson(rate).tilted(),
            laws: laws.map(Rc::new),
            rates,
        }
    }

    /// A node's rate over the mean one.
    pub fn relative_rate(&self, node: usize) -> f64 {
        self.rates.get(node).copied().unwrap_or(1.0)
    }

    /// The least of those above 0, and the greatest.
    pub fn extreme_rates(&self) -> [f64; 2] {
        let rates = self.rates.iter().filter(|&&rate| rate > 0.0);
        rates.fold([1.0; 2], |[least, most], &rate| {
            [rate.min(least), rate.max(most)]
        })
    }

    /// The probability that `size` given nodes are all empty, if their relative rates have the mean `rate`.
    pub fn all_empty(&self, size: usize, rate: f64) -> f64 {
        let (nodes, total) = (self.nodes as f64, self.total as f64);
        let stays_empty = |earlier: usize| (1.0 - total / (nodes - earlier as f64)).max(0.0);
        match self.sampling {
            Sampling::Fixed => (1.0 - rate * size as f64 / nodes).max(0.0).powf(total),
            Sampling::Distinct => (0..size).map(stays_empty).product(),
            _ => (-self.rate * rate * size as f64).exp(),
        }
    }

    /// Counts, given that the nodes `empty` have no example, and that one falls on `labelled`.
    pub fn draw(&self, empty: &[u32], labelled: Option<usize>, rng: &mut dyn Rng) -> Vec<u32> {
        let (mut counts, mut is_open) = (vec![0; self.nodes], vec![true; self.nodes]);
        empty.iter().for_each(|&i| is_open[i as usize] = false);
        if let Some(node) = labelled {
            (counts[node], is_open[node]) = (1, self.sampling != Sampling::Distinct);
        }
        let mut open: Vec<usize> = (0..self.nodes).filter(|&node| is_open[node]).collect();
        let left = self.total.saturating_sub(labelled.iter().len());
        match self.sampling {
            Sampling::Fixed if !self.rates.is_empty() => {
                let rates = Vec::from_iter(open.iter().map(|&node| self.rates[node]));
                (open.iter().zip(deal(left as u32, &rates, rng)))
                    .for_each(|(&node, dealt)| counts[node] += dealt);
            }
            Sampling::Poisson if !self.rates.is_empty() => {
                for node in open {
                    let law = Poisson::new((self.rate * self.rates[node]).min(MOST_EXAMPLES));
                    counts[node] += law.map_or(0, |law| rng.sample(law) as u32);
                }
            }
            Sampling::Fixed => {
                (0..left).for_each(|_| counts[open[rng.random_range(0..open.len())]] += 1);
            }
            Sampling::Distinct => {
                let (chosen, _) = open.partial_shuffle(rng, left);
                chosen.iter().for_each(|&node| counts[node] = 1);
            }
            _ => (open.iter()).for_each(|&i| counts[i] += self.poisson.at(false, rng.next_u64()).0),
        }
        counts
    }

    /// The number of different data sets.
    pub fn data_set_count(&self) -> f64 {
        let places = match self.sampling {
            _ if self.rate == 0.0 => return 1.0,
            Sampling::Distinct => self.nodes.max(self.total),
            Sampling::Fixed => self.nodes + self.total - 1,
            _ => return f64::INFINITY,
        };
        let grow = |count: f64, k: usize| {
            Some((count * (places - k) as f64 / (k + 1) as f64).round()).filter(|&c| c < COUNTLESS)
        };
        let count = (0..self.total.min(places - self.total)).try_fold(1.0, grow);
        count.unwrap_or(f64::INFINITY)
    }

    /// Every data set with its probability, if there are finitely many.
    pub fn every_data_set(&self) -> impl Iterator<Item = (Vec<u32>, f64)> {
        let is_distinct = self.sampling == Sampling::Distinct;
        let most = if is_distinct { 1 } else { u32::MAX };
        let pack = move |counts: &mut [u32], mut left: u32| {
            for count in counts {
                *count = left.min(most);
                left -= *count;
            }
        };
        // Like an odometer: the first node that can takes one example from those before it.
        let next = move |counts: &Vec<u32>| {
            let first = counts.iter().position(|&count| count > 0)?;
            let taker = (first + 1..counts.len()).find(|&node| counts[node] < most)?;
            let mut next = counts.clone();
            next[taker] += 1;
            pack(&mut next[..taker], counts[..taker].iter().sum::<u32>() - 1);
            Some(next)
        };
        let mut first = vec![0; self.nodes];
        pack(&mut first, self.total as u32);

        let mut ln_factorials = vec![0.0];
        (1..=self.total).for_each(|n| ln_factorials.push(ln_factorials[n - 1] + (n as f64).ln()));
        // The probability of a data set without repeats.
        let ln_single = match is_distinct {
            true => -self.data_set_count().ln(),
            false => ln_factorials[self.total] - self.total as f64 * (self.nodes as f64).ln(),
        };
        std::iter::successors(Some(first), next).map(move |counts| {
            let ln_repeats: f64 = counts.iter().map(|&n| ln_factorials[n as usize]).sum();
            let occupied = counts.iter().zip(&self.rates).filter(|pair| *pair.0 > 0);
            let ln_rates: f64 = occupied.map(|(&n, rate)| f64::from(n) * rate.ln()).sum();
            (counts, (ln_single - ln_repeats + ln_rates).exp())
        })
    }
}

/// The small components of a graph with independent counts. One without examples is rare, and can
/// rule the mean at low noise. No other node's loss depends on it, so each has a weight of its own.
#[derive(Default)]
pub(super) struct SmallComponents {
    components: Vec<Vec<u32>>,
    law: Tilted,
}

impl SmallComponents {
    pub fn new(graph: &Graph, law: &Counts) -> Self {
        if law.empty() >= UNUSUAL {
            return Self::default();
        }
        let mut components = graph.components();
        components.retain(|nodes| (2..=SMALL_COMPONENT).contains(&nodes.len()));
        let law = law.tilted();
        Self { components, law }
    }

    /// Draws their counts again, half of the time with a tilt toward none.
    pub fn redraw(&self, set: &mut DataSet, rng: &mut dyn Rng) {
        for component in &self.components {
            let (tilted, mut ratio) = (rng.random(), 1.0);
            for &node in component {
                let own = set
                    .laws
                    .as_ref()
                    .map(|laws| laws.classes.of(node as usize).counts.tilted());
                let (count, factor) = own.as_ref().unwrap_or(&self.law).at(tilted, rng.next_u64());
                set.counts[node as usize] = count;
                ratio *= factor;
            }
            for &node in component {
                set.weights[node as usize] *= mixture_weight(ratio);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn every_data_set_is_listed_once_with_its_probability() {
        for (sampling, total, count) in [
            (Sampling::Distinct, 3, 35),
            (Sampling::Distinct, 7, 1),
            (Sampling::Fixed, 4, 210),
            (Sampling::Poisson, 0, 1),
        ] {
            let law = ExampleLaw::new(7, sampling, Nu::new(f64::from(total) / 7.0).unwrap(), None);
            let sets: Vec<_> = law.every_data_set().collect();
            let different: BTreeSet<_> = sets.iter().map(|set| &set.0).collect();
            assert_eq!([sets.len(), different.len()], [count; 2]);
            assert_eq!(law.data_set_count(), count as f64);
            for size in [0, 2] {
                let empty = sets.iter().filter(|set| set.0[..size] == [0, 0][..size]);
                let chance: f64 = empty.map(|set| set.1).sum();
                assert!((chance - law.all_empty(size, 1.0)).abs() < 1e-12);
            }
        }
    }
}
