//! The graph formats, and telling them apart.
//!
//! A format announces itself, or declares counts that the whole file then fits, or is a table.
//! A table is a matrix if it is square, lists of neighbours if each node has one row, and otherwise
//! an edge list.

mod adjacency_list;
mod declared;
mod dimacs;
mod edge_index;
mod edge_list;
mod gml;
mod graphml;
mod lines;
mod matrix;
mod matrix_market;
mod metis;
mod nodes;
mod pajek;
mod signature;
mod spatial;

pub(super) use graphml::declared_encoding;

use super::table::Table;
use super::{Format, Network, ReadError, ReadOptions};
use edge_list::Preamble;

pub(super) fn parse(text: String, options: &ReadOptions) -> Result<Network, ReadError> {
    let format = match options.format {
        None if options.ends.is_some() => signature::of(&text)?.or(Some(Format::EdgeList)),
        None => signature::of(&text)?
            .map_or_else(|| unannounced(&text, options), |format| Ok(Some(format)))?,
        given => given,
    };
    check_options(format, options)?;
    let reader = match format {
        None | Some(Format::EdgeList | Format::AdjacencyMatrix) => {
            return parse_table(text, format, options);
        }
        Some(Format::MatrixMarket) => matrix_market::parse,
        Some(Format::GraphMl) => graphml::parse,
        Some(Format::Gml) => gml::parse,
        Some(Format::Pajek) => pajek::parse,
        Some(Format::AdjacencyList) => adjacency_list::parse,
        Some(Format::Gwt) => spatial::parse_gwt,
        Some(Format::Metis) => metis::parse,
        Some(Format::Dimacs) => dimacs::parse,
        Some(Format::EdgeIndex) => edge_index::parse,
        Some(format @ (Format::Gal | Format::Inla | Format::BayesX)) => {
            return spatial::parse_records(format, &text, options);
        }
    };
    reader(&text, options)
}

/// The format of a text without a signature, unless it is a table.
fn unannounced(text: &str, options: &ReadOptions) -> Result<Option<Format>, ReadError> {
    let counted = spatial::counted(text).or_else(|| metis::fits(text).then_some(Format::Metis));
    if let Some(format) = counted.filter(|_| options.header != Some(false)) {
        return Ok(Some(format));
    }
    edge_index::refuse_lookalike(text, options)?;
    Ok(adjacency_list::fits(text, options).then_some(Format::AdjacencyList))
}

fn parse_table(
    text: String,
    format: Option<Format>,
    options: &ReadOptions,
) -> Result<Network, ReadError> {
    let (table, preamble) = Preamble::split(&text, format, options)?;
    let is_uneven = table
        .file
        .as_ref()
        .is_some_and(|file| file.uneven.is_some());
    if is_uneven && format.is_none() && metis::resembles(&text) {
        return metis::parse(&text, options)
            .map_err(|error| error.with(" (the file is taken for METIS)"));
    }
    drop(text);
    from_table(&table, &preamble, format, options)
}

/// The network of a table in memory.
pub(super) fn read_table(table: &Table, options: &ReadOptions) -> Result<Network, ReadError> {
    let format = options
        .format
        .or(options.ends.as_ref().map(|_| Format::EdgeList));
    if options.header.is_some() || options.separator.is_some() {
        return Err(ReadError::new(
            "--header and --separator are only for a graph in a file",
        ));
    }
    match format {
        None | Some(Format::EdgeList | Format::AdjacencyMatrix) => {
            from_table(table, &Preamble::default(), format, options)
        }
        Some(Format::AdjacencyList) => adjacency_list::read(table, options),
        Some(format) => Err(ReadError::new(format!(
            "a table in memory cannot have the format {format}"
        ))),
    }
}

fn from_table(
    table: &Table,
    preamble: &Preamble,
    format: Option<Format>,
    options: &ReadOptions,
) -> Result<Network, ReadError> {
    let is_matrix = match format {
        None => !preamble.announces_edges() && matrix::fits(table, options)?,
        format => format == Some(Format::AdjacencyMatrix),
    };
    if is_matrix {
        check_options(Some(Format::AdjacencyMatrix), options)?;
        return matrix::read(table, options);
    }
    edge_list::read(table, preamble, options)
}

/// An option that a format cannot honour must not pass in silence.
fn check_options(format: Option<Format>, options: &ReadOptions) -> Result<(), ReadError> {
    const TABLES: [Format; 4] = [
        Format::EdgeList,
        Format::AdjacencyList,
        Format::EdgeIndex,
        Format::AdjacencyMatrix,
    ];
    let format = format.unwrap_or(Format::EdgeList);
    let given = [
        ("ends", options.ends.is_some(), &TABLES[..1]),
        ("missing", !options.missing.is_empty(), &TABLES[..3]),
        ("bipartite", options.bipartite, &TABLES[..]),
        ("separator", options.separator.is_some(), &TABLES[..]),
    ];
    match given
        .iter()
        .find(|(_, is_given, formats)| *is_given && !formats.contains(&format))
    {
        Some((name, ..)) => Err(ReadError::new(format!(
            "`{name}` (--{name}) does not apply to the format {format}; leave it out"
        ))),
        None => Ok(()),
    }
}
