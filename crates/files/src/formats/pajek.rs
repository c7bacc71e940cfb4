//! Pajek: `*Vertices`, then any number of sections of edges.

use super::gml;
use crate::builder::{Builder, Meaning, check_declared, numbered_node};
use crate::error::quote;
use crate::number::{Notation, is_number};
use crate::{Format, Names, Network, ReadError, ReadOptions};
use std::borrow::Cow;

/// Whether the line opens a Pajek network.
pub(super) fn is_opening(line: &str) -> bool {
    keyword(line).is_some_and(|(word, _)| word == "vertices" || word == "network")
}

/// A section's keyword in lower case, and the rest of its line.
fn keyword(line: &str) -> Option<(String, &str)> {
    let line = line.strip_prefix('*')?.trim_start();
    let (word, rest) = line.split_at(
        line.find(|c: char| !c.is_alphabetic())
            .unwrap_or(line.len()),
    );
    Some((word.to_lowercase(), rest))
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Preamble,
    Vertices,
    Pairs,
    Lists,
    /// A matrix, of which so many cells have been read.
    Matrix(usize),
    /// A partition, a vector or the like, in a project file.
    Other,
}

struct Reader<'a> {
    text: &'a str,
    builder: Builder<'a>,
    section: Section,
    nodes: Option<usize>,
    /// In a two-mode network, the number of nodes of the first kind.
    first_mode: Option<usize>,
    labels: Vec<(u32, &'a str)>,
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut reader = Reader {
        text,
        builder: Builder::new(Format::Pajek, options),
        section: Section::Preamble,
        nodes: None,
        first_mode: None,
        labels: Vec::new(),
    };
    reader.builder.expect(Meaning::Weights, "weight");
    let mut last = 0;
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        last = number;
        match keyword(line) {
            Some((word, rest)) => reader.open(&word, rest),
            None if line.is_empty() || line.starts_with(['%', '#']) => Ok(()),
            None => reader.read(line),
        }
        .map_err(|message| ReadError::at(number, message))?;
    }
    reader
        .close()
        .map_err(|message| ReadError::at(last, message))?;
    reader.finish()
}

impl<'a> Reader<'a> {
    fn open(&mut self, word: &str, rest: &str) -> Result<(), String> {
        self.close()?;
        self.section = match (word, self.nodes) {
            ("network" | "description" | "date", None) => Section::Preamble,
            ("vertices", _) if self.section == Section::Other => Section::Other,
            ("vertices", None) => {
                let mut sizes = rest.split_whitespace().map(str::parse::<u64>);
                let nodes = sizes
                    .next()
                    .and_then(Result::ok)
                    .ok_or("`*Vertices` needs their number")?;
                self.nodes = Some(check_declared(nodes, self.text)?);
                self.first_mode = sizes
                    .next()
                    .and_then(Result::ok)
                    .filter(|&n| 0 < n && n < nodes)
                    .map(|n| n as usize);
                Section::Vertices
            }
            ("network" | "vertices", Some(_)) => {
                return Err("a second network starts here; keep one in each file".into());
            }
            (
                "partition" | "vector" | "permutation" | "cluster" | "hierarchy" | "description"
                | "date",
                _,
            ) => Section::Other,
            (_, None) => return Err("`*Vertices` and their number must come first".into()),
            ("arcs" | "edges", _) => Section::Pairs,
            ("arcslist" | "edgeslist", _) => Section::Lists,
            ("matrix", _) => Section::Matrix(0),
            _ => {
                return Err(format!(
                    "{} is not a section of a Pajek network",
                    quote(&format!("*{word}"))
                ));
            }
        };
        Ok(())
    }

    /// The rows and columns of a matrix. A two-mode matrix joins the first kind to the second.
    fn matrix_shape(&self) -> (usize, usize) {
        let nodes = self.nodes.unwrap_or(0);
        self.first_mode
            .map_or((nodes, nodes), |rows| (rows, nodes - rows))
    }

    fn close(&self) -> Result<(), String> {
        let (rows, columns) = self.matrix_shape();
        match self.section {
            Section::Matrix(cells) if cells < rows * columns => Err(format!(
                "the {rows} × {columns} matrix ends after {cells} numbers"
            )),
            _ => Ok(()),
        }
    }

    fn read(&mut self, line: &'a str) -> Result<(), String> {
        let nodes = self.nodes.unwrap_or(0);
        // In a network of several relations, a line may start with the relation, as in `2: 1 3`.
        let mut words = line
            .split_whitespace()
            .skip_while(|word| word.ends_with(':'));
        match self.section {
            Section::Preamble | Section::Other => {}
            Section::Vertices => {
                let (number, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
                let label = match rest.trim_start().strip_prefix('"') {
                    Some(quoted) => {
                        up_to_quote(quoted).ok_or("the label's quote is never closed")?
                    }
                    None => rest.split_whitespace().next().unwrap_or(""),
                };
                self.labels
                    .push((numbered_node(number, nodes)?, label.trim()));
            }
            Section::Pairs => {
                let mut end = || vertex(words.next().ok_or("an edge needs two nodes")?, nodes);
                let ends = (end()?, end()?);
                // Drawing options may follow in place of a weight.
                let weight = words
                    .next()
                    .filter(|word| is_number(word) || word.parse::<f64>().is_ok());
                self.add(ends, weight)?;
            }
            Section::Lists => {
                let mut list = words.map(|word| vertex(word, nodes));
                let from = list.next().ok_or("a list needs a node")??;
                list.try_for_each(|to| self.add((from, to?), None))?;
            }
            Section::Matrix(mut cells) => {
                let (rows, columns) = self.matrix_shape();
                for word in words {
                    if cells == rows * columns {
                        return Err(format!(
                            "the {rows} × {columns} matrix has too many numbers"
                        ));
                    }
                    if Notation::default().parse(word)? != 0.0 {
                        let column = nodes - columns + cells % columns;
                        self.add(((cells / columns) as u32, column as u32), Some(word))?;
                    }
                    cells += 1;
                }
                self.section = Section::Matrix(cells);
            }
        }
        Ok(())
    }

    /// In Pajek, an edge without a weight has weight 1.
    fn add(&mut self, ends: (u32, u32), weight: Option<&str>) -> Result<(), String> {
        self.builder.add_written(ends, weight.or(Some("1")))
    }

    fn finish(mut self) -> Result<Network, ReadError> {
        let nodes = self
            .nodes
            .ok_or_else(|| ReadError::new("a Pajek file needs a `*Vertices` line"))?;
        self.labels.retain(|(_, label)| !label.is_empty());
        let mut names = None;
        if !self.labels.is_empty() {
            let mut labels: Vec<Cow<str>> = (1..=nodes)
                .map(|number| number.to_string().into())
                .collect();
            for &(node, label) in &self.labels {
                labels[node as usize] = unescape(label);
            }
            names = Names::if_distinct(&labels);
            if names.is_none() {
                self.builder
                    .note("some labels are repeated, so nodes are named by their numbers");
            }
        }
        self.builder
            .finish(names.unwrap_or(Names::numbered(1, nodes)))
    }
}

/// Pajek ignores the sign of a vertex's number.
fn vertex(word: &str, nodes: usize) -> Result<u32, String> {
    numbered_node(word.trim_start_matches('-'), nodes)
}

/// A label up to its closing quote. Writers leave quotes within it escaped or bare, so the closing
/// one is the first that ends a word and leaves whole pairs after it.
fn up_to_quote(text: &str) -> Option<&str> {
    let quotes: Vec<usize> = text.match_indices('"').map(|found| found.0).collect();
    let closes = |&(k, &at): &(usize, &usize)| {
        let after = &text[at + 1..];
        (after.is_empty() || after.starts_with(char::is_whitespace))
            && !text[..at].ends_with('\\')
            && (quotes.len() - k) % 2 == 1
    };
    let end = quotes.iter().enumerate().find(closes).map(|found| found.1);
    Some(&text[..*end.or(quotes.first())?])
}

/// Expands `\"`, and the character references that Pajek and igraph write.
fn unescape(label: &str) -> Cow<'_, str> {
    if label.contains("\\\"") || label.contains("&#") {
        return gml::unescape(&label.replace("\\\"", "\""))
            .into_owned()
            .into();
    }
    label.into()
}
