//! The cavity prediction for a whole problem, by whichever route suits it.

use crate::CavityError;
use crate::equations::Equations;
use crate::examples::Counts;
use crate::pencil::DegreeRange;
use crate::population::{self, Tree};
use crate::propagation::{self, GraphAverage, Run};
use gpcurves_graphs::Ensemble;
use gpcurves_model::{
    Budget, Cost, CurvePoint, Estimator, Graphs, Kernel, Noise, Normalisation, Nu, Observable,
    Plan, Problem, Replica, StudentView,
};
use rand::Rng;
use serde::{Deserialize, Serialize};

/// A value with a smaller relative bias than this counts as exact.
const ROUNDING: f64 = 1e-12;

/// The cavity method's learning curve.
///
/// For an ensemble it is the curve of an infinite graph, found by population dynamics where the
/// equations close, and otherwise by propagation on large sampled graphs. For a given graph it is
/// found by propagation on that graph. On an infinite graph, a fixed number of examples is the same
/// as Poisson counts.
#[derive(Debug)]
pub struct Cavity {
    route: Route,
    problem: Problem,
}

#[derive(Debug)]
enum Route {
    Population(Box<Tree>),
    Graphs(Box<GraphAverage>),
}

/// What one pilot of a [`Cavity`] learns. Only its own route's part is filled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pilot {
    population: population::Pilot,
    graphs: propagation::Pilot,
}

/// What one replica of a [`Cavity`] does. Only its own route's part is filled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effort {
    population: population::Effort,
    graphs: propagation::Effort,
}

impl Cavity {
    /// The prediction that claims to be exact for large, locally tree-like graphs.
    ///
    /// # Errors
    /// For a fixed target, a teacher or tasks with communities, too many tasks, or a kernel that
    /// cannot be represented.
    pub fn new(problem: &Problem) -> Result<Self, CavityError> {
        (problem.check()).map_err(|error| CavityError::Unsupported(error.to_string()))?;
        let teacher = teacher(problem)?;
        let is_global = |kernel: &Kernel| kernel.normalisation() == Normalisation::Global;
        let global = is_global(problem.kernel()) && teacher.is_none_or(|t| is_global(&t.0));
        match tree_like(problem) {
            Some(ensemble)
                if global && (ensemble.mean_degree() > 0.0 || problem.treats_nodes_alike()) =>
            {
                Self::population(problem, ensemble, teacher)
            }
            _ => {
                let graphs = GraphAverage::new(problem, teacher)?;
                Self::by(Route::Graphs(Box::new(graphs)), problem)
            }
        }
    }

    /// The closure of Urry & Sollich (2013) for local normalisation. It draws the neighbour that a
    /// message goes to independently of the rest, which is an approximation.
    ///
    /// # Errors
    /// Unless the problem has local normalisation, no teacher, and an ensemble given by degrees.
    pub fn closure(problem: &Problem) -> Result<Self, CavityError> {
        let local = problem.kernel().normalisation() == Normalisation::Local;
        if !problem.treats_nodes_alike() {
            return Err(CavityError::unsupported(
                "the closure does not support `inputs` or a `measure`",
            ));
        }
        match tree_like(problem) {
            Some(ensemble) if local && problem.teacher().is_none() && problem.tasks().is_none() => {
                Self::population(problem, ensemble, None)
            }
            _ => Err(CavityError::unsupported(
                "the closure needs local normalisation, no teacher or tasks, the error or log-loss, \
                 and a regular, erdos-renyi, power-law or degrees ensemble",
            )),
        }
    }

    /// The prediction for an infinite random graph that shares only the problem's degree law.
    ///
    /// # Errors
    /// As for [`Cavity::new`], and if the student sees a second given graph, or weights go by block or node.
    pub fn degrees_only(problem: &Problem) -> Result<Self, CavityError> {
        let ensemble = match problem.graphs() {
            Graphs::Given(graph) => Ensemble::with_degrees_of(graph),
            Graphs::Ensemble(ensemble) => Ensemble::from_law(ensemble.degree_law()),
        };
        let refused =
            |error| CavityError::Unsupported(format!("degrees alone are not enough: {error}"));
        Self::new(&problem.on(ensemble).map_err(refused)?)
    }

    fn population(
        problem: &Problem,
        ensemble: &Ensemble,
        teacher: Option<(Kernel, Option<Noise>)>,
    ) -> Result<Self, CavityError> {
        let law = ensemble.degree_law();
        let equations = Equations::of(problem, teacher, DegreeRange::of_law(&law))?;
        let tree = Tree::new(equations, law.probabilities())?;
        Self::by(Route::Population(Box::new(tree)), problem)
    }

    fn by(mut route: Route, problem: &Problem) -> Result<Self, CavityError> {
        match &mut route {
            Route::Population(tree) if tree.equations.may_not_resolve() => {
                tree.equations.accept(tree.try_out()?)?;
            }
            Route::Graphs(graphs) if graphs.equations.may_not_resolve() => {
                graphs.equations.accept(graphs.try_out()?)?;
            }
            _ => {}
        }
        Ok(Self {
            route,
            problem: problem.clone(),
        })
    }

    fn equations(&self) -> &Equations {
        match &self.route {
            Route::Population(tree) => &tree.equations,
            Route::Graphs(graphs) => &graphs.equations,
        }
    }

    /// Checks that rounding leaves the result intact at every ν and noise level.
    ///
    /// # Errors
    /// Below σ² = 1e-8, or below 1e-6 with a teacher or a fitted kernel. A very long kernel needs more
    /// noise as ν grows.
    pub fn check_curve(&self, nus: &[Nu], noises: &[Noise]) -> Result<(), CavityError> {
        let largest = nus.iter().map(|nu| nu.get()).fold(0.0, f64::max);
        self.equations().check(noises, largest)
    }

    fn counts(&self, point: &CurvePoint) -> Result<Counts, CavityError> {
        let (nu, noises) = (point.nu, &point.noises);
        self.check_curve(&[nu], noises)?;
        self.problem
            .check_nu(nu)
            .map_err(|error| CavityError::Unsupported(error.to_string()))?;
        Ok(match &self.equations().tasks {
            Some(tasks) => Counts::of_target(nu, tasks.shares[0]),
            None => Counts::new(self.problem.sampling(), nu),
        })
    }
}

/// The teacher's kernel and noise.
fn teacher(problem: &Problem) -> Result<Option<(Kernel, Option<Noise>)>, CavityError> {
    let Some(teacher) = problem.teacher() else {
        return Ok(None);
    };
    match teacher.kernel(problem.kernel()) {
        // The problem has checked the noise, which can be 0 only with a fixed target.
        Some(kernel) => Ok(Some((
            kernel,
            teacher.noise.and_then(|noise| Noise::new(noise).ok()),
        ))),
        None => Err(CavityError::unsupported(
            "the cavity method averages over functions, so it does not support a fixed target",
        )),
    }
}

/// The problem's ensemble, if a population can stand for it: all kernels share a tree that its degree
/// law describes, and the observable is a mean over nodes.
fn tree_like(problem: &Problem) -> Option<&Ensemble> {
    let same_graph = problem
        .teacher()
        .is_none_or(|teacher| teacher.view == StudentView::Same);
    match problem.graphs() {
        _ if problem.observable() == Observable::Evidence => None,
        // Tasks are measured through the nodes that have edges.
        Graphs::Ensemble(e)
            if problem
                .tasks()
                .is_some_and(|t| t.evolves() || e.mean_degree() == 0.0) =>
        {
            None
        }
        Graphs::Ensemble(ensemble) if same_graph && ensemble.is_degree_law_complete() => {
            Some(ensemble)
        }
        _ => None,
    }
}

impl Estimator for Cavity {
    type Query = CurvePoint;
    type Pilot = Pilot;
    type Effort = Effort;
    type Output = Replica;
    type Error = CavityError;

    const VERSION: u32 = 6;

    fn pilots(&self) -> usize {
        match &self.route {
            Route::Population(_) => 2,
            Route::Graphs(graphs) => graphs.pilots(),
        }
    }

    fn pilot_cost(&self, point: &CurvePoint, budget: &Budget) -> Cost {
        match &self.route {
            Route::Population(tree) => tree.pilot_cost(point.noises.len()),
            Route::Graphs(graphs) => graphs.pilot_cost(point, budget),
        }
    }

    fn pilot(
        &self,
        point: &CurvePoint,
        budget: &Budget,
        rng: &mut dyn Rng,
    ) -> Result<Pilot, CavityError> {
        let (counts, mut pilot) = (self.counts(point)?, Pilot::default());
        match &self.route {
            Route::Population(tree) => {
                let counts = tree.examples(counts, &self.problem, point.nu);
                pilot.population = tree.pilot(&counts, &point.noises, budget, rng)?;
            }
            Route::Graphs(graphs) => pilot.graphs = graphs.pilot(point, budget, rng)?,
        }
        Ok(pilot)
    }

    fn plan(&self, point: &CurvePoint, budget: &Budget, pilots: &[Pilot]) -> Plan<Effort> {
        match &self.route {
            Route::Population(tree) => {
                let pilots = Vec::from_iter(pilots.iter().map(|pilot| &pilot.population));
                let plan = tree.plan(point.noises.len(), budget, &pilots);
                let effort = Effort {
                    population: plan.effort,
                    ..Effort::default()
                };
                Plan::new(plan.replicas, effort, plan.samples, plan.cost)
            }
            Route::Graphs(graphs) => {
                let pilots = Vec::from_iter(pilots.iter().map(|pilot| &pilot.graphs));
                let plan = graphs.plan(point, budget, &pilots);
                let effort = Effort {
                    graphs: plan.effort,
                    ..Effort::default()
                };
                Plan::new(plan.replicas, effort, plan.samples, plan.cost)
            }
        }
    }

    fn replica(
        &self,
        point: &CurvePoint,
        effort: &Effort,
        rng: &mut dyn Rng,
    ) -> Result<Replica, CavityError> {
        let counts = self.counts(point)?;
        let mut replica = match &self.route {
            Route::Population(tree) => {
                let counts = tree.examples(counts, &self.problem, point.nu);
                tree.replica(&counts, &point.noises, &effort.population, rng)
            }
            Route::Graphs(graphs) => Run::new(graphs, point, &effort.graphs).finish(rng),
        }?;
        for (bias, error) in replica.bias.iter_mut().zip(&replica.errors) {
            *bias *= f64::from(*bias > ROUNDING * error.abs());
        }
        Ok(replica)
    }
}
