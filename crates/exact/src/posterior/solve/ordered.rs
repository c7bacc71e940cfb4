//! The evidence as a sum over nodes, by the chain rule.

use super::Level;
use super::dense::{Factor, HeldOut};
use crate::ExactError;
use faer::Mat;

/// Each node's variance v given the examples at earlier nodes, so that ln det(I + C W) is the sum of
/// ln(1 + n v/σ²). Like a held-out variance, v does not depend on the node's own count.
pub(crate) fn in_order(
    prior: &Mat<f64>,
    counts: &[u32],
    level: Level,
) -> Result<Vec<HeldOut>, ExactError> {
    let all: Vec<usize> = (0..counts.len()).collect();
    let whitened = Factor::new(prior, counts, level.assumed)?.whiten(prior, &all);
    let mut earlier = 0;
    let node = |(i, &count): (usize, &u32)| {
        let variance = (prior[(i, i)] - whitened.get(..earlier, i).squared_norm_l2()).max(0.0);
        earlier += usize::from(count > 0);
        HeldOut {
            variance,
            error: variance,
        }
    };
    Ok(counts.iter().enumerate().map(node).collect())
}
