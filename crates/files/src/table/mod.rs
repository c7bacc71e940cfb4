//! The one table, of edges or of nodes, from a file or from memory.

mod column;
mod layout;
mod parse;

pub use column::Column;
pub(crate) use layout::{Content, Layout, holds_numbers, words_above_numbers};
pub use parse::read_table;

use crate::ReadError;
use crate::error::{listing, quote};
use crate::headings;
use crate::number::{Notation, may_be_thousands};
use crate::rows::{Delimiter, SAMPLE};
use std::path::PathBuf;

/// Columns of equal length, with or without headings.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) has_header: bool,
    /// What only a text has.
    pub(crate) file: Option<TextFile>,
}

/// How a table stood in its text.
#[derive(Clone, Debug)]
pub(crate) struct TextFile {
    pub(crate) path: Option<PathBuf>,
    pub(crate) delimiter: Delimiter,
    /// The line of the header, or else of the first row.
    pub(crate) top: usize,
    /// The rows that do not follow on the next line, and their lines.
    jumps: Vec<(usize, usize)>,
    /// The first row that is narrower or wider than the top.
    pub(crate) uneven: Option<usize>,
    /// The rows that are narrower.
    pub(crate) short: Vec<usize>,
    /// Whether texts stand in quotes, so that a quoted `NA` is one.
    pub(crate) quotes_texts: bool,
    /// Whether the header lacks one heading, which is taken for the first, and no quotes bear
    /// that out.
    pub(crate) lacks_heading: bool,
    /// The comments, with their lines.
    pub(crate) comments: Vec<(usize, String)>,
    /// What was skipped.
    pub(crate) notes: Vec<String>,
}

impl Table {
    /// A table in memory. Headings that are all empty, or are 0, 1, 2, …, are no header.
    ///
    /// # Errors
    /// If the columns differ in length.
    pub fn new(columns: Vec<Column>) -> Result<Self, ReadError> {
        let rows = columns.first().map_or(0, Column::len);
        if columns.iter().any(|column| column.len() != rows) {
            return Err(ReadError::new("the columns are not equally long"));
        }
        let is_named = |(k, column): (usize, &Column)| {
            !column.heading.is_empty() && column.heading != k.to_string()
        };
        Ok(Self {
            has_header: columns.iter().enumerate().any(is_named),
            columns,
            rows,
            file: None,
        })
    }

    /// The line on which each row starts, counted from 1. In memory it is the row's number.
    pub fn lines(&self) -> Vec<usize> {
        (0..self.rows).map(|row| self.line(row)).collect()
    }

    /// The number in each row of the column `name`.
    ///
    /// # Errors
    /// If there is not exactly one such column, or a cell holds no finite number.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, ReadError> {
        let absent = |row| self.error_in(row, format!("there is no number for {}", quote(name)));
        let values = self.numbers_in(self.column(name)?)?.into_iter().enumerate();
        values
            .map(|(row, value)| value.ok_or_else(|| absent(row)))
            .collect()
    }

    /// As [`numbers`](Self::numbers), with `None` for an empty cell or an absent column.
    ///
    /// # Errors
    /// If the column is there twice, or a cell holds something other than a finite number.
    pub fn optional_numbers(&self, name: &str) -> Result<Vec<Option<f64>>, ReadError> {
        (self.headed(name)?).map_or(Ok(vec![None; self.rows]), |column| self.numbers_in(column))
    }

    fn numbers_in(&self, column: usize) -> Result<Vec<Option<f64>>, ReadError> {
        let notation = self.notation(column)?;
        let number = |row| match self.number(row, column, notation) {
            Some(Ok(value)) if value.is_infinite() => {
                Err(format!("{value} is not a finite number"))
            }
            value => value.transpose(),
        };
        let numbers =
            (0..self.rows).map(|row| number(row).map_err(|fault| self.error_in(row, fault)));
        numbers.collect()
    }

    /// Refuses rows that all have one field more than the header, as decimal commas give.
    pub(crate) fn check_headed(self) -> Result<Self, ReadError> {
        if self.file.as_ref().is_some_and(|file| file.lacks_heading) {
            let message = "each row has one more field than the header; head every column, and put \
                           quotes around a name or number that contains the separator";
            return Err(self.error_in(0, message));
        }
        Ok(self)
    }

    pub(crate) fn width(&self) -> usize {
        self.columns.len()
    }

    pub(crate) fn heading(&self, column: usize) -> &str {
        match self.columns.get(column) {
            Some(column) if self.has_header => &column.heading,
            _ => "",
        }
    }

    pub(crate) fn headings(&self) -> Vec<&str> {
        (0..self.width()).map(|k| self.heading(k)).collect()
    }

    /// The column with this heading, if there is one.
    pub(crate) fn headed(&self, name: &str) -> Result<Option<usize>, ReadError> {
        let headings = Vec::from_iter(self.columns.iter().map(|column| &column.heading));
        headings::find(&headings, name).map_err(|message| self.error(message))
    }

    /// The column with this number, counted from 1.
    pub(crate) fn numbered(&self, name: &str) -> Option<usize> {
        let column = name.trim().parse::<usize>().ok()?.checked_sub(1)?;
        (column < self.width()).then_some(column)
    }

    /// The column with this heading, or else this number.
    pub(crate) fn column(&self, name: &str) -> Result<usize, ReadError> {
        self.headed(name)?.or(self.numbered(name)).ok_or_else(|| {
            let names = listing((0..self.width()).map(|k| self.name(k)));
            self.error(format!("there is no column {}, only {names}", quote(name)))
        })
    }

    /// What selects a column: its heading, or else its number.
    pub(crate) fn name(&self, column: usize) -> String {
        match &*self.columns[column].heading {
            "" => (column + 1).to_string(),
            heading => heading.into(),
        }
    }

    /// A column for a message.
    pub(crate) fn label(&self, column: usize) -> String {
        format!("column {}", quote(&self.name(column)))
    }

    /// A row for a message.
    pub(crate) fn quoted(&self, row: usize) -> String {
        let cells = Vec::from_iter(self.columns.iter().map(|column| column.cell(row)));
        quote(cells.join(" ").trim())
    }

    /// The decimal mark of a column: its own, or else that of the other columns.
    pub(crate) fn notation(&self, column: usize) -> Result<Notation, ReadError> {
        let cells = &self.columns[column];
        if let Some(notation) = cells.notation().or_else(|| self.common_notation()) {
            return Ok(notation);
        }
        // Where the separator leaves the comma free for decimals, `1.668` beside `987` is no fraction.
        let is_free = (self.file.as_ref()).is_some_and(|file| file.delimiter != Delimiter::COMMA);
        let is_dotted = |cell: &str| cell.contains('.') && may_be_thousands(cell);
        let mut dotted = cells
            .written()
            .filter(|cell| is_dotted(cell))
            .filter_map(|cell| cell.parse().ok());
        let largest = dotted.by_ref().fold(0.0, f64::max);
        let is_larger = |cell: &str| {
            cell.parse()
                .is_ok_and(|whole: u32| whole >= 100 && f64::from(whole) > largest)
        };
        let is_doubtful = is_free && largest > 0.0 && cells.written().any(|cell| is_larger(&cell));
        match cells.written().position(|cell| is_doubtful && is_dotted(&cell)) {
            Some(row) => Err(self.error_in(row, format!(
                "the point in {} may mark decimals or thousands; save the numbers without marks \
                 for thousands, or add a zero to one of the decimals",
                quote(&cells.cell(row))
            ))),
            None => Ok(Notation::default()),
        }
    }

    /// The decimal mark that the first rows of any column show.
    pub(crate) fn common_notation(&self) -> Option<Notation> {
        Notation::of(
            self.columns
                .iter()
                .flat_map(|column| column.written().take(SAMPLE)),
        )
    }

    /// The value of a cell, unless it is missing.
    #[inline]
    pub(crate) fn number(
        &self,
        row: usize,
        column: usize,
        notation: Notation,
    ) -> Option<Result<f64, String>> {
        let column = &self.columns[column];
        match column.stored(row) {
            Some(value) => (!value.is_nan()).then_some(Ok(value)),
            None => notation.optional(&column.cell(row)),
        }
    }

    fn line(&self, row: usize) -> usize {
        let jumps = self.file.as_ref().map_or(&[][..], |file| &file.jumps);
        let earlier = &jumps[..jumps.partition_point(|jump| jump.0 <= row)];
        earlier
            .last()
            .map_or(row, |(start, line)| line + row - start)
    }

    /// An error about the table as a whole.
    pub(crate) fn error(&self, message: impl Into<String>) -> ReadError {
        match &self.file {
            Some(file) => file.error(file.top, message),
            None => ReadError::new(message),
        }
    }

    /// An error about one row. In memory, rows are counted from 0.
    pub(crate) fn error_in(&self, row: usize, message: impl Into<String>) -> ReadError {
        match &self.file {
            Some(file) => file.error(self.line(row), message),
            None => ReadError::new(format!("row {row}: {}", message.into())),
        }
    }
}

impl TextFile {
    fn error(&self, line: usize, message: impl Into<String>) -> ReadError {
        let paths = self.path.iter();
        paths.fold(ReadError::at(line, message), |error, path| {
            error.in_file(path)
        })
    }
}
