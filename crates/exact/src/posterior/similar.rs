//! A Matérn kernel like another one, whose sparse factor preconditions conjugate gradients.

use crate::posterior::kernel::{
    Factoring, SPARSE_TOLERANCE, product_seconds, products, spectral_bound,
};
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel, Shape};

/// Smoother stand-ins save few more iterations, and have far more fill.
const SMOOTHNESS: f64 = 2.0;
/// Below this many labels within a lengthscale's square, Jacobi's preconditioner needs under ten
/// iterations.
const LEAST_CROWDING: f64 = 0.5;
/// A factor of the stand-in with its inversion may take as long as this many products with the
/// kernel, of which even the leanest variances take a few hundred.
const SETUP_PRODUCTS: f64 = 30.0;

/// The stand-in for `kernel` on `nodes` and its symbolic step, if it should save time when a share
/// `labelled` of the nodes has labels. A solve with its factor may cost one product with the kernel.
pub(super) fn similar(
    graph: &Graph,
    kernel: &Kernel,
    nodes: &[u32],
    (labelled, memory): (f64, f64),
    lanes: usize,
) -> Option<(Kernel, Factoring)> {
    // Each of these falls as 1 − ℓ² λ/2 at first.
    let lengthscale = match kernel.shape() {
        Shape::RandomWalk { p, a } => (2.0 * f64::from(p) / a).sqrt(),
        Shape::Diffusion { lengthscale } | Shape::Matern { lengthscale, .. } => lengthscale,
        _ => return None,
    };
    if nodes.is_empty() || labelled * lengthscale * lengthscale < LEAST_CROWDING {
        return None;
    }
    let similar = Kernel::matern(SMOOTHNESS, lengthscale)
        .and_then(|similar| similar.with_laplacian(kernel.laplacian()))
        .ok()?;
    let similar = similar
        .with_normalisation(kernel.normalisation())
        .with_isolated_laplacian(kernel.isolated_laplacian());
    let strength = nodes
        .iter()
        .map(|&node| graph.strength(node as usize))
        .fold(0.0, f64::max);
    let entries: usize = nodes
        .iter()
        .map(|&node| 1 + graph.degree(node as usize))
        .sum();
    let products = products(
        kernel.shape(),
        spectral_bound(kernel, strength),
        SPARSE_TOLERANCE,
    )?;
    let product = products * product_seconds(entries as f64, lanes);
    let limit = Cost {
        seconds: SETUP_PRODUCTS * product,
        bytes: 0.5 * memory,
    };
    let factoring = Factoring::new(graph, &similar, nodes, limit).ok()?;
    // A solve passes over the factor twice.
    let solve = product_seconds(2.0 * factoring.structure.entries(), lanes);
    (solve <= product).then_some((similar, factoring))
}
