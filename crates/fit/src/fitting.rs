//! From labels to all the answers.

use crate::average::{Average, Coefficient, HeldOutLabel, NodePrediction};
use crate::checks::{self, GraphCheck, IntervalCheck, Warning};
use crate::data::Data;
use crate::engine::Engine;
use crate::error::{FitError, Result};
use crate::forecast::{self, Floor, Forecast, ForecastPoint, Outlook, Target};
use crate::labels::Labels;
use crate::models::Cell;
use crate::options::ModelOptions;
use crate::progress::{Stage, Steps, Watcher};
use crate::search::search;
use crate::suggest::suggest;
use gpcurves_exact::Solver;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Laplacian, Normalisation, Shape};
use serde::{Serialize, Serializer};

/// The rivals that are reported.
const RIVALS: usize = 5;
/// The iterative solver's curve costs the cube of its length, so it stops after this many further
/// labels, unless a budget asks for more.
const ITERATIVE_HORIZON: usize = 2000;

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
}

/// The most probable model among those that differ only in range and noise.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Model {
    /// The kernel, whose prior variances have the mean 1.
    #[serde(serialize_with = "as_in_a_config")]
    pub kernel: Kernel,
    /// The posterior probability of its shape, Laplacian and normalisation.
    pub probability: f64,
    /// The factor α on the kernel's function, in the labels' units.
    pub amplitude: f64,
    /// The standard deviation of a label's noise, in the labels' units.
    pub noise_sd: f64,
    /// The noise variance over α², which is the noise that a learning curve of this kernel takes.
    pub relative_noise: f64,
}

fn as_in_a_config<S: Serializer>(
    kernel: &Kernel,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Table {
        #[serde(flatten)]
        shape: Shape,
        normalisation: Normalisation,
        #[serde(skip_serializing_if = "Option::is_none")]
        laplacian: Option<Laplacian>,
        #[serde(skip_serializing_if = "Option::is_none")]
        isolated_laplacian: Option<u8>,
    }
    let is_zero =
        kernel.laplacian() == Laplacian::Normalised && kernel.laplacian_diagonal(0.0) == 0.0;
    let table = Table {
        shape: kernel.shape(),
        normalisation: kernel.normalisation(),
        laplacian: kernel.takes_any_laplacian().then(|| kernel.laplacian()),
        isolated_laplacian: is_zero.then_some(0),
    };
    table.serialize(serializer)
}

impl Model {
    fn new(data: &Data, probability: f64, cell: &Cell) -> Self {
        let amplitude = data.units.spread * cell.amplitude.sqrt();
        Self {
            kernel: cell.kernel,
            probability: probability.min(1.0),
            amplitude,
            noise_sd: amplitude * cell.noise.sqrt(),
            relative_noise: cell.noise,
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
    /// How the search was narrowed, and the like.
    pub notes: Vec<String>,
    /// Reasons to doubt the results.
    pub warnings: Vec<Warning>,
    /// The candidates to label next, in order.
    #[serde(skip)]
    pub suggestions: Vec<usize>,
    /// The prediction at each node.
    #[serde(skip)]
    pub nodes: Vec<NodePrediction>,
    /// The prediction of each labelled node from the others.
    #[serde(skip)]
    pub held_out: Vec<HeldOutLabel>,
}

/// Learns the model, predicts every node, and forecasts the error of more labels.
///
/// It uses rayon's current pool. The result does not depend on the number of threads, nor on the
/// order of the labels.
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
    let data = Data::new(
        &labels.values,
        labels,
        graph.node_count(),
        options.model.noise,
    )?;
    let candidates = data.unlabelled(labels.candidates.as_deref());
    let (in_hand, most) = (data.total(), data.total() + candidates.len());
    check_questions(options, in_hand, most)?;

    let engine = Engine::new(graph, &options.model)?;
    let models = search(&engine, &data, watcher)?;
    let average = Average::new(&engine, &data, &models, true, watcher)?;
    let (anchor, held_out) = (average.anchor(), average.held_out());
    let (nodes, coefficients) = (average.nodes(), average.coefficients(labels));
    drop(average);

    let last = match engine.solver {
        Solver::Iterative => most.min(in_hand + ITERATIVE_HORIZON),
        _ => most,
    };
    let outlook = Outlook {
        candidates: &candidates,
        totals: &forecast::totals(in_hand, last, &options.budgets, engine.is_costly),
        seed: options.model.seed,
    };
    let forecast = Forecast::new(&engine, &data, &models, &anchor, &outlook, watcher)?;
    let point = |&budget: &usize| forecast.points.iter().find(|point| point.labels == budget);

    let leaders = models.leaders();
    if options.suggest > 0 {
        Steps::start(watcher, Stage::Suggest, Some(1))?;
    }
    let suggestions = suggest(&engine, &data, &leaders[0].1, &candidates, options.suggest)?;
    let notes = [
        engine.notice.clone(),
        engine.odd_weights(),
        (models.is_at_limit).then(|| {
            "the best range is about the longest that the sparse solver can do accurately; the dense \
             solver tries longer ones"
                .into()
        }),
        (models.was_cut_short)
            .then(|| "to save time, some plausible kernels were left untried".into()),
        (candidates.is_empty()).then(|| {
            "every candidate has a label, so the forecast is the leave-one-out error alone".into()
        }),
    ];
    let leave_one_out = IntervalCheck::new(&data, &held_out, &anchor);
    let model = |(probability, cell): &(f64, Cell)| Model::new(&data, *probability, cell);
    Ok(Fit {
        labels: in_hand,
        unlabelled_candidates: candidates.len(),
        model: model(&leaders[0]),
        rivals: leaders[1..].iter().take(RIVALS).map(model).collect(),
        kernels_tried: models.kernels_tried,
        coefficients,
        graph: GraphCheck::new(&data, &models)?,
        leave_one_out,
        floor: forecast.floor,
        budgets: options.budgets.iter().filter_map(point).copied().collect(),
        targets: options
            .target_rmse
            .iter()
            .map(|&rmse| forecast.target(rmse))
            .collect(),
        forecast: forecast.points,
        notes: notes.into_iter().flatten().collect(),
        warnings: checks::warnings(graph, labels, &data, &held_out, &leave_one_out),
        suggestions,
        nodes,
        held_out,
    })
}

fn check_questions(options: &FitOptions, in_hand: usize, most: usize) -> Result<()> {
    if let Some(budget) = options
        .budgets
        .iter()
        .find(|budget| !(in_hand..=most).contains(budget))
    {
        return Err(FitError::Input(format!(
            "a budget is a total of labels, from the {in_hand} in hand to the {most} with every \
             candidate labelled, but one is {budget}"
        )));
    }
    match options
        .target_rmse
        .iter()
        .find(|&&rmse| !(rmse > 0.0 && rmse.is_finite()))
    {
        Some(rmse) => Err(FitError::Input(format!(
            "a target RMSE must be a positive number, but one is {rmse}"
        ))),
        None => Ok(()),
    }
}
