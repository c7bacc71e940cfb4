//! Validated descriptions of Gaussian process regression problems on graphs.
//!
//! This crate states the question and holds no algorithm. A [`Problem`] names the graphs, the
//! [`Kernel`], how examples are drawn and, if the model is wrong, the [`Teacher`]. The solver
//! crates answer it through the [`Estimator`] trait.
//!
//! ```
//! use gpcurves_graphs::Ensemble;
//! use gpcurves_model::{Kernel, Problem, Sampling};
//!
//! let problem = Problem::new(Ensemble::regular(3)?, Kernel::random_walk(10, 2.0)?)
//!     .with_sampling(Sampling::Fixed);
//! assert!(problem.teacher().is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod context;
pub mod crossing;
mod error;
mod estimator;
mod examples;
mod graphs;
mod kernel;
mod observable;
mod problem;
mod sizing;
mod tasks;
mod teacher;
mod weights;

pub use context::Context;
pub use error::ModelError;
pub use estimator::{CurvePoint, Estimator, Replica};
pub use examples::{Noise, Nu, Sampling};
pub use graphs::Graphs;
pub use kernel::{
    Custom, IsolatedLaplacian, Kernel, KernelKind, KernelSpec, Laplacian, Normalisation, Shape,
};
pub use observable::Observable;
pub use problem::Problem;
pub use rand;
pub use sizing::{Budget, Cost, Plan, Sample, Size};
pub use tasks::Tasks;
pub use teacher::{StudentView, Teacher, Truth};
pub use weights::{Measure, NodeWeights};
