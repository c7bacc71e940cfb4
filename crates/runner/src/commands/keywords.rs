//! Fills a struct of options from Python's keywords.
//!
//! The struct's flags say which keywords there are, which take lists, and what their defaults are.
//! So none of that is written twice.

use crate::{Error, human};
use clap::{Arg, ArgAction, Args, Command};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::any::TypeId;

/// Keywords with their values. Null stands for the default.
pub type Keywords = Map<String, Value>;

/// The flags of a struct of options.
pub(super) fn flags<T: Args>() -> Command {
    T::augment_args(Command::new("reproduce"))
}

/// The keywords that stand for a flag. A positional argument has none.
fn spellings(flag: &Arg) -> impl Iterator<Item = String> {
    let longs = flag.get_long().into_iter();
    (longs.chain(flag.get_all_aliases().unwrap_or_default())).map(|long| long.replace('-', "_"))
}

/// The keywords of all flags.
pub(super) fn names(flags: &Command) -> Vec<String> {
    flags.get_arguments().flat_map(spellings).collect()
}

/// The options that `keywords` give. A positional argument goes by the name of its field.
pub(super) fn fill<T: Args + DeserializeOwned>(keywords: Keywords) -> Result<T, Error> {
    let flags = flags::<T>();
    let field = |flag: &Arg| flag.get_id().to_string();
    let mut fields = Map::from_iter(
        flags
            .get_arguments()
            .map(|flag| (field(flag), default(flag))),
    );
    let options = |fields: &Keywords| T::deserialize(fields);
    for (keyword, value) in with_kernel_spread(keywords) {
        let is_meant = |flag: &&Arg| match flag.is_positional() {
            true => field(flag) == keyword,
            false => spellings(flag).any(|name| name == keyword),
        };
        let Some(flag) = flags.get_arguments().find(is_meant) else {
            let names = names(&flags);
            let advice =
                human::suggest(&keyword, &Vec::from_iter(names.iter().map(String::as_str)));
            return Err(Error::input(format!(
                "there is no keyword `{keyword}`; {advice}"
            )));
        };
        if value.as_array().is_some_and(Vec::is_empty) && has_default(flag) {
            let message = format!("`{keyword}` is empty; give a value, or None for the default");
            return Err(Error::input(message));
        }
        // serde cannot tell which field of a flattened struct is at fault, so each is tried in turn.
        fields.insert(field(flag), shaped(flag, value.clone()));
        options(&fields).map_err(|error| refusal(&keyword, &value, &error))?;
    }
    options(&fields).map_err(Error::failed)
}

/// The keywords that are not null. A `kernel` may be a whole table, as in a config or a fit. Its
/// keys then come first, so that keywords beside it override them.
fn with_kernel_spread(mut keywords: Keywords) -> impl Iterator<Item = (String, Value)> {
    let table = keywords.get_mut("kernel").and_then(Value::as_object_mut);
    let mut table = table.map(std::mem::take);
    if let Some(table) = &mut table {
        keywords.insert("kernel".into(), table.remove("kind").unwrap_or_default());
    }
    let all = table.into_iter().flatten().chain(keywords);
    all.filter(|(_, value)| !value.is_null())
}

fn takes_list(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append)
}

fn takes_text(flag: &Arg) -> bool {
    flag.get_value_parser().type_id() == TypeId::of::<String>()
}

/// Whether leaving the flag out gives it values, which an empty list must not bring in unnoticed.
fn has_default(flag: &Arg) -> bool {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    !flag.get_default_values().is_empty() || help.contains("[default")
}

/// The value of a flag that is not given.
fn default(flag: &Arg) -> Value {
    let mut values = flag.get_default_values().iter().map(|text| {
        let text = text.to_string_lossy();
        let number = serde_json::from_str(&text)
            .ok()
            .filter(|_| !takes_text(flag));
        number.unwrap_or_else(|| Value::from(text))
    });
    match flag.get_action() {
        ArgAction::SetTrue => false.into(),
        ArgAction::Append => values.collect(),
        _ => values.next().unwrap_or_default(),
    }
}

/// Allows what the command line does: one value for a list, a number for a name, and 200.0 for 200.
fn shaped(flag: &Arg, value: Value) -> Value {
    let scalar = |value: Value| {
        let whole = value
            .as_f64()
            .filter(|&x| value.is_f64() && x as i64 as f64 == x);
        let value = whole.map_or(value, |x| Value::from(x as i64));
        match value {
            Value::Number(number) if takes_text(flag) => number.to_string().into(),
            value => value,
        }
    };
    match (value, flag.get_value_delimiter()) {
        (value, _) if !takes_list(flag) => scalar(value),
        (Value::Array(items), _) => items.into_iter().map(scalar).collect(),
        (Value::String(text), Some(comma)) => text.split(comma).collect(),
        (value, _) => Value::Array(vec![scalar(value)]),
    }
}

/// serde's complaint, in Python's words.
fn refusal(keyword: &str, value: &Value, error: &serde_json::Error) -> Error {
    let value = match value {
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        value => value.to_string(),
    };
    let complaint = error.to_string();
    let advice = match complaint.rsplit_once(", expected ") {
        Some((_, "f64")) => "give a number".into(),
        Some((_, "u8" | "u32" | "u64" | "usize")) => "give a whole number from 0 up".into(),
        Some((_, "a boolean")) => "give True or False".into(),
        Some((_, expected)) => format!("give {expected}"),
        None => complaint.clone(),
    };
    Error::input(format!("`{keyword}` cannot be {value}: {advice}"))
}

/// `message` with its keyword in place of each flag that is `known`. Where it names a config's key
/// and then the flag in brackets, the key is enough.
pub(super) fn respell(message: &str, known: &[String]) -> String {
    // Python's settings become overrides, and their source is no news to the caller.
    let mut rest = message.strip_prefix("--set ").unwrap_or(message);
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once("--") {
        text += before;
        let end = after.find(|c: char| !c.is_alphanumeric() && c != '-');
        let (flag, tail) = after.split_at(end.unwrap_or(after.len()));
        let keyword = flag.replace('-', "_");
        let starts_word = text
            .chars()
            .next_back()
            .is_none_or(|c| c.is_whitespace() || c == '(');
        rest = tail;
        if !starts_word || !known.contains(&keyword) {
            text += &format!("--{flag}");
        } else if let Some((_, tail)) = tail.split_once(')').filter(|_| text.ends_with("` (")) {
            text.truncate(text.len() - " (".len());
            rest = tail;
        } else {
            text += &format!("`{keyword}`");
        }
    }
    text + rest
}
