//! Checks that every line of an edge list is accounted for: that no comment is an edge, and that
//! no edge is a remark, a list or a mark for "no node".

use super::ends::{Authority, Kind, option};
use super::{Listing, SOURCE, TARGET};
use crate::error::{quote, setting};
use crate::formats::adjacency_list;
use crate::formats::nodes::doubtful_mark;
use crate::headings::{heading, named_ends, refers_to};
use crate::number::{MISSING, is_blank, is_integer, is_number};
use crate::rows::{Delimiter, Rows};
use crate::table::Table;
use crate::{Format, ReadError};
use std::borrow::Cow;

/// A word is out of place among at least this many numbered nodes.
const MANY_NUMBERS: usize = 3;

/// Refuses rows of different widths under no header, unless only a weight is optional.
pub(super) fn check_widths(table: &Table, ends: [usize; 2]) -> Result<(), ReadError> {
    let is_dictionary = |cell: Cow<str>| cell.starts_with('{');
    let mut later = table.columns.iter().skip(3).filter(|_| !table.has_header);
    if let Some(row) = later.find_map(|column| column.written().position(is_dictionary)) {
        return Err(table.error_in(row, format!(
            "{} has more than two words before its attributes, so names contain spaces; put them \
             in quotes, or write the file with tabs between the fields",
            table.quoted(row)
        )));
    }
    let Some((file, row)) = table
        .file
        .as_ref()
        .and_then(|file| Some((file, file.uneven?)))
    else {
        return Ok(());
    };
    let third = (table.width() > 2).then(|| Kind::of(table, 2));
    if table.has_header || (table.width() <= 3 && !matches!(third, Some(Kind::Whole | Kind::Word)))
    {
        return Ok(());
    }
    let mut advice = Vec::new();
    if third == Some(Kind::Word) {
        advice.push("put quotes around a name that contains the separator".into());
    }
    if adjacency_list::resembles(table, file.delimiter) {
        let lists = Format::AdjacencyList.option();
        advice.push(format!(
            "if each row holds a node and its neighbours, set {lists}"
        ));
    } else if third == Some(Kind::Whole) && table.width() == 3 {
        advice.push(format!(
            "if only a weight is optional, set {}",
            option(table, ends)
        ));
    }
    advice.push("otherwise give each edge one row, with the same fields".into());
    let message = format!(
        "{} has other fields than the first row; {}",
        table.quoted(row),
        advice.join("; ")
    );
    Err(table.error_in(row, message))
}

pub(super) fn check(listing: &Listing) -> Result<(), ReadError> {
    comments(listing)?;
    if listing.options.exact_names || listing.nodes.bipartite {
        return Ok(());
    }
    remarks(listing)?;
    let is_open = listing.authority < Authority::User;
    let fault = is_open.then(|| joined_names(listing).or_else(|| placeholder(listing)));
    fault
        .flatten()
        .map_or(Ok(()), |message| Err(listing.table.error(message)))
}

/// Headings in memory that are an edge, as when pandas reads a file without a header.
pub(super) fn edge_as_header(listing: &Listing) -> Option<String> {
    let table = listing.table;
    let is_node = |name: &str| is_number(name) || listing.nodes.names.find(name).is_some();
    let is_edge = table.file.is_none() && listing.ends.iter().any(|&k| is_node(table.heading(k)));
    is_edge.then(|| {
        "the headings look like an edge; if they are one, read the file without a header".into()
    })
}

/// Refuses a comment that reads as an edge whose first name starts with `#` or `%`, and comments
/// that name nodes, as in the format LGL.
fn comments(listing: &Listing) -> Result<(), ReadError> {
    let (table, names) = (listing.table, &listing.nodes.names);
    let Some(file) = table.file.as_ref().filter(|file| !file.comments.is_empty()) else {
        return Ok(());
    };
    let is_node = |name: &str| names.find(name).is_some();
    let is_tag = |name: &str| name.starts_with(['#', '%']);
    let has_tags = names.words().any(is_tag);
    let (top, mut named) = (file.top, 0);
    for (line, comment) in &file.comments {
        let rest = &comment[1..];
        named += usize::from(rest.starts_with(' ') && is_node(rest) && line + 1 >= top);
        if named > 1 {
            let message =
                "this comment names a node, as in the format LGL; export the graph as an edge list";
            return Err(ReadError::at(*line, message));
        }
        let is_skipped =
            (table.has_header && *line < top) || (listing.nodes.numeric && table.rows > 0);
        let row = Rows::new(rest, file.delimiter)
            .next()
            .and_then(Result::ok)
            .unwrap_or_default();
        if is_skipped || !rest.starts_with(char::is_alphanumeric) || row.width() < 2 {
            continue;
        }
        // An edge that was put out of use names its nodes as they are.
        let is_new =
            row.cells == table.width() && listing.ends.contains(&0) && !is_node(row.get(0));
        let other = row.get(listing.ends[0].max(listing.ends[1]));
        let is_among_edges = *line > top && file.delimiter != Delimiter::Spaces;
        if has_tags
            || (is_new && (is_node(other) || is_tag(other) || is_among_edges || table.rows == 0))
        {
            let message = "this line may be a comment or an edge, as names may start with # or %; \
                           put such names in quotes, and a space after a comment's mark";
            return Err(ReadError::at(*line, message));
        }
    }
    Ok(())
}

/// Refuses a row that stands alone and is a total, a second header, or words among numbers.
fn remarks(listing: &Listing) -> Result<(), ReadError> {
    let (table, names) = (listing.table, &listing.nodes.names);
    let is_word = |name: &str| !is_number(name) && !is_blank(name);
    let words = Vec::from_iter(names.words().filter(|name| is_word(name)).take(3));
    let is_numbered = words.len() < 3 && names.count() >= words.len() + MANY_NUMBERS;
    let is_remark = |name: &&str| {
        let first = name.split([' ', ':']).next().unwrap_or(name);
        let is = |word: &&str| first.eq_ignore_ascii_case(word);
        (is_numbered && is_word(name)) || ["total", "sum", "source", "from"].iter().any(is)
    };
    for name in names.words().filter(is_remark).take(MANY_NUMBERS) {
        let cells = |row| listing.ends.map(|k| table.columns[k].cell(row));
        let mut rows = (0..table.rows).filter(|&row| cells(row).iter().any(|cell| cell == name));
        let (Some(row), None) = (rows.next(), rows.next()) else {
            continue;
        };
        let [source, target] = cells(row);
        let is_last = row + 1 == table.rows;
        let is_total = is_last && (target.is_empty() || is_number(&target) && words.len() == 3);
        let is_unlike =
            is_total || named_ends(&cells(row)).is_some() || (is_numbered && source == name);
        if is_unlike && !(row == 0 && listing.options.header == Some(false)) {
            return Err(table.error_in(row, format!(
                "{} is unlike the other edges; if it is a total, a heading or a remark, remove it, \
                 and otherwise set --exact-names",
                table.quoted(row)
            )));
        }
    }
    Ok(())
}

/// A name that is made of other names, or of a name and a number: a second separator is at work.
fn joined_names(listing: &Listing) -> Option<String> {
    let names = &listing.nodes.names;
    let is_node = |name: &str| names.find(name).is_some();
    let are_apart = listing.counts()[2] == 0;
    let pieces = |name: &'_ str, mark: char| -> Vec<String> {
        let pieces = name.trim_matches(['[', ']']).split(mark);
        pieces
            .map(|piece| piece.trim_matches([' ', '\'']).into())
            .collect()
    };
    let mut joined = names.words().flat_map(|name| {
        let marks = [';', '|', ',', '\t', ' '].into_iter();
        marks
            .filter(move |&mark| name.contains(mark))
            .map(move |mark| (name, mark))
    });
    let (name, mark) = joined.find(|&(name, mark)| {
        let pieces = pieces(name, mark);
        let are_numbers = pieces.iter().all(|piece| is_number(piece));
        let is_fraction = |piece: &String| is_number(piece) && !is_integer(piece);
        let has_weight = are_apart
            && pieces[1..].iter().all(|piece| is_number(piece))
            && (is_node(&pieces[0])
                || (mark == ' ' && !is_number(name) && pieces[1..].iter().all(is_fraction)));
        has_weight || (pieces.iter().all(|piece| is_node(piece)) && (mark != ' ' || are_numbers))
    })?;
    let has_fraction = pieces(name, mark)
        .iter()
        .any(|piece| is_number(piece) && !is_integer(piece));
    let advice = if mark == ' ' && has_fraction {
        format!(
            "if spaces separate the fields too, set {}",
            setting("separator", "space")
        )
    } else if name.starts_with('[') || pieces(name, mark).iter().all(|piece| is_integer(piece)) {
        format!(
            "if it lists neighbours, set {}",
            Format::AdjacencyList.option()
        )
    } else {
        "give each edge one row, with one separator throughout".into()
    };
    Some(format!(
        "{} seems to hold several fields; {advice}; if it is one name, name the two columns with --ends",
        quote(name)
    ))
}

/// A mark that is only ever a target: a dash or a word for nothing, or else a 0 or a lone negative
/// number that is unlike the other ids.
fn placeholder(listing: &Listing) -> Option<String> {
    let (table, names) = (listing.table, &listing.nodes.names);
    let [sources, targets, shared] = listing.counts();
    let is_node = |name: &str| names.find(name).is_some();
    let [key, other] = listing.ends.map(|k| table.heading(k));
    let is_table_of_nodes = sources == table.rows
        && (refers_to(key, other) || heading(other).starts_with("to") && other.len() > 2);
    let is_nothing =
        |name: &&str| name.len() <= "none".len() && is_blank(name) && !MISSING.contains(name);
    let negative = Vec::from_iter(
        names
            .words()
            .filter(|name| name.starts_with('-') && is_integer(name))
            .take(2),
    );
    let mark = match (names.words().find(is_nothing), &negative[..]) {
        (Some(word), _) => word,
        _ if 2 * shared + 1 < targets => return None,
        (None, &[mark]) => mark,
        (None, []) if is_table_of_nodes || !(is_node("1") || is_node("2")) => "0",
        _ => return None,
    };
    let side = listing.sides.get(names.find(mark)? as usize);
    (side.is_some_and(|side| side & (SOURCE | TARGET) == TARGET)).then(|| doubtful_mark(mark))
}
