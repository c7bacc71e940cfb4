//! Work done for a program that has this one inside it, as Python does.
//!
//! Such a *host* gets the lines that would go to standard error, may stop the work, and outlives
//! its panics and its lack of memory. Every thread of the work knows its host.

use crate::escape::terminal;
use crate::{Error, ErrorKind, human};
use gpcurves_model::interrupt;
use rayon::ThreadPoolBuilder;
use std::cell::OnceCell;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// As much as the main thread of a command has on Linux.
const STACK_BYTES: usize = 8 << 20;

struct Host {
    stop: Arc<AtomicBool>,
    lines: Sender<String>,
    /// The size of an allocation that was refused, or 0.
    refused: AtomicUsize,
}

thread_local! {
    static HOST: OnceCell<Arc<Host>> = const { OnceCell::new() };
}

fn current() -> Option<Arc<Host>> {
    HOST.try_with(|host| host.get().cloned()).ok()?
}

/// Whether this thread works for a host, and so must leave the terminal alone.
pub(crate) fn is_hosted() -> bool {
    current().is_some()
}

/// The start of every thread pool. Its threads serve the same host as this one, if any.
pub(crate) fn pool() -> ThreadPoolBuilder {
    current().map_or_else(ThreadPoolBuilder::new, pool_for)
}

fn pool_for(host: Arc<Host>) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().start_handler(move |_| {
        interrupt::obey(host.stop.clone());
        HOST.with(|own| drop(own.set(host.clone())));
    })
}

/// Gives a line to the host, or else to standard error. A closed log is no reason to stop computing.
pub(crate) fn say(line: &str) {
    match current() {
        Some(host) => drop(host.lines.send(terminal(line).into())),
        None => drop(writeln!(std::io::stderr(), "{}", terminal(line))),
    }
}

/// Tells the host, if there is one, that `bytes` were refused, and then never returns. An allocator
/// may not unwind, and its failure aborts the process, so the thread can only sleep.
pub(crate) fn starve(bytes: usize) {
    if let Some(host) = current() {
        host.refused.store(bytes, Relaxed);
        host.stop.store(true, Relaxed);
        loop {
            std::thread::sleep(Duration::from_secs(3600));
        }
    }
}

/// Work under way on threads of its own.
pub struct Task<T> {
    host: Arc<Host>,
    lines: Receiver<String>,
    outcome: Receiver<Result<T, Error>>,
}

impl<T: Send + 'static> Task<T> {
    /// Starts `work`. It never uses rayon's global pool, which would not survive a `fork`.
    ///
    /// # Errors
    /// If no thread can be started.
    pub fn start(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<Self, Error> {
        let ((say, lines), (finish, outcome)) = (channel(), channel());
        let host = Arc::new(Host {
            stop: Arc::default(),
            lines: say,
            refused: AtomicUsize::new(0),
        });
        let pool = pool_for(host.clone()).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Error::failed(format!("cannot start threads: {error}")))?;
        pool.spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                let text = text.unwrap_or("a panic");
                Err(Error::failed(format!("gpcurves has a bug: {text}")))
            });
            drop(finish.send(outcome));
        });
        Ok(Self {
            host,
            lines,
            outcome,
        })
    }

    /// The outcome, if it comes within `time`.
    pub fn wait(&mut self, time: Duration) -> Option<Result<T, Error>> {
        let outcome = self.outcome.recv_timeout(time).ok();
        match self.host.refused.load(Relaxed) {
            0 => outcome,
            bytes => Some(Err(Error::failed(format!(
                "there is not enough memory: a further {} are needed. Use a smaller input or fewer \
                 threads. What this call had taken stays in use until the process ends",
                human::bytes(bytes as f64)
            ))
            .of_kind(ErrorKind::Memory))),
        }
    }

    /// What the work has said since the last call.
    pub fn lines(&self) -> Vec<String> {
        self.lines.try_iter().collect()
    }

    /// Asks the work to end at its next [`interrupt::check`].
    pub fn stop(&self) {
        self.host.stop.store(true, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(task: &mut Task<()>) -> Error {
        task.wait(Duration::from_secs(60)).unwrap().unwrap_err()
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let mut task = Task::start(|| panic!("{} is odd", std::hint::black_box(3))).unwrap();
        assert!(failure(&mut task).to_string().ends_with("3 is odd"));
    }

    #[test]
    fn an_inner_pool_speaks_to_the_host_and_stops() {
        let mut task = Task::start(|| {
            pool().build().unwrap().install(|| {
                say("started");
                loop {
                    interrupt::check();
                }
            })
        })
        .unwrap();
        task.stop();
        assert!(failure(&mut task).to_string().ends_with("interrupted"));
        assert_eq!(task.lines(), ["started"]);
    }
}
