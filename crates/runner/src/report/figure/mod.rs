//! Figures.
//!
//! `curves`, `finite_size` and `distributions` say what to show, as a [`Figure`]. `page` lays that
//! out, `chart` draws one plot, and `canvas` alone knows the graphics library.

mod axis;
mod canvas;
mod chart;
mod curves;
mod distributions;
mod finite_size;
mod page;
mod style;

use super::{File, distinct, sampling_words, teacher_words};
use crate::results::{PanelResults, Results, Status};
use style::Style;

/// The figures of a run, as SVG and PNG, and as PDF with the cargo feature `pdf`.
///
/// `figure` shows the learning curves, `finite-size` any fits in 1/V, and `distributions` any
/// distributions over nodes.
pub fn plot(results: &Results) -> Vec<File> {
    let mut files = Vec::new();
    for (canvas, [svg, png, pdf]) in lay_out(results) {
        files.push(File::new(svg, canvas.svg()));
        files.push(File::new(png, canvas.png()));
        files.extend(canvas.pdf().map(|bytes| File::new(pdf, bytes)));
    }
    files
}

/// Each figure that the run calls for, with the names of its files.
pub(super) fn lay_out(results: &Results) -> Vec<(canvas::Canvas, [&'static str; 3])> {
    let figures = [
        (
            Some(curves::figure(results)),
            ["figure.svg", "figure.png", "figure.pdf"],
        ),
        (
            finite_size::figure(results),
            ["finite-size.svg", "finite-size.png", "finite-size.pdf"],
        ),
        (
            distributions::figure(results),
            [
                "distributions.svg",
                "distributions.png",
                "distributions.pdf",
            ],
        ),
    ];
    let drawn = |(figure, names): (Option<Figure>, _)| Some((page::draw(&figure?), names));
    figures.into_iter().filter_map(drawn).collect()
}

/// Charts in a grid, under one legend.
struct Figure {
    title: String,
    /// Groups of keys, each of which stays together.
    legend: Vec<Vec<Key>>,
    charts: Vec<Chart>,
    columns: usize,
    /// Sentences to print below.
    notes: Vec<String>,
}

#[derive(PartialEq)]
struct Key {
    label: String,
    style: Style,
}

#[derive(Default)]
struct Chart {
    title: String,
    subtitles: Vec<String>,
    x: Dimension,
    y: Dimension,
    series: Vec<Series>,
    /// Percentages for a strip under the chart.
    residuals: Vec<Series>,
    /// The half-width of a shaded band in the strip, in percent.
    band: f64,
}

#[derive(Default)]
struct Dimension {
    label: String,
    spacing: Spacing,
}

impl Dimension {
    fn new(label: impl Into<String>, spacing: Spacing) -> Self {
        Self {
            label: label.into(),
            spacing,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Spacing {
    /// Logarithmic, unless the values span too little.
    #[default]
    Logarithmic,
    /// Linear, and reaching to 0.
    FromZero,
}

struct Series {
    style: Style,
    marks: Vec<Mark>,
}

#[derive(Clone, Copy)]
struct Mark {
    x: f64,
    y: f64,
    std_error: f64,
    status: Status,
}

impl Mark {
    fn exact(x: f64, y: f64) -> Self {
        Self {
            x,
            y,
            std_error: 0.0,
            status: Status::Ok,
        }
    }
}

/// The lines under a chart's title that give the rest of the panel's model.
fn subtitles(panel: &PanelResults) -> Vec<String> {
    let kernel = std::iter::once(panel.kernel.clone());
    kernel.chain(teacher_words(panel)).collect()
}

/// States the sampling and the rule for isolated nodes, by panel where panels differ.
fn model_notes(panels: &[&PanelResults]) -> Vec<String> {
    let note = |topic: &str, value: &dyn Fn(&PanelResults) -> Option<String>| {
        let values = distinct(panels.iter().filter_map(|panel| value(panel)));
        let whose = |wanted: &String| {
            let owners = panels.iter().filter(|p| value(p).as_ref() == Some(wanted));
            let names: Vec<&str> = owners.map(|panel| panel.name.as_str()).collect();
            format!("{wanted} ({})", names.join(", "))
        };
        match &values[..] {
            [] => None,
            [only] => Some(format!("{topic}: {only}.")),
            _ => Some(format!(
                "{topic}: {}.",
                values.iter().map(whose).collect::<Vec<_>>().join("; ")
            )),
        }
    };
    let sampling = note("Sampling", &|panel| Some(sampling_words(panel).into()));
    let isolated = note("Laplacian at isolated nodes", &|panel| {
        panel.isolated_laplacian.map(|value| value.to_string())
    });
    sampling.into_iter().chain(isolated).collect()
}

/// A figure's title: the run's, with what the figure shows.
fn titled(results: &Results, topic: &str) -> String {
    match results.title.trim() {
        "" => topic.into(),
        title => format!("{title} — {topic}"),
    }
}
