//! One set of labelled nodes, and the work on it that all kernels share.

use super::choice::{Expansion, Plan, Request, Route};
use super::domain::{Domain, laplacian_index, lock};
use super::kernel::{Group, NullSpace, Partition, Precision, Series, Variable};
use super::moments::{Moments, Places};
use super::prior::{GraphPrior, Large};
use super::solve::Solver;
use super::workload::{Wanted, Workload};
use crate::ExactError;
use faer::Mat;
use gpcurves_model::{Cost, Kernel, context};
use rand::Rng;
use std::sync::{Arc, Mutex, OnceLock};

/// The moments of all kernels may take this share of the memory, and at most so many bytes.
const KEPT_SHARE: f64 = 0.25;
const MOST_KEPT_BYTES: f64 = 2.5e9;

/// The nodes of a [`Domain`] that have labels, ready for any number of kernels.
///
/// A search over kernels needs only their covariance among these nodes. It keeps the recurrences
/// that give it, so each further kernel costs little.
///
/// Global normalisation here makes the mean prior variance 1 over the *labelled* nodes. Every solver
/// finds that scale exactly, and without looking at the others.
pub struct LabelledNodes<'d> {
    domain: &'d Domain<'d>,
    nodes: Vec<usize>,
    /// The first so many set the scale.
    unit: usize,
    /// Their partition under the dense solver, and beside an operator.
    parts: [OnceLock<Arc<Partition>>; 2],
    /// For each Laplacian, its null space at those in the large components.
    null_spaces: [OnceLock<NullSpace>; 2],
    /// With the index of their Laplacian.
    moments: Mutex<Vec<(usize, Arc<Moments>)>>,
    /// Those of the nodes that set the scale, if these extend them.
    inherited: Vec<(usize, Arc<Moments>)>,
}

impl Domain<'_> {
    /// Prepares for labels at `nodes`.
    ///
    /// # Errors
    /// If there are none, or a node does not exist or comes twice.
    pub fn labelled(&self, nodes: &[usize]) -> Result<LabelledNodes<'_>, ExactError> {
        LabelledNodes::new(self, nodes.to_vec(), nodes.len())
    }
}

impl<'d> LabelledNodes<'d> {
    fn new(domain: &'d Domain<'d>, nodes: Vec<usize>, unit: usize) -> Result<Self, ExactError> {
        if nodes.is_empty() {
            return Err(ExactError::Input("no node has a label".into()));
        }
        ExactError::check_distinct(&nodes, domain.graph.node_count())?;
        Ok(Self {
            domain,
            nodes,
            unit,
            parts: Default::default(),
            null_spaces: Default::default(),
            moments: Mutex::default(),
            inherited: Vec::new(),
        })
    }

    /// These nodes and then `further` ones, with the same scale as these alone.
    ///
    /// # Errors
    /// If a node does not exist or comes twice.
    pub fn extended(&self, further: &[usize]) -> Result<Self, ExactError> {
        let mut extended = Self::new(self.domain, [&self.nodes, further].concat(), self.unit)?;
        extended.inherited = match self.nodes.len() == self.unit {
            true => lock(&self.moments).clone(),
            false => self.inherited.clone(),
        };
        Ok(extended)
    }

    /// The nodes, in the order in which they were given.
    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    fn request<'a>(&'a self, kernel: &'a Kernel, workload: &'a Workload) -> Request<'a> {
        Request {
            nodes: Some(&self.nodes),
            unit: Some(&self.nodes[..self.unit]),
            ..Request::any_labels(kernel, workload)
        }
    }

    /// The solver that [`prior`](Self::prior) would take, and the rough cost of that prior with its
    /// posteriors and its share of the common work.
    ///
    /// # Errors
    /// If no solver that is allowed can handle the kernel within the memory.
    pub fn cost(&self, kernel: &Kernel, workload: &Workload) -> Result<(Solver, Cost), ExactError> {
        let Plan { offer, .. } = self.domain.plan(&self.request(kernel, workload))?;
        Ok((offer.solver, offer.cost))
    }

    /// The prior of `kernel`, by the cheapest solver for `workload`. One for the
    /// [likelihood](Workload::likelihood) may know only the labelled nodes, and does not use `rng`.
    ///
    /// # Errors
    /// As for [`cost`](Self::cost), and if the weights are too extreme for the kernel.
    pub fn prior(
        &self,
        kernel: &Kernel,
        workload: &Workload,
        rng: &mut dyn Rng,
    ) -> Result<GraphPrior, ExactError> {
        let request = self.request(kernel, workload);
        let plan = self.domain.plan(&request)?;
        let mut prior = match (&plan.route, workload.wanted) {
            (Route::Dense, Wanted::Likelihood) => self.marginal(kernel, &plan, None)?,
            (Route::Operator(expansion), Wanted::Likelihood) => {
                let large = self.shared_block(kernel, &plan, expansion)?;
                self.marginal(kernel, &plan, Some(large))?
            }
            _ => self.domain.build(&request, &plan, rng)?,
        };
        prior.signal = prior.variance_among(&self.nodes[..self.unit])?;
        prior
            .precision
            .iter_mut()
            .for_each(Precision::release_factor);
        Ok(prior)
    }

    /// C among the nodes, for each of `kernels`. Those that have series in the same variable share one
    /// recurrence.
    ///
    /// # Errors
    /// As for [`prior`](Self::prior), and if the result would not fit in memory.
    pub fn blocks(
        &self,
        kernels: &[Kernel],
        workload: &Workload,
    ) -> Result<Vec<Mat<f64>>, ExactError> {
        let bytes = 8.0 * (self.nodes.len() as f64).powi(2) * (kernels.len() + 1) as f64;
        ExactError::check_memory("the covariance of the labels", bytes, self.domain.memory)?;
        let workload = Workload {
            wanted: Wanted::Likelihood,
            posteriors: 0,
            ..*workload
        };
        let plan = |kernel| {
            self.domain.plan(&Request {
                batch: Some(kernels.len()),
                ..self.request(kernel, &workload)
            })
        };
        let plans: Vec<Plan> = kernels.iter().map(plan).collect::<Result<_, _>>()?;
        let expansion = |k: usize| match &plans[k].route {
            Route::Operator(expansion) => Some(expansion),
            _ => None,
        };
        let variable =
            |k: usize| expansion(k).map(|own| (kernels[k].laplacian(), own.series.basis));
        let (mut large, mut blocks) = (vec![None; kernels.len()], Vec::new());
        for (k, kernel) in kernels.iter().enumerate() {
            if let (Some(own), None) = (expansion(k), &large[k]) {
                let alike =
                    Vec::from_iter((k..kernels.len()).filter(|&j| variable(j) == variable(k)));
                let series =
                    Vec::from_iter(alike.iter().filter_map(|&j| Some(&expansion(j)?.series)));
                let found = self.recur(kernel, &plans[k], own, |at, variable| {
                    let leading = self.leading_blocks(kernel, at, variable, &series);
                    at.extended(&leading, variable, &series)
                })?;
                alike
                    .iter()
                    .zip(found)
                    .for_each(|(&j, block)| large[j] = Some(block));
            }
            blocks.push(
                self.marginal(kernel, &plans[k], large[k].take())?
                    .block(&self.nodes)?,
            );
        }
        Ok(blocks)
    }

    /// Each of `series` among the nodes that set the scale, from the moments of a search if it left enough.
    fn leading_blocks(
        &self,
        kernel: &Kernel,
        at: Places,
        variable: Variable,
        series: &[&Series],
    ) -> Vec<Mat<f64>> {
        let parts = self.domain.split_parts();
        let is_large = |node: &&usize| parts.group(**node) == Group::Large;
        let places = &at.places[..self.nodes[..self.unit].iter().filter(is_large).count()];
        let at = Places { places, ..at };
        let serves = |(index, moments): &&(usize, Arc<Moments>)| {
            let has =
                |own: &&Series| own.basis == moments.basis && moments.shortfall(own).is_none();
            *index == laplacian_index(kernel) && series.iter().all(has)
        };
        match self.inherited.iter().find(serves) {
            Some((_, moments)) => series.iter().map(|own| moments.block(at, own)).collect(),
            None => at.blocks(variable, series),
        }
    }

    /// The places of the labelled nodes among an operator's.
    fn large_places(&self) -> Vec<usize> {
        let parts = self.domain.split_parts();
        let large = self
            .nodes
            .iter()
            .filter(|&&node| parts.group(node) == Group::Large);
        large.map(|&node| parts.place(node)).collect()
    }

    fn at<'a>(&self, places: &'a [usize], plan: &Plan) -> Places<'a> {
        Places {
            places,
            nodes: self.domain.large_nodes(),
            workers: self
                .domain
                .workers(plan.offer.cost.bytes + self.moment_budget()),
        }
    }

    /// Several sets of labels may be fitted at once, one on each thread.
    fn moment_budget(&self) -> f64 {
        let sets = self.domain.label_sets.min(context::threads());
        MOST_KEPT_BYTES.min(KEPT_SHARE * self.domain.memory) / sets as f64
    }

    /// Builds the variable of `expansion`, for `work`.
    fn recur<T>(
        &self,
        kernel: &Kernel,
        plan: &Plan,
        expansion: &Expansion,
        work: impl FnOnce(Places, Variable) -> T,
    ) -> Result<T, ExactError> {
        let (parts, basis) = (self.domain.split_parts(), expansion.series.basis);
        let factor = self
            .domain
            .triangle(kernel, (expansion, basis.slope), parts)?;
        let matrix = self.domain.laplacian(kernel, parts);
        Ok(work(
            self.at(&self.large_places(), plan),
            Variable::new(&matrix, basis, factor.as_deref()),
        ))
    }

    /// The series among the labelled nodes of the large components, from kept moments if they fit.
    fn shared_block(
        &self,
        kernel: &Kernel,
        plan: &Plan,
        expansion: &Expansion,
    ) -> Result<Mat<f64>, ExactError> {
        let (series, places) = (&expansion.series, self.large_places());
        let at = self.at(&places, plan);
        let Some(moments) = plan
            .offer
            .keeps_moments
            .then(|| self.moments_for(kernel, series, at))
            .flatten()
        else {
            return self.recur(kernel, plan, expansion, |at, variable| {
                at.blocks(variable, &[series]).swap_remove(0)
            });
        };
        if let Some(terms) = moments.shortfall(series) {
            self.recur(kernel, plan, expansion, |at, variable| {
                moments.extend(at, variable, terms)
            })?;
        }
        Ok(moments.block(at, series))
    }

    fn moments_for(&self, kernel: &Kernel, series: &Series, at: Places) -> Option<Arc<Moments>> {
        let (mut all, index) = (lock(&self.moments), laplacian_index(kernel));
        let spare =
            self.moment_budget() - all.iter().map(|(_, moments)| moments.bytes(0)).sum::<f64>();
        let known = all
            .iter()
            .position(|(own, moments)| (*own, moments.basis) == (index, series.basis));
        let (moments, held) = match known {
            Some(k) => (all[k].1.clone(), all[k].1.bytes(0)),
            // The recurrences leave a third of what is spare to the terms.
            None => (Arc::new(Moments::new(series.basis, at, spare / 1.5)), 0.0),
        };
        if moments
            .shortfall(series)
            .is_some_and(|terms| moments.bytes(terms) - held > spare)
        {
            return None;
        }
        all.extend(known.is_none().then(|| (index, moments.clone())));
        Some(moments)
    }

    /// The prior of the labelled nodes alone. `large` is the plan's series among them, if it has one.
    fn marginal(
        &self,
        kernel: &Kernel,
        plan: &Plan,
        mut large: Option<Mat<f64>>,
    ) -> Result<GraphPrior, ExactError> {
        let domain = self.domain;
        let whole = if large.is_some() {
            domain.split_parts()
        } else {
            domain.dense_parts()
        };
        let parts = self.parts[usize::from(large.is_some())]
            .get_or_init(|| Arc::new(whole.among(&self.nodes)));
        if let (Some(block), Route::Operator(Expansion { series, .. })) = (&mut large, &plan.route)
            && series.null != 0.0
        {
            let null = self.null_spaces[laplacian_index(kernel)].get_or_init(|| {
                let all = domain.null_space(kernel, whole).entries;
                let entries = self
                    .large_places()
                    .into_iter()
                    .map(|place| all[place])
                    .collect();
                NullSpace { entries }
            });
            for j in 0..block.ncols() {
                let entries = block.col_as_slice_mut(j).iter_mut().enumerate();
                entries.for_each(|(i, entry)| *entry += series.null * null.projection(i, j));
            }
        }
        let block = |nodes: &Vec<u32>| match whole.group(nodes[0] as usize) {
            Group::Block(block) => {
                let places = Vec::from_iter(nodes.iter().map(|&node| whole.place(node as usize)));
                Ok(domain
                    .spectrum(kernel, whole, block)?
                    .block(kernel.shape(), &places))
            }
            _ => Ok(large.take().expect("the large components form one block")),
        };
        let blocks = parts
            .blocks
            .iter()
            .map(block)
            .collect::<Result<_, ExactError>>()?;
        let unit = Some(&self.nodes[..self.unit]);
        let mut prior =
            GraphPrior::normalised(domain.graph, kernel, parts, (blocks, Large::None), unit)?;
        (prior.solver, prior.memory) = (plan.offer.solver, domain.memory);
        Ok(prior)
    }
}

impl std::fmt::Debug for LabelledNodes<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LabelledNodes")
            .field("domain", self.domain)
            .field("nodes", &self.nodes.len())
            .finish_non_exhaustive()
    }
}
