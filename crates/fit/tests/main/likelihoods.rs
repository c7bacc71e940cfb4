//! Counts, classes, positive labels and known errors, drawn from their own likelihoods.

use crate::support::{Process, assert_close, normal, seeded, smooth_labels, streets};
use gpcurves_fit::{
    BacktestOptions, Covariate, Fit, FitOptions, Labels, Likelihood, Outcome, WarningKind,
    backtest, fit, unwatched,
};
use gpcurves_model::{Kernel, Laplacian, Normalisation};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Poisson};

const SIDE: u32 = 12;
const NODES: usize = 144;
const SEEN: usize = 80;

/// The range, the noise and the likelihood are left to learn.
fn options() -> FitOptions {
    let mut options = FitOptions::default();
    options
        .model
        .parameters
        .insert("smoothness".into(), vec![2.0]);
    (options.model.laplacian, options.model.normalisation) =
        (Some(Laplacian::Normalised), Some(Normalisation::Local));
    options
}

fn process() -> Process {
    Process::new(
        &streets(SIDE),
        &Kernel::matern(2.0, 6.0)
            .unwrap()
            .with_normalisation(Normalisation::Local),
    )
}

fn column(value: fn(usize) -> f64) -> Option<Covariate> {
    Some(Covariate::new("size", (0..NODES).map(value).collect()))
}

fn logistic(f: f64) -> f64 {
    1.0 / (1.0 + (-f).exp())
}

fn size(node: usize) -> f64 {
    (1 + node % 7) as f64
}

/// From a node and the latent value there, to the expected label and a label.
type Law = fn(usize, f64, &mut ChaCha8Rng) -> (f64, f64);

fn count(mean: f64, rng: &mut ChaCha8Rng) -> (f64, f64) {
    (mean, rng.sample(Poisson::new(mean).unwrap()))
}

fn successes(trials: f64, chance: f64, rng: &mut ChaCha8Rng) -> (f64, f64) {
    (
        trials * chance,
        rng.sample(Binomial::new(trials as u64, chance).unwrap()) as f64,
    )
}

#[test]
fn each_likelihood_is_found_and_calibrated() {
    const FUNCTIONS: usize = 10;
    let plain = Labels::default;
    let (mut exposed, mut tried, mut estimated) = (plain(), plain(), plain());
    (exposed.exposure, tried.trials, estimated.std_error) =
        (column(size), column(size), column(|node| 0.1 * size(node)));
    let cases: [(Likelihood, Labels, Law); 7] = [
        (Likelihood::Gaussian, plain(), |_, f, rng| {
            (5.0 + f, 5.0 + f + 0.4 * normal(rng))
        }),
        (Likelihood::Gaussian, estimated, |node, f, rng| {
            (f, f + 0.1 * size(node) * normal(rng))
        }),
        (Likelihood::LogNormal, plain(), |_, f, rng| {
            ((f + 0.08).exp(), (f + 0.4 * normal(rng)).exp())
        }),
        (Likelihood::Poisson, plain(), |_, f, rng| {
            count(2.0 * f.exp(), rng)
        }),
        (Likelihood::Poisson, exposed, |node, f, rng| {
            count(size(node) * f.exp(), rng)
        }),
        (Likelihood::Binomial, tried, |node, f, rng| {
            successes(size(node), logistic(1.5 * f), rng)
        }),
        (Likelihood::Binomial, plain(), |_, f, rng| {
            successes(1.0, logistic(3.0 * f), rng)
        }),
    ];
    let (graph, process, mut rng) = (streets(SIDE), process(), seeded(7));
    for (case, (likelihood, mut labels, law)) in cases.into_iter().enumerate() {
        let (mut found_it, mut failed, mut ranges, mut coverages) = (0, 0, 0, Vec::new());
        for _ in 0..FUNCTIONS {
            let function = process.draw(&mut rng);
            let mut all =
                Vec::from_iter((0..NODES).map(|node| (node, law(node, function[node], &mut rng))));
            all.shuffle(&mut rng);
            labels.values = all[..SEEN]
                .iter()
                .map(|&(node, own)| (node, own.1))
                .collect();
            let found = fit(&graph, &labels, &options(), &unwatched).unwrap();
            found_it += usize::from(found.likelihood == likelihood);
            failed += usize::from(found.leave_one_out.outcome == Outcome::Fails);
            let hidden = all[SEEN..]
                .iter()
                .map(|&(node, own)| (found.nodes[node], own));
            let mean = |score: &dyn Fn(_) -> f64| {
                hidden.clone().map(score).sum::<f64>() / (NODES - SEEN) as f64
            };
            coverages.push(mean(&|(node, (truth, _))| {
                f64::from((node.low..=node.high).contains(&truth))
            }));
            let real = mean(&|(node, (_, label))| (label - node.mean).powi(2)).sqrt();
            ranges += usize::from(
                (found.forecast[0].rmse_low..found.forecast[0].rmse_high).contains(&real),
            );
            if likelihood != Likelihood::Gaussian {
                let most = |node| {
                    if likelihood == Likelihood::Binomial {
                        labels.trials.as_ref().map_or(1.0, |_| size(node))
                    } else {
                        f64::MAX
                    }
                };
                for (node, own) in found.nodes.iter().enumerate() {
                    let values = [own.mean, own.low, own.high, own.label_low, own.label_high];
                    assert!(
                        values
                            .iter()
                            .all(|value| (0.0..=most(node)).contains(value)),
                        "{own:?}"
                    );
                }
            }
        }
        let coverage = coverages.iter().sum::<f64>() / FUNCTIONS as f64;
        let variance = coverages
            .iter()
            .map(|own| (own - coverage).powi(2))
            .sum::<f64>()
            / (FUNCTIONS * (FUNCTIONS - 1)) as f64;
        println!(
            "{case}: found {found_it}, failed {failed}, ranges {ranges}, coverage {coverage} ± {}",
            variance.sqrt()
        );
        // A right range of 90% holds 6 of 10 or fewer once in 80 runs.
        assert!(found_it >= 9 && failed <= 1 && ranges >= 7, "case {case}");
        assert_close(coverage, 0.95, 0.03_f64.max(3.0 * variance.sqrt()));
    }
}

/// Three classes: that of the highest of three functions.
fn regions() -> Labels {
    let (process, mut rng) = (process(), seeded(8));
    let functions = [(); 3].map(|()| process.draw(&mut rng));
    let class =
        |node: usize| (0..3).max_by(|&a, &b| functions[a][node].total_cmp(&functions[b][node]));
    let mut labels = Labels::new((0..NODES).map(|node| (node, class(node).unwrap() as f64)));
    labels.values.shuffle(&mut rng);
    labels.classes = ["ash", "elm", "oak"].map(String::from).into();
    labels
}

#[test]
fn classes_get_probabilities_and_an_error_rate() {
    let (graph, all) = (streets(SIDE), regions());
    let mut labels = all.clone();
    labels.values.truncate(SEEN);
    let found = fit(&graph, &labels, &options(), &unwatched).unwrap();
    assert_eq!(
        (found.likelihood, &found.classes),
        (Likelihood::Classes, &all.classes)
    );
    assert!(found.graph.helps);
    found
        .probabilities
        .iter()
        .for_each(|own| assert_close(own.iter().sum(), 1.0, 1e-12));
    let is_missed = |&&(node, class): &&(usize, f64)| {
        found.probabilities[node]
            .iter()
            .any(|&other| other > found.probabilities[node][class as usize])
    };
    let rate = all.values[SEEN..].iter().filter(is_missed).count() as f64 / (NODES - SEEN) as f64;
    let now = found.forecast[0];
    assert!(
        (now.error_rate_low.unwrap()..now.error_rate_high.unwrap()).contains(&rate),
        "{rate}, {now:?}"
    );

    let mut trial = BacktestOptions::default();
    (trial.model, trial.pilots, trial.repeats, trial.suggest) =
        (options().model, vec![40], 2, Some(0));
    let real = backtest(&graph, &all, &trial, &unwatched).unwrap().real;
    assert!(real.rmse.value < real.linear_rmse.value && real.error_rate.is_some());
}

fn fitted(labels: &Labels) -> Fit {
    fit(&streets(SIDE), labels, &options(), &unwatched).unwrap()
}

#[test]
fn a_precise_estimate_stays_where_it_is() {
    let mut labels = smooth_labels(&streets(SIDE), NODES);
    labels.std_error = column(|node| if node % 9 == 0 { 0.001 } else { 0.2 });
    for node in fitted(&labels).nodes.iter().step_by(9) {
        assert_close(node.mean, node.label.unwrap(), 0.001);
        assert_close(node.sd, 0.001, 1e-5);
    }
}

#[test]
fn thresholds_and_groups_agree_with_the_nodes() {
    let graph = streets(SIDE);
    let mut labels = smooth_labels(&graph, 50);
    labels.groups = (0..NODES)
        .map(|node| Some(if node == 7 { "alone" } else { "rest" }.into()))
        .collect();
    for transform in [|y| y, |y: f64| (2.0 * y).exp()] {
        let (mut labels, mut options) = (labels.clone(), options());
        labels
            .values
            .iter_mut()
            .for_each(|label| label.1 = transform(label.1));
        let plain = fitted(&labels);
        options.threshold = Some(plain.nodes[7].high);
        let found = fit(&graph, &labels, &options, &unwatched).unwrap();
        assert_close(found.nodes[7].exceeds.unwrap(), 0.025, 1e-9);
        let (alone, node, rest) = (&found.groups[0], found.nodes[7], &found.groups[1]);
        assert_close(alone.mean, node.mean, 1e-12);
        assert!(alone.low < node.mean && node.mean < alone.high);
        if found.likelihood == Likelihood::Gaussian {
            assert_close(alone.high, node.high, 1e-9);
        }
        let independent = found
            .nodes
            .iter()
            .map(|own| own.sd.powi(2))
            .sum::<f64>()
            .sqrt()
            / NODES as f64;
        assert!(rest.nodes == NODES - 1 && rest.sd > independent && rest.low < rest.mean);
    }
}

#[test]
fn wild_labels_do_not_hide_each_other() {
    let smooth = smooth_labels(&streets(SIDE), 80).values;
    let (mut by_place, mut rng) = (smooth.clone(), seeded(9));
    by_place.sort_by_key(|label| label.0);
    for (values, wild, rounds) in [
        (&smooth, 0.0, false),
        (&by_place, 0.0, true),
        (&by_place, 1.0, false),
    ] {
        let value = |y: f64| if rounds { (20.0 + y).round() } else { 20.0 + y };
        let mut labels = Labels::new(values.iter().map(|&(node, y)| (node, value(y))));
        labels.values[..8]
            .iter_mut()
            .for_each(|label| label.1 = wild * rng.random::<f64>());
        let warnings = fitted(&labels).warnings;
        assert!(
            warnings
                .iter()
                .any(|own| own.kind == WarningKind::Outliers && own.message.contains("3 more")),
            "{warnings:?}"
        );
    }
}

#[test]
fn labels_that_are_never_negative_give_nothing_negative() {
    let mut labels = smooth_labels(&streets(SIDE), 60);
    labels
        .values
        .iter_mut()
        .for_each(|label| label.1 = (3.0 * label.1).max(0.0));
    let found = fitted(&labels);
    assert!(
        found
            .nodes
            .iter()
            .all(|own| own.label_low >= 0.0 && own.low >= 0.0 && own.mean >= 0.0)
    );
    assert!(found.notes[0].contains("at 0 or above"));
}
