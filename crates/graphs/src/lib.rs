//! Sample and describe graphs.
//!
//! A [`Graph`] is simple and undirected. It comes from an [`Ensemble`] of random graphs, from a
//! list of edges or from petgraph.
//!
//! ```
//! use gpcurves_graphs::Ensemble;
//! use gpcurves_graphs::rand::{SeedableRng, rngs::ChaCha8Rng};
//!
//! let graph = Ensemble::regular(3)?.sample(500, &mut ChaCha8Rng::seed_from_u64(1))?;
//! assert_eq!(graph.edge_count(), 750);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convert;
mod ensemble;
mod error;
mod graph;
mod law;
mod perturbation;
mod sample;
mod statistics;

pub use ensemble::*;
pub use error::EnsembleError;
pub use graph::{Graph, GraphError};
pub use law::DegreeLaw;
pub use perturbation::Perturbation;
pub use petgraph;
pub use rand;
pub use statistics::Statistics;
