//! The numeric step: a left-looking factorisation by supernodes, on all threads.
//!
//! A supernode subtracts what each earlier one contributes to its columns, always in the same order,
//! and then factors them. It reads only its descendants, so subtrees run side by side, and the
//! result does not depend on the threads.

use super::structure::Structure;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

/// Up to this many multiply-adds, plain loops beat the calls to blocked algebra.
const SMALL_WORK: usize = 1000;
/// A contribution is computed so many columns at a time, which wastes little above the diagonal.
const PANEL: usize = 64;

/// The lower triangle of a symmetric matrix, column by column.
pub(crate) struct Lower {
    /// Column j has the entries `starts[j]..starts[j + 1]` of `rows` and `values`.
    pub starts: Vec<u32>,
    pub rows: Vec<u32>,
    pub values: Vec<f64>,
}

struct Factorisation<'a> {
    structure: &'a Structure,
    matrix: &'a Lower,
    shift: &'a (dyn Fn(usize) -> f64 + Sync),
    /// Each supernode's columns. They are written once, before any ancestor reads them.
    blocks: Vec<RwLock<&'a mut [f64]>>,
    /// The least work that is offered to another thread.
    shared_work: f64,
    is_indefinite: AtomicBool,
}

#[derive(Default)]
struct Scratch {
    /// Each row's place in the supernode at hand.
    places: Vec<u32>,
    product: Vec<f64>,
    /// The supernodes that wait for their heaviest child.
    waiting: Vec<usize>,
}

/// The columns of every supernode of the factor of `matrix` + diag(`shift`), or `None` if rounding
/// has left that indefinite.
pub(super) fn factorise(
    structure: &Structure,
    matrix: &Lower,
    shift: &(dyn Fn(usize) -> f64 + Sync),
    threaded: bool,
) -> Option<Vec<f64>> {
    let mut values = vec![0.0; structure.supernodes.len_val()];
    let mut rest = &mut values[..];
    let sizes = structure
        .supernodes
        .col_ptr_for_val()
        .windows(2)
        .map(|ends| (ends[1] - ends[0]) as usize);
    let work = Factorisation {
        structure,
        matrix,
        shift,
        blocks: sizes
            .filter_map(|size| rest.split_off_mut(..size))
            .map(RwLock::new)
            .collect(),
        shared_work: structure.tree.shared_work(threaded),
        is_indefinite: AtomicBool::new(false),
    };
    work.subtree(structure.tree.top(), &mut work.scratch());
    let is_indefinite = work.is_indefinite.into_inner();
    drop(work.blocks);
    (!is_indefinite).then_some(values)
}

impl Factorisation<'_> {
    fn scratch(&self) -> Scratch {
        Scratch {
            places: vec![0; self.structure.order.len()],
            ..Scratch::default()
        }
    }

    /// Factors everything up to supernode `s`. Only the lighter children recurse, each with at most
    /// half the work, and so do the heaviest beside a large one. So the depth is small.
    fn subtree(&self, mut s: usize, scratch: &mut Scratch) {
        let (tree, earlier) = (&self.structure.tree, scratch.waiting.len());
        loop {
            scratch.waiting.push(s);
            let children = tree.children(s);
            let light =
                children.partition_point(|&child| tree.work[child as usize] < self.shared_work);
            let (light, heavy) = children.split_at(light.min(children.len().saturating_sub(1)));
            light
                .iter()
                .for_each(|&child| self.subtree(child as usize, scratch));
            match heavy {
                [] => break,
                &[heaviest] => s = heaviest as usize,
                _ => {
                    break rayon::scope(|scope| {
                        for &child in heavy {
                            scope.spawn(move |_| self.subtree(child as usize, &mut self.scratch()));
                        }
                    });
                }
            }
        }
        for k in (earlier..scratch.waiting.len()).rev() {
            let s = scratch.waiting[k];
            if s != tree.top()
                && !self.is_indefinite.load(Relaxed)
                && self.supernode(s, scratch).is_none()
            {
                self.is_indefinite.store(true, Relaxed);
            }
        }
        scratch.waiting.truncate(earlier);
    }

    fn supernode(&self, s: usize, scratch: &mut Scratch) -> Option<()> {
        gpcurves_model::context::check();
        let (
            Self {
                structure, matrix, ..
            },
            places,
        ) = (self, &mut scratch.places);
        let (own, below) = (
            structure.columns(s),
            structure.supernodes.supernode(s).pattern(),
        );
        let size = own.len() + below.len();
        for (row, place) in own
            .clone()
            .chain(below.iter().map(|&row| row as usize))
            .zip(0..)
        {
            places[row] = place;
        }
        let mut block = self.blocks[s]
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        for (j, column) in own.clone().zip(block.chunks_exact_mut(size)) {
            for entry in matrix.starts[j] as usize..matrix.starts[j + 1] as usize {
                column[places[matrix.rows[entry] as usize] as usize] = matrix.values[entry];
            }
            column[j - own.start] += (self.shift)(j);
        }
        for &(earlier, skipped) in structure.contributions.to(s) {
            let (earlier, skipped) = (earlier as usize, skipped as usize);
            let (pattern, width) = (
                structure.supernodes.supernode(earlier).pattern(),
                structure.columns(earlier).len(),
            );
            let values = self.blocks[earlier]
                .read()
                .unwrap_or_else(PoisonError::into_inner);
            let (rows, height) = (&pattern[skipped..], width + pattern.len());
            let inside = rows.partition_point(|&row| (row as usize) < own.end);
            for first in (0..inside).step_by(PANEL) {
                let (rows, count) = (&rows[first..], PANEL.min(inside - first));
                let product =
                    outer_product(&values, (height, rows.len()), count, &mut scratch.product);
                for (j, from) in product.chunks_exact(rows.len()).enumerate() {
                    let to = &mut block[(rows[j] as usize - own.start) * size..][..size];
                    for (&row, value) in rows[j..].iter().zip(&from[j..]) {
                        to[places[row as usize] as usize] -= value;
                    }
                }
            }
        }
        factor_columns(&mut block, size, own.len())
    }
}

/// The first `count` columns of X Xᵀ, from the diagonal down. X is the last `rows` rows of `values`,
/// whose columns have this `height`.
fn outer_product<'a>(
    values: &[f64],
    (height, rows): (usize, usize),
    count: usize,
    space: &'a mut Vec<f64>,
) -> &'a [f64] {
    if space.len() < rows * count {
        space.resize(rows * count, 0.0);
    }
    let (product, width) = (&mut space[..rows * count], values.len() / height);
    if rows * count * width <= SMALL_WORK {
        product.fill(0.0);
        for column in values
            .chunks_exact(height)
            .map(|column| &column[height - rows..])
        {
            for (j, sums) in product
                .chunks_exact_mut(rows)
                .enumerate()
                .filter(|(j, _)| column[*j] != 0.0)
            {
                sums[j..]
                    .iter_mut()
                    .zip(&column[j..])
                    .for_each(|(sum, x)| *sum += column[j] * x);
            }
        }
    } else {
        let x = MatRef::from_column_major_slice(values, height, width).subrows(height - rows, rows);
        let product = MatMut::from_column_major_slice_mut(product, rows, count);
        matmul(
            product,
            Accum::Replace,
            x,
            x.subrows(0, count).transpose(),
            1.0,
            Par::Seq,
        );
    }
    product
}

/// Replaces the first `width` columns of a matrix of this `size` by those of its Cholesky factor.
fn factor_columns(block: &mut [f64], size: usize, width: usize) -> Option<()> {
    if size * width * width <= 4 * SMALL_WORK {
        for j in 0..width {
            let (done, rest) = block.split_at_mut(j * size);
            let column = &mut rest[j..size];
            for earlier in done
                .chunks_exact(size)
                .map(|earlier| &earlier[j..])
                .filter(|earlier| earlier[0] != 0.0)
            {
                column
                    .iter_mut()
                    .zip(earlier)
                    .for_each(|(entry, x)| *entry -= earlier[0] * x);
            }
            let scale = (column[0] > 0.0).then(|| column[0].sqrt().recip())?;
            column.iter_mut().for_each(|entry| *entry *= scale);
        }
        return Some(());
    }
    let (mut top, below) =
        MatMut::from_column_major_slice_mut(block, size, width).split_at_row_mut(width);
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(
        width,
        Par::Seq,
        Default::default(),
    ));
    // The default regularisation is none.
    cholesky_in_place(
        top.rb_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut buffer),
        Default::default(),
    )
    .ok()?;
    solve_lower_triangular_in_place(top.rb(), below.transpose_mut(), Par::Seq);
    Some(())
}
