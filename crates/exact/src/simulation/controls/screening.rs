//! Control variates that mimic how nearby examples screen a node.
//!
//! An example at j multiplies the variance of i by about 1 − t_ij, where t_ij grows with their
//! correlation. So Σ_i C_ii Π_j (1 − t_ij o_j), with o_j = 1 at observed nodes, follows the error
//! even at low noise, where rare unscreened nodes rule it. With independent counts its mean is the
//! same sum with P(o_j = 1) for o_j. Under a fixed total the observed nodes are a uniformly random
//! set, given their number, and the mean follows from symmetric polynomials.

use super::resampling::Pair;
use crate::simulation::inputs::{Inputs, deviation, pattern_chance};
use faer::Mat;
use pulp::Simd;
use std::array::from_fn;
use std::sync::OnceLock;

/// The number of guesses at t_ij, each of which gives one control.
const GUESSES: usize = 4;
/// The most correlated nodes kept for each node.
const NEAREST: usize = 32;
/// Squared correlations below this are ignored.
const FAINT: f64 = 1e-3;
/// The correlations that are compared with that at once, for the bits of one word.
const BLOCK: usize = 32;
/// The nodes whose polynomials are multiplied out side by side, to fill the vector lanes.
const TOGETHER: usize = 4;

/// One number for each guess.
pub(crate) type Sums = [f64; GUESSES];

/// The numbers of so many nodes, on whole lines of the cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Together([Sums; TOGETHER]);

fn guesses(squared_correlation: f64) -> Sums {
    let t = squared_correlation.min(1.0);
    [0.4 * t, t, t * (2.0 - t), 0.8 * t.sqrt()]
}

pub(crate) struct Screening {
    /// The length of each node's run in `nearest`.
    width: usize,
    nearest: Vec<(u32, Sums)>,
    variances: Vec<f64>,
    /// Entry k is Σ_i C_ii e_k(1 − t_i·), with e_k the elementary symmetric polynomial.
    by_observed: OnceLock<Vec<Sums>>,
}

/// Σ_i C_ii e_k(1 − t_i·) for each k up to `width`.
#[inline(always)]
fn symmetric_sums<S: Simd>(
    simd: S,
    variances: &[f64],
    nearest: &[(u32, Sums)],
    width: usize,
) -> Vec<Sums> {
    let mut sums = vec![[0.0; GUESSES]; width + 1];
    for first in (0..variances.len()).step_by(TOGETHER) {
        let nodes = first..variances.len().min(first + TOGETHER);
        let mut polynomials = [Together::default(); NEAREST + 1];
        let mut factors = [Together::default(); NEAREST];
        for (lane, i) in nodes.enumerate() {
            polynomials[0].0[lane] = [variances[i]; GUESSES];
            for (factor, (_, t)) in factors.iter_mut().zip(&nearest[i * width..][..width]) {
                factor.0[lane] = t.map(|t| 1.0 - t);
            }
        }
        for (degree, factor) in factors[..width].iter().enumerate() {
            let factor = S::as_simd_f64s(factor.0.as_flattened()).0;
            let mut lower = polynomials[0];
            let lower = S::as_mut_simd_f64s(lower.0.as_flattened_mut()).0;
            for term in &mut polynomials[1..degree + 2] {
                let term = S::as_mut_simd_f64s(term.0.as_flattened_mut()).0;
                for ((term, lower), &factor) in term.iter_mut().zip(&mut *lower).zip(factor) {
                    (*term, *lower) = (simd.add_f64s(*term, simd.mul_f64s(*lower, factor)), *term);
                }
            }
        }
        for (sum, terms) in sums.iter_mut().zip(&polynomials) {
            for term in terms.0 {
                *sum = from_fn(|g| sum[g] + term[g]);
            }
        }
    }
    sums
}

struct SymmetricSums<'a>(&'a Screening);

impl pulp::WithSimd for SymmetricSums<'_> {
    type Output = Vec<Sums>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Sums> {
        symmetric_sums(simd, &self.0.variances, &self.0.nearest, self.0.width)
    }
}

impl Screening {
    /// For a component of two nodes or more.
    pub fn new(prior: &Mat<f64>) -> Self {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || Self::build(prior),
        )
    }

    /// Wider vectors change no result, since nothing is summed across their lanes.
    #[inline(always)]
    fn build(prior: &Mat<f64>) -> Self {
        let size = prior.nrows();
        let width = NEAREST.min(size - 1);
        let variances: Vec<f64> = (0..size).map(|i| prior[(i, i)]).collect();
        let inverses: Vec<f64> = variances.iter().map(|v| v.max(1e-150).recip()).collect();
        let mut nearest = Vec::with_capacity(size * width);
        let mut candidates = vec![(0.0, 0); size];
        let mut squares = vec![[0.0; BLOCK]; size.div_ceil(BLOCK)];
        for i in 0..size {
            let (entries, own) = (prior.col_as_slice(i).iter().zip(&inverses), inverses[i]);
            for (squared, (entry, inverse)) in squares.as_flattened_mut().iter_mut().zip(entries) {
                *squared = entry * entry * inverse * own;
            }
            squares.as_flattened_mut()[i] = 0.0;
            let mut found = 0;
            for (first, block) in (0..).step_by(BLOCK).zip(&squares) {
                let mut marks =
                    (0..BLOCK).fold(0u32, |marks, k| marks | u32::from(block[k] > FAINT) << k);
                while marks != 0 {
                    let k = marks.trailing_zeros();
                    candidates[found] = (block[k as usize], first + k);
                    (found, marks) = (found + 1, marks & (marks - 1));
                }
            }
            if found > width {
                candidates[..found].select_nth_unstable_by(width, |a, b| b.0.total_cmp(&a.0));
            } else {
                candidates[found..width].fill((0.0, 0));
            }
            let kept = candidates[..width].iter();
            nearest.extend(kept.map(|&(squared, j)| (j, guesses(squared))));
        }
        Self {
            width,
            by_observed: OnceLock::new(),
            nearest,
            variances,
        }
    }

    /// Each pair of nodes of which one is among the other's nearest, once.
    pub fn pairs(&self) -> Vec<Pair> {
        let nearest = |i: u32| {
            let run = &self.nearest[i as usize * self.width..][..self.width];
            run.iter().filter(|(_, t)| t[1] > 0.0)
        };
        let mut pairs = Vec::new();
        for i in 0..self.variances.len() as u32 {
            let new = nearest(i).filter(|&&(j, _)| j > i || nearest(j).all(|&(k, _)| k != i));
            pairs.extend(new.map(|&(j, t)| (i, j, t[1])));
        }
        pairs
    }

    /// The sums over the nodes, each with its `weight`, where o_j is `observed`.
    fn sums(&self, weight: impl Fn(usize) -> f64, observed: impl Fn(usize) -> f64) -> Sums {
        let mut sums = [0.0; GUESSES];
        let runs = self.nearest.chunks(self.width).enumerate();
        for (i, nearest) in runs.filter(|&(i, _)| weight(i) > 0.0) {
            let mut term = [weight(i) * self.variances[i]; GUESSES];
            for &(j, t) in nearest {
                let observed = observed(j as usize);
                term = from_fn(|g| term[g] * (1.0 - t[g] * observed));
            }
            sums = from_fn(|g| sums[g] + term[g]);
        }
        sums
    }

    /// The mean sums if a random set of `chosen` nodes is observed.
    fn means_given(&self, chosen: usize, empty_only: bool) -> Sums {
        let build = || pulp::Arch::new().dispatch(SymmetricSums(self));
        let (size, mut means) = (self.width + usize::from(empty_only), [0.0; GUESSES]);
        for (k, terms) in self.by_observed.get_or_init(build).iter().enumerate() {
            let chance = pattern_chance(size, k, self.variances.len(), chosen);
            means = from_fn(|g| means[g] + chance * terms[g]);
        }
        means
    }

    /// Adds the sums minus their means, for a component whose `nodes` are all open. Under a fixed
    /// total they must have one rate.
    pub fn add_controls(
        &self,
        nodes: &[u32],
        counts: &[u32],
        inputs: &Inputs,
        controls: &mut Sums,
    ) {
        // Where no estimator averages over a node's own count, the error is that of the empty nodes.
        let empty_only = !inputs.is_poisson() && inputs.shift.is_none();
        let observed: Vec<f64> = counts.iter().map(|&count| f64::from(count > 0)).collect();
        let (sums, means) = if inputs.is_poisson() {
            let shares = Vec::from_iter(nodes.iter().map(|&node| inputs.share(node)));
            let chances = Vec::from_iter(nodes.iter().map(|&node| 1.0 - inputs.law(node).empty));
            [&observed, &chances]
                .map(|o| self.sums(|i| shares[i], |j| o[j]))
                .into()
        } else {
            let sums = self.sums(
                |i| f64::from(!empty_only || counts[i] == 0),
                |j| observed[j],
            );
            (
                sums,
                self.means_given(observed.iter().sum::<f64>() as usize, empty_only),
            )
        };
        *controls = from_fn(|g| controls[g] + deviation(sums[g], means[g]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpcurves_model::Nu;
    use gpcurves_model::Sampling::{Fixed, Poisson};

    #[test]
    fn controls_have_mean_zero_under_every_sampling() {
        let prior = Mat::from_fn(9, 9, |i, j| {
            ((1 + i) as f64 * (1 + j) as f64).sqrt() * 0.4f64.powi(i.abs_diff(j) as i32)
        });
        let screening = Screening::new(&prior);
        for (sampling, nu) in [(Poisson, 0.4), (Fixed, 0.4), (Fixed, 3.0)] {
            let inputs = Inputs::new(sampling, Nu::new(nu).unwrap(), 9);
            // Under a fixed total, the mean is zero for each number of observed nodes.
            let (mut means, mut largest) = ([[0.0; GUESSES]; 10], 0.0f64);
            for pattern in 0..512u32 {
                let counts: Vec<u32> = (0..9).map(|i| pattern >> i & 1).collect();
                let (observed, mut controls) = (pattern.count_ones() as i32, [0.0; GUESSES]);
                screening.add_controls(
                    &Vec::from_iter(0..counts.len() as u32),
                    &counts,
                    &inputs,
                    &mut controls,
                );
                let empty = inputs.own.empty;
                let (group, chance) = match sampling {
                    Poisson => (0, (1.0 - empty).powi(observed) * empty.powi(9 - observed)),
                    _ => (observed as usize, 1.0),
                };
                means[group] = from_fn(|g| means[group][g] + chance * controls[g]);
                largest = largest.max(controls[1].abs());
            }
            assert!(largest > 1.0);
            let is_zero = |mean: &f64| mean.abs() < 1e-9;
            assert!(means.as_flattened().iter().all(is_zero), "{means:?}");
        }
    }
}
