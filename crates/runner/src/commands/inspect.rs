//! `inspect`: what a graph is like, and how it was read.

use super::reading::Reading;
use super::reply::Reply;
use super::tables::Given;
use crate::Error;
use crate::network::Inspection;
use clap::Args;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Args, Debug, Deserialize)]
pub(crate) struct Inspect {
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
}

pub(crate) fn inspect(options: &Inspect, given: Given) -> Result<Reply, Error> {
    let reading = &options.reading;
    // The notes are part of the answer.
    let network = (given.graph).map_or_else(|| reading.read(None, false).map(Arc::new), Ok)?;
    let found = Inspection::of_network(&network);
    let title = match reading.graph {
        Some(_) => format!("{} ({})", reading.name(), network.report.format),
        None => reading.name(),
    };
    Ok(Reply::new(
        format!("{title}\n{found}"),
        format!("{:#}\n", found.to_json()),
    ))
}
