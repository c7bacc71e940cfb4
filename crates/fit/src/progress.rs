//! Progress, for the context that the work runs in and for the caller's own [`Watcher`].

use crate::error::{FitError, Result};
use gpcurves_model::context;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What is being done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The steps are kernels, whose number is not known in advance.
    Search,
    /// The steps are models.
    Predict,
    /// The steps are the models' learning curves.
    Forecast,
    /// There is one step.
    Suggest,
    /// The steps are the parts of a backtest's repeats.
    Backtest,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Search => "comparing kernels",
            Self::Predict => "predicting",
            Self::Forecast => "forecasting",
            Self::Suggest => "choosing nodes",
            Self::Backtest => "backtesting",
        })
    }
}

/// How far the work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub stage: Stage,
    /// The steps of this stage that are finished.
    pub done: usize,
    /// All its steps, if they are known.
    pub total: Option<usize>,
}

/// Is called, from any thread, between matrix factorisations. `Break` ends the work with
/// [`FitError::Interrupted`].
pub type Watcher<'a> = dyn Fn(Progress) -> ControlFlow<()> + Sync + 'a;

/// The [`Watcher`] that shows nothing and never interrupts.
pub fn unwatched(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// A stage of the context, which a [`Watcher`] hears of too.
pub(crate) struct Steps<'a> {
    watcher: &'a Watcher<'a>,
    stage: Stage,
    total: Option<usize>,
    done: AtomicUsize,
    shown: context::Stage,
}

impl<'a> Steps<'a> {
    pub fn start(watcher: &'a Watcher<'a>, stage: Stage, total: Option<usize>) -> Result<Self> {
        let (done, shown) = (AtomicUsize::new(0), context::stage(stage, total));
        let steps = Self {
            watcher,
            stage,
            total,
            done,
            shown,
        };
        steps.advance(0).map(|()| steps)
    }

    /// Reports `steps` more steps. With none, it only gives the chance to interrupt.
    pub fn advance(&self, steps: usize) -> Result<()> {
        self.shown.advance(steps);
        let done = self.done.fetch_add(steps, Ordering::Relaxed) + steps;
        match (self.watcher)(Progress {
            stage: self.stage,
            done,
            total: self.total,
        }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(FitError::Interrupted),
        }
    }
}
