//! DIMACS: comments `c`, a problem line `p kind nodes edges`, and a line `a` or `e` for each edge.

use super::lines::{self, count};
use crate::builder::{Builder, Meaning, check_declared, numbered_node};
use crate::error::quote;
use crate::{Format, Names, Network, ReadError, ReadOptions};

/// The problems that are posed on a graph. The last three are those of the PACE challenges.
#[rustfmt::skip]
const PROBLEMS: [&str; 12] = [
    "sp", "edge", "edges", "col", "clq", "max", "min", "asn", "mat", "tw", "td", "ds",
];

fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines::filled(text)
        .filter(|(_, line)| !matches!(line.split_whitespace().next(), Some("c" | "C")))
}

/// Whether the first line that is no comment is a problem line.
pub(super) fn is_opening(text: &str) -> bool {
    let first = content(text)
        .next()
        .map_or("", |(_, line)| line)
        .to_lowercase();
    let words: Vec<&str> = first.split_whitespace().take(4).collect();
    // Coordinates and formulas are DIMACS too, and are refused as such.
    let is_known = |kind| PROBLEMS.contains(&kind) || ["aux", "cnf"].contains(&kind);
    matches!(words[..], ["p", kind, _, _] if is_known(kind))
}

/// The kind of problem, and the numbers of nodes and edges.
fn problem(line: &str, text: &str) -> Result<(String, usize, u64), String> {
    let line = line.to_lowercase();
    let mut words = line.split_whitespace();
    match (words.next(), words.next()) {
        (Some("p"), Some(kind)) if PROBLEMS.contains(&kind) => {
            let nodes = check_declared(count(words.next(), "nodes")?, text)?;
            Ok((kind.into(), nodes, count(words.next(), "edges")?))
        }
        _ => Err(format!(
            "{} should pose a problem on a graph, as `p sp 6 14` does",
            quote(&line)
        )),
    }
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut lines = content(text);
    let (first, line) = lines.next().unwrap_or((1, ""));
    let (kind, nodes, edges) =
        problem(line, text).map_err(|message| ReadError::at(first, message))?;
    let mut builder = Builder::new(Format::Dimacs, options);
    let has_number = |(_, line): (usize, &str)| {
        line.starts_with(['a', 'e', 'A', 'E']) && line.split_whitespace().count() == 4
    };
    match &*kind {
        "sp" => builder.expect(Meaning::Lengths, "length"),
        _ if content(text).any(has_number) => builder.expect(Meaning::Unknown, "4"),
        _ => {}
    }
    for (number, line) in lines {
        add(line, nodes, &mut builder).map_err(|message| ReadError::at(number, message))?;
    }
    // Colouring files count an edge once or twice, and list it once or twice.
    let found = builder.report.edges_read as u64;
    let is_twice =
        ["edge", "edges", "col"].contains(&&*kind) && (edges == 2 * found || 2 * edges == found);
    let mismatch = format!("{edges} edges are declared, but {found} are listed");
    match found == edges {
        true => {}
        false if is_twice => builder.note(mismatch),
        false => return Err(ReadError::at(first, mismatch)),
    }
    builder.finish(Names::numbered(1, nodes))
}

fn add(line: &str, nodes: usize, builder: &mut Builder) -> Result<(), String> {
    let mut words = line.split_whitespace().peekable();
    match words.next_if(|word| word.starts_with(char::is_alphabetic)) {
        None | Some("a" | "e" | "A" | "E") => {}
        // Supplies, coordinates and the generator's parameters.
        Some("n" | "v" | "d" | "x") => return Ok(()),
        Some(other) => {
            return Err(format!(
                "a line starts with `a`, `e`, `n` or `c`, not {}",
                quote(other)
            ));
        }
    }
    let mut end = || numbered_node(words.next().ok_or("an edge needs two nodes")?, nodes);
    let ends = (end()?, end()?);
    // An arc of a flow problem has bounds and a cost, none of which is the weight.
    let weight = words.next().filter(|_| words.next().is_none());
    builder.add_written(ends, weight)
}
