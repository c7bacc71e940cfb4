//! `predict` and `variance` with labels in hand, candidates and the sparse solver.

use crate::support::Scratch;
use gpcurves::network::{LabelsNeeded, PredictOptions, VarianceOptions, predict, variance};
use gpcurves::{Graph, Kernel, RunOptions, Solver};
use serde_json::Value;

fn path(nodes: u32) -> Graph {
    let edges: Vec<_> = (1..nodes).map(|i| (i - 1, i)).collect();
    Graph::from_edges(nodes as usize, &edges).unwrap()
}

fn scratch_with_a_path() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "g.txt",
        (1..40)
            .map(|i| format!("n{} n{i}\n", i - 1))
            .collect::<String>(),
    );
    scratch.write("seen.txt", "n3\nn20\n");
    scratch.write("sites.txt", "n3\nn4\nn10\nn30\n");
    scratch.write("all.txt", "n3\nn20\nn4\nn10\nn30\n");
    scratch
}

fn json(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&scratch.run(arguments, 0).out).unwrap()
}

#[test]
fn a_rare_label_at_the_hub_of_a_star_is_counted() {
    let edges: Vec<_> = (1..100).map(|leaf| (0, leaf)).collect();
    let mut options = PredictOptions::default();
    options.kernels = vec![options.kernels.remove(1)];
    let found = predict(
        Graph::from_edges(100, &edges).unwrap(),
        &options,
        &RunOptions::default(),
    )
    .unwrap();
    assert!((found.answers[0].at(2).unwrap().error.value - 0.2379452).abs() < 1e-7);
    assert!(
        found.answers[0]
            .curve
            .is_sorted_by(|a, b| a.error.value > b.error.value)
    );
}

#[test]
fn further_labels_run_from_the_labels_in_hand_to_every_candidate() {
    let scratch = scratch_with_a_path();
    let model = "--smoothness 2 --lengthscale 5 --json";
    let mean = |observed| {
        json(
            &scratch,
            &format!("variance g.txt --observed {observed} {model}"),
        )["mean_posterior_variance"]
            .as_f64()
            .unwrap()
    };
    for solver in ["auto", "sparse"] {
        let lists = "--observed seen.txt --candidates sites.txt --target-error 0.99,0.01";
        let found = json(
            &scratch,
            &format!("predict g.txt {lists} {model} --solver {solver} --precision 0.05"),
        );
        assert_eq!(
            (&found["observed"], &found["candidates"]),
            (&2.into(), &3.into())
        );
        let answer = &found["answers"][0];
        for (labels, truth) in [(0, mean("seen.txt")), (3, mean("all.txt"))] {
            let step = &answer["curve"][labels];
            assert_eq!(step["labels"], labels);
            assert!(
                (step["error"]["value"].as_f64().unwrap() - truth).abs() < 1e-10,
                "{step}"
            );
            assert_eq!(step["error"]["std_error"], 0.0);
        }
        assert_eq!(answer["targets"][0]["needs"]["labels"], 0);
        assert_eq!(answer["targets"][1]["needs"]["kind"], "more-than");
    }
    let printed = scratch
        .run("predict g.txt --observed seen.txt --p 4", 0)
        .out;
    for words in [
        "2 nodes observed; 38 candidates",
        "further labels for an error of 0.1",
        "assume that the function is drawn from the kernel",
        "`reproduce fit`",
    ] {
        assert!(printed.contains(words), "{words}:\n{printed}");
    }
}

#[test]
fn a_whole_curve_agrees_with_separate_points() {
    let mut options = PredictOptions::default();
    options.kernels = vec![("m".into(), Kernel::matern(2.0, 6.0).unwrap())];
    options.target_errors = vec![0.3];
    let [whole, apart] = [Solver::Auto, Solver::Sparse].map(|solver| {
        options.solver = solver;
        predict(path(150), &options, &RunOptions::default())
            .unwrap()
            .answers
            .remove(0)
    });
    for labels in [1, 10, 50, 150] {
        let (a, b) = (
            whole.at(labels).unwrap().error,
            apart.at(labels).unwrap().error,
        );
        assert!(
            (a.value - b.value).abs() <= 4.5 * a.std_error.hypot(b.std_error) + 1e-10,
            "{a:?}, {b:?}"
        );
    }
    let LabelsNeeded::About { labels, .. } = whole.targets[0].needs else {
        panic!("{:?}", whole.targets);
    };
    let error = |labels| whole.at(labels).unwrap().error.value;
    assert!(error(labels) <= 0.3 && 0.3 < error(labels - 1));
}

#[test]
fn suggestions_stay_among_the_candidates() {
    let scratch = scratch_with_a_path();
    let command = "variance g.txt --observed seen.txt --candidates sites.txt --suggest 5";
    let found = json(&scratch, &format!("{command} --json"));
    let names = found["suggestions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["node"].as_str().unwrap());
    let mut names: Vec<_> = names.collect();
    assert_eq!(names.pop(), Some("n4"));
    names.sort_unstable();
    assert_eq!(names, ["n10", "n30"]);
    assert_eq!(found["variances"][3]["examples"], 1);
    scratch.run(command, 0).says("No other candidate");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let scratch = scratch_with_a_path();
    for (arguments, words) in [
        (
            "predict g.txt --candidates sites.txt --budget 5",
            "1 to 4, the number of candidates",
        ),
        (
            "predict g.txt --observed all.txt --candidates sites.txt",
            "no candidate is left",
        ),
        (
            "predict g.txt --observed seen.txt --sampling fixed",
            "`distinct` sampling",
        ),
        ("predict g.txt --solver sparse", "whole number"),
        (
            "variance g.txt --solver sparse --smoothness 1.5",
            "whole number",
        ),
        (
            "variance g.txt --solver sparse --smoothness 2 --lengthscale 900",
            "at most 366",
        ),
    ] {
        scratch.run(arguments, 2).says(words);
    }
    assert!(!scratch.path("out").exists());
}

#[test]
fn variance_turns_to_a_leaner_solver_when_memory_is_short() {
    let (graph, examples) = (path(5500), vec![0; 5500]);
    let mut options = VarianceOptions::default();
    options.memory = Some(2e8);
    assert_eq!(
        variance(&graph, &examples, &options)
            .unwrap()
            .variances
            .solver,
        Solver::Columns
    );
    options.solver = Solver::Dense;
    let refusal = variance(&graph, &examples, &options)
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("1.2 GB of memory, and there are 200 MB"),
        "{refusal}"
    );
}
