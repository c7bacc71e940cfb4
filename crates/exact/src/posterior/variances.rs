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
        let (large, known) = (&prior.parts.large, prior.large_diagonal());
        // The weight that each posterior variance gives to its prior one less the explained part.
        let mut weights = vec![1.0; large.len()];
        if let LargePosterior::Iterative(system, _) = &self.large
            && (known.is_empty() || !self.large_labels.is_empty())
        {
            let effort = (
                functions(precision),
                BIAS_SHARE * precision * self.noise.min(1.0),
            );
            let sampled = sampled::estimate(system, known, effort, prior.workers, rng);
            for ((estimate, &node), weight) in sampled.nodes.iter().zip(large).zip(&mut weights) {
                let node = node as usize;
                (found.prior[node], found.prior_std_error[node]) = estimate.prior;
                (found.posterior[node], found.posterior_std_error[node]) = estimate.posterior;
                *weight = estimate.weight_of_prior;
            }
            let from_kappa = prior.kappa_variance.unwrap_or(0.0).sqrt() * sampled.sum.0;
            found.mean_std_error = sampled.sum.1.hypot(from_kappa) / nodes as f64;
            found.converged = sampled.converged;
        }
        if let Some(diagonal) = &prior.sampled {
            self.add_errors(diagonal, &weights, &mut found);
        }
        Ok(found)
    }

    /// Adds the errors of sampled prior variances, which entered the posterior ones with `weights`.
    fn add_errors(&self, diagonal: &SampledVariances, weights: &[f64], found: &mut Variances) {
        let (mut passed, mut total, mut sum) = (0.0, f64::MIN_POSITIVE, 0.0);
        let errors = diagonal.errors.of_nodes.iter().zip(weights);
        for ((&error, weight), &node) in errors.zip(&self.prior.parts.large) {
            let node = node as usize;
            // Under local normalisation the estimate also divides the node's variances.
            let weight = weight - f64::from(diagonal.is_local) * found.posterior[node];
            found.posterior_std_error[node] = found.posterior_std_error[node].hypot(weight * error);
            found.prior_std_error[node] = if diagonal.is_local { 0.0 } else { error };
            (passed, total, sum) = (
                passed + weight * error,
                total + error,
                sum + found.prior[node],
            );
        }
        // So does their mean, under global normalisation over all nodes.
        let nodes = found.prior.len() as f64;
        let divides = !diagonal.is_local && self.prior.kappa_variance.is_some();
        let weight =
            passed / total - f64::from(divides) * found.posterior.iter().sum::<f64>() / nodes;
        found.mean_std_error = found
            .mean_std_error
            .hypot(weight * diagonal.errors.of_sum * sum / nodes);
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
