//! Whole runs in stages, on made-up simulations whose limit is known.

use super::{Step, next};
use crate::method::{CAVITY, LARGER_SIMULATION, Method, SIMULATION, SMALLER_SIMULATION};
use crate::results::{Outcome, PanelResults, Point, Stages};
use crate::synthetic::{Sampler, exact, grid, panel, truth};
use gpcurves_model::Budget;

const NUS: [f64; 3] = [0.1, 1.0, 3.0];
const PRECISION: f64 = 0.02;

struct World {
    /// The error on V nodes over its limit.
    drift: fn(f64) -> f64,
    /// The relative scatter of a data set on 500 nodes.
    scatter: f64,
    sampler: Sampler,
}

impl World {
    fn new(drift: fn(f64) -> f64, scatter: f64, seed: u64) -> Self {
        let sampler = Sampler::normal(seed, 16);
        Self {
            drift,
            scatter,
            sampler,
        }
    }

    /// The samples that a budget gets, and their time.
    fn cost(&self, nodes: usize, budget: Budget) -> (f64, f64) {
        let each = 0.005 * (nodes as f64 / 500.0).powf(1.5);
        let needed = (self.scatter / budget.precision).powi(2) * 500.0 / nodes as f64;
        let affordable = budget.max_seconds.unwrap_or(f64::INFINITY) / each;
        let samples = budget.allow(needed.min(affordable).max(16.0));
        (samples, samples * each)
    }

    fn simulate(&mut self, nodes: usize, nu: f64, budget: Budget) -> Point {
        let (samples, seconds) = self.cost(nodes, budget);
        let method = match nodes {
            ..500 => SMALLER_SIMULATION,
            500 => SIMULATION,
            _ => LARGER_SIMULATION,
        };
        let relative = self.scatter * (500.0 / nodes as f64 / samples).sqrt();
        let value = truth(nu) * (self.drift)(nodes as f64);
        let mut point = self.sampler.point(method, Some(nodes), nu, value, relative);
        (point.samples, point.precision) = (samples as u64, Some(PRECISION));
        point.diagnostics.insert(Point::SECONDS.into(), seconds);
        point
    }

    /// Judges a theory that is `factor` times the truth.
    fn run(&mut self, factor: f64, budget: f64) -> PanelResults {
        let mut points = Vec::from(NUS.map(|nu| exact(CAVITY, None, nu, factor * truth(nu))));
        for nodes in [63, 125, 250, 500] {
            points.extend(NUS.map(|nu| self.simulate(nodes, nu, Budget::new(PRECISION).unwrap())));
        }
        let mut panels = [panel("main", points)];
        panels[0].stages = Some(Stages {
            budget,
            ..Stages::default()
        });
        loop {
            crate::analyse(&mut panels);
            let quote = |_, _, nodes, budget| Some((nodes, self.cost(nodes, budget).1));
            let steps = next(&mut panels, &quote).concat();
            if steps.is_empty() {
                crate::analyse(&mut panels);
                return panels[0].clone();
            }
            for step @ Step {
                method,
                nodes,
                nu,
                budget,
            } in steps
            {
                assert_eq!(method, Method::Simulation);
                let point = self.simulate(nodes.unwrap(), nu, budget);
                panels[0].stages.as_mut().unwrap().seconds += point.seconds();
                panels[0].points.retain(|old| !step.replaces(old));
                panels[0].points.push(point);
            }
        }
    }
}

fn mild(nodes: f64) -> f64 {
    1.0 + 10.0 / nodes
}

fn largest(panel: &PanelResults) -> usize {
    panel
        .points
        .iter()
        .filter_map(|point| point.nodes)
        .max()
        .unwrap()
}

#[test]
fn a_clear_answer_takes_no_further_stage() {
    for (scatter, factor, outcome) in [
        (0.005, 1.0, Outcome::Agrees),
        (0.3, 3.0, Outcome::Disagrees),
    ] {
        let found = World::new(mild, scatter, 1).run(factor, 30.0);
        assert_eq!(
            (found.verdicts[0].outcome, found.stages.unwrap().count),
            (outcome, 0)
        );
    }
}

#[test]
fn wide_error_bars_get_fresh_samples_within_the_budget() {
    let blunt = World::new(mild, 0.1, 2).run(1.0, 0.0);
    let sharp = World::new(mild, 0.1, 2).run(1.0, 60.0);
    assert!(blunt.verdicts[0].visible_at_point.unwrap() > 0.1);
    assert!(sharp.verdicts[0].visible_at_point.unwrap() < 0.06);
    assert!(sharp.stages.unwrap().seconds <= 15.0 && largest(&sharp) == 500);
}

#[test]
fn a_ladder_climbs_until_it_finds_the_limit_or_says_what_it_needs() {
    let wrapped = |nodes: f64| 1.0 / (1.0 + 1000.0 / nodes);
    let short = World::new(wrapped, 0.02, 3).run(1.0, 0.1);
    assert_eq!(short.verdicts[0].outcome, Outcome::Inconclusive);
    assert!(short.verdicts[0].reason.contains("simulation.budget = "));
    let advised = short.stages.unwrap().needs.unwrap().seconds.unwrap();
    for (factor, outcome) in [(1.0, Outcome::Agrees), (1.3, Outcome::Disagrees)] {
        let long = World::new(wrapped, 0.02, 3).run(factor, advised);
        assert_eq!(
            long.verdicts[0].outcome, outcome,
            "{}",
            long.verdicts[0].reason
        );
        assert!(largest(&long) >= 8000 && long.stages.unwrap().seconds <= advised);
    }
}

#[test]
fn a_sampled_theory_gets_fresh_samples_only_where_its_own_error_bar_is_too_wide() {
    let (mut sampler, mut points) = (Sampler::normal(5, 16), Vec::new());
    // The last error bar is short, but rests on three replicas.
    for (nu, relative, replicas) in [(0.1, 0.001, 16), (1.0, 0.1, 16), (3.0, 0.01, 3)] {
        sampler.replicas = replicas;
        points.push(sampler.point(CAVITY, Some(50), nu, truth(nu), relative));
        sampler.replicas = 16;
        points.push(sampler.point(SIMULATION, Some(50), nu, truth(nu), 0.001));
    }
    let mut panels = [panel("main", points)];
    panels[0].on_given_graph = true;
    panels[0].stages = Some(Stages {
        budget: 30.0,
        ..Stages::default()
    });
    crate::analyse(&mut panels);
    let steps = next(&mut panels, &|_, _, _, _| None).concat();
    let chosen = Vec::from_iter(steps.iter().map(|step| (step.method, step.nu)));
    assert_eq!(chosen, [(Method::Cavity, 1.0), (Method::Cavity, 3.0)]);
}

#[test]
fn a_point_that_is_blind_gets_samples_although_neither_error_bar_is_too_wide_alone() {
    let point = |method, nu, relative: f64| Point {
        nodes: Some(50),
        precision: Some(0.05),
        replicas: 16,
        samples: 16,
        ..Point::given(method, 0.1, nu, truth(nu), relative * truth(nu))
    };
    let both = |nu| [point(CAVITY, nu, 0.023), point(SIMULATION, nu, 0.024)];
    let mut panels = [panel("main", grid(30).flat_map(both).collect())];
    panels[0].on_given_graph = true;
    panels[0].stages = Some(Stages {
        budget: 30.0,
        ..Stages::default()
    });
    crate::analyse(&mut panels);
    assert_eq!(panels[0].verdicts[0].outcome, Outcome::Inconclusive);
    let steps = next(&mut panels, &|_, _, _, _| None).concat();
    assert!(!steps.is_empty() && steps.iter().all(|step| step.method == Method::Simulation));
}

#[test]
fn a_difference_that_size_explains_is_checked_on_larger_graphs() {
    // Up to V = 500 this is a perfect line in 1/V, whose limit is 2% too high.
    let deceptive = |nodes: f64| 1.0 + (40.0 / nodes).min(0.02 + 10.0 / nodes);
    let outcome = |budget| World::new(deceptive, 0.005, 4).run(1.0, budget).verdicts[0].outcome;
    assert_eq!(outcome(0.0), Outcome::Disagrees);
    assert_ne!(outcome(100.0), Outcome::Disagrees);
    let wrong = World::new(mild, 0.005, 4).run(1.02, 100.0);
    assert_eq!(wrong.verdicts[0].outcome, Outcome::Disagrees);
    assert_eq!(wrong.stages.unwrap().rechecks, 2);
}

#[test]
fn stages_raise_no_false_alarms_and_keep_their_power() {
    let condemned = |factor: f64, seeds: u64| {
        let run = |seed: &u64| World::new(mild, 0.2, *seed).run(factor, 30.0);
        (0..seeds)
            .filter(|seed| run(seed).verdicts[0].outcome == Outcome::Disagrees)
            .count()
    };
    // At 1 in 1000, a third alarm would come once in 300 such tests.
    assert!(condemned(1.0, 300) <= 2);
    assert_eq!(condemned(1.1, 30), 30);
}
