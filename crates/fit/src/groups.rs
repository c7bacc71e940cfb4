//! Means over groups of nodes, whose errors are correlated.
//!
//! The mean of the expected labels is linear in a Gaussian function. For the other likelihoods each
//! is a linear part, which is correlated as the function is, and a remainder. The remainders of two
//! nodes are correlated far more weakly, and are taken as independent.

use crate::error::Result;
use crate::fitted::Fitted;
use crate::labels::Labels;
use crate::likelihood::{Belief, Counts, Normal, Observations};
use crate::statistics::{Z_95, mean};
use crate::support::Likelihood;
use faer::Mat;
use serde::Serialize;
use std::collections::BTreeMap;

/// The groups in one product with the posterior covariance, which bounds the memory.
const BATCH: usize = 32;

/// The mean of the expected labels over a group of nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroupMean {
    /// The group.
    pub name: String,
    /// Its nodes that have a prediction.
    pub nodes: usize,
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
    /// The lower end of the 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The mean exposure or trials, if there are any. The others over this are the group's rate.
    pub size: Option<f64>,
}

/// The names of the groups in order, and the nodes of each that can be predicted.
pub(crate) struct Groups(Vec<(String, Vec<usize>)>);

impl Groups {
    pub fn new(labels: &Labels) -> Self {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (node, name) in labels.groups.iter().enumerate() {
            if let Some(name) = name
                .as_ref()
                .filter(|_| labels.is_complete(node) && labels.size(node) > 0.0)
            {
                groups.entry(name.clone()).or_default().push(node);
            }
        }
        Self(groups.into_iter().collect())
    }

    /// Each group's mean under one model, in units of the labels' spread. `nodes` are its beliefs.
    pub fn moments(
        &self,
        fitted: &Fitted<'_>,
        observations: &Observations<'_>,
        nodes: &[Belief],
    ) -> Result<Vec<Normal>> {
        let (unit, mut moments) = (observations.data.units.spread, Vec::new());
        for batch in self.0.chunks(BATCH) {
            let (mut slopes, mut means) =
                (Mat::zeros(nodes.len(), batch.len()), vec![0.0; batch.len()]);
            let mut remainders = vec![0.0; batch.len()];
            for (k, (_, members)) in batch.iter().enumerate() {
                for &node in members {
                    let number = observations.number(node, 0, nodes[node]);
                    means[k] += number.mean() / unit / members.len() as f64;
                    slopes[(node, k)] = number.slope() / unit / members.len() as f64;
                    let whole = (number.sd() / unit / members.len() as f64).powi(2);
                    let linear = slopes[(node, k)].powi(2) * nodes[node].function.variance;
                    remainders[k] += (whole - linear).max(0.0);
                }
            }
            let variances = fitted.variances_of_sums(observations, slopes.as_ref())?;
            moments.extend(
                means
                    .into_iter()
                    .zip(
                        variances
                            .into_iter()
                            .zip(remainders)
                            .map(|(linear, rest)| linear + rest),
                    )
                    .map(|(mean, variance)| Normal { mean, variance }),
            );
        }
        Ok(moments)
    }

    /// From the `moments` of each group and the `expected` label at each node, whose mean it keeps.
    /// An interval is normal on the scale of the latent function.
    pub fn means(
        &self,
        observations: &Observations<'_>,
        moments: impl Fn(usize) -> Normal,
        expected: impl Fn(usize) -> f64,
    ) -> Vec<GroupMean> {
        let data = observations.data;
        let group = |(k, (name, nodes)): (usize, &(String, Vec<usize>))| {
            let (moments, unit) = (moments(k), data.units.spread);
            let (centre, sd) = (
                mean(nodes.iter().map(|&node| expected(node))),
                unit * moments.variance.sqrt(),
            );
            let size = mean(nodes.iter().map(|&node| data.labels.size(node)));
            let [least, most] = data.support.bounds;
            let end = |z: f64| match observations.likelihood {
                Likelihood::Gaussian => (centre + z * sd).clamp(least, most),
                Likelihood::Binomial => {
                    let (odds, rate) = (Counts::Binomial, centre / size);
                    size * odds.rate(odds.link(rate) + z * sd / (centre * (1.0 - rate)))
                }
                _ => {
                    let ln_sd = moments.variance.sqrt() / moments.mean;
                    centre * ((z - 0.5 * ln_sd) * ln_sd).exp()
                }
            };
            GroupMean {
                name: name.clone(),
                nodes: nodes.len(),
                mean: centre,
                sd,
                low: end(-Z_95),
                high: end(Z_95),
                size: data.labels.sizes().map(|_| size),
            }
        };
        self.0.iter().enumerate().map(group).collect()
    }
}
