//! `inspect`, `predict` and `variance`.

use crate::support::{OUTPUTS, Scratch};
use gpcurves::network::{CavityUse, LabelsNeeded, PredictOptions, predict};
use gpcurves::{Graph, Kernel, RunOptions};
use serde_json::Value;

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn ring(nodes: usize) -> String {
    (0..nodes)
        .map(|i| format!("{i} {}\n", (i + 1) % nodes))
        .collect()
}

/// One column of a CSV text.
fn column(text: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let index = reader
        .headers()
        .unwrap()
        .iter()
        .position(|heading| heading == name)
        .unwrap();
    reader
        .records()
        .map(|row| row.unwrap()[index].to_owned())
        .collect()
}

fn numbers(text: &str, name: &str) -> Vec<f64> {
    column(text, name)
        .iter()
        .map(|cell| cell.parse().unwrap())
        .collect()
}

#[test]
fn inspect_counts_what_was_read() {
    let scratch = Scratch::new();
    scratch.write("g.txt", "a b\nb a\nb c\nc a\nc d\ne e\n");
    let found = json(&scratch.run("inspect g.txt --json", 0).out);
    let counts = [
        ("nodes", 5),
        ("edges", 4),
        ("isolated_nodes", 1),
        ("components", 2),
        ("self_loops_dropped", 1),
        ("duplicates_merged", 1),
    ];
    for (key, count) in counts {
        assert_eq!(found[key], count, "{key}");
    }
    assert!((found["average_clustering"].as_f64().unwrap() - 7.0 / 15.0).abs() < 1e-15);
    assert!(
        scratch
            .run("inspect g.txt", 0)
            .out
            .contains("75% of the edges")
    );
}

#[test]
fn the_flag_named_in_a_doubt_settles_it() {
    let scratch = Scratch::new();
    scratch.write("g.csv", "Person,Other\nAnn,Bob\n");
    scratch
        .run("inspect g.csv", 2)
        .says("g.csv, line 1")
        .says("--header")
        .says("--no-header");
    assert_eq!(
        json(&scratch.run("inspect g.csv --json --header", 0).out)["edges"],
        1
    );
    assert_eq!(
        json(&scratch.run("inspect g.csv --json --no-header", 0).out)["edges"],
        2
    );
}

/// With one step at a = 2, the two ends of a lone edge have equal values. So the error is a sum
/// over the number of labels, 0, 1 or 2, that each edge gets.
#[test]
fn predict_finds_the_labels_that_a_closed_form_gives() {
    let edges: Vec<_> = (0..200).map(|k| (2 * k, 2 * k + 1)).collect();
    let error = |labels: usize| {
        let (n, v) = (labels as f64, 400.0);
        ((v - n) * (v - n - 1.0) + 2.0 * n * (v - n) / 11.0 + n * (n - 1.0) / 21.0)
            / (v * (v - 1.0))
    };
    let mut options = PredictOptions::default();
    options.kernels = vec![("pairs".into(), Kernel::random_walk(1, 2.0).unwrap())];
    options.target_errors = vec![0.5, 0.01];
    options.budgets = vec![77];
    options.cavity = CavityUse::Always;
    let graph = Graph::from_edges(400, &edges).unwrap();
    let answer = predict(graph, &options, &RunOptions::default())
        .unwrap()
        .answers
        .remove(0);

    assert!(answer.curve.iter().any(|step| step.labels == 77));
    for step in &answer.curve {
        assert!(
            (step.error.value - error(step.labels)).abs() <= 5.0 * step.error.std_error + 1e-9,
            "{step:?}"
        );
        let bias = step.cavity_bias.unwrap();
        assert!(
            bias.value.abs() <= 5.0 * bias.std_error + 1e-4,
            "a forest has no bias: {step:?}"
        );
    }
    let truth = (0..).find(|&labels| error(labels) <= 0.5).unwrap();
    let LabelsNeeded::About {
        low,
        high: Some(high),
        ..
    } = answer.targets[0].needs
    else {
        panic!("{:?}", answer.targets);
    };
    assert!(
        (low..=high).contains(&truth) && high - low < truth / 4,
        "{truth}: {low} to {high}"
    );
    assert!(matches!(
        answer.targets[1].needs,
        LabelsNeeded::MoreThan { labels: 400, .. }
    ));
}

#[test]
fn predict_measures_the_bias_of_a_clique() {
    let edges: Vec<_> = (0..8).flat_map(|j| (0..j).map(move |i| (i, j))).collect();
    let graph = Graph::from_edges(8, &edges).unwrap();
    let mut options = PredictOptions::default();
    options.kernels.drain(..2);
    let bias = |options: &PredictOptions| {
        predict(graph.clone(), options, &RunOptions::default())
            .unwrap()
            .answers[0]
            .curve[0]
            .cavity_bias
    };
    assert_eq!(bias(&options), None, "it would outlast the answer");
    (options.cavity, options.precision) = (CavityUse::Always, 0.1);
    assert!(bias(&options).unwrap().value > 0.3);
    options.cavity = CavityUse::Never;
    assert_eq!(bias(&options), None);
}

#[test]
fn predict_answers_for_three_ranges_and_writes_the_usual_files() {
    let scratch = Scratch::new();
    scratch.write("ring.txt", ring(12));
    let printed = scratch
        .run("predict ring.txt --budget 3 --precision 0.05", 0)
        .out;
    for words in [
        "short",
        "medium",
        "long",
        "distinct",
        "labels for an error of 0.1",
        "error with 3 labels",
    ] {
        assert!(printed.contains(words), "{words}:\n{printed}");
    }
    for name in OUTPUTS {
        assert!(!scratch.read(&format!("out/ring/{name}")).is_empty());
    }
}

#[test]
fn predict_leaves_out_a_cavity_that_does_not_fit() {
    let edges: Vec<_> = (0..400)
        .flat_map(|i| (1..9).map(move |step| (i, (i + step) % 400)))
        .collect();
    let (mut options, mut run) = (PredictOptions::default(), RunOptions::default());
    options.kernels.drain(..2);
    options.precision = 0.2;
    run.memory = Some(7e6);
    let prediction = predict(Graph::from_edges(400, &edges).unwrap(), &options, &run).unwrap();
    assert!(
        prediction.answers[0]
            .cavity_left_out
            .as_ref()
            .unwrap()
            .contains("memory")
    );
    assert!(prediction.to_string().contains("left out for `long`"));
}

#[test]
fn bad_flags_are_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    scratch.write("ring.txt", ring(12));
    scratch.write("seen.txt", "3\n99\n");
    for (arguments, words) in [
        ("predict absent.txt", "absent.txt"),
        ("predict ring.txt --budget 13", "1 to 12"),
        ("predict ring.txt --target-error 10", "between 0 and 1"),
        ("predict ring.txt --noise -1", "noise"),
        ("predict ring.txt --p 3 --a 1.5", "negative at λ = 2"),
        (
            "predict ring.txt --p 3 --lengthscale 2",
            "--kernel random-walk",
        ),
        ("predict ring.txt --weighted", "weights"),
        ("variance ring.txt --p 2,3", "one kernel"),
        (
            "variance ring.txt --observed seen.txt",
            "line 2: node `99` is not in the graph",
        ),
        ("variance ring.txt --out seen.txt", "--force"),
        ("variance ring.txt --out ring.txt --force", "an input"),
    ] {
        scratch.run(arguments, 2).says(words);
    }
    assert!(!scratch.path("out").exists());
    assert_eq!(scratch.text("ring.txt"), ring(12));
}

#[test]
fn variance_uses_the_users_names() {
    let scratch = Scratch::new();
    scratch.write("g.csv", "from,to\n\"Paris, TX\",Reno\n=1+1,Waco\n");
    scratch.write("seen.txt", "Paris, TX\n");
    let printed = scratch.run("variance g.csv --p 1 --observed seen.txt --suggest 1", 0);
    let table = &printed.says("Solver: dense, exact").out;
    assert_eq!(
        column(table, "node"),
        ["Paris, TX", "Reno", "'=1+1", "Waco"]
    );
    assert_eq!(numbers(table, "prior_variance"), [1.0; 4]);
    for (found, expected) in
        numbers(table, "posterior_variance")
            .iter()
            .zip([1.0 / 11.0, 1.0 / 11.0, 1.0, 1.0])
    {
        assert!((found - expected).abs() < 1e-11);
    }
    let after = column(table, "error_after");
    assert_eq!(after[..2], ["", ""]);
    assert!((after[2..].concat().parse::<f64>().unwrap() - 1.0 / 11.0).abs() < 1e-11);
}

#[test]
fn the_iterative_solver_states_its_errors() {
    let scratch = Scratch::new();
    scratch.write("ring.txt", ring(60));
    scratch.write("seen.txt", "node,count\n3,2\n20,1\n");
    let command = "variance ring.txt --observed seen.txt";
    let exact = numbers(&scratch.run(command, 0).out, "posterior_variance");
    let printed = scratch.run(&format!("{command} --solver iterative --out v.csv"), 0);
    assert!(printed.out.contains("iterative, unbiased"));
    let table = scratch.text("v.csv");
    let sampled = numbers(&table, "posterior_variance")
        .into_iter()
        .zip(numbers(&table, "posterior_std_error"));
    for ((value, error), exact) in sampled.zip(exact) {
        assert!(
            (value - exact).abs() <= 5.0 * error + 1e-3,
            "{value} ± {error} against {exact}"
        );
    }
}
