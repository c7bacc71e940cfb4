//! What is asked of a table of nodes.

use crate::table::Table;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A table of nodes: a file, or one in memory.
#[derive(Clone, Debug)]
pub enum Source {
    /// A file, gzipped or not.
    File(PathBuf),
    /// A table in memory.
    Memory(Arc<Table>),
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().into())
    }
}

/// The columns and rows to take from a table of nodes. A column is given by its heading, or by its
/// number from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeColumns {
    /// The column of the nodes, or `None` to tell it from the headings and the graph's names.
    pub node: Option<String>,
    /// The column of the values, or `None` for the one headed `value` or the only one that can be.
    pub value: Option<String>,
    /// Columns of numbers or categories that enter the mean.
    pub covariates: Vec<String>,
    /// Further columns of numbers, such as exposures or positions.
    pub numbers: Vec<String>,
    /// Further columns of text, such as groups.
    pub texts: Vec<String>,
    /// Conditions `COLUMN=VALUE` on the rows. Those on one column are alternatives.
    pub filters: Vec<String>,
    /// Whether the rows of one node are repeats, whatever other columns say.
    pub pool: bool,
    /// Codes for "no value".
    pub missing_values: Vec<String>,
    /// Values that look like such codes, but are none.
    pub kept_values: Vec<String>,
    /// Columns whose numbers are categories.
    pub categorical: Vec<String>,
}

impl NodeColumns {
    /// The columns that are named for something other than the nodes and the filters.
    pub(super) fn of_values(&self) -> impl Iterator<Item = &String> {
        let further = [&self.covariates, &self.numbers, &self.texts];
        self.value.iter().chain(further.into_iter().flatten())
    }
}
