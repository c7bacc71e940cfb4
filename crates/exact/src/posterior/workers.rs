//! Independent tasks on several threads, with results that do not depend on how many there are.

use gpcurves_model::context;
use rayon::prelude::*;
use std::sync::OnceLock;

/// Tasks that wait for each thread, so that none is idle for long.
const TASKS_PER_THREAD: usize = 4;

/// The threads that a computation may use.
#[derive(Clone, Copy)]
pub(crate) struct Workers {
    /// False inside a caller's own work unit, which has one thread and shows its own progress.
    pub threaded: bool,
    /// The memory that is left when one task runs. It limits how many run beside it.
    pub spare_bytes: f64,
}

impl Workers {
    pub const ONE: Self = Self {
        threaded: false,
        spare_bytes: 0.0,
    };

    /// Shows that `name` is going on, until the result is dropped.
    pub fn stage(self, name: &str, steps: Option<usize>) -> Option<context::Stage> {
        self.threaded.then(|| context::stage(name, steps))
    }

    /// Runs `count` tasks of `bytes` each, and hands their results to `take` in order.
    pub fn in_order<T: Send + Sync>(
        self,
        (name, count): (&str, usize),
        bytes: f64,
        task: impl Fn(usize) -> T + Sync,
        mut take: impl FnMut(usize, T),
    ) {
        let at_once = match context::threads() {
            threads @ 2.. if self.threaded => {
                (1.0 + self.spare_bytes / bytes).min((TASKS_PER_THREAD * threads) as f64) as usize
            }
            _ => 1,
        };
        let stage = (count > 1).then(|| self.stage(name, Some(count))).flatten();
        for first in (0..count).step_by(at_once.max(1)) {
            let results =
                Vec::from_iter((first..count).take(at_once.max(1)).map(|_| OnceLock::new()));
            side_by_side(results.len(), &|k| {
                let _ = results[k].set(task(first + k));
                stage.iter().for_each(|stage| stage.advance(1));
            });
            let results = results.into_iter().filter_map(OnceLock::into_inner);
            (first..)
                .zip(results)
                .for_each(|(k, result)| take(k, result));
        }
    }
}

fn side_by_side(count: usize, task: &(dyn Fn(usize) + Sync)) {
    match count {
        1 => task(0),
        _ => (0..count).into_par_iter().for_each(task),
    }
}
