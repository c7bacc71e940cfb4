//! What the figures show. The crate `gpcurves-plot` draws them.

mod curves;
mod distributions;
mod finite_size;
mod heat;
mod layers;
mod style;
mod verdicts;
mod words;

use super::{File, distinct, sampling_words, teacher_words};
use crate::results::{PanelResults, Results};
use gpcurves_plot::{Canvas, Figure};

/// The figures of a run, as SVG, PNG and PDF.
///
/// `figure` shows the learning curves, `finite-size` any fits in 1/V, and `distributions` any
/// distributions over nodes.
pub fn plot(results: &Results) -> Vec<File> {
    let mut files = Vec::new();
    for (canvas, [svg, png, pdf]) in lay_out(results) {
        files.push(File::new(svg, canvas.svg()));
        files.push(File::new(png, canvas.png()));
        files.push(File::new(pdf, canvas.pdf()));
    }
    files
}

/// Each figure that the run calls for, with the names of its files.
pub(super) fn lay_out(results: &Results) -> Vec<(Canvas, [&'static str; 3])> {
    macro_rules! files {
        ($stem:literal) => {
            [
                concat!($stem, ".svg"),
                concat!($stem, ".png"),
                concat!($stem, ".pdf"),
            ]
        };
    }
    let draw = |mut figure: Figure| {
        if results.figure.is_for_paper() {
            figure.notes.clear();
            figure
                .charts
                .iter_mut()
                .for_each(|chart| chart.remarks.clear());
        }
        figure.draw()
    };
    let main = match results.y_axis() {
        Some(y) => heat::figure(results, [results.x_axis(), y]).draw(),
        None => draw(curves::figure(results)),
    };
    let figures = [
        (Some(main), files!("figure")),
        (
            finite_size::figure(results).map(draw),
            files!("finite-size"),
        ),
        (
            distributions::figure(results).map(draw),
            files!("distributions"),
        ),
    ];
    figures
        .into_iter()
        .filter_map(|(canvas, names)| Some((canvas?, names)))
        .collect()
}

/// The lines under a chart's title that give the rest of the panel's model.
fn subtitles(panel: &PanelResults) -> Vec<String> {
    let kernel = std::iter::once(panel.kernel.clone());
    // A figure has no use for advice on the config.
    let teacher = teacher_words(panel).map(|words| words.replace(crate::results::NOISE_ADVICE, ""));
    kernel
        .chain(teacher)
        .chain(panel.tasks.clone())
        .chain(panel.inputs.clone())
        .collect()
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
