//! Stratified sampling of rare events, which a run could miss and show no trace of in its scatter.
//!
//! An *event* is that k given nodes are all empty, or that one given node is observed. A data set is
//! *rare* if any listed event happens in it. A sample is a common data set, with the error f₀, and one
//! rare data set from each family of events:
//!
//! ```text
//! y = f₀ + Σ_s w_s (f_s − f₀),      1/w_s = Σ_e π_e/P_e over the events e of all families in that data set
//! ```
//!
//! A family picks event e with probability π_e, and draws the data given that it happens, which has the
//! probability P_e. The weight is the balance heuristic of Veach and Guibas (1995), so each rare data
//! set gets exactly its true probability on average, whichever events are listed.

mod hubs;
mod voids;

pub(super) use hubs::Ranking;

use super::inputs::Inputs;
use gpcurves_graphs::Graph;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use std::ops::Range;

/// What happens in this share of all data sets needs no help to be seen. The events of one family
/// are less likely together, so a common data set is soon found by rejection.
const COMMON: f64 = 0.25;
/// With fewer observed nodes than this on average, being observed is an event at every node.
pub(super) const FEW_EXAMPLES: f64 = 0.9;
/// A component with more observed nodes than this, on average, is never short of them as a whole.
const PLENTY: f64 = 50.0;
/// An event is left out if it could not move the least possible error by this share.
const NEGLIGIBLE: f64 = 1e-4;

/// Which events to look for at one point of a curve.
#[derive(Clone, Copy)]
pub(super) struct Rarities<'a> {
    pub inputs: &'a Inputs,
    pub ranking: &'a Ranking,
    /// The most nodes in a void. At 0 there are none.
    pub largest_void: usize,
    pub lowest_noise: f64,
}

impl Rarities<'_> {
    /// The probability below which an event cannot matter. N examples leave an error of at least
    /// σ²/(σ² + N), and an event at most the prior variance.
    fn negligible(&self) -> f64 {
        NEGLIGIBLE * self.lowest_noise / (self.lowest_noise + self.inputs.mean_examples())
    }

    /// The influential nodes, and whether their rarer state is to be observed.
    fn hubs(&self) -> (Vec<u32>, bool) {
        let (empty, observed) = (self.inputs.own.empty, self.inputs.own.observed);
        let nodes = match empty >= self.negligible() && observed > 0.0 {
            true => self.ranking.influential(empty.min(observed), COMMON),
            false => Vec::new(),
        };
        (nodes, observed < empty)
    }

    /// Whether open nodes whose relative rates sum to `mass` seldom have any example.
    fn has_few_examples(&self, mass: f64) -> bool {
        let expected = mass * self.inputs.own.observed;
        self.inputs.is_poisson() && 0.0 < expected && expected < FEW_EXAMPLES
    }

    fn void_sizes(&self, components: &[usize]) -> Vec<usize> {
        // Where only single nodes count, data sets are costly, and any empty node must be rare.
        let likeliest = match self.largest_void {
            1 => COMMON / components.iter().sum::<usize>() as f64,
            _ => COMMON,
        };
        let chances = self.negligible()..=likeliest;
        voids::sizes(self.inputs, components, self.largest_void, chances)
    }

    /// The numbers k for which a component of `nodes` open nodes rarely has k empty ones, wherever they
    /// lie. That rules the error if the kernel's range covers it. It is one of so many `components`.
    fn shortages(&self, nodes: usize, components: usize) -> Vec<usize> {
        if self.inputs.has_rates()
            || nodes > self.largest_void
            || nodes as f64 * self.inputs.own.observed > PLENTY
        {
            return Vec::new();
        }
        let (mut sizes, mut sum, negligible) = (Vec::new(), 0.0, self.negligible());
        for size in (1..=nodes).rev() {
            let expected = binomial(nodes, size) * self.inputs.all_empty(size);
            sum += expected;
            if sum > COMMON / components as f64 {
                break;
            }
            sizes.extend((expected >= negligible).then_some(size));
        }
        sizes
    }

    /// The data sets in one sample, on components with these numbers of open nodes.
    pub fn data_sets(&self, components: &[usize]) -> usize {
        let is_short = |&nodes: &usize| !self.shortages(nodes, components.len()).is_empty();
        1 + usize::from(!self.hubs().0.is_empty())
            + usize::from(components.iter().any(is_short))
            + usize::from(self.has_few_examples(components.iter().sum::<usize>() as f64))
            + usize::from(!self.void_sizes(components).is_empty())
    }

    /// The events on `graph`. `components` has the nodes of those on which data sets are sampled.
    pub fn strata<'c>(&self, graph: &Graph, components: impl Iterator<Item = &'c [u32]>) -> Strata {
        let inputs = self.inputs;
        let open = |nodes: &[u32]| {
            nodes
                .iter()
                .copied()
                .filter(|&i| inputs.is_open(i))
                .collect()
        };
        let mut components: Vec<Vec<u32>> = components.map(open).collect();
        components.retain(|open| !open.is_empty());
        let sizes: Vec<usize> = components.iter().map(Vec::len).collect();

        // Hubs are picked as 1/rank, so that every order of influence gets the same effort.
        let (nodes, observed) = self.hubs();
        let mut hubs = Family::new(observed);
        let mut room = COMMON;
        for (rank, node) in (1..).zip(nodes) {
            let law = inputs.law(node);
            let chance = if observed { law.observed } else { law.empty };
            if !inputs.has_rates() || (self.negligible()..room).contains(&chance) {
                hubs.push(&[node], 1, chance, f64::from(rank).recip().ln_1p());
                room -= chance;
            }
        }
        let mut examples = Family::new(true);
        let mass = components
            .iter()
            .flatten()
            .map(|&node| inputs.relative_rate(node));
        if self.has_few_examples(mass.sum()) {
            let nodes = components.concat();
            let alike = nodes.chunk_by(|&a, &b| inputs.relative_rate(a) == inputs.relative_rate(b));
            for run in alike.filter(|run| inputs.law(run[0]).observed > 0.0) {
                let chance = inputs.law(run[0]).observed;
                examples.push(run, 1, chance, chance * run.len() as f64);
            }
        }
        let mut shortages = Family::new(false);
        for open in &components {
            for size in self.shortages(open.len(), components.len()) {
                shortages.push(open, size, inputs.all_empty(size), 1.0);
            }
        }
        let mut voids = Family::new(false);
        for (nodes, pick) in voids::list(
            graph,
            inputs,
            &components,
            &self.void_sizes(&sizes),
            self.negligible()..=COMMON,
        ) {
            voids.push(&nodes, nodes.len(), inputs.are_empty(&nodes), pick);
        }
        let [voids, shortages, hubs, examples] =
            [voids, shortages, hubs, examples].map(Family::normalised);
        let mut families = Vec::from_iter(voids.into_iter().chain(shortages));
        let void_families = families.len();
        families.extend(hubs.into_iter().chain(examples));
        Strata {
            families,
            void_families,
        }
    }
}

/// The number of ways to choose `k` of `n`.
fn binomial(n: usize, k: usize) -> f64 {
    let factor = |j: usize| (n - j) as f64 / (j + 1) as f64;
    n.checked_sub(k)
        .map_or(0.0, |rest| (0..k.min(rest)).map(factor).product())
}

/// The events at each choice of `size` of some nodes.
struct Events {
    /// Their place in the family's nodes.
    nodes: Range<usize>,
    size: usize,
    /// The sums of P_e and of π_e over those choices.
    chance: f64,
    pick: f64,
}

struct Family {
    /// Whether an event is that its node is observed, or that its nodes are empty.
    observed: bool,
    nodes: Vec<u32>,
    events: Vec<Events>,
}

impl Family {
    fn new(observed: bool) -> Self {
        Self {
            observed,
            nodes: Vec::new(),
            events: Vec::new(),
        }
    }

    /// `chance` is that of one choice, and `pick` the effort for all of them.
    fn push(&mut self, nodes: &[u32], size: usize, chance: f64, pick: f64) {
        let first = self.nodes.len();
        self.nodes.extend(nodes);
        self.events.push(Events {
            nodes: first..self.nodes.len(),
            size,
            chance: chance * binomial(nodes.len(), size),
            pick,
        });
    }

    /// Makes the picks sum to 1, if there are any.
    fn normalised(mut self) -> Option<Self> {
        let sum: f64 = self.events.iter().map(|event| event.pick).sum();
        self.events.iter_mut().for_each(|event| event.pick /= sum);
        (sum > 0.0).then_some(self)
    }

    /// The probability that the family draws `counts`, over their true probability.
    fn density(&self, counts: &[u32]) -> f64 {
        let in_state = |&&node: &&u32| (counts[node as usize] > 0) == self.observed;
        let density = |events: &Events| {
            let found = self.nodes[events.nodes.clone()].iter().filter(in_state);
            binomial(found.count(), events.size) * events.pick / events.chance
        };
        self.events.iter().map(density).sum()
    }
}

/// The rare events on one graph at one ν.
pub(super) struct Strata {
    families: Vec<Family>,
    /// The number of families, first in order, whose events are voids or shortages.
    pub void_families: usize,
}

impl Strata {
    pub fn families(&self) -> usize {
        self.families.len()
    }

    fn density(&self, counts: &[u32]) -> f64 {
        self.families.iter().map(|one| one.density(counts)).sum()
    }

    /// A data set in which no event happens.
    pub fn draw_common(&self, inputs: &Inputs, rng: &mut dyn Rng) -> Vec<u32> {
        loop {
            let counts = inputs.draw(rng);
            if self.density(&counts) == 0.0 {
                return counts;
            }
        }
    }

    /// A data set in which a random event of `family` happens, and its weight.
    pub fn draw_rare(&self, family: usize, inputs: &Inputs, rng: &mut dyn Rng) -> (Vec<u32>, f64) {
        let (family, mut rest) = (&self.families[family], rng.random::<f64>());
        let picked = family.events.iter().find(|event| {
            rest -= event.pick;
            rest < 0.0
        });
        let picked = picked.unwrap_or(&family.events[0]);
        let nodes = family.nodes[picked.nodes.clone()].sample(rng, picked.size);
        let counts = inputs.draw_given(&Vec::from_iter(nodes.copied()), family.observed, rng);
        let weight = self.density(&counts).recip();
        (counts, weight)
    }
}
