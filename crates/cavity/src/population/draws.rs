//! The random choices of one sweep: each node's degree, count and neighbours.
//!
//! Half of the nodes follow the true law. The other half lean toward low degrees, rare counts and
//! neighbours that know little, and weights undo the lean. Within each half the choices come from a
//! shifted lattice, with the members ranked by how little they know, so that they are stratified.

use super::lattice::Lattice;
use crate::law::{Tilted, mixture_weight};
use rand::Rng;

/// The tilted law multiplies the probability of degree d by this to the power d.
const DEGREE_LEAN: f64 = 0.3;
/// A node with more neighbours than this is never rare for their sake, so its picks do not lean.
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
    /// Nodes chosen evenly among those with an edge, with all d neighbours.
    Measure,
}

#[derive(Default)]
pub(super) struct Draws {
    pub nodes: Vec<Draw>,
    picks: Vec<u32>,
}

impl Draws {
    /// The members that are the first `count` neighbours of `node`.
    #[inline(always)]
    pub fn picks(&self, node: &Draw, count: u32) -> &[u32] {
        &self.picks[node.first_pick..][..count as usize]
    }
}

pub(super) struct Sampler {
    size: usize,
    lattice: Lattice,
    degrees: Tilted,
    neighbour_degrees: Tilted,
    counts: Tilted,
    members: Tilted,
    ranking: Vec<u64>,
    ranked: Vec<(u32, f64, f64)>,
}

impl Sampler {
    /// `law` holds the degrees above 0. `size` is a power of two.
    pub fn new(size: usize, law: &[(usize, f64)], counts: Tilted) -> Self {
        let degrees = |bias: i32| {
            let outcome = |&(d, p): &(usize, f64)| {
                (
                    d as u32,
                    p * (d as f64).powi(bias),
                    DEGREE_LEAN.powi((d - law[0].0) as i32),
                )
            };
            Tilted::new(&law.iter().map(outcome).collect::<Vec<_>>())
        };
        let ranked: Vec<_> = (0..size as u32).map(|member| (member, 1.0, 1.0)).collect();
        Self {
            size,
            lattice: Lattice::new(size / 2),
            degrees: degrees(0),
            neighbour_degrees: degrees(1),
            counts,
            members: Tilted::new(&ranked),
            ranking: Vec::with_capacity(size),
            ranked,
        }
    }

    /// Takes in a new generation. A member's score is the error that it would leave at a node, and
    /// tilted picks favour it by the square root of that, as each is one of several neighbours.
    pub fn rank(&mut self, generation: &Draws, scores: &[f32]) {
        let key = |(member, score): (u64, &f32)| {
            u64::from(
                if score.is_finite() {
                    score.max(1e-30)
                } else {
                    1.0
                }
                .to_bits(),
            ) << 32
                | member
        };
        self.ranking.clear();
        self.ranking.extend((0..).zip(scores).map(key));
        self.ranking.sort_unstable();
        for (entry, &key) in self.ranked.iter_mut().zip(&self.ranking) {
            let (member, score) = (key as u32, f32::from_bits((key >> 32) as u32));
            *entry = (
                member,
                generation.nodes[member as usize].weight,
                score.sqrt().into(),
            );
        }
        self.members.set(&self.ranked);
    }

    pub fn draw(&self, purpose: Purpose, draws: &mut Draws, rng: &mut dyn Rng) {
        draws.nodes.clear();
        draws.picks.clear();
        let measuring = purpose == Purpose::Measure;
        let degrees = if measuring {
            &self.degrees
        } else {
            &self.neighbour_degrees
        };
        for tilted in [false, true] {
            let mut point = self.lattice.shifted(rng);
            for _ in 0..self.size / 2 {
                let uniform = if degrees.is_constant() {
                    1
                } else {
                    point.coordinate()
                };
                let (degree, mut ratio) = degrees.at(tilted, uniform);
                let mut count = 0;
                if !measuring {
                    let drawn = self.counts.at(tilted, point.coordinate());
                    count = drawn.0;
                    ratio *= drawn.1;
                }
                let first_pick = draws.picks.len();
                let picks = degree - u32::from(purpose == Purpose::Update);
                let leaning = picks <= MOST_TILTED_PICKS;
                for _ in 0..picks {
                    let (member, factor) = self.members.at(tilted && leaning, point.coordinate());
                    draws.picks.push(member);
                    ratio *= if leaning { factor } else { 1.0 };
                }
                draws.nodes.push(Draw {
                    degree,
                    count,
                    weight: mixture_weight(ratio),
                    first_pick,
                });
                point.advance();
            }
        }
    }
}
