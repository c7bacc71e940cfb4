//! Edge lists: one edge per row, with any delimiter.

mod columns;
mod konect;
mod lookalikes;
mod preamble;

use crate::file::builder::{Builder, check_declared};
use crate::file::error::quote;
use crate::file::names::Interner;
use crate::file::number::{Notation, is_number, whole_number};
use crate::file::rows::{Delimiter, Row, Rows, SPREADSHEET_ERRORS};
use crate::file::{Format, Network, ReadError, ReadOptions};
use columns::Columns;
use konect::Konect;
use preamble::Preamble;

/// What programs write in place of a number that they lack.
const MISSING: [&str; 6] = ["NA", "NaN", "nan", "N/A", "NULL", "null"];

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let delimiter = Delimiter::of(text, |row| columns::named_ends(row).is_some());
    let rows = Rows::new(text, delimiter);
    let konect = Konect::of(text);
    if options.format.is_none() {
        lookalikes::refuse(&rows.sample())?;
    }
    let header = options.header.or(konect.as_ref().map(|_| false));
    let preamble = Preamble::of(&rows, header)?;
    let mut rows = rows.after(preamble.last_line);
    let sample = rows.sample();
    let columns = Columns::of(preamble.header.as_ref(), &sample, options)?;
    let weights = sample.iter().filter_map(|row| columns.weight(row));
    let notation = Notation::of(weights, delimiter == Delimiter::SEMICOLON);

    let mut builder = Builder::new(Format::EdgeList, options);
    builder.report.notes = preamble.notes;
    builder
        .report
        .notes
        .extend(columns.describe(preamble.header.as_ref()));
    let is_id = |cell: &str| {
        cell.split_whitespace()
            .take(2)
            .all(|id| whole_number(id).is_some() || MISSING.contains(&id))
    };
    let mut nodes = Nodes {
        names: Interner::new(text.len()),
        bipartite: konect.as_ref().is_some_and(|konect| konect.bipartite),
        numeric: sample
            .iter()
            .all(|row| columns.ends.iter().all(|&k| is_id(row.get(k)))),
        tagged: false,
    };
    let width = sample.first().map_or(2, plain_width);
    let mut row = Row::default();
    while rows.read(&mut row)? {
        if delimiter == Delimiter::TAB && row.width() == 1 && nodes.numeric {
            row.fields = row
                .get(0)
                .split_whitespace()
                .map(|word| word.to_owned().into())
                .collect();
        }
        match &preamble.header {
            Some(header) if row.repeats(header) => continue,
            _ if row.width() < 2 => {}
            Some(_) => row.check_width(columns.width)?,
            None if konect.is_none() => check_like_first(&row, width, delimiter)?,
            None => {}
        }
        let ends = nodes.ends(&row, columns.ends)?;
        let weight = columns.weight(&row).map(|cell| || notation.parse(cell));
        builder
            .add(ends, weight)
            .map_err(|message| ReadError::at(row.line, message))?;
    }
    if let Some(line) = rows.tag_like_comment.filter(|_| nodes.tagged) {
        let message = "this line may be a comment or an edge, as some names start with # or %; \
                       put such names in quotes, and a space after a comment's mark";
        return Err(ReadError::at(line, message));
    }

    if let Some((line, ids)) = preamble.declared {
        check_declared(ids.end - ids.start, text)
            .map_err(|message| ReadError::at(line, message))?;
        ids.for_each(|id| _ = nodes.intern(&id.to_string(), 0));
    } else if let Some(konect) = konect {
        konect.complete(text, &mut nodes, &mut builder)?;
    }
    if let Some([a, b]) = nodes.names.lookalikes().map(|pair| pair.map(quote)) {
        builder.note(format!("{a} and {b} are taken for different nodes"));
    }
    builder.finish(nodes.names.finish())
}

struct Nodes {
    names: Interner,
    /// Whether the two columns number two different sets of nodes.
    bipartite: bool,
    /// Whether the ids are whole numbers, which some programs write as `7.0`.
    numeric: bool,
    /// Whether some name starts like a comment.
    tagged: bool,
}

impl Nodes {
    fn ends(&mut self, row: &Row, columns: [usize; 2]) -> Result<(u32, u32), ReadError> {
        let [from, to] = columns.map(|column| row.get(column));
        let is_missing = |name: &str| {
            name.is_empty()
                || SPREADSHEET_ERRORS.contains(&name)
                || (self.numeric && MISSING.contains(&name))
        };
        if is_missing(from) || is_missing(to) {
            let message = format!(
                "{} is not an edge, which needs two nodes; mend the line, or put # before it",
                row.quoted()
            );
            return Err(ReadError::at(row.line, message));
        }
        if let Some(name) = [from, to]
            .into_iter()
            .find(|name| name.as_bytes().contains(&b'\n'))
        {
            let message = format!(
                "the name {} runs over several lines; is a quote missing?",
                quote(name)
            );
            return Err(ReadError::at(row.line, message));
        }
        self.tagged |= to.starts_with(['#', '%']);
        Ok((self.intern(from, 0), self.intern(to, 1)))
    }

    fn intern(&mut self, name: &str, side: usize) -> u32 {
        if self.bipartite {
            self.names
                .intern(&format!("{}:{name}", ["left", "right"][side]))
        } else if self.numeric
            && name.as_bytes().contains(&b'.')
            && let Some(number) = whole_number(name)
        {
            self.names.intern(&number.to_string())
        } else {
            self.names.intern(name)
        }
    }
}

/// The number of fields, not counting a dictionary of attributes as networkx writes it.
fn plain_width(row: &Row) -> usize {
    if row.get(2).starts_with('{') {
        2
    } else {
        row.width()
    }
}

/// Without a header, rows may differ only in an optional weight or in empty cells at their end.
/// Anything else means names with unquoted separators, or lists of neighbours.
fn check_like_first(row: &Row, width: usize, delimiter: Delimiter) -> Result<(), ReadError> {
    let own = plain_width(row);
    let optional_weight = own.max(width) == 3
        && (own == 2 || row.get(2).parse::<f64>().is_ok() || is_number(row.get(2)));
    if own == width || optional_weight || (own < width && delimiter != Delimiter::Spaces) {
        return Ok(());
    }
    Err(row.wrong_width(width))
}
