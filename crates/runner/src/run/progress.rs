//! Announces each stage of a run with its cost, and counts its units by theirs.

use super::workers::Order;
use crate::human;
use gpcurves_model::context::{self, Stage};

/// A stage that should take longer than this many seconds is announced with advice.
const VERY_LONG: f64 = 3600.0;

/// Progress is counted in estimated time, in steps of this many seconds. No unit counts for less.
const STEP: f64 = 1e-5;

/// A stage whose steps are work units.
pub(super) struct Progress(Stage);

impl Progress {
    /// Announces a stage that has `orders` to compute by `workers`, and `saved` units done already.
    pub(super) fn start(stage: &str, orders: &[Order], saved: usize, workers: usize) -> Self {
        let total: f64 = orders.iter().map(weight).sum();
        let seconds = orders
            .iter()
            .map(weight)
            .fold(total / workers as f64, f64::max);
        let (units, time) = (human::count(orders.len(), "unit"), human::duration(seconds));
        match (orders.len(), saved) {
            (0, 0) => {}
            (0, _) => context::status(format!("{stage}: all {saved} were saved earlier")),
            (_, 0) => context::status(format!("{stage}: {units}, about {time}")),
            _ => context::status(format!(
                "{stage}: {units}, about {time}; resuming after {saved} saved earlier"
            )),
        }
        if seconds > VERY_LONG {
            // Even a quiet run must not look like a hung one.
            context::warn(format_args!(
                "this run needs about {time}. Time grows as 1/precision², so consider a larger \
                 `precision`, a cap in `max_samples`, or --shard. Finished work is kept if you stop it"
            ));
        }
        let total = orders.iter().map(steps).fold(0, usize::saturating_add);
        Self(context::stage(stage, Some(total)))
    }

    pub(super) fn advance(&mut self, order: &Order) {
        self.0.advance(steps(order));
    }
}

fn weight(order: &Order) -> f64 {
    order.cost.seconds.max(STEP)
}

fn steps(order: &Order) -> usize {
    (weight(order) / STEP).round() as usize
}
