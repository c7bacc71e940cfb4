//! The limit of each ladder of sizes, a bound on its bias, and the tests that it must pass.

use crate::ladder::{LIMIT, Ladder, Regression, ladders};
use crate::least_squares::dot;
use crate::method::{self, Role};
use crate::results::{Fit, LargeGraph, PanelResults, Point, Status};
use crate::variance::Variance;
use crate::{FALSE_ALARM, ROUNDING, kappa};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

/// Each term of the series is taken to be at least this fraction of the one before, even where the
/// drift happens to be small because it changes sign.
const LEAST_RATIO: f64 = 0.25;

/// The ratio that the fit itself shows counts up to this, since it grows without limit where the
/// first term happens to vanish.
const MOST_BEND: f64 = 0.5;

/// On sizes that halve, a drift that levels off moves the limit by up to so many times the largest
/// residual that it leaves. Wider steps give less.
const MISFIT_GAIN: f64 = 4.0;

/// Replaces the fits and `extrapolated` points of all the panels of a run.
pub(crate) fn extrapolate(panels: &mut [PanelResults]) {
    let count: usize = panels.iter().map(|panel| fitted(panel).len()).sum();
    for panel in panels {
        let fit = |ladder| fit(ladder, panel.large_graph, FALSE_ALARM / count as f64);
        let (fits, points): (_, Vec<_>) = fitted(panel).iter().map(fit).unzip();
        (panel.points).retain(|point| point.kind().role != Role::Extrapolation);
        panel.points.extend(points);
        panel.fits = fits;
    }
}

/// All of a panel's ladders, if it has several sizes or was free to add some.
fn fitted(panel: &PanelResults) -> Vec<Ladder<'_>> {
    let ladders = ladders(panel);
    let may_add = panel.stages.is_some() && !panel.on_given_graph && panel.margin.is_none();
    match may_add || ladders.iter().any(|ladder| ladder.rungs.len() > 1) {
        true => ladders,
        false => Vec::new(),
    }
}

/// The fit is poor if chance gives so bad a one with a probability under `level`.
fn fit(ladder: &Ladder, large_graph: Option<LargeGraph>, level: f64) -> (Fit, Point) {
    let (top, rungs, axis) = (ladder.top(), &ladder.rungs, ladder.axis);
    let origin = axis.position(top.error);
    let ys = Vec::from_iter(rungs.iter().map(|rung| axis.position(rung.error) - origin));
    let variances = ladder.variances();
    let regression = ladder.regression(&variances);
    let at = |entries: &[f64]| dot(&regression.influences.shares_at(entries), &ys);
    let limit = at(&LIMIT);
    let fitted = Vec::from_iter(rungs.iter().map(|rung| at(&ladder.entries_of(rung))));
    let residuals = Vec::from_iter(ys.iter().zip(&fitted).map(|(y, fitted)| y - fitted));
    let (chi_squared, p_value) = goodness(&regression, &residuals);

    // The terms that are left out sum to the last correction times q/(1 − q), if each is q times
    // the one before. That ratio is of the order of the drift at the smallest size.
    let span = (ys.iter().map(|y| (y - limit).abs())).fold(kappa_span(ladder), f64::max);
    let ratio = span.max(LEAST_RATIO).max(ladder.saturation_left());
    let correction = (ladder.is_usable && ratio < 1.0).then(|| {
        let cruder = ladder.cruder_regression(&variances).influences;
        limit - dot(&cruder.shares_at(&LIMIT), &ys)
    });
    let rest = |correction: f64, ratio: f64| correction * ratio / (1.0 - ratio);

    // A test that fails by more than those terms shows that the law does not hold.
    let large_graph = large_graph.filter(|large| Some(large.nodes) > top.nodes && top.nu > 0.0);
    let kappa_miss = large_graph.and_then(|large| kappa_miss(ladder, large, level));
    let misfits = (residuals.iter()).filter(|_| p_value.is_some_and(|p| p < level));
    let misfit = misfits.fold(0.0, |most, residual| residual.abs().max(most));
    let holds = |&correction: &f64| {
        let allowed = rest(correction, ratio).abs().max(top.resolution());
        misfit.max(kappa_miss.unwrap_or(0.0)) <= allowed.max(ROUNDING)
    };
    let bias = correction.filter(holds).map(|correction| {
        let ratio = ratio.max(bend(ladder, &regression, &ys));
        rest(correction, ratio) + (MISFIT_GAIN * misfit).copysign(correction)
    });

    // A fit that runs away says nothing, and is only kept in range.
    let value = |y: f64| axis.value(origin + y.clamp(-100.0, 100.0));
    let (intercept, slope) = (value(limit), [0.0, 1.0]);
    let unit = axis.scale(intercept);
    let slope_unit = unit * top.nodes.unwrap_or(1) as f64;
    let sizes = rungs.iter().filter_map(|rung| rung.nodes);
    let fit = Fit {
        noise: top.noise,
        nu: top.nu,
        sizes: rungs.len(),
        intercept,
        slope: slope_unit * at(&slope),
        slope_std_error: slope_unit * regression.variance_at(&slope).value.sqrt(),
        chi_squared,
        p_value,
        poor: bias.is_none(),
        curvature: None,
        fitted: sizes.zip(fitted.into_iter().map(value)).collect(),
        span: Some(span),
        bias,
    };
    let variance = regression.variance_at(&LIMIT);
    let std_error = unit * variance.value.sqrt();
    let mut point = Point::given(
        method::EXTRAPOLATED,
        top.noise,
        top.nu,
        intercept,
        std_error,
    );
    // The error bar allows for a heavy tail already.
    point.status = (rungs.iter().map(|rung| rung.status))
        .filter(|&status| status != Status::HeavyTailed)
        .chain(fit.poor.then_some(Status::PoorFit))
        .fold(Status::Ok, Status::worse);
    point.replicas = variance.freedom as usize + 1;
    point.samples = (rungs.iter().map(|rung| rung.samples)).fold(0, u64::saturating_add);
    let shares = regression
        .influences
        .shares_at(&LIMIT)
        .into_iter()
        .zip(rungs);
    let size_bias: f64 = shares
        .map(|(share, rung)| share.abs() * rung.size_bias())
        .sum();
    if size_bias > ROUNDING {
        point.diagnostics.insert(Point::SIZE_BIAS.into(), size_bias);
    }
    if let Some((values, variances)) = kappas(rungs) {
        let regression = ladder.regression(&variances);
        let ln_kappa = dot(&regression.influences.shares_at(&LIMIT), &values);
        let std_error = regression.variance_at(&LIMIT).value.sqrt();
        let names = [Point::LN_KAPPA, Point::LN_KAPPA_ERROR].map(String::from);
        (point.diagnostics).extend(names.into_iter().zip([ln_kappa, std_error]));
    }
    (fit, point)
}

/// The law's last term over the one before at the smallest size, as far as two standard errors
/// leave it sure.
fn bend(ladder: &Ladder, regression: &Regression, ys: &[f64]) -> f64 {
    let [_, first, second] = ladder.entries_of(ladder.rungs[ladder.rungs.len() - 1]);
    let size = |entries: &[f64]| dot(&regression.influences.shares_at(entries), ys).abs();
    let last = [0.0, 0.0, second];
    let sure = size(&last) - 2.0 * regression.variance_at(&last).value.sqrt();
    (sure / size(&[0.0, first]).max(ROUNDING)).min(MOST_BEND)
}

/// The least size of a ladder on which the drift of these `fits` would be mild, if it fell as 1/V. It
/// is a round, and so even, number.
pub(crate) fn size_needed(panel: &PanelResults, fits: &[&Fit]) -> usize {
    let from_span = |fit: &&Fit| {
        let smallest = fit.fitted.last().map_or(1, |size| size.0) as f64;
        smallest * (fit.span.unwrap_or(0.0).min(1e3) / LEAST_RATIO).max(2.0)
    };
    let from_kappa =
        kappa::gap(panel).map(|(nodes, gap)| nodes as f64 * gap.abs().min(1e6) / LEAST_RATIO);
    let simulated = panel
        .points
        .iter()
        .filter(|point| point.kind().is_simulation());
    let smallest = simulated.filter_map(|point| point.nodes).min().unwrap_or(1) as f64;
    let least = (fits.iter().map(from_span).chain(from_kappa)).fold(2.0 * smallest, f64::max);
    let unit = 10f64.powf(least.log10().floor().max(1.0));
    ((least / unit).ceil() * unit) as usize
}

/// ln κ at each size, and its variance, if all have it.
fn kappas(rungs: &[&Point]) -> Option<(Vec<f64>, Vec<Variance>)> {
    let kappa = |rung: &&Point| {
        let (value, std_error) = rung.ln_kappa()?;
        Some((value, Variance::new(std_error, rung.replicas)))
    };
    rungs.iter().map(kappa).collect()
}

/// The drift of ln κ from its limit. It shows a kernel that wraps round the graphs even where
/// examples are too few for the error to show it.
fn kappa_span(ladder: &Ladder) -> f64 {
    let Some((values, variances)) = kappas(&ladder.rungs) else {
        return 0.0;
    };
    let limit = dot(
        &ladder.regression(&variances).influences.shares_at(&LIMIT),
        &values,
    );
    (values.iter().map(|value| (value - limit).abs())).fold(0.0, f64::max)
}

/// By how much the law, fitted to ln κ, misses that of a far larger graph, beyond chance.
fn kappa_miss(ladder: &Ladder, large: LargeGraph, level: f64) -> Option<f64> {
    let (values, variances) = kappas(&ladder.rungs)?;
    let regression = ladder.regression(&variances);
    let entries = ladder.entries(large.nodes, large.saturation);
    let miss = dot(&regression.influences.shares_at(&entries), &values) - large.ln_kappa;
    let measured = Variance::new(large.std_error, large.replicas);
    let chance = Variance::sum(&[regression.variance_at(&entries), measured]).limit(level / 2.0);
    Some((miss.abs() - chance).max(0.0))
}

/// χ², and the chance of so large a one if the law is right.
fn goodness(regression: &Regression, residuals: &[f64]) -> (f64, Option<f64>) {
    let squares = Vec::from_iter(residuals.iter().map(|residual| residual * residual));
    let chi_squared = dot(&regression.weights, &squares);
    let freedom = residuals.len() - regression.influences.on_coefficients.len();
    let terms = regression
        .influences
        .slack
        .iter()
        .zip(&regression.variances);
    let uncertainty = terms.map(|(slack, variance)| slack * slack / variance.freedom);
    let p_value = p_value(chi_squared, freedom as f64, uncertainty.sum());
    (chi_squared, p_value)
}

/// The Welch–James test: χ² with estimated variances, referred to an F law.
///
/// `uncertainty` is Σ (1 − leverage)² / (degrees of freedom) over the points.
fn p_value(chi_squared: f64, freedom: f64, uncertainty: f64) -> Option<f64> {
    if freedom < 1.0 {
        return None;
    }
    let divisor = freedom + 2.0 * uncertainty - 6.0 * uncertainty / (freedom + 2.0);
    let law = FisherSnedecor::new(freedom, freedom * (freedom + 2.0) / (3.0 * uncertainty)).ok()?;
    let statistic = chi_squared / divisor;
    statistic.is_finite().then(|| law.sf(statistic))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::synthetic::{Sampler, exact, panel, run};

    const SIZES: [usize; 4] = [2000, 1000, 500, 250];

    fn simulate(sampler: &mut Sampler, sizes: &[usize], law: fn(f64) -> f64) -> Vec<Point> {
        let point =
            |&v: &usize| sampler.point(method::SIMULATION, Some(v), 1.0, law(v as f64), 0.002);
        sizes.iter().map(point).collect()
    }

    fn limit(points: &[Point]) -> (Fit, Point) {
        fit(&ladders(&panel("main", points.into()))[0], None, 1e-6)
    }

    #[test]
    fn error_bars_and_p_values_hold_with_eight_replicas_and_a_curved_drift() {
        let mut sampler = Sampler::normal(1, 8);
        let (mut outside, mut poor) = (0, 0);
        for _ in 0..4000 {
            let law = |nodes: f64| 0.5 * (30.0 / nodes + 5000.0 / (nodes * nodes)).exp();
            let (fit, point) = limit(&simulate(&mut sampler, &SIZES, law));
            outside += usize::from((point.error - 0.5).abs() > Variance::of(&point).limit(0.025));
            poor += usize::from(fit.p_value.unwrap() < 0.05);
        }
        // Both counts should be 200 ± 14.
        assert!((140..260).contains(&outside), "{outside}");
        assert!((140..260).contains(&poor), "{poor}");
    }

    #[test]
    fn the_bias_covers_the_terms_that_are_left_out() {
        for reach in [10.0, 40.0, 80.0, -60.0] {
            let law = |v: usize| 0.5 / (1.0 + reach / v as f64);
            let (fit, point) =
                limit(&SIZES.map(|v| exact(method::SIMULATION, Some(v), 1.0, law(v))));
            let (missed, bias) = ((point.error / 0.5).ln().abs(), fit.bias.unwrap().abs());
            assert!(missed < bias && bias < 30.0 * missed, "{missed}, {bias}");
            assert!((fit.fitted[2].1 / law(500) - 1.0).abs() < bias);
        }
    }

    #[test]
    fn the_bias_covers_a_small_drift_that_levels_off() {
        for reach in [100.0, 200.0, 300.0] {
            let law = |v: usize| 0.5 * (1.0 - 0.1 * reach / (reach + v as f64));
            let (fit, point) =
                limit(&SIZES.map(|v| exact(method::SIMULATION, Some(v), 1.0, law(v))));
            let missed = (point.error / 0.5).ln().abs();
            assert!(
                fit.bias.is_none_or(|bias| missed < bias.abs()),
                "{missed}, {fit:?}"
            );
        }
    }

    #[test]
    fn a_drift_that_does_not_fall_as_one_over_v_is_a_poor_fit() {
        let laws: [fn(f64) -> f64; 2] = [|nodes| 0.5 - nodes / 2e4, |nodes| 100.0 / nodes];
        for law in laws {
            let panel = run(simulate(&mut Sampler::normal(2, 64), &SIZES, law));
            assert!(panel.fits[0].poor && panel.fits[0].bias.is_none());
            let point = panel.point(method::EXTRAPOLATED, 0.1, 1.0).unwrap();
            assert_eq!(point.status, Status::PoorFit);
        }
    }

    #[test]
    fn two_sizes_give_the_line_through_them_and_no_goodness_of_fit() {
        let points = simulate(&mut Sampler::normal(3, 64), &[500, 250], |_| 0.5);
        let (fit, point) = limit(&points);
        assert!((point.error - points[0].error.powi(2) / points[1].error).abs() < 1e-12);
        let relative = |point: &Point| point.std_error / point.error;
        let std_error = relative(&points[1]).hypot(2.0 * relative(&points[0]));
        assert!((relative(&point) / std_error - 1.0).abs() < 1e-9);
        assert_eq!(fit.p_value, None);
    }

    #[test]
    fn deterministic_values_extrapolate_to_themselves() {
        let (_, point) = limit(&SIZES.map(|v| exact(method::SIMULATION, Some(v), 0.0, 1.0)));
        assert_eq!((point.error, point.std_error), (1.0, 0.0));
        assert_eq!(point.status, Status::Ok);
    }

    fn with(mut point: Point, name: &str, value: f64) -> Point {
        point.diagnostics.insert(name.into(), value);
        point
    }

    #[test]
    fn a_slow_drift_is_followed_where_the_saturation_has_it() {
        let law = |nodes: usize| 0.5 * (10.0 / nodes as f64 + (nodes as f64).powf(-0.5)).exp();
        let plain = SIZES.map(|v| exact(method::SIMULATION, Some(v), 1.0, law(v)));
        let (fit, point) = limit(&plain);
        assert!(fit.poor || (point.error / 0.5).ln().abs() > fit.bias.unwrap().abs());
        let saturation = |point: &Point| 0.3 * (point.nodes.unwrap() as f64).powf(-0.5);
        let told = plain.map(|point| with(point.clone(), Point::SATURATION, saturation(&point)));
        let (fit, point) = limit(&told);
        assert!(!fit.poor && (point.error - 0.5).abs() < 1e-9);
    }

    #[test]
    fn sizes_that_do_not_hold_the_ensemble_are_left_out() {
        let point = |nodes, error, bias| {
            let point = exact(method::SIMULATION, Some(nodes), 1.0, error);
            with(point, Point::SIZE_BIAS, bias)
        };
        let mut points = vec![point(250, 0.9, 0.3), point(500, 0.6, 0.14)];
        points.push(point(1000, 0.5, 0.0));
        assert!(limit(&points).0.poor);
        points.push(point(2000, 0.5, 0.0));
        let (fit, found) = limit(&points);
        assert_eq!((fit.sizes, fit.poor, found.error), (2, false, 0.5));
    }

    #[test]
    fn a_ladder_must_predict_the_kappa_of_a_large_graph() {
        let ln_kappa = |nodes: usize| -2.0 + 20.0 / nodes as f64;
        let point = |v| exact(method::SIMULATION, Some(v), 1.0, 0.5);
        let points = SIZES.map(|v| with(point(v), Point::LN_KAPPA, ln_kappa(v)));
        for (miss, is_poor) in [(0.002, false), (0.02, true)] {
            let large = LargeGraph {
                nodes: 32_000,
                saturation: None,
                ln_kappa: ln_kappa(32_000) + miss,
                std_error: 0.001,
                replicas: 16,
            };
            let (fit, _) = fit(
                &ladders(&panel("main", points.to_vec()))[0],
                Some(large),
                1e-3,
            );
            assert_eq!(fit.poor, is_poor);
        }
    }
}
