//! The one model of an estimate's variance, for verdicts and the regression check alike.
//!
//! An error bar comes from few replicas, so thresholds follow Student's law. Replicas may also be
//! skewed: a run that misses a rare event has a low value and a small error bar at once. So a
//! variance is [widened](Variance::widened) towards any larger one that other evidence suggests.

use crate::axis::Axis;
use crate::results::{Point, Status};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A variance is widened by at most this factor, since the other evidence may be quite unlike it.
const MOST_WIDENING: f64 = 4.0;

/// More degrees of freedom count as this many, which raises a threshold by under 0.2%.
const MAX_FREEDOM: f64 = 5000.0;

/// From so many degrees of freedom on, more replicas hardly lower a threshold.
const AMPLE_FREEDOM: f64 = 15.0;
/// The chance of a false alarm that one stretch of a short curve is allowed.
const TYPICAL_TAIL: f64 = 2e-5;

/// A relative variance this large says nothing, and can still be summed and squared.
const LARGEST_RELATIVE: f64 = 1e20;

/// An estimated variance, with the degrees of freedom of the estimate.
#[derive(Clone, Copy, Debug)]
pub struct Variance {
    /// The variance.
    pub value: f64,
    /// The degrees of freedom.
    pub freedom: f64,
}

impl Variance {
    /// The square of a standard error from `replicas` replicas. With fewer than two, the standard
    /// error is taken as known.
    pub fn new(std_error: f64, replicas: usize) -> Self {
        Self {
            value: std_error * std_error,
            freedom: match replicas {
                0 | 1 => MAX_FREEDOM,
                _ => (replicas as f64 - 1.0).min(MAX_FREEDOM),
            },
        }
    }

    /// The variance of a point's estimate. One that rests on a single replica is widened in full.
    pub fn of(point: &Point) -> Self {
        let own = Self::new(point.std_error, point.replicas);
        match point.status {
            Status::HeavyTailed => own.widened(f64::INFINITY),
            _ => own,
        }
    }

    /// The same in units of `axis` at the point.
    pub fn on_axis(point: &Point, axis: Axis) -> Self {
        let relative = Self::of(point).times(axis.scale(point.error).powi(-2));
        Self {
            value: relative.value.min(LARGEST_RELATIVE),
            ..relative
        }
    }

    /// The variance raised towards `suggested`, if that is larger.
    pub fn widened(self, suggested: f64) -> Self {
        Self {
            value: suggested.max(self.value).min(MOST_WIDENING * self.value),
            ..self
        }
    }

    /// The chance of a deviation of more than `score` standard errors, on one given side.
    pub fn tail(self, score: f64) -> f64 {
        law(self.freedom).sf(score)
    }

    /// The variance of a sum of independent terms, with the Welch–Satterthwaite degrees of freedom.
    pub fn sum(terms: &[Self]) -> Self {
        let value: f64 = terms.iter().map(|term| term.value).sum();
        let share = |term: &Self| (term.value / value).powi(2) / term.freedom;
        let freedom = 1.0 / terms.iter().map(share).sum::<f64>();
        Self {
            value,
            freedom: if freedom.is_finite() {
                freedom.clamp(1.0, MAX_FREEDOM)
            } else {
                MAX_FREEDOM
            },
        }
    }

    /// The variance multiplied by `factor`.
    pub fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            ..self
        }
    }

    /// The standard error that would set the same threshold of a verdict, had it come from ample
    /// replicas.
    pub(crate) fn effective_std_error(self) -> f64 {
        if self.freedom >= AMPLE_FREEDOM {
            return self.value.sqrt();
        }
        self.limit(TYPICAL_TAIL) / threshold(TYPICAL_TAIL, AMPLE_FREEDOM)
    }

    /// The deviation that is exceeded, on one given side, with probability `tail`.
    pub fn limit(self, tail: f64) -> f64 {
        self.value.sqrt() * threshold(tail, self.freedom)
    }
}

fn law(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom).expect("there is at least one degree of freedom")
}

/// The value that Student's t exceeds with probability `tail` < ½.
///
/// It bisects the survival function, since the library's own quantile fails in the far tail: it is
/// 36 times off in probability at 1e-10 with one degree of freedom.
fn threshold(tail: f64, freedom: f64) -> f64 {
    let law = law(freedom);
    let (mut low, mut high) = (1e-3_f64, 1e15_f64);
    for _ in 0..32 {
        let middle = (low * high).sqrt();
        if law.sf(middle) > tail {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_match_closed_forms_and_tables() {
        let cauchy = 1.0 / (std::f64::consts::PI * 1e-7).tan();
        let cases = [
            (1e-7, 1.0, cauchy),
            (0.025, 10.0, 2.228_139),
            (0.0005, 15.0, 4.072_765),
        ];
        for (tail, freedom, expected) in cases {
            assert!((threshold(tail, freedom) / expected - 1.0).abs() < 1e-6);
        }
        let above_normal = threshold(1e-7, MAX_FREEDOM) / 5.199_338;
        assert!((1.0..1.002).contains(&above_normal), "{above_normal}");
    }

    #[test]
    fn thresholds_invert_the_far_tail() {
        for freedom in [1.0, 1.7, 3.0, 7.3, 31.0, 400.0, MAX_FREEDOM] {
            for tail in [0.25, 1e-2, 1e-4, 1e-7, 1e-10, 1e-13] {
                let found = law(freedom).sf(threshold(tail, freedom));
                assert!(
                    (found / tail - 1.0).abs() < 1e-4,
                    "{freedom}, {tail}: {found}"
                );
            }
        }
    }

    #[test]
    fn the_larger_error_bar_sets_the_degrees_of_freedom() {
        let freedom = |a, b| Variance::sum(&[Variance::new(a, 4), Variance::new(b, 64)]).freedom;
        assert!((freedom(1.0, 0.0) - 3.0).abs() < 1e-12);
        assert!((freedom(0.0, 1.0) - 63.0).abs() < 1e-12);
        assert!((freedom(1.0, 1.0) - 4.0 / (1.0 / 3.0 + 1.0 / 63.0)).abs() < 1e-12);
        assert_eq!(freedom(0.0, 0.0), MAX_FREEDOM);
    }
}
