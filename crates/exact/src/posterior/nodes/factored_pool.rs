//! The gain of every candidate at once, from the sparse factor.
//!
//! A gain needs (Σ²)_jj. Adding t to every node's precision turns Σ into Σ − t Σ² + O(t²), so one
//! more selected inversion gives that diagonal. Two solves then update it after each label.

use super::pool::Candidate;
use crate::ExactError;
use crate::posterior::Variances;
use crate::posterior::instance::gather;
use crate::posterior::kernel::{Lanes, Precision};
use crate::posterior::solve::SparsePosterior;

/// The labels that are kept as corrections of rank one, before the factor is made again.
const MOST_CORRECTIONS: usize = 32;
/// The gains are made afresh when the winner's is off by this many times their first error.
const DRIFT: f64 = 10.0;

pub(super) struct FactoredPool<'a> {
    nodes: &'a [u32],
    prior: &'a Precision,
    noise: f64,
    weights: Vec<f64>,
    /// Whether each node may still be chosen.
    open: Vec<bool>,
    /// The diagonals of Σ and of Σ².
    variances: Vec<f64>,
    squares: Vec<f64>,
    /// Σ is that of the factor, less u uᵀ for each correction u.
    factor: Option<SparsePosterior<'a>>,
    corrections: Vec<Vec<f64>>,
    /// The best candidate, and its column of Σ.
    winner: Option<(Candidate, Vec<f64>)>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl<'a> FactoredPool<'a> {
    pub fn new(
        nodes: &'a [u32],
        prior: &'a Precision,
        (counts, open): (&[u32], &[bool]),
        start: &Variances,
        noise: f64,
    ) -> Self {
        Self {
            nodes,
            prior,
            noise,
            weights: SparsePosterior::weights(&gather(counts, nodes), noise),
            open: gather(open, nodes),
            variances: gather(&start.posterior, nodes),
            squares: Vec::new(),
            factor: None,
            corrections: Vec::new(),
            winner: None,
        }
    }

    /// The relative error of a fresh (Σ²)_jj, with the step t that balances truncation and rounding.
    fn accuracy(&self) -> f64 {
        self.prior.factoring.markov.rounding.sqrt()
    }

    fn refresh(&mut self) -> Result<(), ExactError> {
        // No eigenvalue of Σ is above the largest squared scale.
        let norm = self
            .prior
            .scale
            .iter()
            .fold(0.0, |most, s| (s * s).max(most));
        let step = self.accuracy() / norm;
        self.factor = None;
        let nudged = self.weights.iter().map(|w| w + step).collect();
        let lowered = SparsePosterior::new(self.prior, nudged)?.variances();
        let factor = self
            .factor
            .insert(SparsePosterior::new(self.prior, self.weights.clone())?);
        if !std::mem::take(&mut self.corrections).is_empty() {
            self.variances = factor.variances();
        }
        let falls = self.variances.iter().zip(lowered);
        self.squares = falls
            .map(|(before, after)| (before - after) / step)
            .collect();
        Ok(())
    }

    /// Σ x.
    fn multiply(&self, x: &[f64]) -> Vec<f64> {
        let mut product = Lanes::<1>::from_fn(x.len(), |i, _| x[i]);
        self.factor
            .iter()
            .for_each(|factor| factor.multiply(&mut product));
        let mut product = product.as_flattened().to_vec();
        for u in &self.corrections {
            let overlap = dot(u, x);
            product
                .iter_mut()
                .zip(u)
                .for_each(|(entry, u)| *entry -= overlap * u);
        }
        product
    }

    /// The best candidate, with its exact gain.
    pub fn best(&mut self) -> Result<Option<Candidate>, ExactError> {
        let mut is_stale = self.factor.is_none() || self.corrections.len() >= MOST_CORRECTIONS;
        while self.winner.is_none() && self.open.contains(&true) {
            if is_stale {
                self.refresh()?;
            }
            let estimate = |place: usize| Candidate {
                node: self.nodes[place] as usize,
                place,
                gain: self.squares[place] / (self.variances[place].max(0.0) + self.noise),
            };
            let open = (0..self.nodes.len()).filter(|&place| self.open[place]);
            let Some(best) = open.map(estimate).max_by(Candidate::rank) else {
                break;
            };
            let mut unit = vec![0.0; self.nodes.len()];
            unit[best.place] = 1.0;
            let column = self.multiply(&unit);
            let gain = dot(&column, &column) / (column[best.place].max(0.0) + self.noise);
            // Errors stay as they were while gains fall, so they come to matter after large gains.
            is_stale = !self.corrections.is_empty()
                && (best.gain - gain).abs() > DRIFT * self.accuracy() * gain;
            if !is_stale {
                self.winner = Some((Candidate { gain, ..best }, column));
            }
        }
        Ok(self.winner.as_ref().map(|winner| winner.0))
    }

    /// Labels the node that [`best`](Self::best) gave: Σ ← Σ − u uᵀ, with u = Σ_·j/√(Σ_jj + σ²).
    pub fn label(&mut self) {
        let Some((Candidate { place, .. }, mut u)) = self.winner.take() else {
            return;
        };
        let root = (u[place].max(0.0) + self.noise).sqrt();
        u.iter_mut().for_each(|entry| *entry /= root);
        let (moved, norm) = (self.multiply(&u), dot(&u, &u));
        for (i, u) in u.iter().enumerate() {
            self.variances[i] -= u * u;
            self.squares[i] -= u * (2.0 * moved[i] - u * norm);
        }
        self.corrections.push(u);
        self.weights[place] += self.noise.recip();
        self.open[place] = false;
    }
}
