//! What stands above the first row of data in a text: titles, and a header.

use crate::ReadError;
use crate::number::{is_number, is_time, is_word};
use crate::rows::{Delimiter, Row, Rows, comments};

/// Titles and the header lie within this many rows.
const REACH: usize = 20;

/// What a reader knows of the rows that it expects.
pub(crate) trait Content {
    /// Whether a row has headings that the reader knows.
    fn names_columns(&self, row: &Row) -> bool;
    /// Whether a row is plainly data, like those `below` it.
    fn is_data(&self, row: &Row, below: &[Row]) -> bool;
    /// Whether the first row that is no title is a header. It is an error if that is in doubt.
    fn is_header(&self, row: &Row, below: &[Row]) -> Result<bool, ReadError>;
}

pub(crate) struct Layout<'a> {
    pub(crate) text: &'a str,
    pub(crate) delimiter: Delimiter,
    pub(crate) header: Option<Row<'a>>,
    /// The first rows of data.
    pub(crate) sample: Vec<Row<'a>>,
    /// What was skipped.
    pub(crate) notes: Vec<String>,
    start: usize,
}

impl<'a> Layout<'a> {
    /// `header` is the word of the user or the format on whether there is one.
    pub(crate) fn of(
        text: &'a str,
        delimiter: Delimiter,
        header: Option<bool>,
        content: &impl Content,
    ) -> Result<Self, ReadError> {
        let mut layout = Self {
            text,
            delimiter,
            header: None,
            sample: Rows::new(text, delimiter).sample(),
            notes: Vec::new(),
            start: 1,
        };
        if header != Some(false) && !layout.sample.is_empty() {
            for _ in 0..titles(&layout.sample, content) {
                layout.skip("a title");
            }
            let (first, below) = (
                &layout.sample[0],
                without(&layout.sample[1..], &layout.sample[0]),
            );
            if header == Some(true) || content.is_header(first, &below)? {
                layout.header = Some(layout.skip("the header"));
                layout.sample = below;
            }
        }
        if layout.header.is_none() {
            layout.header = layout.commented_header(content);
        }
        Ok(layout)
    }

    /// Takes the first row for `what`, and not for data.
    pub(crate) fn skip(&mut self, what: &str) -> Row<'a> {
        let row = self.sample.remove(0);
        self.notes.push(row.taken_for(what));
        self.start = row.line
            + 1
            + row
                .filled()
                .map(|cell| cell.matches('\n').count())
                .sum::<usize>();
        row
    }

    /// The rows of data, among which the header may be repeated.
    pub(crate) fn body(&self) -> Rows<'a> {
        Rows::new(self.text, self.delimiter).starting_at(self.start)
    }

    /// The comment just above the data, if it heads their columns, as NumPy and many databases
    /// write. Prose could be mistaken for it among few columns or spaces.
    fn commented_header(&self, content: &impl Content) -> Option<Row<'a>> {
        let first = self.sample.first()?;
        let (line, comment) = comments(self.text, first.line).last()?;
        let comment = comment.trim_start_matches(['#', '%']);
        let row = Rows::new(comment, self.delimiter).next()?.ok()?;
        let fits = line + 1 == first.line && row.is_as_wide(first) && row.filled().all(is_word);
        let is_wide = self.delimiter != Delimiter::Spaces && row.width() > 2;
        let is_header =
            content.names_columns(&row) || (is_wide && !content.is_data(&row, &self.sample));
        (fits && is_header).then_some(Row { line, ..row })
    }
}

/// The rows other than repeats of `header`, which joining files leaves.
fn without<'a>(rows: &[Row<'a>], header: &Row) -> Vec<Row<'a>> {
    let others = rows.iter().filter(|row| row.fields != header.fields);
    others.cloned().collect()
}

/// Whether a column of `rows` holds numbers or dates, apart from gaps and a stray word.
pub(crate) fn holds_numbers(rows: &[Row], column: usize) -> bool {
    let count = |test: fn(&str) -> bool| rows.iter().filter(|row| test(row.get(column))).count();
    count(|cell| is_number(cell) || is_time(cell)) > 2 * count(is_word)
}

/// The number of columns in which `row` has a word, and the rows `below` have numbers.
pub(crate) fn words_above_numbers(row: &Row, below: &[Row]) -> usize {
    let is_heading = |&k: &usize| is_word(row.get(k)) && holds_numbers(below, k);
    (0..row.width().min(REACH)).filter(is_heading).count()
}

/// The number of rows above the header or the data.
fn titles(sample: &[Row], content: &impl Content) -> usize {
    let reach = REACH.min(sample.len());
    let is_text = |k: usize, start: usize| !content.is_data(&sample[k], &sample[start..]);
    let is_named = |&k: &usize| {
        let is_title =
            |above: usize| sample[above].fields != sample[k].fields && is_text(above, k + 1);
        content.names_columns(&sample[k]) && (0..k).all(is_title)
    };
    if let Some(header) = (0..reach).rev().find(is_named) {
        return header;
    }
    // Without known headings, a title is a lone text above wider rows, or words above numbers.
    let data = &sample[reach.min(sample.len() / 2)..];
    let width = data.iter().map(Row::width).max().unwrap_or(0);
    // A header of two columns may leave the first empty.
    let is_lone = |row: &Row| {
        width > 1
            && row.filled().count() == 1
            && row.filled().all(is_word)
            && (row.width(), width) != (2, 2)
    };
    let is_unlike = |&k: &usize| {
        (is_lone(&sample[k]) || words_above_numbers(&sample[k], data) > 0) && is_text(k, k + 1)
    };
    let count = (0..reach.min(sample.len() - 1))
        .take_while(is_unlike)
        .count();
    // R writes no heading above the names of the rows.
    let could_head = |row: &Row| !is_lone(row) && row.width() <= width && row.cells + 1 >= width;
    match sample[..count].iter().filter(|row| could_head(row)).count() {
        // So many rows of words are names among numbers.
        3.. => 0,
        _ => count - usize::from(sample[..count].last().is_some_and(could_head)),
    }
}
