//! The prior on one graph: its diagonal, products, columns and blocks.

use super::sampled::{WIDTH, in_flight};
use crate::ExactError;
use crate::posterior::kernel::{Lanes, Partition, Precision, Prior};
use crate::posterior::solve::Solver;
use faer::{Mat, MatRef};
use rayon::prelude::*;

/// The normalised prior covariance C of one kernel on one graph, from [`Domain::prior`](super::Domain::prior).
pub struct GraphPrior {
    pub(crate) parts: Partition,
    pub(crate) prior: Prior,
    /// A similar kernel on the iterative solver's nodes, to precondition it.
    pub(super) similar: Option<Precision>,
    pub(super) memory: f64,
}

impl GraphPrior {
    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.parts.position.len()
    }

    /// The solver of the largest component.
    pub fn solver(&self) -> Solver {
        match (&self.prior.precision, &self.prior.sparse) {
            (Some(_), _) => Solver::Sparse,
            (_, Some(_)) => Solver::Iterative,
            _ => Solver::Dense,
        }
    }

    /// The diagonal of C, whose mean is 1. It is `None` if the iterative solver would take too long.
    pub fn variances(&self) -> Option<Vec<f64>> {
        let (parts, prior) = (&self.parts, &self.prior);
        let mut variances = self.dense_variances();
        let large = match (&prior.precision, &prior.sparse) {
            (Some(precision), _) => &precision.variances[..],
            (_, Some(operator)) => operator.variances.as_ref()?,
            _ => &[],
        };
        scatter(large.iter().copied(), &parts.sparse, &mut variances);
        Some(variances)
    }

    /// The diagonal of C, with arbitrary values on the large components.
    pub(super) fn dense_variances(&self) -> Vec<f64> {
        let mut variances = vec![self.prior.lone; self.nodes()];
        for (nodes, block) in self.parts.blocks.iter().zip(&self.prior.blocks) {
            scatter(
                block.diagonal().column_vector().iter().copied(),
                nodes,
                &mut variances,
            );
        }
        variances
    }

    /// C x, where `x` has a row for each node.
    ///
    /// # Errors
    /// If `x` has another number of rows.
    pub fn multiply(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        check_rows(x, self.nodes(), "nodes")?;
        let mut product = self.multiply_dense(x);
        let large = &self.parts.sparse;
        self.multiply_large(
            x.ncols(),
            &|i, k| x[(large[i] as usize, k)],
            &mut |k, lane, block| {
                scatter(
                    block.iter().map(|row| row[lane]),
                    large,
                    product.col_as_slice_mut(k),
                );
            },
        );
        Ok(product)
    }

    /// C x outside the large components, and 0 on them.
    pub(super) fn multiply_dense(&self, x: MatRef<'_, f64>) -> Mat<f64> {
        let mut product = Mat::zeros(self.nodes(), x.ncols());
        for node in self.parts.lone.iter().map(|&node| node as usize) {
            (0..x.ncols()).for_each(|k| product[(node, k)] = self.prior.lone * x[(node, k)]);
        }
        for (nodes, block) in self.parts.blocks.iter().zip(&self.prior.blocks) {
            let part =
                block * Mat::from_fn(nodes.len(), x.ncols(), |i, k| x[(nodes[i] as usize, k)]);
            for k in 0..x.ncols() {
                scatter(
                    part.col(k).iter().copied(),
                    nodes,
                    product.col_as_slice_mut(k),
                );
            }
        }
        product
    }

    /// The columns of C that belong to `nodes`.
    ///
    /// # Errors
    /// If a node does not exist, or the result would not fit in memory.
    pub fn columns(&self, nodes: &[usize]) -> Result<Mat<f64>, ExactError> {
        self.entries(&(0..self.nodes()).collect::<Vec<_>>(), nodes)
    }

    /// C among `nodes`, in their order.
    ///
    /// # Errors
    /// As for [`columns`](Self::columns).
    pub fn block(&self, nodes: &[usize]) -> Result<Mat<f64>, ExactError> {
        self.entries(nodes, nodes)
    }

    fn entries(&self, rows: &[usize], columns: &[usize]) -> Result<Mat<f64>, ExactError> {
        self.check_nodes(columns)?;
        let bytes = 8.0 * rows.len() as f64 * columns.len() as f64;
        ExactError::check_memory("a block of the kernel", bytes, self.memory)?;
        let (groups, position) = (self.parts.groups(), &self.parts.position);
        let mut entries = Mat::zeros(rows.len(), columns.len());
        let mut fill = |k: usize, value: &dyn Fn(usize) -> f64| {
            for (entry, &row) in entries.col_as_slice_mut(k).iter_mut().zip(rows) {
                if groups[row] == groups[columns[k]] {
                    *entry = value(position[row] as usize);
                }
            }
        };
        let mut large = Vec::new();
        for (k, &node) in columns.iter().enumerate() {
            match (groups[node] as usize).cmp(&self.parts.blocks.len()) {
                std::cmp::Ordering::Less => {
                    let block = &self.prior.blocks[groups[node] as usize];
                    let column = block.col_as_slice(position[node] as usize);
                    fill(k, &|i| column[i]);
                }
                std::cmp::Ordering::Equal => large.push((k, position[node] as usize)),
                std::cmp::Ordering::Greater => fill(k, &|_| self.prior.lone),
            }
        }
        self.multiply_large(
            large.len(),
            &|i, k| f64::from(i == large[k].1),
            &mut |k, lane, block| {
                fill(large[k].0, &|i| block[i][lane]);
            },
        );
        Ok(entries)
    }

    /// Multiplies `count` vectors on the large components by C. `x` takes a place and a vector's
    /// number, and `take` gets each vector's number with its lane in a block of products.
    fn multiply_large(
        &self,
        count: usize,
        x: &(dyn Fn(usize, usize) -> f64 + Sync),
        take: &mut dyn FnMut(usize, usize, &Lanes<WIDTH>),
    ) {
        let size = self.parts.sparse.len();
        if size == 0 {
            return;
        }
        let product = |&first: &usize| {
            let entry = |i, lane| {
                if first + lane < count {
                    x(i, first + lane)
                } else {
                    0.0
                }
            };
            let mut block = Lanes::from_fn(size, entry);
            self.prior.multiply_large(&mut block);
            (first, block)
        };
        let firsts: Vec<usize> = (0..count).step_by(WIDTH).collect();
        for firsts in firsts.chunks(in_flight(size)) {
            for (first, block) in firsts.par_iter().map(product).collect::<Vec<_>>() {
                (first..count.min(first + WIDTH)).for_each(|k| take(k, k - first, &block));
            }
        }
    }

    pub(super) fn check_nodes(&self, nodes: &[usize]) -> Result<(), ExactError> {
        match nodes.iter().find(|&&node| node >= self.nodes()) {
            None => Ok(()),
            Some(&node) => Err(ExactError::no_node(node, self.nodes())),
        }
    }
}

impl std::fmt::Debug for GraphPrior {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GraphPrior")
            .field("nodes", &self.nodes())
            .field("solver", &self.solver())
            .finish_non_exhaustive()
    }
}

/// Writes `values` to the places `nodes` of `all`.
pub(super) fn scatter(values: impl IntoIterator<Item = f64>, nodes: &[u32], all: &mut [f64]) {
    for (value, &node) in values.into_iter().zip(nodes) {
        all[node as usize] = value;
    }
}

/// Checks that `x` has a row for each of `expected` things, which are `what`.
pub(super) fn check_rows(
    x: MatRef<'_, f64>,
    expected: usize,
    what: &str,
) -> Result<(), ExactError> {
    match x.nrows() {
        rows if rows == expected => Ok(()),
        rows => Err(ExactError::Input(format!(
            "there are {expected} {what}, but {rows} rows of values"
        ))),
    }
}
