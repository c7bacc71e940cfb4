//! Tests what stands at the two ends: names made of names, two kinds of node, or a mark for none.

use super::reading::{Doubt, Reading};
use super::rivals;
use crate::Format;
use crate::error::quote;
use crate::formats::nodes::{MISSING, SOURCE, TARGET, missing_option};
use crate::headings::{is_relative, is_thing};
use crate::number::{is_integer, is_number, whole_number};
use crate::rows::{Delimiter, SAMPLE, heading};

/// Headings with a common start this long, as `follower` and `followee`, are of one kind of node.
const STEM: usize = 4;
/// Two sets of numbers differ in size by this factor before that counts as evidence.
const OTHER_SIZE: f64 = 1.25;

/// What people type for "no node", without case or punctuation.
const NOTHING: [&str; 4] = ["", "none", "nil", "na"];

/// The first thing that speaks against the ends, since it would explain whatever else is odd.
/// Ends that the user has settled are not tested.
pub(super) fn doubt(reading: &Reading) -> Option<Doubt> {
    let is_open = reading.options.ends.is_none() && !reading.nodes.bipartite && reading.rows > 0;
    let checks = [joined_cells, rivals::doubt, two_kinds, placeholder];
    checks
        .into_iter()
        .filter(|_| is_open)
        .find_map(|check| check(reading))
}

fn pieces(name: &str) -> Vec<&str> {
    let pieces = name.split([' ', ',', ';', '|', ':', '[', ']', '\'']);
    pieces.filter(|piece| !piece.is_empty()).collect()
}

/// Names that are made of other names, as when a cell lists neighbours or a separator was missed.
fn joined_cells(reading: &Reading) -> Option<Doubt> {
    let table = reading.table;
    let mut sources = reading.names(SOURCE).take(SAMPLE);
    let are_numbers = sources.clone().all(|(name, _)| is_integer(name));
    let are_single_words = sources.all(|(name, _)| !name.contains(' '));
    let has_tabs = table.delimiter == Delimiter::TAB;
    let may_hide_weights = has_tabs && table.width() == 2 && are_single_words;
    let is_joined = |&name: &&str| match pieces(name)[..] {
        [_] if name.ends_with(':') => true,
        [_, weight] if may_hide_weights && weight.contains('.') && is_number(weight) => true,
        [first, ref rest @ ..] if first != name => {
            let is_new_number = are_numbers && !name.contains(':') && is_integer(first);
            (is_new_number || reading.is_node(first))
                && rest
                    .iter()
                    .all(|piece| is_number(piece) || reading.is_node(piece))
        }
        _ => false,
    };
    let mostly_joined = |side: u8| {
        let names = reading
            .names(side)
            .filter(|(_, own)| *own == side)
            .take(SAMPLE);
        let joined: Vec<&str> = names
            .clone()
            .map(|found| found.0)
            .filter(is_joined)
            .collect();
        (joined.len() > 1 && 2 * joined.len() >= names.count()).then_some(joined)
    };
    let joined = mostly_joined(TARGET).or_else(|| mostly_joined(SOURCE))?;

    let has_weight = |name: &&str| {
        name.split_once(' ')
            .is_some_and(|(_, rest)| is_number(rest))
    };
    let is_list = |name: &&str| {
        name.starts_with('[') || name.ends_with(':') || pieces(name).into_iter().all(is_integer)
    };
    let advice = match joined.iter().all(has_weight) {
        true if has_tabs => {
            "if a space separates fields too, set `separator = \"space\"` (--separator space)"
                .into()
        }
        false if joined.iter().all(is_list) => Format::lists_option(table.has_header_row()),
        _ => "give one edge on each row, with one kind of separator".into(),
    };
    let name = quote(joined[0]);
    let message = format!(
        "{name} and other names are made of a node and something more; {advice}; if they are \
         right, name the two columns in `ends`"
    );
    Some(Doubt::Contradiction(table.error(message)))
}

/// The whole numbers at one end.
struct Extent {
    least: u64,
    greatest: u64,
    count: u64,
}

impl Extent {
    fn of(reading: &Reading, side: u8) -> Self {
        let mut extent = Self {
            least: u64::MAX,
            greatest: 0,
            count: 0,
        };
        for id in reading
            .names(side)
            .filter_map(|(name, _)| whole_number(name))
        {
            (extent.least, extent.greatest) = (id.min(extent.least), id.max(extent.greatest));
            extent.count += 1;
        }
        extent
    }

    fn is_gapless(&self) -> bool {
        self.count > 1 && self.greatest - self.least == self.count - 1
    }
}

/// Two columns that each number their own kind of node from 0 or 1, as users and films.
fn two_kinds(reading: &Reading) -> Option<Doubt> {
    let table = reading.table;
    let [a, b] = reading.ends.map(|k| heading(table.heading(k)));
    let stem = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let are_akin =
        reading.are_alike() || is_relative(&b) || stem >= STEM || (a.len() > 1 && b.contains(&a));
    let is_open = if table.has_header_row() {
        !are_akin
    } else {
        reading.self_loops > 0
    };
    if !is_open || !reading.nodes.numeric {
        return None;
    }
    let [left, right] = [SOURCE, TARGET].map(|side| Extent::of(reading, side));
    let (fewer, more) = (left.count.min(right.count), left.count.max(right.count));
    let start_alike = left.least == right.least && left.least <= 1;
    let differ = left.is_gapless() && right.is_gapless() && more as f64 > OTHER_SIZE * fewer as f64;
    let is_evident = if table.has_header_row() {
        let has_stray_loops = (1..reading.nodes.names.count()).contains(&reading.self_loops);
        let overlap = reading.nodes.sides.contains(&(SOURCE | TARGET));
        (start_alike && (differ || has_stray_loops)) || (overlap && is_thing(&a) != is_thing(&b))
    } else {
        // A tree whose root is its own parent has as many rows as nodes.
        start_alike && differ && reading.rows as u64 > more + 1
    };
    let [from, to] = reading.ends.map(|k| table.label(k));
    let warning = format!(
        "columns {from} and {to} seem to number two kinds of node, yet equal numbers are taken for \
         one node; if they are two kinds, set `bipartite` (--bipartite), and if not, name the two \
         columns in `ends`"
    );
    is_evident.then_some(Doubt::Warning(warning))
}

/// A mark that is only ever a target: a dash or a word for nothing, or else a 0 or a negative
/// number where most other targets are sources too.
fn placeholder(reading: &Reading) -> Option<Doubt> {
    let names = &reading.nodes.names;
    let has_row_per_node = || {
        let is_headed = reading.table.has_header_row() && !reading.are_alike();
        is_headed && reading.names(SOURCE).count() == reading.rows
    };
    let is_apart = !reading.is_node("1") && !reading.is_node("2");
    let is_nothing = |name: &&str| {
        NOTHING.contains(&heading(name).as_str()) && name.is_ascii() && !MISSING.contains(name)
    };
    let mut negative = names.words().filter(|name| name.starts_with('-'));
    let word = names
        .words()
        .filter(|name| name.len() <= "(none)".len())
        .find(is_nothing);
    let mark = match (negative.next(), negative.next()) {
        _ if word.is_some() => word?,
        (Some(mark), None) if is_integer(mark) => mark,
        (None, _) if reading.is_node("0") && (is_apart || has_row_per_node()) => "0",
        _ => return None,
    };
    let sides = &reading.nodes.sides;
    let count = |wanted: u8| sides.iter().filter(|&&side| side == wanted).count();
    let is_mark = sides[names.find(mark)? as usize] == TARGET
        && (word.is_some() || count(SOURCE | TARGET) >= count(TARGET));
    let warning = format!(
        "`{mark}` is taken for a node, but is never a source and is unlike the other ids; if it \
         means \"no node\", as at a river's outlet, set {}, and if not, name the two columns in \
         `ends`",
        missing_option(mark)
    );
    is_mark.then_some(Doubt::Warning(warning))
}
