//! METIS: `nodes edges [fmt [ncon]]`, and then a line of neighbours for each node, from 1.

use super::lines::{self, count};
use crate::builder::{Builder, Meaning, check_declared, numbered_node};
use crate::error::quote;
use crate::rows::SAMPLE;
use crate::{Format, Names, Network, ReadError, ReadOptions};

struct Header {
    line: usize,
    nodes: usize,
    edges: u64,
    /// The size and the weights of a node, which stand before its neighbours.
    leading: usize,
    has_weights: bool,
}

impl Header {
    fn of(text: &str) -> Result<Self, ReadError> {
        let (line, content) = lines::filled(text).next().unwrap_or((1, ""));
        Self::parse(line, content, text).map_err(|message| ReadError::at(line, message))
    }

    fn parse(line: usize, content: &str, text: &str) -> Result<Self, String> {
        let mut words = content.split_whitespace();
        let nodes = check_declared(count(words.next(), "nodes")?, text)?;
        let edges = count(words.next(), "edges")?;
        let code = words.next().unwrap_or("0");
        let flags = u8::from_str_radix(code, 2).ok().filter(|&flags| flags < 8);
        let flags =
            flags.ok_or_else(|| format!("{} should be up to three digits 0 or 1", quote(code)))?;
        let node_weights = count(words.next().or(Some("1")), "weights of a node")?;
        if words.next().is_some() {
            return Err("the first line should be `nodes edges [fmt [ncon]]`".into());
        }
        let node_weights = if flags & 2 == 0 {
            0
        } else {
            node_weights.clamp(1, text.len() as u64)
        };
        let leading = usize::from(flags & 4 != 0) + node_weights as usize;
        Ok(Self {
            line,
            nodes,
            edges,
            leading,
            has_weights: flags & 1 != 0,
        })
    }

    /// The lines below the header. A blank one is a node without neighbours.
    fn body<'a>(&self, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let header = self.line;
        lines::with_blanks(text).skip_while(move |(line, _)| *line <= header)
    }

    /// Visits the neighbours on one line, with their weights.
    fn neighbours<'a>(
        &self,
        content: &'a str,
        mut visit: impl FnMut(u32, Option<&'a str>) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut words = content.split_whitespace().skip(self.leading);
        while let Some(word) = words.next() {
            let weight = self
                .has_weights
                .then(|| words.next().ok_or("the last neighbour has no weight"));
            visit(numbered_node(word, self.nodes)?, weight.transpose()?)?;
        }
        Ok(())
    }

    /// Of the first nodes' links among themselves, how many are listed and how many from both ends.
    fn mutual_links(&self, text: &str) -> (usize, usize) {
        let mut links = Vec::new();
        for ((_, content), node) in self.body(text).take(SAMPLE).zip(0..) {
            let visit = |other, _| {
                links.extend(((other as usize) < SAMPLE).then_some((node, other)));
                Ok(())
            };
            self.neighbours(content, visit).ok();
        }
        links.sort_unstable();
        let is_mutual = |&&(i, j): &&(u32, u32)| i != j && links.binary_search(&(j, i)).is_ok();
        (links.len(), links.iter().filter(is_mutual).count())
    }
}

/// Whether the whole text is METIS.
pub(super) fn fits(text: &str) -> bool {
    let passes_quick_tests = |header: Header| {
        let (links, mutual) = header.mutual_links(text);
        let mut beyond = header.body(text).skip(header.nodes);
        header.edges > 0 && links == mutual && beyond.all(|(_, line)| line.is_empty())
    };
    Header::of(text).is_ok_and(passes_quick_tests)
        && parse(text, &ReadOptions::unweighted()).is_ok()
}

/// Whether the text starts like METIS: most of its links, and at least two pairs, are mutual.
pub(super) fn resembles(text: &str) -> bool {
    let links = Header::of(text).map(|header| header.mutual_links(text));
    links.is_ok_and(|(all, mutual)| mutual >= 4 && 2 * mutual > all)
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let header = Header::of(text)?;
    let mut builder = Builder::new(Format::Metis, options);
    if header.has_weights {
        builder.expect(Meaning::Weights, "weight");
    }
    // Each edge as its lower and as its higher end lists it.
    let mut listed: [Vec<(u32, u32)>; 2] = Default::default();
    for ((line, content), node) in header.body(text).zip(0..) {
        if node as usize >= header.nodes && !content.is_empty() {
            let message = format!(
                "{} nodes are declared, but there are more lines",
                header.nodes
            );
            return Err(ReadError::at(line, message));
        }
        let visit = |other: u32, weight| {
            if node != other {
                listed[usize::from(node > other)].push((node.min(other), node.max(other)));
            }
            builder.add_written((node, other), weight)
        };
        header
            .neighbours(content, visit)
            .map_err(|message| ReadError::at(line, message))?;
    }
    listed.iter_mut().for_each(|edges| edges.sort_unstable());
    for side in 0..2 {
        if let Some(&(i, j)) = listed[side]
            .iter()
            .find(|edge| listed[1 - side].binary_search(edge).is_err())
        {
            let (from, to) = if side == 0 { (i, j) } else { (j, i) };
            let line = header
                .body(text)
                .nth(from as usize)
                .map_or(header.line, |found| found.0);
            let message = format!(
                "node {} lists node {}, which does not list it; is a line lost, or a blank one added?",
                from + 1,
                to + 1
            );
            return Err(ReadError::at(line, message));
        }
    }
    // Some writers count an edge once from each end.
    let found = listed[0].len() as u64;
    if header.edges != found && header.edges != 2 * found {
        let message = format!(
            "{} edges are declared, but {found} are listed",
            header.edges
        );
        return Err(ReadError::at(header.line, message));
    }
    builder.finish(Names::numbered(1, header.nodes))
}
