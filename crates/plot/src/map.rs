//! Maps of a graph: its nodes at given positions, coloured by a value or a class.

use crate::axis::extremes;
use crate::canvas::{Anchor, Canvas, Place};
use crate::colour_bar::{BAR, colour_scale, draw_bar};
use crate::font::{HEADING, NOTE, TICK, TITLE};
use crate::page::{Block, MARGIN};
use crate::style::{Colour, EDGE, INK, Style, WHITE, ramp};

/// The width of one map, and the limits of its height.
const WIDTH: f64 = 440.0;
const HEIGHTS: (f64, f64) = (60.0, 520.0);
/// The most maps in a row.
const COLUMNS: usize = 2;
/// Dots cover about this share of a map, within the limits of their radius.
const COVER: f64 = 0.3;
const RADII: (f64, f64) = (0.8, 7.0);
/// The room around the nodes, which holds the largest dot and its ring.
const BORDER: f64 = 12.0;
/// The height of a row of the key below a map.
const KEY_ROW: f64 = 18.0;

/// A page of maps of one graph, at equal scales across and down.
#[derive(Default)]
pub struct Maps {
    /// The heading. It may be empty.
    pub title: String,
    /// Each node's x and y, with y upwards. A node without a finite position is not drawn.
    pub positions: Vec<[f64; 2]>,
    /// The pairs of nodes to join by thin grey lines.
    pub edges: Vec<[u32; 2]>,
    /// Row by row.
    pub maps: Vec<Map>,
    /// Sentences to print below.
    pub notes: Vec<String>,
}

/// One of the [`Maps`].
pub struct Map {
    /// The heading.
    pub title: String,
    /// What the colours of the nodes show.
    pub colours: Colours,
    /// The nodes to draw a ring around.
    pub rings: Vec<usize>,
}

/// What the colours of a [`Map`] show.
pub enum Colours {
    /// A value for each node, with a colour bar. A node whose value is NaN gets no dot.
    Values(Vec<f64>),
    /// Classes, with a legend.
    Classes {
        /// For each node, its place among the names.
        of_node: Vec<usize>,
        /// The names of the classes.
        names: Vec<String>,
    },
}

impl Maps {
    /// Lays the maps out on a page.
    pub fn draw(&self) -> Canvas {
        let columns = self.maps.len().clamp(1, COLUMNS);
        let width = columns as f64 * (WIDTH + MARGIN) + MARGIN;
        let usable = width - 2.0 * MARGIN;
        let (places, height) = fitted(&self.positions);
        let mut canvas = Canvas::new(width, None);

        let title = Block::default().with(&self.title, TITLE, usable, 3);
        title.draw(&mut canvas, (width / 2.0, MARGIN), Anchor::Middle);
        let mut bottom = MARGIN + title.height;
        for row in self.maps.chunks(columns) {
            let heading = |map: &Map| Block::default().with(&map.title, HEADING, WIDTH, 3);
            let headings = Vec::from_iter(row.iter().map(heading));
            let above = bottom + MARGIN;
            let top = above + headings.iter().map(|h| h.height).fold(0.0, f64::max);
            for (column, (map, heading)) in row.iter().zip(&headings).enumerate() {
                let left = MARGIN + column as f64 * (WIDTH + MARGIN);
                heading.draw(&mut canvas, (left + WIDTH / 2.0, above), Anchor::Middle);
                let shifted = |place: &Option<Place>| place.map(|(x, y)| (left + x, top + y));
                let places = Vec::from_iter(places.iter().map(shifted));
                self.draw_map(&mut canvas, map, &places, height);
                bottom = bottom.max(map.colours.draw_key(&mut canvas, (left, top + height)));
            }
        }
        let notes = Block::default().with(&self.notes.join(" "), NOTE, usable, usize::MAX);
        notes.draw(&mut canvas, (MARGIN, bottom + 6.0), Anchor::Start);
        canvas.ending_at(bottom + 6.0 + notes.height + MARGIN)
    }

    fn draw_map(&self, canvas: &mut Canvas, map: &Map, places: &[Option<Place>], height: f64) {
        let place = |node: usize| places.get(node).copied().flatten();
        let line = |&[i, j]: &[u32; 2]| Some(vec![place(i as usize)?, place(j as usize)?]);
        canvas.lines(
            &Vec::from_iter(self.edges.iter().filter_map(line)),
            EDGE,
            0.5,
        );

        let area = COVER * WIDTH * height / places.len() as f64;
        let radius = (area / std::f64::consts::PI).sqrt().clamp(RADII.0, RADII.1);
        for (node, colour) in map.colours.of_nodes().into_iter().enumerate() {
            if let Some((centre, colour)) = place(node).zip(colour) {
                canvas.circle(centre, radius, Some(colour), colour, 0.0);
            }
        }
        // A white rim sets a ring off from dark dots.
        for (colour, width) in [(WHITE, 3.0), (INK, 1.3)] {
            for centre in map.rings.iter().filter_map(|&node| place(node)) {
                canvas.circle(centre, radius + 3.0, None, colour, width);
            }
        }
    }
}

/// The nodes' places in a map whose top left corner is at the origin, and its height.
fn fitted(positions: &[[f64; 2]]) -> (Vec<Option<Place>>, f64) {
    let is_placed = |position: &&[f64; 2]| position.iter().all(|value| value.is_finite());
    let [(x, across), (y, down)] = [0, 1].map(|axis| {
        let values = positions.iter().filter(is_placed).map(|own| own[axis]);
        let (low, high) = extremes(values).unwrap_or_default();
        (low.midpoint(high), high - low)
    });
    let room = |size: f64| size - 2.0 * BORDER;
    let scale = (room(WIDTH) / across).min(room(HEIGHTS.1) / down);
    let scale = if scale.is_finite() { scale } else { 0.0 };
    let height = (scale * down + 2.0 * BORDER).max(HEIGHTS.0).ceil();
    let place = |own: &[f64; 2]| {
        (
            WIDTH / 2.0 + scale * (own[0] - x),
            height / 2.0 - scale * (own[1] - y),
        )
    };
    let places = (positions.iter()).map(|own| is_placed(&own).then(|| place(own)));
    (places.collect(), height)
}

impl Colours {
    fn of_nodes(&self) -> Vec<Option<Colour>> {
        match self {
            Self::Values(values) => {
                let scale = colour_scale(values);
                let colour = |&value: &f64| (!value.is_nan()).then(|| ramp(scale.place(value)));
                values.iter().map(colour).collect()
            }
            Self::Classes { of_node, names } => {
                let count = names.len();
                let colour = |&class| (class < count).then(|| Style::nth(class, count).colour);
                of_node.iter().map(colour).collect()
            }
        }
    }

    /// Draws the colour bar or the legend under a map, and returns the y of its lower end.
    fn draw_key(&self, canvas: &mut Canvas, (left, top): Place) -> f64 {
        match self {
            Self::Values(values) => {
                draw_bar(
                    canvas,
                    colour_scale(values),
                    (left + WIDTH / 8.0, top),
                    0.75 * WIDTH,
                );
                top + BAR + KEY_ROW
            }
            Self::Classes { names, .. } => {
                let (mut x, mut y) = (0.0, top + KEY_ROW / 2.0);
                for (class, name) in names.iter().enumerate() {
                    let name = TICK.wrap(name, WIDTH / 2.0, 1).concat();
                    let length = TICK.width(&name) + 2.0 * MARGIN;
                    if x + length > WIDTH {
                        (x, y) = (0.0, y + KEY_ROW);
                    }
                    let colour = Style::nth(class, names.len()).colour;
                    canvas.circle((left + x + 5.0, y), 4.5, Some(colour), colour, 0.0);
                    canvas.text((left + x + MARGIN, y + 4.0), &name, TICK, Anchor::Start);
                    x += length;
                }
                y + KEY_ROW / 2.0
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_keep_their_shape_with_y_upwards() {
        let (places, height) = fitted(&[[0.0, 0.0], [4.0, 0.0], [0.0, 1.0], [f64::NAN, 9.0]]);
        let [Some(corner), Some(right), Some(up), None] = places[..] else {
            panic!("{places:?}")
        };
        assert_eq!(right.0 - corner.0, 4.0 * (corner.1 - up.1));
        assert_eq!((corner.0, corner.1), (BORDER, height - BORDER));
    }

    #[test]
    fn one_point_and_missing_values_give_a_valid_page() {
        let map = Map {
            title: "a < b".into(),
            colours: Colours::Values(vec![2.0, f64::NAN]),
            rings: vec![0],
        };
        let maps = Maps {
            positions: vec![[1.0, 1.0]; 2],
            edges: vec![[0, 1]],
            maps: vec![map],
            ..Maps::default()
        };
        let svg = maps.draw().svg();
        assert!(svg.contains("a &lt; b") && !svg.contains("NaN"));
        // One dot, and a ring with its rim.
        assert_eq!(svg.matches("<circle").count(), 3);
    }
}
