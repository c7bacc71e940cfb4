//! Whether the intervals hold, and whether the graph helps.

use crate::average::Average;
use crate::clusters::ClusterCheck;
use crate::error::Result;
use crate::forecast::Anchor;
use crate::learning::{Learnt, Linear};
use crate::statistics::{binomial_tails, mean, share_inside};
use serde::Serialize;

/// The Bayes factor that is by convention strong evidence.
const STRONG_EVIDENCE: f64 = 20.0;
/// A share fails if a right model strays so far this seldom: three standard errors of a normal.
const ALARM: f64 = 0.001_35;
/// The intervals that are checked, and the miss in their coverage that is too small to matter,
/// however many labels show it. The second is a factor of about 1.4 in the width.
const INTERVALS: [(f64, f64); 2] = [(0.95, 0.03), (0.5, 0.15)];
/// The highest and the lowest predictions are each this part of all, and may miss by this much more.
const TAILS: (usize, f64) = (5, 5.0 / 3.0);
/// The check passes only if there are labels enough for 95% intervals that hold this share to fail.
const POOR_COVERAGE: f64 = 0.8;

/// The outcome of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It could have failed, and did not.
    Passes,
    /// A right model would hardly do so badly.
    Fails,
    /// The labels are too few, or too clustered, to tell.
    Inconclusive,
}

/// The intervals, held against labels that were left out one node at a time.
///
/// A count or a class at an end of its interval counts as partly inside, so that a right model has the
/// same coverage under every likelihood.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct IntervalCheck {
    /// The root mean squared error of those labels.
    pub rmse: f64,
    /// For classes, and labels of 0 and 1: the share that the likeliest class misses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<f64>,
    /// The share of the labelled nodes inside their 95% intervals.
    pub coverage: f64,
    /// The share inside their 50% intervals.
    pub coverage_50: f64,
    /// The two shares among the lowest fifth of the predictions.
    pub coverage_lowest: [f64; 2],
    /// The two shares among the highest fifth.
    pub coverage_highest: [f64; 2],
    /// The same check on whole blocks of labels, if they are clustered.
    pub clusters: Option<ClusterCheck>,
    /// What all that shows.
    pub outcome: Outcome,
    /// Whether the outcome is that the check passes.
    pub passed: bool,
}

impl IntervalCheck {
    pub(crate) fn new(
        average: &Average<'_>,
        anchor: &Anchor,
        clusters: Option<ClusterCheck>,
    ) -> Self {
        let (data, laws) = (average.observations.data, &average.left_out);
        let inside = |i: usize| {
            let ranks = Vec::from_iter(
                data.values[i]
                    .iter()
                    .map(|&y| laws[i].rank(y, data.support)),
            );
            INTERVALS.map(|(level, _)| mean(ranks.iter().map(|&rank| share_inside(rank, level))))
        };
        let mut order = Vec::from_iter(0..laws.len());
        order.sort_by(|&a, &b| laws[a].mean().total_cmp(&laws[b].mean()));
        let shares = Vec::from_iter(order.into_iter().map(inside));
        let independent = |count: usize| count as f64 / average.dependence();
        let check = |shares: &[[f64; 2]], slack: f64| {
            let coverage = [0, 1].map(|k| mean(shares.iter().map(|own| own[k])).min(1.0));
            let fails = coverage
                .into_iter()
                .zip(INTERVALS)
                .any(|(seen, (level, harmless))| {
                    let [at_most, at_least] =
                        binomial_tails(seen, independent(shares.len()), level);
                    (seen - level).abs() > slack * harmless && at_most.min(at_least) < ALARM
                });
            (coverage, fails)
        };
        let tail = shares.len() / TAILS.0;
        let [all, lowest, highest] = [
            check(&shares, 1.0),
            check(&shares[..tail], TAILS.1),
            check(&shares[shares.len() - tail..], TAILS.1),
        ];
        let has_power =
            binomial_tails(POOR_COVERAGE, independent(shares.len()), INTERVALS[0].0)[0] < ALARM;
        let outcome = match all.1 || lowest.1 || highest.1 {
            true => Outcome::Fails,
            false if has_power && clusters.is_none() => Outcome::Passes,
            false => Outcome::Inconclusive,
        };
        let misses = |i: usize| data.mean_over(i, |y| f64::from(laws[i].misses(y, data.support)));
        Self {
            rmse: data.units.spread * anchor.error.value.sqrt(),
            error_rate: anchor.error_rate.map(|_| mean((0..laws.len()).map(misses))),
            coverage: all.0[0],
            coverage_50: all.0[1],
            coverage_lowest: lowest.0,
            coverage_highest: highest.0,
            passed: outcome == Outcome::Passes,
            clusters,
            outcome,
        }
    }
}

/// The models on the graph, against the mean and the covariates alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GraphCheck {
    /// Whether the Bayes factor is at least 20.
    pub helps: bool,
    /// The logarithm of the Bayes factor in favour of the graph.
    pub ln_bayes_factor: f64,
    /// The leave-one-out error without the graph.
    pub rmse_without: f64,
    /// The posterior probability that the weights are better than none, if both were tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights_help: Option<f64>,
}

impl GraphCheck {
    pub(crate) fn new(learnt: &Learnt<'_>, weights_help: Option<f64>) -> Result<Self> {
        let (linear, data) = (Linear::new(&learnt.observations)?, learnt.observations.data);
        let error = |(i, &node): (usize, &usize)| {
            let beliefs = Vec::from_iter(linear.fitted.iter().map(|own| own.cavities[i]));
            let law = linear.observations.predictive(node, &beliefs);
            data.mean_over(i, |y| law.squared_error(y, data.units.spread, data.support))
        };
        let ln_bayes_factor = learnt.ln_evidence - linear.ln_evidence;
        Ok(Self {
            helps: ln_bayes_factor >= STRONG_EVIDENCE.ln(),
            ln_bayes_factor,
            rmse_without: data.units.spread * mean(data.nodes.iter().enumerate().map(error)).sqrt(),
            weights_help,
        })
    }
}
