//! Rational approximation on an interval, with a checked error.
//!
//! Poles come from the AAA algorithm (Nakatsukasa, Sète & Trefethen 2018). The coefficients
//! are then refitted by least squares, and the result is checked on a finer grid.

use super::Interval;
use faer::linalg::solvers::SolveLstsq;
use faer::{Col, Mat, c64};

/// The largest error accepted when no degree reaches the goal.
pub(super) const ACCEPTABLE: f64 = 1e-9;
const MAX_DEGREE: usize = 36;

/// constant + outputᵀ (λ − A)⁻¹ input, where the entries of (λ − A)⁻¹ input are orthonormal
/// functions on the interval. Partial fractions would cancel, and their square would lose 6 digits.
#[derive(Clone, Debug)]
pub(super) struct Rational {
    pub constant: f64,
    /// Lower triangular, but for a 2 × 2 block at each pair of complex poles.
    pub a: Mat<f64>,
    pub input: Col<f64>,
    pub output: Col<f64>,
    /// The other index of each 2 × 2 block, or the index itself at a real pole.
    pub partners: Vec<usize>,
}

impl Rational {
    /// Fits a function whose greatest value is about 1, to within `goal` if it can. A failure
    /// gives the best error reached.
    pub fn fit(function: &dyn Fn(f64) -> f64, interval: Interval, goal: f64) -> Result<Self, f64> {
        let sample = |count| -> Vec<(f64, f64)> {
            let grid = grid(function, interval, count);
            grid.into_iter().map(|x| (x, function(x))).collect()
        };
        let (samples, check) = (sample(250), sample(2003));
        let mut aaa = Barycentric::new(&samples);
        let mut best: Option<(f64, Self)> = None;
        for _ in 0..=MAX_DEGREE {
            let Some(residual) = aaa.grow() else { break };
            if residual > 100.0 * ACCEPTABLE {
                continue;
            }
            let fit = Self::with_poles(&aaa.poles(interval), &samples);
            let misses = check.iter().map(|&(x, y)| (fit.at(x) - y).abs());
            let error = misses.max_by(f64::total_cmp).unwrap_or(f64::INFINITY);
            // More poles must earn their place.
            if error < best.as_ref().map_or(f64::INFINITY, |best| 0.7 * best.0) {
                best = Some((error, fit));
            }
            if error <= goal || residual <= 0.01 * goal {
                break;
            }
        }
        match best {
            Some((error, fit)) if error <= ACCEPTABLE => Ok(fit),
            Some((error, _)) => Err(error),
            None => Err(aaa.misses.iter().copied().fold(0.0, f64::max)),
        }
    }

    fn at(&self, x: f64) -> f64 {
        self.constant + self.output.transpose() * self.basis(x)
    }

    /// (x − A)⁻¹ input, by forward substitution.
    fn basis(&self, x: f64) -> Col<f64> {
        let (a, mut basis) = (&self.a, Col::<f64>::zeros(self.partners.len()));
        for (i, &j) in self.partners.iter().enumerate().filter(|&(i, &j)| i <= j) {
            let [u, v] = [i, j].map(|row| self.input[row] + a.get(row, ..i) * basis.get(..i));
            let (p, q) = (x - a[(i, i)], x - a[(j, j)]);
            if i == j {
                basis[i] = u / p;
            } else {
                let determinant = p * q - a[(i, j)] * a[(j, i)];
                basis[i] = (q * u + a[(i, j)] * v) / determinant;
                basis[j] = (p * v + a[(j, i)] * u) / determinant;
            }
        }
        basis
    }

    /// The basis functions at the samples, one to a column, and then a column of ones.
    fn design(&self, samples: &[(f64, f64)]) -> Mat<f64> {
        let mut design = Mat::ones(samples.len(), self.partners.len() + 1);
        for (row, &(x, _)) in samples.iter().enumerate() {
            design
                .get_mut(row, ..self.partners.len())
                .copy_from(self.basis(x).transpose());
        }
        design
    }

    fn with_poles(poles: &[c64], samples: &[(f64, f64)]) -> Self {
        let degree = poles.len() + poles.iter().filter(|pole| pole.im != 0.0).count();
        let mut fit = Self {
            constant: 0.0,
            a: Mat::zeros(degree, degree),
            input: Col::zeros(degree),
            output: Col::zeros(degree),
            partners: Vec::new(),
        };
        for pole in poles {
            let i = fit.partners.len();
            (fit.a[(i, i)], fit.input[i]) = (pole.re, 1.0);
            if pole.im == 0.0 {
                fit.partners.push(i);
            } else {
                (fit.a[(i, i + 1)], fit.a[(i + 1, i)]) = (-pole.im, pole.im);
                fit.a[(i + 1, i + 1)] = pole.re;
                fit.partners.extend([i + 1, i]);
            }
        }
        // A triangular change of basis keeps the poles, whatever its rounding.
        let factors = fit.design(samples).get(.., ..degree).qr();
        let lower = factors.thin_R().transpose();
        fit.a = &fit.a * lower;
        lower.solve_lower_triangular_in_place(&mut fit.a);
        lower.solve_lower_triangular_in_place(&mut fit.input);
        let values = Col::from_fn(samples.len(), |row| samples[row].1);
        let solution = fit.design(samples).qr().solve_lstsq(&values);
        (fit.output, fit.constant) = (solution.get(..degree).to_owned(), solution[degree]);
        fit
    }
}

/// Points that are evenly spaced over the function's own scale, and geometric beyond it.
fn grid(function: &dyn Fn(f64) -> f64, interval: Interval, count: usize) -> Vec<f64> {
    let width = interval.high - interval.low;
    let mut scale = width;
    while (function(interval.low + scale) - function(interval.low)).abs() > 0.01
        && scale > 1e-14 * width
    {
        scale *= 0.5;
    }
    let span = (width / scale).ln_1p();
    let point = |k: usize| {
        let chebyshev = 0.5 - 0.5 * (std::f64::consts::PI * k as f64 / (count - 1) as f64).cos();
        (interval.low + scale * (span * chebyshev).exp_m1()).min(interval.high)
    };
    let mut points: Vec<f64> = (0..count).map(point).collect();
    points.dedup();
    points
}

/// The AAA iteration: Σ w_j f_j/(x − z_j) over Σ w_j/(x − z_j), with greedy support points z_j.
struct Barycentric<'a> {
    samples: &'a [(f64, f64)],
    support: Vec<(f64, f64)>,
    /// The samples that are not support points, and the present error at each.
    rest: Vec<usize>,
    misses: Vec<f64>,
    weights: Vec<f64>,
}

impl<'a> Barycentric<'a> {
    fn new(samples: &'a [(f64, f64)]) -> Self {
        Self {
            samples,
            support: Vec::new(),
            rest: (0..samples.len()).collect(),
            misses: samples.iter().map(|sample| sample.1).collect(),
            weights: Vec::new(),
        }
    }

    /// Adds the worst sample to the support, and returns the new worst error.
    fn grow(&mut self) -> Option<f64> {
        let worst =
            (0..self.rest.len()).max_by(|&a, &b| self.misses[a].total_cmp(&self.misses[b]))?;
        self.support.push(self.samples[self.rest.remove(worst)]);
        let count = self.support.len();
        let mut loewner = Mat::from_fn(self.rest.len(), count, |row, column| {
            let ((x, y), (z, f)) = (self.samples[self.rest[row]], self.support[column]);
            (y - f) / (x - z)
        });
        // Support points span many decades, and so would the columns.
        let norms: Vec<f64> = loewner
            .col_iter()
            .map(|c| c.norm_l2().max(1e-100))
            .collect();
        for (column, norm) in loewner.col_iter_mut().zip(&norms) {
            column.iter_mut().for_each(|entry| *entry /= norm);
        }
        let svd = loewner.thin_svd().ok()?;
        let last = svd.V().col_iter().last()?;
        self.weights = last.iter().zip(&norms).map(|(w, norm)| w / norm).collect();
        let miss = |&k: &usize| (self.at(self.samples[k].0) - self.samples[k].1).abs();
        self.misses = self.rest.iter().map(miss).collect();
        self.misses.iter().copied().max_by(f64::total_cmp)
    }

    fn at(&self, x: f64) -> f64 {
        let (mut numerator, mut denominator) = (0.0, 0.0);
        for (&(z, f), w) in self.support.iter().zip(&self.weights) {
            numerator += w * f / (x - z);
            denominator += w / (x - z);
        }
        numerator / denominator
    }

    /// The zeros of the denominator that lie off the interval, one of each conjugate pair.
    ///
    /// Aberth's simultaneous iteration finds each to its own relative precision, where an
    /// eigenvalue solver would lose the small ones beside the large.
    fn poles(&self, interval: Interval) -> Vec<c64> {
        let mut nodes: Vec<f64> = self.support.iter().map(|s| s.0 - interval.low).collect();
        nodes.sort_by(f64::total_cmp);
        let start =
            |(k, node): (usize, &f64)| interval.low + c64::from_polar(*node, 1.0 + 2.4 * k as f64);
        let mut roots: Vec<c64> = nodes[1..].iter().enumerate().map(start).collect();
        for _ in 0..300 {
            for k in 0..roots.len() {
                let (mut value, mut slope, mut pull) = (c64::ZERO, c64::ZERO, c64::ZERO);
                for (&(z, _), w) in self.support.iter().zip(&self.weights) {
                    let inverse = (roots[k] - z).inv();
                    value += w * inverse;
                    slope -= w * inverse * inverse;
                    pull += inverse;
                }
                let others = (0..roots.len()).filter(|&j| j != k);
                pull -= others.map(|j| (roots[k] - roots[j]).inv()).sum::<c64>();
                let step = value / (slope + value * pull);
                if step.is_finite() {
                    roots[k] -= step;
                }
            }
        }
        let keep = |root: c64| {
            if root.im.abs() > 1e-4 * (root - interval.low).norm() {
                (root.im > 0.0).then_some(root)
            } else {
                let inside = (interval.low..=interval.high).contains(&root.re);
                (!inside).then_some(c64::new(root.re, 0.0))
            }
        };
        roots.into_iter().filter_map(keep).collect()
    }
}
