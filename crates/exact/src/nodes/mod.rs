//! Questions about one graph and one set of examples, answered node by node.

mod matrices;
mod pool;
mod suggest;
mod variances;

pub use matrices::{covariance, mismatch_errors};
pub use suggest::{Suggestion, suggest};
pub use variances::{VarianceOptions, Variances, variances};

use crate::ExactError;
use gpcurves_graphs::Graph;

/// Checks that there is one of `what` for each node, and at least one node.
fn check_size(graph: &Graph, what: &str, found: usize) -> Result<(), ExactError> {
    match graph.node_count() {
        0 => Err(ExactError::Input("the graph has no nodes".into())),
        nodes if nodes == found => Ok(()),
        nodes => Err(ExactError::Input(format!(
            "the graph has {nodes} nodes, but there are {found} {what}"
        ))),
    }
}
