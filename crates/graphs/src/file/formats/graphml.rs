//! GraphML. Nested graphs are flattened, and ports are ignored.

use super::declared::DeclaredNodes;
use crate::file::builder::{Builder, MAX_DEPTH};
use crate::file::error::quote;
use crate::file::number::Notation;
use crate::file::{Format, Network, ReadError, ReadOptions};
use quick_xml::escape::{EscapeError, unescape};
use quick_xml::events::{BytesStart, Event};

/// An open element.
enum Element {
    Root,
    /// The declaration of the attribute that holds the weights.
    WeightKey,
    Graph,
    Node(u32),
    Edge {
        ends: (u32, u32),
        weight: Option<String>,
        offset: usize,
    },
    /// An element whose text is wanted: a weight, the default weight or a node's name.
    Text(String),
    Ignored,
}

struct Reader<'a> {
    builder: Builder,
    nodes: DeclaredNodes<'a>,
    open: Vec<Element>,
    graphs: usize,
    weight_names: Vec<&'a str>,
    /// The rank among `weight_names` of the best attribute so far, and its keys. Writers declare
    /// one key for each type of value.
    weight_keys: (usize, Vec<String>),
    default_weight: Option<String>,
    name_key: Option<String>,
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut reader = Reader {
        builder: Builder::new(Format::GraphMl, options),
        nodes: DeclaredNodes::new(text),
        open: Vec::new(),
        graphs: 0,
        weight_names: options.weight_names(),
        weight_keys: (usize::MAX, Vec::new()),
        default_weight: None,
        name_key: None,
    };
    let mut xml = quick_xml::Reader::from_str(text);
    xml.config_mut().expand_empty_elements = true;
    loop {
        let mut offset = xml.buffer_position() as usize;
        let outcome = match xml.read_event() {
            Ok(Event::Start(tag)) => reader.start(&tag, offset),
            Ok(Event::End(_)) => reader.end(&mut offset),
            Ok(Event::Text(content)) => {
                reader.append(&content);
                Ok(())
            }
            Ok(Event::CData(content)) => {
                reader.append(&content);
                Ok(())
            }
            Ok(Event::GeneralRef(name)) => expand(&format!("&{};", String::from_utf8_lossy(&name)))
                .map(|text| reader.append(text.as_bytes())),
            Ok(Event::Eof) if reader.open.is_empty() => break,
            Ok(Event::Eof) => Err("the file ends before `</graphml>`".into()),
            Ok(_) => Ok(()),
            Err(error) => Err(malformed(error)),
        };
        outcome.map_err(|message| ReadError::at_offset(text, offset, message))?;
    }
    // igraph and yEd number the nodes n0, n1, … and keep the user's names in an attribute.
    let (ids, labels) = reader.nodes.finish()?;
    let generated = ids.iter().zip(0..).all(|(id, k)| id == format!("n{k}"));
    reader
        .builder
        .finish(labels.filter(|_| generated).unwrap_or(ids))
}

fn malformed(error: impl ToString) -> String {
    let cause: String = error
        .to_string()
        .chars()
        .filter(|c| !c.is_control())
        .take(200)
        .collect();
    format!("the XML is malformed: {cause}")
}

fn expand(text: &str) -> Result<String, String> {
    unescape(text).map(String::from).map_err(|error| match error {
        EscapeError::UnrecognizedEntity(_, name) => format!(
            "the entity {} is not expanded: only amp, lt, gt, quot, apos and character references are",
            quote(&name)
        ),
        error => malformed(error),
    })
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>, String> {
    let found = tag.try_get_attribute(name).map_err(malformed)?;
    found
        .map(|found| expand(String::from_utf8_lossy(&found.value).trim()))
        .transpose()
}

fn required(tag: &BytesStart, name: &str) -> Result<String, String> {
    let element = || String::from_utf8_lossy(tag.local_name().into_inner());
    let value = attribute(tag, name)?.filter(|value| !value.is_empty());
    value.ok_or_else(|| format!("this <{}> has no `{name}`", element()))
}

impl Reader<'_> {
    fn start(&mut self, tag: &BytesStart, offset: usize) -> Result<(), String> {
        if self.open.len() == MAX_DEPTH {
            return Err(format!(
                "elements nest deeper than the limit of {MAX_DEPTH}"
            ));
        }
        let text_if = |wanted| {
            if wanted {
                Element::Text(String::new())
            } else {
                Element::Ignored
            }
        };
        let element = match (self.open.last(), tag.local_name().into_inner()) {
            (None, b"graphml") => Element::Root,
            (None, other) => {
                let other = quote(&String::from_utf8_lossy(other));
                return Err(format!("this is XML with the root {other}, not GraphML"));
            }
            (Some(Element::Root), b"key") => self.declare_key(tag)?,
            (Some(Element::Root), b"graph") if self.graphs > 0 => {
                return Err("a second graph starts here; keep one in each file".into());
            }
            (Some(Element::Root | Element::Node(_) | Element::Edge { .. }), b"graph") => {
                self.graphs += 1;
                Element::Graph
            }
            (Some(Element::Graph), b"node") => {
                Element::Node(self.nodes.declare(&required(tag, "id")?, offset)?)
            }
            (Some(Element::Graph), b"edge") => {
                let mut end = |name| required(tag, name).map(|id| self.nodes.mention(&id, offset));
                Element::Edge {
                    ends: (end("source")?, end("target")?),
                    weight: None,
                    offset,
                }
            }
            (Some(Element::Graph), b"hyperedge") => {
                return Err("hyperedges are not supported; replace each by ordinary edges".into());
            }
            (Some(Element::Graph | Element::Node(_)), b"locator") => {
                return Err("a <locator> points to another file, which is not followed".into());
            }
            (Some(Element::WeightKey), b"default") => text_if(true),
            (Some(Element::Edge { .. }), b"data") => {
                text_if(self.weight_keys.1.contains(&required(tag, "key")?))
            }
            (Some(Element::Node(_)), b"data") => {
                text_if(self.name_key == Some(required(tag, "key")?))
            }
            _ => Element::Ignored,
        };
        self.open.push(element);
        Ok(())
    }

    fn declare_key(&mut self, tag: &BytesStart) -> Result<Element, String> {
        let id = required(tag, "id")?;
        let name = attribute(tag, "attr.name")?.unwrap_or_else(|| id.clone());
        let domain = attribute(tag, "for")?.unwrap_or_else(|| "all".into());
        let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
        if (domain == "node" || domain == "all")
            && (is("name") || (is("label") && self.name_key.is_none()))
        {
            self.name_key = Some(id.clone());
        }
        let rank = self.weight_names.iter().position(|wanted| is(wanted));
        let Some(rank) = rank
            .filter(|&rank| rank <= self.weight_keys.0 && (domain == "edge" || domain == "all"))
        else {
            return Ok(Element::Ignored);
        };
        if rank < self.weight_keys.0 {
            (self.weight_keys, self.default_weight) = ((rank, Vec::new()), None);
        }
        self.weight_keys.1.push(id);
        Ok(Element::WeightKey)
    }

    fn append(&mut self, content: &[u8]) {
        if let Some(Element::Text(text)) = self.open.last_mut() {
            text.push_str(&String::from_utf8_lossy(content));
        }
    }

    /// Closes an element. For an edge, `offset` moves to its start, where an error belongs.
    fn end(&mut self, offset: &mut usize) -> Result<(), String> {
        match self.open.pop() {
            Some(Element::Text(text)) => {
                let text = text.trim().to_owned();
                match self.open.last_mut() {
                    Some(Element::Edge { weight, .. }) => *weight = Some(text),
                    Some(Element::Node(node)) => self.nodes.label(*node, text.into()),
                    _ => self.default_weight = Some(text),
                }
                Ok(())
            }
            Some(Element::Edge {
                ends,
                weight,
                offset: start,
            }) => {
                *offset = start;
                let weight = weight.as_ref().or(self.default_weight.as_ref());
                self.builder
                    .add(ends, weight.map(|word| || Notation::default().parse(word)))
            }
            _ => Ok(()),
        }
    }
}
