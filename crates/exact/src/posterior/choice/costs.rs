//! The time and the memory of each solver on one graph.

use crate::posterior::cholesky::Structure;
use crate::posterior::domain::Domain;
use crate::posterior::kernel::{
    BLOCK, Operator, SPARSE_TOLERANCE, dense_seconds, eigen_seconds, products, spectral_bound,
};
use crate::posterior::sampled::solve_bytes;
use crate::posterior::similar::Conditioning;
use crate::posterior::solve::{Solver, solve_seconds};
use crate::posterior::workload::{Wanted, Workload};
use gpcurves_model::{Cost, Kernel, Normalisation};

/// A multiply-add in a product of dense matrices, and writing or reading an entry of one.
const MULTIPLY_ADD_SECONDS: f64 = 6e-11;
const ENTRY_SECONDS: f64 = 3e-9;
/// Adding a multiple of a stored number to a sum.
const STREAM_SECONDS: f64 = 6e-10;
/// Besides every component's prior, the dense solver holds up to this many matrices of the largest
/// one's size: while diagonalising, and again for the factor, its inverse and the posterior.
const DENSE_WORK_MATRICES: f64 = 4.0;
/// The memory of the Laplacian for each of its entries, and of a node's variances and indices.
const LAPLACIAN_ENTRY_BYTES: f64 = 12.0;
const NODE_BYTES: f64 = 150.0;
/// The most memory for the terms of one recurrence. Longer ones are not shared between kernels.
const MOST_MOMENT_BYTES: f64 = 5e8;
/// A search spreads its kernels over two Laplacians, and over about four variables of each.
const LAPLACIANS: f64 = 2.0;
const BASES: f64 = 8.0;
/// Sampled prior variances rest on the columns of at least so many nodes. The iterative solver, which
/// has no other use for them, takes at most so many.
pub(in crate::posterior) const LEAST_ANCHORS: usize = 64;
pub(in crate::posterior) const MOST_ANCHORS: usize = 256;
/// The longest that suggestions spend on finding every gain exactly with an operator.
const EXACT_GAINS_SECONDS: f64 = 2.0;
/// The iterations of conjugate gradients if the labels are not known yet.
const TYPICAL_ITERATIONS: f64 = 100.0;

/// A kernel, and what will be asked of it.
#[derive(Clone, Copy)]
pub(in crate::posterior) struct Request<'a> {
    pub kernel: &'a Kernel,
    pub workload: &'a Workload,
    /// The labelled nodes, if they are known.
    pub nodes: Option<&'a [usize]>,
    /// The nodes whose mean variance is to be 1, if not all.
    pub unit: Option<&'a [usize]>,
    /// If C among the labelled nodes is itself wanted, the number of kernels that get it at once.
    pub batch: Option<usize>,
}

/// How an operator's prior variances are found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::posterior) enum DiagonalMethod {
    /// Exactly, by half a product for each node.
    Products,
    /// Exactly, by selected inversions of a few shifted factors.
    Shifts,
    /// From the columns at some nodes, and random functions.
    Sampled,
    /// Only their sum, from random functions.
    Trace,
}

/// What one way of applying the kernel takes.
#[derive(Clone, Copy)]
pub(super) struct Application {
    pub degree: usize,
    /// The time of one step of the series, on a block of vectors.
    pub step_seconds: f64,
    /// The needs of its factor with a selected inversion, if the variable is a resolvent.
    pub factor: Option<Cost>,
    /// Whether other kernels can use the same variable.
    pub is_common: bool,
    /// The number of shifted factors that give the exact diagonal, if any do.
    pub shifts: Option<usize>,
}

/// What a solver would need, and how it would work.
#[derive(Clone, Copy, Debug)]
pub(in crate::posterior) struct Offer {
    pub solver: Solver,
    pub cost: Cost,
    /// Whether its variances have no sampling error.
    pub is_exact: bool,
    pub diagonal: DiagonalMethod,
    /// The time of the exact diagonal, and of one product with a block of vectors.
    pub diagonal_seconds: f64,
    pub product_seconds: f64,
    /// Whether the terms of the recurrence are worth keeping for other kernels.
    pub keeps_moments: bool,
    pub has_exact_gains: bool,
}

impl Offer {
    fn exact(solver: Solver, seconds: f64, bytes: f64) -> Self {
        Self {
            solver,
            cost: Cost { seconds, bytes },
            is_exact: true,
            diagonal: DiagonalMethod::Products,
            diagonal_seconds: 0.0,
            product_seconds: 0.0,
            keeps_moments: false,
            has_exact_gains: false,
        }
    }
}

fn cholesky_seconds(size: f64) -> f64 {
    size * size * (ENTRY_SECONDS + MULTIPLY_ADD_SECONDS * size / 6.0)
}

/// The time of Aᵀ A, or of a triangular solve, with `labels` columns of `nodes` entries.
fn gram_seconds(labels: f64, nodes: f64) -> f64 {
    labels * nodes * (ENTRY_SECONDS + MULTIPLY_ADD_SECONDS * labels / 2.0)
}

fn blocks(vectors: f64) -> f64 {
    (vectors / BLOCK as f64).ceil()
}

impl<'a> Request<'a> {
    /// For labels that are not known yet.
    pub fn any_labels(kernel: &'a Kernel, workload: &'a Workload) -> Self {
        Self {
            kernel,
            workload,
            nodes: None,
            unit: None,
            batch: None,
        }
    }

    fn posteriors(&self) -> f64 {
        self.workload.posteriors as f64
    }

    /// The time of a sparse prior and its posteriors, in factors with their selected inversions.
    pub(super) fn factors(&self) -> f64 {
        match self.workload.wanted {
            Wanted::Likelihood => 1.0 + 0.5 * self.posteriors(),
            _ => 1.0 + self.posteriors(),
        }
    }
}

impl Domain<'_> {
    /// The share of the nodes that have a label. If they are not known, it is taken to be a half.
    fn labelled_share(&self, request: &Request) -> f64 {
        request.nodes.map_or(0.5, |nodes| {
            nodes.len() as f64 / self.graph.node_count() as f64
        })
    }

    /// The number of priors that one spectrum will serve.
    fn spectrum_users(&self, request: &Request) -> f64 {
        (request.workload.kernels as f64 / LAPLACIANS * self.label_sets as f64).max(1.0)
    }

    /// A function that gives the time to build a dense component of some size, and whether that is
    /// done from its shared spectrum.
    pub(in crate::posterior) fn dense_builder(
        &self,
        request: &Request,
    ) -> impl Fn(usize) -> (f64, bool) {
        let (users, row) = (self.spectrum_users(request), self.row_length());
        let is_block = request.workload.wanted == Wanted::Likelihood;
        let (kernel, share) = (request.kernel, self.labelled_share(request));
        let terms = || {
            products(
                kernel.shape(),
                spectral_bound(kernel, self.strength),
                SPARSE_TOLERANCE,
            )
        };
        let terms = (!is_block).then(terms).flatten();
        move |size| {
            let nodes = size as f64;
            let shared = |wanted| eigen_seconds(nodes) / users + gram_seconds(wanted, nodes);
            match dense_seconds(nodes, nodes * row, terms) {
                _ if is_block => (shared(share * nodes), true),
                alone if alone <= shared(nodes) => (alone, false),
                _ => (shared(nodes), true),
            }
        }
    }

    /// The dense solver on the components of up to `largest` nodes.
    pub(super) fn dense_offer(&self, request: &Request, largest: usize) -> Offer {
        let (build, share) = (self.dense_builder(request), self.labelled_share(request));
        let (mut seconds, mut bytes, mut most) = (0.0, 0.0, 0.0_f64);
        for size in self.sizes().filter(|&size| size <= largest) {
            let (nodes, (prior, is_shared)) = (size as f64, build(size));
            let posterior = match request.workload.wanted {
                Wanted::Likelihood => cholesky_seconds(share * nodes),
                _ => solve_seconds(nodes, share * nodes, false),
            };
            seconds += prior + request.posteriors() * posterior;
            bytes += 8.0 * nodes * nodes * (1.0 + LAPLACIANS * f64::from(is_shared));
            most = most.max(8.0 * nodes * nodes);
        }
        Offer::exact(Solver::Dense, seconds, bytes + DENSE_WORK_MATRICES * most)
    }

    pub(super) fn sparse_offer(&self, request: &Request, structure: &Structure) -> Offer {
        let second = 8.0 * structure.entries() * f64::from(request.workload.holds_two_factors);
        let Cost { seconds, bytes } = structure.cost;
        Offer::exact(Solver::Sparse, request.factors() * seconds, bytes + second)
    }

    pub(in crate::posterior) fn conditioning<'a>(&self, request: &Request<'a>) -> Conditioning<'a> {
        Conditioning {
            kernel: request.kernel,
            strength: self.strength,
            labelled: self.labelled_share(request),
            noise: request.workload.noise,
        }
    }

    /// The iterations of conjugate gradients. A graph that `has_factor` can be preconditioned.
    fn iterations(&self, request: &Request, has_factor: bool) -> f64 {
        let conditioning = self.conditioning(request);
        let stand_in = conditioning.stand_in().filter(|_| has_factor);
        let iterations = stand_in.map_or(conditioning.iterations(), |(_, iterations)| iterations);
        (request.nodes).map_or(TYPICAL_ITERATIONS, |nodes| {
            iterations.min(nodes.len() as f64)
        })
    }

    /// The solvers that apply the kernel to vectors. `small` is the cost of the dense components.
    pub(super) fn operator_offers(
        &self,
        request: &Request,
        applying: Application,
        small: Cost,
    ) -> Vec<Offer> {
        let (workload, nodes) = (request.workload, self.large_nodes() as f64);
        let labels = request
            .nodes
            .map_or(0.0, |labelled| nodes.min(labelled.len() as f64));
        let product = applying.degree.max(1) as f64 * applying.step_seconds;
        let factor = applying.factor.unwrap_or_default();
        // A factor takes half the time of one with its inversion, and is held twice while it is copied.
        let setup = 0.5 * factor.seconds;
        let fixed_bytes = small.bytes
            + 2.0 * factor.bytes
            + nodes * (NODE_BYTES + LAPLACIAN_ENTRY_BYTES * self.row_length());
        let block_bytes = Operator::block_bytes(nodes as usize);
        let offer = |solver, seconds: f64, bytes: f64| Offer {
            product_seconds: product,
            ..Offer::exact(solver, small.seconds + seconds, fixed_bytes + bytes)
        };
        // C among the labels, its factor, and the inverse of that.
        let label_bytes = 3.0 * 8.0 * labels * labels;
        let factoring = request.posteriors() * cholesky_seconds(labels);

        if workload.wanted == Wanted::Likelihood {
            let entries = 0.5 * labels * labels * (applying.degree + 1) as f64;
            let keeps_moments = applying.is_common
                && request.batch.is_none()
                && workload.kernels as f64 > BASES
                && 8.0 * entries <= MOST_MOMENT_BYTES;
            let recurrence = setup + blocks(labels) * product;
            let recurrence = match request.batch {
                _ if keeps_moments => {
                    (recurrence + ENTRY_SECONDS * entries) * BASES / workload.kernels as f64
                }
                Some(kernels) if applying.is_common => {
                    recurrence / (kernels as f64 / LAPLACIANS).max(1.0)
                }
                _ => recurrence,
            };
            let seconds = recurrence + STREAM_SECONDS * entries + factoring;
            let solver = if self.solver == Solver::Iterative {
                self.solver
            } else {
                Solver::Columns
            };
            return vec![Offer {
                keeps_moments,
                ..offer(solver, seconds, block_bytes + label_bytes)
            }];
        }

        let by_products = blocks(nodes) * (0.5 * product + applying.step_seconds);
        let (exact, exact_seconds) =
            match applying.shifts.map(|count| count as f64 * factor.seconds) {
                Some(seconds) if seconds < by_products => (DiagonalMethod::Shifts, seconds),
                _ => (DiagonalMethod::Products, by_products),
            };
        let draws = blocks(workload.functions()) * product;
        let diagonal =
            |otherwise, seconds: f64| match exact_seconds <= seconds.max(workload.exact_seconds) {
                true => (exact, exact_seconds),
                false => (otherwise, seconds),
            };
        let sampling = |anchors: f64| {
            let predictions = MULTIPLY_ADD_SECONDS * 4.0 * anchors * nodes * workload.functions();
            draws + predictions + gram_seconds(anchors, nodes) + cholesky_seconds(anchors)
        };

        let anchors = labels.max(LEAST_ANCHORS as f64);
        let (method, seconds) = diagonal(DiagonalMethod::Sampled, sampling(anchors));
        let posteriors = factoring + request.posteriors() * gram_seconds(labels, nodes);
        let seconds = setup + blocks(anchors) * product + seconds + posteriors;
        let gains =
            blocks(nodes) * 1.5 * product + MULTIPLY_ADD_SECONDS * 2.0 * labels * nodes * nodes;
        // Suggestions hold the columns a second time, with those of the new labels.
        let copies = 1.0 + f64::from(workload.holds_two_factors);
        let columns = Offer {
            is_exact: method == exact,
            diagonal: method,
            diagonal_seconds: exact_seconds,
            has_exact_gains: gains <= workload.exact_seconds.min(EXACT_GAINS_SECONDS),
            ..offer(
                Solver::Columns,
                seconds,
                copies * 8.0 * anchors * nodes + block_bytes + label_bytes,
            )
        };

        let needs_each =
            request.unit.is_some() || request.kernel.normalisation() == Normalisation::Local;
        let anchors = anchors.min(MOST_ANCHORS as f64);
        let (method, seconds) = match needs_each {
            true => diagonal(
                DiagonalMethod::Sampled,
                blocks(anchors) * product + sampling(anchors),
            ),
            false => diagonal(DiagonalMethod::Trace, 2.0 * product),
        };
        let iterations = self.iterations(request, applying.factor.is_some());
        // Its blocks are narrower, and an iteration has work of its own.
        let solves = request.posteriors() * 2.0 * (iterations + 2.0) * draws;
        // Whoever has labelled nodes in hand also wants the likelihood.
        let likelihood = request
            .unit
            .map_or(0.0, |_| blocks(labels) * product + factoring);
        let sampled_bytes = 8.0 * anchors * nodes * f64::from(method == DiagonalMethod::Sampled);
        let iterative = Offer {
            is_exact: false,
            diagonal: method,
            diagonal_seconds: exact_seconds,
            ..offer(
                Solver::Iterative,
                setup + seconds + solves + likelihood,
                solve_bytes(nodes as usize) + sampled_bytes,
            )
        };
        match (self.solver, request.nodes) {
            (Solver::Columns, _) => vec![columns],
            (Solver::Iterative, _) | (_, None) => vec![iterative],
            _ => vec![columns, iterative],
        }
    }
}
