//! What stands above the first edge: titles, a header or a size line.
//!
//! Nothing is skipped without a note, and a line that may well be an edge is never guessed at.

use super::columns::named_ends;
use crate::file::ReadError;
use crate::file::number::{is_number, whole_number};
use crate::file::rows::{Row, Rows, heading};
use std::ops::Range;

/// Titles and the header lie within this many rows.
const REACH: usize = 20;

#[derive(Default)]
pub(super) struct Preamble<'a> {
    /// The line after which the edges start.
    pub(super) last_line: usize,
    pub(super) header: Option<Row<'a>>,
    /// A size line's number, and the ids that it declares.
    pub(super) declared: Option<(usize, Range<u64>)>,
    pub(super) notes: Vec<String>,
}

impl<'a> Preamble<'a> {
    /// `header` is the user's word on whether the first row is a header or size line.
    pub(super) fn of(rows: &Rows<'a>, header: Option<bool>) -> Result<Self, ReadError> {
        let sample = rows.sample();
        let mut preamble = Self::default();
        if header == Some(false) || sample.is_empty() {
            return Ok(preamble);
        }
        let forced = header == Some(true);
        let named = sample
            .iter()
            .take(REACH)
            .position(|row| named_ends(row).is_some());
        let named = named.filter(|&k| forced || are_titles(&sample, k));
        let start = named.unwrap_or_else(|| titles(&sample));
        for title in &sample[..start] {
            preamble.skip(title, "a title");
        }
        let (first, body) = (&sample[start], &sample[start + 1..]);
        let later = rows.clone().after(first.line);
        if let Some(size) = SizeLine::of(first, &later) {
            if !forced && !size.is_certain {
                return Err(doubt(first, "a size line"));
            }
            preamble.skip(first, "a size line");
            preamble.declared = Some((first.line, size.ids));
        } else if forced
            && first
                .fields
                .iter()
                .all(|field| whole_number(field).is_some())
        {
            preamble.skip(first, "a header");
        } else if forced || is_header(first, body, &later)? {
            preamble.skip(first, "the header");
            preamble.header = Some(first.clone());
        }
        Ok(preamble)
    }

    fn skip(&mut self, row: &Row, what: &str) {
        self.last_line = row.line;
        self.notes.push(format!(
            "line {}, {}, is taken for {what}",
            row.line,
            row.quoted()
        ));
    }
}

fn doubt(row: &Row, what: &str) -> ReadError {
    let message = format!(
        "{} may be {what} or an edge; set `header = true` (--header) to skip it, or \
         `header = false` (--no-header) to keep it",
        row.quoted()
    );
    ReadError::at(row.line, message)
}

fn has_numeric_ends(row: &Row) -> bool {
    is_number(row.get(0)) && is_number(row.get(1))
}

/// Whether the rows above row `header` differ from edges: in shape, in kind, by a gap below or
/// by words that no edge has.
fn are_titles(rows: &[Row], header: usize) -> bool {
    let (above, line) = (&rows[..header], rows[header].line);
    let numeric = rows.get(header + 1).is_some_and(has_numeric_ends);
    let is_set_apart = above.last().is_some_and(|last| last.line + 1 < line);
    above.iter().all(|row| {
        let is_unlike = numeric || row.filled() != rows[header].filled();
        let shares_name = |edge: &Row| edge.fields.iter().any(|name| row.fields.contains(name));
        let is_foreign = !rows[header + 1..].iter().any(shares_name);
        !has_numeric_ends(row) && (is_set_apart || is_unlike || is_foreign)
    })
}

/// The number of rows that are titles, when no header names its columns in a known way.
fn titles(rows: &[Row]) -> usize {
    let usual = rows[rows.len() - 1].width();
    let numbers_from = rows
        .iter()
        .rposition(|row| !has_numeric_ends(row))
        .map_or(0, |k| k + 1);
    let is_title = |&(k, row): &(usize, &Row)| {
        let above_numbers =
            k < numbers_from && numbers_from < rows.len().min(REACH) && !is_number(row.get(0));
        let is_prose =
            row.width() > usual + 1 && row.fields.iter().skip(2).any(|field| !is_number(field));
        (row.filled() == 1 && whole_number(row.get(0)).is_none())
            || (above_numbers
                && row.width() != usual
                && (k + 1 < numbers_from || row.width() > usual))
            || (is_prose
                && !row.get(2).starts_with('{')
                && rows[k + 1..]
                    .iter()
                    .rev()
                    .take(3)
                    .all(|row| row.width() == usual))
    };
    rows[..rows.len() - 1]
        .iter()
        .take(REACH)
        .enumerate()
        .take_while(is_title)
        .count()
}

fn is_header(first: &Row, body: &[Row], later: &Rows) -> Result<bool, ReadError> {
    let named = named_ends(first);
    let ends = named.unwrap_or([0, 1]);
    let names = ends.map(|column| first.get(column));
    let mostly_numbers = |column: usize| {
        10 * body.iter().filter(|row| is_number(row.get(column))).count() > 9 * body.len()
    };
    let text_above_numbers = |column: usize| {
        let cell = first.get(column);
        mostly_numbers(column) && !is_number(cell) && cell.parse::<f64>().is_err()
    };
    let recurs = || {
        let mut others = later
            .clone()
            .map_while(Result::ok)
            .filter(|row| !row.repeats(first));
        others.any(|row| ends.iter().any(|&column| names.contains(&row.get(column))))
    };
    let text_above_weights = (2..first.width()).any(text_above_numbers);
    if named.is_some() {
        let is_doubtful = !text_above_weights && !ends.into_iter().all(mostly_numbers) && recurs();
        return if is_doubtful {
            Err(doubt(first, "a header"))
        } else {
            Ok(true)
        };
    }
    if body.is_empty() || first.width() < 2 {
        return Ok(false);
    }
    if first.get(0).is_empty() {
        return Ok(first.width() > 2 && (first.get(1) == "0" || !is_number(first.get(2))));
    }
    if has_numeric_ends(first) {
        // pandas heads unnamed columns with 0 and 1.
        let are_positions = names == ["0", "1"]
            && !body
                .iter()
                .any(|row| is_number(row.get(0)) || is_number(row.get(1)));
        return if are_positions {
            Err(doubt(first, "a header"))
        } else {
            Ok(false)
        };
    }
    if recurs() {
        return Ok(false);
    }
    if text_above_weights || (text_above_numbers(0) && text_above_numbers(1)) {
        return Ok(true);
    }

    // Both names are new. They are nodes if they are built like the others, as `n1` and `n7` are.
    let stem = |name: &str| {
        heading(name)
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .to_owned()
    };
    let is_familiar = |column: usize| {
        body.iter()
            .any(|row| stem(row.get(column)) == stem(names[column]))
    };
    let has_weight = is_number(first.get(2)) && mostly_numbers(2);
    let is_letter = |name: &str| name.chars().count() == 1;
    let are_letters = std::iter::once(first)
        .chain(body)
        .all(|row| is_letter(row.get(0)) && is_letter(row.get(1)))
        && !["uv", "ij", "xy", "st"].contains(&heading(&names.concat()).as_str());
    if has_weight || are_letters || (is_familiar(0) && is_familiar(1)) {
        return Ok(false);
    }
    let [a, b] = names.map(heading);
    let is_pair = |(one, two)| {
        a.strip_suffix(one)
            .is_some_and(|stem| stem.len() > 1 && b.strip_suffix(two) == Some(stem))
    };
    if [('1', '2'), ('a', 'b')].into_iter().any(is_pair) {
        Ok(true)
    } else {
        Err(doubt(first, "a header"))
    }
}

/// A first row `nodes`, `nodes edges` or `nodes nodes edges`, which the rest of the file fits.
struct SizeLine {
    ids: Range<u64>,
    is_certain: bool,
}

impl SizeLine {
    fn of(first: &Row, later: &Rows) -> Option<Self> {
        let numbers: Option<Vec<u64>> = first
            .fields
            .iter()
            .map(|field| whole_number(field))
            .collect();
        let (nodes, edges) = match numbers?[..] {
            [nodes] => (nodes, None),
            [nodes, edges] => (nodes, Some(edges)),
            [rows, columns, edges] if rows == columns => (rows, Some(edges)),
            _ => return None,
        };
        let (mut count, mut smallest, mut largest, mut is_unlike) = (0, u64::MAX, 0, true);
        let (mut later, mut row) = (later.clone(), Row::default());
        while later.read(&mut row).ok()? {
            for column in 0..2 {
                let id = whole_number(row.get(column)).filter(|&id| id <= nodes)?;
                (smallest, largest) = (smallest.min(id), largest.max(id));
            }
            count += 1;
            is_unlike &= row.width() != first.width();
        }
        let fits = edges.is_none_or(|edges| edges == count);
        let is_square = first.width() == 3;
        // A square size that no id reaches, with too many entries, is what a cut-off file shows.
        let is_cut_off = is_square && edges > Some(count) && (largest < nodes || is_unlike);
        let start = u64::from(smallest > 0);
        let in_range = count > 0 && largest - start < nodes;
        (in_range && (fits || is_cut_off)).then(|| Self {
            ids: start..nodes.saturating_add(start),
            is_certain: fits && (is_unlike || (is_square && count > 3)),
        })
    }
}
