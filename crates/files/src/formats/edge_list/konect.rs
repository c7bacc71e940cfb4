//! The two comment lines with which KONECT describes an edge list.

use crate::ReadError;
use crate::builder::{Builder, check_declared};
use crate::formats::nodes::Nodes;
use crate::number::whole_number;
use crate::table::Table;
use std::collections::BTreeMap;

pub(super) struct Konect {
    pub(super) bipartite: bool,
    pub(super) is_weighted: bool,
    directed: bool,
    /// Whether rows add and remove edges.
    dynamic: bool,
    /// The numbers of edges, of left nodes and of right nodes.
    sizes: Option<[u64; 3]>,
}

impl Konect {
    /// Reads `% sym unweighted` and, if it follows, `% 6594 4941 4941`.
    pub(super) fn of(text: &str) -> Result<Option<Self>, ReadError> {
        let konect = Self::parse(text);
        if let Some(sides) = konect.as_ref().and_then(Self::sides) {
            let total = sides.into_iter().fold(0, u64::saturating_add);
            check_declared(total, text).map_err(|message| ReadError::at(2, message))?;
        }
        Ok(konect)
    }

    /// The declared number of nodes of each kind.
    fn sides(&self) -> Option<Vec<u64>> {
        let [_, left, right] = self.sizes?;
        Some(if self.bipartite {
            vec![left, right]
        } else {
            vec![left.max(right)]
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let mut comments = lines.map_while(|line| line.strip_prefix('%'));
        let first = comments.next()?.to_lowercase();
        let mut words = first.split_whitespace();
        let (kind, weights) = (words.next()?, words.next());
        let sizes = comments.next().and_then(|line| {
            let numbers: Option<Vec<u64>> =
                line.split_whitespace().take(4).map(whole_number).collect();
            numbers?.try_into().ok()
        });
        ["sym", "asym", "bip"].contains(&kind).then_some(Self {
            bipartite: kind == "bip",
            directed: kind == "asym",
            dynamic: weights == Some("dynamic"),
            is_weighted: matches!(weights, Some("posweighted" | "multiposweighted")),
            sizes,
        })
    }

    /// An empty record, if the rows are changes.
    pub(super) fn changes(&self) -> Option<Changes> {
        self.dynamic.then(Changes::default)
    }

    /// Adds the edges that `changes` leave, and the declared nodes that have no edge, if the ids
    /// are the numbers from 1.
    pub(super) fn complete(
        &self,
        changes: Option<Changes>,
        nodes: &mut Nodes,
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        let mut found = builder.report.edges_read;
        if let Some(changes) = changes {
            found = changes.0.len();
            changes
                .replay(self.directed, builder)
                .map_err(|message| ReadError::at(1, message))?;
        }
        let Some(([edges, ..], sides)) = self.sizes.zip(self.sides()) else {
            return Ok(());
        };
        let mismatch = format!("the file declares {edges} edges, but lists {found}");
        if edges > found as u64 && !self.dynamic {
            let advice = "; if it is not cut short, correct or remove this line";
            return Err(ReadError::at(2, mismatch + advice));
        } else if edges != found as u64 {
            builder.note(mismatch);
        }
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

/// The rows of a dynamic network: a time, an edge, and whether it is added or removed.
#[derive(Default)]
pub(super) struct Changes(Vec<(f64, (u32, u32), bool)>);

impl Changes {
    pub(super) fn record(
        &mut self,
        ends: (u32, u32),
        table: &Table,
        row: usize,
    ) -> Result<(), String> {
        let number = |k: usize, usual| match table.columns.get(k).map(|column| column.cell(row)) {
            Some(cell) if !cell.is_empty() => cell.parse::<f64>(),
            _ => Ok(usual),
        };
        let (Ok(sign @ (1.0 | -1.0)), Ok(time)) = (number(2, 1.0), number(3, 0.0)) else {
            return Err(format!(
                "{} should be two nodes, +1 or -1, and a time",
                table.quoted(row)
            ));
        };
        self.0.push((time, ends, sign > 0.0));
        Ok(())
    }

    /// Adds the edges that exist after the last change.
    fn replay(mut self, directed: bool, builder: &mut Builder) -> Result<(), String> {
        self.0.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut exists = BTreeMap::new();
        for (_, (i, j), is_added) in self.0 {
            exists.insert(
                if directed {
                    (i, j)
                } else {
                    (i.min(j), i.max(j))
                },
                is_added,
            );
        }
        let removed = exists.values().filter(|&&exists| !exists).count();
        builder.note(format!(
            "the network is dynamic, and is read as it is in the end, without {removed} of its {} edges",
            exists.len()
        ));
        exists
            .into_iter()
            .filter(|edge| edge.1)
            .try_for_each(|(ends, _)| builder.join(ends))
    }
}
