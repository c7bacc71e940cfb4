//! The covariance of several tasks, on one graph or on a graph for each.

use super::dense::dense;
use super::laplacian::Laplacian;
use super::partition::Partition;
use crate::ExactError;
use faer::{Mat, Side};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Normalisation, Shape};

/// On each block of `parts`, the kernel's symmetric square root, with its rows scaled so that the
/// root times its transpose is the normalised covariance. The blocks must hold every node.
pub(crate) fn roots(
    graph: &Graph,
    kernel: &Kernel,
    parts: &Partition,
) -> Result<Vec<Mat<f64>>, ExactError> {
    kernel.check_strength(graph.greatest_strength())?;
    // Without edges the two normalisations coincide, and the local one cannot underflow.
    let is_local = kernel.normalisation() == Normalisation::Local || graph.edge_count() == 0;
    let isolated = kernel.shape().at(kernel.laplacian_diagonal(0.0)).sqrt();
    let (mut roots, mut trace) = (Vec::new(), 0.0);
    for nodes in &parts.blocks {
        let mut root = root(
            &Laplacian::new(graph, kernel, nodes, &parts.position),
            kernel.shape(),
        )?;
        for (mut row, &node) in root.row_iter_mut().zip(nodes) {
            row *= match graph.degree(node as usize) {
                _ if is_local => row.norm_l2().recip(),
                0 => isolated,
                _ => 1.0,
            };
        }
        trace += root.squared_norm_l2();
        roots.push(root);
    }
    let scale = (graph.node_count() as f64 / trace).sqrt();
    roots.iter_mut().for_each(|root| *root *= scale);
    Ok(roots)
}

/// The square root of `shape` is the same shape of half the range, except for an odd walk.
fn root(matrix: &Laplacian, shape: Shape) -> Result<Mat<f64>, ExactError> {
    let half = match shape {
        Shape::RandomWalk { p, a } if p % 2 == 0 => Shape::RandomWalk { p: p / 2, a },
        Shape::Diffusion { lengthscale } => Shape::Diffusion {
            lengthscale: lengthscale / 2f64.sqrt(),
        },
        Shape::Matern {
            smoothness,
            lengthscale,
        } => Shape::Matern {
            smoothness: smoothness / 2.0,
            lengthscale: lengthscale / 2f64.sqrt(),
        },
        _ => {
            let failed =
                |_| ExactError::Numerics("the kernel's eigenvalues did not converge".into());
            let eigen = dense(matrix, shape)?
                .self_adjoint_eigen(Side::Lower)
                .map_err(failed)?;
            let entry = |i, k| eigen.U()[(i, k)] * eigen.S()[k].max(0.0).sqrt();
            return Ok(Mat::from_fn(matrix.nodes(), matrix.nodes(), entry) * eigen.U().transpose());
        }
    };
    dense(matrix, half)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpcurves_model::Laplacian::Combinatorial;

    #[test]
    fn a_root_is_symmetric_before_scaling_and_squares_to_the_covariance() {
        let edges: Vec<_> = (0..28).flat_map(|i| [(i, i + 1), (i / 3, i + 2)]).collect();
        let graph = Graph::from_edges(31, &edges).unwrap();
        let parts = Partition::new(vec![(0..31).collect()], 31);
        for kernel in [
            Kernel::random_walk(4, 2.0),
            Kernel::random_walk(3, 2.0),
            Kernel::diffusion(2.0).map(|k| k.with_normalisation(Normalisation::Local)),
            Kernel::matern(1.5, 2.0).and_then(|k| k.with_laplacian(Combinatorial)),
        ] {
            let kernel = kernel.unwrap();
            let root = &roots(&graph, &kernel, &parts).unwrap()[0];
            let gap = root * root.transpose() - crate::covariance(&graph, &kernel).unwrap();
            assert!(gap.norm_max() < 1e-10, "{kernel}");
            let is_local = kernel.normalisation() == Normalisation::Local;
            assert!(is_local || (root - root.transpose()).norm_max() < 1e-10);
        }
    }
}
