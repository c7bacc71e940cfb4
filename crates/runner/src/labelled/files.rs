//! The files of `fit` and `backtest`.

use super::{figure, map};
use crate::File;
use crate::escape::csv_field;
use gpcurves_fit::{Backtest, Fit, ForecastPoint, GroupMean, Labels, NodePrediction, Trial};
use gpcurves_graphs::Graph;
use gpcurves_plot::Canvas;
use serde::Serialize;

/// The version of `fit.json` and `backtest.json`. New keys do not raise it.
const FORMAT_VERSION: u32 = 1;

const FIGURE: [&str; 3] = ["figure.svg", "figure.png", "figure.pdf"];
const MAP: [&str; 3] = ["map.svg", "map.png", "map.pdf"];
const BACKTEST_FIGURE: [&str; 3] = ["backtest.svg", "backtest.png", "backtest.pdf"];
/// All that `fit` may write.
pub(crate) const FIT_FILES: [&str; 10] = [
    "fit.json",
    "nodes.csv",
    "forecast.csv",
    "groups.csv",
    FIGURE[0],
    FIGURE[1],
    FIGURE[2],
    MAP[0],
    MAP[1],
    MAP[2],
];
pub(crate) const BACKTEST_FILES: [&str; 5] = [
    "backtest.json",
    "trials.csv",
    BACKTEST_FIGURE[0],
    BACKTEST_FIGURE[1],
    BACKTEST_FIGURE[2],
];

#[derive(Serialize)]
struct Document<'a, T> {
    format_version: u32,
    #[serde(flatten)]
    answer: &'a T,
    #[serde(rename = "suggestions", skip_serializing_if = "Option::is_none")]
    names: Option<Vec<String>>,
}

fn json(answer: &impl Serialize, names: Option<Vec<String>>) -> String {
    let document = Document {
        format_version: FORMAT_VERSION,
        answer,
        names,
    };
    serde_json::to_string_pretty(&document).expect("the answers are plain data") + "\n"
}

/// `fit.json`, with the suggested nodes by name.
pub fn fit_json(fit: &Fit, labels: &Labels) -> String {
    json(
        fit,
        Some(
            fit.suggestions
                .iter()
                .map(|&node| labels.name(node))
                .collect(),
        ),
    )
}

/// `backtest.json`.
pub fn backtest_json(backtest: &Backtest) -> String {
    json(backtest, None)
}

/// `fit.json`, `nodes.csv`, `forecast.csv`, the figure, and `groups.csv` if there are groups.
/// `quantity` says what the labels measure.
pub fn fit_files(fit: &Fit, labels: &Labels, quantity: &str) -> Vec<File> {
    let mut files = vec![
        file("fit.json", fit_json(fit, labels)),
        file("nodes.csv", nodes(fit, labels)),
        file("forecast.csv", forecast(&fit.forecast)),
    ];
    files.extend(drawn(FIGURE, &figure::fit(fit, quantity).draw()));
    files.extend((!labels.groups.is_empty()).then(|| file("groups.csv", groups(&fit.groups))));
    files
}

/// `map.svg`, `.png` and `.pdf`: the predictions on `graph`, their uncertainty, and the suggestions.
pub fn map_files(fit: &Fit, graph: &Graph, labels: &Labels, quantity: &str) -> Vec<File> {
    drawn(MAP, &map::maps(fit, graph, labels, quantity).draw()).into()
}

/// `backtest.json`, `trials.csv` and the figure. `quantity` says what the labels measure.
pub fn backtest_files(backtest: &Backtest, quantity: &str) -> Vec<File> {
    let mut table = Table::<Trial>::default();
    table.text("pilot", |own| own.pilot.to_string());
    table.text("repeat", |own| own.repeat.to_string());
    table.text("labels", |_| backtest.budget.to_string());
    table.number("rmse", |own| own.rmse);
    table.number("rmse_low", |own| own.rmse_low);
    table.number("rmse_high", |own| own.rmse_high);
    table.number("power_law_rmse", |own| own.power_law_rmse);
    table.number("flat_rmse", |own| own.flat_rmse);
    table.number("refit_rmse", |own| own.refit_rmse);
    if backtest.real.error_rate.is_some() {
        for (name, k) in [
            ("error_rate", 1),
            ("error_rate_low", 0),
            ("error_rate_high", 2),
        ] {
            table.number(name, move |own| own.error_rate.map(|range| range[k]));
        }
    }
    let mut files = vec![
        file("backtest.json", backtest_json(backtest)),
        file("trials.csv", table.csv(&backtest.trials)),
    ];
    files.extend(drawn(
        BACKTEST_FIGURE,
        &figure::backtest(backtest, quantity).draw(),
    ));
    files
}

fn file(name: &'static str, bytes: impl Into<Vec<u8>>) -> File {
    let bytes = bytes.into();
    File { name, bytes }
}

fn drawn([svg, png, pdf]: [&'static str; 3], canvas: &Canvas) -> [File; 3] {
    [
        file(svg, canvas.svg()),
        file(png, canvas.png()),
        file(pdf, canvas.pdf()),
    ]
}

/// A column of `nodes.csv`.
type Column = (&'static str, fn(&NodePrediction) -> f64);

fn numbers<'a>(table: &mut Table<'a, usize>, fit: &'a Fit, columns: &[Column]) {
    for &(name, value) in columns {
        table.number(name, move |&node| value(&fit.nodes[node]));
    }
}

fn nodes(fit: &Fit, labels: &Labels) -> Vec<u8> {
    let (mut held_out, mut ranks) = (vec![None; fit.nodes.len()], vec![None; fit.nodes.len()]);
    let has_numbers = fit.classes.is_empty();
    (fit.held_out.iter().filter(|_| has_numbers))
        .for_each(|label| held_out[label.node] = Some(label));
    ((1_usize..).zip(&fit.suggestions)).for_each(|(rank, &node)| ranks[node] = Some(rank));
    let mut table = Table::<usize>::default();
    table.text("node", |&node| csv_field(&labels.name(node)));
    match has_numbers {
        true => table.number("label", |&node| fit.nodes[node].label),
        false => table.text("label", |&node| {
            (fit.nodes[node]
                .label
                .map(|label| csv_field(&labels.text(label))))
            .unwrap_or_default()
        }),
    }
    numbers(
        &mut table,
        fit,
        &[
            ("mean", |own| own.mean),
            ("sd", |own| own.sd),
            ("label_sd", |own| own.label_sd),
        ],
    );
    table.number("loo_mean", |&node| held_out[node].map(|label| label.mean));
    table.number("loo_sd", |&node| held_out[node].map(|label| label.sd));
    table.text("suggestion", |&node| {
        ranks[node].map(|rank| rank.to_string()).unwrap_or_default()
    });
    numbers(
        &mut table,
        fit,
        &[
            ("low", |own| own.low),
            ("high", |own| own.high),
            ("label_median", |own| own.label_median),
            ("label_low", |own| own.label_low),
            ("label_high", |own| own.label_high),
        ],
    );
    if labels.sizes().is_some() {
        numbers(
            &mut table,
            fit,
            &[
                ("rate", |own| own.rate),
                ("rate_low", |own| own.rate_low),
                ("rate_high", |own| own.rate_high),
            ],
        );
    }
    if fit.threshold.is_some() {
        table.number("exceeds", |&node| fit.nodes[node].exceeds);
    }
    if !has_numbers {
        table.text("class", |&node| {
            let class = map::likeliest(&fit.probabilities[node]);
            class
                .map(|own| csv_field(&fit.classes[own.0]))
                .unwrap_or_default()
        });
    }
    for (class, name) in fit.classes.iter().enumerate() {
        table.number(&format!("probability_{name}"), move |&node| {
            fit.probabilities[node].get(class).copied()
        });
    }
    table.csv(&Vec::from_iter(0..fit.nodes.len()))
}

fn forecast(points: &[ForecastPoint]) -> Vec<u8> {
    let mut table = Table::<ForecastPoint>::default();
    table.text("labels", |own| own.labels.to_string());
    table.number("rmse", |own| own.rmse);
    table.number("rmse_low", |own| own.rmse_low);
    table.number("rmse_high", |own| own.rmse_high);
    if points[0].error_rate.is_some() {
        table.number("error_rate", |own| own.error_rate);
        table.number("error_rate_low", |own| own.error_rate_low);
        table.number("error_rate_high", |own| own.error_rate_high);
    }
    table.csv(points)
}

fn groups(groups: &[GroupMean]) -> Vec<u8> {
    let mut table = Table::<GroupMean>::default();
    table.text("group", |own| csv_field(&own.name));
    table.text("nodes", |own| own.nodes.to_string());
    table.number("mean", |own| own.mean);
    table.number("sd", |own| own.sd);
    table.number("low", |own| own.low);
    table.number("high", |own| own.high);
    if groups.iter().any(|own| own.size.is_some()) {
        table.number("rate", |own| own.size.map(|size| own.mean / size));
        table.number("rate_low", |own| own.size.map(|size| own.low / size));
        table.number("rate_high", |own| own.size.map(|size| own.high / size));
    }
    table.csv(groups)
}

/// Named columns, each a function of a row.
struct Table<'a, R> {
    names: Vec<String>,
    cells: Vec<Box<Cell<'a, R>>>,
}

type Cell<'a, R> = dyn Fn(&R) -> String + 'a;

impl<R> Default for Table<'_, R> {
    fn default() -> Self {
        Self {
            names: Vec::new(),
            cells: Vec::new(),
        }
    }
}

impl<'a, R> Table<'a, R> {
    fn text(&mut self, name: &str, cell: impl Fn(&R) -> String + 'a) {
        self.names.push(name.into());
        self.cells.push(Box::new(cell));
    }

    /// With every digit, since labels may differ only in their last ones. NaN is an empty cell.
    fn number<V: Into<Option<f64>>>(&mut self, name: &str, value: impl Fn(&R) -> V + 'a) {
        self.text(name, move |row| {
            let value = value(row).into().filter(|value| !value.is_nan());
            value.map(|value| format!("{value:?}")).unwrap_or_default()
        });
    }

    fn csv(&self, rows: &[R]) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let rows = rows
            .iter()
            .map(|row| self.cells.iter().map(|cell| cell(row)).collect());
        for row in std::iter::once(self.names.clone()).chain(rows) {
            writer
                .write_record(row)
                .expect("the rows are equally long, and go to memory");
        }
        writer.into_inner().expect("the rows go to memory")
    }
}
