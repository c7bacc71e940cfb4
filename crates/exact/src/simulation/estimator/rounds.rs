//! Draws or reuses the graph of one round, and runs its data sets.

use super::Simulation;
use crate::ExactError;
use crate::posterior::{Diagonal, Instance, Level, SolverChoice};
use crate::simulation::controls::census::{self, Census};
use crate::simulation::inputs::Inputs;
use crate::simulation::plan::{BIAS_SHARE, Setup};
use crate::simulation::round::Round;
use crate::simulation::sampler::{Recipe, Sampler};
use crate::simulation::strata::{Rarities, Strata};
use crate::simulation::tasks::JointPrior;
use gpcurves_graphs::Graph;
use gpcurves_model::{Graphs, Noise, StudentView};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use std::sync::{Arc, OnceLock, PoisonError};

/// The longest that the exact prior variances of a given graph may take, once for a whole curve.
const SHARED_DIAGONAL_SECONDS: f64 = 30.0;
/// The same for a graph that serves one round, in iterations: less than one solve.
const DIAGONAL_ITERATIONS: f64 = 30.0;

/// A sampler for all rounds, or `None` if each must estimate its own κ.
pub(super) type Shared = OnceLock<Result<Option<Arc<Sampler>>, ExactError>>;

impl Simulation {
    pub(super) fn sampler(
        &self,
        graph: &Graph,
        dense_up_to: usize,
        diagonal: Diagonal,
        rng: &mut dyn Rng,
    ) -> Result<Arc<Sampler>, ExactError> {
        let perturbed;
        let view = match &self.teacher.view {
            StudentView::Same => None,
            StudentView::Other(other) => Some(&**other),
            StudentView::Perturbed(perturbation) => {
                perturbed = perturbation.apply(graph, rng);
                Some(&perturbed)
            }
        };
        let choice = SolverChoice {
            solver: self.solver,
            dense_up_to,
            diagonal,
        };
        let (kernel, truth) = (self.problem.kernel(), &self.teacher.truth);
        let instance = Instance::new(graph, view, kernel, truth, choice, rng)?;
        Ok(Arc::new(Sampler::new(instance)))
    }

    /// The sampler that all rounds on a given graph share, built by whichever needs it first. It
    /// holds nothing random, and building it takes nothing from the caller's generator.
    pub(super) fn shared_sampler(&self, setup: &Setup) -> Result<Option<Arc<Sampler>>, ExactError> {
        let (Graphs::Given(graph), false) = (self.problem.graphs(), self.profile.fresh) else {
            return Ok(None);
        };
        let largest = self.profile.dense_sizes(setup.dense_up_to).next();
        let mut cells = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(largest.unwrap_or(0)).or_default().clone();
        drop(cells);
        let build = || {
            let diagonal = Diagonal {
                seconds: SHARED_DIAGONAL_SECONDS,
                variance: f64::INFINITY,
            };
            let sampler = self.sampler(
                graph,
                setup.dense_up_to,
                diagonal,
                &mut ChaCha8Rng::seed_from_u64(0),
            )?;
            Ok((!sampler.instance.is_random()).then_some(sampler))
        };
        cell.get_or_init(build).clone()
    }
}

/// The rounds of one pilot or replica.
pub(super) struct Rounds<'a> {
    simulation: &'a Simulation,
    setup: &'a Setup,
    rarities: Rarities<'a>,
    /// What all rounds share, if the graph never changes.
    shared: Option<Prepared>,
}

/// One graph, ready for its data sets.
struct Prepared {
    sampler: Arc<Sampler>,
    /// The law of the counts, if its nodes are not alike.
    inputs: Option<Inputs>,
    strata: Strata,
    joint: Option<JointPrior>,
    census: Census,
    /// The graph's importance weight.
    weight: f64,
}

impl<'a> Rounds<'a> {
    pub fn new(
        simulation: &'a Simulation,
        inputs: &'a Inputs,
        noises: &[Noise],
        setup: &'a Setup,
    ) -> Result<Self, ExactError> {
        let mut rounds = Self {
            simulation,
            setup,
            rarities: setup.rarities(&simulation.profile, inputs, noises),
            shared: None,
        };
        let shared = simulation.shared_sampler(setup)?;
        if let (Some(sampler), Graphs::Given(graph)) = (shared, simulation.problem.graphs()) {
            rounds.shared = Some(rounds.prepared(graph, sampler, None));
        }
        Ok(rounds)
    }

    /// The largest part of the measure that one node has, if the graph is given and its nodes differ.
    pub fn greatest_share(&self) -> Option<f64> {
        let inputs = self.shared.as_ref()?.inputs.as_ref()?;
        Some(inputs.greatest_share() / inputs.nodes as f64)
    }

    /// The relative bias that an estimate of κ, or stopping the iterations, may leave.
    fn bias(&self) -> f64 {
        BIAS_SHARE * self.setup.precision
    }

    /// `evolving` is the tasks' prior if their graphs differ.
    fn prepared(
        &self,
        graph: &Graph,
        sampler: Arc<Sampler>,
        evolving: Option<JointPrior>,
    ) -> Prepared {
        let tasks = self.simulation.problem.tasks();
        let shared = || tasks.map(|tasks| JointPrior::shared(tasks, &sampler.instance));
        let own = self.rarities.inputs.on(&self.simulation.problem, graph);
        let inputs = own.as_ref().unwrap_or(self.rarities.inputs);
        Prepared {
            strata: Rarities {
                inputs,
                ..self.rarities
            }
            .strata(graph, sampler.sampled_parts(inputs)),
            inputs: own,
            joint: evolving.or_else(shared),
            sampler,
            census: Census::default(),
            weight: 1.0,
        }
    }

    /// Builds the priors on `graph` anew.
    fn prepare(&self, graph: &Graph, rng: &mut dyn Rng) -> Result<Prepared, ExactError> {
        let Simulation {
            problem, profile, ..
        } = self.simulation;
        // A relative variance in κ is a relative bias of about the same size.
        let diagonal = Diagonal {
            seconds: DIAGONAL_ITERATIONS * profile.iteration_seconds(profile.nodes, 1),
            variance: 0.4 * self.bias(),
        };
        let (graphs, mut own, mut evolving);
        (own, evolving) = (graph, None);
        if let Some(tasks) = problem.tasks().filter(|tasks| tasks.evolves()) {
            graphs = tasks.graphs(graph, rng);
            evolving = Some(JointPrior::evolving(tasks, &graphs, problem.kernel())?);
            own = &graphs[tasks.target()];
        }
        let sampler = (self.simulation).sampler(own, self.setup.dense_up_to, diagonal, rng)?;
        Ok(self.prepared(own, sampler, evolving))
    }

    fn draw_graph(&self, rng: &mut dyn Rng) -> Result<Prepared, ExactError> {
        let (inputs, setup) = (self.rarities.inputs, self.setup);
        match self.simulation.problem.graphs() {
            Graphs::Given(graph) => self.prepare(graph, rng),
            Graphs::Ensemble(ensemble) => {
                let (graph, weight) = match setup.weighted {
                    true => ensemble.sample_weighted(inputs.nodes, rng)?,
                    false => (ensemble.sample(inputs.nodes, rng)?, 1.0),
                };
                Ok(Prepared {
                    census: census::controls(
                        &graph,
                        ensemble,
                        inputs.own.empty,
                        setup.references,
                        rng,
                    )?,
                    weight,
                    ..self.prepare(&graph, rng)?
                })
            }
        }
    }

    /// The samples on one graph, and its sampler.
    pub fn next(
        &self,
        levels: &[Level],
        screens: bool,
        rng: &mut dyn Rng,
    ) -> Result<(Arc<Sampler>, Round), ExactError> {
        let mut drawn = None;
        let graph = match &self.shared {
            Some(shared) => shared,
            None => drawn.insert(self.draw_graph(rng)?),
        };
        let recipe = Recipe {
            inputs: graph.inputs.as_ref().unwrap_or(self.rarities.inputs),
            strata: &graph.strata,
            levels,
            // An error δ in the prediction raises the Bayes error by |δ|², but a mismatched error
            // by up to 2|δ||e|.
            tolerance: match self.simulation.profile.mismatched {
                true => (0.5 * self.bias()).powi(2),
                false => self.bias(),
            },
            moves: self.setup.moves,
            screens,
        };
        let mut round = match &graph.joint {
            Some(joint) => joint.round(&graph.sampler.instance, &recipe, self.setup.draws, rng)?,
            None => graph.sampler.round(&recipe, self.setup.draws, rng)?,
        };
        for draw in &mut round.draws {
            draw.controls.census = graph.census;
            draw.weigh_graph(graph.weight);
        }
        (round.void_steps.iter_mut()).for_each(|step| step.scale(graph.weight));
        Ok((graph.sampler.clone(), round))
    }
}
