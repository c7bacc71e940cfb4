//! Lays a figure out: the title, the legend, a grid of charts and the notes.

use crate::canvas::{Anchor, Canvas, Place};
use crate::chart::{LINE_WIDTH, Plot, marker};
use crate::figure::{Chart, Figure, Key};
use crate::font::{Font, HEADING, LABEL, NOTE, SUBTITLE, TITLE};
use crate::style::{Face, Tone};

pub(crate) const MARGIN: f64 = 14.0;
/// The width of a chart with its labels, unless it stands alone.
const CELL: f64 = 396.0;
/// The narrowest that a chart is made on a printed page, before it moves to the next row.
const LEAST_CELL: f64 = 215.0;
/// The height of a main frame as a share of its cell's width, and the limits of that height.
const ASPECT: f64 = 0.7;
const HEIGHTS: (f64, f64) = (175.0, 280.0);
/// A unit of a printed page in millimetres. It makes the smallest type, of 11 units, 7 pt.
const UNIT: f64 = 7.0 / 11.0 * 25.4 / 72.0;
/// The length of a line in the legend, and the height of a row.
const SWATCH: f64 = 32.0;
const LEGEND_ROW: f64 = 22.0;

/// Wrapped paragraphs, one below the other.
#[derive(Default)]
pub(crate) struct Block {
    /// With their baselines, from the top of the block.
    lines: Vec<(String, Font, f64)>,
    pub height: f64,
}

impl Block {
    pub fn with(mut self, text: &str, font: Font, width: f64, max_lines: usize) -> Self {
        let size = f64::from(font.size);
        for line in font.wrap(text, width, max_lines) {
            self.lines.push((line, font, self.height + size));
            self.height += 1.35 * size;
        }
        self
    }

    pub fn draw(&self, canvas: &mut Canvas, (x, top): Place, anchor: Anchor) {
        for (text, font, baseline) in &self.lines {
            canvas.text((x, top + baseline), text, *font, anchor);
        }
    }
}

/// The headings of a page's charts, and the lines that they all share.
pub(crate) struct Captions {
    shared: Vec<String>,
    own: Vec<Vec<String>>,
}

impl Captions {
    /// From each chart's name, and its heading and the lines under it.
    pub fn new(charts: Vec<(String, Vec<String>)>) -> Self {
        let (names, mut own): (Vec<_>, Vec<_>) = charts.into_iter().unzip();
        own.iter_mut()
            .for_each(|lines| lines.retain(|line| !line.is_empty()));
        let mut shared = own
            .first()
            .filter(|_| own.len() > 1)
            .cloned()
            .unwrap_or_default();
        shared.retain(|line| own.iter().all(|lines| lines.contains(line)));
        own.iter_mut()
            .for_each(|lines| lines.retain(|line| !shared.contains(line)));
        for (lines, name) in own.iter_mut().zip(names) {
            lines.extend(lines.is_empty().then_some(name));
        }
        Self { shared, own }
    }

    /// The page's `title`, over the shared lines.
    pub fn title(&self, title: &str, width: f64) -> Block {
        let block = Block::default().with(title, TITLE, width, 3);
        block.with(&self.shared.join("; "), SUBTITLE, width, 6)
    }

    /// The heading of chart number `index`, which has a letter if there are several.
    pub fn heading(&self, index: usize, width: f64) -> Block {
        let mut lines = self.own[index].iter();
        let first = lines.next().map_or("", String::as_str);
        let first = match self.own.len() {
            2..=26 => format!("({}) {first}", char::from(b'a' + index as u8)),
            _ => first.into(),
        };
        let block = Block::default().with(&first, HEADING, width, 3);
        lines.fold(block, |block, line| block.with(line, SUBTITLE, width, 3))
    }
}

/// The number of charts in a row, which is at `most` so many, and the width of the page.
pub(crate) fn grid(most: usize, millimetres: Option<f64>) -> (usize, f64) {
    let most = most.max(1);
    let Some(millimetres) = millimetres else {
        let cells = if most == 1 { 1.33 } else { most as f64 };
        return (most, (cells * CELL + MARGIN).ceil());
    };
    let width = (millimetres / UNIT).floor();
    let room = (((width - MARGIN) / LEAST_CELL) as usize).max(1);
    // Each row is cut into equal parts, so that charts which belong together stay so.
    (most.div_ceil(most.div_ceil(room)), width)
}

impl Figure {
    /// Lays the figure out on a page.
    pub fn draw(&self) -> Canvas {
        let (columns, width) = grid(self.columns.min(self.charts.len()), self.width);
        let cell = (width - MARGIN) / columns as f64;
        let height = (ASPECT * cell).clamp(HEIGHTS.0, HEIGHTS.1).round();
        let usable = width - 2.0 * MARGIN;
        let plots: Vec<Plot> = self
            .charts
            .iter()
            .map(|chart| Plot::new(chart, height))
            .collect();
        let frame = cell - MARGIN - plots.iter().map(Plot::margin).fold(0.0, f64::max);

        let lines = |chart: &Chart| {
            (
                chart.name.clone(),
                [std::slice::from_ref(&chart.title), &chart.subtitles].concat(),
            )
        };
        let captions = Captions::new(self.charts.iter().map(lines).collect());
        let title = captions.title(&self.title, usable);
        let legend = legend_rows(&self.legend, usable);
        let mut notes = self.notes.join(" ");
        if !notes.is_empty() && plots.iter().any(Plot::is_compressed) {
            notes += " Large residuals are on a logarithmic scale.";
        }
        if !notes.is_empty() && plots.iter().any(Plot::has_arrows) {
            notes += " Arrows are residuals beyond the scale.";
        }
        if !notes.is_empty() && plots.iter().any(Plot::hides_points) {
            notes += " Points at zero have no place on a logarithmic axis.";
        }
        let notes = Block::default().with(&notes, NOTE, usable, usize::MAX);
        let heading = |(index, chart): (usize, &Chart)| {
            let remark = |block: Block, (tone, line): &(Tone, String)| {
                let (sign, colour) = tone.look();
                block.with(
                    &format!("{sign} {line}"),
                    Font { colour, ..SUBTITLE },
                    frame,
                    3,
                )
            };
            chart
                .remarks
                .iter()
                .fold(captions.heading(index, frame), remark)
        };
        let headings: Vec<Block> = self.charts.iter().enumerate().map(heading).collect();

        let legend_top = MARGIN + title.height + 6.0;
        let mut bottom = legend_top + LEGEND_ROW * legend.len() as f64;
        let mut tops = Vec::new();
        for (plots, headings) in plots.chunks(columns).zip(headings.chunks(columns)) {
            let heading = bottom + MARGIN - 4.0;
            bottom += MARGIN + headings.iter().map(|h| h.height).fold(0.0, f64::max);
            tops.push((heading, bottom.round()));
            bottom += plots.iter().map(Plot::height).fold(0.0, f64::max);
        }

        let mut canvas = Canvas::new(width, self.width);
        title.draw(&mut canvas, (width / 2.0, MARGIN), Anchor::Middle);
        for (index, row) in legend.iter().enumerate() {
            let y = legend_top + LEGEND_ROW * (index as f64 + 0.5);
            for (offset, key) in &row.keys {
                let x = (width - row.width) / 2.0 + offset;
                draw_key(&mut canvas, (x, y), key, usable);
            }
        }
        for (index, (plot, heading)) in plots.iter().zip(&headings).enumerate() {
            let left = (index % columns + 1) as f64 * cell - frame;
            let (above, top) = tops[index / columns];
            heading.draw(&mut canvas, (left, above), Anchor::Start);
            plot.draw(&mut canvas, (left, top), frame);
        }
        notes.draw(&mut canvas, (MARGIN, bottom + 6.0), Anchor::Start);
        canvas.ending_at(bottom + 6.0 + notes.height + MARGIN)
    }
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
    let length = |key: &Key| (SWATCH + 6.0 + LABEL.width(&key.0)).min(usable);
    let mut rows: Vec<Row> = Vec::new();
    for group in groups {
        let whole = group.iter().map(|key| length(key) + BETWEEN_KEYS).sum();
        for (index, key) in group.iter().enumerate() {
            let (gap, needed) = match index {
                0 => (BETWEEN_GROUPS, whole),
                _ => (BETWEEN_KEYS, length(key)),
            };
            match rows.last_mut().filter(|r| r.width + gap + needed <= usable) {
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

fn draw_key(canvas: &mut Canvas, (x, y): Place, &Key(ref label, style): &Key, usable: f64) {
    let (middle, end) = (x + SWATCH / 2.0, x + SWATCH);
    if style.band {
        let corners = vec![(x, y - 6.0), (end, y - 6.0), (end, y + 6.0), (x, y + 6.0)];
        canvas.polygon(corners, style.pale(), style.pale(), 0.5);
    }
    let bar = vec![(middle, y - 7.0), (middle, y + 7.0)];
    match style.line {
        Some(dashes) => canvas.dashed(&[(x, y), (end, y)], dashes, style.colour, LINE_WIDTH),
        None => canvas.lines(&[bar], style.colour, 0.9),
    }
    marker(canvas, (middle, y), style, Face::Filled);
    for label in LABEL.wrap(label, usable - SWATCH - 6.0, 1) {
        canvas.text((end + 6.0, y + 4.5), &label, LABEL, Anchor::Start);
    }
}
