//! Sums of variances through a few random vectors, in place of one vector for each node.
//!
//! The nodes are split into groups. A probe gives each node a random sign, and has one vector z_g for
//! each group, with the signs of its members. Then Σ_g z_gᵀ Σ z_g is an unbiased estimate of tr Σ. Its
//! noise comes from covariances within a group, so the members of one are chosen to have little.

use faer::Mat;
use rand::{Rng, RngExt};

/// On a map this puts a group's members about eight edges apart, beyond the reach of most kernels.
/// A probe then adds a fifth to the work of a factor of 1000 labels.
pub(super) const GROUPS: usize = 64;

/// Each node in turn joins the group with which it has the least squared covariance.
pub(super) fn assign_groups(covariance: &Mat<f64>) -> Vec<usize> {
    let mut groups: Vec<usize> = Vec::with_capacity(covariance.ncols());
    for node in 0..covariance.ncols() {
        let mut overlaps = [0.0; GROUPS];
        for (&group, entry) in groups.iter().zip(covariance.col_as_slice(node)) {
            overlaps[group] += entry * entry;
        }
        let least = (0..GROUPS).min_by(|&a, &b| overlaps[a].total_cmp(&overlaps[b]));
        groups.push(least.unwrap_or(0));
    }
    groups
}

/// P independent probes of a covariance C. Their vectors are the columns of Z.
pub(super) struct Probes {
    /// Zᵀ C/√P.
    pub rows: Mat<f64>,
    /// Each probe's estimate of tr C, over P.
    traces: Vec<f64>,
}

impl Probes {
    pub fn new(covariance: &Mat<f64>, groups: &[usize], count: usize, rng: &mut dyn Rng) -> Self {
        let size = (count as f64).sqrt().recip();
        let nodes = groups.len();
        let signs = Mat::from_fn(nodes, count, |_, _| if rng.random() { size } else { -size });
        let vector = |probe: usize, node: usize| probe * GROUPS + groups[node];
        // Group by group, the covariance is read once and the sums stay in the cache.
        let mut members: Vec<usize> = (0..nodes).collect();
        members.sort_by_key(|&node| groups[node]);
        let mut columns = Mat::<f64>::zeros(nodes, count * GROUPS);
        for node in members {
            for probe in 0..count {
                let sums = columns.col_as_slice_mut(vector(probe, node)).iter_mut();
                let sign = signs[(node, probe)];
                sums.zip(covariance.col_as_slice(node))
                    .for_each(|(sum, entry)| *sum += sign * entry);
            }
        }
        let trace = |probe: usize| {
            let term = |node: usize| signs[(node, probe)] * columns[(node, vector(probe, node))];
            (0..nodes).map(term).sum()
        };
        let traces = (0..count).map(trace).collect();
        Self {
            rows: columns.transpose().to_owned(),
            traces,
        }
    }

    /// The estimate of tr C.
    pub fn trace(&self) -> f64 {
        self.traces.iter().sum()
    }

    /// The variance of one probe's estimate of tr(C − U Uᵀ), where `updates` is Zᵀ U/√P. One probe
    /// alone cannot tell, and gives 0.
    pub fn variance(&self, updates: &Mat<f64>) -> f64 {
        let count = self.traces.len() as f64;
        let alone = |(probe, trace): (usize, &f64)| {
            count * (trace - updates.subrows(probe * GROUPS, GROUPS).squared_norm_l2())
        };
        let values: Vec<f64> = self.traces.iter().enumerate().map(alone).collect();
        let mean = values.iter().sum::<f64>() / count;
        let squares = values.iter().map(|value| (value - mean).powi(2));
        squares.sum::<f64>() / (count - 1.0).max(1.0)
    }
}
