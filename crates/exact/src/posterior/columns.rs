//! The covariance of every node with a few of them, and the prior variances that this reveals.

use super::kernel::{BLOCK, Draws, Lanes, Operator};
use super::solve::Factor;
use super::workers::Workers;
use crate::ExactError;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// Nodes whose covariances are whitened in one triangular solve.
const CHUNK: usize = 512;
/// Less noise than this share of a prior variance is lost in the error of a series.
const LEAST_NUGGET: f64 = 1e-10;

/// The columns of C at some of an operator's nodes, which are its *anchors*.
#[derive(Clone)]
pub(crate) struct LabelledColumns {
    /// The anchors' places, rising.
    pub places: Vec<usize>,
    /// A row for each anchor, and a column for each node.
    pub cross: Mat<f64>,
    /// C among the anchors.
    pub block: Mat<f64>,
}

/// The standard errors of prior variances that are estimates.
pub(crate) struct DiagonalErrors {
    pub of_nodes: Vec<f64>,
    /// Relative to the sum of the variances.
    pub of_sum: f64,
}

impl LabelledColumns {
    pub fn new(operator: &Operator, mut places: Vec<usize>, workers: Workers) -> Self {
        places.sort_unstable();
        places.dedup();
        let (nodes, count) = (operator.nodes(), places.len());
        let mut cross = Mat::zeros(count, nodes);
        let product = |k: usize| {
            let mut x = Lanes::<BLOCK>::units(nodes, places[k * BLOCK..].iter().copied());
            operator.multiply(&mut x);
            x
        };
        let store = |k: usize, x: Lanes<BLOCK>| {
            let rows = k * BLOCK..count.min((k + 1) * BLOCK);
            for (i, values) in x.iter().enumerate() {
                cross.col_as_slice_mut(i)[rows.clone()].copy_from_slice(&values[..rows.len()]);
            }
        };
        let tasks = ("covariances with the labels", count.div_ceil(BLOCK));
        workers.in_order(tasks, Operator::block_bytes(nodes), product, store);
        Self {
            block: Mat::from_fn(count, count, |i, j| cross[(i, places[j])]),
            places,
            cross,
        }
    }

    /// Turns C into diag(`scale`) C diag(`scale`).
    pub fn scale(&mut self, scale: &[f64]) {
        let own = Vec::from_iter(self.places.iter().map(|&place| scale[place]));
        for (matrix, columns) in [(&mut self.cross, scale), (&mut self.block, &own)] {
            for (j, column) in columns.iter().enumerate() {
                let entries = matrix.col_as_slice_mut(j).iter_mut().zip(&own);
                entries.for_each(|(entry, row)| *entry *= row * column);
            }
        }
    }

    /// Takes C_·o K⁻¹ y from `f`. `factor` is that of K, and `y` has a row for each of its anchors.
    pub fn subtract_prediction(&self, factor: &Factor, mut y: Mat<f64>, f: MatMut<'_, f64>) {
        factor.solve(y.as_mut());
        let weights = padded(factor, &y, self.places.len());
        matmul(
            f,
            Accum::Add,
            self.cross.transpose(),
            &weights,
            -1.0,
            Par::Seq,
        );
    }

    /// An unbiased estimate of the diagonal of C, which is exact at the anchors.
    ///
    /// Labels at the anchors, whose noise is `nugget` times their variance, explain a part of each
    /// variance, which is known exactly. The rest is the mean squared error of predicting random
    /// `functions` from them. So its error is a share of the posterior variance, not of the prior one.
    pub fn sample_diagonal(
        &self,
        operator: &Operator,
        (nugget, functions): (f64, usize),
        workers: Workers,
        rng: &mut dyn Rng,
    ) -> Result<(Vec<f64>, DiagonalErrors), ExactError> {
        let (nodes, count) = (operator.nodes(), self.places.len());
        let noise = |k: usize| nugget.max(LEAST_NUGGET) * self.block[(k, k)];
        let factor = Factor::in_order(&self.block, 0.0, (0..count).collect(), noise)
            .ok_or_else(ExactError::lost_variance)?;
        let blocks = functions.div_ceil(BLOCK);
        let streams = Vec::from_iter((0..blocks).map(|_| rng.next_u64()));
        let errors = |block: usize| {
            let rng = &mut ChaCha8Rng::seed_from_u64(streams[block]);
            let mut f = operator.draw::<BLOCK>(Draws::Normal, rng);
            let z = Vec::from_iter((0..count).map(|_| Draws::Normal.next::<BLOCK>(rng)));
            let label =
                |k: usize, lane: usize| f[self.places[k]][lane] + noise(k).sqrt() * z[k][lane];
            self.subtract_prediction(&factor, Mat::from_fn(count, BLOCK, label), f.as_matrix());
            self.places
                .iter()
                .for_each(|&place| f[place] = [0.0; BLOCK]);
            f
        };
        let (mut rest, mut totals) = (vec![0.0; nodes], Vec::new());
        let add = |_, errors: Lanes<BLOCK>| {
            for (sum, row) in rest.iter_mut().zip(errors.iter()) {
                *sum += row.iter().map(|e| e * e).sum::<f64>();
            }
            totals.extend(errors.dot(&errors));
        };
        workers.in_order(
            ("sampling variances", blocks),
            Operator::block_bytes(nodes),
            errors,
            add,
        );

        let samples = totals.len() as f64;
        let mut diagonal = explained(&factor, &self.cross, &Vec::from_iter(0..nodes), workers);
        diagonal
            .iter_mut()
            .zip(&rest)
            .for_each(|(variance, sum)| *variance += sum / samples);
        for (k, &place) in self.places.iter().enumerate() {
            diagonal[place] = self.block[(k, k)];
        }
        let mean = totals.iter().sum::<f64>() / samples;
        let scatter: f64 = totals.iter().map(|total| (total - mean).powi(2)).sum();
        let errors = DiagonalErrors {
            of_nodes: rest
                .iter()
                .map(|sum| sum / samples * (2.0 / samples).sqrt())
                .collect(),
            of_sum: (scatter / (samples * (samples - 1.0))).sqrt() / diagonal.iter().sum::<f64>(),
        };
        Ok((diagonal, errors))
    }
}

/// `values`, which has a row for each of the factor's nodes, among `rows` rows of zeros.
pub(super) fn padded(factor: &Factor, values: &Mat<f64>, rows: usize) -> Mat<f64> {
    let mut all = Mat::zeros(rows, values.ncols());
    for (&row, values) in factor.observed().iter().zip(values.row_iter()) {
        all.row_mut(row).copy_from(values);
    }
    all
}

/// C_io K⁻¹ C_oi for these `columns` i of `cross`.
pub(super) fn explained(
    factor: &Factor,
    cross: &Mat<f64>,
    columns: &[usize],
    workers: Workers,
) -> Vec<f64> {
    let chunks = Vec::from_iter(columns.chunks(CHUNK));
    let norms = |k: usize| {
        gpcurves_model::context::check();
        Vec::from_iter(
            factor
                .whiten(cross, chunks[k])
                .col_iter()
                .map(|x| x.squared_norm_l2()),
        )
    };
    let (mut all, bytes) = (Vec::new(), (8 * CHUNK * cross.nrows()) as f64);
    workers.in_order(("variances", chunks.len()), bytes, norms, |_, some| {
        all.extend(some)
    });
    all
}
