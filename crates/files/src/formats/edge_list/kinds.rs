//! Checks that two columns of numbers count one kind of node, and not two, as users and films.

use super::ends::Kind;
use super::{Listing, SOURCE, TARGET};
use crate::error::switch;
use crate::headings::heading;
use crate::number::small_number;
use rustc_hash::FxHashSet;

/// Two sets of numbers differ in size by this factor before that counts as evidence.
const OTHER_SIZE: f64 = 1.25;

/// The first id at one end, if the ids there are all whole numbers from 0 or 1 on.
fn numbering(listing: &Listing, side: u8, count: usize) -> Option<u32> {
    let names = listing.nodes.names.names().zip(&listing.sides);
    let mut ids = names
        .filter(|node| node.1 & side != 0)
        .map(|node| small_number(node.0));
    let (first, last) = ids.try_fold((u32::MAX, 0), |(first, last), id| {
        Some((first.min(id?), last.max(id?)))
    })?;
    (first <= 1 && last > first && (last - first + 1) as usize == count).then_some(first)
}

/// What speaks for two kinds of node.
pub(super) fn doubt(listing: &Listing, edges: &[Option<(u32, u32)>]) -> Option<String> {
    let (table, loops) = (listing.table, listing.self_loops);
    let [sources, targets, shared] = listing.counts();
    if !listing.nodes.numeric || shared == 0 || !(table.has_header || loops > 0) {
        return None;
    }
    let (fewer, more) = (sources.min(targets), sources.max(targets));
    let start = numbering(listing, SOURCE, sources);
    let count_alike = start.is_some() && start == numbering(listing, TARGET, targets);
    // A tree has one row for each node, and a table of all pairs has a loop at each.
    let differ = count_alike && more as f64 > OTHER_SIZE * fewer as f64 && table.rows > more + 1;
    let has_stray_loops = (1..more).contains(&loops);
    let is_evident = if table.has_header {
        let are_ids = (listing.ends.iter()).all(|&k| heading(table.heading(k)).ends_with("id"));
        differ || has_stray_loops || are_ids
    } else {
        let is_symmetric = || {
            let listed = FxHashSet::from_iter(edges.iter().flatten());
            listed.iter().all(|&&(a, b)| listed.contains(&(b, a)))
        };
        let is_rated = count_alike && table.width() > 2 && Kind::of(table, 2) == Kind::Whole;
        differ || (has_stray_loops && is_rated && (table.width() > 3 || !is_symmetric()))
    };
    is_evident.then(|| {
        format!(
            "the two columns may number two kinds of node, so that equal numbers are not one node; \
             if so, set {}",
            switch("bipartite")
        )
    })
}
