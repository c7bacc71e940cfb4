//! Why a description was refused.

/// A value that does not describe a problem.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// A number lies outside its range.
    #[error("{name} = {value:?} is not allowed: {rule}")]
    OutOfRange {
        /// The parameter, spelt as in a config.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What is allowed instead, and why.
        rule: &'static str,
    },
    /// Two settings do not go together.
    #[error("{0}")]
    Conflict(String),
}

/// Returns `value` if it lies in `range`. NaN lies in no range.
pub(crate) fn within(
    name: &'static str,
    value: f64,
    range: std::ops::RangeInclusive<f64>,
    rule: &'static str,
) -> Result<f64, ModelError> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(ModelError::OutOfRange { name, value, rule })
    }
}
