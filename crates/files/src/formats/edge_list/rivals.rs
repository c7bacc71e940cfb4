//! Tests the choice of the two ends against every other pair of columns.
//!
//! The ends of edges are of one kind and share names, yet seldom hold the same name in one row. A
//! pair that does so better than the chosen one is a rival.

use super::lists;
use super::profile::{Kind, Overlap, Profile};
use super::reading::{Doubt, Reading};
use super::trial::{AMPLE, Evidence, FEW_NAMES, FEW_ROWS, LARGE, NEARLY_ALL, Trial};
use crate::Format;
use crate::headings::{are_paired, is_counter};
use crate::number::whole_number;
use crate::rows::{Delimiter, Row};
use rustc_hash::{FxHashMap, FxHashSet};

/// The share of self-loops that rules a pair out. Two unrelated numbers below 20 give more.
const CHANCE_LOOPS: f64 = 0.05;
/// The least share of names that makes a rival, and the least where a dozen or more are shared.
const SOME: f64 = AMPLE / 2.0;
const FAINT: f64 = 0.1;

/// What speaks against the chosen columns, with the advice that follows from it.
pub(super) fn doubt(reading: &Reading) -> Option<Doubt> {
    let trial = Trial::of(reading);
    let (table, ends) = (trial.table, trial.ends);
    let (faulty, fault) = trial.fault().unzip();
    let is_candidate = |&k: &usize| trial.may_hold_nodes(k) && Some(k) != faulty;
    let candidates: Vec<usize> = (0..trial.kinds.len()).filter(is_candidate).collect();
    let spare: Vec<usize> = candidates
        .iter()
        .copied()
        .filter(|k| !ends.contains(k))
        .collect();
    // Only a reading that is open to doubt pays for a second pass.
    let is_unexplained = table.header.is_some() && !trial.are_related;
    let is_open = fault.is_some() || trial.share < AMPLE || trial.is_keyed || is_unexplained;
    let profile = (is_open && !spare.is_empty())
        .then(|| Profile::of(table, &[&spare[..], &ends].concat(), reading.rows));
    let lists = lists::evidence(&trial, &spare, profile.as_ref());
    let rival =
        profile.and_then(|profile| best_rival(&trial, &candidates, &profile, fault.is_some()));

    let as_lists = Format::lists_option(table.has_header_row());
    let words = trial
        .kinds
        .iter()
        .filter(|&&kind| kind == Kind::Word)
        .count();
    let is_bare = table.header.is_none() && table.sample.iter().all(|row| row.in_quotes.is_empty());
    let as_cut = (table.delimiter == Delimiter::Spaces && is_bare && words > 2)
        .then(|| "if names contain spaces, put them in quotes".to_owned());
    let (evidence, finding, advice) = match (lists, rival) {
        (Some(evidence), None) | (Some(evidence @ Evidence::Proof), _) => {
            let finding = format!(
                "column {} is ignored, but holds names of nodes",
                table.label(spare[0])
            );
            (
                evidence,
                finding,
                as_cut.into_iter().chain([as_lists]).collect(),
            )
        }
        (_, Some((evidence, pair))) => {
            let [one, other] = pair.map(|k| table.label(k));
            let against = fault.unwrap_or_else(|| trial.weakness());
            let mut finding =
                format!("{against}, while columns {one} and {other} look like the ends of edges");
            finding.extend((pair == [0, 2]).then_some(", around the middle column"));
            // `Ann Lee Bob Ray` has two columns of first names, and SIF may list further targets.
            let has_more =
                words == trial.kinds.len() && table.sample.iter().any(|row| row.width() != words);
            let as_ends = match has_more && pair[0] == 0 {
                true => Some("give one edge on each row".into()),
                false => (as_cut.is_none() || words == 3)
                    .then(|| format!("if so, set {}", table.ends_option(pair))),
            };
            let may_be_lists = lists.is_some()
                || (trial.is_keyed
                    && words == trial.kinds.len()
                    && pair[0] > 0
                    && !trial.is_running(0));
            let advice = [as_ends, may_be_lists.then_some(as_lists), as_cut];
            (evidence, finding, advice.into_iter().flatten().collect())
        }
        (None, None) if trial.share > 0.0 => return None,
        (None, None) => match (fault, as_cut) {
            (Some(fault), _) => (
                Evidence::Doubt,
                fault + ", but is taken for nodes",
                Vec::new(),
            ),
            (None, cut) => (
                Evidence::Doubt,
                trial.weakness() + ", and more words follow",
                vec![cut?],
            ),
        },
    };
    let keep = "if the present reading is right, name its two columns in `ends`".to_owned();
    let message = [vec![finding], advice, vec![keep]].concat().join("; ");
    Some(match evidence {
        Evidence::Proof => Doubt::Contradiction(table.error(message)),
        Evidence::Doubt => Doubt::Warning(message),
    })
}

/// The strongest evidence for any rival, and the rival to advise. Ends mostly stand side by side,
/// and have more names than their classes or labels, which may share more.
fn best_rival(
    trial: &Trial,
    columns: &[usize],
    profile: &Profile,
    has_fault: bool,
) -> Option<(Evidence, [usize; 2])> {
    let has_row_numbers = trial.is_running(0);
    let is_possible = |&[a, b]: &[usize; 2]| {
        // Row numbers share names with any numbered nodes.
        let counts_rows = (a == 0 && has_row_numbers && !has_fault && trial.share > 0.0)
            || (trial.are_named && is_counter(trial.table.heading(a)));
        let is_chosen = trial.ends.contains(&a) && trial.ends.contains(&b);
        let sample = &trial.table.sample;
        let is_filled = 2 * sample.iter().filter(|row| row.width() > b).count() > sample.len();
        a < b
            && is_filled
            && trial.kinds[a] == trial.kinds[b]
            && !is_chosen
            && !counts_rows
            && !describes_ends(trial, [a, b])
    };
    let pairs = columns
        .iter()
        .flat_map(|&a| columns.iter().map(move |&b| [a, b]));
    let weigh = |pair| {
        let rival = Rival::of(trial, pair, profile);
        Some((rival.evidence(profile, has_fault)?, rival))
    };
    let rivals: Vec<_> = pairs.filter(is_possible).filter_map(weigh).collect();
    let most = rivals
        .iter()
        .map(|(_, rival)| rival.share)
        .fold(0.0, f64::max);
    let rank = |rival: &&Rival| {
        let shares_enough = rival.share >= SOME.min(most / 2.0);
        (
            rival.is_headed,
            rival.pair[0] > 0 || !has_row_numbers,
            shares_enough,
            rival.pair[0] + 1 == rival.pair[1],
            rival.overlap.names as u64,
        )
    };
    let best = rivals
        .iter()
        .map(|(_, rival)| rival)
        .rev()
        .max_by_key(rank)?;
    Some((rivals.iter().map(|found| found.0).max()?, best.pair))
}

/// Whether a pair only describes the chosen ends, as their classes or second names do.
fn describes_ends(trial: &Trial, pair: [usize; 2]) -> bool {
    let (ends, sample, mut known) = (trial.ends, &trial.table.sample, FxHashMap::default());
    let cells = |row| [0, 1].map(|side| (Row::get(row, ends[side]), Row::get(row, pair[side])));
    let mut pairs = sample.iter().flat_map(cells);
    let is_function = pairs.all(|(node, value)| *known.entry(node).or_insert(value) == value);
    // Anything is a function of nodes that never repeat.
    let repeats = known.len() < 2 * sample.len() && (trial.share > 0.0 || !trial.is_keyed);
    is_function && repeats && !pair.iter().any(|k| ends.contains(k))
}

struct Rival<'t> {
    trial: &'t Trial<'t, 't>,
    pair: [usize; 2],
    overlap: Overlap,
    share: f64,
    loops: f64,
    /// Whether its headings are those of two ends.
    is_headed: bool,
    /// Whether neither column can be one of whole weights.
    are_names: bool,
    /// Whether that is so, or they share more than weights would by chance.
    is_telling: bool,
}

fn proof_if(is_sure: bool) -> Evidence {
    if is_sure {
        Evidence::Proof
    } else {
        Evidence::Doubt
    }
}

impl<'t> Rival<'t> {
    fn of(trial: &'t Trial<'t, 't>, pair: [usize; 2], profile: &Profile) -> Self {
        let overlap = profile.overlap(pair);
        let is_headed = are_paired(trial.table.heading(pair[0]), trial.table.heading(pair[1]));
        let are_names = is_headed || trial.kinds[pair[0]] == Kind::Word || overlap.least >= LARGE;
        Self {
            trial,
            pair,
            share: overlap.share(),
            loops: trial.loops(pair),
            is_headed,
            are_names,
            is_telling: are_names || overlap.shared >= FEW_NAMES,
            overlap,
        }
    }

    fn evidence(&self, profile: &Profile, has_fault: bool) -> Option<Evidence> {
        let (trial, [a, b]) = (self.trial, self.trial.ends);
        let is_running = trial.is_running(a);
        let is_stark = trial.share == 0.0
            && self.share >= AMPLE
            && (is_running || trial.kinds[a] != trial.kinds[b]);
        let is_visible =
            self.is_telling || has_fault || is_stark || trial.table.sample.len() >= FEW_ROWS;
        if !is_visible || self.loops > if self.are_names { AMPLE } else { CHANCE_LOOPS } {
            return None;
        }
        // A star or a bipartite graph, numbered through both of its sides, explains itself.
        let own = profile.overlap(trial.ends);
        let is_bipartite =
            trial.share == 0.0 && trial.kinds[a] == trial.kinds[b] && own.names == own.span;
        if has_fault {
            self.against_fault()
        } else if trial.are_related {
            (self.is_headed && trial.share == 0.0 && self.share > 0.0).then_some(Evidence::Doubt)
        } else if self.is_headed && self.share >= trial.share / 2.0 {
            Some(Evidence::Proof)
        } else if is_bipartite && !self.are_names && !(is_running && self.share >= AMPLE) {
            None
        } else if trial.is_keyed
            && (is_running || trial.kinds[a] == Kind::Whole)
            && self.pair[0] > a
        {
            self.against_ids(is_running)
        } else {
            self.against_strangers()
        }
    }

    /// Whether the chosen ends have self-loops, and this pair has none.
    fn saves_loops(&self) -> bool {
        self.loops == 0.0 && self.trial.loops(self.trial.ends) > 0.0
    }

    /// Where an end holds no nodes, any sign of sharing is enough, unless the header names it.
    fn against_fault(&self) -> Option<Evidence> {
        let (trial, kinds) = (self.trial, self.trial.ends.map(|k| self.trial.kinds[k]));
        let is_first = self.pair[1] < trial.ends[0];
        let is_credible = !trial.are_named
            || !matches!(kinds[0], Kind::Whole | Kind::Word)
            || (self.is_telling && (trial.share < AMPLE || is_first));
        let is_sure =
            is_credible && (self.share > 0.0 || self.is_headed || kinds.contains(&Kind::Sign));
        (is_sure || !trial.are_named).then(|| proof_if(is_sure))
    }

    /// Where the first end is new in every row, it may be an edge's id, or the child in a tree.
    fn against_ids(&self, is_running: bool) -> Option<Evidence> {
        let (trial, [a, b]) = (self.trial, self.trial.ends);
        // Nodes are numbered without gaps, and weights are not.
        let is_numbering = self.overlap.names >= FEW_NAMES.max(NEARLY_ALL * self.overlap.span);
        let is_path = trial.is_running(b) && trial.share > 0.0 && !self.saves_loops();
        let is_close = self.share > 0.0 && self.share >= trial.share / 2.0 && !is_path;
        if self.share > trial.share
            || (is_close && (self.saves_loops() || (self.is_telling && is_numbering)))
        {
            let is_sure = self.is_telling || self.saves_loops() || !self.may_be_tree();
            return (is_sure || is_running).then(|| proof_if(is_sure));
        }
        let are_apart = trial.share == 0.0 && (self.are_names || trial.kinds[a] == Kind::Word);
        let is_graph = are_apart || (is_numbering && self.loops == 0.0);
        (is_running && self.pair[0] == b && !is_path && is_graph).then_some(Evidence::Doubt)
    }

    /// Whether three columns read as well as a tree of `child parent weight`.
    fn may_be_tree(&self) -> bool {
        let (trial, sample) = (self.trial, &self.trial.table.sample);
        let edges: FxHashSet<_> = sample
            .iter()
            .map(|row| self.pair.map(|k| row.get(k)))
            .collect();
        let has_older_parent = |row: &Row| {
            let [child, parent] = trial.ends.map(|k| whole_number(row.get(k)));
            parent < child
        };
        trial.kinds.len() == 3
            && trial.share > 0.0
            && (edges.len() < sample.len() || sample.iter().all(has_older_parent))
    }

    /// Otherwise, a rival must share far more names than the chosen ends do.
    fn against_strangers(&self) -> Option<Evidence> {
        let (trial, share) = (self.trial, self.share);
        let stands_out = match trial.share {
            0.0 => {
                share >= SOME
                    || (self.are_names && share > 0.0)
                    || (self.is_telling && share >= FAINT)
            }
            own => share >= SOME && (share >= 2.0 * own || (share > own && self.saves_loops())),
        };
        let differ_in_kind = trial.kinds[trial.ends[0]] != trial.kinds[trial.ends[1]];
        let is_sure = trial.kinds[self.pair[0]] == Kind::Word
            || ((self.is_telling || differ_in_kind) && self.loops == 0.0 && share >= AMPLE);
        stands_out.then(|| proof_if(is_sure))
    }
}
