//! Propagation on a forest, where one pass up to the roots and one down give the fixed point.
//!
//! A small tree has too few nodes at each depth to fill the vector lanes, so each lane takes a data
//! set of its own.

use super::schedule::{Link, Schedule};
use super::sweep::Solution;
use crate::update::{Batch, LANES, Lanes, Layout, Levels, MAX_GROUP, Marginal, Site};

/// A slot of the batch holds one node in [`MAX_GROUP`] data sets.
const SLOTS: usize = LANES / MAX_GROUP;

/// [`LANES`] fixed-point problems on one forest, at one noise level.
pub(super) struct ForestPass<'a> {
    pub schedule: &'a Schedule,
    pub layout: &'a Layout,
    /// σ*²/σ².
    pub noise_ratio: f64,
    /// By node, task and slot. Its data run over the slot's data sets.
    pub site: &'a dyn Fn(usize, usize, usize) -> Site,
    pub wants_bethe: bool,
}

impl ForestPass<'_> {
    pub fn solve(&self) -> [Solution; LANES] {
        gpcurves_model::context::check();
        let (schedule, stride) = (self.schedule, self.layout.stride(MAX_GROUP));
        let mut batch = Batch::new(self.layout, MAX_GROUP, [self.noise_ratio; MAX_GROUP], 1);
        if self.wants_bethe {
            batch.keep_determinants();
        }
        let mut state = State {
            pass: self,
            batch,
            stride,
            messages: vec![Lanes::ZERO; schedule.places() * SLOTS * stride],
            totals: vec![Lanes::ZERO; SLOTS * stride],
            bethe: [Levels::default(); SLOTS],
        };
        let mut solutions = [(); LANES].map(|()| Solution {
            marginals: vec![Marginal::default(); schedule.nodes()],
            sweeps: 1,
            converged: true,
            ..Solution::default()
        });
        let order = parents_first(schedule);
        let is_up = |link: &Link, parent: Option<u32>| Some(link.other) == parent;
        for &(node, parent) in order.iter().rev() {
            if let Some(link) = schedule.links(node).iter().find(|link| is_up(link, parent)) {
                state.gather(node);
                state.send(link);
            }
        }
        for &(node, parent) in &order {
            state.gather(node);
            state.read(1.0 - 0.5 * schedule.links(node).len() as f64);
            for (solution, marginal) in solutions.iter_mut().zip(state.batch.marginals()) {
                solution.marginals[node] = marginal;
            }
            let down = schedule.links(node).iter().filter(|l| !is_up(l, parent));
            down.for_each(|link| state.send(link));
        }
        for (solution, &bethe) in solutions.iter_mut().zip(state.bethe.as_flattened()) {
            solution.bethe[0] = bethe;
        }
        solutions
    }
}

/// The nodes that have edges, each with its parent, in breadth-first order.
fn parents_first(schedule: &Schedule) -> Vec<(usize, Option<u32>)> {
    let (mut order, mut seen, mut done) = (Vec::new(), vec![false; schedule.nodes()], 0);
    for root in 0..schedule.nodes() {
        if !seen[root] && !schedule.links(root).is_empty() {
            order.push((root, None));
        }
        while let Some(&(node, parent)) = order.get(done) {
            assert!(!seen[node], "a forest has no loop");
            (seen[node], done) = (true, done + 1);
            let others = schedule.links(node).iter().map(|link| link.other);
            let children = others.filter(|&other| Some(other) != parent);
            order.extend(children.map(|child| (child as usize, Some(node as u32))));
        }
    }
    order
}

struct State<'a> {
    pass: &'a ForestPass<'a>,
    batch: Batch<'a>,
    stride: usize,
    /// By edge and slot: first nothing, then the message up, and then the message down.
    messages: Vec<Lanes>,
    /// By slot: the sum of the messages to the present node.
    totals: Vec<Lanes>,
    bethe: [Levels; SLOTS],
}

impl State<'_> {
    fn span(&self, link: &Link, slot: usize) -> std::ops::Range<usize> {
        let place = link.place.expect("a forest has no clusters") as usize;
        let start = (place * SLOTS + slot) * self.stride;
        start..start + self.stride
    }

    /// Makes `node` the present one.
    fn gather(&mut self, node: usize) {
        let (pass, mut totals) = (self.pass, std::mem::take(&mut self.totals));
        for (slot, total) in totals.chunks_mut(self.stride).enumerate() {
            let links = pass.schedule.links(node).iter();
            (self.batch).total(total, links.map(|l| &self.messages[self.span(l, slot)]));
            self.batch.set_site(slot, 0, &(pass.site)(node, 0, slot));
            let others = (1..pass.layout.tasks()).map(|task| (pass.site)(node, task, slot));
            self.batch.set_others(slot, others);
        }
        self.totals = totals;
    }

    /// Finds the present node's marginals. It has this `factor` in the Bethe formula.
    fn read(&mut self, factor: f64) {
        for (slot, total) in self.totals.chunks(self.stride).enumerate() {
            self.batch.receive(slot, 0, std::iter::once(total), None);
        }
        self.batch.read();
        for (slot, sums) in self.bethe.iter_mut().enumerate() {
            self.batch.add_ln_det(slot, factor, sums);
        }
    }

    /// Replaces what came along `link` by the present node's message.
    fn send(&mut self, link: &Link) {
        for (slot, total) in self.totals.chunks(self.stride).enumerate() {
            let reverse = &self.messages[self.span(link, slot)];
            (self.batch).receive(slot, 0, std::iter::once(total), Some(reverse));
        }
        self.batch.invert();
        for slot in 0..SLOTS {
            let span = self.span(link, slot);
            (self.batch).send(slot, link.coupling, &mut self.messages[span]);
            self.batch.add_ln_det(slot, 0.5, &mut self.bethe[slot]);
        }
    }
}
