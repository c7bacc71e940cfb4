//! GML: nested lists of keys and values.

use super::declared::DeclaredNodes;
use crate::builder::{Builder, MAX_DEPTH};
use crate::error::quote;
use crate::{Format, Network, ReadError, ReadOptions};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// Whether `graph [` comes among the first words.
pub(super) fn is_opening(text: &str) -> bool {
    let mut lexer = Lexer { text, offset: 0 };
    let tokens: Vec<Token> = std::iter::from_fn(|| lexer.token().ok()?)
        .take(64)
        .collect();
    tokens
        .windows(2)
        .any(|pair| matches!(pair, [Token::Word(key), Token::Open] if is(key, "graph")))
}

fn is(key: &str, name: &str) -> bool {
    key.eq_ignore_ascii_case(name)
}

enum Token<'a> {
    Open,
    Close,
    Word(&'a str),
    Quoted(&'a str),
}

/// A key's value: text, or a list that has just been opened.
type Value<'a> = Option<&'a str>;

struct Lexer<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Lexer<'a> {
    fn error(&self, message: impl Into<String>) -> ReadError {
        ReadError::at_offset(self.text, self.offset, message)
    }

    fn token(&mut self) -> Result<Option<Token<'a>>, ReadError> {
        let mut rest = self.text[self.offset..].trim_start();
        while rest.starts_with('#') {
            rest = rest
                .split_once('\n')
                .map_or("", |(_, rest)| rest.trim_start());
        }
        let Some(first) = rest.bytes().next() else {
            return Ok(None);
        };
        self.offset = self.text.len() - rest.len();
        let (token, length) = match first {
            b'[' => (Token::Open, 1),
            b']' => (Token::Close, 1),
            b'"' => {
                let end = rest[1..]
                    .find('"')
                    .ok_or_else(|| self.error("a quote (\") opens here and is never closed"))?;
                (Token::Quoted(&rest[1..=end]), end + 2)
            }
            _ => {
                let end = rest
                    .find(|c: char| c.is_whitespace() || "[]\"".contains(c))
                    .unwrap_or(rest.len());
                (Token::Word(&rest[..end]), end)
            }
        };
        self.offset += length;
        Ok(Some(token))
    }

    /// The next key and value in a list at `depth`, or `None` at its end. The file is at depth 0.
    fn entry(&mut self, depth: usize) -> Result<Option<(&'a str, Value<'a>)>, ReadError> {
        let key = match self.token()? {
            Some(Token::Word(key)) if key.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                key
            }
            Some(Token::Close) if depth > 0 => return Ok(None),
            None if depth == 0 => return Ok(None),
            None => return Err(self.error("the file ends before its last `]`")),
            Some(Token::Close) => return Err(self.error("this `]` closes nothing")),
            Some(Token::Open) => return Err(self.error("this `[` has no key before it")),
            Some(Token::Word(text) | Token::Quoted(text)) => {
                return Err(self.error(format!("{} stands where a key should", quote(text))));
            }
        };
        match self.token()? {
            Some(Token::Word(text) | Token::Quoted(text)) => Ok(Some((key, Some(text.trim())))),
            Some(Token::Open) if depth < MAX_DEPTH => Ok(Some((key, None))),
            Some(Token::Open) => {
                Err(self.error(format!("lists nest deeper than the limit of {MAX_DEPTH}")))
            }
            _ => Err(self.error(format!("the key {} has no value", quote(key)))),
        }
    }

    /// Reads to the end of a list, and visits the plain values that stand directly in it.
    fn list(
        &mut self,
        depth: usize,
        visit: &mut dyn FnMut(&'a str, &'a str),
    ) -> Result<(), ReadError> {
        while let Some((key, value)) = self.entry(depth)? {
            match value {
                Some(value) => visit(key, value),
                None => self.list(depth + 1, &mut |_, _| {})?,
            }
        }
        Ok(())
    }
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut lexer = Lexer { text, offset: 0 };
    let mut network = None;
    while let Some((key, value)) = lexer.entry(0)? {
        match value {
            Some(_) => {}
            None if !is(key, "graph") => lexer.list(1, &mut |_, _| {})?,
            None if network.is_none() => network = Some(graph(&mut lexer, options)?),
            None => return Err(lexer.error("a second graph starts here; keep one in each file")),
        }
    }
    network.ok_or_else(|| ReadError::new("a GML file needs a list `graph [ … ]`"))
}

/// The keys that the edges of a graph have, besides their ends.
fn edge_attributes(mut lexer: Lexer<'_>) -> Result<Vec<&str>, ReadError> {
    let (mut seen, mut keys) = (FxHashSet::default(), Vec::new());
    while let Some((kind, value)) = lexer.entry(1)? {
        if value.is_none() {
            lexer.list(2, &mut |key, _| {
                let is_attribute = is(kind, "edge") && !is(key, "source") && !is(key, "target");
                keys.extend((is_attribute && seen.insert(key)).then_some(key));
            })?;
        }
    }
    Ok(keys)
}

fn graph(lexer: &mut Lexer, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut builder = Builder::new(Format::Gml, options);
    let mut nodes = DeclaredNodes::new(lexer.text);
    let attributes = edge_attributes(Lexer { ..*lexer })?;
    let weight_name = builder
        .choose(&attributes, None)
        .map_err(ReadError::new)?
        .map(|k| attributes[k]);
    let mut entries = Vec::new();
    while let Some((kind, value)) = lexer.entry(1)? {
        if value.is_some() {
            continue;
        }
        let (text, offset) = (lexer.text, lexer.offset);
        entries.clear();
        lexer.list(2, &mut |key, value| entries.push((key, value)))?;
        let get = |name: &str| {
            entries
                .iter()
                .find(|(key, _)| is(key, name))
                .map(|entry| entry.1)
        };
        let here = |message| ReadError::at_offset(text, offset, message);
        let need = |name| get(name).ok_or_else(|| here(format!("this {kind} has no `{name}`")));
        if is(kind, "node") {
            let node = nodes.declare(need("id")?, offset).map_err(here)?;
            if let Some(label) = get("label").or(get("name")) {
                nodes.label(node, unescape(label));
            }
        } else if is(kind, "edge") {
            let ends = (
                nodes.mention(need("source")?, offset),
                nodes.mention(need("target")?, offset),
            );
            let weight = entries.iter().find(|entry| Some(entry.0) == weight_name);
            builder
                .add_written(ends, weight.map(|entry| entry.1))
                .map_err(here)?;
        }
    }
    let network = nodes.finish(builder, |_| true)?;
    // GML's ids are small numbers, which a list of nodes may well hold by mistake.
    Ok(Network {
        aliases: None,
        ..network
    })
}

/// Expands XML's five entities and character references. Any other `&` stands for itself.
pub(super) fn unescape(label: &str) -> Cow<'_, str> {
    if !label.contains('&') {
        return label.into();
    }
    let mut pieces = label.split('&');
    let mut text = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let piece = format!("&{piece}");
        text += &quick_xml::escape::unescape(&piece).unwrap_or(Cow::Borrowed(&piece));
    }
    text.into()
}
