//! Tells which character separates the fields of a file.

use super::error::quote;
use super::headings::named_ends;
use super::number::is_number;
use super::rows::{Delimiter, Row, Rows, SAMPLE};
use super::{ReadError, ReadOptions};

/// The separator is told from this much text, and at least this many lines.
const ENOUGH_BYTES: usize = 1 << 16;
const FEW_LINES: usize = 8;

impl Delimiter {
    /// The delimiter of a file whose rows have two fields or more.
    pub(super) fn of(text: &str, options: &ReadOptions) -> Result<Self, ReadError> {
        let given = options.separator.as_deref();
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

    /// One that reveals a header wins, and then the first that divides most rows.
    fn infer(text: &str) -> Self {
        // The rows of a matrix are long, and a few of them tell enough.
        let ends = text.match_indices('\n').map(|found| found.0).take(SAMPLE);
        let cut = ends.skip(FEW_LINES).find(|&end| end > ENOUGH_BYTES);
        let text = &text[..cut.unwrap_or(text.len())];
        let is_header = |row: &Row| named_ends(row).is_some();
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
            // A stray quote or bracket, or a comma before a tab, shows a cut in the wrong place.
            let whole = |row: &Row| {
                let first = row.get(0);
                !first.ends_with([',', ';'])
                    && first.matches('"').count().is_multiple_of(2)
                    && !first.contains("\",")
                    && first.matches(['(', '{']).count() <= first.matches([')', '}']).count()
            };
            let is_divided = |row: &&Row| row.filled() > 1 && whole(row);
            let spaced = |row: &&Row| (0..2).any(|k| row.get(k).contains([' ', '\t']));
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
        match best.map_or(Self::Spaces, |best| best.0) {
            Self::COMMA if commas_are_in_names(text) => Self::BAR,
            best => best,
        }
    }
}

/// As in `Paris, TX|Reno, NV`: bars divide all rows alike, and commas do not, or only as prose.
fn commas_are_in_names(text: &str) -> bool {
    let [bars, commas] =
        [Delimiter::BAR, Delimiter::COMMA].map(|mark| Rows::new(text, mark).sample());
    let are_even = |rows: &[Row]| {
        rows.iter()
            .all(|row| row.cells > 1 && row.cells == rows[0].cells)
    };
    let is_prose = |row: &Row| {
        let is_spaced = |field: &str| field.matches(',').count() == field.matches(", ").count();
        row.get(0).matches(',').count() < 2 && row.fields.iter().all(|field| is_spaced(field))
    };
    !bars.is_empty() && are_even(&bars) && (!are_even(&commas) || bars.iter().all(is_prose))
}
