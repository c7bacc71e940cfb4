//! Matrix Market: a banner, comments, a size line and the entries of an adjacency matrix.

use crate::builder::{Builder, Meaning, check_declared, numbered_node};
use crate::error::quote;
use crate::number::Notation;
use crate::{Format, Names, Network, ReadError, ReadOptions};

/// What follows `%%MatrixMarket`. Some collections write it with a single `%`.
pub(super) fn banner(line: &str) -> Option<&str> {
    let (word, rest) = line
        .strip_prefix('%')?
        .trim_start_matches(['%', ' '])
        .split_at_checked(12)?;
    let names_object = || {
        rest.split_whitespace()
            .next()
            .is_some_and(|o| o.eq_ignore_ascii_case("matrix"))
    };
    (word.eq_ignore_ascii_case("matrixmarket") && (line.starts_with("%%") || names_object()))
        .then_some(rest)
}

struct Layout {
    is_array: bool,
    /// The numbers per entry: 0 for a pattern, 2 for complex values.
    values: usize,
    /// How far below the diagonal an array's columns start, or `None` if they are whole.
    triangle: Option<u32>,
}

impl Layout {
    fn parse(banner: &str) -> Result<Self, String> {
        let banner = banner.to_lowercase();
        let words: Vec<&str> = banner.split_whitespace().take(5).collect();
        let ["matrix", storage, field, symmetry] = words[..] else {
            return Err(
                "the banner should be like `%%MatrixMarket matrix coordinate real general`".into(),
            );
        };
        let unknown = |word, allowed| format!("{} in the banner should be {allowed}", quote(word));
        Ok(Self {
            is_array: match storage {
                "coordinate" => false,
                "array" => true,
                _ => return Err(unknown(storage, "coordinate or array")),
            },
            values: match field {
                "pattern" if storage == "array" => {
                    return Err("an array cannot be a pattern".into());
                }
                "pattern" => 0,
                "real" | "double" | "integer" | "unsigned-integer" => 1,
                "complex" => 2,
                _ => return Err(unknown(field, "real, integer, complex or pattern")),
            },
            triangle: match symmetry {
                "general" => None,
                "symmetric" | "hermitian" => Some(0),
                "skew-symmetric" => Some(1),
                _ => {
                    return Err(unknown(
                        symmetry,
                        "general, symmetric, skew-symmetric or hermitian",
                    ));
                }
            },
        })
    }

    /// The numbers of nodes and of entries.
    fn sizes(&self, line: &str, text: &str) -> Result<(usize, u64), String> {
        let numbers: Result<Vec<u64>, _> =
            line.split_whitespace().take(4).map(str::parse).collect();
        let (rows, columns, entries) = match (numbers.as_deref(), self.is_array) {
            (Ok(&[rows, columns, entries]), false) => (rows, columns, Some(entries)),
            (Ok(&[rows, columns]), true) => (rows, columns, None),
            (_, false) => return Err(format!("{} should be `rows columns entries`", quote(line))),
            (_, true) => return Err(format!("{} should be `rows columns`", quote(line))),
        };
        if rows != columns {
            return Err(format!(
                "the matrix is {rows} × {columns}, but an adjacency matrix is square"
            ));
        }
        let nodes = check_declared(rows, text)?;
        let entries = entries.unwrap_or(match self.triangle {
            None => rows * rows,
            Some(0) => rows * (rows + 1) / 2,
            Some(_) => rows * rows.saturating_sub(1) / 2,
        });
        if entries > text.len() as u64 {
            return Err(format!(
                "{entries} entries are declared, but the file is far too short for them"
            ));
        }
        Ok((nodes, entries))
    }
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Network, ReadError> {
    let mut lines = text.lines().map(str::trim).zip(1..);
    let (layout, banner_line) = (lines.find_map(|(line, number)| Some((banner(line)?, number))))
        .ok_or_else(|| ReadError::at(1, "a Matrix Market file starts with `%%MatrixMarket`"))?;
    let layout = Layout::parse(layout).map_err(|message| ReadError::at(banner_line, message))?;
    if options.wants_weights() && layout.values != 1 {
        let message = "only a real or integer matrix has weights; leave `weighted` out";
        return Err(ReadError::at(banner_line, message));
    }
    let mut lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(['%', '#']));
    let (sizes, size_line) = lines
        .next()
        .ok_or_else(|| ReadError::new("the size line is missing"))?;
    let (nodes, entries) = layout
        .sizes(sizes, text)
        .map_err(|message| ReadError::at(size_line, message))?;

    let mut builder = Builder::new(Format::MatrixMarket, options);
    if layout.values == 1 {
        builder.expect(Meaning::Entries, "entries");
    }
    let top = |column: u32| layout.triangle.map_or(0, |below| column + below);
    let mut cell = (top(0), 0);
    let mut found = 0;
    for (line, number) in lines {
        found += 1;
        if found > entries {
            let message =
                format!("line {size_line} declares {entries} entries, but there are more");
            return Err(ReadError::at(number, message));
        }
        add_entry(line, &layout, nodes, cell, &mut builder)
            .map_err(|message| ReadError::at(number, message))?;
        if layout.is_array {
            let (row, column) = cell;
            cell = if row as usize + 1 < nodes {
                (row + 1, column)
            } else {
                (top(column + 1), column + 1)
            };
        }
    }
    if found < entries {
        let message = format!("{entries} entries are declared, but the file ends after {found}");
        return Err(ReadError::at(size_line, message));
    }
    builder.finish(Names::numbered(1, nodes))
}

/// Adds one line's entry. In an array it belongs to `cell`. A zero is no edge.
fn add_entry(
    line: &str,
    layout: &Layout,
    nodes: usize,
    cell: (u32, u32),
    builder: &mut Builder,
) -> Result<(), String> {
    let mut words = line.split_whitespace();
    let mut word = || {
        words
            .next()
            .ok_or_else(|| format!("the entry {} is incomplete", quote(line)))
    };
    let ends = if layout.is_array {
        cell
    } else {
        (
            numbered_node(word()?, nodes)?,
            numbered_node(word()?, nodes)?,
        )
    };
    let mut value = None;
    for _ in 0..layout.values {
        let part = Notation::default().parse(word()?)?;
        value = value.filter(|&real| real != 0.0).or(Some(part));
    }
    if layout.values > 0 && words.next().is_some() {
        return Err(format!(
            "the entry {} has more numbers than the banner allows",
            quote(line)
        ));
    }
    if value != Some(0.0) {
        return builder.add(ends, || value.map(Ok));
    }
    if !layout.is_array {
        builder.report.edges_read += 1;
        builder.report.zero_weights_dropped += 1;
    }
    Ok(())
}
