//! Why an ensemble was refused.

use std::fmt::Debug;

/// A request for random graphs that cannot be met.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EnsembleError {
    /// A parameter is not valid.
    #[error("{name} = {value} is not allowed: {rule}")]
    Parameter {
        /// The parameter, spelt as in a config.
        name: &'static str,
        /// The value given.
        value: String,
        /// What is allowed instead, and why.
        rule: String,
    },
    /// No graph of this size exists in the ensemble.
    #[error("there is no such graph on {nodes} nodes: {reason}")]
    Infeasible {
        /// The number of nodes asked for.
        nodes: usize,
        /// Why not, and what to change.
        reason: String,
    },
    /// A user's sampler failed, or a list of graphs is no sample of an ensemble.
    #[error("{0}")]
    Supplied(String),
}

pub(crate) fn invalid(name: &'static str, value: impl Debug, rule: impl ToString) -> EnsembleError {
    let (value, rule) = (format!("{value:?}"), rule.to_string());
    EnsembleError::Parameter { name, value, rule }
}

/// Returns `value` if it lies in `range`. NaN lies in no range.
pub(crate) fn within(
    name: &'static str,
    value: f64,
    range: std::ops::RangeInclusive<f64>,
    rule: &str,
) -> Result<f64, EnsembleError> {
    if range.contains(&value) {
        Ok(value.abs())
    } else {
        Err(invalid(name, value, rule))
    }
}

/// Checks that `shares` are probabilities that sum to 1, up to the rounding of 0.333.
pub(crate) fn check_shares(name: &'static str, shares: &[f64]) -> Result<f64, EnsembleError> {
    for &share in shares {
        within(name, share, 0.0..=1.0, "use shares from 0 to 1")?;
    }
    let total = shares.iter().fold(0.0, |sum, share| sum + share);
    if (total - 1.0).abs() > 2e-3 {
        let rule = format!("they must sum to 1, not {total:.4}");
        return Err(invalid(name, shares, rule));
    }
    Ok(total)
}
