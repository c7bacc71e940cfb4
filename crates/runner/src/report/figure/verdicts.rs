//! The verdicts on a chart's curves, in one line for each theory.

use super::layers::Layer;
use crate::numbers::{amount_up, significant};
use crate::report::distinct;
use crate::results::{Outcome, Verdict};
use gpcurves_plot::Tone;
use gpcurves_verdict::method::{Kind, Role};

/// Each theory's worst verdict. It names the stretch that departs if the chart is drawn `along_nu`.
pub(super) fn remarks(layers: &[Layer], along_nu: bool) -> Vec<(Tone, String)> {
    let mut verdicts: Vec<&Verdict> = Vec::new();
    for panel in distinct(layers.iter().flat_map(|l| &l.panels).map(|p| &p.name)) {
        // Several layers may cut through one verdict's curve.
        let cutting = || {
            layers
                .iter()
                .filter(|l| l.panels.iter().any(|p| p.name == *panel))
        };
        let own = cutting().flat_map(|l| &l.panels).find(|p| p.name == *panel);
        let all = own.into_iter().flat_map(|panel| &panel.verdicts);
        verdicts.extend(all.filter(|v| cutting().any(|l| l.slice.has_noise(v.noise))));
    }
    // Shifts of different observables have no common unit.
    let observables = distinct(
        layers
            .iter()
            .flat_map(|l| &l.panels)
            .map(|p| p.observable()),
    );
    let observable = observables
        .first()
        .copied()
        .filter(|_| observables.len() == 1);
    let methods = distinct(verdicts.iter().map(|verdict| verdict.method.as_str()));
    let remark = |method: &str| {
        let own = || verdicts.iter().filter(|verdict| verdict.method == method);
        let with = |outcome| own().filter(move |verdict| verdict.outcome == outcome);
        let share = |outcome| match (with(outcome).count(), own().count()) {
            (some, all) if some < all => format!(" on {some} of {all} curves"),
            _ => String::new(),
        };
        if with(Outcome::Disagrees).next().is_some() {
            let stretches = with(Outcome::Disagrees).filter_map(|verdict| verdict.departure);
            let ends = stretches.map(|stretch| [stretch.from_nu, stretch.to_nu]);
            let whole = ends.reduce(|[a, b], [from, to]| [a.min(from), b.max(to)]);
            let place = whole.filter(|_| along_nu).map_or(String::new(), |ends| {
                let ends = distinct(ends.map(|nu| significant(nu, 2)));
                format!(", most clearly at ν = {}", ends.join("–"))
            });
            (
                Tone::Bad,
                format!("{method} disagrees{}{place}", share(Outcome::Disagrees)),
            )
        } else if with(Outcome::Inconclusive).next().is_some() {
            (
                Tone::Unsure,
                format!("{method} is inconclusive{}", share(Outcome::Inconclusive)),
            )
        } else if Kind::of(method).role == Role::LowerBound {
            (Tone::Good, format!("{method}: the bound holds"))
        } else {
            let visible = own().try_fold(0.0, |most, v| Some(v.visible_on_curve?.max(most)));
            let power = visible.zip(observable).map(|(shift, observable)| {
                format!("; a shift of {} would show", amount_up(observable, shift))
            });
            (
                Tone::Good,
                format!("{method} agrees{}", power.unwrap_or_default()),
            )
        }
    };
    methods.into_iter().map(remark).collect()
}
