//! Draws one chart: its frames and their series.

use crate::axis::{Axis, Spacing, Tick};
use crate::canvas::{Anchor, Canvas, Place};
use crate::figure::{Chart, Mark, Series, Strip};
use crate::font::{LABEL, NOTE, TICK};
use crate::smooth::smooth;
use crate::style::{ALERT, Face, GRID, INK, MUTED, SHADE, Style, WHITE};

/// The height of a strip as a share of the main frame's, its least height, and the room above it.
const STRIP: f64 = 0.32;
const LEAST_STRIP: f64 = 72.0;
const GAP: f64 = 21.0;
/// The room for the labels of the x axis.
const BOTTOM: f64 = 46.0;
/// The least distances between the labels of neighbouring ticks, across and down.
const TICK_SPACE: Place = (14.0, 17.0);

/// On a narrower frame than this, the markers' areas shrink with its width.
const FULL_WIDTH: f64 = 320.0;
/// How far a shaded span reaches past its ends, so that it covers their markers.
const SPAN_REACH: f64 = 4.0;

/// A strip holds markers up to this many times the reach of its median series, and always up to the
/// next percentage. Those beyond become arrows of the last size.
const MOST_OVER_MEDIAN: f64 = 10.0;
const LEAST_LIMIT: f64 = 25.0;
const ARROW: f64 = 3.0;
pub(crate) const LINE_WIDTH: f64 = 1.4;

/// A chart with its axes chosen.
pub(crate) struct Plot<'a> {
    chart: &'a Chart,
    x: Axis,
    frames: Vec<Frame<'a>>,
}

/// The main frame or a strip.
struct Frame<'a> {
    label: &'a str,
    series: &'a [Series],
    strip: Option<&'a Strip>,
    y: Axis,
    ticks: Vec<Tick>,
    height: f64,
}

impl<'a> Plot<'a> {
    /// `height` is that of the main frame.
    pub fn new(chart: &'a Chart, height: f64) -> Self {
        let xs: Vec<f64> = chart.marks().map(|mark| mark.x).collect();
        let x = Axis::new(chart.x.spacing, &xs);
        let ends = |&Mark { y, range, .. }: &Mark| match chart.y.spacing {
            // A long bar would waste a logarithmic axis; it is cut at the frame.
            Spacing::Logarithmic => range.map(|end| end.max(y - y.abs() / 2.0)),
            _ => range,
        };
        let marks = chart.marks().filter(|mark| x.admits(mark.x));
        let y = Axis::new(chart.y.spacing, &marks.flat_map(ends).collect::<Vec<_>>());
        let frame = |strip: Option<&'a Strip>, y: Axis, height: f64| Frame {
            label: strip.map_or(&chart.y.label, |strip| &strip.label),
            series: strip.map_or(&chart.series, |strip| &strip.series),
            ticks: y.ticks((height / TICK_SPACE.1).min(8.0) as usize),
            strip,
            y,
            height,
        };
        let mut frames = vec![frame(None, y, height)];
        let (y, low) = (
            strip_axis(&chart.strips),
            (STRIP * height).max(LEAST_STRIP).round(),
        );
        frames.extend(chart.strips.iter().map(|strip| frame(Some(strip), y, low)));
        Self { chart, x, frames }
    }

    /// The height from the top of the main frame to below the labels.
    pub fn height(&self) -> f64 {
        self.frames.iter().map(|f| f.height + GAP).sum::<f64>() - GAP + BOTTOM
    }

    /// The room that the labels of the y axes take.
    pub fn margin(&self) -> f64 {
        let ticks = self.frames.iter().flat_map(|frame| &frame.ticks);
        let widths = ticks.filter_map(|tick| Some(TICK.width(tick.label.as_ref()?)));
        (widths.fold(0.0, f64::max) + 2.0 * f64::from(LABEL.size)).ceil()
    }

    /// Whether a logarithmic axis has no place for some point.
    pub fn hides_points(&self) -> bool {
        let y = self.frames[0].y;
        (self.chart.marks()).any(|mark| !self.x.admits(mark.x) || !y.admits(mark.y))
    }

    pub fn has_arrows(&self) -> bool {
        let has = |frame: &Frame| {
            (frame.series.iter().flat_map(|series| &series.marks))
                .any(|mark| frame.y.is_beyond(mark.y))
        };
        self.frames[1..].iter().any(has)
    }

    pub fn is_compressed(&self) -> bool {
        self.frames.iter().any(|frame| frame.y.is_compressed())
    }

    /// As many ticks of the x axis as have room for their labels.
    fn x_ticks(&self, width: f64) -> Vec<Tick> {
        let fit = |ticks: &Vec<Tick>| {
            let span = |tick: &Tick| {
                let half = (TICK.width(tick.label.as_ref()?) + TICK_SPACE.0) / 2.0;
                Some([-half, half].map(|reach| width * self.x.place(tick.value) + reach))
            };
            ticks.iter().filter_map(span).flatten().is_sorted()
        };
        let mut choices = (2..=6).rev().map(|room| self.x.ticks(room));
        choices.find(fit).unwrap_or_else(|| self.x.ticks(1))
    }

    /// Draws the chart with its main frame's top left corner at `(left, top)`.
    pub fn draw(&self, canvas: &mut Canvas, (left, mut top): Place, width: f64) {
        let ticks = self.x_ticks(width);
        for frame in &self.frames {
            let (x, corner) = (self.x, (left, top));
            Placed {
                frame,
                x,
                corner,
                width,
            }
            .draw(canvas, &ticks);
            let place = (
                left - self.margin() + f64::from(LABEL.size),
                top + frame.height / 2.0,
            );
            for label in LABEL.wrap(frame.label, frame.height + GAP, 1) {
                canvas.text(place, &label, LABEL, Anchor::Upright);
            }
            top += frame.height + GAP;
        }
        for tick in &ticks {
            if let Some(label) = &tick.label {
                let x = left + width * self.x.place(tick.value);
                canvas.text((x, top - GAP + 17.0), label, TICK, Anchor::Middle);
            }
        }
        for label in LABEL.wrap(&self.chart.x.label, width, 1) {
            let place = (left + width / 2.0, top - GAP + 37.0);
            canvas.text(place, &label, LABEL, Anchor::Middle);
        }
    }
}

/// An axis whose linear part holds the tolerance and half of the series that have markers, so that
/// no few of them flatten the rest.
fn strip_axis(strips: &[Strip]) -> Axis {
    let all = || strips.iter().flat_map(|strip| &strip.series);
    let ends = |series: &Series| Vec::from_iter(series.marks.iter().flat_map(|mark| mark.range));
    let reach = |series: &Series| ends(series).into_iter().map(f64::abs).fold(0.0, f64::max);
    let mut reaches = Vec::from_iter(
        all()
            .filter(|series| series.style.radius.is_some())
            .map(reach),
    );
    reaches.sort_by(f64::total_cmp);
    let median = reaches
        .get(reaches.len().saturating_sub(1) / 2)
        .copied()
        .unwrap_or(0.0);
    let tolerance = strips
        .iter()
        .map(|strip| strip.tolerance)
        .fold(0.0, f64::max);
    let limit = |series: &Series| {
        series
            .style
            .radius
            .map_or(f64::MAX, |_| (MOST_OVER_MEDIAN * median).max(LEAST_LIMIT))
    };
    let clipped = |series| {
        (ends(series).into_iter()).map(move |end| end.clamp(-limit(series), limit(series)))
    };
    let values = all().flat_map(clipped).chain([-tolerance, tolerance]);
    Axis::for_residuals(&Vec::from_iter(values), median.max(tolerance))
}

/// A frame at its place on the page.
struct Placed<'a> {
    frame: &'a Frame<'a>,
    x: Axis,
    corner: Place,
    width: f64,
}

impl Placed<'_> {
    fn at(&self, x: f64, y: f64) -> Place {
        let down = self.frame.height * (1.0 - self.frame.y.place(y));
        (
            self.corner.0 + self.width * self.x.place(x),
            self.corner.1 + down,
        )
    }

    fn draw(&self, canvas: &mut Canvas, x_ticks: &[Tick]) {
        let (frame, (left, top)) = (self.frame, self.corner);
        let (right, bottom) = (left + self.width, top + frame.height);
        let across = |y1, y2| vec![(left, y1), (right, y1), (right, y2), (left, y2), (left, y1)];
        if let Some(strip) = frame.strip {
            for caption in NOTE.wrap(&strip.caption, self.width, 1) {
                canvas.text((left, top - 4.0), &caption, NOTE, Anchor::Start);
            }
            for span in &strip.spans {
                let [from, to] = span.map(|x| self.at(x, 0.0).0);
                let (from, to) = ((from - SPAN_REACH).max(left), (to + SPAN_REACH).min(right));
                let corners = vec![(from, top), (to, top), (to, bottom), (from, bottom)];
                canvas.polygon(corners, ALERT, ALERT, 0.0);
            }
            if strip.tolerance > 0.0 {
                let [upper, lower] = [strip.tolerance, -strip.tolerance].map(|y| self.at(0.0, y).1);
                canvas.polygon(across(upper, lower), SHADE, SHADE, 0.0);
            }
        }
        for series in frame.series.iter().filter(|series| series.style.band) {
            let edge = |end: usize| {
                self.visible(series)
                    .map(move |m| self.at(m.x, m.range[end]))
            };
            let pale = series.style.pale();
            canvas.polygon(edge(0).chain(edge(1).rev()).collect(), pale, pale, 0.5);
        }
        let (mut grid, mut zero, mut ticks) = (Vec::new(), Vec::new(), vec![across(top, bottom)]);
        let length = |tick: &Tick| if tick.label.is_some() { 5.0 } else { 2.5 };
        for tick in x_ticks {
            let (x, length) = (self.at(tick.value, 0.0).0, length(tick));
            grid.extend(tick.label.as_ref().map(|_| vec![(x, top), (x, bottom)]));
            ticks.push(vec![(x, top), (x, top + length)]);
            ticks.push(vec![(x, bottom), (x, bottom - length)]);
        }
        for tick in &frame.ticks {
            let (y, length) = (self.at(0.0, tick.value).1, length(tick));
            ticks.push(vec![(left, y), (left + length, y)]);
            ticks.push(vec![(right, y), (right - length, y)]);
            if let Some(label) = &tick.label {
                let lines = if tick.value == 0.0 {
                    &mut zero
                } else {
                    &mut grid
                };
                lines.push(vec![(left, y), (right, y)]);
                canvas.text((left - 6.0, y + 4.0), label, TICK, Anchor::End);
            }
        }
        canvas.lines(&grid, GRID, 0.8);
        canvas.lines(&zero, MUTED, 0.8);
        frame.series.iter().for_each(|one| self.line(canvas, one));
        frame.series.iter().for_each(|s| self.markers(canvas, s));
        canvas.lines(&ticks, INK, 0.8);
    }

    fn visible(&self, series: &Series) -> impl DoubleEndedIterator<Item = Mark> {
        let admitted = |mark: &Mark| self.x.admits(mark.x) && self.frame.y.admits(mark.y);
        series.marks.iter().copied().filter(admitted)
    }

    fn line(&self, canvas: &mut Canvas, series: &Series) {
        let Some(dashes) = series.style.line else {
            return;
        };
        let mut places: Vec<Place> = self.visible(series).map(|m| self.at(m.x, m.y)).collect();
        if let [(x, y)] = places[..] {
            let (left, right) = (self.corner.0, self.corner.0 + self.width);
            places = vec![((x - 18.0).max(left), y), ((x + 18.0).min(right), y)];
        }
        if series.style.smooth {
            places = smooth(places);
        }
        let width = self.frame.strip.map_or(LINE_WIDTH, |_| 1.0);
        canvas.dashed(&places, dashes, series.style.colour, width);
    }

    /// Draws error bars and markers. A line gets markers only at points that need a warning.
    fn markers(&self, canvas: &mut Canvas, series: &Series) {
        let shrink = (self.width / FULL_WIDTH).sqrt().min(1.0);
        let style = series
            .style
            .sized(shrink * series.style.radius.unwrap_or(1.8));
        let bar = |mark: Mark| mark.range.map(|end| self.at(mark.x, end)).to_vec();
        let mut bars: Vec<Vec<Place>> = self.visible(series).map(bar).collect();
        bars.retain(|bar| !style.band && bar[0].1 - bar[1].1 > 3.0);
        canvas.lines(&bars, style.colour, 0.9);
        for mark in self.visible(series) {
            if self.frame.strip.is_some() && self.frame.y.is_beyond(mark.y) {
                let ((x, tip), length) = (self.at(mark.x, mark.y), 2.0 * ARROW.copysign(mark.y));
                let head = vec![
                    (x - ARROW, tip + length / 2.0),
                    (x, tip),
                    (x + ARROW, tip + length / 2.0),
                ];
                canvas.lines(
                    &[head, vec![(x, tip), (x, tip + 1.5 * length)]],
                    style.colour,
                    1.1,
                );
            } else if series.style.radius.is_some() || mark.face != Face::Filled {
                marker(canvas, self.at(mark.x, mark.y), style, mark.face);
            }
        }
    }
}

pub(crate) fn marker(canvas: &mut Canvas, (x, y): Place, style: Style, face: Face) {
    let Some(radius) = style.radius else {
        return;
    };
    let place = |&(dx, dy): &Place| (x + radius * dx, y + radius * dy);
    let fill = match face {
        Face::Filled => style.colour,
        Face::Hollow => WHITE,
        Face::Cross => {
            let stroke = |dy: f64| vec![place(&(-1.3, -dy)), place(&(1.3, dy))];
            return canvas.lines(&[stroke(1.3), stroke(-1.3)], style.colour, 1.4);
        }
    };
    match style.shape {
        [] => canvas.circle((x, y), radius, Some(fill), style.colour, 0.9),
        shape => canvas.polygon(shape.iter().map(place).collect(), fill, style.colour, 0.9),
    }
}
