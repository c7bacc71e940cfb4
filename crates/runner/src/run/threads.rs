//! Computes units on this machine's threads, within its memory.

use super::workers::{Deliver, Order, Workers};
use crate::work::Task;
use crate::{Error, machine};
use gpcurves_model::context;
use rayon::{ThreadPool, Yield};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// The share of the memory that units under way may fill, since their needs are only estimates.
const USABLE: f64 = 0.7;

pub(super) struct Threads {
    pool: ThreadPool,
    /// The bytes that the run may use.
    pub(super) memory: f64,
}

impl Threads {
    /// Without a `count`, there are as many as in the caller's context.
    pub(super) fn new(count: Option<usize>, memory: f64) -> Result<Self, Error> {
        let pool = machine::context(count, Some(memory)).pool()?;
        Ok(Self { pool, memory })
    }

    /// Runs `work`, with any parallel loops in it on these threads.
    pub(super) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// How many units of `bytes` each run at once.
    pub(super) fn at_once(&self, bytes: f64) -> usize {
        ((USABLE * self.memory / bytes) as usize).clamp(1, self.size())
    }
}

struct Queue<'a, 'b> {
    next: usize,
    running: usize,
    bytes: f64,
    failure: Option<Error>,
    deliver: &'a mut Deliver<'b>,
}

impl Workers for Threads {
    fn size(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Each thread runs a loop that takes units from one queue. Units are thus never rayon jobs, so
    /// a thread that waits inside one unit cannot steal a second. What threads do steal, once they
    /// have no unit to take, are pieces of the parallel loops inside other threads' units.
    fn compute(
        &self,
        tasks: &[Task],
        orders: &[Order],
        deliver: &mut Deliver,
    ) -> Result<(), Error> {
        let queue = Mutex::new(Queue {
            next: 0,
            running: 0,
            bytes: 0.0,
            failure: None,
            deliver,
        });
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        self.pool.broadcast(|_| {
            loop {
                context::check();
                let mut state = lock();
                let Some(order) = orders.get(state.next).filter(|_| state.failure.is_none()) else {
                    return;
                };
                if state.running > 0 && state.bytes + order.cost.bytes > USABLE * self.memory {
                    drop(state);
                    if rayon::yield_now() != Some(Yield::Executed) {
                        std::thread::sleep(Duration::from_micros(500));
                    }
                    continue;
                }
                state.next += 1;
                state.running += 1;
                state.bytes += order.cost.bytes;
                drop(state);

                let output = tasks[order.task].compute(order.unit, order.effort);
                // Cancelled work may no longer hold the folder's lock, so it saves nothing more.
                context::check();

                let mut state = lock();
                state.running -= 1;
                state.bytes -= order.cost.bytes;
                if let Err(error) = output.and_then(|output| (state.deliver)(order, output)) {
                    state.failure.get_or_insert(error);
                }
            }
        });
        lock().failure.take().map_or(Ok(()), Err)
    }
}
