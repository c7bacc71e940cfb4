//! The student's prediction without a dense matrix, by blocked conjugate gradients.

use super::sparse::SparsePosterior;
use crate::ExactError;
use crate::posterior::kernel::{Draws, Lanes, Operator};
use rand::Rng;
use std::array::from_fn;

const MAX_ITERATIONS: usize = 30_000;

/// The outcome of [`residual_function`].
pub(crate) struct Solution<const W: usize> {
    /// The function minus the student's prediction.
    pub error: Lanes<W>,
    /// K⁻¹ y, which is 0 at unobserved nodes.
    pub weights: Lanes<W>,
    pub converged: bool,
    pub iterations: usize,
}

impl<const W: usize> Solution<W> {
    /// The solution, if it converged.
    pub fn checked(self) -> Result<Self, ExactError> {
        self.converged
            .then_some(self)
            .ok_or_else(ExactError::not_converged)
    }
}

/// The mean of each node's examples: f plus noise of variance σ*²/n. A count n need not be whole.
pub(crate) fn add_noise<const W: usize>(
    f: &Lanes<W>,
    counts: &Lanes<W>,
    noise: f64,
    draws: Draws,
    rng: &mut dyn Rng,
) -> Lanes<W> {
    let mut data = Lanes::zeros(f.len());
    let spread = |n: f64| if n > 0.0 { (noise / n).sqrt() } else { 0.0 };
    for ((y, f), n) in data.iter_mut().zip(f.iter()).zip(counts.iter()) {
        let z = draws.next::<W>(rng);
        *y = from_fn(|lane| f[lane] + z[lane] * spread(n[lane]));
    }
    data
}

/// Returns f − C K⁻¹ y in each lane, where K = C_oo + diag(σ²/n) over that lane's observed nodes.
///
/// A residual r leaves an error δ in the prediction with |δ|² ≤ ‖C‖ Σ_i r_i² n_i/(4σ²). The
/// iteration stops when that bound is at most `tolerance` times the squared norm of the result.
pub(crate) fn residual_function<const W: usize>(
    prior: &Operator,
    counts: &Lanes<W>,
    noise: f64,
    f: &Lanes<W>,
    data: &Lanes<W>,
    tolerance: f64,
) -> Solution<W> {
    preconditioned(prior, None, (counts, noise), f, data, tolerance)
}

/// As [`residual_function`]. If all lanes have the same counts, `similar` may be the posterior of a
/// similar kernel, whose K⁻¹ then takes the place of Jacobi's preconditioner.
pub(crate) fn preconditioned<const W: usize>(
    prior: &Operator,
    similar: Option<&SparsePosterior>,
    (counts, noise): (&Lanes<W>, f64),
    f: &Lanes<W>,
    data: &Lanes<W>,
    tolerance: f64,
) -> Solution<W> {
    let nodes = prior.nodes();
    let system = System::new(prior, similar, counts, noise);
    let bound = prior.norm_bound() / (4.0 * noise);
    let mut multiply = prior.unscaled();
    let mut state = State {
        x: Lanes::zeros(nodes),
        residual: Lanes::from_fn(nodes, |i, lane| {
            data[i][lane] * f64::from(counts[i][lane] > 0.0)
        }),
        direction: Lanes::zeros(nodes),
        product: Lanes::zeros(nodes),
        error: Lanes::from_fn(nodes, |i, lane| f[i][lane]),
    };
    let mut norms = state.advance(&system, [0.0; W]);
    let squares = data.dot(data);
    // A function that can be learnt almost perfectly must not demand more than rounding allows.
    let floor: [f64; W] = from_fn(|lane| 1e-16 * (norms.error[lane] + squares[lane]));
    let done = |norms: &Norms<W>, lane: usize, slack: f64| {
        bound * norms.weighted[lane] <= slack * tolerance * (norms.error[lane] + floor[lane])
    };
    let (mut beta, mut iterations) = ([0.0; W], 0);
    while iterations < MAX_ITERATIONS && !(0..W).all(|lane| done(&norms, lane, 1.0)) {
        gpcurves_model::context::check();
        state.turn(&system, beta);
        multiply(&mut state.product);
        let curvature = state.curvature(&system);
        let moving: [bool; W] = from_fn(|lane| curvature[lane] > 0.0 && !done(&norms, lane, 1e-6));
        if (0..W).all(|lane| !moving[lane] || done(&norms, lane, 1.0)) {
            break;
        }
        let ratio =
            |a: [f64; W], b: [f64; W]| from_fn(|l| if moving[l] { a[l] / b[l] } else { 0.0 });
        let next = state.advance(&system, ratio(norms.preconditioned, curvature));
        beta = ratio(next.preconditioned, norms.preconditioned);
        norms = next;
        iterations += 1;
    }

    // The recurrences drift when K is ill-conditioned, so the answer is judged afresh from x.
    let State {
        x,
        mut error,
        mut product,
        ..
    } = state;
    product.copy_from_slice(&x);
    product.scale(&prior.scale);
    multiply(&mut product);
    product.scale(&prior.scale);
    norms.weighted = [0.0; W];
    for i in 0..nodes {
        for lane in 0..W {
            let residual = data[i][lane] - product[i][lane] - system.noise[i][lane] * x[i][lane];
            norms.weighted[lane] += counts[i][lane] * residual * residual;
            error[i][lane] = f[i][lane] - product[i][lane];
        }
    }
    let converged = (0..W).all(|lane| done(&norms, lane, 2.0));
    Solution {
        error,
        weights: x,
        converged,
        iterations,
    }
}

/// The diagonal parts of K. All are zero at unobserved nodes, which thus drop out.
struct System<'a, const W: usize> {
    scale: &'a [f64],
    counts: &'a Lanes<W>,
    /// σ²/n.
    noise: Lanes<W>,
    /// Jacobi's preconditioner, 1/K_ii.
    preconditioner: Lanes<W>,
    similar: Option<&'a SparsePosterior<'a>>,
}

impl<'a, const W: usize> System<'a, W> {
    fn new(
        prior: &'a Operator,
        similar: Option<&'a SparsePosterior<'a>>,
        counts: &'a Lanes<W>,
        variance: f64,
    ) -> Self {
        let observed = |value: &dyn Fn(usize, f64) -> f64| {
            Lanes::from_fn(counts.len(), |i, lane| match counts[i][lane] {
                0.0 => 0.0,
                n => value(i, variance / n),
            })
        };
        let diagonal = |i: usize| prior.variances.as_ref().map_or(1.0, |all| all[i]);
        Self {
            scale: &prior.scale,
            counts,
            noise: observed(&|_, noise| noise),
            preconditioner: observed(&|i, noise| 1.0 / (diagonal(i) + noise)),
            similar,
        }
    }
}

struct State<const W: usize> {
    x: Lanes<W>,
    residual: Lanes<W>,
    direction: Lanes<W>,
    /// C times the direction, short of the scale on the left. With a similar kernel, it holds the
    /// preconditioned residual between a move and the next turn.
    product: Lanes<W>,
    error: Lanes<W>,
}

struct Norms<const W: usize> {
    preconditioned: [f64; W],
    /// Σ n r².
    weighted: [f64; W],
    error: [f64; W],
}

impl<const W: usize> State<W> {
    /// Chooses the next direction, and leaves it scaled in `product`.
    fn turn(&mut self, system: &System<W>, beta: [f64; W]) {
        let outputs = self.direction.iter_mut().zip(self.product.iter_mut());
        let inputs = self
            .residual
            .iter()
            .zip(system.preconditioner.iter())
            .zip(system.scale);
        for ((p, product), ((r, m), scale)) in outputs.zip(inputs) {
            let z = match system.similar {
                Some(_) => *product,
                None => from_fn(|lane| m[lane] * r[lane]),
            };
            *p = from_fn(|lane| z[lane] + beta[lane] * p[lane]);
            *product = p.map(|p| p * scale);
        }
    }

    /// pᵀ K p.
    fn curvature(&self, system: &System<W>) -> [f64; W] {
        let mut sum = [0.0; W];
        let vectors = self.direction.iter().zip(self.product.iter());
        for ((p, product), (noise, scale)) in vectors.zip(system.noise.iter().zip(system.scale)) {
            sum = from_fn(|l| sum[l] + p[l] * (scale * product[l] + noise[l] * p[l]));
        }
        sum
    }

    /// Moves by `alpha` along the direction.
    fn advance(&mut self, system: &System<W>, alpha: [f64; W]) -> Norms<W> {
        let (mut preconditioned, mut weighted, mut error) = ([0.0; W], [0.0; W], [0.0; W]);
        let outputs = self
            .x
            .iter_mut()
            .zip(self.residual.iter_mut())
            .zip(self.error.iter_mut());
        let vectors = self
            .direction
            .iter()
            .zip(self.product.iter())
            .zip(system.scale);
        let diagonals = system
            .counts
            .iter()
            .zip(system.noise.iter())
            .zip(system.preconditioner.iter());
        for ((((x, r), e), ((p, product), scale)), ((n, noise), m)) in
            outputs.zip(vectors).zip(diagonals)
        {
            let moved: [f64; W] = from_fn(|l| alpha[l] * scale * product[l]);
            let observed: [f64; W] = from_fn(|l| if n[l] > 0.0 { moved[l] } else { 0.0 });
            *x = from_fn(|l| x[l] + alpha[l] * p[l]);
            *e = from_fn(|l| e[l] - moved[l]);
            *r = from_fn(|l| r[l] - observed[l] - alpha[l] * noise[l] * p[l]);
            preconditioned = from_fn(|l| preconditioned[l] + m[l] * r[l] * r[l]);
            weighted = from_fn(|l| weighted[l] + n[l] * r[l] * r[l]);
            error = from_fn(|l| error[l] + e[l] * e[l]);
        }
        if let Some(similar) = system.similar {
            self.product.copy_from_slice(&self.residual);
            similar.predict(&mut self.product);
            similar.weigh_residuals(&self.residual, &mut self.product);
            preconditioned = self.residual.dot(&self.product);
        }
        Norms {
            preconditioned,
            weighted,
            error,
        }
    }
}
