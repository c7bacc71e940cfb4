//! Gaussian elimination on a symmetric matrix, stored as a lower triangle of 2 × 2 tiles.
//!
//! Pivots are the diagonal tiles, in a fixed order, so the lanes never branch.

use super::lanes::{Alu, Lanes};
use pulp::Simd;

/// Entries (0, 0), (0, 1), (1, 0), (1, 1). A diagonal tile does not use (0, 1).
pub(super) type Tile = [Lanes; 4];

/// The number of tiles above row `row`.
#[inline(always)]
pub(super) const fn triangle(row: usize) -> usize {
    row * (row + 1) / 2
}

/// Where entry (i, j) lies among the entries of all tiles.
#[inline(always)]
pub(super) fn position(i: usize, j: usize) -> usize {
    let (i, j) = (i.max(j), i.min(j));
    4 * (triangle(i / 2) + j / 2) + 2 * (i % 2) + j % 2
}

/// The entries (0, 0), (1, 0) and (1, 1) of a pivot's inverse.
pub(super) type Inverse = [Lanes; 3];

impl<S: Simd> Alu<S> {
    #[inline(always)]
    pub(super) fn inverse(self, &[a, _, b, c]: &Tile) -> Inverse {
        let scale = self.div(Lanes::ONE, self.mul_sub(b, b, self.mul(a, c)));
        [
            self.mul(c, scale),
            self.mul(self.neg(b), scale),
            self.mul(a, scale),
        ]
    }

    /// The inverse of a border's tile after 1/w is taken from its corner. It is finite at w = 0.
    #[inline(always)]
    pub(super) fn inverse_with_data(self, &[a, _, b, c]: &Tile, w: Lanes) -> Inverse {
        let determinant = self.mul_sub(b, b, self.mul(a, c));
        let scale = self.div(Lanes::ONE, self.mul_sub(w, determinant, c));
        let weighted = self.mul(w, scale);
        let last = self.mul(self.mul_sub(w, a, Lanes::ONE), scale);
        [self.mul(self.neg(c), weighted), self.mul(b, weighted), last]
    }

    /// Replaces the rows above `pivot` by their Schur complement.
    #[inline(always)]
    pub(super) fn eliminate(
        self,
        block: &mut [Tile],
        pivot: usize,
        inverse: Inverse,
        columns: &mut [Tile],
    ) {
        let (above, rest) = block.split_at_mut(triangle(pivot));
        let columns = &mut columns[..pivot];
        for (column, tile) in columns.iter_mut().zip(rest) {
            *column = transpose(*tile);
        }
        // The next pivot's row comes first, so that its division overlaps with the others.
        for row in (0..pivot).rev() {
            let solved = self.solve(&columns[row], inverse);
            let tiles = &mut above[triangle(row)..triangle(row + 1)];
            self.update_row(&mut tiles[..row], solved, columns);
            self.update_diagonal(&mut tiles[row], solved, &columns[row]);
        }
    }

    /// The symmetric sweep operator. Sweeping every pivot turns a matrix into minus its inverse.
    ///
    /// The inverse builds up as a sum of squares. Bordering it row by row needs fewer stores, but
    /// loses digits at low noise.
    #[inline(always)]
    pub(super) fn sweep(
        self,
        block: &mut [Tile],
        pivot: usize,
        inverse: Inverse,
        columns: &mut [Tile],
    ) {
        let rows = columns.len();
        self.eliminate(block, pivot, inverse, columns);
        let own = &mut block[triangle(pivot)..triangle(pivot + 1)];
        for (tile, column) in own[..pivot].iter_mut().zip(&*columns) {
            *tile = transpose(self.solve(column, inverse));
        }
        let [a, b, c] = inverse;
        own[pivot] = [self.neg(a), Lanes::ZERO, self.neg(b), self.neg(c)];
        for row in pivot + 1..rows {
            let tiles = &mut block[triangle(row)..triangle(row + 1)];
            columns[row] = tiles[pivot];
            let solved = self.solve(&tiles[pivot], inverse);
            tiles[pivot] = solved;
            self.update_row(&mut tiles[..pivot], solved, columns);
            self.update_row(&mut tiles[pivot + 1..row], solved, &columns[pivot + 1..]);
            self.update_diagonal(&mut tiles[row], solved, &columns[row]);
        }
    }

    /// Sweeps the first `rows` rows on the pivot [[Q, P], [P, 0]] of tile rows `first` and the next.
    ///
    /// Its inverse is [[0, P⁻¹], [P⁻¹, −P⁻¹ Q P⁻¹]], so only P is ever inverted. Splitting it into
    /// two 2 × 2 pivots would divide by single entries of P, and lose several digits.
    #[inline(always)]
    pub(super) fn sweep_double(
        self,
        block: &mut [Tile],
        first: usize,
        rows: usize,
        columns: &mut [Tile],
    ) {
        let at = |row: usize, column: usize| triangle(row) + column;
        let x = self.inverse(&block[at(first + 1, first)]);
        let [a, _, b, c] = block[at(first, first)];
        let [a, _, b, c] = self.solve(&transpose(self.solve(&[a, b, b, c], x)), x);
        let y = [a, b, c];
        let (left, right) = columns.split_at_mut(rows);
        for row in (0..rows).filter(|row| !(first..first + 2).contains(row)) {
            let pivots = [first, first + 1];
            let places = if row < first {
                pivots.map(|p| at(p, row))
            } else {
                pivots.map(|p| at(row, p))
            };
            let facing = |tile| if row < first { transpose(tile) } else { tile };
            (left[row], right[row]) = (facing(block[places[0]]), facing(block[places[1]]));
            let mut solved = [self.solve(&right[row], x), self.solve(&left[row], x)];
            for (entry, less) in solved[1].iter_mut().zip(self.solve(&right[row], y)) {
                *entry = self.mul_sub(less, Lanes::ONE, *entry);
            }
            let tiles = &mut block[triangle(row)..triangle(row + 1)];
            for (solved, columns) in solved.into_iter().zip([&*left, &*right]) {
                self.update_row(&mut tiles[..row.min(first)], solved, columns);
                if row > first {
                    self.update_row(&mut tiles[first + 2..row], solved, &columns[first + 2..]);
                }
                self.update_diagonal(&mut tiles[row], solved, &columns[row]);
            }
            (block[places[0]], block[places[1]]) = (facing(solved[0]), facing(solved[1]));
        }
        let minus_x = [
            self.neg(x[0]),
            self.neg(x[1]),
            self.neg(x[1]),
            self.neg(x[2]),
        ];
        block[at(first, first)] = [Lanes::ZERO; 4];
        block[at(first + 1, first)] = minus_x;
        block[at(first + 1, first + 1)] = [a, Lanes::ZERO, b, c];
    }

    /// column × inverse.
    #[inline(always)]
    fn solve(self, column: &Tile, [a, b, c]: Inverse) -> Tile {
        [
            self.mul_add(column[0], a, self.mul(column[1], b)),
            self.mul_add(column[0], b, self.mul(column[1], c)),
            self.mul_add(column[2], a, self.mul(column[3], b)),
            self.mul_add(column[2], b, self.mul(column[3], c)),
        ]
    }

    /// tile −= solved × columnᵀ, along a row.
    #[inline(always)]
    fn update_row(self, tiles: &mut [Tile], solved: Tile, columns: &[Tile]) {
        for (tile, column) in tiles.iter_mut().zip(columns) {
            tile[1] = self.less_dot(tile[1], &solved[..2], &column[2..]);
            self.update_diagonal(tile, solved, column);
        }
    }

    #[inline(always)]
    fn update_diagonal(self, tile: &mut Tile, solved: Tile, column: &Tile) {
        tile[0] = self.less_dot(tile[0], &solved[..2], &column[..2]);
        tile[2] = self.less_dot(tile[2], &solved[2..], &column[..2]);
        tile[3] = self.less_dot(tile[3], &solved[2..], &column[2..]);
    }

    #[inline(always)]
    fn less_dot(self, value: Lanes, left: &[Lanes], right: &[Lanes]) -> Lanes {
        self.mul_sub(left[1], right[1], self.mul_sub(left[0], right[0], value))
    }
}

#[inline(always)]
fn transpose([a, b, c, d]: Tile) -> Tile {
    [a, c, b, d]
}
