//! What `fit` and `backtest` say to people.

use crate::escape::one_line;
use crate::numbers::{count, measured, percent, significant};
use crate::report::Sheet;
use gpcurves_fit::{
    Backtest, Fit, ForecastPoint, Labels, Likelihood, Outcome, Reach, SuggestionTrial, Target,
};

/// Rivals less probable than this are left to `fit.json`.
const SHOWN_PROBABILITY: f64 = 0.01;
/// The suggestions that are named. `nodes.csv` has them all.
const SHOWN_SUGGESTIONS: usize = 10;

fn short(value: f64) -> String {
    significant(value, 3)
}

fn with_range(rmse: f64, low: f64, high: f64) -> String {
    format!("{} ({} to {})", short(rmse), short(low), short(high))
}

fn error(point: &ForecastPoint) -> String {
    with_range(point.rmse, point.rmse_low, point.rmse_high)
}

fn error_rate(point: &ForecastPoint) -> Option<String> {
    let [rate, low, high] = [
        point.error_rate?,
        point.error_rate_low?,
        point.error_rate_high?,
    ]
    .map(percent);
    Some(format!("{rate} ({low} to {high})"))
}

/// The answers, then the checks and the model, without the notes and warnings.
pub fn fit_summary(fit: &Fit, labels: &Labels) -> String {
    [
        headline(fit, labels),
        answers(fit, labels),
        checks(fit),
        models(fit),
    ]
    .join("\n")
}

fn headline(fit: &Fit, labels: &Labels) -> String {
    let now = &fit.forecast[0];
    let answer = match now.error_rate {
        Some(rate) => format!(
            "the likeliest class is wrong at about {} of the unlabelled ones",
            percent(rate)
        ),
        None => format!(
            "a prediction misses a new label by about {} (RMSE)",
            short(now.rmse)
        ),
    };
    let mut text = format!(
        "From {} on {}, {answer}.\n",
        count(fit.labels, "label"),
        count(fit.nodes.len(), "node")
    );
    if let Some(threshold) = fit.threshold {
        let chances = || fit.nodes.iter().filter_map(|node| node.exceeds);
        text += &format!(
            "About {:.0} nodes have {} above {}, and {} of them with a probability of 95% or more.\n",
            chances().sum::<f64>(),
            if labels.sizes().is_some() {
                "a rate"
            } else {
                "an expected label"
            },
            significant(threshold, 6),
            chances().filter(|&chance| chance >= 0.95).count()
        );
    }
    text
}

fn likelihood(fit: &Fit) -> String {
    let name = |likelihood: Likelihood| match likelihood {
        Likelihood::Gaussian => "Gaussian".into(),
        Likelihood::Poisson => "Poisson".into(),
        Likelihood::Classes => format!("one for {} classes", fit.classes.len()),
        other => other.to_string(),
    };
    let scores = fit
        .likelihoods
        .iter()
        .map(|own| format!("{} {:.3}", name(own.likelihood), own.log_loss));
    match fit.likelihoods.len() {
        0 | 1 => format!("The likelihood is {}.\n", name(fit.likelihood)),
        _ => format!(
            "The likelihood is {}: no other predicts labels left out clearly better (log loss: {}).\n",
            name(fit.likelihood),
            Vec::from_iter(scores).join(", ")
        ),
    }
}

fn models(fit: &Fit) -> String {
    let mut sheet = Sheet::new(["probability", "amplitude", "noise s.d.", "kernel"]);
    let rivals = fit
        .rivals
        .iter()
        .filter(|rival| rival.probability >= SHOWN_PROBABILITY);
    for model in std::iter::once(&fit.model).chain(rivals) {
        sheet.push([
            percent(model.probability),
            short(model.amplitude),
            short(model.noise_sd),
            match model.weighted {
                Some(true) => format!("{}, weighted", model.kernel),
                Some(false) => format!("{}, unweighted", model.kernel),
                None => model.kernel.to_string(),
            },
        ]);
    }
    let mut text = format!(
        "{}Of {} tried, these lead the average:\n{}",
        likelihood(fit),
        count(fit.kernels_tried, "kernel"),
        sheet.plain("  ")
    );
    if has_covariates(fit) {
        let term = match fit.likelihood {
            Likelihood::Gaussian => "term of the mean",
            Likelihood::LogNormal => "term of the logarithm",
            Likelihood::Poisson => "term of the log rate",
            _ => "term of the log odds",
        };
        let mut sheet = Sheet::new([term, "coefficient", "s.d."]);
        for term in &fit.coefficients {
            sheet.push([
                one_line(&term.name),
                significant(term.value, 4),
                significant(term.sd, 2),
            ]);
        }
        text += &format!("\n{}", sheet.plain("  "));
    }
    text
}

fn has_covariates(fit: &Fit) -> bool {
    // Each class has a constant, but two classes share one.
    fit.coefficients.len()
        > if fit.classes.len() > 2 {
            fit.classes.len()
        } else {
            1
        }
}

fn checks(fit: &Fit) -> String {
    let (graph, check) = (fit.graph, fit.leave_one_out);
    let weights = graph.weights_help.map(|chance| match chance >= 0.5 {
        true => format!(
            "It does better with its weights than without (probability {}).\n",
            percent(chance)
        ),
        false => format!(
            "It does better without its weights (probability {}).\n",
            percent(1.0 - chance)
        ),
    });
    format!(
        "{}: the leave-one-out RMSE is {} with it, and {} from the mean{} alone.\n{}\
         The 95% intervals hold {} of the labels left out, and the 50% intervals {}: the check {}.\n",
        if graph.helps {
            "The graph helps"
        } else {
            "These labels do not show that the graph helps"
        },
        short(check.rmse),
        short(graph.rmse_without),
        if has_covariates(fit) {
            " and the covariates"
        } else {
            ""
        },
        weights.unwrap_or_default(),
        percent(check.coverage),
        percent(check.coverage_50),
        match (check.outcome, check.clusters) {
            (Outcome::Passes, _) => "passes",
            (Outcome::Fails, _) => "fails",
            (_, Some(_)) => "is inconclusive, since the labels are clustered",
            (_, None) => "is inconclusive, since the labels are few",
        }
    )
}

fn answers(fit: &Fit, labels: &Labels) -> String {
    let rates = fit.forecast[0]
        .error_rate
        .map_or("", |_| "error rate (90% range)");
    let mut sheet = Sheet::new(["labels", "RMSE (90% range)", rates]);
    let row = |name: String, point: &ForecastPoint| {
        [name, error(point), error_rate(point).unwrap_or_default()]
    };
    sheet.push(row(format!("{}, in hand", fit.labels), &fit.forecast[0]));
    // Without a budget, the first points at about twice and five times the labels in hand.
    let beyond = |times: usize| {
        fit.forecast
            .iter()
            .find(|point| point.labels >= times * fit.labels)
    };
    let mut points = match fit.budgets.is_empty() {
        true => Vec::from_iter([2, 5].into_iter().filter_map(beyond)),
        false => Vec::from_iter(&fit.budgets),
    };
    points.dedup();
    for point in points {
        sheet.push(row(point.labels.to_string(), point));
    }
    let floor = fit.floor;
    sheet.push(match floor.noise_only {
        true => [
            "the floor: noise alone".into(),
            with_range(floor.rmse, floor.rmse_low, floor.rmse_high),
            String::new(),
        ],
        false => row(
            "the floor: all candidates".into(),
            &fit.forecast[fit.forecast.len() - 1],
        ),
    });
    let mut text = format!(
        "The error of predicting a new label, with further labels at random candidates:\n{}",
        sheet.plain("  ")
    );
    text.extend(fit.targets.iter().map(|own| target(own, fit)));
    if !fit.suggestions.is_empty() {
        let names = fit
            .suggestions
            .iter()
            .take(SHOWN_SUGGESTIONS)
            .map(|&node| one_line(&labels.name(node)));
        let more = match fit.suggestions.len().saturating_sub(SHOWN_SUGGESTIONS) {
            0 => String::new(),
            more => format!(", and {more} more"),
        };
        text += &format!(
            "\nLabel next: {}{more}.\n`backtest` tells whether such choices beat random ones on your data.\n",
            Vec::from_iter(names).join(", ")
        );
    }
    text
}

fn target(target: &Target, fit: &Fit) -> String {
    let last = fit.forecast[fit.forecast.len() - 1].labels;
    let most = match (target.labels_high, fit.floor.noise_only) {
        (Some(most), _) => format!("to {most}"),
        (None, true) => format!("to over {last}"),
        (None, false) => "to never".into(),
    };
    let answer = match (target.status, target.labels, target.labels_low) {
        (Reach::Reached, ..) if target.labels_high == target.labels => "is reached already".into(),
        (Reach::Reached, ..) => format!(
            "is probably reached already (90% range: {} labels {most})",
            fit.labels
        ),
        (_, Some(labels), Some(least)) => {
            format!("needs about {labels} labels in all (90% range: {least} {most})")
        }
        (Reach::Unreachable, _, Some(least)) => format!(
            "is probably unreachable with this model: it lies below its floor. At the low end of the range it needs {least} labels"
        ),
        (Reach::Unreachable, ..) => "is unreachable with this model: it lies below its floor. Other covariates may lower that".into(),
        _ => format!("needs over {last} labels, where the forecast ends, and may be unreachable"),
    };
    format!("An RMSE of {} {answer}.\n", significant(target.rmse, 6))
}

/// The real error, each pilot's score beside the rivals', and the trial of suggestions.
pub fn backtest_summary(backtest: &Backtest) -> String {
    let real = backtest.real;
    let mut sheet = Sheet::new([
        "pilot",
        "median miss",
        "90% range covers",
        "high/low",
        "power law misses",
        "flat error misses",
    ]);
    for score in &backtest.pilots {
        sheet.push([
            score.pilot.to_string(),
            percent(score.median_miss),
            format!(
                "{} ± {}",
                percent(score.coverage.value),
                percent(score.coverage.std_error)
            ),
            format!("{:.2}", score.width),
            percent(score.power_law_miss),
            percent(score.flat_miss),
        ]);
    }
    let mut errors = Sheet::new(["predicted by", "RMSE"]);
    let own = format!("this fit, {}", real.likelihood);
    for (name, rmse) in [
        (&own[..], real.rmse),
        ("the neighbours' mean", real.neighbours_rmse),
        ("a linear model", real.linear_rmse),
    ] {
        errors.push([name.into(), measured(rmse.value, rmse.std_error)]);
    }
    let rate = real.error_rate.map(|rate| {
        let covered = backtest
            .pilots
            .iter()
            .filter_map(|own| own.error_rate_coverage)
            .sum::<f64>();
        format!(
            "The error rate is {}, and its 90% ranges cover {}.\n",
            measured(rate.value, rate.std_error),
            percent(covered / backtest.pilots.len() as f64)
        )
    });
    let held = backtest
        .trials
        .iter()
        .filter(|own| (own.rmse_low..=own.rmse_high).contains(&real.rmse.value));
    format!(
        "{}: {} of their {} ranges of 90% hold the real error.\n\n\
         Fitted to {} of the {} labels, over {} random orders, the error on the rest is:\n{}\
         The fit leaves {} of the variance, and its 95% intervals hold {} of those labels.\n{}\n\
         Forecasts of that mean squared error, from pilots:\n{}{}",
        match backtest.outcome {
            Outcome::Passes => "The forecasts held",
            Outcome::Fails => "The forecasts did not hold",
            _ => "The forecasts are too few to judge",
        },
        held.count(),
        backtest.trials.len(),
        backtest.budget,
        backtest.labels,
        real.refits,
        errors.plain("  "),
        measured(real.relative_mse.value, real.relative_mse.std_error),
        percent(real.coverage.value),
        rate.unwrap_or_default(),
        sheet.plain("  "),
        backtest
            .suggestions
            .as_ref()
            .map(contest)
            .unwrap_or_default()
    )
}

fn contest(trial: &SuggestionTrial) -> String {
    format!(
        "\n{}. After {} labels and {} more,\nthe RMSE is {} against {}, a difference of {}.\n",
        match trial.better {
            Some(true) => "Suggested labels beat random ones on these data",
            Some(false) => "Suggested labels do worse than random ones on these data",
            None => "Suggested labels do not clearly differ from random ones on these data",
        },
        trial.pilot,
        trial.added,
        short(trial.suggested_rmse),
        short(trial.random_rmse),
        measured(trial.difference.value, trial.difference.std_error)
    )
}
