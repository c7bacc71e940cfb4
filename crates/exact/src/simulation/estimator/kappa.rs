//! ln κ on large graphs: a quantity whose limit is cheap to find, to test an extrapolation with.

use super::Simulation;
use crate::ExactError;
use crate::posterior::{Diagonal, SMALL, Solver};
use gpcurves_model::{
    Budget, Cost, Estimator, Graphs, Normalisation, Plan, Problem, Replica, Teacher,
};
use rand::Rng;

/// The graphs behind an estimate, unless the budget fixes their number.
const REPLICAS: usize = 4;
/// The relative variance of κ on one graph: 0.2%, and so 0.1% over all.
const VARIANCE: f64 = 4e-6;
/// V times the relative variance of one random function's mean square, for a typical kernel.
const PROBE_VARIANCE: f64 = 20.0;

/// The logarithm of the student's mean prior variance before normalisation, as in the diagnostic
/// `ln_kappa` of a [`Simulation`]. A replica draws one graph and has one value. It takes a few
/// products with the kernel, and solves nothing.
#[derive(Debug)]
pub struct Kappa(Simulation);

impl Kappa {
    /// Prepares for graphs of `nodes` nodes.
    ///
    /// # Errors
    /// If the ensemble has no such graph, or the kernel is too steep to expand in polynomials.
    pub fn new(problem: &Problem, nodes: usize) -> Result<Self, ExactError> {
        // κ is taken before normalisation, and a local one would need every variance exactly.
        let kernel = problem.kernel().with_normalisation(Normalisation::Global);
        let mut plain = Problem::new(problem.graphs().clone(), kernel);
        if let Some(original) = problem.teacher() {
            let mut teacher = Teacher::default();
            teacher.view = original.view.clone();
            plain = plain.with_teacher(teacher)?;
        }
        Simulation::new(&plain, nodes, Solver::Iterative).map(Self)
    }

    fn cost(&self) -> Cost {
        let profile = &self.0.profile;
        let nodes = profile.nodes as f64;
        let probes = (PROBE_VARIANCE / (nodes * VARIANCE)).min(nodes);
        // A probe takes the root of the kernel, which is half of its products.
        let block = 0.5 * profile.priors * profile.iteration_seconds(profile.nodes, 8);
        Cost {
            seconds: profile.instance_seconds(SMALL) + probes / 8.0 * block,
            bytes: profile.bytes(SMALL, 2),
        }
    }
}

impl Estimator for Kappa {
    type Query = ();
    type Pilot = ();
    type Effort = ();
    type Output = Replica;
    type Error = ExactError;

    const VERSION: u32 = 1;

    fn pilots(&self) -> usize {
        0
    }

    fn pilot_cost(&self, (): &(), _: &Budget) -> Cost {
        self.cost()
    }

    fn pilot(&self, (): &(), _: &Budget, _: &mut dyn Rng) -> Result<(), ExactError> {
        Ok(())
    }

    fn plan(&self, (): &(), budget: &Budget, _: &[()]) -> Plan<()> {
        Plan::new(budget.replicas.unwrap_or(REPLICAS), (), 1, self.cost())
    }

    fn replica(&self, (): &(), (): &(), rng: &mut dyn Rng) -> Result<Replica, ExactError> {
        let graph = match self.0.problem.graphs() {
            Graphs::Given(graph) => graph.clone(),
            Graphs::Ensemble(ensemble) => ensemble.sample(self.0.profile.nodes, rng)?.into(),
        };
        let diagonal = Diagonal {
            seconds: self.cost().seconds,
            variance: VARIANCE,
        };
        let sampler = self.0.sampler(&graph, SMALL, diagonal, rng)?;
        Ok(Replica::new(vec![sampler.instance.student.ln_kappa]))
    }
}
