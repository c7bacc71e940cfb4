//! Files that would pass for edge lists, and give the wrong graph.

use crate::file::ReadError;
use crate::file::number::is_number;
use crate::file::rows::{Row, SAMPLE};

/// Refuses a file whose first `rows` show another layout.
pub(super) fn refuse(rows: &[Row]) -> Result<(), ReadError> {
    let (what, mend) = if is_adjacency_matrix(rows) {
        (
            "an adjacency matrix",
            "save it as an edge list or as Matrix Market",
        )
    } else if has_middle_word(rows) {
        ("rows of `node relation node`", "remove the middle column")
    } else if !rows.is_empty()
        && rows
            .iter()
            .all(|row| row.get(0).starts_with('(') && !row.get(0).contains(')'))
    {
        (
            "names in brackets that contain the separator",
            "put the names in quotes",
        )
    } else {
        return Ok(());
    };
    let message = format!(
        "this looks like {what}; {mend}, or set `format = \"edge-list\"` (--format edge-list) to read it as it is"
    );
    Err(ReadError::at(rows[0].line, message))
}

fn is_adjacency_matrix(rows: &[Row]) -> bool {
    let Some((first, body)) = rows.split_first().filter(|(_, body)| body.len() >= 2) else {
        return false;
    };
    let width = body[0].width();
    let is_square = rows.len() == width || (rows.len() == SAMPLE && width > SAMPLE);
    let is_bit = |cell: &str| matches!(cell.parse::<f64>(), Ok(0.0 | 1.0));
    let bits = body
        .iter()
        .all(|row| row.fields.iter().all(|cell| is_bit(cell)));
    let hollow = rows
        .iter()
        .enumerate()
        .all(|(k, row)| row.get(k).parse() == Ok(0.0));
    let shift = usize::from(first.width() == width);
    let labelled = body
        .iter()
        .enumerate()
        .all(|(k, row)| row.get(0) == first.get(k + shift));
    let bit_diagonal = body
        .iter()
        .enumerate()
        .all(|(k, row)| is_bit(row.get(k + 1)));
    is_square && (bits || hollow || (labelled && bit_diagonal))
}

/// As in `a -> b`, or in `a binds b` where the third column shares its names with the first.
fn has_middle_word(rows: &[Row]) -> bool {
    let is_source = |name: &str| rows.iter().any(|row| row.get(0) == name);
    let is_arrow = |row: &Row| ["->", "--", "-", "<->", "=>", "→"].contains(&row.get(1));
    let is_triple =
        |row: &Row| row.width() == 3 && !is_number(row.get(1)) && !is_source(row.get(1));
    let continues = |row: &Row| !is_number(row.get(2)) && is_source(row.get(2));
    let has_header = rows
        .iter()
        .any(|row| super::columns::named_ends(row).is_some());
    !has_header
        && rows.iter().all(is_triple)
        && rows.iter().any(|row| is_arrow(row) || continues(row))
}
