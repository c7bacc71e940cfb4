//! Sweeps of belief propagation over a [`Schedule`], in place and on all threads.

#![expect(unsafe_code, reason = "threads update disjoint messages of one array")]

use super::schedule::Schedule;
use crate::examples::NoiseGroup;
use crate::update::{Batch, Both, Lanes, Layout, Levels, Marginal, Site, prefetch};
use rayon::prelude::*;
use std::cell::UnsafeCell;

/// The number of regions that one thread takes at a time.
const CHUNK: usize = 512;
const MAX_SWEEPS: usize = 1000;
/// A change below this that has stopped shrinking is rounding noise.
const ROUNDING: f64 = 1e-5;
/// A node with edges in other tasks' graphs alone can have a raw variance that is all rounding.
const NEGLIGIBLE: f64 = 1e-6;

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stop {
    /// At this relative change in one sweep, at every node.
    Each(f64),
    /// At this relative distance from the fixed point, on average over the nodes.
    Mean(f64),
}

/// One fixed-point problem.
pub(super) struct Pass<'a> {
    pub schedule: &'a Schedule,
    pub layout: &'a Layout,
    pub noises: &'a NoiseGroup,
    /// By node and task.
    pub site: &'a (dyn Fn(usize, usize) -> Site + Sync),
    /// The graph whose couplings the layout's first pencil uses: the student's (0) or teacher's (1).
    pub part: usize,
    pub wants_bethe: bool,
}

/// The fixed point, as far as it was reached.
#[derive(Default)]
pub(super) struct Solution {
    /// By node, and then by lane. Nodes of regions without edges are left at 0.
    pub marginals: Vec<Marginal>,
    /// If it was wanted, the Bethe formula for ln |det| of the whole graph's matrix: the sum over
    /// nodes of (1 − d/2) ln |det K|, and over messages of half of that for the block that sent them.
    pub bethe: Levels,
    pub sweeps: usize,
    pub converged: bool,
    /// The relative distance from the fixed point that is left.
    pub residual: f64,
}

impl Pass<'_> {
    pub fn solve(&self, stop: Stop) -> Solution {
        let (schedule, width) = (self.schedule, self.noises.width);
        let per_region = schedule.members * width;
        let store = Store::new(schedule.places(), self.layout.stride(width));
        let regions = || schedule.colours().iter().flatten();
        let mut marginals = vec![Marginal::default(); regions().count() * per_region];
        let mut previous = marginals.clone();
        let (mut sweeps, mut calm, mut least) = (0, 0, f64::INFINITY);
        let (mut bethe, mut last, mut residual) = (Levels::default(), f64::INFINITY, 0.0);
        let floor = match stop {
            Stop::Each(_) if !schedule.by_task.is_empty() => NEGLIGIBLE,
            _ => f64::MIN_POSITIVE,
        };
        while sweeps < MAX_SWEEPS && calm < 6 {
            gpcurves_model::context::check();
            let mut terms = Vec::new();
            std::mem::swap(&mut marginals, &mut previous);
            let mut rest = &mut marginals[..];
            for colour in schedule.colours() {
                let own;
                (own, rest) = rest.split_at_mut(colour.len() * per_region);
                let work = |(regions, out): (&[u32], &mut [Marginal])| {
                    Worker::new(self, &store, out).run(regions)
                };
                if colour.len() <= 4 * CHUNK {
                    terms.push(work((colour, own)));
                } else {
                    let chunks = colour
                        .par_chunks(CHUNK)
                        .zip(own.par_chunks_mut(CHUNK * per_region));
                    terms.par_extend(chunks.map(work));
                }
            }
            sweeps += 1;
            let (mut change, tolerance) = stop.change(&previous, &marginals, width, floor);
            // The marginals are only the target's, and may settle before the other tasks do.
            for (level, sum) in bethe.iter_mut().enumerate().filter(|_| self.wants_bethe) {
                let before = std::mem::replace(sum, terms.iter().map(|term| term[level]).sum());
                change += (*sum - before).abs() / schedule.nodes() as f64;
            }
            residual = stop.distance(change, std::mem::replace(&mut last, change));
            // Two quiet sweeps end the iteration, and so do six that make no progress in the noise.
            calm = match change {
                _ if !change.is_finite() => break,
                _ if residual <= tolerance => calm + 3,
                ..ROUNDING if change >= least => {
                    residual = change;
                    calm + 1
                }
                _ => 0,
            };
            least = least.min(change);
        }
        let mut by_node =
            vec![Marginal::default(); schedule.nodes().div_ceil(schedule.members) * per_region];
        for (&region, own) in regions().zip(marginals.chunks(per_region)) {
            by_node[region as usize * per_region..][..per_region].copy_from_slice(own);
        }
        by_node.truncate(schedule.nodes() * width);
        Solution {
            marginals: by_node,
            bethe,
            sweeps,
            converged: calm >= 6,
            residual: residual.min(1.0),
        }
    }
}

impl Stop {
    /// Enough for a choice that only tunes a run.
    pub const ROUGH: Self = Self::Mean(1e-2);

    /// What is compared with the bound, after a sweep's `change` and the one before it. The changes to
    /// come are a geometric series, doubled because its ratio creeps up as fast modes die out.
    fn distance(self, change: f64, before: f64) -> f64 {
        let ratio = (change / before).min(1.0 - 1.0 / MAX_SWEEPS as f64);
        match self {
            Self::Each(_) => change,
            Self::Mean(_) => change * (2.0 * ratio / (1.0 - ratio)).max(1.0),
        }
    }

    /// The largest relative change of any lane, and its bound. NaN counts as largest. Values below
    /// `floor` count as that.
    fn change(
        self,
        before: &[Marginal],
        after: &[Marginal],
        width: usize,
        floor: f64,
    ) -> (f64, f64) {
        let moved = |(a, b): (&Marginal, &Marginal)| {
            let change = (a.variance - b.variance).abs() + (a.error - b.error).abs();
            (change, b.variance.abs() + b.error.abs() + floor)
        };
        let pairs = || before.iter().zip(after).map(moved);
        let ratio = |(change, size): (f64, f64)| (change / size).abs();
        let (largest, tolerance) = match self {
            Self::Each(tolerance) => (pairs().map(ratio).max_by(f64::total_cmp), tolerance),
            Self::Mean(tolerance) => {
                let add = |a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1);
                let lanes =
                    (0..width).filter_map(|lane| pairs().skip(lane).step_by(width).reduce(add));
                (lanes.map(ratio).max_by(f64::total_cmp), tolerance)
            }
        };
        (largest.unwrap_or(0.0), tolerance)
    }
}

/// One message for each edge.
struct Store {
    cells: Vec<UnsafeCell<Lanes>>,
    stride: usize,
}

// SAFETY: a worker touches only the edges of its own regions. The workers that run together have
// different regions of one colour, and no edge joins two such regions: every `Schedule` asserts that.
unsafe impl Sync for Store {}

impl Store {
    fn new(places: usize, stride: usize) -> Self {
        let cells = (0..places * stride)
            .map(|_| UnsafeCell::new(Lanes::ZERO))
            .collect();
        Self { cells, stride }
    }

    /// The message at `place`, which is valid for as long as the store is.
    #[inline(always)]
    fn at(&self, place: u32) -> *mut [Lanes] {
        let cells = &self.cells[place as usize * self.stride..][..self.stride];
        std::ptr::slice_from_raw_parts_mut(UnsafeCell::raw_get(cells.as_ptr()), self.stride)
    }
}

/// One thread's batches, which fill up across regions.
struct Worker<'a> {
    pass: &'a Pass<'a>,
    store: &'a Store,
    sender: Batch<'a>,
    /// The place and coupling of each message in `sender`.
    outgoing: Vec<(u32, Both)>,
    reader: Batch<'a>,
    /// The factor in the Bethe formula of each node in `reader`.
    unread: Vec<f64>,
    bethe: Levels,
    marginals: std::slice::IterMut<'a, Marginal>,
    /// The sum of all messages to each member of the present region.
    totals: Vec<Lanes>,
    sites: Vec<Site>,
    /// The present node for each task after the target.
    others: Vec<Site>,
    /// S among the members of the present region.
    inner: Vec<f64>,
}

impl<'a> Worker<'a> {
    fn new(pass: &'a Pass<'a>, store: &'a Store, marginals: &'a mut [Marginal]) -> Self {
        let members = pass.schedule.members;
        let batch = || {
            let mut batch = Batch::new(pass.layout, pass.noises.width, pass.noises.ratios, members);
            if pass.wants_bethe {
                batch.keep_determinants();
            }
            batch
        };
        Self {
            pass,
            store,
            sender: batch(),
            outgoing: Vec::new(),
            reader: batch(),
            unread: Vec::new(),
            bethe: Levels::default(),
            marginals: marginals.iter_mut(),
            totals: vec![Lanes::ZERO; members * store.stride],
            sites: vec![Site::default(); members],
            others: vec![Site::default(); pass.layout.tasks() - 1],
            inner: vec![0.0; members * members],
        }
    }

    /// The message on an edge of one of this worker's regions.
    #[inline(always)]
    fn message(&self, place: u32) -> &[Lanes] {
        // SAFETY: no other worker touches the edge, and this one writes only under `&mut self`.
        unsafe { &*self.store.at(place) }
    }

    /// Updates `regions`, and gives their part of the Bethe formula.
    fn run(mut self, regions: &[u32]) -> Levels {
        let schedule = self.pass.schedule;
        for (index, &region) in regions.iter().enumerate() {
            if let Some(&later) = regions.get(index + 2) {
                for link in schedule.region_links(later as usize).iter().take(8) {
                    link.place
                        .into_iter()
                        .for_each(|place| prefetch(self.message(place)));
                }
            }
            let first = region as usize * schedule.members;
            self.gather(first);
            for focus in 0..schedule.members {
                self.enter(focus, None);
                let outside = schedule
                    .links(first + focus)
                    .iter()
                    .filter(|l| l.place.is_some());
                self.unread
                    .push(1.0 / schedule.members as f64 - 0.5 * outside.count() as f64);
                if self.unread.len() == self.reader.slots() {
                    self.finish_reading();
                }
                for link in schedule.links(first + focus) {
                    let Some(place) = link.place else { continue };
                    self.enter(focus, Some(place));
                    self.outgoing
                        .push((place, [link.coupling[self.pass.part], link.coupling[1]]));
                    if self.outgoing.len() == self.sender.slots() {
                        self.finish_sending();
                    }
                }
            }
        }
        self.finish_reading();
        self.finish_sending();
        self.bethe
    }

    /// Sums a region's incoming messages once, so that a hub costs no more per edge than a leaf.
    fn gather(&mut self, first: usize) {
        let (schedule, mut totals) = (self.pass.schedule, std::mem::take(&mut self.totals));
        self.inner.fill(0.0);
        for (member, total) in totals.chunks_mut(self.store.stride).enumerate() {
            let links = schedule.links(first + member);
            let places = links.iter().filter_map(|link| link.place);
            self.reader.total(total, places.map(|at| self.message(at)));
            self.sites[member] = if links.is_empty() {
                Site::default()
            } else {
                (self.pass.site)(first + member, 0)
            };
            for link in links.iter().filter(|link| link.place.is_none()) {
                self.inner[member * schedule.members + link.other as usize - first] =
                    link.coupling[self.pass.part];
            }
        }
        self.totals = totals;
        for (task, site) in (1..).zip(&mut self.others) {
            *site = (self.pass.site)(first, task);
        }
    }

    /// Queues the region, seen from member `focus`: to send along an edge, or else to be read.
    #[inline(always)]
    fn enter(&mut self, focus: usize, edge: Option<u32>) {
        let (batch, slot) = match edge {
            Some(_) => (&mut self.sender, self.outgoing.len()),
            None => (&mut self.reader, self.unread.len()),
        };
        // SAFETY: as in `message`. The edge is overwritten only after this borrow has ended.
        let mut reverse = edge.map(|place| unsafe { &*self.store.at(place) });
        let (members, stride) = (self.sites.len(), self.store.stride);
        let swapped = |k: usize| match k {
            0 => focus,
            _ if k == focus => 0,
            _ => k,
        };
        batch.set_others(slot, self.others.iter().copied());
        for k in 0..members {
            let total = &self.totals[swapped(k) * stride..][..stride];
            batch.set_site(slot, k, &self.sites[swapped(k)]);
            batch.receive(slot, k, std::iter::once(total), reverse.take());
            for l in 0..k {
                batch.set_link(slot, k, l, self.inner[swapped(k) * members + swapped(l)]);
            }
        }
    }

    fn finish_reading(&mut self) {
        if !self.unread.is_empty() {
            self.reader.read();
            let filled = self
                .reader
                .marginals()
                .take(self.unread.len() * self.pass.noises.width);
            filled
                .zip(&mut self.marginals)
                .for_each(|(marginal, out)| *out = marginal);
            for (slot, factor) in self.unread.drain(..).enumerate() {
                self.reader.add_ln_det(slot, factor, &mut self.bethe);
            }
        }
    }

    fn finish_sending(&mut self) {
        if !self.outgoing.is_empty() {
            self.sender.invert();
        }
        let (layout, by_task) = (self.pass.layout, &self.pass.schedule.by_task);
        for (slot, (place, coupling)) in self.outgoing.drain(..).enumerate() {
            // SAFETY: no other worker touches the edge, and this one holds no other borrow of it.
            let message = unsafe { &mut *self.store.at(place) };
            if by_task.is_empty() {
                self.sender.send(slot, coupling, message);
            } else {
                self.sender.send(slot, [1.0; 2], message);
                let couplings = &by_task[place as usize * layout.tasks()..];
                layout.couple(couplings, self.pass.noises.width, message);
            }
            self.sender.add_ln_det(slot, 0.5, &mut self.bethe);
        }
    }
}
