//! Single entries of the posterior covariance, from what the dense solver has computed anyway.

use faer::Mat;

/// One vector for each node, with L Lᵀ = K.
pub(crate) struct Columns {
    /// The nodes with examples and those without, rising.
    pub observed: Vec<usize>,
    pub empty: Vec<usize>,
    /// The squared norm of each node's vector.
    pub squared_norms: Vec<f64>,
    /// L⁻¹, which has a column for each observed node.
    pub inverse: Mat<f64>,
    /// L⁻¹ C_oj for each empty node j.
    pub whitened: Mat<f64>,
}

impl Columns {
    /// Σ_ij, up to its sign, for `pairs` of different nodes. It is C_ij − x_i·x_j if both are
    /// empty, and otherwise x_i·x_j, where x is a node's column, times σ²/n if it is observed.
    pub fn covariances(
        &self,
        prior: &Mat<f64>,
        counts: &[u32],
        noise: f64,
        pairs: impl Iterator<Item = (usize, usize)>,
    ) -> Vec<f64> {
        let mut columns: Vec<(&[f64], f64)> = vec![(&[], 1.0); counts.len()];
        for (k, &i) in self.observed.iter().enumerate() {
            columns[i] = (
                &self.inverse.col_as_slice(k)[k..],
                noise / f64::from(counts[i]),
            );
        }
        for (k, &i) in self.empty.iter().enumerate() {
            columns[i].0 = self.whitened.col_as_slice(k);
        }
        let (arch, entry) = (pulp::Arch::new(), |i, j| prior[(j, i)]);
        let covariance = |(i, j): (usize, usize)| {
            let ((x, scale), (y, other)) = (columns[i], columns[j]);
            let shared = x.len().min(y.len());
            let dot = arch.dispatch(Dot(&x[x.len() - shared..], &y[y.len() - shared..]));
            match counts[i] + counts[j] {
                0 => entry(i, j) - dot,
                _ => scale * other * dot,
            }
        };
        pairs.map(covariance).collect()
    }
}

/// An inner product whose order of summation is the same for every width of vector.
struct Dot<'a>(&'a [f64], &'a [f64]);

impl pulp::WithSimd for Dot<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> f64 {
        let ((x, x_rest), (y, y_rest)) = (self.0.as_chunks::<8>(), self.1.as_chunks::<8>());
        let mut sums = [0.0; 8];
        for (x, y) in x.iter().zip(y) {
            sums = std::array::from_fn(|k| sums[k] + x[k] * y[k]);
        }
        let rest = x_rest.iter().zip(y_rest).map(|(x, y)| x * y);
        sums.iter().sum::<f64>() + rest.sum::<f64>()
    }
}
