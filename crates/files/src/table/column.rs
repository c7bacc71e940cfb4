//! One column of a table.

use crate::number::{Notation, small_number};
use std::borrow::Cow;

/// Beyond this, a float cannot tell neighbouring whole numbers apart.
const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A heading, and the cells below it. However they are stored, cells mean what their text means.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) heading: String,
    pub(crate) is_categorical: bool,
    cells: Cells,
}

#[derive(Clone, Debug)]
enum Cells {
    /// Whole numbers of up to nine digits, which most ids are.
    Whole(Vec<u32>),
    Real(Vec<f64>),
    Text {
        text: String,
        ends: Vec<usize>,
    },
}

impl Column {
    /// A column of texts, in which an empty one is a missing value.
    pub fn texts<S: AsRef<str>>(heading: &str, cells: impl IntoIterator<Item = S>) -> Self {
        let mut column = Self::of(heading, Cells::Whole(Vec::new()));
        cells
            .into_iter()
            .for_each(|cell| column.push(cell.as_ref()));
        column
    }

    /// A column of whole numbers.
    pub fn integers(heading: &str, cells: &[i64]) -> Self {
        let small = |&cell: &i64| {
            u32::try_from(cell)
                .ok()
                .filter(|&cell| cell < 1_000_000_000)
        };
        match cells.iter().map(small).collect() {
            Some(cells) => Self::of(heading, Cells::Whole(cells)),
            None => Self::texts(heading, cells.iter().map(i64::to_string)),
        }
    }

    /// A column of numbers, in which NaN is a missing value.
    pub fn numbers(heading: &str, cells: Vec<f64>) -> Self {
        let is_small = |cell: &f64| cell.fract() == 0.0 && (0.0..1e9).contains(cell);
        if cells.iter().all(is_small) {
            return Self::of(
                heading,
                Cells::Whole(cells.iter().map(|&x| x as u32).collect()),
            );
        }
        Self::of(heading, Cells::Real(cells))
    }

    /// The same column, whose values are categories even if they are numbers.
    #[must_use]
    pub fn categorical(mut self) -> Self {
        self.is_categorical = true;
        self
    }

    fn of(heading: &str, cells: Cells) -> Self {
        Self {
            heading: heading.trim().into(),
            is_categorical: false,
            cells,
        }
    }

    pub(super) fn len(&self) -> usize {
        match &self.cells {
            Cells::Whole(cells) => cells.len(),
            Cells::Real(cells) => cells.len(),
            Cells::Text { ends, .. } => ends.len(),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, cell: &str) {
        match &mut self.cells {
            Cells::Text { text, ends } => {
                text.push_str(cell);
                ends.push(text.len());
            }
            Cells::Whole(cells) if let Some(number) = small_number(cell) => cells.push(number),
            _ => {
                let (text, ends) = (String::new(), Vec::new());
                let mut texts = Self::of("", Cells::Text { text, ends });
                self.cells().for_each(|earlier| texts.push(&earlier));
                texts.push(cell);
                self.cells = texts.cells;
            }
        }
    }

    #[inline]
    pub(super) fn push_whole(&mut self, number: u32) {
        match &mut self.cells {
            Cells::Whole(cells) => cells.push(number),
            _ => self.push(&number.to_string()),
        }
    }

    /// The text of a cell, without padding.
    #[inline]
    pub(crate) fn cell(&self, row: usize) -> Cow<'_, str> {
        match &self.cells {
            Cells::Text { text, ends } => {
                let start = row.checked_sub(1).map_or(0, |above| ends[above]);
                text[start..ends[row]].trim_ascii().into()
            }
            Cells::Whole(cells) => cells[row].to_string().into(),
            Cells::Real(cells) if cells[row].is_nan() => "".into(),
            // The point shows that such an id has been rounded.
            Cells::Real(cells) if cells[row] >= EXACT_FLOATS => format!("{:.1}", cells[row]).into(),
            Cells::Real(cells) => cells[row].to_string().into(),
        }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> + Clone {
        (0..self.len()).map(|row| self.cell(row))
    }

    /// The cells, if all are small whole numbers.
    pub(crate) fn wholes(&self) -> Option<&[u32]> {
        match &self.cells {
            Cells::Whole(cells) => Some(cells),
            _ => None,
        }
    }

    /// The value of a cell that is stored as a number. NaN is a missing one.
    #[inline]
    pub(crate) fn stored(&self, row: usize) -> Option<f64> {
        match &self.cells {
            Cells::Whole(cells) => Some(cells[row].into()),
            Cells::Real(cells) => Some(cells[row]),
            Cells::Text { .. } => None,
        }
    }

    /// The cells that are stored as text, whose notation may be in question.
    pub(crate) fn written(&self) -> impl Iterator<Item = Cow<'_, str>> + Clone {
        let is_text = matches!(self.cells, Cells::Text { .. });
        self.cells().take(if is_text { usize::MAX } else { 0 })
    }

    /// The decimal mark, if the cells show it.
    pub(super) fn notation(&self) -> Option<Notation> {
        Notation::of(self.written())
    }

    /// Whether the cells are 0, 1, 2, … or 1, 2, 3, ….
    pub(crate) fn counts_rows(&self) -> bool {
        self.wholes().is_some_and(|cells| {
            matches!(cells, [0 | 1, _, ..]) && cells.windows(2).all(|pair| pair[0] + 1 == pair[1])
        })
    }
}
