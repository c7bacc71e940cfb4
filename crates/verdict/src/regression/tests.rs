use super::{Coverage::*, *};
use crate::method::*;
use crate::results::{Distribution, NodeTally, Point};
use crate::synthetic::{Sampler, exact, from_deviates, grid, panel, truth};

/// As in Figure 1, simulated points are precise at small ν and reach 2% at large ν.
fn precision(nu: f64) -> f64 {
    (0.003 + 0.02 * nu).min(0.02)
}

fn simulation(sampler: &mut Sampler, looser: f64) -> Vec<Point> {
    let point = |nu| sampler.point(SIMULATION, Some(500), nu, truth(nu), looser * precision(nu));
    grid(30).map(point).collect()
}

/// A curve whose points all come from the same replicas.
fn spectral(sampler: &mut Sampler) -> Vec<Point> {
    let deviates = sampler.deviates();
    let point = |nu| from_deviates(EIGENVALUE, None, nu, truth(nu), 0.002, &deviates);
    grid(30).map(point).collect()
}

fn results(points: Vec<Point>) -> Vec<PanelResults> {
    vec![panel("main", points)]
}

/// 36 curves of 30 points.
fn figure(sampler: &mut Sampler) -> Vec<PanelResults> {
    let one = |index: usize| panel(&index.to_string(), simulation(sampler, 1.0));
    (0..36).map(one).collect()
}

fn assert_fails(new: &[PanelResults], stored: &[PanelResults], coverage: Coverage, words: &str) {
    let comparison = compare(new, stored, coverage);
    assert!(!comparison.passed());
    assert!(comparison.to_string().contains(words), "{comparison}");
}

#[test]
fn one_curve_of_36_shifted_by_two_percent_is_caught() {
    // Some skewed points are heavy-tailed, and their doubled error bars blunt the test.
    for (mut sampler, visible) in [
        (Sampler::normal(1, 64), 0.01),
        (Sampler::skewed(2, 64), 0.015),
    ] {
        let (stored, fresh) = (figure(&mut sampler), figure(&mut sampler));
        let comparison = compare(&fresh, &stored, All);
        assert!(comparison.passed(), "{comparison}");
        assert!(
            comparison.smallest_visible_shift().unwrap() < visible,
            "{comparison}"
        );
        for (index, factor) in [(0, 1.02), (20, 0.98)] {
            let mut shifted = fresh.clone();
            for point in &mut shifted[index].points {
                point.error *= factor;
            }
            assert_fails(
                &shifted,
                &stored,
                All,
                &format!("1 finding:\n  {index}, simulation"),
            );
        }
    }
}

#[test]
fn pooling_sees_what_no_point_shows() {
    let stored = results(simulation(&mut Sampler::normal(3, 64), 1.0));
    let mut new = stored.clone();
    for point in &mut new[0].points {
        point.error += 1.5 * point.std_error;
    }
    assert_fails(&new, &stored, All, "moved by +");
}

#[test]
fn sound_runs_seldom_fail() {
    // Each case expects at most 0.3 alarms, so more than 3 would occur once in 4000 times.
    let trials = 300;
    type Make = fn(u64, usize) -> Sampler;
    let cases: [(Make, usize, usize); 4] = [
        (Sampler::normal, 8, 8),
        (Sampler::skewed, 16, 16),
        (Sampler::skewed, 8, 64),
        (Sampler::skewed, 16, 64),
    ];
    for (make, few, many) in cases {
        let (mut short, mut long) = (make(4, few), make(5, many));
        let looser = (many as f64 / few as f64).sqrt();
        let coverage = if few == many { All } else { Computed };
        let alarms = (0..trials).filter(|_| {
            let new = results(simulation(&mut short, looser));
            !compare(&new, &results(simulation(&mut long, 1.0)), coverage).passed()
        });
        let alarms = alarms.count();
        assert!(
            alarms <= 3,
            "{alarms} alarms with {few} and {many} replicas"
        );
    }
}

#[test]
fn curves_whose_points_share_their_samples_seldom_fail() {
    // Ignoring the sharing would fail a third of them.
    let mut sampler = Sampler::normal(6, 16);
    let mut run = || results(spectral(&mut sampler));
    let alarms = (0..300).filter(|_| !compare(&run(), &run(), All).passed());
    assert!(alarms.count() <= 3);
}

#[test]
fn added_sizes_are_compared_where_both_runs_have_them() {
    let mut sampler = Sampler::normal(11, 64);
    let mut run = |larger_at: f64, factor: f64| {
        let mut points = simulation(&mut sampler, 1.0);
        let mut add =
            |nu| sampler.point(LARGER_SIMULATION, Some(2000), nu, factor * truth(nu), 0.002);
        points.extend([0.01, larger_at].map(&mut add));
        results(points)
    };
    let stored = run(1.0, 1.0);
    assert!(compare(&run(10.0, 1.0), &stored, All).passed());
    assert_fails(&run(10.0, 1.05), &stored, All, "larger-simulation");
}

#[test]
fn deterministic_rows_get_a_numeric_tolerance() {
    let run = |error| results(vec![exact(EIGENVALUE, None, 1.0, error)]);
    assert!(compare(&run(0.5 + 1e-9), &run(0.5), All).passed());
    assert_fails(&run(0.5001), &run(0.5), All, "moved");
}

#[test]
fn a_reduced_run_passes_a_check_but_not_a_comparison() {
    let mut sampler = Sampler::normal(7, 64);
    let mut stored = results(simulation(&mut sampler, 1.0));
    stored.push(panel("other", spectral(&mut sampler)));
    sampler.replicas = 16;
    let mut points: Vec<Point> = simulation(&mut sampler, 4.0)
        .into_iter()
        .step_by(6)
        .collect();
    points[1].nu *= 1.0 + 1e-12;
    let mut new = results(points);
    let comparison = compare(&new, &stored, Computed);
    assert!(comparison.passed(), "{comparison}");
    assert!(comparison.to_string().contains("Left out 55 stored points"));
    assert_fails(&new, &stored, All, "25 stored points missing");
    assert_fails(&new, &stored, All, "other: 30 stored points missing");
    new[0].points[1].nu *= 1.001;
    assert_fails(
        &new,
        &stored,
        Computed,
        "1 point missing from the stored run",
    );
}

#[test]
fn faults_other_than_values_fail_too() {
    let stored = results(simulation(&mut Sampler::normal(8, 64), 1.0));
    type Damage = fn(&mut PanelResults);
    let cases: [(Damage, &str); 5] = [
        (
            |p| p.model["kernel"]["p"] = 5.into(),
            "model.kernel.p is 5, but 10",
        ),
        (
            |p| p.points[3].status = Status::NotConverged,
            "did not converge",
        ),
        (|p| p.points[3].std_error *= 10.0, "inflated error bar"),
        (
            |p| p.points.iter_mut().for_each(|p| p.std_error *= 4.5),
            "inflated error bars",
        ),
        (|p| p.name = "renamed".into(), "no such panel"),
    ];
    for (damage, words) in cases {
        let mut new = stored.clone();
        damage(&mut new[0]);
        assert_fails(&new, &stored, All, words);
        assert_fails(&new, &stored, Computed, words);
    }
    assert_fails(
        &results(Vec::new()),
        &stored,
        Computed,
        "no point in common",
    );
}

#[test]
fn distributions_are_compared() {
    let mut sampler = Sampler::normal(9, 2000);
    let mut run = |centre: f64, width: f64| {
        let tally = |_| {
            let deviates = sampler.deviates().into_iter();
            NodeTally::new(deviates.map(|x| (3, centre + width * x)), true)
        };
        let tallies: Vec<NodeTally> = (0..16).map(tally).collect();
        let mut results = results(Vec::new());
        let distribution = Distribution::from_tallies(SIMULATION, Some(500), 0.1, 0.0, &tallies);
        results[0].distributions.push(distribution);
        results
    };
    let stored = run(1.0, 0.1);
    assert!(compare(&run(1.0, 0.1), &stored, All).passed());
    assert_fails(&run(1.02, 0.1), &stored, All, "at degree 3");
    assert_fails(
        &run(1.0, 0.15),
        &stored,
        All,
        "of the nodes have a variance",
    );
}

#[test]
fn an_extrapolation_is_not_held_to_a_tiny_stored_error_bar() {
    let analysed = |relative: f64| {
        let mut sampler = Sampler::normal(10, 64);
        let point = |nodes| Point {
            precision: Some(0.02),
            ..sampler.point(SIMULATION, Some(nodes), 1.0, 0.5, relative)
        };
        vec![crate::synthetic::run([250, 500, 1000].map(point).into())]
    };
    let (mut new, stored) = (analysed(2e-5), analysed(2e-5));
    let is_limit = |point: &&mut Point| point.nodes.is_none();
    let limit = new[0].points.iter_mut().find(is_limit).unwrap();
    limit.std_error *= 3.5;
    let comparison = compare(&new, &stored, All);
    assert!(comparison.passed(), "{comparison}");
    assert_fails(&analysed(0.1), &stored, All, "inflated error bar");
}
