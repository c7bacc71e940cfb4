//! Questions about one graph and one set of examples, answered node by node.

mod checks;
mod gains;
mod matrices;
mod suggest;
mod variances;

pub(crate) use checks::{check_size, open_candidates};
pub use matrices::{covariance, mismatch_errors};
pub use suggest::Suggestion;
