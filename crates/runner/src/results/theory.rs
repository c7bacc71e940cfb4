//! A curve that was computed elsewhere.

use super::{Point, Results, ResultsError, method, same};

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
    pub(crate) fn check(&self) -> Result<(), String> {
        let fields = [
            ("noise", self.noise),
            ("nu", self.nu),
            ("error", self.error),
            ("std_error", self.std_error),
        ];
        match fields.iter().find(|(_, x)| !(0.0..=1e100).contains(x)) {
            Some((key, x)) => Err(format!("{key} is {x:?}; use a number from 0 to 1e100")),
            None if self.noise == 0.0 => Err("noise is 0; use a positive variance".into()),
            None => Ok(()),
        }
    }
}

/// Checks a user's theory and turns it into points. Noise levels that are among `noises` but for
/// rounding are replaced by those.
pub(crate) fn theory_points(
    name: &str,
    values: &[TheoryPoint],
    noises: &[f64],
) -> Result<Vec<Point>, ResultsError> {
    let refuse = |fault: String| ResultsError::Theory {
        name: name.into(),
        fault,
    };
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(refuse("give it a name of one line".into()));
    }
    if method::BUILT_IN.contains(&name) {
        return Err(refuse(
            "a built-in method has this name; choose another".into(),
        ));
    }
    let mut points = Vec::with_capacity(values.len());
    for (index, value) in values.iter().enumerate() {
        let in_place = |fault| refuse(format!("point {}: {fault}", index + 1));
        value.check().map_err(in_place)?;
        let rounded = |noise: &&f64| (**noise - value.noise).abs() <= 1e-6 * **noise;
        let noise = *noises.iter().find(rounded).unwrap_or(&value.noise);
        let nu = value.nu.abs();
        points.push(Point::given(name, noise, nu, value.error, value.std_error));
    }
    if !points.iter().any(|point| noises.contains(&point.noise)) {
        return Err(refuse(format!(
            "it has no point at any of the panel's noise levels {noises:?}"
        )));
    }
    points.sort_by(|a, b| b.noise.total_cmp(&a.noise).then(a.nu.total_cmp(&b.nu)));
    let repeats = |pair: &&[Point]| pair[0].noise == pair[1].noise && same(pair[0].nu, pair[1].nu);
    if let Some([Point { noise, nu, .. }, _]) = points.windows(2).find(repeats) {
        return Err(refuse(format!(
            "it has two points at noise = {noise}, nu = {nu}; keep one"
        )));
    }
    Ok(points)
}

impl Results {
    /// Adds a curve that was computed elsewhere to `panel`, and judges it like a built-in theory.
    ///
    /// It is compared where its ν are the simulation's, and interpolated on log-log axes between.
    ///
    /// # Errors
    /// If there is no such panel, the name is taken, a value is negative or not finite, a point
    /// is repeated, or no point is at one of the panel's noise levels.
    pub fn add_theory(
        &mut self,
        panel: &str,
        name: &str,
        values: &[TheoryPoint],
    ) -> Result<(), ResultsError> {
        let refuse = |fault: String| ResultsError::Theory {
            name: name.into(),
            fault,
        };
        let Some(index) = self.panels.iter().position(|one| one.name == panel) else {
            let names: Vec<&str> = self.panels.iter().map(|one| one.name.as_str()).collect();
            let names = names.join(", ");
            return Err(refuse(format!(
                "there is no panel `{panel}`; use one of {names}"
            )));
        };
        let panel = &mut self.panels[index];
        let mut noises: Vec<f64> = panel.points.iter().map(|point| point.noise).collect();
        noises.sort_by(|a, b| b.total_cmp(a));
        noises.dedup();
        let points = theory_points(name, values, &noises)?;
        if panel.points.iter().any(|point| point.method == name) {
            return Err(refuse("the panel has a theory of this name already".into()));
        }
        panel.points.extend(points);
        crate::analysis::analyse(self);
        Ok(())
    }
}
