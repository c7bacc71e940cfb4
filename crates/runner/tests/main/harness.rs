//! Proof that the verdicts and the regression check would notice a mistake.

use crate::planted::{MEAN_DEGREE, Mistake, NOISE, theory};
use gpcurves::results::Outcome;
use gpcurves::{Budget, Coverage, Ensemble, Kernel, Method, Panel, Problem, Results, compare};

fn problem() -> Problem {
    let graphs = Ensemble::erdos_renyi(MEAN_DEGREE).unwrap();
    Problem::new(graphs, Kernel::random_walk(2, 2.0).unwrap())
}

#[test]
fn planted_mistakes_disagree_and_the_right_theory_agrees() {
    let nus = [0.1, 0.5, 1.5];
    let panel = Panel::new("main", problem(), &nus, &[NOISE]).unwrap();
    let mut results = panel
        .with_methods(&[Method::Simulation])
        .with_nodes(&[75, 150, 300])
        .with_simulation_budget(Budget::new(0.001).unwrap())
        .run()
        .unwrap();
    let cases = [
        (Mistake::None, Outcome::Agrees),
        (Mistake::AllNeighbours, Outcome::Disagrees),
        (Mistake::NoSizeBias, Outcome::Disagrees),
        (Mistake::Kappa, Outcome::Disagrees),
        (Mistake::IsolatedRule, Outcome::Disagrees),
        (Mistake::MeanCounts, Outcome::Disagrees),
    ];
    for (mistake, _) in cases {
        let curve = nus.map(|nu| theory(mistake, nu));
        results
            .add_theory("main", &format!("{mistake:?}"), &curve)
            .unwrap();
    }
    let summary = results.summary();
    for (mistake, outcome) in cases {
        let mut verdicts = results.verdicts();
        let verdict = verdicts
            .find(|v| v.method == format!("{mistake:?}"))
            .unwrap();
        assert_eq!(
            (verdict.against.as_str(), verdict.margin),
            ("extrapolated", 0.0)
        );
        assert_eq!(verdict.outcome, outcome, "{mistake:?}\n{summary}");
    }
}

/// Both solvers on a curve whose low-noise tail has skewed samples.
fn run(seed: u64, nus: &[f64], looser: f64) -> Results {
    Panel::new("main", problem(), nus, &[0.1, 1e-4])
        .unwrap()
        .with_methods(&[Method::Cavity, Method::Simulation])
        .with_nodes(&[60])
        .with_cavity_budget(Budget::new(0.005 * looser).unwrap())
        .with_simulation_budget(Budget::new(0.02 * looser).unwrap())
        .with_seed(seed)
        .run()
        .unwrap()
}

/// Eight seeds shift each method at each noise level in each direction. The ten checks raise a
/// false alarm with a probability of at most 1%.
#[test]
fn the_regression_check_passes_fresh_seeds_and_catches_a_two_percent_shift() {
    let nus = [0.03, 0.3, 1.0, 3.0];
    let stored = run(0, &nus, 1.0);
    for seed in 1..=8 {
        let fresh = run(seed, &nus, 1.0);
        assert_ne!(fresh.panels[0].points, stored.panels[0].points);
        let comparison = compare(&fresh, &stored, Coverage::All);
        assert!(comparison.passed(), "seed {seed}: {comparison}");

        let method = ["cavity", "simulation"][seed as usize % 2];
        let noise = [0.1, 1e-4][seed as usize / 2 % 2];
        let mut shifted = fresh;
        for point in &mut shifted.panels[0].points {
            if point.method == method && point.noise == noise {
                point.error *= if seed <= 4 { 1.02 } else { 0.98 };
            }
        }
        let comparison = compare(&shifted, &stored, Coverage::All);
        assert!(!comparison.passed(), "seed {seed}: {comparison}");
    }
    for seed in 9..=10 {
        let reduced = run(seed, &nus[2..], 2.0);
        let comparison = compare(&reduced, &stored, Coverage::Computed);
        assert!(comparison.passed(), "seed {seed}: {comparison}");
        assert!(!compare(&reduced, &stored, Coverage::All).passed());
    }
}
