//! Ranges, scales and ticks.

/// The share of the range that is left free at each end.
const PADDING: f64 = 0.04;

/// How an axis places values.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spacing {
    /// Logarithmic, unless the values span too little. Only positive values have a place on it.
    #[default]
    Logarithmic,
    /// Linear.
    Linear,
    /// Linear, and reaching to 0.
    FromZero,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Linear,
    Log,
    /// asinh(value / width): linear within the width, and logarithmic outside.
    Asinh(f64),
}

/// A place to mark on an axis.
#[derive(Debug)]
pub(crate) struct Tick {
    pub value: f64,
    /// Minor ticks have none.
    pub label: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    scale: Scale,
    /// The ends, after scaling.
    low: f64,
    high: f64,
}

impl Axis {
    /// An axis that holds `values`, or the positive ones if it is logarithmic.
    pub fn new(spacing: Spacing, values: &[f64]) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (low, high) = extremes(finite()).unwrap_or((0.0, 1.0));
        match spacing {
            Spacing::Logarithmic => match extremes(finite().filter(|value| *value > 0.0)) {
                // Dropping a zero is worth it only for a wide range.
                Some((least, _)) if high >= least * if low > 0.0 { 8.0 } else { 25.0 } => {
                    Self::spanning(Scale::Log, least, high)
                }
                _ => Self::spanning(Scale::Linear, low, high),
            },
            Spacing::Linear => Self::spanning(Scale::Linear, low, high),
            Spacing::FromZero => Self::spanning(Scale::Linear, low.min(0.0), high.max(0.0)),
        }
    }

    /// An axis for percentages about 0. It is linear as far as `core`, and compresses what lies
    /// well beyond.
    pub fn for_residuals(values: &[f64], core: f64) -> Self {
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let core = core.clamp(1e-3, 1e100);
        let (low, high) = extremes(finite.chain([-core / 4.0, core / 4.0])).unwrap_or((-1.0, 1.0));
        let widest = high.max(-low);
        let scale = match widest > 4.0 * core {
            true => Scale::Asinh((core / 2.0).max(widest / 1000.0)),
            false => Scale::Linear,
        };
        Self::spanning(scale, 1.1 * low, 1.1 * high)
    }

    fn spanning(scale: Scale, low: f64, high: f64) -> Self {
        let mut axis = Self { scale, low, high };
        let (low, high) = (axis.scaled(low), axis.scaled(high));
        let size = low.abs().max(high.abs());
        let padding = match high - low {
            span if span > 1e-3 * size && span > 1e-300 => PADDING * span,
            _ if size > 1e-300 => 0.1 * size,
            _ => 1.0,
        };
        (axis.low, axis.high) = (low - padding, high + padding);
        axis
    }

    fn scaled(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Linear => value,
            Scale::Log => value.log10(),
            Scale::Asinh(width) => (value / width).asinh(),
        }
    }

    /// Whether the axis has a place for `value`, within its range or beyond.
    pub fn admits(&self, value: f64) -> bool {
        self.scaled(value).is_finite()
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.scale, Scale::Asinh(_))
    }

    /// Whether `value` lies beyond its range.
    pub fn is_beyond(&self, value: f64) -> bool {
        !(self.low..=self.high).contains(&self.scaled(value))
    }

    /// The place of `value`, from 0 to 1. Values out of range go to the nearer end.
    pub fn place(&self, value: f64) -> f64 {
        let place = (self.scaled(value) - self.low) / (self.high - self.low);
        if place > 0.0 { place.min(1.0) } else { 0.0 }
    }

    /// Ticks with at most about `room` labels.
    pub fn ticks(&self, room: usize) -> Vec<Tick> {
        let mut ticks = match self.scale {
            Scale::Linear => self.linear_ticks(room),
            Scale::Log => self.log_ticks(room),
            Scale::Asinh(width) => self.compressed_ticks(width, room),
        };
        ticks.retain(|tick| (self.low..=self.high).contains(&self.scaled(tick.value)));
        ticks
    }

    fn linear_ticks(&self, room: usize) -> Vec<Tick> {
        let least = (self.high - self.low) / room as f64;
        let decade = 10f64.powf(least.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|multiple| multiple * decade);
        let step = steps
            .into_iter()
            .find(|step| *step >= least)
            .unwrap_or(10.0 * decade);
        let first = (self.low / step).ceil();
        (0..=room)
            .map(|index| labelled((first + index as f64) * step))
            .collect()
    }

    fn log_ticks(&self, room: usize) -> Vec<Tick> {
        let span = self.high - self.low;
        let stride = (span / room as f64).ceil().max(1.0) as i32;
        let mut ticks = Vec::new();
        for exponent in self.low.floor() as i32..=self.high.ceil() as i32 {
            for multiple in 1..=if stride == 1 { 9 } else { 1 } {
                let value = f64::from(multiple) * 10f64.powi(exponent);
                let label = match multiple {
                    1 | 2 | 5 if span < 2.0 => Some(plain(value)),
                    1 if exponent % stride == 0 => Some(power_of_ten(exponent)),
                    _ => None,
                };
                ticks.push(Tick { value, label });
            }
        }
        ticks
    }

    /// 0, a round number near the end of the linear part, and larger ones that keep their distance.
    fn compressed_ticks(&self, width: f64, room: usize) -> Vec<Tick> {
        let gap = (self.high - self.low) / (room as f64 + 2.0);
        let mut ticks = vec![labelled(0.0)];
        let mut last = 0.0;
        let first = width.log10().floor() as i32;
        for exponent in first..first + 6 {
            for multiple in [1, 2, 5] {
                let value = f64::from(multiple) * 10f64.powi(exponent);
                if self.scaled(value) - last >= gap && (multiple < 5 || last == 0.0) {
                    last = self.scaled(value);
                    ticks.extend([labelled(value), labelled(-value)]);
                }
            }
        }
        ticks
    }
}

pub(crate) fn extremes(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let pairs = values.map(|value| (value, value));
    pairs.reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// To six digits, which hides the rounding in a multiple of the step.
fn plain(value: f64) -> String {
    let value = format!("{value:.5e}").parse().unwrap_or(value) + 0.0;
    match value == 0.0 || (1e-4..1e6).contains(&f64::abs(value)) {
        true => format!("{value}"),
        false => format!("{value:e}"),
    }
    .replace('-', "−")
}

fn labelled(value: f64) -> Tick {
    let label = Some(plain(value));
    Tick { value, label }
}

fn power_of_ten(exponent: i32) -> String {
    match exponent {
        0 => "1".into(),
        1 => "10".into(),
        _ => format!("10{}", superscript(exponent.into())),
    }
}

/// A number in raised digits.
pub fn superscript(exponent: f64) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| match c {
        '−' => '⁻',
        '.' => '˙',
        _ => c.to_digit(10).map_or('ᵉ', |digit| DIGITS[digit as usize]),
    };
    plain(exponent).chars().map(raise).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> String {
        let ticks = Axis::new(Spacing::Logarithmic, values).ticks(6);
        let labels: Vec<String> = ticks.into_iter().filter_map(|tick| tick.label).collect();
        labels.join(" ")
    }

    #[test]
    fn the_scale_suits_the_values() {
        assert_eq!(labels(&[0.0, 0.01, 10.0]), "10⁻² 10⁻¹ 1 10");
        assert_eq!(labels(&[0.1, 3.0]), "0.1 0.2 0.5 1 2");
        assert_eq!(labels(&[0.0, 0.1, 1.0]), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(labels(&[1.0]), "0.9 0.95 1 1.05 1.1");
        assert_eq!(labels(&[1e-12, 1.0]), "10⁻¹² 10⁻⁹ 10⁻⁶ 10⁻³ 1");
    }
}
