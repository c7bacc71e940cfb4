//! The likelihoods that a set of labels allows, and the values that such labels can take.

use crate::error::{FitError, Result};
use crate::labels::Labels;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Each class costs a latent function, and words that are mostly distinct are names, not classes.
const MOST_CLASSES: usize = 50;
/// Beyond this, floating-point numbers are whole whatever they measure.
const LARGEST_COUNT: f64 = 1e15;

/// The law of a label, given the latent function f at its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Likelihood {
    /// f plus normal noise, whose size is learnt, or known for each label.
    Gaussian,
    /// A positive label whose logarithm is Gaussian.
    LogNormal,
    /// A count with the mean exposure × exp(f).
    Poisson,
    /// Successes among trials, with the log odds f. Labels of 0 and 1 are single trials.
    Binomial,
    /// One of several classes. Each has its own f: its log odds against the rest.
    Classes,
}

impl fmt::Display for Likelihood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gaussian => "gaussian",
            Self::LogNormal => "log-normal",
            Self::Poisson => "poisson",
            Self::Binomial => "binomial",
            Self::Classes => "classes",
        })
    }
}

/// What all the labels together say of the values that a label can take.
pub(crate) struct Support {
    /// The likelihoods to choose from. Of two that predict equally well, the earlier is taken.
    pub likelihoods: Vec<Likelihood>,
    /// Whether every label is a whole number, and so has a probability in place of a density.
    pub is_whole: bool,
    /// The bounds on predictions of continuous labels.
    pub bounds: [f64; 2],
    /// The value and the name of each class, by value. Empty unless the labels are classes.
    pub classes: Vec<(f64, String)>,
}

impl Support {
    /// `asked` is the likelihood, if it is fixed, and `noise` the noise.
    pub fn new(labels: &Labels, asked: Option<Likelihood>, noise: Option<f64>) -> Result<Self> {
        use Likelihood::{Binomial, Classes, Gaussian, LogNormal, Poisson};
        let values = || labels.values.iter().map(|label| label.1);
        let is_allowed = |likelihood: &Likelihood| misfit(labels, *likelihood).is_none();
        let likelihoods = match implied(labels, asked, noise)? {
            Some(likelihood) => match misfit(labels, likelihood) {
                Some(why) => return Err(FitError::Input(why)),
                None => vec![likelihood],
            },
            None if is_allowed(&Binomial) => vec![Binomial],
            None => Vec::from_iter(
                [Poisson, Gaussian, LogNormal]
                    .into_iter()
                    .filter(is_allowed),
            ),
        };
        let mut bounds = [f64::NEG_INFINITY, f64::INFINITY];
        if asked.is_none() && values().all(|y| y >= 0.0) {
            let is_share = values().all(|y| y <= 1.0);
            bounds = [0.0, if is_share { 1.0 } else { f64::INFINITY }];
        }
        Ok(Self {
            is_whole: values().all(is_whole),
            bounds,
            classes: match likelihoods[0] {
                Classes => classes(labels)?,
                _ => Vec::new(),
            },
            likelihoods,
        })
    }

    /// The place of a label among the classes.
    pub fn class_of(&self, label: f64) -> usize {
        self.classes.partition_point(|class| class.0 < label)
    }
}

fn is_whole(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() < LARGEST_COUNT
}

/// The one likelihood that the options and the columns given leave, if they leave only one.
fn implied(
    labels: &Labels,
    asked: Option<Likelihood>,
    noise: Option<f64>,
) -> Result<Option<Likelihood>> {
    let signs = [
        (
            !labels.classes.is_empty(),
            "labels that are words",
            Likelihood::Classes,
        ),
        (labels.exposure.is_some(), "--exposure", Likelihood::Poisson),
        (labels.trials.is_some(), "--trials", Likelihood::Binomial),
        (
            labels.std_error.is_some(),
            "--std-error",
            Likelihood::Gaussian,
        ),
        (noise.is_some(), "--noise", Likelihood::Gaussian),
    ];
    let mut signs = signs.into_iter().filter(|sign| sign.0);
    match (signs.next(), signs.next(), asked) {
        (Some(first), Some(second), _) => Err(FitError::Input(format!(
            "{} cannot be used with {}",
            second.1, first.1
        ))),
        (Some((_, sign, needed)), _, Some(asked)) if asked != needed => Err(FitError::Input(
            format!("with {sign}, the likelihood must be {needed}, not {asked}"),
        )),
        (sign, ..) => Ok(asked.or(sign.map(|sign| sign.2))),
    }
}

/// Why `likelihood` cannot give these labels.
fn misfit(labels: &Labels, likelihood: Likelihood) -> Option<String> {
    let is_count = |y: f64| is_whole(y) && y >= 0.0;
    let is_possible = |&&(node, y): &&(usize, f64)| match likelihood {
        Likelihood::Gaussian | Likelihood::Classes => true,
        Likelihood::LogNormal => y > 0.0,
        Likelihood::Poisson => is_count(y),
        Likelihood::Binomial => is_count(y) && y <= labels.size(node),
    };
    let &(node, value) = labels.values.iter().find(|label| !is_possible(label))?;
    let rule = match likelihood {
        Likelihood::LogNormal => "above 0",
        Likelihood::Binomial if labels.trials.is_none() => "of 0 or 1, or else --trials",
        Likelihood::Binomial => "that count successes: whole numbers from 0 to the trials",
        _ => "that count events: whole numbers from 0 up",
    };
    Some(format!(
        "the {likelihood} likelihood needs labels {rule}, but node {} has {value}",
        labels.name(node)
    ))
}

fn classes(labels: &Labels) -> Result<Vec<(f64, String)>> {
    // Adding 0 makes −0 the same class as 0.
    let mut values = Vec::from_iter(labels.values.iter().map(|label| label.1 + 0.0));
    values.sort_by(f64::total_cmp);
    values.dedup();
    if values.len() > MOST_CLASSES {
        return Err(FitError::Input(format!(
            "the labels have {} different values, but there may be at most {MOST_CLASSES} classes",
            values.len()
        )));
    }
    let named = |value: f64| (value, labels.text(value));
    Ok(values.into_iter().map(named).collect())
}
