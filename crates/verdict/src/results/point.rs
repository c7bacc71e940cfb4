//! One estimate of the error, and its reduction from replicas.

use super::tail;
use crate::method::Kind;
use gpcurves_model::{Observable, Replica};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most batch means that a point keeps.
const MAX_BATCHES: usize = 64;

/// A smaller saturation differs from a multiple of 1/V by no more than rounding.
const LEAST_SATURATION: f64 = 1e-10;

/// The solvers keep their own biases under this share of the requested precision.
const RESOLUTION: f64 = 0.05;

/// Graphs whose [size bias](Point::SIZE_BIAS) is larger do not hold their ensemble, and are not
/// fitted. A smaller bias counts as a further standard error.
pub const MOST_SIZE_BIAS: f64 = 0.02;

/// How far an estimate can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It reached the requested precision.
    Ok,
    /// Its standard error is honest, but larger than requested.
    Imprecise,
    /// An iteration behind it did not converge, so it may be biased.
    NotConverged,
    /// It is extrapolated from simulations that are too small to follow a series in 1/V.
    PoorFit,
    /// One replica rules its scatter, so its standard error cannot be trusted.
    HeavyTailed,
}

impl Status {
    /// The name used in output files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Imprecise => "imprecise",
            Self::NotConverged => "not-converged",
            Self::PoorFit => "poor-fit",
            Self::HeavyTailed => "heavy-tailed",
        }
    }

    /// The one of the two that is less to be trusted.
    pub fn worse(self, other: Self) -> Self {
        let doubt = |status: &Self| match status {
            Self::Ok => 0,
            Self::Imprecise => 1,
            Self::HeavyTailed => 2,
            Self::PoorFit => 3,
            Self::NotConverged => 4,
        };
        std::cmp::max_by_key(self, other, doubt)
    }
}

/// One method's estimate of the error at one noise level and one ν.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// One of the names in [`method`](crate::method), or the name of a user's theory.
    pub method: String,
    /// The number of nodes, or `None` for an infinite graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    /// The noise variance σ².
    pub noise: f64,
    /// Examples per node.
    pub nu: f64,
    /// The mean squared error ε.
    pub error: f64,
    /// The standard error of `error`. It is 0 for a deterministic value.
    pub std_error: f64,
    /// How far the estimate can be trusted.
    pub status: Status,
    /// The relative standard error that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    /// The number of independent replicas behind `std_error`, which so has one degree of freedom
    /// fewer. It is 0 for a user's theory, and an effective number for an extrapolation.
    pub replicas: usize,
    /// The number of samples in all replicas.
    pub samples: u64,
    /// The solver's own numbers about the run, averaged over replicas.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub diagnostics: BTreeMap<String, f64>,
    /// The means of up to 64 equal batches of consecutive replicas, to nine digits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub batch_means: Vec<f64>,
}

impl Point {
    /// The diagnostic that holds the mean of ln κ.
    pub const LN_KAPPA: &str = "ln_kappa";
    /// The diagnostic that holds its standard error, unless that is 0.
    pub const LN_KAPPA_ERROR: &str = "ln_kappa_std_error";
    /// The diagnostic that is present if the point shares its samples with the rest of its curve.
    pub const SHARED: &str = "shared_samples";
    /// The diagnostic that counts the whole totals of examples between which it is interpolated.
    pub const TOTALS: &str = "totals";
    /// The diagnostic that holds the nominal CPU time of the point's task.
    pub const SECONDS: &str = "seconds";
    /// The diagnostic that holds the ensemble's saturation at this size.
    pub const SATURATION: &str = "saturation";
    /// The diagnostic that holds how far graphs of this size are off their ensemble, in ways that no
    /// smooth law in V follows.
    pub const SIZE_BIAS: &str = "size_bias";

    pub(crate) fn seconds(&self) -> f64 {
        self.diagnostics.get(Self::SECONDS).copied().unwrap_or(0.0)
    }

    pub(crate) fn saturation(&self) -> Option<f64> {
        let saturation = self.diagnostics.get(Self::SATURATION).copied();
        saturation.filter(|&saturation| saturation > LEAST_SATURATION)
    }

    pub(crate) fn size_bias(&self) -> f64 {
        *self.diagnostics.get(Self::SIZE_BIAS).unwrap_or(&0.0)
    }

    pub(crate) fn holds_ensemble(&self) -> bool {
        self.size_bias() <= MOST_SIZE_BIAS
    }

    /// The mean of ln κ and its standard error, if the solver reports it.
    pub(crate) fn ln_kappa(&self) -> Option<(f64, f64)> {
        let std_error = *self.diagnostics.get(Self::LN_KAPPA_ERROR).unwrap_or(&0.0);
        Some((*self.diagnostics.get(Self::LN_KAPPA)?, std_error))
    }

    /// Whether every iteration behind it converged.
    pub fn is_converged(&self) -> bool {
        self.status != Status::NotConverged
    }

    pub(crate) fn is_between_totals(&self) -> bool {
        self.diagnostics.contains_key(Self::TOTALS)
    }

    /// The relative bias that the solver's tolerances allow a Monte Carlo estimate.
    pub fn resolution(&self) -> f64 {
        let precision = self.precision.filter(|_| self.std_error > 0.0);
        RESOLUTION * precision.unwrap_or(0.0)
    }

    /// What is known of the curves of its method.
    pub fn kind(&self) -> Kind {
        Kind::of(&self.method)
    }

    /// This point with the estimate from value number `column` of one or more `replicas`, each of
    /// `samples` samples.
    pub fn reduced(
        self,
        observable: Observable,
        samples: u64,
        replicas: &[Replica],
        column: usize,
    ) -> Self {
        let values: Vec<f64> = replicas.iter().map(|one| one.errors[column]).collect();
        let (error, scatter) = mean_and_error(&values);
        let std_error = scatter.hypot(Replica::unsampled_error(replicas, column));
        let scale = observable.scale_at(self.nu, error);
        let misses =
            |share: f64| (self.precision).is_some_and(|asked| std_error > share * asked * scale);
        let status = if !replicas.iter().all(|one| one.converged[column]) {
            Status::NotConverged
        } else if misses(RESOLUTION) && tail::is_heavy(&values, error) {
            Status::HeavyTailed
        } else if misses(1.0) {
            Status::Imprecise
        } else {
            Status::Ok
        };
        let random = (scatter > 0.0).then(|| batch_means(&values));
        Self {
            error,
            std_error,
            status,
            replicas: replicas.len(),
            samples: samples.saturating_mul(replicas.len() as u64),
            diagnostics: mean_diagnostics(replicas),
            batch_means: random.unwrap_or_default(),
            ..self
        }
    }

    /// The standard deviation, if this is an estimate of a variance. Its error is how far one standard
    /// error raises the root, which stays finite at 0.
    #[must_use]
    pub fn root(self) -> Self {
        let variance = self.error.max(0.0);
        Self {
            error: variance.sqrt(),
            std_error: (variance + self.std_error).sqrt() - variance.sqrt(),
            batch_means: Vec::new(),
            ..self
        }
    }

    /// A value for an infinite graph that comes with no record of its sampling.
    pub fn given(method: &str, noise: f64, nu: f64, error: f64, std_error: f64) -> Self {
        Self {
            method: method.into(),
            nodes: None,
            noise,
            nu,
            error,
            std_error,
            status: Status::Ok,
            precision: None,
            replicas: 0,
            samples: 0,
            diagnostics: BTreeMap::new(),
            batch_means: Vec::new(),
        }
    }
}

/// Whether two values of ν or σ² name the same grid point.
pub fn same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

/// Whether a total ν V is a whole number, but for the rounding of ν.
pub fn is_whole(total: f64) -> bool {
    same(total, total.round())
}

/// The mean of independent values and its standard error, which is exactly 0 if all are equal.
pub(super) fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let first = values[0];
    let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count * (count - 1.0).max(1.0))).sqrt())
}

/// Rounds to nine significant digits, which halves the size of the file.
pub(super) fn shorten(value: f64) -> f64 {
    format!("{value:.8e}").parse().unwrap_or(value)
}

fn batch_means(values: &[f64]) -> Vec<f64> {
    let size = values.len().div_ceil(MAX_BATCHES);
    let mean = |batch: &[f64]| shorten(batch.iter().sum::<f64>() / size as f64);
    values.chunks_exact(size).map(mean).collect()
}

fn mean_diagnostics(replicas: &[Replica]) -> BTreeMap<String, f64> {
    let mut columns = BTreeMap::<&str, Vec<f64>>::new();
    for (name, &value) in replicas.iter().flat_map(|replica| &replica.diagnostics) {
        columns.entry(name).or_default().push(value);
    }
    let mut means = BTreeMap::new();
    for (name, values) in columns {
        let (mean, std_error) = mean_and_error(&values);
        means.insert(name.to_owned(), shorten(mean));
        if name == Point::LN_KAPPA && std_error > 0.0 {
            means.insert(Point::LN_KAPPA_ERROR.into(), shorten(std_error));
        }
    }
    means.retain(|_, mean| mean.is_finite());
    means
}
