//! What the regression check found.

use crate::numbers::{amount_up, count};
use gpcurves_model::Observable;
use std::fmt;

/// The outcome of [`compare`](super::compare). It displays as a report for people.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub(super) failures: Vec<String>,
    /// Stored points that a reduced run was not asked to compute.
    pub(super) left_out: usize,
    /// Points of added sizes and extrapolations that the stored run has no equal of.
    pub(super) unmatched: usize,
    /// Points at which only one run rounded its total of examples.
    pub(super) rounded: usize,
    pub(super) distributions: usize,
    points: usize,
    curves: usize,
    /// One for each observable.
    power: Vec<Power>,
}

/// The smallest shifts that would be seen half of the time.
#[derive(Clone, Debug)]
struct Power {
    observable: Observable,
    /// The curve on which a shift is hardest to see, and the smallest that would show there.
    bluntest: (String, f64),
    at_point: f64,
}

impl Comparison {
    /// Whether the check found nothing wrong.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// The smallest shift of one whole curve that would be seen, relative or in nats,
    /// on whichever curve it
    /// fell. A shift of exactly this size is seen half of the time.
    pub fn smallest_visible_shift(&self) -> Option<f64> {
        self.power.iter().map(|one| one.bluntest.1).reduce(f64::max)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.points + self.distributions + self.failures.len() == 0
    }

    pub(super) fn record(
        &mut self,
        curve: &str,
        points: usize,
        observable: Observable,
        (on_curve, at_point): (f64, f64),
    ) {
        self.points += points;
        self.curves += 1;
        match self
            .power
            .iter_mut()
            .find(|one| one.observable == observable)
        {
            Some(power) => {
                power.at_point = power.at_point.max(at_point);
                if on_curve > power.bluntest.1 {
                    power.bluntest = (curve.into(), on_curve);
                }
            }
            None => self.power.push(Power {
                observable,
                bluntest: (curve.into(), on_curve),
                at_point,
            }),
        }
    }
}

/// Keeps a user's names from breaking a line or steering the terminal.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.failures.len() {
            0 => writeln!(out, "Regression check passed.")?,
            some => writeln!(
                out,
                "Regression check FAILED, with {}:",
                count(some, "finding")
            )?,
        }
        for failure in &self.failures {
            writeln!(out, "  {}", one_line(failure))?;
        }
        let (points, curves) = (count(self.points, "point"), count(self.curves, "curve"));
        write!(out, "Compared {points} on {curves}")?;
        if self.distributions > 0 {
            write!(out, " and {}", count(self.distributions, "distribution"))?;
        }
        writeln!(out, ", at a false-alarm rate of 1 in 1000.")?;
        let omissions = [
            (
                self.left_out,
                "stored point",
                "that this run was not asked to compute",
            ),
            (
                self.unmatched,
                "point",
                "of added sizes and extrapolations that the stored run lacks",
            ),
            (
                self.rounded,
                "point",
                "where one run rounded nu × nodes, and so is at another nu",
            ),
        ];
        for (some, noun, why) in omissions.into_iter().filter(|one| one.0 > 0) {
            writeln!(out, "Left out {} {why}.", count(some, noun))?;
        }
        for power in &self.power {
            writeln!(
                out,
                "Smallest visible shift: {} of any whole curve (hardest on {}), {} of any one point.",
                amount_up(power.observable, power.bluntest.1),
                one_line(&power.bluntest.0),
                amount_up(power.observable, power.at_point)
            )?;
        }
        Ok(())
    }
}
