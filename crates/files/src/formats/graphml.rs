//! GraphML. Nested graphs are flattened, and ports are ignored.

use super::declared::DeclaredNodes;
use crate::builder::{Builder, MAX_DEPTH, ONLY_LENGTHS};
use crate::error::quote;
use crate::headings::is_length;
use crate::network::LENGTH_NAMES;
use crate::rows::heading;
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
    /// What yEd draws for a node, and the label within it.
    Drawing(u32),
    DrawnLabel(u32, String),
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
    /// The name of the weights' attribute, and of one that holds lengths.
    weight_name: Option<String>,
    length_name: Option<String>,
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
        weight_names: options.weight_names(),
        weight_keys: (usize::MAX, Vec::new()),
        default_weight: None,
        name_key: None,
        weight_name: None,
        length_name: None,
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
    if let Some(name) = reader
        .weight_name
        .or(reader.length_name)
        .filter(|name| is_length(name))
    {
        reader
            .builder
            .found_lengths(&format!("the attribute {}", quote(&name)));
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
            (Some(Element::WeightKey), b"default") => text_if(true),
            (Some(Element::Edge { .. }), b"data") => {
                text_if(self.weight_keys.1.contains(&required(tag, "key")?))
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
        if domain != "node" && domain != "graph" && LENGTH_NAMES.contains(&heading(&name).as_str())
        {
            self.length_name = Some(name.clone());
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
        self.weight_name = Some(name);
        Ok(Element::WeightKey)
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
                    _ => self.default_weight = Some(text),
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
                if self.builder.weighted && self.weight_name.is_none() && self.length_name.is_some()
                {
                    return Err(ONLY_LENGTHS.into());
                }
                let weight = weight.as_ref().or(self.default_weight.as_ref());
                self.builder.add_written(ends, weight.map(String::as_str))
            }
            _ => Ok(()),
        }
    }
}
