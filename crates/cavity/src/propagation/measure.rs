//! The observable of one data set, from the fixed point of its messages.

use super::data_sets::DataSet;
use super::network::Network;
use super::sweep::Solution;
use crate::equations::Equations;
use crate::examples::{Counts, NoiseGroup};
use crate::update::{Levels, Marginal};
use gpcurves_model::Observable;

/// What is known of a data set's examples beyond their counts.
pub(super) struct Expected {
    /// The law of the target's count at a node, if it is independent of every other count. A node's
    /// loss is then averaged over its own count.
    pub own: Option<Counts>,
    /// The mean number of examples per node.
    pub nu: f64,
}

impl Network {
    /// The weighted sum of the nodes' losses, at each noise level.
    pub fn measure(
        &self,
        equations: &Equations,
        DataSet {
            counts,
            weights,
            laws,
        }: &DataSet,
        solution: &Solution,
        expected: &Expected,
        noises: &NoiseGroup,
    ) -> Levels {
        let (observable, width) = (equations.observable, noises.width);
        let (mut values, mut losses) = (Levels::default(), Vec::new());
        match (observable, laws, &expected.own) {
            (Observable::Evidence, ..) => {
                return self.evidence(equations, counts, solution, expected, noises);
            }
            (_, Some(laws), _) => {
                losses.extend(solution.marginals.iter().enumerate().map(|(k, &node)| {
                    let loss = |count| noises.loss(observable, k % width, node, count);
                    laws.part(k / width, counts[k / width], loss)
                }))
            }
            (.., Some(law)) => noises.average(observable, law, &solution.marginals, &mut losses),
            (.., None) => losses.extend(
                (solution.marginals.iter().enumerate())
                    .map(|(k, &node)| noises.loss(observable, k % width, node, counts[k / width])),
            ),
        }
        for (level, value) in values.iter_mut().enumerate().take(noises.levels) {
            let own = losses.iter().skip(level).step_by(width);
            *value = own.zip(weights).map(|(loss, w)| loss * w).sum();
        }
        values
    }

    /// The evidence per node, from ln det(I + C W).
    fn evidence(
        &self,
        equations: &Equations,
        counts: &[u32],
        solution: &Solution,
        expected: &Expected,
        noises: &NoiseGroup,
    ) -> Levels {
        let (without_data, nodes) = (self.bethe_without_data(equations), self.priors.len());
        let mut values = Levels::default();
        for (level, value) in values.iter_mut().enumerate().take(noises.levels) {
            let mut ln_det = solution.bethe[level] - without_data;
            // A node's own n examples add ln(1 + n v/σ²), which gives way to its mean over n.
            if let Some(law) = &expected.own {
                let marginals = solution.marginals.iter().skip(level).step_by(noises.width);
                for (marginal, &count) in marginals.zip(counts) {
                    let added = |n| (noises.data(n, 1.0)[level] * marginal.variance).ln_1p();
                    ln_det += law.mean_of(added) - added(count);
                }
            }
            // Each label costs ln(2πe σ²)/2 even where the function is known.
            let known = noises.loss(Observable::Evidence, level, Marginal::default(), 0);
            *value = expected.nu * known + 0.5 * ln_det / nodes as f64;
        }
        values
    }
}
