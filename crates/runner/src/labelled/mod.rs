//! From labels on a graph to predictions and a labelling budget, with the reports of both.
//!
//! [`fit()`] and [`backtest()`] work in memory and print nothing. The summaries are what the commands
//! print, and the files are what they write.
//!
//! ```
//! use gpcurves::Graph;
//! use gpcurves::labelled::{FitOptions, Labels, fit, fit_summary, unwatched};
//!
//! let path: Vec<_> = (0..99).map(|i| (i, i + 1)).collect();
//! let labels = Labels::new((0..100).step_by(3).map(|node| (node, (node as f64 / 9.0).sin())));
//! let found = fit(&Graph::from_edges(100, &path)?, &labels, &FitOptions::default(), &unwatched)?;
//! assert!(found.graph.helps);
//! println!("{}", fit_summary(&found, &labels));
//! # Ok::<(), gpcurves::Error>(())
//! ```

mod figure;
mod files;
mod layout;
mod map;
mod summary;

pub(crate) use files::{BACKTEST_FILES, FIT_FILES};
pub use files::{backtest_files, backtest_json, fit_files, fit_json, map_files};
pub use gpcurves_fit::{
    Backtest, BacktestOptions, ClusterCheck, Coefficient, Covariate, Estimate, Fit, FitError,
    FitOptions, Floor, ForecastPoint, GraphCheck, GroupMean, HeldOutLabel, IntervalCheck, Labels,
    Likelihood, LikelihoodScore, Model, ModelOptions, NodePrediction, Outcome, PilotScore,
    Progress, Reach, Refits, Stage, SuggestionTrial, Target, Trial, Warning, WarningKind, Watcher,
    unwatched,
};
pub use summary::{backtest_summary, fit_summary};

use crate::escape::one_line;
use crate::{Error, ErrorKind, machine};
use gpcurves_files::Network;
use gpcurves_graphs::Graph;

/// Learns the model, predicts every node, and forecasts the error of more labels.
///
/// It runs within the threads and the memory of the current context, or else of the machine.
///
/// # Errors
/// If the labels or the options are at fault, the work does not fit in memory, or `watcher` stops it.
pub fn fit(
    graph: &Graph,
    labels: &Labels,
    options: &FitOptions,
    watcher: &Watcher<'_>,
) -> Result<Fit, Error> {
    machine::within(None, None, || {
        Ok(gpcurves_fit::fit(graph, labels, options, watcher)?)
    })
}

/// Hides labels, forecasts from pilots, refits, and scores the forecasts.
///
/// # Errors
/// As for [`fit()`], and if the pilots and the budget do not fit the number of labels.
pub fn backtest(
    graph: &Graph,
    labels: &Labels,
    options: &BacktestOptions,
    watcher: &Watcher<'_>,
) -> Result<Backtest, Error> {
    machine::within(None, None, || {
        Ok(gpcurves_fit::backtest(graph, labels, options, watcher)?)
    })
}

/// The labels in a `table` that `network` has read, whose covariates have these names.
pub fn from_table(
    network: &Network,
    table: gpcurves_files::Labels,
    covariates: &[String],
) -> Labels {
    let covariate = |(name, values): (&String, Vec<Option<f64>>)| {
        Covariate::new(
            name,
            values
                .into_iter()
                .map(|value| value.unwrap_or(f64::NAN))
                .collect(),
        )
    };
    let mut labels = Labels::new(table.values);
    labels.classes = table.classes;
    labels.covariates = covariates
        .iter()
        .zip(table.covariates)
        .map(covariate)
        .collect();
    labels.names = network.names.iter().map(String::from).collect();
    labels
}

impl From<FitError> for Error {
    fn from(error: FitError) -> Self {
        let message = one_line(&error.to_string());
        match error {
            FitError::Solver(error) => error.into(),
            FitError::Numerics(_) => Self::failed(message).of_kind(ErrorKind::Numerics),
            _ if error.is_bad_input() => Self::input(message),
            _ => Self::failed(message),
        }
    }
}
