//! The keys with which a config brings its own ensemble, kernel and inputs.

use crate::support::Scratch;
use gpcurves::rand::{SeedableRng, rngs::ChaCha8Rng};
use gpcurves::results::Outcome;
use gpcurves::{Ensemble, Results};

fn results(scratch: &Scratch, arguments: &str) -> Results {
    scratch.run(&format!("{arguments} --out out --force --quiet"), 0);
    Results::load(scratch.path("out")).unwrap()
}

fn write_graph(scratch: &Scratch, nodes: usize, seed: u64, name: &str) {
    let graph = Ensemble::regular(3)
        .unwrap()
        .sample(nodes, &mut ChaCha8Rng::seed_from_u64(seed))
        .unwrap();
    scratch.write(
        name,
        String::from_iter(graph.edges().map(|(i, j, _)| format!("{i},{j}\n"))),
    );
}

#[test]
fn a_folder_is_simulated_at_its_own_sizes_and_never_reused_once_it_changes() {
    let scratch = Scratch::new();
    for (seed, nodes) in (0..24).zip([40, 80, 160].iter().cycle()) {
        write_graph(&scratch, *nodes, seed, &format!("graphs/{seed}.csv"));
    }
    scratch.write("graphs/README.txt", "Random regular graphs.");
    scratch.write("own.toml", "noise = 0.1\nnu = 0.5\ngraph = { kind = 'folder', path = 'graphs' }\nkernel = { kind = 'random-walk', p = 2, a = 2 }");
    let first = results(&scratch, "own.toml");
    let simulated = first.points().filter(|point| point.method == "simulation");
    assert_eq!(
        Vec::from_iter(simulated.map(|point| (point.nodes.unwrap(), point.replicas))),
        [(40, 8), (80, 8), (160, 8)]
    );
    let verdict = first.verdicts().next().unwrap();
    assert_eq!(
        (&verdict.against[..], verdict.outcome),
        ("extrapolated", Outcome::Agrees),
        "{}",
        first.summary()
    );

    write_graph(&scratch, 160, 99, "graphs/2.csv");
    let second = results(&scratch, "own.toml");
    assert!(
        first
            .points()
            .zip(second.points())
            .all(|(a, b)| a.error != b.error)
    );
    write_graph(&scratch, 160, 99, "graphs/copy.csv");
    scratch.run("own.toml", 2).says("hold the same graph");
    write_graph(&scratch, 20, 99, "graphs/copy.csv");
    scratch
        .run("own.toml", 2)
        .says("only one graph of 20 nodes");
}

#[test]
fn the_verdict_measures_the_bias_where_short_loops_survive() {
    let scratch = Scratch::new();
    let found = results(
        &scratch,
        "small.toml --set graph={kind='small-world',degree=4,rewiring=0.05} --set kernel.p=6 --set nu=0.3 --set noise=0.1",
    );
    let verdict = found.verdicts().next().unwrap();
    assert_eq!(verdict.outcome, Outcome::Disagrees);
    assert!(
        verdict
            .reason
            .contains("not exact here: its measured bias is"),
        "{}",
        verdict.reason
    );
}

#[test]
fn a_table_of_a_kernel_gives_that_kernel() {
    let scratch = Scratch::new();
    let row = |k: i32| {
        format!(
            "{},{}\n",
            f64::from(k) / 100.0,
            (-0.02 * f64::from(k)).exp()
        )
    };
    scratch.write(
        "heat.csv",
        String::from("lambda,value\n") + &String::from_iter((0..=200).map(row)),
    );
    let [table, diffusion] = [
        "kind='table',path='heat.csv'",
        "kind='diffusion',lengthscale=2",
    ]
    .map(|kernel| {
        results(
            &scratch,
            &format!("small.toml --set methods=eigenvalue --set kernel={{{kernel}}}"),
        )
    });
    for (a, b) in table.points().zip(diffusion.points()) {
        assert!((a.error / b.error - 1.0).abs() < 1e-4, "{a:?} {b:?}");
    }
}

#[test]
fn the_spread_fills_its_columns() {
    let scratch = Scratch::new();
    results(
        &scratch,
        "small.toml --set simulation.spread=true --set methods=['eigenvalue','simulation'] --set margin=0.1",
    );
    let curves = scratch.text("out/curves.csv");
    assert!(
        curves
            .lines()
            .next()
            .unwrap()
            .ends_with(",spread,spread_std_error")
    );
    for row in curves.lines().skip(1) {
        let spread = row.rsplit(',').nth(1).unwrap().parse::<f64>();
        assert_eq!(
            spread.is_ok_and(|value| 0.01 < value && value < 0.1),
            row.contains(",simulation,"),
            "{row}"
        );
    }
}

#[test]
fn what_is_not_supported_is_refused_before_any_work() {
    let scratch = Scratch::new();
    let cases = [
        (
            "kernel={kind='polynomial',coefficients=[0,1]}",
            "negative at λ = 2",
        ),
        ("kernel={p=3,a=1.5}", "an even p"),
        ("inputs.blocks=[1,2]", "need a block-model"),
        ("inputs={degree_exponent=1,blocks=[1,2]}", "give one of"),
        (
            "inputs.degree_exponent=1 --set sampling=distinct",
            "no rates",
        ),
        ("inputs.path=rates.csv", "matched by name"),
        ("measure=labeled --set nu=[0,1]", "no node is labelled"),
        (
            "measure=unlabelled --set sampling=distinct",
            "every node is labelled",
        ),
        (
            "measure=unlabelled --set nu=5 --set simulation.solver=iterative",
            "solver = \"dense\"",
        ),
        (
            "measure=unlabelled --set simulation.spread=true",
            "spread is not supported",
        ),
        (
            "measure=unlabelled --set methods=eigenvalue",
            "do not support",
        ),
        (
            "measure=unlabelled --set observable=evidence",
            "not supported",
        ),
        ("measure=unlabled", "unlabelled"),
        (
            "teacher.noise=1 --set methods=lower-bound",
            "only spectral method",
        ),
        (
            "graph={kind='preferential-attachment',links=1.5}",
            "whole number",
        ),
        (
            "graph={kind='folder',path='none'}",
            "cannot read the folder",
        ),
        ("figure={x='nu',y='nu'}", "two different axes"),
    ];
    for (set, message) in cases {
        scratch
            .run(&format!("small.toml --out out --set {set}"), 2)
            .says(message);
        assert!(!scratch.path("out").exists(), "{set}");
    }
}

#[test]
fn a_figure_for_a_paper_has_words_and_no_verdicts() {
    let scratch = Scratch::new();
    let sweep = "small.toml --set graph={kind='erdos-renyi',mean_degree=[2,3,4]} --set margin=0.1 --set simulation.nodes=50";
    results(&scratch, sweep);
    let figure = || scratch.text("out/figure.svg");
    assert_eq!(figure().matches("random walk, p = 1").count(), 1);
    let of_a_report = ["cavity agrees", "Δ (%)", "Error bars"];
    assert!(of_a_report.iter().all(|text| figure().contains(text)));
    scratch.run("plot out --style paper --x mean_degree", 0);
    assert!(!of_a_report.iter().any(|text| figure().contains(text)));
    assert!(figure().contains(">mean degree<") && !figure().contains("mean_degree"));
    results(
        &scratch,
        &format!("{sweep} --set figure={{x='nu',y='mean_degree'}}"),
    );
    // A map for each of three methods and two noise levels.
    assert_eq!(figure().matches(">mean degree<").count(), 6);
}
