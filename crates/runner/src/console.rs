//! The one display of progress, notes and warnings, for the command line, the library and Python.

use crate::escape::{one_line, terminal};
use crate::human;
use gpcurves_model::context::{Context, Entered, Event, Progress};
use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Work shows its progress once it has taken this long.
const PATIENCE: Duration = Duration::from_secs(2);

/// The shortest time between two lines of progress in a log.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// A long run logs whenever its time has grown by this share, so that its log stays short.
const LOG_GROWTH: f64 = 0.05;

/// How often a terminal is redrawn.
const TICK: Duration = Duration::from_millis(250);

/// A line that wraps cannot be overwritten, so it stays within the usual 80 columns.
const MOST_CHARACTERS: usize = 79;

/// Decides what to write about progress, and when. A terminal has one line, which is overwritten,
/// and a log gets a new one now and then.
pub struct Meter {
    is_terminal: bool,
    /// The time into the work at which a line is next due.
    due: Duration,
    /// The characters of the line that stands on the terminal.
    width: usize,
}

impl Meter {
    /// A meter that has shown nothing yet.
    pub fn new(is_terminal: bool) -> Self {
        Self {
            is_terminal,
            due: PATIENCE,
            width: 0,
        }
    }

    /// The text to write, which may be empty, for work that is at `stages` after `elapsed`.
    pub fn update(&mut self, stages: &[Progress], elapsed: Duration) -> String {
        if elapsed < self.due {
            return String::new();
        }
        let line = describe(stages, elapsed);
        if !self.is_terminal {
            self.due = elapsed + LOG_EVERY.max(elapsed.mul_f64(LOG_GROWTH));
            return line + "\n";
        }
        self.due = elapsed + TICK / 2;
        let line = String::from_iter(line.chars().take(MOST_CHARACTERS));
        self.width = self.width.max(line.chars().count());
        format!("\r{line:0$}", self.width)
    }

    /// The text that wipes the terminal's line, to be written before anything else.
    pub fn clear(&mut self) -> String {
        match std::mem::take(&mut self.width) {
            0 => String::new(),
            width => format!("\r{:width$}\r", ""),
        }
    }
}

/// The outermost stage with its time left, and the newest one.
fn describe(stages: &[Progress], elapsed: Duration) -> String {
    let count = |stage: &Progress| match (stage.done, stage.total) {
        (done, Some(total @ 1..)) => {
            let percent = (100.0 * done as f64 / total as f64).floor().min(100.0);
            format!("{}: {percent}%", stage.name)
        }
        (0, _) => stage.name.clone(),
        (done, _) => format!("{}: {done} done", stage.name),
    };
    let mut line = stages.first().map_or("working".into(), count);
    if let Some(outer) = stages.first()
        && let Some(total) = outer
            .total
            .filter(|&total| (1..total).contains(&outer.done))
    {
        let left = outer.elapsed.as_secs_f64() * (total as f64 / outer.done as f64 - 1.0);
        line += &format!(", about {} left", human::duration(left));
    }
    line += &format!(" ({} so far)", human::duration(elapsed.as_secs_f64()));
    if let [_, .., newest] = stages {
        line += &format!("; {}", count(newest));
    }
    one_line(&line)
}

/// Shows on standard error what this thread's work reports, until it is dropped.
pub(crate) struct Console {
    /// A thread that updates the meter until the sender is dropped.
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
    _entered: Entered,
}

impl Console {
    /// A `quiet` console shows only warnings. If somebody listens already, this does nothing.
    pub(crate) fn open(quiet: bool) -> Option<Self> {
        let context = Context::current();
        if context.has_listener() {
            return None;
        }
        let meter = Arc::new(Mutex::new(Meter::new(std::io::stderr().is_terminal())));
        let shared = meter.clone();
        let context = context.with_listener(move |event| {
            let (label, text) = match event {
                Event::Warning(text) => ("warning: ", text),
                Event::Note(text) if !quiet => ("note: ", text),
                Event::Status(text) if !quiet => ("", text),
                _ => return,
            };
            write(&shared, |meter| {
                format!("{}{label}{}\n", meter.clear(), terminal(text))
            });
        });
        Some(Self {
            ticker: (!quiet).then(|| tick(context.clone(), meter)).flatten(),
            _entered: context.enter(),
        })
    }
}

/// Starts the thread that updates `meter`. Without one the work goes on unseen.
fn tick(context: Context, meter: Arc<Mutex<Meter>>) -> Option<(Sender<()>, JoinHandle<()>)> {
    let ((stop, stopped), started) = (channel(), Instant::now());
    let thread = std::thread::Builder::new().spawn(move || {
        while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let stages = context.progress();
            write(&meter, |meter| meter.update(&stages, started.elapsed()));
        }
        write(&meter, Meter::clear);
    });
    Some((stop, thread.ok()?))
}

/// A closed log is no reason to stop computing.
fn write(meter: &Mutex<Meter>, text: impl FnOnce(&mut Meter) -> String) {
    let mut meter = meter.lock().unwrap_or_else(PoisonError::into_inner);
    let _ = std::io::stderr().write_all(text(&mut meter).as_bytes());
}

impl Drop for Console {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.ticker.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stage(name: &str, done: usize, total: Option<usize>) -> Progress {
        Progress {
            name: name.into(),
            done,
            total,
            elapsed: Duration::from_secs(10),
        }
    }

    #[test]
    fn a_log_gets_a_line_after_two_seconds_and_then_ever_fewer() {
        let mut meter = Meter::new(false);
        let is_shown = |&second: &u64| !meter.update(&[], Duration::from_secs(second)).is_empty();
        let shown = Vec::from_iter((0..86_400).filter(is_shown));
        assert_eq!(shown[..3], [2, 12, 22]);
        assert!(shown.len() < 200, "{} lines in a day", shown.len());
    }

    #[test]
    fn a_terminal_has_one_line_that_is_overwritten_and_wiped() {
        let mut meter = Meter::new(true);
        let stages = [stage("outer", 1, Some(4)), stage("inner", 7, None)];
        let long = meter.update(&stages, Duration::from_secs(12));
        assert_eq!(
            long,
            "\router: 25%, about 30 s left (12 s so far); inner: 7 done"
        );
        let short = meter.update(&[], Duration::from_secs(13));
        assert_eq!(
            (short.trim_end(), short.len()),
            ("\rworking (13 s so far)", long.len())
        );
        assert_eq!(meter.clear().len(), long.len() + 1);
        assert_eq!(meter.clear(), "");
    }
}
