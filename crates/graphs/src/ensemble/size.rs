//! The sizes at which an ensemble has graphs.

use super::{Ensemble, EnsembleError};
use crate::Graph;

impl Ensemble {
    /// Checks, without sampling, that the ensemble has graphs of this many nodes.
    ///
    /// # Errors
    /// If it has none, or they would exceed [`Graph::MAX_NODES`] or [`Graph::MAX_EDGES`].
    pub fn check(&self, nodes: usize) -> Result<(), EnsembleError> {
        let (smallest, why) = self.smallest_size();
        let (step, rule) = self.size_step();
        let edges = 0.5 * nodes as f64 * self.mean_degree();
        let reason = if nodes > Graph::MAX_NODES {
            format!("the limit is {} nodes", Graph::MAX_NODES)
        } else if nodes < smallest {
            format!(
                "{why}, so use at least {} nodes",
                self.feasible_size(smallest)
            )
        } else if !nodes.is_multiple_of(step) {
            format!(
                "{rule}, so use a multiple of {step}, such as {}",
                self.feasible_size(nodes)
            )
        } else if edges > Graph::MAX_EDGES as f64 {
            format!(
                "it would have {edges:.0} edges, and the limit is {}",
                Graph::MAX_EDGES
            )
        } else {
            return Ok(());
        };
        Err(EnsembleError::Infeasible { nodes, reason })
    }

    /// The smallest number of nodes, not below `at_least`, at which the ensemble has graphs.
    pub fn feasible_size(&self, at_least: usize) -> usize {
        let nodes = at_least.max(self.smallest_size().0);
        nodes
            .checked_next_multiple_of(self.size_step().0)
            .unwrap_or(nodes)
    }

    fn smallest_size(&self) -> (usize, String) {
        let degree = |d: usize| (d + 1, format!("a node of degree {d} needs {d} other nodes"));
        let chance = |size: f64, what: &str| {
            (
                size as usize,
                format!("the edge probability {what} would exceed 1"),
            )
        };
        let smallest = match self {
            Self::Regular(e) => degree(e.degree),
            Self::Degrees(law) => degree(law.probabilities().last().map_or(0, |last| last.0)),
            Self::ErdosRenyi(e) => chance(e.mean_degree.ceil(), "mean_degree / nodes"),
            Self::BlockModel(e) => {
                let largest = e.affinities.iter().flatten().copied().fold(0.0, f64::max);
                chance(largest.ceil(), "affinity / nodes")
            }
            Self::Communities(e) => chance(e.links.ceil() * e.size as f64, "links / clusters"),
            Self::PowerLaw(_) => (0, String::new()),
        };
        if smallest.0 > 1 {
            smallest
        } else {
            (1, "a graph needs a node".into())
        }
    }

    fn size_step(&self) -> (usize, &'static str) {
        let parity = "every edge has two ends, but an odd number of odd degrees has an odd sum";
        match self {
            Self::Regular(e) if e.degree % 2 == 1 => {
                (2, "every edge has two ends, but degree × nodes is odd")
            }
            Self::Degrees(law) if law.probabilities().iter().all(|&(k, _)| k % 2 == 1) => {
                (2, parity)
            }
            Self::Communities(e) => (e.size, "the nodes must fill whole clusters"),
            _ => (1, ""),
        }
    }
}
