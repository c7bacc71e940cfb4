//! What the average says of each node, label and coefficient, in the labels' own units.

use crate::average::Average;
use crate::likelihood::{Number, Predictive};
use crate::statistics::{Z_95, share_inside};
use crate::support::Likelihood;
use gpcurves_model::context;
use rayon::prelude::*;
use serde::Serialize;

/// What is known about one node. The *function* is the label that is expected there.
///
/// The numbers are NaN for classes, and at a node that lacks a covariate, an exposure or its trials.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodePrediction {
    /// The mean of its labels, or its commonest class, if it has any.
    pub label: Option<f64>,
    /// The posterior mean of the function.
    pub mean: f64,
    /// The posterior standard deviation of the function.
    pub sd: f64,
    /// The standard deviation of a new label here, noise included.
    pub label_sd: f64,
    /// The lower end of the function's 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The median of a new label.
    pub label_median: f64,
    /// The lower end of its 95% interval.
    pub label_low: f64,
    /// The upper end.
    pub label_high: f64,
    /// The posterior mean of the function for each unit of exposure, or each trial.
    pub rate: f64,
    /// The lower end of its 95% interval.
    pub rate_low: f64,
    /// The upper end.
    pub rate_high: f64,
    /// The probability that the rate is above the threshold, if there is one.
    pub exceeds: Option<f64>,
}

impl NodePrediction {
    fn new(number: Option<&Number>, threshold: Option<f64>) -> Self {
        let of = |value: &dyn Fn(&Number) -> f64| number.map_or(f64::NAN, value);
        let [rate_low, rate_high] = [-Z_95, Z_95].map(|z| of(&|own| own.rate_at(z)));
        let [label_low, label_median, label_high] =
            [-Z_95, 0.0, Z_95].map(|z| of(&|own| own.label_at(z)));
        let size = of(&Number::size);
        Self {
            label: None,
            mean: of(&Number::mean),
            sd: size * of(&|own| own.rate[1]),
            label_sd: of(&Number::label_sd),
            low: size * rate_low,
            high: size * rate_high,
            rate: of(&|own| own.rate[0]),
            exceeds: number
                .zip(threshold)
                .map(|(own, threshold)| own.exceeds(threshold)),
            label_median,
            label_low,
            label_high,
            rate_low,
            rate_high,
        }
    }
}

/// A node's label, and its prediction by a fit to all other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HeldOutLabel {
    /// The node.
    pub node: usize,
    /// The mean of its labels. For classes, the share of them that are of the likeliest class.
    pub label: f64,
    /// The prediction. For classes, the probability of the likeliest class.
    pub mean: f64,
    /// The standard deviation expected of a single label about the prediction.
    pub sd: f64,
    #[serde(skip)]
    is_covered: bool,
}

impl HeldOutLabel {
    /// Whether most of the node's labels lie in their 95% interval.
    pub fn is_covered(&self) -> bool {
        self.is_covered
    }
}

/// A term of the latent function's mean: for Gaussian labels in their units, and else a logarithm of
/// the label, of its rate or of its odds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The covariate, or `constant`. For classes, the class comes first: `oak: constant`.
    pub name: String,
    /// The posterior mean, for each unit of the covariate.
    pub value: f64,
    /// The posterior standard deviation.
    pub sd: f64,
}

/// The prediction at each node, and for classes their probabilities there.
pub(crate) fn nodes(
    average: &Average<'_>,
    threshold: Option<f64>,
) -> (Vec<NodePrediction>, Vec<Vec<f64>>) {
    let data = average.observations.data;
    let predict = |node: usize| {
        context::check();
        match data.labels.is_complete(node).then(|| average.at(node)) {
            Some(Predictive::Number(number)) => {
                (NodePrediction::new(Some(&number), threshold), Vec::new())
            }
            Some(Predictive::Classes(chances)) => (NodePrediction::new(None, None), chances),
            None => (NodePrediction::new(None, None), Vec::new()),
        }
    };
    let (mut nodes, mut chances): (Vec<_>, Vec<_>) = (0..data.design.nrows())
        .into_par_iter()
        .map(predict)
        .unzip();
    (data.nodes.iter().enumerate()).for_each(|(i, &node)| nodes[node].label = Some(data.label(i)));
    if average.observations.likelihood != Likelihood::Classes {
        chances = Vec::new();
    }
    (nodes, chances)
}

pub(crate) fn held_out(average: &Average<'_>) -> Vec<HeldOutLabel> {
    let data = average.observations.data;
    let held_out = |(i, law): (usize, &Predictive)| {
        let mean = law.mean();
        let (label, sd) = match law.number() {
            Some(number) => (data.label(i), number.label_sd()),
            None => (
                data.mean_over(i, |y| f64::from(!law.misses(y, data.support))),
                (mean * (1.0 - mean)).sqrt(),
            ),
        };
        let inside = data.mean_over(i, |y| {
            f64::from(share_inside(law.rank(y, data.support), 0.95) > 0.0)
        });
        HeldOutLabel {
            node: data.nodes[i],
            label,
            mean,
            sd,
            is_covered: inside >= 0.5,
        }
    };
    average.left_out.iter().enumerate().map(held_out).collect()
}

pub(crate) fn coefficients(average: &Average<'_>) -> Vec<Coefficient> {
    let (data, functions) = (average.observations.data, &average.observations.functions);
    let coefficient = |function: usize, term: usize| {
        let (units, own) = (
            functions[function].units,
            average.coefficient(function, term),
        );
        let (name, offset, unit) = match term.checked_sub(1) {
            None => ("constant", units.centre, units.spread),
            Some(k) => (
                &data.covariates[k].name[..],
                0.0,
                units.spread / data.covariate_units[k].spread,
            ),
        };
        // Two classes have one function, which is that of the second.
        let classes = data.support.classes.iter().rev().take(functions.len());
        Coefficient {
            name: classes
                .rev()
                .nth(function)
                .map_or(name.into(), |class| format!("{}: {name}", class.1)),
            value: offset + unit * own.mean,
            sd: unit * own.variance.sqrt(),
        }
    };
    let terms = |function: usize| (0..data.terms()).map(move |term| coefficient(function, term));
    (0..functions.len()).flat_map(terms).collect()
}
