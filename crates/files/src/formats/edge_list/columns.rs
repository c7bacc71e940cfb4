//! Which columns of an edge list hold the two ends and the weight.

use super::table::Table;
use crate::builder::{Builder, ONLY_LENGTHS};
use crate::error::quote;
use crate::headings::{are_paired, is_amount, is_counter, is_length, is_relative, named_ends};
use crate::network::LENGTH_NAMES;
use crate::number::is_number;
use crate::rows::Row;
use crate::{ReadError, ReadOptions, python};

/// So many ignored columns are named in a note.
const NAMED: usize = 6;

pub(super) struct Columns<'a> {
    pub(super) ends: [usize; 2],
    weight: Option<usize>,
    /// A column of lengths, which is the weight's if there is one.
    lengths: Option<usize>,
    weight_names: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    pub(super) fn of(table: &Table, options: &'a ReadOptions) -> Result<Self, ReadError> {
        let weight_names = options.weight_names();
        let named = weight_names
            .iter()
            .find_map(|name| table.header.as_ref()?.column(name));
        let ends = match &options.ends {
            Some(given) => given_ends(table, given)?,
            None => usual_ends(table, named),
        };
        let is_spare = |&k: &usize| {
            !ends.contains(&k)
                && !is_counter(table.heading(k))
                && table.sample.iter().any(|row| is_number(row.get(k)))
        };
        let spare: Vec<usize> = (0..table.width()).filter(is_spare).collect();
        let lengths = spare.iter().copied().find(|&k| is_length(table.heading(k)));
        let unnamed = match (&options.weight_column, &spare[..]) {
            (Some(name), _) => position(name),
            (None, _) if options.invert_weights && lengths.is_some() => lengths,
            (None, &[only]) if table.has_header_row() => Some(only),
            (None, _) if table.has_header_row() => None,
            (None, _) => (ends[0].min(ends[1])..).find(|k| !ends.contains(k)),
        };
        let weight = named.or(unnamed);
        let lengths = weight.or(lengths).filter(|&k| is_length(table.heading(k)));
        let refusal = match (weight, &table.header) {
            _ if !options.wants_weights() => None,
            (Some(k), _) if ends.contains(&k) => Some(format!(
                "column {} cannot hold both nodes and weights",
                table.label(k)
            )),
            (None, _) if lengths.is_some() && options.weight_column.is_none() => {
                Some(ONLY_LENGTHS.into())
            }
            (None, Some(header)) if !table.sample.iter().any(|row| dictionary(row).is_some()) => {
                Some(format!(
                    "the header {} has no column {}; name the weights' column with `weight_column` \
                 (--weight-column), or leave `weighted` out",
                    header.quoted(),
                    quote(weight_names[0]),
                ))
            }
            _ => None,
        };
        match refusal {
            Some(message) => Err(table.error(message)),
            None => Ok(Self {
                ends,
                weight,
                lengths,
                weight_names,
            }),
        }
    }

    /// The text of the row's weight, if it has one.
    pub(super) fn weight<'r>(&self, row: &'r Row) -> Option<&'r str> {
        match dictionary(row) {
            Some(attributes) => entry(attributes, &self.weight_names).map(|(_, value)| value),
            None => Some(row.get(self.weight?)).filter(|cell| !cell.is_empty()),
        }
    }

    /// Says what became of each column, if there was a choice, and whether the weights are lengths.
    pub(super) fn describe(&self, table: &Table, builder: &mut Builder) -> Result<(), ReadError> {
        if let Some(attributes) = table.sample.first().and_then(dictionary) {
            let weight = entry(attributes, &self.weight_names);
            if let Some((key, _)) = weight
                .or(entry(attributes, &LENGTH_NAMES))
                .filter(|found| is_length(found.0))
            {
                if builder.weighted && weight.is_none() {
                    return Err(table.error(ONLY_LENGTHS));
                }
                builder.found_lengths(&format!("the attribute {}", quote(key)));
            }
            return Ok(());
        }
        if let Some(k) = self.lengths {
            builder.found_lengths(&format!("column {}", table.label(k)));
        }
        if table.width() <= 2 {
            return Ok(());
        }
        let [from, to] = self.ends.map(|k| table.label(k));
        let mut note = format!("edges join columns {from} and {to}");
        let weight = self.weight.filter(|_| builder.weighted);
        note.extend(weight.map(|k| format!(", weighted by {}", table.label(k))));
        let is_ignored = |k: &usize| !self.ends.contains(k) && Some(*k) != weight;
        let ignored: Vec<usize> = (0..table.width()).filter(is_ignored).collect();
        let labels: Vec<String> = ignored
            .iter()
            .take(NAMED)
            .map(|&k| table.label(k))
            .collect();
        note.extend((!ignored.is_empty()).then(|| format!("; ignored: {}", labels.join(", "))));
        note.extend(
            (ignored.len() > NAMED).then(|| format!(" and {} more", ignored.len() - NAMED)),
        );
        builder.note(note);
        Ok(())
    }
}

/// The attributes that networkx writes after the ends, as in `1 2 {'weight': 0.5}`.
pub(super) fn dictionary<'r>(row: &'r Row) -> Option<&'r str> {
    Some(row.get(2)).filter(|cell| cell.starts_with('{'))
}

/// The first of `names` that a dictionary has, and its value.
fn entry<'r>(dictionary: &'r str, names: &[&str]) -> Option<(&'r str, &'r str)> {
    let find = |name: &&str| python::entries(dictionary).find(|(key, _)| key == name);
    names.iter().find_map(find)
}

/// The column with this number, counted from 1.
fn position(name: &str) -> Option<usize> {
    name.trim().parse::<usize>().ok()?.checked_sub(1)
}

/// The columns that the header names as ends, or else the first two that are not numbers of rows
/// or weights. A comment counts only if it names the ends.
fn usual_ends(table: &Table, weight: Option<usize>) -> [usize; 2] {
    let header = table.header.as_ref();
    if let Some(ends) = header.and_then(named_ends) {
        return ends;
    }
    let is_free = |&k: &usize| Some(k) != weight && !is_amount(table.heading(k));
    let free: Vec<usize> = (0..table.width())
        .filter(|_| table.has_header_row())
        .filter(is_free)
        .collect();
    // In `id,parent,depth` the ids are nodes.
    let is_key = |b| {
        !table.heading(0).is_empty()
            && is_relative(table.heading(free[1]))
            && !is_relative(table.heading(b))
            && !are_paired(table.heading(free[1]), table.heading(b))
    };
    match free[..] {
        [0, a, b, ..] if is_counter(table.heading(0)) && !is_key(b) => [a, b],
        [a, b, ..] => [a, b],
        _ => [0, 1],
    }
}

/// The columns in `A,B`. Two numbers are positions, even where they are headings too.
fn given_ends(table: &Table, given: &str) -> Result<[usize; 2], ReadError> {
    let numbered = |name: &str| position(name).filter(|&k| k < table.width());
    let headed = |name: &str| table.header.as_ref()?.column(name.trim());
    let cuts = || {
        given
            .match_indices(',')
            .map(|(at, _)| (&given[..at], &given[at + 1..]))
    };
    let both =
        |find: &dyn Fn(&str) -> Option<usize>| cuts().find_map(|(a, b)| Some([find(a)?, find(b)?]));
    let found = both(&numbered).or_else(|| both(&|name| headed(name).or(numbered(name))));
    let headings = table.header.as_ref().map(Row::quoted);
    let headings = headings.map(|headings| format!(", or by their headings in {headings}"));
    found.filter(|[a, b]| a != b).ok_or_else(|| {
        table.error(format!(
            "{} in `ends` (--ends) should be two different columns, as `A,B`: by their numbers \
             from 1 to {}{}",
            quote(given),
            table.width(),
            headings.unwrap_or_default(),
        ))
    })
}
