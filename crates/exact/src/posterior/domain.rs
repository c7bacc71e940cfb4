//! One graph, and the choice of solver for each kernel on it.

use super::prior::GraphPrior;
use super::sampled::WIDTH;
use super::similar::similar;
use crate::ExactError;
use crate::posterior::cholesky::Structure;
use crate::posterior::instance::components;
use crate::posterior::kernel::{
    Diagonal, Factoring, Markov, Partition, Prior, SPARSE_TOLERANCE, dense_seconds,
    product_seconds, products, spectral_bound,
};
use crate::posterior::solve::{MAX_AUTO_DENSE, SMALL, Solver, solve_seconds};
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, Kernel};
use rand::Rng;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Besides every component's prior, the dense solver holds up to this many matrices of the largest
/// one's size: while diagonalising, and again for the factor, its inverse and the posterior.
const DENSE_WORK_MATRICES: f64 = 4.0;
/// Up to this size a component takes the dense solver a millisecond, so nothing is compared.
const ALWAYS_DENSE: usize = 200;
/// A typical number of iterations, and the blocks of random functions that give 10% at each node.
const ITERATIONS: f64 = 100.0;
const BLOCKS: f64 = 25.0;
/// The iterative solver holds 12 blocks of vectors, and the Laplacian.
const ITERATIVE_NODE_BYTES: f64 = (12 * 8 * WIDTH + 200) as f64;
/// The longest that the iterative solver spends on exact prior variances.
const DIAGONAL_SECONDS: f64 = 30.0;
/// Failing that, the relative variance to which it estimates κ.
const KAPPA_VARIANCE: f64 = 1e-4;

/// A graph, ready for any number of kernels.
///
/// It keeps the sparse solver's symbolic step, one for each smoothness, which serves every
/// lengthscale, Laplacian, normalisation and set of labels.
///
/// ```
/// use gpcurves_exact::rand::{SeedableRng, rngs::ChaCha8Rng};
/// use gpcurves_exact::{Domain, Solver, faer::mat};
/// use gpcurves_graphs::Graph;
/// use gpcurves_model::{Kernel, Noise};
///
/// let path = Graph::from_edges(4, &[(0, 1), (1, 2), (2, 3)])?;
/// let domain = Domain::new(&path, Solver::Sparse)?;
/// let prior = domain.prior(&Kernel::matern(2.0, 3.0)?, &mut ChaCha8Rng::seed_from_u64(1))?;
/// let posterior = prior.posterior(&[3, 0], Noise::new(0.1)?)?;
/// let means = posterior.means(mat![[1.0], [-1.0]].as_ref())?;
/// assert!(means[(0, 0)] < means[(1, 0)] && means[(1, 0)] < 0.0);
/// assert!(posterior.ln_det()?.is_finite());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Domain<'g> {
    graph: &'g Graph,
    solver: Solver,
    memory: f64,
    threaded: bool,
    components: Vec<Vec<u32>>,
    /// The largest sum of edge weights at a node.
    strength: f64,
    /// By smoothness: the symbolic step, or the cost at which it was given up.
    structures: Mutex<BTreeMap<u32, Result<Arc<Structure>, Cost>>>,
}

/// The largest component for the dense solver, and the factor of the others if they have one.
struct Choice {
    dense_up_to: usize,
    factoring: Option<Factoring>,
}

impl<'g> Domain<'g> {
    /// Finds the components of `graph`. Nothing else is computed before a kernel needs it.
    ///
    /// # Errors
    /// If the graph has no nodes.
    pub fn new(graph: &'g Graph, solver: Solver) -> Result<Self, ExactError> {
        if graph.node_count() == 0 {
            return Err(ExactError::Input("the graph has no nodes".into()));
        }
        let strengths = (0..graph.node_count()).map(|node| graph.strength(node));
        Ok(Self {
            graph,
            solver,
            memory: f64::INFINITY,
            threaded: true,
            components: components(graph, None),
            strength: strengths.fold(0.0, f64::max),
            structures: Mutex::default(),
        })
    }

    /// Limits one prior with one posterior to about `bytes`. [`Solver::Auto`] then turns to a leaner
    /// solver, and any other is refused before it allocates. There is no limit by default.
    #[must_use]
    pub fn with_memory(mut self, bytes: f64) -> Self {
        self.memory = bytes;
        self
    }

    /// Keeps the sparse solver off rayon's threads, for callers that are work units themselves.
    pub(crate) fn on_one_thread(mut self) -> Self {
        self.threaded = false;
        self
    }

    /// The rough cost of a prior's memory and of one [`mean_variance`](super::Posterior::mean_variance).
    pub(crate) fn sample_cost(&self, kernel: &Kernel) -> Result<Cost, ExactError> {
        let Choice {
            dense_up_to,
            factoring,
        } = self.choose(kernel)?;
        let large: usize = self.sizes().filter(|&size| size > dense_up_to).sum();
        let unfactored = || Cost {
            seconds: self.seconds_unfactored(kernel, dense_up_to, 1.0),
            bytes: self.dense_bytes(dense_up_to) + ITERATIVE_NODE_BYTES * large as f64,
        };
        Ok(factoring.map_or_else(unfactored, |factoring| factoring.structure.cost))
    }

    /// The solver that the largest component would get. No numeric work is done.
    ///
    /// # Errors
    /// If the solver asked for cannot handle the kernel, or would not fit in memory.
    pub fn solver(&self, kernel: &Kernel) -> Result<Solver, ExactError> {
        Ok(match self.choose(kernel)? {
            Choice {
                factoring: Some(_), ..
            } => Solver::Sparse,
            Choice { dense_up_to, .. } if self.largest() > dense_up_to.max(1) => Solver::Iterative,
            _ => Solver::Dense,
        })
    }

    /// The rough time of one sparse factor of `kernel` with its selected inversion, if it has one
    /// that fits in memory and takes at most `limit` seconds. No numeric work is done.
    pub fn factor_seconds(&self, kernel: &Kernel, limit: f64) -> Option<f64> {
        let markov = Markov::new(kernel, self.strength).ok()?;
        let factoring = self.factored(markov, 2.0 * limit).ok()?.factoring?;
        Some(factoring.structure.cost.seconds)
    }

    /// The normalised prior of `kernel`. `rng` is used only if the iterative solver must estimate κ.
    ///
    /// # Errors
    /// As for [`solver`](Self::solver), and if the weights are too extreme for the kernel.
    pub fn prior(&self, kernel: &Kernel, rng: &mut dyn Rng) -> Result<GraphPrior, ExactError> {
        self.prior_to(kernel, KAPPA_VARIANCE, 0.0, rng)
    }

    /// As [`prior`](Self::prior), with this relative variance in κ if it is estimated. It is ready for
    /// many iterative solves with a share `labelled` of the nodes labelled.
    pub(crate) fn prior_to(
        &self,
        kernel: &Kernel,
        variance: f64,
        labelled: f64,
        rng: &mut dyn Rng,
    ) -> Result<GraphPrior, ExactError> {
        let Choice {
            dense_up_to,
            factoring,
        } = self.choose(kernel)?;
        let mut parts = Partition::new(self.components.clone(), dense_up_to);
        let mut stand_in = None;
        let prior = match &factoring {
            Some(factoring) => {
                parts.reorder(&factoring.structure.order);
                Prior::factored(self.graph, kernel, &parts, factoring)?
            }
            None => {
                if let Some((similar, factoring)) = similar(
                    self.graph,
                    kernel,
                    &parts.sparse,
                    (labelled, self.memory),
                    WIDTH,
                ) {
                    parts.reorder(&factoring.structure.order);
                    stand_in = Prior::factored(self.graph, &similar, &parts, &factoring)?.precision;
                }
                let diagonal = Diagonal {
                    seconds: DIAGONAL_SECONDS,
                    variance,
                };
                Prior::new(self.graph, kernel, &parts, diagonal, rng)?
            }
        };
        Ok(GraphPrior {
            parts,
            prior,
            similar: stand_in,
            memory: self.memory,
        })
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        self.components.iter().map(Vec::len)
    }

    fn largest(&self) -> usize {
        self.sizes().max().unwrap_or(1)
    }

    fn dense_bytes(&self, dense_up_to: usize) -> f64 {
        let dense = self.sizes().filter(|&size| size <= dense_up_to);
        let bytes = dense.map(|size| 8.0 * (size as f64).powi(2));
        let (sum, most) = bytes.fold((0.0, 0.0), |(sum, most), one| (sum + one, one.max(most)));
        sum + DENSE_WORK_MATRICES * most
    }

    fn choose(&self, kernel: &Kernel) -> Result<Choice, ExactError> {
        let largest = self.largest();
        let unfactored = |dense_up_to| Choice {
            dense_up_to,
            factoring: None,
        };
        match self.solver {
            Solver::Dense => {
                ExactError::check_memory(
                    "the dense solver",
                    self.dense_bytes(largest),
                    self.memory,
                )?;
                Ok(unfactored(largest))
            }
            Solver::Iterative => Ok(unfactored(SMALL.min(largest - 1))),
            Solver::Sparse => match (Markov::new(kernel, self.strength)?, largest) {
                (_, 1) => Ok(unfactored(1)),
                (markov, _) => self.factored(markov, f64::INFINITY),
            },
            Solver::Auto => {
                let halves = std::iter::successors(Some(MAX_AUTO_DENSE), |size| Some(size / 2));
                let mut sizes = halves.take_while(|&size| size > SMALL);
                let fitting = sizes.find(|&size| self.dense_bytes(size) <= self.memory);
                let dense_up_to = fitting.unwrap_or(SMALL);
                let factored = Markov::new(kernel, self.strength)
                    .ok()
                    .filter(|_| largest > ALWAYS_DENSE.min(dense_up_to))
                    .and_then(|markov| {
                        self.factored(markov, self.seconds_unfactored(kernel, dense_up_to, BLOCKS))
                            .ok()
                    });
                Ok(factored.unwrap_or(unfactored(dense_up_to)))
            }
        }
    }

    /// The rough time of a prior and a posterior's variances without the sparse solver, if the
    /// iterative one takes `blocks` blocks of random functions.
    fn seconds_unfactored(&self, kernel: &Kernel, dense_up_to: usize, blocks: f64) -> f64 {
        let row = 1.0 + 2.0 * self.graph.edge_count() as f64 / self.graph.node_count() as f64;
        let products = products(
            kernel.shape(),
            spectral_bound(kernel, self.strength),
            SPARSE_TOLERANCE,
        );
        let seconds = |size: usize| {
            let nodes = size as f64;
            if size <= dense_up_to {
                dense_seconds(nodes, nodes * row, products)
                    + solve_seconds(nodes, 0.5 * nodes, false)
            } else {
                blocks
                    * ITERATIONS
                    * products.unwrap_or(f64::INFINITY)
                    * product_seconds(nodes * row, WIDTH)
            }
        };
        self.sizes().map(seconds).sum()
    }

    /// The sparse solver on every node that has an edge, if it fits and takes at most `seconds`.
    fn factored(&self, markov: Markov, seconds: f64) -> Result<Choice, ExactError> {
        // The prior takes one factor with its inversion, and the posterior another.
        let limit = Cost {
            seconds: 0.5 * seconds,
            bytes: self.memory,
        };
        let mut structures = self
            .structures
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let found = match structures.get(&markov.smoothness) {
            Some(Ok(known)) if Structure::exceeds(known.cost, limit) => Err(known.cost),
            Some(Ok(known)) => Ok(known.clone()),
            Some(&Err(needs)) if Structure::exceeds(needs, limit) => Err(needs),
            _ => {
                let joined = self.components.iter().filter(|nodes| nodes.len() > 1);
                let nodes: Vec<u32> = joined.flatten().copied().collect();
                let found =
                    Structure::new(self.graph, &nodes, markov.smoothness, limit).map(Arc::new);
                structures.insert(markov.smoothness, found.clone());
                found
            }
        };
        let structure = found.map_err(|needs| Structure::refusal(needs, limit))?;
        Ok(Choice {
            dense_up_to: 1,
            factoring: Some(Factoring {
                markov,
                structure,
                threaded: self.threaded,
            }),
        })
    }
}

impl std::fmt::Debug for Domain<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Domain")
            .field("nodes", &self.graph.node_count())
            .field("solver", &self.solver)
            .finish_non_exhaustive()
    }
}
