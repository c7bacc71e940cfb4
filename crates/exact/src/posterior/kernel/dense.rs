//! The kernel of one component as a dense matrix, before normalisation.

use super::filter::{DENSE_TOLERANCE, Filter, Scratch};
use super::laplacian::Laplacian;
use super::{Lanes, product_seconds};
use crate::ExactError;
use faer::{Mat, Side};
use gpcurves_model::Shape;
use std::ops::RangeInclusive;

/// Columns computed in one pass.
const WIDTH: usize = 16;
/// At these sizes twice as many are faster: they fill their lanes, and still stay in the cache.
const WIDER: RangeInclusive<usize> = 100..=1000;
/// Up to this size, finding an expansion takes longer than diagonalising.
const TINY: usize = 24;

/// The shape of L, by a polynomial or by diagonalising, whichever is cheaper.
pub(crate) fn dense(matrix: &Laplacian, shape: Shape) -> Result<Mat<f64>, ExactError> {
    let nodes = matrix.nodes();
    let filter = if nodes > TINY || matches!(shape, Shape::RandomWalk { p: ..=32, .. }) {
        Filter::new(shape, matrix.bound, DENSE_TOLERANCE)
    } else {
        None
    };
    let cheaper = |filter: &Filter| {
        filter_seconds(nodes as f64, matrix.entries(), filter.products())
            < eigen_seconds(nodes as f64)
    };
    match filter.filter(cheaper) {
        Some(filter) if WIDER.contains(&nodes) => Ok(by_filter::<{ 2 * WIDTH }>(matrix, &filter)),
        Some(filter) => Ok(by_filter::<WIDTH>(matrix, &filter)),
        None => by_eigenvectors(matrix, shape),
    }
}

fn filter_seconds(nodes: f64, entries: f64, products: f64) -> f64 {
    (nodes / WIDTH as f64).ceil() * products * product_seconds(entries, WIDTH)
}

fn eigen_seconds(nodes: f64) -> f64 {
    1e-5 + 4e-8 * nodes.powi(2) + 2e-10 * nodes.powi(3)
}

/// The rough time to build a dense kernel whose polynomial, if it has one, takes `products`.
pub(crate) fn dense_seconds(nodes: f64, entries: f64, products: Option<f64>) -> f64 {
    let filter = products.map_or(f64::INFINITY, |count| filter_seconds(nodes, entries, count));
    filter.min(eigen_seconds(nodes)) + 3e-9 * nodes.powi(2)
}

fn by_filter<const W: usize>(matrix: &Laplacian, filter: &Filter) -> Mat<f64> {
    let nodes = matrix.nodes();
    let mut kernel = Mat::zeros(nodes, nodes);
    let (mut block, mut scratch) = (Lanes::<W>::zeros(nodes), Scratch::new(nodes));
    for first in (0..nodes).step_by(W) {
        let width = W.min(nodes - first);
        block.fill([0.0; W]);
        (0..width).for_each(|lane| block[first + lane][lane] = 1.0);
        filter.apply(matrix, &mut block, &mut scratch);
        // By symmetry, a row of the block is also a run of entries in one column.
        for (i, row) in block.iter().enumerate() {
            kernel.col_as_slice_mut(i)[first..first + width].copy_from_slice(&row[..width]);
        }
    }
    kernel
}

fn by_eigenvectors(matrix: &Laplacian, shape: Shape) -> Result<Mat<f64>, ExactError> {
    let nodes = matrix.nodes();
    let mut full = Mat::zeros(nodes, nodes);
    for i in 0..nodes {
        full[(i, i)] = matrix.diagonal[i];
        matrix.row(i).for_each(|(j, value)| full[(j, i)] = value);
    }
    let eigen = full.self_adjoint_eigen(Side::Lower).map_err(|_| {
        ExactError::Numerics("the eigenvalues of the Laplacian did not converge".into())
    })?;
    let values = eigen.S().column_vector();
    for k in 0..nodes {
        // The smallest eigenvalue is exactly 0, and a steep shape would magnify its rounding.
        let lambda = if k == 0 { 0.0 } else { values[k].max(0.0) };
        let root = (0.5 * shape.ln_at(lambda)).exp();
        for (entry, u) in full
            .col_as_slice_mut(k)
            .iter_mut()
            .zip(eigen.U().col(k).iter())
        {
            *entry = u * root;
        }
    }
    Ok(&full * full.transpose())
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpcurves_graphs::Graph;
    use gpcurves_model::{Kernel, Laplacian::Combinatorial};

    #[test]
    fn polynomials_equal_diagonalisation() {
        let ring = (0..40).map(|i| (i, (i + 1) % 40, 1.0 + f64::from(i % 3)));
        let edges: Vec<_> = ring
            .chain((2..30).step_by(3).map(|i| (0, i, 0.5)))
            .collect();
        let graph = Graph::from_weighted_edges(40, &edges).unwrap();
        let nodes: Vec<u32> = (0..40).collect();
        for kernel in [
            Kernel::random_walk(7, 2.5),
            Kernel::random_walk(1101, 2.0),
            Kernel::diffusion(300.0),
            Kernel::matern(0.5, 6.0),
            Kernel::matern(200.0, 2.0).and_then(|k| k.with_laplacian(Combinatorial)),
        ] {
            let kernel = kernel.unwrap();
            let matrix = Laplacian::new(&graph, &kernel, &nodes, &nodes);
            let filter = Filter::new(kernel.shape(), matrix.bound, DENSE_TOLERANCE).unwrap();
            let gap = by_filter::<WIDTH>(&matrix, &filter)
                - by_eigenvectors(&matrix, kernel.shape()).unwrap();
            assert!(gap.norm_max() < 1e-11, "{kernel}: {}", gap.norm_max());
        }
    }
}
