//! Tells which character separates the fields of a file.

use super::ReadError;
use super::error::quote;
use super::number::is_number;
use super::rows::{Delimiter, Row, Rows, SAMPLE};

/// The separator is told from this much text, and at least this many lines.
const ENOUGH_BYTES: usize = 1 << 16;
const FEW_LINES: usize = 8;
/// In order of preference: a comma is more often part of a name than a tab is.
const MARKS: [u8; 4] = *b"\t;|,";

impl Delimiter {
    /// The delimiter that is `given`, or else that of the text.
    pub(super) fn of(text: &str, given: Option<&str>) -> Result<Self, ReadError> {
        given.map_or_else(|| Ok(Self::infer(text)), Self::parse)
    }

    fn parse(name: &str) -> Result<Self, ReadError> {
        match name.to_lowercase().as_bytes() {
            b"tab" | b"\\t" => Ok(Self::TAB),
            b"space" | b"spaces" | b" " => Ok(Self::Spaces),
            b"comma" => Ok(Self::COMMA),
            b"semicolon" => Ok(Self::SEMICOLON),
            &[byte] if byte == b'\t' || (byte.is_ascii_punctuation() && byte != b'"') => {
                Ok(Self::Byte(byte))
            }
            _ => Err(ReadError::new(format!(
                "{} is no separator: give `tab`, `space` or one punctuation mark other than a quote",
                quote(name)
            ))),
        }
    }

    /// The one that the file declares. Otherwise, of the marks that divide most rows into whole
    /// fields, the one that gives most rows the same width. Otherwise spaces.
    pub(super) fn infer(text: &str) -> Self {
        // The rows of a matrix are long, and a few of them tell enough.
        let ends = text.match_indices('\n').map(|found| found.0).take(SAMPLE);
        let cut = ends.skip(FEW_LINES).find(|&end| end > ENOUGH_BYTES);
        let text = &text[..cut.unwrap_or(text.len())];
        let evenness = |delimiter: Self| {
            let rows = Rows::new(text, delimiter).sample();
            let divided = Vec::from_iter(rows.iter().filter(|row| is_divided(row)));
            let as_wide = |row: &&Row| {
                divided
                    .iter()
                    .filter(|other| other.cells == row.cells)
                    .count()
            };
            let most = divided.iter().map(as_wide).max()?;
            (2 * divided.len() >= rows.len()).then_some((most, delimiter))
        };
        let marks = MARKS.into_iter().rev().map(Self::Byte);
        let best = marks.filter_map(evenness).max_by_key(|found| found.0);
        let best = best
            .map(|found| found.1)
            .filter(|&mark| !is_spaced(text, mark));
        Self::declared(text).or(best).unwrap_or(Self::Spaces)
    }
}

/// Whether a row has several fields, the first of which was not cut in the wrong place: within
/// brackets or quotes, or after a comma that separates too.
fn is_divided(row: &Row) -> bool {
    let first = row.get(0);
    let has_bare_comma = first.matches(',').count() > first.matches(", ").count();
    let is_whole = first.matches(['(', '{']).count() <= first.matches([')', '}']).count()
        && first.matches('"').count().is_multiple_of(2)
        && (!has_bare_comma || is_number(first));
    row.cells > 1 && (is_whole || row.in_quotes.contains(&0))
}

/// Whether spaces divide all rows alike, and `mark` is only among them, as a tab or a decimal
/// comma: in `1⇥2 0.5`, or in `1 2 0,5`.
fn is_spaced(text: &str, mark: Delimiter) -> bool {
    let [words, fields] = [Delimiter::Spaces, mark].map(|mark| Rows::new(text, mark).sample());
    let holds_numbers = |field: &str| {
        field.contains(' ') && !is_number(field) && field.split_whitespace().all(is_number)
    };
    let has_numbers = fields
        .iter()
        .any(|row| row.filled().take(2).any(holds_numbers));
    let are_even = words.iter().all(|row| row.width() == words[0].width());
    let are_decimal = |row: &Row| {
        row.filled()
            .all(|word| !word.contains(',') || is_number(word))
    };
    are_even
        && match mark {
            Delimiter::TAB => has_numbers,
            Delimiter::COMMA => {
                (has_numbers || words[0].width() > 2) && words.iter().all(are_decimal)
            }
            _ => false,
        }
}
