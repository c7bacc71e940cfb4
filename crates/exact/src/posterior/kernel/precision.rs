//! A Matérn kernel of whole smoothness on large components, by its sparse precision.

use super::lanes::Lanes;
use super::laplacian::{Laplacian, spectral_bound};
use super::operator::Draws;
use crate::ExactError;
use crate::posterior::cholesky::{Lower, SparseFactor, Structure};
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel, Shape};
use rand::Rng;
use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

/// The relative accuracy that the sparse solver keeps in every variance.
pub(crate) const SPARSE_ACCURACY: f64 = 1e-6;
/// Each further power joins nodes one edge further apart, so beyond this no factor is sparse.
const MOST_SMOOTHNESS: f64 = 16.0;
/// Shifts of B by up to this much give the diagonal of B⁻ˢ, and there are s and so many more of them.
/// The error of interpolating is then about (0.1/2)⁷, or 1e-9.
const LARGEST_SHIFT: f64 = 0.1;
const FURTHER_SHIFTS: u32 = 6;

/// The ℓ for which the shape falls as 1 − ℓ² λ/2 at first. A custom shape need not fall, and has none.
pub(crate) fn lengthscale(shape: Shape) -> f64 {
    const TINY: f64 = 1e-30;
    match shape {
        Shape::Diffusion { lengthscale } | Shape::Matern { lengthscale, .. } => lengthscale,
        Shape::Custom(_) => 0.0,
        _ => (-2.0 * shape.ln_at(TINY) / TINY).sqrt(),
    }
}

/// The kernel B⁻ˢ, where B = I + `slope` L.
#[derive(Clone, Copy)]
pub(crate) struct Markov {
    pub smoothness: u32,
    pub slope: f64,
    /// A bound on the eigenvalues of L.
    bound: f64,
}

impl Markov {
    /// It is `None` unless the kernel is a Matérn one of whole smoothness. `strength` is the largest
    /// sum of edge weights at a node.
    pub fn of(kernel: &Kernel, strength: f64) -> Option<Self> {
        match kernel.shape() {
            Shape::Matern {
                smoothness,
                lengthscale,
            } if smoothness.fract() == 0.0 && smoothness <= MOST_SMOOTHNESS => Some(Self {
                smoothness: smoothness as u32,
                slope: 0.5 * lengthscale.powi(2) / smoothness,
                bound: spectral_bound(kernel, strength),
            }),
            _ => None,
        }
    }

    /// The same, for the sparse solver.
    ///
    /// # Errors
    /// If the kernel has no sparse precision, or rounding could pass [`SPARSE_ACCURACY`].
    pub fn new(kernel: &Kernel, strength: f64) -> Result<Self, ExactError> {
        let markov = Self::of(kernel, strength).ok_or_else(|| {
            ExactError::Input(format!(
                "the sparse solver needs a Matérn kernel whose smoothness is a whole number up \
                 to {MOST_SMOOTHNESS}, but the kernel is {}; use the solver auto",
                kernel.shape()
            ))
        })?;
        if markov.rounding() > SPARSE_ACCURACY {
            let smoothness = f64::from(markov.smoothness);
            let steepest = (SPARSE_ACCURACY / f64::EPSILON).powf(smoothness.recip()) - 1.0;
            let longest = (2.0 * smoothness * steepest / markov.bound).sqrt();
            // Three significant digits, rounded down.
            let unit = 10f64.powf(2.0 - longest.log10().floor());
            return Err(ExactError::RangeTooLong {
                lengthscale: lengthscale(kernel.shape()),
                accuracy: SPARSE_ACCURACY,
                supported: (longest * unit).floor() / unit,
            });
        }
        Ok(markov)
    }

    /// A bound on the relative error of a variance: rounding times the condition number of Bˢ.
    pub fn rounding(self) -> f64 {
        f64::EPSILON * (1.0 + self.slope * self.bound).powi(self.smoothness as i32)
    }

    /// Pairs (δ, w) such that B⁻ˢ = Σ w (B + δ I)⁻¹, if rounding allows. Their factors have the fill
    /// and the condition number of B, and not of Bˢ.
    ///
    /// As B ≥ I, the series (B + δ I)⁻¹ = Σ (−δ)ᵏ B⁻ᵏ⁻¹ converges fast. The weights take one of its
    /// coefficients from the polynomial through Chebyshev points δ.
    pub fn shifts(self) -> Option<Vec<(f64, f64)>> {
        let (count, power) = (
            self.smoothness + FURTHER_SHIFTS,
            self.smoothness as usize - 1,
        );
        let point = |k: u32| LARGEST_SHIFT * (PI * (f64::from(k) + 0.5) / f64::from(count)).cos();
        let weight = |k: u32| {
            // The first coefficients of Lagrange's polynomial, in −δ.
            let mut terms = vec![0.0; power + 1];
            terms[0] = 1.0;
            for other in (0..count).filter(|&other| other != k).map(point) {
                for j in (0..=power).rev() {
                    let lower = j.checked_sub(1).map_or(0.0, |j| terms[j]);
                    terms[j] = (lower + other * terms[j]) / (other - point(k));
                }
            }
            terms[power]
        };
        let shifts = Vec::from_iter((0..count).map(|k| (point(k), weight(k))));
        let growth: f64 = shifts.iter().map(|shift| shift.1.abs()).sum();
        (growth * self.first_power().rounding() <= SPARSE_ACCURACY).then_some(shifts)
    }

    fn first_power(self) -> Self {
        Self {
            smoothness: 1,
            ..self
        }
    }

    /// Bˢ, one column at a time, by s products with a sparse vector.
    fn matrix(self, laplacian: &Laplacian) -> Lower {
        let size = laplacian.nodes();
        let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        // The place in `reached` of each node, or `u32::MAX`.
        let mut places = vec![u32::MAX; size];
        let (mut reached, mut now, mut next) = (Vec::new(), Vec::<f64>::new(), Vec::new());
        for column in 0..size {
            reached.push(column as u32);
            places[column] = 0;
            now.clear();
            now.push(1.0);
            for _ in 0..self.smoothness {
                next.clear();
                next.resize(now.len(), 0.0);
                for (place, value) in now.iter().enumerate() {
                    let i = reached[place] as usize;
                    next[place] += value * (1.0 + self.slope * laplacian.diagonal[i]);
                    for (j, entry) in laplacian.row(i) {
                        if places[j] == u32::MAX {
                            places[j] = reached.len() as u32;
                            reached.push(j as u32);
                            next.push(0.0);
                        }
                        next[places[j] as usize] += value * self.slope * entry;
                    }
                }
                std::mem::swap(&mut now, &mut next);
            }
            for (row, &value) in reached.drain(..).zip(&now) {
                places[row as usize] = u32::MAX;
                if row as usize >= column {
                    rows.push(row);
                    values.push(value);
                }
            }
            starts.push(rows.len() as u32);
        }
        Lower {
            starts,
            rows,
            values,
        }
    }
}

/// B = I + τ L, in the order of a [`Structure`] for neighbours.
pub(crate) struct Resolvent<'a> {
    structure: &'a Arc<Structure>,
    matrix: Lower,
}

impl<'a> Resolvent<'a> {
    pub fn new(laplacian: &Laplacian, slope: f64, structure: &'a Arc<Structure>) -> Self {
        let markov = Markov {
            smoothness: 1,
            slope,
            bound: laplacian.bound,
        };
        Self {
            structure,
            matrix: markov.matrix(laplacian),
        }
    }

    /// The factor of B + `shift` I.
    pub fn factor(&self, shift: f64) -> Result<SparseFactor, ExactError> {
        SparseFactor::new(self.structure, &self.matrix, &|_| shift, true).ok_or_else(broke_down)
    }

    /// The diagonal of Σ w (B + δ I)⁻¹, over the pairs of [`Markov::shifts`].
    pub fn diagonal(&self, shifts: &[(f64, f64)]) -> Result<Vec<f64>, ExactError> {
        let mut sums = vec![0.0; self.structure.order.len()];
        for &(shift, weight) in shifts {
            let diagonal = self.factor(shift)?.inverse_diagonal(true);
            sums.iter_mut()
                .zip(diagonal)
                .for_each(|(sum, entry)| *sum += weight * entry);
        }
        Ok(sums)
    }
}

/// What the sparse solver needs, besides the graph, to build a prior.
#[derive(Clone)]
pub(crate) struct Factoring {
    pub markov: Markov,
    pub structure: Arc<Structure>,
    /// Whether rayon's threads may share the work. They may not inside a caller's own work unit.
    pub threaded: bool,
}

impl Factoring {
    /// Leaves only the limit of the factor's indices.
    pub const NO_LIMIT: Cost = Cost {
        seconds: f64::INFINITY,
        bytes: f64::INFINITY,
    };

    /// For one kernel on `nodes`, a union of components, and on the caller's thread alone.
    pub fn new(
        graph: &Graph,
        kernel: &Kernel,
        nodes: &[u32],
        limit: Cost,
    ) -> Result<Self, ExactError> {
        let strengths = nodes.iter().map(|&node| graph.strength(node as usize));
        let markov = Markov::new(kernel, strengths.fold(0.0, f64::max))?;
        let structure = Structure::new(graph, nodes, markov.smoothness, limit)
            .map_err(|needs| Structure::refusal(needs, limit))?;
        Ok(Self {
            markov,
            structure: Arc::new(structure),
            threaded: false,
        })
    }
}

/// C = diag(`scale`) B⁻ˢ diag(`scale`), in the order of elimination.
pub(crate) struct Precision {
    pub factoring: Factoring,
    matrix: Lower,
    pub scale: Vec<f64>,
    /// The diagonal of C.
    pub variances: Vec<f64>,
    /// ln det Bˢ.
    pub ln_det: f64,
    /// The factor of Bˢ. It is as large as a posterior's, so it can be released, and made again.
    factor: OnceLock<SparseFactor>,
}

impl Precision {
    /// The kernel before normalisation.
    pub fn new(laplacian: Laplacian, factoring: &Factoring) -> Result<Self, ExactError> {
        let matrix = factoring.markov.matrix(&laplacian);
        let scale = vec![1.0; laplacian.nodes()];
        drop(laplacian);
        let factor = SparseFactor::new(&factoring.structure, &matrix, &|_| 0.0, factoring.threaded)
            .ok_or_else(broke_down)?;
        Ok(Self {
            factoring: factoring.clone(),
            matrix,
            scale,
            variances: factor.inverse_diagonal(factoring.threaded),
            ln_det: factor.ln_det(),
            factor: OnceLock::from(factor),
        })
    }

    /// Frees the memory that only products and random functions need.
    pub fn release_factor(&mut self) {
        self.factor.take();
    }

    /// The factor of Bˢ + diag(`scale`² `weights`).
    pub fn factor_with(&self, weights: &[f64]) -> Result<SparseFactor, ExactError> {
        self.shifted(&|i| weights[i] * self.scale[i] * self.scale[i])
    }

    fn shifted(&self, shift: &(dyn Fn(usize) -> f64 + Sync)) -> Result<SparseFactor, ExactError> {
        let Factoring {
            structure,
            threaded,
            ..
        } = &self.factoring;
        SparseFactor::new(structure, &self.matrix, shift, *threaded).ok_or_else(broke_down)
    }

    fn factor(&self) -> &SparseFactor {
        // Rayon may run other work during a factorisation, so no lock is held meanwhile.
        self.factor.get().unwrap_or_else(|| {
            let again = self
                .shifted(&|_| 0.0)
                .expect("this matrix has been factored before");
            self.factor.get_or_init(|| again)
        })
    }

    /// Replaces x by C x.
    pub fn multiply<const W: usize>(&self, x: &mut Lanes<W>) {
        x.scale(&self.scale);
        self.factor().solve(x.as_matrix());
        x.scale(&self.scale);
    }

    /// Independent functions of mean zero and covariance C.
    pub fn draw<const W: usize>(&self, draws: Draws, rng: &mut dyn Rng) -> Lanes<W> {
        let mut f = Lanes::zeros(self.scale.len());
        f.fill_with(|| draws.next(rng));
        self.factor().colour(f.as_matrix());
        f.scale(&self.scale);
        f
    }
}

fn broke_down() -> ExactError {
    ExactError::Numerics(
        "the sparse factor broke down in rounding; use a shorter lengthscale or another solver"
            .into(),
    )
}
