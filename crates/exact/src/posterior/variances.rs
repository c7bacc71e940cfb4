//! The variances of all nodes, and how well they are known.

use super::columns::explained;
use super::conditioned::{Factored, LargePosterior, Posterior};
use super::prior::{SampledVariances, scatter};
use super::sampled;
use super::solve::Solver;
use super::workload::{check_precision, functions};
use crate::ExactError;
use faer::Mat;
use rand::Rng;

/// Conjugate gradients may bias a sampled variance by this share of its standard error.
const BIAS_SHARE: f64 = 0.01;

/// One value for each node. A standard error is 0 where the value is exact.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variances {
    /// C_ii.
    pub prior: Vec<f64>,
    /// Σ_ii.
    pub posterior: Vec<f64>,
    /// The standard errors of `prior`.
    pub prior_std_error: Vec<f64>,
    /// The standard errors of `posterior`.
    pub posterior_std_error: Vec<f64>,
    /// The standard error of the mean of `posterior`.
    pub mean_std_error: f64,
    /// The solver of the largest component.
    pub solver: Solver,
    /// Whether every iteration converged.
    pub converged: bool,
}

/// A variance, once a label of this precision is known as well.
fn with_label(variance: f64, precision: f64) -> f64 {
    variance / (1.0 + variance * precision)
}

impl Posterior<'_> {
    /// The prior and the posterior variance of every node.
    ///
    /// Only the iterative solver uses `rng`, and `precision`, which is its relative standard error at
    /// each node. The result does not depend on the number of threads.
    ///
    /// # Errors
    /// Outside 0.001 ≤ `precision` ≤ 0.5, if σ² is lost in the rounding of the kernel, or if the
    /// prior knows only the labelled nodes.
    pub fn variances(&self, precision: f64, rng: &mut dyn Rng) -> Result<Variances, ExactError> {
        check_precision(precision)?;
        self.prior.check_whole()?;
        let _stage = self.prior.workers.stage("posterior variances", None);
        let (prior, nodes) = (self.prior, self.prior.nodes());
        let mut found = Variances {
            prior: prior.diagonal(),
            posterior: self.direct_variances()?,
            prior_std_error: vec![0.0; nodes],
            posterior_std_error: vec![0.0; nodes],
            mean_std_error: 0.0,
            solver: prior.solver,
            converged: true,
        };
        let is_free = self.large_labels.is_empty() && !prior.large_diagonal().is_empty();
        match &self.large {
            LargePosterior::Iterative(system, _) if !is_free => {
                let tolerance = BIAS_SHARE * precision * self.noise.min(1.0);
                let sampled =
                    sampled::estimate(system, functions(precision), tolerance, prior.workers, rng);
                for (estimate, &node) in sampled.nodes.iter().zip(&prior.parts.large) {
                    let node = node as usize;
                    if prior.sampled.is_none() {
                        (found.prior[node], found.prior_std_error[node]) = estimate.prior;
                    }
                    (found.posterior[node], found.posterior_std_error[node]) = estimate.posterior;
                }
                let from_kappa = prior.kappa_variance.unwrap_or(0.0).sqrt() * sampled.sum.0;
                found.mean_std_error = sampled.sum.1.hypot(from_kappa) / nodes as f64;
                found.converged = sampled.converged;
                prior
                    .sampled
                    .iter()
                    .for_each(|diagonal| self.add_errors(diagonal, false, &mut found));
            }
            _ => prior
                .sampled
                .iter()
                .for_each(|diagonal| self.add_errors(diagonal, true, &mut found)),
        }
        Ok(found)
    }

    /// Adds the errors of sampled prior variances. `is_difference` says that the posterior ones were
    /// found from them, by subtracting what the labels explain.
    fn add_errors(&self, diagonal: &SampledVariances, is_difference: bool, found: &mut Variances) {
        let large = &self.prior.parts.large;
        for (&error, &node) in diagonal.errors.of_nodes.iter().zip(large) {
            let node = node as usize;
            found.posterior[node] = found.posterior[node].min(found.prior[node]);
            // Under local normalisation the error is one of the node's scale.
            let weight = match (diagonal.is_local, is_difference) {
                (true, true) => 1.0 - found.posterior[node],
                (true, false) => found.posterior[node],
                (false, _) => f64::from(is_difference),
            };
            found.posterior_std_error[node] = found.posterior_std_error[node].hypot(weight * error);
            found.prior_std_error[node] = if diagonal.is_local { 0.0 } else { error };
        }
        if is_difference {
            let sum = |values: &[f64]| large.iter().map(|&node| values[node as usize]).sum::<f64>();
            // If the scale came from the same estimates, it takes back a part of their error.
            let left = sum(&found.prior)
                - self
                    .prior
                    .kappa_variance
                    .map_or(0.0, |_| sum(&found.posterior));
            found.mean_std_error = diagonal.errors.of_sum * left / found.prior.len() as f64;
        }
    }

    /// The diagonal of Σ, with that of C on the iterative solver's nodes.
    fn direct_variances(&self) -> Result<Vec<f64>, ExactError> {
        let (prior, parts) = (self.prior, &self.prior.parts);
        let mut variances = prior.diagonal();
        for &k in &self.lone {
            variances[self.observed[k]] = with_label(prior.lone, self.precisions[k]);
        }
        for (block, factored) in &self.blocks {
            let matrix = &prior.blocks[*block];
            self.lower_variances(
                factored,
                (matrix, matrix),
                &parts.blocks[*block],
                &mut variances,
            )?;
        }
        if let LargePosterior::Columns(columns, factored) = &self.large {
            self.lower_variances(
                factored,
                (&columns.block, &columns.cross),
                &parts.large,
                &mut variances,
            )?;
        }
        scatter(
            self.sparse_variances().iter().copied(),
            &parts.large,
            &mut variances,
        );
        Ok(variances)
    }

    /// Turns the prior variances of `nodes` into posterior ones. `block` is the matrix that was
    /// factored, and `cross` has its rows and a column for each node.
    ///
    /// Where a label is more precise than the prior, subtracting would cancel most digits. There the
    /// node's variance without its label is 1/(K⁻¹)_ii − 1/w_i.
    fn lower_variances(
        &self,
        factored: &Factored,
        (block, cross): (&Mat<f64>, &Mat<f64>),
        nodes: &[u32],
        variances: &mut [f64],
    ) -> Result<(), ExactError> {
        let mut is_open = vec![true; nodes.len()];
        for (&k, entry) in factored
            .labels
            .iter()
            .zip(self.checked_inverse(factored, block)?)
        {
            let (node, precision) = (self.observed[k], self.precisions[k]);
            if variances[node] * precision > 1.0 {
                let held_out = (entry.recip() - precision.recip()).clamp(0.0, variances[node]);
                variances[node] = with_label(held_out, precision);
                is_open[self.prior.parts.place(node)] = false;
            }
        }
        let open = Vec::from_iter((0..nodes.len()).filter(|&place| is_open[place]));
        for (&place, fall) in open.iter().zip(explained(
            &factored.factor,
            cross,
            &open,
            self.prior.workers,
        )) {
            let variance = &mut variances[nodes[place] as usize];
            *variance = (*variance - fall).max(0.0);
        }
        Ok(())
    }
}
