//! The nodes whose labels would help most.

use super::factored_pool::FactoredPool;
use super::open_candidates;
use super::pool::{Candidate, DensePool, IterativePool};
use super::variances::{VarianceOptions, prior};
use crate::ExactError;
use crate::posterior::{Posterior, Variances};
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise};
use rand::Rng;

/// One step of [`suggest`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The node to label.
    pub node: usize,
    /// The mean posterior variance once this node and all earlier ones have one example each.
    pub error_after: f64,
    /// Its standard error. All steps share this error: the differences between them are exact.
    pub std_error: f64,
}

/// Chooses `k` unlabelled nodes greedily, or all of them if there are fewer.
///
/// An example at j lowers the summed variance by (Σ²)_jj/(Σ_jj + σ²). The dense and the sparse
/// solver take the node with the largest gain. The iterative solver estimates every gain to about
/// 20%, and takes the best of a shortlist whose gains it computes exactly.
///
/// # Errors
/// As for [`variances`](crate::variances), and if an iteration does not converge.
pub fn suggest(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    noise: Noise,
    k: usize,
    options: &VarianceOptions,
    rng: &mut dyn Rng,
) -> Result<Vec<Suggestion>, ExactError> {
    let found = variances_and_suggestions(graph, kernel, counts, noise, (k, None), options, rng)?;
    Ok(found.1)
}

/// [`variances`](crate::variances) and [`suggest`] from one prior. The `k` suggestions are among
/// the `candidates`, if those are given. The error is still the mean over all nodes.
///
/// # Errors
/// As for [`suggest`], and if a candidate is not a node.
pub fn variances_and_suggestions(
    graph: &Graph,
    kernel: &Kernel,
    counts: &[u32],
    noise: Noise,
    (k, candidates): (usize, Option<&[usize]>),
    options: &VarianceOptions,
    rng: &mut dyn Rng,
) -> Result<(Variances, Vec<Suggestion>), ExactError> {
    let prior = prior(graph, kernel, counts, options, rng)?;
    let open = open_candidates(counts, candidates)?;
    let posterior = prior.given(counts.to_vec(), noise)?;
    let start = posterior.variances(options.precision, rng)?;
    let chosen = match k {
        0 => Vec::new(),
        _ => choose(posterior, &start, &open, k, rng)?,
    };
    Ok((start, chosen))
}

/// The candidates outside the dense components.
enum LargePool<'a> {
    Empty,
    Factored(FactoredPool<'a>),
    Iterative(IterativePool<'a>),
}

impl LargePool<'_> {
    fn best(&mut self) -> Result<Option<Candidate>, ExactError> {
        match self {
            Self::Empty => Ok(None),
            Self::Factored(pool) => pool.best(),
            Self::Iterative(pool) => pool.best(),
        }
    }

    /// Labels the node that [`best`](Self::best) gave.
    fn label(&mut self) {
        match self {
            Self::Empty => {}
            Self::Factored(pool) => pool.label(),
            Self::Iterative(pool) => pool.label(),
        }
    }
}

fn choose(
    posterior: Posterior<'_>,
    start: &Variances,
    open: &[bool],
    k: usize,
    rng: &mut dyn Rng,
) -> Result<Vec<Suggestion>, ExactError> {
    let (parts, prior) = (&posterior.prior.parts, &posterior.prior.prior);
    let (counts, noise) = (&posterior.counts.clone(), posterior.noise);
    // Its factors would double the memory of the pools'.
    drop(posterior);
    let lone = Mat::from_fn(1, 1, |_, _| prior.lone);
    let unlabelled = parts
        .lone
        .chunks(1)
        .filter(|node| open[node[0] as usize])
        .take(k);
    let blocks = parts.blocks.iter().map(Vec::as_slice).zip(&prior.blocks);
    let mut dense = blocks
        .chain(unlabelled.map(|node| (node, &lone)))
        .map(|(nodes, prior)| DensePool::new(nodes, prior, counts, open, noise))
        .collect::<Result<Vec<_>, _>>()?;
    let (nodes, labels) = (&parts.sparse, (&counts[..], open));
    let mut large = match (&prior.precision, &prior.sparse) {
        (Some(prior), _) => {
            LargePool::Factored(FactoredPool::new(nodes, prior, labels, start, noise))
        }
        (_, Some(prior)) => {
            LargePool::Iterative(IterativePool::new(nodes, prior, labels, start, noise, rng)?)
        }
        _ => LargePool::Empty,
    };

    let size = counts.len() as f64;
    let mut error = start.posterior.iter().sum::<f64>() / size;
    let mut chosen = Vec::new();
    while chosen.len() < k {
        gpcurves_model::interrupt::check();
        let offers = dense.iter_mut().filter_map(|pool| Some((pool.best?, pool)));
        let best_dense = offers.max_by(|a, b| a.0.rank(&b.0));
        let Candidate { node, gain, .. } = match (best_dense, large.best()?) {
            (Some((best, pool)), other) if other.is_none_or(|other| other.gain <= best.gain) => {
                pool.label(best.place);
                best
            }
            (_, Some(best)) => {
                large.label();
                best
            }
            _ => break,
        };
        error = (error - gain / size).max(0.0);
        chosen.push(Suggestion {
            node,
            error_after: error,
            std_error: start.mean_std_error,
        });
    }
    Ok(chosen)
}
