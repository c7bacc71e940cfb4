//! What a run prints when it ends.

use super::sheet::Sheet;
use super::tables::Runs;
use super::{crossings, distinct, model_words};
use crate::escape::one_line;
use crate::numbers::{count, curve_name, number, percent};
use crate::results::{Outcome, PanelResults, Results, Status};
use std::collections::BTreeSet;

/// A panel with at most this many rows of points has them printed.
const FEW: usize = 12;
/// Values are not printed if their table is wider than this.
const WIDTH: usize = 140;

impl Results {
    /// The verdicts and warnings as plain text, with the values too if there are few.
    pub fn summary(&self) -> String {
        let runs = Runs::new(&[("", self)]);
        let mut blocks = Vec::new();
        if !self.title.trim().is_empty() {
            blocks.push(one_line(&self.title) + "\n");
        }
        for panel in &self.panels {
            let mut text = one_line(&format!("{}: {}", panel.name, model_words(panel))) + "\n";
            if distinct(panel.points.iter().map(|p| (p.noise, p.nu))).len() <= FEW {
                let mut values = String::new();
                for (noise, sheet) in runs.points(&panel.name) {
                    values += &format!("  σ² = {}\n{}", number(noise), sheet.plain("    "));
                }
                if values.lines().all(|line| line.chars().count() <= WIDTH) {
                    text += &values;
                }
            }
            text.extend(crossings::sheet(panel).map(|sheet| sheet.plain("  ")));
            blocks.push(text + &verdicts(panel) + &warnings(panel));
        }
        blocks.push(self.tally());
        blocks.join("\n")
    }

    /// One line per theory, counting its verdicts.
    fn tally(&self) -> String {
        let line = |method: &str| {
            let own = || self.verdicts().filter(|verdict| verdict.method == method);
            let share = |outcome: Outcome| match own().filter(|v| v.outcome == outcome).count() {
                0 => None,
                some => Some(format!("{} on {some}", outcome.name())),
            };
            let outcomes = [Outcome::Agrees, Outcome::Disagrees, Outcome::Inconclusive];
            let shares: Vec<String> = outcomes.into_iter().filter_map(share).collect();
            let curves = count(own().count(), "curve");
            format!("{}: {} of {curves}\n", one_line(method), shares.join(", "))
        };
        let methods = distinct(self.verdicts().map(|verdict| verdict.method.as_str()));
        if methods.is_empty() {
            return "No verdicts: they need a theory and a simulation.\n".into();
        }
        methods.into_iter().map(line).collect()
    }
}

fn verdicts(panel: &PanelResults) -> String {
    let Some(first) = panel.verdicts.first() else {
        return String::new();
    };
    let mut sheet = Sheet::new(["theory", "σ²", "verdict", ""]);
    for verdict in &panel.verdicts {
        sheet.push([
            verdict.method.clone(),
            number(verdict.noise),
            verdict.outcome.name().into(),
            verdict.reason.clone(),
        ]);
    }
    let mut against = one_line(&curve_name(&first.against, first.nodes));
    let simulated = panel.points.iter().filter(|p| p.kind().is_simulation());
    let mut sizes: BTreeSet<_> = simulated.filter_map(|point| point.nodes).collect();
    // Earlier formats fitted every size, and do not list them.
    let fitted = || panel.fits.iter().flat_map(|fit| &fit.fitted);
    sizes.retain(|size| fitted().next().is_none() || fitted().any(|own| own.0 == *size));
    if sizes.len() > 1 && panel.against.is_none() {
        let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
        against = format!("the simulation, {against} from V = {}", sizes.join(", "));
    }
    if first.margin > 0.0 {
        against += &format!(", with a margin of {}", percent(first.margin));
    }
    format!("  Against {against}:\n{}", sheet.plain("    "))
}

fn warnings(panel: &PanelResults) -> String {
    let faults = [
        (Status::Imprecise, "† short of the requested precision"),
        (Status::NotConverged, "‡ not converged"),
        (Status::PoorFit, "§ poor fit in 1/V"),
        (Status::HeavyTailed, "¶ heavy-tailed"),
    ];
    let mut text = String::new();
    for (status, fault) in faults {
        let points = panel.points.iter().filter(|point| point.status == status);
        let histograms = panel
            .distributions
            .iter()
            .filter(|one| one.status == status);
        let names: Vec<String> = (points.map(|point| format!("{} point", point.method)))
            .chain(histograms.map(|one| format!("{} distribution", one.method)))
            .collect();
        let tally = |name: &String| count(names.iter().filter(|n| *n == name).count(), name);
        let tallies: Vec<String> = distinct(&names).into_iter().map(tally).collect();
        if !tallies.is_empty() {
            text += &format!("  {fault}: {}\n", one_line(&tallies.join(", ")));
        }
    }
    text
}
