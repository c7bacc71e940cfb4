//! `fit`: from labels to a model, predictions and a forecast.

use super::labelled::{Found, Labelled};
use super::reply::Reply;
use super::tables::{Given, Places};
use crate::Error;
use crate::escape::one_line;
use crate::labelled::{self, FitOptions};
use clap::Args;
use gpcurves_model::context;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Args, Debug, Deserialize)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Fit {
    /// The nodes that can be labelled, on which the error is measured [default: all]
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,
    /// Forecast the error at these totals of labels, those in hand included
    #[arg(long, value_name = "N", value_delimiter = ',')]
    budget: Vec<usize>,
    /// Find the labels needed for these errors, in the labels' units
    #[arg(long, value_name = "R", value_delimiter = ',')]
    target_rmse: Vec<f64>,
    /// Choose the K candidates to label next
    #[arg(long, value_name = "K", default_value_t = 0)]
    suggest: usize,
    /// Give each node's probability that the function, or its rate, is above X
    #[arg(long, value_name = "X")]
    threshold: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    places: Places,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) shared: Labelled,
}

pub(crate) fn fit(command: &Fit, mut given: Given) -> Result<Reply, Error> {
    let shared = &command.shared;
    shared.resources.within(|| {
        let mut options = FitOptions::default();
        (options.model, options.suggest) = (shared.model.options(), command.suggest);
        options.threshold = command.threshold;
        options.budgets.clone_from(&command.budget);
        options.target_rmse.clone_from(&command.target_rmse);

        let network = shared.reading.network(given.graph.take())?;
        let (mut labels, quantity) =
            shared
                .labels
                .assemble(&network, &shared.tables, &command.places, &mut given)?;
        options.model.by_lengths = network.by_lengths();
        let path = command.candidates.as_deref();
        labels.candidates = shared.tables.candidates(&network, path, &mut given)?;

        shared.publish(&network, &labelled::FIT_FILES, &command.candidates, || {
            let found = labelled::fit(&network.graph, &labels, &options, &labelled::unwatched)?;
            for warning in &found.warnings {
                context::warn(one_line(&warning.message));
            }
            let _stage = context::stage("drawing", None);
            let mut files = labelled::fit_files(&found, &labels, &quantity);
            files.extend(labelled::map_files(
                &found,
                &network.graph,
                &labels,
                &quantity,
            ));
            Ok(Found {
                files,
                summary: labelled::fit_summary(&found, &labels),
                notes: found.notes,
            })
        })
    })
}
