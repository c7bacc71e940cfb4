//! Randomly shifted lattices: points that are each uniform, and together far more even than chance.

use rand::Rng;

/// The number of coordinates that come from the lattice. Later ones are independent.
const DIMENSIONS: usize = 9;
/// The number of generators tried for each coordinate.
const CANDIDATES: u64 = 48;

/// A rank-1 lattice whose size is a power of two.
#[derive(Clone, Debug)]
pub(super) struct Lattice {
    steps: [u64; DIMENSIONS],
}

impl Lattice {
    /// Chooses the generators one by one, each to minimise the worst-case error on smooth functions.
    pub fn new(size: usize) -> Self {
        let mask = size as u64 - 1;
        let bernoulli = |k: usize| {
            let x = k as f64 / size as f64;
            1.0 + 3.0 * (x * x - x + 1.0 / 6.0)
        };
        let factors: Vec<f64> = (0..size).map(bernoulli).collect();
        let factor =
            |point: usize, generator: u64| factors[((point as u64 * generator) & mask) as usize];
        let mut products = factors[..size / 2].to_vec();
        let mut steps = [1; DIMENSIONS];
        for (dimension, step) in (0..).zip(&mut steps).skip(1) {
            let scored = |trial: u64| {
                let spread = (dimension * CANDIDATES + trial).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                let generator = (spread >> (64 - size.ilog2())) | 1;
                let terms = products
                    .iter()
                    .enumerate()
                    .map(|(k, p)| p * factor(k, generator));
                (generator, terms.sum::<f64>())
            };
            let best = (0..CANDIDATES)
                .map(scored)
                .min_by(|a, b| a.1.total_cmp(&b.1));
            *step = best.map_or(1, |best| best.0);
            for (point, product) in products.iter_mut().enumerate() {
                *product *= factor(point, *step);
            }
        }
        Self {
            steps: steps.map(|generator| generator << (64 - size.ilog2())),
        }
    }

    /// The first point of a copy under a fresh random shift.
    pub fn shifted<'a>(&'a self, rng: &'a mut dyn Rng) -> Point<'a> {
        Point {
            coordinates: std::array::from_fn(|_| rng.next_u64()),
            steps: &self.steps,
            used: 0,
            rng,
        }
    }
}

/// A cursor over the points of a shifted lattice.
pub(super) struct Point<'a> {
    coordinates: [u64; DIMENSIONS],
    steps: &'a [u64; DIMENSIONS],
    used: usize,
    rng: &'a mut dyn Rng,
}

impl Point<'_> {
    /// The point's next coordinate. Folding it like a tent makes every integrand periodic.
    #[inline(always)]
    pub fn coordinate(&mut self) -> u64 {
        self.used += 1;
        match self.coordinates.get(self.used - 1) {
            Some(&x) => (x << 1) ^ ((x as i64 >> 63) as u64),
            None => self.rng.next_u64(),
        }
    }

    /// Moves to the next point.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.used = 0;
        for (coordinate, step) in self.coordinates.iter_mut().zip(self.steps) {
            *coordinate = coordinate.wrapping_add(*step);
        }
    }
}
