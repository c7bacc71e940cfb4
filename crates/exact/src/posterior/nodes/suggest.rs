//! The nodes whose labels would help most, by one greedy loop for every solver.
//!
//! A label at j turns Σ into Σ − u uᵀ, where u = Σ_·j/√(Σ_jj + σ²). One more product, Σ u, updates the
//! diagonals of Σ and Σ², and so every gain. Their errors stay as they were while the gains fall, so
//! after large falls they are found afresh.

use super::gains::Squares;
use crate::ExactError;
use crate::posterior::conditioned::Posterior;
use crate::posterior::variances::Variances;
use faer::{Col, Mat, MatRef};
use rand::Rng;
use std::cmp::Ordering;

/// Where the gains are sampled, so many candidates have theirs computed exactly in each step.
const SHORTLIST: usize = 16;
/// Gains are found afresh once their errors are this share of the best one, but not before they have
/// grown this many times.
const GAIN_ERROR: f64 = 1e-6;
const LEAST_GROWTH: f64 = 4.0;
/// The relative standard error of variances that are sampled afresh.
const PRECISION: f64 = 0.2;
/// The vectors u may take this much memory, though at least so many are kept.
const UPDATE_BYTES: usize = 1 << 28;
const LEAST_UPDATES: usize = 32;

/// One step of [`Posterior::suggest`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The node to label.
    pub node: usize,
    /// The mean posterior variance once this node and all earlier ones have one example each.
    pub error_after: f64,
    /// Its standard error. All steps share this error: the differences between them are exact.
    pub std_error: f64,
}

#[derive(Clone, Copy)]
struct Candidate {
    node: usize,
    /// The fall in the summed variance.
    gain: f64,
}

impl Candidate {
    /// Puts the larger gain first, and the earlier node in a tie.
    fn order(&self, other: &Self) -> Ordering {
        other
            .gain
            .total_cmp(&self.gain)
            .then(self.node.cmp(&other.node))
    }
}

/// A posterior with some further labels.
struct Greedy<'a> {
    posterior: Posterior<'a>,
    /// The variance of a further label.
    noise: f64,
    /// The node of each, and its vector u.
    updates: Vec<(usize, Col<f64>)>,
    /// The diagonal of Σ, and the standard error below which an entry means nothing.
    variances: Vec<f64>,
    floors: Vec<f64>,
    squares: Squares,
    /// Each of the squares when it was estimated, to which its error is proportional, or 0 if it has
    /// since been computed from its column.
    first_squares: Vec<f64>,
}

impl Posterior<'_> {
    /// Chooses `count` unlabelled nodes greedily, or all of them if there are fewer. They are among the
    /// `candidates`, if those are given. Each is to get a label of the variance `noise`. `start` is
    /// this posterior's [`variances`](Self::variances).
    ///
    /// A label at j lowers the summed variance by (Σ²)_jj/(Σ_jj + σ²). Where every such gain can be
    /// afforded, the node with the largest is taken. Elsewhere they are estimated to about 20%, and
    /// the best of a shortlist is taken, whose gains are exact.
    ///
    /// # Errors
    /// If a candidate is not a node, `noise` is not positive, or an iteration does not converge.
    pub fn suggest(
        self,
        count: usize,
        candidates: Option<&[usize]>,
        noise: f64,
        start: &Variances,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Suggestion>, ExactError> {
        let (nodes, workers) = (self.prior.nodes(), self.prior.workers);
        if !(noise.is_normal() && noise > 0.0 && start.posterior.len() == nodes) {
            return Err(ExactError::Input(
                "suggestions need a positive noise, and a variance for each node".into(),
            ));
        }
        let mut counts = vec![0; nodes];
        self.observed.iter().for_each(|&node| counts[node] = 1);
        let is_open = super::checks::open_candidates(&counts, candidates)?;
        let mut open = Vec::from_iter((0..nodes).filter(|&node| is_open[node]));
        let count = count.min(open.len());
        if count == 0 {
            return Ok(Vec::new());
        }
        let stage = workers.stage("choosing nodes to label", Some(count));
        let mut greedy = Greedy::new(self, noise, start, rng)?;
        let mut error = start.posterior.iter().sum::<f64>() / nodes as f64;
        let mut chosen = Vec::new();
        while chosen.len() < count {
            let Some((Candidate { node, gain }, column)) = greedy.best(&open)? else {
                greedy = greedy.afresh(rng)?;
                continue;
            };
            error = (error - gain / nodes as f64).max(0.0);
            chosen.push(Suggestion {
                node,
                error_after: error,
                std_error: start.mean_std_error,
            });
            open.retain(|&other| other != node);
            if chosen.len() < count {
                greedy.label(node, column)?;
            }
            stage.iter().for_each(|stage| stage.advance(1));
        }
        Ok(chosen)
    }
}

impl<'a> Greedy<'a> {
    fn new(
        posterior: Posterior<'a>,
        noise: f64,
        start: &Variances,
        rng: &mut dyn Rng,
    ) -> Result<Self, ExactError> {
        if !start.converged {
            return Err(ExactError::not_converged());
        }
        let squares = posterior.squares(rng)?;
        Ok(Self {
            posterior,
            noise,
            updates: Vec::new(),
            variances: start.posterior.clone(),
            floors: start.posterior_std_error.clone(),
            first_squares: squares.values.clone(),
            squares,
        })
    }

    /// Starts again from a posterior that has the further labels too.
    fn afresh(self, rng: &mut dyn Rng) -> Result<Self, ExactError> {
        let (prior, noise, named_noise) = (self.posterior.prior, self.noise, self.posterior.noise);
        let (mut observed, mut precisions) = (
            self.posterior.observed.clone(),
            self.posterior.precisions.clone(),
        );
        observed.extend(self.updates.iter().map(|update| update.0));
        precisions.resize(observed.len(), noise.recip());
        drop(self);
        let posterior = Posterior::new(prior, observed, precisions, named_noise.min(noise))?;
        let start = posterior.variances(PRECISION, rng)?;
        Self::new(posterior, noise, &start, rng)
    }

    /// Σ x.
    fn multiply(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        let mut product = self.posterior.multiply(x)?;
        for (_, u) in &self.updates {
            for (j, overlap) in (u.transpose() * x).iter().enumerate() {
                let entries = product.col_as_slice_mut(j).iter_mut().zip(u.iter());
                entries.for_each(|(entry, u)| *entry -= overlap * u);
            }
        }
        Ok(product)
    }

    /// The variance of a further label at `node`.
    fn pivot(&self, node: usize) -> f64 {
        self.variances[node].max(self.floors[node]) + self.noise
    }

    fn candidate(&self, node: usize) -> Candidate {
        Candidate {
            node,
            gain: self.squares.values[node] / self.pivot(node),
        }
    }

    /// The best of the `open` nodes, with its exact gain and its column of Σ. It is `None` if the
    /// gains must first be found afresh.
    fn best(&mut self, open: &[usize]) -> Result<Option<(Candidate, Col<f64>)>, ExactError> {
        let nodes = self.variances.len();
        if self.updates.len() >= LEAST_UPDATES.max(UPDATE_BYTES / (8 * nodes)) {
            return Ok(None);
        }
        let mut list = Vec::from_iter(open.iter().map(|&node| self.candidate(node)));
        let length = list.len().min(if self.squares.is_sampled {
            SHORTLIST
        } else {
            1
        });
        list.select_nth_unstable_by(length - 1, Candidate::order);
        list.truncate(length);
        let units = Mat::from_fn(nodes, length, |i, k| f64::from(i == list[k].node));
        let (columns, mut first_gain) = (self.multiply(units.as_ref())?, 0.0_f64);
        for (candidate, column) in list.iter_mut().zip(columns.col_iter()) {
            let node = candidate.node;
            (self.variances[node], self.floors[node]) = (column[node], 0.0);
            self.squares.values[node] = column.squared_norm_l2();
            first_gain =
                first_gain.max(std::mem::take(&mut self.first_squares[node]) / self.pivot(node));
            *candidate = self.candidate(node);
        }
        let best = (0..length)
            .min_by(|&a, &b| list[a].order(&list[b]))
            .unwrap_or(0);
        let growth = LEAST_GROWTH.max(GAIN_ERROR / self.squares.error);
        let is_stale = !self.updates.is_empty() && first_gain > growth * list[best].gain;
        Ok((!is_stale).then(|| (list[best], columns.col(best).to_owned())))
    }

    /// Adds a label at `node`, whose column of Σ is `u`.
    fn label(&mut self, node: usize, mut u: Col<f64>) -> Result<(), ExactError> {
        u /= self.pivot(node).sqrt();
        let (moved, norm) = (self.multiply(u.as_mat())?, u.squared_norm_l2());
        for (i, u) in u.iter().enumerate() {
            self.variances[i] -= u * u;
            self.squares.values[i] -= u * (2.0 * moved[(i, 0)] - u * norm);
        }
        self.updates.push((node, u));
        Ok(())
    }
}
