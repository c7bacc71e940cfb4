//! Numbers as people write them: decimal commas, grouped thousands and typographic minus signs.

use super::error::quote;

/// What programs write for a value that they lack.
pub(super) const MISSING: [&str; 9] = [
    "NA", "NaN", "nan", "N/A", "NULL", "null", "None", "<NA>", "\\N",
];

/// The decimal mark that a column uses, if its cells tell.
///
/// It matters only for cells such as `1,234` and `1.234`. Any other cell speaks for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Notation(Option<char>);

impl Notation {
    /// That of the first cell which can be read in only one way.
    pub(super) fn of<S: AsRef<str>>(mut cells: impl Iterator<Item = S>) -> Option<Self> {
        Some(Self(Some(
            cells.find_map(|cell| evident_mark(cell.as_ref()))?,
        )))
    }

    /// The value of a cell, unless it is missing.
    #[inline]
    pub(super) fn optional(self, cell: &str) -> Option<Result<f64, String>> {
        match self.parse(cell) {
            Ok(value) if !value.is_nan() => Some(Ok(value)),
            Err(fault) if !is_blank(cell) => Some(Err(fault)),
            _ => None,
        }
    }

    /// The value of a cell. It may be NaN or infinite.
    pub(super) fn parse(self, cell: &str) -> Result<f64, String> {
        if self.0 != Some(',')
            && let Ok(value) = cell.parse()
        {
            return Ok(value);
        }
        let mark = evident_mark(cell).or(self.0);
        match with_mark(cell, mark.unwrap_or('.')) {
            Some(_) if mark.is_none() && cell.contains(',') => Err(format!(
                "the comma in {} may mark decimals or thousands; write {} or {}",
                quote(cell),
                cell.replace(',', "."),
                cell.replace(',', ""),
            )),
            Some(value) => Ok(value),
            None if cell.is_empty() => Err("a number is missing".into()),
            None => Err(format!("{} is not a number", quote(cell))),
        }
    }
}

/// Whether the cell is a number in either notation. The words `nan` and `inf` are not.
pub(super) fn is_number(cell: &str) -> bool {
    cell.bytes().any(|byte| byte.is_ascii_digit())
        && (with_mark(cell, '.').is_some() || with_mark(cell, ',').is_some())
}

/// Whether a cell stands for no value: it is empty, a dash, a dot, `NA` or the like.
pub(super) fn is_blank(cell: &str) -> bool {
    let word = cell.replace(['#', '/', '.'], "").to_lowercase();
    let is_mark = ["", "-", "--", "–", "—", "?", "\\n"].contains(&word.as_str());
    is_mark || ["na", "<na>", "nan", "null", "none"].contains(&word.as_str())
}

/// Whether the cell is text: no number, date, time or mark for a missing value.
pub(super) fn is_word(cell: &str) -> bool {
    let is_numeric = cell.parse::<f64>().is_ok() || is_number(cell) || is_time(cell);
    !(cell.is_empty() || cell == "-" || is_numeric || MISSING.contains(&cell))
}

/// The value of up to nine digits without a leading zero, which prints as the same text.
#[inline]
pub(super) fn small_number(cell: &str) -> Option<u32> {
    if cell.is_empty() || cell.len() > 9 || (cell.len() > 1 && cell.starts_with('0')) {
        return None;
    }
    let digit = |sum, byte: u8| {
        byte.is_ascii_digit()
            .then(|| 10 * sum + u32::from(byte - b'0'))
    };
    cell.bytes().try_fold(0, digit)
}

/// The whole number that an id such as `7`, `7.0` or `7.000e+00` stands for. `007` is no number.
pub(super) fn whole_number(id: &str) -> Option<u64> {
    if !id.contains(['.', '+']) {
        let plain = id.starts_with(|c| matches!(c, '1'..='9')) || id == "0";
        return id.parse().ok().filter(|_| plain);
    }
    let value: f64 = id.parse().ok()?;
    // `1.000` may be a thousand.
    let certain = !id.contains('.') || with_mark(id, ',').is_none();
    (certain && value.fract() == 0.0 && (0.0..9e15).contains(&value)).then_some(value as u64)
}

/// Whether the cell is a whole number, perhaps negative or with leading zeros.
pub(super) fn is_integer(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        || whole_number(digits).is_some()
}

/// Whether the cell is a date or a time, as `2020-01-31`, `31.01.2020` or `09:15`.
pub(super) fn is_time(cell: &str) -> bool {
    let lengths: Vec<usize> = cell
        .split(|c: char| !c.is_ascii_digit())
        .take(3)
        .map(str::len)
        .collect();
    let is_clock = cell.get(1..3).is_some_and(|marks| marks.contains(':'))
        && matches!(lengths[..], [1 | 2, 2, ..]);
    is_clock || matches!(lengths[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4])
}

/// Whether the cell is like `1.234` or `12,345`, whose one mark may be of either kind.
pub(super) fn may_be_thousands(cell: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = cell.trim_start_matches(['-', '+']).split_once(['.', ',']);
    parts.is_some_and(|(high, low)| {
        matches!(high.as_bytes(), [b'1'..=b'9', ..] if high.len() <= 3)
            && low.len() == 3
            && digits(high)
            && digits(low)
    })
}

/// The decimal mark, if only one of the two makes the cell a number.
fn evident_mark(cell: &str) -> Option<char> {
    if !cell.contains(['.', ',']) || may_be_thousands(cell) {
        return None;
    }
    match (with_mark(cell, '.'), with_mark(cell, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}

fn with_mark(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.replace('−', "-").replace(['D', 'd'], "e");
    let (whole, fraction) = match cell.split_once(mark) {
        Some((_, "")) if mark == ',' => return None,
        Some((whole, fraction)) => (whole, format!(".{fraction}")),
        None => (cell.as_str(), String::new()),
    };
    let groups: Vec<&str> = whole
        .split([',', '.', '\'', '’', ' ', '\u{a0}', '\u{202f}'])
        .collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let first = first.trim_start_matches(['-', '+']);
        let leads = (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0');
        if !leads || !rest.iter().all(|group| group.len() == 3 && digits(group)) {
            return None;
        }
    }
    (groups.concat() + &fraction).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(cells: &[&str]) -> Result<Vec<f64>, String> {
        let notation = Notation::of(cells.iter()).unwrap_or_default();
        cells.iter().map(|cell| notation.parse(cell)).collect()
    }

    #[test]
    fn the_column_settles_a_doubtful_mark() {
        assert_eq!(
            column(&["1,234", "0,5", "1.234"]).unwrap(),
            [1.234, 0.5, 1234.0]
        );
        assert_eq!(
            column(&["1,234", "0.5", "1.234"]).unwrap(),
            [1234.0, 0.5, 1.234]
        );
        assert_eq!(column(&["1.234", "7"]).unwrap(), [1.234, 7.0]);
        assert!(
            column(&["1,234", "7"])
                .unwrap_err()
                .contains("1.234 or 1234")
        );
    }

    #[test]
    fn other_spellings_speak_for_themselves() {
        let cells = [
            "1.234,5",
            "1,234.5",
            "1\u{a0}234,5",
            "−1,5E-3",
            "1.0D+02",
            "+.5",
        ];
        assert_eq!(
            column(&cells).unwrap(),
            [1234.5, 1234.5, 1234.5, -1.5e-3, 100.0, 0.5]
        );
        for cell in ["1,2,3", "1 2", "1,", "5%", "", "-"] {
            assert!(column(&[cell]).is_err(), "{cell}");
        }
    }
}
