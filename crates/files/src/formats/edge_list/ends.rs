//! The two columns that hold the nodes: by the user's word, by their headings, or by convention.

use crate::error::{listing, quote, setting};
use crate::headings::{are_paired, heading, is_index, is_length, named_ends, refers_to};
use crate::number::{is_blank, is_integer, is_number, is_time};
use crate::rows::{Delimiter, SAMPLE};
use crate::table::Table;
use crate::{ReadError, ReadOptions};
use rustc_hash::FxHashMap;

/// So many columns are searched for the ends, and so many rows for what a column describes.
const SEARCHED_COLUMNS: usize = 32;
const SEARCHED_ROWS: usize = 10_000;

/// What says which columns the ends are, from the weakest on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Authority {
    /// They are the first two, which the rest of the table must bear out.
    Convention,
    Headings,
    User,
}

/// What the first cells of a column hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Whole,
    Word,
    /// Fractions, dates or times.
    Measure,
    Empty,
}

impl Kind {
    pub(super) fn of(table: &Table, column: usize) -> Self {
        let cells = table.columns[column].cells().take(SAMPLE);
        let cells = Vec::from_iter(cells.filter(|cell| !is_blank(cell) && !cell.starts_with('{')));
        match cells {
            _ if cells.is_empty() => Self::Empty,
            _ if cells.iter().all(|cell| is_integer(cell)) => Self::Whole,
            _ if cells.iter().all(|cell| is_number(cell) || is_time(cell)) => Self::Measure,
            _ => Self::Word,
        }
    }
}

/// The columns that could hold nodes: those that are not a margin, an index or headed as weights.
pub(super) fn free_columns(table: &Table) -> Vec<usize> {
    let is_free = |&k: &usize| {
        let name = table.heading(k);
        let is_index = k == 0 && table.has_header && table.width() > 2 && is_index(name);
        let is_weight =
            ["weight", "weights", "value"].contains(&&*heading(name)) || is_length(name);
        !is_index && !is_weight && (k > 0 || Kind::of(table, k) != Kind::Empty)
    };
    (0..table.width().min(SEARCHED_COLUMNS))
        .filter(is_free)
        .collect()
}

pub(super) fn of(
    table: &Table,
    options: &ReadOptions,
) -> Result<([usize; 2], Authority), ReadError> {
    if let Some(given) = &options.ends {
        return Ok((given_ends(table, given)?, Authority::User));
    }
    if let Some(file) = table.file.as_ref().filter(|file| file.lacks_heading)
        && (file.delimiter == Delimiter::COMMA || !table.columns[0].counts_rows())
    {
        let last = table.width() - 1;
        let ends =
            named_ends(&table.headings()).map_or([1.min(last - 1), 2.min(last)], |found| found.0);
        return Err(table.error_in(
            0,
            format!(
                "each row has one more field than the header; if the first names the rows, set {}; \
                 otherwise head every column, and put quotes around what contains the separator",
                option(table, ends)
            ),
        ));
    }
    let free = free_columns(table);
    match headed(table, &free)? {
        Some(ends) => Ok((ends, Authority::Headings)),
        None => Ok((
            free.first_chunk().map_or([0, 1], |&ends| ends),
            Authority::Convention,
        )),
    }
}

/// The one pair of columns that is headed as two ends. Further pairs may only describe it, as
/// second names do.
fn headed(table: &Table, free: &[usize]) -> Result<Option<[usize; 2]>, ReadError> {
    let named = named_ends(&table.headings());
    let holds_names = |pair: &[usize; 2]| pair.iter().all(|&k| Kind::of(table, k) != Kind::Measure);
    let is_pair = |&[a, b]: &[usize; 2]| {
        let (one, other) = (table.heading(a), table.heading(b));
        let is_next = free.starts_with(&[a, b]) && refers_to(one, other);
        a < b && table.has_header && (is_next || are_paired(one, other))
    };
    let all = free.iter().flat_map(|&a| free.iter().map(move |&b| [a, b]));
    let mut pairs = Vec::from_iter(all.filter(is_pair).filter(holds_names));
    if let Some(([a, b], is_certain)) = named.filter(|named| holds_names(&named.0)) {
        pairs.retain(|pair| !pair.contains(&a) && !pair.contains(&b));
        let is_earlier =
            |pair: &&[usize; 2]| pair[0] < a.min(b) && !describes(table, [a, b], **pair);
        let earlier = pairs.iter().filter(is_earlier).count();
        if (is_certain && earlier == 0) || heading(table.heading(a)) == "source" {
            return Ok(Some([a, b]));
        }
        pairs.insert(pairs.partition_point(|pair| pair[0] < a.min(b)), [a, b]);
    }
    let Some((&first, others)) = pairs.split_first() else {
        return Ok(named.map(|named| named.0).filter(|_| free.len() <= 2));
    };
    // `V1,V2,V3` only numbers the columns.
    let is_numbered = |k| heading(table.heading(k)).ends_with(['0', '1', '2', '3']);
    let stem = |k| {
        heading(table.heading(k))
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .to_owned()
    };
    if free
        .iter()
        .filter(|&&k| is_numbered(k) && stem(k) == stem(first[0]))
        .count()
        > 2
    {
        return Ok(None);
    }
    let Some(&other) = others.iter().find(|&&pair| !describes(table, first, pair)) else {
        return Ok(Some(first));
    };
    let [best, rival] = if describes(table, other, first) {
        [other, first]
    } else {
        [first, other]
    };
    Err(table.error(format!(
        "two pairs of columns are headed like the ends of edges; if the nodes are in {} and not in \
         {}, set {}",
        listing(best.map(|k| table.name(k))),
        listing(rival.map(|k| table.name(k))),
        option(table, best)
    )))
}

/// Whether each node in the columns `ends` always has the same value in the columns `pair`.
fn describes(table: &Table, ends: [usize; 2], pair: [usize; 2]) -> bool {
    let mut known = FxHashMap::default();
    let mut cells = (0..table.rows.min(SEARCHED_ROWS)).flat_map(|row| {
        [0, 1].map(|side| [ends[side], pair[side]].map(|k| table.columns[k].cell(row)))
    });
    // Anything would describe nodes that never repeat.
    cells.all(|[node, value]| *known.entry(node).or_insert_with(|| value.clone()) == value)
        && known.len() < 2 * table.rows.min(SEARCHED_ROWS)
}

/// The columns in `A,B`. In a file, two numbers are positions even where they are headings too.
fn given_ends(table: &Table, given: &str) -> Result<[usize; 2], ReadError> {
    let cuts = || (given.match_indices(',')).map(|(at, _)| (&given[..at], &given[at + 1..]));
    let both =
        |find: &dyn Fn(&str) -> Option<usize>| cuts().find_map(|(a, b)| Some([find(a)?, find(b)?]));
    let numbered = both(&|name| table.numbered(name)).filter(|_| table.file.is_some());
    let found = numbered.or_else(|| both(&|name| table.column(name).ok()));
    found.filter(|[a, b]| a != b).ok_or_else(|| {
        let headings = format!(", or by their headings among {}", listing(table.headings()));
        table.error(format!(
            "{} in `ends` (--ends) should be two different columns, as `A,B`: by their numbers \
             from 1 to {}{}",
            quote(given),
            table.width(),
            if table.has_header { &headings } else { "" },
        ))
    })
}

/// The advice to take the ends from these columns.
pub(super) fn option(table: &Table, ends: [usize; 2]) -> String {
    let is_plain =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let names = ends.map(|k| table.name(k));
    let headed = names.join(",");
    let is_safe = table.file.is_none() || names.iter().all(|name| is_plain(name));
    match is_safe && given_ends(table, &headed) == Ok(ends) {
        true => setting("ends", &headed),
        false => setting("ends", &format!("{},{}", ends[0] + 1, ends[1] + 1)),
    }
}
