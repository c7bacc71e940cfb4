//! `fit` and `backtest`, and fixed targets without noise.

use crate::support::{Scratch, copy_folder, root};
use serde_json::Value;

const FIT: &str = "fit examples/city.csv --kernel diffusion --laplacian normalised --labels";

fn city() -> Scratch {
    let scratch = Scratch::new();
    copy_folder(&root().join("examples"), &scratch.path("examples"));
    scratch
}

fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split(',').collect()).collect()
}

#[test]
fn a_fit_predicts_the_hidden_survey_and_writes_what_it_says() {
    let scratch = city();
    let questions = "--budget 123 --target-rmse 0.01 --suggest 3 --json";
    let printed = scratch.run(
        &format!("{FIT} examples/city-air.csv --column no2 --covariates traffic {questions}"),
        0,
    );
    assert_eq!(printed.out, scratch.text("out/city-fit/fit.json"));
    let json: Value = serde_json::from_str(&printed.out).unwrap();
    assert_eq!(
        (&json["format_version"], &json["labels"]),
        (&1.into(), &80.into())
    );
    assert_eq!(json["model"]["kernel"]["kind"], "diffusion");
    assert_eq!(json["targets"][0]["status"], "unreachable");
    // The example was made with 1.2 for each unit of traffic.
    let traffic = |key: &str| json["coefficients"][1][key].as_f64().unwrap();
    assert!((traffic("value") - 1.2).abs() < 3.0 * traffic("sd"));

    let forecast = scratch.text("out/city-fit/forecast.csv");
    assert!(
        forecast.starts_with("labels,rmse,rmse_low,rmse_high\n80,") && forecast.contains("\n123,")
    );
    let [nodes, survey] =
        ["out/city-fit/nodes.csv", "examples/city-air.csv"].map(|name| scratch.text(name));
    let (nodes, survey) = (rows(&nodes), rows(&survey));
    assert_eq!(nodes[0][..5], ["node", "label", "mean", "sd", "label_sd"]);
    let row = |name: &str| nodes.iter().find(|row| row[0] == name).unwrap();
    assert_eq!(row(json["suggestions"][2].as_str().unwrap())[7], "3");
    let number = |text: &str| text.parse::<f64>().unwrap();
    let hidden = survey.iter().filter(|own| own[1].is_empty());
    let errors = Vec::from_iter(hidden.map(|own| number(own[3]) - number(row(own[0])[2])));
    let real = (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    let now = &rows(&forecast)[1];
    assert!(
        (number(now[2])..number(now[3])).contains(&real),
        "{real} and {now:?}"
    );
    assert!(
        scratch
            .text("out/city-fit/figure.svg")
            .contains("RMSE of no2")
    );
    assert!(
        scratch
            .read("out/city-fit/figure.png")
            .starts_with(b"\x89PNG")
    );
}

#[test]
fn counts_get_rates_groups_and_a_map() {
    let scratch = city();
    let flags =
        "--column cases --exposure residents --threshold 0.05 --groups district --positions x,y";
    let printed = scratch.run(&format!("{FIT} examples/city-health.csv {flags}"), 0);
    assert!(
        printed.out.contains("The likelihood is Poisson"),
        "{}",
        printed.out
    );
    let [nodes, groups] =
        ["nodes", "groups"].map(|name| scratch.text(&format!("out/city-fit/{name}.csv")));
    let (nodes, groups) = (rows(&nodes), rows(&groups));
    assert_eq!(
        nodes[0][8..].join(","),
        "low,high,label_median,label_low,label_high,rate,rate_low,rate_high,exceeds"
    );
    let number = |row: &Vec<&str>, k: usize| row[k].parse::<f64>().unwrap();
    for row in &nodes[1..] {
        assert!(
            0.0 < number(row, 14)
                && number(row, 14) < number(row, 13)
                && number(row, 13) < number(row, 15)
        );
        assert_eq!(number(row, 16) > 0.975, number(row, 14) > 0.05);
    }
    let by_nodes: f64 = nodes[1..].iter().map(|row| number(row, 2)).sum();
    let by_groups: f64 = groups[1..]
        .iter()
        .map(|row| number(row, 1) * number(row, 2))
        .sum();
    assert!(groups.len() == 5 && (by_groups / by_nodes - 1.0).abs() < 0.01);
    assert!(
        scratch
            .text("out/city-fit/map.svg")
            .contains("cases per residents")
    );
}

#[test]
fn words_are_classes() {
    let scratch = city();
    scratch.run(&format!("{FIT} examples/city-zones.csv --lengthscale 4"), 0);
    let [nodes, forecast] =
        ["nodes", "forecast"].map(|name| scratch.text(&format!("out/city-fit/{name}.csv")));
    let nodes = rows(&nodes);
    assert_eq!(
        nodes[0][13..].join(","),
        "class,probability_homes,probability_industry,probability_shops"
    );
    assert!(nodes.iter().filter(|row| row[1] == row[13]).count() > 100);
    assert_eq!(
        rows(&forecast)[0][4..],
        ["error_rate", "error_rate_low", "error_rate_high"]
    );
}

#[test]
fn a_backtest_reports_its_rivals_and_the_suggestions() {
    let scratch = city();
    let command = "backtest examples/city.csv --labels examples/city-air.csv --column no2";
    let printed = scratch.run(
        &format!("{command} --smoothness 2 --solver sparse --pilot 30 --repeats 3"),
        0,
    );
    for words in [
        "Fitted to 64 of the 80",
        "power law misses",
        "Suggested labels",
        "the neighbours' mean",
    ] {
        assert!(printed.out.contains(words), "{}", printed.out);
    }
    assert_eq!(
        scratch.text("out/city-backtest/trials.csv").lines().count(),
        4
    );
}

#[test]
fn bad_labels_are_named_and_inputs_are_safe() {
    let scratch = city();
    for (table, flags, cause) in [
        ("A1,1\nNowhere,2\n", "", "Nowhere"),
        ("A1,1\nA2,high\nA3,2\n", "", "high"),
        ("A1,1\nA2,2\n", "", "too few labels"),
        ("A1,1\nA2,1\nA3,1\nA4,1\nA5,1\n", "", "constant"),
        (
            "A1,1\nA2,2\nA3,1\nA4,5\nA5,1\n",
            "--budget 3",
            "a budget is a total",
        ),
        (
            "A1,1\nA2,2\nA3,1\nA4,5\nA5,1\n",
            "--p 3",
            "no kernel goes with",
        ),
        ("A1,1\nA2,2\nA3,1\nA4,5\nA5,1\n", "--out .", "nodes.csv"),
    ] {
        let table = format!("node,value\n{table}");
        scratch.write("nodes.csv", &table);
        scratch
            .run(&format!("{FIT} nodes.csv {flags}"), 2)
            .says(cause);
        assert_eq!(scratch.text("nodes.csv"), table);
    }
}

#[test]
fn a_fixed_target_takes_no_noise_and_says_when_it_adds_some() {
    let scratch = Scratch::new();
    scratch.write("path.csv", "from,to\na,b\nb,c\nc,d\n");
    scratch.write("values.csv", "node,value\na,1\nb,-1\nc,1\nd,-1\n");
    let config = "graph = { kind = \"file\", path = \"path.csv\" }\nnoise = 0.25\nnu = 1\n\
        kernel = { kind = \"random-walk\", p = 0, a = 2 }\nsampling = \"distinct\"\n\
        methods = [\"simulation\"]\nteacher.target = { path = \"values.csv\" }\n";
    scratch.write("target.toml", config);
    // Each node is shrunk by 1/(1 + σ²), so its error is (σ⁴ + σ*²)/(1 + σ²)².
    for (flag, words, expected) in [
        ("", "variance σ² added", 0.2),
        ("--set teacher.noise=0", "no noise added", 0.04),
    ] {
        let printed = scratch.run(&format!("target.toml --force {flag}"), 0);
        assert!(printed.out.contains(words), "{}", printed.out);
        let results = gpcurves::Results::load(scratch.path("out/target/results.json")).unwrap();
        assert!((results.points().next().unwrap().error - expected).abs() < 1e-12);
    }
    scratch
        .run("small.toml --set teacher.noise=0", 2)
        .says("noise");
}
