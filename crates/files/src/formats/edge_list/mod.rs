//! Edge lists: one edge per row, with any delimiter.
//!
//! The reader takes the plainest reading, says what became of each column and line, and then tests
//! that reading against everything it left out. `skipped` tests the lines, `rivals` and
//! `lists` the columns, and `ends` the names at the two ends.

mod columns;
mod ends;
mod konect;
mod lists;
mod preamble;
mod profile;
mod reading;
mod rivals;
mod size_line;
mod skipped;
mod table;
mod trial;

use super::nodes::{MISSING, Nodes, missing_option};
use crate::builder::{Builder, check_declared};
use crate::number::{Notation, is_number};
use crate::rows::{Delimiter, Row};
use crate::{Format, Network, ReadError, ReadOptions};
use columns::Columns;
use konect::{Changes, Konect};
use preamble::plain_width;
use reading::{Doubt, Reading};
use table::Table;

/// Enough rows to show what kind they are.
const KEPT_LONE: usize = 20;

/// So many rows are split before their names are looked up. See [`Interner::warm`].
///
/// [`Interner::warm`]: crate::names::Interner::warm
const BATCH: usize = 64;

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let konect = Konect::of(text);
    let header = options.header.or(konect.as_ref().map(|_| false));
    let table = Table::of(text, header, options)?;
    let mut reader = Reader::new(&table, konect.as_ref(), options)?;
    let last_comment = reader.read()?;
    let Reader {
        mut builder,
        mut nodes,
        columns,
        changes,
        lone,
        lone_count,
        ..
    } = reader;
    if let Some(first) = lone.first() {
        builder.note(format!(
            "a row that names one node adds it without an edge: {lone_count} in all, the first on \
             line {}",
            first.line
        ));
    }

    if let Some(konect) = konect {
        konect.complete(text, changes, &mut nodes, &mut builder)?;
        return nodes.finish(builder);
    }
    let reading = Reading {
        table: &table,
        ends: columns.ends,
        nodes: &nodes,
        rows: builder.report.edges_read + lone_count,
        self_loops: builder.report.self_loops_dropped,
        lone,
        last_comment,
        options,
    };
    for doubt in ends::doubt(&reading)
        .into_iter()
        .chain(skipped::doubts(&reading))
    {
        match doubt {
            Doubt::Contradiction(error) => return Err(error),
            Doubt::Warning(warning) => builder.warn(warning),
        }
    }
    if let Some((size, ids)) = &table.preamble.declared {
        check_declared(ids.end - ids.start, text)
            .map_err(|message| ReadError::at(size.line, message))?;
        ids.clone()
            .for_each(|id| _ = nodes.intern(&id.to_string(), 0));
    }
    nodes.finish(builder)
}

/// Turns the rows of a table into edges.
struct Reader<'t, 'a> {
    table: &'t Table<'a>,
    columns: Columns<'a>,
    /// How the weights are written, if the first rows have any.
    notation: Option<Notation>,
    /// The width that rows without a header must have, unless the format allows any.
    width: Option<usize>,
    builder: Builder,
    nodes: Nodes<'a>,
    changes: Option<Changes>,
    lone: Vec<Row<'a>>,
    lone_count: usize,
}

impl<'t, 'a> Reader<'t, 'a> {
    fn new(
        table: &'t Table<'a>,
        konect: Option<&Konect>,
        options: &'a ReadOptions,
    ) -> Result<Self, ReadError> {
        let (columns, sample) = (Columns::of(table, options)?, &table.sample);
        let weights: Vec<&str> = sample
            .iter()
            .filter_map(|row| columns.weight(row))
            .collect();
        let has_semicolons = table.delimiter == Delimiter::SEMICOLON;
        let notation =
            (!weights.is_empty()).then(|| Notation::of(weights.into_iter(), has_semicolons));
        let mut builder = Builder::new(Format::EdgeList, options);
        builder.report.notes.extend(table.preamble.notes());
        columns.describe(table, &mut builder)?;

        let mut cells = sample.iter().flat_map(|row| {
            columns
                .ends
                .map(|k| (row.get(k), row.in_quotes.contains(&k)))
        });
        let mut nodes = Nodes::new(table.text, cells.clone().map(|cell| cell.0), options);
        nodes.quoted =
            cells.all(|(cell, in_quotes)| in_quotes || cell.is_empty() || MISSING.contains(&cell));
        nodes.bipartite |= konect.is_some_and(|konect| konect.bipartite);
        Ok(Self {
            table,
            columns,
            notation,
            width: konect
                .is_none()
                .then(|| sample.first().map_or(2, plain_width)),
            builder,
            nodes,
            changes: konect.and_then(Konect::changes),
            lone: Vec::new(),
            lone_count: 0,
        })
    }

    /// Reads all rows, and returns the line of the last comment, or 0.
    fn read(&mut self) -> Result<usize, ReadError> {
        let (mut rows, mut batch) = (self.table.body.clone(), vec![Row::default(); BATCH]);
        let (ends, mut more) = (self.columns.ends, Ok(true));
        while more == Ok(true) {
            let split = |row: &mut Row<'a>| {
                more = rows.read(row);
                more != Ok(true)
            };
            let count = batch.iter_mut().position(split).unwrap_or(BATCH);
            let names = batch[..count]
                .iter()
                .flat_map(|row| ends.map(|k| row.get(k)));
            self.nodes.names.warm(names);
            batch[..count]
                .iter_mut()
                .try_for_each(|row| self.add(row))?;
        }
        more.map(|_| rows.last_comment)
    }

    fn add(&mut self, row: &mut Row<'a>) -> Result<(), ReadError> {
        let table = self.table;
        let may_be_spaced = row.width() == 1 && table.delimiter == Delimiter::TAB;
        if may_be_spaced && self.nodes.numeric && row.get(0).contains(' ') {
            let words = row.get(0).split_whitespace();
            row.fields = words.map(|word| word.to_owned().into()).collect();
            row.cells = row.width();
        }
        match (&table.preamble.header, &table.header, self.width) {
            (Some(header), ..) if row.repeats(header) => return Ok(()),
            _ if row.width() < 2 => {}
            (Some(_), Some(headings), _) => row.check_width(headings.width())?,
            (.., Some(width)) => check_like_first(row, width, table.delimiter)?,
            _ => {}
        }
        let here = |message| ReadError::at(row.line, message);
        let Some(ends) = edge(row, self.columns.ends, table, &mut self.nodes).map_err(here)? else {
            self.lone.truncate(KEPT_LONE);
            self.lone.push(row.clone());
            self.lone_count += 1;
            return Ok(());
        };
        let notation = self.notation.unwrap_or_default();
        let added = match (&mut self.changes, self.columns.weight(row)) {
            (Some(changes), _) => changes.record(ends, row),
            (_, None) if self.builder.weighted && self.notation.is_some() => {
                Err("the weight is empty; fill it in, or leave `weighted` out".into())
            }
            (_, weight) => self
                .builder
                .add(ends, weight.map(|cell| || notation.parse(cell))),
        };
        added.map_err(here)
    }
}

/// The edge in a row, or `None` if the row marks an end as absent.
fn edge(
    row: &Row,
    columns: [usize; 2],
    table: &Table,
    nodes: &mut Nodes,
) -> Result<Option<(u32, u32)>, String> {
    let mut end = |side: usize| {
        nodes.get(
            row.get(columns[side]),
            row.in_quotes.contains(&columns[side]),
            side,
        )
    };
    let found = [end(0)?, end(1)?];
    if let [Some(from), Some(to)] = found {
        return Ok(Some((from, to)));
    }
    let absent = usize::from(found[0].is_some());
    let (cell, quoted) = (row.get(columns[absent]), row.quoted());
    let fault = format!("{quoted} is not an edge, which needs two nodes");
    if table.width() == 1 {
        Err(format!(
            "{fault}; if an unusual mark separates them, name it in `separator`"
        ))
    } else if columns.iter().any(|&k| k >= row.cells) {
        Err(format!("{fault}; complete the line, or remove it"))
    } else if nodes.is_marked(cell) {
        Ok(None)
    } else if cell.is_empty() && absent == 0 {
        Err(format!(
            "{fault}; if the first is the one above, fill it in"
        ))
    } else if !cell.is_empty() && table.header.is_none() && !nodes.quoted {
        Err(format!(
            "{fault}; if `{cell}` means \"no node\", set {}",
            missing_option(cell)
        ))
    } else {
        Ok(None)
    }
}

/// Without a header, rows may differ only in an optional weight or in empty cells at their end.
/// Anything else means names with unquoted separators, or lists of neighbours.
fn check_like_first(row: &Row, width: usize, delimiter: Delimiter) -> Result<(), ReadError> {
    if row.width() == 2 && width == 2 {
        return Ok(());
    }
    let own = plain_width(row);
    let has_weight = || row.get(2).parse::<f64>().is_ok() || is_number(row.get(2));
    if own > 2 && own < row.width() && delimiter == Delimiter::Spaces && !(own == 3 && has_weight())
    {
        let message = format!(
            "{} has {own} words before its attributes, so names contain spaces; put them in \
             quotes, or write the file with tabs between the fields",
            row.quoted()
        );
        return Err(ReadError::at(row.line, message));
    }
    let is_short = own < width && delimiter != Delimiter::Spaces;
    if own == width || is_short || (own.max(width) == 3 && (own == 2 || has_weight())) {
        return Ok(());
    }
    Err(row.wrong_width(width))
}
