//! How a limit was found: its fit, its test on a large graph, and the stages of the run.

use super::point::{Point, mean_and_error, same};
use crate::axis::Axis;
use gpcurves_model::{Observable, Replica};
use serde::{Deserialize, Serialize};

/// A fit of an earlier format is drawn in so many straight pieces.
const PIECES: u8 = 16;

/// A weighted fit to the simulations at one noise level and ν. Near its largest size it is
/// ε(V) = `intercept` + `slope` / V.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// The noise variance σ².
    pub noise: f64,
    /// Examples per node.
    pub nu: f64,
    /// The number of sizes in the fit.
    pub sizes: usize,
    /// The error at 1/V = 0.
    pub intercept: f64,
    /// The coefficient of 1/V.
    pub slope: f64,
    /// The standard error of `slope`.
    pub slope_std_error: f64,
    /// The weighted sum of squared residuals, with `sizes` − 3 degrees of freedom (− 2 in format 1).
    pub chi_squared: f64,
    /// The chance of so large a `chi_squared` if the law is right. It needs four sizes.
    pub p_value: Option<f64>,
    /// Whether the sizes are too small for the law, so that the limit is not known.
    pub poor: bool,
    /// In format 2, the coefficient of 1/V² in ln ε. In format 1 the fit is a line in ε itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curvature: Option<f64>,
    /// From format 3 on, each size with its fitted value, from the largest down.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fitted: Vec<(usize, f64)>,
    /// The largest drift of ln ε or ln κ over the sizes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<f64>,
    /// The terms beyond the fit may shift ln `intercept` by ± this. A poor fit has no such bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bias: Option<f64>,
}

impl Fit {
    /// Whether it is at the noise level and ν of `point`.
    pub fn is_at(&self, point: &Point) -> bool {
        same(self.noise, point.noise) && same(self.nu, point.nu)
    }

    /// Points (1/V, value) along the fit, from the limit on. A fit that does not record its sizes
    /// is followed down to `smallest` nodes.
    pub fn line(&self, smallest: usize, observable: Observable) -> Vec<(f64, f64)> {
        if !self.fitted.is_empty() {
            let sizes = (self.fitted.iter()).map(|&(nodes, value)| (1.0 / nodes as f64, value));
            return [(0.0, self.intercept)].into_iter().chain(sizes).collect();
        }
        let unit = Axis::new(observable, self.nu).unit(self.intercept);
        let point = |piece: u8| {
            let x = f64::from(piece) / f64::from(PIECES) / smallest as f64;
            let drift = (self.slope / unit + self.curvature.unwrap_or(0.0) * x) * x;
            let is_logarithmic = self.curvature.is_some() && observable.is_relative();
            let drift = if is_logarithmic {
                drift.exp_m1()
            } else {
                drift
            };
            (x, self.intercept + unit * drift)
        };
        (0..=PIECES).map(point).collect()
    }
}

/// The mean prior variance κ before normalisation, on graphs far larger than those simulated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LargeGraph {
    /// Their size.
    pub nodes: usize,
    /// The ensemble's saturation there.
    pub saturation: Option<f64>,
    /// The mean of ln κ.
    pub ln_kappa: f64,
    /// Its standard error.
    pub std_error: f64,
    /// The number of graphs.
    pub replicas: usize,
}

impl LargeGraph {
    /// From `replicas` that each hold ln κ of one graph.
    pub fn new(nodes: usize, saturation: f64, replicas: &[Replica]) -> Self {
        let values = Vec::from_iter(replicas.iter().flat_map(|one| &one.errors).copied());
        let (ln_kappa, std_error) = mean_and_error(&values);
        Self {
            nodes,
            saturation: Some(saturation).filter(|&saturation| saturation > 0.0),
            ln_kappa,
            std_error,
            replicas: values.len(),
        }
    }
}

/// The work that a panel spent on larger graphs and fresh samples. Times are nominal CPU seconds,
/// from counts of operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stages {
    /// The time allowed.
    pub budget: f64,
    /// The time spent.
    pub seconds: f64,
    /// The number of stages after the first.
    pub count: u32,
    /// The number of those that checked a difference again.
    pub rechecks: u32,
    /// What the points that are still undecided would need.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Needs>,
}

/// A rough forecast of the work that would decide a panel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    /// The largest size.
    pub nodes: usize,
    /// The budget, unless graphs of that size are out of reach.
    pub seconds: Option<f64>,
}
