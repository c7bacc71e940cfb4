//! From text to a table.

use super::column::Column;
use super::layout::{Content, Layout};
use super::{Table, TextFile};
use crate::ReadError;
use crate::headings::find;
use crate::number::{MISSING, is_number};
use crate::rows::{Delimiter, Row, Rows, comments};
use crate::text::with_file;
use std::path::Path;

/// Short rows may be padded to this many cells, plus one for each byte of the text.
const FREE_CELLS: usize = 1 << 20;
/// So many comments are kept, to be told from data.
const KEPT_COMMENTS: usize = 10_000;

impl Table {
    /// The rows of a text below its header.
    pub(crate) fn parse(layout: &Layout) -> Result<Self, ReadError> {
        let header = layout.header.as_ref();
        let mut top = header
            .or(layout.sample.first())
            .cloned()
            .unwrap_or_default();
        let quotes_texts = top.in_quotes.starts_with(&[0, 1]);
        // R writes no heading above the names of the rows.
        let is_longer = |row: &Row| row.width() <= top.width() + 1 && row.cells > top.cells;
        let mut lacks_heading = header.is_some()
            && layout.sample.iter().all(is_longer)
            && layout.sample.iter().any(|row| row.width() > top.width());
        if lacks_heading {
            top.fields.insert(0, "".into());
            top.cells += 1;
            lacks_heading = !layout.sample.iter().all(|row| row.in_quotes.contains(&0));
        }
        let empty = |heading: &str, rows| Column::texts(heading, std::iter::repeat_n("", rows));
        let headings = top.fields.iter().filter(|_| header.is_some());
        let mut columns = Vec::from_iter(headings.map(|heading| empty(heading, 0)));

        let (mut body, mut row) = (layout.body(), Row::default());
        let (mut rows, mut next_line, mut jumps, mut uneven) = (0, 0, Vec::new(), None);
        let mut short = Vec::new();
        let mut wholes = vec![0; top.width()];
        // A header of numbers, as pandas' `0,1`, may be an edge further down.
        let repeated = header.filter(|header| !header.filled().all(is_number));
        loop {
            if columns.len() == wholes.len()
                && let Some(line) = body.read_wholes(&mut wholes)
            {
                (columns.iter_mut().zip(&wholes))
                    .for_each(|(column, &cell)| column.push_whole(cell));
                jumps.extend((line != next_line).then_some((rows, line)));
                (rows, next_line) = (rows + 1, line + 1);
                continue;
            }
            if !body.read(&mut row)? {
                break;
            }
            if repeated.is_some_and(|header| header.fields == row.fields) {
                continue;
            }
            // A row of numbers that was typed among tabs may have spaces in their place.
            if row.width() == 1 && layout.delimiter == Delimiter::TAB {
                let words = Vec::from_iter(row.get(0).split_whitespace().map(String::from));
                if words.len() == top.width() && words.iter().all(|word| is_number(word)) {
                    row.cells = words.len();
                    row.fields = words.into_iter().map(Into::into).collect();
                }
            }
            let width = columns.len().max(row.width());
            let is_sparse = width * rows > FREE_CELLS + layout.text.len();
            if is_sparse || (header.is_some() && width > top.cells) {
                return Err(wrong_width(&row, top.width()));
            }
            columns.resize_with(width, || empty("", rows));
            for (k, column) in columns.iter_mut().enumerate() {
                let cell = row.get(k);
                let is_absent =
                    quotes_texts && MISSING.contains(&cell) && !row.in_quotes.contains(&k);
                column.push(if is_absent { "" } else { cell });
            }
            if row.line != next_line {
                jumps.push((rows, row.line));
            }
            uneven = uneven.or((!row.is_as_wide(&top)).then_some(rows));
            short.extend((row.cells < top.width()).then_some(rows));
            (rows, next_line) = (rows + 1, row.line + 1);
        }
        let comments = comments(layout.text, body.last_comment + 1).take(KEPT_COMMENTS);
        let comments = comments.filter(|comment| comment.0 != top.line);
        let file = TextFile {
            path: None,
            delimiter: layout.delimiter,
            top: top.line.max(1),
            jumps,
            uneven,
            short,
            quotes_texts,
            lacks_heading,
            comments: comments.map(|(line, text)| (line, text.into())).collect(),
            notes: layout.notes.clone(),
        };
        Ok(Self {
            columns,
            rows,
            has_header: header.is_some(),
            file: Some(file),
        })
    }

    /// Reads a file with `parse`. The table's errors then name the file.
    pub(crate) fn read(
        path: &Path,
        parse: impl FnOnce(&str) -> Result<Self, ReadError>,
    ) -> Result<Self, ReadError> {
        let mut table = with_file(path, parse)?;
        (table.file.iter_mut()).for_each(|file| file.path = Some(path.into()));
        Ok(table)
    }
}

fn wrong_width(row: &Row, expected: usize) -> ReadError {
    let message = format!(
        "{} has {} fields where {expected} are expected; put quotes around a name or number that \
         contains the separator",
        row.quoted(),
        row.width(),
    );
    ReadError::at(row.line, message)
}

/// The headings that a table must have.
struct Required<'a>(&'a [&'a str]);

impl Content for Required<'_> {
    fn names_columns(&self, row: &Row) -> bool {
        (self.0.iter()).all(|name| find(&row.fields, name) != Ok(None))
    }

    fn is_data(&self, _: &Row, _: &[Row]) -> bool {
        false
    }

    fn is_header(&self, row: &Row, _: &[Row]) -> Result<bool, ReadError> {
        Ok(self.names_columns(row))
    }
}

/// Reads a table whose header has at least the `required` columns.
///
/// Headings match in any case and order. Titles above the header, comments and blank rows are
/// skipped, and the delimiter and the encoding are told from the content.
///
/// # Errors
/// If the file cannot be read, has no such header or no rows, or a row has too many fields.
pub fn read_table(path: impl AsRef<Path>, required: &[&str]) -> Result<Table, ReadError> {
    Table::read(path.as_ref(), |text| {
        let content = Required(required);
        let layout = Layout::of(text, Delimiter::infer(text), None, &content)?;
        if !layout.header.iter().any(|row| content.names_columns(row)) {
            let first = Rows::new(text, Delimiter::NONE).next().transpose()?;
            let found = first.as_ref().map_or("an empty file".into(), Row::quoted);
            let columns = required.join(", ");
            let message =
                format!("expected a header with the columns {columns}, but found {found}");
            return Err(ReadError::at(first.map_or(1, |row| row.line), message));
        }
        let table = Table::parse(&layout)?.check_headed()?;
        match table.rows {
            0 => Err(table.error("there are no rows below the header")),
            _ => Ok(table),
        }
    })
}
