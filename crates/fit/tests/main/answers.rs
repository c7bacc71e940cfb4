//! Budgets, targets, suggestions and backtests.

use crate::support::{assert_close, normal, seeded, smooth_labels, streets};
use gpcurves_fit::{
    BacktestOptions, FitError, FitOptions, Labels, Outcome, Reach, Stage, backtest, fit, unwatched,
};
use std::ops::ControlFlow;

#[test]
fn budgets_and_targets_lie_on_one_falling_curve() {
    let graph = streets(12);
    let (labels, mut options) = (smooth_labels(&graph, 40), FitOptions::default());
    options.budgets = vec![77, 40];
    let found = fit(&graph, &labels, &options, &unwatched).unwrap();
    assert_eq!(found.leave_one_out.clusters, None);
    assert!(found.graph.helps && found.graph.rmse_without > found.leave_one_out.rmse);
    assert_eq!(
        Vec::from_iter(found.budgets.iter().map(|point| point.labels)),
        [77, 40]
    );
    for pair in found.forecast.windows(2) {
        assert!(pair[0].labels < pair[1].labels && pair[0].rmse > pair[1].rmse);
        assert!(pair[1].rmse_low < pair[1].rmse && pair[1].rmse < pair[1].rmse_high);
    }
    let last = found.forecast.last().unwrap();
    assert_eq!((last.labels, last.rmse), (144, found.floor.rmse));

    options.target_rmse = vec![found.budgets[0].rmse, 100.0, 0.99 * found.floor.rmse, 1e-6];
    let targets = fit(&graph, &labels, &options, &unwatched).unwrap().targets;
    let answers = Vec::from_iter(targets.iter().map(|target| (target.status, target.labels)));
    let never = (Reach::Unreachable, None);
    assert_eq!(
        answers,
        [
            (Reach::Reachable, Some(77)),
            (Reach::Reached, Some(40)),
            never,
            never
        ]
    );
    assert!(targets[2].labels_low.is_some() && targets[3].labels_low.is_none());
}

#[test]
fn noise_is_not_credited_to_the_graph() {
    let (graph, mut rng) = (streets(12), seeded(3));
    let labels = Labels::new((0..144).step_by(2).map(|node| (node, normal(&mut rng))));
    let found = fit(&graph, &labels, &FitOptions::default(), &unwatched).unwrap();
    assert!(!found.graph.helps);
    assert!(found.floor.rmse > 0.9 * found.forecast[0].rmse);
}

#[test]
fn what_is_given_is_fixed() {
    let (graph, mut options) = (streets(10), FitOptions::default());
    options.model.parameters.insert("p".into(), vec![7.0]);
    options.model.noise = Some(0.09);
    let found = fit(&graph, &smooth_labels(&graph, 50), &options, &unwatched).unwrap();
    assert_eq!((found.kernels_tried, found.rivals.len()), (2, 1));
    assert_eq!(
        found.model.kernel.shape().to_string(),
        "random walk, p = 7, a = 2"
    );
    assert_close(found.model.noise_sd, 0.3, 1e-12);
}

#[test]
fn suggestions_and_the_forecast_keep_to_the_candidates() {
    let graph = streets(10);
    let (mut labels, mut options) = (smooth_labels(&graph, 30), FitOptions::default());
    labels.candidates = Some((0..20).collect());
    options.suggest = 100;
    let found = fit(&graph, &labels, &options, &unwatched).unwrap();
    let open = Vec::from_iter((0..20).filter(|&node| found.nodes[node].label.is_none()));
    let mut suggested = found.suggestions.clone();
    suggested.sort_unstable();
    assert_eq!(suggested, open);
    assert_eq!(found.forecast.last().unwrap().labels, 30 + open.len());
}

#[test]
fn labels_in_one_corner_do_not_vouch_for_the_rest() {
    let graph = streets(14);
    let mut labels = smooth_labels(&graph, 196);
    labels.values.retain(|label| label.0 < 56);
    let found = fit(&graph, &labels, &FitOptions::default(), &unwatched).unwrap();
    let elsewhere = smooth_labels(&graph, 196)
        .values
        .into_iter()
        .filter(|label| label.0 >= 56);
    let squares: f64 = elsewhere
        .map(|(node, y)| (y - found.nodes[node].mean).powi(2))
        .sum();
    let range = found.forecast[0].rmse_low..found.forecast[0].rmse_high;
    assert!(
        range.contains(&(squares / 140.0).sqrt())
            && found.leave_one_out.rmse < found.forecast[0].rmse
    );
    assert!(
        found.leave_one_out.clusters.is_some()
            && found.leave_one_out.outcome == Outcome::Inconclusive
    );
}

#[test]
fn threads_change_nothing_and_a_watcher_can_stop_every_stage() {
    let graph = streets(9);
    let (labels, mut options) = (smooth_labels(&graph, 30), FitOptions::default());
    options.suggest = 2;
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| fit(&graph, &labels, &options, &unwatched))
            .unwrap()
    };
    assert_eq!(on(1), on(3));
    for stage in [
        Stage::Search,
        Stage::Predict,
        Stage::Forecast,
        Stage::Suggest,
    ] {
        let stopped = fit(
            &graph,
            &labels,
            &options,
            &|progress| match progress.stage == stage {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            },
        );
        assert!(matches!(stopped, Err(FitError::Interrupted)), "{stage}");
    }
}

#[test]
fn a_backtest_scores_its_own_trials() {
    let (graph, mut options) = (streets(12), BacktestOptions::default());
    (options.pilots, options.budget, options.repeats) = (vec![40, 20], Some(100), 5);
    options.model.kernel = Some("diffusion".into());
    let found = backtest(&graph, &smooth_labels(&graph, 144), &options, &unwatched).unwrap();
    let (score, trials) = (found.pilots[1], &found.trials[5..]);
    assert!(trials.iter().all(|trial| trial.pilot == 40) && score.pilot == 40);
    let real = trials
        .iter()
        .map(|trial| trial.refit_rmse.unwrap().powi(2))
        .sum::<f64>()
        / 5.0;
    assert_close(found.real.rmse.value.powi(2), real, 1e-12);
    let mut misses = Vec::from_iter(
        trials
            .iter()
            .map(|trial| (trial.rmse.powi(2) / real - 1.0).abs()),
    );
    misses.sort_by(f64::total_cmp);
    assert_close(score.median_miss, misses[2], 1e-12);
    // The error falls steeply here, and no fit can beat the noise of 0.2.
    assert!(real > 0.04 && score.median_miss < score.flat_miss);
    assert!(
        trials
            .iter()
            .all(|trial| trial.power_law_rmse <= trial.flat_rmse)
    );
    assert!(
        found.real.rmse.value
            < found
                .real
                .neighbours_rmse
                .value
                .min(found.real.linear_rmse.value)
    );
    assert_eq!(found.outcome, Outcome::Passes);
    assert_eq!(
        found.suggestions.map(|trial| (trial.pilot, trial.added)),
        Some((20, 20))
    );
}

#[test]
fn no_noise_the_laziest_walk_and_a_tiny_budget_are_accepted() {
    let (graph, mut options) = (streets(7), FitOptions::default());
    let labels = smooth_labels(&graph, 20);
    options.model.noise = Some(0.0);
    let found = fit(&graph, &labels, &options, &unwatched).unwrap();
    (labels.values.iter()).for_each(|&(node, y)| assert_close(found.nodes[node].mean, y, 1e-4));
    options = FitOptions::default();
    options.model.parameters.insert("a".into(), vec![1e6]);
    assert!(
        fit(&graph, &labels, &options, &unwatched)
            .unwrap()
            .floor
            .rmse
            > 0.0
    );
    let mut options = BacktestOptions::default();
    (options.budget, options.repeats) = (Some(10), 2);
    assert_eq!(
        backtest(&graph, &labels, &options, &unwatched)
            .unwrap()
            .pilots[0]
            .pilot,
        5
    );
}
