//! A factor laid out for many solves with blocks of vectors.

use super::SparseFactor;

/// A = U D Uᵀ, where U has a unit diagonal, in compressed columns without the zeros that pad
/// supernodes. Its rows are numbered as the caller's vectors are, so a solve permutes nothing.
pub(crate) struct Triangle {
    /// In the order of elimination: each column's own row, and 1/D there.
    pivots: Vec<(u32, f64)>,
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl SparseFactor {
    /// The factor on some whole components. `row` gives the caller's row of each of their nodes.
    pub fn triangle(&self, row: &dyn Fn(u32) -> Option<u32>) -> Triangle {
        let renamed = Vec::from_iter(self.structure.order.iter().map(|&node| row(node)));
        let entries = self.structure.nonzeros as usize;
        let mut triangle = Triangle {
            pivots: Vec::new(),
            starts: vec![0],
            rows: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        };
        for s in 0..self.structure.supernodes.n_supernodes() {
            let supernode = self.lower().supernode(s);
            let (block, first) = (supernode.val(), supernode.start());
            for (j, column) in block.col_iter().enumerate() {
                let Some(own) = renamed[first + j] else {
                    continue;
                };
                let below = supernode.pattern().iter().map(|&i| i as usize);
                let places = (first + j + 1..first + block.ncols()).chain(below);
                let scale = column[j].recip();
                for (place, &value) in places.zip(column.get(j + 1..).iter()) {
                    if let (Some(row), true) = (renamed[place], value != 0.0) {
                        triangle.rows.push(row);
                        triangle.values.push(value * scale);
                    }
                }
                triangle.pivots.push((own, scale * scale));
                triangle.starts.push(triangle.rows.len());
            }
        }
        triangle
    }
}

impl Triangle {
    /// Replaces x by A⁻¹ x. `finish` gets each row's number and values while they are at hand.
    pub fn solve<const W: usize>(&self, x: &mut [[f64; W]], finish: impl FnMut(usize, &[f64; W])) {
        gpcurves_model::context::check();
        pulp::Arch::new().dispatch(Solve(self, x, finish));
    }

    #[inline(always)]
    fn column(&self, j: usize) -> impl Iterator<Item = (&u32, &f64)> {
        let range = self.starts[j]..self.starts[j + 1];
        self.rows[range.clone()].iter().zip(&self.values[range])
    }
}

struct Solve<'a, const W: usize, F>(&'a Triangle, &'a mut [[f64; W]], F);

impl<const W: usize, F: FnMut(usize, &[f64; W])> pulp::WithSimd for Solve<'_, W, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self(triangle, x, mut finish) = self;
        for (j, &(own, _)) in triangle.pivots.iter().enumerate() {
            let known = x[own as usize];
            for (&row, &value) in triangle.column(j) {
                subtract(&mut x[row as usize], value, &known);
            }
        }
        for (j, &(own, inverse)) in triangle.pivots.iter().enumerate().rev() {
            let mut sum = [0.0; W];
            subtract(&mut sum, -inverse, &x[own as usize]);
            for (&row, &value) in triangle.column(j) {
                subtract(&mut sum, value, &x[row as usize]);
            }
            x[own as usize] = sum;
            finish(own as usize, &sum);
        }
    }
}

#[inline(always)]
fn subtract<const W: usize>(from: &mut [f64; W], factor: f64, x: &[f64; W]) {
    for (from, x) in from.iter_mut().zip(x) {
        *from -= factor * x;
    }
}
