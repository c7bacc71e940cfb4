//! Importance sampling of the data sets on a given graph, so that rare but costly ones are seen.
//!
//! Data sets come from a mixture of *proposals*: the true law, and laws that force a rare event. Each
//! has the weight w = true / mixed probability, which the true law's share keeps bounded (a defensive
//! mixture). With an *anchor* a near the typical loss, a + w (loss − a) is unbiased, and the weights'
//! own scatter cancels. Pilots draw evenly from all proposals, and then choose the shares and anchors.

use super::data_sets::ExampleLaw;
use crate::examples::UNUSUAL;
use gpcurves_graphs::Graph;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// Each size of patch is this many times the one before, rounded up.
const PATCH_GROWTH: f64 = 1.5;
/// The patches of one size hold a node this many times on average.
const PATCH_OVERLAP: usize = 4;
/// An empty patch needs no help if a data set has room for this many on average.
const COMMON: f64 = 3.0;
/// Nor if it cannot raise one data set's loss by this share, or the mean by the next.
const SLIGHT: f64 = 0.1;
const NEGLIGIBLE: f64 = 1e-4;
/// The inverse of a smaller probability could overflow when it is squared.
const NEVER: f64 = 1e-100;
/// Whatever the pilots saw, the true law keeps this share, and all proposals divide as much again.
const DEFENSIVE_SHARE: f64 = 0.25;
/// The steps that improve the shares. The optimum is flat, so a few come close to it.
const TUNING_STEPS: usize = 8;

/// A law of data sets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Proposal {
    /// The true law.
    Plain,
    /// One example falls on a node that is chosen by its influence.
    Labelled,
    /// No example falls on this many nodes around a random centre.
    EmptyPatch(usize),
}

impl Proposal {
    /// The true law, and then the proposals that may matter at this noise, the commonest event first.
    pub fn candidates(law: &ExampleLaw, noise: f64) -> Vec<Self> {
        let mut proposals = vec![Self::Plain];
        if law.rate > 0.0 && law.rate < UNUSUAL {
            proposals.push(Self::Labelled);
        }
        // A node's error is about this with its share of the examples, and at most about 1 without.
        let usual_error = noise / (noise + law.rate);
        let grow = |&size: &usize| {
            let larger = (size as f64 * PATCH_GROWTH).ceil() as usize;
            (size < law.nodes).then(|| larger.min(law.nodes))
        };
        let shares = law.laws.iter().flat_map(|laws| &laws.shares);
        let (rates, weight) = (
            law.extreme_rates(),
            shares.fold(1.0, |most, &share| share.max(most)),
        );
        for size in std::iter::successors(Some(1), grow) {
            let [likeliest, rarest] = rates.map(|rate| law.all_empty(size, rate));
            let share = size as f64 / law.nodes as f64;
            let is_rare = rarest < UNUSUAL.min(COMMON * share);
            if is_rare
                && weight * share > SLIGHT * usual_error
                && likeliest > NEGLIGIBLE * usual_error
            {
                proposals.push(Self::EmptyPatch(size));
            }
        }
        proposals
    }
}

/// The losses of one data set at each noise level, and its probability under each proposal over its
/// true one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Draw {
    pub losses: Vec<f64>,
    pub ratios: Vec<f64>,
}

/// Proposals, with their shares of the data sets and the anchor of each noise level.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Mixture {
    proposals: Vec<Proposal>,
    shares: Vec<f64>,
    anchors: Vec<f64>,
}

impl Mixture {
    /// Equal shares, and no anchors.
    pub fn even(proposals: Vec<Proposal>, levels: usize) -> Self {
        Self {
            shares: vec![(proposals.len() as f64).recip(); proposals.len()],
            anchors: vec![0.0; levels],
            proposals,
        }
    }

    /// Whether it is more than the true law.
    pub fn is_mixed(&self) -> bool {
        self.proposals.len() > 1
    }

    fn weight(&self, draw: &Draw) -> f64 {
        let terms = self.shares.iter().zip(&draw.ratios);
        1.0 / terms.map(|(share, ratio)| share * ratio).sum::<f64>()
    }

    fn term(&self, draw: &Draw, level: usize) -> f64 {
        let anchor = self.anchors[level];
        anchor + self.weight(draw) * (draw.losses[level] - anchor)
    }

    /// The estimate at each noise level, from `draws` of this mixture.
    pub fn estimate(&self, draws: &[Draw]) -> Vec<f64> {
        let sum = |level| draws.iter().map(|draw| self.term(draw, level)).sum::<f64>();
        let mean = |level| sum(level) / draws.len() as f64;
        (0..self.anchors.len()).map(mean).collect()
    }

    /// The mixture that `draws` of this one call for, and the largest variance of one of its data
    /// sets, in units of the squared `scale` of a mean loss.
    pub fn tuned(&self, draws: &[Draw], scale: impl Fn(f64) -> f64) -> (Self, f64) {
        // The mean of `value` under a law whose probability over the true one is `ratio`.
        let mean = |ratio: &dyn Fn(&Draw) -> f64, value: &dyn Fn(&Draw) -> f64| {
            let weights = || draws.iter().map(|draw| self.weight(draw) * ratio(draw));
            let sum: f64 = weights().zip(draws).map(|(w, draw)| w * value(draw)).sum();
            sum / weights().sum::<f64>().max(f64::MIN_POSITIVE)
        };
        let (levels, count) = (0..self.anchors.len(), self.shares.len());
        let mut tuned = self.clone();
        tuned.anchors = (levels.clone().map(|k| mean(&|_| 1.0, &|d| d.losses[k]))).collect();
        let scales: Vec<f64> = tuned.anchors.iter().map(|&loss| scale(loss)).collect();
        for step in 1..=TUNING_STEPS {
            // A share grows with the rate at which it lowers the mean square of the terms.
            let square = |draw: &Draw| -> f64 {
                let relative = |k: usize| (tuned.term(draw, k) - tuned.anchors[k]) / scales[k];
                levels.clone().map(|level| relative(level).powi(2)).sum()
            };
            let gain = |j: usize| mean(&|_| 1.0, &|draw| square(draw) * draw.ratios[j]).sqrt();
            let grown = |j: usize| tuned.shares[j] * gain(j) + f64::MIN_POSITIVE;
            let grown: Vec<f64> = (0..count).map(grown).collect();
            let kept = DEFENSIVE_SHARE * f64::from(step == TUNING_STEPS);
            let free = (1.0 - 2.0 * kept) / grown.iter().sum::<f64>();
            tuned.shares = Vec::from_iter(grown.iter().map(|g| free * g + kept / count as f64));
            tuned.shares[0] += kept;

            // The best anchor is the slope of w × loss against w.
            let mixed = |draw: &Draw| tuned.weight(draw).recip();
            let mean_weight = mean(&mixed, &|draw| tuned.weight(draw));
            let excess = |draw: &Draw| tuned.weight(draw) - mean_weight;
            let spread = mean(&mixed, &|draw| excess(draw).powi(2));
            let anchor = |k: usize| {
                let slope = mean(&mixed, &|d| excess(d) * tuned.term(d, k)) / (spread + 1e-12);
                let losses = || draws.iter().map(|draw| draw.losses[k]);
                let least = losses().fold(f64::INFINITY, f64::min);
                (tuned.anchors[k] + slope)
                    .max(least)
                    .min(losses().fold(least, f64::max))
            };
            tuned.anchors = levels.clone().map(anchor).collect();
        }
        // Each proposal gets its exact share of a replica, so only the scatter within it counts.
        let variance = |level: usize| {
            let within = |j: usize| {
                let (ratio, term) = (|d: &Draw| d.ratios[j], |d: &Draw| tuned.term(d, level));
                let centre = mean(&ratio, &term);
                tuned.shares[j] * mean(&ratio, &|d| ((term(d) - centre) / scales[level]).powi(2))
            };
            (0..count).map(within).sum::<f64>()
        };
        let unbiased = draws.len() as f64 / draws.len().saturating_sub(count).max(1) as f64;
        let worst = levels.clone().map(variance).fold(0.0, f64::max);
        (tuned, unbiased * worst)
    }
}

/// Draws from a [`Mixture`] on one graph.
pub(super) struct Sampler<'a> {
    mixture: &'a Mixture,
    law: &'a ExampleLaw,
    /// Each node's share of the influence.
    influence: Vec<f64>,
    /// For each proposal, the patches that it chooses among, and the true chance that each is empty.
    patches: Vec<Vec<(Vec<u32>, f64)>>,
}

impl<'a> Sampler<'a> {
    /// A node's influence grows with its edges, and with its part in each of `variances`.
    pub fn new(
        mixture: &'a Mixture,
        law: &'a ExampleLaw,
        graph: &Graph,
        variances: Vec<Vec<f64>>,
    ) -> Self {
        let nodes = graph.node_count();
        let strengths = (0..nodes).map(|node| graph.strength(node)).collect();
        // A node adds variance as the square of its effect.
        let mut influence = vec![f64::EPSILON / nodes as f64; nodes];
        let shares = law.laws.iter().map(|laws| laws.shares.clone());
        for measure in std::iter::once(strengths).chain(variances).chain(shares) {
            let squares = || measure.iter().map(|value: &f64| value * value);
            let total = squares().sum::<f64>().max(f64::MIN_POSITIVE);
            (influence.iter_mut().zip(squares())).for_each(|(sum, own)| *sum += own / total);
        }
        (influence.iter_mut().enumerate())
            .for_each(|(node, share)| *share *= f64::from(law.relative_rate(node) > 0.0));
        let total: f64 = influence.iter().sum();
        influence.iter_mut().for_each(|share| *share /= total);

        let patches = |proposal: &Proposal| {
            let &Proposal::EmptyPatch(size) = proposal else {
                return Vec::new();
            };
            // Half of the centres are spread evenly, and half by influence.
            let count = (PATCH_OVERLAP * nodes / size) as f64;
            let (mut patches, mut due, mut seen) = (Vec::new(), 0.5, vec![false; nodes]);
            for (centre, share) in influence.iter().enumerate() {
                due += 0.5 * count * (share + (nodes as f64).recip());
                while due >= 1.0 {
                    let patch = nearest(graph, centre, size, &mut seen);
                    let rates: f64 = patch
                        .iter()
                        .map(|&node| law.relative_rate(node as usize))
                        .sum();
                    let chance = law.all_empty(patch.len(), rates / patch.len() as f64);
                    // A patch that is never empty gives way to the true law.
                    patches.push(if chance > NEVER {
                        (patch, chance)
                    } else {
                        (Vec::new(), 1.0)
                    });
                    due -= 1.0;
                }
            }
            patches
        };
        Self {
            mixture,
            law,
            patches: mixture.proposals.iter().map(patches).collect(),
            influence,
        }
    }

    /// Counts from the `index`-th of `count` equal slices of the mixture, which deals out the proposals
    /// and their nodes evenly.
    pub fn draw(&self, index: usize, count: usize, rng: &mut dyn Rng) -> Vec<u32> {
        let quantile = (index as f64 + rng.random::<f64>()) / count as f64;
        let (chosen, within) = locate(&self.mixture.shares, quantile);
        let (empty, labelled) = match self.mixture.proposals[chosen] {
            Proposal::Plain => (&[][..], None),
            Proposal::Labelled => (&[][..], Some(locate(&self.influence, within).0)),
            Proposal::EmptyPatch(_) => {
                let patches = &self.patches[chosen];
                let place = (within * patches.len() as f64) as usize;
                (&patches[place.min(patches.len() - 1)].0[..], None)
            }
        };
        self.law.draw(empty, labelled, rng)
    }

    /// The probability of `counts` under each proposal, over its true probability.
    pub fn ratios(&self, counts: &[u32]) -> Vec<f64> {
        let ratio = |(proposal, patches): (&Proposal, &Vec<(Vec<u32>, f64)>)| match proposal {
            Proposal::Plain => 1.0,
            Proposal::Labelled => {
                let labelled = (0..counts.len()).filter(|&node| counts[node] > 0);
                let term = |node: usize| {
                    self.influence[node] * f64::from(counts[node]) / self.law.relative_rate(node)
                };
                labelled.map(term).sum::<f64>() / self.law.rate
            }
            Proposal::EmptyPatch(_) => {
                let is_empty = |nodes: &[u32]| nodes.iter().all(|&i| counts[i as usize] == 0);
                let empty = patches.iter().filter(|patch| is_empty(&patch.0));
                empty.map(|patch| patch.1.recip()).sum::<f64>() / patches.len() as f64
            }
        };
        let proposals = self.mixture.proposals.iter();
        proposals.zip(&self.patches).map(ratio).collect()
    }
}

/// The first `size` nodes of a breadth-first search from `centre`. `seen` is all false, and left so.
fn nearest(graph: &Graph, centre: usize, size: usize, seen: &mut [bool]) -> Vec<u32> {
    let (mut patch, mut done) = (vec![centre as u32], 0);
    seen[centre] = true;
    while let Some(&node) = patch.get(done) {
        for &other in graph.neighbours(node as usize) {
            if patch.len() == size {
                break;
            } else if !std::mem::replace(&mut seen[other as usize], true) {
                patch.push(other);
            }
        }
        done += 1;
    }
    patch.iter().for_each(|&node| seen[node as usize] = false);
    patch
}

/// The outcome at `quantile` of a law with these `shares`, and the quantile within that outcome.
fn locate(shares: &[f64], mut quantile: f64) -> (usize, f64) {
    for (outcome, &share) in shares.iter().enumerate() {
        if quantile < share {
            return (outcome, quantile / share);
        }
        quantile -= share;
    }
    (shares.len() - 1, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpcurves_model::{Nu, Sampling};
    use rand::{SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn each_proposal_draws_data_sets_as_often_as_its_ratios_say() {
        let graph = Graph::from_edges(7, &[(0, 1), (0, 2), (0, 3), (3, 4), (5, 6)]).unwrap();
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        for sampling in [Sampling::Fixed, Sampling::Distinct] {
            let law = ExampleLaw::new(7, sampling, Nu::new(2.0 / 7.0).unwrap(), None);
            for proposal in [Proposal::Labelled, Proposal::EmptyPatch(3)] {
                let mixture = Mixture::even(vec![proposal], 1);
                let sampler = Sampler::new(&mixture, &law, &graph, Vec::new());
                let drawn = Vec::from_iter((0..20_000).map(|k| sampler.draw(k, 20_000, rng)));
                for (counts, chance) in law.every_data_set() {
                    let expected = 20_000.0 * chance * sampler.ratios(&counts)[0];
                    let seen = drawn.iter().filter(|&other| *other == counts).count() as f64;
                    let case = format!("{sampling:?}, {proposal:?}, {counts:?}");
                    assert!((seen - expected).abs() <= 4.5 * expected.sqrt(), "{case}");
                }
            }
        }
    }
}
