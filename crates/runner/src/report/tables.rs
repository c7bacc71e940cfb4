//! Tables of one run, or of several side by side.

use super::data::{exact, optional};
use super::latex::{Document, Float};
use super::sheet::Sheet;
use super::{distinct, model_words};
use crate::escape;
use crate::method::Role;
use crate::numbers::{self, amount, amount_up, curve_name, measured, number};
use crate::results::{Curve, PanelResults, Point, Results, Status, Verdict, same};
use gpcurves_model::Observable;
use gpcurves_verdict::{Difference, Pairing, pairings};

/// Explains the notation of the point-by-point tables.
pub(super) const KEY: &str = "Brackets give the standard error in the last digits. Δ is theory \
    over the reference of its verdict, minus 1, or for values in nats their difference. \
    Marks: † short of the requested precision, ‡ not converged, § poor fit in 1/V, ¶ heavy-tailed.";

/// The markup of a [`table`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// GitHub's Markdown.
    #[default]
    Markdown,
    /// One table with a row per point, on which its curve's summary is repeated.
    Csv,
    /// `table` environments with captions and labels, which fit `article` and need no package.
    Latex,
}

impl std::str::FromStr for TableFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "markdown" => Ok(Self::Markdown),
            "csv" => Ok(Self::Csv),
            "latex" => Ok(Self::Latex),
            _ => Err(format!(
                "`{name}` is no table format; use markdown, csv or latex"
            )),
        }
    }
}

/// A summary of each theory curve and then every point, with the named runs side by side.
pub fn table(runs: &[(&str, &Results)], format: TableFormat) -> String {
    let runs = Runs::new(runs);
    if format == TableFormat::Csv {
        return runs.flat().csv();
    }
    let (mut markdown, mut latex) = (String::new(), Document::default());
    let prefix = runs.names.join("-");
    let mut add = |sheet: &Sheet, float: Float| match format {
        TableFormat::Latex => latex.add(sheet, &float),
        _ => {
            markdown += &format!(
                "## {}\n\n{}\n",
                escape::markdown(float.caption),
                sheet.markdown()
            )
        }
    };
    let summary = runs.summary();
    if !summary.is_empty() {
        let (keys, columns) = (3, summary.lines().next().map_or(0, Vec::len));
        let float = Float {
            caption: "Deviation of each theory from its reference",
            label: vec![&prefix, "summary"],
            keys,
            follows: &|column, _| (column - keys) % ((columns - keys) / runs.names.len()) > 0,
        };
        add(&summary, float);
    }
    for name in runs.panel_names() {
        for (noise, sheet) in runs.points(name) {
            let noise = number(noise);
            let float = Float {
                caption: &format!("{name}, σ² = {noise}: {}", runs.models(name)),
                label: vec![&prefix, name, &noise],
                keys: 1,
                follows: &|_, heading| heading == "Δ",
            };
            add(&sheet, float);
        }
    }
    match format {
        TableFormat::Latex => latex.finish(KEY),
        _ => markdown + KEY + "\n",
    }
}

/// One panel of one run.
struct Side<'a> {
    run: usize,
    panel: &'a PanelResults,
    curves: Vec<Curve<'a>>,
    pairings: Vec<Pairing<'a>>,
}

impl Side<'_> {
    fn point(&self, method: &str, nodes: Option<usize>, noise: f64, nu: f64) -> Option<&Point> {
        let mut curves = self.curves.iter();
        curves.find(|curve| curve.is(method, nodes, noise))?.at(nu)
    }

    fn pairing(&self, method: &str, noise: f64) -> Option<&Pairing<'_>> {
        let mut pairings = self.pairings.iter();
        pairings.find(|one| one.theory.method == method && same(one.theory.noise, noise))
    }

    fn verdict(&self, method: &str, noise: f64) -> Option<&Verdict> {
        let mut verdicts = self.panel.verdicts.iter();
        verdicts.find(|one| one.method == method && same(one.noise, noise))
    }
}

/// Runs whose panels are matched by name.
pub(super) struct Runs<'a> {
    names: Vec<&'a str>,
    sides: Vec<Side<'a>>,
}

impl<'a> Runs<'a> {
    pub fn new(runs: &[(&'a str, &'a Results)]) -> Self {
        let sides = |(run, (_, results)): (usize, &(&str, &'a Results))| {
            results.panels.iter().map(move |panel| Side {
                run,
                panel,
                curves: panel.curves(),
                pairings: pairings(panel),
            })
        };
        Self {
            names: runs.iter().map(|(name, _)| *name).collect(),
            sides: runs.iter().enumerate().flat_map(sides).collect(),
        }
    }

    fn panel_names(&self) -> Vec<&'a str> {
        distinct(self.sides.iter().map(|side| side.panel.name.as_str()))
    }

    fn sides(&self, panel: &str) -> Vec<&Side<'a>> {
        self.sides
            .iter()
            .filter(|s| s.panel.name == panel)
            .collect()
    }

    /// Each run's side of a panel, if it has one.
    fn by_run(&self, panel: &str) -> Vec<Option<&Side<'a>>> {
        let sides = self.sides(panel);
        let side = |run| sides.iter().copied().find(|side| side.run == run);
        (0..self.names.len()).map(side).collect()
    }

    /// A column's heading, with the run's name if there are several runs.
    fn heading(&self, run: usize, column: &str) -> String {
        match self.names.len() {
            1 => column.into(),
            _ => format!("{}: {column}", self.names[run]),
        }
    }

    /// The `shared` columns, and then the `each` columns once per run.
    fn headings(&self, shared: &[&str], each: &[&str]) -> Vec<String> {
        let of_run = |run| each.iter().map(move |column| self.heading(run, column));
        let shared = shared.iter().map(|column| column.to_string());
        shared
            .chain((0..self.names.len()).flat_map(of_run))
            .collect()
    }

    /// The model of a panel, or each run's if they differ.
    fn models(&self, panel: &str) -> String {
        let sides = self.sides(panel);
        let words = distinct(sides.iter().map(|side| model_words(side.panel)));
        if let [only] = &words[..] {
            return only.clone();
        }
        let named = |side: &&Side| self.heading(side.run, &model_words(side.panel));
        sides.iter().map(named).collect::<Vec<_>>().join(". ")
    }

    /// One row per theory curve.
    pub fn summary(&self) -> Sheet {
        let each = ["verdict", "bound", "worst Δ", "at ν", "RMS Δ"];
        let mut sheet = Sheet::new(self.headings(&["panel", "method", "σ²"], &each));
        for name in self.panel_names() {
            let theories = self.sides(name).into_iter().flat_map(|side| &side.pairings);
            for (method, noise) in distinct(theories.map(|p| (p.theory.method, p.theory.noise))) {
                let cells = |side: Option<&Side>| {
                    let verdict = side.and_then(|side| side.verdict(method, noise));
                    let pairing = side.and_then(|side| side.pairing(method, noise));
                    let worst = pairing.and_then(Pairing::worst);
                    let observable = side.map(|side| side.panel.observable()).unwrap_or_default();
                    [
                        verdict.map(|verdict| verdict.outcome.name().into()),
                        verdict
                            .and_then(|verdict| verdict.bound)
                            .map(|bound| amount_up(observable, bound)),
                        worst.map(|worst| difference_cell(observable, worst)),
                        worst.map(|worst| number(worst.nu)),
                        pairing
                            .and_then(Pairing::rms)
                            .map(|rms| amount(observable, rms)),
                    ]
                    .map(Option::unwrap_or_default)
                };
                let key = [name.into(), method.into(), number(noise)];
                sheet.push(
                    key.into_iter()
                        .chain(self.by_run(name).into_iter().flat_map(cells)),
                );
            }
        }
        sheet
    }

    /// For each noise level of a panel, one row per ν and one column per curve.
    pub fn points(&self, panel: &str) -> Vec<(f64, Sheet)> {
        let sides = self.sides(panel);
        let curves = sides
            .iter()
            .flat_map(|side| side.curves.iter().map(move |curve| (*side, curve)));
        let mut curves: Vec<(&Side, &Curve)> = curves.collect();
        curves.retain(|(_, curve)| curve.kind.role != Role::AddedSimulation);
        let methods = distinct(curves.iter().map(|(_, curve)| curve.method));
        curves.sort_by_key(|(_, c)| (methods.iter().position(|m| *m == c.method), c.nodes));
        let noises = grid(curves.iter().map(|(_, curve)| curve.noise));
        let at_noise = |noise: f64| {
            let columns = curves.iter().filter(|(_, curve)| same(curve.noise, noise));
            let columns: Vec<_> = columns
                .map(|&(side, curve)| (side, curve, side.pairing(curve.method, noise)))
                .collect();
            let mut header = vec!["ν".to_owned()];
            for (side, curve, pairing) in &columns {
                header.push(self.heading(side.run, &curve_name(curve.method, curve.nodes)));
                header.extend(pairing.map(|_| "Δ".to_owned()));
            }
            let mut sheet = Sheet::new(header);
            let points = columns.iter().flat_map(|(_, curve, _)| &curve.points);
            for nu in grid(points.map(|point| point.nu)) {
                let mut row = vec![number(nu)];
                for (_, curve, pairing) in &columns {
                    row.push(curve.at(nu).map(point_cell).unwrap_or_default());
                    let cell = |difference| difference_cell(curve.observable, difference);
                    row.extend(pairing.map(|p| p.at(nu).map(cell).unwrap_or_default()));
                }
                sheet.push(row);
            }
            (noise, sheet)
        };
        noises.into_iter().rev().map(at_noise).collect()
    }

    /// Everything in one table, at full precision.
    fn flat(&self) -> Sheet {
        let each = [
            "error",
            "std_error",
            "status",
            "sampling",
            "deviation",
            "deviation_std_error",
            "verdict",
            "bound",
            "worst_deviation",
            "worst_nu",
            "rms_deviation",
        ];
        let header = self.headings(&["panel", "method", "nodes", "noise", "nu"], &each);
        let mut sheet = Sheet::new(header.into_iter().chain(["observable".into()]));
        for name in self.panel_names() {
            let sides = self.by_run(name);
            let observables = sides.iter().flatten().map(|s| s.panel.observable().name());
            let observable = distinct(observables).join(" and ");
            let curves = || sides.iter().flatten().flat_map(|side| &side.curves);
            for (method, nodes, noise) in distinct(curves().map(|c| (c.method, c.nodes, c.noise))) {
                let twins = curves().filter(|curve| curve.is(method, nodes, noise));
                for nu in grid(twins.flat_map(|curve| &curve.points).map(|point| point.nu)) {
                    let cells = |side: &Option<&Side>| {
                        let found =
                            side.and_then(|s| Some((s, s.point(method, nodes, noise, nu)?)));
                        found
                            .map(|(side, point)| flat_cells(side, point))
                            .unwrap_or_default()
                    };
                    let key = [
                        name.into(),
                        method.into(),
                        optional(nodes),
                        exact(noise),
                        exact(nu),
                    ];
                    let row = key.into_iter().chain(sides.iter().flat_map(cells));
                    sheet.push(row.chain([observable.clone()]));
                }
            }
        }
        sheet
    }
}

fn flat_cells(side: &Side, point: &Point) -> [String; 11] {
    let verdict = side.verdict(&point.method, point.noise);
    let pairing = side.pairing(&point.method, point.noise);
    let difference = pairing.and_then(|pairing| pairing.at(point.nu));
    let worst = pairing.and_then(Pairing::worst);
    [
        exact(point.error),
        exact(point.std_error),
        point.status.name().into(),
        side.panel.sampling.clone(),
        optional(difference.map(|difference| difference.value)),
        optional(difference.map(|difference| difference.std_error)),
        verdict.map_or("", |verdict| verdict.outcome.name()).into(),
        optional(verdict.and_then(|verdict| verdict.bound)),
        optional(worst.map(|worst| worst.value)),
        optional(worst.map(|worst| worst.nu)),
        optional(pairing.and_then(Pairing::rms)),
    ]
}

/// The different values, in rising order.
fn grid(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.dedup_by(|a, b| same(*a, *b));
    values
}

fn mark(status: Status) -> &'static str {
    match status {
        Status::Ok => "",
        Status::Imprecise => " †",
        Status::NotConverged => " ‡",
        Status::PoorFit => " §",
        Status::HeavyTailed => " ¶",
    }
}

pub(super) fn point_cell(point: &Point) -> String {
    let sign = if point.error < 0.0 { "−" } else { "" };
    let size = measured(point.error.abs(), point.std_error);
    format!("{sign}{size}{}", mark(point.status))
}

fn difference_cell(observable: Observable, difference: &Difference) -> String {
    let mut cell = numbers::difference(observable, difference.value, difference.std_error);
    if difference.interpolation_error.is_some() {
        cell += " (interpolated)";
    }
    cell + mark(difference.status)
}
