//! Sampled graphs for a degree law whose hubs are too rare to meet by chance.
//!
//! A plain sample seldom has a large hub, and when it does, the hub can hold so many of the edges
//! that the graph is far from an infinite one. But on an infinite graph rare hubs are far apart,
//! so their effects add up. The error is then a weighted mean over two graphs: one without hubs,
//! and one with many times their true number. `docs/theory.md` derives the weights.

use crate::law::Tilted;
use rand::Rng;

/// A hub has this many times the mean degree of the nodes with an edge. No Poisson law reaches it.
const HUB_FACTOR: f64 = 16.0;
/// Hubs that hold less than this share of the edge ends cannot show at any precision.
const LEAST_HUB_SHARE: f64 = 1e-9;
/// The share of the edge ends that planted hubs hold. Their interaction changes their effect on
/// the error by about this share of itself.
const PLANTED_SHARE: f64 = 0.04;
/// The graph with hubs has this share of the other's nodes, and about a third of that in weight.
pub(super) const PLANTED_NODES: f64 = 0.5;
/// A planted hub is joined to at most this share of the nodes, so that a simple graph has room.
const LARGEST_REACH: f64 = 0.125;

/// A degree law, split where a graph of some size expects one larger degree.
pub(super) struct RareHubs {
    nodes: usize,
    bulk: Tilted,
    /// The largest degree that is not planted.
    pub largest_plain: usize,
    /// The hubs' degrees, tilted by the root of the degree that stands for each.
    hubs: Tilted,
    /// The edge ends that the planted hubs have together, and that true hubs would have there.
    planted_ends: usize,
    true_ends: f64,
}

impl RareHubs {
    /// `None` if the law has no hubs, or they are so common that planting would not add to them.
    pub fn new(law: &[(usize, f64)], nodes: usize) -> Option<Self> {
        let (least, mut expected) = (least_hub_degree(law)?, 0.0);
        let is_rare = |&&(degree, p): &&(usize, f64)| {
            expected += p * nodes as f64;
            degree >= least && expected <= 1.0
        };
        let (bulk, hubs) = law.split_at(law.len() - law.iter().rev().take_while(is_rare).count());
        let hosts = PLANTED_NODES * nodes as f64;
        let ends =
            |part: &[(usize, f64)]| hosts * part.iter().map(|e| e.0 as f64 * e.1).sum::<f64>();
        let planted = (PLANTED_SHARE * ends(bulk))
            .min(LARGEST_REACH * hosts)
            .floor();
        let by_ends =
            |&(d, p): &(usize, f64)| (d as u32, p * d as f64, planted.min(d as f64).sqrt());
        let plain = |&(d, p): &(usize, f64)| (d as u32, p, 1.0);
        (!hubs.is_empty() && ends(hubs) < 0.5 * planted).then(|| Self {
            nodes,
            largest_plain: bulk.last().map_or(0, |last| last.0),
            bulk: Tilted::new(&bulk.iter().map(plain).collect::<Vec<_>>()),
            hubs: Tilted::new(&hubs.iter().map(by_ends).collect::<Vec<_>>()),
            planted_ends: planted as usize,
            true_ends: ends(hubs),
        })
    }

    /// The degrees of the graph without hubs and of the one with them, and their weights, which sum to 1.
    pub fn sample(&self, rng: &mut dyn Rng) -> [(Vec<u32>, f64); 2] {
        let (degree, ratio) = self.hubs.at(true, rng.next_u64());
        // Several hubs of the largest degree that fits stand for a still larger one.
        let degree = self.planted_ends.min(degree as usize);
        let count = (self.planted_ends as f64 / degree as f64).round() as usize;
        let weight = self.true_ends / (count * degree) as f64 / ratio;
        let hosts = (PLANTED_NODES * self.nodes as f64) as usize;
        let mut planted = self.bulk.stratified(hosts - count, rng);
        planted.extend(vec![degree as u32; count]);
        [
            (self.bulk.stratified(self.nodes, rng), 1.0 - weight),
            (planted, weight),
        ]
    }
}

/// The degree from which a node is a hub, if the law has any.
fn least_hub_degree(law: &[(usize, f64)]) -> Option<usize> {
    let ends = |least: usize| -> f64 {
        let tail = law.iter().filter(|entry| entry.0 >= least);
        tail.map(|&(degree, p)| degree as f64 * p).sum()
    };
    let connected: f64 = law.iter().filter(|e| e.0 > 0).map(|e| e.1).sum();
    let least = (HUB_FACTOR * ends(0) / connected).ceil() as usize;
    (ends(least) > LEAST_HUB_SHARE * ends(0)).then_some(least)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpcurves_graphs::Ensemble;
    use rand::{SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn the_weighted_graphs_have_the_true_share_of_edges_at_hubs() {
        let law = Ensemble::power_law(2.5, 2.0).unwrap().degree_law();
        let (hubs, rng) = (
            RareHubs::new(law.probabilities(), 2048).unwrap(),
            &mut ChaCha8Rng::seed_from_u64(1),
        );
        let graphs: Vec<_> = (0..100).flat_map(|_| hubs.sample(rng)).collect();
        // The scatter is 0.02%, 2% and 6%. A plain graph has a degree over 100 once in eight times.
        for (least, tolerance) in [(0, 0.002), (60, 0.1), (100, 0.25)] {
            let ends = |(degrees, weight): &(Vec<u32>, f64)| {
                let large = degrees.iter().filter(|&&d| d as usize >= least);
                weight * f64::from(large.sum::<u32>()) / degrees.len() as f64
            };
            let found = graphs.iter().map(ends).sum::<f64>() / 100.0;
            let tail = law.probabilities().iter().filter(|e| e.0 >= least);
            let expected: f64 = tail.map(|e| e.0 as f64 * e.1).sum();
            assert!(
                (found / expected - 1.0).abs() < tolerance,
                "{least}: {found}"
            );
        }
        let thin = Ensemble::erdos_renyi(3.0).unwrap().degree_law();
        assert!(RareHubs::new(thin.probabilities(), 2048).is_none());
    }
}
