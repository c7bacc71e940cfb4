//! Graphs and tables of nodes, from files as people save them or from memory.
//!
//! A reading is accepted only if the options, a header, a format's signature or a stated convention
//! settles it, and it accounts for every line and column. Otherwise the error names the cause, and
//! the option that settles it.

mod builder;
mod error;
mod format;
mod formats;
mod headings;
mod memory;
mod names;
mod network;
mod nodes;
mod number;
mod python;
mod rows;
mod separator;
mod spelling;
mod table;
mod text;

pub use error::ReadError;
pub use format::Format;
#[doc(hidden)]
pub use memory::EdgeData;
pub use names::Names;
pub use network::{LoadReport, Network, ReadOptions};
pub use nodes::{Labels, NodeColumns, NodeList, Numbers, Source};
pub use table::{Column, Table, read_table};
pub use text::decode_text;

use std::path::Path;

/// Reads a graph file in any [`Format`], gzipped or not.
///
/// The graph becomes simple and undirected, and the [`LoadReport`] says what that took.
///
/// # Errors
/// If the file cannot be read, breaks its format, exceeds a limit or can be read in two ways.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Network, ReadError> {
    text::with_bytes(path.as_ref(), |bytes| parse(bytes, options))
}

/// As [`read`], from the contents of a file.
///
/// ```
/// use gpcurves_files::{ReadOptions, read_bytes};
///
/// let network = read_bytes(b"from,to\nOslo,Bergen\nBergen,Oslo\n", &ReadOptions::default())?;
/// assert_eq!(network.names.get(1), "Bergen");
/// assert_eq!(network.report.duplicates_merged, 1);
/// # Ok::<(), gpcurves_files::ReadError>(())
/// ```
///
/// # Errors
/// As [`read`].
pub fn read_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Network, ReadError> {
    parse(bytes.to_vec(), options)
}

fn parse(bytes: Vec<u8>, options: &ReadOptions) -> Result<Network, ReadError> {
    let bytes = text::unpack(bytes)?;
    let declared = formats::declared_encoding(&bytes);
    formats::parse(text::decode(bytes, declared)?, options)
}
