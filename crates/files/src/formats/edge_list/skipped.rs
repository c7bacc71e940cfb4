//! Tests the lines that were skipped, and those that perhaps should have been.

use super::preamble::are_positions;
use super::reading::{Doubt, Reading};
use crate::ReadError;
use crate::headings::{is_relative, named_ends};
use crate::number::is_number;
use crate::rows::{Delimiter, Row, Rows, comments, heading};

/// Up to so many words are out of place among at least three times as many numbered nodes.
const STRAY_WORDS: usize = 2;
/// How the rows below a table begin.
const REMARKS: [&str; 7] = ["total", "totals", "sum", "count", "note", "notes", "source"];

pub(super) fn doubts(reading: &Reading) -> impl Iterator<Item = Doubt> {
    let checks = [comment, title, positions, lone_row, stray_row];
    checks.map(|check| check(reading)).into_iter().flatten()
}

fn warning(row: &Row, doubt: &str) -> Doubt {
    Doubt::Warning(format!("line {}, {}, {doubt}", row.line, row.quoted()))
}

/// A comment that reads as an edge whose first name starts with `#` or `%`, or that names a node.
fn comment(reading: &Reading) -> Option<Doubt> {
    const TAG: &str = "may be a comment or an edge, as names may start with # or %; put such \
                       names in quotes, and a space after a comment's mark";
    const LGL: &str = "is skipped as a comment, but names a node, as in the format LGL; if the \
                       rows below it are its neighbours, export the graph as an edge list";
    let (table, [a, b]) = (reading.table, reading.ends);
    let is_tag = |name: &str| name.starts_with(['#', '%']);
    let has_tags = reading.nodes.names.words().any(is_tag);
    let first_edge = table.sample.first().map_or(0, |row| row.line);
    let header = table.preamble.header.as_ref();
    let width = header.or(table.sample.first()).map_or(2, |row| row.cells);
    let mut named_nodes = 0;
    let mut comments = comments(table.text, reading.last_comment + 1);
    comments.find_map(|(line, comment)| {
        let rest = &comment[1..];
        let names_node = rest.starts_with(' ') && reading.is_node(rest.trim());
        named_nodes += usize::from(names_node && line + 1 >= first_edge);
        if named_nodes > 1 {
            return Some(Doubt::Warning(format!("line {line} {LGL}")));
        }
        let is_above_header = header.is_some_and(|header| line < header.line);
        let is_numeric = reading.nodes.numeric && reading.rows > 0;
        if is_above_header || is_numeric || !rest.starts_with(char::is_alphanumeric) {
            return None;
        }
        let row = Rows::new(rest, table.delimiter).next()?.ok()?;
        // An edge that was put out of use names its nodes as they are.
        let is_new = row.cells == width && a.min(b) == 0 && !reading.is_node(row.get(0));
        let other = row.get(a.max(b));
        if has_tags || (is_new && (reading.is_node(other) || is_tag(other) || reading.rows == 0)) {
            let error = ReadError::at(line, format!("this line {TAG}"));
            return Some(Doubt::Contradiction(error));
        }
        let is_among_edges = header.is_some() || line > first_edge;
        (is_new && is_among_edges && table.delimiter != Delimiter::Spaces)
            .then(|| Doubt::Warning(format!("line {line} is skipped, but {TAG}")))
    })
}

/// A title that is as wide as an edge, and holds a node or may be the header itself.
fn title(reading: &Reading) -> Option<Doubt> {
    const DOUBT: &str = "is skipped, but looks like an edge; if it is none, put `# ` before it, \
                         and if it is one, move it down among the others";
    let (preamble, first) = (&reading.table.preamble, reading.table.sample.first()?);
    let header = preamble.header.as_ref();
    let looks_like_edge = |row: &&Row| {
        let is_known = |&k: &usize| !is_number(row.get(k)) && reading.is_node(row.get(k));
        let is_beside = |header: &Row| {
            header.line < row.line || (header.line == row.line + 1 && named_ends(header).is_none())
        };
        (row.width(), row.filled()) == (first.width(), first.filled())
            && (reading.ends.iter().any(is_known) || header.is_some_and(is_beside))
    };
    Some(warning(
        preamble.titles.iter().find(looks_like_edge)?,
        DOUBT,
    ))
}

/// A first row `0,1` whose nodes are strangers to the rest, or whose `2` is the only whole weight.
fn positions(reading: &Reading) -> Option<Doubt> {
    const DOUBT: &str = "is taken for an edge, but may be the header that pandas gives to unnamed \
                         columns; if so, set `header = true` (--header)";
    let table = reading.table;
    let (first, rest) = table.sample.split_first()?;
    let is_open = reading.options.header.is_none() && table.preamble.last_line == 0;
    if !is_open || rest.is_empty() || !are_positions(first) {
        return None;
    }
    let recurs = || {
        let mut later = table.body.clone().skip(1).map_while(Result::ok);
        later.any(|row| (0..2).any(|k| ["0", "1"].contains(&row.get(k))))
    };
    let is_apart = !reading.is_node("2") && !reading.is_node("3") && !recurs();
    let has_decimals = rest.iter().all(|row| row.get(2).contains('.'));
    let is_odd_weight = first.width() > 2 && has_decimals && table.delimiter != Delimiter::Spaces;
    (is_apart || is_odd_weight).then(|| warning(first, DOUBT))
}

/// A row with an empty end that may be no lone node, but a total, a remark or a damaged edge.
fn lone_row(reading: &Reading) -> Option<Doubt> {
    const DOUBT: &str = "is taken for a node without an edge, but has more fields; if it lost an \
                         end, correct it, and if not, set `missing = \"\"` (--missing '')";
    let [a, b] = reading.ends;
    let spaces = |row: &Row| row.get(a).matches(' ').count();
    let edges = reading
        .table
        .sample
        .iter()
        .filter(|row| !row.get(b).is_empty());
    let most_spaces = edges.map(spaces).max().unwrap_or(0);
    let is_remark = |row: &&Row| {
        let word = heading(row.get(a).split(' ').next().unwrap_or(""));
        REMARKS.contains(&word.as_str()) || spaces(row) > most_spaces + 1
    };
    let is_open = |row: &&Row| row.get(b).is_empty() && !reading.nodes.is_marked("");
    let mut rows = reading.lone.iter().filter(is_open);
    if let Some(row) = rows.clone().find(is_remark) {
        let message = format!(
            "{} is not an edge, which needs two nodes; if it is a total or a remark, remove it",
            row.quoted()
        );
        return Some(Doubt::Contradiction(ReadError::at(row.line, message)));
    }
    // In a table of nodes, the root has no parent and the outlet no next reach.
    let row = rows.find(|row| row.width() > a.max(b) && !is_relative(reading.table.heading(b)))?;
    Some(warning(row, DOUBT))
}

/// A single row with a word where all others have numbers, or with the headings of a second table.
fn stray_row(reading: &Reading) -> Option<Doubt> {
    const DOUBT: &str = "is taken for an edge, but is unlike the others; if it is none, correct or \
                         remove it";
    let (names, ends) = (&reading.nodes.names, reading.ends);
    let mut words = names.words().filter(|name| !is_number(name));
    let is_numeric = words.clone().nth(STRAY_WORDS).is_none() && names.count() > 3 * STRAY_WORDS;
    let mut headings = [
        ["source", "target"],
        ["Source", "Target"],
        ["from", "to"],
        ["From", "To"],
    ]
    .into_iter();
    let heading = headings.find(|pair| pair.iter().all(|name| reading.is_node(name)));
    let word = heading
        .map(|pair| pair[0])
        .or(words.next().filter(|_| is_numeric))?;
    let rows = reading.table.body.clone().map_while(Result::ok);
    let mut rows = rows.filter(|row| ends.iter().any(|&k| row.get(k) == word));
    let row = rows
        .next()
        .filter(|row| is_numeric || named_ends(row).is_some())?;
    let is_settled = reading.options.header.is_some() && row.line == reading.table.sample[0].line;
    (rows.next().is_none() && !is_settled).then(|| warning(&row, DOUBT))
}
