//! From labels to all the answers.

use crate::average::{Average, Wanted};
use crate::checks::{GraphCheck, IntervalCheck};
use crate::clusters::ClusterCheck;
use crate::data::Data;
use crate::engine::Engine;
use crate::error::{FitError, Result};
use crate::family::weightings;
use crate::forecast::{self, Anchor, Floor, Forecast, ForecastPoint, Outlook, Target};
use crate::groups::{GroupMean, Groups};
use crate::labels::Labels;
use crate::learning::{LikelihoodScore, learn};
use crate::options::ModelOptions;
use crate::predictions::{self, Coefficient, HeldOutLabel, NodePrediction};
use crate::progress::Watcher;
use crate::search::Cell;
use crate::support::{Likelihood, Support};
use crate::warnings::{Warning, warnings};
use gpcurves_graphs::Graph;
use gpcurves_model::Kernel;
use serde::Serialize;

/// The rivals that are reported.
const RIVALS: usize = 5;

/// What [`fit`] is asked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FitOptions {
    /// What is fixed about the model.
    pub model: ModelOptions,
    /// Totals of labels, those in hand included, at which to forecast the error.
    pub budgets: Vec<usize>,
    /// Root mean squared errors, in the labels' units, for which to find the labels needed.
    pub target_rmse: Vec<f64>,
    /// How many candidates to suggest.
    pub suggest: usize,
    /// A value of the function, or of its rate, for the probability that each node is above it.
    pub threshold: Option<f64>,
}

/// The most probable model among those that differ only in range and noise.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Model {
    /// The kernel, whose prior variances have the mean 1.
    pub kernel: Kernel,
    /// Whether it uses the weights, if the graph was tried with and without them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weighted: Option<bool>,
    /// The posterior probability of its shape, Laplacian, normalisation and use of the weights.
    pub probability: f64,
    /// The factor α on the kernel's function: in the labels' units if they are Gaussian, and else
    /// in those of the latent function.
    pub amplitude: f64,
    /// The standard deviation of the white noise, in the same units.
    pub noise_sd: f64,
    /// A typical label's variance over α²: the noise that a learning curve of this kernel takes.
    pub relative_noise: f64,
}

impl Model {
    fn new(engine: &Engine<'_>, average: &Average<'_>, probability: f64, cell: &Cell) -> Self {
        let observations = average.observations;
        // The search scales a kernel on the labelled nodes, which stand for all unless it predicted.
        let same = average
            .members
            .iter()
            .find(|member| member.cell.kernel == cell.kernel);
        let scale = same.and_then(|member| member.scale).unwrap_or(1.0);
        let amplitude = observations.functions[0].units.spread * cell.setting.amplitude.sqrt();
        let noise_sd = match engine.options.noise {
            Some(fixed) => fixed.sqrt(),
            None => amplitude * cell.setting.noise.sqrt(),
        };
        Self {
            kernel: cell.kernel,
            weighted: engine.is_weighted(cell.place.series),
            probability: probability.min(1.0),
            amplitude: amplitude * scale.sqrt(),
            noise_sd,
            relative_noise: observations.new_variance(cell.setting) / scale,
        }
    }
}

/// The answer of [`fit`], in the labels' units. Its serial form leaves out the lists of nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// The labels used.
    pub labels: usize,
    /// The candidates that have no label yet.
    pub unlabelled_candidates: usize,
    /// The likelihood used.
    pub likelihood: Likelihood,
    /// Those that it was chosen among, if there was a choice.
    pub likelihoods: Vec<LikelihoodScore>,
    /// The names of the classes, if the labels are classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// The threshold, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// The leading model. Predictions and forecasts are averages over it and its rivals.
    pub model: Model,
    /// The next most probable, in order.
    pub rivals: Vec<Model>,
    /// The kernels whose likelihood was computed.
    pub kernels_tried: usize,
    /// The constant, and the effect of each covariate.
    pub coefficients: Vec<Coefficient>,
    /// Whether the graph helps.
    pub graph: GraphCheck,
    /// Whether the intervals hold.
    pub leave_one_out: IntervalCheck,
    /// The error from the labels in hand onwards, with a point for each budget.
    pub forecast: Vec<ForecastPoint>,
    /// The error that no number of labels will pass.
    pub floor: Floor,
    /// The answer for each budget.
    pub budgets: Vec<ForecastPoint>,
    /// The answer for each target.
    pub targets: Vec<Target>,
    /// What is worth knowing about how the answers came about.
    pub notes: Vec<String>,
    /// Reasons to doubt the results.
    pub warnings: Vec<Warning>,
    /// The candidates to label next, in order.
    #[serde(skip)]
    pub suggestions: Vec<usize>,
    /// The prediction at each node.
    #[serde(skip)]
    pub nodes: Vec<NodePrediction>,
    /// For classes: the probability of each at each node. A node that lacks a covariate has none.
    #[serde(skip)]
    pub probabilities: Vec<Vec<f64>>,
    /// The mean over each group of nodes.
    #[serde(skip)]
    pub groups: Vec<GroupMean>,
    /// The prediction of each labelled node from the others.
    #[serde(skip)]
    pub held_out: Vec<HeldOutLabel>,
}

/// Learns the model, predicts every node, and forecasts the error of more labels.
///
/// It works within the threads and the memory of the current [`Context`](gpcurves_model::context).
/// The result does not depend on the number of threads, nor on the order of the labels.
///
/// # Errors
/// If the labels or the options are at fault, the work does not fit in memory, or `watcher` stops it.
pub fn fit(
    graph: &Graph,
    labels: &Labels,
    options: &FitOptions,
    watcher: &Watcher<'_>,
) -> Result<Fit> {
    labels.check(graph.node_count())?;
    let support = Support::new(labels, options.model.likelihood, options.model.noise)?;
    let data = Data::new(&labels.values, labels, &support, graph)?;
    let candidates = data.unlabelled(labels.candidates.as_deref());
    let (in_hand, most) = (data.total(), data.total() + candidates.len());
    check_questions(options, &data, most)?;

    let weightings = weightings(graph, &options.model)?;
    let engine = Engine::new(&weightings, &options.model, 1, watcher)?;
    let priors = engine.at(&data.nodes)?;
    let learnt = learn(&priors, &data)?;
    let groups = Groups::new(labels);
    let wanted = Wanted {
        everywhere: true,
        groups: Some(&groups),
        suggestions: (options.suggest, &candidates),
    };
    let average = Average::new(&priors, &learnt, wanted)?;
    let (anchor, clusters) = (
        Anchor::new(&average),
        ClusterCheck::new(&priors, &learnt, &candidates)?,
    );
    let outlook = Outlook {
        candidates: &candidates,
        totals: &forecast::totals(in_hand, most, &options.budgets),
        needed: options.budgets.iter().copied().fold(in_hand, usize::max),
        clusters,
        seed: options.model.seed,
    };
    let forecast = Forecast::new(&priors, &average, &anchor, &outlook)?;
    let point = |&budget: &usize| forecast.points.iter().find(|point| point.labels == budget);

    let leaders = learnt.models.leaders();
    let model =
        |(probability, cell): &(f64, Cell)| Model::new(&engine, &average, *probability, cell);
    let weighted = |(share, cell): &(f64, Cell)| {
        Some(share * f64::from(engine.is_weighted(cell.place.series)?))
    };
    let weights_help = leaders
        .iter()
        .map(weighted)
        .sum::<Option<f64>>()
        .map(|sum| sum.min(1.0));
    let leave_one_out = IntervalCheck::new(&average, &anchor, clusters);
    let (nodes, probabilities) = predictions::nodes(&average, options.threshold);
    let likelihood = learnt.observations.likelihood;
    let own_notes = notes(&data, likelihood, &nodes, candidates.len()).chain(engine.odd_weights());
    Ok(Fit {
        labels: in_hand,
        unlabelled_candidates: candidates.len(),
        likelihood,
        likelihoods: learnt.scores.clone(),
        classes: support
            .classes
            .iter()
            .map(|class| class.1.clone())
            .collect(),
        threshold: options.threshold,
        model: model(&leaders[0]),
        rivals: leaders[1..].iter().take(RIVALS).map(model).collect(),
        kernels_tried: learnt.models.kernels_tried(),
        coefficients: predictions::coefficients(&average),
        graph: GraphCheck::new(&learnt, weights_help)?,
        floor: forecast.floor,
        budgets: options.budgets.iter().filter_map(point).copied().collect(),
        targets: options
            .target_rmse
            .iter()
            .map(|&rmse| forecast.target(rmse))
            .collect(),
        forecast: forecast.points,
        notes: own_notes
            .chain(learnt.models.notes.iter().cloned())
            .collect(),
        warnings: warnings(&average, &leave_one_out),
        suggestions: average.suggestions.clone(),
        groups: groups.means(
            &learnt.observations,
            |group| average.group(group),
            |node| nodes[node].mean,
        ),
        held_out: predictions::held_out(&average),
        leave_one_out,
        nodes,
        probabilities,
    })
}

fn notes(
    data: &Data<'_>,
    likelihood: Likelihood,
    nodes: &[NodePrediction],
    candidates: usize,
) -> impl Iterator<Item = String> + use<> {
    let [least, most] = data.support.bounds;
    let is_cut = |node: &&NodePrediction| node.label_low <= least || node.label_high >= most;
    let cut = nodes.iter().filter(is_cut).count();
    let lacking = (0..nodes.len())
        .filter(|&node| !data.labels.is_complete(node))
        .count();
    let notes = [
        (cut > 0 && likelihood.counts().is_none()).then(|| {
            let range = if most.is_finite() { "from 0 to 1" } else { "at 0 or above" };
            format!(
                "all labels lie {range}, so predictions and intervals are kept there, which cuts them \
                 at {cut} of the nodes; `--likelihood {likelihood}` lifts that"
            )
        }),
        (lacking > 0).then(|| format!("{lacking} of the nodes lack a covariate, so they have no prediction and are no candidates")),
        (candidates == 0).then(|| "every candidate has a label, so the forecast is the leave-one-out error alone".into()),
    ];
    notes.into_iter().flatten()
}

fn check_questions(options: &FitOptions, data: &Data<'_>, most: usize) -> Result<()> {
    let (in_hand, refuse) = (data.total(), |message: String| {
        Err(FitError::Input(message))
    });
    if let Some(budget) = options
        .budgets
        .iter()
        .find(|budget| !(in_hand..=most).contains(budget))
    {
        return refuse(format!(
            "a budget is a total of labels, from the {in_hand} in hand to the {most} with every \
             candidate labelled, but one is {budget}"
        ));
    }
    if let Some(rmse) = options
        .target_rmse
        .iter()
        .find(|&&rmse| !(rmse > 0.0 && rmse.is_finite()))
    {
        return refuse(format!(
            "a target RMSE must be a positive number, but one is {rmse}"
        ));
    }
    if let Some(threshold) = options.threshold.filter(|threshold| !threshold.is_finite()) {
        return refuse(format!("the threshold must be a number, not {threshold}"));
    }
    if !data.support.classes.is_empty()
        && (options.threshold.is_some() || !data.labels.groups.is_empty())
    {
        return refuse(
            "classes have no order and no mean, so --threshold and --groups need labels that are \
             numbers; for the share of one class, label it 1 and the rest 0"
                .into(),
        );
    }
    Ok(())
}
