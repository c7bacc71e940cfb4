//! GraphML. Nested graphs are flattened, and ports are ignored.

use super::declared::DeclaredNodes;
use crate::builder::{Builder, MAX_DEPTH};
use crate::error::quote;
use crate::{Format, Names, Network, ReadError, ReadOptions};
use encoding_rs::Encoding;
use quick_xml::escape::{EscapeError, unescape};
use quick_xml::events::{BytesStart, Event};

/// The encoding that an XML declaration at the start of `bytes` names.
pub(crate) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let mut xml = quick_xml::Reader::from_reader(bytes.starts_with(b"<?xml").then_some(bytes)?);
    let Event::Decl(declaration) = xml.read_event().ok()? else {
        return None;
    };
    // Bytes that are valid Unicode never need it.
    let encoding = Encoding::for_label(&declaration.encoding()?.ok()?)?;
    (encoding.output_encoding() != encoding_rs::UTF_8).then_some(encoding)
}

/// An open element.
enum Element {
    Root,
    /// The declaration of one of the edges' attributes.
    EdgeKey(usize),
    Graph,
    Node(u32),
    Edge {
        ends: (u32, u32),
        weight: Option<String>,
        offset: usize,
    },
    /// An element whose text is wanted: a weight, the default weight or a node's name.
    Text(String),
    /// What yEd draws for a node, and the label within it.
    Drawing(u32),
    DrawnLabel(u32, String),
    Ignored,
}

/// An attribute of edges. Writers declare one key for each type of its values.
#[derive(Default)]
struct Attribute {
    name: String,
    keys: Vec<String>,
    default: Option<String>,
}

struct Reader<'a> {
    builder: Builder<'a>,
    nodes: DeclaredNodes<'a>,
    open: Vec<Element>,
    graphs: usize,
    /// The edges' attributes, and the one that holds their weights once the first edge has come.
    attributes: Vec<Attribute>,
    weights: Option<Option<usize>>,
    name_key: Option<String>,
    /// Whether the ids are a program's own: those of Cytoscape, or of yEd.
    has_internal_ids: bool,
    /// The last node that got a drawn label. Its first one counts.
    drawn: Option<u32>,
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut reader = Reader {
        builder: Builder::new(Format::GraphMl, options),
        nodes: DeclaredNodes::new(text),
        open: Vec::new(),
        graphs: 0,
        attributes: Vec::new(),
        weights: None,
        name_key: None,
        has_internal_ids: false,
        drawn: None,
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
    // igraph numbers the nodes n0, n1, … and keeps the user's names in an attribute.
    let are_generated = |ids: &Names| {
        reader.has_internal_ids || ids.iter().zip(0..).all(|(id, k)| id == format!("n{k}"))
    };
    reader.nodes.finish(reader.builder, are_generated)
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
            (Some(Element::Root | Element::Graph), b"key") => self.declare_key(tag)?,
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
            (Some(Element::EdgeKey(_)), b"default") => text_if(true),
            (Some(Element::Edge { .. }), b"data") => {
                let key = required(tag, "key")?;
                text_if(
                    self.weights()?
                        .is_some_and(|weights| weights.keys.contains(&key)),
                )
            }
            (Some(&Element::Node(node)), b"data") => match &self.name_key {
                Some(key) => text_if(*key == required(tag, "key")?),
                None => Element::Drawing(node),
            },
            (Some(&Element::Drawing(node)), b"NodeLabel" | b"Label.Text") => {
                Element::DrawnLabel(node, String::new())
            }
            (Some(&Element::Drawing(node)), name) => {
                // yEd Live keeps the text in an attribute.
                if let Some(text) = attribute(tag, "Text")?.filter(|_| name == b"Label") {
                    self.draw_label(node, &text);
                }
                Element::Drawing(node)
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
        self.has_internal_ids |= domain == "node" && is("SUID");
        if domain != "edge" && domain != "all" {
            return Ok(Element::Ignored);
        }
        if self.weights.is_some() {
            return Err("a <key> for edges must come before the first edge".into());
        }
        let known = self.attributes.iter().position(|known| known.name == name);
        let place = known.unwrap_or(self.attributes.len());
        if known.is_none() {
            self.attributes.push(Attribute {
                name,
                ..Attribute::default()
            });
        }
        self.attributes[place].keys.push(id);
        Ok(Element::EdgeKey(place))
    }

    /// The attribute that holds the weights.
    fn weights(&mut self) -> Result<Option<&Attribute>, String> {
        if self.weights.is_none() {
            let names = Vec::from_iter(self.attributes.iter().map(|attribute| &attribute.name));
            self.weights = Some(self.builder.choose(&names, None)?);
        }
        Ok(self.weights.flatten().map(|k| &self.attributes[k]))
    }

    fn draw_label(&mut self, node: u32, text: &str) {
        let label = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if !label.is_empty() && self.drawn.replace(node) != Some(node) {
            self.has_internal_ids = true;
            self.nodes.label(node, label.into());
        }
    }

    fn append(&mut self, content: &[u8]) {
        if let Some(Element::Text(text) | Element::DrawnLabel(_, text)) = self.open.last_mut() {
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
                    Some(Element::EdgeKey(k)) => self.attributes[*k].default = Some(text),
                    _ => {}
                }
                Ok(())
            }
            Some(Element::DrawnLabel(node, text)) => {
                self.draw_label(node, &text);
                Ok(())
            }
            Some(Element::Edge {
                ends,
                weight,
                offset: start,
            }) => {
                *offset = start;
                let default = self.weights()?.and_then(|weights| weights.default.clone());
                self.builder
                    .add_written(ends, weight.or(default).as_deref())
            }
            _ => Ok(()),
        }
    }
}
