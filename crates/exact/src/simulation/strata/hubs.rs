//! The most influential nodes of a given graph, whose being observed or empty can rule the error.

use crate::simulation::inputs::deviation;
use gpcurves_graphs::Graph;

/// The nodes that differ from the median node, most unusual first. Each comes with its share of
/// the squared deviations of itself and all later nodes.
#[derive(Default)]
pub(crate) struct Ranking(Vec<(u32, f64)>);

impl Ranking {
    /// Nodes are compared by what the two Laplacians see of them, their strength and the chance
    /// that a walk returns in two steps, and by `features` such as their rates. That needs no
    /// kernel, and so serves every solver. Only `nodes` are ranked.
    pub fn new(graphs: &[&Graph], nodes: impl Iterator<Item = u32>, features: &[Vec<f64>]) -> Self {
        let count = graphs[0].node_count();
        let mut scores: Vec<(u32, f64)> = nodes.map(|node| (node, 0.0)).collect();
        for graph in graphs {
            let strengths: Vec<f64> = (0..count).map(|i| graph.strength(i)).collect();
            let back = |i: usize, (j, w): (usize, f64)| (w / strengths[i]) * (w / strengths[j]);
            add_deviations(&mut scores, |i| strengths[i]);
            add_deviations(&mut scores, |i| graph.links(i).map(|l| back(i, l)).sum());
        }
        for values in features {
            add_deviations(&mut scores, |i| values[i]);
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

    /// The leading nodes that a run could miss in a state of probability `chance`.
    ///
    /// A node with share s has at most 1/s peers, so one of them is in that state with a probability
    /// of at most `chance`/s. The list ends at the last node for which that is below `common`.
    pub fn influential(&self, chance: f64, common: f64) -> Vec<u32> {
        let candidates = &self.0[..self.0.len().min((common / chance) as usize)];
        let last = (candidates.iter()).rposition(|&(_, share)| chance / share < common);
        let nodes = candidates.iter().map(|&(node, _)| node);
        nodes.take(last.map_or(0, |last| last + 1)).collect()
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
