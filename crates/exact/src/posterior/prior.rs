//! The normalised prior on one graph, whichever solver holds it.

use super::columns::{DiagonalErrors, LabelledColumns};
use super::kernel::{
    Diagonal, Draws, Factoring, Group, Lanes, Laplacian, Operator, Partition, Precision, dense,
};
use super::solve::Solver;
use super::workers::Workers;
use crate::ExactError;
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Custom, Kernel, Normalisation};
use rand::Rng;
use std::sync::Arc;

/// The longest that the prior variances behind a local normalisation may take in a simulation, which
/// needs them exactly.
pub(crate) const LOCAL_SECONDS: f64 = 600.0;
/// A raw variance of a custom kernel is divided by only if it has four digits left.
const LEAST_CUSTOM_VARIANCE: f64 = 1e4 * Custom::RESOLUTION;

/// The normalised prior covariance C of one kernel on one graph, from [`Domain::prior`](crate::Domain::prior)
/// or [`LabelledNodes::prior`](crate::LabelledNodes::prior).
pub struct GraphPrior {
    pub(crate) parts: Arc<Partition>,
    /// The variance of every lone node.
    pub(crate) lone: f64,
    pub(crate) blocks: Vec<Mat<f64>>,
    /// The large components, for the iterative solver and that of the columns.
    pub(crate) operator: Option<Operator>,
    /// The large components, for the sparse solver.
    pub(crate) precision: Option<Precision>,
    /// The logarithm of the mean variance before normalisation.
    pub(crate) ln_kappa: f64,
    /// The summed variance that a component of two nodes has, or would have.
    pub(crate) pair: f64,
    /// The relative variance of κ, if the normalisation rests on an estimate, which replicas must
    /// then not share.
    pub(crate) kappa_variance: Option<f64>,
    pub(super) solver: Solver,
    /// The operator's columns at the labelled nodes, if that is the solver.
    pub(super) columns: Option<LabelledColumns>,
    /// The operator's variances, if they were sampled.
    pub(super) sampled: Option<SampledVariances>,
    /// A similar kernel on the iterative solver's nodes, to precondition it.
    pub(super) similar: Option<Precision>,
    /// Whether suggestions may take a product with the operator for every node.
    pub(super) has_exact_gains: bool,
    pub(super) signal: f64,
    pub(super) memory: f64,
    pub(super) workers: Workers,
}

/// Estimates of the diagonal of C on the large components.
pub(super) struct SampledVariances {
    pub values: Vec<f64>,
    /// In the same units. Under local normalisation they are errors in the scale, and not in `values`.
    pub errors: DiagonalErrors,
    pub is_local: bool,
}

/// The kernel on the large components, before normalisation.
pub(super) enum Large {
    None,
    Precision(Precision),
    Operator(Operator, KnownDiagonal),
}

/// What is known of an operator's diagonal.
pub(super) enum KnownDiagonal {
    Exact(Vec<f64>),
    Sampled(Vec<f64>, DiagonalErrors),
    /// An estimate of its sum, and the relative variance of that.
    Trace(f64, f64),
}

impl KnownDiagonal {
    /// The exact diagonal of a polynomial if `need` allows the time or normalisation is local, and
    /// otherwise its sum.
    pub fn exact_or_trace(
        operator: &Operator,
        kernel: &Kernel,
        (seconds, need): (f64, Diagonal),
        workers: Workers,
        rng: &mut dyn Rng,
    ) -> Result<Self, ExactError> {
        let is_local = kernel.normalisation() == Normalisation::Local;
        if is_local && seconds > LOCAL_SECONDS {
            return Err(too_slow_for_local(seconds));
        }
        let estimate =
            (!is_local && seconds > need.seconds).then(|| operator.trace(need.variance, rng));
        Ok(match estimate.flatten() {
            Some((sum, variance)) => Self::Trace(sum, variance),
            None => Self::Exact(operator.diagonal(workers)),
        })
    }
}

/// The prior variance of a node without edges, and the logarithm of its unit. Variances are in units
/// that make the largest eigenvalue 1, so that κ cannot underflow.
fn isolated_variance(graph: &Graph, kernel: &Kernel) -> (f64, f64) {
    let ln_isolated = kernel.shape().ln_at(kernel.laplacian_diagonal(0.0));
    match graph.edge_count() {
        0 => (1.0, ln_isolated),
        _ => (ln_isolated.exp(), 0.0),
    }
}

fn dense_blocks(
    graph: &Graph,
    kernel: &Kernel,
    parts: &Partition,
) -> Result<Vec<Mat<f64>>, ExactError> {
    kernel.check_strength(graph.greatest_strength())?;
    let block = |nodes: &Vec<u32>| {
        dense(
            &Laplacian::new(graph, kernel, nodes, &parts.position),
            kernel.shape(),
        )
    };
    parts.blocks.iter().map(block).collect()
}

impl GraphPrior {
    /// With a polynomial in L on the large components, and on the caller's thread alone. `rng` is
    /// needed only if `diagonal` allows κ to be estimated.
    pub(crate) fn new(
        graph: &Graph,
        kernel: &Kernel,
        parts: &Arc<Partition>,
        diagonal: Diagonal,
        rng: &mut dyn Rng,
    ) -> Result<Self, ExactError> {
        let (blocks, mut large) = (dense_blocks(graph, kernel, parts)?, Large::None);
        if !parts.large.is_empty() {
            let strength = |i: usize| graph.strength(parts.large[i] as usize);
            let matrix = Laplacian::new(graph, kernel, &parts.large, &parts.position);
            let mut operator = Operator::new(matrix, kernel.shape(), &strength)?;
            let isolated = isolated_variance(graph, kernel).0.sqrt();
            for (scale, &node) in operator.scale.iter_mut().zip(&parts.large) {
                *scale = if graph.degree(node as usize) == 0 {
                    isolated
                } else {
                    1.0
                };
            }
            let need = (operator.diagonal_seconds(), diagonal);
            let known = KnownDiagonal::exact_or_trace(&operator, kernel, need, Workers::ONE, rng)?;
            large = Large::Operator(operator, known);
        }
        Self::normalised(graph, kernel, parts, (blocks, large), None)
    }

    /// For the sparse solver. `parts` must follow the order of elimination.
    pub(crate) fn factored(
        graph: &Graph,
        kernel: &Kernel,
        parts: &Arc<Partition>,
        factoring: &Factoring,
    ) -> Result<Self, ExactError> {
        let blocks = dense_blocks(graph, kernel, parts)?;
        let matrix = Laplacian::new(graph, kernel, &parts.large, &parts.position);
        let mut precision = Precision::new(matrix, factoring)?;
        precision.release_factor();
        Self::normalised(
            graph,
            kernel,
            parts,
            (blocks, Large::Precision(precision)),
            None,
        )
    }

    /// `blocks` as they are, with the other numbers of this prior.
    pub(crate) fn with_blocks(&self, parts: Arc<Partition>, blocks: Vec<Mat<f64>>) -> Self {
        Self {
            parts,
            blocks,
            operator: None,
            precision: None,
            solver: Solver::Dense,
            columns: None,
            sampled: None,
            similar: None,
            ..*self
        }
    }

    /// Scales a kernel's parts. Global normalisation makes the mean variance 1 over the nodes of
    /// `unit`, or else over all.
    pub(super) fn normalised(
        graph: &Graph,
        kernel: &Kernel,
        parts: &Arc<Partition>,
        (mut blocks, large): (Vec<Mat<f64>>, Large),
        unit: Option<&[usize]>,
    ) -> Result<Self, ExactError> {
        let is_local = kernel.normalisation() == Normalisation::Local;
        let (isolated, ln_unit) = isolated_variance(graph, kernel);
        let weight = |node: u32| {
            if graph.degree(node as usize) == 0 {
                isolated
            } else {
                1.0
            }
        };
        let (mut operator, mut precision, known) = match large {
            Large::None => (None, None, KnownDiagonal::Exact(Vec::new())),
            Large::Operator(operator, known) => (Some(operator), None, known),
            Large::Precision(mut precision) => {
                let known = KnownDiagonal::Exact(std::mem::take(&mut precision.variances));
                (None, Some(precision), known)
            }
        };
        let (raw, trace, kappa_variance) = match &known {
            KnownDiagonal::Exact(raw) => (&raw[..], 0.0, None),
            KnownDiagonal::Sampled(raw, errors) => {
                let sets_scale = is_local || unit.is_none();
                (&raw[..], 0.0, sets_scale.then(|| errors.of_sum.powi(2)))
            }
            &KnownDiagonal::Trace(sum, variance) => (&[][..], sum, Some(variance)),
        };
        let kappa = match unit {
            Some(nodes) => {
                let variance = |&node: &usize| match (parts.group(node), parts.place(node)) {
                    (Group::Block(block), i) => blocks[block][(i, i)],
                    (Group::Large, i) => raw[i],
                    _ => isolated,
                };
                nodes.iter().map(variance).sum::<f64>() / nodes.len() as f64
            }
            None => {
                let of_block = |(block, nodes): (&Mat<f64>, &Vec<u32>)| -> f64 {
                    nodes
                        .iter()
                        .enumerate()
                        .map(|(i, &node)| weight(node) * block[(i, i)])
                        .sum()
                };
                let dense: f64 = blocks.iter().zip(&parts.blocks).map(of_block).sum();
                let large: f64 = raw
                    .iter()
                    .zip(&parts.large)
                    .map(|(v, &node)| v * weight(node))
                    .sum();
                (isolated * parts.lone.len() as f64 + dense + large + trace)
                    / graph.node_count() as f64
            }
        };
        let least = f64::from(kernel.shape().is_custom()) * LEAST_CUSTOM_VARIANCE;
        if !kappa.is_normal() || kappa < least {
            return Err(ExactError::lost_variance());
        }

        let scales = |nodes: &[u32], raw: &dyn Fn(usize) -> f64| {
            let scale = |(i, &node): (usize, &u32)| {
                let square = if is_local {
                    raw(i).recip()
                } else {
                    weight(node) / kappa
                };
                let is_lost = is_local && raw(i) < least;
                (square.is_finite() && square >= 0.0 && !is_lost).then(|| square.sqrt())
            };
            let scales: Option<Vec<f64>> = nodes.iter().enumerate().map(scale).collect();
            scales.ok_or_else(ExactError::lost_variance)
        };
        for (block, nodes) in blocks.iter_mut().zip(&parts.blocks) {
            let scales = scales(nodes, &|i| block[(i, i)])?;
            for (j, column) in scales.iter().enumerate() {
                let entries = block.col_as_slice_mut(j).iter_mut().zip(&scales);
                entries.for_each(|(entry, row)| *entry *= row * column);
            }
        }
        let scale = scales(&parts.large, &|i| raw[i])?;
        let scaled = |raw: &[f64]| Vec::from_iter(raw.iter().zip(&scale).map(|(v, s)| v * s * s));
        let (variances, sampled) = match known {
            KnownDiagonal::Exact(raw) => (Some(scaled(&raw)), None),
            KnownDiagonal::Sampled(raw, mut errors) => {
                errors.of_nodes = scaled(&errors.of_nodes);
                let values = scaled(&raw);
                (
                    None,
                    Some(SampledVariances {
                        values,
                        errors,
                        is_local,
                    }),
                )
            }
            KnownDiagonal::Trace(..) => (None, None),
        };
        let mut solver = Solver::Dense;
        if let Some(operator) = &mut operator {
            (operator.scale, operator.variances, solver) = (scale, variances, Solver::Iterative);
        } else if let (Some(precision), Some(variances)) = (&mut precision, variances) {
            (precision.scale, precision.variances, solver) = (scale, variances, Solver::Sparse);
        }
        Ok(Self {
            parts: parts.clone(),
            lone: if is_local { 1.0 } else { isolated / kappa },
            blocks,
            operator,
            precision,
            ln_kappa: kappa.ln() + ln_unit,
            pair: if is_local {
                2.0
            } else {
                (kernel.shape().at(0.0) + kernel.shape().at(2.0)) / kappa
            },
            kappa_variance,
            solver,
            columns: None,
            sampled,
            similar: None,
            has_exact_gains: false,
            signal: 0.0,
            memory: f64::INFINITY,
            workers: Workers::ONE,
        })
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.parts.position.len()
    }

    /// The solver of the largest component.
    pub fn solver(&self) -> Solver {
        self.solver
    }

    /// The variance that a function is expected to show among the labelled nodes, about its mean
    /// there. It is 0 unless the prior is one of [`LabelledNodes`](crate::LabelledNodes).
    pub fn signal(&self) -> f64 {
        self.signal
    }

    /// The diagonal of C. It is `None` unless it is known exactly at every node.
    pub fn variances(&self) -> Option<Vec<f64>> {
        let is_exact = self
            .operator
            .as_ref()
            .is_none_or(|operator| operator.variances.is_some());
        (is_exact && self.parts.is_whole()).then(|| self.diagonal())
    }

    /// The diagonal of C or its estimates, with arbitrary values where there is neither.
    pub(super) fn diagonal(&self) -> Vec<f64> {
        let mut variances = vec![self.lone; self.nodes()];
        for (nodes, block) in self.parts.blocks.iter().zip(&self.blocks) {
            scatter(
                block.diagonal().column_vector().iter().copied(),
                nodes,
                &mut variances,
            );
        }
        scatter(
            self.large_diagonal().iter().copied(),
            &self.parts.large,
            &mut variances,
        );
        variances
    }

    /// The same on the large components. It is empty if only its sum is known.
    pub(super) fn large_diagonal(&self) -> &[f64] {
        let exact = self
            .operator
            .as_ref()
            .and_then(|operator| operator.variances.as_ref());
        let sampled = self.sampled.as_ref().map(|sampled| &sampled.values);
        let factored = self
            .precision
            .as_ref()
            .map(|precision| &precision.variances);
        exact.or(sampled).or(factored).map_or(&[], Vec::as_slice)
    }

    /// Independent functions of covariance C on the large components.
    pub(crate) fn draw_large<const W: usize>(&self, draws: Draws, rng: &mut dyn Rng) -> Lanes<W> {
        match (&self.operator, &self.precision) {
            (Some(operator), _) => operator.draw(draws, rng),
            (_, Some(precision)) => precision.draw(draws, rng),
            _ => Lanes::zeros(0),
        }
    }

    /// Checks that the prior holds each of `nodes`.
    pub(super) fn check_nodes(&self, nodes: &[usize]) -> Result<(), ExactError> {
        for &node in nodes {
            if node >= self.nodes() {
                return Err(ExactError::no_node(node, self.nodes()));
            }
            if self.parts.group(node) == Group::Absent {
                return self.check_whole();
            }
        }
        Ok(())
    }

    /// Checks that the prior holds every node.
    pub(super) fn check_whole(&self) -> Result<(), ExactError> {
        let message = "this prior was made for the likelihood, and knows only the labelled nodes";
        self.parts
            .is_whole()
            .then_some(())
            .ok_or_else(|| ExactError::Input(message.into()))
    }
}

impl std::fmt::Debug for GraphPrior {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GraphPrior")
            .field("nodes", &self.nodes())
            .field("solver", &self.solver)
            .finish_non_exhaustive()
    }
}

/// Writes `values` to the places `nodes` of `all`.
pub(super) fn scatter(values: impl IntoIterator<Item = f64>, nodes: &[u32], all: &mut [f64]) {
    for (value, &node) in values.into_iter().zip(nodes) {
        all[node as usize] = value;
    }
}

pub(crate) fn too_slow_for_local(seconds: f64) -> ExactError {
    ExactError::Input(format!(
        "local normalisation needs every prior variance exactly, which would take about {:.0} \
         minutes on this graph; use global normalisation, a shorter random walk or fewer nodes",
        seconds / 60.0
    ))
}
