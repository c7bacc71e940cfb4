//! The stages of a run: pilots, replicas, and more replicas for points that are still imprecise.
//!
//! What each stage computes follows from the outputs of the stages before it, and never from a
//! clock or from the order in which units finish.

use super::Run;
use super::checkpoint::{Checkpoint, Saved};
use super::progress::Progress;
use super::workers::{Order, Workers};
use crate::job::Digest;
use crate::work::{Sizing, Task, Unit, Workload};
use crate::{Error, Results};
use gpcurves_model::Cost;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

/// The most rounds of extra replicas.
const TOP_UPS: usize = 4;

pub(super) struct Schedule<'a> {
    run: &'a Run<'a>,
    workload: &'a Workload,
    tasks: &'a [Task],
    workers: &'a dyn Workers,
    checkpoint: Option<Checkpoint>,
    pub(super) outputs: HashMap<Digest, String>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        run: &'a Run,
        workers: Option<&'a dyn Workers>,
        checkpoint: Option<Checkpoint>,
        saved: Saved,
    ) -> Self {
        let workers = workers.unwrap_or(&run.threads);
        Self {
            run,
            workload: &run.workload,
            tasks: &run.workload.tasks,
            workers,
            checkpoint,
            outputs: saved.outputs,
        }
    }

    /// The schedule of a later round or stage, whose tasks are those of `workload`.
    pub(super) fn of(self, workload: &'a Workload) -> Self {
        Self {
            workload,
            tasks: &workload.tasks,
            ..self
        }
    }

    /// The checkpoint and all outputs so far, for another schedule to go on from.
    pub(super) fn into_saved(self) -> (Option<Checkpoint>, Saved) {
        (
            self.checkpoint,
            Saved {
                outputs: self.outputs,
                damaged: 0,
            },
        )
    }

    /// Runs every stage, and reduces the outputs.
    pub(super) fn complete(&mut self) -> Result<Results, Error> {
        let sizings = self.size()?;
        let mut counts: Vec<_> = sizings.iter().map(|sizing| sizing.replicas).collect();
        self.compute("replicas", self.replicas(&sizings, &counts))?;
        let (tasks, threads) = (self.tasks, &self.run.threads);
        let mut open: Vec<_> = (0..tasks.len()).collect();
        for _ in 0..TOP_UPS {
            let outputs = &self.outputs;
            let judge = |&task: &usize| {
                let replicas = gather(outputs, &tasks[task], Unit::Replica, counts[task]);
                tasks[task].top_up(&sizings[task], &replicas)
            };
            let wanted: Vec<_> = threads.install(|| open.par_iter().map(judge).collect());
            let mut short = Vec::new();
            for (task, wanted) in open.into_iter().zip(wanted) {
                let had = std::mem::replace(&mut counts[task], wanted?);
                short.extend((counts[task] > had).then_some(task));
            }
            open = short;
            let mut orders = self.replicas(&sizings, &counts);
            orders.retain(|order| {
                open.binary_search(&order.task).is_ok() && !self.outputs.contains_key(&order.key)
            });
            self.compute("top-ups", orders)?;
        }
        self.sync()?;
        let of_task = |(task, &count)| gather(&self.outputs, task, Unit::Replica, count);
        let replicas: Vec<_> = tasks.iter().zip(&counts).map(of_task).collect();
        self.workload.results(&sizings, &replicas)
    }

    /// Runs the pilots, and sizes every task from them.
    pub(super) fn size(&mut self) -> Result<Vec<Sizing>, Error> {
        self.compute(
            "pilots",
            (0..self.tasks.len())
                .flat_map(|task| self.pilots(task))
                .collect(),
        )?;
        let memory = self.run.threads.memory;
        let sizings = self
            .sizings()
            .into_iter()
            .flatten()
            .collect::<Result<Vec<_>, _>>()?;
        match self
            .tasks
            .iter()
            .zip(&sizings)
            .find(|(_, sizing)| sizing.cost.bytes > memory)
        {
            Some((task, sizing)) => {
                let advice = "ask for less precision or fewer nodes";
                Err(Error::memory("this", sizing.cost.bytes, memory, advice).within(&task.label))
            }
            None => Ok(sizings),
        }
    }

    /// The sizing of each task whose pilots are all done.
    pub(super) fn sizings(&self) -> Vec<Option<Result<Sizing, Error>>> {
        let (tasks, outputs) = (self.tasks, &self.outputs);
        let size = |task: &Task| {
            let pilots = gather(outputs, task, Unit::Pilot, task.estimator.pilots());
            (pilots.len() == task.estimator.pilots()).then(|| task.size(&pilots))
        };
        self.run
            .threads
            .install(|| tasks.par_iter().map(size).collect())
    }

    /// The pilots of one task.
    pub(super) fn pilots(&self, task: usize) -> Vec<Order<'static>> {
        let estimator = &self.tasks[task].estimator;
        let cost = estimator.pilot_cost();
        (0..estimator.pilots())
            .map(|number| self.order(task, Unit::Pilot(number), "", cost))
            .collect()
    }

    /// The first `counts` replicas of each task.
    pub(super) fn replicas<'s>(&self, sizings: &'s [Sizing], counts: &[usize]) -> Vec<Order<'s>> {
        let mut orders = Vec::new();
        for (task, (sizing, &count)) in sizings.iter().zip(counts).enumerate() {
            orders.extend((0..count).map(|number| {
                self.order(task, Unit::Replica(number), &sizing.effort, sizing.cost)
            }));
        }
        orders
    }

    fn order<'s>(&self, task: usize, unit: Unit, effort: &'s str, cost: Cost) -> Order<'s> {
        Order {
            task,
            unit,
            key: self.tasks[task].key(unit),
            effort,
            cost,
        }
    }

    /// Computes and saves those of `orders` that have no output yet.
    pub(super) fn compute(&mut self, stage: &str, orders: Vec<Order>) -> Result<(), Error> {
        let mut orders = longest_first(orders);
        let all = orders.len();
        orders.retain(|order| !self.outputs.contains_key(&order.key));
        let mut progress = Progress::start(stage, &orders, all - orders.len(), self.workers.size());
        let (checkpoint, outputs) = (&mut self.checkpoint, &mut self.outputs);
        self.workers
            .compute(self.tasks, &orders, &mut |order, output| {
                checkpoint
                    .as_mut()
                    .map_or(Ok(()), |file| file.append(order.key, &output))?;
                outputs.insert(order.key, output);
                progress.advance(order);
                Ok(())
            })
    }

    /// Waits until all saved work is on the disk.
    pub(super) fn sync(&mut self) -> Result<(), Error> {
        self.checkpoint.as_mut().map_or(Ok(()), Checkpoint::sync)
    }
}

/// Sorts by falling cost, and drops the repeats that panels with one model give.
pub(super) fn longest_first(mut orders: Vec<Order>) -> Vec<Order> {
    let mut seen = HashSet::new();
    orders.retain(|order| seen.insert(order.key));
    orders.sort_by(|a, b| b.cost.seconds.total_cmp(&a.cost.seconds));
    orders
}

/// The outputs that exist among the first `count` units of one kind, by their number.
fn gather<'a>(
    outputs: &'a HashMap<Digest, String>,
    task: &Task,
    kind: fn(usize) -> Unit,
    count: usize,
) -> Vec<&'a str> {
    (0..count)
        .filter_map(|number| Some(outputs.get(&task.key(kind(number)))?.as_str()))
        .collect()
}
