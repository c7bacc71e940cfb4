//! Whether the scatter of replicas can be trusted as an error bar.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance that normal replicas are called heavy-tailed. A run has thousands of points.
const FALSE_MARK: f64 = 1e-6;

/// With a finite variance, the share of the scatter that one replica holds tends to 0. At a half,
/// the error bar is that replica's own distance, and larger ones are likely still to be seen.
const DOMINANT_SHARE: f64 = 0.5;

/// Whether one of the `values` rules their scatter about the `mean`, beyond what Grubbs's test
/// allows for a normal law.
pub(super) fn is_heavy(values: &[f64], mean: f64) -> bool {
    let count = values.len() as f64;
    let squares = || values.iter().map(|value| (value - mean).powi(2));
    let share = squares().fold(0.0, f64::max) / squares().sum::<f64>() * count / (count - 1.0);
    // The farthest value, in standard deviations of the others.
    let distance = ((count - 2.0) * share / (1.0 - share).max(f64::EPSILON)).sqrt();
    share > DOMINANT_SHARE
        && StudentsT::new(0.0, 1.0, count - 2.0)
            .is_ok_and(|law| 2.0 * count * law.sf(distance) < FALSE_MARK)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
    use rand_distr::{Distribution, Exp1, Pareto, StandardNormal};

    fn marked(count: usize, law: impl Distribution<f64>) -> usize {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let trial = |_: &usize| {
            let values: Vec<f64> = (0..count).map(|_| rng.sample(&law)).collect();
            is_heavy(&values, values.iter().sum::<f64>() / count as f64)
        };
        (0..1000).filter(trial).count()
    }

    #[test]
    fn an_infinite_variance_is_often_marked_and_a_light_tail_seldom() {
        for count in [32, 256] {
            assert_eq!(marked(count, StandardNormal), 0);
            assert!(marked(count, Exp1) < 80);
            assert!(marked(count, Pareto::new(1.0, 1.2).unwrap()) > 500);
        }
    }

    #[test]
    fn one_replica_apart_from_equal_ones_is_marked() {
        assert!(is_heavy(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 9.0], 2.0));
        assert!(!is_heavy(&[1.0, 3.0], 2.0));
        assert!(!is_heavy(&[2.0; 8], 2.0));
    }
}
