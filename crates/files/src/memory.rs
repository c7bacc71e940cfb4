//! Networks that another language holds in memory. They follow the rules of files.

use super::builder::Builder;
use super::error::quote;
use super::{Format, Names, Network, ReadError, ReadOptions};
use gpcurves_graphs::{Graph, GraphError};
use std::borrow::Cow;

impl Network {
    /// The network of these edges, as if a file listed them. Without `names`, the nodes are named
    /// by their numbers from 0.
    ///
    /// # Errors
    /// If the names are not one for each node and distinct, or an edge or its weight is not allowed.
    #[doc(hidden)]
    pub fn from_edges(
        nodes: usize,
        names: Option<&[Cow<'_, str>]>,
        edges: impl Iterator<Item = (u32, u32, Option<f64>)>,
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
        for (i, j, weight) in edges {
            if i.max(j) as usize >= nodes {
                return Err(ReadError::new(format!("there is no node {}", i.max(j))));
            }
            let added = builder.add((i, j), weight.map(|weight| move || Ok(weight)));
            added.map_err(|fault| {
                let [from, to] = [i, j].map(|node| quote(&names.get(node as usize)));
                ReadError::new(format!("the edge from {from} to {to}: {fault}"))
            })?;
        }
        builder.finish(names)
    }

    /// The node of each name, by the rules of a table of nodes.
    #[doc(hidden)]
    pub fn find(&self, names: &[Cow<'_, str>]) -> Vec<Option<usize>> {
        let directory = self.directory();
        names.iter().map(|name| directory.find(name)).collect()
    }
}
