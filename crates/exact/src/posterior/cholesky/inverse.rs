//! The diagonal of Z = A⁻¹, by Takahashi's recursion on supernodes.
//!
//! A supernode has the columns 1 and, below them, the rows 2. With Y = L₂₁ L₁₁⁻¹,
//!
//! Z₂₁ = −Z₂₂ Y and Z₁₁ = L₁₁⁻ᵀ L₁₁⁻¹ − Yᵀ Z₂₁.
//!
//! Its *front* is Z on its columns and rows together, and Z₂₂ is part of its parent's front. So a
//! walk down the tree holds only a few fronts, and leaves the factor as it is.

use super::SparseFactor;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Up to this many multiply-adds, plain loops beat the calls to blocked algebra.
const SMALL_WORK: usize = 6000;

/// Z among some nodes, as a full symmetric matrix.
#[derive(Default)]
struct Front {
    /// The nodes, rising.
    nodes: Vec<u32>,
    values: Vec<f64>,
}

struct Inversion<'a> {
    factor: &'a SparseFactor,
    /// The bits of each diagonal entry. Every entry is written once.
    diagonal: Vec<AtomicU64>,
    /// The least work that is offered to another thread.
    shared_work: f64,
}

impl SparseFactor {
    /// The diagonal of A⁻¹. It does not depend on whether rayon's threads share the work.
    pub fn inverse_diagonal(&self, threaded: bool) -> Vec<f64> {
        let (tree, size) = (&self.structure.tree, self.structure.order.len());
        let inversion = Inversion {
            factor: self,
            diagonal: (0..size).map(|_| AtomicU64::new(0)).collect(),
            shared_work: tree.shared_work(threaded),
        };
        inversion.descend(tree.top(), Front::default());
        let entries = inversion.diagonal.into_iter();
        entries
            .map(|bits| f64::from_bits(bits.into_inner()))
            .collect()
    }
}

impl Inversion<'_> {
    /// Works through everything below supernode `s`. Only the lighter children recurse, each with at
    /// most half the work, so the depth is logarithmic.
    fn descend(&self, mut s: usize, mut front: Front) {
        let tree = &self.factor.structure.tree;
        while let Some((&heaviest, others)) = tree.children(s).split_last() {
            let mut shared = Vec::new();
            for child in others.iter().map(|&child| child as usize) {
                let own = self.front(child, &front);
                match tree.work[child] >= self.shared_work {
                    true => shared.push((child, own)),
                    false => self.descend(child, own),
                }
            }
            s = heaviest as usize;
            front = self.front(s, &front);
            if !shared.is_empty() {
                shared.push((s, front));
                return rayon::scope(|scope| {
                    for (child, own) in shared {
                        scope.spawn(move |_| self.descend(child, own));
                    }
                });
            }
        }
    }

    /// The front of supernode `s`. Records its part of the diagonal.
    fn front(&self, s: usize, parent: &Front) -> Front {
        gpcurves_model::context::check();
        let supernode = self.factor.lower().supernode(s);
        let (lower, rows, first) = (supernode.val(), supernode.pattern(), supernode.start());
        let (size, columns) = lower.shape();
        let mut candidates = parent.nodes.iter().zip(0..);
        let place = |row| {
            candidates
                .find(|&(node, _)| node == row)
                .map(|found| found.1)
        };
        let places: Vec<usize> = rows.iter().filter_map(place).collect();
        assert_eq!(
            places.len(),
            rows.len(),
            "a parent's front holds its child's rows"
        );

        let mut values = Vec::with_capacity(size * size);
        values.resize(size * columns, 0.0);
        for &place in &places {
            let from = &parent.values[place * parent.nodes.len()..][..parent.nodes.len()];
            values.resize(values.len() + columns, 0.0);
            values.extend(places.iter().map(|&i| from[i]));
        }
        if columns * size * size <= SMALL_WORK {
            by_columns(lower, &mut values);
        } else {
            by_blocks(
                lower,
                MatMut::from_column_major_slice_mut(&mut values, size, size),
            );
        }
        for j in 0..columns {
            self.diagonal[first + j].store(values[j * size + j].to_bits(), Relaxed);
        }
        let own = first as u32..(first + columns) as u32;
        Front {
            nodes: own.chain(rows.iter().copied()).collect(),
            values,
        }
    }
}

/// Completes a front one column at a time, from the last.
fn by_columns(lower: MatRef<'_, f64>, front: &mut [f64]) {
    let size = lower.nrows();
    for j in (0..lower.ncols()).rev() {
        let column = lower
            .col(j)
            .try_as_col_major()
            .expect("columns are contiguous");
        let (scale, below) = (column[j].recip(), &column.as_slice()[j + 1..]);
        let (own, later) = front[j * size..].split_at_mut(size);
        let (diagonal, z) = own[j..].split_first_mut().expect("a front is square");
        for (known, l) in later.chunks_exact(size).zip(below) {
            let factor = l * scale;
            z.iter_mut()
                .zip(&known[j + 1..])
                .for_each(|(z, known)| *z -= factor * known);
        }
        let mut overlap = 0.0;
        for ((known, z), l) in later.chunks_exact_mut(size).zip(z).zip(below) {
            known[j] = *z;
            overlap += *z * l;
        }
        *diagonal = scale * (scale - overlap);
    }
}

/// Completes a front with products of matrices.
fn by_blocks(lower: MatRef<'_, f64>, front: MatMut<'_, f64>) {
    use BlockStructure::{Rectangular, TriangularLower, TriangularUpper};
    let columns = lower.ncols();
    let (l11, l21) = lower.split_at_row(columns);
    let (mut z11, mut z12, mut z21, z22) = front.split_at_mut(columns, columns);
    let product = |out: (MatMut<'_, f64>, _),
                   left: (MatRef<'_, f64>, _),
                   right: (MatRef<'_, f64>, _),
                   sign| {
        triangular::matmul(
            out.0,
            out.1,
            Accum::Add,
            left.0,
            left.1,
            right.0,
            right.1,
            sign,
            Par::Seq,
        );
    };
    let (mut inverse, mut y) = (
        Mat::zeros(columns, columns),
        Mat::zeros(l21.nrows(), columns),
    );
    invert_lower_triangular(inverse.as_mut(), l11, Par::Seq);
    let (inverse, transposed) = (
        (inverse.as_ref(), TriangularLower),
        (inverse.transpose(), TriangularUpper),
    );
    product((y.as_mut(), Rectangular), (l21, Rectangular), inverse, 1.0);
    matmul(z21.rb_mut(), Accum::Replace, z22.rb(), &y, -1.0, Par::Seq);
    product((z11.rb_mut(), TriangularLower), transposed, inverse, 1.0);
    product(
        (z11.rb_mut(), TriangularLower),
        (y.transpose(), Rectangular),
        (z21.rb(), Rectangular),
        -1.0,
    );
    z12.copy_from(z21.rb().transpose());
    for j in 1..columns {
        (0..j).for_each(|i| z11[(i, j)] = z11[(j, i)]);
    }
}
