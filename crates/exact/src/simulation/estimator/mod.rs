//! The estimator that the runner schedules.

mod kappa;
mod rounds;
mod spread;

pub use kappa::Kappa;
pub use spread::Spread;

use super::factored::factor_cost;
use super::inputs::{Inputs, Labelling};
use super::pilot::Pilot;
use super::plan::{self, BIAS_SHARE, Effort, Planner};
use super::profile::Profile;
use super::strata::FEW_EXAMPLES;
use super::tasks;
use crate::ExactError;
use crate::posterior::{LOCAL_SECONDS, Level, MAX_AUTO_DENSE, Solver, too_slow_for_local};
use gpcurves_model::{
    Budget, Cost, CurvePoint, Estimator, Graphs, Kernel, Noise, Nu, Observable, Plan, Problem,
    Replica, Sampling, Teacher, Truth,
};
use rand::Rng;
use rounds::{Rounds, Shared};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// The mean squared error on graphs of a finite size, averaged over graphs and data sets.
///
/// Each replica is an unbiased estimate. Its diagnostics are `ln_kappa`; `graphs`, the number of
/// graphs that every noise level used; and, if conjugate gradients ran, `iterations`, their mean
/// number for one data set at the hardest noise level. With no examples at all, the error is
/// known, and the one replica draws no graph and has no diagnostics. A given graph with few data
/// sets has one replica too, which sums over them all.
///
/// ```
/// use gpcurves_exact::rand::{SeedableRng, rngs::ChaCha8Rng};
/// use gpcurves_exact::{Simulation, Solver};
/// use gpcurves_graphs::Ensemble;
/// use gpcurves_model::{Budget, CurvePoint, Estimator, Kernel, Noise, Nu, Problem};
///
/// let problem = Problem::new(Ensemble::regular(3)?, Kernel::random_walk(10, 2.0)?);
/// let simulation = Simulation::new(&problem, 200, Solver::Auto)?;
/// let point = CurvePoint::new(Nu::new(1.0)?, &[Noise::new(0.1)?]);
/// let replicas = simulation.run(&point, &Budget::new(0.02)?, &mut ChaCha8Rng::seed_from_u64(1))?;
/// assert!((replicas[0].errors[0] - 0.06).abs() < 0.02);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulation {
    problem: Problem,
    teacher: Teacher,
    labelling: Option<Arc<Labelling>>,
    solver: Solver,
    profile: Profile,
    /// The samplers of a graph that never changes, by the size of their largest dense component.
    shared: Mutex<BTreeMap<usize, Arc<Shared>>>,
}

impl Simulation {
    /// Prepares to simulate on graphs of `nodes` nodes. A given graph keeps its own size.
    ///
    /// # Errors
    /// If the ensemble has no such graph, or the graph is too large for the dense solver and the
    /// iterative one cannot handle the kernel.
    pub fn new(problem: &Problem, nodes: usize, solver: Solver) -> Result<Self, ExactError> {
        Self::build(problem, nodes, None, solver)
    }

    /// Prepares to simulate round(ν V) further labels, each at a new candidate of `labelling`.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    #[doc(hidden)]
    pub fn of_labelling(
        labelling: &Arc<Labelling>,
        kernel: Kernel,
        solver: Solver,
    ) -> Result<Self, ExactError> {
        let problem =
            Problem::new(labelling.graph.clone(), kernel).with_sampling(Sampling::Distinct);
        Self::build(&problem, 0, Some(labelling.clone()), solver)
    }

    fn build(
        problem: &Problem,
        nodes: usize,
        labelling: Option<Arc<Labelling>>,
        solver: Solver,
    ) -> Result<Self, ExactError> {
        let nodes = match problem.graphs() {
            Graphs::Given(graph) => graph.node_count(),
            Graphs::Ensemble(ensemble) => ensemble.check(nodes).map(|()| nodes)?,
        };
        if nodes == 0 {
            return Err(ExactError::Input("the graph has no nodes".into()));
        }
        problem.check()?;
        let mut profile = Profile::new(problem, nodes, labelling.as_deref());
        let solver = tasks::solver(&profile, solver)?;
        profile.factor = factor_cost(problem, &profile, solver)?;
        let solver = profile.factor.map_or(solver, |_| Solver::Sparse);
        let teacher = problem.teacher().cloned().unwrap_or_default();
        let too_large = profile.components[0] > MAX_AUTO_DENSE;
        if solver == Solver::Iterative
            || matches!(solver, Solver::Auto | Solver::Columns) && too_large
        {
            if profile.products.is_none() {
                return Err(ExactError::TooSteep);
            }
            // Only what is too slow even without hubs is refused here.
            let (largest, branching) = (profile.components[0], profile.row_length - 2.0);
            for &shape in &profile.local_shapes {
                let seconds = profile.diagonal_seconds(shape, largest, branching);
                if seconds > LOCAL_SECONDS {
                    return Err(too_slow_for_local(seconds));
                }
            }
        }
        Ok(Self {
            problem: problem.clone(),
            teacher,
            labelling,
            solver,
            profile,
            shared: Mutex::default(),
        })
    }

    /// Checks that the error can be simulated at `nu`.
    ///
    /// # Errors
    /// As for [`Problem::check_nu`], and if unlabelled nodes are too rare for the solver.
    pub fn check(&self, nu: Nu) -> Result<(), ExactError> {
        self.problem.check_nu(nu)?;
        let (inputs, nodes) = (self.inputs(nu), self.profile.nodes);
        let has_dense = match self.solver {
            Solver::Dense => true,
            Solver::Iterative | Solver::Sparse => false,
            _ => self.profile.components[0] <= MAX_AUTO_DENSE,
        };
        let fault = if inputs.measure.ln_chance(inputs.own.ln_empty) == f64::NEG_INFINITY {
            format!("the measure has none of the {nodes} nodes; use more nodes")
        } else if self.profile.needs_dense(&inputs) && !has_dense {
            "so few nodes are unlabelled that their error needs solver = \"dense\"".into()
        } else {
            return Ok(());
        };
        Err(ExactError::Input(format!("at nu = {}, {fault}", nu.get())))
    }

    /// The law of the counts at `nu`, on a graph that is yet to be drawn.
    fn inputs(&self, nu: Nu) -> Inputs {
        Inputs::of(
            &self.problem,
            nu,
            self.profile.nodes,
            self.labelling.as_ref(),
        )
    }

    fn on_given_graph(&self, inputs: Inputs) -> Inputs {
        match self.problem.graphs() {
            Graphs::Given(graph) => inputs.on(&self.problem, graph).unwrap_or(inputs),
            Graphs::Ensemble(_) => inputs,
        }
    }

    fn planner<'a>(&'a self, point: &'a CurvePoint, budget: &'a Budget) -> Planner<'a> {
        let question = (&self.problem, &self.profile, self.solver);
        Planner::new(question, self.inputs(point.nu), &point.noises, budget)
    }

    fn level(&self, noise: Noise) -> Level {
        Level {
            assumed: noise.get(),
            actual: self.teacher.noise.unwrap_or(noise.get()),
            observable: self.problem.observable(),
        }
    }

    /// Whether the result is the [`prior_error`](Self::prior_error).
    fn is_prior(&self, inputs: &Inputs) -> bool {
        self.problem.observable() == Observable::Error
            && inputs.mean_examples() == 0.0
            && self.profile.is_even
    }

    /// Whether examples are so sparse that a run may never see two fall close together, so that all
    /// its samples are equal. A Poisson total gives scatter of its own, unless it is stratified.
    fn may_miss_collisions(&self, inputs: &Inputs) -> bool {
        let is_sparse = match inputs.is_poisson() {
            true => inputs.mean_examples() < FEW_EXAMPLES,
            false => inputs.total > 0 && inputs.own.observed < inputs.own.empty,
        };
        is_sparse && self.problem.observable() == Observable::Error
    }

    /// About what one example lowers `error` by, which is what such a collision can waste.
    fn gain_of_an_example(&self, inputs: &Inputs, error: f64) -> f64 {
        (self.prior_error() - error).abs().min(error.abs()) / inputs.mean_examples().max(1.0)
    }

    /// The error with no examples at all: the mean square of the function.
    fn prior_error(&self) -> f64 {
        match &self.teacher.truth {
            Truth::Target(values) => {
                values.iter().map(|f| f * f).sum::<f64>() / values.len() as f64
            }
            _ => 1.0,
        }
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Simulation")
            .field("problem", &self.problem)
            .field("nodes", &self.profile.nodes)
            .field("solver", &self.solver)
            .finish_non_exhaustive()
    }
}

impl Estimator for Simulation {
    type Query = CurvePoint;
    type Pilot = Pilot;
    type Effort = Effort;
    type Output = Replica;
    type Error = ExactError;

    const VERSION: u32 = 7;

    fn pilots(&self) -> usize {
        plan::pilots(&self.profile)
    }

    fn pilot(
        &self,
        point: &CurvePoint,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Pilot, ExactError> {
        self.check(point.nu)?;
        let planner = self.planner(point, budget);
        let inputs = &planner.inputs;
        if self.is_prior(inputs) || planner.exact_plan().is_some() {
            return Ok(Pilot::default());
        }
        let levels = Vec::from_iter(point.noises.iter().map(|&noise| self.level(noise)));
        let (rounds, setup) = planner.pilot();
        let mut pilot = Pilot {
            iterations: vec![0.0; levels.len()],
            ..Pilot::default()
        };
        let source = Rounds::new(self, inputs, &point.noises, &setup)?;
        for _ in 0..rounds {
            let (sampler, round) = source.next(&levels, true, rng)?;
            let blocks = &sampler.instance.parts.blocks;
            pilot.dense_seconds += self.profile.dense_seconds(blocks, inputs) / rounds as f64;
            if setup.weighted {
                pilot.ln_kappa += sampler.instance.student.ln_kappa / rounds as f64;
            }
            pilot.pair += sampler.instance.teacher().pair / rounds as f64;
            for (mean, sum) in pilot.iterations.iter_mut().zip(round.iterations) {
                *mean += sum / (rounds * setup.draws) as f64;
            }
            pilot.void_steps.extend(round.void_steps);
            if self.profile.fresh || sampler.instance.is_random() {
                pilot.groups.push(round.draws);
            } else {
                (pilot.groups).extend(round.draws.into_iter().map(|draw| vec![draw]));
            }
        }
        Ok(pilot)
    }

    fn plan(&self, point: &CurvePoint, budget: &Budget, pilots: &[Pilot]) -> Plan<Effort> {
        let planner = self.planner(point, budget);
        let plan = (planner.exact_plan()).unwrap_or_else(|| planner.plan(pilots));
        if self.is_prior(&planner.inputs) {
            return Plan::new(1, plan.effort, 1, Cost::default());
        }
        plan
    }

    fn replica(
        &self,
        point: &CurvePoint,
        effort: &Effort,
        rng: &mut dyn Rng,
    ) -> Result<Replica, ExactError> {
        self.check(point.nu)?;
        let (inputs, noises) = (self.inputs(point.nu), &point.noises);
        if self.is_prior(&inputs) {
            return Ok(Replica::new(vec![self.prior_error(); noises.len()]));
        }
        let (setup, rounds, coefficients) = (&effort.setup, &effort.rounds, &effort.coefficients);
        if rounds.len() != noises.len() {
            let message = "the plan was made for other noise levels";
            return Err(ExactError::Input(message.into()));
        }
        if setup.exhaustive
            && let Some(sampler) = self.shared_sampler(setup)?
        {
            let levels: Vec<Level> = noises.iter().map(|&noise| self.level(noise)).collect();
            let replica = Replica::new(sampler.exhaust(&self.on_given_graph(inputs), &levels)?);
            let ln_kappa = sampler.instance.student.ln_kappa;
            return Ok(replica.with("ln_kappa", ln_kappa).with("graphs", 1.0));
        }
        let source = Rounds::new(self, &inputs, noises, setup)?;
        let samples = |level: usize| rounds[level] as f64 * setup.draws as f64;
        let mut replica = Replica::new(vec![0.0; noises.len()]);
        let (mut ln_kappa, mut iterations) = (effort.ln_kappa, vec![0.0; noises.len()]);
        let most = rounds.iter().copied().max().unwrap_or(1);
        for number in 0..most {
            let active: Vec<usize> = (0..noises.len()).filter(|&k| number < rounds[k]).collect();
            let levels: Vec<Level> = active.iter().map(|&k| self.level(noises[k])).collect();
            let screens = active.iter().any(|&k| coefficients[k].has_screening());
            let (sampler, round) = source.next(&levels, screens, rng)?;
            let weight = 1.0 + round.draws[0].controls.weight;
            ln_kappa +=
                weight * (sampler.instance.student.ln_kappa - effort.ln_kappa) / most as f64;
            for (place, &k) in active.iter().enumerate() {
                for draw in &round.draws {
                    let explained = coefficients[k].dot(draw.controls_at(place));
                    replica.errors[k] += (draw.errors[place] - explained) / samples(k);
                }
                replica.converged[k] &= round.converged[place];
                iterations[k] += round.iterations[place] / samples(k);
            }
        }
        if self.may_miss_collisions(&inputs) {
            let rare_event = |(k, &error)| self.gain_of_an_example(&inputs, error) / samples(k);
            replica.rare_event = replica.errors.iter().enumerate().map(rare_event).collect();
        }
        if let Some(share) = source.greatest_share() {
            // One example can undo the error of the node that weighs most.
            replica.rare_event.resize(noises.len(), 0.0);
            for (k, (size, &error)) in replica
                .rare_event
                .iter_mut()
                .zip(&replica.errors)
                .enumerate()
            {
                let scale = self.problem.observable().scale_at(inputs.rate, error);
                *size = size.max(f64::from(inputs.rate > 0.0) * share * scale / samples(k));
            }
        }
        if self.profile.large_nodes(setup.dense_up_to) > 0 && self.solver != Solver::Sparse {
            let bias = |error: &f64| BIAS_SHARE * setup.precision * error;
            replica.bias = replica.errors.iter().map(bias).collect();
            replica = replica.with("iterations", iterations.into_iter().fold(0.0, f64::max));
        }
        let graphs = rounds.iter().min().filter(|_| self.profile.fresh);
        replica = replica.with("ln_kappa", ln_kappa);
        Ok(replica.with("graphs", graphs.map_or(1.0, |&n| n as f64)))
    }

    fn pilot_cost(&self, point: &CurvePoint, budget: &Budget) -> Cost {
        self.planner(point, budget).pilot_cost()
    }
}
