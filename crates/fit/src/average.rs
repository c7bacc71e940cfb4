//! Predictions averaged over the plausible models: at every node, and of each label from the rest.

use crate::data::{Data, UNREACHED_VARIANCE};
use crate::engine::{Conditioned, Engine};
use crate::error::Result;
use crate::labels::Labels;
use crate::models::{Cell, Models};
use crate::progress::{Stage, Steps, Watcher};
use crate::regression::{LeftOut, Regression, label_variance};
use crate::statistics::{Use, Z_95, ln_sum, mean, stream};
use faer::{Col, Mat};
use rand::{Rng, RngExt};
use serde::Serialize;

/// The models' predictions differ by about 1/√N, so this number over √N of them are averaged.
const DRAWS_AT_ONE_LABEL: f64 = 400.0;
const MOST_DRAWS: usize = 48;
const MOST_COSTLY_DRAWS: usize = 8;
/// Random vectors for each model, which measure how far the residuals depend on each other.
const PROBES: usize = 4;

/// What is known about one node, in the labels' units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodePrediction {
    /// The mean of its labels, if it has any.
    pub label: Option<f64>,
    /// The posterior mean of the function.
    pub mean: f64,
    /// The posterior standard deviation of the function.
    pub sd: f64,
    /// The standard deviation of a new label here, noise included.
    pub label_sd: f64,
}

/// A node's label, and its prediction by a fit to all other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HeldOutLabel {
    /// The node.
    pub node: usize,
    /// The mean of its labels.
    pub label: f64,
    /// The prediction.
    pub mean: f64,
    /// The standard deviation expected of their difference.
    pub sd: f64,
}

impl HeldOutLabel {
    /// Whether the label lies in its 95% interval.
    pub fn is_covered(&self) -> bool {
        (self.label - self.mean).abs() <= Z_95 * self.sd
    }
}

/// A term of the mean, in the labels' units for each unit of the covariate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The covariate, or `constant`.
    pub name: String,
    /// The posterior mean.
    pub value: f64,
    /// The posterior standard deviation.
    pub sd: f64,
}

/// The leave-one-out error of the average, in standard units.
pub(crate) struct Anchor {
    /// The mean squared error of a label.
    pub error: f64,
    /// The standard error of its logarithm.
    pub doubt: f64,
    /// The part of its logarithm that is the price of not knowing the kernel and the noise.
    pub excess: f64,
    /// How many times the variance of a sum over residuals exceeds that of independent ones.
    pub dependence: f64,
}

/// The means and variances of some quantities under one model.
type Moments = Vec<(f64, f64)>;

/// What one model contributes.
struct Member {
    noise: f64,
    amplitude: f64,
    ln_likelihood: f64,
    left_out: Vec<LeftOut>,
    dependence: f64,
    coefficients: Moments,
    nodes: Moments,
}

/// Models of equal weight, fitted.
pub(crate) struct Average<'a> {
    data: &'a Data,
    members: Vec<Member>,
}

impl<'a> Average<'a> {
    /// Without `everywhere`, only the labelled nodes are predicted.
    pub fn new(
        engine: &Engine<'_>,
        data: &'a Data,
        models: &Models,
        everywhere: bool,
        watcher: &Watcher<'_>,
    ) -> Result<Self> {
        let most = if engine.is_costly {
            MOST_COSTLY_DRAWS
        } else {
            MOST_DRAWS
        };
        let count = (DRAWS_AT_ONE_LABEL / (data.nodes.len() as f64).sqrt()).ceil() as usize;
        let draws = models.draws(count.min(most));
        let steps = Steps::start(watcher, Stage::Predict, Some(draws.len()))?;
        let groups = by_kernel(&draws);
        let members = engine.each(groups.len(), |group| {
            let prior = engine.prior(&groups[group][0].kernel)?;
            let observed = prior.at(&data.nodes, &data.repeats)?;
            let mut rng = stream(engine.options.seed, Use::Prediction, group);
            let member = |cell: &Cell| {
                let member = Member::new(data, &observed.given(cell.noise)?, everywhere, &mut rng)?;
                steps.advance(1).map(|()| member)
            };
            groups[group].iter().map(member).collect::<Result<Vec<_>>>()
        })?;
        let mut members: Vec<Member> = members.into_iter().flatten().collect();
        let unreached = data.unreached(engine.graph);
        for member in &mut members {
            for (moments, _) in member
                .nodes
                .iter_mut()
                .zip(&unreached)
                .filter(|node| *node.1)
            {
                moments.1 = moments.1.min(UNREACHED_VARIANCE);
            }
        }
        Ok(Self { data, members })
    }

    fn mixed(&self, moments: impl Fn(&Member) -> (f64, f64)) -> (f64, f64) {
        let share = 1.0 / self.members.len() as f64;
        mix(self.members.iter().map(|member| (share, moments(member))))
    }

    pub fn nodes(&self) -> Vec<NodePrediction> {
        let units = self.data.units;
        let noise = mean(
            self.members
                .iter()
                .map(|member| member.amplitude * member.noise),
        );
        let predict = |node: usize| {
            let (mean, variance) = self.mixed(|member| member.nodes[node]);
            NodePrediction {
                label: None,
                mean: units.restore(mean),
                sd: units.spread * variance.sqrt(),
                label_sd: units.spread * (variance + noise).sqrt(),
            }
        };
        let mut nodes: Vec<_> = (0..self.members[0].nodes.len()).map(predict).collect();
        (self.data.nodes.iter().zip(&self.data.labels))
            .for_each(|(&node, &y)| nodes[node].label = Some(y));
        nodes
    }

    pub fn coefficients(&self, labels: &Labels) -> Vec<Coefficient> {
        let units = self.data.units;
        let coefficient = |k: usize| {
            let (mean, variance) = self.mixed(|member| member.coefficients[k]);
            let (name, offset, unit) = match k.checked_sub(1) {
                None => ("constant", units.centre, units.spread),
                Some(k) => {
                    let unit = units.spread / self.data.covariate_units[k].spread;
                    (labels.covariates[k].name.as_str(), 0.0, unit)
                }
            };
            Coefficient {
                name: name.into(),
                value: offset + unit * mean,
                sd: unit * variance.sqrt(),
            }
        };
        (0..self.data.terms()).map(coefficient).collect()
    }

    /// The residual of the labelled node i, and its variance. Each model is weighted as it would be
    /// without that node, so the choice of kernel and noise is cross-validated too.
    fn left_out(&self, i: usize) -> (f64, f64) {
        let ln_weight = |member: &Member| member.left_out[i].likelihood.ln() - member.ln_likelihood;
        let ln_total = ln_sum(self.members.iter().map(ln_weight));
        mix(self.members.iter().map(|member| {
            let own = member.left_out[i];
            let variance = own.likelihood.amplitude() / own.precision;
            (
                (ln_weight(member) - ln_total).exp(),
                (own.residual, variance),
            )
        }))
    }

    pub fn held_out(&self) -> Vec<HeldOutLabel> {
        let (data, units) = (self.data, self.data.units);
        let held_out = |i: usize| {
            let (residual, variance) = self.left_out(i);
            HeldOutLabel {
                node: data.nodes[i],
                label: data.labels[i],
                mean: units.restore(data.means[i] - residual),
                sd: units.spread * variance.sqrt(),
            }
        };
        (0..data.nodes.len()).map(held_out).collect()
    }

    pub fn anchor(&self) -> Anchor {
        let (data, count) = (self.data, self.data.nodes.len());
        let errors = Vec::from_iter((0..count).map(|i| data.squared_error(i, self.left_out(i).0)));
        let error = mean(errors.iter().copied());
        let seen = mean(errors.iter().map(|own| (own / error - 1.0).powi(2)));
        // A small sample that misses the rare large errors misses their scatter too, so the scatter
        // is taken to be at least that of normal residuals.
        let expected = mean(self.members.iter().map(|member| {
            let variance = |i: usize| {
                label_variance(member.left_out[i].precision, data.repeats[i], member.noise)
            };
            let variances = (0..count).map(variance);
            2.0 * mean(variances.clone().map(|v| v * v)) / mean(variances).powi(2)
        }));
        let dependence = mean(self.members.iter().map(|member| member.dependence));
        let known = mean(self.members.iter().map(|member| {
            data.mean_squared_error(member.left_out.iter().map(|own| own.residual))
                .ln()
        }));
        Anchor {
            error,
            doubt: (seen.max(expected) * dependence / count as f64).sqrt(),
            excess: (error.ln() - known).max(0.0),
            dependence,
        }
    }
}

/// The mean and the variance of a mixture, from those of its parts and their weights.
fn mix(parts: impl Iterator<Item = (f64, (f64, f64))> + Clone) -> (f64, f64) {
    let mean: f64 = parts.clone().map(|(weight, (mean, _))| weight * mean).sum();
    let spread = parts.map(|(weight, (own, variance))| weight * (variance + (own - mean).powi(2)));
    (mean, spread.sum())
}

/// The models, in groups that share a kernel and so a prior.
pub(crate) fn by_kernel(draws: &[Cell]) -> Vec<Vec<Cell>> {
    let mut groups: Vec<Vec<Cell>> = Vec::new();
    for &cell in draws {
        match groups
            .iter_mut()
            .find(|group| group[0].kernel == cell.kernel)
        {
            Some(group) => group.push(cell),
            None => groups.push(vec![cell]),
        }
    }
    groups
}

impl Member {
    fn new(
        data: &Data,
        given: &Conditioned<'_>,
        everywhere: bool,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        let fitted = Regression::new(data, given)?;
        let left_out = fitted.left_out(data, &given.inverse_diagonal()?)?;
        let (amplitude, terms) = (fitted.likelihood.amplitude(), data.terms());
        let moments = |means: Col<f64>, variances: Vec<f64>| {
            let variances = variances.into_iter().map(|variance| amplitude * variance);
            means.iter().copied().zip(variances).collect()
        };
        let dependence = dependence(&fitted, given, &left_out, rng)?;
        let mut nodes = Vec::new();
        if everywhere {
            let (smoothed, mut variances) = given.everywhere(data.columns().as_ref(), rng)?;
            let unexplained = &data.design - smoothed.subcols(0, terms);
            let trend = fitted.trend.variances(unexplained.as_ref());
            (variances.iter_mut().zip(trend)).for_each(|(variance, trend)| *variance += trend);
            nodes = moments(
                smoothed.col(terms) + unexplained * &fitted.coefficients,
                variances,
            );
        }
        let mixing = data.mixing_from_zero();
        Ok(Self {
            noise: given.noise,
            amplitude,
            ln_likelihood: fitted.likelihood.ln(),
            coefficients: moments(
                &mixing * &fitted.coefficients,
                fitted.trend.variances(mixing.as_ref()),
            ),
            left_out,
            dependence,
            nodes,
        })
    }
}

/// ‖R‖²/‖diag R‖², where R = D P D is the covariance of the residuals and D = diag(1/P_ii). Two
/// labels that predict each other have nearly opposite residuals, and count as one.
fn dependence(
    fitted: &Regression,
    given: &Conditioned<'_>,
    left_out: &[LeftOut],
    rng: &mut dyn Rng,
) -> Result<f64> {
    let variance = |i: usize| left_out[i].precision.recip();
    let signed = |i, _| {
        if rng.random() {
            variance(i)
        } else {
            -variance(i)
        }
    };
    let probes = Mat::from_fn(left_out.len(), PROBES, signed);
    let images = fitted.project(given, probes.as_ref())?;
    let off_diagonal = Mat::from_fn(left_out.len(), PROBES, |i, k| {
        variance(i) * images[(i, k)] - probes[(i, k)]
    });
    Ok(1.0 + off_diagonal.squared_norm_l2() / probes.squared_norm_l2())
}
