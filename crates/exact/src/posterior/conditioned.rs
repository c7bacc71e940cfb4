//! The posterior given labels at some nodes: solves, means, ln det and variances.

use super::prior::{GraphPrior, check_rows, scatter};
use super::sampled::{self, Iterative, WIDTH};
use super::variances::{Variances, check_precision};
use crate::ExactError;
use crate::posterior::instance::gather;
use crate::posterior::kernel::Lanes;
use crate::posterior::solve::{Factor, HeldOut, Level, SparsePosterior, TrueFunction};
use faer::{Mat, MatRef};
use gpcurves_model::Noise;
use rand::Rng;
use std::sync::OnceLock;

/// Conjugate gradients stop when the squared error of the means is this share of their squares.
const MEAN_TOLERANCE: f64 = 1e-16;

/// A [`GraphPrior`] given labels at the nodes o, which have the covariance K = C_oo + σ² I.
///
/// Rows of labels follow the order in which those nodes were given. The dense and the sparse solver
/// are exact up to rounding. The iterative one solves to about 1e-8, samples the variances, and gets
/// ln det K and the diagonal of K⁻¹ exactly, from one product with the kernel for each label.
pub struct Posterior<'a> {
    pub(crate) prior: &'a GraphPrior,
    observed: Vec<usize>,
    pub(crate) counts: Vec<u32>,
    pub(crate) noise: f64,
    /// The factor of each dense component.
    blocks: Vec<Factor>,
    sparse: Option<SparsePosterior<'a>>,
    /// The iterative solver's preconditioner, if it has one.
    similar: Option<SparsePosterior<'a>>,
    /// The diagonal of Σ on the sparse solver's nodes.
    sparse_variances: OnceLock<Vec<f64>>,
    /// The iterative solver's labelled nodes, and the factor of K among them.
    labelled_block: OnceLock<Result<(Vec<u32>, Factor), ExactError>>,
}

impl GraphPrior {
    /// The posterior given one label at each of the nodes `observed`.
    ///
    /// # Errors
    /// If a node does not exist or comes twice, or σ² is lost in the rounding of the kernel.
    pub fn posterior(&self, observed: &[usize], noise: Noise) -> Result<Posterior<'_>, ExactError> {
        self.posterior_of_means(observed, &vec![1; observed.len()], noise)
    }

    /// The posterior given the mean of `repeats[k]` labels at node `observed[k]`, so that
    /// K = C_oo + diag(σ²/`repeats`).
    ///
    /// # Errors
    /// As for [`posterior`](Self::posterior), and unless each observed node has a positive count.
    pub fn posterior_of_means(
        &self,
        observed: &[usize],
        repeats: &[u32],
        noise: Noise,
    ) -> Result<Posterior<'_>, ExactError> {
        self.check_nodes(observed)?;
        if repeats.len() != observed.len() || repeats.contains(&0) {
            return Err(ExactError::Input(
                "each observed node needs a count of 1 or more".into(),
            ));
        }
        let mut counts = vec![0; self.nodes()];
        for (&node, &count) in observed.iter().zip(repeats) {
            if std::mem::replace(&mut counts[node], count) > 0 {
                return Err(ExactError::Input(format!("node {node} is observed twice")));
            }
        }
        let mut posterior = self.given(counts, noise)?;
        posterior.observed = observed.to_vec();
        Ok(posterior)
    }

    /// The posterior given `counts[i]` labels at node i, whose mean stands for them.
    pub(crate) fn given(
        &self,
        counts: Vec<u32>,
        noise: Noise,
    ) -> Result<Posterior<'_>, ExactError> {
        let (parts, noise) = (&self.parts, noise.get());
        let factor =
            |(nodes, prior): (&Vec<u32>, _)| Factor::new(prior, &gather(&counts, nodes), noise);
        let blocks = parts.blocks.iter().zip(&self.prior.blocks).map(factor);
        let weights = || SparsePosterior::weights(&gather(&counts, &parts.sparse), noise);
        let [sparse, similar] = [&self.prior.precision, &self.similar].map(|prior| {
            prior
                .as_ref()
                .map(|prior| SparsePosterior::new(prior, weights()))
        });
        Ok(Posterior {
            prior: self,
            observed: (0..counts.len()).filter(|&node| counts[node] > 0).collect(),
            blocks: blocks.collect::<Result<_, _>>()?,
            sparse: sparse.transpose()?,
            similar: similar.transpose()?,
            counts,
            noise,
            sparse_variances: OnceLock::new(),
            labelled_block: OnceLock::new(),
        })
    }
}

impl Posterior<'_> {
    /// The noise variance of the mean label at an observed node.
    fn noise_at(&self, node: usize) -> f64 {
        self.noise / f64::from(self.counts[node])
    }

    fn observed_lone(&self) -> impl Iterator<Item = usize> {
        let lone = self.prior.parts.lone.iter().map(|&node| node as usize);
        lone.filter(|&node| self.counts[node] > 0)
    }

    /// ln det K.
    ///
    /// # Errors
    /// If the iterative solver's K would not fit in memory, or is singular in rounding.
    pub fn ln_det(&self) -> Result<f64, ExactError> {
        let lone = self
            .observed_lone()
            .map(|node| (self.prior.prior.lone + self.noise_at(node)).ln());
        let dense = self.blocks.iter().map(Factor::ln_det);
        let sparse = self.sparse.iter().map(SparsePosterior::ln_det);
        let iterative = self.labelled_block()?.1.ln_det();
        Ok(lone.chain(dense).chain(sparse).sum::<f64>() + iterative)
    }

    /// K⁻¹ y, where `y` has a row for each observed node.
    ///
    /// # Errors
    /// If `y` has another number of rows, or conjugate gradients do not converge.
    pub fn solve(&self, y: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        let (weights, _) = self.weights_and_large_means(y)?;
        Ok(Mat::from_fn(y.nrows(), y.ncols(), |i, k| {
            weights[(self.observed[i], k)]
        }))
    }

    /// The posterior mean C_·o K⁻¹ y at every node, for each column of labels in `y`.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn means(&self, y: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        let (weights, large) = self.weights_and_large_means(y)?;
        let mut means = self.prior.multiply_dense(weights.as_ref());
        for k in 0..y.ncols() {
            scatter(
                large.col(k).iter().copied(),
                &self.prior.parts.sparse,
                means.col_as_slice_mut(k),
            );
        }
        Ok(means)
    }

    /// K⁻¹ y with a row for every node, and the means on the large components.
    fn weights_and_large_means(
        &self,
        y: MatRef<'_, f64>,
    ) -> Result<(Mat<f64>, Mat<f64>), ExactError> {
        check_rows(y, self.observed.len(), "observed nodes")?;
        let (parts, prior) = (&self.prior.parts, &self.prior.prior);
        // Each part replaces its labels by its weights.
        let mut all = Mat::zeros(self.prior.nodes(), y.ncols());
        for (i, &node) in self.observed.iter().enumerate() {
            all.row_mut(node).copy_from(y.row(i));
        }
        for node in self.observed_lone() {
            let variance = prior.lone + self.noise_at(node);
            all.row_mut(node).iter_mut().for_each(|y| *y /= variance);
        }
        for (nodes, factor) in parts.blocks.iter().zip(&self.blocks) {
            let rows: Vec<u32> = factor.observed().iter().map(|&i| nodes[i]).collect();
            let mut part = Mat::from_fn(rows.len(), y.ncols(), |i, k| all[(rows[i] as usize, k)]);
            factor.solve(part.as_mut());
            (0..y.ncols())
                .for_each(|k| scatter(part.col(k).iter().copied(), &rows, all.col_as_slice_mut(k)));
        }
        let large = &parts.sparse;
        let mut means = Mat::zeros(large.len(), y.ncols());
        for first in (0..y.ncols()).step_by(WIDTH).filter(|_| !large.is_empty()) {
            let width = WIDTH.min(y.ncols() - first);
            let label = |i: usize, lane| {
                if lane < width {
                    all[(large[i] as usize, first + lane)]
                } else {
                    0.0
                }
            };
            let (weights, block) = self.solve_large(Lanes::from_fn(large.len(), label))?;
            for (i, &node) in large.iter().enumerate() {
                for lane in 0..width {
                    all[(node as usize, first + lane)] = weights[i][lane];
                    means[(i, first + lane)] = block[i][lane];
                }
            }
        }
        Ok((all, means))
    }

    /// K⁻¹ y and the means, on the large components.
    fn solve_large(&self, y: Lanes<WIDTH>) -> Result<(Lanes<WIDTH>, Lanes<WIDTH>), ExactError> {
        if let Some(system) = self.iterative() {
            // The "error" of predicting the function 0 is minus the mean.
            let mut found = system.solve(&Lanes::zeros(y.len()), &y, MEAN_TOLERANCE);
            found
                .error
                .iter_mut()
                .for_each(|row| *row = row.map(|error| -error));
            return found
                .converged
                .then_some((found.weights, found.error))
                .ok_or_else(ExactError::not_converged);
        }
        let copy = |x: &Lanes<WIDTH>| Lanes::from_fn(x.len(), |i, lane| x[i][lane]);
        let (sparse, mut means) = (self.sparse.iter(), copy(&y));
        sparse.clone().for_each(|sparse| sparse.predict(&mut means));
        let mut weights = copy(&means);
        sparse.for_each(|sparse| sparse.weigh_residuals(&y, &mut weights));
        Ok((weights, means))
    }

    fn iterative(&self) -> Option<Iterative<'_>> {
        let large = &self.prior.parts.sparse;
        Some(Iterative {
            prior: self.prior.prior.sparse.as_ref()?,
            counts: Lanes::from_fn(large.len(), |i, _| self.counts[large[i] as usize].into()),
            noise: self.noise,
            similar: self.similar.as_ref(),
        })
    }

    /// The diagonal of K⁻¹. Its reciprocal is the variance of each label given all the others.
    ///
    /// # Errors
    /// As for [`ln_det`](Self::ln_det).
    pub fn inverse_diagonal(&self) -> Result<Vec<f64>, ExactError> {
        let mut held_out = self.dense_held_out()?;
        if let Some(sparse) = &self.sparse {
            scatter(
                sparse.held_out(self.sparse_variances()),
                &self.prior.parts.sparse,
                &mut held_out,
            );
        }
        let mut diagonal = vec![0.0; held_out.len()];
        for &node in &self.observed {
            diagonal[node] = (held_out[node] + self.noise_at(node)).recip();
        }
        let (nodes, factor) = self.labelled_block()?;
        scatter(factor.inverse_diagonal(), nodes, &mut diagonal);
        Ok(self.observed.iter().map(|&node| diagonal[node]).collect())
    }

    /// The prior and the posterior variance of every node.
    ///
    /// Only the iterative solver uses `rng`, and `precision`, which is its relative standard error at
    /// each node. The result does not depend on the number of threads.
    ///
    /// # Errors
    /// Outside 0.001 ≤ `precision` ≤ 0.5, or if σ² is lost in the rounding of the kernel.
    pub fn variances(&self, precision: f64, rng: &mut dyn Rng) -> Result<Variances, ExactError> {
        check_precision(precision)?;
        let (posterior, large) = (self.exact_variances()?, &self.prior.parts.sparse);
        let prior = self
            .prior
            .variances()
            .unwrap_or_else(|| self.prior.dense_variances());
        let mut found = Variances::exact(prior, posterior, self.prior.solver());
        if let Some(system) = self.iterative() {
            let precisions = (precision, self.prior.prior.kappa_variance);
            sampled::estimate(&system, large, precisions, &mut found, rng);
        }
        Ok(found)
    }

    /// An unbiased estimate of the mean posterior variance, and whether it converged. The iterative
    /// solver takes one block of random functions, and keeps its relative bias below `bias`.
    pub(crate) fn mean_variance(
        &self,
        bias: f64,
        rng: &mut dyn Rng,
    ) -> Result<(f64, bool), ExactError> {
        let mut variances = self.exact_variances()?;
        let mut converged = true;
        if let Some(system) = self.iterative() {
            let (found, _) = system.solve_random(bias, rng);
            let squares = found
                .error
                .iter()
                .map(|row| row.iter().map(|e| e * e).sum::<f64>() / WIDTH as f64);
            scatter(squares, &self.prior.parts.sparse, &mut variances);
            converged = found.converged;
        }
        Ok((
            variances.iter().sum::<f64>() / variances.len() as f64,
            converged,
        ))
    }

    /// The diagonal of Σ, with arbitrary values on the iterative solver's nodes.
    fn exact_variances(&self) -> Result<Vec<f64>, ExactError> {
        let level = Level::matched(self.noise);
        let mut posterior = self.dense_held_out()?;
        for (variance, &n) in posterior.iter_mut().zip(&self.counts) {
            let held = HeldOut {
                variance: *variance,
                error: *variance,
            };
            *variance = held.with_examples(n.into(), level);
        }
        let large = &self.prior.parts.sparse;
        scatter(
            self.sparse_variances().iter().copied(),
            large,
            &mut posterior,
        );
        Ok(posterior)
    }

    /// The diagonal of Σ on the sparse solver's nodes, if there are any.
    fn sparse_variances(&self) -> &[f64] {
        // Rayon may run other work while this waits, so no lock is held during the inversion.
        if let (None, Some(sparse)) = (self.sparse_variances.get(), &self.sparse) {
            let _ = self.sparse_variances.set(sparse.variances());
        }
        self.sparse_variances.get().map_or(&[], Vec::as_slice)
    }

    /// Each node's variance without its own labels, with arbitrary values on the large components.
    fn dense_held_out(&self) -> Result<Vec<f64>, ExactError> {
        let (parts, prior) = (&self.prior.parts, &self.prior.prior);
        let mut variances = vec![prior.lone; self.prior.nodes()];
        for ((nodes, block), factor) in parts.blocks.iter().zip(&prior.blocks).zip(&self.blocks) {
            let (counts, level) = (gather(&self.counts, nodes), Level::matched(self.noise));
            let held = factor.held_out(
                &factor.columns(block),
                block,
                &TrueFunction::Student,
                &counts,
                level,
            )?;
            scatter(held.iter().map(|node| node.variance), nodes, &mut variances);
        }
        Ok(variances)
    }

    /// It is empty unless the solver is the iterative one.
    fn labelled_block(&self) -> Result<&(Vec<u32>, Factor), ExactError> {
        let build = || {
            let large = self
                .prior
                .parts
                .sparse
                .iter()
                .copied()
                .filter(|_| self.prior.prior.sparse.is_some());
            let nodes: Vec<u32> = large
                .filter(|&node| self.counts[node as usize] > 0)
                .collect();
            // The block and its factor, and later the factor and its inverse.
            let bytes = 2.0 * 8.0 * (nodes.len() as f64).powi(2);
            ExactError::check_memory("the covariance of the labels", bytes, self.prior.memory)?;
            let block = match &nodes[..] {
                [] => Mat::new(),
                nodes => self
                    .prior
                    .block(&nodes.iter().map(|&node| node as usize).collect::<Vec<_>>())?,
            };
            let factor = Factor::new(&block, &gather(&self.counts, &nodes), self.noise)?;
            Ok((nodes, factor))
        };
        let built = self.labelled_block.get().unwrap_or_else(|| {
            let built = build();
            self.labelled_block.get_or_init(|| built)
        });
        built.as_ref().map_err(ExactError::clone)
    }
}

impl std::fmt::Debug for Posterior<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Posterior")
            .field("prior", self.prior)
            .field("observed", &self.observed.len())
            .field("noise", &self.noise)
            .finish_non_exhaustive()
    }
}
