//! The simulation's tasks for `predict`, whose labels go to new candidates.

use super::Task;
use super::erased::erase;
use super::reduction::Reduction;
use super::tasks::{Lister, name};
use super::whole_curve::WholeCurve;
use crate::job::FurtherLabels;
use crate::{Error, Method};
use gpcurves_exact::Simulation;
use gpcurves_model::CurvePoint;
use serde_json::json;
use std::sync::Arc;

impl Lister<'_> {
    /// One task for the whole curve, if there is one, and one for each point beyond it.
    pub(super) fn further_labels(&self, labels: &FurtherLabels) -> Result<Vec<Task>, Error> {
        let (panel, method, nodes) = (
            self.panel,
            Method::Simulation,
            labels.labelling.counts().len(),
        );
        let curve_name = || name(method.name(), Some(nodes));
        let mut tasks = if labels.labelling.is_restricted() {
            let (kernel, solver) = (panel.problem.kernel(), panel.solver);
            let simulation = Arc::new(Simulation::of_labelling(
                &labels.labelling,
                *kernel,
                solver,
            )?);
            let task = |&nu| {
                let point = CurvePoint::new(nu, &panel.noises);
                let estimator = erase(simulation.clone(), point, panel.simulation);
                let grid = self.grid(vec![(method, nu)], Some(nodes), panel.simulation.precision);
                self.point_task(curve_name(), nu, solver.name(), estimator, grid)
            };
            panel.nus.iter().map(task).collect::<Result<_, _>>()?
        } else {
            (self.simulations(method)).map_err(|(_, error)| error)?
        };
        if let Some((simulation, curve)) = WholeCurve::of(panel, self.memory) {
            let covered = panel
                .nus
                .partition_point(|nu| nu.total(nodes) <= curve.depth());
            let what = json!(["whole curve", curve.depth(), panel.noises[0].get()]);
            let estimator = erase(simulation.into(), curve.depth(), panel.simulation);
            let reduction = Reduction::WholeCurve(curve);
            tasks.splice(
                ..covered,
                [self.task(curve_name(), None, &what, "", estimator, reduction)?],
            );
        }
        Ok(tasks)
    }
}
