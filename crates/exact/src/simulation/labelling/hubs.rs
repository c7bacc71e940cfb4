//! What labels at a few hubs would gain, for every subset of them at once.
//!
//! A label at a hub can change the whole error, and yet be missing from every sample. So hubs are
//! left out of the random orders, and their labels are summed over.

use faer::{Mat, MatRef};
use gpcurves_graphs::Graph;

/// A node is a hub if its edge weights sum to this many times the mean.
const HUB_STRENGTH: f64 = 3.0;
/// The work doubles with each hub, and at this many it is still below that of the factor.
const MOST_HUBS: usize = 8;

type Square = [[f64; MOST_HUBS]; MOST_HUBS];

/// The places in `nodes` of the strongest hubs among them that are `open`.
pub(super) fn find_hubs(graph: &Graph, nodes: &[u32], open: &[bool]) -> Vec<usize> {
    let strengths: Vec<f64> = nodes
        .iter()
        .map(|&node| graph.strength(node as usize))
        .collect();
    let least = HUB_STRENGTH * strengths.iter().sum::<f64>() / nodes.len() as f64;
    let is_hub = |&place: &usize| strengths[place] > least && open[nodes[place] as usize];
    let mut hubs: Vec<usize> = (0..nodes.len()).filter(is_hub).collect();
    hubs.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
    hubs.truncate(MOST_HUBS);
    hubs
}

/// What the posterior covariance Σ holds about the hubs.
pub(super) struct Hubs {
    /// Σ among them.
    among: Square,
    /// Their columns of Σ, or those columns as probes see them.
    columns: Mat<f64>,
    noise: f64,
}

impl Hubs {
    /// `rows` is `covariance` itself, or its rows as probes see them.
    pub fn new(covariance: &Mat<f64>, rows: MatRef<'_, f64>, hubs: &[usize], noise: f64) -> Self {
        let mut among = Square::default();
        for (entries, &a) in among.iter_mut().zip(hubs) {
            entries
                .iter_mut()
                .zip(hubs)
                .for_each(|(entry, &b)| *entry = covariance[(a, b)]);
        }
        Self {
            among,
            columns: Mat::from_fn(rows.nrows(), hubs.len(), |i, k| rows[(i, hubs[k])]),
            noise,
        }
    }

    /// Σ ← Σ − u uᵀ, where `own` is u at the hubs.
    pub fn lower(&mut self, u: &[f64], own: &[f64]) {
        for (k, factor) in own.iter().enumerate() {
            for (column, u) in [
                (self.columns.col_as_slice_mut(k), u),
                (&mut self.among[k][..], own),
            ] {
                column
                    .iter_mut()
                    .zip(u)
                    .for_each(|(entry, u)| *entry -= factor * u);
            }
        }
    }

    /// For each k, the mean fall in the summed variance from labels at k of the hubs.
    pub fn mean_gains(&self) -> [f64; MOST_HUBS + 1] {
        let (count, mut squares) = (self.columns.ncols(), Square::default());
        let products = self.columns.transpose() * &self.columns;
        for (entries, column) in squares.iter_mut().zip(0..count) {
            entries[..count].copy_from_slice(products.col_as_slice(column));
        }
        let mut sums = [(0.0, 0.0); MOST_HUBS + 1];
        self.add_subsets(count, (&self.among, &squares), 0.0, &mut sums);
        sums.map(|(sum, subsets): (f64, f64)| sum / subsets.max(1.0))
    }

    /// Counts the subset that has gained `gain`, and all that extend it by hubs before `end`, by their
    /// further size. The matrices are the lower triangles of Σ and Σ² among the hubs, given that subset.
    fn add_subsets(
        &self,
        end: usize,
        (among, squares): (&Square, &Square),
        gain: f64,
        sums: &mut [(f64, f64)],
    ) {
        sums[0] = (sums[0].0 + gain, sums[0].1 + 1.0);
        let (mut next_among, mut next_squares) = (Square::default(), Square::default());
        for j in 0..end {
            let pivot = among[j][j].max(0.0) + self.noise;
            let shares = among[j].map(|entry| entry / pivot);
            for a in 0..j {
                for b in 0..=a {
                    next_among[a][b] = among[a][b] - shares[a] * among[j][b];
                    next_squares[a][b] = squares[a][b]
                        - shares[a] * (squares[j][b] - shares[b] * squares[j][j])
                        - shares[b] * squares[j][a];
                }
            }
            self.add_subsets(
                j,
                (&next_among, &next_squares),
                gain + squares[j][j] / pivot,
                &mut sums[1..],
            );
        }
    }
}
