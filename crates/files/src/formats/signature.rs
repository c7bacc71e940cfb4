//! Tells the formats that announce themselves in their first lines.

use super::{dimacs, gml, matrix_market, pajek, spatial};
use crate::headings::heading;
use crate::{Format, ReadError};

/// A signature lies within this many lines.
const REACH: usize = 20;

/// The format that the text announces, if any. One that is not supported is an error.
pub(super) fn of(text: &str) -> Result<Option<Format>, ReadError> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    if lines
        .clone()
        .take(REACH)
        .any(|line| matrix_market::banner(line).is_some())
    {
        return Ok(Some(Format::MatrixMarket));
    }
    let content = lines.clone().filter(|line| !line.starts_with(['#', '%']));
    let start = content
        .clone()
        .take(3)
        .flat_map(|line| line.chars().chain([' ']));
    let start = start.take(200).collect::<String>().to_lowercase();
    let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| start.starts_with(prefix));
    let head = start.split_once('{').map(|(head, _)| head);
    let is_dot = begins(&["graph ", "graph{", "digraph", "strict "])
        && head.is_some_and(|head| !head.contains('['));
    let unsupported = if begins(&["<?xml", "<!", "<graphml", "<gexf", "<html"])
        || (begins(&["<"]) && start.contains("graphml"))
    {
        return Ok(Some(Format::GraphMl));
    } else if content.take(REACH).any(pajek::is_opening) {
        return Ok(Some(Format::Pajek));
    } else if gml::is_opening(text) {
        return Ok(Some(Format::Gml));
    } else if dimacs::is_opening(text) {
        return Ok(Some(Format::Dimacs));
    } else if begins(&["{\"", "{ \"", "[{", "[ {", "[[", "[ ["]) {
        "JSON"
    } else if is_dot {
        "Graphviz DOT"
    } else if begins(&["dl ", "dl,"])
        && start.contains('=')
        && !heading(&start).contains("edgelist1")
    {
        "UCINET DL"
    } else if begins(&["nodedef>", "*node data", "*tie data", "(tlp ", "leda.graph"]) {
        "GDF, VNA, Tulip or LEDA"
    } else if is_trivial_graph_format(lines) {
        "TGF, a list of nodes above a list of edges"
    } else if begins(&["version https://git-lfs"]) {
        "a Git LFS pointer to a file that was not fetched"
    } else {
        return Ok(spatial::announced(text));
    };
    Err(ReadError::new(format!(
        "this looks like {unsupported}, which is not read; export the graph as an edge list, \
         GraphML, GML or Pajek"
    )))
}

/// Whether nodes numbered from 1 lead up to a line of only `#`, and edges among them follow.
fn is_trivial_graph_format<'a>(mut lines: impl Iterator<Item = &'a str> + Clone) -> bool {
    let first = |line: &str| line.split_whitespace().next()?.parse::<usize>().ok();
    let nodes = lines
        .clone()
        .zip(1..)
        .take_while(|&(line, k)| first(line) == Some(k))
        .count();
    nodes > 1
        && lines.nth(nodes) == Some("#")
        && lines.next().and_then(first).is_some_and(|k| k <= nodes)
}
