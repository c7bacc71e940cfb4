//! An edge list as a table: its separator, its header and its first rows.

use super::preamble::Preamble;
use crate::error::quote;
use crate::headings::named_ends;
use crate::rows::{Delimiter, Row, Rows, commented_header};
use crate::{ReadError, ReadOptions};

pub(super) struct Table<'a> {
    pub(super) text: &'a str,
    pub(super) delimiter: Delimiter,
    pub(super) preamble: Preamble<'a>,
    /// The headings, one for each column, from the header's row or from a comment.
    pub(super) header: Option<Row<'a>>,
    /// The rows of edges, and the first of them.
    pub(super) body: Rows<'a>,
    pub(super) sample: Vec<Row<'a>>,
}

impl<'a> Table<'a> {
    /// `header` is the word of the user or the format on whether there is one.
    pub(super) fn of(
        text: &'a str,
        header: Option<bool>,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        let delimiter = Delimiter::of(text, options)?;
        let rows = Rows::new(text, delimiter);
        let preamble = Preamble::of(&rows, header)?;
        let body = rows.after(preamble.last_line);
        let mut sample = body.sample();
        sample.retain(|row| {
            preamble
                .header
                .as_ref()
                .is_none_or(|header| !row.repeats(header))
        });
        let commented = || commented_header(text, delimiter, sample.first()?);
        let header = preamble.header.clone().or_else(commented);
        let mut table = Self {
            text,
            delimiter,
            preamble,
            header,
            body,
            sample,
        };
        table.head_row_names(options)?;
        Ok(table)
    }

    /// R writes no heading above its row names. A weight without a heading looks the same.
    fn head_row_names(&mut self, options: &ReadOptions) -> Result<(), ReadError> {
        let Some(header) = self
            .header
            .as_mut()
            .filter(|header| header.lacks_row_names(&self.sample))
        else {
            return Ok(());
        };
        match &options.ends {
            Some(ends) if ends.split(',').any(|end| end.trim() == "1") => {
                header.fields.push("".into())
            }
            Some(_) => header.head_row_names(),
            None if Row::are_row_names(&self.sample) => header.head_row_names(),
            None if self
                .sample
                .iter()
                .all(|row| row.get(0).parse::<u64>().is_ok()) =>
            {
                let [a, b] = named_ends(header).unwrap_or([0, 1]).map(|k| k + 2);
                let message = format!(
                    "each row has one more field than the header; if the first numbers the rows, \
                     set `ends = \"{a},{b}\"` (--ends {a},{b}), and otherwise head every column"
                );
                return Err(ReadError::at(self.sample[0].line, message));
            }
            None => {}
        }
        Ok(())
    }

    /// Whether the headings come from a row. A comment may be mere prose.
    pub(super) fn has_header_row(&self) -> bool {
        self.preamble.header.is_some()
    }

    pub(super) fn width(&self) -> usize {
        let rows = self.sample.iter().chain(&self.header);
        rows.map(Row::width).max().unwrap_or(0)
    }

    pub(super) fn heading(&self, column: usize) -> &str {
        self.header.as_ref().map_or("", |header| header.get(column))
    }

    /// The heading of a column, unless it may come from a comment in prose.
    fn sure_heading(&self, column: usize) -> Option<&str> {
        let is_sure = self.has_header_row()
            || self.delimiter != Delimiter::Spaces
            || self.header.as_ref().and_then(named_ends).is_some();
        Some(self.heading(column)).filter(|heading| is_sure && !heading.is_empty())
    }

    /// A column for a message.
    pub(super) fn label(&self, column: usize) -> String {
        self.sure_heading(column)
            .map_or_else(|| (column + 1).to_string(), quote)
    }

    /// The advice to take the ends from these columns: by heading where that is safe to type.
    pub(super) fn ends_option(&self, ends: [usize; 2]) -> String {
        let safe = |k: usize| {
            let name = self.sure_heading(k)?;
            let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            (is_plain && self.header.as_ref()?.column(name) == Some(k)).then_some(name)
        };
        let value = match ends.map(safe) {
            [Some(a), Some(b)] => format!("{a},{b}"),
            _ => format!("{},{}", ends[0] + 1, ends[1] + 1),
        };
        format!("`ends = \"{value}\"` (--ends {value})")
    }

    /// An error about the table as a whole.
    pub(super) fn error(&self, message: impl Into<String>) -> ReadError {
        let top = self.header.as_ref().or(self.sample.first());
        ReadError::at(top.map_or(1, |row| row.line), message)
    }
}
