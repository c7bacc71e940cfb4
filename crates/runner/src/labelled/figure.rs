//! The figures of `fit` and `backtest`.

use crate::numbers::{count, percent, significant};
use gpcurves_fit::{Backtest, Fit, ForecastPoint, HeldOutLabel, PilotScore, Trial};
use gpcurves_plot::{Chart, DASHES, Dimension, Figure, Key, Mark, Series, Spacing, Style};

/// More labels than this are thinned evenly, since their markers would hide each other.
const MOST_MARKERS: usize = 1500;
/// Labels that share this many leading digits would crowd their ticks, or collapse to a dot.
const SHARED_DIGITS: f64 = 2.0;
const CALIBRATION_GROUPS: usize = 8;

fn guide() -> Style {
    Style::NEUTRAL.dashed(DASHES[3])
}

fn level(style: Style, ends: [f64; 2], y: f64) -> Series {
    Series::new(style, ends.map(|x| Mark::new(x, y)))
}

fn ranged(x: f64, y: f64, range: [f64; 2]) -> Mark {
    Mark {
        range,
        ..Mark::new(x, y)
    }
}

fn error_axis(quantity: &str) -> Dimension {
    Dimension::new(format!("RMSE of {quantity}"), Spacing::FromZero)
}

pub(super) fn fit(fit: &Fit, quantity: &str) -> Figure {
    let (forecast, asked, target) = (
        Style::nth(0, 2),
        Style::nth(1, 2),
        Style::nth(1, 2).dashed(DASHES[1]),
    );
    let mark = |point: &ForecastPoint| {
        ranged(
            point.labels as f64,
            point.rmse,
            [point.rmse_low, point.rmse_high],
        )
    };
    let classifies = fit.leave_one_out.error_rate.is_some();
    let (first, last) = (&fit.forecast[0], &fit.forecast[fit.forecast.len() - 1]);
    let ends = [first.labels as f64, last.labels as f64];
    let mut series = vec![
        Series::new(forecast.banded(), fit.forecast.iter().map(mark)),
        level(guide(), ends, fit.floor.rmse),
        Series::new(asked, std::iter::once(first).chain(&fit.budgets).map(mark)),
    ];
    // A target far above the curve would flatten it.
    let targets = fit
        .targets
        .iter()
        .filter(|own| own.rmse <= 2.0 * first.rmse_high);
    let mut keys = vec![
        Key("forecast, with 90% range".into(), forecast.banded()),
        Key(
            if fit.budgets.is_empty() {
                "in hand"
            } else {
                "in hand, and budgets"
            }
            .into(),
            asked,
        ),
        Key("floor".into(), guide()),
    ];
    keys.extend(
        targets
            .clone()
            .take(1)
            .map(|_| Key("target".into(), target)),
    );
    series.extend(targets.map(|own| level(target, ends, own.rmse)));
    let chart = Chart {
        title: "Forecast".into(),
        subtitles: vec![format!(
            "From {}; the floor is {}",
            count(fit.labels, "label"),
            significant(fit.floor.rmse, 3)
        )],
        x: Dimension::new("labels in all", Spacing::Logarithmic),
        y: error_axis(quantity),
        series,
        ..Chart::default()
    };
    Figure {
        legend: vec![keys],
        charts: vec![
            chart,
            if classifies {
                calibration(fit)
            } else {
                left_out(fit, quantity)
            },
        ],
        columns: 2,
        notes: vec![format!(
            "The error is that of predicting a new label at an unlabelled candidate, with further \
             labels at random. Leading kernel: {}. {}",
            fit.model.kernel,
            match classifies {
                true =>
                    "The RMSE is the root of the Brier score, and the bars are two standard errors.",
                false => "Labels that lie outside their 95% intervals are drawn as squares.",
            }
        )],
        ..Figure::default()
    }
}

/// A round number to subtract from labels that differ only in their later digits, and the words for
/// that in an axis's title.
fn origin(labels: &[HeldOutLabel]) -> (f64, String) {
    let values = || labels.iter().map(|label| label.label);
    let low = values().fold(f64::INFINITY, f64::min);
    let span = values().fold(low, f64::max) - low;
    let shared = (low.abs() / span).log10();
    if !(SHARED_DIGITS..f64::INFINITY).contains(&shared) {
        return (0.0, String::new());
    }
    let round = format!("{:.*e}", shared as usize + 1, low.abs());
    let size: f64 = round.parse().unwrap_or(0.0);
    let plain = size.to_string();
    let text = if plain.len() <= round.len() + 4 {
        plain
    } else {
        round
    };
    let sign = if low < 0.0 { '+' } else { '−' };
    (size.copysign(low), format!(" {sign} {text}"))
}

fn left_out(fit: &Fit, quantity: &str) -> Chart {
    let shown = fit
        .held_out
        .iter()
        .step_by(fit.held_out.len().div_ceil(MOST_MARKERS));
    let (inside, outside): (Vec<&HeldOutLabel>, Vec<_>) =
        shown.partition(|label| label.is_covered());
    let (origin, less) = origin(&fit.held_out);
    let markers = |labels: Vec<&HeldOutLabel>, colour| {
        let marks = labels
            .into_iter()
            .map(|label| Mark::new(label.mean - origin, label.label - origin));
        Series::new(Style::nth(colour, 2).sized(1.6), marks)
    };
    let means = fit.held_out.iter().map(|label| label.mean - origin);
    let ends = [
        means.clone().fold(f64::INFINITY, f64::min),
        means.fold(f64::NEG_INFINITY, f64::max),
    ];
    Chart {
        title: "Leave-one-out check".into(),
        subtitles: vec![format!(
            "The 95% intervals hold {} of the labels",
            percent(fit.leave_one_out.coverage)
        )],
        x: Dimension::new(
            format!("predicted from the other nodes{less}"),
            Spacing::Linear,
        ),
        y: Dimension::new(format!("{quantity}{less}"), Spacing::Linear),
        series: vec![
            Series::new(
                Style::NEUTRAL.dashed(&[]),
                ends.map(|end| Mark::new(end, end)),
            ),
            markers(inside, 0),
            markers(outside, 1),
        ],
        ..Chart::default()
    }
}

/// How often what was given some probability came true, in equal groups by that probability.
fn calibration(fit: &Fit) -> Chart {
    let mut sorted = fit.held_out.clone();
    sorted.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let mark = |group: &[HeldOutLabel]| {
        let count = group.len() as f64;
        let mean = |value: fn(&HeldOutLabel) -> f64| group.iter().map(value).sum::<f64>() / count;
        let (seen, margin) = (
            mean(|own| own.label),
            2.0 * (mean(|own| own.sd * own.sd) / count).sqrt(),
        );
        ranged(
            mean(|own| own.mean),
            seen,
            [(seen - margin).max(0.0), (seen + margin).min(1.0)],
        )
    };
    let subject = if fit.classes.is_empty() {
        "a label of 1"
    } else {
        "the likeliest class"
    };
    Chart {
        title: "Leave-one-out check".into(),
        subtitles: vec![format!(
            "The likeliest class is wrong at {} of the labels",
            percent(fit.leave_one_out.error_rate.unwrap_or(0.0))
        )],
        x: Dimension::new(format!("probability of {subject}"), Spacing::Linear),
        y: Dimension::new("share that came true", Spacing::Linear),
        series: vec![
            Series::new(
                Style::NEUTRAL.dashed(&[]),
                [0.0, 1.0].map(|end| Mark::new(end, end)),
            ),
            Series::new(
                Style::nth(0, 2),
                sorted
                    .chunks(sorted.len().div_ceil(CALIBRATION_GROUPS))
                    .map(mark),
            ),
        ],
        ..Chart::default()
    }
}

pub(super) fn backtest(backtest: &Backtest, quantity: &str) -> Figure {
    let (real, style) = (backtest.real.rmse.value, Style::nth(0, 2));
    let chart = |(score, trials): (&PilotScore, &[Trial])| {
        let mark = |trial: &Trial| {
            ranged(
                trial.repeat as f64,
                trial.rmse,
                [trial.rmse_low, trial.rmse_high],
            )
        };
        Chart {
            title: format!("From {}", count(score.pilot, "label")),
            subtitles: vec![format!(
                "Median miss {}; the range covers {}",
                percent(score.median_miss),
                percent(score.coverage.value)
            )],
            x: Dimension::new("repeat", Spacing::Linear),
            y: error_axis(quantity),
            series: vec![
                level(guide(), [0.0, trials.len() as f64 + 1.0], real),
                Series::new(style, trials.iter().map(mark)),
            ],
            ..Chart::default()
        }
    };
    Figure {
        legend: vec![vec![
            Key("forecast, with 90% range".into(), style),
            Key("real error".into(), guide()),
        ]],
        charts: backtest
            .pilots
            .iter()
            .zip(backtest.trials.chunks(backtest.repeats))
            .map(chart)
            .collect(),
        columns: 2,
        notes: vec![format!(
            "Forecasts of the error at {} labels. The real error is that of {} refits on the labels \
             that they did not see. The miss is in the mean squared error.",
            backtest.budget, backtest.real.refits
        )],
        ..Figure::default()
    }
}
