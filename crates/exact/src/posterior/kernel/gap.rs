//! A lower bound on the smallest eigenvalue of L above 0.
//!
//! On a graph without bottlenecks that gap is wide. A series then need not resolve anything below
//! it, and its length stops growing with the kernel's range.

use super::lanes::Lanes;
use super::laplacian::{Laplacian, Step};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The bound lies this far below the Lanczos estimate, as a share of it.
const MARGIN: f64 = 0.3;
/// The chance that it is no bound. A series loses accuracy gradually below its range.
const RISK: f64 = 1e-4;
/// A gap that needs more steps than this is too narrow to shorten a series much.
const MOST_STEPS: usize = 2000;
/// The estimate is renewed after so many steps.
const STRIDE: usize = 16;

/// The Lanczos steps after which the gap is within [`MARGIN`] of `estimate`: the bound of Kuczyński
/// and Woźniakowski for a random start.
fn steps_needed(nodes: usize, estimate: f64, bound: f64) -> f64 {
    0.5 * (1.648 * (nodes as f64).sqrt() / RISK).ln() * (bound / (MARGIN * estimate)).sqrt() + 0.5
}

/// Whether a gap of at most `estimate` could be of use.
pub(crate) fn is_useful_gap(nodes: usize, estimate: f64, bound: f64) -> bool {
    steps_needed(nodes, estimate, bound) < MOST_STEPS as f64
}

/// The bound, or 0 if it would be too small to be of use. `matrix` must know its null space.
pub(crate) fn spectral_gap(matrix: &Laplacian) -> f64 {
    let (nodes, mut rng) = (matrix.nodes(), ChaCha8Rng::seed_from_u64(0));
    let mut next = Lanes::<1>::from_fn(nodes, |_, _| rng.sample(StandardNormal));
    let mut now = Lanes::<1>::zeros(nodes);
    let (mut diagonal, mut couplings) = (Vec::new(), Vec::new());
    let mut copy = Lanes::zeros(nodes);
    loop {
        copy.copy_from_slice(&next);
        matrix.null.add_projection(-1.0, &copy, &mut next);
        let norm = next.dot(&next)[0].sqrt();
        let is_complete = norm <= f64::EPSILON.sqrt() * matrix.bound && !diagonal.is_empty();
        if is_complete || diagonal.len() % STRIDE == STRIDE - 1 {
            let estimate = lowest_eigenvalue(&diagonal, &couplings, matrix.bound);
            if !is_useful_gap(nodes, estimate, matrix.bound) {
                return 0.0;
            }
            if is_complete || diagonal.len() as f64 >= steps_needed(nodes, estimate, matrix.bound) {
                return (1.0 - MARGIN) * estimate;
            }
        }
        next.iter_mut().for_each(|[x]| *x /= norm);
        std::mem::swap(&mut now, &mut next);
        let step = Step {
            laplacian: 1.0,
            old: -norm,
            ..Step::default()
        };
        matrix.step(step, &now, &now, &mut next);
        let [own] = now.dot(&next);
        next.iter_mut()
            .zip(now.iter())
            .for_each(|([x], [q])| *x -= own * q);
        couplings.push(if diagonal.is_empty() { 0.0 } else { norm });
        diagonal.push(own);
    }
}

/// Of a tridiagonal matrix, by bisection. `couplings[k]` joins the rows k − 1 and k.
fn lowest_eigenvalue(diagonal: &[f64], couplings: &[f64], bound: f64) -> f64 {
    let is_below_all = |shift: f64| {
        let mut pivot = 1.0;
        diagonal.iter().zip(couplings).all(|(own, coupling)| {
            pivot = own - shift - coupling * coupling / pivot;
            pivot > 0.0
        })
    };
    let (mut low, mut high) = (0.0, bound);
    for _ in 0..f32::MANTISSA_DIGITS {
        let middle = 0.5 * (low + high);
        *(if is_below_all(middle) {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    low
}
