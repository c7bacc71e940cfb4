//! Products with the prior covariance, and its columns and blocks.

use super::kernel::{Group, Lanes};
use super::prior::{GraphPrior, scatter};
use super::sampled::{WIDTH, solve_bytes};
use crate::ExactError;
use faer::{Mat, MatRef};

/// A matrix on the large components, which multiplies blocks of vectors.
pub(super) trait LargeMatrix: Sync {
    fn multiply_block<const W: usize>(&self, x: &mut Lanes<W>) -> Result<(), ExactError>;
}

impl LargeMatrix for GraphPrior {
    fn multiply_block<const W: usize>(&self, x: &mut Lanes<W>) -> Result<(), ExactError> {
        self.operator
            .iter()
            .for_each(|operator| operator.multiply(x));
        self.precision
            .iter()
            .for_each(|precision| precision.multiply(x));
        Ok(())
    }
}

/// Gives the entry of a vector, from a place in the large components and the vector's number.
type Entries<'a> = &'a (dyn Fn(usize, usize) -> f64 + Sync);
/// Takes a vector's number, and its entries by their place.
type Taker<'a> = &'a mut dyn FnMut(usize, &dyn Fn(usize) -> f64);

impl GraphPrior {
    /// C x, where `x` has a row for each node.
    ///
    /// # Errors
    /// If `x` has another number of rows, or the prior knows only the labelled nodes.
    pub fn multiply(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>, ExactError> {
        self.check_whole()?;
        check_rows(x, self.nodes(), "nodes")?;
        let mut product = self.multiply_small(x);
        self.fill_large(self, x, &mut product)?;
        Ok(product)
    }

    /// C x outside the large components, and 0 on them.
    pub(super) fn multiply_small(&self, x: MatRef<'_, f64>) -> Mat<f64> {
        let mut product = Mat::zeros(self.nodes(), x.ncols());
        for node in self.parts.lone.iter().map(|&node| node as usize) {
            (0..x.ncols()).for_each(|k| product[(node, k)] = self.lone * x[(node, k)]);
        }
        for (nodes, block) in self.parts.blocks.iter().zip(&self.blocks) {
            let own = Mat::from_fn(nodes.len(), x.ncols(), |i, k| x[(nodes[i] as usize, k)]);
            if own.norm_max() != 0.0 {
                for (k, column) in (block * own).col_iter().enumerate() {
                    scatter(column.iter().copied(), nodes, product.col_as_slice_mut(k));
                }
            }
        }
        product
    }

    /// Writes `matrix` times `x` to the rows of `product` that belong to the large components.
    pub(super) fn fill_large(
        &self,
        matrix: &impl LargeMatrix,
        x: MatRef<'_, f64>,
        product: &mut Mat<f64>,
    ) -> Result<(), ExactError> {
        let large = &self.parts.large;
        self.multiply_large(
            matrix,
            x.ncols(),
            &|i, k| x[(large[i] as usize, k)],
            &mut |k, found| {
                scatter(
                    (0..large.len()).map(found),
                    large,
                    product.col_as_slice_mut(k),
                );
            },
        )
    }

    /// Multiplies `count` vectors on the large components by `matrix`.
    pub(super) fn multiply_large(
        &self,
        matrix: &impl LargeMatrix,
        count: usize,
        x: Entries<'_>,
        take: Taker<'_>,
    ) -> Result<(), ExactError> {
        match count {
            _ if self.parts.large.is_empty() => Ok(()),
            1 => self.multiply_in_blocks::<1>(matrix, count, x, take),
            _ => self.multiply_in_blocks::<WIDTH>(matrix, count, x, take),
        }
    }

    fn multiply_in_blocks<const W: usize>(
        &self,
        matrix: &impl LargeMatrix,
        count: usize,
        x: Entries<'_>,
        take: Taker<'_>,
    ) -> Result<(), ExactError> {
        let (size, mut outcome) = (self.parts.large.len(), Ok(()));
        let product = |block: usize| {
            let entry = |i, k| if k < count { x(i, k) } else { 0.0 };
            let mut lanes = Lanes::<W>::from_fn(size, |i, lane| entry(i, block * W + lane));
            matrix.multiply_block(&mut lanes).map(|()| lanes)
        };
        let hand_over = |block: usize, found: Result<Lanes<W>, ExactError>| match found {
            Ok(lanes) => {
                let lanes = &lanes[..];
                (block * W..count)
                    .zip(0..W)
                    .for_each(|(k, lane)| take(k, &|i| lanes[i][lane]));
            }
            Err(error) => outcome = Err(error),
        };
        let tasks = ("products with the kernel", count.div_ceil(W));
        self.workers
            .in_order(tasks, solve_bytes(size), product, hand_over);
        outcome
    }

    /// The columns of C that belong to `nodes`.
    ///
    /// # Errors
    /// If the prior does not hold a node, or the result would not fit in memory.
    pub fn columns(&self, nodes: &[usize]) -> Result<Mat<f64>, ExactError> {
        self.check_whole()?;
        self.entries(&Vec::from_iter(0..self.nodes()), nodes)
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
        let parts = &self.parts;
        let homes = Vec::from_iter(rows.iter().map(|&row| (parts.group(row), parts.place(row))));
        let mut entries = Mat::zeros(rows.len(), columns.len());
        let mut fill = |k: usize, group: Group, value: &dyn Fn(usize) -> f64| {
            let own = entries.col_as_slice_mut(k).iter_mut().zip(&homes).zip(rows);
            for ((entry, home), &row) in own {
                if home.0 == group && (group != Group::Lone || row == columns[k]) {
                    *entry = value(home.1);
                }
            }
        };
        let mut large = Vec::new();
        for (k, &node) in columns.iter().enumerate() {
            match parts.group(node) {
                group @ Group::Block(block) => {
                    let column = self.blocks[block].col_as_slice(parts.place(node));
                    fill(k, group, &|i| column[i]);
                }
                Group::Large => large.push((k, parts.place(node))),
                group => fill(k, group, &|_| self.lone),
            }
        }
        let unit = |i: usize, k: usize| f64::from(i == large[k].1);
        self.multiply_large(self, large.len(), &unit, &mut |k, found| {
            fill(large[k].0, Group::Large, found)
        })?;
        Ok(entries)
    }

    /// tr C/N − 1ᵀ C 1/N² among these N nodes.
    pub(super) fn variance_among(&self, nodes: &[usize]) -> Result<f64, ExactError> {
        let mut ones = Mat::zeros(self.nodes(), 1);
        nodes.iter().for_each(|&node| ones[(node, 0)] = 1.0);
        let (mut sums, diagonal) = (self.multiply_small(ones.as_ref()), self.diagonal());
        self.fill_large(self, ones.as_ref(), &mut sums)?;
        let count = nodes.len() as f64;
        Ok(nodes
            .iter()
            .map(|&node| diagonal[node] - sums[(node, 0)] / count)
            .sum::<f64>()
            / count)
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
