//! How the variance is spread over the nodes of a graph.

use super::Status;
use super::point::{mean_and_error, shorten};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Bin k is centred on 10^(k/40), so a variance of 1 ± rounding falls in one bin.
const BINS_PER_DECADE: f64 = 40.0;
/// Smaller variances count as this.
const SMALLEST_VARIANCE: f64 = 1e-20;

/// The variances of one graph's nodes, counted by size and summed by degree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeTally {
    bins: BTreeMap<i32, u64>,
    /// The number of nodes of each degree, and the sum of their variances.
    degrees: BTreeMap<usize, (u64, f64)>,
    unconverged: bool,
}

impl NodeTally {
    /// Tallies the (degree, variance) of every node of one graph.
    pub fn new(nodes: impl IntoIterator<Item = (usize, f64)>, converged: bool) -> Self {
        let mut tally = Self {
            unconverged: !converged,
            ..Self::default()
        };
        for (degree, variance) in nodes {
            let bin = (variance.max(SMALLEST_VARIANCE).log10() * BINS_PER_DECADE).round();
            *tally.bins.entry(bin as i32).or_default() += 1;
            let (count, sum) = tally.degrees.entry(degree).or_default();
            *count += 1;
            *sum += variance;
        }
        tally
    }

    fn nodes(&self) -> f64 {
        self.bins.values().sum::<u64>().max(1) as f64
    }
}

/// The distribution over nodes of the posterior variance, or of the prior variance at ν = 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// The method that gave the variances.
    pub method: String,
    /// The number of nodes, or `None` for an infinite graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    /// The noise variance σ², which has no effect at ν = 0.
    pub noise: f64,
    /// Examples per node.
    pub nu: f64,
    /// Whether every replica converged.
    pub status: Status,
    /// The number of independent graphs or data sets.
    pub replicas: usize,
    /// The histogram's occupied bins, by rising variance.
    pub bins: Vec<Bin>,
    /// The mean variance at each degree that occurred.
    pub by_degree: Vec<DegreeMean>,
}

/// One bin of a histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// The smallest variance in the bin.
    pub from: f64,
    /// The largest.
    pub to: f64,
    /// The fraction of nodes in the bin.
    pub fraction: f64,
    /// The standard error of `fraction`.
    pub std_error: f64,
}

/// The mean variance of the nodes of one degree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DegreeMean {
    /// The degree.
    pub degree: usize,
    /// The number of nodes that had it, in all replicas.
    #[serde(default)]
    pub count: u64,
    /// The fraction of nodes that have it.
    pub fraction: f64,
    /// Their mean variance.
    pub variance: f64,
    /// The standard error of `variance`, or `None` if only one of several replicas had the degree.
    pub std_error: Option<f64>,
}

impl Distribution {
    /// Reduces the tallies of independent replicas, of which there must be at least one.
    pub fn from_tallies(
        method: &str,
        nodes: Option<usize>,
        noise: f64,
        nu: f64,
        tallies: &[NodeTally],
    ) -> Self {
        let bins: BTreeSet<_> = tallies.iter().flat_map(|one| one.bins.keys()).collect();
        let degrees: BTreeSet<_> = tallies.iter().flat_map(|one| one.degrees.keys()).collect();
        let converged = tallies.iter().all(|tally| !tally.unconverged);
        Self {
            method: method.into(),
            nodes,
            noise,
            nu,
            status: if converged {
                Status::Ok
            } else {
                Status::NotConverged
            },
            replicas: tallies.len(),
            bins: bins.iter().map(|&&index| bin(index, tallies)).collect(),
            by_degree: degrees.iter().map(|&&d| degree_mean(d, tallies)).collect(),
        }
    }
}

fn bin(index: i32, tallies: &[NodeTally]) -> Bin {
    let share = |tally: &NodeTally| *tally.bins.get(&index).unwrap_or(&0) as f64 / tally.nodes();
    let (fraction, std_error) = mean_and_error(&tallies.iter().map(share).collect::<Vec<_>>());
    let edge = |side: f64| shorten(10f64.powf((f64::from(index) + side) / BINS_PER_DECADE));
    Bin {
        from: edge(-0.5),
        to: edge(0.5),
        fraction: shorten(fraction),
        std_error: shorten(std_error),
    }
}

/// A ratio of sums over replicas, with the delta method's standard error.
fn degree_mean(degree: usize, tallies: &[NodeTally]) -> DegreeMean {
    let present: Vec<(f64, f64)> = tallies
        .iter()
        .filter_map(|tally| tally.degrees.get(&degree))
        .map(|&(count, sum)| (count as f64, sum))
        .collect();
    let count: f64 = present.iter().map(|(count, _)| count).sum();
    let variance = present.iter().map(|(_, sum)| sum).sum::<f64>() / count;
    let residual = |(count, sum): &(f64, f64)| (sum - variance * count).powi(2);
    let squares: f64 = present.iter().map(residual).sum();
    let seen = present.len() as f64;
    DegreeMean {
        degree,
        count: count as u64,
        fraction: shorten(count / tallies.iter().map(NodeTally::nodes).sum::<f64>()),
        variance: shorten(variance),
        std_error: match (present.len(), tallies.len()) {
            (_, 1) => Some(0.0),
            (1, _) => None,
            _ => Some(shorten((squares * seen / (seen - 1.0)).sqrt() / count)),
        },
    }
}
