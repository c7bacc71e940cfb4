//! The CSV files, for programs.

use super::distinct;
use super::sheet::Sheet;
use crate::results::{Distribution, PanelResults, Results};
use std::fmt::Debug;

/// The shortest text that reads back as the same number.
pub(super) fn exact(value: impl Debug) -> String {
    format!("{value:?}")
}

/// As [`exact`], or an empty field.
pub(super) fn optional(value: Option<impl Debug>) -> String {
    value.map(exact).unwrap_or_default()
}

pub(super) fn curves(results: &Results) -> String {
    const FIRST: [&str; 8] = [
        "panel",
        "method",
        "nodes",
        "noise",
        "nu",
        "error",
        "std_error",
        "status",
    ];
    const LAST: [&str; 6] = [
        "sampling",
        "replicas",
        "samples",
        "observable",
        "spread",
        "spread_std_error",
    ];
    let swept = results.panels.iter().flat_map(|panel| &panel.swept);
    let keys = distinct(swept.map(|(key, _)| key.as_str()));
    let column = |key: &&str| match FIRST.contains(key) || LAST.contains(key) {
        true => format!("swept_{key}"),
        false => key.to_string(),
    };
    let header = FIRST.map(String::from).into_iter();
    let mut sheet = Sheet::new(
        header
            .chain(keys.iter().map(column))
            .chain(LAST.map(String::from)),
    );
    for panel in &results.panels {
        let value = |key: &&str| {
            let found = panel.swept.iter().find(|(name, _)| name == key);
            found.map(|(_, value)| value.clone()).unwrap_or_default()
        };
        for point in &panel.points {
            let first = [
                panel.name.clone(),
                point.method.clone(),
                optional(point.nodes),
                exact(point.noise),
                exact(point.nu),
                exact(point.error),
                exact(point.std_error),
                point.status.name().into(),
            ];
            let last = [
                panel.sampling.clone(),
                exact(point.replicas),
                exact(point.samples),
                panel.observable().name().into(),
                optional(panel.spread(point).map(|spread| spread.error)),
                optional(panel.spread(point).map(|spread| spread.std_error)),
            ];
            sheet.push(first.into_iter().chain(keys.iter().map(value)).chain(last));
        }
    }
    sheet.csv()
}

pub(super) fn verdicts(results: &Results) -> String {
    let mut sheet = Sheet::new([
        "panel",
        "method",
        "noise",
        "verdict",
        "against",
        "margin",
        "bound",
        "reason",
        "against_nodes",
        "points_compared",
        "points",
        "departs_from_nu",
        "departs_to_nu",
        "departure",
        "departure_std_error",
        "visible_on_curve",
        "visible_at_point",
    ]);
    for panel in &results.panels {
        for verdict in &panel.verdicts {
            sheet.push([
                panel.name.clone(),
                verdict.method.clone(),
                exact(verdict.noise),
                verdict.outcome.name().into(),
                verdict.against.clone(),
                exact(verdict.margin),
                optional(verdict.bound),
                verdict.reason.clone(),
                optional(verdict.nodes),
                optional(verdict.points_compared),
                optional(verdict.points),
                optional(verdict.departure.map(|stretch| stretch.from_nu)),
                optional(verdict.departure.map(|stretch| stretch.to_nu)),
                optional(verdict.departure.map(|stretch| stretch.difference)),
                optional(verdict.departure.map(|stretch| stretch.std_error)),
                optional(verdict.visible_on_curve),
                optional(verdict.visible_at_point),
            ]);
        }
    }
    sheet.csv()
}

pub(super) fn distributions(results: &Results) -> String {
    let columns = ["variance_from", "variance_to", "fraction", "std_error"];
    per_distribution(results, columns, |distribution| {
        let bins = distribution.bins.iter();
        bins.map(|bin| [bin.from, bin.to, bin.fraction, bin.std_error].map(exact))
            .collect()
    })
}

pub(super) fn by_degree(results: &Results) -> String {
    let columns = ["degree", "fraction", "variance", "std_error"];
    per_distribution(results, columns, |distribution| {
        let means = distribution.by_degree.iter();
        means
            .map(|one| {
                [
                    exact(one.degree),
                    exact(one.fraction),
                    exact(one.variance),
                    optional(one.std_error),
                ]
            })
            .collect()
    })
}

fn per_distribution(
    results: &Results,
    columns: [&str; 4],
    rows: fn(&Distribution) -> Vec<[String; 4]>,
) -> String {
    let key = |panel: &PanelResults, one: &Distribution| {
        [
            panel.name.clone(),
            one.method.clone(),
            optional(one.nodes),
            exact(one.noise),
            exact(one.nu),
        ]
    };
    let header = ["panel", "method", "nodes", "noise", "nu"].into_iter();
    let mut sheet = Sheet::new(header.chain(columns).chain(["status"]));
    for panel in &results.panels {
        for one in &panel.distributions {
            for row in rows(one) {
                let status = [one.status.name().into()];
                sheet.push(key(panel, one).into_iter().chain(row).chain(status));
            }
        }
    }
    sheet.csv()
}
