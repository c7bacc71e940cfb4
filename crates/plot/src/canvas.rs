//! A page of lines, shapes and text, in no particular format.

use crate::font::Font;
use crate::style::Colour;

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

/// A stroke, and what fills the shape if it is closed.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub colour: Colour,
    pub width: f64,
    pub fill: Option<Colour>,
}

pub(crate) enum Shape {
    Path(Vec<Vec<Place>>, Pen),
    Circle(Place, f64, Pen),
    Text(Place, String, Font, Anchor),
}

/// A finished page.
pub struct Canvas {
    pub(crate) size: Place,
    /// The printed width.
    pub(crate) millimetres: Option<f64>,
    pub(crate) shapes: Vec<Shape>,
}

impl Canvas {
    /// An empty page, whose height is given by [`ending_at`](Self::ending_at).
    pub(crate) fn new(width: f64, millimetres: Option<f64>) -> Self {
        Self {
            size: (width, 0.0),
            millimetres,
            shapes: Vec::new(),
        }
    }

    pub(crate) fn ending_at(mut self, bottom: f64) -> Self {
        self.size.1 = bottom.ceil();
        self
    }

    /// Strokes each list of places as an open line.
    pub(crate) fn lines(&mut self, lines: &[Vec<Place>], colour: Colour, width: f64) {
        let fill = None;
        self.path(
            lines.to_vec(),
            Pen {
                colour,
                width,
                fill,
            },
        );
    }

    /// Strokes a line with alternating dashes and gaps, or none.
    pub(crate) fn dashed(&mut self, line: &[Place], dashes: &[f64], colour: Colour, width: f64) {
        // kuva's PNG restarts a pattern at every corner, so the dashes are cut here.
        self.lines(&cut(line, dashes), colour, width);
    }

    pub(crate) fn polygon(
        &mut self,
        corners: Vec<Place>,
        fill: Colour,
        colour: Colour,
        width: f64,
    ) {
        let fill = Some(fill);
        self.path(
            vec![corners],
            Pen {
                colour,
                width,
                fill,
            },
        );
    }

    pub(crate) fn circle(
        &mut self,
        centre: Place,
        r: f64,
        fill: Option<Colour>,
        colour: Colour,
        width: f64,
    ) {
        self.shapes.push(Shape::Circle(
            centre,
            r,
            Pen {
                colour,
                width,
                fill,
            },
        ));
    }

    /// Writes `text` as it is, but with spaces for line breaks and whatever XML forbids.
    pub(crate) fn text(&mut self, (x, y): Place, text: &str, font: Font, anchor: Anchor) {
        let forbidden = |c: char| c.is_control() || c == '\u{FFFE}' || c == '\u{FFFF}';
        let (place, text) = ((x.round(), y.round()), text.replace(forbidden, " "));
        self.shapes.push(Shape::Text(place, text, font, anchor));
    }

    fn path(&mut self, mut lines: Vec<Vec<Place>>, pen: Pen) {
        lines.retain(|line| line.len() > 1);
        if !lines.is_empty() {
            self.shapes.push(Shape::Path(lines, pen));
        }
    }
}

/// The drawn pieces of a dashed line.
fn cut(line: &[Place], dashes: &[f64]) -> Vec<Vec<Place>> {
    if dashes.is_empty() || line.is_empty() {
        return vec![line.to_vec()];
    }
    let mut pieces = Vec::new();
    let mut piece = vec![line[0]];
    let (mut phase, mut left) = (0, dashes[0]);
    for pair in line.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        let mut done = 0.0;
        while done + left < length {
            done += left;
            let share = done / length;
            let place = (
                from.0 + share * (to.0 - from.0),
                from.1 + share * (to.1 - from.1),
            );
            piece.push(place);
            let finished = std::mem::replace(&mut piece, vec![place]);
            pieces.extend((phase % 2 == 0).then_some(finished));
            phase += 1;
            left = dashes[phase % dashes.len()];
        }
        left -= length - done;
        piece.push(to);
    }
    pieces.extend((phase % 2 == 0).then_some(piece));
    pieces
}

#[cfg(test)]
mod tests {
    #[test]
    fn dashes_carry_on_round_corners() {
        let pieces = super::cut(&[(0.0, 0.0), (8.0, 0.0), (8.0, 4.0)], &[4.0, 2.0]);
        let expected = [
            vec![(0.0, 0.0), (4.0, 0.0)],
            vec![(6.0, 0.0), (8.0, 0.0), (8.0, 2.0)],
        ];
        assert_eq!(pieces, expected);
    }
}
