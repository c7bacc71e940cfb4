//! The rate and the weight of each node of a graph, where those differ.

use super::graphs::Sample;
use crate::uneven::{self, Classes};
use gpcurves_graphs::Graph;
use gpcurves_model::{Measure, NodeWeights, Nu, Problem, Sampling};
use rand::Rng;

/// Under a fixed total, unlabelled nodes get stand-ins from this mean count on, or under distinct
/// sampling from this share of labelled nodes.
const SELDOM_EMPTY: f64 = 2.0;
const MOSTLY_LABELLED: f64 = 0.5;

pub(super) struct NodeLaws {
    pub classes: Classes,
    /// Each node's share of the measure, with a mean of 1.
    pub shares: Vec<f64>,
    measure: Measure,
    /// Examples that are added to a fixed total. Around a node that then has just so many, the others
    /// lie as they would if it had none, so it stands in for its unlabelled self.
    pub extra: u32,
    /// For each class, the chance that a node is measured. It is empty if counts are independent.
    chances: Vec<f64>,
}

impl NodeLaws {
    /// On a given `graph`, whose counts may be `independent`. It is `None` if the nodes are alike.
    pub fn on_given(problem: &Problem, graph: &Graph, nu: Nu, independent: bool) -> Option<Self> {
        if problem.treats_nodes_alike() {
            return None;
        }
        let (sampling, measure, nodes) =
            (problem.sampling(), problem.measure(), graph.node_count());
        let (size, total) = (nodes as f64, nu.total(nodes) as f64);
        let mean = if sampling == Sampling::Poisson {
            nu.get()
        } else {
            total / size
        };
        let means = Vec::from_iter(
            problem
                .inputs()
                .on(problem.graphs(), graph)
                .iter()
                .map(|rate| rate * mean),
        );
        let classes = Classes::new(sampling, measure, &means);

        let is_binomial = sampling == Sampling::Fixed && !independent && total > 0.0;
        let ln_miss = |mean: f64| (-(mean / total).min(1.0)).ln_1p();
        let ln_chance = |mean: f64| {
            measure.ln_chance(match is_binomial {
                true => total * ln_miss(mean),
                false => uneven::ln_empty(sampling, mean),
            })
        };
        let extra = match (sampling, classes.classes[0].mean) {
            _ if independent || *measure != Measure::Unlabelled => 0,
            (Sampling::Fixed, least) if least >= SELDOM_EMPTY => least as u32,
            (Sampling::Distinct, share) if share >= MOSTLY_LABELLED => 1,
            _ => 0,
        };
        let chance = |mean: f64| match sampling {
            Sampling::Distinct if extra > 0 => (total + 1.0) / size,
            // The binomial law of the larger total, at `extra`.
            _ => {
                let factor = |k: u32| (mean / total * (total + f64::from(k)) / f64::from(k)).ln();
                (ln_chance(mean) + (1..=extra).map(factor).sum::<f64>()).exp()
            }
        };
        let chances = classes
            .classes
            .iter()
            .filter(|_| !independent)
            .map(|class| chance(class.mean));
        let weights = measure
            .weights(problem.inputs())
            .on(problem.graphs(), graph);
        let ln_chances = Vec::from_iter(means.iter().map(|&mean| ln_chance(mean)));
        Some(Self {
            shares: uneven::shares(&weights, &ln_chances, &vec![size.recip(); nodes]),
            chances: chances.collect(),
            measure: measure.clone(),
            classes,
            extra,
        })
    }

    /// On each graph of a `round`, which together stand for an infinite one. With `parallel_edges`, an
    /// edge's weight counts towards the degree.
    pub fn on_round(
        problem: &Problem,
        round: &[Sample],
        nu: Nu,
        parallel_edges: bool,
    ) -> Vec<Option<Self>> {
        if problem.treats_nodes_alike() {
            return round.iter().map(|_| None).collect();
        }
        let (sampling, measure) = (problem.sampling(), problem.measure());
        let on_nodes = |weights: &NodeWeights| {
            let on_graph = |Sample { graph, .. }: &Sample| {
                let degree = |node| {
                    if parallel_edges {
                        graph.strength(node)
                    } else {
                        graph.degree(node) as f64
                    }
                };
                weights.with_degrees(problem.graphs(), (0..graph.node_count()).map(degree))
            };
            Vec::from_iter(round.iter().flat_map(on_graph))
        };
        let masses = round
            .iter()
            .flat_map(|one| one.weights.iter().map(|weight| one.share * weight));
        let (masses, mut means) = (Vec::from_iter(masses), on_nodes(problem.inputs()));
        uneven::normalise(&mut means, &masses);
        means.iter_mut().for_each(|mean| *mean *= nu.get());
        let ln_chance = |&mean: &f64| measure.ln_chance(uneven::ln_empty(sampling, mean));
        let ln_chances = Vec::from_iter(means.iter().map(ln_chance));
        let shares = uneven::shares(
            &on_nodes(measure.weights(problem.inputs())),
            &ln_chances,
            &masses,
        );

        let mut first = 0;
        let laws = |sample: &Sample| {
            let own = first..first + sample.graph.node_count();
            first = own.end;
            Some(Self {
                classes: Classes::new(sampling, measure, &means[own.clone()]),
                shares: shares[own].into(),
                measure: measure.clone(),
                extra: 0,
                chances: Vec::new(),
            })
        };
        round.iter().map(laws).collect()
    }

    /// Independent counts, stratified within each class.
    pub fn stratified(&self, rng: &mut dyn Rng) -> Vec<u32> {
        let Classes { classes, places } = &self.classes;
        let mut sizes = vec![0; classes.len()];
        places.iter().for_each(|&place| sizes[place] += 1);
        let draw =
            |(class, size): (&uneven::Class, usize)| class.counts.tilted().stratified(size, rng);
        let mut drawn = Vec::from_iter(classes.iter().zip(sizes).map(draw));
        places
            .iter()
            .filter_map(|&place| drawn[place].pop())
            .collect()
    }

    /// A node's part in the mean loss, given its `count` and its `loss` at any count.
    pub fn part(&self, node: usize, count: u32, loss: impl Fn(u32) -> f64) -> f64 {
        let share = self.shares[node];
        match (
            self.chances.get(self.classes.places[node]),
            count.checked_sub(self.extra),
        ) {
            _ if share == 0.0 => 0.0,
            (None, _) => share * self.classes.of(node).measured.mean_of(loss),
            (Some(chance), Some(own)) if self.measure.admits(own) => share * loss(own) / chance,
            _ => 0.0,
        }
    }
}
