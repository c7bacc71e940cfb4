//! One problem, with the grid of points and the budgets to compute it on.

use super::Job;
use crate::origin::Origin;
use crate::results::{Point, theory_points};
use crate::{Error, Method, Results, TheoryPoint};
use gpcurves_exact::Solver;
use gpcurves_model::{Budget, Graphs, Noise, Nu, Problem};
use std::collections::BTreeMap;

/// The most replicas of one point. Each is kept in memory and in the checkpoint.
pub(crate) const MOST_REPLICAS: usize = 100_000;

/// The size of simulated graphs, unless one is asked for.
const DEFAULT_NODES: usize = 500;

/// Where, and how well, to take distributions of the variance over nodes.
#[derive(Clone, Debug)]
pub(crate) struct Distributions {
    pub(crate) nus: Vec<Nu>,
    pub(crate) nodes: usize,
    pub(crate) cavity_nodes: usize,
    pub(crate) replicas: usize,
}

/// The learning curves of one [`Problem`], one for each method and noise level.
///
/// Settings that do not go together are reported when the panel is run.
#[derive(Clone, Debug)]
pub struct Panel {
    pub(crate) name: String,
    /// The name before a sweep was expanded, and the swept keys with their values.
    pub(crate) base_name: String,
    pub(crate) swept: Vec<(String, String)>,
    /// Words to show in place of the graph's description.
    pub(crate) title: Option<String>,
    pub(crate) problem: Problem,
    pub(crate) nus: Vec<Nu>,
    pub(crate) noises: Vec<Noise>,
    /// `None` asks for those of the usual methods that the problem supports.
    pub(crate) methods: Option<Vec<Method>>,
    pub(crate) seed: u64,
    pub(crate) cavity: Budget,
    pub(crate) simulation: Budget,
    pub(crate) nodes: Vec<usize>,
    pub(crate) solver: Solver,
    /// Nominal CPU seconds for the larger graphs and fresh samples that decide verdicts.
    pub(crate) stage_budget: Option<f64>,
    /// Whether to measure the spread between data sets too.
    pub(crate) spread: bool,
    pub(crate) margin: Option<f64>,
    /// What the theories are judged against.
    pub(crate) against: Method,
    pub(crate) distributions: Option<Distributions>,
    pub(crate) target_errors: Vec<f64>,
    /// Those of `nus` that a run has added near the targets.
    pub(crate) added_nus: Vec<f64>,
    pub(crate) further: Option<super::FurtherLabels>,
    pub(crate) theories: Vec<Point>,
    /// The paths and options of the files behind the problem, in the shape of a config.
    pub(crate) files: serde_json::Value,
    /// Where a config set each key. The empty key is the panel itself.
    pub(crate) origins: BTreeMap<String, Origin>,
}

impl Panel {
    /// A panel at the given numbers of examples per node and noise variances.
    ///
    /// By default it uses seed 1 and those of the cavity method (to 0.5%), the eigenvalue
    /// approximation and simulation (500 nodes, to 2%) that the problem supports.
    ///
    /// # Errors
    /// If the name is empty, or a list is empty or holds a value that is repeated or out of range.
    pub fn new(
        name: impl Into<String>,
        problem: Problem,
        nus: &[f64],
        noises: &[f64],
    ) -> Result<Self, Error> {
        let name = name.into();
        check_name(&name)?;
        let mut nus = grid("nu", nus, Nu::new)?;
        nus.sort_by(|a, b| a.get().total_cmp(&b.get()));
        nus.iter().try_for_each(|&nu| problem.check_nu(nu))?;
        let mut noises = grid("noise", noises, Noise::new)?;
        noises.sort_by(|a, b| b.get().total_cmp(&a.get()));
        let nodes = match problem.graphs() {
            Graphs::Ensemble(ensemble) => (ensemble.listed_sizes())
                .unwrap_or_else(|| vec![ensemble.feasible_size(DEFAULT_NODES)]),
            _ => vec![DEFAULT_NODES],
        };
        // Without a degree law, the cavity averages over whole data sets, as the simulation does.
        // Half of that one's error bar adds only an eighth to the error of their difference.
        let cavity_precision = match problem.graphs() {
            Graphs::Ensemble(ensemble) if ensemble.is_degree_law_complete() => 0.005,
            _ => 0.01,
        };
        Ok(Self {
            base_name: name.clone(),
            name,
            swept: Vec::new(),
            title: None,
            problem,
            nus,
            noises,
            methods: None,
            seed: 1,
            cavity: Budget::new(cavity_precision)?,
            simulation: Budget::new(0.02)?,
            nodes,
            solver: Solver::Auto,
            stage_budget: None,
            spread: false,
            margin: None,
            against: Method::Simulation,
            distributions: None,
            target_errors: Vec::new(),
            added_nus: Vec::new(),
            further: None,
            theories: Vec::new(),
            files: serde_json::json!({}),
            origins: BTreeMap::new(),
        })
    }

    /// Chooses the methods.
    #[must_use]
    pub fn with_methods(mut self, methods: &[Method]) -> Self {
        self.methods = Some(sorted_set(methods));
        self
    }

    /// Chooses the seed of all random numbers.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets the budget of each point of the cavity methods.
    #[must_use]
    pub fn with_cavity_budget(mut self, budget: Budget) -> Self {
        self.cavity = budget;
        self
    }

    /// Sets the budget of each simulated point, at each size.
    #[must_use]
    pub fn with_simulation_budget(mut self, budget: Budget) -> Self {
        self.simulation = budget;
        self
    }

    /// Chooses the sizes of simulated graphs. Several sizes are extrapolated to an infinite graph.
    /// To one size the run adds smaller ones, if there is a theory to judge and no margin.
    /// A given graph keeps its own size.
    #[must_use]
    pub fn with_nodes(mut self, sizes: &[usize]) -> Self {
        self.nodes = sorted_set(sizes);
        self
    }

    /// Chooses the simulation's linear solver.
    #[must_use]
    pub fn with_solver(mut self, solver: Solver) -> Self {
        self.solver = solver;
        self
    }

    /// Also measures the standard deviation of the error between data sets, at each size that was asked for.
    #[must_use]
    pub fn with_spread(mut self) -> Self {
        self.spread = true;
        self
    }

    /// Sets the relative difference that verdicts put down to the graphs' finite size. The run then
    /// adds no sizes to measure it.
    ///
    /// # Errors
    /// Outside 0 ≤ `margin` ≤ 1.
    pub fn with_margin(mut self, margin: f64) -> Result<Self, Error> {
        if !(0.0..=1.0).contains(&margin) {
            let rule = "use a relative difference from 0 to 1, such as 0.05 for 5%";
            return Err(Error::input(format!(
                "margin = {margin:?} is not allowed: {rule}"
            )));
        }
        self.margin = Some(margin.abs());
        Ok(self)
    }

    /// Judges the other theories against the cavity curve, and simulates nothing.
    #[must_use]
    pub fn against_cavity(mut self) -> Self {
        self.against = Method::Cavity;
        self
    }

    /// Adds a curve that was computed elsewhere, to be drawn and judged like the built-in ones.
    ///
    /// # Errors
    /// If the name is taken, a value is negative or not finite, a point is repeated, or no point
    /// is at one of the panel's noise levels.
    pub fn with_theory(mut self, name: &str, values: &[TheoryPoint]) -> Result<Self, Error> {
        if self.theories.iter().any(|point| point.method == name) {
            return Err(Error::input(format!(
                "two theories are named {name:?}; rename one"
            )));
        }
        let noises: Vec<_> = self.noises.iter().map(|noise| noise.get()).collect();
        let points = theory_points(name, values, &noises, self.problem.observable())?;
        self.theories.extend(points);
        Ok(self)
    }

    /// Runs this panel alone, like [`Job::run`].
    ///
    /// # Errors
    /// As for [`Job::run`].
    pub fn run(self) -> Result<Results, Error> {
        Job::new("", vec![self])?.run()
    }

    /// Checks what a config's reader has checked already, for panels built in code.
    pub(crate) fn check(&self) -> Result<(), Error> {
        (self.problem.check()).map_err(|error| self.blame(&[], error.into()))?;
        let refuse = |message: &str| Err(self.blame(&[], Error::input(message)));
        if self.methods.as_ref().is_some_and(Vec::is_empty) || self.nodes.is_empty() {
            return refuse("give at least one method and one size");
        }
        for budget in [self.cavity, self.simulation] {
            Budget::new(budget.precision).map_err(|error| self.blame(&[], error.into()))?;
            if budget
                .replicas
                .is_some_and(|replicas| !(2..=MOST_REPLICAS).contains(&replicas))
            {
                return refuse(&format!(
                    "an error bar needs from 2 to {MOST_REPLICAS} replicas"
                ));
            }
            if budget.samples == Some(0) || budget.max_samples == Some(0) {
                return refuse("a budget needs at least one sample");
            }
        }
        Ok(())
    }

    /// Points bad input at the first of `keys` that a config set, or else at the panel.
    pub(crate) fn blame(&self, keys: &[&str], error: Error) -> Error {
        let error = error.within(format_args!("panel `{}`", self.name));
        let origin = keys
            .iter()
            .chain(&[""])
            .find_map(|key| self.origins.get(*key));
        match (origin, error) {
            (Some(origin), error @ Error::Input(_)) => origin.error(&error).of_kind(error.kind()),
            (_, error) => error,
        }
    }
}

/// Checks that a panel's name fits in a table's cell.
pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    if name.trim().is_empty() || name.contains(char::is_control) || name.chars().count() > 200 {
        return Err(Error::input(
            "give the panel a name of one line and 1 to 200 characters",
        ));
    }
    Ok(())
}

fn grid<T, E: Into<Error>>(
    key: &str,
    values: &[f64],
    check: fn(f64) -> Result<T, E>,
) -> Result<Vec<T>, Error> {
    let checked = values
        .iter()
        .map(|&value| check(value).map_err(Into::into))
        .collect::<Result<_, _>>()?;
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    match sorted
        .windows(2)
        .find(|pair| crate::results::same(pair[0], pair[1]))
    {
        Some(pair) => Err(Error::input(format!(
            "{key} = {} is listed twice; keep one",
            pair[0]
        ))),
        None if values.is_empty() => Err(Error::input(format!("give at least one value of {key}"))),
        None => Ok(checked),
    }
}

fn sorted_set<T: Copy + Ord>(values: &[T]) -> Vec<T> {
    let mut values = values.to_vec();
    values.sort_unstable();
    values.dedup();
    values
}
