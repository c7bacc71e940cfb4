//! The kernel of one component as a dense matrix, before normalisation.

use super::filter::{DENSE_TOLERANCE, Filter, Scratch};
use super::lanes::{BLOCK, Lanes};
use super::laplacian::Laplacian;
use super::laplacian::product_seconds;
use crate::ExactError;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, Par, Side};
use gpcurves_model::Shape;
use std::ops::RangeInclusive;

/// At these sizes blocks of twice the width are faster: they fill their lanes, and still stay in the cache.
const WIDER: RangeInclusive<usize> = 100..=1000;
/// Up to this size, finding an expansion takes longer than diagonalising.
const TINY: usize = 24;
/// Modes that the kernel damps below this share of the first are lost in rounding.
const NEGLIGIBLE: f64 = 1e-20;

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
        Some(filter) if WIDER.contains(&nodes) => Ok(by_filter::<{ 2 * BLOCK }>(matrix, &filter)),
        Some(filter) => Ok(by_filter::<BLOCK>(matrix, &filter)),
        None => by_eigenvectors(matrix, shape),
    }
}

fn filter_seconds(nodes: f64, entries: f64, products: f64) -> f64 {
    (nodes / BLOCK as f64).ceil() * products * product_seconds(entries, BLOCK)
}

/// The rough time of a [`Spectrum`].
pub(crate) fn eigen_seconds(nodes: f64) -> f64 {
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
    Ok(Spectrum::new(matrix)?.block(shape, &Vec::from_iter(0..matrix.nodes())))
}

/// The eigenvalues and eigenvectors of a Laplacian, which serve every shape.
pub(crate) struct Spectrum {
    /// In rising order.
    values: Vec<f64>,
    /// A row for each eigenvector, and a column for each node.
    vectors: Mat<f64>,
}

impl Spectrum {
    pub fn new(matrix: &Laplacian) -> Result<Self, ExactError> {
        let mut full = Mat::zeros(matrix.nodes(), matrix.nodes());
        for i in 0..matrix.nodes() {
            full[(i, i)] = matrix.diagonal[i];
            matrix.row(i).for_each(|(j, value)| full[(j, i)] = value);
        }
        let eigen = full.self_adjoint_eigen(Side::Lower).map_err(|_| {
            ExactError::Numerics("the eigenvalues of the Laplacian did not converge".into())
        })?;
        full.copy_from(eigen.U().transpose());
        let mut values = Vec::from_iter(eigen.S().column_vector().iter().map(|x| x.max(0.0)));
        // With any edge the smallest eigenvalue is exactly 0, and a steep shape would magnify its rounding.
        if matrix.entries() > matrix.nodes() as f64 {
            values[0] = 0.0;
        }
        Ok(Self {
            values,
            vectors: full,
        })
    }

    /// The shape of L among the nodes at `places`.
    pub fn block(&self, shape: Shape, places: &[usize]) -> Mat<f64> {
        use BlockStructure::{Rectangular, TriangularLower};
        let gains = self.values.iter().map(|&lambda| shape.ln_at(lambda).exp());
        let mut roots = Vec::from_iter(gains.map(f64::sqrt));
        let last = roots.iter().rposition(|root| root * root > NEGLIGIBLE);
        roots.truncate(last.unwrap_or(0) + 1);
        let entry = |k: usize, j: usize| roots[k] * self.vectors[(k, places[j])];
        let root = Mat::from_fn(roots.len(), places.len(), entry);
        let mut block = Mat::zeros(places.len(), places.len());
        let (left, replace) = (root.transpose(), Accum::Replace);
        matmul(
            &mut block,
            TriangularLower,
            replace,
            left,
            Rectangular,
            &root,
            Rectangular,
            1.0,
            Par::Seq,
        );
        mirror(&mut block);
        block
    }
}

/// Copies the lower triangle to the upper one.
pub(crate) fn mirror(matrix: &mut Mat<f64>) {
    for first in (0..matrix.ncols()).step_by(BLOCK) {
        for j in first..matrix.ncols() {
            (first..j.min(first + BLOCK)).for_each(|i| matrix[(i, j)] = matrix[(j, i)]);
        }
    }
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
            let gap = by_filter::<BLOCK>(&matrix, &filter)
                - by_eigenvectors(&matrix, kernel.shape()).unwrap();
            assert!(gap.norm_max() < 1e-11, "{kernel}: {}", gap.norm_max());
        }
    }
}
