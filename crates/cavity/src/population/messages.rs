//! A generation of messages, and the two things done with it: sending and reading.

use super::draws::{Draw, Draws};
use crate::equations::Equations;
use crate::examples::NoiseGroup;
use crate::update::{Batch, Both, LANES, Lanes, Levels, MAX_GROUP, Marginal, Site, prefetch};

/// How many nodes ahead the neighbours' messages are fetched.
const LOOKAHEAD: usize = 4;
/// Below this degree, a node's part of the block is looked up rather than computed.
const TABULATED_DEGREES: u32 = 64;

/// The messages of a population, with room for the next generation.
pub(super) struct Messages<'a> {
    equations: &'a Equations,
    batch: Batch<'a>,
    /// The batch that scores members, and the noise level that it looks at.
    probe: Option<(Batch<'a>, usize)>,
    pub scores: Vec<f32>,
    width: usize,
    stride: usize,
    conversion: f64,
    /// The data of one example of a task after the target.
    example: Levels,
    sites: Vec<Site>,
    current: Vec<Lanes>,
    next: Vec<Lanes>,
}

impl<'a> Messages<'a> {
    /// `size` messages that say nothing, under the student's and the teacher's κ.
    pub fn new(
        equations: &'a Equations,
        noises: &NoiseGroup,
        size: usize,
        [own, teachers]: Both,
    ) -> Self {
        let stride = equations.layout.stride(noises.width);
        let mut messages = Self {
            equations,
            batch: Batch::new(&equations.layout, noises.width, noises.ratios, 1),
            probe: None,
            scores: Vec::new(),
            width: noises.width,
            stride,
            conversion: (own / teachers).sqrt(),
            example: noises.data(1, own),
            sites: Vec::new(),
            current: vec![Lanes::ZERO; size * stride],
            next: vec![Lanes::ZERO; size * stride],
        };
        messages.sites = (0..TABULATED_DEGREES).map(|d| messages.site(d)).collect();
        messages
    }

    #[inline]
    fn site(&self, degree: u32) -> Site {
        self.sites
            .get(degree as usize)
            .copied()
            .unwrap_or_else(|| Site {
                conversion: self.conversion,
                ..self.equations.site([degree.into(); 2])
            })
    }

    /// Puts node `index` in a slot, with all but `skipped` of its neighbours.
    #[inline(always)]
    fn enter(&mut self, slot: usize, draws: &Draws, index: usize, skipped: u32, data: Levels) {
        let node = &draws.nodes[index];
        let site = Site {
            data,
            ..self.site(node.degree)
        };
        let message = |&member: &u32| &self.current[member as usize * self.stride..][..self.stride];
        if let Some(later) = draws.nodes.get(index + LOOKAHEAD) {
            let picks = draws.picks(later, later.degree - skipped);
            picks.iter().take(8).map(message).for_each(prefetch);
        }
        self.batch.set_site(slot, 0, &site);
        let other = |&count: &u32| Site {
            data: self.example.map(|one| one * f64::from(count)),
            ..site
        };
        self.batch
            .set_others(slot, draws.others(index).iter().map(other));
        let picks = draws.picks(node, node.degree - skipped);
        self.batch.receive(slot, 0, picks.iter().map(message), None);
    }

    /// Replaces every message by that of the drawn node with the same index.
    pub fn update(&mut self, draws: &Draws, data: impl Fn(usize, &Draw) -> Levels) {
        self.scores.clear();
        let slots = self.batch.slots();
        for (first, nodes) in (0..).step_by(slots).zip(draws.nodes.chunks(slots)) {
            for (slot, node) in nodes.iter().enumerate() {
                self.enter(slot, draws, first + slot, 1, data(first + slot, node));
            }
            prefetch(&self.next[first * self.stride..][..slots * self.stride]);
            self.batch.invert();
            for (slot, node) in nodes.iter().enumerate() {
                let scale = self.site(node.degree).scale;
                let message = &mut self.next[(first + slot) * self.stride..][..self.stride];
                self.batch.send(slot, scale, message);
                if let Some((probe, level)) = &mut self.probe {
                    let lane = (first + slot) % LANES;
                    probe.receive_level(lane, message, self.width, *level);
                    if lane == LANES - 1 {
                        probe.read();
                        self.scores
                            .extend(probe.marginals().map(|marginal| marginal.error as f32));
                    }
                }
            }
        }
        std::mem::swap(&mut self.current, &mut self.next);
    }

    /// The marginals of the drawn nodes, by node and then by lane.
    pub fn read(&mut self, draws: &Draws, marginals: &mut Vec<Marginal>) {
        marginals.clear();
        let slots = self.batch.slots();
        for first in (0..draws.nodes.len()).step_by(slots) {
            for slot in 0..slots {
                self.enter(slot, draws, first + slot, 0, Levels::default());
            }
            self.batch.read();
            marginals.extend(self.batch.marginals());
        }
    }

    /// From now on, scores each new member by the error that it leaves, at the least noise, at a
    /// node whose `degree` neighbours all send that member's message.
    pub fn keep_scores(&mut self, noises: &NoiseGroup, degree: u32) {
        let (level, mut site) = (noises.least_noisy(), self.site(degree));
        site.scale = site.scale.map(|scale| scale * f64::from(degree).sqrt());
        let ratios = [noises.ratios[level]; MAX_GROUP];
        let mut probe = Batch::new(&self.equations.layout, 1, ratios, 1);
        (0..LANES).for_each(|slot| probe.set_site(slot, 0, &site));
        self.probe = Some((probe, level));
    }
}
