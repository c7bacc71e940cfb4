//! What `fit` and `backtest` share: their inputs, their model and their output folder.

use super::learnt::Learnt;
use super::output::{Output, inputs};
use super::reading::{Reading, record, with_reading};
use super::reply::Reply;
use super::resources::Resources;
use super::tables::{LabelTable, Tables};
use crate::folder::Folder;
use crate::{Error, File};
use clap::Args;
use gpcurves_files::Network;
use gpcurves_model::context;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Args, Debug, Deserialize)]
pub(crate) struct Labelled {
    #[command(flatten)]
    #[serde(flatten)]
    pub(super) labels: LabelTable,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    #[serde(flatten)]
    pub(super) resources: Resources,
    #[command(flatten)]
    #[serde(flatten)]
    pub(super) model: Learnt,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) reading: Reading,
    #[command(flatten)]
    #[serde(flatten)]
    pub(super) tables: Tables,
}

/// What a command found.
pub(super) struct Found {
    /// The first is the JSON.
    pub(super) files: Vec<File>,
    pub(super) notes: Vec<String>,
    pub(super) summary: String,
}

impl Labelled {
    /// Checks that the output folder can take files of these `names`, calls `find`, and writes what
    /// it found. `input` is a file that the command reads besides the graph and the labels.
    pub(super) fn publish(
        &self,
        network: &Network,
        names: &[&str],
        input: &Option<PathBuf>,
        find: impl FnOnce() -> Result<Found, Error>,
    ) -> Result<Reply, Error> {
        let inputs = inputs([&self.reading.graph, &self.labels.labels, input]);
        let open = |out: &PathBuf| Folder::open(out, names, &inputs);
        let folder = self.output.out.as_ref().map(open).transpose()?;
        let Found {
            mut files,
            notes,
            summary,
        } = find()?;
        let answer: serde_json::Value =
            serde_json::from_slice(&files[0].bytes).map_err(Error::failed)?;
        let json = with_reading(&answer, record(network))?;
        files[0].bytes = json.clone().into();
        notes.iter().for_each(context::note);
        if let Some(folder) = folder {
            let contents = Vec::from_iter(files.iter().map(|file| (file.name, &file.bytes[..])));
            folder
                .publish(&contents, self.output.force)?
                .into_iter()
                .for_each(context::note);
        }
        Ok(Reply {
            files,
            ..Reply::new(summary, json)
        })
    }
}
