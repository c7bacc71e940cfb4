//! The posterior given labels at some nodes: solves, means, ln det and products.

use super::columns::{LabelledColumns, padded};
use super::kernel::{Group, Lanes};
use super::multiply::{LargeMatrix, check_rows};
use super::prior::{GraphPrior, scatter};
use super::sampled::{Iterative, WIDTH};
use super::solve::{Factor, ROUNDING, SparsePosterior, too_small};
use crate::ExactError;
use faer::{Mat, MatRef};
use gpcurves_model::Noise;
use std::borrow::Cow;
use std::sync::OnceLock;

/// Conjugate gradients stop when the squared error of the means is this share of their squares, and
/// that of a product with Σ this share of its own.
const MEAN_TOLERANCE: f64 = 1e-16;
const PRODUCT_TOLERANCE: f64 = 1e-9;

/// A [`GraphPrior`] given labels at the nodes o, whose precisions are W. The labels have the covariance
/// K = C_oo + W⁻¹, and the function has Σ = C − C_·o K⁻¹ C_o·.
///
/// Rows of labels follow the order in which those nodes were given. The iterative solver solves to
/// about 1e-8, and gets ln det K and the diagonal of K⁻¹ from one product with the kernel for each
/// label. The others are as exact as their prior.
pub struct Posterior<'a> {
    pub(super) prior: &'a GraphPrior,
    pub(super) observed: Vec<usize>,
    pub(super) precisions: Vec<f64>,
    /// The noise variance that an error names.
    pub(super) noise: f64,
    /// The labels at lone nodes, by their index in `observed`.
    pub(super) lone: Vec<usize>,
    /// For each dense component that has labels, its number.
    pub(super) blocks: Vec<(usize, Factored)>,
    /// The labels in the large components.
    pub(super) large_labels: Vec<usize>,
    pub(super) large: LargePosterior<'a>,
}

/// Some of the labels, and the factor of K among them.
pub(super) struct Factored {
    pub labels: Vec<usize>,
    pub factor: Factor,
}

pub(super) enum LargePosterior<'a> {
    None,
    /// With the diagonal of Σ, once it is needed.
    Sparse(SparsePosterior<'a>, OnceLock<Vec<f64>>),
    /// The columns are the prior's own, unless it was built for other labels.
    Columns(Cow<'a, LabelledColumns>, Factored),
    /// With the factor of K, once it is needed.
    Iterative(Iterative<'a>, OnceLock<Factored>),
}

impl GraphPrior {
    /// The posterior given one label at each of the nodes `observed`.
    ///
    /// # Errors
    /// If a node does not exist or comes twice, or σ² is lost in the rounding of the kernel.
    pub fn posterior(&self, observed: &[usize], noise: Noise) -> Result<Posterior<'_>, ExactError> {
        self.posterior_with(observed, &vec![noise.get().recip(); observed.len()])
    }

    /// The posterior given a label of the variance 1/`precisions[k]` at each node `observed[k]`.
    ///
    /// # Errors
    /// As for [`posterior`](Self::posterior), and unless each has a positive and finite precision.
    pub fn posterior_with(
        &self,
        observed: &[usize],
        precisions: &[f64],
    ) -> Result<Posterior<'_>, ExactError> {
        let is_valid = |precision: &f64| precision.is_normal() && *precision > 0.0;
        if precisions.len() != observed.len() || !precisions.iter().all(is_valid) {
            return Err(ExactError::Input(
                "each observed node needs a positive and finite precision".into(),
            ));
        }
        ExactError::check_distinct(observed, self.nodes())?;
        self.check_nodes(observed)?;
        let noise = precisions.iter().fold(0.0, |most, w| w.max(most)).recip();
        Posterior::new(self, observed.to_vec(), precisions.to_vec(), noise)
    }

    /// The posterior given `counts[i]` labels at node i, whose mean stands for them.
    pub(super) fn given(&self, counts: &[u32], noise: Noise) -> Result<Posterior<'_>, ExactError> {
        let observed = Vec::from_iter((0..counts.len()).filter(|&node| counts[node] > 0));
        let precisions = observed
            .iter()
            .map(|&node| f64::from(counts[node]) / noise.get())
            .collect();
        Posterior::new(self, observed, precisions, noise.get())
    }
}

impl<'a> Posterior<'a> {
    pub(super) fn new(
        prior: &'a GraphPrior,
        observed: Vec<usize>,
        precisions: Vec<f64>,
        noise: f64,
    ) -> Result<Self, ExactError> {
        let groups = prior.parts.sort(&observed);
        let mut posterior = Self {
            prior,
            observed,
            precisions,
            noise,
            lone: Vec::new(),
            blocks: Vec::new(),
            large_labels: Vec::new(),
            large: LargePosterior::None,
        };
        for (group, labels) in groups {
            match group {
                Group::Block(block) => {
                    let rows = posterior.places(&labels);
                    let factored = posterior.factor(&prior.blocks[block], labels, rows)?;
                    posterior.blocks.push((block, factored));
                }
                Group::Large => posterior.large_labels = labels,
                _ => posterior.lone = labels,
            }
        }
        posterior.large = posterior.large_posterior()?;
        Ok(posterior)
    }

    /// The place of each of these labels in its group of nodes.
    pub(super) fn places(&self, labels: &[usize]) -> Vec<usize> {
        labels
            .iter()
            .map(|&k| self.prior.parts.place(self.observed[k]))
            .collect()
    }

    /// The diagonal of W on the large components.
    pub(super) fn large_precisions(&self) -> Vec<f64> {
        let mut precisions = vec![0.0; self.prior.parts.large.len()];
        for (&k, place) in self
            .large_labels
            .iter()
            .zip(self.places(&self.large_labels))
        {
            precisions[place] = self.precisions[k];
        }
        precisions
    }

    fn large_posterior(&self) -> Result<LargePosterior<'a>, ExactError> {
        let prior = self.prior;
        let sparse = |precision| SparsePosterior::new(precision, self.large_precisions());
        Ok(match (&prior.precision, &prior.operator, &prior.columns) {
            (Some(precision), ..) => LargePosterior::Sparse(sparse(precision)?, OnceLock::new()),
            (_, Some(operator), Some(kept)) => {
                let places = self.places(&self.large_labels);
                let rows_in = |columns: &LabelledColumns| -> Option<Vec<usize>> {
                    places
                        .iter()
                        .map(|place| columns.places.binary_search(place).ok())
                        .collect()
                };
                let mut columns = Cow::Borrowed(kept);
                if rows_in(kept).is_none() {
                    let bytes =
                        8.0 * (places.len() + kept.places.len()) as f64 * operator.nodes() as f64;
                    ExactError::check_memory("the covariance of the labels", bytes, prior.memory)?;
                    columns = Cow::Owned(LabelledColumns::new(
                        operator,
                        places.clone(),
                        prior.workers,
                    ));
                }
                let rows = rows_in(&columns).expect("every label has a column");
                let factored = self.factor(&columns.block, self.large_labels.clone(), rows)?;
                LargePosterior::Columns(columns, factored)
            }
            (_, Some(operator), None) => {
                let system = Iterative {
                    prior: operator,
                    precisions: self.large_precisions(),
                    similar: prior.similar.as_ref().map(sparse).transpose()?,
                };
                LargePosterior::Iterative(system, OnceLock::new())
            }
            _ => LargePosterior::None,
        })
    }

    /// Factors K among `labels`, which have these `rows` in `covariance`.
    fn factor(
        &self,
        covariance: &Mat<f64>,
        labels: Vec<usize>,
        rows: Vec<usize>,
    ) -> Result<Factored, ExactError> {
        let mut noises = vec![0.0; covariance.nrows()];
        rows.iter()
            .zip(&labels)
            .for_each(|(&row, &k)| noises[row] = self.precisions[k].recip());
        match Factor::in_order(covariance, 0.0, rows.clone(), |row| noises[row]) {
            Some(factor) => Ok(Factored { labels, factor }),
            None => Err(self.too_small(covariance, &labels, &rows)),
        }
    }

    fn too_small(&self, covariance: &Mat<f64>, labels: &[usize], rows: &[usize]) -> ExactError {
        let ratio = |(&k, &row): (&usize, &usize)| covariance[(row, row)] * self.precisions[k];
        let worst = labels.iter().zip(rows).map(ratio).fold(0.0, f64::max);
        too_small(&Mat::full(1, 1, worst * self.noise), &[1], self.noise)
    }

    /// The diagonal of K⁻¹ among some labels, if rounding has left enough of it.
    pub(super) fn checked_inverse(
        &self,
        factored: &Factored,
        covariance: &Mat<f64>,
    ) -> Result<Vec<f64>, ExactError> {
        let (diagonal, rows) = (
            factored.factor.inverse_diagonal(),
            factored.factor.observed(),
        );
        let is_kept =
            |(entry, &row): (&f64, &usize)| entry.recip() >= ROUNDING * covariance[(row, row)];
        match diagonal.iter().zip(rows).all(is_kept) {
            true => Ok(diagonal),
            false => Err(self.too_small(covariance, &factored.labels, rows)),
        }
    }

    /// The dense factors that cover the labels, apart from lone ones and the sparse solver's.
    fn factors(&self) -> Result<impl Iterator<Item = &Factored>, ExactError> {
        let large = match &self.large {
            LargePosterior::Columns(_, factored) => Some(factored),
            LargePosterior::Iterative(_, cell) => {
                // Rayon may run other work while this waits, so no lock is held meanwhile.
                if cell.get().is_none() {
                    let nodes = Vec::from_iter(self.large_labels.iter().map(|&k| self.observed[k]));
                    // The block and its factor, and later the factor and its inverse.
                    let bytes = 2.0 * 8.0 * (nodes.len() as f64).powi(2);
                    ExactError::check_memory(
                        "the covariance of the labels",
                        bytes,
                        self.prior.memory,
                    )?;
                    let (block, rows) = (self.prior.block(&nodes)?, (0..nodes.len()).collect());
                    let _ = cell.set(self.factor(&block, self.large_labels.clone(), rows)?);
                }
                cell.get()
            }
            _ => None,
        };
        Ok(self.blocks.iter().map(|block| &block.1).chain(large))
    }

    /// K_kk for a label at a lone node.
    fn lone_variance(&self, k: usize) -> f64 {
        self.prior.lone + self.precisions[k].recip()
    }

    /// ln det K.
    ///
    /// # Errors
    /// If the iterative solver's K would not fit in memory, or is singular in rounding.
    pub fn ln_det(&self) -> Result<f64, ExactError> {
        let lone = self.lone.iter().map(|&k| self.lone_variance(k).ln());
        let dense = self.factors()?.map(|factored| factored.factor.ln_det());
        let sparse = match &self.large {
            LargePosterior::Sparse(sparse, _) => sparse.ln_det(),
            _ => 0.0,
        };
        Ok(lone.chain(dense).sum::<f64>() + sparse)
    }

    /// The diagonal of K⁻¹. Its reciprocal is the variance of each label given all the others.
    ///
    /// # Errors
    /// As for [`ln_det`](Self::ln_det).
    pub fn inverse_diagonal(&self) -> Result<Vec<f64>, ExactError> {
        let mut diagonal = vec![0.0; self.observed.len()];
        self.lone
            .iter()
            .for_each(|&k| diagonal[k] = self.lone_variance(k).recip());
        for Factored { labels, factor } in self.factors()? {
            labels
                .iter()
                .zip(factor.inverse_diagonal())
                .for_each(|(&k, entry)| diagonal[k] = entry);
        }
        if let LargePosterior::Sparse(sparse, _) = &self.large {
            let held_out = sparse.held_out(self.sparse_variances());
            for (&k, place) in self
                .large_labels
                .iter()
                .zip(self.places(&self.large_labels))
            {
                diagonal[k] = (held_out[place] + self.precisions[k].recip()).recip();
            }
        }
        Ok(diagonal)
    }

    /// The diagonal of Σ on the sparse solver's nodes, if there are any.
    pub(super) fn sparse_variances(&self) -> &[f64] {
        let LargePosterior::Sparse(sparse, cell) = &self.large else {
            return &[];
        };
        // Rayon may run other work while this waits, so no lock is held during the inversion.
        if cell.get().is_none() {
            let _ = cell.set(sparse.variances());
        }
        cell.get().map_or(&[], Vec::as_slice)
    }

    /// K⁻¹ y, where `y` has a row for each observed node.
    ///
    /// # Errors
    /// If `y` has another number of rows, or conjugate gradients do not converge.
    pub fn solve(&self, y: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        check_rows(y, self.observed.len(), "observed nodes")?;
        let mut weights = Mat::zeros(y.nrows(), y.ncols());
        for &k in &self.lone {
            (0..y.ncols()).for_each(|j| weights[(k, j)] = y[(k, j)] / self.lone_variance(k));
        }
        let columns = match &self.large {
            LargePosterior::Columns(_, factored) => Some(factored),
            _ => None,
        };
        for factored in self.blocks.iter().map(|block| &block.1).chain(columns) {
            for (&k, row) in factored.labels.iter().zip(factored.solve(y).row_iter()) {
                weights.row_mut(k).copy_from(row);
            }
        }
        let places = self.places(&self.large_labels);
        self.solve_large(y, &mut |j, found, _| {
            self.large_labels
                .iter()
                .zip(&places)
                .for_each(|(&k, &place)| weights[(k, j)] = found(place));
        })?;
        Ok(weights)
    }

    /// The posterior mean C_·o K⁻¹ y at every node, for each column of labels in `y`.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve), and if the prior knows only the labelled nodes.
    pub fn means(&self, y: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        self.prior.check_whole()?;
        check_rows(y, self.observed.len(), "observed nodes")?;
        let (mut means, large) = (self.small_means(y), &self.prior.parts.large);
        if let LargePosterior::Columns(columns, factored) = &self.large {
            factored.predict(&columns.cross, y, large, &mut means);
        }
        self.solve_large(y, &mut |j, _, found| {
            scatter(
                (0..large.len()).map(found),
                large,
                means.col_as_slice_mut(j),
            )
        })?;
        Ok(means)
    }

    /// The means outside the large components, and 0 on them.
    fn small_means(&self, y: MatRef<'_, f64>) -> Mat<f64> {
        let (prior, mut means) = (self.prior, Mat::zeros(self.prior.nodes(), y.ncols()));
        for &k in &self.lone {
            let gain = prior.lone / self.lone_variance(k);
            (0..y.ncols()).for_each(|j| means[(self.observed[k], j)] = gain * y[(k, j)]);
        }
        for (block, factored) in &self.blocks {
            factored.predict(
                &prior.blocks[*block],
                y,
                &prior.parts.blocks[*block],
                &mut means,
            );
        }
        means
    }

    /// For the sparse and the iterative solver, hands over each column's number, its K⁻¹ y and its means.
    fn solve_large(&self, y: MatRef<'_, f64>, take: SolutionTaker<'_>) -> Result<(), ExactError> {
        if matches!(
            self.large,
            LargePosterior::None | LargePosterior::Columns(..)
        ) {
            return Ok(());
        }
        let (size, places) = (
            self.prior.parts.large.len(),
            self.places(&self.large_labels),
        );
        for first in (0..y.ncols()).step_by(WIDTH) {
            let columns = || (first..y.ncols()).zip(0..WIDTH);
            let mut labels = Lanes::<WIDTH>::zeros(size);
            for (&k, &place) in self.large_labels.iter().zip(&places) {
                columns().for_each(|(j, lane)| labels[place][lane] = y[(k, j)]);
            }
            let (weights, means, sign) = match &self.large {
                LargePosterior::Iterative(system, _) => {
                    // The error of predicting the function 0 is minus the mean.
                    let found = system
                        .solve(&Lanes::zeros(size), &labels, MEAN_TOLERANCE)
                        .checked()?;
                    (found.weights, found.error, -1.0)
                }
                LargePosterior::Sparse(sparse, _) => {
                    let mut means = labels.clone();
                    sparse.predict(&mut means);
                    let mut weights = means.clone();
                    sparse.weigh_residuals(&labels, &mut weights);
                    (weights, means, 1.0)
                }
                _ => continue,
            };
            let (weights, means) = (&weights[..], &means[..]);
            columns()
                .for_each(|(j, lane)| take(j, &|i| weights[i][lane], &|i| sign * means[i][lane]));
        }
        Ok(())
    }

    /// Σ x, where `x` has a row for each node.
    ///
    /// # Errors
    /// As for [`means`](Self::means).
    pub fn multiply(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        self.prior.check_whole()?;
        check_rows(x, self.prior.nodes(), "nodes")?;
        let mut product = self.prior.multiply_small(x);
        let labels = Mat::from_fn(self.observed.len(), x.ncols(), |k, j| {
            product[(self.observed[k], j)]
        });
        product -= self.small_means(labels.as_ref());
        self.prior.fill_large(self, x, &mut product)?;
        Ok(product)
    }
}

type SolutionTaker<'a> = &'a mut dyn FnMut(usize, &dyn Fn(usize) -> f64, &dyn Fn(usize) -> f64);

/// Σ x is the error that is left when the function C x is observed without noise.
impl LargeMatrix for Posterior<'_> {
    fn multiply_block<const W: usize>(&self, x: &mut Lanes<W>) -> Result<(), ExactError> {
        match &self.large {
            LargePosterior::None => {}
            LargePosterior::Sparse(sparse, _) => sparse.multiply(x),
            LargePosterior::Columns(columns, Factored { factor, .. }) => {
                self.prior.multiply_block(x)?;
                let rows = factor.observed();
                let labels =
                    Mat::from_fn(rows.len(), W, |k, lane| x[columns.places[rows[k]]][lane]);
                columns.subtract_prediction(factor, labels, x.as_matrix());
            }
            LargePosterior::Iterative(system, _) => {
                self.prior.multiply_block(x)?;
                *x = system.solve(x, x, PRODUCT_TOLERANCE).checked()?.error;
            }
        }
        Ok(())
    }
}

impl Factored {
    /// K⁻¹ y among its labels. `y` has a row for every label.
    fn solve(&self, y: MatRef<'_, f64>) -> Mat<f64> {
        let mut own = Mat::from_fn(self.labels.len(), y.ncols(), |i, j| y[(self.labels[i], j)]);
        self.factor.solve(own.as_mut());
        own
    }

    /// Writes the means at `nodes`, each of which has a column in `cross`.
    fn predict(&self, cross: &Mat<f64>, y: MatRef<'_, f64>, nodes: &[u32], means: &mut Mat<f64>) {
        let own = cross.transpose() * padded(&self.factor, &self.solve(y), cross.nrows());
        for (j, column) in own.col_iter().enumerate() {
            scatter(column.iter().copied(), nodes, means.col_as_slice_mut(j));
        }
    }
}

impl std::fmt::Debug for Posterior<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Posterior")
            .field("prior", self.prior)
            .field("observed", &self.observed.len())
            .finish_non_exhaustive()
    }
}
