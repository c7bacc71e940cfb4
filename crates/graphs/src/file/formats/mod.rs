//! The graph formats, and telling them apart.

mod declared;
mod edge_list;
mod gml;
mod graphml;
mod matrix_market;
mod pajek;

use super::error::quote;
use super::rows::heading;
use super::{Network, ReadError, ReadOptions};
use std::fmt;

/// A format of graph files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One edge per row: SNAP, KONECT, CSV, TSV, SMAT and the like.
    EdgeList,
    /// A square matrix in Matrix Market's coordinate or array format.
    MatrixMarket,
    /// GraphML.
    GraphMl,
    /// The Graph Modelling Language.
    Gml,
    /// Pajek's `.net`.
    Pajek,
}

impl Format {
    /// The name used in configs and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::EdgeList => "edge-list",
            Self::MatrixMarket => "matrix-market",
            Self::GraphMl => "graphml",
            Self::Gml => "gml",
            Self::Pajek => "pajek",
        }
    }

    fn detect(text: &str) -> Result<Self, ReadError> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        if lines
            .clone()
            .take(20)
            .any(|line| matrix_market::banner(line).is_some())
        {
            return Ok(Self::MatrixMarket);
        }
        let mut content = lines.filter(|line| !line.starts_with(['#', '%']));
        let start: String = content
            .clone()
            .take(3)
            .flat_map(|line| line.chars().chain([' ']))
            .take(200)
            .collect();
        let start = start.to_lowercase();
        let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| start.starts_with(prefix));
        let is_dot = begins(&["graph ", "graph{", "digraph", "strict "])
            && start
                .split('{')
                .next()
                .is_some_and(|head| head.len() < start.len() && !head.contains('['));
        let unsupported = if begins(&["<?xml", "<!", "<graphml", "<gexf", "<html"])
            || (begins(&["<"]) && start.contains("graphml"))
        {
            return Ok(Self::GraphMl);
        } else if content.by_ref().take(20).any(pajek::is_opening) {
            return Ok(Self::Pajek);
        } else if gml::is_opening(text) {
            return Ok(Self::Gml);
        } else if begins(&["{\"", "{ \"", "[{", "[ {", "[[", "[ ["]) {
            "JSON"
        } else if is_dot {
            "Graphviz DOT"
        } else if begins(&["version https://git-lfs"]) {
            "a Git LFS pointer to a file that was not fetched"
        } else {
            return Ok(Self::EdgeList);
        };
        Err(ReadError::new(format!(
            "this looks like {unsupported}; give an edge list, Matrix Market, GraphML, GML or \
             Pajek, or force one with `format` (--format)"
        )))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Takes a format's [`name`](Format::name) or a usual file extension, in any case.
impl std::str::FromStr for Format {
    type Err = ReadError;

    fn from_str(name: &str) -> Result<Self, ReadError> {
        match heading(name).as_str() {
            "edgelist" | "edges" | "csv" | "tsv" | "snap" | "konect" | "smat" => Ok(Self::EdgeList),
            "matrixmarket" | "mtx" => Ok(Self::MatrixMarket),
            "graphml" => Ok(Self::GraphMl),
            "gml" => Ok(Self::Gml),
            "pajek" | "net" => Ok(Self::Pajek),
            _ => Err(ReadError::new(format!(
                "{} is not a format: use edge-list, matrix-market, graphml, gml or pajek",
                quote(name)
            ))),
        }
    }
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    match options.format.map_or_else(|| Format::detect(text), Ok)? {
        Format::EdgeList => edge_list::parse(text, options),
        Format::MatrixMarket => matrix_market::parse(text, options),
        Format::GraphMl => graphml::parse(text, options),
        Format::Gml => gml::parse(text, options),
        Format::Pajek => pajek::parse(text, options),
    }
}
