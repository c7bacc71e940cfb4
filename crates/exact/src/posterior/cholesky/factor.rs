//! The numeric factor, its determinant and its solves.

use super::Structure;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::supernodal::{self, SupernodalLltRef};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par};
use std::sync::Arc;

/// The lower triangle of a symmetric matrix, column by column, each with its diagonal entry first.
pub(crate) struct Lower {
    pattern: SymbolicSparseColMat<u32>,
    values: Vec<f64>,
}

impl Lower {
    /// Column j has the entries `starts[j]..starts[j + 1]` of `rows` and `values`.
    pub fn new(starts: Vec<u32>, rows: Vec<u32>, values: Vec<f64>) -> Self {
        let size = starts.len() - 1;
        Self {
            pattern: SymbolicSparseColMat::new_unsorted_checked(size, size, starts, None, rows),
            values,
        }
    }
}

/// L with L Lᵀ = A, in the order of its [`Structure`].
pub(crate) struct SparseFactor {
    pub(super) structure: Arc<Structure>,
    values: Vec<f64>,
}

impl SparseFactor {
    /// Factors `matrix` + diag(`shift`), or gives `None` if rounding has left it indefinite.
    pub fn new(
        structure: &Arc<Structure>,
        matrix: &Lower,
        shift: impl Iterator<Item = f64>,
    ) -> Option<Self> {
        gpcurves_model::context::check();
        let mut shifted = matrix.values.clone();
        for (&diagonal, shift) in matrix.pattern.col_ptr().iter().zip(shift) {
            shifted[diagonal as usize] += shift;
        }
        let supernodes = &structure.supernodes;
        let mut values = vec![0.0; supernodes.len_val()];
        let scratch = supernodal::factorize_supernodal_numeric_llt_scratch::<u32, f64>(
            supernodes,
            Par::Seq,
            Default::default(),
        );
        // The default regularisation is none.
        supernodal::factorize_supernodal_numeric_llt(
            &mut values,
            SparseColMatRef::new(matrix.pattern.as_ref(), &shifted),
            Default::default(),
            supernodes,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .ok()?;
        Some(Self {
            structure: structure.clone(),
            values,
        })
    }

    pub(super) fn lower(&self) -> SupernodalLltRef<'_, u32, f64> {
        SupernodalLltRef::new(&self.structure.supernodes, &self.values)
    }

    /// ln det A.
    pub fn ln_det(&self) -> f64 {
        let of_supernode = |s: usize| {
            let block = self.lower().supernode(s).val();
            (0..block.ncols()).map(|j| block[(j, j)].ln()).sum::<f64>()
        };
        let count = self.structure.supernodes.n_supernodes();
        2.0 * (0..count).map(of_supernode).sum::<f64>()
    }

    fn scratch(&self, columns: usize) -> MemBuffer {
        let supernodes = &self.structure.supernodes;
        MemBuffer::new(supernodes.solve_in_place_scratch::<f64>(columns, Par::Seq))
    }

    /// Replaces x by A⁻¹ x.
    pub fn solve(&self, x: MatMut<'_, f64>) {
        gpcurves_model::context::check();
        let mut buffer = self.scratch(x.ncols());
        self.lower()
            .solve_in_place_with_conj(Conj::No, x, Par::Seq, MemStack::new(&mut buffer));
    }

    /// Replaces x by L⁻ᵀ x, which turns white noise into noise of covariance A⁻¹.
    pub fn colour(&self, x: MatMut<'_, f64>) {
        let mut buffer = self.scratch(x.ncols());
        self.lower()
            .l_transpose_solve_with_conj(Conj::No, x, Par::Seq, MemStack::new(&mut buffer));
    }
}
