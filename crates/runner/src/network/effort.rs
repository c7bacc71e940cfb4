//! How `predict` spends its time: how far one factor goes, and what the cavity method may add.

use crate::job::FurtherLabels;
use crate::{Error, Panel, human};
use gpcurves_cavity::Cavity;
use gpcurves_exact::labelling::{CurveSimulation, Labelling};
use gpcurves_exact::{Simulation, Solver};
use gpcurves_model::{Budget, CurvePoint, Estimator};

/// Separate points cost this many times their own time, since a target among them calls for more.
const REFINEMENT_FACTOR: f64 = 2.0;
/// The share of the answer's time that the cavity method may add, unless it is asked for.
const CAVITY_SHARE: f64 = 0.1;
/// What an answer takes besides its simulation, mostly to draw the figure.
const FIXED_SECONDS: f64 = 0.25;
/// The memory that the cavity method may take for one data set, unless it is asked for.
const CAVITY_BYTES: f64 = 3e9;
/// The points that a target adds to a curve, about.
const POINTS_FOR_A_TARGET: usize = 2;
/// The fewest data sets that give a usable error bar, and the most that a comparison is worth.
pub(super) const FEWEST_REPLICAS: usize = 4;
pub(super) const CAVITY_REPLICAS: usize = 16;

/// Whether [`predict`](super::predict) also runs the cavity method, to measure its bias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CavityUse {
    /// Where it adds at most a tenth to the time.
    #[default]
    Auto,
    /// Wherever it supports the kernel and fits in memory.
    Always,
    /// Never.
    Never,
}

/// The rough time of each point of `panel` on its own.
///
/// If the solver that `auto` picks would not fit in `memory`, the panel gets the iterative one. It is
/// named there so that saved work of one is never taken for that of the other.
fn point_seconds(panel: &mut Panel, memory: f64) -> Result<Vec<f64>, Error> {
    let simulation = match restricted(panel) {
        Some(labelling) => {
            Simulation::of_labelling(labelling, *panel.problem.kernel(), panel.solver)?
        }
        None => Simulation::new(&panel.problem, 0, panel.solver)?,
    };
    let points = Vec::from_iter(
        panel
            .nus
            .iter()
            .map(|&nu| CurvePoint::new(nu, &panel.noises)),
    );
    let fits = |point| simulation.pilot_cost(point, &panel.simulation).bytes <= memory;
    if panel.solver == Solver::Auto && !points.iter().all(fits) {
        panel.solver = Solver::Iterative;
        return point_seconds(panel, memory);
    }
    let seconds = |point| guess_seconds(&simulation, point, &panel.simulation);
    Ok(points.iter().map(seconds).collect())
}

/// The rough time of one query, before any pilot has run.
fn guess_seconds<E: Estimator>(estimator: &E, query: &E::Query, budget: &Budget) -> f64 {
    let pilots = estimator.pilots() as f64 * estimator.pilot_cost(query, budget).seconds;
    pilots + estimator.plan(query, budget, &[]).seconds()
}

/// Gives the whole curve of `panel` as many of its `labels` as is cheapest, and returns the rough time
/// of its simulation.
pub(super) fn plan_simulation(
    panel: &mut Panel,
    labels: &[usize],
    memory: f64,
) -> Result<f64, Error> {
    let (kernel, solver) = (*panel.problem.kernel(), panel.solver);
    let points = point_seconds(panel, memory)?;
    let beyond = |covered: usize| {
        let (last, others) = points[covered..].split_last().unwrap_or((&0.0, &[]));
        last + REFINEMENT_FACTOR * others.iter().sum::<f64>()
    };
    let (mut covered, mut seconds) = (0, beyond(0));
    if let (
        Some(FurtherLabels {
            labelling,
            on_curve,
            ..
        }),
        Solver::Auto | Solver::Dense,
    ) = (&mut panel.further, solver)
        && let Some(curve) = CurveSimulation::new(labelling, &kernel, panel.noises[0], memory)
    {
        for (count, &depth) in (1..).zip(labels) {
            let total = guess_seconds(&curve, &depth, &panel.simulation) + beyond(count);
            // A whole curve is also the more precise, so it is taken wherever the time hardly matters.
            if total < seconds.max(FIXED_SECONDS) {
                (covered, seconds) = (count, total);
            }
        }
        *on_curve = labels[..covered].to_vec();
    }
    Ok(seconds)
}

/// The labels in hand and the candidates of `panel`, if it has either.
fn restricted(panel: &Panel) -> Option<&std::sync::Arc<Labelling>> {
    let labelling = panel.further.as_ref().map(|labels| &labels.labelling);
    labelling.filter(|labelling| labelling.is_restricted())
}

/// The cavity method on one panel.
struct Aside {
    pilots: usize,
    /// The rough time of one data set at every point.
    seconds: f64,
}

impl Aside {
    fn new(panel: &Panel, wanted: CavityUse, memory: f64) -> Result<Self, String> {
        if wanted == CavityUse::Never {
            return Err("it was not asked for".into());
        }
        if restricted(panel).is_some() {
            return Err(
                "it assumes that every node is a candidate, and that none has a label yet".into(),
            );
        }
        let cavity = Cavity::new(&panel.problem).map_err(|error| error.to_string())?;
        cavity
            .check_curve(&panel.nus, &panel.noises)
            .map_err(|error| error.to_string())?;
        let mut one_data_set = panel.simulation;
        one_data_set.max_samples = Some(1);
        let one = cavity.pilot_cost(&CurvePoint::new(panel.nus[0], &panel.noises), &one_data_set);
        let allowed = match wanted {
            CavityUse::Always => 0.7 * memory,
            _ => CAVITY_BYTES.min(0.5 * memory),
        };
        if one.bytes > allowed {
            let (needed, allowed) = (human::bytes(one.bytes), human::bytes(allowed));
            return Err(format!(
                "it would need {needed} of memory, and may take {allowed}"
            ));
        }
        Ok(Self {
            pilots: cavity.pilots(),
            seconds: one.seconds * (panel.nus.len() + POINTS_FOR_A_TARGET) as f64,
        })
    }

    fn seconds_for(&self, data_sets: usize) -> f64 {
        self.seconds * (self.pilots + data_sets) as f64
    }
}

/// What the cavity method may spend on each panel, or why it is left out. `seconds` is the time of
/// their simulations. The cheapest panels come first, and each may take an equal part of what is left.
pub(super) fn cavity_budgets(
    panels: &[Panel],
    nodes: usize,
    wanted: CavityUse,
    seconds: f64,
    memory: f64,
) -> Vec<Result<Budget, String>> {
    let (mut budgets, mut asides) = (Vec::new(), Vec::new());
    for (index, panel) in panels.iter().enumerate() {
        let aside = Aside::new(panel, wanted, memory);
        budgets.push(
            aside
                .map(|aside| asides.push((index, aside)))
                .map(|()| panel.simulation),
        );
    }
    if wanted == CavityUse::Always {
        return budgets;
    }
    asides.sort_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
    let mut left = CAVITY_SHARE * (FIXED_SECONDS + seconds);
    for (rank, (index, aside)) in asides.iter().enumerate() {
        if aside.seconds_for(FEWEST_REPLICAS) > left {
            budgets[*index] =
                Err("it would add over a tenth to the time (--cavity always runs it)".into());
        } else if let Ok(budget) = &mut budgets[*index] {
            let affordable = left / (asides.len() - rank) as f64 / aside.seconds;
            let data_sets = (affordable as usize)
                .saturating_sub(aside.pilots)
                .clamp(FEWEST_REPLICAS, CAVITY_REPLICAS);
            let replicas = *budget.replicas.get_or_insert(data_sets);
            budget.max_samples = Some((replicas * nodes) as u64);
            left -= aside.seconds_for(replicas);
        }
    }
    budgets
}
