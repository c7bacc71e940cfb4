//! Checks on lists that a caller gives node by node.

use crate::ExactError;
use gpcurves_graphs::Graph;

/// Checks that there is one of `what` for each node, and at least one node.
pub(crate) fn check_size(graph: &Graph, what: &str, found: usize) -> Result<(), ExactError> {
    match graph.node_count() {
        0 => Err(ExactError::Input("the graph has no nodes".into())),
        nodes if nodes == found => Ok(()),
        nodes => Err(ExactError::Input(format!(
            "the graph has {nodes} nodes, but there are {found} {what}"
        ))),
    }
}

/// Whether each node may get a label: it has none yet, and is one of the `candidates` if there are any.
pub(crate) fn open_candidates(
    counts: &[u32],
    candidates: Option<&[usize]>,
) -> Result<Vec<bool>, ExactError> {
    let Some(candidates) = candidates else {
        return Ok(counts.iter().map(|&count| count == 0).collect());
    };
    let mut open = vec![false; counts.len()];
    for &node in candidates {
        *open
            .get_mut(node)
            .ok_or_else(|| ExactError::no_node(node, counts.len()))? = counts[node] == 0;
    }
    Ok(open)
}
