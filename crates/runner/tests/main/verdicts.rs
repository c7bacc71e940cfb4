//! Verdicts on real runs, where finite size or a rounded total could condemn a right theory.

use crate::support::{Scratch, copy_folder, root};
use gpcurves::results::{Outcome, Verdict, method};
use gpcurves::{Job, Results, TheoryPoint};

fn run(graph: &str, steps: u32, rest: &str) -> Results {
    let kernel = format!("{{ kind = \"random-walk\", p = {steps}, a = 2 }}");
    let config = format!("graph = {{ kind = \"regular\", {graph} }}\nkernel = {kernel}\n{rest}");
    Job::from_toml(&config).unwrap().run().unwrap()
}

fn verdict<'a>(results: &'a Results, theory: &str) -> &'a Verdict {
    results.verdicts().find(|one| one.method == theory).unwrap()
}

fn sizes(results: &Results, method: &str) -> Vec<usize> {
    let points = results.points().filter(|point| point.method == method);
    points.filter_map(|point| point.nodes).collect()
}

#[test]
fn one_size_gains_smaller_ones_only_with_a_theory_and_no_margin() {
    let point = "noise = 0.1\nnu = 1\nsimulation.nodes = 200\n";
    let measured = run("degree = 3", 1, point);
    assert_eq!(sizes(&measured, method::SIMULATION), [200]);
    assert_eq!(sizes(&measured, method::SMALLER_SIMULATION), [26, 50, 100]);
    let found = verdict(&measured, method::CAVITY);
    assert_eq!((found.outcome, found.margin), (Outcome::Agrees, 0.0));
    assert_eq!(found.against, method::EXTRAPOLATED);
    for setting in ["margin = 0.05", "methods = [\"simulation\"]"] {
        let plain = run("degree = 3", 1, &format!("{point}{setting}"));
        assert!(sizes(&plain, method::SMALLER_SIMULATION).is_empty());
        let [a, b] =
            [&plain, &measured].map(|one| one.panels[0].point(method::SIMULATION, 0.1, 1.0));
        assert_eq!(a, b);
    }
}

#[test]
fn a_long_walk_on_rings_names_the_sizes_that_it_needs() {
    let settings = "noise = 1e-3\nnu = 0.35\ncavity.precision = 0.02\n\
        simulation = { nodes = [63, 125, 250, 500], max_samples = 256 }";
    let mut results = run("degree = 2", 80, settings);
    let absurd = [TheoryPoint::new(1e-3, 0.35, 1000.0)];
    results.add_theory("main", "absurd", &absurd).unwrap();
    let found = verdict(&results, method::CAVITY);
    assert_eq!(found.outcome, Outcome::Inconclusive, "{}", found.reason);
    assert!(
        found.reason.contains("simulation.nodes = ["),
        "{}",
        found.reason
    );
    assert_eq!(verdict(&results, "absurd").outcome, Outcome::Disagrees);
}

/// One node in 50 has 50 neighbours.
const HUBS: &str = r#"noise = 0.1
nu = 1
methods = ["cavity", "simulation"]
graph = { kind = "block-model", fractions = [0.98, 0.02], affinities = [[0, 50], [50, 0]] }
kernel = { kind = "random-walk", p = 4, a = 2 }
simulation.nodes = 125
"#;

#[test]
fn rare_hubs_get_larger_graphs_and_the_same_bytes_on_any_route() {
    let scratch = Scratch::new();
    scratch.write("hubs.toml", HUBS);
    scratch.run("hubs.toml --out none --set simulation.budget=0 --strict", 1);
    assert!(scratch.text("none/verdicts.csv").contains("V is too small"));

    scratch.run("hubs.toml --out whole --threads 2 --strict", 0);
    let results = Results::load(scratch.path("whole")).unwrap();
    assert_eq!(sizes(&results, method::SIMULATION), [125]);
    assert!(sizes(&results, method::LARGER_SIMULATION).len() >= 3);
    assert!(verdict(&results, method::CAVITY).bound.unwrap() < 0.05);

    scratch.run("hubs.toml --out 1 --threads 1 --shard 1/2", 0);
    scratch.run("hubs.toml --out 2 --threads 1 --shard 2/2", 0);
    scratch.run("merge 1 2 --out merged --threads 1", 0);
    let first = scratch.read("whole/results.json");
    scratch.run("hubs.toml --out whole", 0);
    for folder in ["merged", "whole"] {
        assert!(
            scratch.read(&format!("{folder}/results.json")) == first,
            "{folder}"
        );
    }
}

#[test]
fn a_total_that_is_not_whole_is_simulated_at_the_same_nu() {
    for margin in ["", "margin = 0.01"] {
        let settings = format!("noise = 1e-4\nnu = 0.995\nsampling = \"distinct\"\n{margin}");
        let results = run("degree = 3", 1, &settings);
        let found = verdict(&results, method::CAVITY);
        assert_eq!(found.outcome, Outcome::Agrees, "{}", found.reason);
        assert!(found.bound.unwrap() < 0.05, "{}", found.reason);
    }
}

#[test]
fn a_theory_is_judged_against_the_cavity_without_any_simulation() {
    let scratch = Scratch::new();
    scratch.run(
        "small.toml --set against=cavity --set cavity.precision=0.001 --set seed=7 --out first",
        0,
    );
    let first = Results::load(scratch.path("first")).unwrap();
    assert!(first.points().all(|point| point.nodes.is_none()));
    assert!(first.verdicts().all(|one| one.method == method::EIGENVALUE));

    let table = |name: &str, factor: f64, least_noise: f64| {
        let points = first
            .points()
            .filter(|p| p.method == method::CAVITY && p.noise >= least_noise);
        let rows = points.map(|p| {
            format!(
                "{},{},{},{}\n",
                p.noise,
                p.nu,
                factor * p.error,
                p.std_error
            )
        });
        scratch.write(
            &format!("{name}.csv"),
            format!("noise,nu,error,std_error\n{}", rows.collect::<String>()),
        );
        format!("[[theory]]\nname = \"{name}\"\npath = \"{name}.csv\"\n")
    };
    let theories = [
        table("right", 1.0, 0.0),
        table("wrong", 1.01, 0.0),
        table("partial", 1.0, 0.1),
    ];
    let config = scratch.text("small.toml") + "against = \"cavity\"\n" + &theories.concat();
    scratch.write("mine.toml", config);
    let command = "mine.toml --set cavity.precision=0.001 --out mine";
    scratch.run(&format!("{command} --strict=right"), 0);
    scratch.run(&format!("{command} --strict=wrong"), 1);
    scratch.run(&format!("{command} --strict=partial"), 1);
    scratch
        .run(&format!("{command} --strict"), 2)
        .says("no verdict on `cavity`");
    let results = Results::load(scratch.path("mine")).unwrap();
    let wrong = verdict(&results, "wrong");
    assert_eq!(
        (wrong.outcome, wrong.against.as_str()),
        (Outcome::Disagrees, "cavity")
    );
    assert_eq!(verdict(&results, "partial").outcome, Outcome::Inconclusive);
}

#[test]
fn results_of_format_1_pass_a_check_although_they_lack_the_added_sizes() {
    let scratch = Scratch::new();
    copy_folder(
        &root().join("crates/runner/tests/fixtures/v1"),
        &scratch.path("v1"),
    );
    let printed = scratch.run("v1/job.toml --seed 5 --out new --check v1", 0);
    assert!(
        printed.out.contains("Regression check passed"),
        "{}",
        printed.out
    );
    scratch.run("compare new v1", 0);
    scratch.run("compare v1 new", 0);
}

#[test]
fn the_ensemble_of_a_given_graph_rounds_the_total_too() {
    let scratch = Scratch::new();
    let ring = (0..100).map(|node| format!("{node} {}\n", (node + 1) % 100));
    scratch.write("ring.txt", ring.collect::<String>());
    let config = "noise = 1e-4\nnu = [0.986, 0.99]\nsampling = \"distinct\"\n\
        methods = [\"cavity-degrees\"]\ngraph = { kind = \"file\", path = \"ring.txt\" }\n\
        kernel = { kind = \"random-walk\", p = 1, a = 3 }";
    scratch.write("job.toml", config);
    let results = Job::load(scratch.path("job.toml")).unwrap().run().unwrap();
    let [a, b] = [0, 1].map(|k| &results.panels[0].points[k]);
    assert!((a.error - b.error).abs() < 4.0 * a.std_error.hypot(b.std_error) + 1e-9);
}
