//! Work done for a program that has this one inside it, as Python does.
//!
//! Such a *host* shows the notes and the progress itself, may cancel the work, and outlives its
//! panics and its lack of memory.

pub use crate::console::Meter;

use crate::escape::terminal;
use crate::{Error, ErrorKind, human, lock};
use gpcurves_model::context::{Context, Event, Progress};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// What the work tells its user.
#[derive(Debug, PartialEq)]
pub enum Remark {
    /// Something worth knowing.
    Note(String),
    /// A reason to doubt the result.
    Warning(String),
}

/// Work under way on threads of its own.
pub struct Task<T> {
    context: Context,
    /// The size of an allocation that was refused, or 0.
    refused: Arc<AtomicUsize>,
    remarks: Receiver<Remark>,
    outcome: Receiver<Result<T, Error>>,
}

impl<T: Send + 'static> Task<T> {
    /// Starts `work`.
    ///
    /// # Errors
    /// If no thread can be started.
    pub fn start(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<Self, Error> {
        let ((say, remarks), (finish, outcome)) = (channel(), channel());
        let task = Self {
            context: Context::default(),
            refused: Arc::default(),
            remarks,
            outcome,
        };
        let (whole, refused) = (task.context.clone(), task.refused.clone());
        let context = whole.clone().with_listener(move |event| match event {
            Event::Note(text) => drop(say.send(Remark::Note(terminal(text).into()))),
            Event::Warning(text) => drop(say.send(Remark::Warning(terminal(text).into()))),
            Event::Began(_) | Event::Status(_) => {}
            // An allocator may not unwind, and its failure aborts the process. So this thread can
            // only sleep, and `wait` lets go of its locks.
            Event::OutOfMemory(bytes) => {
                whole.cancel();
                refused.store(bytes, Relaxed);
                loop {
                    std::thread::sleep(Duration::from_secs(3600));
                }
            }
        });
        let thread = std::thread::Builder::new().spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| context.run(work)?));
            drop(finish.send(outcome.unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                let text = text.unwrap_or("a panic");
                Err(Error::failed(format!("gpcurves has a bug: {text}")))
            })));
        });
        thread.map_err(|error| Error::failed(format!("cannot start threads: {error}")))?;
        Ok(task)
    }

    /// The outcome, if it comes within `time`.
    pub fn wait(&mut self, time: Duration) -> Option<Result<T, Error>> {
        let outcome = self.outcome.recv_timeout(time).ok();
        let bytes = self.refused.load(Relaxed);
        if bytes == 0 {
            return outcome;
        }
        lock::release_all(&self.context);
        let message = format!(
            "there is not enough memory: a further {} are needed. Use a smaller input or fewer \
             threads. The memory that this call had taken stays in use until the process ends",
            human::bytes(bytes as f64)
        );
        Some(Err(Error::failed(message).of_kind(ErrorKind::Memory)))
    }

    /// What the work has said since the last call.
    pub fn remarks(&self) -> Vec<Remark> {
        self.remarks.try_iter().collect()
    }

    /// The stages under way.
    pub fn progress(&self) -> Vec<Progress> {
        self.context.progress()
    }

    /// Asks the work to end.
    pub fn cancel(&self) {
        self.context.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lock::Lock;
    use gpcurves_model::context;
    use std::fs::File;

    fn failure(task: &mut Task<()>) -> Error {
        let mut outcomes = (0..6000).filter_map(|_| task.wait(Duration::from_millis(10)));
        outcomes.next().unwrap().unwrap_err()
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let mut task = Task::start(|| panic!("{} is odd", std::hint::black_box(3))).unwrap();
        assert!(failure(&mut task).to_string().ends_with("3 is odd"));
    }

    #[test]
    fn an_inner_pool_speaks_to_the_host_and_stops() {
        let mut task = Task::start(|| {
            crate::machine::within(Some(2), None, || {
                context::note("started");
                loop {
                    context::check();
                }
            })
        })
        .unwrap();
        task.cancel();
        assert_eq!(failure(&mut task).to_string(), "cancelled");
        assert_eq!(task.remarks(), [Remark::Note("started".into())]);
    }

    #[test]
    fn work_that_is_denied_memory_lets_go_of_its_folder() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let own = file.reopen().unwrap();
        let mut task = Task::start(move || {
            let _lock = Lock::try_take(&own).unwrap();
            context::tell(Event::OutOfMemory(1 << 40));
            Ok(())
        })
        .unwrap();
        assert_eq!(failure(&mut task).kind(), ErrorKind::Memory);
        File::open(file.path()).unwrap().try_lock().unwrap();
    }
}
