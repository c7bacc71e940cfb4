//! The cells of a column as numbers or as categories.

use super::codes;
use super::sheet::{Sheet, is_equal};
use crate::error::{quote, typed};
use crate::names::canonical;
use crate::number::{MISSING, Notation, is_blank, is_number, is_time};
use crate::{ReadError, spelling};
use std::borrow::Cow;
use std::collections::BTreeSet;

/// Signs that may stand on every number of a column.
const UNITS: [char; 10] = ['%', '‰', '$', '€', '£', '¥', '₹', '₩', '₽', '°'];
/// From so many values on, categories must repeat.
const MANY_VALUES: usize = 10;

/// A value for each of a sheet's rows, where it has one.
pub(super) enum Values {
    Numbers(Vec<Option<f64>>),
    Categories(Vec<Option<String>>),
}

/// A number without its sign of a unit, and that sign.
fn without_unit(cell: &str) -> (Cow<'_, str>, Option<char>) {
    match cell.chars().find(|c| UNITS.contains(c)) {
        Some(sign) => {
            let (before, after) = cell.split_once(sign).unwrap_or((cell, ""));
            let is_outside =
                after.trim().is_empty() || !before.contains(|c: char| c.is_ascii_digit());
            let bare = format!("{}{}", before.trim(), after.trim());
            if is_outside {
                (bare.into(), Some(sign))
            } else {
                (cell.into(), None)
            }
        }
        None => (cell.into(), None),
    }
}

/// Whether a cell is a number, perhaps with a unit's sign or as a bound.
pub(super) fn is_numeric(cell: &str) -> bool {
    is_number(&without_unit(cell.trim_start_matches(['<', '>', '≤', '≥', '=', ' '])).0)
}

impl Sheet<'_> {
    /// The cells of a column in the sheet's rows. Those that the user calls missing are empty.
    pub(super) fn cells(&self, column: usize) -> impl Iterator<Item = Cow<'_, str>> + Clone {
        self.rows.iter().map(move |&row| {
            let cell = self.table.columns[column].cell(row);
            let is_code =
                |code: &String| is_equal(&cell, code) || is_equal(&without_unit(&cell).0, code);
            if self.request.missing_values.iter().any(is_code) {
                "".into()
            } else {
                cell
            }
        })
    }

    /// Numbers, unless the column is said to hold categories or has no number.
    pub(super) fn values(&mut self, column: usize) -> Result<Values, ReadError> {
        let mut is_categorical = self.table.columns[column].is_categorical;
        for name in &self.request.categorical {
            if self.table.headed(name)?.or(self.table.numbered(name)) == Some(column) {
                is_categorical = true;
                self.categorical.push(name.clone());
            }
        }
        let has_numbers = self.cells(column).any(|cell| is_numeric(&cell));
        if !is_categorical && (has_numbers || self.cells(column).all(|cell| is_blank(&cell))) {
            return self.numbers(column).map(Values::Numbers);
        }
        let texts = self.texts(column);
        let levels = BTreeSet::from_iter(texts.iter().flatten().map(String::as_str));
        let (count, label) = (texts.iter().flatten().count(), self.table.label(column));
        if let Some([one, other]) = spelling::lookalikes(levels.iter().copied()) {
            let message =
                format!("{one} and {other} in {label} may be one category; spell them alike");
            return Err(self.table.error(message));
        }
        let is_measured = |level: &&str| level.starts_with(|c: char| c.is_ascii_digit());
        let are_many = 2 * levels.len() > count && count >= MANY_VALUES;
        let are_times = levels.iter().all(|level| is_time(level));
        if let Some(level) = levels
            .first()
            .filter(|_| !is_categorical && (are_many || are_times))
        {
            let advice = if are_times {
                "; turn dates into numbers, or name the column with --categorical"
            } else if levels.iter().all(is_measured) {
                "; write the numbers alone, without units"
            } else {
                ""
            };
            return Err(self.table.error(format!(
                "{label} must be numbers or categories, but holds {} different texts in {count} \
                 rows, such as {}{advice}",
                levels.len(),
                quote(level)
            )));
        }
        Ok(Values::Categories(texts))
    }

    /// The cells as texts. Among these `None` is a word, and `TRUE` is `true`.
    pub(super) fn texts(&self, column: usize) -> Vec<Option<String>> {
        let text = |cell: Cow<str>| match &*cell {
            "" | "#N/A" | "n/a" => None,
            cell if cell != "None" && MISSING.contains(&cell) => None,
            cell if ["true", "false"].contains(&&*cell.to_lowercase()) => Some(cell.to_lowercase()),
            cell => Some(canonical(cell).into()),
        };
        self.cells(column).map(text).collect()
    }

    /// The cells as finite numbers, none of which looks like a code for "missing".
    pub(super) fn numbers(&mut self, column: usize) -> Result<Vec<Option<f64>>, ReadError> {
        let (table, label) = (self.table.clone(), self.table.label(column));
        let first = self.cells(column).find(|cell| is_numeric(cell));
        let unit = first.and_then(|cell| without_unit(&cell).1);
        let own = Notation::of(
            self.cells(column)
                .map(|cell| without_unit(&cell).0.into_owned()),
        );
        let notation = match own.filter(|_| unit.is_some()) {
            Some(notation) => notation,
            None => table.notation(column)?,
        };
        let number = |(cell, &row): (Cow<str>, &usize)| {
            let (bare, sign) = without_unit(&cell);
            let value = match table.columns[column].stored(row) {
                _ if cell.is_empty() => None,
                Some(value) => Some(Ok(value)),
                None => notation.optional(&bare),
            };
            let fault = match value {
                None => return Ok(None),
                Some(Ok(value)) if value.is_finite() && sign == unit => return Ok(Some(value)),
                Some(Ok(value)) if value.is_finite() => format!(
                    "{} has another unit than the first number in {label}",
                    quote(&cell)
                ),
                Some(Ok(_)) => format!("{} in {label} is not a finite number", quote(&cell)),
                Some(Err(_)) if is_numeric(&cell) && !is_number(&bare) => format!(
                    "{} in {label} is only a bound, as at a detection limit. Dropping such censored \
                     values would bias the fit: put a number in their place, such as half the limit",
                    quote(&cell)
                ),
                Some(Err(fault)) if is_number(&bare) => format!("{fault}, in {label}"),
                Some(Err(fault)) => format!(
                    "{fault}, in {label}, whose values must be numbers; if it means \"no value\", \
                     say so (--missing-value {}), and if the column holds categories, name it with \
                     --categorical",
                    typed(&cell)
                ),
            };
            let node = self.nodes[self.rows.partition_point(|&other| other < row)];
            Err(table.error_in(
                row,
                format!("{fault} (node {})", quote(&self.network.names.get(node))),
            ))
        };
        let mut numbers = self
            .cells(column)
            .zip(&self.rows)
            .map(number)
            .collect::<Result<Vec<_>, _>>()?;
        // A code may be spelt in the column's own notation.
        let parsed = |codes: &[String]| {
            Vec::from_iter(codes.iter().filter_map(|code| code.parse::<f64>().ok()))
        };
        let (missing, kept) = (
            parsed(&self.request.missing_values),
            parsed(&self.request.kept_values),
        );
        (numbers.iter_mut()).for_each(|number| _ = number.take_if(|value| missing.contains(value)));
        self.notes
            .extend(unit.map(|sign| format!("{label} is read in units of {sign}")));

        let Some(code) = codes::find(numbers.iter().flatten().copied(), &kept) else {
            return Ok(numbers);
        };
        let (value, [low, high]) = (code.value, code.rest);
        let message = format!(
            "{value} in {label} may be a code for \"missing\", since the other values lie from {low} \
             to {high}; if so, say so (--missing-value {value}), and otherwise keep it with \
             --keep-value {value}"
        );
        if code.is_far {
            let place = numbers
                .iter()
                .position(|&number| number == Some(value))
                .unwrap_or(0);
            return Err(table.error_in(self.rows[place], message));
        }
        self.warnings.push(message);
        Ok(numbers)
    }
}
