//! Splits delimited text into rows of fields.
//!
//! This follows RFC 4180, and also takes what a strict CSV parser cannot: padding around quoted
//! fields, runs of spaces as the delimiter, comments and blank rows.

use super::ReadError;
use super::number::is_number;
use std::borrow::Cow;

/// The number of leading rows from which the layout of a file is inferred.
pub(super) const SAMPLE: usize = 200;
/// No line of a table has more fields than this.
const MAX_FIELDS: usize = 100_000;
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
    pub(super) const SEMICOLON: Self = Self::Byte(b';');
    /// Each line is one field.
    pub(super) const NONE: Self = Self::Byte(b'\n');
    /// In order of preference: a comma is more often part of a name than a tab is.
    pub(super) const ALL: [Self; 5] = [
        Self::TAB,
        Self::SEMICOLON,
        Self::Byte(b','),
        Self::Byte(b'|'),
        Self::Spaces,
    ];

    /// The delimiter of a file whose rows have two fields or more. One that reveals a header wins.
    pub(super) fn of(text: &str, is_header: impl Fn(&Row) -> bool) -> Self {
        let reveals_header = |&delimiter: &Self| {
            let rows = Rows::new(text, delimiter).sample();
            let fits = |header: &Row| {
                2 * rows
                    .iter()
                    .filter(|row| row.width() == header.width())
                    .count()
                    > rows.len()
            };
            rows.iter().take(5).any(|row| is_header(row) && fits(row))
        };
        let marks = Self::ALL.into_iter().filter(|&mark| mark != Self::Spaces);
        if let Some(known) = Self::declared(text).or_else(|| marks.clone().find(reveals_header)) {
            return known;
        }
        let words = Rows::new(text, Self::Spaces).sample();
        let most = |count: usize| 2 * count > words.len();
        // In `1 2 0,5` and `1 2 {'a': 1, 'b': 2}`, the commas divide nothing.
        let is_spaced = |row: &&Row| {
            let (plain, third) = (|k| !row.get(k).contains([',', ';', '|']), row.get(2));
            let decimal = is_number(third) && third.contains(',') && row.width() == 3;
            let numbers = is_number(row.get(0)) && is_number(row.get(1));
            plain(0)
                && plain(1)
                && (third.starts_with('{') || (numbers && is_number(third)) || decimal)
        };
        let divided = |delimiter| {
            let rows = Rows::new(text, delimiter).sample();
            // A stray quote, or a comma before a tab, shows that the row was cut in the wrong place.
            let whole = |row: &Row| {
                let first = row.get(0);
                !first.ends_with([',', ';'])
                    && first.matches('"').count().is_multiple_of(2)
                    && !first.contains("\",")
            };
            let is_divided = |row: &&Row| row.filled() > 1 && whole(row);
            let spaced = |row: &&Row| row.get(0).contains([' ', '\t']);
            (
                rows.iter().filter(is_divided).count(),
                rows.iter().filter(spaced).count(),
            )
        };
        let spaced = most(words.iter().filter(is_spaced).count());
        let candidates = Self::ALL.map(|delimiter| (delimiter, divided(delimiter)));
        let plausible = candidates
            .iter()
            .filter(|(_, (_, gaps))| !(spaced && most(*gaps)));
        let first_good = plausible
            .clone()
            .find(|(_, (rows, _))| *rows > 0 && 2 * rows >= words.len());
        let best = first_good.or(plausible.rev().max_by_key(|(_, (rows, _))| *rows));
        best.map_or(Self::Spaces, |best| best.0)
    }

    /// Spreadsheets name their delimiter in a first line such as `sep=;`.
    fn declared(text: &str) -> Option<Self> {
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
}

impl Row<'_> {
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
    /// The first comment that could be a name, such as `#rust`: its line number.
    pub(super) tag_like_comment: Option<usize>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let mut rows = Self {
            rest: text,
            line: 1,
            delimiter,
            tag_like_comment: None,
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
        self.tag_like_comment = None;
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
            self.skip_padding();
            if self.at_comment() {
                if self.rest[1..].starts_with(char::is_alphanumeric) {
                    self.tag_like_comment.get_or_insert(self.line);
                }
            } else {
                self.read_fields(row)?;
            }
            self.skip_line();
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
            row.fields.push(self.field()?);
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

    fn field(&mut self) -> Result<Cow<'a, str>, ReadError> {
        if self.rest.starts_with('"')
            && let Some(field) = self.quoted_field()?
        {
            return Ok(field);
        }
        let end = self.rest.bytes().position(|byte| self.ends_field(byte));
        let (field, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok(field.trim().into())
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
        let next = rest
            .bytes()
            .find(|&byte| self.ends_field(byte) || !b" \t".contains(&byte));
        if next.is_some_and(|byte| !self.ends_field(byte)) {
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
