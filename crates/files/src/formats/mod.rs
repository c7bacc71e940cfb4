//! The graph formats, and telling them apart.
//!
//! A format either announces itself, or declares counts that the whole file must then fit, or is a
//! table. A table is an edge list unless it is plainly something else.

mod adjacency_list;
mod adjacency_matrix;
mod declared;
mod dimacs;
mod edge_index;
mod edge_list;

mod gml;
mod graphml;
mod lines;
mod matrix_market;
mod metis;
mod nodes;
mod pajek;
mod signature;
mod spatial;

pub(super) use graphml::declared_encoding;

use super::{Format, Network, ReadError, ReadOptions};

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let format = options
        .format
        .map_or_else(|| signature::of(text), |given| Ok(Some(given)))?;
    match format {
        Some(format) => parse_as(format, text, options),
        None => parse_unannounced(text, options),
    }
}

fn parse_as(format: Format, text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    check_options(format, options)?;
    let reader = match format {
        Format::EdgeList => edge_list::parse,
        Format::MatrixMarket => matrix_market::parse,
        Format::GraphMl => graphml::parse,
        Format::Gml => gml::parse,
        Format::Pajek => pajek::parse,
        Format::AdjacencyMatrix => adjacency_matrix::parse,
        Format::AdjacencyList => adjacency_list::parse,
        Format::Gal => spatial::parse_gal,
        Format::Gwt => spatial::parse_gwt,
        Format::Inla => spatial::parse_inla,
        Format::Metis => metis::parse,
        Format::Dimacs => dimacs::parse,
        Format::EdgeIndex => edge_index::parse,
    };
    reader(text, options)
}

/// An option that a format cannot honour must not pass in silence.
fn check_options(format: Format, options: &ReadOptions) -> Result<(), ReadError> {
    use Format::{AdjacencyList, AdjacencyMatrix, EdgeIndex, EdgeList};
    let given: [(_, _, &[_]); 4] = [
        ("ends", options.ends.is_some(), &[EdgeList]),
        (
            "missing",
            !options.missing.is_empty(),
            &[EdgeList, AdjacencyList, EdgeIndex],
        ),
        (
            "bipartite",
            options.bipartite,
            &[EdgeList, AdjacencyList, EdgeIndex, AdjacencyMatrix],
        ),
        (
            "separator",
            options.separator.is_some(),
            &[EdgeList, AdjacencyList, EdgeIndex, AdjacencyMatrix],
        ),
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

fn parse_unannounced(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let parse = |format| parse_as(format, text, options);
    if options.ends.is_some() {
        return parse(Format::EdgeList);
    }
    // The counts decide whether a format fits, whatever is asked of the weights.
    let counted = spatial::counted(text).or_else(|| metis::fits(text).then_some(Format::Metis));
    if let Some(format) = counted.filter(|_| options.header != Some(false)) {
        return parse(format);
    }
    edge_index::refuse_lookalike(text, options)?;
    if adjacency_matrix::fits(text, options)? {
        return parse(Format::AdjacencyMatrix);
    }
    parse(Format::EdgeList).or_else(|error| match metis::resembles(text) {
        true => parse(Format::Metis).map_err(|error| error.with(" (the file is taken for METIS)")),
        false => adjacency_list::in_place_of(error, text, options),
    })
}
