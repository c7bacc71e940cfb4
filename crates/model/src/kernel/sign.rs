//! Whether a function of the Laplacian is a covariance.

use crate::ModelError;

/// A value that is negative by less than this share of the largest one is a rounded zero.
const ROUNDED_ZERO: f64 = 1e-12;

/// Refuses a kernel whose `least` value, with its λ, is negative, or whose `largest` is 0.
pub(super) fn check_sign((lambda, least): (f64, f64), largest: f64) -> Result<(), ModelError> {
    let short = |value: f64| format!("{value:.3e}").parse().unwrap_or(value);
    Err(ModelError::Conflict(if least < -ROUNDED_ZERO * largest {
        format!(
            "the kernel is negative at λ = {}, where it is {:?}; a covariance needs it to be 0 or \
             more from λ = 0 to 2",
            short(lambda),
            short(least)
        )
    } else if !largest.is_normal() {
        format!("the kernel's largest value is {largest}; scale it to about 1")
    } else {
        return Ok(());
    }))
}
