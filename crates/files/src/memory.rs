//! Networks that another language holds in memory. They follow the rules of files.

use super::builder::{Builder, Meaning};
use super::error::quote;
use super::table::Table;
use super::{Format, Names, Network, ReadError, ReadOptions, formats};
use gpcurves_graphs::{Graph, GraphError};
use std::borrow::Cow;

/// What the edges of a graph in memory carry.
#[doc(hidden)]
pub enum EdgeData<'a> {
    /// The entries of an adjacency matrix.
    Entries(&'a [f64]),
    /// A column for each attribute, and a row for each edge.
    Attributes(&'a Table),
}

impl Network {
    /// The network of a table of edges or an adjacency matrix, as if a file held it.
    ///
    /// # Errors
    /// If the table breaks its format, or can be read in two ways.
    pub fn from_table(table: &Table, options: &ReadOptions) -> Result<Self, ReadError> {
        formats::read_table(table, options)
    }

    /// The network of edges between numbered nodes. Without `names`, these are named by their
    /// numbers from 0.
    ///
    /// # Errors
    /// If the names are not one for each node and distinct, or an edge or its weight is not allowed.
    #[doc(hidden)]
    pub fn from_edges(
        nodes: usize,
        names: Option<&[Cow<'_, str>]>,
        edges: impl Iterator<Item = (u32, u32)>,
        data: &EdgeData<'_>,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        if nodes > Graph::MAX_NODES {
            return Err(ReadError::new(GraphError::TooManyNodes(nodes).to_string()));
        }
        let names = match names {
            None => Names::numbered(0, nodes),
            Some(names) => Names::if_distinct(names)
                .filter(|_| names.len() == nodes)
                .ok_or_else(|| ReadError::new("each node needs a name of its own"))?,
        };
        let mut builder = Builder::new(Format::EdgeList, options);
        let column = match data {
            EdgeData::Entries(_) => {
                builder.expect(Meaning::Entries, "entries");
                None
            }
            EdgeData::Attributes(table) => {
                let names = Vec::from_iter((0..table.width()).map(|k| table.name(k)));
                builder.choose(&names, None).map_err(ReadError::new)?
            }
        };
        for (k, (i, j)) in edges.enumerate() {
            if i.max(j) as usize >= nodes {
                return Err(ReadError::new(format!("there is no node {}", i.max(j))));
            }
            let added = builder.add((i, j), || match data {
                EdgeData::Entries(entries) => entries.get(k).copied().map(Ok),
                EdgeData::Attributes(table) if k >= table.rows => None,
                EdgeData::Attributes(table) => table.number(k, column?, Default::default()),
            });
            added.map_err(|fault| {
                let [from, to] = [i, j].map(|node| quote(&names.get(node as usize)));
                ReadError::new(format!("the edge from {from} to {to}: {fault}"))
            })?;
        }
        builder.finish(names)
    }
}
