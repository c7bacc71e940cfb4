//! Turns a graph and a few wishes into a job.

use super::crossing::{knots, next_labels};
use super::effort::{CavityUse, FEWEST_REPLICAS, cavity_budgets, plan_simulation};
use super::prediction::{Prediction, Question};
use super::{DEFAULT_NOISE, LARGE};
use crate::job::FurtherLabels;
use crate::{Error, Job, Method, Panel, Results, RunOptions, machine};
use gpcurves_exact::Solver;
use gpcurves_exact::labelling::Labelling;
use gpcurves_graphs::Graph;
use gpcurves_model::crossing::REFINEMENTS;
use gpcurves_model::{Budget, Kernel, Nu, Problem, Sampling};
use std::sync::Arc;

/// The names of the three default kernels, and their numbers of steps.
pub(crate) const RANGES: [&str; 3] = ["short", "medium", "long"];
pub(crate) const DEFAULT_STEPS: [u32; 3] = [2, 10, 30];

/// What [`predict`] is asked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictOptions {
    /// The kernels to answer for, each with a name. The default is random walks with a = 2 of a
    /// `short`, `medium` and `long` range: 2, 10 and 30 steps.
    pub kernels: Vec<(String, Kernel)>,
    /// The noise variance of a label, where the prior variance is 1. The default is 0.1.
    pub noise: f64,
    /// The errors to find the number of labels for. The default is 0.1.
    pub target_errors: Vec<f64>,
    /// Numbers of labels at which the error is wanted, besides the usual grid.
    pub budgets: Vec<usize>,
    /// How labels are drawn. The default is [`Sampling::Distinct`].
    pub sampling: Sampling,
    /// The relative standard error of each point. The default is 0.01.
    pub precision: f64,
    /// The linear solver.
    pub solver: Solver,
    /// Whether to run the cavity method.
    pub cavity: CavityUse,
    /// The seed of all random numbers. The default is 1.
    pub seed: u64,
    /// Each node's labels in hand. All numbers of labels then count further ones.
    pub observed: Option<Vec<u32>>,
    /// The nodes that can be labelled, if not all can. The error is still the mean over all nodes.
    pub candidates: Option<Vec<usize>>,
}

impl Default for PredictOptions {
    fn default() -> Self {
        let walk = |p| Kernel::random_walk(p, 2.0).expect("the default kernels are valid");
        Self {
            kernels: RANGES
                .map(String::from)
                .into_iter()
                .zip(DEFAULT_STEPS.map(walk))
                .collect(),
            noise: DEFAULT_NOISE,
            target_errors: vec![0.1],
            budgets: Vec::new(),
            sampling: Sampling::Distinct,
            precision: 0.01,
            solver: Solver::Auto,
            cavity: CavityUse::Auto,
            seed: 1,
            observed: None,
            candidates: None,
        }
    }
}

/// The learning curves of `graph` for labels at random nodes, and the labels that each target needs.
///
/// The answers come from the unbiased simulation. The cavity method, which short loops bias, is
/// only compared with it. They assume that the function is drawn from the kernel.
///
/// # Errors
/// If an option is out of range, or as for [`Job::run_with`].
pub fn predict(
    graph: impl Into<Arc<Graph>>,
    options: &PredictOptions,
    run: &RunOptions,
) -> Result<Prediction, Error> {
    predict_panels(graph.into(), options, run, &|_| {})
}

/// As [`predict`]. `describe` tells each panel where its graph came from.
pub(crate) fn predict_panels(
    graph: Arc<Graph>,
    options: &PredictOptions,
    run: &RunOptions,
    describe: &dyn Fn(&mut Panel),
) -> Result<Prediction, Error> {
    let nodes = graph.node_count();
    let labelling = Arc::new(Labelling::new(
        graph.clone(),
        options.observed.as_deref(),
        options.candidates.as_deref(),
    )?);
    let is_distinct = options.sampling == Sampling::Distinct;
    if labelling.is_restricted() && !is_distinct {
        return Err(Error::input(
            "observed nodes and candidates need `distinct` sampling, which gives each further label a new node",
        ));
    }
    let question = Question {
        nodes,
        observed: labelling
            .counts()
            .iter()
            .filter(|&&count| count > 0)
            .count(),
        candidates: labelling.open().count(),
        noise: options.noise,
        budgets: &options.budgets,
        targets: &options.target_errors,
    };
    let labels = grid(&question, is_distinct)?;
    if let Some(target) = options
        .target_errors
        .iter()
        .find(|&&target| !(target > 0.0 && target < 1.0))
    {
        return Err(Error::input(format!(
            "a target error of {target} is not allowed: use a share of the prior variance between \
             0 and 1, such as 0.1"
        )));
    }
    let nus: Vec<f64> = labels
        .iter()
        .map(|&labels| labels as f64 / nodes as f64)
        .collect();
    let mut budget = Budget::new(options.precision)?;
    if nodes > 2 * LARGE {
        budget.replicas = Some(FEWEST_REPLICAS);
    }

    let memory = run.memory.unwrap_or_else(machine::memory);
    let (mut panels, mut seconds) = (Vec::new(), 0.0);
    for (name, kernel) in &options.kernels {
        let problem = Problem::new(graph.clone(), *kernel).with_sampling(options.sampling);
        let mut panel = Panel::new(name, problem, &nus, &[options.noise])?
            .with_methods(&[Method::Simulation])
            .with_simulation_budget(budget)
            .with_solver(options.solver)
            .with_seed(options.seed);
        describe(&mut panel);
        panel.further = is_distinct.then(|| FurtherLabels {
            labelling: labelling.clone(),
            on_curve: Vec::new(),
            targets: options.target_errors.clone(),
        });
        seconds += plan_simulation(&mut panel, &labels, memory)?;
        panels.push(panel);
    }
    let budgets = cavity_budgets(&panels, nodes, options.cavity, seconds, memory);
    let with_cavity = |(panel, budget): (Panel, &Result<Budget, _>)| match *budget {
        Ok(budget) => panel
            .with_methods(&[Method::Cavity, Method::Simulation])
            .with_cavity_budget(budget),
        Err(_) => panel,
    };
    let panels = panels.into_iter().zip(&budgets).map(with_cavity).collect();
    let mut rounds = 0..REFINEMENTS;
    let mut extend = |job: &mut Job, results: &Results| {
        Ok(rounds.next().is_some() && refine(job, results, nodes, &options.target_errors)?)
    };
    let results =
        Job::new("Learning curves on a given graph", panels)?.run_in_rounds(run, &mut extend)?;
    Ok(Prediction::new(
        results,
        &question,
        budgets.into_iter().map(Result::err),
    ))
}

/// Adds points around each crossing of a target that is not yet pinned down, and lets the cavity method
/// follow the points that a whole curve has added itself. Returns whether it changed the job.
fn refine(job: &mut Job, results: &Results, nodes: usize, targets: &[f64]) -> Result<bool, Error> {
    let mut added = false;
    for (panel, found) in job.panels.iter_mut().zip(&results.panels) {
        let curve = knots(found, nodes);
        let has_cavity = panel
            .methods
            .iter()
            .flatten()
            .any(|&method| method == Method::Cavity);
        let followed = curve
            .iter()
            .map(|knot| knot.place as usize)
            .filter(|_| has_cavity);
        let next = targets
            .iter()
            .flat_map(|&target| next_labels(&curve, target));
        let before = panel.nus.len();
        for labels in followed.chain(next) {
            panel.nus.push(Nu::new(labels as f64 / nodes as f64)?);
        }
        panel.nus.sort_by(|a, b| a.get().total_cmp(&b.get()));
        panel.nus.dedup();
        added |= panel.nus.len() > before;
    }
    Ok(added)
}

/// The numbers of labels to simulate: round numbers, closest together where most curves fall.
fn grid(question: &Question, is_distinct: bool) -> Result<Vec<usize>, Error> {
    let Question {
        candidates: nodes,
        budgets,
        ..
    } = *question;
    let most = if is_distinct { nodes } else { 10 * nodes };
    if nodes == 0 {
        return Err(Error::input("no candidate is left without a label"));
    }
    if let Some(budget) = budgets
        .iter()
        .find(|&&budget| budget == 0 || (is_distinct && budget > nodes))
    {
        let limit = match budget {
            _ if nodes < question.nodes => "candidates without a label",
            0 => "nodes",
            _ => "nodes, or `fixed` sampling to label nodes more than once",
        };
        return Err(Error::input(format!(
            "a budget of {budget} labels is not possible: use 1 to {nodes}, the number of {limit}"
        )));
    }
    let (leads, dense_from, first): (&[usize], _, _) = match nodes > LARGE {
        true => (&[1, 3], nodes / 1000, nodes / 1000),
        false => (&[1, 2, 5], nodes / 1000, 1),
    };
    let decades = std::iter::successors(Some(1), |decade| Some(10 * decade))
        .take_while(|&decade| decade < most);
    let round = decades.flat_map(|decade| leads.iter().map(move |&lead| (lead, lead * decade)));
    let wanted = |&(lead, labels): &(usize, usize)| {
        labels >= first && (lead == 1 || labels >= dense_from) && 5 * labels <= 4 * most
    };
    let mut labels: Vec<usize> = round
        .filter(wanted)
        .map(|(_, labels)| labels)
        .chain([most])
        .collect();
    // A point next to a budget's would add little, and its noise would bend the interpolation.
    let is_near = |a: usize, b: usize| 5 * a.min(b) > 4 * a.max(b);
    labels.retain(|&usual| usual == most || !budgets.iter().any(|&budget| is_near(usual, budget)));
    labels.extend(budgets);
    labels.extend((question.observed > 0).then_some(0));
    labels.sort_unstable();
    labels.dedup();
    Ok(labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_is_round_and_ends_at_every_candidate() {
        let grid = |candidates, observed, budgets| {
            let nodes = candidates + observed;
            let question = Question {
                nodes,
                observed,
                candidates,
                noise: 0.1,
                budgets,
                targets: &[],
            };
            grid(&question, true).unwrap()
        };
        assert_eq!(grid(1, 0, &[]), [1]);
        assert_eq!(grid(115, 0, &[]), [1, 2, 5, 10, 20, 50, 115]);
        assert_eq!(
            grid(1_000_000, 0, &[]),
            [1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
        );
        assert_eq!(grid(115, 0, &[21, 7]), [1, 2, 5, 7, 10, 21, 50, 115]);
        assert_eq!(grid(8, 30, &[]), [0, 1, 2, 5, 8]);
    }
}
