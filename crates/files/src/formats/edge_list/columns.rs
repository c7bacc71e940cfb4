//! Checks the convention that the first two columns are the ends, where nothing else says so.
//!
//! The ends of edges are of one kind and share names, but seldom within a row. The convention
//! stands unless another pair of columns does that better, or a further column holds nodes too.

use super::Listing;
use super::ends::{Kind, free_columns, option};
use crate::Format;
use crate::error::listing;
use crate::headings::{named_ends, refers_to};
use crate::number::{small_number, whole_number};
use crate::rows::Delimiter;
use crate::table::Table;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// So many columns are compared with each other.
const COMPARED: usize = 8;
/// Small whole weights share fewer values than this with numbered nodes, by chance.
const FEW_NAMES: usize = 12;
/// Two unrelated columns of numbers below 20 are equal in more than this share of the rows.
const CHANCE_LOOPS: f64 = 0.05;

/// A column whose cells are reduced to keys, which are equal where the cells are.
struct Keys {
    column: usize,
    kind: Kind,
    cells: Vec<u64>,
    /// In rising order, without the empty cell.
    distinct: Vec<u64>,
}

const EMPTY: u64 = u64::MAX;

impl Keys {
    fn of(table: &Table, column: usize) -> Self {
        let key = |cell: &str| match small_number(cell)
            .map(u64::from)
            .or_else(|| whole_number(cell))
        {
            None if cell.is_empty() => EMPTY,
            number => number.unwrap_or_else(|| FxBuildHasher.hash_one(cell)),
        };
        let cells: Vec<u64> = match table.columns[column].wholes() {
            Some(cells) => cells.iter().map(|&cell| cell.into()).collect(),
            None => table.columns[column]
                .cells()
                .map(|cell| key(&cell))
                .collect(),
        };
        let mut distinct = Vec::from_iter(cells.iter().copied().filter(|&key| key != EMPTY));
        distinct.sort_unstable();
        distinct.dedup();
        let kind = Kind::of(table, column);
        Self {
            column,
            kind,
            cells,
            distinct,
        }
    }

    fn has(&self, key: &u64) -> bool {
        self.distinct.binary_search(key).is_ok()
    }

    /// Whether no value stands twice, as in a column of ids.
    fn is_unique(&self) -> bool {
        self.distinct.len() == self.cells.len()
    }
}

/// How much two columns are like the ends of edges.
struct Pair<'k> {
    keys: [&'k Keys; 2],
    /// The number of values in both, and their share of the values in either.
    shared: usize,
    overlap: f64,
    /// The share of the rows in which the two are equal.
    loops: f64,
}

impl<'k> Pair<'k> {
    fn of(a: &'k Keys, b: &'k Keys) -> Self {
        let shared = a.distinct.iter().filter(|key| b.has(key)).count();
        let loops = a.cells.iter().zip(&b.cells).filter(|(a, b)| a == b).count();
        Self {
            keys: [a, b],
            shared,
            overlap: shared as f64 / (a.distinct.len() + b.distinct.len() - shared).max(1) as f64,
            loops: loops as f64 / a.cells.len() as f64,
        }
    }

    fn columns(&self) -> [usize; 2] {
        self.keys.map(|keys| keys.column)
    }

    /// Whether these are better ends than `own`.
    fn beats(&self, own: &Pair) -> bool {
        let is_telling = self.shared >= FEW_NAMES || self.keys[0].kind == Kind::Word;
        let saves_loops = self.loops == 0.0 && own.loops > 0.0;
        let follows_ids = own.keys[0].is_unique() && self.keys[0].column > own.keys[0].column;
        if own.shared == 0 {
            return self.shared > 0
                && (is_telling || self.overlap > 0.25 || saves_loops || follows_ids);
        }
        (saves_loops && self.overlap > own.overlap)
            || (is_telling
                && follows_ids
                && self.loops <= CHANCE_LOOPS
                && self.overlap > own.overlap / 2.0)
            || (is_telling && self.loops <= own.loops && self.overlap > 2.0 * own.overlap)
    }

    /// Whether the first column numbers one side of a graph, and the second goes on from there.
    fn is_numbered_through(&self) -> bool {
        let all = || self.keys.iter().flat_map(|keys| &keys.distinct);
        let span = all()
            .max()
            .zip(all().min())
            .map(|(most, least)| most - least);
        span == Some(all().count() as u64 - 1)
    }
}

/// What speaks against the first two columns.
pub(super) fn doubt(listing: &Listing) -> Option<String> {
    let (table, ends) = (listing.table, listing.ends);
    let kinds = ends.map(|k| Kind::of(table, k));
    let holds_names =
        |&k: &usize| !ends.contains(&k) && matches!(Kind::of(table, k), Kind::Whole | Kind::Word);
    let others = Vec::from_iter(
        free_columns(table)
            .into_iter()
            .filter(holds_names)
            .take(COMPARED - 2),
    );
    // The counts that reading gave spare most large tables a second look.
    let [sources, targets, shared] = listing.counts();
    let are_mixed = 2 * shared >= sources + targets - shared && sources < table.rows;
    let are_numbers = others.iter().all(|&k| Kind::of(table, k) == Kind::Whole);
    if (others.is_empty() || are_mixed && are_numbers) && !kinds.contains(&Kind::Measure) {
        return None;
    }
    let keys = Vec::from_iter(ends.iter().chain(&others).map(|&k| Keys::of(table, k)));
    other_ends(table, &Pair::of(&keys[0], &keys[1]), &keys)
}

/// In `id,near1,near2`, the pair of headings may be those of each node's two neighbours.
pub(super) fn lists_under_headings(listing: &Listing) -> Option<String> {
    let (table, [a, b]) = (listing.table, listing.ends);
    let is_possible =
        table.rows <= 2 * listing.nodes.names.count() && named_ends(&table.headings()).is_none();
    let free = free_columns(table);
    let &columns = free
        .first_chunk::<3>()
        .filter(|free| is_possible && free[1..] == [a, b])?;
    let keys = columns.map(|k| Keys::of(table, k));
    let is_headed = refers_to(table.heading(columns[0]), table.heading(a));
    let has_loops = keys[1..]
        .iter()
        .any(|near| Pair::of(&keys[0], near).loops > 0.0);
    (keys[0].is_unique() && !has_loops && (is_headed || are_mutual(&keys))).then(|| {
        format!(
            "{} holds names of nodes too; {}",
            table.label(columns[0]),
            as_lists()
        )
    })
}

fn as_lists() -> String {
    format!(
        "if each row holds a node and its neighbours, set {}",
        Format::AdjacencyList.option()
    )
}

/// What speaks against the `own` ends, and the readings that would account for it.
fn other_ends(table: &Table, own: &Pair, keys: &[Keys]) -> Option<String> {
    let [first, second] = own.keys;
    let are_next_alike = keys.get(2).is_some_and(|third| third.kind == second.kind);
    let is_counter = are_next_alike && table.columns[first.column].counts_rows();
    let pairs = (0..keys.len()).flat_map(|b| (0..b).map(move |a| (&keys[a], &keys[b])));
    let pairs = pairs
        .skip(1)
        .filter(|(a, b)| a.kind == b.kind && a.kind != Kind::Measure);
    let pairs = pairs
        .map(|(a, b)| Pair::of(a, b))
        .filter(|pair| pair.loops < 0.5);
    // Ids of edges share their values with any numbered nodes.
    let are_ids = is_counter || (first.is_unique() && own.shared > 0);
    let rivals =
        Vec::from_iter(pairs.filter(|pair| !are_ids || pair.keys[0].column != first.column));

    let steps = first
        .cells
        .iter()
        .zip(&second.cells)
        .filter(|&(a, b)| a.checked_add(1) == Some(*b));
    let is_path = 2 * steps.count() > table.rows;
    let follows_counter = |pair: &Pair| {
        is_counter
            && !is_path
            && pair.keys[0].column == second.column
            && pair.loops <= CHANCE_LOOPS
            && pair.keys[1].distinct.len() > 1
    };
    let is_measure = own.keys.iter().any(|keys| keys.kind == Kind::Measure);
    let is_like_ends = |third: &Keys| {
        let is_remark =
            third.kind == Kind::Word && third.distinct.len() == 1 && second.distinct.len() > 1;
        (third.kind == first.kind || third.kind == second.kind) && !is_remark
    };
    let is_apart = own.shared == 0 && (is_counter || !own.is_numbered_through());
    let is_plain_weight = |third: &Keys| {
        first.kind == second.kind
            && third.kind == Kind::Whole
            && third.distinct.len() < FEW_NAMES
            && !is_counter
    };
    let cause = if is_measure && (first.kind != second.kind || own.shared == 0 || keys.len() > 2) {
        "the first two columns hold measurements or times, and not only names"
    } else if rivals.iter().any(follows_counter) {
        "the first column may only number the rows"
    } else if (own.shared > 0 || is_apart) && rivals.iter().any(|pair| pair.beats(own)) {
        "other columns share more names than the first two"
    } else if is_apart
        && keys
            .get(2)
            .is_some_and(|third| is_like_ends(third) && !is_plain_weight(third))
    {
        "the first two columns share no name, and a third is like them"
    } else if holds_neighbours(keys) {
        "a further column holds names of nodes too"
    } else {
        return None;
    };

    // Where no pair shares names, only a lone rival or an arrow shows which columns are meant.
    let is_arrow = !(table.columns[second.column].cell(0)).contains(char::is_alphanumeric);
    let is_usual = |pair: &Pair| {
        rivals.len() == 1
            || follows_counter(pair)
            || (is_arrow && pair.keys[0].column == first.column)
    };
    let rank = |pair: &&Pair| {
        (
            pair.beats(own) || follows_counter(pair),
            pair.shared,
            is_usual(pair),
        )
    };
    let best = rivals
        .iter()
        .rev()
        .max_by_key(rank)
        .filter(|pair| pair.shared > 0 || is_usual(pair));
    let is_cut = table
        .file
        .as_ref()
        .is_some_and(|file| file.delimiter == Delimiter::Spaces)
        && !table.has_header
        && keys.iter().filter(|keys| keys.kind == Kind::Word).count() > 3;
    let advice = match best {
        _ if is_cut && own.shared == 0 => "if names contain spaces, put them in quotes".into(),
        _ if own.shared > 0
            && holds_neighbours(keys)
            && (first.kind == Kind::Word || are_mutual(keys)) =>
        {
            as_lists()
        }
        Some(pair) => format!(
            "if the nodes are in columns {}, set {}",
            listing(pair.columns().map(|k| table.name(k))),
            option(table, pair.columns())
        ),
        None if holds_neighbours(keys) => as_lists(),
        None => "name the two columns of the nodes with --ends".into(),
    };
    let or_lists =
        first.is_unique() && holds_neighbours(keys) && !advice.contains("adjacency-list");
    let more = if or_lists {
        "; lists of neighbours need `format`"
    } else {
        ""
    };
    Some(format!("{cause}; {advice}{more}"))
}

/// Whether the columns after the second go on listing neighbours of the first.
fn holds_neighbours(keys: &[Keys]) -> bool {
    let (heads, further) = (&keys[0], &keys[2..]);
    let is_node = |key: &u64| heads.has(key) || keys[1].has(key);
    if heads.kind == Kind::Word {
        return further.iter().any(|more| more.distinct.iter().any(is_node));
    }
    // Whole weights are names of nodes too, so numbers need more to show for it.
    let are_neighbours =
        |more: &Keys| more.distinct.iter().all(is_node) && Pair::of(heads, more).loops == 0.0;
    let is_padded = further.iter().any(|more| more.cells.contains(&EMPTY));
    heads.is_unique()
        && !further.is_empty()
        && further.iter().all(are_neighbours)
        && (further.len() > 1 || is_padded || are_mutual(keys))
}

/// Whether a row that names another is mostly named by it, as among nearest neighbours.
fn are_mutual(keys: &[Keys]) -> bool {
    let links = |more: &[Keys]| -> FxHashSet<(u64, u64)> {
        let links = more
            .iter()
            .flat_map(|more| keys[0].cells.iter().zip(&more.cells));
        links
            .map(|(&a, &b)| (a, b))
            .filter(|link| link.1 != EMPTY)
            .collect()
    };
    let (all, further) = (links(&keys[1..]), links(&keys[2..]));
    2 * further
        .iter()
        .filter(|&&(a, b)| all.contains(&(b, a)))
        .count()
        >= further.len()
}
