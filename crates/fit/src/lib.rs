//! From a few labels on a graph to a model, a prediction at every node, and a forecast of the error
//! that more labels will give.
//!
//! - [`fit`] averages over kernels by their marginal likelihood, and anchors the models' learning
//!   curves to the error that leave-one-out prediction really makes.
//! - [`backtest`] hides labels, and sets such forecasts beside the errors that follow.
//!
//! Nothing here reads a file or prints. `docs/fit.md` gives the method.
//!
//! ```
//! use gpcurves_fit::{FitOptions, Labels, fit, unwatched};
//! use gpcurves_graphs::Graph;
//!
//! let ring: Vec<_> = (0..120).map(|i| (i, (i + 1) % 120)).collect();
//! let graph = Graph::from_edges(120, &ring)?;
//! let wave = |node: usize| 20.0 + (node as f64 * std::f64::consts::TAU / 40.0).sin();
//! let labels = Labels::new((0..120).step_by(4).map(|node| (node, wave(node))));
//!
//! let mut options = FitOptions::default();
//! options.budgets = vec![60];
//! let found = fit(&graph, &labels, &options, &unwatched)?;
//! assert!((found.nodes[10].mean - wave(10)).abs() < 0.05);
//! assert!(found.budgets[0].rmse <= found.forecast[0].rmse);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod average;
mod backtest;
mod checks;
mod clusters;
mod data;
mod distances;
mod engine;
mod error;
mod family;
mod fitted;
mod fitting;
mod forecast;
mod groups;
mod labels;
mod learning;
mod likelihood;
mod options;
mod predictions;
mod progress;
mod regression;
mod search;
mod statistics;
mod support;
mod warnings;

pub use backtest::{
    Backtest, BacktestOptions, PilotScore, Refits, SuggestionTrial, Trial, backtest,
};
pub use checks::{GraphCheck, IntervalCheck, Outcome};
pub use clusters::ClusterCheck;
pub use error::FitError;
pub use fitting::{Fit, FitOptions, Model, fit};
pub use forecast::{Floor, ForecastPoint, Reach, Target};
pub use groups::GroupMean;
pub use labels::{Covariate, Labels};
pub use learning::LikelihoodScore;
pub use options::ModelOptions;
pub use predictions::{Coefficient, HeldOutLabel, NodePrediction};
pub use progress::{Progress, Stage, Watcher, unwatched};
pub use statistics::Estimate;
pub use support::Likelihood;
pub use warnings::{Warning, WarningKind};
