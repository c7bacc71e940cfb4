//! The JSON Schema that schemars derives from the keys: as the reader walks it, and for editors.

use super::keys::Document;
use super::tree::{Node, SPELLINGS, Value as Written};
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use serde_json::{Map, Value, json};
use std::sync::LazyLock;

/// Holds, for a table with a `kind`, the schema of each kind. Its `properties` are those of all.
const KINDS: &str = "x-kinds";
/// Marks a table in which lists expand into panels.
const SWEEP: &str = "x-sweep";
/// Lists the kinds that lack a key which the others share.
const NOT_FOR: &str = "x-not-for";

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Document>();
    simplify(&mut schema);
    schema.to_value()
});

/// What one place in a config takes.
#[derive(Clone, Copy)]
pub(super) struct Schema(pub &'static Value);

impl Schema {
    pub(super) fn document() -> Self {
        Self(&DOCUMENT)
    }

    pub(super) fn panel() -> Self {
        Self(&DOCUMENT["properties"]["panel"]["items"])
    }

    /// Whether it takes a value of this JSON type.
    pub(super) fn takes(self, name: &str) -> bool {
        types(self.0).any(|own| own == name)
    }

    /// The keys of a table, whatever its kind.
    pub(super) fn keys(self) -> impl Iterator<Item = (&'static str, Self)> {
        let keys = self.0["properties"].as_object().into_iter().flatten();
        keys.map(|(name, schema)| (name.as_str(), Self(schema)))
    }

    pub(super) fn has_keys(self) -> bool {
        self.keys().next().is_some()
    }

    pub(super) fn key(self, name: &str) -> Option<Self> {
        self.0["properties"].get(name).map(Self)
    }

    /// What the items of a list take.
    pub(super) fn items(self) -> Option<Self> {
        self.0.get("items").map(Self)
    }

    /// How many lists deep one value is.
    pub(super) fn depth(self) -> usize {
        self.items().map_or(0, |items| 1 + items.depth())
    }

    pub(super) fn is_swept(self) -> bool {
        self.0[SWEEP] == true
    }

    /// The schema of the kind that `table` names, if it names a known one.
    pub(super) fn of_kind(self, table: &Node) -> Option<Self> {
        match &table.get("kind")?.value {
            Written::Text(kind) => self.0[KINDS].get(kind).map(Self),
            _ => None,
        }
    }
}

/// The texts in a list of a schema, such as its `enum`.
pub(super) fn texts(list: &Value) -> impl Iterator<Item = &str> {
    (list.as_array().into_iter().flatten()).filter_map(Value::as_str)
}

fn types(schema: &Value) -> impl Iterator<Item = &str> {
    texts(&schema["type"]).chain(schema["type"].as_str())
}

/// Folds the alternatives that stand for Rust's options and enums into one schema for each place.
fn simplify(schema: &mut schemars::Schema) {
    transform_subschemas(&mut simplify, schema);
    let mut alternatives = |keyword| match schema.remove(keyword) {
        Some(Value::Array(choices)) => choices,
        _ => Vec::new(),
    };
    let (untagged, variants) = (alternatives("anyOf"), alternatives("oneOf"));
    let Some(own) = schema.as_object_mut() else {
        return;
    };

    let outer = Value::from(own.clone());
    let all = [&outer].into_iter().chain(&untagged).chain(&variants);
    let mut names: Vec<_> = all.flat_map(types).filter(|name| *name != "null").collect();
    names.dedup();
    match names[..] {
        [name] => own.insert("type".into(), name.into()),
        _ => own.insert("type".into(), names.into()),
    };
    for (keyword, value) in untagged.iter().filter_map(Value::as_object).flatten() {
        own.entry(keyword).or_insert(value.clone());
    }
    if variants.iter().any(|variant| variant["const"].is_string()) {
        let words = variants.iter().map(|variant| variant["const"].clone());
        own.insert("enum".into(), words.collect());
    } else if !variants.is_empty() {
        own.extend(kinds(&outer["properties"], &variants));
    }
    if let Some(Value::Array(words)) = own.get_mut("enum") {
        words.retain(Value::is_string);
    }
    own.remove("format");
}

/// The keywords of a table that has the `shared` keys, and those of one of the tagged `variants`.
fn kinds(shared: &Value, variants: &[Value]) -> [(String, Value); 3] {
    let name = |variant: &Value| variant["properties"]["kind"]["const"].clone();
    let names: Vec<_> = variants.iter().map(name).collect();
    let tag = json!({ "type": "string", "enum": names, "examples": [names[0]] });
    let (mut all, mut kinds) = (Map::new(), Map::new());
    for (name, variant) in names.iter().filter_map(Value::as_str).zip(variants) {
        let mut kind = variant.clone();
        kind["properties"]["kind"] = tag.clone();
        for (key, schema) in shared.as_object().into_iter().flatten() {
            if texts(&schema[NOT_FOR]).all(|lacking| lacking != name) {
                kind["properties"][key] = schema.clone();
            }
        }
        for (key, schema) in kind["properties"].as_object().into_iter().flatten() {
            all.entry(key).or_insert(schema.clone());
        }
        kinds.insert(name.into(), kind);
    }
    [
        ("properties".into(), all.into()),
        ("required".into(), json!(["kind"])),
        (KINDS.into(), kinds.into()),
    ]
}

/// The schema for editors, as text. It checks names, types and simple ranges.
pub(crate) fn schema() -> String {
    let mut schema = as_written(Schema::document(), false);
    // The top level and the panels share their settings.
    let mut panel = as_written(Schema::panel(), false);
    for (name, _) in Schema::panel().keys() {
        if let Some(shared) = schema["properties"].get_mut(name) {
            let reference = json!({ "$ref": format!("#/definitions/{name}") });
            schema["definitions"][name] = std::mem::replace(shared, reference.clone());
            panel["properties"][name] = reference;
        }
    }
    let description = &DOCUMENT["properties"]["panel"]["description"];
    schema["properties"]["panel"] =
        json!({ "description": description, "type": "array", "items": panel });
    schema["title"] = "A gpcurves config".into();
    format!("{schema:#}\n")
}

/// What may be written at a place: part of a table, one value for a list, a list to sweep over, or
/// an American spelling.
fn as_written(schema: Schema, in_sweep: bool) -> Value {
    let mut own = schema.0.as_object().cloned().unwrap_or_default();
    own.retain(|keyword, _| keyword != "required" && !keyword.starts_with("x-"));
    let description = own.remove("description");
    let mut written = Value::from(own);
    let in_sweep = in_sweep || schema.is_swept();
    let american = |word: &str| {
        SPELLINGS
            .iter()
            .find(|pair| pair.1 == word)
            .map(|pair| pair.0)
    };

    for (name, key) in schema.keys() {
        let key = as_written(key, in_sweep && name != "kind");
        for name in [name].into_iter().chain(american(name)) {
            written["properties"][name] = key.clone();
        }
        written["additionalProperties"] = false.into();
    }
    if let Some(Value::Array(words)) = written.get_mut("enum") {
        words.extend(
            texts(&schema.0["enum"])
                .filter_map(american)
                .map(Value::from),
        );
    }
    let mut forms = Vec::new();
    // A place that takes a word or a table has its words for the first alone.
    if let Some(words) =
        (written.as_object_mut().filter(|_| schema.has_keys())).and_then(|own| own.remove("enum"))
    {
        written["type"] = "object".into();
        forms.extend([
            json!({ "enum": words }),
            json!({ "type": "array", "items": { "enum": words }, "minItems": 1 }),
        ]);
    }
    if let Some(items) = schema.items() {
        (written["items"], written["minItems"]) = (as_written(items, false), 1.into());
        forms.push(written["items"].clone());
    }
    if in_sweep && !schema.has_keys() {
        forms.push(json!({ "type": "array", "items": written, "minItems": 1 }));
    }
    if !forms.is_empty() {
        forms.insert(0, written);
        written = json!({ "anyOf": forms });
    }
    if let Some(description) = description {
        written["description"] = description;
    }
    written
}
