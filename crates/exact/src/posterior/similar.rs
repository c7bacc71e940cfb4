//! A Matérn kernel like another one, whose sparse factor preconditions conjugate gradients.

use super::kernel::{BLOCK, Factoring, Markov, lengthscale, product_seconds};
use crate::ExactError;
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel};

/// Smoother stand-ins save few more iterations, and have far more fill.
const SMOOTHNESS: f64 = 2.0;
/// Below this many labels within a lengthscale's square, Jacobi's preconditioner needs under ten
/// iterations.
const LEAST_CROWDING: f64 = 0.5;
/// The stand-in leaves about ten iterations. Its solves in so many may take as long as all of Jacobi's.
const ITERATIONS: f64 = 25.0;

/// The stand-in for `kernel` on `nodes` and its symbolic step, if it should save time when a share
/// `labelled` of the nodes has labels. `solve` is the time for a block of vectors without it, and the
/// memory that is left. Its factor may take as long as that block, since variances take several.
pub(super) fn similar(
    graph: &Graph,
    kernel: &Kernel,
    nodes: &[u32],
    labelled: f64,
    solve: Cost,
) -> Option<(Kernel, Factoring)> {
    let range = lengthscale(kernel.shape());
    if labelled * range * range < LEAST_CROWDING {
        return None;
    }
    let with_range = |range| {
        let similar = Kernel::matern(SMOOTHNESS, range)
            .ok()?
            .with_laplacian(kernel.laplacian())
            .ok()?;
        Some(
            similar
                .with_normalisation(kernel.normalisation())
                .with_isolated_laplacian(kernel.isolated_laplacian()),
        )
    };
    let strength = nodes
        .iter()
        .map(|&node| graph.strength(node as usize))
        .fold(0.0, f64::max);
    let mut similar = with_range(range)?;
    if let Err(ExactError::RangeTooLong { supported, .. }) = Markov::new(&similar, strength) {
        similar = with_range(supported)?;
    }
    let factoring = Factoring::new(graph, &similar, nodes, solve).ok()?;
    // A solve passes over the factor twice.
    let seconds = product_seconds(2.0 * factoring.structure.entries(), BLOCK);
    (ITERATIONS * seconds <= solve.seconds).then_some((similar, factoring))
}
