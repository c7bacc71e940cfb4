//! Approximations that need only the eigenvalues of the covariance matrix.

mod dense;
mod lanczos;
mod spectrum;

pub use spectrum::{Approximation, Spectrum};

use crate::CavityError;
use crate::cost::MOST_SUPPLIED_NODES;
use faer::Mat;
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{
    Cost, Graphs, Kernel, Laplacian, Normalisation, Observable, Problem, StudentView, Teacher,
    Truth,
};
use rand::Rng;
use std::sync::Arc;

/// Up to this size, a given graph's eigenvalues are computed exactly.
const DENSE_NODES: usize = 1500;
/// The nodes of a sampled graph. A smaller given graph gets as many probes as make this up.
const SAMPLED_NODES: usize = 50_000;
/// Each probe ends with a dense decomposition, which would outweigh the rest on a small graph.
const MOST_PROBES: usize = 40;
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
    teacher: Option<Teacher>,
}

#[derive(Clone, Debug)]
enum Eigenvalues {
    Regular(usize),
    Dense(Arc<Graph>),
    Probed(Arc<Graph>),
    /// With the size of its graphs.
    Sampled(Ensemble, usize),
}

impl Spectral {
    /// Changes whenever the same arguments would give other numbers.
    pub const VERSION: u32 = 1;

    /// Chooses how to find the spectrum.
    ///
    /// # Errors
    /// For tasks, inputs, a measure or another observable than the error, and under local
    /// normalisation, unless that is a teacher's on a small given graph.
    pub fn new(problem: &Problem) -> Result<Self, CavityError> {
        let (kernel, teacher) = (*problem.kernel(), problem.teacher().cloned());
        let source = match problem.graphs() {
            Graphs::Given(graph) if graph.node_count() <= DENSE_NODES => {
                Eigenvalues::Dense(graph.clone())
            }
            Graphs::Given(graph) => Eigenvalues::Probed(graph.clone()),
            Graphs::Ensemble(ensemble) => match ensemble.degree_law().probabilities() {
                &[(degree, _)]
                    if ensemble.is_degree_law_complete()
                        && shares_modes(&kernel, teacher.as_ref()) =>
                {
                    Eigenvalues::Regular(degree)
                }
                _ => {
                    let nodes = match ensemble {
                        Ensemble::Sampler(_) => MOST_SUPPLIED_NODES,
                        Ensemble::Folder(_) => usize::MAX,
                        _ => SAMPLED_NODES,
                    };
                    Eigenvalues::Sampled(ensemble.clone(), ensemble.feasible_size(nodes))
                }
            },
        };
        let is_local = |kernel: Kernel| kernel.normalisation() != Normalisation::Global;
        let true_kernel = teacher.as_ref().and_then(|teacher| teacher.kernel(&kernel));
        let fault = if is_local(kernel)
            || true_kernel.is_some_and(is_local) && !matches!(source, Eigenvalues::Dense(_))
        {
            "the spectral approximations need global normalisation"
        } else if problem.tasks().is_some() || problem.observable() != Observable::Error {
            "the spectral approximations give only the error of a single task"
        } else if !problem.treats_nodes_alike() {
            "the spectral approximations do not support `inputs` or a `measure`"
        } else {
            return Ok(Self {
                source,
                kernel,
                teacher,
            });
        };
        Err(CavityError::unsupported(fault))
    }

    /// The number of independent spectra to average over: 1 if there is no randomness.
    pub fn replicas(&self) -> usize {
        let is_perturbed = matches!(self.view(), StudentView::Perturbed(_));
        match self.source {
            Eigenvalues::Regular(_) | Eigenvalues::Dense(_) if !is_perturbed => 1,
            _ => REPLICAS,
        }
    }

    fn view(&self) -> &StudentView {
        self.teacher
            .as_ref()
            .map_or(&StudentView::Same, |teacher| &teacher.view)
    }

    /// The rough cost of one spectrum.
    pub fn cost(&self) -> Cost {
        let passes: f64 = if shares_modes(&self.kernel, self.teacher.as_ref()) {
            1.0
        } else {
            4.0
        };
        let (nodes, degree) = match &self.source {
            Eigenvalues::Regular(_) => (0.0, 0.0),
            Eigenvalues::Dense(graph) => {
                let nodes = graph.node_count() as f64;
                return Cost {
                    seconds: passes * 2e-10 * nodes.powi(3),
                    bytes: passes.sqrt() * 24.0 * nodes * nodes,
                };
            }
            Eigenvalues::Probed(graph) => {
                let nodes = graph.node_count();
                (
                    nodes.max(SAMPLED_NODES) as f64,
                    2.0 * graph.edge_count() as f64 / nodes as f64,
                )
            }
            Eigenvalues::Sampled(ensemble, nodes) => (
                SAMPLED_NODES.max(*nodes) as f64,
                ensemble.degree_law().mean(),
            ),
        };
        Cost {
            seconds: 0.1 + passes * 3e-9 * nodes * (3.0 + degree) * steps(&self.kernel, 2.0) as f64,
            bytes: 1e6 + nodes * (100.0 + 40.0 * degree),
        }
    }

    /// One spectrum.
    ///
    /// # Errors
    /// If a graph cannot be sampled, or an eigenvalue solver fails.
    pub fn sample(&self, rng: &mut dyn Rng) -> Result<Spectrum, CavityError> {
        let (kernel, teacher) = (&self.kernel, self.teacher.as_ref());
        let graph = match &self.source {
            &Eigenvalues::Regular(degree) => {
                return Ok(self.with_shared_modes(&spectrum::kesten_mckay(degree, kernel)));
            }
            Eigenvalues::Dense(graph) | Eigenvalues::Probed(graph) => graph.clone(),
            Eigenvalues::Sampled(ensemble, nodes) => ensemble.sample(*nodes, rng)?.into(),
        };
        let seen = match self.view() {
            StudentView::Same => graph.clone(),
            StudentView::Other(other) => other.clone(),
            StudentView::Perturbed(change) => change.apply(&graph, rng).into(),
        };
        let is_dense = matches!(self.source, Eigenvalues::Dense(_));
        let eigenvalues = match is_dense {
            true => dense::eigenvalues(&seen, kernel)?,
            false => self.probe(&seen, rng)?,
        };
        let Some(teacher) = teacher.filter(|_| !shares_modes(kernel, teacher)) else {
            return Ok(self.with_shared_modes(&eigenvalues));
        };
        let true_kernel = teacher.kernel(kernel).unwrap_or(*kernel);
        let powers = match (&teacher.truth, is_dense) {
            (Truth::Target(values), true) => dense::powers(
                &seen,
                kernel,
                &Mat::from_fn(values.len(), 1, |i, _| values[i]),
            )?,
            (_, true) => dense::powers(&seen, kernel, &dense::root(&graph, &true_kernel)?)?,
            (Truth::Target(values), false) => {
                let square =
                    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64;
                self.powers(&seen, values, square)?
            }
            (_, false) => {
                let operator = self.operator(&graph, &true_kernel);
                let root = |lambda: f64| (0.5 * true_kernel.shape().ln_at(lambda.max(0.0))).exp();
                let steps = steps_on(&graph, &true_kernel);
                let draw = |_| operator.apply(&root, &operator.probe(rng), steps);
                let all = (0..probes(&graph))
                    .map(draw)
                    .collect::<Result<Vec<_>, _>>()?;
                // The functions share one κ, which makes their mean square 1.
                let square = |function: &Vec<f64>| function.iter().map(|x| x * x).sum::<f64>();
                let total: f64 = all.iter().map(square).sum();
                let powers = all
                    .iter()
                    .map(|one| self.powers(&seen, one, square(one) / total));
                powers.collect::<Result<Vec<_>, _>>()?.concat()
            }
        };
        Ok(Spectrum::new(&eigenvalues, kernel).with_teacher(&powers, kernel, teacher.noise))
    }

    /// The spectrum from the Laplacian's, if any teacher's kernel is a function of that too.
    fn with_shared_modes(&self, eigenvalues: &[(f64, f64)]) -> Spectrum {
        let spectrum = Spectrum::new(eigenvalues, &self.kernel);
        let Some(teacher) = &self.teacher else {
            return spectrum;
        };
        let true_kernel = teacher.kernel(&self.kernel).unwrap_or(self.kernel);
        let ln_kappa = Spectrum::new(eigenvalues, &true_kernel).ln_kappa();
        let total: f64 = eigenvalues.iter().map(|point| point.1).sum();
        let power = |&(lambda, weight): &(f64, f64)| {
            (
                lambda,
                ((weight / total).ln() + true_kernel.shape().ln_at(lambda.max(0.0)) - ln_kappa)
                    .exp(),
            )
        };
        spectrum.with_teacher(
            &Vec::from_iter(eigenvalues.iter().map(power)),
            &self.kernel,
            teacher.noise,
        )
    }

    /// In an infinite graph, the one constant mode of the giant component has no weight.
    fn operator<'a>(&self, graph: &'a Graph, kernel: &Kernel) -> lanczos::Operator<'a> {
        lanczos::Operator::new(
            graph,
            kernel,
            matches!(self.source, Eigenvalues::Sampled(..)),
        )
    }

    /// The eigenvalues of the student's Laplacian, with their relative weights.
    fn probe(&self, graph: &Graph, rng: &mut dyn Rng) -> Result<Vec<(f64, f64)>, CavityError> {
        let operator = self.operator(graph, &self.kernel);
        let kernels = self
            .teacher
            .iter()
            .filter_map(|teacher| teacher.kernel(&self.kernel));
        let steps = kernels
            .map(|one| steps_on(graph, &one))
            .fold(steps_on(graph, &self.kernel), usize::max);
        let mut eigenvalues = Vec::new();
        for _ in 0..probes(graph) {
            eigenvalues.extend(operator.quadrature(&operator.probe(rng), steps)?);
        }
        Ok(eigenvalues)
    }

    /// Those eigenvalues, with the parts of the mean `square` of `function` that their modes hold.
    fn powers(
        &self,
        graph: &Graph,
        function: &[f64],
        square: f64,
    ) -> Result<Vec<(f64, f64)>, CavityError> {
        let rule = self
            .operator(graph, &self.kernel)
            .quadrature(function, steps_on(graph, &self.kernel))?;
        Ok(rule
            .into_iter()
            .map(|(lambda, share)| (lambda, share * square))
            .collect())
    }
}

/// Whether the true covariance is a function of the student's Laplacian.
fn shares_modes(student: &Kernel, teacher: Option<&Teacher>) -> bool {
    let conventions = |kernel: &Kernel| {
        (
            kernel.laplacian(),
            kernel.isolated_laplacian(),
            kernel.normalisation(),
        )
    };
    teacher.is_none_or(|teacher| {
        teacher.view == StudentView::Same
            && teacher
                .kernel(student)
                .is_some_and(|own| conventions(&own) == conventions(student))
    })
}

/// The random vectors that are tried on one graph.
fn probes(graph: &Graph) -> usize {
    (SAMPLED_NODES / graph.node_count()).clamp(1, MOST_PROBES)
}

/// The Lanczos steps that resolve `kernel` on a spectrum reaching up to `top`.
fn steps(kernel: &Kernel, top: f64) -> usize {
    (100.0 + 6.0 * (kernel.shape().steepness() * top).sqrt()).min(1500.0) as usize
}

fn steps_on(graph: &Graph, kernel: &Kernel) -> usize {
    match kernel.laplacian() {
        Laplacian::Combinatorial => steps(kernel, 2.0 * graph.greatest_strength()),
        _ => steps(kernel, 2.0),
    }
}
