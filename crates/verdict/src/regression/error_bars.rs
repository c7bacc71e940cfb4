//! Tests whether a new run's error bars are too long, so that a change could hide behind them.

use crate::ROUNDING;
use crate::axis::Axis;
use crate::numbers::number;
use crate::results::Point;
use crate::variance::Variance;

/// One error bar is inflated if it is this many times both the stored one and the requested one.
const MOST_AT_A_POINT: f64 = 3.0;
/// A curve's are inflated if they typically are this many times both.
const MOST_ON_A_CURVE: f64 = 1.5;

/// Which of the stored points a new run must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// All of them, at the stored precision.
    All,
    /// Only those that it was asked to compute, at the precision that it was asked for.
    Computed,
}

/// Two estimates of one quantity.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub new: &'a Point,
    pub stored: &'a Point,
    pub axis: Axis,
}

impl Pair<'_> {
    /// The new error bar over the larger of the stored one and the one that was asked for.
    fn ratio(&self, coverage: Coverage) -> f64 {
        let precision = match coverage {
            Coverage::All => self.stored.precision.unwrap_or(0.0),
            // A user's theory has no requested precision.
            Coverage::Computed => self.new.precision.unwrap_or(f64::INFINITY),
        };
        let asked = precision.max(ROUNDING) * self.axis.scale(self.stored.error);
        self.new.std_error / asked.max(self.stored.std_error)
    }
}

/// What is wrong with the error bars of one curve, at a chance of `level` of a false alarm.
pub(super) fn fault(
    pairs: &[Pair],
    coverage: Coverage,
    is_shared: bool,
    level: f64,
) -> Option<String> {
    let ratios = pairs.iter().map(|pair| (pair, pair.ratio(coverage)));
    let ratios = Vec::from_iter(ratios.filter(|&(_, ratio)| ratio > 0.0));
    let &(widest, ratio) = ratios.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    if ratio > MOST_AT_A_POINT {
        let (nu, ratio) = (number(widest.new.nu), number(ratio));
        return Some(format!(
            "inflated error bar: {ratio} times too large at ν = {nu}"
        ));
    }
    let count = ratios.len() as f64;
    let typical = ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / count;
    // The log of a standard error has variance 1/(2 freedom); this doubles it, for skew.
    let points = ratios.iter().flat_map(|(pair, _)| [pair.new, pair.stored]);
    let variance: f64 = points
        .map(|point| Variance::of(point).freedom.recip())
        .sum();
    let independent = if is_shared { 1.0 } else { count };
    let chance = Variance::new((variance / count / independent).sqrt(), 0).limit(level);
    (typical > MOST_ON_A_CURVE.ln() + chance).then(|| {
        format!(
            "inflated error bars: typically {} times too large",
            number(typical.exp())
        )
    })
}
