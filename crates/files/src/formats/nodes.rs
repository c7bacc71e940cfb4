//! Turns the cells of a table into nodes, for the formats in which naming a node makes it one.

use crate::builder::Builder;
use crate::error::quote;
use crate::names::Interner;
use crate::number::{is_integer, whole_number};
use crate::rows::SPREADSHEET_ERRORS;
use crate::{Network, ReadError, ReadOptions, spelling};

/// What programs write for a value that they lack.
pub(super) const MISSING: [&str; 9] = [
    "NA", "NaN", "nan", "N/A", "NULL", "null", "None", "<NA>", "\\N",
];

/// The bits of [`Nodes::sides`].
pub(super) const SOURCE: u8 = 1;
pub(super) const TARGET: u8 = 2;

pub(super) struct Nodes<'a> {
    pub(super) names: Interner,
    /// For each node, the ends at which it stood.
    pub(super) sides: Vec<u8>,
    /// Whether the ids are whole numbers, which some programs write as `7.0` or `1e+05`.
    pub(super) numeric: bool,
    /// Whether sources and targets are two kinds of node.
    pub(super) bipartite: bool,
    /// Whether names stand in quotes, so that a bare `NA` is none.
    pub(super) quoted: bool,
    /// The first bare `NA` or the like that became a node.
    doubtful: Option<&'static str>,
    missing: &'a [String],
}

impl<'a> Nodes<'a> {
    /// `sample` holds some of the cells that will be read.
    pub(super) fn new<'s>(
        text: &str,
        mut sample: impl Iterator<Item = &'s str>,
        options: &'a ReadOptions,
    ) -> Self {
        let is_id = |id: &str| {
            is_integer(id) || MISSING.contains(&id) || options.missing.iter().any(|mark| mark == id)
        };
        Self {
            names: Interner::new(text.len()),
            sides: Vec::new(),
            numeric: sample.all(|cell| cell.split_whitespace().take(2).all(is_id)),
            bipartite: options.bipartite,
            quoted: false,
            doubtful: None,
            missing: &options.missing,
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
        self.missing
            .iter()
            .any(|mark| mark == cell || same_number(mark))
    }

    /// The node that a cell names, as a source on `side` 0 or a target on `side` 1, if any.
    pub(super) fn get(
        &mut self,
        cell: &str,
        in_quotes: bool,
        side: usize,
    ) -> Result<Option<u32>, String> {
        if self.is_marked(cell) {
            return Ok(None);
        }
        if cell.is_empty() || !cell.bytes().all(|byte| byte.is_ascii_digit()) {
            let mark = MISSING
                .into_iter()
                .find(|&mark| mark == cell && (self.numeric || !in_quotes));
            if cell.is_empty() || (mark.is_some() && (self.numeric || self.quoted)) {
                return Ok(None);
            }
            self.doubtful = self.doubtful.or(mark);
            check(cell)?;
            let is_spelt =
                self.numeric && cell.contains(['.', 'e', 'E']) && !spelling::is_rounded(cell);
            if let Some(number) = is_spelt.then(|| whole_number(cell)).flatten() {
                return Ok(Some(self.intern(&number.to_string(), side)));
            }
        }
        Ok(Some(self.intern(cell, side)))
    }

    pub(super) fn intern(&mut self, name: &str, side: usize) -> u32 {
        let mark = [SOURCE, TARGET][side];
        let (node, is_new) = if self.bipartite {
            let name = format!("{}:{name}", ["left", "right"][side]);
            self.names.intern_marked(&name, mark)
        } else {
            self.names.intern_marked(name, mark)
        };
        if is_new {
            self.sides.resize(self.names.count(), 0);
            self.sides[node as usize] |= mark;
        }
        node
    }

    /// The node that a cell would name, if there is one already.
    pub(super) fn find(&self, cell: &str) -> Option<u32> {
        let plain = || {
            self.names
                .find(&whole_number(cell).filter(|_| self.numeric)?.to_string())
        };
        self.names.find(cell).or_else(plain)
    }

    /// The network, with what is in doubt about its names.
    pub(super) fn finish(self, mut builder: Builder) -> Result<Network, ReadError> {
        if self.bipartite {
            builder
                .note("the graph is bipartite, so its nodes are named left:1, right:1 and so on");
        }
        if let Some([a, b]) = self.names.lookalikes() {
            let note = format!(
                "{} and {} are taken for different nodes",
                quote(a),
                quote(b)
            );
            // Short codes, and ids in base 64, differ in case by design.
            if a.len() > 3 && !a.contains(|c: char| c.is_ascii_digit()) {
                builder.warn(format!("{note}; if they are one, spell them alike"));
            }
            builder.note(note);
        }
        // Among the codes of countries, NA is Namibia.
        let is_code =
            |name: &str| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        if let Some(mark) = self.doubtful.filter(|_| !self.names.names().all(is_code)) {
            builder.warn(format!(
                "`{mark}` is taken for the name of a node; if it means \"no node\", set {}, and \
                 otherwise put it in quotes",
                missing_option(mark)
            ));
        }
        builder
            .report
            .warnings
            .extend(spelling::doubts(&self.names));
        builder.finish(self.names.finish())
    }
}

/// The advice to take `mark` for "no node".
pub(super) fn missing_option(mark: &str) -> String {
    let is_plain = !mark.is_empty()
        && mark
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-/".contains(c));
    let flag = if is_plain {
        mark.into()
    } else {
        format!("'{mark}'")
    };
    format!("`missing = {mark:?}` (--missing {flag})")
}

/// Refuses a cell that cannot be a name.
fn check(cell: &str) -> Result<(), String> {
    let name = || quote(cell);
    if cell.starts_with('#') && SPREADSHEET_ERRORS.contains(&cell) {
        Err(format!(
            "{} is a spreadsheet's error, and an edge needs two nodes; restore the name",
            name()
        ))
    } else if cell.contains('\n') {
        Err(format!(
            "the name {} runs over several lines; is a quote missing?",
            name()
        ))
    } else if cell == "{}" || cell.starts_with("{'") {
        Err(format!(
            "{} holds attributes where a node should stand; write one edge on each line",
            name()
        ))
    } else {
        Ok(())
    }
}
