//! What a computation may use, how it is cancelled, and how it reports its progress.
//!
//! A front end builds a [`Context`] and [`run`](Context::run)s its work in it. Like rayon's thread
//! pool, the context is then known to every thread of that work, so solvers call the functions of
//! this module and take no argument for it. Outside a context there is no limit and no listener.
//!
//! ```
//! use gpcurves_model::context::{self, Context};
//!
//! let sum = Context::default().with_threads(2).run(|| {
//!     let stage = context::stage("adding", Some(100));
//!     (1..=100).inspect(|_| stage.advance(1)).sum::<u32>()
//! });
//! assert_eq!(sum, Ok(5050));
//! ```

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::RefCell;
use std::fmt::Display;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// As much as the main thread of a process has on Linux.
const STACK_BYTES: usize = 8 << 20;

/// More threads than any one machine has cores: a larger number is a typing error.
const MOST_THREADS: usize = 4096;

/// The threads and memory of a computation, and its link to whoever waits for it.
///
/// Clones, and contexts made from one by `with_…`, are cancelled together and share their stages.
#[derive(Clone, Default)]
pub struct Context {
    threads: Option<usize>,
    memory: Option<f64>,
    listener: Option<Arc<Listener>>,
    shared: Arc<Shared>,
}

type Listener = dyn Fn(Event<'_>) + Send + Sync;

#[derive(Default)]
struct Shared {
    cancelled: AtomicBool,
    stages: Mutex<Vec<Arc<Counter>>>,
}

struct Counter {
    name: String,
    began: Instant,
    done: AtomicUsize,
    total: Option<usize>,
}

/// What a computation tells its listener, from any of its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// The stage of this name began.
    Began(&'a str),
    /// A line for the log, on what is being done.
    Status(&'a str),
    /// Something worth knowing.
    Note(&'a str),
    /// A reason to doubt the result, which even a quiet run shows.
    Warning(&'a str),
    /// An allocation of this many bytes failed. The listener is inside the allocator, so it must
    /// neither allocate nor unwind. If it returns, the process ends.
    OutOfMemory(usize),
}

/// How far a stage has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is being done.
    pub name: String,
    /// The steps that are finished.
    pub done: usize,
    /// All the steps, if their number is known.
    pub total: Option<usize>,
    /// The time since it began.
    pub elapsed: Duration,
}

/// Why work in a context gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContextError {
    /// [`Context::cancel`] was called.
    #[error("cancelled")]
    Cancelled,
    /// The number of threads is out of range.
    #[error("use from 1 to {MOST_THREADS} threads, not {0}")]
    ThreadCount(usize),
    /// The memory is not a positive number.
    #[error("the memory limit must be a positive number")]
    Memory,
    /// The system would not start the threads.
    #[error("cannot start threads: {0}")]
    Threads(String),
}

/// What [`check`] unwinds with.
struct Cancelled;

thread_local! {
    static CURRENT: RefCell<Option<Context>> = const { RefCell::new(None) };
}

/// Calls `look` with this thread's context, if it has one.
#[inline]
fn with_current<T>(look: impl FnOnce(&Context) -> T) -> Option<T> {
    CURRENT
        .try_with(|own| own.borrow().as_ref().map(look))
        .ok()?
}

impl Context {
    /// The context that this thread works in, or else a new one.
    pub fn current() -> Self {
        with_current(Self::clone).unwrap_or_default()
    }

    /// Sets the number of threads. The default is one for each core.
    #[must_use]
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Sets the bytes that all threads together may use. The default is no limit.
    #[must_use]
    pub fn with_memory(mut self, bytes: f64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Sets who hears of stages, notes and warnings.
    #[must_use]
    pub fn with_listener(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Whether anybody hears of stages, notes and warnings.
    pub fn has_listener(&self) -> bool {
        self.listener.is_some()
    }

    /// Makes this the context of the calling thread alone, until the guard is dropped.
    pub fn enter(&self) -> Entered {
        Entered(CURRENT.replace(Some(self.clone())), PhantomData)
    }

    /// Runs `work` on a new pool of threads, which its parallel loops use too. Rayon's global pool,
    /// which would not survive a `fork`, is left alone.
    ///
    /// # Errors
    /// If the work is cancelled, or as [`pool`](Self::pool).
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, ContextError> {
        let pool = self.pool()?;
        catch_unwind(AssertUnwindSafe(|| pool.install(work))).map_err(|panic| {
            match panic.is::<Cancelled>() {
                true => ContextError::Cancelled,
                false => resume_unwind(panic),
            }
        })
    }

    /// Threads that work in this context, for a caller that schedules them itself.
    ///
    /// # Errors
    /// If the threads or the memory are out of range, or the threads cannot be started.
    pub fn pool(&self) -> Result<ThreadPool, ContextError> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.unwrap_or_else(cores);
        if !(1..=MOST_THREADS).contains(&threads) {
            return Err(ContextError::ThreadCount(threads));
        }
        if self
            .memory
            .is_some_and(|bytes| bytes.is_nan() || bytes <= 0.0)
        {
            return Err(ContextError::Memory);
        }
        let context = self.clone();
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .start_handler(move |_| CURRENT.set(Some(context.clone())))
            .build()
            .map_err(|error| ContextError::Threads(error.to_string()))
    }

    /// Ends the work at its next [`check`].
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    /// The stages under way, oldest first.
    pub fn progress(&self) -> Vec<Progress> {
        let read = |counter: &Arc<Counter>| Progress {
            name: counter.name.clone(),
            done: counter.done.load(Relaxed),
            total: counter.total,
            elapsed: counter.began.elapsed(),
        };
        self.shared.stages().iter().map(read).collect()
    }

    /// Whether `other` belongs to the same computation.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

/// Gives its thread the earlier context back when it is dropped.
#[must_use = "the context is left when this is dropped"]
pub struct Entered(Option<Context>, PhantomData<*const ()>);

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl Shared {
    fn stages(&self) -> MutexGuard<'_, Vec<Arc<Counter>>> {
        self.stages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends the work if it has been cancelled. Long loops call this. It unwinds like a panic, but
/// silently, as far as [`Context::run`], so that no solver needs an error for it.
#[inline]
pub fn check() {
    if with_current(|context| context.shared.cancelled.load(Relaxed)) == Some(true) {
        resume_unwind(Box::new(Cancelled));
    }
}

/// The number of threads that parallel loops run on.
pub fn threads() -> usize {
    rayon::current_num_threads()
}

/// The bytes that all threads together may use. It is infinite if there is no limit.
pub fn memory() -> f64 {
    let limit = with_current(|context| context.memory);
    limit.flatten().unwrap_or(f64::INFINITY)
}

/// Passes `event` to the listener.
pub fn tell(event: Event<'_>) {
    if let Some(listener) = with_current(|context| context.listener.clone()).flatten() {
        listener(event);
    }
}

/// Logs what is being done.
pub fn status(text: impl Display) {
    tell(Event::Status(&text.to_string()));
}

/// Tells the user something worth knowing.
pub fn note(text: impl Display) {
    tell(Event::Note(&text.to_string()));
}

/// Gives the user a reason to doubt the result.
pub fn warn(text: impl Display) {
    tell(Event::Warning(&text.to_string()));
}

/// Begins a stage of `total` steps. Stages may nest, or run side by side.
pub fn stage(name: impl Display, total: Option<usize>) -> Stage {
    let stage = Stage(with_current(|context| {
        let counter = Arc::new(Counter {
            name: name.to_string(),
            began: Instant::now(),
            done: AtomicUsize::new(0),
            total,
        });
        tell(Event::Began(&counter.name));
        context.shared.stages().push(counter.clone());
        (context.shared.clone(), counter)
    }));
    check();
    stage
}

/// A part of the work, whose steps any thread may count. It ends when it is dropped.
#[must_use = "a stage ends when it is dropped"]
pub struct Stage(Option<(Arc<Shared>, Arc<Counter>)>);

impl Stage {
    /// Counts `steps` more as finished, and then calls [`check`].
    pub fn advance(&self, steps: usize) {
        if let Some((_, counter)) = &self.0 {
            counter.done.fetch_add(steps, Relaxed);
        }
        check();
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if let Some((shared, counter)) = &self.0 {
            shared.stages().retain(|other| !Arc::ptr_eq(other, counter));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_thread_knows_the_limits() {
        let context = Context::default().with_threads(3).with_memory(5e8);
        let seen = context.run(|| rayon::broadcast(|_| (threads(), memory())));
        assert_eq!(seen.unwrap(), [(3, 5e8); 3]);
        assert_eq!(memory(), f64::INFINITY);
    }

    #[test]
    fn limits_out_of_range_are_refused() {
        let refusal = |context: Context| context.run(|| ()).unwrap_err();
        let context = Context::default;
        assert_eq!(
            refusal(context().with_threads(0)),
            ContextError::ThreadCount(0)
        );
        assert_eq!(
            refusal(context().with_memory(f64::NAN)),
            ContextError::Memory
        );
    }

    #[test]
    fn cancelling_reaches_an_inner_context_and_ends_its_stages() {
        let outer = Context::default().with_threads(1);
        let outcome = outer.run(|| {
            Context::current().with_threads(2).run(|| {
                let stage = stage("counting", None);
                outer.cancel();
                stage.advance(1);
            })
        });
        assert_eq!(outcome, Ok(Err(ContextError::Cancelled)));
        assert_eq!(outer.progress(), []);
    }

    #[test]
    fn stages_are_counted_and_events_heard() {
        let (sender, heard) = std::sync::mpsc::channel();
        let context = Context::default()
            .with_listener(move |event| sender.send(format!("{event:?}")).unwrap());
        let progress = context.run(|| {
            let outer = stage("outer", Some(4));
            drop(stage("inner", None));
            outer.advance(3);
            warn("doubt");
            context.progress()
        });
        let read = |one: Progress| (one.name, one.done, one.total);
        let progress = Vec::from_iter(progress.unwrap().into_iter().map(read));
        assert_eq!(progress, [("outer".into(), 3, Some(4))]);
        let expected = [
            r#"Began("outer")"#,
            r#"Began("inner")"#,
            r#"Warning("doubt")"#,
        ];
        assert_eq!(Vec::from_iter(heard.try_iter()), expected);
    }
}
