//! The ν that reaches each target error, for programs and for people.

use super::data::{exact, optional};
use super::sheet::Sheet;
use crate::numbers::{curve_name, number};
use crate::results::{PanelResults, Results};
use gpcurves_verdict::targets::{Crossing, crossings};

pub(super) fn csv(results: &Results) -> String {
    let mut sheet = Sheet::new([
        "panel", "method", "nodes", "noise", "target", "nu", "nu_low", "nu_high",
    ]);
    for panel in &results.panels {
        for Crossing {
            curve,
            target,
            nu,
            low,
            high,
        } in crossings(panel)
        {
            sheet.push([
                panel.name.clone(),
                curve.method.into(),
                optional(curve.nodes),
                exact(curve.noise),
                exact(target),
                optional(nu),
                exact(low),
                optional(high),
            ]);
        }
    }
    sheet.csv()
}

/// A panel's crossings in words, if it has targets.
pub(super) fn sheet(panel: &PanelResults) -> Option<Sheet> {
    let mut sheet = Sheet::new(["target error", "σ²", "method", "reached at ν", "95% range"]);
    let mut crossings = crossings(panel);
    crossings.sort_by(|a, b| {
        (b.target.total_cmp(&a.target)).then(b.curve.noise.total_cmp(&a.curve.noise))
    });
    for Crossing {
        curve,
        target,
        nu,
        low,
        high,
    } in crossings
    {
        let range = match high {
            Some(high) => format!("{} to {}", number(low), number(high)),
            None => format!("over {}; extend `nu` for an upper end", number(low)),
        };
        let name = curve_name(curve.method, curve.nodes);
        sheet.push([
            number(target),
            number(curve.noise),
            name,
            nu.map(number).unwrap_or_default(),
            range,
        ]);
    }
    (!sheet.is_empty()).then_some(sheet)
}
