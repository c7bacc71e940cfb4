//! Each node's error without its own examples, from one Cholesky factor.

mod panels;

use super::Level;
use super::columns::Columns;
use crate::ExactError;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::traits::RealField;
use faer::{Accum, Mat, MatMut, Par};
use gpcurves_model::Observable;

/// A variance below this fraction of the prior variance has at most two digits left.
pub(crate) const ROUNDING: f64 = 100.0 * f64::EPSILON;
/// A prior on this many nodes takes 8 MB, and stays in the cache. A line of that holds 8 entries.
const CACHED_NODES: usize = 1000;
const LINE_ENTRIES: usize = 8;
/// [`panels`] reads the whole factor for each panel, so it is the faster only while that is in the cache.
const MOST_IN_PANELS: usize = 1000;

/// The function to be learnt, on one component.
pub(crate) enum TrueFunction<'a> {
    /// A draw from the student's prior.
    Student,
    /// A draw with this covariance.
    Covariance(&'a Mat<f64>),
    /// These values.
    Values(Vec<f64>),
}

/// What is known about a node from the examples at all other nodes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HeldOut {
    /// The student's variance v.
    pub variance: f64,
    /// The student's true mean squared error b.
    pub error: f64,
}

impl HeldOut {
    /// The error with n examples of its own: (b + n σ*² v²/σ⁴) / (1 + n v/σ²)².
    #[inline]
    pub fn squared_error(self, n: f64, level: Level) -> f64 {
        let gain = self.variance / level.assumed;
        (self.error + n * level.actual * gain * gain) / (1.0 + n * gain).powi(2)
    }

    /// That error or, for another observable, the log loss of a further label or the evidence of those n.
    #[inline]
    pub fn with_examples(self, n: f64, level: Level) -> f64 {
        let (gain, error) = (self.variance / level.assumed, self.squared_error(n, level));
        let loss =
            |variance, error| (level.observable).loss(variance, error, level.assumed, level.actual);
        match level.observable {
            Observable::Evidence => n * loss(0.0, 0.0) + 0.5 * (n * gain).ln_1p(),
            _ => loss(self.variance / (1.0 + n * gain), error),
        }
    }
}

/// L with L Lᵀ = K = C_oo + diag(σ²/n), over the observed nodes o.
pub(crate) struct Factor<T = f64> {
    observed: Vec<usize>,
    lower: Mat<T>,
}

/// The numbers that a factor may be computed in.
pub(crate) trait Real: RealField + Copy + Into<f64> {
    fn round(value: f64) -> Self;
}

impl Real for f64 {
    fn round(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    fn round(value: f64) -> Self {
        value as f32
    }
}

impl<T: Real> Factor<T> {
    /// For these nodes in their own order, each with its `noise`. `floor` is added to every entry of
    /// the prior. It is `None` if the noise is lost in rounding.
    pub fn in_order(
        prior: &Mat<f64>,
        floor: f64,
        observed: Vec<usize>,
        noise: impl Fn(usize) -> f64,
    ) -> Option<Self> {
        gpcurves_model::context::check();
        let mut lower = Mat::zeros(observed.len(), observed.len());
        // Where most cache lines of a column are needed, reading it in sequence first is faster.
        let mut staged = Vec::new();
        for (k, &node) in observed.iter().enumerate() {
            let (mut from, rest) = (prior.col_as_slice(node), &observed[k..]);
            if from.len() > CACHED_NODES && rest.len() * LINE_ENTRIES > from.len() {
                from.clone_into(&mut staged);
                from = &staged;
            }
            let to = &mut lower.col_as_slice_mut(k)[k..];
            to.iter_mut()
                .zip(rest)
                .for_each(|(entry, &i)| *entry = T::round(from[i] + floor));
            to[0] = T::round(from[node] + floor + noise(node));
        }
        let scratch = cholesky_in_place_scratch::<T>(observed.len(), Par::Seq, Default::default());
        let mut buffer = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut buffer);
        // The default regularisation is none.
        cholesky_in_place(
            lower.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .ok()?;
        Some(Self { observed, lower })
    }

    /// X_·o L⁻ᵀ, where `rows` is X and has a column for each node.
    pub fn whiten_rows(&self, rows: &Mat<f64>) -> Mat<f64> {
        let mut part = Mat::zeros(rows.nrows(), self.observed.len());
        for (k, &node) in self.observed.iter().enumerate() {
            let entries = part
                .col_as_slice_mut(k)
                .iter_mut()
                .zip(rows.col_as_slice(node));
            entries.for_each(|(to, &from)| *to = T::round(from));
        }
        solve_lower_triangular_in_place(
            self.lower.as_ref(),
            part.as_mut().transpose_mut(),
            Par::Seq,
        );
        Mat::from_fn(part.nrows(), part.ncols(), |i, k| part[(i, k)].into())
    }
}

impl Factor {
    pub fn new(prior: &Mat<f64>, counts: &[u32], noise: f64) -> Result<Self, ExactError> {
        let observed: Vec<usize> = (0..counts.len()).filter(|&i| counts[i] > 0).collect();
        Self::in_order(prior, 0.0, observed, |node| noise / f64::from(counts[node]))
            .ok_or_else(|| too_small(prior, counts, noise))
    }

    /// L⁻¹ C_oj for each node j of `columns`.
    pub fn whiten(&self, prior: &Mat<f64>, columns: &[usize]) -> Mat<f64> {
        let mut cross = submatrix(prior, &self.observed, columns);
        solve_lower_triangular_in_place(self.lower.as_ref(), cross.as_mut(), Par::Seq);
        cross
    }

    /// L⁻¹, and the whitened column of every empty node.
    pub fn columns(&self, prior: &Mat<f64>) -> Columns {
        let is_empty = |node: &usize| self.observed.binary_search(node).is_err();
        let empty: Vec<usize> = (0..prior.nrows()).filter(is_empty).collect();
        let (inverse, whitened) = (self.inverse(), self.whiten(prior, &empty));
        let mut squared_norms = vec![0.0; prior.nrows()];
        let columns = inverse.col_iter().chain(whitened.col_iter());
        for (&node, column) in self.observed.iter().chain(&empty).zip(columns) {
            squared_norms[node] = column.squared_norm_l2();
        }
        Columns {
            observed: self.observed.clone(),
            empty,
            squared_norms,
            inverse,
            whitened,
        }
    }

    /// Turns the prior into the posterior covariance, C − C_·o K⁻¹ C_o·.
    pub fn posterior(&self, mut prior: Mat<f64>) -> Mat<f64> {
        let whitened = self.whiten(&prior, &(0..prior.ncols()).collect::<Vec<_>>());
        faer::linalg::matmul::matmul(
            &mut prior,
            Accum::Add,
            whitened.transpose(),
            &whitened,
            -1.0,
            Par::Seq,
        );
        prior
    }

    /// The observed nodes, in the order of the factor.
    pub fn observed(&self) -> &[usize] {
        &self.observed
    }

    /// ln det K.
    pub fn ln_det(&self) -> f64 {
        let pivots = self.lower.diagonal().column_vector().iter();
        2.0 * pivots.map(|pivot| pivot.ln()).sum::<f64>()
    }

    /// Replaces y by K⁻¹ y.
    pub fn solve(&self, mut y: MatMut<'_, f64>) {
        solve_lower_triangular_in_place(self.lower.as_ref(), y.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(self.lower.transpose(), y, Par::Seq);
    }

    /// The diagonal of K⁻¹.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let inverse = self.inverse();
        inverse
            .col_iter()
            .map(|column| column.squared_norm_l2())
            .collect()
    }

    fn inverse(&self) -> Mat<f64> {
        let mut inverse = Mat::zeros(self.observed.len(), self.observed.len());
        invert_lower_triangular(inverse.as_mut(), self.lower.as_ref(), Par::Seq);
        inverse
    }
}

/// The error for a noise that is lost in the rounding of `prior`.
pub(crate) fn too_small(prior: &Mat<f64>, counts: &[u32], noise: f64) -> ExactError {
    let worst = (0..counts.len())
        .map(|i| prior[(i, i)] * f64::from(counts[i]))
        .fold(0.0, f64::max);
    let supported = 10f64.powf((100.0 * ROUNDING * worst).max(10.0 * noise).log10().ceil());
    ExactError::NoiseTooSmall { noise, supported }
}

fn submatrix(matrix: &Mat<f64>, rows: &[usize], columns: &[usize]) -> Mat<f64> {
    let mut part = Mat::zeros(rows.len(), columns.len());
    for (k, &column) in columns.iter().enumerate() {
        let from = matrix.col_as_slice(column);
        part.col_as_slice_mut(k)
            .iter_mut()
            .zip(rows)
            .for_each(|(entry, &i)| *entry = from[i]);
    }
    part
}

/// v = C_ii − |L⁻¹ C_oi|² at an unobserved node, and 1/(K⁻¹)_ii − σ²/n_i at an observed one.
pub(crate) fn held_out(
    prior: &Mat<f64>,
    source: &TrueFunction,
    counts: &[u32],
    level: Level,
) -> Result<Vec<HeldOut>, ExactError> {
    let columns = Columns::new(prior, counts, level.assumed, !source.is_matched(level))?;
    columns.held_out(prior, source, counts, level)
}

impl TrueFunction<'_> {
    /// Whether the student's variances are its errors.
    fn is_matched(&self, level: Level) -> bool {
        matches!(self, Self::Student) && level.actual == level.assumed
    }
}

impl Columns {
    /// Unless they are to be kept, only the squared norms of the vectors are stored.
    pub fn new(
        prior: &Mat<f64>,
        counts: &[u32],
        noise: f64,
        keep: bool,
    ) -> Result<Self, ExactError> {
        let (observed, empty): (Vec<_>, Vec<_>) = (0..counts.len()).partition(|&i| counts[i] > 0);
        if observed.len() > MOST_IN_PANELS {
            return Ok(Factor::new(prior, counts, noise)?.columns(prior));
        }
        gpcurves_model::context::check();
        let zeros = |nodes: &[usize]| match keep {
            true => Mat::zeros(observed.len(), nodes.len()),
            false => Mat::new(),
        };
        let (mut inverse, mut whitened) = (zeros(&observed), zeros(&empty));
        let mut squared_norms = vec![0.0; counts.len()];
        let noises = Vec::from_iter(observed.iter().map(|&i| noise / f64::from(counts[i])));
        panels::whiten_all(prior, (&observed, &noises), &empty, &mut |vector| {
            let (nodes, kept) = match vector.is_observed {
                true => (&observed, &mut inverse),
                false => (&empty, &mut whitened),
            };
            squared_norms[nodes[vector.place]] = vector.squared_norm;
            if keep {
                vector.copy_to(kept.col_as_slice_mut(vector.place));
            }
        })
        .ok_or_else(|| too_small(prior, counts, noise))?;
        Ok(Self {
            observed,
            empty,
            squared_norms,
            inverse,
            whitened,
        })
    }

    /// As [`held_out`]. A mismatched student needs the vectors to have been kept.
    pub fn held_out(
        &self,
        prior: &Mat<f64>,
        source: &TrueFunction,
        counts: &[u32],
        level: Level,
    ) -> Result<Vec<HeldOut>, ExactError> {
        let mut nodes = vec![HeldOut::default(); counts.len()];
        for &i in &self.observed {
            let pivot = self.squared_norms[i].recip();
            if pivot.is_nan() || pivot < ROUNDING * prior[(i, i)] {
                return Err(too_small(prior, counts, level.assumed));
            }
            nodes[i].variance = pivot - level.assumed / f64::from(counts[i]);
        }
        for &i in &self.empty {
            nodes[i].variance = prior[(i, i)] - self.squared_norms[i];
        }
        for (i, node) in nodes.iter_mut().enumerate() {
            node.variance = node.variance.min(prior[(i, i)]).max(0.0);
            node.error = node.variance;
        }
        if source.is_matched(level) {
            return Ok(nodes);
        }

        let weights = weights(&self.observed, &self.empty, &self.inverse, &self.whitened);
        let signal = match source {
            TrueFunction::Student => random_error(prior, &self.observed, &weights),
            TrueFunction::Covariance(truth) => random_error(truth, &self.observed, &weights),
            TrueFunction::Values(values) => fixed_error(values, &self.observed, &weights),
        };
        for (i, node) in nodes.iter_mut().enumerate() {
            let terms = weights.col_as_slice(i).iter().zip(&self.observed);
            let noise: f64 = terms.map(|(a, &j)| a * a / f64::from(counts[j])).sum();
            node.error = signal[i].max(0.0) + level.actual * noise;
        }
        Ok(nodes)
    }
}

/// Column i holds the weights a with which the other nodes' data predict node i.
fn weights(
    observed: &[usize],
    empty: &[usize],
    inverse: &Mat<f64>,
    whitened: &Mat<f64>,
) -> Mat<f64> {
    use BlockStructure::{Rectangular, TriangularLower, TriangularUpper};
    let solved = |right: &Mat<f64>, shape| {
        let mut out = Mat::zeros(observed.len(), right.ncols());
        let (left, upper) = (inverse.transpose(), TriangularUpper);
        matmul(
            &mut out,
            Rectangular,
            Accum::Replace,
            left,
            upper,
            right,
            shape,
            1.0,
            Par::Seq,
        );
        out
    };
    let mut weights = Mat::zeros(observed.len(), observed.len() + empty.len());
    let precision = solved(inverse, TriangularLower);
    for (k, &i) in observed.iter().enumerate() {
        let column = weights
            .col_as_slice_mut(i)
            .iter_mut()
            .zip(precision.col_as_slice(k));
        column.for_each(|(a, entry)| *a = -entry / precision[(k, k)]);
        weights[(k, i)] = 0.0;
    }
    let outside = solved(whitened, Rectangular);
    for (k, &i) in empty.iter().enumerate() {
        weights
            .col_as_slice_mut(i)
            .copy_from_slice(outside.col_as_slice(k));
    }
    weights
}

/// C*_ii − 2 aᵀ C*_oi + aᵀ C*_oo a.
fn random_error(truth: &Mat<f64>, observed: &[usize], weights: &Mat<f64>) -> Vec<f64> {
    let moved = submatrix(truth, observed, observed) * weights;
    let error = |i: usize| {
        let cross = truth.col_as_slice(i);
        let terms = weights
            .col_as_slice(i)
            .iter()
            .zip(moved.col_as_slice(i))
            .zip(observed);
        cross[i]
            + terms
                .map(|((a, moved), &j)| a * (moved - 2.0 * cross[j]))
                .sum::<f64>()
    };
    (0..truth.nrows()).map(error).collect()
}

/// (f_i − aᵀ f_o)².
fn fixed_error(values: &[f64], observed: &[usize], weights: &Mat<f64>) -> Vec<f64> {
    let error = |i: usize| {
        let terms = weights.col_as_slice(i).iter().zip(observed);
        (values[i] - terms.map(|(a, &j)| a * values[j]).sum::<f64>()).powi(2)
    };
    (0..values.len()).map(error).collect()
}

/// The rough time of [`held_out`] with `observed` nodes among `nodes`.
pub(crate) fn solve_seconds(nodes: f64, observed: f64, mismatched: bool) -> f64 {
    let matched = observed.powi(2) * (nodes - observed / 3.0);
    let flops = matched
        + if mismatched {
            3.0 * observed.powi(2) * nodes
        } else {
            0.0
        };
    5e-7 + 5e-8 * nodes + 1e-9 * nodes * observed + flops / 3.5e10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panels_equal_the_library_at_every_size_and_bandwidth() {
        for (size, range) in (1..60).flat_map(|size| [(size, 3.0), (size, 100.0)]) {
            let triangle = |i: usize, j: usize| (1.0 - i.abs_diff(j) as f64 / range).max(0.0);
            let prior = Mat::from_fn(size, size, triangle);
            for period in [1, 2, 3, 100] {
                let counts = Vec::from_iter((0..size as u32).map(|i| (i + 1) % period));
                let found = Columns::new(&prior, &counts, 0.01, true).unwrap();
                let twin = Factor::new(&prior, &counts, 0.01).unwrap().columns(&prior);
                assert!((&found.inverse - &twin.inverse).norm_max() < 1e-10);
                assert!((&found.whitened - &twin.whitened).norm_max() < 1e-10);
                for (a, b) in found.squared_norms.iter().zip(&twin.squared_norms) {
                    assert!((a - b).abs() < 1e-9);
                }
            }
        }
    }
}
