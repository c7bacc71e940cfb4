//! TOML values that remember where they were written, since one panel draws on several texts.

use crate::origin::{Origin, Text};
use crate::{Error, ErrorKind};
use gpcurves_files::ReadError;
use std::any::Any;
use std::fmt::{self, Display};
use std::sync::Arc;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug)]
pub(super) enum Value {
    Integer(i128),
    Float(f64),
    Flag(bool),
    Text(String),
    List(Vec<Node>),
    /// The entries, in the order written.
    Table(Vec<(String, Node)>),
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) value: Value,
    pub(super) origin: Origin,
}

impl Node {
    pub(super) const TABLE: &str = "a table, such as { key = value }";

    /// Parses a whole document.
    pub(super) fn parse(text: Text) -> Result<Self, Error> {
        let text = Arc::new(text);
        let at = |span| Origin {
            text: text.clone(),
            span,
            key: String::new(),
        };
        let table = DeTable::parse(&text.content).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let message = match syntax_advice(&text.content, span.start) {
                Some(advice) => format!("this is not valid TOML: {advice}"),
                None => format!("this is not valid TOML: {}", error.message()),
            };
            at(span).error(message)
        })?;
        Self::convert(&DeValue::Table(table.into_inner()), at(0..0))
    }

    /// Parses one value, as given to `--set`. Anything that is not TOML counts as a bare string.
    pub(super) fn parse_value(text: &str, origin: Origin) -> Result<Self, Error> {
        match DeValue::parse(text) {
            Ok(value) if !value.get_ref().is_datetime() => Self::convert(value.get_ref(), origin),
            Err(error) if text.starts_with(['[', '{', '"', '\'']) => {
                Err(origin.error(format!("this is not a TOML value: {}", error.message())))
            }
            _ => Ok(Self {
                value: Value::Text(text.into()),
                origin,
            }),
        }
    }

    fn convert(value: &DeValue, origin: Origin) -> Result<Self, Error> {
        let too_large = || origin.error("this number is too large");
        let value = match value {
            DeValue::Integer(number) => Value::Integer(
                i128::from_str_radix(number.as_str(), number.radix()).map_err(|_| too_large())?,
            ),
            DeValue::Float(number) => {
                Value::Float(number.as_str().parse().map_err(|_| too_large())?)
            }
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(_) => {
                return Err(origin.error("no key takes a date; put it in quotes"));
            }
            DeValue::Array(items) => {
                let convert = |item: &Spanned<DeValue>| {
                    Self::convert(
                        item.get_ref(),
                        Origin {
                            span: item.span(),
                            ..origin.clone()
                        },
                    )
                };
                Value::List(items.iter().map(convert).collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => {
                let mut entries = Vec::new();
                for (key, item) in table {
                    let span = key.span().start..item.span().end.max(key.span().end);
                    let node = Self::convert(item.get_ref(), origin.child(key.get_ref(), span))?;
                    let key = british(key.get_ref()).to_owned();
                    let has_two_spellings = SPELLINGS.iter().any(|pair| pair.1 == key);
                    if has_two_spellings && entries.iter().any(|(known, _)| *known == key) {
                        return Err(node.error("this key is given in both spellings; keep one"));
                    }
                    entries.push((key, node));
                }
                entries.sort_by_key(|(_, node)| node.origin.span.start);
                Value::Table(entries)
            }
        };
        Ok(Self { value, origin })
    }

    pub(super) fn error(&self, message: impl Display) -> Error {
        self.origin.error(message)
    }

    /// Blames this value for another part's refusal.
    pub(super) fn blame<T>(&self, result: Result<T, impl Display + Any>) -> Result<T, Error> {
        result.map_err(|error| match (&error as &dyn Any).is::<ReadError>() {
            true => self.error(error).of_kind(ErrorKind::File),
            false => self.error(error),
        })
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match &self.value {
            Value::Text(text) if text.trim().parse::<f64>().is_ok() => {
                format!("the text {text:?}; drop the quotes")
            }
            Value::Text(text) => format!("the text {text:?}"),
            Value::List(_) => "a list".into(),
            Value::Table(_) => "a table".into(),
            _ => self.to_string(),
        };
        self.error(format!("expected {what}, but found {found}"))
    }

    /// The items of a list that is not empty. Any other value counts as a list of one.
    pub(super) fn items(&self) -> Result<&[Node], Error> {
        match &self.value {
            Value::List(items) if items.is_empty() => {
                Err(self.error("the list is empty; give at least one value"))
            }
            Value::List(items) => Ok(items),
            _ => Ok(std::slice::from_ref(self)),
        }
    }

    /// Reads each of the [`items`](Self::items), and refuses repeats.
    pub(super) fn distinct<T: PartialEq>(
        &self,
        most: usize,
        read: impl Fn(&Node) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        if self.items()?.len() > most {
            return Err(self.error(format!("the list is too long; give at most {most} values")));
        }
        let mut values = Vec::new();
        for item in self.items()? {
            let value = read(item)?;
            if values.contains(&value) {
                return Err(item.error(format!("{item} is listed twice; keep one")));
            }
            values.push(value);
        }
        Ok(values)
    }

    pub(super) fn entries(&self) -> Result<&[(String, Node)], Error> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.expected(Self::TABLE)),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        let Value::Table(entries) = &self.value else {
            return None;
        };
        entries
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, node)| node)
    }

    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Value::Table(entries) = &mut self.value else {
            return None;
        };
        entries
            .iter_mut()
            .find(|(name, _)| name == key)
            .map(|(_, node)| node)
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<Node> {
        let Value::Table(entries) = &mut self.value else {
            return None;
        };
        let at = entries.iter().position(|(name, _)| name == key)?;
        Some(entries.remove(at).1)
    }

    /// The value at a dotted `path` or, as a place to blame, the deepest table on the way to it.
    pub(super) fn at(&self, path: &str) -> &Node {
        let mut node = self;
        for key in path.split('.') {
            match node.get(key) {
                Some(inner) => node = inner,
                None => break,
            }
        }
        node
    }
}

/// Advice on the line of a syntax error at byte `at`, if it has a common slip that is hard to see.
fn syntax_advice(content: &str, at: usize) -> Option<&'static str> {
    let before = &content[..content.floor_char_boundary(at)];
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = content[start..].lines().next()?.split('#').next()?;
    let is_odd_space = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{200b}');
    if line.trim_start().starts_with("```") {
        Some("remove the Markdown fences around the config")
    } else if line.contains(is_odd_space) {
        Some("the line has a no-break or other special space; retype its spaces")
    } else if line.contains(['“', '”', '‘', '’', '−']) {
        Some("the line has typographic quotes or a typographic minus; use plain \" and -")
    } else if before.chars().rev().take(6).any(|c| c == '\\') {
        Some("a backslash starts an escape; write paths with / or in 'single quotes'")
    } else {
        None
    }
}

/// The American spellings of keys and words, each with the one that the program uses.
pub(super) const SPELLINGS: [(&str, &str); 5] = [
    ("labeled", "labelled"),
    ("unlabeled", "unlabelled"),
    ("normalization", "normalisation"),
    ("normalized", "normalised"),
    ("standardize", "standardise"),
];

pub(super) fn british(word: &str) -> &str {
    let pair = SPELLINGS.iter().find(|pair| pair.0 == word);
    pair.map_or(word, |pair| pair.1)
}

/// The short form used in panel names and messages.
impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Integer(number) => number.fmt(f),
            Value::Float(number) if number.abs() >= 1e16 => write!(f, "{number:e}"),
            Value::Float(number) => number.fmt(f),
            Value::Flag(flag) => flag.fmt(f),
            Value::Text(text) => text.fmt(f),
            Value::List(items) => {
                let items: Vec<_> = items.iter().map(Node::to_string).collect();
                write!(f, "({})", items.join(" "))
            }
            Value::Table(entries) => {
                let entries: Vec<_> = entries
                    .iter()
                    .map(|(key, node)| format!("{key}:{node}"))
                    .collect();
                write!(f, "({})", entries.join(" "))
            }
        }
    }
}
