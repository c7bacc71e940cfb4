//! The diagonal of Σ², which says how much a label at each node would lower the summed variance.

use crate::ExactError;
use crate::posterior::conditioned::{LargePosterior, Posterior};
use crate::posterior::prior::scatter;
use crate::posterior::solve::SparsePosterior;
use rand::Rng;

/// Random vectors behind the estimates: one for each bit of a `u64`.
const PROBES: usize = 64;
/// The relative error of dense algebra, and of a series that is as exact as it can be.
const DENSE_ERROR: f64 = 1e-14;
const SERIES_ERROR: f64 = 1e-9;

/// (Σ²)_jj for every node j.
pub(super) struct Squares {
    pub values: Vec<f64>,
    /// Their relative error.
    pub error: f64,
    pub is_sampled: bool,
}

impl Posterior<'_> {
    pub(super) fn squares(&self, rng: &mut dyn Rng) -> Result<Squares, ExactError> {
        let (prior, parts) = (self.prior, &self.prior.parts);
        let mut values = vec![prior.lone.powi(2); prior.nodes()];
        let mut factors = self.blocks.iter().peekable();
        for (block, (matrix, nodes)) in prior.blocks.iter().zip(&parts.blocks).enumerate() {
            let own = factors.next_if(|own| own.0 == block);
            let lowered = own.map(|own| own.1.factor.posterior(matrix.clone()));
            let columns = lowered.as_ref().unwrap_or(matrix).col_iter();
            scatter(
                columns.map(|column| column.squared_norm_l2()),
                nodes,
                &mut values,
            );
        }
        let size = parts.large.len();
        let mut large = vec![0.0; size];
        let (error, is_sampled) = match (&self.large, &prior.precision) {
            (LargePosterior::None, _) => (DENSE_ERROR, false),
            // Adding t to every node's precision turns Σ into Σ − t Σ² + O(t²), so one more selected
            // inversion gives them all. This t balances truncation and rounding.
            (_, Some(precision)) => {
                let error = precision.factoring.markov.rounding().sqrt();
                let step = error
                    / precision
                        .scale
                        .iter()
                        .fold(0.0, |most, s| (s * s).max(most));
                let raised = self.large_precisions().iter().map(|w| w + step).collect();
                let lowered = SparsePosterior::new(precision, raised)?.variances();
                let falls = self.sparse_variances().iter().zip(lowered);
                large = falls
                    .map(|(before, after)| (before - after) / step)
                    .collect();
                (error, false)
            }
            _ if prior.has_exact_gains => {
                prior.multiply_large(self, size, &|i, k| f64::from(i == k), &mut |k, column| {
                    large[k] = (0..size).map(|i| column(i).powi(2)).sum();
                })?;
                (SERIES_ERROR, false)
            }
            // (Σ z)_j² has the mean (Σ²)_jj over random signs z.
            _ => {
                let bits = Vec::from_iter((0..size).map(|_| rng.next_u64()));
                let sign = |i: usize, probe: usize| (bits[i] >> probe & 1) as f64 * 2.0 - 1.0;
                prior.multiply_large(self, PROBES, &sign, &mut |_, response| {
                    (large.iter_mut().enumerate())
                        .for_each(|(i, sum)| *sum += response(i).powi(2) / PROBES as f64);
                })?;
                ((2.0 / PROBES as f64).sqrt(), true)
            }
        };
        scatter(large, &parts.large, &mut values);
        Ok(Squares {
            values,
            error,
            is_sampled,
        })
    }
}
