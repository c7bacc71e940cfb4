//! Builds the prior of a whole graph, by the route that was chosen.

use super::choice::{DiagonalMethod, Expansion, LEAST_ANCHORS, MOST_ANCHORS, Plan, Request, Route};
use super::cholesky::Triangle;
use super::columns::LabelledColumns;
use super::domain::{Domain, Elimination};
use super::kernel::{
    Diagonal, Factoring, Filter, Group, Laplacian, Markov, Operator, Partition, Precision,
    Resolvent, dense,
};
use super::prior::{GraphPrior, KnownDiagonal, Large};
use super::solve::Solver;
use super::workload::Workload;
use crate::ExactError;
use faer::Mat;
use gpcurves_model::{Cost, Kernel};
use rand::Rng;
use std::sync::Arc;

/// The workload where the labels are not known: a middling noise, series as exact as they can be,
/// and variances to 10%.
const TYPICAL_NOISE: f64 = 0.1;
const TYPICAL_PRECISION: f64 = 0.1;
/// The share of a node's sampling variance that an estimate of κ may add.
const KAPPA_SHARE: f64 = 0.05;

impl Domain<'_> {
    fn typical_workload(&self) -> Workload {
        Workload {
            accuracy: 0.0,
            ..Workload::variances(self.graph.node_count(), TYPICAL_NOISE, TYPICAL_PRECISION)
        }
    }

    /// The solver that the largest component would get from [`prior`](Self::prior).
    ///
    /// # Errors
    /// If the solver asked for cannot handle the kernel, or would not fit in memory.
    pub fn solver(&self, kernel: &Kernel) -> Result<Solver, ExactError> {
        let workload = self.typical_workload();
        Ok(self
            .plan(&Request::any_labels(kernel, &workload))?
            .offer
            .solver)
    }

    /// The prior of `kernel`, for any labels. Where they are known, [`labelled`](Self::labelled) may
    /// find a far cheaper solver. `rng` is used only if the normalisation must be estimated.
    ///
    /// # Errors
    /// As for [`solver`](Self::solver), and if the weights are too extreme for the kernel.
    pub fn prior(&self, kernel: &Kernel, rng: &mut dyn Rng) -> Result<GraphPrior, ExactError> {
        let workload = self.typical_workload();
        self.lean_prior(&Request::any_labels(kernel, &workload), rng)
    }

    /// Plans and builds a prior that holds no sparse factor of its own.
    pub(super) fn lean_prior(
        &self,
        request: &Request,
        rng: &mut dyn Rng,
    ) -> Result<GraphPrior, ExactError> {
        let mut prior = self.build(request, &self.plan(request)?, rng)?;
        prior
            .precision
            .iter_mut()
            .for_each(Precision::release_factor);
        Ok(prior)
    }

    pub(super) fn build(
        &self,
        request: &Request,
        plan: &Plan,
        rng: &mut dyn Rng,
    ) -> Result<GraphPrior, ExactError> {
        let (graph, kernel, offer) = (self.graph, request.kernel, &plan.offer);
        let workers = self.workers(offer.cost.bytes);
        let _stage = workers.stage("building the prior", None);
        let (mut columns, mut stand_in) = (None, None);
        let (parts, large) = match &plan.route {
            Route::Dense => (self.dense_parts().clone(), Large::None),
            Route::Sparse(markov, Elimination { structure, parts }) => {
                let factoring = Factoring {
                    markov: *markov,
                    structure: structure.clone(),
                    threaded: true,
                };
                let matrix = Laplacian::new(graph, kernel, &parts.large, &parts.position);
                (
                    parts.clone(),
                    Large::Precision(Precision::new(matrix, &factoring)?),
                )
            }
            Route::Operator(expansion) => {
                let mut parts = self.split_parts().clone();
                if let Some((similar, factoring)) = self.preconditioner(request, plan) {
                    Arc::make_mut(&mut parts).reorder(&factoring.structure.order);
                    stand_in = GraphPrior::factored(graph, &similar, &parts, &factoring)?.precision;
                }
                let operator = self.operator(request, plan, expansion, &parts)?;
                let known;
                (known, columns) =
                    self.diagonal(request, (plan, expansion), (&operator, &parts), rng)?;
                (parts, Large::Operator(operator, known))
            }
        };
        let blocks = self.dense_blocks(request, &parts)?;
        let mut prior =
            GraphPrior::normalised(graph, kernel, &parts, (blocks, large), request.unit)?;
        if let (Some(columns), Some(operator)) = (&mut columns, &prior.operator) {
            columns.scale(&operator.scale);
        }
        (prior.solver, prior.columns, prior.similar) = (offer.solver, columns, stand_in);
        (prior.has_exact_gains, prior.memory, prior.workers) =
            (offer.has_exact_gains, self.memory, workers);
        Ok(prior)
    }

    fn dense_blocks(
        &self,
        request: &Request,
        parts: &Partition,
    ) -> Result<Vec<Mat<f64>>, ExactError> {
        let (kernel, builder) = (request.kernel, self.dense_builder(request));
        let block = |(block, nodes): (usize, &Vec<u32>)| match builder(nodes.len()) {
            (_, true) => Ok(self
                .spectrum(kernel, parts, block)?
                .block(kernel.shape(), &Vec::from_iter(0..nodes.len()))),
            _ => dense(
                &Laplacian::new(self.graph, kernel, nodes, &parts.position),
                kernel.shape(),
            ),
        };
        parts.blocks.iter().enumerate().map(block).collect()
    }

    fn preconditioner(
        &self,
        request: &Request,
        Plan { offer, .. }: &Plan,
    ) -> Option<(Kernel, Factoring)> {
        request
            .nodes
            .filter(|_| offer.solver == Solver::Iterative)?;
        let product = Cost {
            seconds: offer.product_seconds,
            bytes: self.memory - offer.cost.bytes,
        };
        let (conditioning, nodes) = (self.conditioning(request), &self.split_parts().large);
        let (kernel, mut factoring) = conditioning.preconditioner(self.graph, nodes, product)?;
        factoring.threaded = true;
        Some((kernel, factoring))
    }

    /// I + `slope` L, ready to be factored.
    fn resolvent<'e>(
        &self,
        kernel: &Kernel,
        slope: f64,
        elimination: &'e Elimination,
    ) -> Resolvent<'e> {
        let Elimination { structure, parts } = elimination;
        let matrix = Laplacian::new(self.graph, kernel, &parts.large, &parts.position);
        Resolvent::new(&matrix, slope, structure)
    }

    /// The factor of I + `slope` L on the large components of `parts`, if the expansion is in a resolvent.
    pub(super) fn triangle(
        &self,
        kernel: &Kernel,
        (expansion, slope): (&Expansion, f64),
        parts: &Partition,
    ) -> Result<Option<Arc<Triangle>>, ExactError> {
        let Some(elimination) = &expansion.elimination else {
            return Ok(None);
        };
        let row = |node: u32| {
            (parts.group(node as usize) == Group::Large).then(|| parts.position[node as usize])
        };
        Ok(Some(Arc::new(
            self.resolvent(kernel, slope, elimination)
                .factor(0.0)?
                .triangle(&row),
        )))
    }

    fn operator(
        &self,
        request: &Request,
        Plan { offer, .. }: &Plan,
        expansion: &Expansion,
        parts: &Partition,
    ) -> Result<Operator, ExactError> {
        let (kernel, shape, basis) = (
            request.kernel,
            request.kernel.shape(),
            expansion.series.basis,
        );
        let factor = self.triangle(kernel, (expansion, basis.slope), parts)?;
        let full = Filter::power(shape)
            .unwrap_or_else(|| Filter::Chebyshev(expansion.series.clone(), factor.clone()));
        let mut root = Filter::root_power(shape);
        if root.is_none() && !offer.is_exact {
            let series = self.root_series(request, basis)?;
            let factor = match series.basis == basis {
                true => factor,
                false => self.triangle(kernel, (expansion, series.basis.slope), parts)?,
            };
            root = Some(Filter::Chebyshev(series, factor));
        }
        let strength = |i: usize| self.graph.strength(parts.large[i] as usize);
        Ok(Operator::with_filters(
            self.laplacian(kernel, parts),
            shape,
            (full, root),
            &strength,
        ))
    }

    /// What will be known of the operator's diagonal, and its labelled columns if they are the solver.
    fn diagonal(
        &self,
        request: &Request,
        (Plan { offer, .. }, expansion): (&Plan, &Expansion),
        (operator, parts): (&Operator, &Partition),
        rng: &mut dyn Rng,
    ) -> Result<(KnownDiagonal, Option<LabelledColumns>), ExactError> {
        let (kernel, workload, workers) = (
            request.kernel,
            request.workload,
            self.workers(offer.cost.bytes),
        );
        // Short walks from single nodes may be far quicker than the plan could know.
        let seconds = match expansion.elimination {
            None => offer.diagonal_seconds.min(operator.diagonal_seconds()),
            Some(_) => offer.diagonal_seconds,
        };
        let is_sampled =
            offer.diagonal == DiagonalMethod::Sampled && seconds > workload.exact_seconds;
        let keeps_columns = offer.solver == Solver::Columns;
        let labelled = request
            .nodes
            .into_iter()
            .flatten()
            .filter(|&&node| parts.group(node) == Group::Large);
        let mut anchors = Vec::from_iter(labelled.map(|&node| parts.place(node)));
        if !keeps_columns {
            anchors = anchors
                .iter()
                .copied()
                .step_by(anchors.len().div_ceil(MOST_ANCHORS).max(1))
                .collect();
        }
        if is_sampled {
            let (nodes, missing) = (
                operator.nodes(),
                LEAST_ANCHORS.saturating_sub(anchors.len()),
            );
            anchors.extend((0..missing).map(|k| k * nodes / missing));
        }
        let columns =
            (keeps_columns || is_sampled).then(|| LabelledColumns::new(operator, anchors, workers));

        let shifted = Markov::of(kernel, self.strength)
            .and_then(|markov| Some((markov.slope, markov.shifts()?)));
        let known = match (offer.diagonal, &columns, shifted, &expansion.elimination) {
            (_, Some(columns), ..) if is_sampled => {
                let sampling = (workload.noise.min(1.0), workload.functions() as usize);
                let (values, errors) = columns.sample_diagonal(operator, sampling, workers, rng)?;
                KnownDiagonal::Sampled(values, errors)
            }
            (DiagonalMethod::Shifts, _, Some((slope, shifts)), Some(elimination)) => {
                let diagonal = self
                    .resolvent(kernel, slope, elimination)
                    .diagonal(&shifts)?;
                let at = |&node: &u32| diagonal[elimination.parts.place(node as usize)];
                KnownDiagonal::Exact(parts.large.iter().map(at).collect())
            }
            (DiagonalMethod::Trace, ..) => {
                let need = Diagonal {
                    seconds: workload.exact_seconds,
                    variance: KAPPA_SHARE * workload.precision.powi(2),
                };
                KnownDiagonal::exact_or_trace(operator, kernel, (seconds, need), workers, rng)?
            }
            _ => KnownDiagonal::Exact(operator.diagonal(workers)),
        };
        Ok((known, columns.filter(|_| keeps_columns)))
    }
}
