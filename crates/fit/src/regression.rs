//! One latent function under one model: z = Xβ + α (f + ξ), where ξ has a variance for each label.
//!
//! With K = C_oo + diag(those variances), P = K⁻¹ − K⁻¹X (XᵀK⁻¹X)⁻¹ XᵀK⁻¹ and q = zᵀPz,
//!
//! ```text
//! ln p(z | α) = −½ [(N − m) ln α² + q/α² + ln det K + ln det XᵀK⁻¹X] + constant.
//! ```
//!
//! Where no variance is known in advance, ln α has a flat prior too, and α² ~ q/χ²(N − m).
//! Left out, label i has the residual (Pz)_i/P_ii and the variance α²/P_ii.

use crate::engine::Conditioned;
use crate::error::{FitError, Result};
use crate::likelihood::{Observations, Setting};
use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat, MatRef, Side};
use gpcurves_exact::GraphPrior;
use statrs::function::gamma::ln_gamma;

/// The uncertainty of β.
pub(crate) struct Trend {
    /// Its posterior covariance, over α².
    pub covariance: Mat<f64>,
    ln_det: f64,
}

impl Trend {
    /// From XᵀK⁻¹X, and the prior precision of each coefficient times α².
    pub fn new(mut gram: Mat<f64>, ridge: f64) -> Result<Self> {
        (0..gram.nrows()).for_each(|k| gram[(k, k)] += ridge);
        let llt = gram.llt(Side::Lower).map_err(|_| FitError::singular())?;
        let diagonal = llt.L().diagonal().column_vector();
        Ok(Self {
            ln_det: diagonal.iter().map(|entry| 2.0 * entry.ln()).sum(),
            covariance: llt.inverse(),
        })
    }

    /// The variance of r β over α², for each row r.
    pub fn variances(&self, rows: MatRef<'_, f64>) -> Vec<f64> {
        let scaled = rows * &self.covariance;
        let row = |i| {
            (0..rows.ncols())
                .map(|k| scaled[(i, k)] * rows[(i, k)])
                .sum()
        };
        (0..rows.nrows()).map(row).collect()
    }

    /// The diagonal of P, from that of K⁻¹ and from `weights` = K⁻¹X.
    pub fn precisions(
        &self,
        inverse_diagonal: &[f64],
        weights: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        let parts = inverse_diagonal.iter().zip(self.variances(weights));
        let positive = |p: f64| (p > 0.0).then_some(p).ok_or_else(FitError::singular);
        parts
            .map(|(whole, trend)| positive(whole - trend))
            .collect()
    }
}

/// What the marginal likelihood of some labels depends on.
#[derive(Clone, Copy)]
pub(crate) struct Evidence {
    /// q, the scatter of repeated labels included.
    squares: f64,
    /// N − m.
    freedom: f64,
    ln_det: f64,
    /// α², unless it is integrated out.
    amplitude: Option<f64>,
}

impl Evidence {
    /// ln p(z), up to a constant that all kernels share.
    pub fn ln(self) -> f64 {
        let half = 0.5 * self.freedom;
        -0.5 * self.ln_det
            + match self.amplitude {
                Some(known) => -half * known.ln() - 0.5 * self.squares / known,
                None => ln_gamma(half) - half * (0.5 * self.squares).ln(),
            }
    }

    /// As [`ln`](Self::ln), but with α² at its best value, or at `least` if that is more.
    pub fn ln_with_best_amplitude(self, least: f64) -> f64 {
        let amplitude = Some(least.max(self.squares / self.freedom));
        Self { amplitude, ..self }.ln()
    }

    /// The posterior mean of α².
    pub fn amplitude(self) -> f64 {
        self.amplitude
            .unwrap_or(self.squares / (self.freedom - 2.0))
    }
}

pub(crate) struct Regression<'p> {
    pub given: Conditioned<'p>,
    /// The variance of ξ at each labelled node.
    pub variances: Vec<f64>,
    /// X at the labelled nodes, and then z.
    pub columns: Mat<f64>,
    pub trend: Trend,
    pub coefficients: Col<f64>,
    pub evidence: Evidence,
    /// K⁻¹X.
    design_weights: Mat<f64>,
    /// Pz.
    residual_weights: Col<f64>,
    /// The scatter of each node's labels over g, their number, and g.
    repeats: (Vec<(f64, f64)>, f64),
}

/// The prediction of a node's site from the other nodes.
#[derive(Clone, Copy)]
pub(crate) struct LeftOut {
    pub residual: f64,
    /// P_ii.
    pub precision: f64,
    /// That of the other nodes' labels.
    pub evidence: Evidence,
}

impl<'p> Regression<'p> {
    /// Without a `prior`, f is 0.
    pub fn new(
        prior: Option<&'p GraphPrior>,
        observations: &Observations<'_>,
        function: usize,
        setting: Setting,
    ) -> Result<Self> {
        let variances = observations.variances(function, setting);
        Self::with_variances(prior, observations, function, setting, variances)
    }

    /// As [`new`](Self::new), with other `variances` of ξ than the labels' own.
    pub fn with_variances(
        prior: Option<&'p GraphPrior>,
        observations: &Observations<'_>,
        function: usize,
        setting: Setting,
        variances: Vec<f64>,
    ) -> Result<Self> {
        let (data, sites) = (observations.data, &observations.functions[function]);
        let (count, terms) = (data.nodes.len(), data.terms());
        let given = Conditioned::new(prior, &data.nodes, &variances)?;
        let mut columns = data.design_at(&data.nodes);
        columns.resize_with(count, terms + 1, |i, _| sites.values[i]);
        let solved = given.solve(columns.as_ref())?;
        let (design, weights, last) = (
            columns.subcols(0, terms),
            solved.subcols(0, terms),
            solved.col(terms),
        );
        let trend = Trend::new(design.transpose() * weights, observations.ridge(setting))?;
        let coefficients = &trend.covariance * (design.transpose() * last);
        let residual_weights = last - weights * &coefficients;

        // A site stands for all labels at its node. Otherwise their scatter tells of the noise.
        let noise = if observations.has_sites() {
            1.0
        } else {
            setting.noise
        };
        let repeat = |i: usize| match observations.has_sites() {
            true => (0.0, 1.0),
            false => (sites.scatter[i] / noise, data.repeats(i)),
        };
        let repeats = Vec::from_iter((0..count).map(repeat));
        let total: f64 = repeats.iter().map(|own| own.1).sum();
        let squares = residual_weights.transpose() * columns.col(terms)
            + repeats.iter().map(|own| own.0).sum::<f64>();
        let amplitude = observations.known_amplitude(setting);
        if !(squares.is_finite() && (squares > 0.0 || observations.has_sites())) {
            return Err(FitError::singular());
        }
        Ok(Self {
            evidence: Evidence {
                squares,
                freedom: total - terms as f64,
                ln_det: given.ln_det()? + trend.ln_det + (total - count as f64) * noise.ln(),
                amplitude,
            },
            design_weights: weights.to_owned(),
            repeats: (repeats, noise),
            given,
            variances,
            columns,
            trend,
            coefficients,
            residual_weights,
        })
    }

    /// Leaves out each node in turn, with all its labels, and estimates β and α afresh.
    pub fn left_out(&self) -> Result<Vec<LeftOut>> {
        let inverse_diagonal = self.given.inverse_diagonal()?;
        let precisions = self
            .trend
            .precisions(&inverse_diagonal, self.design_weights.as_ref())?;
        let (whole, (repeats, noise)) = (self.evidence, &self.repeats);
        let leave = |(i, precision): (usize, f64)| {
            let (residual, (scatter, repeats)) = (self.residual_weights[i] / precision, repeats[i]);
            let own = residual * self.residual_weights[i] + scatter;
            LeftOut {
                residual,
                precision,
                evidence: Evidence {
                    // If all the other labels are equal, the difference is only rounding.
                    squares: (whole.squares - own).max(f64::EPSILON * whole.squares),
                    freedom: whole.freedom - repeats,
                    ln_det: whole.ln_det + precision.ln() - (repeats - 1.0) * noise.ln(),
                    ..whole
                },
            }
        };
        Ok(precisions.into_iter().enumerate().map(leave).collect())
    }

    /// P x.
    pub fn project(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let weights = &self.design_weights;
        let trend = weights * (&self.trend.covariance * (weights.transpose() * x));
        Ok(self.given.solve(x)? - trend)
    }
}
