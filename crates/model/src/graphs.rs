//! One graph, or a law of graphs.

use gpcurves_graphs::{Ensemble, Graph};
use std::sync::Arc;

/// The true graph, or the law that it is drawn from.
#[derive(Clone, Debug, PartialEq)]
pub enum Graphs {
    /// Random graphs.
    Ensemble(Ensemble),
    /// One graph.
    Given(Arc<Graph>),
}

impl From<Ensemble> for Graphs {
    fn from(ensemble: Ensemble) -> Self {
        Self::Ensemble(ensemble)
    }
}

impl From<Arc<Graph>> for Graphs {
    fn from(graph: Arc<Graph>) -> Self {
        Self::Given(graph)
    }
}

impl From<Graph> for Graphs {
    fn from(graph: Graph) -> Self {
        Self::Given(Arc::new(graph))
    }
}
