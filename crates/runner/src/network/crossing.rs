//! The whole number of labels at which a learning curve falls to a target.

use crate::Method;
use crate::results::PanelResults;
use gpcurves_model::crossing::{Curve, Knot};
use gpcurves_verdict::targets::knot;
use serde::Serialize;

/// The number of labels at which the mean error falls to a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LabelsNeeded {
    /// The curve crosses the target.
    #[non_exhaustive]
    About {
        /// The best estimate.
        labels: usize,
        /// The lower end of a range that covers the 95% interval of the simulation and the doubt
        /// in interpolating between its points.
        low: usize,
        /// The upper end of that range, or `None` if the target may not be reached at all.
        high: Option<usize>,
    },
    /// The error is below the target already at the fewest labels that were tried.
    #[non_exhaustive]
    AtMost {
        /// That number of labels.
        labels: usize,
    },
    /// The error is still above the target at the most labels that were tried.
    #[non_exhaustive]
    MoreThan {
        /// That number of labels.
        labels: usize,
    },
}

/// The simulated curve of a panel on `nodes` nodes. With labels in hand, it starts at no further one.
pub(super) fn knots(panel: &PanelResults, nodes: usize) -> Vec<Knot> {
    let simulated = (panel.points.iter()).filter(|point| point.kind().is(Method::Simulation));
    simulated
        .map(|point| knot(point, (point.nu * nodes as f64).round()))
        .collect()
}

fn of_labels(knots: &[Knot]) -> Curve {
    Curve::new(knots.iter().copied()).of_whole_places()
}

/// The numbers of labels to simulate next, on either side of the estimated crossing. There are none
/// once it is pinned down.
pub(super) fn next_labels(curve: &[Knot], target: f64) -> Vec<usize> {
    let next = of_labels(curve).next_places(target).into_iter();
    next.map(|labels| labels as usize).collect()
}

/// The labels of `curve` rise, to at least 1.
pub(super) fn labels_needed(curve: &[Knot], target: f64) -> LabelsNeeded {
    let found = of_labels(curve).crossing(target);
    match (found.place, of_labels(curve).bracket(target)) {
        (Some(labels), _) => LabelsNeeded::About {
            labels: labels as usize,
            low: found.low as usize,
            high: found.high.map(|high| high as usize),
        },
        (None, Some([_, first])) => LabelsNeeded::AtMost {
            labels: first as usize,
        },
        (None, None) => LabelsNeeded::MoreThan {
            labels: curve[curve.len() - 1].place as usize,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slow(labels: usize) -> f64 {
        1.0 / (1.0 + labels as f64 / 300.0)
    }

    /// Each label helps little but its own node, so the curve plunges at its end on logarithmic axes.
    fn plunging(labels: usize) -> f64 {
        (1.0 - 0.99 * labels as f64 / 5000.0) / (1.0 + labels as f64 / 5000.0)
    }

    fn sampled(error: fn(usize) -> f64, labels: &[usize], margin: f64) -> Vec<Knot> {
        let knot = |&labels| Knot {
            place: labels as f64,
            error: error(labels),
            margin: margin * error(labels),
        };
        labels.iter().map(knot).collect()
    }

    const GRID: [usize; 9] = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000];

    fn curve(margin: f64) -> Vec<Knot> {
        sampled(slow, &GRID, margin)
    }

    #[test]
    fn the_range_always_holds_the_true_number_and_ends_up_narrow() {
        for (error, truth) in [slow, plunging]
            .into_iter()
            .flat_map(|error| (11..5000).step_by(13).map(move |truth| (error, truth)))
        {
            let (mut labels, target) = (GRID.to_vec(), error(truth));
            for round in 0.. {
                let curve = sampled(error, &labels, 1e-6);
                let LabelsNeeded::About {
                    low,
                    high: Some(high),
                    ..
                } = labels_needed(&curve, target)
                else {
                    panic!("{truth} is not found");
                };
                assert!(low <= truth && truth <= high, "{truth}: {low} to {high}");
                let next = next_labels(&curve, target);
                if next.is_empty() {
                    assert!(
                        round <= 3 && high - low <= 2 + truth / 10,
                        "{truth}: {low} to {high} in round {round}"
                    );
                    break;
                }
                labels.extend(next);
                labels.sort_unstable();
            }
        }
    }

    #[test]
    fn a_target_beyond_the_curve_gives_a_bound() {
        assert_eq!(
            labels_needed(&curve(0.01), 0.99),
            LabelsNeeded::AtMost { labels: 10 }
        );
        assert_eq!(
            labels_needed(&curve(0.01), 0.01),
            LabelsNeeded::MoreThan { labels: 5000 }
        );
        assert!(matches!(
            labels_needed(&curve(0.01), 1.005 * slow(5000)),
            LabelsNeeded::About { high: None, .. }
        ));
    }
}
