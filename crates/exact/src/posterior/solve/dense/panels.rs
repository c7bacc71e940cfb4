//! L⁻¹ x for every node's vector x, in one pass that also builds the factor.
//!
//! A simulation solves many thousands of matrices of a few hundred rows. At that size a general
//! library spends half of its time in packing, clearing and recursing. Here the rows of K, of C_eo and
//! of the identity all take the same step, x ← x L⁻ᵀ, a *panel* of rows at a time: one row in each
//! vector lane, four columns in registers. Rows of K come out as the rows of L. Leading zeros are
//! skipped, which serves kernels of short range.

use faer::Mat;
use pulp::{Simd, bytemuck};

/// The columns that are solved together.
const BLOCK: usize = 4;

/// Calls `take` with each node i and with L⁻¹ e_i if it is `observed`, or L⁻¹ C_oi if it is `empty`.
/// Here L Lᵀ = K = C_oo + diag(`noises`). It returns `None` if K is singular to rounding.
pub(super) fn whiten_all(
    prior: &Mat<f64>,
    (observed, noises): (&[usize], &[f64]),
    empty: &[usize],
    take: &mut dyn FnMut(Whitened<'_>),
) -> Option<()> {
    pulp::Arch::new().dispatch(Pass {
        prior,
        observed,
        noises,
        empty,
        take,
    })
}

/// One node's vector, in its lane of a panel.
pub(super) struct Whitened<'a> {
    /// Whether the node is observed, and its place among the observed or the empty nodes.
    pub is_observed: bool,
    pub place: usize,
    pub squared_norm: f64,
    /// The entries before this one are 0.
    first: usize,
    lane: &'a [f64],
    stride: usize,
}

impl Whitened<'_> {
    /// Writes the vector over zeros.
    pub fn copy_to(&self, column: &mut [f64]) {
        let entries = self.lane.iter().step_by(self.stride);
        for (to, from) in column.iter_mut().skip(self.first).zip(entries) {
            *to = *from;
        }
    }
}

/// The rows of L so far, in blocks of [`BLOCK`] that are stored column by column. Entries are
/// negated, and those on the diagonal inverted.
struct Lower {
    columns: Vec<[f64; BLOCK]>,
    /// For each block, its first column that is not 0 and the place of that column.
    blocks: Vec<(usize, usize)>,
}

impl Lower {
    /// The columns of `block` from `first` on, or from its own first, and where they start.
    #[inline(always)]
    fn block(&self, block: usize, first: usize) -> (usize, &[[f64; BLOCK]]) {
        let (own, place) = self.blocks[block];
        let first = first.max(own);
        let end = self.columns.len().min(place + BLOCK * (block + 1) - own);
        (first, &self.columns[place + first - own..end])
    }

    /// Appends the Cholesky factor of the `square` on the diagonal, given by its columns.
    #[inline(always)]
    fn push_diagonal(&mut self, mut square: [[f64; BLOCK]; BLOCK]) -> Option<()> {
        for c in 0..BLOCK {
            let pivot = Some(square[c][c]).filter(|&pivot| pivot > 0.0)?;
            let (inverse, column) = (pivot.recip(), square[c]);
            for later in c + 1..BLOCK {
                let share = column[later] * inverse;
                square[later] = std::array::from_fn(|r| square[later][r] - share * column[r]);
            }
            let scale = inverse.sqrt();
            let entry = |r: usize| if r == c { scale } else { -scale * column[r] };
            self.columns.push(std::array::from_fn(entry));
        }
        Some(())
    }
}

struct Pass<'a> {
    prior: &'a Mat<f64>,
    observed: &'a [usize],
    noises: &'a [f64],
    empty: &'a [usize],
    take: &'a mut dyn FnMut(Whitened<'_>),
}

impl pulp::WithSimd for Pass<'_> {
    type Output = Option<()>;

    /// Three vectors by four columns fill the registers of AVX2. A panel must hold whole blocks.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<()> {
        match S::F64_LANES % BLOCK {
            0 => self.run::<S, 3>(simd),
            _ => self.run::<S, BLOCK>(simd),
        }
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(mut self, simd: S) -> Option<()> {
        let (height, observed) = (V * S::F64_LANES, self.observed.len());
        // K is padded with rows of the identity, up to whole blocks.
        let size = observed.next_multiple_of(BLOCK);
        let mut panel = vec![[simd.splat_f64s(0.0); V]; size];
        let mut lower = Lower {
            columns: Vec::with_capacity(size * (size / BLOCK + 1) / 2),
            blocks: Vec::with_capacity(size / BLOCK),
        };
        for top in (0..size + self.empty.len()).step_by(height) {
            let panel = &mut panel[..size.min(top + height)];
            let first = self.gather(top, height, entries_mut::<S, V>(panel));
            for block in first / BLOCK..panel.len() / BLOCK {
                let start = BLOCK * block;
                let own_lanes = start.checked_sub(top).map(|lane| lane..lane + BLOCK);
                if let Some(lanes) = &own_lanes {
                    lower.blocks.push((first, lower.columns.len()));
                    let solved = entries_mut::<S, V>(&mut panel[first..start]).chunks_exact(height);
                    lower.columns.extend(solved.map(|column| {
                        let own = &column[lanes.clone()];
                        std::array::from_fn(|r| -own[r])
                    }));
                }
                let tile = eliminate(simd, panel, &lower, block, first);
                if let Some(lanes) = own_lanes {
                    let mut square = tile;
                    let square = entries_mut::<S, V>(&mut square);
                    let entry = |c: usize, r: usize| square[c * height + lanes.start + r];
                    lower.push_diagonal(std::array::from_fn(|c| {
                        std::array::from_fn(|r| entry(c, r))
                    }))?;
                }
                divide(simd, tile, panel, &lower, block);
            }
            if top + height > size {
                let lanes = size.saturating_sub(top)..height.min(size + self.empty.len() - top);
                let places = lanes.map(|lane| (lane, top + lane - size));
                self.hand_over(simd, panel, first, false, places);
            }
        }
        for top in (0..observed).step_by(height) {
            let lanes = 0..height.min(observed - top);
            let entries = entries_mut::<S, V>(&mut panel[top..]);
            entries.fill(0.0);
            (lanes.clone()).for_each(|lane| entries[lane * height + lane] = 1.0);
            for block in top / BLOCK..size / BLOCK {
                let tile = eliminate(simd, &panel, &lower, block, top);
                divide(simd, tile, &mut panel, &lower, block);
            }
            let places = lanes.map(|lane| (lane, top + lane));
            self.hand_over(simd, &mut panel, top, true, places);
        }
        Some(())
    }

    /// Fills a panel with the rows of K and then of C_eo, from row `top` on. It returns the first
    /// column of the first block that is not 0.
    #[inline(always)]
    fn gather(&self, top: usize, height: usize, panel: &mut [f64]) -> usize {
        let size = self.observed.len().next_multiple_of(BLOCK);
        let padding = panel.len().min(self.observed.len() * height);
        panel[padding..].fill(0.0);
        for (lane, row) in (top..top + height).enumerate() {
            let node = match row.checked_sub(size) {
                None => self.observed.get(row),
                Some(place) => self.empty.get(place),
            };
            let columns = panel.chunks_exact_mut(height).zip(self.observed);
            match node.map(|&node| self.prior.col_as_slice(node)) {
                Some(from) => columns.for_each(|(column, &node)| column[lane] = from[node]),
                None => columns.for_each(|(column, _)| column[lane] = 0.0),
            }
            if row < size {
                panel[row * height + lane] += self.noises.get(row).unwrap_or(&1.0);
            }
        }
        let first = panel.iter().position(|&entry| entry != 0.0);
        first.unwrap_or(panel.len()) / (BLOCK * height) * BLOCK
    }

    /// Passes on the vectors of a solved panel. `places` pairs each lane with its node's place.
    #[inline(always)]
    fn hand_over<S: Simd, const V: usize>(
        &mut self,
        simd: S,
        panel: &mut [[S::f64s; V]],
        first: usize,
        is_observed: bool,
        places: impl Iterator<Item = (usize, usize)>,
    ) {
        let mut norms = [[simd.splat_f64s(0.0); V]];
        for column in &panel[first..] {
            for (norm, &x) in norms[0].iter_mut().zip(column) {
                *norm = simd.mul_add_e_f64s(x, x, *norm);
            }
        }
        let norms = entries_mut::<S, V>(&mut norms);
        let entries = entries_mut::<S, V>(&mut panel[first..]);
        for (lane, place) in places {
            (self.take)(Whitened {
                is_observed,
                place,
                squared_norm: norms[lane],
                first,
                lane: entries.get(lane..).unwrap_or_default(),
                stride: norms.len(),
            });
        }
    }
}

/// The numbers of a panel, column by column.
#[inline(always)]
fn entries_mut<S: Simd, const V: usize>(panel: &mut [[S::f64s; V]]) -> &mut [f64] {
    bytemuck::cast_slice_mut(panel.as_flattened_mut())
}

/// The panel's columns of `block`, less what its solved columns from `first` on explain.
#[inline(always)]
fn eliminate<S: Simd, const V: usize>(
    simd: S,
    panel: &[[S::f64s; V]],
    lower: &Lower,
    block: usize,
    first: usize,
) -> [[S::f64s; V]; BLOCK] {
    let (first, factors) = lower.block(block, first);
    let mut tile = panel.as_chunks::<BLOCK>().0[block];
    for (solved, factors) in panel[first..BLOCK * block].iter().zip(factors) {
        for c in 0..BLOCK {
            let factor = simd.splat_f64s(factors[c]);
            for v in 0..V {
                tile[c][v] = simd.mul_add_e_f64s(solved[v], factor, tile[c][v]);
            }
        }
    }
    tile
}

/// Solves `tile` against the square of `block` on the diagonal, and stores it in the panel.
#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "`v` indexes several rows of the tile"
)]
fn divide<S: Simd, const V: usize>(
    simd: S,
    mut tile: [[S::f64s; V]; BLOCK],
    panel: &mut [[S::f64s; V]],
    lower: &Lower,
    block: usize,
) {
    let square = &lower.block(block, BLOCK * block).1[..BLOCK];
    for c in 0..BLOCK {
        for v in 0..V {
            tile[c][v] = simd.mul_f64s(tile[c][v], simd.splat_f64s(square[c][c]));
            for later in c + 1..BLOCK {
                let factor = simd.splat_f64s(square[c][later]);
                tile[later][v] = simd.mul_add_e_f64s(tile[c][v], factor, tile[later][v]);
            }
        }
    }
    panel.as_chunks_mut::<BLOCK>().0[block] = tile;
}
