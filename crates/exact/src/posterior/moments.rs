//! The kernel among some nodes, from the Chebyshev recurrence of their unit vectors.
//!
//! The *moments* are the blocks of T_k(X) among those nodes. Every kernel with a series in X is a
//! weighted sum of them, so one recurrence serves a whole search. They are symmetric, and are held
//! as *strips* of columns from the diagonal down.

use super::domain::lock;
use super::kernel::{BLOCK, Basis, Lanes, Operator, Recurrence, Series, Variable, mirror};
use super::workers::Workers;
use faer::Mat;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const STAGE: &str = "covariances among the labels";

type Rows = Vec<[f64; BLOCK]>;

/// Some of an operator's nodes.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub places: &'a [usize],
    /// The number of all its nodes.
    pub nodes: usize,
    pub workers: Workers,
}

impl Places<'_> {
    fn strips(self) -> usize {
        self.places.len().div_ceil(BLOCK)
    }

    fn start(self, strip: usize) -> Recurrence<BLOCK> {
        Recurrence::new(self.nodes, self.places[strip * BLOCK..].iter().copied())
    }

    fn rows(self, strip: usize, recurrence: &Recurrence<BLOCK>) -> Rows {
        let now = &recurrence.now[..];
        self.places[strip * BLOCK..]
            .iter()
            .map(|&place| now[place])
            .collect()
    }

    fn zeros(self, strip: usize) -> Rows {
        vec![[0.0; BLOCK]; self.places.len() - strip * BLOCK]
    }

    /// `count` symmetric matrices, from a function that gives one strip of each.
    /// Beyond the first `wanted` rows and columns they may be left at 0.
    fn assemble(
        self,
        (count, wanted): (usize, usize),
        strips: impl Fn(usize) -> Vec<Rows> + Sync,
    ) -> Vec<Mat<f64>> {
        let size = self.places.len();
        let mut blocks = vec![Mat::zeros(size, size); count];
        let store = |strip: usize, found: Vec<Rows>| {
            for (block, rows) in blocks.iter_mut().zip(found) {
                for (j, lane) in (strip * BLOCK..size).zip(0..BLOCK) {
                    let entries = block.col_as_slice_mut(j)[strip * BLOCK..].iter_mut();
                    entries
                        .zip(&rows)
                        .for_each(|(entry, row)| *entry = row[lane]);
                }
            }
        };
        self.workers.in_order(
            (STAGE, wanted.div_ceil(BLOCK)),
            Operator::block_bytes(self.nodes),
            strips,
            store,
        );
        blocks.iter_mut().for_each(mirror);
        blocks
    }

    /// The block of each series, apart from its null space, from one recurrence that is not kept.
    pub fn blocks(self, variable: Variable, series: &[&Series]) -> Vec<Mat<f64>> {
        self.borders(self.places.len(), variable, series)
    }

    /// The same, given the `leading` blocks among the first places.
    pub fn extended(
        self,
        leading: &[Mat<f64>],
        variable: Variable,
        series: &[&Series],
    ) -> Vec<Mat<f64>> {
        let known = leading.first().map_or(0, Mat::nrows);
        let places = &Vec::from_iter(self.places.iter().rev().copied());
        let reversed = Places { places, ..self }.borders(places.len() - known, variable, series);
        let whole = |(reversed, leading): (Mat<f64>, &Mat<f64>)| {
            let mut block = reversed.as_ref().reverse_rows_and_cols().to_owned();
            block.get_mut(..known, ..known).copy_from(leading);
            block
        };
        reversed.into_iter().zip(leading).map(whole).collect()
    }

    /// The first `wanted` rows and columns of those blocks.
    fn borders(self, wanted: usize, variable: Variable, series: &[&Series]) -> Vec<Mat<f64>> {
        let degree = series
            .iter()
            .map(|series| series.degree())
            .max()
            .unwrap_or(0);
        self.assemble((series.len(), wanted), |strip| {
            let (mut recurrence, mut solved) = (self.start(strip), Lanes::zeros(0));
            let mut sums = vec![self.zeros(strip); series.len()];
            for k in 0..=degree {
                if k > 0 {
                    recurrence.advance(variable, &mut solved);
                }
                let term = self.rows(strip, &recurrence);
                for (sum, series) in sums.iter_mut().zip(series) {
                    series
                        .coefficients
                        .get(k)
                        .into_iter()
                        .for_each(|&c| add(sum, c, &term));
                }
            }
            sums
        })
    }
}

fn add(sum: &mut Rows, factor: f64, term: &Rows) {
    let entries = sum.as_flattened_mut().iter_mut().zip(term.as_flattened());
    entries.for_each(|(sum, term)| *sum += factor * term);
}

/// The moments so far. Whether they are kept changes the time, and not one bit of a block.
pub(super) struct Moments {
    pub basis: Basis,
    /// No thread waits for another while it holds a strip's lock.
    strips: Vec<Mutex<Strip>>,
    /// The number of terms that every strip has.
    terms: AtomicUsize,
    /// The memory of one term, and that of the recurrences if they are kept.
    term_bytes: f64,
    recurrence_bytes: Option<f64>,
}

#[derive(Default)]
struct Strip {
    terms: Vec<Rows>,
    recurrence: Option<Recurrence<BLOCK>>,
}

impl Moments {
    /// It keeps the recurrences, so as to go on from where it stopped, if they fit in `spare_bytes`.
    pub fn new(basis: Basis, at: Places, spare_bytes: f64) -> Self {
        let bytes = (2 * 8 * BLOCK * at.strips()) as f64 * at.nodes as f64;
        Self {
            basis,
            strips: (0..at.strips()).map(|_| Mutex::default()).collect(),
            terms: AtomicUsize::new(0),
            term_bytes: (4 * BLOCK * BLOCK * at.strips() * (at.strips() + 1)) as f64,
            recurrence_bytes: (bytes <= spare_bytes).then_some(bytes),
        }
    }

    /// Its memory, once it has at least so many terms.
    pub fn bytes(&self, terms: usize) -> f64 {
        self.term_bytes * self.terms.load(SeqCst).max(terms) as f64
            + self.recurrence_bytes.unwrap_or(0.0)
    }

    /// The number of terms to compute for `series`, unless it has enough. If it must start again, it
    /// goes half as far again as is needed, so that it does so seldom.
    pub fn shortfall(&self, series: &Series) -> Option<usize> {
        let (known, needed) = (self.terms.load(SeqCst), series.coefficients.len());
        let restarts = known > 0 && self.recurrence_bytes.is_none();
        (known < needed).then_some(if restarts {
            needed + needed / 2
        } else {
            needed
        })
    }

    /// Computes the moments up to a number of `terms`.
    pub fn extend(&self, at: Places, variable: Variable, terms: usize) {
        let extend = |strip: usize| {
            let mut own = lock(&self.strips[strip]);
            if own.terms.len() >= terms {
                return;
            }
            let mut recurrence = own.recurrence.take().unwrap_or_else(|| at.start(strip));
            let mut solved = Lanes::zeros(0);
            while own.terms.len() < terms {
                match recurrence.degree < own.terms.len() {
                    true => recurrence.advance(variable, &mut solved),
                    false => own.terms.push(at.rows(strip, &recurrence)),
                }
            }
            own.recurrence = self.recurrence_bytes.map(|_| recurrence);
        };
        at.workers.in_order(
            (STAGE, at.strips()),
            Operator::block_bytes(at.nodes),
            extend,
            |_, ()| (),
        );
        self.terms.fetch_max(terms, SeqCst);
    }

    /// The block of a series that has no [`shortfall`](Self::shortfall), apart from its null space.
    pub fn block(&self, at: Places, series: &Series) -> Mat<f64> {
        let strip = |strip: usize| {
            let (own, mut sum) = (lock(&self.strips[strip]), at.zeros(strip));
            series
                .coefficients
                .iter()
                .zip(&own.terms)
                .for_each(|(&c, term)| add(&mut sum, c, term));
            vec![sum]
        };
        at.assemble((1, at.places.len()), strip).swap_remove(0)
    }
}
