//! The scale that turns values into colours, and its key.

use crate::axis::{Axis, Spacing, extremes};
use crate::canvas::{Anchor, Canvas, Place};
use crate::font::TICK;
use crate::style::{INK, ramp};

/// The height of the colour bar.
pub(crate) const BAR: f64 = 10.0;
/// The number of shades in the colour bar.
const SHADES: u32 = 64;
/// Positive values that span this factor get a logarithmic scale.
const WIDE_RANGE: f64 = 30.0;

pub(crate) fn colour_scale(values: &[f64]) -> Axis {
    let spacing = match extremes(values.iter().copied().filter(|value| value.is_finite())) {
        Some((low, high)) if low > 0.0 && high > WIDE_RANGE * low => Spacing::Logarithmic,
        _ => Spacing::Linear,
    };
    Axis::new(spacing, values)
}

pub(crate) fn draw_bar(canvas: &mut Canvas, scale: Axis, (left, top): Place, width: f64) {
    let x = |share: f64| left + share * width;
    let bottom = top + BAR;
    for shade in 0..SHADES {
        let [from, to] = [shade, shade + 1].map(|end| f64::from(end) / f64::from(SHADES));
        let colour = ramp(from.midpoint(to));
        let (from, to) = (x(from), x(to));
        let corners = vec![(from, top), (to, top), (to, bottom), (from, bottom)];
        canvas.polygon(corners, colour, colour, 0.5);
    }
    for tick in scale.ticks(5) {
        if let Some(label) = tick.label {
            let x = x(scale.place(tick.value));
            canvas.lines(&[vec![(x, bottom), (x, bottom + 3.0)]], INK, 0.8);
            canvas.text((x, bottom + 15.0), &label, TICK, Anchor::Middle);
        }
    }
}
