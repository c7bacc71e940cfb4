//! Splits delimited text into rows of fields.
//!
//! Quoting is left to csv-core. Around it this takes what RFC 4180 does not: padding,
//! runs of spaces as the delimiter, comments, and Python's tuples and dictionaries.

use super::error::quote;
use super::number::small_number;
use super::{ReadError, python};
use csv_core::{ReadFieldResult, Terminator};
use std::borrow::Cow;

/// The number of leading rows from which the layout of a file is inferred.
pub(super) const SAMPLE: usize = 200;
/// No line of a table has more fields than this.
const MAX_FIELDS: usize = 100_000;
/// A bracket closes within this many bytes, which bounds the search on a line of open ones.
const MAX_BRACKETED: usize = 1 << 14;
/// Cells that start like a comment, but stand for lost data.
pub(super) const SPREADSHEET_ERRORS: [&str; 6] =
    ["#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Delimiter {
    Byte(u8),
    Spaces,
}

impl Delimiter {
    pub(super) const TAB: Self = Self::Byte(b'\t');
    pub(super) const COMMA: Self = Self::Byte(b',');
    pub(super) const SEMICOLON: Self = Self::Byte(b';');
    /// Each line is one field.
    pub(super) const NONE: Self = Self::Byte(b'\n');

    /// Spreadsheets name their delimiter in a first line such as `sep=;`.
    pub(super) fn declared(text: &str) -> Option<Self> {
        match text.as_bytes() {
            [b's', b'e', b'p', b'=', byte @ 1..128, b'\n', ..] => Some(Self::Byte(*byte)),
            _ => None,
        }
    }
}

/// The fields of one row, trimmed and unquoted, without empty ones at the end.
#[derive(Clone, Debug, Default)]
pub(super) struct Row<'a> {
    pub(super) line: usize,
    pub(super) fields: Vec<Cow<'a, str>>,
    /// The number of fields with the empty ones at the end.
    pub(super) cells: usize,
    /// The columns whose fields stood in quotes.
    pub(super) in_quotes: Vec<usize>,
}

impl Row<'_> {
    pub(super) fn get(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", |field| field)
    }

    pub(super) fn width(&self) -> usize {
        self.fields.len()
    }

    /// The fields that are not empty.
    pub(super) fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        (self.fields.iter().map(|field| &**field)).filter(|field| !field.is_empty())
    }

    /// Whether the two rows could belong to one table, without an optional field.
    pub(super) fn is_as_wide(&self, other: &Row) -> bool {
        self.width() <= other.cells && other.width() <= self.cells
    }

    /// The row for a message.
    pub(super) fn quoted(&self) -> String {
        quote(&self.fields.join(" "))
    }

    /// The note that this row is skipped as `what`.
    pub(super) fn taken_for(&self, what: &str) -> String {
        format!("line {}, {}, is taken for {what}", self.line, self.quoted())
    }
}

/// The comments above line `end`, with their numbers. Each starts with its `#` or `%`.
pub(super) fn comments(text: &str, end: usize) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..end).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| line.starts_with(['#', '%']))
}

/// A cursor over the rows of a text. Blank rows, comments and ruled lines are skipped.
pub(super) struct Rows<'a> {
    rest: &'a str,
    line: usize,
    delimiter: Delimiter,
    csv: csv_core::Reader,
    unquoted: Vec<u8>,
    /// The line of the last comment so far, or 0.
    pub(super) last_comment: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let (between, last) = match delimiter {
            Delimiter::Byte(byte) => (byte, b'\n'),
            Delimiter::Spaces => (b' ', b'\t'),
        };
        let mut csv = csv_core::ReaderBuilder::new();
        csv.delimiter(between).terminator(Terminator::Any(last));
        let mut rows = Self {
            rest: text,
            line: 1,
            delimiter,
            csv: csv.build(),
            unquoted: vec![0; 64],
            last_comment: 0,
        };
        if Delimiter::declared(text).is_some() {
            rows.skip_line();
        }
        rows
    }

    /// The rows from line `line` on.
    pub(super) fn starting_at(mut self, line: usize) -> Self {
        while self.line < line && !self.rest.is_empty() {
            self.skip_line();
        }
        self
    }

    /// The next rows, up to the first malformed one.
    pub(super) fn sample(self) -> Vec<Row<'a>> {
        self.map_while(Result::ok).take(SAMPLE).collect()
    }

    /// Reads the next row into `row`, whose storage is reused. Returns false at the end.
    pub(super) fn read(&mut self, row: &mut Row<'a>) -> Result<bool, ReadError> {
        row.fields.clear();
        while row.fields.is_empty() && !self.rest.is_empty() {
            row.line = self.line;
            row.in_quotes.clear();
            self.skip_padding();
            if self.at_comment() {
                self.last_comment = self.line;
            } else {
                self.read_fields(row)?;
            }
            self.skip_line();
            row.cells = row.width();
            while row.fields.pop_if(|field| field.is_empty()).is_some() {}
        }
        Ok(!row.fields.is_empty())
    }

    /// Reads the next line into `numbers`, if it is just that many small whole numbers with one
    /// delimiter between each two, and returns its number. Most lines of a large file are such.
    #[inline]
    pub(super) fn read_wholes(&mut self, numbers: &mut [u32]) -> Option<usize> {
        let between = match self.delimiter {
            Delimiter::Byte(byte) => byte,
            Delimiter::Spaces => b' ',
        };
        let (last, mut start) = (numbers.len().checked_sub(1)?, 0);
        for (k, number) in numbers.iter_mut().enumerate() {
            let rest = &self.rest.as_bytes()[start..];
            let digits = rest.iter().position(|byte| !byte.is_ascii_digit())?;
            if rest[digits] != if k == last { b'\n' } else { between } {
                return None;
            }
            *number = small_number(&self.rest[start..start + digits])?;
            start += digits + 1;
        }
        (self.rest, self.line) = (&self.rest[start..], self.line + 1);
        Some(self.line - 1)
    }

    /// A `#` that is a whole field heads a column of row numbers, and starts no comment. What
    /// Markdown and databases draw around a table counts as one.
    fn at_comment(&self) -> bool {
        let line = || self.rest.lines().next().unwrap_or("").trim_end();
        match self.rest.as_bytes() {
            [b'#', next @ (b',' | b';'), ..] => self.delimiter != Delimiter::Byte(*next),
            [b'#', ..] => !(SPREADSHEET_ERRORS.iter()).any(|error| self.rest.starts_with(error)),
            [b'%', ..] | [b'`', b'`', b'`', ..] => true,
            [b'-' | b'+' | b'|', ..] => {
                line().contains("---") && line().chars().all(|c| "-+|: ".contains(c))
            }
            [b'(', ..] => {
                let count = line()[1..].trim_start_matches(|c: char| c.is_ascii_digit());
                [" rows)", " row)", " rows affected)"].contains(&count)
            }
            _ => false,
        }
    }

    fn read_fields(&mut self, row: &mut Row<'a>) -> Result<(), ReadError> {
        loop {
            let field = match self.rest.as_bytes().first() {
                Some(b'"') => {
                    row.in_quotes.push(row.width());
                    self.quoted_field()?
                }
                Some(b'(' | b'[' | b'{') => self.bracketed_field().into(),
                _ => self.plain_field().into(),
            };
            row.fields.push(field);
            if row.width() > MAX_FIELDS {
                let message = format!("the line has more than the limit of {MAX_FIELDS} fields");
                return Err(ReadError::at(row.line, message));
            }
            self.skip_padding();
            match (self.rest.as_bytes(), self.delimiter) {
                ([] | [b'\n', ..], _) | ([b'#', b' ', ..], Delimiter::Spaces) => return Ok(()),
                ([b'#' | b'%', ..], Delimiter::Spaces) if row.width() > 1 => return Ok(()),
                (_, Delimiter::Spaces) => {}
                (_, Delimiter::Byte(_)) => {
                    self.rest = &self.rest[1..];
                    self.skip_padding();
                }
            }
        }
    }

    fn ends_field(&self, byte: u8) -> bool {
        match self.delimiter {
            Delimiter::Byte(delimiter) => byte == delimiter || byte == b'\n',
            Delimiter::Spaces => matches!(byte, b' ' | b'\t' | b'\n'),
        }
    }

    fn plain_field(&mut self) -> &'a str {
        let end = self.rest.bytes().position(|byte| self.ends_field(byte));
        let (field, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        field.trim()
    }

    /// Reads `(0, 1)` or `{'weight': 2}` whole, if its bracket closes where a field ends.
    fn bracketed_field(&mut self) -> &'a str {
        let window = self.rest.floor_char_boundary(MAX_BRACKETED);
        let length = python::bracketed(&self.rest[..window]).unwrap_or(0);
        let (field, rest) = self.rest.split_at(length);
        let next = (rest.bytes()).find(|&byte| self.ends_field(byte) || byte != b' ');
        if next.is_some_and(|byte| !self.ends_field(byte)) || field.is_empty() {
            return self.plain_field();
        }
        self.rest = rest;
        field
    }

    fn quoted_field(&mut self) -> Result<Cow<'a, str>, ReadError> {
        let input = match self.delimiter {
            Delimiter::Spaces => self.rest.lines().next().unwrap_or(""),
            Delimiter::Byte(_) => self.rest,
        };
        let (mut read, mut written) = (0, 0);
        self.csv.reset();
        loop {
            let output = &mut self.unquoted[written..];
            let (outcome, more_read, more) = self.csv.read_field(&input.as_bytes()[read..], output);
            (read, written) = (read + more_read, written + more);
            match outcome {
                ReadFieldResult::OutputFull => self.unquoted.resize(2 * written, 0),
                // The mark that ends the field is left for the caller.
                ReadFieldResult::Field { .. } if more_read > 0 => break read -= 1,
                _ => break,
            }
        }
        let (raw, rest) = self.rest.split_at(read);
        let breaks = raw.matches('\n').count();
        // A stray quote would swallow the lines up to the next one.
        if raw.matches('"').count() % 2 == 1 || (breaks > 0 && !raw.trim_end().ends_with('"')) {
            let message = "a quote (\") opens here and is never closed";
            return Err(ReadError::at(self.line, message));
        }
        (self.rest, self.line) = (rest, self.line + breaks);
        Ok(
            match raw.get(1..=written).filter(|inner| !inner.contains('"')) {
                Some(inner) => inner.trim().into(),
                None => String::from_utf8_lossy(&self.unquoted[..written])
                    .trim()
                    .to_owned()
                    .into(),
            },
        )
    }

    fn skip_padding(&mut self) {
        let is_padding =
            |byte: &u8| matches!(byte, b' ' | b'\t') && self.delimiter != Delimiter::Byte(*byte);
        self.rest = &self.rest[self.rest.bytes().take_while(is_padding).count()..];
    }

    fn skip_line(&mut self) {
        let end = self.rest.bytes().position(|byte| byte == b'\n');
        self.rest = end.map_or("", |end| &self.rest[end + 1..]);
        self.line += 1;
    }
}

/// Ends after the first error.
impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut row = Row::default();
        let found = self.read(&mut row).inspect_err(|_| self.rest = "");
        found.map(|found| found.then_some(row)).transpose()
    }
}
