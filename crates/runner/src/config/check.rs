//! Checks what was written against the schema, so that a mistake gets its line and advice, which
//! serde's own errors lack. What passes is handed to serde as JSON.

use super::schema::{Schema, texts};
use super::tree::{Node, Value, british};
use crate::{Error, human};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

/// Reads a complete value, in which nothing is swept.
pub(super) fn read<T: DeserializeOwned>(node: &Node, schema: Schema) -> Result<T, Error> {
    node.blame(serde_json::from_value(value(node, schema)?))
}

/// Reads the entry `key` of a table, if it is there.
pub(super) fn entry<T: DeserializeOwned>(
    table: &Node,
    schema: Schema,
    key: &str,
) -> Result<Option<T>, Error> {
    let found = table.get(key).zip(schema.key(key));
    found.map(|(node, schema)| read(node, schema)).transpose()
}

fn value(node: &Node, schema: Schema) -> Result<Json, Error> {
    match (&node.value, schema.items()) {
        (Value::Table(entries), _) if schema.takes("object") => table(node, entries, schema),
        (_, Some(items)) => list(node, items, schema),
        _ if schema.0.get("enum").is_some() => word(node, schema),
        (Value::Text(text), _) if schema.takes("string") => Ok(text.as_str().into()),
        (Value::Flag(flag), _) if schema.takes("boolean") => Ok((*flag).into()),
        _ if schema.takes("number") => number(node, schema),
        (Value::Integer(number), _) if schema.takes("string") && schema.takes("integer") => {
            Ok(number.to_string().into())
        }
        _ if schema.takes("string") => Err(node.expected("a text in quotes")),
        _ if schema.takes("integer") => whole(node, schema),
        _ if schema.takes("boolean") => Err(node.expected("true or false")),
        _ => Err(node.expected(Node::TABLE)),
    }
}

fn table(node: &Node, entries: &[(String, Node)], schema: Schema) -> Result<Json, Error> {
    let of_kind = schema.of_kind(node);
    let schema = of_kind.unwrap_or(schema);
    let mut checked = Map::new();
    for (name, entry) in entries {
        let any_key = schema.0.get("additionalProperties").map(Schema);
        match schema.key(name).or(any_key.filter(|_| !schema.has_keys())) {
            Some(key) => drop(checked.insert(name.clone(), value(entry, key)?)),
            None if of_kind.is_some() => {
                let own = schema.keys().map(|(name, _)| name);
                return Err(entry.error(format!(
                    "kind \"{}\" has no such key; it takes `{}`",
                    node.at("kind"),
                    Vec::from_iter(own.filter(|name| *name != "kind")).join("`, `")
                )));
            }
            // A panel inherits the keys of the top level that only the top level reads.
            None => {}
        }
    }
    match texts(&schema.0["required"]).find(|name| !checked.contains_key(*name)) {
        Some(name) => {
            let example = toml::Value::try_from(&schema.0["properties"][name]["examples"][0]);
            let example = example.map(|example| format!(", as in {name} = {example}"));
            Err(node.error(format!(
                "`{name}` is missing; add it{}",
                example.unwrap_or_default()
            )))
        }
        None => Ok(checked.into()),
    }
}

fn list(node: &Node, items: Schema, schema: Schema) -> Result<Json, Error> {
    let most = schema.0["maxItems"].as_u64().unwrap_or(u64::MAX) as usize;
    let checked = match schema.0["uniqueItems"] == true {
        true => node.distinct(most, |item| value(item, items)),
        false => (node.items()?.iter().map(|item| value(item, items))).collect(),
    };
    checked.map(Json::Array)
}

fn word(node: &Node, schema: Schema) -> Result<Json, Error> {
    let words = Vec::from_iter(texts(&schema.0["enum"]));
    let Value::Text(text) = &node.value else {
        return Err(node.expected(&format!("one of \"{}\"", words.join("\", \""))));
    };
    if !words.contains(&british(text)) {
        let advice = human::suggest(text, &words);
        return Err(node.error(format!("{text:?} is unknown; {advice}")));
    }
    Ok(british(text).into())
}

fn number(node: &Node, schema: Schema) -> Result<Json, Error> {
    let number = match node.value {
        Value::Integer(number) => number as f64,
        Value::Float(number) if number.is_finite() => number,
        Value::Float(_) => return Err(node.expected("a finite number")),
        _ => return Err(node.expected("a number")),
    };
    match ["minimum", "maximum"].map(|end| schema.0[end].as_f64()) {
        [Some(least), Some(most)] if !(least..=most).contains(&number) => {
            Err(node.expected(&format!("a number from {least} to {most}")))
        }
        _ => Ok(number.into()),
    }
}

/// A whole number, which may be written `10.0` or `1e6`.
fn whole(node: &Node, schema: Schema) -> Result<Json, Error> {
    let least = schema.0["minimum"].as_u64().unwrap_or(0);
    let most = schema.0["maximum"].as_u64().unwrap_or(u64::MAX);
    let number = match node.value {
        Value::Integer(number) => u64::try_from(number).ok(),
        Value::Float(number) if number.fract() == 0.0 => u64::try_from(number as i128).ok(),
        _ => None,
    };
    match number {
        Some(number) if (least..=most).contains(&number) => Ok(number.into()),
        _ => Err(node.expected(&format!("a whole number from {least} to {most}"))),
    }
}

/// Refuses an unknown key or kind, at any depth of a table that may be incomplete.
pub(super) fn spelling(table: &Node, schema: Schema) -> Result<(), Error> {
    for (name, node) in table.entries()? {
        let Some(key) = schema.key(name) else {
            return Err(node.error(format!("unknown key; {}", advice(name, schema))));
        };
        match (key.items(), &node.value) {
            _ if name == "kind" => drop(word(node, key)?),
            (_, Value::Table(_)) if key.has_keys() => spelling(node, key)?,
            (None, _) if key.has_keys() && key.0.get("enum").is_none() => spelling(node, key)?,
            (Some(items), _) if items.has_keys() => {
                (node.items()?.iter()).try_for_each(|item| spelling(item, items))?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Advice on an unknown key, which may be misspelt or in the wrong table.
fn advice(name: &str, table: Schema) -> String {
    let top = Schema::document();
    let homes: Vec<_> = (top.keys())
        .filter(|(_, home)| home.items().is_none() && home.key(name).is_some())
        .map(|(home, _)| home)
        .collect();
    match (top.key(name), Schema::panel().key(name)) {
        (Some(_), None) => "it belongs at the top level, outside any panel".into(),
        (Some(_), Some(_)) => {
            "move it above the first [table] header, or directly under a [[panel]] header".into()
        }
        _ if !homes.is_empty() => format!("it belongs in `{}`", homes.join("` or `")),
        _ => human::suggest(name, &Vec::from_iter(table.keys().map(|(name, _)| name))),
    }
}
