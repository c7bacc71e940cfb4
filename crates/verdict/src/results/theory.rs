//! A curve that was computed elsewhere.

use super::{Point, same};
use crate::method::Kind;
use gpcurves_model::Observable;

/// One value of a user's theory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TheoryPoint {
    noise: f64,
    nu: f64,
    error: f64,
    std_error: f64,
}

impl TheoryPoint {
    /// The error that the theory predicts at noise variance `noise` and `nu` examples per node.
    pub fn new(noise: f64, nu: f64, error: f64) -> Self {
        Self {
            noise,
            nu,
            error,
            std_error: 0.0,
        }
    }

    /// Gives the value a standard error.
    #[must_use]
    pub fn with_std_error(self, std_error: f64) -> Self {
        Self { std_error, ..self }
    }

    /// Says what is wrong with the value, if anything.
    pub fn check(&self, observable: Observable) -> Result<(), String> {
        let fields = [
            ("noise", self.noise, 0.0),
            ("nu", self.nu, 0.0),
            ("error", self.error, observable.least().max(-1e100)),
            ("std_error", self.std_error, 0.0),
        ];
        match (fields.iter()).find(|(_, x, least)| !(*least..=1e100).contains(x)) {
            Some((key, x, least)) => Err(format!(
                "{key} is {x:?}; use a number from {} to 1e100",
                crate::numbers::number(*least)
            )),
            None if self.noise == 0.0 => Err("noise is 0; use a positive variance".into()),
            None => Ok(()),
        }
    }
}

/// Checks a user's theory and turns it into points. Noise levels that are among `noises` but for
/// rounding are replaced by those.
///
/// # Errors
/// What is wrong with the name or the values.
pub fn theory_points(
    name: &str,
    values: &[TheoryPoint],
    noises: &[f64],
    observable: Observable,
) -> Result<Vec<Point>, String> {
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err("give it a name of one line".into());
    }
    if Kind::of(name).is_built_in() {
        return Err("a built-in method has this name; choose another".into());
    }
    let mut points = Vec::with_capacity(values.len());
    for (index, value) in values.iter().enumerate() {
        let in_place = |fault| format!("point {}: {fault}", index + 1);
        value.check(observable).map_err(in_place)?;
        let rounded = |noise: &&f64| (**noise - value.noise).abs() <= 1e-6 * **noise;
        let noise = *noises.iter().find(rounded).unwrap_or(&value.noise);
        let nu = value.nu.abs();
        points.push(Point::given(name, noise, nu, value.error, value.std_error));
    }
    if !points.iter().any(|point| noises.contains(&point.noise)) {
        return Err(format!(
            "it has no point at any of the panel's noise levels {noises:?}"
        ));
    }
    points.sort_by(|a, b| b.noise.total_cmp(&a.noise).then(a.nu.total_cmp(&b.nu)));
    let repeats = |pair: &&[Point]| pair[0].noise == pair[1].noise && same(pair[0].nu, pair[1].nu);
    if let Some([Point { noise, nu, .. }, _]) = points.windows(2).find(repeats) {
        return Err(format!(
            "it has two points at noise = {noise}, nu = {nu}; keep one"
        ));
    }
    Ok(points)
}
