//! The lines and counts of the formats whose fields are separated by spaces.

use crate::error::quote;
use crate::number::whole_number;

/// The trimmed lines with their numbers, without comments but with blank ones.
pub(super) fn with_blanks(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.starts_with(['#', '%']))
}

/// As [`with_blanks`], without the blank ones.
pub(super) fn filled(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    with_blanks(text).filter(|(_, line)| !line.is_empty())
}

/// A word that must be a count of `what`.
pub(super) fn count(word: Option<&str>, what: &str) -> Result<u64, String> {
    let word = word.ok_or_else(|| format!("the number of {what} is missing"))?;
    let number = word.parse().ok().or_else(|| whole_number(word));
    number.ok_or_else(|| format!("{} should be the number of {what}", quote(word)))
}
