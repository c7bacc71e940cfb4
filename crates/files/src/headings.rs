//! What the headings of columns say.

use super::rows::{Row, heading};

const SOURCES: [&str; 6] = ["source", "src", "from", "origin", "start", "tail"];
#[rustfmt::skip]
const TARGETS: [&str; 8] = ["target", "tgt", "dst", "dest", "destination", "to", "end", "head"];
/// Further words that tell the two ends of an edge apart.
#[rustfmt::skip]
const PAIRS: [(&str, &str); 16] = [
    ("0", "1"), ("1", "2"), ("a", "b"), ("i", "j"), ("u", "v"), ("s", "t"), ("o", "d"),
    ("left", "right"), ("parent", "child"), ("sender", "receiver"), ("init", "term"),
    ("citing", "cited"), ("first", "second"), ("pre", "post"), ("export", "import"),
    ("home", "work"),
];
/// Words for another node of the same kind.
const RELATIVES: [&str; 7] = [
    "parent", "next", "down", "neighbo", "friend", "adjacent", "manager",
];
#[rustfmt::skip]
const THINGS: [&str; 10] = [
    "item", "movie", "film", "product", "book", "song", "paper", "article", "group", "event",
];
const COUNTERS: [&str; 8] = ["", "id", "index", "row", "no", "edge", "edgeid", "unnamed0"];
/// Headings of columns that say which edge a row is, or when and where it applies.
#[rustfmt::skip]
const CIRCUMSTANCES: [&str; 15] = [
    "t", "time", "timestamp", "date", "day", "month", "year", "layer", "relation", "interaction",
    "link", "linkid", "fid", "objectid", "interactionid",
];
#[rustfmt::skip]
const LENGTHS: [&str; 10] = [
    "len", "dist", "km", "miles", "metres", "meters", "cost", "minutes", "traveltime", "leng",
];
#[rustfmt::skip]
const AMOUNTS: [&str; 8] = [
    "weight", "weights", "w", "value", "count", "score", "rating", "capacity",
];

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

/// Whether two headings differ as the ends of an edge do: `gene1` and `gene2`, or `i` and `j`.
pub(super) fn are_paired(one: &str, other: &str) -> bool {
    let (one, other) = (heading(one), heading(other));
    let ends = SOURCES.iter().flat_map(|&a| TARGETS.map(|b| (a, b)));
    let mut swaps = ends.chain(PAIRS).flat_map(|(a, b)| [(a, b), (b, a)]);
    swaps.any(|(a, b)| {
        let swapped = |(at, _)| format!("{}{b}{}", &one[..at], &one[at + a.len()..]);
        one.match_indices(a).any(|found| swapped(found) == other)
    })
}

/// Whether a heading refers to another row of the same table, as `parent_id` does.
pub(super) fn is_relative(field: &str) -> bool {
    let word = heading(field);
    RELATIVES.iter().any(|relative| word.contains(relative))
}

/// Whether a heading is that of a column which numbers the rows.
pub(super) fn is_counter(field: &str) -> bool {
    COUNTERS.contains(&heading(field).as_str())
}

/// Whether a heading is that of the second kind of node in a bipartite graph.
pub(super) fn is_thing(field: &str) -> bool {
    THINGS.iter().any(|thing| heading(field).starts_with(thing))
}

/// Whether a heading is that of a time, a layer or an edge's id.
pub(super) fn is_circumstance(field: &str) -> bool {
    CIRCUMSTANCES.contains(&heading(field).as_str())
}

/// Whether a heading is that of a length, which is large where a link is weak.
pub(super) fn is_length(field: &str) -> bool {
    let whole = heading(field);
    let mut words = field.split(|c: char| !c.is_alphabetic()).map(heading);
    whole.contains("length")
        || whole.contains("distance")
        || LENGTHS.contains(&whole.as_str())
        || words.any(|word| LENGTHS.contains(&word.as_str()))
}

/// Whether a heading is that of a weight or a length, and so not of nodes.
pub(super) fn is_amount(field: &str) -> bool {
    is_length(field) || AMOUNTS.contains(&heading(field).as_str())
}
