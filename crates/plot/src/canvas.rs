//! A page of lines, shapes and text, written as SVG.

use crate::font::{FAMILY, Font};
use crate::style::Colour;
use resvg::usvg::Tree;
use std::fmt::Write;
use std::sync::OnceLock;

/// A position in the page's units, with y downwards. On a screen a unit is a CSS pixel.
pub(crate) type Place = (f64, f64);

/// The point of a text's baseline that its place gives.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that runs from bottom to top.
    Upright,
}

/// A finished page.
pub struct Canvas {
    pub(crate) size: Place,
    /// The printed width.
    pub(crate) millimetres: Option<f64>,
    /// The elements of the SVG, one on a line.
    elements: String,
    /// The SVG with its text laid out, which the PNG and the PDF share.
    pub(crate) parsed: OnceLock<Tree>,
}

impl Canvas {
    /// An empty page, whose height is given by [`ending_at`](Self::ending_at).
    pub(crate) fn new(width: f64, millimetres: Option<f64>) -> Self {
        Self {
            size: (width, 0.0),
            millimetres,
            elements: String::new(),
            parsed: OnceLock::new(),
        }
    }

    pub(crate) fn ending_at(mut self, bottom: f64) -> Self {
        self.size.1 = bottom.ceil();
        self
    }

    /// The page as SVG, with its text as text.
    pub fn svg(&self) -> String {
        let (width, height) = self.size;
        let size = match self.millimetres {
            Some(mm) => format!(r#"width="{mm}mm" height="{:.2}mm""#, mm * height / width),
            None => format!(r#"width="{width}" height="{height}""#),
        };
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width} {height}\" \
             fill=\"none\" stroke-linecap=\"round\" stroke-linejoin=\"round\" \
             font-family=\"{FAMILY}, Verdana, Arial, sans-serif\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{}</svg>\n",
            self.elements
        )
    }

    /// Strokes each list of places as an open line.
    pub(crate) fn lines(&mut self, lines: &[Vec<Place>], colour: Colour, width: f64) {
        let data: String = lines.iter().map(|line| outline(line)).collect();
        self.path(&data, &paint(None, colour, width));
    }

    /// Strokes a line with alternating dashes and gaps, or none.
    pub(crate) fn dashed(&mut self, line: &[Place], dashes: &[f64], colour: Colour, width: f64) {
        let mut paint = paint(None, colour, width);
        if !dashes.is_empty() {
            let lengths = Vec::from_iter(dashes.iter().map(f64::to_string));
            paint += &format!(r#" stroke-dasharray="{}""#, lengths.join(" "));
        }
        self.path(&outline(line), &paint);
    }

    pub(crate) fn polygon(
        &mut self,
        corners: Vec<Place>,
        fill: Colour,
        colour: Colour,
        width: f64,
    ) {
        if corners.len() > 1 {
            self.path(
                &(outline(&corners) + "Z"),
                &paint(Some(fill), colour, width),
            );
        }
    }

    pub(crate) fn circle(
        &mut self,
        (x, y): Place,
        r: f64,
        fill: Option<Colour>,
        colour: Colour,
        width: f64,
    ) {
        let paint = paint(fill, colour, width);
        let _ = writeln!(
            self.elements,
            r#"<circle cx="{x:.2}" cy="{y:.2}" r="{r:.2}"{paint}/>"#
        );
    }

    /// Writes `text` as it is, but with spaces for line breaks and whatever XML forbids.
    pub(crate) fn text(&mut self, (x, y): Place, text: &str, font: Font, anchor: Anchor) {
        let forbidden = |c: char| c.is_control() || c == '\u{FFFE}' || c == '\u{FFFF}';
        let text = text.replace(forbidden, " ").replace('&', "&amp;");
        let text = text.replace('<', "&lt;").replace('>', "&gt;");
        let (x, y) = (x.round(), y.round());
        let placing = match anchor {
            Anchor::Start => String::new(),
            Anchor::Middle => r#" text-anchor="middle""#.into(),
            Anchor::End => r#" text-anchor="end""#.into(),
            Anchor::Upright => format!(r#" text-anchor="middle" transform="rotate(-90 {x} {y})""#),
        };
        let weight = if font.bold {
            r#" font-weight="bold""#
        } else {
            ""
        };
        let (size, fill) = (font.size, hex(font.colour));
        let _ = writeln!(
            self.elements,
            r#"<text x="{x}" y="{y}" font-size="{size}" fill="{fill}"{weight}{placing}>{text}</text>"#
        );
    }

    fn path(&mut self, data: &str, paint: &str) {
        if !data.is_empty() {
            let _ = writeln!(self.elements, r#"<path d="{data}"{paint}/>"#);
        }
    }
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The attributes of a fill and a stroke.
fn paint(fill: Option<Colour>, stroke: Colour, width: f64) -> String {
    let mut paint = fill.map_or(String::new(), |fill| format!(r#" fill="{}""#, hex(fill)));
    if width > 0.0 {
        paint += &format!(r#" stroke="{}" stroke-width="{width}""#, hex(stroke));
    }
    paint
}

/// The path data of a line, which is empty for fewer than two places.
fn outline(line: &[Place]) -> String {
    let mut data = String::new();
    if line.len() > 1 {
        for (index, (x, y)) in line.iter().enumerate() {
            let command = if index == 0 { 'M' } else { 'L' };
            let _ = write!(data, "{command}{x:.2} {y:.2}");
        }
    }
    data
}
