//! What passes between a command and a host, in place of files and standard output.

use crate::File;
use crate::labelled::Covariate;

/// Inputs from memory, by the nodes' numbers. Each stands in for the file of its flag.
#[derive(Default)]
pub struct Given {
    /// The number of examples at each node.
    pub observed: Option<Vec<u32>>,
    /// The nodes that can be labelled.
    pub candidates: Option<Vec<usize>>,
    /// Nodes with their labels, and the name of what the labels measure.
    pub labels: Option<(Vec<(usize, f64)>, String)>,
    /// Covariates, besides any in a file of labels.
    pub covariates: Vec<Covariate>,
}

/// A command's answer, in named parts: its `summary`, its `json`, and files or columns of numbers.
pub struct Reply(pub Vec<(&'static str, Vec<u8>)>);

impl Reply {
    pub(in crate::cli) fn new(summary: String, json: impl Into<Vec<u8>>) -> Self {
        Self(vec![("summary", summary.into()), ("json", json.into())])
    }

    pub(in crate::cli) fn with_files(mut self, files: Vec<File>) -> Self {
        (self.0).extend(files.into_iter().map(|file| (file.name, file.bytes)));
        self
    }

    /// Adds numbers of eight bytes each, in the machine's byte order.
    pub(super) fn push_column(&mut self, name: &'static str, values: impl Iterator<Item = f64>) {
        (self.0).push((name, values.flat_map(f64::to_ne_bytes).collect()));
    }
}
