//! The exact pencil of any polynomial, from its Chebyshev series.

use super::Pencil;

impl Pencil {
    /// Σ c_j T_j(x). Multipliers m_k make u_k = T_k(x) u₀ up to half the degree, where u₀ is the
    /// border, and the higher polynomials are products: T_(j+k) = 2 T_j T_k − T_|j−k|.
    pub(super) fn chebyshev(coefficients: &[f64]) -> Self {
        let half = (coefficients.len() - 1) / 2;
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
        for (degree, &c) in coefficients.iter().enumerate() {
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
