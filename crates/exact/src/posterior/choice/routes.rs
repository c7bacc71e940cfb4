//! Compares the routes on one graph, and analyses none that cannot win.

use super::costs::{Application, Offer, Request};
use crate::ExactError;
use crate::posterior::cholesky::Structure;
use crate::posterior::domain::{Domain, Elimination};
use crate::posterior::kernel::{
    BLOCK, Basis, Filter, MOST_TERMS, Markov, SPARSE_TOLERANCE, Series, lengthscale,
    product_seconds, root_at, root_tolerance, spectral_bound,
};
use crate::posterior::solve::Solver;
use crate::posterior::workload::Wanted;
use gpcurves_model::{Cost, Kernel, Normalisation};

/// The dense solver is taken without a comparison if it needs less than this, and is never chosen
/// if it needs more than that.
const QUICK_SECONDS: f64 = 5e-3;
const LONGEST_DENSE_SECONDS: f64 = 3600.0;
/// Common resolvents have slopes this far apart, so that each serves two octaves of the range.
const SLOPE_RATIO: f64 = 16.0;
/// A series in a common resolvent has at least about so many terms, and is of no use beyond so many.
const LEAST_RESOLVENT_TERMS: usize = 20;
const MOST_RESOLVENT_TERMS: usize = 3000;
/// A series stops at [`SPARSE_TOLERANCE`], unless that is over this share of the noise. A polynomial in
/// L then goes on as far as rounding allows, as it does in the dense solver.
const LEAST_ACCURACY: f64 = 1e-6;
const LEAST_TOLERANCE: f64 = 1e-15;

/// The way in which a prior will be built.
pub(in crate::posterior) struct Plan {
    pub offer: Offer,
    pub route: Route,
}

pub(in crate::posterior) enum Route {
    Dense,
    Sparse(Markov, Elimination),
    Operator(Expansion),
}

/// The kernel as a series.
#[derive(Clone)]
pub(in crate::posterior) struct Expansion {
    pub series: Series,
    /// The symbolic step of I + τ L, if the variable is a resolvent.
    pub elimination: Option<Elimination>,
}

/// The best plan so far.
struct Comparison<'a> {
    domain: &'a Domain<'a>,
    request: &'a Request<'a>,
    /// The cost of the components that stay dense beside an operator.
    small: Cost,
    best: Option<Plan>,
    /// Why the last route was ruled out.
    refusal: ExactError,
}

impl Domain<'_> {
    /// The cheapest route that the solver allows and the memory holds. No factor is computed.
    pub(in crate::posterior) fn plan(&self, request: &Request) -> Result<Plan, ExactError> {
        request.workload.check()?;
        request.kernel.check_strength(self.strength)?;
        let dense = Plan {
            offer: self.dense_offer(request, usize::MAX),
            route: Route::Dense,
        };
        if self.solver == Solver::Sparse && request.batch.is_none() {
            let markov = Markov::new(request.kernel, self.strength)?;
            if self.graph.edge_count() > 0 {
                return self.sparse_plan(request, markov, f64::INFINITY);
            }
        }
        let Cost { seconds, bytes } = dense.offer.cost;
        let fits = ExactError::check_memory("the dense solver", bytes, self.memory);
        let is_free = !matches!(self.solver, Solver::Iterative | Solver::Columns);
        let is_quick = is_free && seconds <= QUICK_SECONDS && fits.is_ok();
        if self.solver == Solver::Dense || self.graph.edge_count() == 0 || is_quick {
            return fits.map(|()| dense);
        }
        let mut comparison = Comparison {
            domain: self,
            request,
            small: self.dense_offer(request, self.dense_up_to()).cost,
            best: None,
            refusal: ExactError::TooSteep,
        };
        if is_free && seconds <= LONGEST_DENSE_SECONDS {
            comparison.consider(dense);
        }
        comparison.try_polynomial();
        // There B² has many times the entries of B. The factor of B is then analysed first, since its
        // cost bounds that of the other.
        let is_crowded = self.is_crowded();
        if self.solver != Solver::Iterative && is_crowded {
            comparison.try_resolvents();
        }
        if is_free && request.batch.is_none() {
            comparison.try_sparse(is_crowded);
        }
        if self.solver != Solver::Iterative && !is_crowded {
            comparison.try_resolvents();
        }
        comparison.best.ok_or(comparison.refusal)
    }

    /// The sparse solver, if it fits and takes at most `seconds`.
    fn sparse_plan(
        &self,
        request: &Request,
        markov: Markov,
        seconds: f64,
    ) -> Result<Plan, ExactError> {
        let limit = Cost {
            seconds: seconds / request.factors(),
            bytes: self.memory,
        };
        let elimination = (self.elimination(markov.smoothness, limit))
            .map_err(|needs| Structure::refusal(needs, limit))?;
        let offer = self.sparse_offer(request, &elimination.structure);
        ExactError::check_memory("the sparse factor", offer.cost.bytes, self.memory)?;
        Ok(Plan {
            offer,
            route: Route::Sparse(markov, elimination),
        })
    }

    /// The smallest coefficient that the kernel's series keeps: the allowed error times a lower bound
    /// on a prior variance. One bound is Jensen's, and the other is the share of the lowest mode.
    fn tolerance(&self, request: &Request, basis: Basis) -> f64 {
        let (kernel, workload) = (request.kernel, request.workload);
        let strength = match kernel.normalisation() {
            Normalisation::Local => self.strength,
            _ => self.mean_strength,
        };
        let at = |lambda| kernel.shape().ln_at(lambda).exp();
        let variance =
            at(kernel.laplacian_diagonal(strength)).max(at(basis.low) / self.large_nodes() as f64);
        let noise = workload.noise.min(1.0) * variance;
        let least = match basis.slope {
            0.0 => (LEAST_ACCURACY * noise).clamp(LEAST_TOLERANCE, SPARSE_TOLERANCE),
            _ => SPARSE_TOLERANCE,
        };
        (workload.accuracy * noise).max(least)
    }

    /// The common resolvents that could suit the kernel, from the longest range down.
    fn resolvents(&self, kernel: &Kernel) -> Vec<Basis> {
        let (plain, longest) = (
            self.basis(kernel),
            lengthscale(kernel.shape()).powi(2) * SLOPE_RATIO / 2.0,
        );
        let slopes = std::iter::successors(Some(SLOPE_RATIO.sqrt() / plain.high), |slope| {
            Some(slope * SLOPE_RATIO)
        });
        let mut bases = Vec::from_iter(
            slopes
                .take_while(|&slope| slope <= longest)
                .map(|slope| Basis { slope, ..plain }),
        );
        bases.reverse();
        bases
    }

    /// The series of the kernel's square root, for random functions. Its error adds to theirs and not
    /// to their variance, so it may be as large as the root of the kernel's own.
    pub(in crate::posterior) fn root_series(
        &self,
        request: &Request,
        own: Basis,
    ) -> Result<Series, ExactError> {
        let root = |lambda| root_at(request.kernel.shape(), lambda);
        let tolerance = root_tolerance(
            request.kernel.shape(),
            0.1 * self.tolerance(request, own).sqrt(),
        );
        let mut best = Series::new(&root, own, tolerance, MOST_TERMS);
        for basis in (own.slope > 0.0)
            .then(|| self.resolvents(request.kernel))
            .into_iter()
            .flatten()
        {
            let most = best.as_ref().map_or(MOST_TERMS, |best| best.degree() / 2);
            best = Series::new(&root, basis, tolerance, most).or(best);
        }
        best.ok_or(ExactError::TooSteep)
    }
}

impl Comparison<'_> {
    /// Exact variances come first while they take no longer than they are worth, and then speed.
    fn rank(&self, offer: &Offer) -> (bool, f64) {
        let seconds = offer.cost.seconds;
        (
            !offer.is_exact || seconds > self.request.workload.exact_seconds,
            seconds,
        )
    }

    fn would_win(&self, offer: &Offer) -> bool {
        self.best
            .as_ref()
            .is_none_or(|best| self.rank(offer) < self.rank(&best.offer))
    }

    /// The longest that an exact route may take and still win.
    fn seconds_to_beat(&self) -> f64 {
        match self.best.as_ref().map(|best| self.rank(&best.offer)) {
            Some((false, seconds)) => seconds,
            Some((true, seconds)) => seconds.max(self.request.workload.exact_seconds),
            None => f64::INFINITY,
        }
    }

    fn consider(&mut self, plan: Plan) {
        // Conjugate gradients on a polynomial need no more than the graph's own order of memory.
        let is_leanest = plan.offer.solver == Solver::Iterative
            && self.request.workload.wanted != Wanted::Likelihood
            && matches!(&plan.route, Route::Operator(expansion) if expansion.elimination.is_none());
        let what = match plan.route {
            Route::Dense => "the dense solver",
            _ => "the covariance of the labels",
        };
        match ExactError::check_memory(what, plan.offer.cost.bytes, self.domain.memory) {
            Err(refusal) if !is_leanest => self.refusal = refusal,
            _ if self.would_win(&plan.offer) => self.best = Some(plan),
            _ => {}
        }
    }

    fn series(&self, basis: Basis, most: usize) -> Option<Series> {
        let shape = self.request.kernel.shape();
        let tolerance = self.domain.tolerance(self.request, basis);
        Series::new(&|lambda| shape.ln_at(lambda).exp(), basis, tolerance, most)
    }

    fn consider_series(&mut self, expansion: &Expansion, applying: Application) {
        for offer in self
            .domain
            .operator_offers(self.request, applying, self.small)
        {
            let route = Route::Operator(expansion.clone());
            self.consider(Plan { offer, route });
        }
    }

    fn try_polynomial(&mut self) {
        let (domain, kernel) = (self.domain, self.request.kernel);
        if domain.large_nodes() == 0 {
            return;
        }
        // A short walk is a polynomial already, and needs no bounds unless it shares a recurrence.
        let basis = match Filter::power(kernel.shape()) {
            Some(_) if self.request.workload.wanted != Wanted::Likelihood => {
                Basis::plain(spectral_bound(kernel, domain.strength))
            }
            _ => domain.basis(kernel),
        };
        if let Some(series) = self.series(basis, MOST_TERMS) {
            let applying = Application {
                degree: series.degree(),
                step_seconds: product_seconds(
                    domain.large_nodes() as f64 * domain.row_length(),
                    BLOCK,
                ),
                factor: None,
                is_common: true,
                shifts: None,
            };
            self.consider_series(
                &Expansion {
                    series,
                    elimination: None,
                },
                applying,
            );
        }
    }

    fn try_sparse(&mut self, is_crowded: bool) {
        let (domain, seconds) = (self.domain, self.seconds_to_beat());
        let Ok(markov) = Markov::new(self.request.kernel, domain.strength) else {
            return;
        };
        let limit = Cost {
            seconds: seconds / self.request.factors(),
            bytes: domain.memory,
        };
        if is_crowded && domain.elimination(1, limit).is_err() {
            return;
        }
        if let Ok(plan) = domain.sparse_plan(self.request, markov, seconds) {
            self.consider(plan);
        }
    }

    fn try_resolvents(&mut self) {
        let (domain, kernel) = (self.domain, self.request.kernel);
        let (nodes, markov) = (domain.large_nodes(), Markov::of(kernel, domain.strength));
        if nodes == 0 || Filter::power(kernel.shape()).is_some() {
            return;
        }
        let shifts = markov.and_then(Markov::shifts).map(|shifts| shifts.len());
        // A solve passes over the factor twice, and over the vectors about four times.
        let applying = |degree, is_common, (entries, factor): (f64, Cost)| Application {
            degree,
            step_seconds: product_seconds(2.0 * entries + 4.0 * nodes as f64, BLOCK),
            factor: Some(factor),
            is_common,
            shifts,
        };
        let edges = domain.graph.edge_count() as f64;
        let without_fill = (edges, Structure::least_cost(nodes, edges));
        let own = markov.map(|markov| applying(markov.smoothness as usize, false, without_fill));
        let hopes = own
            .into_iter()
            .chain([applying(LEAST_RESOLVENT_TERMS, true, without_fill)]);
        let mut hopes =
            hopes.flat_map(|hope| domain.operator_offers(self.request, hope, self.small));
        if !hopes.any(|offer| self.would_win(&offer)) {
            return;
        }
        // A common factor is shared by at most all the kernels.
        let limit = Cost {
            seconds: 2.0 * self.seconds_to_beat() * self.request.workload.kernels.max(1) as f64,
            bytes: domain.memory,
        };
        let Ok(elimination) = domain.elimination(1, limit) else {
            return;
        };
        let factor = (elimination.structure.nonzeros, elimination.structure.cost);
        let own = markov.map(|markov| Basis {
            slope: markov.slope,
            ..domain.basis(kernel)
        });
        let mut common: Option<Series> = None;
        for basis in domain.resolvents(kernel) {
            let most = common.as_ref().map_or(MOST_RESOLVENT_TERMS, Series::degree);
            common = self.series(basis, most).or(common);
        }
        let own = own.and_then(|basis| self.series(basis, MOST_RESOLVENT_TERMS));
        for (series, is_common) in [(own, false), (common, true)] {
            if let Some(series) = series {
                let applying = applying(series.degree(), is_common, factor);
                let elimination = Some(elimination.clone());
                self.consider_series(
                    &Expansion {
                        series,
                        elimination,
                    },
                    applying,
                );
            }
        }
    }
}
