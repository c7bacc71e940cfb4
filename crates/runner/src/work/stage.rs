//! The work of a later stage: the larger graphs and fresh samples that the verdicts call for.

use super::tasks::Lister;
use super::{Workload, sizes};
use crate::{Error, Job, Method, Panel, Results};
use gpcurves_model::{Graphs, Nu};
use gpcurves_verdict::{PanelResults, Stages, stages};
use std::cell::RefCell;
use std::collections::HashMap;

/// Unless a config says otherwise, a panel's later stages may take so many nominal CPU seconds for
/// each ν. That decides over nine in ten of the problems of the verdicts' study.
const SECONDS_PER_NU: f64 = 10.0;
/// A panel of fewer values of ν gets the time of this many.
const FEWEST_NUS: usize = 3;

/// A stage adds no size whose units need more memory. The limit is fixed, so that the sizes do not
/// depend on the machine.
const MOST_BYTES: f64 = 1e9;

impl Panel {
    /// Whether its ensemble has no graphs but those that the user listed.
    pub(super) fn has_listed_graphs(&self) -> bool {
        matches!(self.problem.graphs(), Graphs::Ensemble(all) if all.listed_sizes().is_some())
    }

    /// The stages that may follow the first, unless the config has fixed the simulation's work.
    pub(super) fn stages(&self) -> Option<Stages> {
        let asked = &self.simulation;
        let is_fixed = self.has_listed_graphs()
            || asked.replicas.is_some()
            || asked.samples.or(asked.max_samples).is_some();
        let has_own_sizes = matches!(self.problem.graphs(), Graphs::Ensemble(_))
            && (self.nodes.len() > 1 || self.margin.is_some());
        let usual = SECONDS_PER_NU * self.nus.len().max(FEWEST_NUS) as f64;
        (!is_fixed && !has_own_sizes && self.further.is_none()).then(|| Stages {
            budget: self.stage_budget.unwrap_or(usual),
            ..Stages::default()
        })
    }
}

impl Workload {
    /// The stage that follows `results` of `job`, whose outline is what it keeps of them. It has no
    /// tasks if the verdicts need nothing more that fits their budget.
    pub(crate) fn next_stage(job: &Job, mut results: Results, memory: f64) -> Result<Self, Error> {
        let lister = |memory, (index, panel)| {
            let found: &PanelResults = &results.panels[index];
            let stage = found.stages.map_or(0, |stages| stages.count) + 1;
            Lister::new(index, panel, &found.model, memory).in_stage(stage)
        };
        let [listers, quoters] = [memory, MOST_BYTES].map(|memory| {
            Vec::from_iter(
                job.panels
                    .iter()
                    .enumerate()
                    .map(|panel| lister(memory, panel)),
            )
        });
        let known_sizes = RefCell::new(HashMap::new());
        let quote = |index: usize, nu, at_least, budget| {
            let lister: &Lister = &quoters[index];
            let Graphs::Ensemble(ensemble) = lister.panel.problem.graphs() else {
                return None;
            };
            let holding = || sizes::holding(ensemble, at_least);
            let nodes = (*known_sizes
                .borrow_mut()
                .entry((index, at_least))
                .or_insert_with(holding))?;
            let points = [(Nu::new(nu).ok()?, budget)];
            let tasks = lister.simulation(Method::Simulation, nodes, &points).ok()?;
            Some((nodes, tasks[0].estimator.guess_seconds()))
        };
        let steps = stages::next(&mut results.panels, &quote);

        let mut tasks = Vec::new();
        for ((lister, found), mut steps) in listers.iter().zip(&mut results.panels).zip(steps) {
            steps.sort_by_key(|step| (step.method, step.nodes));
            for curve in steps.chunk_by(|a, b| (a.method, a.nodes) == (b.method, b.nodes)) {
                let point = |step: &stages::Step| Ok((Nu::new(step.nu)?, step.budget));
                let points = curve.iter().map(point).collect::<Result<Vec<_>, Error>>()?;
                tasks.extend(match (curve[0].method, curve[0].nodes) {
                    (Method::Simulation, Some(nodes)) => {
                        lister.simulation(Method::Simulation, nodes, &points)?
                    }
                    (method, _) => lister.cavity(method, &points).map_err(|(_, error)| error)?,
                });
            }
            (found.points).retain(|point| !steps.iter().any(|step| step.replaces(point)));
        }
        Ok(Self {
            tasks,
            outline: results,
            methods: Vec::new(),
            notices: Vec::new(),
        })
    }
}
