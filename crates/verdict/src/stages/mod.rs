//! What to compute next, so that a panel's verdicts are decided and sharp.
//!
//! A run starts with cheap graphs and few samples. Each later stage takes the first of these steps
//! that is called for and fits the panel's budget:
//!
//! 1. Larger graphs, where the ladder of sizes cannot be trusted.
//! 2. Fresh samples, where an error bar is too wide.
//! 3. Either, to check again a difference that size or a rare event could explain.
//!
//! A step replaces an estimate and is never pooled with it, so the choice to take it biases nothing.

mod climb;
mod recheck;
mod sharpen;
#[cfg(test)]
mod tests;

use crate::FALSE_ALARM;
use crate::judge::{BLIND, Case, Cover, Grounds, each_case};
use crate::ladder::{Ladder, ladders};
use crate::method::Method;
use crate::results::{Fit, Needs, PanelResults, Point, Stages, same};
use gpcurves_model::Budget;

/// The share of the budget that may go to sharpening verdicts that are decided already.
const SHARPENING_SHARE: f64 = 0.25;

/// Thresholds lie near five standard errors. With a bias as well, a larger error bar than this
/// leaves a point [blind](BLIND).
const DECISIVE: f64 = BLIND / 8.0;

/// The error bar of a blind point counts as at least this, which calls for twice its samples or more.
const BLIND_ERROR: f64 = 1.5 * DECISIVE;

/// Each stage at least doubles some cost, so the budget ends a run long before this.
const MOST_STAGES: u32 = 24;

/// One estimate to make, at every noise level. It replaces any earlier one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The simulation, or a form of the cavity method.
    pub method: Method,
    /// The number of nodes, or `None` for an infinite graph.
    pub nodes: Option<usize>,
    /// Examples per node.
    pub nu: f64,
    /// Its precision and limits.
    pub budget: Budget,
}

impl Step {
    /// Whether `point` is an earlier estimate of the same thing.
    pub fn replaces(&self, point: &Point) -> bool {
        let kind = point.kind();
        let is_own =
            kind.is(self.method) || kind.is_simulation() && self.method == Method::Simulation;
        is_own && (point.nodes, point.nu) == (self.nodes, self.nu)
    }
}

/// For a panel's number, a ν, a size and a budget: the next size that holds the panel's ensemble,
/// and the nominal time of simulating it, unless it is out of reach.
pub type Quote<'a> = &'a dyn Fn(usize, f64, usize, Budget) -> Option<(usize, f64)>;

/// The steps of the next stage for each of the analysed `panels`, whose [`Stages`] it updates.
/// There are none once nothing is left to gain within the budgets.
pub fn next(panels: &mut [PanelResults], quote: Quote) -> Vec<Vec<Step>> {
    let findings = each_case(panels, FALSE_ALARM, Finding::new);
    let mut all = Vec::new();
    for (index, (panel, findings)) in panels.iter_mut().zip(findings).enumerate() {
        let Some(mut stages) = panel.stages else {
            all.push(Vec::new());
            continue;
        };
        let quote = |nu, nodes, budget| quote(index, nu, nodes, budget);
        let planner = Planner::new(panel, &findings, stages, &quote);
        let mut steps = Vec::new();
        if stages.count < MOST_STAGES {
            steps = climb::steps(&planner);
            if steps.is_empty() {
                steps = sharpen::steps(&planner);
            }
            if steps.is_empty() {
                steps = recheck::steps(&planner);
                stages.rechecks += u32::from(!steps.is_empty());
            }
        }
        stages.count += u32::from(!steps.is_empty());
        let is_undecided = findings.iter().any(|finding| finding.is_undecided);
        stages.needs = (steps.is_empty() && is_undecided)
            .then(|| planner.needs())
            .flatten();
        panel.stages = Some(stages);
        all.push(steps);
    }
    all
}

/// What the planner needs to know of one theory curve.
struct Finding {
    method: Option<Method>,
    noise: f64,
    /// No further work could change its verdict.
    is_clear: bool,
    /// It is inconclusive for want of size or samples.
    is_undecided: bool,
    /// The ν of a difference that size or a rare event could explain, the most telling first.
    disputed: Vec<f64>,
    /// The ν at which it is blind, mainly through the error bar of its reference.
    blind: Option<f64>,
}

impl Finding {
    fn new(case: &Case) -> Self {
        let grounds = case.grounds();
        let is_clear = match grounds {
            Grounds::Differs(_) => case.differs_beyond_doubt(),
            Grounds::Impossible(_) | Grounds::NoValues => true,
            Grounds::Agrees => case.is_bound && case.bound() == Some(0.0),
            _ => false,
        };
        let mut members = match grounds {
            Grounds::Differs(stretch) if !is_clear => stretch.members.clone(),
            _ => Vec::new(),
        };
        let blind = match grounds {
            Grounds::Blind(point, Cover::ErrorBars) => {
                let [(theory, _), (reference, _)] = point.members[0].0.variances;
                (reference.value > theory.value).then_some(point.from_nu)
            }
            _ => None,
        };
        members.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self {
            method: case.pairing.theory.kind.method,
            noise: case.pairing.theory.noise,
            is_clear,
            is_undecided: matches!(grounds, Grounds::TooSmall(_) | Grounds::Blind(..)),
            blind,
            disputed: members.iter().map(|(point, _)| point.nu).collect(),
        }
    }
}

/// The ladders at one ν, at the noise levels whose verdicts are open. One task serves them all.
struct Column<'a> {
    nu: f64,
    ladders: Vec<Ladder<'a>>,
    /// Their fits. A given graph has none.
    fits: Vec<&'a Fit>,
    /// The factor by which their error bars count here.
    widening: f64,
}

impl<'a> Column<'a> {
    /// The rungs of the longest ladder. The others are its upper part.
    fn rungs(&self) -> &[&'a Point] {
        let rungs = self.ladders.iter().map(|ladder| &ladder.rungs[..]);
        rungs.max_by_key(|rungs| rungs.len()).unwrap_or_default()
    }

    fn top_nodes(&self) -> usize {
        self.rungs()[0].nodes.unwrap_or(1)
    }

    /// The standard error of each ladder's limit, if each rung had `factors` times its samples.
    fn std_errors(&self, factors: &[f64]) -> impl Iterator<Item = f64> {
        (self.ladders.iter()).map(|ladder| self.widening * ladder.std_error(factors))
    }

    /// The largest of those as they stand.
    fn std_error(&self) -> f64 {
        let unchanged = vec![1.0; self.rungs().len()];
        self.std_errors(&unchanged).fold(0.0, f64::max)
    }
}

struct Planner<'a> {
    panel: &'a PanelResults,
    findings: &'a [Finding],
    columns: Vec<Column<'a>>,
    stages: Stages,
    quote: &'a dyn Fn(f64, usize, Budget) -> Option<(usize, f64)>,
}

impl<'a> Planner<'a> {
    fn new(
        panel: &'a PanelResults,
        findings: &'a [Finding],
        stages: Stages,
        quote: &'a dyn Fn(f64, usize, Budget) -> Option<(usize, f64)>,
    ) -> Self {
        let is_open = |noise| (findings.iter()).any(|one| !one.is_clear && same(one.noise, noise));
        let mut columns: Vec<Column> = Vec::new();
        for ladder in ladders(panel) {
            let top = ladder.top();
            if !is_open(top.noise) {
                continue;
            }
            let place = columns.iter().position(|column| column.nu == top.nu);
            let place = place.unwrap_or_else(|| {
                columns.push(Column {
                    nu: top.nu,
                    ladders: Vec::new(),
                    fits: Vec::new(),
                    widening: 1.0,
                });
                columns.len() - 1
            });
            (columns[place].fits).extend(panel.fits.iter().find(|fit| fit.is_at(top)));
            columns[place].ladders.push(ladder);
        }
        // A verdict also counts the neighbours' variances, the bias and the theory's error bar, so
        // it has the last word on which points are blind.
        for column in &mut columns {
            let mut blind = findings.iter().filter_map(|finding| finding.blind);
            if blind.any(|nu| same(nu, column.nu)) {
                column.widening = (BLIND_ERROR / column.std_error()).max(1.0);
            }
        }
        Self {
            panel,
            findings,
            columns,
            stages,
            quote,
        }
    }

    /// The time that is left for deciding verdicts, or for merely sharpening them.
    fn time_left(&self, is_deciding: bool) -> f64 {
        let share = if is_deciding { 1.0 } else { SHARPENING_SHARE };
        share * self.stages.budget - self.stages.seconds
    }

    /// `point` again with `factor` times its samples, and the time of that. It is `None` for a
    /// point that was not sampled.
    fn resample(&self, point: &Point, factor: f64) -> Option<(Step, f64)> {
        let method = match point.kind().is_simulation() {
            true => Method::Simulation,
            false => (point.kind().method).filter(|_| !point.kind().shares_samples)?,
        };
        // A population's size follows the precision, so it is the one that these samples give. The
        // simulation keeps its own: a finer one could choose a solver that takes far longer.
        let is_twin = |other: &&Point| {
            (&other.method, other.nodes, other.nu) == (&point.method, point.nodes, point.nu)
        };
        let observable = self.panel.observable();
        let relative = |one: &Point| one.std_error / observable.scale_at(one.nu, one.error);
        let levels = self.panel.points.iter().filter(is_twin);
        let expected = levels.map(relative).fold(0.0, f64::max) / factor.sqrt();
        let asked = point.precision.filter(|_| point.replicas > 1)?;
        let precision = match method {
            Method::Simulation => asked,
            _ => expected.max(asked / factor).min(asked),
        };
        let mut budget = Budget::new(precision).ok()?;
        budget.samples = Some((point.samples as f64 * factor).ceil() as u64);
        let step = Step {
            method,
            nodes: point.nodes,
            nu: point.nu,
            budget,
        };
        Some((step, factor * point.seconds()))
    }

    /// A rough forecast of what would decide every point, if the simulation is what falls short.
    fn needs(&self) -> Option<Needs> {
        let (mut nodes, mut seconds) = (0, Some(self.stages.seconds));
        for column in &self.columns {
            let spent: f64 = column.rungs().iter().map(|rung| rung.seconds()).sum();
            let excess = column.std_error() / DECISIVE;
            let (size, time) = match climb::needs(self, column) {
                Some(needs) => needs,
                None if excess > 1.0 => (column.top_nodes(), Some(spent * excess * excess)),
                None => continue,
            };
            nodes = nodes.max(size);
            seconds = seconds.zip(time).map(|(sum, time)| sum + time);
        }
        // Steps fall short of their aims at times, and the last must fit in what is left.
        let seconds = seconds.map(|seconds| 2.0 * seconds.max(self.stages.budget));
        (nodes > 0).then_some(Needs { nodes, seconds })
    }
}
