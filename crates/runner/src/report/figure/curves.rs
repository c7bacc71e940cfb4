//! The main figure: the curves, with the verdicts above each chart and the residuals below it.

use super::layers::{self, Layer, common};
use super::style::{for_method, mark, marks_note};
use super::{model_notes, subtitles, verdicts, words};
use crate::method::{Kind, Role};
use crate::numbers::percent;
use crate::report::distinct;
use crate::results::{Curve, PanelResults, Results, XAxis};

use gpcurves_plot::{
    Chart, Dimension, Figure, Key, Mark, Series, Spacing, Strip, Style, superscript,
};
use gpcurves_verdict::{Difference, Pairing, pairings};

/// A theory that is further off than this shows plainly on the chart, and would only squeeze the
/// scale of the strips.
const FAR_OFF: f64 = 0.5;

pub(super) fn figure(results: &Results) -> Figure {
    let x = results.x_axis();
    let groups = layers::charts(results, &x);
    let shown: Vec<Curve> = results.panels.iter().flat_map(shown).collect();
    let mut methods = distinct(shown.iter().map(|curve| curve.method));
    methods.sort_by_key(|name| Kind::rank(name));
    let painter = Painter {
        methods,
        labels: distinct(groups.iter().flatten().map(|layer| layer.label.clone())),
        collapse: results.figure.collapse.filter(|_| x == XAxis::Nu),
        residuals: (results.figure.residuals).unwrap_or(!results.figure.is_for_paper()),
        x,
    };
    let charts: Vec<Chart> = groups.iter().map(|layers| painter.chart(layers)).collect();

    let mut notes = model_notes(&results.panels.iter().collect::<Vec<_>>());
    notes.push(marks_note(&charts));
    notes.extend(residual_note(results, &charts));
    Figure {
        title: results.title.clone(),
        legend: painter.legend(&shown),
        columns: match charts.len() {
            4 => 2,
            7 | 8 => 4,
            count => count.isqrt().max(3),
        },
        charts,
        notes,
        width: results.figure.width,
    }
}

/// Every theory, and what was simulated on the largest graphs that were asked for.
pub(super) fn shown(panel: &PanelResults) -> Vec<Curve<'_>> {
    let mut curves = panel.curves();
    let asked = curves
        .iter()
        .filter(|curve| curve.kind.role != Role::AddedSimulation);
    let largest = asked.filter_map(|curve| curve.nodes).max();
    curves.retain(|curve| match curve.kind.role {
        Role::Simulation | Role::Aside => curve.nodes.is_none() || curve.nodes == largest,
        _ => curve.kind.is_judged(),
    });
    curves
}

/// The theory whose residuals get markers and error bars.
fn leading(panel: &PanelResults) -> Option<&str> {
    Some(&panel.verdicts.first()?.method)
}

/// The theories that are left out of the strips.
fn far_off(panel: &PanelResults) -> Vec<&str> {
    let mut far = pairings(panel);
    far.retain(|pairing| {
        pairing
            .worst()
            .is_some_and(|worst| worst.value.abs() > FAR_OFF)
    });
    let names = far.iter().map(|pairing| pairing.theory.method);
    names.filter(|&name| leading(panel) != Some(name)).collect()
}

fn residual_note(results: &Results, charts: &[Chart]) -> Option<String> {
    let strips = || charts.iter().flat_map(|chart| &chart.strips);
    strips().next()?;
    let leaders = distinct(results.panels.iter().filter_map(leading)).join(" or ");
    let mut note = format!("Δ is theory over reference, minus 1, with markers for {leaders}.");
    if (results.panels.iter()).any(|panel| !panel.observable().is_relative()) {
        note += " For values in nats it is their difference.";
    }
    if charts.iter().any(|chart| chart.strips.len() > 1) {
        note += " The upper strip includes the drift that a finite graph has; the verdicts rest on the lower.";
    }
    if results
        .panels
        .iter()
        .any(|panel| !far_off(panel).is_empty())
    {
        note += &format!(
            " Other theories are left out of the strips if over {} off.",
            percent(FAR_OFF)
        );
    }
    if strips().any(|strip| strip.tolerance > 0.0) {
        note += " The grey band is the margin allowed for finite size.";
    }
    if strips().any(|strip| !strip.spans.is_empty()) {
        note += " Red shading shows where the markers depart most clearly.";
    }
    Some(note)
}

/// The choices that all the charts of the figure share.
struct Painter<'a> {
    methods: Vec<&'a str>,
    labels: Vec<String>,
    x: XAxis,
    collapse: Option<f64>,
    residuals: bool,
}

impl Painter<'_> {
    fn colour(&self, label: &str) -> Style {
        let index = self.labels.iter().position(|other| other == label);
        Style::nth(index.unwrap_or(0), self.labels.len())
    }

    fn legend(&self, shown: &[Curve]) -> Vec<Vec<Key>> {
        let colour = |label: &String| Key(label.clone(), self.colour(label).joined());
        let method = |&name: &&str| {
            let sizes = distinct(shown.iter().filter(|c| c.method == name).map(|c| c.nodes));
            let label = words::method(name, &sizes);
            Key(label, for_method(Style::NEUTRAL, name, &self.methods))
        };
        let labels = self.labels.iter().filter(|label| !label.is_empty());
        vec![
            self.methods.iter().map(method).collect(),
            labels.map(colour).collect(),
        ]
    }

    fn place(&self, panel: &PanelResults, noise: f64, nu: f64) -> f64 {
        let stretch = self.collapse.zip(panel.steps);
        let stretch = stretch.map_or(1.0, |(power, steps)| f64::from(steps).powf(power));
        stretch * self.x.place(panel, noise, nu)
    }

    fn chart(&self, layers: &[Layer]) -> Chart {
        let x_label = match self.collapse {
            Some(power) => format!("ν p{}", superscript(power)),
            None => words::axis(&self.x),
        };
        let panels = Vec::from_iter(layers.iter().flat_map(|layer| &layer.panels).copied());
        let (label, spacing) = words::quantity(&panels);
        let y = Dimension::new(label, spacing);
        Chart {
            x: Dimension::new(x_label, Spacing::Logarithmic),
            y,
            series: layers.iter().flat_map(|layer| self.curves(layer)).collect(),
            strips: if self.residuals {
                self.strips(layers)
            } else {
                Vec::new()
            },
            remarks: verdicts::remarks(layers, self.x == XAxis::Nu),
            ..heading(layers)
        }
    }

    fn curves(&self, layer: &Layer) -> Vec<Series> {
        let mut marks = Vec::new();
        for panel in &layer.panels {
            for curve in shown(panel)
                .iter()
                .filter(|c| layer.slice.has_noise(c.noise))
            {
                let style =
                    for_method(self.colour(&layer.label), curve.method, &self.methods).smoothed();
                for point in curve.points.iter().filter(|p| layer.slice.has_nu(p.nu)) {
                    let x = self.place(panel, point.noise, point.nu);
                    marks.push((style, mark(x, point.error, point.std_error, point.status)));
                }
            }
        }
        series(marks)
    }

    /// The residuals behind the verdicts. If those are from an extrapolation, the residuals at the
    /// size that is drawn come first, so that the two strips differ by its drift.
    fn strips(&self, layers: &[Layer]) -> Vec<Strip> {
        let (mut drift, mut judged) = (Residuals::default(), Residuals::default());
        for layer in layers {
            let colour = self.colour(&layer.label);
            for panel in &layer.panels {
                let (shown, far_off) = (shown(panel), far_off(panel));
                for pairing in pairings(panel) {
                    let (name, noise) = (pairing.theory.method, pairing.theory.noise);
                    let marks = |pairing: &Pairing| -> Vec<Mark> {
                        let own = pairing
                            .differences
                            .iter()
                            .filter(|d| layer.slice.has_nu(d.nu));
                        own.map(|one| residual(self.place(panel, noise, one.nu), one))
                            .collect()
                    };
                    if !layer.slice.has_noise(noise) {
                        continue;
                    } else if leading(panel) == Some(name) {
                        judged.add(&pairing, colour.sized(1.7), marks(&pairing));
                        judged.margins.push(pairing.margin(panel));
                        judged.spans.extend(self.departure(panel, &pairing));
                        let drawn =
                            |c: &&Curve| c.kind.role == Role::Simulation && c.noise == noise;
                        if pairing.reference.kind.role == Role::Extrapolation
                            && let Some(drawn) = shown.iter().find(drawn)
                        {
                            let pairing = Pairing::new(pairing.theory, drawn.clone());
                            drift.add(&pairing, colour.sized(1.7), marks(&pairing));
                        }
                    } else if !far_off.contains(&name) {
                        let line = marks(&pairing).into_iter().map(|m| Mark::new(m.x, m.y));
                        judged.add(&pairing, for_method(colour, name, &self.methods), line);
                    }
                }
            }
        }
        let mut panels = layers.iter().flat_map(|layer| &layer.panels);
        let unit = match panels.any(|panel| panel.observable().is_relative()) {
            true => "%",
            false => "0.01 nat",
        };
        let strips = [
            drift.strip(", with its drift", unit),
            judged.strip("", unit),
        ];
        strips.into_iter().flatten().collect()
    }

    /// The stretch of the x axis that a verdict names.
    fn departure(&self, panel: &PanelResults, pairing: &Pairing) -> Option<[f64; 2]> {
        let Curve { method, noise, .. } = pairing.theory;
        let verdict = (panel.verdicts.iter()).find(|v| v.method == method && v.noise == noise)?;
        let stretch = verdict.departure.filter(|_| self.x == XAxis::Nu)?;
        Some([stretch.from_nu, stretch.to_nu].map(|nu| self.place(panel, noise, nu)))
    }
}

fn residual(x: f64, difference: &Difference) -> Mark {
    let (value, std_error) = (difference.value, difference.std_error);
    mark(x, 100.0 * value, 100.0 * std_error, difference.status)
}

/// One series for each style, by rising x.
fn series(mut marks: Vec<(Style, Mark)>) -> Vec<Series> {
    let styles = distinct(marks.iter().map(|(style, _)| *style));
    marks.sort_by(|a, b| a.1.x.total_cmp(&b.1.x));
    let own = |style| Series::new(style, marks.iter().filter(|m| m.0 == style).map(|m| m.1));
    styles.into_iter().map(own).collect()
}

/// What a strip gathers from the layers of its chart.
#[derive(Default)]
struct Residuals {
    marks: Vec<(Style, Mark)>,
    references: Vec<String>,
    margins: Vec<f64>,
    spans: Vec<[f64; 2]>,
}

impl Residuals {
    fn add(&mut self, pairing: &Pairing, style: Style, marks: impl IntoIterator<Item = Mark>) {
        self.marks
            .extend(marks.into_iter().map(|mark| (style, mark)));
        let Curve {
            method,
            kind,
            nodes,
            ..
        } = pairing.reference;
        self.references.push(match (kind.role, nodes) {
            (Role::Extrapolation, _) => "V → ∞, extrapolated".into(),
            (Role::Simulation, Some(nodes)) => format!("V = {nodes}"),
            _ => method.into(),
        });
    }

    fn strip(self, purpose: &str, unit: &str) -> Option<Strip> {
        (!self.marks.is_empty()).then(|| Strip {
            caption: format!(
                "against {}{purpose}",
                distinct(self.references).join(" or ")
            ),
            label: format!("Δ ({unit})"),
            series: series(self.marks),
            tolerance: 100.0 * self.margins.into_iter().reduce(f64::min).unwrap_or(0.0),
            spans: self.spans,
        })
    }
}

/// An empty chart under the words that hold for all of its layers.
fn heading(layers: &[Layer]) -> Chart {
    let panels = || layers.iter().flat_map(|layer| &layer.panels);
    let line =
        |index| common(panels().map(|p| subtitles(p).into_iter().nth(index).unwrap_or_default()));
    let count = panels()
        .map(|panel| subtitles(panel).len())
        .max()
        .unwrap_or(0);
    let mut subtitles = Vec::from_iter((0..count).map(line));
    let mut title = common(panels().map(|panel| panel.graph.clone()));
    if let (true, [only]) = (
        title.is_empty(),
        &distinct(panels().map(|p| &p.base_name))[..],
    ) {
        title.clone_from(only);
    }
    // The noise level goes here unless the legend has it.
    if layers
        .iter()
        .any(|layer| layer.label != layer.slice.label())
    {
        subtitles.push(common(layers.iter().map(|layer| layer.slice.label())));
    }
    Chart {
        name: common(panels().map(|panel| panel.base_name.clone())),
        title,
        subtitles,
        ..Chart::default()
    }
}
