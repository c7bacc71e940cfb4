//! Draws or reuses the graph of one round, and runs its data sets.

use super::{Simulation, unsupported};
use crate::ExactError;
use crate::posterior::Diagonal;
use crate::posterior::Level;
use crate::posterior::{Instance, SolverChoice};
use crate::simulation::census::{self, Census};
use crate::simulation::design::Design;
use crate::simulation::plan::Setup;
use crate::simulation::round::Round;
use crate::simulation::sampler::{Sample, Sampler};
use crate::simulation::tasks::JointPrior;
use gpcurves_graphs::Graph;
use gpcurves_model::{Graphs, StudentView};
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
            _ => return Err(unsupported()),
        };
        let choice = SolverChoice {
            solver: self.solver,
            dense_up_to,
            diagonal,
        };
        let (kernel, truth) = (self.problem.kernel(), &self.teacher.truth);
        let instance = Instance::new(graph, view, kernel, truth, choice, rng)?;
        Ok(Arc::new(Sampler::new(
            instance,
            self.profile.is_plain.then(|| self.prior_error()),
        )))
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

    /// Data sets on one graph.
    ///
    /// An error δ in the prediction raises the Bayes error by |δ|², but a mismatched error by up
    /// to 2|δ||e|. Likewise a relative variance in κ is a relative bias of about the same size.
    /// The tolerances keep each bias under a twentieth of the precision.
    pub(super) fn round(
        &self,
        design: &Design,
        levels: &[Level],
        setup: &Setup,
        screens: bool,
        rng: &mut dyn Rng,
    ) -> Result<(Arc<Sampler>, Round), ExactError> {
        let bias = 0.05 * setup.precision;
        let tolerance = match self.profile.mismatched {
            true => (0.5 * bias).powi(2),
            false => bias,
        };
        let diagonal = Diagonal {
            seconds: DIAGONAL_ITERATIONS * self.profile.iteration_seconds(self.profile.nodes, 1),
            variance: 0.4 * bias,
        };
        let (mut census, mut weight, mut has_hub) = (Census::default(), 1.0, false);
        let (tasks, mut joint) = (self.problem.tasks(), None);
        let mut build = |graph: &Graph, rng: &mut dyn Rng| match tasks.filter(|t| t.evolves()) {
            Some(tasks) => {
                let graphs = tasks.graphs(graph, rng);
                joint = Some(JointPrior::evolving(tasks, &graphs, self.problem.kernel())?);
                self.sampler(&graphs[tasks.target()], setup.dense_up_to, diagonal, rng)
            }
            None => self.sampler(graph, setup.dense_up_to, diagonal, rng),
        };
        let sampler = match (self.shared_sampler(setup)?, self.problem.graphs()) {
            (Some(sampler), _) => sampler,
            (None, Graphs::Given(graph)) => build(graph, rng)?,
            (None, Graphs::Ensemble(ensemble)) => {
                let graph;
                (graph, weight) = match setup.weighted {
                    true => ensemble.sample_weighted(design.nodes, rng)?,
                    false => (ensemble.sample(design.nodes, rng)?, 1.0),
                };
                let cutoff = (design.nodes as f64 * ensemble.mean_degree()).sqrt();
                has_hub = (0..design.nodes).any(|node| graph.degree(node) as f64 > cutoff);
                census =
                    census::controls(&graph, ensemble, design.own.empty, setup.references, rng)?;
                build(&graph, rng)?
            }
            _ => return Err(unsupported()),
        };
        let strata = self.profile.ranking.strata(design);
        let sample = Sample {
            design,
            strata: strata.as_ref(),
            levels,
            tolerance,
            moves: setup.moves,
            screens,
        };
        let shared = || tasks.map(|tasks| JointPrior::shared(tasks, &sampler.instance));
        let mut round = match joint.or_else(shared) {
            Some(joint) => joint.round(&sampler.instance, &sample, setup.draws, rng)?,
            None => sampler.round(&sample, setup.draws, rng)?,
        };
        for draw in &mut round.draws {
            draw.controls.census = census;
            draw.weigh_graph(weight);
        }
        round.has_hub = has_hub;
        Ok((sampler, round))
    }
}
