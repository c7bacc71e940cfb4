//! The exact pencil of any polynomial, from its Chebyshev series.
//!
//! Fixed pivots are stable if the kernel is a square. Otherwise low noise magnifies rounding wherever
//! the kernel is tiny over a range. But just then its root is smooth, so the kernel is written as
//! the square of a polynomial and a small rest.

use super::Pencil;
use gpcurves_model::Custom;

/// A rest with coefficients that sum to less than this does no harm at the least noise.
const HARMLESS_REST: f64 = 1e-7;
/// If it stays above this, the root has a kink. The kernel is then small only at single points.
const KINKED_REST: f64 = 1e-3;

impl Pencil {
    /// The pencil with the shortest root that serves, whose degree is at most `most`.
    pub(super) fn chebyshev(kernel: &Custom, most: usize) -> Self {
        let degree = kernel.coefficients().len() - 1;
        let (least, most) = (degree / 2, degree.min(most));
        let root = kernel.root(most + 1);
        let rest = |half: usize| kernel.less_square(&root[..=half]);
        let size = |half: usize| rest(half).iter().map(|c| c.abs()).sum::<f64>();
        let half = match size(most) < KINKED_REST {
            true => (least..most)
                .find(|&half| size(half) < HARMLESS_REST)
                .unwrap_or(most),
            false => least,
        };
        Self::of_square(&root[..=half], &rest(half))
    }

    /// The square of the series `root`, plus the series `rest`. Multipliers m_k make u_k = T_k(x) u₀ up
    /// to the root's degree, where u₀ is the border. Higher polynomials are products:
    /// T_(j+k) = 2 T_j T_k − T_|j−k|.
    fn of_square(root: &[f64], rest: &[f64]) -> Self {
        let half = root.len() - 1;
        let mut pencil = Self {
            fitted: true,
            ..Self::zero(2 * half)
        };
        let u = |k: usize| if k == 0 { 0 } else { 2 * (half + 1 - k) };
        for k in 1..=half {
            let multiplier = u(k) + 1;
            pencil.set_e(multiplier, u(k), 1.0);
            pencil.set_f(multiplier, u(k - 1), if k == 1 { 1.0 } else { 2.0 });
            if k > 1 {
                pencil.set_e(multiplier, u(k - 2), 1.0);
            }
        }
        for (j, a) in root.iter().enumerate() {
            for (k, b) in root.iter().enumerate() {
                pencil.add_product(u(j), u(k), a * b);
            }
        }
        for (degree, &c) in rest.iter().enumerate() {
            let (j, k) = (degree / 2, degree.div_ceil(2));
            if degree == 1 && half == 0 {
                pencil.set_f(0, 0, c);
                continue;
            } else if k <= half {
                pencil.add_product(u(j), u(k), 2.0 * c);
            } else {
                // The last T_k has no variable, and is 2 x T_j − T_(j−1).
                pencil.set_f(u(j), u(j), 4.0 * c);
                pencil.add_product(u(j), u(j - 1), -2.0 * c);
            }
            pencil.add_product(0, u(k - j), -c);
        }
        pencil
    }

    /// Adds `factor` times the product of two variables to the kernel.
    fn add_product(&mut self, i: usize, j: usize, factor: f64) {
        self.e[(i, j)] -= 0.5 * factor;
        self.e[(j, i)] -= 0.5 * factor;
    }
}
