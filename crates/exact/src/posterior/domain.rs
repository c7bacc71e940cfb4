//! One graph, and the work on it that all kernels share.

use super::cholesky::Structure;
use super::kernel::{
    Basis, Laplacian, NullSpace, Partition, Spectrum, by_community, components, is_useful_gap,
    spectral_bound, spectral_gap,
};
use super::solve::{SMALL, Solver};
use super::workers::Workers;
use crate::ExactError;
use gpcurves_graphs::Graph;
use gpcurves_model::{self as model, Cost, Kernel, context};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Up to this size a component takes the dense solver a few milliseconds, so it stays out of the
/// operator, whose spectral gap it could only narrow.
const ALWAYS_DENSE: usize = 200;
/// If a neighbour has more neighbours than this on average, the graph is unlike a map or a mesh.
const CROWDED_DEGREE: f64 = 8.0;
/// Up to so many nodes, a block of vectors stays in the processor's cache in any order.
const CACHED_NODES: usize = 4000;

/// A graph, ready for any number of kernels.
///
/// It keeps what they share, once one of them has needed it: the symbolic step of each sparse
/// factor, the spectra of dense components, and bounds on the eigenvalues of the others.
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
    pub(super) graph: &'g Graph,
    pub(super) solver: Solver,
    pub(super) memory: f64,
    pub(super) label_sets: usize,
    /// The largest first, and each in breadth-first order.
    components: Vec<Vec<u32>>,
    /// The largest and the mean sum of edge weights at a node.
    pub(super) strength: f64,
    pub(super) mean_strength: f64,
    /// The sum of the squared degrees, over the sum of the degrees.
    neighbour_degree: f64,
    dense_parts: OnceLock<Arc<Partition>>,
    split_parts: OnceLock<Arc<Partition>>,
    /// By the reach of the matrix: the symbolic step, or the cost at which it was given up.
    eliminations: Mutex<BTreeMap<u32, Result<Elimination, Cost>>>,
    /// By the Laplacian, and the first node of the component.
    spectra: Mutex<BTreeMap<(usize, u32), SharedSpectrum>>,
    /// For each Laplacian.
    bases: [OnceLock<Basis>; 2],
}

type SharedSpectrum = Arc<OnceLock<Result<Arc<Spectrum>, ExactError>>>;

/// The symbolic step on all nodes that have an edge, and the partition that follows its order.
#[derive(Clone)]
pub(super) struct Elimination {
    pub structure: Arc<Structure>,
    pub parts: Arc<Partition>,
}

/// 0 for the normalised Laplacian, and 1 for the combinatorial one.
pub(super) fn laplacian_index(kernel: &Kernel) -> usize {
    usize::from(kernel.laplacian() != model::Laplacian::Normalised)
}

/// What these locks guard is whole between any two calls that can unwind.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
        let mut components = components(graph, None);
        components.sort_by_key(|nodes| Reverse(nodes.len()));
        let nodes = || 0..graph.node_count();
        let squares: f64 = nodes()
            .map(|node| (graph.degree(node) as f64).powi(2))
            .sum();
        Ok(Self {
            graph,
            solver,
            memory: context::memory(),
            label_sets: 1,
            components,
            strength: graph.greatest_strength(),
            mean_strength: nodes().map(|node| graph.strength(node)).sum::<f64>()
                / graph.node_count() as f64,
            neighbour_degree: squares / (2 * graph.edge_count()).max(1) as f64,
            dense_parts: OnceLock::new(),
            split_parts: OnceLock::new(),
            eliminations: Mutex::default(),
            spectra: Mutex::default(),
            bases: Default::default(),
        })
    }

    /// Limits one prior with one posterior to about `bytes`. [`Solver::Auto`] then turns to a leaner
    /// solver, and any other is refused before it allocates. The default is the memory of the
    /// current [context](gpcurves_model::context).
    #[must_use]
    pub fn with_memory(mut self, bytes: f64) -> Self {
        self.memory = bytes;
        self
    }

    /// Says that about `count` sets of labels will be fitted, which makes a spectrum worth more.
    #[must_use]
    pub fn with_label_sets(mut self, count: usize) -> Self {
        self.label_sets = count.max(1);
        self
    }

    /// The threads for work that needs `bytes` on one of them.
    pub(super) fn workers(&self, bytes: f64) -> Workers {
        Workers {
            threaded: true,
            spare_bytes: (self.memory - bytes).max(0.0),
        }
    }

    /// The sizes of the components that have an edge, largest first.
    pub(super) fn sizes(&self) -> impl Iterator<Item = usize> {
        self.components
            .iter()
            .map(Vec::len)
            .take_while(|&size| size > 1)
    }

    /// The largest component that stays dense beside an operator.
    pub(super) fn dense_up_to(&self) -> usize {
        match self.solver {
            Solver::Iterative | Solver::Columns => SMALL.min(self.components[0].len() - 1).max(1),
            _ => ALWAYS_DENSE,
        }
    }

    fn large_components(&self) -> impl Iterator<Item = &Vec<u32>> {
        let dense_up_to = self.dense_up_to();
        self.components
            .iter()
            .take_while(move |nodes| nodes.len() > dense_up_to)
    }

    /// The number of an operator's nodes.
    pub(super) fn large_nodes(&self) -> usize {
        self.large_components().map(Vec::len).sum()
    }

    /// Whether a few steps from a node reach many others.
    pub(super) fn is_crowded(&self) -> bool {
        self.neighbour_degree > CROWDED_DEGREE
    }

    /// The mean number of entries in a row of L.
    pub(super) fn row_length(&self) -> f64 {
        1.0 + 2.0 * self.graph.edge_count() as f64 / self.graph.node_count() as f64
    }

    /// Every component as a block.
    pub(super) fn dense_parts(&self) -> &Arc<Partition> {
        let parts = || Arc::new(Partition::new(self.components.clone(), usize::MAX));
        self.dense_parts.get_or_init(parts)
    }

    /// The small components as blocks, and the others for an operator.
    pub(super) fn split_parts(&self) -> &Arc<Partition> {
        let parts = || {
            let mut parts = Partition::new(self.components.clone(), self.dense_up_to());
            if parts.large.len() > CACHED_NODES && self.is_crowded() {
                parts.reorder(&by_community(self.graph, &parts.large));
            }
            Arc::new(parts)
        };
        self.split_parts.get_or_init(parts)
    }

    /// The symbolic step for matrices that join nodes up to `reach` edges apart.
    ///
    /// # Errors
    /// A lower bound on the cost of a factor, if that passes `limit`.
    pub(super) fn elimination(&self, reach: u32, limit: Cost) -> Result<Elimination, Cost> {
        let mut known = lock(&self.eliminations);
        match known.get(&reach) {
            Some(Ok(found)) if Structure::exceeds(found.structure.cost, limit) => {
                return Err(found.structure.cost);
            }
            Some(Ok(found)) => return Ok(found.clone()),
            Some(&Err(needs)) if Structure::exceeds(needs, limit) => return Err(needs),
            _ => {}
        }
        let _stage = context::stage("ordering the nodes", None);
        let mut parts = Partition::new(self.components.clone(), 1);
        let found = Structure::new(self.graph, &parts.large, reach, limit).map(|structure| {
            parts.reorder(&structure.order);
            Elimination {
                structure: Arc::new(structure),
                parts: Arc::new(parts),
            }
        });
        known.insert(reach, found.clone());
        found
    }

    /// The spectrum of one of the blocks of `parts`.
    pub(super) fn spectrum(
        &self,
        kernel: &Kernel,
        parts: &Partition,
        block: usize,
    ) -> Result<Arc<Spectrum>, ExactError> {
        let nodes = &parts.blocks[block];
        let cell = lock(&self.spectra)
            .entry((laplacian_index(kernel), nodes[0]))
            .or_default()
            .clone();
        let diagonalise = || {
            let is_slow = nodes.len() > ALWAYS_DENSE;
            let _stage = is_slow.then(|| context::stage("diagonalising the Laplacian", None));
            Spectrum::new(&Laplacian::new(self.graph, kernel, nodes, &parts.position)).map(Arc::new)
        };
        cell.get_or_init(diagonalise).clone()
    }

    /// L on the large components, in the order of `parts`, with its null space.
    pub(super) fn laplacian(&self, kernel: &Kernel, parts: &Partition) -> Laplacian {
        let mut matrix = Laplacian::new(self.graph, kernel, &parts.large, &parts.position);
        matrix.null = self.null_space(kernel, parts);
        matrix
    }

    /// The null space of L on the large components, in the order of `parts`.
    pub(super) fn null_space(&self, kernel: &Kernel, parts: &Partition) -> NullSpace {
        let mut entries = vec![(0, 0.0); parts.large.len()];
        for (nodes, component) in self.large_components().zip(0..) {
            let volume: f64 = nodes.iter().map(|&node| self.mass(kernel, node)).sum();
            for &node in nodes {
                entries[parts.place(node as usize)] =
                    (component, (self.mass(kernel, node) / volume).sqrt());
            }
        }
        NullSpace { entries }
    }

    /// The square of a node's entry in a null vector of L, up to a factor.
    fn mass(&self, kernel: &Kernel, node: u32) -> f64 {
        kernel
            .laplacian_scale(self.graph.strength(node as usize))
            .powi(-2)
    }

    /// L on the large components, with close bounds on its eigenvalues apart from 0.
    pub(super) fn basis(&self, kernel: &Kernel) -> Basis {
        *self.bases[laplacian_index(kernel)].get_or_init(|| {
            let mut basis = Basis::plain(self.highest_eigenvalue(kernel));
            if is_useful_gap(self.large_nodes(), self.widest_gap(kernel), basis.high) {
                let _stage = context::stage("finding the spectral gap", None);
                let mut matrix = self.laplacian(kernel, self.split_parts());
                matrix.bound = basis.high;
                basis.low = spectral_gap(&matrix);
            }
            basis
        })
    }

    /// An upper bound. For the combinatorial Laplacian it is Merris's: a node's strength plus the mean
    /// strength of its neighbours. Where there are hubs that is half of twice the largest strength.
    fn highest_eigenvalue(&self, kernel: &Kernel) -> f64 {
        if kernel.laplacian() == model::Laplacian::Normalised {
            return spectral_bound(kernel, self.strength);
        }
        let strengths =
            Vec::from_iter((0..self.graph.node_count()).map(|node| self.graph.strength(node)));
        let bound = |&node: &u32| {
            let own = strengths[node as usize];
            let links = self.graph.links(node as usize);
            own + links
                .map(|(other, weight)| weight / own * strengths[other])
                .sum::<f64>()
        };
        self.large_components()
            .flatten()
            .map(bound)
            .fold(0.0, f64::max)
    }

    /// An upper bound on the spectral gap: the Rayleigh quotient of the nodes' breadth-first ranks.
    /// It shows in one pass that a road network or a mesh has no gap worth finding.
    fn widest_gap(&self, kernel: &Kernel) -> f64 {
        let (nodes, parts) = (&self.components[0], self.dense_parts());
        let (mut energy, mut moments) = (0.0, [0.0; 3]);
        for &node in nodes {
            let (rank, mass) = (parts.place(node as usize) as f64, self.mass(kernel, node));
            for (other, weight) in self.graph.links(node as usize) {
                energy += 0.5 * weight * (rank - parts.place(other) as f64).powi(2);
            }
            moments = [
                moments[0] + mass,
                moments[1] + mass * rank,
                moments[2] + mass * rank * rank,
            ];
        }
        energy / (moments[2] - moments[1] * moments[1] / moments[0])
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
