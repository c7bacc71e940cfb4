//! Unbiased simulation of Gaussian process regression on finite graphs.
//!
//! - [`Simulation`] estimates one point of a learning curve, through the
//!   [`Estimator`](gpcurves_model::Estimator) trait.
//! - [`Domain`] gives a [`GraphPrior`] for each kernel, and that a [`Posterior`] for each set of labels,
//!   with means, variances, solves and ln det from whichever solver suits the [`Workload`].
//!   [`LabelledNodes`] shares the work of many kernels on one set of labels.
//! - [`covariance`] and [`mismatch_errors`] are plain dense algebra, for checking theories.
//!
//! Nothing here assumes that a graph is tree-like. `docs/simulation.md` derives the estimators.
//!
//! ```
//! use gpcurves_exact::rand::{SeedableRng, rngs::ChaCha8Rng};
//! use gpcurves_exact::{Domain, Solver};
//! use gpcurves_graphs::Graph;
//! use gpcurves_model::{Kernel, Noise};
//!
//! let graph = Graph::from_edges(4, &[(0, 1), (2, 3)])?;
//! let kernel = Kernel::random_walk(1, 2.0)?;
//! let (domain, mut rng) = (Domain::new(&graph, Solver::Auto)?, ChaCha8Rng::seed_from_u64(1));
//! let found = domain.variances(&kernel, &[1, 0, 0, 0], Noise::new(0.1)?, 0.05, &mut rng)?;
//! assert!((found.posterior[1] - 1.0 / 11.0).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod posterior;
mod simulation;

pub use error::ExactError;
pub use posterior::{
    Domain, GraphPrior, LabelledNodes, Posterior, Solver, Suggestion, Variances, Workload,
    covariance, mismatch_errors,
};
#[doc(hidden)]
pub use simulation::labelling;
pub use simulation::{Effort, Inputs, Kappa, Pilot, Simulation, Spread};
pub use {faer, rand};
