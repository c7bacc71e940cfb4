//! Lists the tasks of one method, and checks them against the solvers and the machine.

use super::Task;
use super::erased::{AnyEstimator, erase};
use super::grid::Grid;
use super::listed::Solvers;
use super::reduction::Reduction;
use super::sizes;
use super::spectrum::{Spectra, formula};
use super::totals::{BetweenTotals, Totals, totals};
use crate::job::Digest;
use crate::results::method::{LARGER_SIMULATION, SMALLER_SIMULATION};
use crate::{Error, ErrorKind, Method, Panel};
use gpcurves_cavity::{Cavity, Spectral};
use gpcurves_exact::{Simulation, Solver};
use gpcurves_graphs::Ensemble;
use gpcurves_model::{
    Budget, CurvePoint, Graphs, Measure, NodeWeights, Nu, Problem, Sampling, StudentView,
};
use serde_json::{Value, json};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

/// The spectral approximations are far cruder than this, so their sampling need not be finer.
const FINEST_SPECTRAL_PRECISION: f64 = 0.005;

/// Nothing can tell whether a sampler has changed, so its work is saved under a name that no other
/// process has.
static PROCESS: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));

/// An error, and the config keys that are likely to have caused it.
pub(super) type Refusal = (&'static [&'static str], Error);

fn blame<E: Into<Error>>(keys: &'static [&'static str]) -> impl Fn(E) -> Refusal {
    move |error| (keys, error.into())
}

const METHOD_KEYS: &[&str] = &["methods", "kernel"];
pub(super) const SIZE_KEYS: &[&str] = &["simulation.nodes", "simulation.solver", "graph"];

pub(super) struct Lister<'a> {
    index: usize,
    pub(super) panel: &'a Panel,
    model: String,
    pub(super) memory: f64,
    /// The number of stages before this one. Each has random streams of its own.
    stage: u32,
}

impl<'a> Lister<'a> {
    /// For panel number `index`, whose canonical `model` seeds the random streams.
    pub fn new(index: usize, panel: &'a Panel, model: &Value, memory: f64) -> Self {
        Self {
            index,
            panel,
            model: model.to_string(),
            memory,
            stage: 0,
        }
    }

    pub fn in_stage(self, stage: u32) -> Self {
        Self { stage, ..self }
    }

    /// Each of the panel's values of ν, with `budget`.
    fn every_nu(&self, budget: Budget) -> Vec<(Nu, Budget)> {
        self.panel.nus.iter().map(|&nu| (nu, budget)).collect()
    }

    /// The size of the graph, if it is given.
    pub(super) fn given_nodes(&self) -> Option<usize> {
        match self.panel.problem.graphs() {
            Graphs::Given(graph) => Some(graph.node_count()),
            _ => None,
        }
    }

    /// The sizes that were asked for, or that of the given graph.
    pub(super) fn sizes(&self) -> Vec<usize> {
        self.given_nodes()
            .map_or(self.panel.nodes.clone(), |given| vec![given])
    }

    /// The tasks of `method`. The first spectral method among `wanted` gets those of all of them.
    pub fn tasks(&self, method: Method, wanted: &[Method]) -> Result<Vec<Task>, Refusal> {
        match (method, &self.panel.further) {
            (Method::Simulation, Some(labels)) => {
                self.further_labels(labels).map_err(blame(SIZE_KEYS))
            }
            (Method::Simulation | Method::SelfEstimate, _) => self.simulations(method),
            (Method::Eigenvalue | Method::LowerBound | Method::UpperApproximation, _) => {
                self.spectra(method, wanted).map_err(blame(METHOD_KEYS))
            }
            _ => self.cavity(method, &self.every_nu(self.panel.cavity)),
        }
    }

    /// A form of the cavity method at `points`.
    pub fn cavity(&self, method: Method, points: &[(Nu, Budget)]) -> Result<Vec<Task>, Refusal> {
        let problem = &self.panel.problem;
        let (form, nodes): (fn(&Problem) -> _, _) = match method {
            Method::CavityClosure => (Cavity::closure, self.given_nodes()),
            Method::CavityDegrees => (Cavity::degrees_only, None),
            _ => (Cavity::new, self.given_nodes()),
        };
        let cavity = Solvers::new(problem, None, form).map_err(blame(METHOD_KEYS))?;
        cavity
            .check(|one| one.check_curve(&self.panel.nus, &self.panel.noises))
            .map_err(blame(&["noise"]))?;
        let task = |&(nu, budget): &(Nu, Budget)| {
            let mut point = CurvePoint::new(nu, &self.panel.noises);
            // The other methods round the total on a given graph, so its ensemble must too.
            if let (Some(given), None) = (self.given_nodes(), nodes)
                && problem.sampling() != Sampling::Poisson
            {
                point.nu = Nu::new(nu.total(given) as f64 / given as f64)?;
            }
            let estimator = cavity.erase(budget, |one, budget| erase(one, point.clone(), budget));
            let grid = self.grid(vec![(method, nu)], nodes, self.panel.cavity.precision);
            self.point_task(name(method.name(), nodes), nu, "", estimator, grid)
        };
        let tasks: Result<_, _> = points.iter().map(task).collect();
        tasks.map_err(blame(METHOD_KEYS))
    }

    /// The simulation, or the student's own, at every size that was asked for.
    pub(super) fn simulations(&self, method: Method) -> Result<Vec<Task>, Refusal> {
        self.simulated(method).map_err(blame(METHOD_KEYS))?;
        let (mut tasks, points) = (Vec::new(), self.every_nu(self.panel.simulation));
        for nodes in self.sizes() {
            tasks.extend(
                self.simulation(method, nodes, &points)
                    .map_err(blame(SIZE_KEYS))?,
            );
        }
        Ok(tasks)
    }

    /// The simulations that measure the drift of a panel's only size.
    pub fn smaller_simulations(&self) -> Result<Vec<Task>, Error> {
        let mut tasks = Vec::new();
        if let (Graphs::Ensemble(ensemble), &[asked]) =
            (self.panel.problem.graphs(), &self.panel.nodes[..])
        {
            for nodes in sizes::smaller(ensemble, asked) {
                // A budget in data sets gives every size the same number of nodes in all.
                let scaled = |samples: u64| samples.saturating_mul((asked / nodes) as u64);
                let mut budget = self.panel.simulation;
                budget.samples = budget.samples.map(scaled);
                budget.max_samples = budget.max_samples.map(scaled);
                tasks.extend(self.simulation(Method::Simulation, nodes, &self.every_nu(budget))?);
            }
        }
        Ok(tasks)
    }

    fn simulated(&self, method: Method) -> Result<Problem, Error> {
        match method {
            Method::SelfEstimate => as_the_student_sees(&self.panel.problem),
            _ => Ok(self.panel.problem.clone()),
        }
    }

    /// The simulation, or the student's own, on graphs of one size at `points`.
    pub fn simulation(
        &self,
        method: Method,
        nodes: usize,
        points: &[(Nu, Budget)],
    ) -> Result<Vec<Task>, Error> {
        let (panel, problem) = (self.panel, &self.simulated(method)?);
        if let Graphs::Ensemble(ensemble) = problem.graphs() {
            ensemble.check(nodes)?;
        }
        // A solver that was chosen for the size asked for may not suit larger graphs.
        let (added, solver) = match self.given_nodes() {
            None if panel.nodes.iter().all(|&asked| nodes > asked) => {
                (Some(LARGER_SIMULATION), Solver::Auto)
            }
            None if !panel.nodes.contains(&nodes) => (Some(SMALLER_SIMULATION), panel.solver),
            _ => (None, panel.solver),
        };
        let simulation = Solvers::new(problem, Some(nodes), |part| {
            Simulation::new(part, nodes, solver)
        })?;
        let diagnostics = sizes::diagnostics(problem, nodes);
        let task = |&(nu, budget): &(Nu, Budget)| {
            // On a given graph every method rounds the total in the same way.
            let between = totals(problem, nu, nodes).filter(|_| self.given_nodes().is_none());
            for nu in between.map_or(vec![nu], |all| all.map(|total| total.0).into()) {
                simulation.check(|one| one.check(nu))?;
            }
            let estimator = simulation.erase(budget, |one, budget| match between {
                Some(totals) => erase(
                    Arc::new(BetweenTotals(one)),
                    Totals::new(totals, &panel.noises),
                    budget,
                ),
                None => erase(one, CurvePoint::new(nu, &panel.noises), budget),
            });
            let grid = self.grid(vec![(method, nu)], Some(nodes), panel.simulation.precision);
            let curve = name(added.unwrap_or(method.name()), Some(nodes));
            Ok(Task {
                added,
                diagnostics: diagnostics.clone(),
                ..self.point_task(curve, nu, solver.name(), estimator, grid)?
            })
        };
        points.iter().map(task).collect()
    }

    /// A task that estimates the points of `grid`, which are all at `nu`.
    pub(super) fn point_task(
        &self,
        curve: String,
        nu: Nu,
        how: &str,
        estimator: Box<dyn AnyEstimator>,
        grid: Grid,
    ) -> Result<Task, Error> {
        let (what, reduction) = (json!([nu.get(), self.noises()]), Reduction::Points(grid));
        self.task(curve, Some(nu.get()), &what, how, estimator, reduction)
    }

    fn spectra(&self, method: Method, wanted: &[Method]) -> Result<Vec<Task>, Error> {
        let methods = || wanted.iter().copied().filter(|&one| formula(one).is_some());
        if methods().next() != Some(method) {
            return Ok(Vec::new());
        }
        let names: Vec<_> = methods().map(Method::name).collect();
        let nus: Vec<_> = self.panel.nus.iter().map(|nu| nu.get()).collect();
        let how = json!([names, nus, self.noises()]).to_string();
        let cells = methods().flat_map(|one| self.panel.nus.iter().map(move |&nu| (one, nu)));
        let precision = self.panel.cavity.precision.max(FINEST_SPECTRAL_PRECISION);
        let problem = &self.panel.problem;
        if problem.teacher().is_some() && methods().any(|one| one != Method::Eigenvalue) {
            return Err(Error::input(
                "with a teacher, `eigenvalue` is the only spectral method; drop the others",
            )
            .of_kind(ErrorKind::Unsupported));
        }
        let is_rounded = problem.sampling() != Sampling::Poisson;
        let spectra = Solvers::new(problem, None, |part| {
            Spectral::new(part).map(|spectral| Spectra {
                spectral,
                is_rounded,
            })
        })?;
        let grid = self.grid(cells.collect(), self.given_nodes(), precision);
        let estimator = spectra.erase(Budget::new(precision)?, |one, budget| {
            erase(one, grid.clone(), budget)
        });
        let (curve, reduction) = ("spectrum".into(), Reduction::Points(grid));
        Ok(vec![self.task(
            curve,
            None,
            &Value::Null,
            &how,
            estimator,
            reduction,
        )?])
    }

    pub(super) fn grid(
        &self,
        cells: Vec<(Method, Nu)>,
        nodes: Option<usize>,
        precision: f64,
    ) -> Grid {
        Grid {
            cells,
            noises: self.panel.noises.clone(),
            nodes,
            observable: self.panel.problem.observable(),
            precision,
        }
    }

    pub(super) fn noises(&self) -> Vec<f64> {
        self.panel.noises.iter().map(|noise| noise.get()).collect()
    }

    /// A task that estimates `what` on `curve`. `how` names whatever else changes its numbers, apart
    /// from the estimator's version and budget.
    pub(super) fn task(
        &self,
        curve: String,
        nu: Option<f64>,
        what: &Value,
        how: &str,
        estimator: Box<dyn AnyEstimator>,
        reduction: Reduction,
    ) -> Result<Task, Error> {
        let bytes = estimator.pilot_cost().bytes;
        if bytes > self.memory {
            let advice = match self.panel.solver {
                Solver::Dense => "use fewer nodes or solver = \"iterative\"",
                _ => "use fewer nodes",
            };
            return Err(Error::memory("this", bytes, self.memory, advice));
        }
        let identity = Digest::of(&[
            &self.panel.seed.to_string(),
            &self.model,
            &curve,
            &what.to_string(),
            &self.stage.to_string(),
        ]);
        let how = match self.panel.problem.graphs() {
            Graphs::Ensemble(Ensemble::Sampler(own)) => {
                format!("{how} {} {}", *PROCESS, own.serial())
            }
            _ => how.into(),
        };
        let point = nu.map_or(String::new(), |nu| format!(", nu = {nu}"));
        let label = format!("panel `{}`, {curve}{point}", self.panel.name);
        Ok(Task {
            panel: self.index,
            curve,
            label,
            identity,
            key: estimator.key(identity, &how),
            estimator,
            reduction,
            stage: self.stage,
            added: None,
            diagnostics: Vec::new(),
        })
    }
}

/// A curve's name in the identity of its tasks. It seeds their random streams.
pub(super) fn name(method: &str, nodes: Option<usize>) -> String {
    nodes.map_or(method.into(), |nodes| format!("{method}, {nodes} nodes"))
}

/// The problem that the student believes itself to be solving.
fn as_the_student_sees(problem: &Problem) -> Result<Problem, Error> {
    let graphs = match problem.teacher().map(|teacher| &teacher.view) {
        None => {
            return Err(Error::input(
                "without a teacher this is the simulation; drop it from `methods`",
            ));
        }
        Some(StudentView::Same) => problem.graphs().clone(),
        Some(StudentView::Other(graph)) => graph.clone().into(),
        Some(_) => {
            return Err(Error::input(
                "this is not supported on a randomly perturbed graph",
            ));
        }
    };
    // Examples fall by the true graph, whichever one the student sees.
    let on_true_graph = |weights: &NodeWeights| match (weights, problem.graphs()) {
        (NodeWeights::DegreePower(_), Graphs::Given(graph)) => {
            NodeWeights::Nodes(weights.on(problem.graphs(), graph).into())
        }
        _ => weights.clone(),
    };
    let measure = match problem.measure() {
        Measure::Weighted(weights) => Measure::Weighted(on_true_graph(weights)),
        other => other.clone(),
    };
    let seen = Problem::new(graphs, *problem.kernel())
        .with_sampling(problem.sampling())
        .with_inputs(on_true_graph(problem.inputs()))?
        .with_measure(measure)?;
    Ok(seen.with_observable(problem.observable()))
}
