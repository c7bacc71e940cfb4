//! The figure of finite-size scaling: simulation minus theory, against 1/V.

use super::style::{mark, marks_note};
use super::{model_notes, subtitles, titled};
use crate::Method;
use crate::numbers::number;
use crate::report::distinct;
use crate::results::{Fit, PanelResults, Point, Results, method};
use gpcurves_plot::{Chart, Dimension, Figure, Key, Mark, Series, Spacing, Style};
use gpcurves_verdict::Axis;

/// More values of ν than this would crowd a chart.
const MAX_NUS: usize = 7;

pub(super) fn figure(results: &Results) -> Option<Figure> {
    let panels: Vec<&PanelResults> = results
        .panels
        .iter()
        .filter(|p| !p.fits.is_empty())
        .collect();
    let noises = |panel: &PanelResults| distinct(panel.fits.iter().map(|fit| fit.noise));
    let columns = panels.iter().map(|panel| noises(panel).len()).max()?;
    let mut all = distinct(
        panels
            .iter()
            .flat_map(|panel| &panel.fits)
            .map(|fit| fit.nu),
    );
    all.sort_by(f64::total_cmp);
    let nus: Vec<f64> = match all.len() {
        0..=MAX_NUS => all.clone(),
        many => (0..MAX_NUS)
            .map(|index| all[index * (many - 1) / (MAX_NUS - 1)])
            .collect(),
    };
    let mut charts = Vec::new();
    for panel in &panels {
        charts.extend(
            noises(panel)
                .into_iter()
                .map(|noise| chart(panel, noise, &nus)),
        );
    }
    let colour = |(index, nu): (usize, &f64)| {
        let style = Style::nth(index, nus.len()).joined();
        Key(format!("ν = {}", number(*nu)), style)
    };
    let mut notes = model_notes(&panels);
    notes.push(marks_note(&charts));
    notes.push(
        "The markers by 1/V = 0 are the extrapolations, moved left to tell them apart; their bars \
         include the theory's error."
            .into(),
    );
    if all.len() > nus.len() {
        notes.push(format!(
            "{} of the {} values of ν are shown.",
            nus.len(),
            all.len()
        ));
    }
    Some(Figure {
        title: titled(results, "finite-size scaling"),
        legend: vec![
            vec![
                Key("simulation".into(), Style::NEUTRAL),
                Key("fit in 1/V".into(), Style::NEUTRAL.dashed(&[])),
            ],
            nus.iter().enumerate().map(colour).collect(),
        ],
        columns: if columns == 1 { 3 } else { columns.min(4) },
        charts,
        notes,
        width: results.figure.width,
    })
}

fn chart(panel: &PanelResults, noise: f64, nus: &[f64]) -> Chart {
    let has_cavity = panel
        .points
        .iter()
        .any(|point| point.kind().is(Method::Cavity));
    let baseline = if has_cavity {
        method::CAVITY
    } else {
        method::EXTRAPOLATED
    };
    let mut subtitles = subtitles(panel);
    subtitles.push(format!("σ² = {}", number(noise)));
    let series = |(index, nu): (usize, &f64)| {
        let fit = panel
            .fits
            .iter()
            .find(|fit| fit.noise == noise && fit.nu == *nu)?;
        scaling(
            panel,
            fit,
            panel.point(baseline, noise, *nu)?,
            index,
            nus.len(),
        )
    };
    Chart {
        title: panel.graph.clone(),
        subtitles,
        x: Dimension::new("1000 / V", Spacing::FromZero),
        y: Dimension::new(
            match panel.observable() {
                own if own.is_relative() => format!("simulation / {baseline} − 1 (%)"),
                own => format!("{}: simulation − {baseline} (0.01 nat)", own.name()),
            },
            Spacing::FromZero,
        ),
        series: nus
            .iter()
            .enumerate()
            .filter_map(series)
            .flatten()
            .collect(),
        ..Chart::default()
    }
}

/// The fitted line and the points of one ν, which is the `index`th of `count`.
fn scaling(
    panel: &PanelResults,
    fit: &Fit,
    baseline: &Point,
    index: usize,
    count: usize,
) -> Option<[Series; 2]> {
    let percent =
        |amount: f64| 100.0 * amount / Axis::new(panel.observable(), fit.nu).unit(baseline.error);
    let at = |x: f64, point: &Point| {
        let y = percent(point.error - baseline.error);
        mark(x, y, percent(point.std_error), point.status)
    };
    let mut marks: Vec<Mark> = (panel.points.iter())
        .filter(|p| p.kind().is_simulation() && p.noise == fit.noise && p.nu == fit.nu)
        .filter_map(|point| Some(at(1000.0 / point.nodes? as f64, point)))
        .collect();
    let end = marks.iter().map(|mark| mark.x).fold(0.0, f64::max);
    let limit = panel.point(method::EXTRAPOLATED, fit.noise, fit.nu)?;
    let mut extrapolated = at(-0.022 * end * index as f64, limit);
    if baseline.method != limit.method {
        extrapolated = extrapolated.plus_minus(percent(limit.std_error.hypot(baseline.std_error)));
    }
    marks.push(extrapolated);
    let line = fit.line((1000.0 / end).round() as usize, panel.observable());
    let line = (line.into_iter()).map(|(x, y)| Mark::new(1000.0 * x, percent(y - baseline.error)));
    let style = Style::nth(index, count);
    Some([
        Series::new(style.dashed(&[]), line),
        Series::new(style, marks),
    ])
}
