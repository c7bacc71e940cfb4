//! What a figure shows. All of its text is drawn as it is, and never read as markup.

use crate::axis::Spacing;
use crate::style::{Face, Style, Tone};

/// Charts in a grid, under one legend.
#[derive(Default)]
pub struct Figure {
    /// The heading. It may be empty.
    pub title: String,
    /// Groups of keys, each of which stays together.
    pub legend: Vec<Vec<Key>>,
    /// Row by row. Several are lettered.
    pub charts: Vec<Chart>,
    /// The most charts in a row.
    pub columns: usize,
    /// Sentences to print below. Without any, the page adds none of its own.
    pub notes: Vec<String>,
    /// The printed width in millimetres, from 50 up. Type is then 7 to 10 pt, and rows hold fewer
    /// charts if they must. Without it the page is as wide as its charts are on a screen.
    pub width: Option<f64>,
}

/// An entry of the legend.
pub struct Key(pub String, pub Style);

/// A frame, and any strips under it, along one x axis. The axes hold every mark.
#[derive(Default)]
pub struct Chart {
    /// The heading if it has no line of its own.
    pub name: String,
    /// The heading.
    pub title: String,
    /// Lines under the heading. One that every chart has is printed once, under the figure's title.
    pub subtitles: Vec<String>,
    /// Coloured lines under those.
    pub remarks: Vec<(Tone, String)>,
    /// The horizontal axis.
    pub x: Dimension,
    /// The frame's vertical axis.
    pub y: Dimension,
    /// What the frame shows. Bands lie under lines, and lines under markers.
    pub series: Vec<Series>,
    /// Low frames for residuals, which share one scale.
    pub strips: Vec<Strip>,
}

impl Chart {
    /// Whether any frame has a mark with this face.
    pub fn has(&self, face: Face) -> bool {
        let low = self.strips.iter().flat_map(|strip| &strip.series);
        let mut marks = self.marks().chain(low.flat_map(|series| &series.marks));
        marks.any(|mark| mark.face == face)
    }

    /// The marks of the main frame.
    pub(crate) fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.series.iter().flat_map(|series| &series.marks)
    }
}

/// Values about 0. The scale suits the series with markers, and compresses what lies far outside them.
#[derive(Default)]
pub struct Strip {
    /// A line of text above it.
    pub caption: String,
    /// The label of its vertical axis.
    pub label: String,
    /// What it shows.
    pub series: Vec<Series>,
    /// The half-width of a grey band about 0.
    pub tolerance: f64,
    /// Stretches of the x axis to shade in red.
    pub spans: Vec<[f64; 2]>,
}

/// The label and the spacing of an axis.
#[derive(Default)]
pub struct Dimension {
    pub(crate) label: String,
    pub(crate) spacing: Spacing,
}

impl Dimension {
    /// An axis whose range will follow from the marks.
    pub fn new(label: impl Into<String>, spacing: Spacing) -> Self {
        let label = label.into();
        Self { label, spacing }
    }
}

/// Marks of one style.
pub struct Series {
    pub(crate) style: Style,
    pub(crate) marks: Vec<Mark>,
}

impl Series {
    /// A line joins the marks in this order.
    pub fn new(style: Style, marks: impl IntoIterator<Item = Mark>) -> Self {
        let marks = marks.into_iter().collect();
        Self { style, marks }
    }
}

/// A point with a range, which is drawn as an error bar or as part of a band.
#[derive(Clone, Copy)]
pub struct Mark {
    /// The horizontal position.
    pub x: f64,
    /// The vertical position.
    pub y: f64,
    /// The lower and upper ends of the range.
    pub range: [f64; 2],
    /// The look of its marker. A line has markers only where this is not [`Face::Filled`].
    pub face: Face,
}

impl Mark {
    /// A filled point without a range.
    pub fn new(x: f64, y: f64) -> Self {
        let (range, face) = ([y, y], Face::Filled);
        Self { x, y, range, face }
    }

    /// With the range y ± `error`.
    pub fn plus_minus(self, error: f64) -> Self {
        let range = [self.y - error, self.y + error];
        Self { range, ..self }
    }
}
