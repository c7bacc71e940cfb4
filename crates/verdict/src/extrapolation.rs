//! Finite-size scaling: ln ε as a parabola in 1/V, and a bound on what the parabola leaves out.

use super::least_squares::influences;
use super::variance::Variance;
use super::{FALSE_ALARM, ROUNDING};
use crate::method::{self, Role};
use crate::results::{Fit, PanelResults, Point, Status};
use gpcurves_model::Observable;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

/// Each term of the series in 1/V is taken to be at least this fraction of the one before, even
/// where the drift happens to be small because it changes sign.
pub(super) const LEAST_RATIO: f64 = 0.25;

/// Replaces the fits and `extrapolated` points of all the panels of a run.
pub(super) fn extrapolate(panels: &mut [PanelResults]) {
    let fits: usize = panels.iter().map(|panel| by_point(panel).len()).sum();
    for panel in panels {
        let fit = |sizes: &Vec<&Point>| fit(sizes, panel.observable(), FALSE_ALARM / fits as f64);
        let (fits, points): (_, Vec<_>) = by_point(panel).iter().map(fit).unzip();
        (panel.points).retain(|point| point.kind().role != Role::Extrapolation);
        panel.points.extend(points);
        panel.fits = fits;
    }
}

/// The simulations at each noise level and ν that has several, from the largest size down.
fn by_point(panel: &PanelResults) -> Vec<Vec<&Point>> {
    let mut simulated: Vec<&Point> = (panel.points.iter())
        .filter(|point| point.kind().is_simulation() && point.nodes.is_some())
        .collect();
    simulated.sort_by(|a, b| {
        (b.noise.total_cmp(&a.noise))
            .then(a.nu.total_cmp(&b.nu))
            .then(b.nodes.cmp(&a.nodes))
    });
    simulated.dedup_by_key(|point| (point.noise, point.nu, point.nodes));
    let groups = simulated.chunk_by(|a, b| a.noise == b.noise && a.nu == b.nu);
    (groups.filter(|sizes| sizes.len() > 1).map(Vec::from)).collect()
}

/// The fit is poor if chance gives so bad a one with a probability under `level`.
fn fit(sizes: &[&Point], observable: Observable, level: f64) -> (Fit, Point) {
    let (largest, count) = (sizes[0], sizes.len());
    let nodes = |point: &Point| point.nodes.unwrap_or(1) as f64;
    let origin = observable.to_axis(largest.error);
    let each = |of: &dyn Fn(&Point) -> f64| sizes.iter().map(|p| of(p)).collect::<Vec<_>>();
    let xs = each(&|point| nodes(largest) / nodes(point));
    let ys = each(&|point| observable.to_axis(point.error) - origin);
    let relative = |point: &Point| Variance::relative(point, observable);
    let weights = each(&|point| 1.0 / (relative(point).value + ROUNDING * ROUNDING));

    let degree = (count - 1).min(2);
    let whole = influences(&xs, &weights, degree);
    let [limit, slope, curvature] = [0, 1, 2].map(|power| whole.coefficient(power, &ys));
    let variance = |power: usize| {
        // The weights are estimates too, which adds the factor 1 + 4 slack / freedom.
        let term = |i: usize| {
            let own = relative(sizes[i]);
            let doubt = 1.0 + 4.0 * whole.slack[i] / own.freedom;
            own.times(whole.on_coefficients[power][i].powi(2) * doubt)
        };
        Variance::sum(&(0..count).map(term).collect::<Vec<_>>())
    };
    let residual = |i: usize| ys[i] - limit - xs[i] * (slope + xs[i] * curvature);
    let chi_squared = (0..count).map(|i| weights[i] * residual(i).powi(2)).sum();
    let doubt = (0..count).map(|i| whole.slack[i].powi(2) / relative(sizes[i]).freedom);
    let p_value = p_value(chi_squared, (count - degree - 1) as f64, doubt.sum());

    // The terms that are left out sum to the last correction times q/(1 − q), if each is q times
    // the one before. That ratio is of the order of the drift at the smallest size.
    let cruder = influences(&xs[..count - 1], &weights[..count - 1], degree - 1);
    let span = (ys.iter().map(|y| (y - limit).abs())).fold(kappa_span(sizes), f64::max);
    let ratio = span.max(LEAST_RATIO);
    let bias = (limit - cruder.coefficient(0, &ys)) * ratio / (1.0 - ratio);
    let matters = |i| residual(i).abs() > bias.abs().max(largest.resolution());
    let misfits = p_value.is_some_and(|p| p < level) && (0..count).any(matters);
    let poor = misfits || ratio >= 1.0;

    // A fit that runs away says nothing, and is only kept in range.
    let intercept = observable.from_axis(origin + limit.clamp(-100.0, 100.0));
    let unit = observable.scale(intercept);
    let fit = Fit {
        noise: largest.noise,
        nu: largest.nu,
        sizes: count,
        intercept,
        slope: unit * slope * nodes(largest),
        slope_std_error: unit * variance(1).value.sqrt() * nodes(largest),
        chi_squared,
        p_value,
        poor,
        curvature: Some(curvature * nodes(largest).powi(2)),
        span: Some(span),
        bias: (!poor).then_some(bias),
    };
    let std_error = unit * variance(0).value.sqrt();
    let mut point = Point::given(
        method::EXTRAPOLATED,
        fit.noise,
        fit.nu,
        intercept,
        std_error,
    );
    // The error bar allows for a heavy tail already.
    let statuses = sizes.iter().map(|p| p.status);
    point.status = (statuses.filter(|&status| status != Status::HeavyTailed))
        .chain(poor.then_some(Status::PoorFit))
        .fold(Status::Ok, Status::worse);
    point.replicas = variance(0).freedom as usize + 1;
    point.samples = sizes.iter().map(|p| p.samples).fold(0, u64::saturating_add);
    extrapolate_kappa(&mut point, sizes, &whole.on_coefficients[0]);
    (fit, point)
}

/// Sends ln κ through the same fit, which gives each size this share in the limit.
fn extrapolate_kappa(point: &mut Point, sizes: &[&Point], shares: &[f64]) {
    let (mut mean, mut std_error) = (0.0, 0.0_f64);
    for (size, share) in sizes.iter().zip(shares) {
        let Some(ln_kappa) = size.diagnostics.get(Point::LN_KAPPA) else {
            return;
        };
        mean += share * ln_kappa;
        let own = size.diagnostics.get(Point::LN_KAPPA_ERROR).unwrap_or(&0.0);
        std_error = std_error.hypot(share * own);
    }
    let names = [Point::LN_KAPPA, Point::LN_KAPPA_ERROR].map(String::from);
    (point.diagnostics).extend(names.into_iter().zip([mean, std_error]));
}

/// The drift of ln κ over the sizes. It shows a kernel that wraps round the graphs even where
/// examples are too few for the error to show it.
fn kappa_span(sizes: &[&Point]) -> f64 {
    let logs = || {
        sizes
            .iter()
            .filter_map(|point| point.diagnostics.get(Point::LN_KAPPA))
    };
    let from_first = |first: &f64| logs().map(|x| (x - first).abs()).fold(0.0, f64::max);
    logs().next().map_or(0.0, from_first)
}

/// The Welch–James test: χ² with estimated variances, referred to an F law.
///
/// `doubt` is Σ (1 − leverage)² / (degrees of freedom) over the points.
fn p_value(chi_squared: f64, freedom: f64, doubt: f64) -> Option<f64> {
    if freedom < 1.0 {
        return None;
    }
    let divisor = freedom + 2.0 * doubt - 6.0 * doubt / (freedom + 2.0);
    let law = FisherSnedecor::new(freedom, freedom * (freedom + 2.0) / (3.0 * doubt)).ok()?;
    let statistic = chi_squared / divisor;
    statistic.is_finite().then(|| law.sf(statistic))
}

#[cfg(test)]
mod tests {
    use super::super::synthetic::{Sampler, exact, run};
    use super::*;

    const SIZES: [usize; 4] = [2000, 1000, 500, 250];

    fn simulate(sampler: &mut Sampler, sizes: &[usize], law: fn(f64) -> f64) -> Vec<Point> {
        let point =
            |&v: &usize| sampler.point(method::SIMULATION, Some(v), 1.0, law(v as f64), 0.002);
        sizes.iter().map(point).collect()
    }

    fn fitted(points: &[Point]) -> (Fit, Point) {
        fit(&points.iter().collect::<Vec<_>>(), Observable::Error, 1e-6)
    }

    #[test]
    fn error_bars_and_p_values_hold_with_eight_replicas_and_a_curved_drift() {
        let mut sampler = Sampler::normal(1, 8);
        let (mut outside, mut poor) = (0, 0);
        for _ in 0..4000 {
            let law = |nodes: f64| 0.5 * (30.0 / nodes + 5000.0 / (nodes * nodes)).exp();
            let (fit, point) = fitted(&simulate(&mut sampler, &SIZES, law));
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
                fitted(&SIZES.map(|v| exact(method::SIMULATION, Some(v), 1.0, law(v))));
            let (missed, bias) = ((point.error / 0.5).ln().abs(), fit.bias.unwrap().abs());
            assert!(missed < bias && bias < 30.0 * missed, "{missed}, {bias}");
            assert!((fit.at(500.0, Observable::Error) / law(500) - 1.0).abs() < bias);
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
        let (fit, point) = fitted(&points);
        assert!((point.error - points[0].error.powi(2) / points[1].error).abs() < 1e-12);
        let relative = |point: &Point| point.std_error / point.error;
        let std_error = relative(&points[1]).hypot(2.0 * relative(&points[0]));
        assert!((relative(&point) / std_error - 1.0).abs() < 1e-9);
        assert_eq!(fit.p_value, None);
    }

    #[test]
    fn deterministic_values_extrapolate_to_themselves() {
        let (_, point) = fitted(&SIZES.map(|v| exact(method::SIMULATION, Some(v), 0.0, 1.0)));
        assert_eq!((point.error, point.std_error), (1.0, 0.0));
        assert_eq!(point.status, Status::Ok);
    }
}
