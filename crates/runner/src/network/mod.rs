//! Questions about one given graph: how many labels it needs, and which nodes are uncertain.
//!
//! ```
//! use gpcurves::network::{PredictOptions, VarianceOptions, predict, variance};
//! use gpcurves::{Graph, RunOptions, petgraph::graph::UnGraph};
//!
//! let ring = UnGraph::<(), ()>::from_edges((0..30).map(|i| (i, (i + 1) % 30)));
//! let graph = Graph::from_petgraph(&ring)?;
//!
//! let mut options = VarianceOptions::default();
//! options.suggest = 1;
//! let mut examples = vec![0; 30];
//! examples[0] = 1;
//! let nodes = variance(&graph, &examples, &options)?;
//! assert!(nodes.variances.posterior[0] < nodes.variances.posterior[15]);
//!
//! let prediction = predict(graph, &PredictOptions::default(), &RunOptions::default())?;
//! println!("{prediction}");
//! # Ok::<(), gpcurves::Error>(())
//! ```

mod crossing;
mod effort;
mod inspect;
mod predict;
mod prediction;
mod prediction_text;
mod variance;

pub use crossing::LabelsNeeded;
pub use effort::CavityUse;
pub use inspect::Inspection;
pub(crate) use predict::{DEFAULT_STEPS, RANGES, predict_panels};
pub use predict::{PredictOptions, predict};
pub use prediction::{Answer, Estimate, Prediction, Step, Target};
pub use variance::{NodeVariances, VarianceOptions, variance};

/// The noise variance that is assumed unless another is given.
pub(crate) const DEFAULT_NOISE: f64 = 0.1;

/// Above this many nodes, one data set takes seconds and is already precise, so defaults are leaner.
const LARGE: usize = 100_000;
