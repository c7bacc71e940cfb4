//! The nodes of GML and GraphML, which must be declared once, before or after their edges.

use crate::builder::Builder;
use crate::error::quote;
use crate::names::Interner;
use crate::{Names, Network, ReadError};
use std::borrow::Cow;

pub(super) struct DeclaredNodes<'a> {
    text: &'a str,
    ids: Interner,
    /// For each node not yet declared, the offset of its first mention.
    pending: Vec<Option<usize>>,
    labels: Vec<Cow<'a, str>>,
}

impl<'a> DeclaredNodes<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            ids: Interner::new(text.len()),
            pending: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub(super) fn mention(&mut self, id: &str, offset: usize) -> u32 {
        let node = self.ids.intern(id);
        self.pending.resize(self.ids.count(), Some(offset));
        node
    }

    pub(super) fn declare(&mut self, id: &str, offset: usize) -> Result<u32, String> {
        let node = self.mention(id, offset);
        let first = self.pending[node as usize].take();
        first
            .map(|_| node)
            .ok_or_else(|| format!("node {} is declared twice", quote(id)))
    }

    pub(super) fn label(&mut self, node: u32, label: Cow<'a, str>) {
        self.labels.resize(self.ids.count(), Cow::default());
        self.labels[node as usize] = label;
    }

    /// The network. If every node has a label of its own, either label or id finds it, and
    /// `by_label` says which of them is its name.
    pub(super) fn finish(
        self,
        mut builder: Builder,
        by_label: impl Fn(&Names) -> bool,
    ) -> Result<Network, ReadError> {
        let ids = self.ids.finish();
        if let Some((offset, node)) = self
            .pending
            .iter()
            .zip(0..)
            .find_map(|(at, node)| Some(((*at)?, node)))
        {
            let message = format!(
                "an edge names node {}, which is never declared",
                quote(&ids.get(node))
            );
            return Err(ReadError::at_offset(self.text, offset, message));
        }
        let complete = self.labels.len() == self.pending.len();
        let (names, aliases) = match (
            Names::if_distinct(&self.labels).filter(|_| complete),
            by_label(&ids),
        ) {
            (Some(labels), true) => (labels, Some(ids)),
            (None, true) if !self.labels.is_empty() => {
                builder
                    .note("some labels are missing or repeated, so nodes are named by their ids");
                (ids, None)
            }
            (labels, _) => (ids, labels),
        };
        Ok(Network {
            aliases,
            ..builder.finish(names)?
        })
    }
}
