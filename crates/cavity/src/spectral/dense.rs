//! The spectrum of a small graph, and the power that the true function has in each of its modes.

use super::lanczos::FAILED;
use crate::CavityError;
use faer::linalg::solvers::SelfAdjointEigen;
use faer::{Mat, Side};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Normalisation};

fn laplacian(graph: &Graph, kernel: &Kernel) -> Mat<f64> {
    let nodes = graph.node_count();
    let scale = |node| kernel.laplacian_scale(graph.strength(node));
    let mut laplacian = Mat::zeros(nodes, nodes);
    for node in 0..nodes {
        laplacian[(node, node)] = kernel.laplacian_diagonal(graph.strength(node));
    }
    for (i, j, weight) in graph.edges() {
        laplacian[(j, i)] = -scale(i) * weight * scale(j);
    }
    laplacian
}

fn modes(graph: &Graph, kernel: &Kernel) -> Result<SelfAdjointEigen<f64>, CavityError> {
    laplacian(graph, kernel)
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| FAILED)
}

/// The Laplacian's eigenvalues, each with the weight 1.
pub(super) fn eigenvalues(graph: &Graph, kernel: &Kernel) -> Result<Vec<(f64, f64)>, CavityError> {
    let values = laplacian(graph, kernel)
        .self_adjoint_eigenvalues(Side::Lower)
        .map_err(|_| FAILED)?;
    Ok(values.into_iter().map(|value| (value, 1.0)).collect())
}

/// R such that R Rᵀ is the normalised covariance.
pub(super) fn root(graph: &Graph, kernel: &Kernel) -> Result<Mat<f64>, CavityError> {
    let (modes, nodes) = (modes(graph, kernel)?, graph.node_count());
    let gains =
        Vec::from_iter((0..nodes).map(|k| 0.5 * kernel.shape().ln_at(modes.S()[k].max(0.0))));
    let top = gains.iter().copied().fold(f64::MIN, f64::max);
    let mut root = Mat::from_fn(nodes, nodes, |i, k| {
        modes.U()[(i, k)] * (gains[k] - top).exp()
    });
    let mean = root.norm_l2() / (nodes as f64).sqrt();
    for i in 0..nodes {
        let is_local = kernel.normalisation() == Normalisation::Local;
        if is_local && graph.degree(i) == 0 {
            // Its variance may be lost in rounding, but not its mode.
            root.row_mut(i).copy_from(modes.U().row(i));
        }
        let size = if is_local {
            root.row(i).norm_l2()
        } else {
            mean
        };
        root.row_mut(i).iter_mut().for_each(|entry| *entry /= size);
    }
    Ok(root)
}

/// Each eigenvalue of the Laplacian, with the mean square that a function of covariance
/// `root` `root`ᵀ has in its mode.
pub(super) fn powers(
    graph: &Graph,
    kernel: &Kernel,
    root: &Mat<f64>,
) -> Result<Vec<(f64, f64)>, CavityError> {
    let (modes, nodes) = (modes(graph, kernel)?, graph.node_count());
    let overlaps = root.transpose() * modes.U();
    let power = |k: usize| {
        (
            modes.S()[k],
            overlaps.col(k).squared_norm_l2() / nodes as f64,
        )
    };
    Ok((0..nodes).map(power).collect())
}
