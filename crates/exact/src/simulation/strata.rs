//! Stratified labelling of the most influential nodes of a given graph.
//!
//! If nodes are seldom observed, or seldom empty, a run can miss every data set in which a hub is
//! in that *rare state*, and show no trace of it in its scatter. So each sample is a pair of data
//! sets: one with no influential node in the rare state, and one with at least one.

use super::design::{Design, deviation};
use crate::posterior::SMALL;
use gpcurves_graphs::Graph;
use rand::{Rng, RngExt};

/// An event at least this likely needs no stratum: the shortest plan's 32 data sets see it 8 times.
const COMMON: f64 = 0.25;
/// A state rarer than the finest precision that can be asked for needs none either.
const NEGLIGIBLE: f64 = 1e-6;

/// The nodes that differ from the median node, most unusual first. Each comes with its share of
/// the squared deviations of itself and all later nodes.
#[derive(Default)]
pub(super) struct Ranking(Vec<(u32, f64)>);

impl Ranking {
    /// Nodes are compared by what the two Laplacians see of them, their strength and the chance
    /// that a walk returns in two steps, and by the square of a fixed `target`. That needs no
    /// kernel, and so serves every solver. Small components have an estimator of their own.
    pub fn new(graphs: &[&Graph], components: &[Vec<u32>], target: Option<&[f64]>) -> Self {
        let count = graphs[0].node_count();
        let large = |nodes: &&Vec<u32>| nodes.len() > SMALL.min(count / 4).max(1);
        let nodes = components.iter().filter(large).flatten();
        let mut scores: Vec<(u32, f64)> = nodes.map(|&node| (node, 0.0)).collect();
        for graph in graphs {
            let strengths: Vec<f64> = (0..count).map(|i| graph.strength(i)).collect();
            let back = |i: usize, (j, w): (usize, f64)| (w / strengths[i]) * (w / strengths[j]);
            add_deviations(&mut scores, |i| strengths[i]);
            add_deviations(&mut scores, |i| graph.links(i).map(|l| back(i, l)).sum());
        }
        if let Some(values) = target {
            add_deviations(&mut scores, |i| values[i] * values[i]);
        }
        scores.retain(|&(_, score)| score > 0.0);
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut rest = 0.0;
        for (_, score) in scores.iter_mut().rev() {
            rest += *score;
            *score /= rest;
        }
        Self(scores)
    }

    /// A node with share s has at most 1/s peers, so if each is in the rare state with probability
    /// ρ, one of them is with at most ρ/s. The strata cover the nodes for which that is not common.
    pub fn strata(&self, design: &Design) -> Option<Strata> {
        let chance = design.own.empty.min(1.0 - design.own.empty);
        let candidates = &self.0[..self.0.len().min((COMMON / chance) as usize)];
        let last = (candidates.iter()).rposition(|&(_, share)| chance / share < COMMON)?;
        (chance >= NEGLIGIBLE).then(|| Strata {
            nodes: candidates[..=last].iter().map(|x| x.0 as usize).collect(),
            chance,
            rarely_empty: design.own.empty < 0.5,
        })
    }
}

/// Adds each node's share of the squared deviations of `feature` from its median.
fn add_deviations(scores: &mut [(u32, f64)], feature: impl Fn(usize) -> f64) {
    let values: Vec<f64> = scores.iter().map(|x| feature(x.0 as usize)).collect();
    let mut sorted = values.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let square = |&value: &f64| deviation(value, sorted[sorted.len() / 2]).powi(2);
    let total: f64 = values.iter().map(square).sum();
    if total.is_normal() {
        let pairs = scores.iter_mut().zip(&values);
        pairs.for_each(|(score, value)| score.1 += square(value) / total);
    }
}

/// The influential nodes at one ν, in order of rank.
pub(super) struct Strata {
    nodes: Vec<usize>,
    /// The probability ρ that a given node is in the rare state.
    chance: f64,
    rarely_empty: bool,
}

impl Strata {
    fn is_rare(&self, count: u32) -> bool {
        (count == 0) == self.rarely_empty
    }

    /// Turns a data set into one drawn given that no influential node is in the rare state.
    pub fn make_common(&self, design: &Design, counts: &mut Vec<u32>, rng: &mut dyn Rng) {
        while let Some(&node) = self.nodes.iter().find(|&&node| self.is_rare(counts[node])) {
            match design.is_poisson() {
                true => design.condition(node, self.rarely_empty, counts, rng),
                // At most a share `COMMON` of all data sets is rejected.
                false => *counts = design.draw(rng),
            }
        }
    }

    /// Turns a data set into one drawn given that a random influential node is in the rare state,
    /// and returns its share of the sample.
    ///
    /// The node of rank r is chosen with probability π = ln(1 + 1/r)/ln(1 + H) among H, so that
    /// every order of influence gets the same effort. With M nodes in the rare state, the share
    /// ρ/(π M) gives each such data set exactly its true probability on average.
    pub fn make_rare(&self, design: &Design, counts: &mut [u32], rng: &mut dyn Rng) -> f64 {
        let span = (self.nodes.len() as f64).ln_1p();
        let rank = ((span * rng.random::<f64>()).exp() as usize).min(self.nodes.len());
        design.condition(self.nodes[rank - 1], !self.rarely_empty, counts, rng);
        let rare = self.nodes.iter().filter(|&&i| self.is_rare(counts[i]));
        self.chance * span / ((rank as f64).recip().ln_1p() * rare.count() as f64)
    }
}
