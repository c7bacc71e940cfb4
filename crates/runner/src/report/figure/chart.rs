//! Draws one chart: its frame, its series and its strip of residuals.

use super::axis::Axis;
use super::canvas::{Anchor, Canvas, Font, Place};
use super::style::{GRID, INK, MUTED, Marker, Style, WHITE};
use super::{Chart, Mark, Series, Spacing};
use crate::results::Status;

pub(super) const LABEL: Font = Font {
    size: 13,
    bold: false,
    colour: INK,
};
const TICK: Font = Font { size: 12, ..LABEL };

/// The size of the main frame.
pub(super) const WIDTH: f64 = 320.0;
const HEIGHT: f64 = 280.0;
/// The room for labels, to the left of the frame and below it.
pub(super) const LEFT: f64 = 68.0;
const BOTTOM: f64 = 46.0;
/// The height of the strip, and its distance from the main frame.
const STRIP: f64 = 116.0;
const GAP: f64 = 8.0;

pub(super) const LINE_WIDTH: f64 = 1.4;

impl Chart {
    /// The height from the top of the frame to below the labels.
    pub fn height(&self) -> f64 {
        HEIGHT
            + BOTTOM
            + if self.residuals.is_empty() {
                0.0
            } else {
                GAP + STRIP
            }
    }

    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.series.iter().flat_map(|series| &series.marks)
    }

    fn axes(&self) -> (Axis, Axis) {
        let x = Axis::new(
            self.x.spacing,
            &self.marks().map(|m| m.x).collect::<Vec<_>>(),
        );
        let ends = |mark: &Mark| {
            // A bar that reaches far down would waste a logarithmic axis; it is cut at the frame.
            let reach = match self.y.spacing {
                Spacing::Logarithmic => mark.std_error.min(mark.y.abs() / 2.0),
                Spacing::FromZero => mark.std_error,
            };
            [mark.y - reach, mark.y + reach]
        };
        let ys: Vec<f64> = self
            .marks()
            .filter(|m| x.admits(m.x))
            .flat_map(ends)
            .collect();
        (x, Axis::new(self.y.spacing, &ys))
    }

    /// Whether a logarithmic axis has no place for some point.
    pub fn hides_points(&self) -> bool {
        let (x, y) = self.axes();
        self.marks()
            .any(|mark| !x.admits(mark.x) || !y.admits(mark.y))
    }

    /// The strip's axis, whose linear part holds the band and the series that have error bars.
    pub fn strip_axis(&self) -> Axis {
        let ends = |series: &Series| -> Vec<f64> {
            let bar = |mark: &Mark| series.style.radius.map_or(0.0, |_| mark.std_error);
            series
                .marks
                .iter()
                .flat_map(|m| [m.y - bar(m), m.y + bar(m)])
                .collect()
        };
        let leading = self.residuals.iter().filter(|s| s.style.radius.is_some());
        let core = leading
            .flat_map(ends)
            .map(f64::abs)
            .fold(self.band, f64::max);
        let values = self
            .residuals
            .iter()
            .flat_map(ends)
            .chain([-self.band, self.band]);
        Axis::for_residuals(&values.collect::<Vec<_>>(), core)
    }

    /// Draws the chart with its frame's top left corner at `(left, top)`.
    pub fn draw(&self, canvas: &mut Canvas, (left, top): Place, width: f64) {
        let (x, y) = self.axes();
        let mut frame = Frame {
            left,
            top,
            width,
            height: HEIGHT,
            x,
            y,
        };
        frame.draw(canvas, &self.series, &self.y.label);
        if !self.residuals.is_empty() {
            frame = Frame {
                top: top + HEIGHT + GAP,
                height: STRIP,
                y: self.strip_axis(),
                ..frame
            };
            if self.band > 0.0 {
                let (upper, lower) = (frame.at_y(self.band), frame.at_y(-self.band));
                canvas.rectangle((left, upper), (left + width, lower), [0xee; 3]);
            }
            frame.draw(canvas, &self.residuals, "residual (%)");
        }
        let bottom = frame.top + frame.height;
        for tick in x.ticks(6) {
            if let Some(label) = tick.label {
                canvas.text(
                    (frame.at_x(tick.value), bottom + 17.0),
                    &label,
                    TICK,
                    Anchor::Middle,
                );
            }
        }
        canvas.text(
            (left + width / 2.0, bottom + 37.0),
            &self.x.label,
            LABEL,
            Anchor::Middle,
        );
    }
}

#[derive(Clone, Copy)]
struct Frame {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
    x: Axis,
    y: Axis,
}

impl Frame {
    fn at_x(&self, value: f64) -> f64 {
        self.left + self.width * self.x.place(value)
    }

    fn at_y(&self, value: f64) -> f64 {
        self.top + self.height * (1.0 - self.y.place(value))
    }

    /// Draws everything but the labels of the x axis.
    fn draw(&self, canvas: &mut Canvas, series: &[Series], label: &str) {
        let Self { left, top, .. } = *self;
        let (right, bottom) = (left + self.width, top + self.height);
        let (mut grid, mut ticks, mut zero) = (Vec::new(), Vec::new(), Vec::new());
        for tick in self.x.ticks(6) {
            let (x, length) = (
                self.at_x(tick.value),
                if tick.label.is_some() { 5.0 } else { 2.5 },
            );
            grid.extend(tick.label.map(|_| vec![(x, top), (x, bottom)]));
            ticks.extend([
                vec![(x, top), (x, top + length)],
                vec![(x, bottom), (x, bottom - length)],
            ]);
        }
        let mut widest: f64 = 24.0;
        for tick in self.y.ticks(if self.height > STRIP { 8 } else { 5 }) {
            let (y, length) = (
                self.at_y(tick.value),
                if tick.label.is_some() { 5.0 } else { 2.5 },
            );
            ticks.extend([
                vec![(left, y), (left + length, y)],
                vec![(right, y), (right - length, y)],
            ]);
            if let Some(label) = tick.label {
                let lines = if tick.value == 0.0 {
                    &mut zero
                } else {
                    &mut grid
                };
                lines.push(vec![(left, y), (right, y)]);
                widest = widest.max(TICK.width(&label));
                canvas.text((left - 6.0, y + 4.0), &label, TICK, Anchor::End);
            }
        }
        canvas.lines(&grid, GRID, 0.8);
        canvas.lines(&zero, MUTED, 0.8);
        for one in series {
            self.line(canvas, one);
        }
        for one in series {
            self.markers(canvas, one);
        }
        ticks.push(vec![
            (left, top),
            (right, top),
            (right, bottom),
            (left, bottom),
            (left, top),
        ]);
        canvas.lines(&ticks, INK, 0.8);
        let offset = (widest + 12.0).clamp(46.0, LEFT - 10.0);
        canvas.upright_text((left - offset, (top + bottom) / 2.0), label, LABEL);
    }

    fn visible<'a>(&self, series: &'a Series) -> Vec<&'a Mark> {
        let admitted = |mark: &&Mark| self.x.admits(mark.x) && self.y.admits(mark.y);
        series.marks.iter().filter(admitted).collect()
    }

    fn line(&self, canvas: &mut Canvas, series: &Series) {
        let Some(dashes) = series.style.line else {
            return;
        };
        let place = |mark: &Mark| (self.at_x(mark.x), self.at_y(mark.y));
        let mut places: Vec<Place> = self.visible(series).into_iter().map(place).collect();
        if let [(x, y)] = places[..] {
            places = vec![
                ((x - 18.0).max(self.left), y),
                ((x + 18.0).min(self.left + self.width), y),
            ];
        }
        let width = if self.height > STRIP { LINE_WIDTH } else { 1.0 };
        canvas.dashed(&places, dashes, series.style.colour, width);
    }

    /// Draws error bars and markers. A line gets markers only at points that need a warning.
    fn markers(&self, canvas: &mut Canvas, series: &Series) {
        let mut marks = self.visible(series);
        let style = series.style.sized(series.style.radius.unwrap_or(1.8));
        let mut bars = Vec::new();
        for mark in &marks {
            let x = self.at_x(mark.x);
            let [upper, lower] =
                [mark.std_error, -mark.std_error].map(|bar| self.at_y(mark.y + bar));
            if lower - upper > 3.0 {
                bars.push(vec![(x, upper), (x, lower)]);
            }
        }
        canvas.lines(&bars, style.colour, 0.9);
        marks.retain(|mark| series.style.radius.is_some() || mark.status != Status::Ok);
        for mark in marks {
            marker(
                canvas,
                (self.at_x(mark.x), self.at_y(mark.y)),
                style,
                mark.status,
            );
        }
    }
}

/// Draws a marker: filled if the point is sound, hollow if imprecise, and a cross if suspect.
pub(super) fn marker(canvas: &mut Canvas, (x, y): Place, style: Style, status: Status) {
    let Some(radius) = style.radius else {
        return;
    };
    let shape = |corners: &[Place]| -> Vec<Place> {
        corners
            .iter()
            .map(|(dx, dy)| (x + radius * dx, y + radius * dy))
            .collect()
    };
    let fill = match status {
        Status::Ok => style.colour,
        Status::Imprecise => WHITE,
        Status::NotConverged | Status::PoorFit => {
            let cross = [
                shape(&[(-1.3, -1.3), (1.3, 1.3)]),
                shape(&[(-1.3, 1.3), (1.3, -1.3)]),
            ];
            return canvas.lines(&cross, style.colour, 1.4);
        }
    };
    let corners: &[Place] = match style.marker {
        Marker::Circle => return canvas.circle((x, y), radius, fill, style.colour, 0.9),
        Marker::Square => &[(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
        Marker::Triangle => &[(0.0, -1.25), (1.1, 0.7), (-1.1, 0.7)],
        Marker::Diamond => &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
    };
    canvas.polygon(shape(corners), fill, style.colour, 0.9);
}
