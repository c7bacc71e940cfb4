//! The answers of [`predict`](super::predict).

use super::crossing::{LabelsNeeded, knots, labels_needed};
use crate::results::{PanelResults, Point, Status};
use crate::{Method, Results};
use serde::Serialize;

/// What every answer rests on.
const ASSUMPTION: &str = "These answers assume that the function is drawn from the kernel, with this noise. If you have \
    labels, `reproduce fit` learns both from them.";

/// What a [`Prediction`] answers.
pub(super) struct Question<'a> {
    pub nodes: usize,
    /// The nodes with labels in hand, and the candidates without.
    pub observed: usize,
    pub candidates: usize,
    pub noise: f64,
    pub budgets: &'a [usize],
    pub targets: &'a [f64],
}

/// How many labels a graph needs. Its `Display` is the report that the command prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The number of nodes.
    pub nodes: usize,
    /// The noise variance of a label.
    pub noise: f64,
    /// The budgets that were asked about. Each is a step of every curve.
    pub budgets: Vec<usize>,
    /// One answer for each kernel.
    pub answers: Vec<Answer>,
    /// The nodes with labels in hand. If there are any, all numbers of labels count further ones.
    pub observed: usize,
    /// The nodes that can get one of those labels.
    pub candidates: usize,
    /// What the answers take for granted, in words.
    pub assumption: &'static str,
    /// The run behind the answers, from which tables and figures can be made.
    #[serde(skip)]
    pub results: Results,
}

/// The answer for one kernel.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The kernel's name.
    pub name: String,
    /// The kernel in words.
    pub kernel: String,
    /// The learning curve, by rising number of labels.
    pub curve: Vec<Step>,
    /// The labels needed for each target error.
    pub targets: Vec<Target>,
    /// Why the cavity method was left out, if it was.
    pub cavity_left_out: Option<String>,
}

/// One point of a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The number of labels.
    pub labels: usize,
    /// The mean squared error, by simulation.
    pub error: Estimate,
    /// The cavity method's error over the simulated one, less 1.
    pub cavity_bias: Option<Estimate>,
}

/// A Monte Carlo estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The value.
    pub value: f64,
    /// Its standard error.
    pub std_error: f64,
    /// How far it can be trusted.
    pub status: Status,
}

/// A target error, and what it takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Target {
    /// The error to reach.
    pub error: f64,
    /// The labels that reach it on average.
    pub needs: LabelsNeeded,
}

impl Prediction {
    pub(super) fn new(
        results: Results,
        question: &Question,
        omissions: impl Iterator<Item = Option<String>>,
    ) -> Self {
        let answer =
            |(panel, omission)| Answer::new(panel, question.nodes, question.targets, omission);
        Self {
            nodes: question.nodes,
            noise: question.noise,
            budgets: question.budgets.to_vec(),
            answers: results.panels.iter().zip(omissions).map(answer).collect(),
            observed: question.observed,
            candidates: question.candidates,
            assumption: ASSUMPTION,
            results,
        }
    }
}

impl Answer {
    /// The step with this many labels, if it was simulated. Every budget is.
    pub fn at(&self, labels: usize) -> Option<&Step> {
        self.curve.iter().find(|step| step.labels == labels)
    }

    fn new(
        panel: &PanelResults,
        nodes: usize,
        targets: &[f64],
        cavity_left_out: Option<String>,
    ) -> Self {
        let of = |method| {
            panel
                .points
                .iter()
                .filter(move |point| point.kind().is(method))
        };
        let knots = knots(panel, nodes);
        let mut curve = Vec::new();
        for (labels, point) in knots
            .iter()
            .map(|knot| knot.place as usize)
            .zip(of(Method::Simulation))
        {
            let error = Estimate {
                value: point.error,
                std_error: point.std_error,
                status: point.status,
            };
            curve.push(Step {
                labels,
                error,
                cavity_bias: of(Method::Cavity)
                    .find(|theory| theory.nu == point.nu)
                    .map(|theory| bias(theory, point)),
            });
        }
        let targets = targets
            .iter()
            .map(|&error| Target {
                error,
                needs: labels_needed(&knots, error),
            })
            .collect();
        Self {
            name: panel.name.clone(),
            kernel: panel.kernel.clone(),
            curve,
            targets,
            cavity_left_out,
        }
    }
}

fn bias(theory: &Point, simulated: &Point) -> Estimate {
    let truth = gpcurves_model::Observable::Error.scale_at(simulated.nu, simulated.error);
    let ratio = theory.error / truth;
    Estimate {
        value: ratio - 1.0,
        std_error: theory.std_error.hypot(ratio * simulated.std_error) / truth,
        // No precision was asked of the bias.
        status: match theory.status.max(simulated.status) {
            Status::Imprecise => Status::Ok,
            status => status,
        },
    }
}
