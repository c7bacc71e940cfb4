//! Which columns of an edge list hold the two ends and the weight.

use crate::file::error::quote;
use crate::file::number::is_number;
use crate::file::rows::{Row, heading};
use crate::file::{ReadError, ReadOptions};

const SOURCES: [&str; 6] = ["source", "src", "from", "origin", "start", "tail"];
const TARGETS: [&str; 8] = [
    "target",
    "tgt",
    "dst",
    "dest",
    "destination",
    "to",
    "end",
    "head",
];
/// Headings of columns that number the rows.
const COUNTERS: [&str; 8] = ["", "id", "index", "row", "no", "edge", "edgeid", "unnamed0"];

/// The columns that a row names as the source and the target, as in `From node,To node`.
pub(super) fn named_ends(row: &Row) -> Option<[usize; 2]> {
    let core = |field: &str| {
        let filler = ["node", "vertex", "name", "id"];
        filler
            .iter()
            .fold(heading(field), |word, filler| word.replace(filler, ""))
    };
    let cores: Vec<String> = row.fields.iter().map(|field| core(field)).collect();
    let find = |words: &[&str]| {
        words
            .iter()
            .find_map(|word| cores.iter().position(|core| core == word))
    };
    Some([find(&SOURCES)?, find(&TARGETS)?])
}

pub(super) struct Columns<'a> {
    pub(super) ends: [usize; 2],
    /// The number of fields that the header allows.
    pub(super) width: usize,
    weight: Option<usize>,
    /// The columns that the header has no heading for, at the start of each row.
    shift: usize,
    weighted: bool,
    weight_names: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    pub(super) fn of(
        header: Option<&Row>,
        rows: &[Row],
        options: &'a ReadOptions,
    ) -> Result<Self, ReadError> {
        let weighted = options.wants_weights();
        let weight_names = options.weight_names();
        let by_position = options
            .weight_column
            .as_ref()
            .and_then(|name| name.parse::<usize>().ok()?.checked_sub(1));
        let Some(header) = header else {
            let weight = by_position.or(options.weight_column.is_none().then_some(2));
            return Ok(Self {
                ends: [0, 1],
                width: 0,
                weight,
                shift: 0,
                weighted,
                weight_names,
            });
        };

        // R writes row numbers with no heading above them.
        let is_counted = |(row, k): (&Row, usize)| {
            row.width() == header.width() + 1 && row.get(0).parse() == Ok(k)
        };
        let shift = usize::from(rows.len() > 1 && rows.iter().zip(1..).all(is_counted));
        let named_weight = weight_names.iter().find_map(|name| header.column(name));
        let ends = named_ends(header).unwrap_or_else(|| {
            let is_counter =
                header.width() > 2 && COUNTERS.contains(&heading(header.get(0)).as_str());
            let others: Vec<usize> = (0..header.width())
                .filter(|&k| Some(k) != named_weight)
                .collect();
            match others[..] {
                [0, a, b, ..] if is_counter => [a, b],
                [a, b, ..] => [a, b],
                _ => [0, 1],
            }
        });
        let is_spare = |&k: &usize| {
            !ends.contains(&k)
                && !COUNTERS.contains(&heading(header.get(k)).as_str())
                && rows.iter().any(|row| is_number(row.get(k + shift)))
        };
        let spare: Vec<usize> = (0..header.width()).filter(is_spare).collect();
        let only_spare = (spare.len() == 1 && options.weight_column.is_none()).then(|| spare[0]);
        let weight = named_weight
            .or(only_spare)
            .map(|k| k + shift)
            .or(by_position);
        if weighted && weight.is_none() {
            let message = format!(
                "the header {} has no column {}; name the weights' column with `weight_column` \
                 (--weight-column), or leave `weighted` out",
                header.quoted(),
                quote(weight_names[0]),
            );
            return Err(ReadError::at(header.line, message));
        }
        let (ends, width) = (ends.map(|k| k + shift), header.width() + shift);
        Ok(Self {
            ends,
            width,
            weight,
            shift,
            weighted,
            weight_names,
        })
    }

    /// The text of the row's weight, if it has one.
    pub(super) fn weight<'r>(&self, row: &'r Row) -> Option<&'r str> {
        if row.get(2).starts_with('{') {
            return self.weight_in_dictionary(row);
        }
        Some(row.get(self.weight?)).filter(|cell| !cell.is_empty())
    }

    /// networkx writes `1 2 {'weight': 0.5, 'colour': 'red'}`.
    fn weight_in_dictionary<'r>(&self, row: &'r Row) -> Option<&'r str> {
        let words = row.fields[2..]
            .iter()
            .flat_map(|field| field.split(['{', '}', ',', ':', ' ', '\'', '"']));
        let words = words.filter(|word| !word.is_empty());
        let value = self
            .weight_names
            .iter()
            .find_map(|name| words.clone().skip_while(|word| word != name).nth(1))?;
        Some(
            value
                .trim_start_matches("np.float64(")
                .trim_end_matches(')'),
        )
    }

    /// Says which columns were used, if there was a choice.
    pub(super) fn describe(&self, header: Option<&Row>) -> Option<String> {
        let header = header.filter(|header| header.width() > 2)?;
        let name = |column: usize| quote(header.get(column.saturating_sub(self.shift)));
        let weight = self
            .weight
            .filter(|_| self.weighted)
            .map(|k| format!(", weighted by {}", name(k)));
        Some(format!(
            "edges join {} and {}{}",
            name(self.ends[0]),
            name(self.ends[1]),
            weight.unwrap_or_default()
        ))
    }
}
