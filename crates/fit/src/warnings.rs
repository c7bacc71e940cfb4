//! Reasons to doubt a fit.

use crate::average::Average;
use crate::checks::{IntervalCheck, Outcome};
use crate::data::Data;
use crate::likelihood::Observations;
use crate::statistics::{Z_95, mean, median};
use crate::support::Likelihood;
use serde::Serialize;

/// The skewness of an exponential distribution. Beyond it, intervals about the mean mislead.
const STRONG_SKEW: f64 = 2.0;
/// The median of the size of a standard normal.
const MEDIAN_SIZE: f64 = 0.674_489_75;
/// A gross outlier misses its prediction by this many robust standard deviations.
const GROSS: f64 = 8.0;
/// Labels stand apart if they are at most this part of all, and a gap of this many robust standard
/// deviations lies between them and the rest. A normal sample has no such gap.
const APART: (usize, f64) = (5, 3.0);
/// A count says enough to stand apart if this many events are expected.
const INFORMATIVE: f64 = 5.0;
/// The least or greatest value is a spike if this many labels have it, and over twice as many as any other.
const SPIKE: usize = 5;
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
    /// The labels lie much closer to each other than to the candidates.
    Clustered,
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

pub(crate) fn warnings(average: &Average<'_>, check: &IntervalCheck) -> Vec<Warning> {
    let data = average.observations.data;
    let wrong_model = (check.outcome == Outcome::Fails).then(|| {
        let [all, lowest, highest] = [[check.coverage, check.coverage_50], check.coverage_lowest, check.coverage_highest]
            .map(|[wide, narrow]| format!("{:.0}% and {:.0}%", 100.0 * wide, 100.0 * narrow));
        format!(
            "the model does not suit these labels: left out in turn, {all} of them lie in their 95% and \
             50% intervals ({lowest} among the lowest predictions, and {highest} among the highest). Do \
             not rely on the intervals of single nodes. The forecast is anchored to the errors really made"
        )
    });
    let few = (check.outcome == Outcome::Inconclusive && check.clusters.is_none()).then(|| {
        format!(
            "only {} nodes have a label, which is too few to check the model; the forecast is rough",
            data.nodes.len()
        )
    });
    let clustered = check.clusters.map(|own| {
        format!(
            "the labels are clustered: they lie {:.1} edges from the nearest other, and the candidates \
             {:.1}. Left out in {} blocks, {:.0}% of them lie in their 95% intervals. The forecast allows \
             for that, but only labels elsewhere can show whether the rest of the graph is alike",
            own.label_distance, own.candidate_distance, own.blocks, 100.0 * own.coverage
        )
    });
    let all = [
        (WarningKind::Copies, copies(data)),
        (WarningKind::FewLabels, few),
        (WarningKind::Clustered, clustered),
        (WarningKind::Skew, skew(average.observations)),
        (WarningKind::Outliers, outliers(average)),
        (WarningKind::WrongModel, wrong_model),
        (WarningKind::UnlabelledComponents, unreached(data)),
    ];
    let warning =
        |(kind, message): (_, Option<_>)| message.map(|message| Warning { kind, message });
    all.into_iter().filter_map(warning).collect()
}

fn copies(data: &Data<'_>) -> Option<String> {
    (data.copies > 0).then(|| {
        format!(
            "repeated labels are all, or nearly all, equal to another at their node, so the equal ones \
             ({}) were taken for copies and left out",
            data.copies
        )
    })
}

fn skew(observations: &Observations<'_>) -> Option<String> {
    let values = &observations.functions[0].values;
    let centre = mean(values.iter().copied());
    let moment = |power| mean(values.iter().map(|y| (y - centre).powi(power)));
    let skewness = moment(3) / moment(2).powf(1.5);
    (observations.likelihood == Likelihood::Gaussian && skewness.abs() > STRONG_SKEW).then(|| {
        format!(
            "the labels are strongly skewed (skewness {skewness:.1}), so a few of them decide the \
             error. If those are codes that mean \"missing\", write NA. If the labels are rates, fit \
             their counts with --exposure"
        )
    })
}

fn outliers(average: &Average<'_>) -> Option<String> {
    let (observations, data) = (average.observations, average.observations.data);
    if observations.classifies() {
        return None;
    }
    // Wild labels that are many, or neighbours, widen all intervals and predict each other. So they
    // are also sought among the values alone.
    let mut wild = surprising(average);
    let others = apart(observations).into_iter().chain(spike(observations));
    others.for_each(|i| wild.extend(Some(i).filter(|i| !wild.contains(i))));
    let names = Vec::from_iter(
        wild.iter()
            .take(NAMED)
            .map(|&i| data.labels.name(data.nodes[i])),
    );
    let more = match wild.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!wild.is_empty()).then(|| {
        format!(
            "outliers, far from what the other labels predict or all at one extreme value, at these \
             nodes: {}{more}. Check them for slips, for limits of detection, and for codes that mean \
             \"missing\"",
            names.join(", ")
        )
    })
}

/// The labelled nodes that miss their prediction grossly, the worst first.
fn surprising(average: &Average<'_>) -> Vec<usize> {
    let (data, laws) = (average.observations.data, &average.left_out);
    let score = |i: usize| {
        laws[i]
            .number()
            .map_or(0.0, |own| own.score(data.label(i)).abs())
    };
    // An outlier widens every interval but its own, so the scores are scaled by their median. Where
    // most labels are predicted exactly that median is tiny, so the model must be surprised too.
    let threshold = (GROSS * median((0..laws.len()).map(score)) / MEDIAN_SIZE).max(2.0 * Z_95);
    let mut gross = Vec::from_iter((0..laws.len()).filter(|&i| score(i) > threshold));
    gross.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
    // An outlier drags its neighbours' predictions along. There the prediction is odd, not the label.
    let (worst, usual) = (
        gross.first().copied(),
        median((0..laws.len()).map(|i| data.label(i))),
    );
    gross.retain(|&i| {
        Some(i) == worst || (data.label(i) - usual).abs() > (laws[i].mean() - usual).abs()
    });
    gross
}

/// The labelled nodes of a small group that a wide gap parts from the rest, on the latent scale.
fn apart(observations: &Observations<'_>) -> Vec<usize> {
    let (data, sites) = (observations.data, &observations.functions[0]);
    let latent = |i: usize| match observations.likelihood.counts() {
        None => Some(sites.values[i]),
        Some(counts) => (data.total_size(i) * counts.variance(sites.units.centre) >= INFORMATIVE)
            .then(|| {
                counts
                    .estimate(data.values[i].iter().sum(), data.total_size(i))
                    .mean
            }),
    };
    let mut sorted = Vec::from_iter((0..data.nodes.len()).filter_map(|i| Some((latent(i)?, i))));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (count, most) = (sorted.len(), sorted.len() / APART.0);
    if most < 2 {
        return Vec::new();
    }
    let centre = sorted[count / 2].0;
    let least_gap = APART.1 * median(sorted.iter().map(|own| (own.0 - centre).abs())) / MEDIAN_SIZE;
    let is_gap = |&k: &usize| least_gap > 0.0 && sorted[k].0 - sorted[k - 1].0 > least_gap;
    // A single label cannot hide, and is left to its residual.
    let low = (2..=most).rev().find(is_gap).unwrap_or(0);
    let high = (count - most..count - 1).find(is_gap).unwrap_or(count);
    sorted[..low]
        .iter()
        .chain(&sorted[high..])
        .map(|own| own.1)
        .collect()
}

/// The labelled nodes that share the least or the greatest value, where labels are measurements.
fn spike(observations: &Observations<'_>) -> Vec<usize> {
    let data = observations.data;
    let mut sorted = Vec::from_iter((0..data.nodes.len()).map(|i| (data.label(i), i)));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let runs = Vec::from_iter(sorted.chunk_by(|a, b| a.0 == b.0));
    let ([first, inner @ .., last], None) = (&runs[..], observations.likelihood.counts()) else {
        return Vec::new();
    };
    let usual = inner
        .iter()
        .map(|run| run.len())
        .max()
        .unwrap_or(data.nodes.len());
    let spikes = [first, last]
        .into_iter()
        .filter(|run| run.len() >= SPIKE && run.len() > 2 * usual);
    spikes.flat_map(|run| run.iter().map(|own| own.1)).collect()
}

fn unreached(data: &Data<'_>) -> Option<String> {
    let alone = data
        .nodes
        .iter()
        .filter(|&&node| data.unreached[node])
        .count();
    let nodes = data.unreached.iter().filter(|&&is| is).count() - alone;
    (nodes > 0).then(|| {
        format!(
            "components without a label hold {nodes} of the nodes, whose predictions come from the \
             mean and the covariates alone"
        )
    })
}
