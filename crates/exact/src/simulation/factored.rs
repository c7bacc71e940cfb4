//! The sparse solver in a simulation: whether it is used, and the errors of its nodes.

use super::component::averaged_over_own_count;
use super::inputs::Inputs;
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

/// The summed posterior variance for the counts in each lane. Under Poisson sampling a node's own
/// count is averaged.
pub(super) fn summed_variances<const W: usize>(
    prior: &Precision,
    (inputs, names): (&Inputs, &[u32]),
    counts: &Lanes<W>,
    level: Level,
) -> Result<[f64; W], ExactError> {
    by_lane(prior, counts, level, |posterior, lane| {
        let variances = posterior.variances();
        if !inputs.is_poisson() {
            return weighted_sum((inputs, names), counts, lane, |i| variances[i]);
        }
        let node = |variance| HeldOut {
            variance,
            error: variance,
        };
        let nodes = Vec::from_iter(posterior.held_out(&variances).into_iter().map(node));
        averaged_over_own_count(names, &nodes, inputs, level)
    })
}

/// The summed squared error on the function `f` in each lane, given the mean labels `data`.
pub(super) fn summed_errors<const W: usize>(
    prior: &Precision,
    nodes: (&Inputs, &[u32]),
    counts: &Lanes<W>,
    level: Level,
    f: &Lanes<W>,
    data: &Lanes<W>,
) -> Result<[f64; W], ExactError> {
    by_lane(prior, counts, level, |posterior, lane| {
        let mut means = Lanes::<1>::from_fn(f.len(), |i, _| data[i][lane]);
        posterior.predict(&mut means);
        weighted_sum(nodes, counts, lane, |i| (f[i][lane] - means[i][0]).powi(2))
    })
}

/// The sum of each place's `error` in one `lane`, weighted as `inputs` weighs the node of that name.
pub(super) fn weighted_sum<const W: usize>(
    (inputs, names): (&Inputs, &[u32]),
    counts: &Lanes<W>,
    lane: usize,
    error: impl Fn(usize) -> f64,
) -> f64 {
    let term = |(i, &name): (usize, &u32)| inputs.weight(name, counts[i][lane] as u32) * error(i);
    names.iter().enumerate().map(term).sum()
}

/// Each lane has its own counts, and so its own factor.
fn by_lane<const W: usize>(
    prior: &Precision,
    counts: &Lanes<W>,
    level: Level,
    value: impl Fn(&SparsePosterior, usize) -> f64,
) -> Result<[f64; W], ExactError> {
    let mut values = [0.0; W];
    for (lane, found) in values.iter_mut().enumerate() {
        let weights = counts.iter().map(|n| n[lane] / level.assumed).collect();
        *found = value(&SparsePosterior::new(prior, weights)?, lane);
    }
    Ok(values)
}
