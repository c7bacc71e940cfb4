//! The numeric factor, its determinant and its solves.

use super::numeric::{Lower, factorise};
use super::structure::Structure;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::supernodal::SupernodalLltRef;
use faer::{Conj, MatMut, Par};
use std::sync::Arc;

/// L with L Lᵀ = A, in the order of its [`Structure`].
pub(crate) struct SparseFactor {
    pub(super) structure: Arc<Structure>,
    values: Vec<f64>,
}

impl SparseFactor {
    /// Factors `matrix` + diag(`shift`), or gives `None` if rounding has left it indefinite.
    /// It does not depend on whether rayon's threads share the work.
    pub fn new(
        structure: &Arc<Structure>,
        matrix: &Lower,
        shift: &(dyn Fn(usize) -> f64 + Sync),
        threaded: bool,
    ) -> Option<Self> {
        Some(Self {
            structure: structure.clone(),
            values: factorise(structure, matrix, shift, threaded)?,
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
