//! One component's summed error after each number of labels, from one factor.
//!
//! With L Lᵀ = C_oo + σ² I in the order of the labels, label k lowers the covariance by u_k u_kᵀ, where
//! u_k is column k of C_·o L⁻ᵀ. The summed variance falls by |u_k|².

use super::hubs::Hubs;
use super::hypergeometric::Hypergeometric;
use super::probes::{Probes, assign_groups};
use crate::posterior::{Factor, Real};
use faer::Mat;
use rand::Rng;

/// The rough time of one order: for the call, for an entry of the factor or of the columns u_k, and for
/// an operation.
const CALL_SECONDS: f64 = 2e-6;
const ENTRY_SECONDS: f64 = 3e-9;
const FLOP_SECONDS: f64 = 1.0 / 2.5e10;
/// The same for the hubs after each label: for an entry of their columns, and for a subset of them.
const HUB_ENTRY_SECONDS: f64 = 1.5e-9;
const SUBSET_SECONDS: f64 = 2e-8;
/// Entries that decay to subnormal numbers would slow some processors a hundredfold. This share of the
/// largest variance, added to every entry, prevents that. It is a thousandth of their rounding.
const SINGLE_FLOOR: f64 = 1e-10;

/// A component's covariance given the labels in hand.
pub(super) struct Component {
    pub covariance: Mat<f64>,
    /// The places of its open candidates: the hubs, and the others.
    pub hubs: Vec<usize>,
    pub others: Vec<usize>,
    /// Each node's group in the probes.
    groups: Vec<usize>,
    /// The largest variance, and a bound on the largest eigenvalue.
    largest_variance: f64,
    norm: f64,
}

/// What one order gives.
pub(super) struct Errors {
    /// The summed variance with 0, 1, … labels.
    pub sums: Vec<f64>,
    /// The variance that a single probe would add to the last of them. It is 0 without probes.
    pub probe_variance: f64,
}

/// The rough time of [`Component::errors`] for `depth` labels, with `rows` nodes or vectors of probes.
pub(super) fn order_seconds(rows: usize, hubs: usize, depth: usize, is_single: bool) -> f64 {
    let (rows, depth) = (rows as f64, depth as f64);
    let at_hubs = HUB_ENTRY_SECONDS * rows * hubs as f64 + SUBSET_SECONDS * f64::from(1 << hubs);
    let flops = depth * (rows + depth / 3.0);
    let algebra = ENTRY_SECONDS * (rows + depth) + FLOP_SECONDS * flops;
    CALL_SECONDS + depth * (algebra * if is_single { 0.5 } else { 1.0 } + at_hubs)
}

impl Component {
    pub fn new(covariance: Mat<f64>, hubs: Vec<usize>, others: Vec<usize>) -> Self {
        let sums = covariance.col_iter().map(|column| column.norm_l1());
        Self {
            groups: assign_groups(&covariance),
            largest_variance: covariance.diagonal().column_vector().norm_max(),
            norm: sums.fold(0.0, f64::max),
            covariance,
            hubs,
            others,
        }
    }

    pub fn probes(&self, count: usize, rng: &mut dyn Rng) -> Probes {
        Probes::new(&self.covariance, &self.groups, count, rng)
    }

    /// Whether single precision, which is twice as fast, keeps the relative rounding of every summed
    /// variance within `tolerance`. No labels can lower that sum by more than the condition number.
    pub fn allows_single(&self, noise: f64, tolerance: f64) -> bool {
        f64::from(f32::EPSILON) * (1.0 + self.norm / noise) <= tolerance
    }

    /// X_·o L⁻ᵀ for each X of `rows`, in the precision of `T`. `floor` is added to the entries of C_oo.
    fn whiten<T: Real>(
        &self,
        order: &[usize],
        noise: f64,
        floor: f64,
        rows: [&Mat<f64>; 2],
    ) -> Option<[Mat<f64>; 2]> {
        let factor = Factor::<T>::in_order(&self.covariance, floor, order.to_vec(), |_| noise)?;
        Some(rows.map(|rows| factor.whiten_rows(rows)))
    }

    /// The summed variance with 0 to `depth` labels, averaged exactly over which hubs get one. The
    /// other labels follow `order`, which has `depth` nodes or all that there are. It is `None` if the
    /// noise is lost in rounding.
    pub fn errors(
        &self,
        order: &[usize],
        depth: usize,
        noise: f64,
        probes: Option<&Probes>,
        is_single: bool,
    ) -> Option<Errors> {
        let covariance = &self.covariance;
        let rows = probes.map_or(covariance, |probes| &probes.rows);
        let at_hubs = Mat::from_fn(self.hubs.len(), covariance.ncols(), |a, i| {
            covariance[(i, self.hubs[a])]
        });
        let floor = SINGLE_FLOOR * self.largest_variance;
        let [updates, own] = match is_single {
            true => self.whiten::<f32>(order, noise, floor, [rows, &at_hubs])?,
            false => self.whiten::<f64>(order, noise, 0.0, [rows, &at_hubs])?,
        };
        let mut sums = vec![match probes {
            Some(probes) => probes.trace(),
            None => covariance.diagonal().column_vector().sum(),
        }];
        for (k, u) in updates.col_iter().enumerate() {
            sums.push(sums[k] - u.squared_norm_l2());
        }
        let probe_variance = probes.map_or(0.0, |probes| probes.variance(&updates));
        if !self.hubs.is_empty() {
            let mut hubs = Hubs::new(covariance, rows.as_ref(), &self.hubs, noise);
            let mut gains = vec![hubs.mean_gains()];
            for k in 0..order.len() {
                hubs.lower(updates.col_as_slice(k), own.col_as_slice(k));
                gains.push(hubs.mean_gains());
            }
            let mixed = |labels: usize| {
                let law = Hypergeometric::new(
                    self.hubs.len() + self.others.len(),
                    self.hubs.len(),
                    labels,
                );
                let terms = law.chances.iter().zip(law.least..);
                terms
                    .map(|(chance, k)| chance * (sums[labels - k] - gains[labels - k][k]))
                    .sum()
            };
            sums = (0..=depth).map(mixed).collect();
        }
        Some(Errors {
            sums,
            probe_variance,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use rand::seq::SliceRandom;

    /// A squared-exponential kernel on a line.
    fn line(nodes: usize, range: f64) -> Component {
        let entry = |i: usize, j: usize| (-(i.abs_diff(j) as f64 / range).powi(2)).exp();
        let others = (2..nodes).collect();
        Component::new(Mat::from_fn(nodes, nodes, entry), vec![0, 1], others)
    }

    #[test]
    fn single_precision_keeps_the_tolerance_that_allows_it() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (range, noise) in [(0.5, 1.0), (2.0, 0.001), (30.0, 0.1), (1e4, 0.1)] {
            let component = line(700, range);
            let mut order = component.others.clone();
            order.shuffle(&mut rng);
            let probes = component.probes(1, &mut rng);
            let [single, double] = [true, false].map(|is_single| {
                let errors = component.errors(&order, 700, noise, Some(&probes), is_single);
                errors.unwrap().sums
            });
            let gaps = single.iter().zip(double).map(|(a, b)| (a / b - 1.0).abs());
            let worst = gaps.fold(0.0, f64::max);
            assert!(worst > 0.0 && component.allows_single(noise, 1e-3));
            assert!(!component.allows_single(noise, worst), "{range}: {worst}");
        }
    }

    #[test]
    fn probes_are_exact_where_groups_are_uncorrelated_and_unbiased_elsewhere() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let order: Vec<usize> = (2..300).step_by(7).collect();
        let last = |component: &Component, probes: Option<&Probes>| {
            let errors = component.errors(&order, order.len(), 0.1, probes, false);
            errors
                .map(|e| (e.sums[order.len()], e.probe_variance))
                .unwrap()
        };
        let short = line(300, 2.0);
        let probed = last(&short, Some(&short.probes(1, &mut rng))).0;
        assert!((probed / last(&short, None).0 - 1.0).abs() < 1e-9);

        let (long, count) = (line(300, 200.0), 400);
        let (probed, variance) = last(&long, Some(&long.probes(count, &mut rng)));
        let (exact, std_error) = (last(&long, None).0, (variance / count as f64).sqrt());
        assert!((probed - exact).abs() < 4.0 * std_error && std_error < 0.01 * exact);
    }
}
