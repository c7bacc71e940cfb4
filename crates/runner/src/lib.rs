//! Learning curves of Gaussian process regression on graphs, by simulation and by cavity theory.
//!
//! A [`Problem`] names the graphs and the kernel. A [`Panel`] adds the numbers of examples per node
//! and the noise levels, and runs on all cores:
//!
//! ```
//! use gpcurves::{Ensemble, Kernel, Method, Panel, Problem};
//!
//! let problem = Problem::new(Ensemble::regular(3)?, Kernel::random_walk(10, 2.0)?);
//! let panel = Panel::new("regular", problem, &[0.1, 1.0], &[0.1])?;
//! let results = panel.with_methods(&[Method::Cavity]).run()?;
//! for point in results.points() {
//!     println!("ν = {}: ε = {:.4} ± {:.4}", point.nu, point.error, point.std_error);
//! }
//! # assert!((results.points().last().unwrap().error / 0.06169 - 1.0).abs() < 0.025);
//! # Ok::<(), gpcurves::Error>(())
//! ```
//!
//! A [`Job`] is a list of panels, and can be read from a config. A theory of your own is judged
//! against the simulation like the built-in ones:
//!
//! ```
//! use gpcurves::{Job, TheoryPoint, results::Outcome};
//!
//! let job = Job::from_toml(
//!     r#"
//!     graph = { kind = "regular", degree = 3 }
//!     kernel = { kind = "random-walk", p = 1, a = 2 }
//!     noise = 0.1
//!     nu = [0.5, 1]
//!     methods = ["simulation"]
//!     "#,
//! )?;
//! let mut results = job.run()?;
//! let guess = [0.5, 1.0].map(|nu| TheoryPoint::new(0.1, nu, 0.1 / (0.1 + nu)));
//! results.add_theory("main", "even-counts", &guess)?;
//! assert!(results.verdicts().all(|verdict| verdict.outcome == Outcome::Disagrees));
//! # Ok::<(), gpcurves::Error>(())
//! ```
//!
//! [`Job::run_with`] also shows progress, writes tables and figures, and resumes a broken run. The
//! solvers themselves are in [`exact`] and [`cavity`].

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod commands;
mod config;
mod console;
mod disk;
mod error;
mod escape;
mod folder;
#[doc(hidden)]
pub mod host;
mod human;
mod job;
pub mod labelled;
mod limits;
mod lock;
mod machine;
#[cfg(doctest)]
mod manual;
pub mod network;
mod origin;
mod report;
pub mod results;
mod run;
mod work;

use gpcurves_verdict::{method, numbers};

pub use error::{Error, ErrorKind, ErrorMessage};
pub use gpcurves_verdict::{Comparison, Coverage};
pub use job::{Job, Panel};
pub use method::Method;
pub use report::{File, TableFormat, plot, table};
pub use results::{Results, TheoryPoint, compare};
pub use run::RunOptions;

pub use gpcurves_cavity as cavity;
pub use gpcurves_exact as exact;
pub use gpcurves_model as model;

/// Graphs: sampled from an ensemble, or read from a file with the tables of their nodes.
pub mod graphs {
    pub use gpcurves_files::*;
    pub use gpcurves_graphs::*;
}

pub use gpcurves_exact::Solver;
pub use gpcurves_graphs::{Ensemble, Graph, petgraph, rand};
pub use gpcurves_model::{
    Budget, Kernel, Measure, NodeWeights, Normalisation, Observable, Problem, Sampling, Tasks,
    Teacher,
};
