//! The neighbours of areas on a map: GAL, GWT and INLA.
//!
//! Each starts with the number of nodes, which GAL and GWT may write as `0 nodes layer key`. GAL
//! and INLA then give each node, its number of neighbours and those neighbours. GWT gives weighted
//! pairs.

use super::lines::{self, count};
use crate::builder::{Builder, check_declared};
use crate::error::quote;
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
    let mut lines = lines::filled(text).map(|(_, line)| line);
    let nodes = whole_number(lines.next()?)?;
    let mut records = Records::new(text).ok()?;
    let mut seen = Interner::new(text.len());
    let (mut on_two_lines, mut uneven, mut last) = (false, false, None);
    while let Ok(Some(record)) = records.next(false) {
        if seen.intern(&record.fields[0]) as usize + 1 < seen.count() || seen.count() < records.read
        {
            break;
        }
        on_two_lines |= records.spilled;
        uneven |= record.width() > 3
            || last
                .replace(record.width())
                .is_some_and(|width| width != record.width());
    }
    let format = if on_two_lines {
        Format::Gal
    } else {
        Format::Inla
    };
    let plain = ReadOptions::default();
    // Rows of `node 1 weight` are well-formed too, and so are pairs of rows of two nodes.
    let is_convincing =
        seen.count() >= CONVINCING && uneven && (!on_two_lines || records.widest != 2);
    if is_convincing
        || (seen.count() as u64 == nodes && parse_records(format, text, &plain).is_ok())
    {
        return Some(format);
    }
    // With ids from 1 to the number of nodes, this is an edge list with a size line as well.
    let is_foreign = |name: Cow<str>| whole_number(&name).is_none_or(|id| id > nodes);
    let is_pair = |line: &str| line.split_whitespace().count() == 3;
    let pairs = lines
        .clone()
        .next()
        .is_some_and(is_pair)
        .then(|| parse_gwt(text, &plain).ok())??;
    (pairs.report.notes.is_empty() && pairs.names.iter().any(is_foreign)).then_some(Format::Gwt)
}

/// A cursor below the first line.
struct Records<'a> {
    rows: Rows<'a>,
    header_line: usize,
    nodes: usize,
    read: usize,
    /// Whether the last record's neighbours stood below it, and the most that ever did.
    spilled: bool,
    widest: usize,
}

impl<'a> Records<'a> {
    fn new(text: &'a str) -> Result<Self, ReadError> {
        let mut rows = Rows::new(text, Delimiter::Spaces);
        let header = rows.next().transpose()?.unwrap_or_default();
        let nodes = match header.width() {
            1 => whole_number(header.get(0)),
            2 if header.get(0) == "0" => whole_number(header.get(1)),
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
        Ok(Self {
            rows,
            header_line: header.line,
            nodes,
            read: 0,
            spilled: false,
            widest: 0,
        })
    }

    /// A node, its number of neighbours and those neighbours, as one row. They follow on the same
    /// line or the next, or on any number of lines if `may_wrap`.
    fn next(&mut self, may_wrap: bool) -> Result<Option<Row<'a>>, ReadError> {
        let Some(mut record) = self.rows.next().transpose()? else {
            return Ok(None);
        };
        let here = |message| ReadError::at(record.line, message);
        let declared =
            count(record.fields.get(1).map(|word| &**word), "neighbours").map_err(here)?;
        self.spilled = false;
        while (record.width() as u64 - 2) < declared && (may_wrap || record.width() == 2) {
            let Some(more) = self.rows.next().transpose()? else {
                break;
            };
            (self.spilled, self.widest) = (true, self.widest.max(more.width()));
            record.fields.extend(more.fields);
        }
        let (node, listed) = (quote(record.get(0)), record.width() - 2);
        if listed as u64 != declared {
            return Err(here(format!(
                "node {node} declares {declared} neighbours, but lists {listed}"
            )));
        }
        self.read += 1;
        Ok(Some(record))
    }

    fn miscount(&self, found: usize) -> ReadError {
        let message = format!("{} nodes are declared, but {found} are listed", self.nodes);
        ReadError::at(self.header_line, message)
    }
}

pub(super) fn parse_gal(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    parse_records(Format::Gal, text, options)
}

pub(super) fn parse_inla(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    parse_records(Format::Inla, text, options)
}

/// Reads the nodes first, so that they keep the order of the map's table.
fn parse_records(format: Format, text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let may_wrap = format == Format::Inla;
    let (mut records, mut names) = (Records::new(text)?, Interner::new(text.len()));
    // R writes 100000 as 1e+05.
    let plain = |name: &str| {
        whole_number(name)
            .filter(|_| name.contains('+'))
            .map(|id| id.to_string())
    };
    while let Some(record) = records.next(may_wrap)? {
        names.intern(plain(record.get(0)).as_deref().unwrap_or(record.get(0)));
        if names.count() < records.read {
            let message = format!("node {} is listed twice", quote(record.get(0)));
            return Err(ReadError::at(record.line, message));
        }
    }
    if records.read != records.nodes {
        return Err(records.miscount(records.read));
    }
    let (mut records, mut builder) = (Records::new(text)?, Builder::new(format, options));
    while let Some(record) = records.next(may_wrap)? {
        let node = records.read as u32 - 1;
        for name in &record.fields[2..] {
            let other = names.find(name).or_else(|| names.find(&plain(name)?));
            let other = other
                .ok_or_else(|| format!("the neighbour {} is not among the nodes", quote(name)));
            let added = other.and_then(|other| builder.join((node, other)));
            added.map_err(|message| ReadError::at(record.line, message))?;
        }
    }
    builder.finish(names.finish())
}

pub(super) fn parse_gwt(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut records = Records::new(text)?;
    let (mut names, mut builder) = (
        Interner::new(text.len()),
        Builder::new(Format::Gwt, options),
    );
    let mut row = Row::default();
    while records.rows.read(&mut row)? {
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
    let islands = records.nodes.checked_sub(names.count());
    let islands = islands.ok_or_else(|| records.miscount(names.count()))?;
    let first = u64::from(names.find("0").is_none());
    let numbers = first..first + records.nodes as u64;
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
