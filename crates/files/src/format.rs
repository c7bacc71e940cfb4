//! The names of the graph formats.

use crate::ReadError;
use crate::error::{quote, setting};
use crate::headings::heading;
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
    /// A square table of numbers, with or without names for its rows and columns.
    AdjacencyMatrix,
    /// One row per node: the node, and then its neighbours.
    AdjacencyList,
    /// The lists of neighbours of GeoDa, spdep and PySAL.
    Gal,
    /// The weighted pairs of neighbours of GeoDa, spdep and PySAL.
    Gwt,
    /// The graph files of INLA, as text.
    Inla,
    /// The graph files of METIS and Chaco.
    Metis,
    /// The graph files of the DIMACS challenges.
    Dimacs,
    /// A row of sources above a row of targets, as in PyTorch Geometric.
    EdgeIndex,
    /// The graph files of BayesX.
    BayesX,
}

/// Each format's name, and the other words and file extensions that stand for it.
#[rustfmt::skip]
const NAMES: [(Format, &str, &[&str]); 14] = [
    (Format::EdgeList, "edge-list", &["edges", "csv", "tsv", "snap", "konect", "smat"]),
    (Format::MatrixMarket, "matrix-market", &["mtx"]),
    (Format::GraphMl, "graphml", &[]),
    (Format::Gml, "gml", &[]),
    (Format::Pajek, "pajek", &["net"]),
    (Format::AdjacencyMatrix, "adjacency-matrix", &[]),
    (Format::AdjacencyList, "adjacency-list", &["adjlist"]),
    (Format::Gal, "gal", &[]),
    (Format::Gwt, "gwt", &["kwt"]),
    (Format::Inla, "inla", &[]),
    (Format::Metis, "metis", &["chaco"]),
    (Format::Dimacs, "dimacs", &["gr", "col"]),
    (Format::EdgeIndex, "edge-index", &[]),
    (Format::BayesX, "bayesx", &["gra"]),
];

impl Format {
    /// The name used in configs and on the command line.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The advice to choose this format.
    pub(super) fn option(self) -> String {
        setting("format", self.name())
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
        let word = heading(name);
        let found = NAMES
            .iter()
            .find(|(_, name, others)| heading(name) == word || others.contains(&&*word));
        found.map(|entry| entry.0).ok_or_else(|| {
            let names = NAMES.map(|entry| entry.1).join(", ");
            ReadError::new(format!(
                "{} is not a format: use one of {names}",
                quote(name)
            ))
        })
    }
}
