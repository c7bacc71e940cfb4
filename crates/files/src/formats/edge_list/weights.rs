//! Where the numbers on the edges stand, and what they mean.

use super::ends::{Authority, Kind};
use super::{Listing, Preamble};
use crate::builder::{Builder, Meaning, UNWEIGHTED};
use crate::error::{listing, switch};
use crate::headings::is_index;
use crate::number::{Notation, is_number};
use crate::rows::SAMPLE;
use crate::table::Table;
use crate::{ReadError, python};

/// Where the number on each edge stands.
pub(super) enum Numbers {
    Column(usize, Notation),
    /// A column of networkx's dictionaries, and the key in them.
    Attribute(usize, String),
    Absent,
}

impl Listing<'_> {
    /// Finds the numbers on the edges, and tells `builder` what they mean and what is ignored.
    pub(super) fn numbers(
        &self,
        preamble: &Preamble,
        builder: &mut Builder,
    ) -> Result<Numbers, ReadError> {
        let (table, options) = (self.table, self.options);
        let is_spare = |&k: &usize| !self.ends.contains(&k);
        let spare = Vec::from_iter((0..table.width()).filter(is_spare));
        let is_dictionary = |&&k: &&usize| {
            table.columns[k]
                .written()
                .next()
                .is_some_and(|cell| cell.starts_with('{'))
        };
        if let Some(&column) = spare.iter().find(is_dictionary) {
            return self.attributes(column, builder);
        }
        let is_numeric = |&k: &usize| {
            let is_index = table.has_header
                && (is_index(table.heading(k)) && k == 0
                    || table.heading(k).eq_ignore_ascii_case("id"));
            !is_index
                && table.columns[k]
                    .cells()
                    .take(SAMPLE)
                    .any(|cell| is_number(&cell))
        };
        let numeric = Vec::from_iter(spare.iter().copied().filter(is_numeric));
        let unnamed = match numeric[..] {
            [only] if table.has_header => Some(only),
            _ if table.has_header => None,
            _ => numeric
                .iter()
                .copied()
                .find(|&k| k > self.ends[0].min(self.ends[1])),
        };
        let meaning = match &preamble.konect {
            Some(konect) if konect.is_weighted => Meaning::Weights,
            _ if preamble.is_matrix => Meaning::Entries,
            _ => self.meaning_of_unnamed(unnamed)?,
        };
        // A number selects a column too, and words under `value` are no weights.
        let given = options
            .weight_column
            .as_deref()
            .map(|name| table.column(name))
            .transpose()?;
        if let Some(column) = given.filter(|k| self.ends.contains(k)) {
            return Err(table.error(format!(
                "{} cannot hold both nodes and weights",
                table.label(column)
            )));
        }
        let name = |&k: &usize| table.name(k);
        let is_text = |k: &usize| {
            table.heading(*k).eq_ignore_ascii_case("value") && Kind::of(table, *k) == Kind::Word
        };
        let (texts, spare): (Vec<usize>, Vec<usize>) = spare.into_iter().partition(is_text);
        builder.report.ignored.extend(texts.iter().map(name));
        let place = |column| spare.iter().position(|&k| k == column);
        let names = Vec::from_iter(spare.iter().map(name));
        let chosen = match given.and_then(place) {
            Some(k) => builder.take(&names, Some((k, Meaning::Weights))),
            None => builder
                .choose(&names, unnamed.and_then(place).map(|k| (k, meaning)))
                .map_err(|fault| table.error(fault))?,
        };
        if !builder.report.ignored.is_empty() {
            let (ends, ignored) = (
                listing(self.ends.map(|k| table.name(k))),
                listing(&builder.report.ignored),
            );
            builder.note(format!("edges join the columns {ends}; ignored: {ignored}"));
        }
        Ok(match chosen.map(|k| spare[k]) {
            Some(column) if builder.report.weights.is_none() => {
                Numbers::Column(column, table.notation(column).unwrap_or_default())
            }
            Some(column) => Numbers::Column(column, table.notation(column)?),
            None => Numbers::Absent,
        })
    }

    /// A third column without a heading may hold anything. It matters as soon as it holds a 0,
    /// which as a weight is no edge.
    fn meaning_of_unnamed(&self, column: Option<usize>) -> Result<Meaning, ReadError> {
        let (table, options) = (self.table, self.options);
        let is_open = !table.has_header && table.width() == 3 && self.authority < Authority::User;
        let Some(column) = column.filter(|_| is_open && !options.wants_weights()) else {
            return Ok(Meaning::Unknown);
        };
        if options.weighted == Some(false) {
            return Ok(Meaning::Weights);
        }
        let is_zero = |&row: &usize| match table.columns[column].stored(row) {
            Some(value) => value == 0.0,
            None => table.columns[column]
                .cell(row)
                .split('e')
                .next()
                .is_some_and(|digits| {
                    digits.starts_with('0') && digits.bytes().all(|byte| b"0.,".contains(&byte))
                }),
        };
        match (0..table.rows).find(is_zero) {
            Some(row) => Err(table.error_in(row, format!(
                "the 0 in {} is no edge if it is a weight; if so, set {} or {UNWEIGHTED}, and if \
                 the column means something else, name the other two with --ends",
                table.quoted(row),
                switch("weighted")
            ))),
            None => Ok(Meaning::Unknown),
        }
    }

    /// As [`numbers`](Self::numbers), where `column` is like `{'weight': 0.5}`.
    fn attributes(&self, column: usize, builder: &mut Builder) -> Result<Numbers, ReadError> {
        let table = self.table;
        let mut keys: Vec<String> = Vec::new();
        for cell in table.columns[column].cells() {
            for (key, _) in python::entries(&cell) {
                if keys.len() < SAMPLE && !key.is_empty() && !keys.iter().any(|known| known == key)
                {
                    keys.push(key.into());
                }
            }
        }
        let chosen = builder
            .choose(&keys, None)
            .map_err(|fault| table.error(fault))?;
        Ok(chosen.map_or(Numbers::Absent, |k| {
            Numbers::Attribute(column, keys.swap_remove(k))
        }))
    }
}

impl Numbers {
    #[inline]
    pub(super) fn get(&self, table: &Table, row: usize) -> Option<Result<f64, String>> {
        match self {
            Self::Column(column, notation) => table.number(row, *column, *notation),
            Self::Attribute(column, key) => {
                let cell = table.columns[*column].cell(row);
                let (_, value) = python::entries(&cell).find(|entry| entry.0 == key)?;
                Notation::default().optional(value)
            }
            Self::Absent => None,
        }
    }
}
