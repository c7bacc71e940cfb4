//! Questions about one graph and one set of examples, answered node by node.

mod checks;
mod factored_pool;
mod matrices;
mod pool;
mod suggest;
mod variances;

pub(crate) use checks::{check_size, open_candidates};
pub use matrices::{covariance, mismatch_errors};
pub use suggest::{Suggestion, suggest, variances_and_suggestions};
pub use variances::{VarianceOptions, variances};
