//! A Matérn kernel like another one, whose sparse factor preconditions conjugate gradients, and the
//! iterations that those take with and without it.

use super::kernel::{BLOCK, Factoring, Markov, lengthscale, product_seconds};
use crate::ExactError;
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel, Shape};

/// Smoother stand-ins save few more iterations, and have far more fill.
const SMOOTHNESS: f64 = 2.0;
/// Below this many labels within a lengthscale's square, Jacobi's preconditioner needs under ten
/// iterations.
const LEAST_CROWDING: f64 = 0.5;
/// The iterations at the condition number 1, and for each unit of its root under Jacobi's
/// preconditioner. They give 260 on a 3-regular graph at p = 10, ν = 1 and σ² = 0.01, where 180 are
/// measured.
const LEAST_ITERATIONS: f64 = 10.0;
const JACOBI_ITERATIONS: f64 = 25.0;

/// A kernel with labels at a share of the nodes, each with this noise.
#[derive(Clone, Copy)]
pub(super) struct Conditioning<'a> {
    pub kernel: &'a Kernel,
    /// The largest sum of edge weights at a node.
    pub strength: f64,
    pub labelled: f64,
    pub noise: f64,
}

impl Conditioning<'_> {
    /// About the largest eigenvalue of C among the labels, if the graph is like a sheet.
    fn crowding(self, shape: Shape) -> f64 {
        self.labelled * (0.1 * lengthscale(shape).powi(2)).max(1.0)
    }

    /// The iterations with Jacobi's preconditioner. They grow as the root of the condition number,
    /// once labels are close enough to interact.
    pub fn iterations(self) -> f64 {
        let crowding = self.crowding(self.kernel.shape());
        LEAST_ITERATIONS + JACOBI_ITERATIONS * (crowding * crowding.min(1.0) / self.noise).sqrt()
    }

    /// The stand-in, and the iterations that it would leave, if those are fewer. The two kernels
    /// differ most in their tails, which matter as far as they stand above the noise.
    pub fn stand_in(self) -> Option<(Kernel, f64)> {
        let (kernel, range) = (self.kernel, lengthscale(self.kernel.shape()));
        if self.labelled * range * range < LEAST_CROWDING {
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
        let mut similar = with_range(range)?;
        if let Err(ExactError::RangeTooLong { supported, .. }) =
            Markov::new(&similar, self.strength)
        {
            similar = with_range(supported)?;
        }
        let power = |shape: Shape, lambda| self.crowding(shape) * shape.at(lambda) + self.noise;
        let lambdas =
            std::iter::successors(Some(kernel.laplacian_diagonal(self.strength)), |lambda| {
                Some(0.5 * lambda)
            });
        let lambdas = lambdas
            .take_while(|lambda| lambda * range * range > 1.0)
            .chain([0.0]);
        let ratios =
            lambdas.map(|lambda| power(kernel.shape(), lambda) / power(similar.shape(), lambda));
        let (least, most) = ratios.fold((f64::INFINITY, 0.0), |(least, most), ratio| {
            (ratio.min(least), ratio.max(most))
        });
        let iterations = LEAST_ITERATIONS * (most / least).sqrt();
        (iterations < self.iterations()).then_some((similar, iterations))
    }

    /// The stand-in on `nodes` and its symbolic step, if it should save time. `product` is the time of
    /// the kernel on one block of vectors, and the memory that is left. The factor may take as long
    /// as it saves on one block, since variances take several.
    pub fn preconditioner(
        self,
        graph: &Graph,
        nodes: &[u32],
        product: Cost,
    ) -> Option<(Kernel, Factoring)> {
        let (similar, iterations) = self.stand_in()?;
        let saved = Cost {
            seconds: (self.iterations() - iterations) * product.seconds,
            ..product
        };
        let factoring = Factoring::new(graph, &similar, nodes, saved).ok()?;
        // A solve passes over the factor twice.
        let solve = product_seconds(2.0 * factoring.structure.entries(), BLOCK);
        (iterations * solve <= saved.seconds).then_some((similar, factoring))
    }
}
