//! Kernels of one's own. A polynomial, a table and a function all become a Chebyshev series.

use super::chebyshev::{evaluate, extreme, grid, interpolate, square};
use super::sign::check_sign;
use super::spec::ShapeSpec;
use super::{Kernel, Shape, table};
use crate::ModelError;
use std::sync::{Mutex, PoisonError};

/// The intervals at which a function is sampled. Its series may have half as many terms, which
/// resolve a diffusion kernel up to a lengthscale of about 350.
const INTERVALS: usize = 4096;
/// The highest degree of a series.
pub(super) const MOST_DEGREE: usize = INTERVALS / 2;
/// Coefficients below this share of the largest value are rounding.
const ROUNDING: f64 = 2e-15;
/// A function's own rounding may raise that level, but only up to this.
const MOST_NOISE: f64 = 1e-11;
/// The description of a table gives its distance from the kernel if that is larger than this.
const NOTABLE_DISTANCE: f64 = 1e-3;

/// A shape that is given by its Chebyshev series in S = I − L, scaled to a greatest value of 1.
#[derive(Debug, PartialEq)]
pub struct Custom {
    coefficients: Vec<f64>,
    peak: f64,
    pub(super) words: String,
    pub(super) spec: ShapeSpec,
}

impl Custom {
    /// The absolute error of its values.
    pub const RESOLUTION: f64 = 1e-14;

    /// The coefficient of each T_k(S), from k = 0.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    pub(super) fn peak(&self) -> f64 {
        self.peak
    }

    /// The first `terms` coefficients of the square root's series.
    pub fn root(&self, terms: usize) -> Vec<f64> {
        let values = grid(4 * terms.max(self.coefficients.len()))
            .into_iter()
            .map(|lambda| self.at(lambda).sqrt());
        interpolate(&Vec::from_iter(values), terms)
    }

    /// The series of what is left once the square of the series `root` is taken away.
    pub fn less_square(&self, root: &[f64]) -> Vec<f64> {
        let (own, square) = (&self.coefficients, square(root));
        let at = |series: &[f64], k: usize| series.get(k).copied().unwrap_or(0.0);
        Vec::from_iter((0..own.len().max(square.len())).map(|k| at(own, k) - at(&square, k)))
    }

    pub(super) fn at(&self, lambda: f64) -> f64 {
        evaluate(&self.coefficients, lambda.clamp(0.0, 2.0)).clamp(0.0, 1.0)
    }
}

impl Kernel {
    /// The polynomial Σ c_q S^q, from q = 0, where S = I − L is the normalised adjacency matrix.
    ///
    /// # Errors
    /// If it is negative anywhere from S = −1 to 1, or has a degree above 2048.
    pub fn polynomial(coefficients: &[f64]) -> Result<Self, ModelError> {
        let degree = checked_degree(coefficients)?;
        let at = |lambda: &f64| {
            coefficients
                .iter()
                .rfold(0.0, |sum, c| sum * (1.0 - lambda) + c)
        };
        let values = Vec::from_iter(grid(degree.max(1)).iter().map(at));
        let spec = ShapeSpec::Polynomial {
            coefficients: coefficients.into(),
        };
        Self::custom(
            interpolate(&values, degree + 1),
            polynomial_in_words(coefficients),
            Some(spec),
        )
    }

    /// The series Σ c_q T_q(S) of Chebyshev polynomials, from q = 0. Reports call it `name`.
    ///
    /// # Errors
    /// As for [`polynomial`](Self::polynomial).
    pub fn chebyshev(name: &str, coefficients: &[f64]) -> Result<Self, ModelError> {
        checked_degree(coefficients)?;
        Self::custom(coefficients.into(), name.into(), None)
    }

    /// The smooth function through `rows` of an eigenvalue λ of the normalised Laplacian and a value.
    ///
    /// # Errors
    /// Unless the rows reach from λ = 0 to 2, none is negative, and a smooth curve can follow them.
    pub fn table(name: &str, rows: &[(f64, f64)]) -> Result<Self, ModelError> {
        let (series, distance) = table::smooth(rows)?;
        let words = match distance > NOTABLE_DISTANCE {
            true => format!("{name} (smoothed by up to {:.1}%)", 100.0 * distance),
            false => name.into(),
        };
        Self::custom(series, words, None)
    }

    /// A smooth `function` of the normalised Laplacian's eigenvalue λ. It is called only here, at
    /// [`function_grid`](Self::function_grid), and is then known to rounding.
    ///
    /// ```
    /// let band = gpcurves_model::Kernel::function("band", |lambda| lambda * (2.0 - lambda))?;
    /// assert!((band.shape().at(0.5) - 0.75).abs() < 1e-12);
    /// # Ok::<(), gpcurves_model::ModelError>(())
    /// ```
    ///
    /// # Errors
    /// If a value is negative or not finite, or the function has a jump or a kink.
    pub fn function(name: &str, function: impl FnMut(f64) -> f64) -> Result<Self, ModelError> {
        let points = Self::function_grid();
        let values = Vec::from_iter(points.iter().copied().map(function));
        let series = expand(&points, &values);
        let kernel = series.and_then(|series| Self::custom(series, name.into(), None));
        kernel.map_err(|error| ModelError::Conflict(format!("the function `{name}`: {error}")))
    }

    /// The values of λ at which [`function`](Self::function) calls its argument, in that order.
    pub fn function_grid() -> Vec<f64> {
        grid(INTERVALS)
    }

    /// (1 − λ/a)^p for even p and a < 2, which rises again towards λ = 2.
    pub(super) fn overshooting_walk(p: u32, a: f64) -> Result<Self, ModelError> {
        let reach = (2.0 / a - 1.0).max(1.0);
        let at = |lambda: &f64| ((1.0 - lambda / a) / reach).powi(p as i32);
        let points = Self::function_grid();
        let series = expand(&points, &Vec::from_iter(points.iter().map(at)))?;
        let words = Shape::RandomWalk { p, a }.to_string();
        Self::custom(series, words, Some(ShapeSpec::RandomWalk { p, a }))
    }

    /// Without a `spec`, it is written as its series.
    fn custom(
        mut coefficients: Vec<f64>,
        words: String,
        spec: Option<ShapeSpec>,
    ) -> Result<Self, ModelError> {
        // A kernel is `Copy`, so each distinct series is kept once, for the life of the process.
        static KNOWN: Mutex<Vec<&Custom>> = Mutex::new(Vec::new());

        let ((peak, greatest), least) = (extreme(&coefficients, 1.0), extreme(&coefficients, -1.0));
        check_sign(least, greatest.max(-least.1))?;
        let last = coefficients
            .iter()
            .rposition(|c| c.abs() > ROUNDING * greatest);
        coefficients.truncate(last.unwrap_or(0) + 1);
        let spec = spec.unwrap_or(ShapeSpec::Chebyshev {
            coefficients: coefficients.clone(),
            name: None,
        });
        coefficients.iter_mut().for_each(|c| *c /= greatest);
        let new = Custom {
            coefficients,
            peak,
            words,
            spec,
        };
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let place = known
            .iter()
            .position(|old| **old == new)
            .unwrap_or_else(|| {
                known.push(Box::leak(Box::new(new)));
                known.len() - 1
            });
        Ok(Self::new(Shape::Custom(known[place])))
    }
}

fn checked_degree(coefficients: &[f64]) -> Result<usize, ModelError> {
    let are_finite = coefficients.iter().map(|c| c.abs()).sum::<f64>() < 1e300;
    let degree = coefficients
        .len()
        .checked_sub(1)
        .filter(|&degree| degree <= MOST_DEGREE && are_finite);
    let advice = || format!("give 1 to {} finite coefficients", MOST_DEGREE + 1);
    degree.ok_or_else(|| ModelError::Conflict(advice()))
}

/// The series of a function that has these `values` at `points`.
fn expand(points: &[f64], values: &[f64]) -> Result<Vec<f64>, ModelError> {
    let pairs = || points.iter().copied().zip(values.iter().copied());
    if let Some((lambda, value)) = pairs().find(|pair| !pair.1.is_finite()) {
        return Err(ModelError::Conflict(format!(
            "it is {value} at λ = {lambda}"
        )));
    }
    let largest = values.iter().map(|value| value.abs()).fold(0.0, f64::max);
    check_sign(
        pairs()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default(),
        largest,
    )?;
    let scaled = Vec::from_iter(values.iter().map(|value| value / largest));
    let mut series = interpolate(&scaled, INTERVALS);
    let noise = series[MOST_DEGREE..]
        .iter()
        .map(|c| c.abs())
        .fold(0.0, f64::max);
    let last = series
        .iter()
        .rposition(|c| c.abs() > ROUNDING.max(2.0 * noise));
    series.truncate(last.unwrap_or(0) + 1);
    if noise > MOST_NOISE {
        series.truncate(MOST_DEGREE / 2);
        let miss = |j: &usize| (evaluate(&series, points[*j]) - scaled[*j]).abs();
        let worst = (0..points.len()).max_by(|a, b| miss(a).total_cmp(&miss(b)));
        return Err(ModelError::Conflict(format!(
            "it has a jump, a kink or a very narrow peak near λ = {:.3}, or is computed in single \
             precision, and the solvers need a smooth kernel. Give its values as a table to have them smoothed",
            points[worst.unwrap_or(0)]
        )));
    }
    // Dropped terms can take a zero just below 0.
    series[0] -= extreme(&series, -1.0)
        .1
        .clamp(-MOST_NOISE * INTERVALS as f64, 0.0);
    Ok(series)
}

/// Such as `0.5 − S + 2 S²`.
fn polynomial_in_words(coefficients: &[f64]) -> String {
    /// A longer polynomial would not fit in a heading.
    const MOST_TERMS: usize = 5;
    const POWERS: [&str; 10] = ["", "S", "S²", "S³", "S⁴", "S⁵", "S⁶", "S⁷", "S⁸", "S⁹"];
    let terms = || {
        coefficients
            .iter()
            .zip(POWERS)
            .filter(|term| *term.0 != 0.0)
    };
    if coefficients.len() > POWERS.len() || terms().count() > MOST_TERMS {
        return format!("polynomial of degree {}", coefficients.len() - 1);
    }
    let term = |(&c, power): (&f64, &str)| {
        let (sign, size) = (if c < 0.0 { '−' } else { '+' }, c.abs());
        match size == 1.0 && !power.is_empty() {
            true => format!(" {sign} {power}"),
            false => format!(
                " {sign} {} {power}",
                format!("{size:.3e}").parse().unwrap_or(size)
            )
            .trim_end()
            .into(),
        }
    };
    let sum: String = terms().map(term).collect();
    format!("polynomial{}", sum.strip_prefix(" +").unwrap_or(&sum))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn largest_gap(kernel: Kernel, truth: impl Fn(f64) -> f64) -> f64 {
        let gap = |k| (kernel.shape().at(f64::from(k) / 500.0) - truth(f64::from(k) / 500.0)).abs();
        (0..=1000).map(gap).fold(0.0, f64::max)
    }

    fn rows(count: u32, function: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
        let lambdas = (0..count).map(|k| 2.0 * f64::from(k) / f64::from(count - 1));
        lambdas.map(|lambda| (lambda, function(lambda))).collect()
    }

    #[test]
    fn every_form_gives_its_own_values_scaled_to_a_peak_of_one() {
        let convolution = |lambda: f64| (1.0 - lambda).powi(2);
        let heat = |lambda: f64| (-4.5 * lambda).exp();
        let band = |lambda: f64| (-30.0 * (lambda - 0.7f64).powi(2)).exp();
        let rounded = |lambda| (heat(lambda) * 1e6).round() / 1e6;
        let cases: [(_, &dyn Fn(f64) -> f64, f64); 9] = [
            (Kernel::polynomial(&[0.0, 0.0, 3.0]), &convolution, 1e-14),
            (Kernel::chebyshev("", &[1.0, 0.0, 1.0]), &convolution, 1e-14),
            (Kernel::random_walk(2, 1.0), &convolution, 1e-14),
            (
                Kernel::random_walk(4, 0.5),
                &|x| ((1.0 - 2.0 * x) / 3.0).powi(4),
                1e-14,
            ),
            (Kernel::function("", |x| 7.0 * band(x)), &band, 1e-13),
            (
                Kernel::table("", &rows(2, |x| 2.0 - x)),
                &|x| 1.0 - 0.5 * x,
                1e-14,
            ),
            (Kernel::table("", &rows(201, heat)), &heat, 1e-4),
            (Kernel::table("", &rows(201, rounded)), &heat, 2e-3),
            (
                Kernel::table("", &rows(41, convolution)),
                &convolution,
                1e-3,
            ),
        ];
        for (kernel, truth, tolerance) in cases {
            let kernel = kernel.unwrap();
            assert!(largest_gap(kernel, truth) < tolerance, "{kernel:?}");
            let read: Kernel = serde_json::from_value(serde_json::json!(kernel)).unwrap();
            assert!(largest_gap(read, |lambda| kernel.shape().at(lambda)) < 1e-14);
        }
    }

    #[test]
    fn what_is_no_kernel_is_refused_with_its_lambda() {
        for (kernel, words) in [
            (Kernel::polynomial(&[0.0, 1.0]), "negative at λ = 2,"),
            (
                Kernel::polynomial(&[0.09 - 1e-8, -0.6, 1.0]),
                "negative at λ = 0.7,",
            ),
            (Kernel::polynomial(&[0.0]), "largest value is 0"),
            (Kernel::polynomial(&[]), "finite coefficients"),
            (Kernel::random_walk(3, 1.5), "negative at λ = 2"),
            (
                Kernel::function("f", |x| 1.0 / x),
                "`f`: it is inf at λ = 0",
            ),
            (
                Kernel::function("f", |x| (x - 0.5f64).abs()),
                "near λ = 0.50",
            ),
            (
                Kernel::table("", &[(0.0, 1.0), (1.0, -0.1), (2.0, 0.0)]),
                "negative at λ = 1,",
            ),
            (
                Kernel::table("", &[(0.0, 1.0), (1.0, 0.5)]),
                "from λ = 0 to 1",
            ),
            (
                Kernel::table("", &rows(201, |x| f64::from(x < 1.0))),
                "a jump",
            ),
        ] {
            let message = kernel.unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }
}
