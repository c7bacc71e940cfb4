//! What a command hands to its front end.

use crate::{File, Results};

/// A command's answer. The command line prints the summary or the JSON, and Python keeps it all.
pub struct Reply {
    /// The answer in words.
    pub summary: String,
    /// The answer as JSON.
    pub json: String,
    /// Tables and figures.
    pub files: Vec<File>,
    /// Numbers that are too many to pass as text.
    pub columns: Vec<(&'static str, Vec<f64>)>,
}

impl Reply {
    pub(super) fn new(summary: String, json: String) -> Self {
        Self {
            summary,
            json,
            files: Vec::new(),
            columns: Vec::new(),
        }
    }

    /// The summary of a run, and those of its files that are not figures.
    pub fn of_results(results: &Results) -> Self {
        Self {
            files: results.data_files(),
            ..Self::new(results.summary(), results.to_json())
        }
    }
}
