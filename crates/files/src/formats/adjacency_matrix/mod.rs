//! Adjacency matrices as tables, with or without names for their rows and columns.

mod layout;

use crate::builder::Builder;
use crate::error::quote;
use crate::headings::named_ends;
use crate::names::{Interner, canonical};
use crate::number::is_number;
use crate::rows::{Delimiter, Row, Rows, SAMPLE, heading};
use crate::{Format, Names, Network, ReadError, ReadOptions};
use layout::{LIKE_EDGES, Layout};
use rustc_hash::{FxHashMap, FxHashSet};

const TWO_KINDS: &str =
    "; if rows and columns are two kinds of node, set `bipartite` (--bipartite)";

/// A name as R would leave it in a heading, where `1001` becomes `X1001` and `A b` becomes `A.b`.
fn as_heading(name: &str) -> String {
    heading(&canonical(name)).trim_start_matches('x').into()
}

/// Whether a table is a matrix and no edge list. It holds numbers, and its rows are named like its
/// columns, or it is square and symmetric or hollow, or it is mostly zeros and ones. A faulty cell
/// does not count against it, so that the error can name that cell.
pub(super) fn fits(text: &str, options: &ReadOptions) -> Result<bool, ReadError> {
    let mut first = Rows::new(text, Delimiter::of(text, options)?)
        .map_while(Result::ok)
        .take(LIKE_EDGES);
    if first.any(|row| named_ends(&row).is_some()) {
        return Ok(false);
    }
    let Some(layout) = Layout::of(text, options)?.filter(|layout| layout.width > 1) else {
        return Ok(false);
    };
    let (sample, height, width) = (&layout.sample, layout.sample.len(), layout.width);
    let entries = |row| {
        (0..width.min(SAMPLE))
            .map(|k| layout.entry(row, k).unwrap_or(f64::NAN))
            .collect()
    };
    let top: Vec<Vec<f64>> = sample.iter().map(entries).collect();
    let mostly =
        |test: &dyn Fn(usize) -> bool| 2 * (0..height).filter(|&i| test(i)).count() > height;
    let starts_with =
        |test: fn(f64) -> bool| (0..2).all(|column| mostly(&|i| test(top[i][column])));
    if height < 2 || !starts_with(|value| !value.is_nan()) || !mostly(&|i| sample[i].cells >= width)
    {
        return Ok(false);
    }

    let size = height.min(width);
    let is_partial = height + 1 + layout.titles.len() >= SAMPLE;
    let is_square = height == width || (is_partial && width > height);
    // The rows `0 1 2`, `1 2 3` and `2 3 4` are symmetric too, but have no gaps and no even diagonal.
    let has_gaps = top.iter().flatten().any(|&value| value == 0.0);
    let is_plausible = has_gaps || (0..size).all(|i| top[i][i] == top[0][0]);
    let is_symmetric = is_plausible && (0..size).all(|i| (0..i).all(|j| top[i][j] == top[j][i]));
    let is_hollow = (0..size).all(|i| top[i][i] == 0.0);
    let are_bits = top
        .iter()
        .flatten()
        .all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
    if layout.skip == 0 && layout.columns.is_empty() && width <= LIKE_EDGES {
        if !(is_square && width == LIKE_EDGES && (is_hollow || are_bits)) {
            return Ok(false);
        }
        let [matrix, edges] = [Format::AdjacencyMatrix, Format::EdgeList].map(Format::option);
        let message = format!(
            "this may be an adjacency matrix or three weighted edges; set {matrix} or {edges}"
        );
        return Err(ReadError::at(sample[0].line, message));
    }
    let columns: FxHashSet<String> = layout.columns.iter().map(|name| as_heading(name)).collect();
    let is_column = |name: &str| !is_number(name) && columns.contains(&as_heading(name));
    let is_named_alike = layout.skip == 1 && mostly(&|i| is_column(sample[i].get(0)));
    let is_sparse = are_bits || (width > LIKE_EDGES && starts_with(|value| value == 0.0));
    Ok(is_named_alike
        || (size >= LIKE_EDGES && (is_sparse || (is_square && (is_symmetric || is_hollow)))))
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let layout = Layout::of(text, options)?;
    let layout = layout.ok_or_else(|| ReadError::new("the file holds no matrix"))?;
    let (mut rows, mut row, mut labels) = (layout.rows.clone(), Row::default(), Vec::new());
    while rows.read(&mut row)? {
        let cells = layout.width + layout.skip;
        if row.width() > cells || row.cells < cells {
            return Err(row.wrong_width(cells));
        }
        labels.push(row.fields[..layout.skip].concat());
    }
    let nodes = if options.bipartite {
        two_kinds
    } else {
        one_kind
    };
    let (names, column_nodes) =
        nodes(&layout, &labels).map_err(|message| ReadError::at(layout.sample[0].line, message))?;

    let mut builder = Builder::new(Format::AdjacencyMatrix, options);
    builder
        .report
        .notes
        .extend(layout.titles.iter().map(|row| row.taken_for("a title")));
    let (mut rows, mut node, mut has_weights) = (layout.rows.clone(), 0, false);
    while rows.read(&mut row)? {
        let here = |message| ReadError::at(row.line, message);
        for (column, &other) in column_nodes.iter().enumerate() {
            let value = layout.entry(&row, column).map_err(here)?;
            if value != 0.0 {
                has_weights |= value != 1.0;
                builder
                    .add((node, other), Some(|| Ok(value)))
                    .map_err(here)?;
            }
        }
        node += 1;
    }
    builder.report.has_weights = has_weights;
    let mut network = builder.finish(names)?;
    let (nodes, edges) = (network.graph.node_count(), network.graph.edge_count());
    let is_complete = nodes > LIKE_EDGES && 2 * edges == nodes * (nodes - 1);
    if is_complete && has_weights && !options.wants_weights() {
        let warning = "every pair of nodes is joined, as the entries are ignored; if they are \
                       distances, set `invert_weights` (--invert-weights), and if similarities, \
                       `weighted` (--weighted)";
        network.report.warnings.push(warning.into());
    }
    Ok(network)
}

/// The names, which must be distinct.
fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Result<Names, String> {
    let mut known = Interner::new(0);
    for (name, count) in names.into_iter().zip(1..) {
        let name = name.as_ref();
        known.intern(name);
        if name.is_empty() || known.count() < count {
            return Err(format!("the name {} is empty or stands twice", quote(name)));
        }
    }
    Ok(known.finish())
}

/// The names of the nodes, and the node of each column. Columns are matched with rows by name.
fn one_kind(layout: &Layout, labels: &[String]) -> Result<(Names, Vec<u32>), String> {
    let (height, width, columns) = (labels.len(), layout.width, &layout.columns);
    let rows: FxHashSet<String> = labels.iter().map(|label| as_heading(label)).collect();
    let is_row = |name: &&String| rows.contains(&as_heading(name));
    let advice = if columns.iter().any(|name| is_row(&name)) {
        ""
    } else {
        TWO_KINDS
    };
    if height != width || !(columns.is_empty() || columns.len() == width) {
        return Err(format!(
            "the matrix is {height} × {width}, but an adjacency matrix is square{advice}"
        ));
    }
    let in_order = (0..width as u32).collect();
    if columns.is_empty() && layout.skip == 0 {
        return Ok((Names::numbered(1, width), in_order));
    }
    for key in [str::to_owned, as_heading] {
        let mut nodes: FxHashMap<String, u32> =
            labels.iter().map(|name| key(name)).zip(0..).collect();
        let order: Option<Vec<u32>> = columns
            .iter()
            .map(|name| nodes.remove(&key(name)))
            .collect();
        if let Some(order) = order.filter(|order| !order.is_empty()) {
            return Ok((listed(labels)?, order));
        }
    }
    let is_counted = |start: usize| {
        labels
            .iter()
            .zip(start..)
            .all(|(name, k)| name.parse() == Ok(k))
    };
    if layout.skip == 1 && layout.has_default_columns() {
        Ok((listed(labels)?, in_order))
    } else if layout.skip == 0 || is_counted(0) || is_counted(1) {
        Ok((listed(columns)?, in_order))
    } else {
        let stranger = quote(
            columns
                .iter()
                .find(|name| !is_row(name))
                .unwrap_or(&columns[0]),
        );
        Err(format!(
            "the column {stranger} has no row of its own{advice}"
        ))
    }
}

/// As [`one_kind`], where the rows and the columns are different nodes.
fn two_kinds(layout: &Layout, labels: &[String]) -> Result<(Names, Vec<u32>), String> {
    let name = |side: &str, given: &[String], k: usize| match given.get(k) {
        Some(name) if !name.is_empty() => format!("{side}:{name}"),
        _ => format!("{side}:{}", k + 1),
    };
    let left = (0..labels.len()).map(|k| name("left", labels, k));
    let right = (0..layout.width).map(|k| name("right", &layout.columns, k));
    let nodes = (labels.len() as u32..).take(layout.width);
    Ok((listed(left.chain(right))?, nodes.collect()))
}
