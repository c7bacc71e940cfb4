//! The tasks that measure the spread of the error between data sets.

use super::Task;
use super::erased::erase;
use super::grid::Grid;
use super::listed::Solvers;
use super::reduction::Reduction;
use super::tasks::{Lister, name};
use crate::{Error, Method};
use gpcurves_exact::Spread;
use gpcurves_model::{CurvePoint, Observable};
use serde_json::json;

/// The variance is wanted to this many times the precision of the error, and so the spread to half
/// as many: 5% by default, which takes about 200 data sets.
const COARSER: f64 = 5.0;

impl Lister<'_> {
    /// One task for each ν and each size that was asked for.
    pub(super) fn spreads(&self, methods: &[Method]) -> Result<Vec<Task>, Error> {
        if !methods.contains(&Method::Simulation) {
            return Err(Error::input(
                "the spread comes from `simulation`; add that to `methods`",
            ));
        }
        let (panel, mut budget, mut tasks) = (self.panel, self.panel.simulation, Vec::new());
        budget.precision = (COARSER * budget.precision).min(0.5);
        for nodes in self.sizes() {
            let solvers =
                Solvers::new(&panel.problem, Some(nodes), |part| Spread::new(part, nodes))?;
            for &nu in &panel.nus {
                let point = CurvePoint::new(nu, &panel.noises);
                let estimator = solvers.erase(budget, |solver, budget| {
                    erase(solver, point.clone(), budget)
                });
                // A variance is judged by its own size, whatever it is the variance of.
                let grid = Grid {
                    observable: Observable::Error,
                    ..self.grid(
                        vec![(Method::Simulation, nu)],
                        Some(nodes),
                        budget.precision,
                    )
                };
                let (curve, what) = (
                    name("spread", Some(nodes)),
                    json!([nu.get(), self.noises()]),
                );
                tasks.push(self.task(
                    curve,
                    Some(nu.get()),
                    &what,
                    "",
                    estimator,
                    Reduction::Spreads(grid),
                )?);
            }
        }
        Ok(tasks)
    }
}
