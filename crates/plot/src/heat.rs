//! Heat maps: a value at each pair of two quantities.

use crate::axis::Axis;
use crate::canvas::{Anchor, Canvas, Place};
use crate::chart::marker;
use crate::colour_bar::{BAR, colour_scale, draw_bar};
use crate::font::{LABEL, NOTE, TICK};
use crate::page::{Block, Captions, MARGIN, grid};
use crate::style::{Face, INK, Style, WHITE, ramp};

/// The height of a map as a share of its width.
const ASPECT: f64 = 0.8;
/// The room under a map for the labels of its x axis, and under the colour bar for its own.
const BOTTOM: f64 = 46.0;
/// The least distances between the labels of neighbouring cells, across and down.
const LABEL_SPACE: Place = (8.0, 15.0);
/// The most maps in a row, and the longest colour bar.
const COLUMNS: usize = 3;
const LONGEST_BAR: f64 = 360.0;

/// Heat maps that share their axes and one colour bar.
#[derive(Default)]
pub struct HeatMaps {
    /// The heading. It may be empty.
    pub title: String,
    /// The labels of the horizontal and the vertical axis, each with the names of its cells.
    pub axes: [(String, Vec<String>); 2],
    /// The label of the colour bar.
    pub quantity: String,
    /// Row by row.
    pub maps: Vec<HeatMap>,
    /// Sentences to print below.
    pub notes: Vec<String>,
    /// As for [`Figure::width`](crate::Figure::width).
    pub width: Option<f64>,
}

/// One of the [`HeatMaps`].
pub struct HeatMap {
    /// As for [`Chart::name`](crate::Chart::name).
    pub name: String,
    /// Its heading, and the lines under that.
    pub captions: Vec<String>,
    /// Each cell's places along the two axes and its value. It gets a marker unless that is filled.
    pub cells: Vec<([usize; 2], f64, Face)>,
}

impl HeatMaps {
    /// Lays the maps out on a page.
    pub fn draw(&self) -> Canvas {
        let most = if self.maps.len() == 4 { 2 } else { COLUMNS };
        let (columns, width) = grid(most.min(self.maps.len()), self.width);
        let (cell, usable) = ((width - MARGIN) / columns as f64, width - 2.0 * MARGIN);
        let labels = self.axes[1]
            .1
            .iter()
            .map(|name| TICK.width(name))
            .fold(0.0, f64::max);
        let margin = (labels + 2.0 * f64::from(LABEL.size)).ceil();
        let size = (
            cell - MARGIN - margin,
            (ASPECT * (cell - MARGIN - margin)).round(),
        );
        let values = self
            .maps
            .iter()
            .flat_map(|map| &map.cells)
            .map(|cell| cell.1);
        let scale = colour_scale(&Vec::from_iter(values));

        let mut canvas = Canvas::new(width, self.width);
        let captions = Captions::new(
            self.maps
                .iter()
                .map(|map| (map.name.clone(), map.captions.clone()))
                .collect(),
        );
        let title = captions.title(&self.title, usable);
        title.draw(&mut canvas, (width / 2.0, MARGIN), Anchor::Middle);
        let mut bottom = MARGIN + title.height;
        for (first, row) in (0..).step_by(columns).zip(self.maps.chunks(columns)) {
            let headings =
                Vec::from_iter((first..first + row.len()).map(|k| captions.heading(k, size.0)));
            let top = (bottom + MARGIN + headings.iter().map(|one| one.height).fold(0.0, f64::max))
                .round();
            for (column, (map, heading)) in row.iter().zip(&headings).enumerate() {
                let left = (column + 1) as f64 * cell - size.0;
                heading.draw(&mut canvas, (left, bottom + MARGIN - 4.0), Anchor::Start);
                self.draw_cells(&mut canvas, map, scale, (left, top), size);
                self.draw_axes(&mut canvas, (left, top), size, margin);
            }
            bottom = top + size.1 + BOTTOM;
        }
        let bar = (0.75 * usable).min(LONGEST_BAR);
        draw_bar(&mut canvas, scale, ((width - bar) / 2.0, bottom + 6.0), bar);
        bottom += BAR + BOTTOM;
        canvas.text(
            (width / 2.0, bottom - 6.0),
            &self.quantity,
            LABEL,
            Anchor::Middle,
        );
        let notes = Block::default().with(&self.notes.join(" "), NOTE, usable, usize::MAX);
        notes.draw(&mut canvas, (MARGIN, bottom + 6.0), Anchor::Start);
        canvas.ending_at(bottom + 6.0 + notes.height + MARGIN)
    }

    /// The width and the height of a cell, in a map of this `size`.
    fn step(&self, size: Place) -> Place {
        let [across, down] = self.axes.each_ref().map(|axis| axis.1.len().max(1) as f64);
        (size.0 / across, size.1 / down)
    }

    fn draw_cells(
        &self,
        canvas: &mut Canvas,
        map: &HeatMap,
        scale: Axis,
        corner: Place,
        size: Place,
    ) {
        let step = self.step(size);
        for &([column, row], value, face) in &map.cells {
            let at = |(dx, dy): Place| {
                (
                    corner.0 + (column as f64 + dx) * step.0,
                    corner.1 + size.1 - (row as f64 + dy) * step.1,
                )
            };
            let colour = ramp(scale.place(value));
            canvas.polygon(
                [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
                    .map(at)
                    .into(),
                colour,
                colour,
                0.5,
            );
            if face != Face::Filled {
                marker(
                    canvas,
                    at((0.5, 0.5)),
                    Style {
                        colour: WHITE,
                        ..Style::NEUTRAL
                    },
                    face,
                );
            }
        }
    }

    fn draw_axes(&self, canvas: &mut Canvas, (left, top): Place, size: Place, margin: f64) {
        let ([(x_label, xs), (y_label, ys)], step) = (&self.axes, self.step(size));
        let (right, bottom) = (left + size.0, top + size.1);
        let mut lines = vec![vec![
            (left, top),
            (right, top),
            (right, bottom),
            (left, bottom),
            (left, top),
        ]];
        let widest = xs.iter().map(|name| TICK.width(name)).fold(0.0, f64::max);
        for (k, name) in xs
            .iter()
            .enumerate()
            .step_by(((widest + LABEL_SPACE.0) / step.0).ceil() as usize)
        {
            let x = left + (k as f64 + 0.5) * step.0;
            lines.push(vec![(x, bottom), (x, bottom + 3.0)]);
            canvas.text((x, bottom + 17.0), name, TICK, Anchor::Middle);
        }
        for (k, name) in ys
            .iter()
            .enumerate()
            .step_by((LABEL_SPACE.1 / step.1).ceil() as usize)
        {
            let y = bottom - (k as f64 + 0.5) * step.1;
            lines.push(vec![(left - 3.0, y), (left, y)]);
            canvas.text((left - 6.0, y + 4.0), name, TICK, Anchor::End);
        }
        canvas.lines(&lines, INK, 0.8);
        for label in LABEL.wrap(x_label, size.0, 1) {
            canvas.text(
                (left + size.0 / 2.0, bottom + 37.0),
                &label,
                LABEL,
                Anchor::Middle,
            );
        }
        for label in LABEL.wrap(y_label, size.1, 1) {
            canvas.text(
                (left - margin + f64::from(LABEL.size), top + size.1 / 2.0),
                &label,
                LABEL,
                Anchor::Upright,
            );
        }
    }
}
