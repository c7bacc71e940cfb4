//! Splits delimited text into rows of fields.
//!
//! This follows RFC 4180, and also takes what a strict CSV parser cannot: padding around quoted
//! fields, runs of spaces as the delimiter, comments, blank rows, and Python's tuples and
//! dictionaries as single fields.

use super::{ReadError, python};
use rustc_hash::FxHashSet;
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
    pub(super) const BAR: Self = Self::Byte(b'|');
    pub(super) const SEMICOLON: Self = Self::Byte(b';');
    /// Each line is one field.
    pub(super) const NONE: Self = Self::Byte(b'\n');
    /// In order of preference: a comma is more often part of a name than a tab is.
    pub(super) const ALL: [Self; 5] = [
        Self::TAB,
        Self::SEMICOLON,
        Self::COMMA,
        Self::BAR,
        Self::Spaces,
    ];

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
    pub(super) fn to_owned(&self) -> Row<'static> {
        let fields = self.fields.iter().map(|field| field.to_string().into());
        Row {
            line: self.line,
            fields: fields.collect(),
            cells: self.cells,
            in_quotes: self.in_quotes.clone(),
        }
    }

    /// Whether, as a header, this row lacks a heading for the first field of all `rows`, and those
    /// fields are distinct. R writes row names so.
    pub(super) fn lacks_row_names(&self, rows: &[Row]) -> bool {
        let mut seen = FxHashSet::default();
        let is_named =
            |row: &Row| row.width() == self.width() + 1 && seen.insert(row.get(0).to_owned());
        !rows.is_empty() && rows.iter().all(is_named)
    }

    /// Whether the row names of `rows` are surely that: counted from 1, or in quotes.
    pub(super) fn are_row_names(rows: &[Row]) -> bool {
        let is_counted = |(row, k): (&Row, usize)| row.get(0).parse() == Ok(k);
        (rows.len() > 1 && rows.iter().zip(1..).all(is_counted))
            || rows
                .iter()
                .all(|row| row.in_quotes.contains(&0) && row.get(0).parse::<u64>().is_ok())
    }

    /// Puts an empty heading first.
    pub(super) fn head_row_names(&mut self) {
        self.fields.insert(0, "".into());
        self.cells += 1;
    }

    pub(super) fn get(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", |field| field)
    }

    pub(super) fn width(&self) -> usize {
        self.fields.len()
    }

    /// The number of fields that are not empty.
    pub(super) fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }

    /// The row for a message.
    pub(super) fn quoted(&self) -> String {
        super::error::quote(&self.fields.join(" "))
    }

    /// The note that this row is skipped as `what`.
    pub(super) fn taken_for(&self, what: &str) -> String {
        format!("line {}, {}, is taken for {what}", self.line, self.quoted())
    }

    /// The first column whose heading is `name`, in any case and with any punctuation.
    pub(super) fn column(&self, name: &str) -> Option<usize> {
        let exact = self.fields.iter().position(|field| field == name);
        let name = heading(name);
        exact.or_else(|| {
            self.fields
                .iter()
                .position(|field| !name.is_empty() && heading(field) == name)
        })
    }

    /// Whether this row repeats `header`, as it does where two files were joined.
    pub(super) fn repeats(&self, header: &Row) -> bool {
        self.fields == header.fields
    }

    /// Refuses a row with more fields than `width`: an unquoted delimiter has shifted them.
    pub(super) fn check_width(&self, width: usize) -> Result<(), ReadError> {
        if self.width() <= width {
            return Ok(());
        }
        Err(self.wrong_width(width))
    }

    pub(super) fn wrong_width(&self, expected: usize) -> ReadError {
        let message = format!(
            "{} has {} fields where {expected} are expected; put quotes around a name or number \
             that contains the separator",
            self.quoted(),
            self.width(),
        );
        ReadError::at(self.line, message)
    }
}

/// The comments above line `end`, with their numbers. Each starts with its `#` or `%`.
pub(super) fn comments(text: &str, end: usize) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..end).zip(text.lines().map(str::trim_start));
    lines.filter(|(_, line)| line.starts_with(['#', '%']))
}

/// The comment just above `first`, if it could head its columns, as NumPy and many databases write.
pub(super) fn commented_header<'a>(
    text: &'a str,
    delimiter: Delimiter,
    first: &Row,
) -> Option<Row<'a>> {
    let (line, comment) = comments(text, first.line).last()?;
    let comment = comment.trim_start_matches(['#', '%']);
    let row = Rows::new(comment, delimiter).next()?.ok()?;
    let is_word = |field: &Cow<str>| field.parse::<f64>().is_err();
    let fits = row.width() == first.cells && row.fields.iter().all(is_word);
    (fits && line + 1 == first.line).then_some(Row { line, ..row })
}

/// A heading without case, spaces or punctuation.
pub(super) fn heading(field: &str) -> String {
    field
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// A cursor over the rows of a text. Blank rows and lines that start with `#` or `%` are skipped.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    rest: &'a str,
    line: usize,
    delimiter: Delimiter,
    /// The line of the last comment so far, or 0.
    pub(super) last_comment: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let mut rows = Self {
            rest: text,
            line: 1,
            delimiter,
            last_comment: 0,
        };
        if Delimiter::declared(text).is_some() {
            rows.skip_line();
        }
        rows
    }

    /// The rows after line `line`.
    pub(super) fn after(mut self, line: usize) -> Self {
        let mut row = Row::default();
        let mut ahead = self.clone();
        while matches!(ahead.read(&mut row), Ok(true)) && row.line <= line {
            self = ahead.clone();
        }
        self
    }

    /// The next rows, up to the first malformed one.
    pub(super) fn sample(&self) -> Vec<Row<'a>> {
        self.clone().map_while(Result::ok).take(SAMPLE).collect()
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

    /// A `#` that is a whole field heads a column of row numbers, and starts no comment. A code
    /// fence, left by pasting from Markdown, counts as one.
    fn at_comment(&self) -> bool {
        match self.rest.as_bytes() {
            [b'`', b'`', b'`', ..] => true,
            [b'#', ..]
                if SPREADSHEET_ERRORS
                    .iter()
                    .any(|error| self.rest.starts_with(error)) =>
            {
                false
            }
            [b'#', next @ (b',' | b';'), ..] => self.delimiter != Delimiter::Byte(*next),
            [first, ..] => matches!(first, b'#' | b'%'),
            [] => false,
        }
    }

    fn read_fields(&mut self, row: &mut Row<'a>) -> Result<(), ReadError> {
        loop {
            let field = match self.rest.as_bytes().first() {
                Some(b'"') => self
                    .quoted_field()?
                    .inspect(|_| row.in_quotes.push(row.width())),
                Some(b'(' | b'[' | b'{') => self.bracketed_field(),
                _ => None,
            };
            row.fields.push(field.unwrap_or_else(|| self.plain_field()));
            if row.width() > MAX_FIELDS {
                let message = format!("the line has more than the limit of {MAX_FIELDS} fields");
                return Err(ReadError::at(row.line, message));
            }
            self.skip_padding();
            match (self.rest.as_bytes().first(), self.delimiter) {
                (None | Some(b'\n'), _) => return Ok(()),
                (Some(b'#' | b'%'), Delimiter::Spaces) if row.width() > 1 => return Ok(()),
                (Some(_), Delimiter::Spaces) => {}
                (Some(_), Delimiter::Byte(_)) => {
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

    /// Whether `rest` starts with the end of a field, after any padding.
    fn is_at_end(&self, rest: &str) -> bool {
        let mut bytes = rest.bytes();
        let next = bytes.find(|&byte| self.ends_field(byte) || !b" \t".contains(&byte));
        next.is_none_or(|byte| self.ends_field(byte))
    }

    fn plain_field(&mut self) -> Cow<'a, str> {
        let end = self.rest.bytes().position(|byte| self.ends_field(byte));
        let (field, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        field.trim().into()
    }

    /// Reads a field such as `(0, 1)` or `{'weight': 2}`, if its bracket closes where a field ends.
    fn bracketed_field(&mut self) -> Option<Cow<'a, str>> {
        let window = self.rest.floor_char_boundary(MAX_BRACKETED);
        let length = python::bracketed(&self.rest[..window])?;
        let (field, rest) = self.rest.split_at(length);
        self.is_at_end(rest).then(|| {
            self.rest = rest;
            field.into()
        })
    }

    /// Reads a field in quotes. Returns `None` if they enclose only its start, as in `"Doc" Brown`.
    fn quoted_field(&mut self) -> Result<Option<Cow<'a, str>>, ReadError> {
        let (body, line) = (&self.rest[1..], self.line);
        let unclosed = || ReadError::at(line, "a quote (\") opens here and is never closed");
        let mut end = body.find('"').ok_or_else(unclosed)?;
        while body[end + 1..].starts_with('"') {
            end += 2 + body[end + 2..].find('"').ok_or_else(unclosed)?;
        }
        let (field, rest) = (&body[..end], &body[end + 1..]);
        let breaks = field.bytes().filter(|&byte| byte == b'\n').count();
        if !self.is_at_end(rest) {
            return if breaks == 0 {
                Ok(None)
            } else {
                Err(unclosed())
            };
        }
        (self.rest, self.line) = (rest, line + breaks);
        let field = field.trim();
        Ok(Some(if field.contains('"') {
            field.replace("\"\"", "\"").into()
        } else {
            field.into()
        }))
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
