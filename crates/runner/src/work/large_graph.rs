//! The task that measures κ on graphs far larger than those simulated, to test their extrapolation.

use super::erased::erase;
use super::reduction::Reduction;
use super::tasks::{Lister, name};
use super::{Task, sizes};
use gpcurves_exact::Kappa;
use gpcurves_model::{Budget, Graphs};
use serde_json::Value;
use std::sync::Arc;

/// The graphs have the first of these multiples of the largest size that fits the time.
const MULTIPLES: [usize; 3] = [32, 16, 8];
/// The test's threshold follows Student's law, which is of little use with fewer graphs.
const GRAPHS: usize = 12;
/// The most nominal time for the test: about that of the first stage at a few values of ν.
const MOST_SECONDS: f64 = 1.0;

impl Lister<'_> {
    /// It is `None` for a given graph, and where no such graphs are cheap.
    pub(super) fn large_graph(&self) -> Option<Task> {
        let problem = &self.panel.problem;
        let Graphs::Ensemble(ensemble) = problem.graphs() else {
            return None;
        };
        let largest = *self.panel.nodes.iter().max()?;
        let mut budget = Budget::new(self.panel.simulation.precision).ok()?;
        budget.replicas = Some(GRAPHS);
        // The time of a user's sampler is not known.
        let skipped = if ensemble.is_supplied() {
            MULTIPLES.len() - 1
        } else {
            0
        };
        MULTIPLES.into_iter().skip(skipped).find_map(|multiple| {
            let nodes = sizes::holding(ensemble, multiple * largest)?;
            let estimator = erase(Arc::new(Kappa::new(problem, nodes).ok()?), (), budget);
            let is_cheap = estimator.guess_seconds() <= MOST_SECONDS;
            let saturation = sizes::saturation(problem, ensemble, nodes);
            let reduction = Reduction::LargeGraph { nodes, saturation };
            let task = self.task(
                name("kappa", Some(nodes)),
                None,
                &Value::Null,
                "",
                estimator,
                reduction,
            );
            task.ok().filter(|_| is_cheap)
        })
    }
}
