//! Whether the model suits the labels, and whether the graph helps.

use crate::average::{Anchor, HeldOutLabel};
use crate::data::Data;
use crate::error::Result;
use crate::labels::Labels;
use crate::models::Models;
use crate::regression::Regression;
use crate::statistics::{Z_95, mean, median};
use gpcurves_graphs::Graph;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

/// The Bayes factor that is by convention strong evidence.
const STRONG_EVIDENCE: f64 = 20.0;
/// A check fails at this many standard errors, which a right model does about once in 400 fits.
const ALARM: f64 = 3.0;
/// The intervals that are checked, and the miss in their coverage that is too small to matter,
/// however many labels show it. The second is a factor of about 1.4 in the width.
const INTERVALS: [(f64, f64); 2] = [(0.95, 0.03), (0.5, 0.15)];
/// Below this many labelled nodes, the leave-one-out error itself is uncertain by over a quarter.
const FEW_LABELS: usize = 30;
/// The skewness of an exponential distribution. Beyond it, intervals about the mean mislead.
const STRONG_SKEW: f64 = 2.0;
/// A gross outlier misses its prediction by this many robust standard deviations.
const GROSS: f64 = 8.0;
/// The nodes that a warning names.
const NAMED: usize = 5;

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// The leave-one-out check of the intervals failed.
    WrongModel,
    /// The labels are strongly skewed.
    Skew,
    /// Some labels are far from what the others predict.
    Outliers,
    /// There are too few labels to check the model.
    FewLabels,
    /// Repeated labels were taken for copies.
    Copies,
    /// Some nodes have no path to a label.
    UnlabelledComponents,
}

/// A reason to doubt the results.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// The facts, and what to do.
    pub message: String,
}

/// The intervals, held against labels that were left out one node at a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct IntervalCheck {
    /// The root mean squared error of those labels.
    pub rmse: f64,
    /// The share of the labelled nodes inside their 95% intervals.
    pub coverage: f64,
    /// The share inside their 50% intervals.
    pub coverage_50: f64,
    /// Whether the shares are within 92–98% and 35–65%, or within three standard errors of 95% and 50%.
    pub passed: bool,
}

impl IntervalCheck {
    pub(crate) fn new(data: &Data, held_out: &[HeldOutLabel], anchor: &Anchor) -> Self {
        let independent = held_out.len() as f64 / anchor.dependence;
        let check = |(level, harmless): (f64, f64)| {
            let z = Normal::standard().inverse_cdf(0.5 + 0.5 * level);
            let share = mean(
                held_out
                    .iter()
                    .map(|label| f64::from(score(label).abs() <= z)),
            );
            // Half a label is the correction for continuity.
            let allowed = ALARM * (level * (1.0 - level) / independent).sqrt() + 0.5 / independent;
            (share, (share - level).abs() <= allowed.max(harmless))
        };
        let [wide, narrow] = INTERVALS.map(check);
        Self {
            rmse: data.units.spread * anchor.error.sqrt(),
            coverage: wide.0,
            coverage_50: narrow.0,
            passed: wide.1 && narrow.1,
        }
    }
}

fn score(label: &HeldOutLabel) -> f64 {
    (label.label - label.mean) / label.sd
}

/// The models on the graph, against the mean and the covariates alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GraphCheck {
    /// Whether the Bayes factor is at least 20.
    pub helps: bool,
    /// The logarithm of the Bayes factor in favour of the graph.
    pub ln_bayes_factor: f64,
    /// The leave-one-out error without the graph.
    pub rmse_without: f64,
}

impl GraphCheck {
    pub(crate) fn new(data: &Data, models: &Models) -> Result<Self> {
        let (plain, left_out) = Regression::without_graph(data)?;
        let ln_bayes_factor = models.ln_evidence - plain.likelihood.ln_with_best_amplitude();
        Ok(Self {
            helps: ln_bayes_factor >= STRONG_EVIDENCE.ln(),
            ln_bayes_factor,
            rmse_without: data.units.spread
                * data
                    .mean_squared_error(left_out.iter().map(|own| own.residual))
                    .sqrt(),
        })
    }
}

pub(crate) fn warnings(
    graph: &Graph,
    labels: &Labels,
    data: &Data,
    held_out: &[HeldOutLabel],
    intervals: &IntervalCheck,
) -> Vec<Warning> {
    let wrong_model = (!intervals.passed).then(|| {
        format!(
            "the model does not suit these labels: left out in turn, {:.0}% of them lie in their \
             95% intervals and {:.0}% in their 50% intervals. Do not rely on the intervals of single \
             nodes. The forecast is anchored to the errors really made",
            100.0 * intervals.coverage,
            100.0 * intervals.coverage_50
        )
    });
    let few = (held_out.len() < FEW_LABELS).then(|| {
        format!(
            "only {} nodes have a label, which is too few to check the model; the forecast is rough",
            held_out.len()
        )
    });
    let all = [
        (WarningKind::Copies, copies(data)),
        (WarningKind::FewLabels, few),
        (WarningKind::Skew, skew(data)),
        (WarningKind::Outliers, outliers(labels, held_out)),
        (WarningKind::WrongModel, wrong_model),
        (WarningKind::UnlabelledComponents, unreached(graph, data)),
    ];
    let warning =
        |(kind, message): (_, Option<_>)| message.map(|message| Warning { kind, message });
    all.into_iter().filter_map(warning).collect()
}

fn copies(data: &Data) -> Option<String> {
    (data.copies > 0).then(|| {
        format!(
            "repeated labels are all, or nearly all, equal to another at their node, so the equal ones \
             ({}) were taken for copies and left out",
            data.copies
        )
    })
}

fn skew(data: &Data) -> Option<String> {
    let centre = mean(data.means.iter().copied());
    let moment = |power| mean(data.means.iter().map(|y| (y - centre).powi(power)));
    let skewness = moment(3) / moment(2).powf(1.5);
    (skewness.abs() > STRONG_SKEW).then(|| {
        format!(
            "the labels are strongly skewed (skewness {skewness:.1}), so a few of them decide the \
             error. If those are codes that mean \"missing\", write NA. Otherwise a transform such as \
             the logarithm may suit the model better"
        )
    })
}

fn outliers(labels: &Labels, held_out: &[HeldOutLabel]) -> Option<String> {
    // An outlier widens every interval but its own, so the scores are scaled by their median. Where
    // most labels are predicted exactly that median is tiny, so the model must be surprised too.
    let spread = median(held_out.iter().map(|label| score(label).abs()))
        / Normal::standard().inverse_cdf(0.75);
    let threshold = (GROSS * spread).max(2.0 * Z_95);
    let mut gross = Vec::from_iter(
        held_out
            .iter()
            .filter(|label| score(label).abs() > threshold),
    );
    gross.sort_by(|a, b| score(b).abs().total_cmp(&score(a).abs()));
    // An outlier drags its neighbours' predictions along. There the prediction is odd, not the label.
    let (worst, usual) = (
        gross.first()?.node,
        median(held_out.iter().map(|label| label.label)),
    );
    gross.retain(|own| own.node == worst || (own.label - usual).abs() > (own.mean - usual).abs());
    let names = Vec::from_iter(
        gross
            .iter()
            .take(NAMED)
            .map(|label| labels.name(label.node)),
    );
    let more = match gross.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    Some(format!(
        "gross outliers, far from what the other labels predict, at these nodes: {}{more}. \
             Check them for slips and for codes that mean \"missing\"",
        names.join(", ")
    ))
}

fn unreached(graph: &Graph, data: &Data) -> Option<String> {
    let nodes = data.unreached(graph).into_iter().filter(|&is| is).count();
    (nodes > 0).then(|| {
        format!(
            "components without a label hold {nodes} of the nodes, whose predictions come from the \
             mean and the covariates alone"
        )
    })
}
