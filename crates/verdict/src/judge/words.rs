//! The grounds of a verdict, in words. Nothing is decided here.

use super::case::{Case, Cover, Grounds};
use crate::extrapolation::size_needed;
use crate::kappa;
use crate::method::Method;
use crate::numbers::{self, amount, amount_up, count, number, signed_percent, significant};
use crate::results::{Needs, Stages, Status, Verdict};
use crate::scan::Stretch;

/// A ratio beyond this is not worth its digits.
const VAST: f64 = 1000.0;

/// The grounds, and what the reader should know besides.
pub(super) fn reason(case: &Case, grounds: &Grounds, verdict: &Verdict) -> String {
    let first = match *grounds {
        Grounds::Differs(clearest) => disagreement(case, clearest),
        Grounds::Impossible(point) => format!(
            "it is {} at ν = {}, above the prior variance, which no Bayes error passes",
            number(point.error),
            number(point.nu)
        ),
        Grounds::InexactReference => format!(
            "{}, but the cavity method is not exact on a graph with loops; judge it against the \
             simulation",
            (case.departure()).map_or("nothing differs".into(), |one| disagreement(case, one))
        ),
        Grounds::NoValues => "the theory has no values at this noise level".into(),
        Grounds::FewPoints(some, all) => format!(
            "the theory covers only {some} of {} with examples; give it at the same ν, or on a \
             finer grid over their range",
            count(all, "point")
        ),
        Grounds::FewNoises(some, all) => {
            format!("nothing differs, but the theory covers only {some} of {all} noise levels")
        }
        Grounds::TooSmall(nus) => format!(
            "V is too small to find the limit at {}; {}",
            places(nus),
            advice(case, Cover::Drift)
        ),
        Grounds::NotConverged(nus) => format!("a solver did not converge at {}", places(nus)),
        Grounds::Blind(point, cover) => blindness(case, point, cover),
        Grounds::Agrees => agreement(case, verdict),
    };
    [vec![first], remarks(case)].concat().join("; ")
}

fn agreement(case: &Case, verdict: &Verdict) -> String {
    let sizes = [
        verdict.bound,
        verdict.visible_on_curve,
        verdict.visible_at_point,
    ];
    let [bound, curve, point] =
        sizes.map(|size| amount_up(case.panel.observable(), size.unwrap_or(0.0)));
    match case.scan.singles().len() {
        _ if case.is_bound && verdict.bound == Some(0.0) => "the bound holds".into(),
        _ if case.is_bound => format!("the bound holds, to within {bound}"),
        1 => format!("within {bound}; {point} would have shown"),
        _ => format!(
            "within {bound}; {curve} over the whole curve or {point} at any one point would have \
             shown"
        ),
    }
}

fn disagreement(case: &Case, clearest: &Stretch) -> String {
    let place = |stretch: &Stretch| {
        let found = case.describe(stretch);
        let (from, to) = (number(found.from_nu), number(found.to_nu));
        let size = numbers::difference(case.panel.observable(), found.difference, found.std_error);
        match stretch.members.len() {
            1 => format!("{size} at ν = {from}"),
            _ => format!("{size} over {from} ≤ ν ≤ {to}"),
        }
    };
    let verb = if case.is_bound {
        "exceeds the reference"
    } else {
        "differs"
    };
    let singles = case.scan.singles();
    let differing = || singles.iter().filter(|one| case.differs(one));
    let size = |stretch: &&Stretch| stretch.difference.abs();
    let (some, all) = (differing().count(), count(singles.len(), "point"));
    match differing().max_by(|a, b| size(a).total_cmp(&size(b))) {
        // A point far beyond the clearest stretch says more than that stretch's mean.
        Some(worst) if some > 1 && size(&worst) > 2.0 * size(&clearest) => {
            format!("{verb} at {some} of {all}, most of all by {}", place(worst))
        }
        _ => format!("{verb} by {}", place(clearest)),
    }
}

fn places(nus: &[f64]) -> String {
    match nus.len() - 1 {
        0 => format!("ν = {}", number(nus[0])),
        more => format!("ν = {} and {}", number(nus[0]), count(more, "more point")),
    }
}

fn blindness(case: &Case, point: &Stretch, cover: Cover) -> String {
    let (nu, advice) = (number(point.from_nu), advice(case, cover));
    let (cause, state) = match cover {
        Cover::ErrorBars => ("the error bars", "the error bars are far too wide"),
        Cover::Margin => ("the margin", "the margin is far too wide"),
        Cover::Drift => ("the drift with size", "the graphs are far too small"),
    };
    // Past a factor of two, the figure says no more than the words.
    if point.limit() > std::f64::consts::LN_2 {
        return format!("{state} to test the theory at ν = {nu}; {advice}");
    }
    let hidden = amount(case.panel.observable(), case.scan.visible(point));
    format!("{cause} could hide a difference of {hidden} at ν = {nu}; {advice}")
}

fn advice(case: &Case, cover: Cover) -> String {
    let round = |value: f64| significant(value, 1);
    match (cover, case.panel.stages) {
        (Cover::Margin, _) => "lower it".into(),
        (
            _,
            Some(Stages {
                needs: Some(Needs { nodes, seconds }),
                ..
            }),
        ) => match seconds {
            Some(seconds) if case.panel.on_given_graph => {
                format!("that needs simulation.budget = {} or so", round(seconds))
            }
            Some(seconds) => format!(
                "that needs graphs of {nodes} nodes, and simulation.budget = {} or so",
                round(seconds)
            ),
            None => format!(
                "that needs graphs of {} nodes, which are out of reach",
                round(nodes as f64)
            ),
        },
        (Cover::ErrorBars, _) => {
            "ask for a finer precision or more replicas, of the theory or its reference".into()
        }
        (Cover::Drift, _) => {
            let least = size_needed(case.panel, &case.points.fits);
            let [a, b, c, d] = [1, 2, 4, 8].map(|times| least.saturating_mul(times));
            format!("it needs at least simulation.nodes = [{a}, {b}, {c}, {d}]")
        }
    }
}

fn remarks(case: &Case) -> Vec<String> {
    let (panel, pairing, points) = (case.panel, case.pairing, &case.points);
    let (theory, differences) = (&pairing.theory, &pairing.differences);
    let mut remarks = Vec::new();
    if differences.is_empty() {
        return remarks;
    }
    if let Some(worst) = pairing
        .worst()
        .filter(|_| panel.on_given_graph || panel.has_short_loops)
    {
        let bias = numbers::difference(theory.observable, worst.value, worst.std_error);
        let nu = number(worst.nu);
        remarks.extend(match theory.kind.method { Some(Method::Cavity) if panel.has_short_loops => Some(format!("short loops survive at large V, so the cavity method is not exact here: its measured bias is largest at {bias} (ν = {nu})")),
            Some(Method::Cavity) if !panel.is_forest => Some(format!(
                "its measured bias on this graph is largest at {bias} (ν = {nu})")),
            Some(Method::CavityDegrees) => {
                Some("it describes an infinite graph with the same degrees".into())
            }
            _ => None,
        });
    }
    let mut tally = |some: usize, noun: &str, words: &str| {
        remarks.extend((some > 0).then(|| format!("{} {words}", count(some, noun))));
    };
    let interpolated = differences.iter().filter_map(|d| d.interpolation_error);
    tally(interpolated.count(), "point", "interpolated");
    let skipped = pairing.reference.points.len() - differences.len();
    tally(skipped, "point", "left out, too far from the theory's grid");
    let imprecise = differences.iter().filter(|d| d.status == Status::Imprecise);
    tally(
        imprecise.count(),
        "point",
        "short of the requested precision",
    );
    let behind = points.simulated.iter().chain(&theory.points);
    let heavy = behind.filter(|point| point.status == Status::HeavyTailed);
    tally(heavy.count(), "heavy-tailed error bar", "doubled");
    if points
        .fits
        .iter()
        .any(|fit| !fit.poor && fit.p_value.is_none())
    {
        remarks.push("fewer than four sizes give no test of the fit in 1/V".into());
    }
    if panel.margin.is_none() && pairing.margin(panel) > 0.0 {
        remarks.push("with one size the drift is not measured, and the margin is 25/V".into());
    }
    if let Some((nodes, gap)) = kappa::gap(panel).filter(|_| !points.simulated.is_empty()) {
        let gap = match gap < VAST {
            true => format!("{} off", signed_percent(gap)),
            false => format!("over {VAST} times"),
        };
        remarks.push(format!("at V = {nodes}, κ is {gap} the infinite graph's"));
    }
    remarks
}
