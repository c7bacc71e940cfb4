//! Checks on the names that a table gave: those that are one node spelt twice, or no node at all.

use super::error::quote;
use super::names::Interner;
use super::number::whole_number;
use encoding_rs::WINDOWS_1252;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// A spreadsheet shows a number from here on with an exponent, and saves what it shows.
const SHOWN_ROUNDED: f64 = 1e11;
/// The digits that a spreadsheet or a double keeps.
const KEPT_DIGITS: usize = 15;
/// C's `%g` keeps six digits. R writes an exponent only where that is shorter, so with fewer.
const ROUNDED_DIGITS: usize = 5;
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// A name without the leading zeros, decimal zeros or exponent that spell a whole number.
pub(super) fn skeleton(name: &str) -> Cow<'_, str> {
    let digits = name.trim_start_matches('0');
    match whole_number(name).or_else(|| whole_number(digits)) {
        Some(number) => number.to_string().into(),
        None if digits.is_empty() => "0".into(),
        None => name.into(),
    }
}

/// Whether an id was written as a number with fewer digits than it has, as `5.50001E+13` is.
pub(super) fn is_rounded(name: &str) -> bool {
    let Some(value) = name
        .replace(',', ".")
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite())
    else {
        return false;
    };
    let mantissa = name.split(['e', 'E']).next().unwrap_or(name);
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
    let is_cut = name.contains('+') && value >= 10f64.powi(digits as i32);
    (is_cut && (digits >= ROUNDED_DIGITS || (name.contains('E') && value >= SHOWN_ROUNDED)))
        || (name.contains('.') && value >= 2f64.powi(53))
}

/// A name without what a slip of the keys or of a program changes: case, width, runs of spaces, a
/// final full stop, and UTF-8 that was read as Windows-1252.
pub(super) fn folded(name: &str) -> String {
    let mut name = Cow::from(name);
    if !name.is_ascii() {
        let (bytes, _, is_foreign) = WINDOWS_1252.encode(&name);
        let mended = std::str::from_utf8(&bytes).ok().filter(|_| !is_foreign);
        name = mended.unwrap_or(&name).nfkc().collect();
    }
    let mut folded = name.trim_end_matches('.').to_lowercase();
    folded.retain(|c| !c.is_whitespace());
    folded
}

/// Refuses names that are one node spelt twice, or that a spreadsheet has damaged.
pub(super) fn check(names: &Interner) -> Result<(), String> {
    let first = |test: &dyn Fn(&str) -> bool| names.words().find(|name| test(name)).map(quote);
    let is_long = |name: &&str| {
        name.len() > KEPT_DIGITS + 1 && name.bytes().all(|byte| byte.is_ascii_digit())
    };
    let mut long = names.words().filter(is_long);
    let is_padded = |name: &str| name.bytes().skip(KEPT_DIGITS).all(|byte| byte == b'0');
    let padded = long.clone().nth(1).filter(|_| long.all(is_padded));
    let rounded = first(&|name| name.contains(['.', '+']) && is_rounded(name));
    let fault = if let Some(name) = rounded.or(padded.map(quote)) {
        format!(
            "{name} looks like a long id that was rounded, which merges nodes; export the ids again, as text"
        )
    } else if let Some(name) = first(&is_date).filter(|_| !names.words().all(is_date)) {
        format!(
            "{name} looks like a name that a spreadsheet turned into a date; export the names again, as text"
        )
    } else if let Some([one, other]) = twins(names).or_else(|| lookalikes(names.words())) {
        format!("{one} and {other} may be one node; if so, spell them alike")
    } else {
        return Ok(());
    };
    Err(format!(
        "{fault}. Only if every name is right as it stands, set --exact-names"
    ))
}

/// Two of the distinct `names` that are equal when [`folded`], in quotes. Single letters differ in
/// case by design.
pub(super) fn lookalikes<'a>(names: impl Iterator<Item = &'a str>) -> Option<[String; 2]> {
    let mut seen = FxHashMap::default();
    let mut names = names.filter(|name| name.len() > 1);
    names.find_map(|name| Some([seen.insert(folded(name), name)?, name].map(quote)))
}

/// Two spellings of one whole number.
fn twins(names: &Interner) -> Option<[String; 2]> {
    let mut seen = FxHashMap::default();
    // Among names such as `1.1` and `1.10`, a decimal point is no mere spelling.
    let is_fraction = |name: &str| name.parse::<f64>().is_ok_and(|value| value.fract() > 0.0);
    let has_fractions = names.words().any(is_fraction);
    let is_numeral = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_digit()) && !(has_fractions && name.contains('.'))
    };
    names.words().filter(is_numeral).find_map(|name| {
        let bare = skeleton(name);
        if bare == name {
            return None;
        }
        let other = match names.find(&bare) {
            Some(_) => quote(&bare),
            None => quote(seen.insert(bare, name)?),
        };
        Some([quote(name), other])
    })
}

/// As `2-Sep`, which was the gene SEPT2.
fn is_date(name: &str) -> bool {
    let parts = name.split_once('-');
    parts.is_some_and(|(day, month)| day.parse::<u8>().is_ok() && MONTHS.contains(&month))
}
