//! The prior and posterior variance of every node, from the number of examples at each.

use super::checks::{check_size, open_candidates};
use super::suggest::Suggestion;
use crate::ExactError;
use crate::posterior::choice::Request;
use crate::posterior::domain::Domain;
use crate::posterior::variances::Variances;
use crate::posterior::workload::Workload;
use gpcurves_model::{Kernel, Noise};
use rand::Rng;

impl Domain<'_> {
    /// The diagonals of C and of Σ = (I + C W)⁻¹ C, where W = diag(`counts`)/σ².
    ///
    /// They are exact wherever that takes up to about half a minute. Otherwise they are sampled, to the
    /// relative standard error `precision`. The result does not depend on the number of threads.
    ///
    /// # Errors
    /// If there is not one count for each node, the precision is outside 0.001 to 0.5, the solver
    /// cannot handle the kernel or fit in memory, or σ² is lost in the rounding of the kernel.
    pub fn variances(
        &self,
        kernel: &Kernel,
        counts: &[u32],
        noise: Noise,
        precision: f64,
        rng: &mut dyn Rng,
    ) -> Result<Variances, ExactError> {
        Ok(self
            .variances_and_suggestions(kernel, counts, noise, precision, (0, None), rng)?
            .0)
    }

    /// The [`variances`](Self::variances), and then `count` [suggestions](crate::Posterior::suggest)
    /// among the `candidates`, if those are given. The error is still the mean over all nodes.
    ///
    /// # Errors
    /// As for those two.
    pub fn variances_and_suggestions(
        &self,
        kernel: &Kernel,
        counts: &[u32],
        noise: Noise,
        precision: f64,
        (count, candidates): (usize, Option<&[usize]>),
        rng: &mut dyn Rng,
    ) -> Result<(Variances, Vec<Suggestion>), ExactError> {
        check_size(self.graph, "counts", counts.len())?;
        open_candidates(counts, candidates)?;
        let labelled = Vec::from_iter((0..counts.len()).filter(|&node| counts[node] > 0));
        let least_noise = noise.get() / f64::from(counts.iter().fold(1, |most, &n| n.max(most)));
        let workload = Workload {
            holds_two_factors: count > 0,
            ..Workload::variances(counts.len(), least_noise, precision)
        };
        let request = Request {
            nodes: Some(&labelled),
            ..Request::any_labels(kernel, &workload)
        };
        let prior = self.lean_prior(&request, rng)?;
        let posterior = prior.given(counts, noise)?;
        let start = posterior.variances(precision, rng)?;
        let chosen = posterior.suggest(count, candidates, noise.get(), &start, rng)?;
        Ok((start, chosen))
    }
}
