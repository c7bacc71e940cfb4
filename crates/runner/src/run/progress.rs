//! Progress and notices, on standard error.

use super::workers::Order;
use crate::{host, human};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::time::{Duration, Instant};

/// A stage that should take longer than this many seconds is announced with advice.
const VERY_LONG: f64 = 3600.0;

/// The shortest time between two lines of a log. It grows with the run.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// The steps in a full bar.
const STEPS: u64 = 1000;

#[derive(Clone, Copy)]
pub(super) struct Logger {
    pub(super) enabled: bool,
}

impl Logger {
    pub(super) fn note(self, text: &str) {
        self.line(&format!("note: {text}"));
    }

    fn line(self, line: &str) {
        if self.enabled {
            host::say(line);
        }
    }
}

/// One stage's progress: a bar on a terminal, and a line now and then in a log.
pub(super) struct Progress {
    logger: Logger,
    stage: String,
    bar: Option<ProgressBar>,
    /// The estimated seconds of all units, and of those done.
    total: f64,
    done: f64,
    started: Instant,
    logged: Instant,
}

impl Progress {
    /// Announces a stage that has `orders` to compute by `workers`, and `saved` units done already.
    pub(super) fn start(
        logger: Logger,
        stage: &str,
        orders: &[Order],
        saved: usize,
        workers: usize,
    ) -> Self {
        let total: f64 = orders.iter().map(weight).sum();
        let seconds = orders
            .iter()
            .map(weight)
            .fold(total / workers as f64, f64::max);
        let (units, time) = (human::count(orders.len(), "unit"), human::duration(seconds));
        match (orders.len(), saved) {
            (0, 0) => {}
            (0, _) => logger.line(&format!("{stage}: all {saved} were saved earlier")),
            (_, 0) => logger.line(&format!("{stage}: {units}, about {time}")),
            _ => logger.line(&format!(
                "{stage}: {units}, about {time}; resuming after {saved} saved earlier"
            )),
        }
        if seconds > VERY_LONG {
            // Even a quiet run must not look like a hung one.
            Logger { enabled: true }.line(&format!(
                "warning: this run needs about {time}. Time grows as 1/precision², so consider a larger \
                 `precision`, a cap in `max_samples`, or --shard. Finished work is kept if you stop it"
            ));
        }
        let has_terminal = std::io::stderr().is_terminal() && !host::is_hosted();
        let bar = (logger.enabled && !orders.is_empty() && has_terminal).then(|| {
            let style =
                ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} so far{msg}");
            let bar = ProgressBar::new(STEPS).with_style(style.expect("the template is valid"));
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        });
        let now = Instant::now();
        Self {
            logger,
            stage: stage.into(),
            bar,
            total,
            done: 0.0,
            started: now,
            logged: now,
        }
    }

    pub(super) fn advance(&mut self, order: &Order) {
        self.done += weight(order);
        let (share, elapsed) = (self.done / self.total, self.started.elapsed());
        let left = || human::duration(elapsed.as_secs_f64() * (1.0 / share - 1.0));
        if let Some(bar) = &self.bar {
            bar.set_position((share * STEPS as f64) as u64);
            bar.set_message(format!(", about {} left", left()));
        } else if host::is_hosted() || self.logged.elapsed() >= LOG_EVERY.max(elapsed / 20) {
            self.logged = Instant::now();
            self.logger.line(&format!(
                "{}: {:.0}%, about {} left",
                self.stage,
                100.0 * share,
                left()
            ));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn weight(order: &Order) -> f64 {
    order.cost.seconds.max(1e-5)
}
