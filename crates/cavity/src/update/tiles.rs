//! Gaussian elimination on a symmetric matrix, stored as a lower triangle of 2 × 2 tiles.
//!
//! Pivots are the diagonal tiles, in a fixed order, so the lanes never branch.

use super::lanes::{Alu, Lanes};
use pulp::Simd;

/// Entries (0, 0), (0, 1), (1, 0), (1, 1). Elimination never reads (0, 1) of a diagonal tile.
pub(super) type Tile = [Lanes; 4];

pub(super) const ZERO: Tile = [Lanes::ZERO; 4];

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

/// The symmetric tile with the lower triangle (a, b, c).
#[inline(always)]
pub(super) fn symmetric(a: Lanes, b: Lanes, c: Lanes) -> Tile {
    [a, b, b, c]
}

#[inline(always)]
fn transpose([a, b, c, d]: Tile) -> Tile {
    [a, c, b, d]
}

impl<S: Simd> Alu<S> {
    #[inline(always)]
    pub(super) fn inverse(self, &[a, _, b, c]: &Tile) -> Tile {
        let scale = self.div(Lanes::ONE, self.mul_sub(b, b, self.mul(a, c)));
        symmetric(
            self.mul(c, scale),
            self.mul(self.neg(b), scale),
            self.mul(a, scale),
        )
    }

    /// The inverse of a border's tile after 1/w is taken from its corner. It is finite at w = 0.
    #[inline(always)]
    pub(super) fn inverse_with_data(self, &[a, _, b, c]: &Tile, w: Lanes) -> Tile {
        let determinant = self.mul_sub(b, b, self.mul(a, c));
        let scale = self.div(Lanes::ONE, self.mul_sub(w, determinant, c));
        let weighted = self.mul(w, scale);
        let last = self.mul(self.mul_sub(w, a, Lanes::ONE), scale);
        symmetric(self.mul(self.neg(c), weighted), self.mul(b, weighted), last)
    }

    /// Replaces the rows above `pivot` by their Schur complement, and the pivot's own row by its
    /// multipliers and `inverse`.
    #[inline(always)]
    pub(super) fn eliminate(self, block: &mut [Tile], pivot: usize, inverse: Tile) {
        let (above, own) = block[..triangle(pivot + 1)].split_at_mut(triangle(pivot));
        own[pivot] = inverse;
        // The next pivot's row comes first, so that its division overlaps with the others.
        for row in (0..pivot).rev() {
            let multiplier = self.product(inverse, own[row]);
            self.update_row(&mut above[triangle(row)..], multiplier, &own[..=row]);
            own[row] = multiplier;
        }
    }

    /// Eliminates the pivot [[Q, P], [P, 0]] of tile rows `first` and the next.
    ///
    /// Its inverse is [[0, P⁻¹], [P⁻¹, −P⁻¹ Q P⁻¹]], so only P is ever inverted. Splitting it into
    /// two 2 × 2 pivots would divide by single entries of P, and lose several digits.
    #[inline(always)]
    pub(super) fn eliminate_double(self, block: &mut [Tile], first: usize) {
        let (above, own) = block[..triangle(first + 2)].split_at_mut(triangle(first));
        let (upper, lower) = own.split_at_mut(first + 1);
        let (x, [a, _, b, c]) = (self.inverse(&lower[first]), upper[first]);
        let y = self.less_product(ZERO, x, self.product(symmetric(a, b, c), x));
        for row in (0..first).rev() {
            let of_upper = self.product(x, lower[row]);
            let of_lower = self.less_product(upper[row], symmetric(a, b, c), of_upper);
            let of_lower = self.product(x, of_lower);
            self.update_row(&mut above[triangle(row)..], of_upper, &upper[..=row]);
            self.update_row(&mut above[triangle(row)..], of_lower, &lower[..=row]);
            (upper[row], lower[row]) = (of_upper, of_lower);
        }
        (upper[first], lower[first], lower[first + 1]) = (ZERO, x, y);
    }

    /// Extends the inverse of the rows above `pivot` by that row, from its eliminated form.
    /// For the second row of a double pivot, `reach` is `pivot` − 1; otherwise it is `pivot`.
    #[inline(always)]
    pub(super) fn extend_inverse(
        self,
        block: &[Tile],
        inverse: &mut [Tile],
        pivot: usize,
        reach: usize,
    ) {
        let own = &block[triangle(pivot)..triangle(pivot + 1)];
        let (above, out) = inverse[..triangle(pivot + 1)].split_at_mut(triangle(pivot));
        let mut diagonal = own[pivot];
        for column in 0..pivot {
            let mut sum = if column < reach { ZERO } else { own[column] };
            for (&multiplier, &tile) in own[..column].iter().zip(&above[triangle(column)..]) {
                sum = self.less_product(sum, multiplier, transpose(tile));
            }
            for row in column..reach {
                sum = self.less_product(sum, own[row], above[triangle(row) + column]);
            }
            out[column] = sum;
            if column < reach {
                diagonal = self.less_product(diagonal, sum, transpose(own[column]));
            }
        }
        out[pivot] = symmetric(diagonal[0], diagonal[2], diagonal[3]);
    }

    /// Takes multiplierᵀ × each tile of `pivot_row` from a row, which ends on its diagonal.
    #[inline(always)]
    fn update_row(self, row: &mut [Tile], multiplier: Tile, pivot_row: &[Tile]) {
        for (tile, &other) in row.iter_mut().zip(pivot_row) {
            *tile = self.less_product(*tile, transpose(multiplier), other);
        }
    }

    #[inline(always)]
    fn product(self, a: Tile, b: Tile) -> Tile {
        [
            self.mul_add(a[1], b[2], self.mul(a[0], b[0])),
            self.mul_add(a[1], b[3], self.mul(a[0], b[1])),
            self.mul_add(a[3], b[2], self.mul(a[2], b[0])),
            self.mul_add(a[3], b[3], self.mul(a[2], b[1])),
        ]
    }

    /// c − a b.
    #[inline(always)]
    fn less_product(self, c: Tile, a: Tile, b: Tile) -> Tile {
        [
            self.mul_sub(a[1], b[2], self.mul_sub(a[0], b[0], c[0])),
            self.mul_sub(a[1], b[3], self.mul_sub(a[0], b[1], c[1])),
            self.mul_sub(a[3], b[2], self.mul_sub(a[2], b[0], c[2])),
            self.mul_sub(a[3], b[3], self.mul_sub(a[2], b[1], c[3])),
        ]
    }
}
