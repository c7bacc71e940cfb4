//! `backtest`: how well `fit` forecasts the error on the user's own labels.

use super::labelled::{Found, Labelled};
use super::reply::Reply;
use super::tables::{Given, Places};
use crate::Error;
use crate::labelled::{self, BacktestOptions};
use clap::Args;
use serde::Deserialize;

#[derive(Args, Debug, Deserialize)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Backtest {
    /// Forecast from these numbers of labels [default: 10% and 30% of the budget]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pilot: Vec<usize>,
    /// Forecast for this number [default: 1000 or three pilots, but at most 80% of the labels]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// The number of random orders of the labels
    #[arg(long, value_name = "R", default_value_t = BacktestOptions::default().repeats)]
    repeats: usize,
    /// Set K suggested labels against random ones; 0 leaves that out [default: the smallest pilot]
    #[arg(long, value_name = "K")]
    suggest: Option<usize>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) shared: Labelled,
}

pub(crate) fn backtest(command: &Backtest, mut given: Given) -> Result<Reply, Error> {
    let shared = &command.shared;
    shared.resources.within(|| {
        let mut options = BacktestOptions::default();
        options.model = shared.model.options();
        (options.pilots, options.budget) = (command.pilot.clone(), command.budget);
        (options.repeats, options.suggest) = (command.repeats, command.suggest);

        let network = shared.reading.network(given.graph.take())?;
        let (labels, quantity) =
            shared
                .labels
                .assemble(&network, &shared.tables, &Places::default(), &mut given)?;
        options.model.by_lengths = network.by_lengths();

        shared.publish(&network, &labelled::BACKTEST_FILES, &None, || {
            let found =
                labelled::backtest(&network.graph, &labels, &options, &labelled::unwatched)?;
            Ok(Found {
                files: labelled::backtest_files(&found, &quantity),
                summary: labelled::backtest_summary(&found),
                notes: found.notes,
            })
        })
    })
}
