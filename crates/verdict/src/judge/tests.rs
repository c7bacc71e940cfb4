use crate::method::*;
use crate::results::{Outcome::*, PanelResults, Point, Status, TheoryPoint, Verdict};
use crate::synthetic::{Sampler, exact, from_deviates, grid, panel, run, truth};
use crate::{analyse, extrapolation};

/// A simulation of the true curve at ten ν, with 64 replicas.
fn simulation(nodes: usize, precision: f64) -> Vec<Point> {
    let mut sampler = Sampler::normal(nodes as u64, 64);
    let point = |nu| sampler.point(SIMULATION, Some(nodes), nu, truth(nu), precision);
    grid(10).map(point).collect()
}

/// The true curve times `factor`.
fn theory(method: &str, factor: f64) -> Vec<Point> {
    grid(10)
        .map(|nu| exact(method, None, nu, factor * truth(nu)))
        .collect()
}

fn with_kappa(mut points: Vec<Point>, ln_kappa: f64) -> Vec<Point> {
    for point in &mut points {
        point.diagnostics.insert(Point::LN_KAPPA.into(), ln_kappa);
    }
    points
}

fn first(main: &PanelResults) -> Verdict {
    main.verdicts[0].clone()
}

fn judge(curves: &[Vec<Point>]) -> Verdict {
    first(&run(curves.concat()))
}

/// Figure 1's sizes, with a drift of 3% at the largest that is curved and peaks at ν = 1.
fn drifting(sampler: &mut Sampler, points: usize, precision: f64) -> Vec<Point> {
    let sizes = [64, 126, 250].map(|nodes| (SMALLER_SIMULATION, nodes));
    let mut all = Vec::new();
    for (method, nodes) in sizes.into_iter().chain([(SIMULATION, 500)]) {
        all.extend(grid(points).map(|nu| {
            let drift = 30.0 * nu / (1.0 + nu * nu) / nodes as f64;
            sampler.point(
                method,
                Some(nodes),
                nu,
                truth(nu) / (1.0 + drift),
                precision,
            )
        }));
    }
    all
}

fn planted(points: usize, error: impl Fn(f64) -> f64) -> Vec<Point> {
    let point = |nu| exact(CAVITY, None, nu, truth(nu) * (1.0 + error(nu)));
    grid(points).map(point).collect()
}

#[test]
fn stretches_show_what_no_point_does_and_say_where() {
    let sizes = drifting(&mut Sampler::normal(1, 32), 31, 0.0015);
    let verdict = |error: &dyn Fn(f64) -> f64| judge(&[planted(31, error), sizes.clone()]);
    let right = verdict(&|_| 0.0);
    assert_eq!((right.outcome, right.margin), (Agrees, 0.0));
    assert_eq!(
        (right.against.as_str(), right.points),
        (EXTRAPOLATED, Some(31))
    );
    let (curve, point) = (
        right.visible_on_curve.unwrap(),
        right.visible_at_point.unwrap(),
    );
    assert!(curve < 0.004 && point > 0.012, "{}", right.reason);
    assert!(right.reason.contains("over the whole curve or"));

    for size in [0.005, -0.005] {
        let found = verdict(&|_| size).departure.unwrap();
        assert!(found.to_nu / found.from_nu > 30.0, "{found:?}");
        assert!((found.difference - size).abs() < 4.0 * found.std_error);
    }
    let bump = verdict(&|nu| if (0.3..=3.0).contains(&nu) { 0.01 } else { 0.0 });
    let found = bump.departure.unwrap();
    assert!(found.from_nu > 0.2 && found.to_nu < 4.0, "{}", bump.reason);
    let spike = verdict(&|nu| if (nu - 1.0).abs() < 0.01 { -0.03 } else { 0.0 });
    assert!(spike.reason.ends_with("at ν = 1"), "{}", spike.reason);
    assert_eq!(
        verdict(&|nu| 0.01 * (nu / 0.316).log10()).outcome,
        Disagrees
    );
}

/// The runs, of `trials`, in which a right theory disagrees when `rate` is allowed.
fn false_alarms(mut sampler: Sampler, rate: f64, trials: usize) -> usize {
    let mut alarm = || {
        let points = [planted(12, |_| 0.0), drifting(&mut sampler, 12, 0.002)];
        let mut panels = [panel("main", points.concat())];
        extrapolation::extrapolate(&mut panels);
        super::judge(&mut panels, rate);
        panels[0].verdicts[0].outcome == Disagrees
    };
    (0..trials).filter(|_| alarm()).count()
}

#[test]
fn the_false_alarm_rate_holds_with_few_replicas_and_a_curved_drift() {
    // The rate is a bound, which overlapping stretches leave slack. Some alarms must still occur.
    let normal = false_alarms(Sampler::normal(2, 8), 0.2, 500);
    let skewed = false_alarms(Sampler::skewed(3, 16), 0.2, 500);
    assert!(
        (1..=100).contains(&normal) && skewed <= 100,
        "{normal}, {skewed}"
    );
    // At the real rate two alarms are allowed on average, and five would be one chance in 20.
    assert!(false_alarms(Sampler::normal(4, 8), 1e-3, 2000) <= 4);
}

#[test]
fn one_size_alone_falls_back_on_a_margin_of_25_over_v() {
    let near = judge(&[theory(CAVITY, 1.04), simulation(500, 0.001)]);
    assert_eq!((near.outcome, near.margin), (Agrees, 0.05));
    assert!((0.04..0.05).contains(&near.bound.unwrap()));
    assert!(near.reason.starts_with("within 4."), "{}", near.reason);
    assert!(near.reason.contains("not measured"));
    for factor in [0.94, 1.06] {
        let far = judge(&[theory(CAVITY, factor), simulation(500, 0.001)]);
        assert_eq!(far.outcome, Disagrees);
    }
    let two = [250, 500].map(|nodes| simulation(nodes, 0.001)).concat();
    let two = judge(&[theory(CAVITY, 1.0), two]);
    assert!(two.margin == 0.0 && two.reason.contains("no test of the fit"));
}

#[test]
fn a_poor_fit_is_inconclusive_but_excuses_no_other_point() {
    let mut sizes = drifting(&mut Sampler::normal(5, 64), 10, 0.001);
    sizes[13].error *= 1.2;
    let right = judge(&[theory(CAVITY, 1.0), sizes.clone()]);
    assert_eq!(right.outcome, Inconclusive);
    assert!(
        right.reason.contains("simulation.nodes = ["),
        "{}",
        right.reason
    );
    let mut wrong = theory(CAVITY, 1.0);
    wrong[7].error *= 1.1;
    assert_eq!(judge(&[wrong, sizes]).outcome, Disagrees);
}

#[test]
fn errors_that_points_share_do_not_average_out() {
    // Every point is 2.5 standard errors high, which is no surprise if they share one sample.
    let deviates: Vec<f64> = (0..64).map(|index| [1.3125, -0.6875][index % 2]).collect();
    let outcome = |method| {
        let point = |nu| from_deviates(method, None, nu, truth(nu), 0.005, &deviates);
        judge(&[grid(10).map(point).collect(), simulation(1 << 30, 1e-4)]).outcome
    };
    assert_eq!(
        [EIGENVALUE, "mine", CAVITY].map(outcome),
        [Agrees, Agrees, Disagrees]
    );
}

#[test]
fn a_ratio_has_its_own_error_bar_in_verdicts_and_tables_alike() {
    let simulated = Point {
        replicas: 64,
        ..Point::given(SIMULATION, 0.1, 1.0, 0.0615, 1e-4)
    };
    let simulated = Point {
        nodes: Some(1 << 30),
        ..simulated
    };
    let main = run(vec![exact(CAVITY, None, 1.0, 0.0006), simulated]);
    assert!(
        first(&main)
            .reason
            .starts_with("differs by −99% ± 0.0016% at")
    );
    let in_tables = crate::pairings(&main)[0].differences[0].std_error;
    assert_eq!(first(&main).departure.unwrap().std_error, in_tables);
}

/// The verdict on a `theory` of values in nats, whose truth is `truth`.
fn in_nats(
    observable: &str,
    nus: &[f64],
    truth: fn(f64) -> f64,
    theory: fn(f64) -> f64,
) -> Verdict {
    let mut sampler = Sampler::normal(8, 64);
    let mut points = Vec::new();
    for &nu in nus {
        points.push(exact(CAVITY, None, nu, theory(nu)));
        points.push(sampler.point(SIMULATION, Some(1 << 30), nu, truth(nu), 1e-4));
    }
    let mut main = [panel("main", points)];
    main[0].model["observable"] = observable.into();
    analyse(&mut main);
    first(&main[0])
}

#[test]
fn losses_differ_in_nats_and_are_judged_by_their_size() {
    let loss = in_nats("log-loss", &[1.0], |_| 26.612, |_| 26.661);
    assert!(
        loss.reason.starts_with("differs by +0.0"),
        "{}",
        loss.reason
    );
    assert!(loss.reason.contains(" nats at ν = 1") && !loss.reason.contains('%'));
    assert!((loss.departure.unwrap().difference - 0.049).abs() < 0.01);
    let few = [0.0, 1e-4, 6e-4];
    let evidence = |theory| in_nats("evidence", &few, |nu| 1.47 * nu, theory).outcome;
    assert_eq!(
        [evidence(|_| 0.0), evidence(|nu| 1.47 * nu)],
        [Disagrees, Agrees]
    );
}

#[test]
fn the_cavity_condemns_only_where_it_is_exact() {
    let outcome = |on_given_graph, is_forest| {
        let mut main = [panel(
            "main",
            [theory(CAVITY, 1.0), theory("mine", 1.0 / 1.29)].concat(),
        )];
        (main[0].on_given_graph, main[0].is_forest) = (on_given_graph, is_forest);
        main[0].against = Some(CAVITY.into());
        analyse(&mut main);
        first(&main[0]).outcome
    };
    assert_eq!([outcome(false, false), outcome(true, true)], [Disagrees; 2]);
    assert_eq!(outcome(true, false), Inconclusive);
}

#[test]
fn a_vast_blind_spot_is_put_in_plain_words() {
    let verdict = judge(&[theory(CAVITY, 1.0), simulation(10, 0.001)]);
    assert!(
        verdict
            .reason
            .starts_with("the graphs are far too small to test")
    );
    assert!(!verdict.reason.contains('%'), "{}", verdict.reason);
}

#[test]
fn few_replicas_raise_no_false_alarms_without_a_margin() {
    // With four replicas, a normal threshold would reject a quarter of these runs.
    let mut sampler = Sampler::normal(7, 4);
    let alarms = (0..1000).filter(|_| {
        let mut points = theory(CAVITY, 1.0);
        points.extend(
            grid(10).map(|nu| sampler.point(SIMULATION, Some(1 << 30), nu, truth(nu), 0.001)),
        );
        first(&run(points)).outcome == Disagrees
    });
    assert!(alarms.count() <= 5);
}

#[test]
fn a_bound_is_judged_on_one_side() {
    let outcome = |factor| judge(&[theory(LOWER_BOUND, factor), simulation(500, 0.001)]).outcome;
    assert_eq!((outcome(0.3), outcome(1.1)), (Agrees, Disagrees));
    let far_below = judge(&[theory(LOWER_BOUND, 0.01), simulation(500, 0.001)]);
    assert!(
        far_below.reason.starts_with("the bound holds;") && far_below.visible_on_curve.is_none()
    );
    let approximation = judge(&[theory(UPPER_APPROXIMATION, 1.5), simulation(500, 0.001)]);
    assert_eq!(approximation.outcome, Disagrees);
}

#[test]
fn a_comparison_that_could_hide_a_fifth_is_inconclusive() {
    for loose in [simulation(500, 0.05), simulation(100, 0.001)] {
        let verdict = judge(&[theory(CAVITY, 1.0), loose.clone()]);
        assert_eq!(verdict.outcome, Inconclusive);
        assert!(verdict.reason.contains("could hide"));
        assert_eq!(judge(&[theory(CAVITY, 2.0), loose]).outcome, Disagrees);
    }
}

#[test]
fn a_point_that_did_not_converge_proves_nothing() {
    let mut points = theory(CAVITY, 1.0);
    points[4].error *= 2.0;
    points[4].status = Status::NotConverged;
    let verdict = judge(&[points, simulation(500, 0.001)]);
    assert_eq!(verdict.outcome, Inconclusive);
    assert!(verdict.reason.contains("did not converge"));
}

#[test]
fn a_gap_in_kappa_is_a_remark() {
    let sizes = with_kappa(drifting(&mut Sampler::normal(6, 64), 10, 0.001), 0.2);
    for (factor, outcome) in [(1.0, Agrees), (1.03, Disagrees)] {
        let verdict = judge(&[with_kappa(theory(CAVITY, factor), 0.0), sizes.clone()]);
        assert_eq!(verdict.outcome, outcome);
        assert!(
            verdict.reason.contains("κ is +22% off"),
            "{}",
            verdict.reason
        );
    }
}

#[test]
fn graphs_that_a_kernel_wraps_round_refute_only_the_impossible() {
    let size = |nodes| with_kappa(simulation(nodes, 0.001), -(nodes as f64).ln());
    for sizes in [[64, 126, 250, 500].map(size).concat(), size(500)] {
        let outcome = |factor| judge(&[with_kappa(theory(CAVITY, factor), -9.0), sizes.clone()]);
        assert!(outcome(0.5).reason.starts_with("V is too small"));
        assert_eq!(outcome(0.5).outcome, Inconclusive);
        assert_eq!(outcome(1000.0).outcome, Disagrees);
    }
}

#[test]
fn a_theory_must_cover_enough_points_and_noise_levels() {
    let at_noise = |noise| {
        let trivial = exact(SIMULATION, Some(1 << 30), 0.0, 1.0);
        let points = simulation(1 << 30, 1e-3).into_iter().chain([trivial]);
        points.map(move |point| Point { noise, ..point })
    };
    let verdicts = |noises: &[f64], values: &[(f64, f64)]| {
        let mut main = run([0.1, 0.2, 0.3].into_iter().flat_map(at_noise).collect());
        let curve = |&noise| {
            values
                .iter()
                .map(move |&(nu, error)| TheoryPoint::new(noise, nu, error))
        };
        let points: Vec<_> = noises.iter().flat_map(curve).collect();
        main.add_theory("mine", &points).unwrap();
        analyse(std::slice::from_mut(&mut main));
        let summary = |verdict: &Verdict| (verdict.outcome, verdict.points_compared.unwrap());
        main.verdicts.iter().map(summary).collect::<Vec<_>>()
    };
    let right: Vec<_> = grid(10).map(|nu| (nu, truth(nu))).collect();
    let (whole, absent) = ((Agrees, 10), (Inconclusive, 0));
    assert_eq!(verdicts(&[0.3, 0.2], &right), [whole, whole, absent]);
    assert_eq!(
        verdicts(&[0.3], &right),
        [(Inconclusive, 10), absent, absent]
    );
    assert_eq!(
        verdicts(&[0.1, 0.2, 0.3], &right[..5]),
        [(Inconclusive, 5); 3]
    );
    let absurd = [(0.0, 1.0), (0.003, 1e-9), (50.0, 0.9)];
    assert_eq!(verdicts(&[0.1, 0.2, 0.3], &absurd), [(Inconclusive, 1); 3]);
}

#[test]
fn deterministic_values_may_differ_by_rounding_only() {
    for (factor, outcome) in [(1.0 + 1e-9, Agrees), (1.001, Disagrees)] {
        let mut main = run(vec![
            exact(CAVITY, Some(50), 0.0, factor),
            exact(SIMULATION, Some(50), 0.0, 1.0),
        ]);
        main.on_given_graph = true;
        analyse(std::slice::from_mut(&mut main));
        let verdict = first(&main);
        assert_eq!((verdict.outcome, verdict.margin), (outcome, 0.0));
        assert!(verdict.reason.contains("measured bias"));
    }
}

#[test]
fn a_theory_on_another_grid_is_interpolated_openly() {
    let verdict = |nus: Vec<f64>, factor: f64| {
        let mut main = run(simulation(1 << 30, 1e-4));
        let point = |&nu: &f64| TheoryPoint::new(0.1, nu, factor * truth(nu));
        let points: Vec<_> = nus.iter().map(point).collect();
        main.add_theory("mine", &points).unwrap();
        analyse(std::slice::from_mut(&mut main));
        first(&main)
    };
    // Interpolation errs by far more than these error bars, and must not count against the theory.
    let right = verdict(grid(24).collect(), 1.0);
    assert_eq!(right.outcome, Agrees, "{}", right.reason);
    assert!(right.reason.contains("8 points interpolated"));
    assert_eq!(verdict(grid(24).collect(), 1.03).outcome, Disagrees);
    let coarse = verdict(grid(4).collect(), 1.0);
    assert_eq!(coarse.outcome, Inconclusive);
    assert!(coarse.reason.contains("covers only 4 of 10 points"));
    let apart = verdict(vec![20.0, 30.0], 1.0);
    assert_eq!((apart.outcome, apart.bound), (Inconclusive, None));
}

#[test]
fn a_bad_theory_is_refused_and_changes_nothing() {
    let mut main = run(simulation(500, 0.01));
    let before = main.clone();
    let good = TheoryPoint::new(0.1, 1.0, 0.5);
    let cases = [
        ("cavity", vec![good], "built-in"),
        ("mine", vec![good, good], "two points"),
        ("mine", vec![], "no point"),
        ("mine", vec![TheoryPoint::new(0.2, 1.0, 0.5)], "no point"),
        (
            "mine",
            vec![good.with_std_error(f64::NAN)],
            "std_error is NaN",
        ),
    ];
    for (name, points, fault) in cases {
        let message = main.add_theory(name, &points).unwrap_err();
        assert!(message.contains(fault), "{message}");
        assert_eq!(main, before);
    }
}

#[test]
fn there_is_no_verdict_without_a_simulation_or_on_a_self_estimate() {
    assert_eq!(run(theory(CAVITY, 1.0)).verdicts.len(), 0);
    let expected = [theory(SELF_ESTIMATE, 0.5), simulation(500, 0.01)].concat();
    assert_eq!(run(expected).verdicts.len(), 0);
}

/// The verdict on a table of `(ν, ε, standard error)`, against `reference`.
fn of_table(reference: &[(f64, f64)], added: &[f64], table: &[(f64, f64, f64)]) -> Verdict {
    let point = |&(nu, error): &(f64, f64)| exact(SIMULATION, Some(1 << 30), nu, error);
    let mut main = run(reference.iter().map(point).collect());
    main.added_nus = added.into();
    let row =
        |&(nu, error, bar): &(f64, f64, f64)| TheoryPoint::new(0.1, nu, error).with_std_error(bar);
    let table: Vec<_> = table.iter().map(row).collect();
    main.add_theory("mine", &table).unwrap();
    analyse(std::slice::from_mut(&mut main));
    first(&main)
}

#[test]
fn awkward_tables_are_neither_condemned_nor_excused() {
    // Independent nodes at σ² = 0.01. On log-log axes the points at 2, 5 and 10 are all but in line.
    let lone = |nu: f64| {
        let chances = (1..99).scan((-nu).exp(), |chance, n| {
            *chance *= nu / f64::from(n);
            Some(*chance / (1.0 + 100.0 * f64::from(n)))
        });
        (-nu).exp() + chances.sum::<f64>()
    };
    let reference = [0.1, 1.0, 7.0, 10.0].map(|nu| (nu, lone(nu)));
    let rows = |nus: &[f64]| Vec::from_iter(nus.iter().map(|&nu| (nu, lone(nu), 0.0)));
    let coarse = rows(&[0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0]);
    assert_eq!(of_table(&reference, &[], &coarse).outcome, Agrees);
    let outcome = |added: &[f64], table: &[_]| of_table(&reference, added, table).outcome;
    assert_eq!(outcome(&[], &rows(&[0.1, 1.0])), Inconclusive);
    assert_eq!(outcome(&[7.0, 10.0], &rows(&[0.1, 1.0])), Agrees);
    for wrong in [
        [(9.0, 1e3, 0.0), (11.0, 1e3, 0.0)],
        [(0.3, 0.0, 1e-6), (10.0, 0.0, 1e-6)],
    ] {
        let table = [rows(&[0.1, 1.0, 7.0]), wrong.into()].concat();
        assert_eq!(outcome(&[], &table), Disagrees);
    }
}
