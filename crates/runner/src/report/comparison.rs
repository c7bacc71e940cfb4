//! `comparison.md`: the verdicts and every point, for people.

use super::sheet::Sheet;
use super::tables::{KEY, Runs, point_cell};
use super::{crossings, model_words};
use crate::escape::markdown as text;
use crate::numbers::{amount, curve_name, measured, number, percent};
use crate::results::{PanelResults, Results, method};
use gpcurves_verdict::Axis;

const RULE: &str = "A theory disagrees if, at one point or on average over a stretch of neighbouring \
    points, it differs from its reference by more than chance, the bias of the extrapolation and any \
    margin allow. A right theory disagrees, on any of its curves, in under 1 run in 1000.";

pub(super) fn markdown(results: &Results) -> String {
    let runs = Runs::new(&[("", results)]);
    let title = match results.title.trim() {
        "" => "Learning curves",
        title => title,
    };
    let mut blocks = vec![format!("# {}", text(title)), "## Verdicts".into()];
    if results.verdicts().next().is_none() {
        blocks.push("There are none: a verdict needs a theory and a simulation.".into());
    } else {
        blocks.extend([RULE.into(), verdicts(results).markdown()]);
        blocks.extend(["## Deviations".into(), runs.summary().markdown()]);
    }
    blocks.push(KEY.into());
    for panel in &results.panels {
        blocks.push(format!("## {}", text(&panel.name)));
        blocks.push(format!("Model: {}.", text(&model_words(panel))));
        if let Some(sheet) = crossings::sheet(panel) {
            blocks.extend(["### Target errors".into(), sheet.markdown()]);
        }
        for (noise, sheet) in runs.points(&panel.name) {
            blocks.extend([format!("### σ² = {}", number(noise)), sheet.markdown()]);
        }
        if !panel.fits.is_empty() {
            blocks.extend(["### Extrapolation in 1/V".into(), fits(panel).markdown()]);
        }
    }
    let blocks: Vec<&str> = blocks.iter().map(|block| block.trim_end()).collect();
    blocks.join("\n\n") + "\n"
}

fn verdicts(results: &Results) -> Sheet {
    let mut sheet = Sheet::new([
        "panel", "method", "σ²", "verdict", "against", "margin", "reason",
    ]);
    for panel in &results.panels {
        for verdict in &panel.verdicts {
            sheet.push([
                panel.name.clone(),
                verdict.method.clone(),
                number(verdict.noise),
                verdict.outcome.name().into(),
                curve_name(&verdict.against, verdict.nodes),
                percent(verdict.margin),
                verdict.reason.clone(),
            ]);
        }
    }
    sheet
}

fn fits(panel: &PanelResults) -> Sheet {
    let mut sheet = Sheet::new([
        "σ²",
        "ν",
        "sizes",
        "limit",
        "slope",
        "bias",
        "goodness of fit",
    ]);
    for fit in &panel.fits {
        let limit = panel.point(method::EXTRAPOLATED, fit.noise, fit.nu);
        let tested = |p| format!("χ² = {:.1}, p = {}", fit.chi_squared, number(p));
        let goodness = fit.p_value.map_or("too few sizes to test".into(), tested);
        sheet.push([
            number(fit.noise),
            number(fit.nu),
            match &fit.fitted[..] {
                [(largest, _), .., (smallest, _)] => {
                    format!("{}, V = {smallest} to {largest}", fit.sizes)
                }
                _ => fit.sizes.to_string(),
            },
            limit.map(point_cell).unwrap_or_default(),
            measured(fit.slope, fit.slope_std_error),
            fit.bias.map_or(String::new(), |bias| {
                let axis = Axis::new(panel.observable(), fit.nu);
                let size = bias.abs() * axis.scale(fit.intercept) / axis.unit(fit.intercept);
                amount(panel.observable(), size)
            }),
            goodness + if fit.poor { ", poor" } else { "" },
        ]);
    }
    sheet
}
