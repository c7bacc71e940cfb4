//! The conventions for headings, and finding a column by its heading.

use super::error::{listing, quote};

/// Words for the two ends of an edge. The first two pairs leave no doubt.
#[rustfmt::skip]
const ENDS: [(&[&str], &[&str]); 6] = [
    (&["source", "src"], &["target", "tgt", "dst", "dest", "destination"]),
    (&["from"], &["to"]),
    (&["origin"], &["dest", "destination"]),
    (&["start"], &["end"]),
    (&["tail"], &["head"]),
    (&["init"], &["term"]),
];
/// Further words in which the headings of two ends differ.
#[rustfmt::skip]
const PAIRS: [(&str, &str); 19] = [
    ("0", "1"), ("1", "2"), ("a", "b"), ("i", "j"), ("u", "v"), ("s", "t"), ("o", "d"), ("f", "t"),
    ("left", "right"), ("parent", "child"), ("sender", "receiver"), ("citing", "cited"),
    ("first", "second"), ("pre", "post"), ("export", "import"), ("home", "work"), ("row", "col"),
    ("follower", "followee"), ("focal", "neighbor"),
];
/// Words for another node of the same kind.
const RELATIVES: [&str; 7] = [
    "parent", "next", "down", "neighbo", "friend", "adjacent", "manager",
];
#[rustfmt::skip]
const LENGTHS: [&str; 10] = [
    "len", "dist", "km", "miles", "metres", "meters", "cost", "minutes", "traveltime", "leng",
];

/// A heading without case, spaces or punctuation.
pub(super) fn heading(field: &str) -> String {
    let letters = field.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// The place of `name` among `headings`: of the one that equals it, or else of the only one that
/// does apart from case, or apart from case and the marks between words.
pub(super) fn find<S: AsRef<str>>(headings: &[S], name: &str) -> Result<Option<usize>, String> {
    let spellings: [fn(&str) -> String; 3] = [
        |text| text.trim().into(),
        |text| text.trim().to_lowercase(),
        |text| {
            text.to_lowercase()
                .replace([' ', '\u{a0}', '_', '.', '-'], "")
        },
    ];
    for spell in spellings {
        let wanted = spell(name);
        let is_equal = |&k: &usize| !wanted.is_empty() && spell(headings[k].as_ref()) == wanted;
        match Vec::from_iter((0..headings.len()).filter(is_equal))[..] {
            [] => {}
            [only] => return Ok(Some(only)),
            ref several => {
                return Err(format!(
                    "two columns or attributes match {}: {}; name one exactly, or rename it",
                    quote(name),
                    listing(several.iter().map(|&k| &headings[k]))
                ));
            }
        }
    }
    Ok(None)
}

/// The columns that are headed as the source and the target, as in `From node,To node`, and
/// whether those words can mean nothing else.
pub(super) fn named_ends<S: AsRef<str>>(headings: &[S]) -> Option<([usize; 2], bool)> {
    let core = |field: &S| {
        let fillers = ["node", "vertex", "name", "id"].iter();
        fillers.fold(heading(field.as_ref()), |word, filler| {
            word.replace(filler, "")
        })
    };
    let cores: Vec<String> = headings.iter().map(core).collect();
    let find = |words: &[&str]| cores.iter().position(|core| words.contains(&&**core));
    let mut pairs = ENDS.iter().enumerate();
    pairs.find_map(|(k, (source, target))| Some(([find(source)?, find(target)?], k < 2)))
}

/// Whether two headings differ as the ends of an edge do: `gene1` and `gene2`, or `i` and `j`.
pub(super) fn are_paired(one: &str, other: &str) -> bool {
    let (one, other) = (heading(one), heading(other));
    let ends = ENDS.iter().flat_map(|(sources, targets)| {
        (sources.iter()).flat_map(|&a| targets.iter().map(move |&b| (a, b)))
    });
    let mut swaps = ends.chain(PAIRS).flat_map(|(a, b)| [(a, b), (b, a)]);
    swaps.any(|(a, b)| {
        let swapped = |(at, _)| format!("{}{b}{}", &one[..at], &one[at + a.len()..]);
        one.len() + b.len() == other.len() + a.len()
            && one.match_indices(a).any(|found| swapped(found) == other)
    })
}

/// Whether the second heading refers to another row, as `parent` beside `id` or `tocomid` beside
/// `comid`.
pub(super) fn refers_to(key: &str, other: &str) -> bool {
    let (key, other) = (heading(key), heading(other));
    let is_relative = |word: &str| RELATIVES.iter().any(|relative| word.contains(relative));
    (is_relative(&other) && !is_relative(&key)) || other.strip_prefix("to") == Some(&key)
}

/// Whether a heading is that which pandas, R or a person gives to the numbers of the rows.
pub(super) fn is_index(field: &str) -> bool {
    ["", "#", "Unnamed: 0", "...1", "index"].contains(&field)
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
