//! The neighbours of areas on a map: GAL, GWT, INLA and BayesX.
//!
//! Each starts with the number of nodes, which GAL and GWT may write as `0 nodes layer key`. GWT
//! then gives weighted pairs. The others give each node, its number of neighbours and those
//! neighbours, and differ in where their lines break. BayesX gives neighbours by position, from 0.

use super::lines::{self, count};
use crate::builder::{Builder, Meaning, check_declared};
use crate::error::{quote, switch};
use crate::names::Interner;
use crate::number::{is_number, whole_number};
use crate::rows::{Delimiter, Row, Rows};
use crate::{Format, Network, ReadError, ReadOptions};
use std::borrow::Cow;

/// So many well-formed records in a row are no accident, even if a later one is broken.
const CONVINCING: usize = 4;

/// The number of nodes in `0 nodes layer key`.
fn long_header(row: &Row) -> Option<u64> {
    let is_long = row.width() >= 3
        && ["0", "1"].contains(&row.get(0))
        && !is_number(row.get(row.width() - 1));
    whole_number(row.get(1)).filter(|_| is_long && !row.get(2).starts_with('{'))
}

/// The format that a first line `0 nodes layer key` announces, above narrower rows.
pub(super) fn announced(text: &str) -> Option<Format> {
    let mut rows = Rows::new(text, Delimiter::Spaces).map_while(Result::ok);
    let header = rows
        .next()
        .filter(|row| row.width() >= 4 && long_header(row).is_some())?;
    let second = rows.next().filter(|row| row.line > header.line)?;
    match second.width() {
        2 if whole_number(second.get(1)).is_some() => Some(Format::Gal),
        3 if is_number(second.get(2)) => Some(Format::Gwt),
        _ => None,
    }
}

/// The format of a file that starts with a bare number of nodes, if its records fit one.
pub(super) fn counted(text: &str) -> Option<Format> {
    let (header, nodes) = header(text, Format::Inla)
        .ok()
        .filter(|(row, _)| long_header(row).is_none())?;
    let mut first = Vec::from_iter(
        records(text, &header)
            .map_while(Result::ok)
            .take(CONVINCING * 8),
    );
    let broken = first
        .windows(2)
        .position(|pair| pair[1].lines[0] == pair[0].lines[2]);
    let format = match first.iter().map(|record| record.lines) {
        lines if lines.clone().any(|[id, count, _]| count > id) => Format::BayesX,
        lines if lines.clone().any(|[id, _, last]| last > id) && broken.is_none() => Format::Gal,
        _ => Format::Inla,
    };
    let plain = ReadOptions::unweighted();
    // Rows of `node 1 weight` are well-formed too, and so are pairs of rows of two nodes.
    first.truncate(broken.unwrap_or(first.len()));
    let is_regular = |record: &Record| record.lines[2] <= record.lines[1] + 1;
    let degrees = || {
        first
            .iter()
            .take_while(|record| is_regular(record))
            .map(|record| record.neighbours.len())
    };
    let is_convincing = degrees().count() >= CONVINCING
        && degrees().any(|degree| degree != 1)
        && degrees().any(|degree| degree != 2 && degree != 0);
    if is_convincing || parse_records(format, text, &plain).is_ok() {
        return Some(format);
    }
    // With ids from 1 to the number of nodes, this is an edge list with a size line as well.
    let is_foreign = |name: Cow<str>| whole_number(&name).is_none_or(|id| id > nodes as u64);
    let is_pair = |(_, line): (usize, &str)| line.split_whitespace().count() == 3;
    let is_paired = header.width() == 1 && lines::filled(text).nth(1).is_some_and(is_pair);
    let pairs = is_paired.then(|| parse_gwt(text, &plain).ok())??;
    let has_islands = pairs.names.iter().any(|name| name.starts_with("island:"));
    (!has_islands && pairs.names.iter().any(is_foreign)).then_some(Format::Gwt)
}

/// The first row, and the number of nodes that it declares. INLA may go on in the same line.
fn header(text: &str, format: Format) -> Result<(Row<'_>, usize), ReadError> {
    let header = Rows::new(text, Delimiter::Spaces)
        .next()
        .transpose()?
        .unwrap_or_default();
    let is_all =
        format == Format::Inla && header.width() > 3 && lines::filled(text).nth(1).is_none();
    let nodes = match header.width() {
        2 if header.get(0) == "0" && format != Format::Inla => whole_number(header.get(1)),
        width if width == 1 || is_all => whole_number(header.get(0)),
        _ => long_header(&header),
    };
    let expected = || {
        format!(
            "{} should be the number of nodes, or `0 nodes layer key`",
            header.quoted()
        )
    };
    let nodes = nodes
        .ok_or_else(expected)
        .and_then(|nodes| check_declared(nodes, text));
    let nodes = nodes.map_err(|message| ReadError::at(header.line.max(1), message))?;
    Ok((header, nodes))
}

/// A node and its neighbours.
struct Record<'a> {
    id: &'a str,
    neighbours: Vec<&'a str>,
    /// The lines of the id, of the count and of the last neighbour.
    lines: [usize; 3],
}

/// The records below the header, however they are broken into lines.
fn records<'a>(
    text: &'a str,
    header: &Row,
) -> impl Iterator<Item = Result<Record<'a>, ReadError>> + use<'a> {
    let top = header.line;
    let is_all = lines::filled(text).nth(1).is_none() && long_header(header).is_none();
    let lines = lines::filled(text).filter(move |(line, _)| *line > top || is_all);
    let words = lines.flat_map(|(line, content)| {
        let words = content
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'));
        words.map(move |word| (line, word.trim_matches('"')))
    });
    let mut words = words.skip(usize::from(is_all));
    std::iter::from_fn(move || {
        let ((line, id), number) = (words.next()?, words.next());
        let declared = match count(number.map(|word| word.1), "neighbours") {
            Ok(declared) => declared as usize,
            Err(message) => return Some(Err(ReadError::at(line, message))),
        };
        let (lines, neighbours): (Vec<usize>, Vec<&str>) = words.by_ref().take(declared).unzip();
        let middle = number.map_or(line, |word| word.0);
        let lines = [line, middle, lines.last().map_or(middle, |&last| last)];
        let record = Record {
            id,
            neighbours,
            lines,
        };
        Some(if record.neighbours.len() == declared {
            Ok(record)
        } else {
            Err(record.miscount(declared))
        })
    })
}

impl Record<'_> {
    fn miscount(&self, declared: usize) -> ReadError {
        let message = format!(
            "node {} declares {declared} neighbours, but lists another number",
            quote(self.id)
        );
        ReadError::at(self.lines[0], message)
    }
}

fn miscount(header: &Row, declared: usize, found: usize) -> ReadError {
    ReadError::at(
        header.line,
        format!("{declared} nodes are declared, but {found} are listed"),
    )
}

/// Reads the nodes first, so that they keep the order of the map's table.
pub(super) fn parse_records(
    format: Format,
    text: &str,
    options: &ReadOptions,
) -> Result<Network, ReadError> {
    let ((header, nodes), mut names) = (header(text, format)?, Interner::new(text.len()));
    // R writes 100000 as 1e+05.
    let plain = |name: &str| {
        whole_number(name)
            .filter(|_| name.contains('+'))
            .map(|id| id.to_string())
    };
    let mut previous: Option<Record> = None;
    for (record, node) in records(text, &header).zip(0..) {
        let line = record
            .as_ref()
            .map_or_else(ReadError::line, |record| Some(record.lines[0]));
        if let Some(above) =
            previous.filter(|above| format != Format::Inla && Some(above.lines[2]) == line)
        {
            return Err(above.miscount(above.neighbours.len()));
        }
        let record = record?;
        if names.intern(plain(record.id).as_deref().unwrap_or(record.id)) != node {
            return Err(ReadError::at(
                record.lines[0],
                format!("node {} is listed twice", quote(record.id)),
            ));
        }
        previous = Some(record);
    }
    if names.count() != nodes {
        return Err(miscount(&header, nodes, names.count()));
    }
    let mut builder = Builder::new(format, options);
    for (record, node) in records(text, &header).zip(0..) {
        let record = record?;
        for name in record.neighbours {
            let other = match format {
                Format::BayesX => name.parse().ok().filter(|&other| (other as usize) < nodes),
                _ => names.find(name).or_else(|| names.find(&plain(name)?)),
            };
            let other = other
                .ok_or_else(|| format!("the neighbour {} is not among the nodes", quote(name)));
            let added = other.and_then(|other| builder.join((node, other)));
            added.map_err(|message| ReadError::at(record.lines[0], message))?;
        }
    }
    builder.finish(names.finish())
}

pub(super) fn parse_gwt(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let (header, nodes) = header(text, Format::Gwt)?;
    let (mut names, mut builder) = (
        Interner::new(text.len()),
        Builder::new(Format::Gwt, options),
    );
    // GeoDa writes distances there, and spdep and PySAL weights.
    builder.expect(Meaning::Unknown, "3");
    if options.wants_weights() && !options.invert_weights {
        builder.report.warnings.push(format!(
            "the third column is taken for similarities, but GeoDa writes distances there; if \
             these are, set {}",
            switch("invert_weights")
        ));
    }
    let (mut rows, mut row) = (
        Rows::new(text, Delimiter::Spaces).starting_at(header.line + 1),
        Row::default(),
    );
    while rows.read(&mut row)? {
        let here = |message| ReadError::at(row.line, message);
        if row.width() != 3 || !(row.get(2).parse::<f64>().is_ok() || is_number(row.get(2))) {
            return Err(here(format!(
                "{} should be two nodes and a weight",
                row.quoted()
            )));
        }
        let ends = (names.intern(row.get(0)), names.intern(row.get(1)));
        builder.add_written(ends, Some(row.get(2))).map_err(here)?;
    }
    let islands = nodes.checked_sub(names.count());
    let islands = islands.ok_or_else(|| miscount(&header, nodes, names.count()))?;
    let first = u64::from(names.find("0").is_none());
    let numbers = first..first + nodes as u64;
    if names
        .names()
        .all(|name| whole_number(name).is_some_and(|id| numbers.contains(&id)))
    {
        numbers.for_each(|id| _ = names.intern(&id.to_string()));
    } else if islands > 0 {
        (1..=islands).for_each(|k| _ = names.intern(&format!("island:{k}")));
        builder.note(format!(
            "{islands} of the declared nodes have no neighbour and no id, so they are named island:1 and so on"
        ));
    }

    builder.finish(names.finish())
}
