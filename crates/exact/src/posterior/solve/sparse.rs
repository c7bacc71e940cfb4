//! The posterior from a sparse factor.
//!
//! With C = S B⁻ˢ S and the labels' precisions W, the posterior covariance is Σ = S P⁻¹ S, where
//! P = Bˢ + S² W is as sparse as Bˢ.

use crate::ExactError;
use crate::posterior::cholesky::SparseFactor;
use crate::posterior::kernel::{Lanes, Precision};

/// A [`Precision`] and the labels at its nodes.
pub(crate) struct SparsePosterior<'a> {
    prior: &'a Precision,
    /// The diagonal of W: n/σ² at a node with n labels.
    weights: Vec<f64>,
    factor: SparseFactor,
}

impl<'a> SparsePosterior<'a> {
    pub fn new(prior: &'a Precision, weights: Vec<f64>) -> Result<Self, ExactError> {
        Ok(Self {
            prior,
            factor: prior.factor_with(&weights)?,
            weights,
        })
    }

    /// The diagonal of Σ.
    pub fn variances(&self) -> Vec<f64> {
        let mut diagonal = self.factor.inverse_diagonal(self.prior.factoring.threaded);
        for ((entry, scale), before) in diagonal
            .iter_mut()
            .zip(&self.prior.scale)
            .zip(&self.prior.variances)
        {
            *entry = (*entry * scale * scale).min(*before);
        }
        diagonal
    }

    /// Each node's variance without its own labels, v = Σ_ii/(1 − w Σ_ii), from the diagonal of Σ.
    pub fn held_out(&self, variances: &[f64]) -> Vec<f64> {
        let nodes = variances
            .iter()
            .zip(&self.weights)
            .zip(&self.prior.variances);
        nodes
            .map(|((after, w), before)| {
                (after / (1.0 - w * after).max(f64::MIN_POSITIVE)).min(*before)
            })
            .collect()
    }

    /// ln det K over the labelled nodes, where K = C + W⁻¹: ln det P − ln det Bˢ − ln det W.
    pub fn ln_det(&self) -> f64 {
        let labelled = self.weights.iter().filter(|&&w| w > 0.0);
        self.factor.ln_det() - self.prior.ln_det - labelled.map(|w| w.ln()).sum::<f64>()
    }

    /// Replaces x by Σ x.
    pub fn multiply<const W: usize>(&self, x: &mut Lanes<W>) {
        x.scale(&self.prior.scale);
        self.factor.solve(x.as_matrix());
        x.scale(&self.prior.scale);
    }

    /// Replaces each node's mean label y by the posterior mean, Σ W y.
    pub fn predict<const W: usize>(&self, y: &mut Lanes<W>) {
        y.scale(&self.weights);
        self.multiply(y);
    }

    /// Replaces the posterior means for the labels `y` by K⁻¹ y = W (y − means).
    pub fn weigh_residuals<const W: usize>(&self, y: &Lanes<W>, means: &mut Lanes<W>) {
        for ((mean, y), w) in means.iter_mut().zip(y.iter()).zip(&self.weights) {
            *mean = std::array::from_fn(|lane| w * (y[lane] - mean[lane]));
        }
    }
}
