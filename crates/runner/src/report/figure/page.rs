//! Lays a figure out: the title, the legend, a grid of charts and the notes.

use super::canvas::{Anchor, Canvas, Font, Place};
use super::chart::{self, LABEL, LEFT, LINE_WIDTH};
use super::style::MUTED;
use super::{Chart, Figure, Key};
use crate::results::Status;

const TITLE: Font = Font {
    size: 16,
    bold: true,
    ..LABEL
};
const HEADING: Font = Font {
    bold: true,
    ..LABEL
};
const SMALL: Font = Font {
    size: 11,
    colour: MUTED,
    ..LABEL
};
const SUBTITLE: Font = Font { size: 12, ..SMALL };

const MARGIN: f64 = 14.0;
/// The length of a line in the legend.
const SWATCH: f64 = 32.0;

/// A line of text, placed relative to the top of its block.
struct Line {
    text: String,
    font: Font,
    baseline: f64,
}

/// Wrapped paragraphs, one below the other.
#[derive(Default)]
struct Block {
    lines: Vec<Line>,
    height: f64,
}

impl Block {
    fn add(&mut self, text: &str, font: Font, width: f64, max_lines: usize) {
        for text in wrap(text, font, width, max_lines) {
            self.height += 1.35 * f64::from(font.size);
            let baseline = self.height - 0.35 * f64::from(font.size);
            self.lines.push(Line {
                text,
                font,
                baseline,
            });
        }
    }

    fn draw(&self, canvas: &mut Canvas, (x, top): Place, anchor: Anchor) {
        for line in &self.lines {
            canvas.text((x, top + line.baseline), &line.text, line.font, anchor);
        }
    }
}

pub(super) fn draw(figure: &Figure) -> Canvas {
    let columns = figure.columns.min(figure.charts.len()).max(1);
    let frame = chart::WIDTH * if columns == 1 { 1.4 } else { 1.0 };
    let cell = LEFT + frame + 8.0;
    let width = columns as f64 * cell + MARGIN + 4.0;
    let usable = width - 2.0 * MARGIN;

    let mut title = Block::default();
    title.add(&figure.title, TITLE, usable, 3);
    let legend = legend_rows(&figure.legend, usable);
    let mut notes = Block::default();
    notes.add(&all_notes(figure).join(" "), SMALL, usable, 12);
    let heading = |(index, chart): (usize, &Chart)| {
        let mut block = Block::default();
        let title = match figure.charts.len() {
            2..=26 => format!("({}) {}", char::from(b'a' + index as u8), chart.title),
            _ => chart.title.clone(),
        };
        block.add(&title, HEADING, frame, 3);
        for subtitle in &chart.subtitles {
            block.add(subtitle, SUBTITLE, frame, 3);
        }
        block
    };
    let headings: Vec<Block> = figure.charts.iter().enumerate().map(heading).collect();

    let legend_top = MARGIN + title.height + 6.0;
    let mut bottom = legend_top + 22.0 * legend.len() as f64;
    let mut frame_tops = Vec::new();
    for (charts, headings) in figure.charts.chunks(columns).zip(headings.chunks(columns)) {
        bottom += 14.0
            + headings
                .iter()
                .map(|block| block.height)
                .fold(0.0, f64::max);
        frame_tops.push(bottom.round());
        bottom += charts.iter().map(Chart::height).fold(0.0, f64::max);
    }

    let mut canvas = Canvas::new(width, bottom + 6.0 + notes.height + MARGIN);
    title.draw(&mut canvas, (width / 2.0, MARGIN), Anchor::Middle);
    for (index, row) in legend.iter().enumerate() {
        let (left, y) = (
            (width - row.width) / 2.0,
            legend_top + 11.0 + 22.0 * index as f64,
        );
        for (offset, key) in &row.keys {
            draw_key(&mut canvas, (left + offset, y), key, usable);
        }
    }
    for (index, (chart, heading)) in figure.charts.iter().zip(&headings).enumerate() {
        let (left, top) = (
            4.0 + (index % columns) as f64 * cell + LEFT,
            frame_tops[index / columns],
        );
        heading.draw(
            &mut canvas,
            (left, top - 4.0 - heading.height),
            Anchor::Start,
        );
        chart.draw(&mut canvas, (left, top), frame);
    }
    notes.draw(&mut canvas, (MARGIN, bottom + 6.0), Anchor::Start);
    canvas
}

/// The figure's own notes, and those that its points and axes call for.
fn all_notes(figure: &Figure) -> Vec<&str> {
    let charts = || figure.charts.iter();
    let has = |status| {
        charts()
            .flat_map(Chart::marks)
            .any(|mark| mark.status == status)
    };
    let compressed =
        |chart: &Chart| !chart.residuals.is_empty() && chart.strip_axis().is_compressed();
    let warnings = [
        (
            charts().any(compressed),
            "Large residuals are on a logarithmic scale.",
        ),
        (
            has(Status::Imprecise),
            "Hollow markers are short of the requested precision.",
        ),
        (
            has(Status::NotConverged),
            "Crosses mark points that did not converge.",
        ),
        (
            has(Status::PoorFit),
            "Crosses mark extrapolations from a poor fit.",
        ),
        (
            charts().any(Chart::hides_points),
            "Points at zero have no place on a logarithmic axis.",
        ),
    ];
    let warnings = warnings
        .into_iter()
        .filter_map(|(applies, note)| applies.then_some(note));
    figure
        .notes
        .iter()
        .map(String::as_str)
        .chain(warnings)
        .collect()
}

#[derive(Default)]
struct Row<'a> {
    /// With their distances from the row's left end.
    keys: Vec<(f64, &'a Key)>,
    width: f64,
}

/// Fills rows with keys. A group starts a new row unless all of it fits in the current one.
fn legend_rows(groups: &[Vec<Key>], usable: f64) -> Vec<Row<'_>> {
    const BETWEEN_KEYS: f64 = 18.0;
    const BETWEEN_GROUPS: f64 = 44.0;
    let length = |key: &Key| (SWATCH + 6.0 + LABEL.width(&key.label)).min(usable);
    let mut rows: Vec<Row> = Vec::new();
    for group in groups {
        for (index, key) in group.iter().enumerate() {
            let (gap, needed) = match index {
                0 => (
                    BETWEEN_GROUPS,
                    group.iter().map(|key| length(key) + BETWEEN_KEYS).sum(),
                ),
                _ => (BETWEEN_KEYS, length(key)),
            };
            match rows
                .last_mut()
                .filter(|row| row.width + gap + needed <= usable)
            {
                Some(row) => {
                    row.keys.push((row.width + gap, key));
                    row.width += gap + length(key);
                }
                None => rows.push(Row {
                    keys: vec![(0.0, key)],
                    width: length(key),
                }),
            }
        }
    }
    rows
}

fn draw_key(canvas: &mut Canvas, (x, y): Place, key: &Key, usable: f64) {
    let (style, middle) = (key.style, x + SWATCH / 2.0);
    match style.line {
        Some(dashes) => canvas.dashed(&[(x, y), (x + SWATCH, y)], dashes, style.colour, LINE_WIDTH),
        None => canvas.lines(
            &[vec![(middle, y - 7.0), (middle, y + 7.0)]],
            style.colour,
            0.9,
        ),
    }
    chart::marker(canvas, (middle, y), style, Status::Ok);
    for label in wrap(&key.label, LABEL, usable - SWATCH - 6.0, 1) {
        canvas.text((x + SWATCH + 6.0, y + 4.5), &label, LABEL, Anchor::Start);
    }
}

/// Breaks text into lines, at spaces where it can, and ends it with `…` if it needs too many.
fn wrap(text: &str, font: Font, width: f64, max_lines: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let ends = rest
            .char_indices()
            .skip(1)
            .map(|(end, _)| end)
            .chain([rest.len()]);
        let fitting = ends
            .enumerate()
            .take_while(|&(n, end)| n == 0 || font.width(&rest[..end]) <= width);
        let mut end = fitting.last().map_or(rest.len(), |(_, end)| end);
        if end < rest.len() {
            if lines.len() + 1 == max_lines {
                lines.push(format!("{}…", &rest[..end]));
                break;
            }
            // Keep `p = 10` in one piece.
            let free = |&at: &usize| !rest[..at].ends_with('=') && !rest[at..].starts_with(" =");
            let mut spaces = rest[..end].rmatch_indices(' ').map(|(at, _)| at);
            end = spaces.find(free).unwrap_or(end);
        }
        lines.push(rest[..end].to_owned());
        rest = rest[end..].trim_start();
    }
    lines
}
