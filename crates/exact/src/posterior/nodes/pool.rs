//! The candidates for a label in one part of a graph, and the gain that each would bring.

use crate::ExactError;
use crate::posterior::instance::gather;
use crate::posterior::kernel::{Lanes, SparsePrior};
use crate::posterior::solve::{Factor, residual_function};
use crate::posterior::{Variances, WIDTH, in_flight};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rand::Rng;
use rayon::prelude::*;
use std::cmp::Ordering;

/// Random vectors behind the estimated gains: one for each bit of a `u64`.
const PROBES: usize = 64;
/// Candidates whose gain is computed exactly in each step.
const SHORTLIST: usize = 2 * WIDTH;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub node: usize,
    /// The node's place in its pool.
    pub place: usize,
    /// The fall in the summed variance.
    pub gain: f64,
}

impl Candidate {
    /// Orders by gain, and prefers the earlier node in a tie.
    pub fn rank(&self, other: &Self) -> Ordering {
        self.gain
            .total_cmp(&other.gain)
            .then(other.node.cmp(&self.node))
    }
}

/// A component with its whole posterior covariance.
pub(super) struct DensePool<'a> {
    nodes: &'a [u32],
    /// Whether each node may still be chosen.
    open: Vec<bool>,
    posterior: Mat<f64>,
    noise: f64,
    pub best: Option<Candidate>,
}

impl<'a> DensePool<'a> {
    pub fn new(
        nodes: &'a [u32],
        prior: &Mat<f64>,
        counts: &[u32],
        open: &[bool],
        noise: f64,
    ) -> Result<Self, ExactError> {
        let posterior = Factor::new(prior, &gather(counts, nodes), noise)?.posterior(prior.clone());
        let mut pool = Self {
            nodes,
            open: gather(open, nodes),
            posterior,
            noise,
            best: None,
        };
        pool.find_best();
        Ok(pool)
    }

    fn find_best(&mut self) {
        let candidate = |place: usize| {
            let column = self.posterior.col(place);
            let gain = column.squared_norm_l2() / (column[place].max(0.0) + self.noise);
            Candidate {
                node: self.nodes[place] as usize,
                place,
                gain,
            }
        };
        let open = (0..self.nodes.len()).filter(|&place| self.open[place]);
        self.best = open.map(candidate).max_by(Candidate::rank);
    }

    pub fn label(&mut self, place: usize) {
        let column = self.posterior.subcols(place, 1).to_owned();
        let factor = -1.0 / (column[(place, 0)].max(0.0) + self.noise);
        matmul(
            &mut self.posterior,
            Accum::Add,
            &column,
            column.transpose(),
            factor,
            Par::Seq,
        );
        self.open[place] = false;
        self.find_best();
    }
}

/// Large components, where (Σ²)_jj is estimated as the mean of (Σ z)_j² over random signs z.
pub(super) struct IterativePool<'a> {
    nodes: &'a [u32],
    prior: &'a SparsePrior,
    counts: Lanes<WIDTH>,
    /// Whether each node may still be chosen.
    open: Vec<bool>,
    noise: f64,
    /// Estimates of Σ_jj, and their standard errors.
    variances: Vec<f64>,
    std_errors: Vec<f64>,
    signs: Vec<u64>,
    /// Σ z.
    responses: Vec<[f32; PROBES]>,
    /// Each exact gain found so far. Gains mostly fall, so it caps a later estimate.
    caps: Vec<f64>,
    /// The winner of the current shortlist, and its column of Σ.
    winner: Option<(Candidate, Vec<f64>)>,
}

fn sign(bits: u64, probe: usize) -> f64 {
    (bits >> probe & 1) as f64 * 2.0 - 1.0
}

impl<'a> IterativePool<'a> {
    pub fn new(
        nodes: &'a [u32],
        prior: &'a SparsePrior,
        (counts, open): (&[u32], &[bool]),
        start: &Variances,
        noise: f64,
        rng: &mut dyn Rng,
    ) -> Result<Self, ExactError> {
        if !start.converged {
            return Err(ExactError::not_converged());
        }
        let mut pool = Self {
            nodes,
            prior,
            counts: Lanes::from_fn(nodes.len(), |i, _| counts[nodes[i] as usize].into()),
            open: gather(open, nodes),
            noise,
            variances: gather(&start.posterior, nodes),
            std_errors: gather(&start.posterior_std_error, nodes),
            signs: nodes.iter().map(|_| rng.next_u64()).collect(),
            responses: Vec::new(),
            caps: vec![f64::INFINITY; nodes.len()],
            winner: None,
        };
        let mut responses = vec![[0.0; PROBES]; nodes.len()];
        let probes = |i: usize, probe| sign(pool.signs[i], probe);
        pool.times_posterior(PROBES, &probes, &mut |first, block| {
            for (response, row) in responses.iter_mut().zip(block.iter()) {
                response[first..first + WIDTH].copy_from_slice(&row.map(|value| value as f32));
            }
        })?;
        pool.responses = responses;
        Ok(pool)
    }

    /// Hands over Σ x for `count` vectors, in blocks and in order. Σ x is the error left when the
    /// function C x is observed without noise.
    fn times_posterior(
        &self,
        count: usize,
        x: &(dyn Fn(usize, usize) -> f64 + Sync),
        take: &mut dyn FnMut(usize, &Lanes<WIDTH>),
    ) -> Result<(), ExactError> {
        let solve = |&first: &usize| {
            let mut f = Lanes::from_fn(self.nodes.len(), |i, lane| x(i, first + lane));
            self.prior.multiply(&mut f);
            (
                first,
                residual_function(self.prior, &self.counts, self.noise, &f, &f, 1e-9),
            )
        };
        let firsts: Vec<usize> = (0..count).step_by(WIDTH).collect();
        for firsts in firsts.chunks(in_flight(self.nodes.len())) {
            for (first, solution) in firsts.par_iter().map(solve).collect::<Vec<_>>() {
                if !solution.converged {
                    return Err(ExactError::not_converged());
                }
                take(first, &solution.error);
            }
        }
        Ok(())
    }

    /// The unlabelled nodes with the largest estimated gains.
    fn shortlist(&self) -> Vec<Candidate> {
        let estimate = |place: usize| {
            let squares: f64 = self.responses[place]
                .iter()
                .map(|&r| f64::from(r).powi(2))
                .sum();
            let variance = self.variances[place].max(self.std_errors[place]);
            let gain = (squares / PROBES as f64 / (variance + self.noise)).min(self.caps[place]);
            Candidate {
                node: self.nodes[place] as usize,
                place,
                gain,
            }
        };
        let open = (0..self.nodes.len()).filter(|&place| self.open[place]);
        let mut list: Vec<Candidate> = open.map(estimate).collect();
        if list.len() > SHORTLIST {
            list.select_nth_unstable_by(SHORTLIST, |a, b| b.rank(a));
            list.truncate(SHORTLIST);
        }
        list
    }

    /// The best candidate of a shortlist, with its exact gain.
    pub fn best(&mut self) -> Result<Option<Candidate>, ExactError> {
        if self.winner.is_none() {
            let mut list = self.shortlist();
            let places: Vec<usize> = list.iter().map(|candidate| candidate.place).collect();
            let unit = |i, k: usize| f64::from(places.get(k) == Some(&i));
            let mut winner: Option<(Candidate, Vec<f64>)> = None;
            self.times_posterior(list.len(), &unit, &mut |first, block| {
                let squares = block.dot(block);
                for (lane, candidate) in list[first..].iter_mut().take(WIDTH).enumerate() {
                    let variance = block[candidate.place][lane].max(0.0);
                    candidate.gain = squares[lane] / (variance + self.noise);
                    if winner
                        .as_ref()
                        .is_none_or(|best| candidate.rank(&best.0).is_gt())
                    {
                        winner = Some((*candidate, block.iter().map(|row| row[lane]).collect()));
                    }
                }
            })?;
            list.iter()
                .for_each(|candidate| self.caps[candidate.place] = candidate.gain);
            self.winner = winner;
        }
        Ok(self.winner.as_ref().map(|winner| winner.0))
    }

    /// Labels the node that [`best`](Self::best) gave: Σ ← Σ − s sᵀ/(s_j + σ²) for its column s.
    pub fn label(&mut self) {
        let Some((Candidate { place, .. }, column)) = self.winner.take() else {
            return;
        };
        let pivot = column[place].max(0.0) + self.noise;
        let mut overlaps = [0.0; PROBES];
        for (s, &bits) in column.iter().zip(&self.signs) {
            overlaps
                .iter_mut()
                .enumerate()
                .for_each(|(probe, sum)| *sum += s * sign(bits, probe));
        }
        for (i, s) in column.iter().enumerate() {
            self.variances[i] -= s * s / pivot;
            let responses = self.responses[i].iter_mut().zip(overlaps);
            responses.for_each(|(response, overlap)| *response -= (s * overlap / pivot) as f32);
        }
        self.counts[place] = [1.0; WIDTH];
        self.open[place] = false;
    }
}
