//! Cuts a job into work units, and reduces their outputs to results.
//!
//! A [`Task`] is one estimate: one method, size and ν, at all noise levels. Its units are pilots,
//! which size it, and replicas. A unit's output is JSON text, and is read back from that text even
//! when it was never saved, so that it makes no difference who computed it, or when.

mod distribution;
mod erased;
mod further;
mod grid;
mod large_graph;
mod listed;
mod methods;
mod reduction;
mod sizes;
mod spectrum;
mod spread;
mod stage;
mod tasks;
mod totals;
mod whole_curve;

pub(crate) use erased::Sizing;

use crate::job::{Digest, MOST_REPLICAS};
use crate::results::Point;
use crate::{Error, Job, Method, Results};
use erased::AnyEstimator;
#[cfg(test)]
use gpcurves_model::{Budget, CurvePoint, Estimator, Replica};
use rayon::prelude::*;
use reduction::Reduction;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One unit of a task, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Unit {
    Pilot(usize),
    Replica(usize),
}

impl Unit {
    fn within(self, task: Digest) -> Digest {
        let name = match self {
            Self::Pilot(number) => format!("pilot {number}"),
            Self::Replica(number) => format!("replica {number}"),
        };
        Digest::of(&[&task.to_string(), &name])
    }
}

/// One estimate.
pub(crate) struct Task {
    pub(crate) panel: usize,
    /// What the task is part of, such as `simulation, 500 nodes`.
    pub(crate) curve: String,
    /// The panel, curve and point, for messages.
    pub(crate) label: String,
    /// The hash of the seed, model, method, size and point. Random streams follow from it.
    identity: Digest,
    /// The hash of the identity, budget, solver and versions, which settle all sizes.
    key: Digest,
    pub(crate) estimator: Box<dyn AnyEstimator>,
    reduction: Reduction,
    /// The number of stages before the task's.
    stage: u32,
    /// The name of its points, if the run added their size.
    added: Option<&'static str>,
    /// What its points record besides the solver's diagnostics.
    diagnostics: Vec<(&'static str, f64)>,
}

impl Task {
    /// A task of the first panel, known by `name` alone, that estimates the error at `point`.
    #[cfg(test)]
    pub(crate) fn named<E>(name: &str, estimator: E, point: CurvePoint, budget: Budget) -> Self
    where
        E: Estimator<Query = CurvePoint, Output = Replica, Error = Error> + 'static,
    {
        let grid = grid::Grid {
            cells: vec![(Method::Simulation, point.nu)],
            noises: point.noises.clone(),
            nodes: None,
            observable: Default::default(),
            precision: budget.precision,
        };
        let estimator = erased::erase(estimator.into(), point, budget);
        let identity = Digest::of(&[name]);
        Self {
            panel: 0,
            curve: name.into(),
            label: name.into(),
            identity,
            key: estimator.key(identity, ""),
            estimator,
            reduction: Reduction::Points(grid),
            stage: 0,
            added: None,
            diagnostics: Vec::new(),
        }
    }

    /// The name under which a unit's output is saved.
    pub(crate) fn key(&self, unit: Unit) -> Digest {
        unit.within(self.key)
    }

    /// Computes one unit. A pilot ignores `effort`.
    pub(crate) fn compute(&self, unit: Unit, effort: &str) -> Result<String, Error> {
        let mut rng = unit.within(self.identity).stream();
        let compute = AssertUnwindSafe(|| match unit {
            Unit::Pilot(_) => self.estimator.pilot(&mut rng),
            Unit::Replica(number) => self.estimator.replica(number, effort, &mut rng),
        });
        let output =
            catch_unwind(compute).unwrap_or_else(|_| Err(Error::failed("the solver has a bug")));
        output.map_err(|error| error.within(&self.label))
    }

    /// Sizes the task from the outputs of its pilots.
    pub(crate) fn size(&self, pilots: &[&str]) -> Result<Sizing, Error> {
        let sizing = self
            .estimator
            .plan(pilots)
            .map_err(|error| error.within(&self.label))?;
        if !(1..=MOST_REPLICAS).contains(&sizing.replicas) {
            return Err(Error::failed(format!(
                "{}: this needs {} replicas, and the limit is {MOST_REPLICAS}; ask for less precision",
                self.label, sizing.replicas
            )));
        }
        Ok(sizing)
    }

    /// The number of replicas that the task should have, in the light of those that it has.
    pub(crate) fn top_up(&self, sizing: &Sizing, replicas: &[&str]) -> Result<usize, Error> {
        let (budget, count) = (self.estimator.budget(), replicas.len());
        let shortfall = self.reduction.shortfall(replicas);
        Ok(
            match shortfall.map_err(|error| error.within(&self.label))? {
                Some(shortfall) => budget.top_up(sizing, count, shortfall).min(MOST_REPLICAS),
                None => count,
            },
        )
    }
}

/// A job whose every setting has been checked against the solvers and the machine.
pub(crate) struct Workload {
    pub(crate) tasks: Vec<Task>,
    /// The results before any of its points is computed.
    pub(crate) outline: Results,
    /// The methods of each panel.
    pub(crate) methods: Vec<Vec<Method>>,
    /// What was left out, and why.
    pub(crate) notices: Vec<String>,
}

impl Workload {
    /// Sets up the solvers of `job`, and refuses any unit that needs more than `memory` bytes.
    pub(crate) fn new(job: &Job, memory: f64) -> Result<Self, Error> {
        let prepare = |(index, panel)| methods::prepare(index, panel, memory);
        let prepared: Vec<_> = job.panels.par_iter().enumerate().map(prepare).collect();
        let (mut tasks, mut methods, mut notices) = (Vec::new(), Vec::new(), Vec::new());
        let (mut headings, mut configs) = (Vec::new(), Vec::new());
        for (panel, prepared) in job.panels.iter().zip(prepared) {
            let prepared = prepared?;
            configs.push(panel.config(&prepared.heading.model, &prepared.methods));
            headings.push(prepared.heading);
            tasks.extend(prepared.tasks);
            methods.push(prepared.methods);
            notices.extend(prepared.notices);
        }
        let mut config = json!({ "title": job.title, "figure": job.figure, "panel": configs });
        for (key, name) in ["x", "y"].into_iter().zip(&job.figure_axes) {
            name.iter()
                .for_each(|name| config["figure"][key] = json!(name));
        }
        // Settings that all panels share are shown at the top level as well.
        for (key, value) in configs[0].as_object().into_iter().flatten() {
            if !matches!(key.as_str(), "name" | "title")
                && configs.iter().all(|panel| panel[key] == *value)
            {
                config[key] = value.clone();
            }
        }
        let outline = Results::new(job.title.clone(), config, job.figure, headings);
        Ok(Self {
            tasks,
            outline,
            methods,
            notices,
        })
    }

    /// A hash that two workloads share only if they have the same units.
    pub(crate) fn digest(&self) -> Digest {
        let keys: Vec<_> = self.tasks.iter().map(|task| task.key.to_string()).collect();
        Digest::of(&keys.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Reduces the replicas of every task, in a fixed order, and judges the curves.
    pub(crate) fn results(
        &self,
        sizings: &[Sizing],
        replicas: &[Vec<&str>],
    ) -> Result<Results, Error> {
        let mut results = self.outline.clone();
        for ((task, sizing), replicas) in self.tasks.iter().zip(sizings).zip(replicas) {
            let panel = &mut results.panels[task.panel];
            let earlier = panel.points.len();
            task.reduction
                .reduce(sizing.samples, replicas, panel)
                .map_err(|error| error.within(&task.label))?;
            let pilots = task.estimator.pilots() as f64 * task.estimator.pilot_cost().seconds;
            let seconds = pilots + replicas.len() as f64 * sizing.cost.seconds;
            for point in &mut panel.points[earlier..] {
                let known = task
                    .diagnostics
                    .iter()
                    .copied()
                    .chain([(Point::SECONDS, seconds)]);
                (point.diagnostics).extend(known.map(|(name, value)| (name.into(), value)));
                if let Some(name) = task.added {
                    point.method = name.into();
                }
            }
            if let Some(stages) = panel.stages.as_mut().filter(|_| task.stage > 0) {
                stages.seconds += seconds;
            }
        }
        results.analyse();
        Ok(results)
    }
}
