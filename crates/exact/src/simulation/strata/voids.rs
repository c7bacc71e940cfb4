//! Voids: neighbourhoods without any example.
//!
//! At low noise, examples pin a smooth function down almost exactly. The error then comes from the
//! rare places where several nodes side by side have none, up to a whole component. A void is worst
//! where few edges join it to the rest, as at the end of a branch, so those are looked for most.

use crate::simulation::inputs::Inputs;
use gpcurves_graphs::Graph;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::RangeInclusive;

/// Each size of void is about e² times rarer than the one before.
const LN_STEP: f64 = 2.0;

/// The sizes of void to look for on components with these numbers of open nodes, rising. None is
/// above `largest`, and each is as likely as `chances` allows.
pub(super) fn sizes(
    inputs: &Inputs,
    components: &[usize],
    largest: usize,
    chances: RangeInclusive<f64>,
) -> Vec<usize> {
    let step = (LN_STEP / inputs.own.empty.ln().abs())
        .round()
        .clamp(1.0, inputs.nodes as f64) as usize;
    let largest = largest.min(components.iter().copied().max().unwrap_or(0));
    // Past what can be empty at the mean rate, only nodes of low rates can, and a few sizes serve.
    let next = |&size: &usize| match inputs.all_empty(size + step) >= *chances.start() {
        true => Some(size + step),
        false => Some(size + step.max(size / 2)),
    };
    let all = std::iter::successors(Some(1), next).take_while(|&size| size <= largest);
    let [least, greatest] = inputs.extreme_rates();
    let possible = all.take_while(|&size| inputs.all_empty_at(size, least) >= *chances.start());
    possible
        .filter(|&size| inputs.all_empty_at(size, greatest) <= *chances.end())
        .collect()
}

/// Voids of one size and about one probability, with equally many edges to the rest.
struct Kind {
    size: usize,
    boundary: usize,
    voids: Vec<Vec<u32>>,
    /// The mean number of them in a data set.
    expected: f64,
}

/// Voids of these `sizes` on components with these open nodes, each with its share of the effort.
///
/// The rarest kinds are taken first, until a data set expects as many voids as `chances` allows.
/// So a size that is common
/// in the bulk is still listed at the few places where it is worst. Each size gets the same effort. Half
/// of that is spread evenly, and half goes to the kind with the r-th smallest boundary as 1/r².
pub(super) fn list(
    graph: &Graph,
    inputs: &Inputs,
    components: &[Vec<u32>],
    sizes: &[usize],
    chances: RangeInclusive<f64>,
) -> Vec<(Vec<u32>, f64)> {
    let (mut search, mut found) = (Search::new(graph, inputs), BTreeMap::<_, Vec<_>>::new());
    for &size in sizes {
        // Large voids overlap, so a few centres serve.
        let large = components.iter().filter(|open| open.len() >= size);
        for &centre in large.flat_map(|open| open.iter().step_by((size / 2).max(1))) {
            if let Some((nodes, boundary)) = search.grow(centre, size) {
                let chance = inputs.are_empty(&nodes);
                if chance >= *chances.start() {
                    let rarity = (-chance.ln() / LN_STEP) as u32;
                    found
                        .entry((size, boundary, rarity))
                        .or_default()
                        .push(nodes);
                }
            }
        }
    }
    let kind = |((size, boundary, _), mut voids): ((usize, usize, u32), Vec<Vec<u32>>)| {
        voids.iter_mut().for_each(|nodes| nodes.sort_unstable());
        voids.sort_unstable();
        voids.dedup();
        let expected = voids.iter().map(|nodes| inputs.are_empty(nodes)).sum();
        Kind {
            size,
            boundary,
            voids,
            expected,
        }
    };
    let (mut kinds, mut expected) = (Vec::from_iter(found.into_iter().map(kind)), 0.0);
    kinds.sort_by(|a, b| a.expected.total_cmp(&b.expected));
    kinds.retain(|kind| {
        expected += kind.expected;
        expected <= *chances.end()
    });
    kinds.sort_by_key(|kind| (kind.size, kind.boundary));
    let (mut listed, effort) = (Vec::new(), |rank: usize| (rank as f64).powi(-2));
    for kinds in kinds.chunk_by_mut(|a, b| a.size == b.size) {
        let count: usize = kinds.iter().map(|kind| kind.voids.len()).sum();
        let total: f64 = (1..=kinds.len()).map(effort).sum();
        for (rank, kind) in (1..).zip(kinds) {
            let share = 0.5 / count as f64 + 0.5 * effort(rank) / total / kind.voids.len() as f64;
            listed.extend(kind.voids.drain(..).map(|nodes| (nodes, share)));
        }
    }
    listed
}

/// Grows a void from its centre, always by the neighbour of lowest degree, and by the nearest of those.
struct Search<'a> {
    graph: &'a Graph,
    inputs: &'a Inputs,
    /// Each node's neighbours by rising degree, once they are needed.
    neighbours: Vec<Vec<u32>>,
    is_reached: Vec<bool>,
    reached: Vec<u32>,
    /// The degree and the place in `reached` of each node that could come next.
    frontier: BinaryHeap<Reverse<(usize, usize)>>,
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, inputs: &'a Inputs) -> Self {
        Self {
            graph,
            inputs,
            neighbours: Vec::new(),
            is_reached: vec![false; graph.node_count()],
            reached: Vec::new(),
            frontier: BinaryHeap::new(),
        }
    }

    /// `size` open nodes, if so many can be reached, and their edges to the rest if they form a tree.
    fn grow(&mut self, centre: u32, size: usize) -> Option<(Vec<u32>, usize)> {
        let graph = self.graph;
        (self.reached.drain(..)).for_each(|node| self.is_reached[node as usize] = false);
        self.is_reached[centre as usize] = true;
        self.reached.push(centre);
        self.frontier.clear();
        let (mut node, mut boundary, mut found) =
            (centre, graph.degree(centre as usize), vec![centre]);
        while found.len() < size {
            self.neighbours.resize(graph.node_count(), Vec::new());
            let neighbours = &mut self.neighbours[node as usize];
            if neighbours.is_empty() {
                neighbours.extend(graph.neighbours(node as usize));
                neighbours.sort_by_key(|&other| graph.degree(other as usize));
            }
            for &other in neighbours.iter().take(size) {
                if !std::mem::replace(&mut self.is_reached[other as usize], true) {
                    self.frontier
                        .push(Reverse((graph.degree(other as usize), self.reached.len())));
                    self.reached.push(other);
                }
            }
            let Reverse((degree, place)) = self.frontier.pop()?;
            (node, boundary) = (self.reached[place], boundary + degree - 2);
            found.extend(self.inputs.is_open(node).then_some(node));
        }
        Some((found, boundary))
    }
}
