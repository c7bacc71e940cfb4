//! Approximations that need only the eigenvalues of the covariance matrix.

mod lanczos;
mod spectrum;

pub use spectrum::{Approximation, Spectrum};

use crate::CavityError;
use faer::{Mat, Side};
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Graphs, Kernel, Laplacian, Normalisation, Observable, Problem, Shape};
use rand::Rng;

/// Up to this size, a given graph's eigenvalues are computed exactly.
const DENSE_NODES: usize = 1500;
/// The nodes of a sampled graph. A smaller given graph gets as many probes as make this up.
const SAMPLED_NODES: usize = 50_000;
const REPLICAS: usize = 16;

/// The source of a problem's spectrum.
///
/// Regular graphs have the Kesten–McKay density, and a small given graph is diagonalised. Other
/// spectra are sampled by Lanczos quadrature, so their curves have error bars.
///
/// ```
/// use gpcurves_cavity::{Approximation, Spectral};
/// use gpcurves_graphs::Ensemble;
/// use gpcurves_model::{Kernel, Noise, Nu, Problem};
/// use rand::{SeedableRng, rngs::ChaCha8Rng};
///
/// let problem = Problem::new(Ensemble::regular(3)?, Kernel::random_walk(10, 2.0)?);
/// let spectrum = Spectral::new(&problem)?.sample(&mut ChaCha8Rng::seed_from_u64(1))?;
/// let error = spectrum.error(Approximation::Eigenvalue, Nu::new(1.0)?, Noise::new(0.1)?);
/// assert!((error - 0.0547448).abs() < 1e-7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spectral {
    source: Eigenvalues,
    kernel: Kernel,
}

#[derive(Clone, Debug)]
enum Eigenvalues {
    Regular(usize),
    Dense(std::sync::Arc<Graph>),
    Probed(std::sync::Arc<Graph>),
    Sampled(gpcurves_graphs::Ensemble),
}

impl Spectral {
    /// Changes whenever the same arguments would give other numbers.
    pub const VERSION: u32 = 1;

    /// Chooses how to find the spectrum.
    ///
    /// # Errors
    /// With a teacher, tasks or another observable than the error, or under local normalisation.
    pub fn new(problem: &Problem) -> Result<Self, CavityError> {
        if problem.teacher().is_some() || problem.kernel().normalisation() != Normalisation::Global
        {
            return Err(CavityError::unsupported(
                "the spectral approximations need global normalisation and no teacher",
            ));
        }
        if problem.tasks().is_some() || problem.observable() != Observable::Error {
            return Err(CavityError::unsupported(
                "the spectral approximations give only the error of a single task",
            ));
        }
        let source = match problem.graphs() {
            Graphs::Given(graph) if graph.node_count() <= DENSE_NODES => {
                Eigenvalues::Dense(graph.clone())
            }
            Graphs::Given(graph) => Eigenvalues::Probed(graph.clone()),
            Graphs::Ensemble(ensemble) => match ensemble.degree_law().probabilities() {
                &[(degree, _)] if ensemble.is_degree_law_complete() => Eigenvalues::Regular(degree),
                _ => Eigenvalues::Sampled(ensemble.clone()),
            },
        };
        let kernel = *problem.kernel();
        Ok(Self { source, kernel })
    }

    /// The number of independent spectra to average over: 1 if there is no randomness.
    pub fn replicas(&self) -> usize {
        match self.source {
            Eigenvalues::Regular(_) | Eigenvalues::Dense(_) => 1,
            Eigenvalues::Probed(_) | Eigenvalues::Sampled(_) => REPLICAS,
        }
    }

    /// The rough cost of one spectrum.
    pub fn cost(&self) -> Cost {
        let (nodes, degree) = match &self.source {
            Eigenvalues::Regular(_) => (0.0, 0.0),
            Eigenvalues::Dense(graph) => {
                let nodes = graph.node_count() as f64;
                return Cost {
                    seconds: 2e-10 * nodes.powi(3),
                    bytes: 24.0 * nodes * nodes,
                };
            }
            Eigenvalues::Probed(graph) => {
                let nodes = graph.node_count();
                (
                    nodes.max(SAMPLED_NODES) as f64,
                    2.0 * graph.edge_count() as f64 / nodes as f64,
                )
            }
            Eigenvalues::Sampled(ensemble) => (SAMPLED_NODES as f64, ensemble.degree_law().mean()),
        };
        Cost {
            seconds: 0.1 + 3e-9 * nodes * (3.0 + degree) * self.steps(2.0) as f64,
            bytes: 1e6 + nodes * (100.0 + 40.0 * degree),
        }
    }

    /// The Lanczos steps that resolve the kernel on a spectrum reaching up to `top`.
    fn steps(&self, top: f64) -> usize {
        let steepness = match self.kernel.shape() {
            Shape::RandomWalk { p, a } => f64::from(p) / a,
            shape => -1e6 * shape.ln_at(1e-6),
        };
        (100.0 + 6.0 * (steepness * top).sqrt()).min(1500.0) as usize
    }

    /// One spectrum.
    ///
    /// # Errors
    /// If a graph cannot be sampled, or an eigenvalue solver fails.
    pub fn sample(&self, rng: &mut dyn Rng) -> Result<Spectrum, CavityError> {
        let eigenvalues = match &self.source {
            Eigenvalues::Regular(degree) => return Ok(Spectrum::regular(*degree, &self.kernel)),
            Eigenvalues::Dense(graph) => self.diagonalise(graph)?,
            Eigenvalues::Probed(graph) => self.probe(graph, false, rng)?,
            Eigenvalues::Sampled(ensemble) => {
                let graph = ensemble.sample(ensemble.feasible_size(SAMPLED_NODES), rng)?;
                self.probe(&graph, true, rng)?
            }
        };
        Ok(Spectrum::new(&eigenvalues, &self.kernel))
    }

    fn diagonalise(&self, graph: &Graph) -> Result<Vec<(f64, f64)>, CavityError> {
        let (nodes, kernel) = (graph.node_count(), &self.kernel);
        let scale = |node| kernel.laplacian_scale(graph.strength(node));
        let mut laplacian = Mat::zeros(nodes, nodes);
        for node in 0..nodes {
            laplacian[(node, node)] = kernel.laplacian_diagonal(graph.strength(node));
        }
        for (i, j, weight) in graph.edges() {
            laplacian[(j, i)] = -scale(i) * weight * scale(j);
        }
        let values = laplacian
            .self_adjoint_eigenvalues(Side::Lower)
            .map_err(|_| lanczos::FAILED)?;
        Ok(values.into_iter().map(|value| (value, 1.0)).collect())
    }

    /// In an infinite graph, the one constant mode of the giant component has no weight.
    fn probe(
        &self,
        graph: &Graph,
        infinite: bool,
        rng: &mut dyn Rng,
    ) -> Result<Vec<(f64, f64)>, CavityError> {
        let nodes = graph.node_count();
        let top = match self.kernel.laplacian() {
            Laplacian::Combinatorial => {
                2.0 * (0..nodes).map(|i| graph.strength(i)).fold(0.0, f64::max)
            }
            _ => 2.0,
        };
        let operator = lanczos::Operator::new(graph, &self.kernel, infinite);
        let mut eigenvalues = Vec::new();
        for _ in 0..(SAMPLED_NODES / nodes).max(1) {
            eigenvalues.extend(operator.quadrature(self.steps(top), rng)?);
        }
        Ok(eigenvalues)
    }
}
