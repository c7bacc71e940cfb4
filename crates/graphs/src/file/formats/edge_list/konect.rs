//! The two comment lines with which KONECT describes an edge list.

use super::Nodes;
use crate::file::ReadError;
use crate::file::builder::{Builder, check_declared};
use crate::file::number::whole_number;

pub(super) struct Konect {
    pub(super) bipartite: bool,
    /// The numbers of edges, of left nodes and of right nodes.
    sizes: Option<[u64; 3]>,
}

impl Konect {
    /// Reads `% sym unweighted` and, if it follows, `% 6594 4941 4941`.
    pub(super) fn of(text: &str) -> Option<Self> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let mut comments = lines.map_while(|line| line.strip_prefix('%'));
        let kind = comments.next()?.split_whitespace().next()?.to_lowercase();
        let sizes = comments.next().and_then(|line| {
            let numbers: Option<Vec<u64>> =
                line.split_whitespace().take(4).map(whole_number).collect();
            numbers?.try_into().ok()
        });
        ["sym", "asym", "bip"]
            .contains(&kind.as_str())
            .then_some(Self {
                bipartite: kind == "bip",
                sizes,
            })
    }

    /// Adds the declared nodes that have no edge, if the ids are the numbers from 1.
    pub(super) fn complete(
        &self,
        text: &str,
        nodes: &mut Nodes,
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        if self.bipartite {
            builder
                .note("the graph is bipartite, so its nodes are named left:1, right:1 and so on");
        }
        let Some([edges, left, right]) = self.sizes else {
            return Ok(());
        };
        let found = builder.report.edges_read;
        if edges != found as u64 {
            builder.note(format!(
                "the file declares {edges} edges, but lists {found}"
            ));
        }
        let sides = if self.bipartite {
            vec![left, right]
        } else {
            vec![left.max(right)]
        };
        let total = sides
            .iter()
            .fold(0, |sum: u64, &side| sum.saturating_add(side));
        check_declared(total, text).map_err(|message| ReadError::at(2, message))?;
        let is_declared = |name: &str| {
            let (side, id) = name
                .strip_prefix("right:")
                .map_or((0, name.trim_start_matches("left:")), |id| {
                    (sides.len() - 1, id)
                });
            whole_number(id).is_some_and(|id| (1..=sides[side]).contains(&id))
        };
        if nodes.names.names().all(is_declared) {
            for (side, &count) in sides.iter().enumerate() {
                (1..=count).for_each(|id| _ = nodes.intern(&id.to_string(), side));
            }
        }
        Ok(())
    }
}
