//! Data sets with unusually few examples on a whole component.
//!
//! If the kernel's range covers a component, a handful of examples settles all of it, and the rare
//! data sets with fewer can hold most of the mean error. They are also cheap to solve.

use super::design::Design;
use faer::Mat;
use rand::Rng;

/// With more examples than this on average, even a lack of all of them is too rare to matter.
const PLENTY: f64 = 50.0;
/// Totals count as rare while together they are less likely than this.
const RARE: f64 = 0.03;

/// tr(C)²/tr(C²): about how many examples it takes to learn a function on this component.
pub(super) fn degrees_of_freedom(prior: &Mat<f64>) -> f64 {
    let trace: f64 = (0..prior.nrows()).map(|i| prior[(i, i)]).sum();
    trace * trace / prior.squared_norm_l2()
}

/// Further data sets, with weights, whose weighted errors have mean zero and cancel the spikes.
///
/// For each rare total t, this gives (P(t) − 1[T = t]) (f_t − f_u), where T is the total of
/// `counts`, f_t is the error of a new data set of t examples, and u is the first common total.
pub(super) fn corrections(
    counts: &[u32],
    design: &Design,
    freedom: &dyn Fn() -> f64,
    rng: &mut dyn Rng,
) -> Vec<(f64, Vec<u32>)> {
    let mean = design.rate * counts.len() as f64;
    let mut chance = (-mean).exp();
    if !design.is_poisson() || mean > PLENTY || chance > RARE || freedom() > 2.0 * mean {
        return Vec::new();
    }
    let seen = counts.iter().sum::<u32>() as usize;
    let (mut weights, mut below) = (Vec::new(), chance);
    while below <= RARE {
        weights.push(chance - f64::from(seen == weights.len()));
        chance *= mean / weights.len() as f64;
        below += chance;
    }
    weights.push(-weights.iter().sum::<f64>());
    let with_data = |(total, weight)| {
        let mut fresh = vec![0; counts.len()];
        design.scatter(total, &mut fresh, None, rng);
        (weight, fresh)
    };
    weights.into_iter().enumerate().map(with_data).collect()
}
