//! Labels as they really come.

use crate::support::{assert_close, smooth_labels, street_edges, streets};
use gpcurves_fit::{
    BacktestOptions, Covariate, Fit, FitOptions, Labels, Likelihood, Outcome, WarningKind,
    backtest, fit, unwatched,
};
use gpcurves_graphs::Graph;

fn fitted(graph: &Graph, values: impl IntoIterator<Item = (usize, f64)>) -> Fit {
    let mut options = FitOptions::default();
    options.model.likelihood = Some(Likelihood::Gaussian);
    fit(graph, &Labels::new(values), &options, &unwatched).unwrap()
}

/// Those of the warnings, but for that of few labels, which small tests often draw.
fn kinds(fit: &Fit) -> Vec<WarningKind> {
    let kinds = fit.warnings.iter().map(|warning| warning.kind);
    kinds
        .filter(|&kind| kind != WarningKind::FewLabels)
        .collect()
}

#[test]
fn scale_offset_order_and_copies_change_nothing() {
    let graph = streets(9);
    let values = smooth_labels(&graph, 40).values;
    let plain = fitted(&graph, values.clone());
    assert_eq!(kinds(&plain), []);
    for (scale, offset) in [(1e300, 0.0), (-1e-300, 0.0), (1.0, 1e9)] {
        let found = fitted(
            &graph,
            values
                .iter()
                .rev()
                .map(|&(node, y)| (node, scale * y + offset)),
        );
        for (own, plain) in found.nodes.iter().zip(&plain.nodes) {
            assert_close((own.mean - offset) / scale, plain.mean, 1e-5);
            assert_close(own.label_sd / scale.abs(), plain.label_sd, 1e-5);
        }
        assert_close(found.floor.rmse / scale.abs(), plain.floor.rmse, 1e-5);
    }
    let doubled = fitted(&graph, values.repeat(2));
    assert_eq!(
        (kinds(&doubled), doubled.nodes),
        (vec![WarningKind::Copies], plain.nodes)
    );
}

#[test]
fn nodes_out_of_reach_get_the_mean() {
    let graph = Graph::from_edges(84, &[street_edges(9), vec![(81, 82)]].concat()).unwrap();
    let found = fitted(&graph, smooth_labels(&streets(9), 40).values);
    assert_eq!(kinds(&found), [WarningKind::UnlabelledComponents]);
    for node in &found.nodes[81..] {
        assert_close(node.mean, found.coefficients[0].value, 1e-9);
        assert!(node.label_sd.is_finite() && node.label_sd > found.leave_one_out.rmse);
    }
}

/// A ramp favours the longest ranges, at which a component's own level has a huge variance.
fn ramp() -> impl Iterator<Item = (usize, f64)> + Clone {
    (0..81).step_by(2).map(|node| (node, (node % 9) as f64))
}

#[test]
fn an_island_adds_no_more_than_its_share_to_the_forecast() {
    let graph = Graph::from_edges(83, &[street_edges(9), vec![(81, 82)]].concat()).unwrap();
    let (plain, found) = (fitted(&streets(9), ramp()), fitted(&graph, ramp()));
    // The labels' variance is under 7, and two of the 42 candidates may have twice that.
    assert!(found.nodes[82].sd.powi(2) < 14.0);
    let most = plain.forecast[0].rmse.powi(2) + 14.0 * 2.0 / 42.0;
    assert!(found.forecast[0].rmse.powi(2) < 1.5 * most);
    assert!(found.forecast[0].rmse_high.powi(2) < 7.0);
}

#[test]
fn the_whole_family_has_the_evidence_of_its_best_part() {
    let graph = streets(9);
    let wave = |(node, x): (usize, f64)| (node, (0.5 * x).sin() + (node as f64 / 27.0).cos());
    for labels in [Labels::new(ramp()), Labels::new(ramp().map(wave))] {
        let evidence = |kernel: Option<&str>| {
            let mut options = FitOptions::default();
            options.model.kernel = kernel.map(String::from);
            options.model.likelihood = Some(Likelihood::Gaussian);
            let found = fit(&graph, &labels, &options, &unwatched).unwrap();
            found.graph.ln_bayes_factor
        };
        // Diffusion has 4 of the 12 series. The two searches' grids differ a little.
        assert!(evidence(None) > evidence(Some("diffusion")) + (4.0_f64 / 12.0).ln() - 0.5);
    }
}

#[test]
fn one_real_repeat_among_copies_does_not_prove_that_there_is_no_noise() {
    let graph = streets(9);
    let values = smooth_labels(&graph, 40).values;
    let real = (values[0].0, values[0].1 + 0.1);
    let found = fitted(&graph, values.repeat(3).into_iter().chain([real]));
    assert_eq!(
        (found.labels, kinds(&found)),
        (41, vec![WarningKind::Copies])
    );
}

#[test]
fn kernels_beyond_the_arithmetic_draw_a_note() {
    let heavy = Vec::from_iter(street_edges(9).into_iter().map(|(a, b)| (a, b, 1e14)));
    let found = fitted(&Graph::from_weighted_edges(81, &heavy).unwrap(), ramp());
    assert!(found.notes[0].contains("weights"), "{:?}", found.notes);
}

#[test]
fn a_backtest_survives_pilots_that_miss_a_rare_covariate() {
    let (graph, mut options) = (streets(9), BacktestOptions::default());
    let mut labels = smooth_labels(&graph, 81);
    let urban = (0..81).map(|node| f64::from(node % 16 == 0)).collect();
    labels.covariates = vec![Covariate::new("urban", urban)];
    (options.pilots, options.suggest) = (vec![15], Some(0));
    options.model.parameters.insert("p".into(), vec![4.0]);
    let found = backtest(&graph, &labels, &options, &unwatched).unwrap();
    assert_eq!(found.trials.len(), options.repeats);
}

#[test]
fn the_fewest_labels_all_labels_and_noiseless_labels_work() {
    let graph = streets(7);
    let few = fitted(
        &graph,
        [(0, 1.0), (9, 1.0), (20, 1.0), (31, 1.0), (48, 2.0)],
    );
    assert_eq!(few.warnings[0].kind, WarningKind::FewLabels);
    assert_eq!(
        (few.leave_one_out.outcome, few.leave_one_out.passed),
        (Outcome::Inconclusive, false)
    );
    assert!(few.floor.rmse_low > 0.0 && few.floor.rmse_high.is_finite());
    let all = fitted(&graph, smooth_labels(&graph, 49).values);
    assert_eq!(all.forecast.len(), 1);
    // The floor is the median of a distribution that has this mean, and is all but symmetric.
    assert_close(all.floor.rmse / all.leave_one_out.rmse, 1.0, 0.01);
    let path = Graph::from_edges(100, &Vec::from_iter((0..99).map(|i| (i, i + 1)))).unwrap();
    let wave = |node: usize| (node as f64 * std::f64::consts::PI / 33.0).cos();
    assert_close(
        fitted(&path, (0..100).step_by(3).map(|node| (node, wave(node)))).nodes[50].mean,
        wave(50),
        1e-2,
    );
}

#[test]
fn skew_outliers_and_wrong_intervals_draw_warnings() {
    let graph = streets(14);
    let mut values = smooth_labels(&graph, 150).values;
    let skewed = fitted(
        &graph,
        values.iter().map(|&(node, y)| (node, (2.5 * y).exp())),
    );
    assert!(kinds(&skewed).contains(&WarningKind::Skew));
    assert!(kinds(&skewed).contains(&WarningKind::WrongModel) && !skewed.leave_one_out.passed);
    values[7].1 = -999.0;
    let slipped = fitted(&graph, values.clone());
    let warning = slipped
        .warnings
        .iter()
        .find(|own| own.kind == WarningKind::Outliers)
        .unwrap();
    assert!(
        warning
            .message
            .contains(&format!("nodes: {}.", values[7].0)),
        "{warning:?}"
    );
}

#[test]
fn a_node_without_a_covariate_has_no_prediction() {
    let graph = streets(7);
    let mut labels = smooth_labels(&graph, 49);
    labels.values.retain(|label| label.0 % 2 == 0);
    let known = (0..49).map(|node| {
        if node == 5 {
            f64::NAN
        } else {
            f64::from(node).sin()
        }
    });
    labels.covariates = vec![Covariate::new("x", known.collect())];
    let found = fit(&graph, &labels, &FitOptions::default(), &unwatched).unwrap();
    assert!((0..49).all(|node| found.nodes[node].label_high.is_nan() == (node == 5)));
    assert!(found.unlabelled_candidates == 23 && found.floor.rmse.is_finite());
}

#[test]
fn too_little_memory_is_refused() {
    let (graph, context) = (
        streets(7),
        gpcurves_model::context::Context::default().with_memory(1e3),
    );
    let labels = smooth_labels(&graph, 20);
    let error = context
        .run(|| fit(&graph, &labels, &FitOptions::default(), &unwatched))
        .unwrap()
        .unwrap_err();
    assert!(error.to_string().contains("memory"), "{error}");
}

#[test]
fn each_refusal_names_its_cause() {
    let graph = streets(7);
    fn column(name: &str, value: impl Fn(f64) -> f64) -> Covariate {
        Covariate::new(name, (0..49).map(|node| value(f64::from(node))).collect())
    }
    type Change = fn(&mut Labels, &mut FitOptions);
    let cases: [(&str, Change); 22] = [
        ("no node 49", |labels, _| labels.values[0].0 = 49),
        ("no node 60", |labels, _| labels.candidates = Some(vec![60])),
        ("node 0 is not a finite", |labels, _| {
            labels.values[0].1 = f64::NAN
        }),
        ("at least 5 labelled nodes, and there are 4", |labels, _| {
            labels.values.truncate(4)
        }),
        ("every one is 0.1", |labels, _| {
            labels.values.iter_mut().for_each(|label| label.1 = 0.1)
        }),
        ("a is missing at 2 of the nodes, such as 47", |labels, _| {
            labels.candidates = Some((40..49).collect());
            labels.covariates = vec![column("a", |x| (46.0 - x).sqrt())]
        }),
        ("a is collinear with a constant", |labels, _| {
            labels.covariates = vec![column("a", |x| f64::from(x > 30.0))]
        }),
        ("b is collinear with a on", |labels, _| {
            labels.covariates = vec![column("a", |x| x), column("b", |x| 1.8 * x + 32.0)]
        }),
        ("rests on the label of node 3", |labels, _| {
            labels.covariates = vec![column("a", |x| f64::from(x == 3.0))]
        }),
        ("give the labels exactly", |labels, _| {
            labels.covariates = vec![column("a", f64::sin)]
        }),
        ("from the 20 in hand to the 49", |_, options| {
            options.budgets = vec![19]
        }),
        ("but one is 50", |_, options| options.budgets = vec![50]),
        ("positive number", |_, options| {
            options.target_rmse = vec![f64::NAN]
        }),
        ("the noise is a variance", |_, options| {
            options.model.noise = Some(-1.0)
        }),
        ("no kernel goes with heat", |_, options| {
            options.model.kernel = Some("heat".into())
        }),
        ("lengthscale = 0.0", |_, options| {
            options.model.parameters = [("lengthscale".into(), vec![0.0])].into()
        }),
        ("above 0, but node 0 has 0", |_, options| {
            options.model.likelihood = Some(Likelihood::LogNormal)
        }),
        ("whole numbers from 0 up, but node 1 has", |labels, _| {
            labels.exposure = Some(column("e", |_| 2.0))
        }),
        ("the column e has 0 at node 0", |labels, _| {
            labels.exposure = Some(column("e", |x| x))
        }),
        ("the column e has none at node 11", |labels, _| {
            labels.std_error = Some(column("e", |x| (10.0 - x).sqrt()))
        }),
        (
            "--noise cannot be used with --std-error",
            |labels, options| {
                (labels.std_error, options.model.noise) = (Some(column("e", |x| x)), Some(1.0))
            },
        ),
        ("classes have no order", |_, options| {
            (options.model.likelihood, options.threshold) = (Some(Likelihood::Classes), Some(1.0))
        }),
    ];
    for (cause, change) in cases {
        let mut labels = Labels::new((0..20).map(|node| (node, (node as f64).sin())));
        let mut options = FitOptions::default();
        change(&mut labels, &mut options);
        let error = fit(&graph, &labels, &options, &unwatched).unwrap_err();
        assert!(
            error.is_bad_input() && error.to_string().contains(cause),
            "{cause}: {error}"
        );
    }

    type Sizes = fn(&mut BacktestOptions);
    let cases: [(&str, Sizes); 4] = [
        ("repeats", |options| options.repeats = 1),
        ("leaves none", |options| options.budget = Some(49)),
        ("fewer than the budget, which is 39", |options| {
            options.pilots = vec![40]
        }),
        ("at most 14 suggestions", |options| {
            options.suggest = Some(15)
        }),
    ];
    for (cause, change) in cases {
        let mut options = BacktestOptions::default();
        change(&mut options);
        let error = backtest(&graph, &smooth_labels(&graph, 49), &options, &unwatched).unwrap_err();
        assert!(error.to_string().contains(cause), "{cause}: {error}");
    }
}
