//! The sparse solver in a simulation: whether it is used, and the errors of its nodes.

use super::design::Design;
use super::profile::Profile;
use crate::ExactError;
use crate::posterior::{
    Function, HeldOut, Instance, Lanes, Level, Precision, Solver, SparsePosterior,
};
use gpcurves_model::{Cost, Graphs, Problem, StudentView};
use rand::{SeedableRng, rngs::ChaCha8Rng};

/// The cost of one data set, if the sparse solver is asked for or is the cheapest on a given graph.
///
/// # Errors
/// If it is asked for, and cannot handle the kernel or the fill.
pub(super) fn factor_cost(
    problem: &Problem,
    profile: &Profile,
    solver: Solver,
) -> Result<Option<Cost>, ExactError> {
    let may_choose = !profile.fresh && !profile.mismatched;
    if solver != Solver::Sparse && !may_choose {
        return Ok(None);
    }
    let typical;
    let graph = match (
        problem.teacher().map(|teacher| &teacher.view),
        problem.graphs(),
    ) {
        (Some(StudentView::Other(graph)), _) | (_, Graphs::Given(graph)) => graph,
        (_, Graphs::Ensemble(ensemble)) => {
            typical = ensemble.sample(profile.nodes, &mut ChaCha8Rng::seed_from_u64(0))?;
            &typical
        }
        _ => return Ok(None),
    };
    profile
        .outline()
        .factor_cost(solver, may_choose, graph, problem.kernel())
}

/// Whether the sparse solver's errors need no random function, because they are its variances.
pub(super) fn is_exact(instance: &Instance, level: Level) -> bool {
    let is_matched =
        matches!(instance.function, Function::Student) && level.actual == level.assumed;
    is_matched && instance.student.precision.is_some()
}

/// Each node's posterior variance, for the counts in each lane. Under Poisson sampling a node's own
/// count is averaged.
pub(super) fn variances<const W: usize>(
    prior: &Precision,
    design: &Design,
    counts: &Lanes<W>,
    level: Level,
) -> Result<Lanes<W>, ExactError> {
    by_lane(prior, counts, level, |posterior, _| {
        let variances = posterior.variances();
        if !design.is_poisson() {
            return variances;
        }
        let averaged = |variance: f64| {
            let node = HeldOut {
                variance,
                error: variance,
            };
            design.own.mean(|n| node.with_examples(n, level))
        };
        posterior
            .held_out(&variances)
            .into_iter()
            .map(averaged)
            .collect()
    })
}

/// Each node's squared error on the function `f`, given the mean labels `data`.
pub(super) fn squared_errors<const W: usize>(
    prior: &Precision,
    counts: &Lanes<W>,
    level: Level,
    f: &Lanes<W>,
    data: &Lanes<W>,
) -> Result<Lanes<W>, ExactError> {
    by_lane(prior, counts, level, |posterior, lane| {
        let mut means = Lanes::<1>::from_fn(f.len(), |i, _| data[i][lane]);
        posterior.predict(&mut means);
        f.iter()
            .zip(means.iter())
            .map(|(f, [mean])| (f[lane] - mean).powi(2))
            .collect()
    })
}

/// Each lane has its own counts, and so its own factor.
fn by_lane<const W: usize>(
    prior: &Precision,
    counts: &Lanes<W>,
    level: Level,
    values: impl Fn(&SparsePosterior, usize) -> Vec<f64>,
) -> Result<Lanes<W>, ExactError> {
    let mut found = Lanes::zeros(counts.len());
    for lane in 0..W {
        let weights = counts.iter().map(|n| n[lane] / level.assumed).collect();
        let values = values(&SparsePosterior::new(prior, weights)?, lane);
        found
            .iter_mut()
            .zip(values)
            .for_each(|(row, value)| row[lane] = value);
    }
    Ok(found)
}
