//! The plan of a run with its time and memory, for `--dry-run`.

use super::Run;
use super::checkpoint::Saved;
use super::schedule::Schedule;
use super::workers::Workers;
use crate::work::{Sizing, Task, Unit};
use crate::{Error, human};
use std::fmt::Write;

/// What a curve, or a whole run, has left to do.
#[derive(Clone, Copy, Default)]
struct Needs {
    units: usize,
    saved: usize,
    seconds: f64,
    longest: f64,
    bytes: f64,
    /// Whether some replicas are not counted, for want of any pilot.
    partial: bool,
}

impl Needs {
    fn add(&mut self, other: Self) {
        self.units += other.units;
        self.saved += other.saved;
        self.seconds += other.seconds;
        self.longest = self.longest.max(other.longest);
        self.bytes = self.bytes.max(other.bytes);
        self.partial |= other.partial;
    }

    fn time(&self, seconds: f64) -> String {
        if self.units == 0 && !self.partial {
            return "none".into();
        }
        format!(
            "{}{}",
            if self.partial { "over " } else { "" },
            human::duration(seconds)
        )
    }
}

impl Run<'_> {
    /// Describes the plan, after at most `allowance` CPU seconds of pilots. Nothing is written.
    pub(crate) fn forecast(&self, allowance: f64) -> Result<String, Error> {
        let saved = match &self.options.out {
            Some(out) if !self.options.fresh && out.is_dir() => Saved::load(out)?,
            _ => Saved::default(),
        };
        let tasks = &self.workload.tasks;
        let mut curves = Vec::new();
        for curve in tasks.chunk_by(|a, b| (a.panel, &a.curve) == (b.panel, &b.curve)) {
            let start = curves
                .last()
                .map_or(0, |last: &std::ops::Range<usize>| last.end);
            curves.push(start..start + curve.len());
        }
        let is_saved = |task: &Task, unit| saved.outputs.contains_key(&task.key(unit));
        let mut schedule = Schedule::new(
            self,
            None,
            None,
            Saved {
                outputs: saved.outputs.clone(),
                damaged: 0,
            },
        );

        // The pilots are spread over each curve: its middle first, then ever finer grids.
        let mut candidates: Vec<_> = (curves.iter().cloned())
            .flat_map(|curve| {
                curve
                    .clone()
                    .map(move |task| (coarseness(task - curve.start, curve.len()), task))
            })
            .collect();
        candidates.sort_by_key(|&(coarseness, _)| std::cmp::Reverse(coarseness));
        let (mut orders, mut left) = (Vec::new(), allowance);
        for (_, task) in candidates {
            let mut pilots = schedule.pilots(task);
            pilots.retain(|order| !is_saved(&tasks[task], order.unit));
            let seconds: f64 = pilots
                .iter()
                .map(|order| order.cost.seconds.max(1e-5))
                .sum();
            if seconds <= left {
                left -= seconds;
                orders.extend(pilots);
            }
        }
        schedule.compute("pilots", orders)?;
        let sizings = schedule
            .sizings()
            .into_iter()
            .map(Option::transpose)
            .collect::<Result<Vec<_>, _>>()?;

        let mut rows = Vec::new();
        for curve in curves {
            let mut needs = Needs::default();
            for index in curve.clone() {
                let sized = curve.clone().filter(|&other| sizings[other].is_some());
                let nearest = sized
                    .min_by_key(|other| other.abs_diff(index))
                    .and_then(|other| sizings[other].as_ref());
                needs.add(task_needs(&tasks[index], nearest, &is_saved));
            }
            let first = &tasks[curve.start];
            rows.push((
                self.workload.outline.panels[first.panel].name.as_str(),
                first.curve.as_str(),
                needs,
            ));
        }
        Ok(self.describe(&rows))
    }

    fn describe(&self, rows: &[(&str, &str, Needs)]) -> String {
        let panels = rows
            .iter()
            .map(|row| row.0.chars().count())
            .fold(5, usize::max);
        let curves = rows.iter().map(|row| row.1.len()).fold(5, usize::max);
        let mut text = String::new();
        let mut line = |panel: &str, curve: &str, units: &str, time: &str, memory: &str| {
            let _ = writeln!(
                text,
                "{panel:panels$}  {curve:curves$}  {units:>7}  {time:>14}  {memory:>11}"
            );
        };
        line("panel", "curve", "units", "CPU time", "unit memory");
        let mut all = Needs::default();
        for (panel, curve, needs) in rows {
            line(
                panel,
                curve,
                &needs.units.to_string(),
                &needs.time(needs.seconds),
                &human::bytes(needs.bytes),
            );
            all.add(*needs);
        }
        let at_once = self.threads.at_once(all.bytes);
        text += &format!(
            "\nEstimated time: {} on {} ({} of CPU time), before any top-ups.\nEstimated memory: {}, of {}.\n",
            all.time(all.longest.max(all.seconds / self.threads.size() as f64)),
            human::count(self.threads.size(), "thread"),
            all.time(all.seconds),
            human::bytes(all.bytes * at_once as f64),
            human::bytes(self.threads.memory),
        );
        if all.saved > 0 {
            text += &format!(
                "Saved already, and not counted: {}.\n",
                human::count(all.saved, "unit")
            );
        }
        if all.partial {
            text += "\"over\" counts only the pilots, which size the rest. --dry-run=SECONDS allows more time for them.\n";
        }
        text
    }
}

/// How early, in an order of ever finer grids about the middle, point `index` of `count` comes.
fn coarseness(index: usize, count: usize) -> u32 {
    index.abs_diff(count / 2).trailing_zeros()
}

fn task_needs(
    task: &Task,
    sizing: Option<&Sizing>,
    is_saved: &dyn Fn(&Task, Unit) -> bool,
) -> Needs {
    let mut needs = Needs {
        partial: sizing.is_none(),
        ..Needs::default()
    };
    let first = task.estimator.pilot_cost();
    let pilots = (0..task.estimator.pilots()).map(|number| (Unit::Pilot(number), first));
    let replicas = (sizing.into_iter())
        .flat_map(|sizing| (0..sizing.replicas).map(|number| (Unit::Replica(number), sizing.cost)));
    for (unit, cost) in pilots.chain(replicas) {
        needs.add(if is_saved(task, unit) {
            Needs {
                saved: 1,
                ..Needs::default()
            }
        } else {
            Needs {
                units: 1,
                seconds: cost.seconds,
                longest: cost.seconds,
                bytes: cost.bytes,
                ..Needs::default()
            }
        });
    }
    needs
}
