//! Configs as people save them, and the files that they name.

use crate::support::{SMALL, Scratch};
use gpcurves::Results;
use gpcurves::results::Outcome;

const PATH_GRAPH: &str = "a b\nb c\nc d\nd e\ne f\n";

const ON_FILE: &str = r#"noise = 0.1
nu = 0.5
graph = { kind = "file", path = "edges.txt" }
kernel = { kind = "random-walk", p = 2, a = 2 }
cavity.precision = 0.05
simulation.precision = 0.05
"#;

#[test]
fn a_config_means_the_same_in_any_encoding() {
    let scratch = Scratch::new();
    let text = format!("title = \"Matérn\"\nmethods = \"eigenvalue\"\n{SMALL}");
    let windows = text.replace('\n', "\r\n").replace("a = 2", "a = 2.0");
    let utf16 = format!("\u{feff}{windows}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin = text.replace('\n', "\r").chars().map(|c| c as u8).collect();
    for (name, bytes) in [
        ("clean", text.into_bytes()),
        ("bom", format!("\u{feff}{windows}").into()),
        ("utf16", utf16),
        ("latin", latin),
    ] {
        scratch.write("job.toml", bytes);
        scratch.run(&format!("job.toml --out {name}"), 0);
        scratch.assert_same("clean", name);
    }
}

#[test]
fn paths_start_at_the_config_and_absolute_ones_stay_out_of_the_results() {
    let scratch = Scratch::new();
    scratch.write("study/edges.txt", PATH_GRAPH);
    scratch.write("study/relative.toml", ON_FILE);
    let absolute = format!("'{}'", scratch.path("study/edges.txt").display());
    scratch.write("absolute.toml", ON_FILE.replace("\"edges.txt\"", &absolute));
    scratch.run("study/relative.toml", 0);
    scratch.run("absolute.toml", 0);
    scratch.assert_same("out/relative", "out/absolute");

    // Work saved for the old content of a file is not reused for the new.
    scratch.write("study/edges.txt", PATH_GRAPH.replace("e f", "b f"));
    assert!(
        !scratch
            .run("study/relative.toml", 0)
            .err
            .contains("saved earlier")
    );
    scratch.write("study/edges.txt", "");
    scratch
        .run("study/relative.toml", 2)
        .says("line 3: `graph.path`");
}

#[test]
fn a_fixed_target_is_standardised_and_shown_beside_the_models_own_estimate() {
    let scratch = Scratch::new();
    scratch.write("edges.txt", PATH_GRAPH);
    scratch.write("values.csv", "node,value\na,1\nb,1\nc,1\nd,5\ne,5\nf,5\n");
    scratch.write(
        "job.toml",
        ON_FILE.replace("0.5", "[0, 0.5]") + "teacher.target.path = 'values.csv'",
    );
    for (standardise, mean_square) in [(true, 1.0), (false, 13.0)] {
        scratch.run(
            &format!("job.toml --set teacher.target.standardise={standardise}"),
            0,
        );
        let results = Results::load(scratch.path("out/job")).unwrap();
        let without_data = |method| results.panels[0].point(method, 0.1, 0.0).unwrap().error;
        assert!((without_data("simulation") - mean_square).abs() < 1e-9);
        assert!((without_data("self-estimate") - 1.0).abs() < 1e-9);
    }
}

#[test]
fn a_students_graph_is_matched_by_the_nodes_names() {
    let scratch = Scratch::new();
    scratch.write("edges.txt", PATH_GRAPH);
    scratch.write("shuffled.txt", "f e\nb c\nd e\nb a\nc d\n");
    scratch.write(
        "job.toml",
        format!("{ON_FILE}methods = 'simulation'\nstudent_graph.path = 'shuffled.txt'"),
    );
    scratch.run("job.toml", 0);
    let model = &Results::load(scratch.path("out/job")).unwrap().panels[0].model;
    assert!(model["graph"].is_object() && model["graph"] == model["student_graph"]);
}

#[test]
fn a_theory_file_is_judged() {
    let scratch = Scratch::new();
    scratch.write(
        "job.toml",
        format!("{SMALL}[[panel]]\n[[panel.theory]]\nname = 'flat'\npath = 'flat.csv'"),
    );
    scratch.write(
        "flat.csv",
        "My theory\n\nNoise;Nu;Error\n0,1;0,3;0,9\n0,1;1;0,9\n",
    );
    scratch.run("job.toml --strict=flat", 1);
    let results = Results::load(scratch.path("out/job")).unwrap();
    let verdict = results
        .verdicts()
        .find(|verdict| verdict.method == "flat")
        .unwrap();
    assert_eq!((verdict.outcome, verdict.noise), (Outcome::Disagrees, 0.1));

    scratch.write("flat.csv", "noise,nu,error\n0.1,0.3,0.9\n0.1,1,-0.9\n");
    scratch.run("job.toml", 2).says("flat.csv, line 3");
}
