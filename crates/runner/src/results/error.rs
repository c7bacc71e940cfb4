//! Why results could not be read or extended.

use std::path::PathBuf;

/// Why results could not be read or extended.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResultsError {
    /// The file could not be opened.
    #[error("cannot read {}: {cause}; name a folder that a finished run wrote", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A later release wrote the file.
    #[error(
        "{} has format version {version}, and this release reads up to version {}; \
         install a newer gpcurves",
        path.display(),
        super::FORMAT_VERSION
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format version.
        version: u64,
    },
    /// The file is not a valid results file.
    #[error("{} is damaged or is not a results file: {fault}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        fault: String,
    },
    /// A user's theory cannot be added.
    #[error("theory `{name}`: {fault}")]
    Theory {
        /// The theory's name.
        name: String,
        /// What is wrong with it.
        fault: String,
    },
}
