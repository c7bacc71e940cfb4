//! Stochastic Lanczos quadrature: a graph's spectral density from sparse products alone.

use crate::CavityError;
use faer::linalg::solvers::SelfAdjointEigen;
use faer::{Col, Mat, Side};
use gpcurves_graphs::Graph;
use gpcurves_model::Kernel;
use rand::{Rng, RngExt};

pub(super) const FAILED: CavityError =
    CavityError::Numerics("the eigenvalue solver did not converge");

/// A graph's Laplacian.
pub(super) struct Operator<'a> {
    graph: &'a Graph,
    diagonal: Vec<f64>,
    scales: Vec<f64>,
    /// A unit eigenvector that probes leave out, or all zeros.
    excluded: Vec<f64>,
    /// The nodes by degree. In this order the processor can predict where each row ends.
    rows: Vec<usize>,
}

impl<'a> Operator<'a> {
    /// If `without_giant`, the null vector of a giant component is left out of the spectrum.
    pub fn new(graph: &'a Graph, kernel: &Kernel, without_giant: bool) -> Self {
        let nodes = graph.node_count();
        let strengths = || (0..nodes).map(|node| graph.strength(node));
        let scales: Vec<f64> = strengths().map(|s| kernel.laplacian_scale(s)).collect();
        let mut excluded = vec![0.0; nodes];
        if without_giant
            && let Some(giant) = graph
                .components()
                .into_iter()
                .find(|c| c.len() > nodes / 10)
        {
            giant
                .iter()
                .for_each(|&node| excluded[node as usize] = scales[node as usize].recip());
            normalise(&mut excluded);
        }
        let mut rows: Vec<usize> = (0..nodes).collect();
        rows.sort_by_key(|&node| graph.degree(node));
        Self {
            graph,
            rows,
            diagonal: strengths().map(|s| kernel.laplacian_diagonal(s)).collect(),
            scales,
            excluded,
        }
    }

    /// A vector of random signs.
    pub fn probe(&self, rng: &mut dyn Rng) -> Vec<f64> {
        (self.diagonal.iter())
            .map(|_| if rng.random() { 1.0 } else { -1.0 })
            .collect()
    }

    /// The Gauss rule of `steps` points for the spectrum as `start` sees it. Its weights sum to 1.
    pub fn quadrature(&self, start: &[f64], steps: usize) -> Result<Vec<(f64, f64)>, CavityError> {
        let eigen = self.run(start, steps, &mut |_, _| ())?;
        Ok((0..eigen.U().ncols())
            .map(|k| (eigen.S()[k], eigen.U()[(0, k)].powi(2)))
            .collect())
    }

    /// A multiple of `function`(L) `start`. The Lanczos vectors are found twice, and never stored.
    pub fn apply(
        &self,
        function: &dyn Fn(f64) -> f64,
        start: &[f64],
        steps: usize,
    ) -> Result<Vec<f64>, CavityError> {
        let eigen = self.run(start, steps, &mut |_, _| ())?;
        let (vectors, mut sum) = (eigen.U(), vec![0.0; start.len()]);
        let gains = Col::from_fn(vectors.ncols(), |k| {
            function(eigen.S()[k]) * vectors[(0, k)]
        });
        let factors = vectors * gains;
        self.run(start, steps, &mut |step, vector| {
            (sum.iter_mut().zip(vector)).for_each(|(sum, x)| *sum += factors[step] * x)
        })?;
        Ok(sum)
    }

    /// Shows each Lanczos vector to `visit`, and diagonalises the Laplacian in their basis.
    fn run(
        &self,
        start: &[f64],
        steps: usize,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) -> Result<SelfAdjointEigen<f64>, CavityError> {
        let (nodes, mut current) = (start.len(), start.to_vec());
        self.exclude(&mut current);
        normalise(&mut current);
        let (mut previous, mut scaled) = (vec![0.0; nodes], vec![0.0; nodes]);
        let (mut alphas, mut betas) = (Vec::new(), vec![0.0]);
        for step in 0..steps {
            gpcurves_model::context::check();
            visit(step, &current);
            for ((out, x), scale) in scaled.iter_mut().zip(&current).zip(&self.scales) {
                *out = x * scale;
            }
            for &node in &self.rows {
                let out = &mut previous[node];
                let sum: f64 = self
                    .graph
                    .links(node)
                    .map(|(other, weight)| weight * scaled[other])
                    .sum();
                *out = self.diagonal[node] * current[node]
                    - self.scales[node] * sum
                    - betas[step] * *out;
            }
            let alpha = project_out(&mut previous, &current);
            self.exclude(&mut previous);
            let beta = normalise(&mut previous);
            alphas.push(alpha);
            if beta <= 1e-10 * (alpha.abs() + betas[step]) {
                break;
            }
            betas.push(beta);
            std::mem::swap(&mut previous, &mut current);
        }
        let tridiagonal = Mat::from_fn(alphas.len(), alphas.len(), |i, j| match i.checked_sub(j) {
            Some(0) => alphas[i],
            Some(1) => betas[i],
            _ => 0.0,
        });
        tridiagonal
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| FAILED)
    }

    fn exclude(&self, vector: &mut [f64]) {
        project_out(vector, &self.excluded);
    }
}

/// Removes the part of `vector` along a unit vector, and returns its length.
fn project_out(vector: &mut [f64], unit: &[f64]) -> f64 {
    let overlap = dot(vector, unit);
    vector
        .iter_mut()
        .zip(unit)
        .for_each(|(x, u)| *x -= overlap * u);
    overlap
}

/// Scales `vector` to length 1, and returns its former length.
fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    let factor = length.max(f64::MIN_POSITIVE).recip();
    vector.iter_mut().for_each(|x| *x *= factor);
    length
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    faer::RowRef::from_slice(a) * faer::ColRef::from_slice(b)
}
