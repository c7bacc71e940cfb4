//! A plain population dynamics in which mistakes can be planted. It shares no code with the solvers.
//!
//! It covers Erdős–Rényi graphs and the random walk with p = 2 and a = 2, on the pencil of
//! `docs/theory.md`.

use gpcurves::TheoryPoint;
use gpcurves::rand::rngs::ChaCha8Rng;
use gpcurves::rand::{RngExt, SeedableRng};
use std::array::from_fn;

pub const MEAN_DEGREE: f64 = 2.0;
pub const NOISE: f64 = 0.1;

const REPLICAS: usize = 32;
const MEMBERS: usize = 1000;
const BURN_IN: usize = 4;
const SWEEPS: usize = 4;

type Matrix = [[f64; 3]; 3];

/// E = J₂ − J₃/2. F = J₃/2 swaps the last two coordinates, halves them and drops the first.
const E: Matrix = [[0.0, 0.0, 1.0], [0.0, 1.0, -0.5], [1.0, -0.5, 0.0]];

/// Mistakes that are easy to make in deriving or coding the cavity method.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    None,
    /// A message sums over all d neighbours, where d − 1 is right.
    AllNeighbours,
    /// A neighbour's degree is drawn from p(d), where d p(d) is right.
    NoSizeBias,
    /// κ is 2% too large.
    Kappa,
    /// An isolated node has Laplacian 0, where the simulation has 1.
    IsolatedRule,
    /// Every node has exactly ν examples.
    MeanCounts,
}

/// The error at `nu`, with its standard error over independent populations.
pub fn theory(mistake: Mistake, nu: f64) -> TheoryPoint {
    let mut population = Population {
        mistake,
        nu,
        kappa: kappa(mistake),
        messages: Vec::new(),
        rng: ChaCha8Rng::seed_from_u64(nu.to_bits()),
    };
    let errors: [f64; REPLICAS] = from_fn(|_| population.solve());
    let mean = errors.iter().sum::<f64>() / REPLICAS as f64;
    let squares: f64 = errors.iter().map(|error| (error - mean).powi(2)).sum();
    let std_error = (squares / (REPLICAS * (REPLICAS - 1)) as f64).sqrt();
    TheoryPoint::new(NOISE, nu, mean).with_std_error(std_error)
}

/// (1 + μ₂)/4, where μ₂ = (1 − e⁻ᶜ)²/c is the chance that a walk returns in two steps.
fn kappa(mistake: Mistake) -> f64 {
    let isolated = (-MEAN_DEGREE).exp();
    let right = (1.0 + (1.0 - isolated).powi(2) / MEAN_DEGREE) / 4.0;
    match mistake {
        Mistake::Kappa => 1.02 * right,
        Mistake::IsolatedRule => right + 0.75 * isolated,
        _ => right,
    }
}

struct Population {
    mistake: Mistake,
    nu: f64,
    kappa: f64,
    /// Each already divided by its sender's degree.
    messages: Vec<Matrix>,
    rng: ChaCha8Rng,
}

impl Population {
    fn solve(&mut self) -> f64 {
        self.messages = vec![[[0.0; 3]; 3]; MEMBERS];
        let mut total = 0.0;
        for sweep in 0..BURN_IN + SWEEPS {
            self.messages = (0..MEMBERS).map(|_| self.message()).collect();
            if sweep >= BURN_IN {
                // Evenly spread quantiles give every degree its share of the measurements.
                let offset = self.rng.random::<f64>();
                for member in 0..MEMBERS {
                    let quantile = (member as f64 + offset) / MEMBERS as f64;
                    total += self.error(poisson(MEAN_DEGREE, quantile));
                }
            }
        }
        total / (SWEEPS * MEMBERS) as f64
    }

    fn message(&mut self) -> Matrix {
        let degree = if self.mistake == Mistake::NoSizeBias {
            let isolated = (-MEAN_DEGREE).exp();
            poisson(MEAN_DEGREE, self.rng.random_range(isolated..1.0)).max(1)
        } else {
            1 + poisson(MEAN_DEGREE, self.rng.random())
        };
        let senders = degree - usize::from(self.mistake != Mistake::AllNeighbours);
        let count = match self.mistake {
            Mistake::MeanCounts => self.nu,
            _ => poisson(self.nu, self.rng.random()) as f64,
        };
        let mut block = self.block(senders, degree);
        block[0][0] += count / (NOISE * self.kappa);
        let inverse = inverse(&block);
        from_fn(|row| {
            from_fn(|column| match row.min(column) {
                0 => 0.0,
                _ => inverse[3 - row][3 - column] / (4.0 * degree as f64),
            })
        })
    }

    /// The posterior variance of a node, averaged over its own count.
    fn error(&mut self, degree: usize) -> f64 {
        let raw = match (degree, self.mistake) {
            (0, Mistake::IsolatedRule) => 1.0,
            _ => inverse(&self.block(degree, degree))[0][0],
        };
        let given = |count: f64| 1.0 / (count / NOISE + self.kappa / raw);
        if self.mistake == Mistake::MeanCounts {
            return given(self.nu);
        }
        let (mut mean, mut probability) = (0.0, (-self.nu).exp());
        for count in (0..16).map(f64::from) {
            mean += probability * given(count);
            probability *= self.nu / (count + 1.0);
        }
        mean
    }

    /// E minus the messages of `senders` random members, at a node of this degree.
    fn block(&mut self, senders: usize, degree: usize) -> Matrix {
        let mut block = E;
        for _ in 0..senders {
            let message = &self.messages[self.rng.random_range(0..MEMBERS)];
            for (entry, term) in block
                .as_flattened_mut()
                .iter_mut()
                .zip(message.as_flattened())
            {
                *entry -= term / degree as f64;
            }
        }
        block
    }
}

/// The given quantile of a Poisson law.
fn poisson(mean: f64, mut quantile: f64) -> usize {
    let (mut value, mut probability) = (0, (-mean).exp());
    while quantile > probability && value < 50 {
        quantile -= probability;
        value += 1;
        probability *= mean / value as f64;
    }
    value
}

/// The inverse of a symmetric matrix, by cofactors.
fn inverse(m: &Matrix) -> Matrix {
    let cofactor = |row: usize, column: usize| {
        let [(a, b), (c, d)] = [row, column].map(|index| ((index + 1) % 3, (index + 2) % 3));
        m[a][c] * m[b][d] - m[a][d] * m[b][c]
    };
    let determinant: f64 = (0..3)
        .map(|column| m[0][column] * cofactor(0, column))
        .sum();
    from_fn(|row| from_fn(|column| cofactor(row, column) / determinant))
}
