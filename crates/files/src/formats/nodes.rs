//! Turns the cells of a table into nodes, for the formats in which naming a node makes it one.

use crate::builder::Builder;
use crate::error::{quote, setting};
use crate::names::Interner;
use crate::number::{MISSING, is_integer, whole_number};
use crate::rows::SPREADSHEET_ERRORS;
use crate::{Network, ReadError, ReadOptions, spelling};

pub(super) struct Nodes<'a> {
    pub(super) names: Interner,
    /// Whether the ids are whole numbers, which some programs write as `7.0` or `1e+05`.
    pub(super) numeric: bool,
    /// Whether sources and targets are two kinds of node.
    pub(super) bipartite: bool,
    /// Whether `NA` and the like are known to be names.
    pub(super) has_no_gaps: bool,
    options: &'a ReadOptions,
}

impl<'a> Nodes<'a> {
    /// `sample` holds some of the cells that will be read, from an input of about `bytes` bytes.
    pub(super) fn new<S: AsRef<str>>(
        bytes: usize,
        mut sample: impl Iterator<Item = S>,
        options: &'a ReadOptions,
    ) -> Self {
        let is_id = |id: &str| {
            let is_marked = options.missing.iter().any(|mark| mark == id);
            is_integer(id) || id.is_empty() || MISSING.contains(&id) || is_marked
        };
        Self {
            names: Interner::new(bytes),
            numeric: sample.all(|cell| is_id(cell.as_ref())),
            bipartite: options.bipartite,
            has_no_gaps: options.exact_names,
            options,
        }
    }

    /// Whether the user named this cell as a mark for "no node".
    pub(super) fn is_marked(&self, cell: &str) -> bool {
        let same_number = |mark: &str| {
            self.numeric
                && mark
                    .parse::<f64>()
                    .is_ok_and(|mark| cell.parse() == Ok(mark))
        };
        (self.options.missing.iter()).any(|mark| mark == cell || same_number(mark))
    }

    /// Whether every whole number is simply the name of its node.
    pub(super) fn are_plain(&self) -> bool {
        !self.bipartite && self.options.missing.is_empty()
    }

    /// The node that a cell names, as a source on `side` 0 or a target on `side` 1, if any.
    pub(super) fn get(&mut self, cell: &str, side: usize) -> Result<Option<u32>, String> {
        if cell.is_empty() || self.is_marked(cell) || (self.numeric && MISSING.contains(&cell)) {
            return Ok(None);
        }
        let is_spelt =
            self.numeric && cell.contains(['.', 'e', 'E']) && !spelling::is_rounded(cell);
        if let Some(number) = is_spelt.then(|| whole_number(cell)).flatten() {
            return Ok(Some(self.intern(&number.to_string(), side)));
        }
        let known = self.names.count();
        let node = self.intern(cell, side);
        if node as usize == known {
            check(cell)?;
        }
        Ok(Some(node))
    }

    pub(super) fn intern(&mut self, name: &str, side: usize) -> u32 {
        match self.bipartite {
            true => self
                .names
                .intern(&format!("{}:{name}", ["left", "right"][side])),
            false => self.names.intern(name),
        }
    }

    /// The network, if its names are consistent.
    pub(super) fn finish(self, mut builder: Builder) -> Result<Network, ReadError> {
        if self.bipartite {
            builder
                .note("the graph is bipartite, so its nodes are named left:1, right:1 and so on");
        }
        // Among the codes of countries, NA is Namibia.
        let is_code =
            |name: &str| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_node = |mark: &&str| {
            let prefixes = ["", "left:", "right:"].iter();
            prefixes
                .map(|side| format!("{side}{mark}"))
                .any(|name| self.names.find(&name).is_some())
        };
        let mark = MISSING.into_iter().find(is_node);
        if let Some(mark) = mark.filter(|_| !self.has_no_gaps && !self.names.names().all(is_code)) {
            return Err(ReadError::new(doubtful_mark(mark)));
        }
        if !self.options.exact_names {
            spelling::check(&self.names).map_err(ReadError::new)?;
        }
        builder.finish(self.names.finish())
    }
}

/// The question whether `mark` is a node.
pub(super) fn doubtful_mark(mark: &str) -> String {
    format!(
        "{} may be a node, or mean \"no node\"; if it means that, set {}, and otherwise \
         --exact-names",
        quote(mark),
        setting("missing", mark)
    )
}

/// Refuses a cell that cannot be a name.
fn check(cell: &str) -> Result<(), String> {
    let fault = if SPREADSHEET_ERRORS.contains(&cell) {
        "is a spreadsheet's error, and an edge needs two nodes; restore the name"
    } else if cell.contains('\n') {
        "runs over several lines; is a quote missing?"
    } else if cell == "{}" || cell.starts_with("{'") {
        "holds attributes where a node should stand; write one edge on each line"
    } else {
        return Ok(());
    };
    Err(format!("{} {fault}", quote(cell)))
}
