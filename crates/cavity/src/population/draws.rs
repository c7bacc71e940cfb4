//! The random choices of one sweep: each node's degree, count and neighbours.
//!
//! At low noise the error is ruled by the rare node that nothing informs. That takes a low degree, no
//! example and uninformed neighbours all at once. So half of the nodes follow the true law, the other
//! half tilt every choice that way, and weights undo the tilt. Within each half the choices come from a
//! shifted lattice, with the members ranked by how little they know, so that they are stratified.

use super::by_degree::{ByDegree, Examples};
use super::lattice::{Lattice, Point};
use crate::examples::Counts;
use crate::law::{Tilted, mixture_weight};
use crate::tasks::deal;
use rand::Rng;

/// The tilted law multiplies the probability of degree d by this to the power d.
const DEGREE_TILT: f64 = 0.3;
/// A node with more neighbours than this is never rare for their sake, so its picks are not tilted.
const MOST_TILTED_PICKS: u32 = 4;

/// One node of a sweep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draw {
    pub degree: u32,
    pub count: u32,
    pub weight: f64,
    first_pick: usize,
}

/// What a sweep is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Nodes reached by an edge, with their other d − 1 neighbours.
    Update,
    /// The same, with a last pick that stands for the neighbour at the end of that edge.
    UpdateWithReverse,
    /// Nodes chosen by the measure among those with an edge, with all d neighbours.
    Measure,
}

#[derive(Default)]
pub(super) struct Draws {
    pub nodes: Vec<Draw>,
    picks: Vec<u32>,
    /// The examples of the tasks after the target: their sum by node, and by node and task.
    totals: Vec<u32>,
    others: Vec<u32>,
}

impl Draws {
    /// The counts of the tasks after the target at node `index`.
    #[inline(always)]
    pub fn others(&self, index: usize) -> &[u32] {
        match self.totals.len() {
            0 => &[],
            nodes => {
                let tasks = self.others.len() / nodes;
                &self.others[index * tasks..][..tasks]
            }
        }
    }

    /// The members that are the first `count` neighbours of `node`.
    #[inline(always)]
    pub fn picks(&self, node: &Draw, count: u32) -> &[u32] {
        &self.picks[node.first_pick..][..count as usize]
    }
}

/// The law p(d) d^`bias`, tilted toward low degrees.
fn tilted_degrees(law: &[(usize, f64)], bias: i32) -> Tilted {
    let outcome = |&(d, p): &(usize, f64)| {
        let tilt = DEGREE_TILT.powi((d - law[0].0) as i32);
        (d as u32, p * (d as f64).powi(bias), tilt)
    };
    Tilted::new(&law.iter().map(outcome).collect::<Vec<_>>())
}

pub(super) struct Sampler<'a> {
    size: usize,
    lattice: Lattice,
    degrees: Tilted,
    neighbour_degrees: Tilted,
    counts: Tilted,
    /// The law of each class, if counts follow the degree.
    by_degree: Option<(&'a ByDegree, Vec<Tilted>)>,
    /// The law of the other tasks' examples together, and their shares, if there are any.
    others: Option<(Tilted, Vec<f64>)>,
    members: Tilted,
    ranking: Vec<u64>,
    ranked: Vec<(u32, f64, f64)>,
}

impl<'a> Sampler<'a> {
    /// `law` holds the degrees above 0. `size` is a power of two. `shares` are those of the tasks
    /// after the target.
    pub fn new(size: usize, law: &[(usize, f64)], examples: &'a Examples, shares: &[f64]) -> Self {
        let (counts, by_degree) = (&examples.usual, examples.by_degree.as_ref());
        let tilted = |all: &ByDegree| {
            all.classes
                .classes
                .iter()
                .map(|one| one.counts.tilted())
                .collect()
        };
        let others = (counts.others > 0.0)
            .then(|| (Counts::poisson(counts.others).tilted(), shares.to_vec()));
        let ranked: Vec<_> = (0..size as u32).map(|member| (member, 1.0, 1.0)).collect();
        Self {
            size,
            lattice: Lattice::new(size / 2),
            degrees: tilted_degrees(by_degree.map_or(law, |all| &all.measured), 0),
            by_degree: by_degree.map(|all| (all, tilted(all))),
            neighbour_degrees: tilted_degrees(law, 1),
            counts: counts.tilted(),
            others,
            members: Tilted::new(&ranked),
            ranking: Vec::with_capacity(size),
            ranked,
        }
    }

    /// Takes in a new generation. A member's score is the error that it would leave at a node.
    pub fn rank(&mut self, generation: &Draws, scores: &[f32]) {
        // Positive floats sort as their bits do.
        let key = |(member, &score): (u64, &f32)| {
            let score = if score.is_finite() { score } else { 1.0 };
            u64::from(score.max(1e-30).to_bits()) << 32 | member
        };
        self.ranking.clear();
        self.ranking.extend((0..).zip(scores).map(key));
        self.ranking.sort_unstable();
        for (entry, &key) in self.ranked.iter_mut().zip(&self.ranking) {
            let (member, score) = (key as u32, f32::from_bits((key >> 32) as u32));
            let weight = generation.nodes[member as usize].weight;
            // The root, because a member is only one of a node's several neighbours.
            *entry = (member, weight, score.sqrt().into());
        }
        self.members.set(&self.ranked);
    }

    pub fn draw(&self, purpose: Purpose, draws: &mut Draws, rng: &mut dyn Rng) {
        draws.nodes.clear();
        draws.picks.clear();
        draws.totals.clear();
        draws.others.clear();
        for tilted in [false, true] {
            let mut point = self.lattice.shifted(rng);
            for _ in 0..self.size / 2 {
                let node = self.node(purpose, tilted, &mut point, draws);
                draws.nodes.push(node);
                point.advance();
            }
        }
        if let Some((_, shares)) = &self.others {
            for &total in &draws.totals {
                draws.others.extend(deal(total, shares, rng));
            }
        }
    }

    #[inline(always)]
    fn node(
        &self,
        purpose: Purpose,
        tilted: bool,
        point: &mut Point,
        Draws { picks, totals, .. }: &mut Draws,
    ) -> Draw {
        let measuring = purpose == Purpose::Measure;
        let degrees = if measuring {
            &self.degrees
        } else {
            &self.neighbour_degrees
        };
        let uniform = if degrees.is_constant() {
            1
        } else {
            point.coordinate()
        };
        // `product` is the tilted probability of all choices over their true one.
        let (degree, mut product) = degrees.at(tilted, uniform);
        let mut count = 0;
        if !measuring {
            let law = (self.by_degree.as_ref())
                .map_or(&self.counts, |(all, laws)| &laws[all.place(degree)]);
            let ratio;
            (count, ratio) = law.at(tilted, point.coordinate());
            product *= ratio;
        }
        if let Some((law, _)) = &self.others {
            let (total, ratio) = law.at(tilted, point.coordinate());
            totals.push(total);
            product *= ratio;
        }
        let first_pick = picks.len();
        let neighbours = degree - u32::from(purpose == Purpose::Update);
        let may_tilt = neighbours <= MOST_TILTED_PICKS;
        for _ in 0..neighbours {
            let (member, ratio) = self.members.at(may_tilt && tilted, point.coordinate());
            picks.push(member);
            product *= if may_tilt { ratio } else { 1.0 };
        }
        Draw {
            degree,
            count,
            weight: mixture_weight(product),
            first_pick,
        }
    }
}
