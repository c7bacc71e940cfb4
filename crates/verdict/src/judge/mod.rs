//! Decides whether each theory curve agrees with its reference.

mod case;
mod evidence;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use case::{BLIND, Case, Cover, Grounds};

use crate::difference::{Pairing, pairings};
use crate::method::Role;
use crate::results::{PanelResults, Verdict};
use std::collections::BTreeMap;

/// Replaces the verdicts of all the panels of a run. A right theory disagrees, on any of its
/// curves, with a probability under `false_alarm`.
pub(crate) fn judge(panels: &mut [PanelResults], false_alarm: f64) {
    let verdicts = each_case(panels, false_alarm, verdict);
    for (panel, verdicts) in panels.iter_mut().zip(verdicts) {
        panel.verdicts = verdicts;
    }
}

/// What `examine` makes of each theory curve of each panel.
pub(crate) fn each_case<T>(
    panels: &[PanelResults],
    false_alarm: f64,
    examine: impl Fn(&Case) -> T,
) -> Vec<Vec<T>> {
    let pairings = Vec::from_iter(panels.iter().map(pairings));
    let mut curves = BTreeMap::<&str, usize>::new();
    for pairing in pairings.iter().flatten() {
        *curves.entry(pairing.theory.method).or_default() += 1;
    }
    let of_panel = |(panel, pairings): (&PanelResults, &Vec<Pairing>)| {
        // A run that may look again at a difference halves the rate with every look, so that the
        // rates of all its looks sum to less than `false_alarm`.
        let looks = panel.stages.map_or(0, |stages| stages.rechecks + 1);
        let mut found = Vec::new();
        for levels in pairings.chunk_by(|a, b| a.theory.method == b.theory.method) {
            let shares = curves[levels[0].theory.method] as f64 * f64::from(looks).exp2();
            let given = levels.iter().filter(|one| !one.theory.points.is_empty());
            let noises = (given.count(), levels.len());
            let case = |pairing| examine(&Case::new(panel, pairing, noises, false_alarm / shares));
            found.extend(levels.iter().map(case));
        }
        found
    };
    panels.iter().zip(&pairings).map(of_panel).collect()
}

fn verdict(case: &Case) -> Verdict {
    let (theory, reference) = (&case.pairing.theory, &case.pairing.reference);
    let grounds = case.grounds();
    let is_two_sided = theory.kind.role != Role::LowerBound;
    let mut verdict = Verdict {
        method: theory.method.into(),
        noise: theory.noise,
        outcome: grounds.outcome(),
        against: reference.method.into(),
        nodes: reference.nodes,
        margin: case.pairing.margin(case.panel),
        bound: case.bound(),
        reason: String::new(),
        points_compared: Some(case.pairing.differences.len()),
        points: Some(reference.points.len()),
        departure: case.departure().map(|stretch| case.describe(stretch)),
        visible_on_curve: case.scan.visible_on_curve().filter(|_| is_two_sided),
        visible_at_point: case.scan.visible_at_point().filter(|_| is_two_sided),
    };
    verdict.reason = words::reason(case, &grounds, &verdict);
    verdict
}
