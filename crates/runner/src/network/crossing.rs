//! Where a learning curve, known at a few noisy points, falls to a target.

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

/// A point of the curve, with the half-width of its 95% interval.
pub(super) struct Knot {
    pub(super) labels: usize,
    pub(super) error: f64,
    pub(super) margin: f64,
}

/// `curve` is not empty, and its labels rise from at least 1.
pub(super) fn labels_needed(curve: &[Knot], target: f64) -> LabelsNeeded {
    let first = curve[0].labels;
    let Some([a, b]) = crossings(curve, 0.0, target) else {
        return LabelsNeeded::MoreThan {
            labels: curve[curve.len() - 1].labels,
        };
    };
    if first > 1 && curve[0].error <= target {
        return LabelsNeeded::AtMost { labels: first };
    }
    let whole = |labels: f64| (labels * (1.0 - 1e-9)).ceil() as usize;
    let labels = whole((a * b).sqrt());
    let low = crossings(curve, -1.0, target).map_or(labels, |[a, b]| whole(a.min(b)));
    let high = crossings(curve, 1.0, target).map(|[a, b]| whole(a.max(b)).max(labels));
    LabelsNeeded::About {
        labels,
        low: low.min(labels),
        high,
    }
}

/// Where the curve, moved by `shift` margins, first reaches the target.
///
/// In logarithms, one parabola goes through the two points around the crossing and the one before,
/// and another takes the one after. Their mean is a cubic, and their gap is the doubt in it. At an
/// end of the curve a straight line stands in.
fn crossings(curve: &[Knot], shift: f64, target: f64) -> Option<[f64; 2]> {
    let height = |knot: &Knot| ((knot.error + shift * knot.margin).max(1e-300) / target).ln();
    let points: Vec<(f64, f64)> = curve
        .iter()
        .map(|knot| ((knot.labels as f64).ln(), height(knot)))
        .collect();
    let after = points.iter().position(|point| point.1 <= 0.0)?;
    let Some(before) = after.checked_sub(1) else {
        return Some([curve[0].labels as f64; 2]);
    };
    let ((x0, y0), (x1, y1)) = (points[before], points[after]);
    let line = |x: f64| y0 + (y1 - y0) * (x - x0) / (x1 - x0);
    let root = |third: Option<&(f64, f64)>| {
        let bend = third.map_or(0.0, |&(x, y)| (y - line(x)) / ((x - x0) * (x - x1)));
        let (mut low, mut high) = (x0, x1);
        for _ in 0..50 {
            let x = 0.5 * (low + high);
            *(if line(x) + bend * (x - x0) * (x - x1) > 0.0 {
                &mut low
            } else {
                &mut high
            }) = x;
        }
        high.exp()
    };
    Some([root(points[..before].last()), root(points.get(after + 1))])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(labels: usize) -> f64 {
        1.0 / (1.0 + labels as f64 / 300.0)
    }

    fn curve(margin: f64) -> Vec<Knot> {
        let knot = |labels| Knot {
            labels,
            error: error(labels),
            margin: margin * error(labels),
        };
        [10, 20, 50, 100, 200, 500, 1000, 2000, 5000]
            .map(knot)
            .into()
    }

    #[test]
    fn the_range_holds_the_true_number_and_is_narrow() {
        for truth in (60..1900).step_by(37) {
            let LabelsNeeded::About {
                labels,
                low,
                high: Some(high),
            } = labels_needed(&curve(0.002), error(truth))
            else {
                panic!("{truth} is not found");
            };
            assert!(low <= truth && truth <= high, "{truth}: {low} to {high}");
            assert!(
                labels.abs_diff(truth) * 50 <= truth && (high - low) * 8 <= truth,
                "{truth}: {labels}"
            );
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
            labels_needed(&curve(0.01), 1.005 * error(5000)),
            LabelsNeeded::About { high: None, .. }
        ));
    }
}
