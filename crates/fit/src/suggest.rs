//! The candidates to label next.

use crate::data::Data;
use crate::engine::Engine;
use crate::error::Result;
use crate::models::Cell;
use crate::statistics::{Use, stream};
use gpcurves_exact::{Solver, VarianceOptions, variances_and_suggestions};
use gpcurves_model::Noise;

/// The iterative solver's relative standard error in the variances from which it picks a shortlist.
const PRECISION: f64 = 0.2;

/// Up to `count` of `candidates`, each the one that lowers the variance under `model` most.
pub(crate) fn suggest(
    engine: &Engine<'_>,
    data: &Data,
    model: &Cell,
    candidates: &[usize],
    count: usize,
) -> Result<Vec<usize>> {
    if count.min(candidates.len()) == 0 {
        return Ok(Vec::new());
    }
    let mut counts = vec![0; engine.graph.node_count()];
    (data.nodes.iter().zip(&data.repeats)).for_each(|(&node, &repeats)| counts[node] = repeats);
    let mut options = VarianceOptions::default();
    options.solver = if engine.solver == Solver::Sparse {
        Solver::Auto
    } else {
        engine.solver
    };
    (options.precision, options.memory) = (PRECISION, engine.options.memory);
    let (_, chosen) = variances_and_suggestions(
        engine.graph,
        &model.kernel,
        &counts,
        Noise::new(model.noise)?,
        (count, Some(candidates)),
        &options,
        &mut stream(engine.options.seed, Use::Suggestion, 0),
    )?;
    Ok(chosen.iter().map(|suggestion| suggestion.node).collect())
}
