//! Tests whether the ignored columns hold further neighbours of the first, as in an adjacency list.

use super::profile::{Kind, Profile};
use super::trial::{AMPLE, Evidence, FEW_NAMES, FEW_ROWS, NEARLY_ALL, Trial};
use crate::formats::adjacency_list::are_relations;
use crate::rows::Row;
use rustc_hash::FxHashMap;

/// Of the links from random points in the plane to their nearest neighbour, 0.62 are mutual, and
/// more of those to the nearest few.
const MUTUAL: f64 = 0.6;

/// The evidence for lists of neighbours. `spare` are the ignored columns that may hold nodes.
pub(super) fn evidence(
    trial: &Trial,
    spare: &[usize],
    profile: Option<&Profile>,
) -> Option<Evidence> {
    let (kinds, sample) = (&trial.kinds, &trial.table.sample);
    let is_uniform = kinds.iter().all(|&kind| kind == kinds[0]) && spare.len() + 2 == kinds.len();
    if trial.ends != [0, 1]
        || trial.are_named
        || spare.is_empty()
        || !is_uniform
        || trial.is_constant(1)
        || (kinds[0] == Kind::Word && trial.share == 0.0 && are_relations(sample))
    {
        return None;
    }
    let cells = |row| (2..Row::width(row)).map(move |k| (Row::get(row, 0), Row::get(row, k)));
    let links: Vec<_> = sample
        .iter()
        .flat_map(cells)
        .filter(|link| !link.1.is_empty())
        .collect();
    let is_node = |link: &&(&str, &str)| trial.reading.is_node(link.1);
    let known = links.iter().filter(is_node).count() as f64 / links.len() as f64;
    let has_loops = links.iter().any(|(node, other)| node == other);
    // Rows of two and three fields may differ in an optional weight.
    let is_ragged = kinds.len() > 3 && sample.iter().any(|row| row.width() != sample[0].width());

    let rows: FxHashMap<&str, &Row> = sample.iter().map(|row| (row.get(0), row)).collect();
    let answer = |(node, other): &(&str, &str)| {
        Some(rows.get(other)?.fields[1..].iter().any(|name| name == node))
    };
    let asked = links.iter().filter_map(answer).count();
    let mutual = links
        .iter()
        .filter(|link| answer(link) == Some(true))
        .count();
    if trial.is_keyed && !has_loops && asked >= FEW_ROWS && mutual as f64 >= MUTUAL * asked as f64 {
        let is_sure = kinds[0] == Kind::Word || asked as f64 >= FEW_NAMES || mutual == asked;
        return Some(if is_sure {
            Evidence::Proof
        } else {
            Evidence::Doubt
        });
    }

    let covers_nodes = |profile: &Profile| {
        profile.coverage(0, &Vec::from_iter(1..kinds.len())) >= NEARLY_ALL
            && profile.coverage(0, spare) >= AMPLE
            && profile.overlap([0, 2]).shared >= FEW_NAMES
    };
    let are_lists = match kinds[0] {
        Kind::Word => known >= AMPLE / 2.0 && (trial.share > 0.0 || is_ragged),
        // Whole weights are names of nodes too, so numbers need more to show for it.
        _ if has_loops => false,
        _ if is_ragged => trial.is_keyed || known >= NEARLY_ALL,
        _ => {
            trial.is_keyed
                && !trial.is_running(1)
                && known >= NEARLY_ALL
                && profile.is_some_and(covers_nodes)
        }
    };
    are_lists.then_some(if is_ragged && trial.is_keyed {
        Evidence::Proof
    } else {
        Evidence::Doubt
    })
}
