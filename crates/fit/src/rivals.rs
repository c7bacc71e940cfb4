//! The power law through cross-validated errors, which a forecast has to beat.

use crate::data::Data;
use crate::engine::Engine;
use crate::error::Result;
use crate::models::Cell;
use crate::regression::Regression;
use crate::statistics::mean;

/// The pilot is cut into this many parts, for the errors at N, N/2 and N/4 labels.
const PARTS: [usize; 3] = [1, 2, 4];

/// The exponent of the power law through `model`'s leave-one-out errors within parts of a pilot.
/// `part(k, n)` is the kth of n parts, or `None` if that is too small to fit.
pub(crate) fn exponent(
    engine: &Engine<'_>,
    model: &Cell,
    part: impl Fn(usize, usize) -> Option<Data>,
) -> Result<f64> {
    let prior = engine.prior(&model.kernel)?;
    let error = |data: Data| {
        let observed = prior.at(&data.nodes, &data.repeats)?;
        let given = observed.given(model.noise)?;
        let left_out =
            Regression::new(&data, &given)?.left_out(&data, &given.inverse_diagonal()?)?;
        Ok((
            data.units.spread.ln(),
            data.mean_squared_error(left_out.iter().map(|own| own.residual)),
        ))
    };
    let mut points = Vec::new();
    for parts in PARTS {
        let errors = (0..parts).filter_map(|k| part(k, parts)).map(error);
        let errors = errors.collect::<Result<Vec<_>>>()?;
        if let Some(&(ln_unit, _)) = errors.first() {
            // Each part has its own standard units.
            let error = mean(
                errors
                    .iter()
                    .map(|(own, error)| error * (2.0 * (own - ln_unit)).exp()),
            );
            points.push((-(parts as f64).ln(), error.ln() + 2.0 * ln_unit));
        }
    }
    if points.len() < 2 {
        return Ok(0.0);
    }
    let centre = mean(points.iter().map(|point| point.0));
    let slope = mean(points.iter().map(|(x, y)| (x - centre) * y))
        / mean(points.iter().map(|(x, _)| (x - centre).powi(2)));
    // More labels do not raise the error.
    Ok(slope.min(0.0))
}
