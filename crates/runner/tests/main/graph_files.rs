//! Graph files and tables of nodes, through the commands.

use crate::support::{Scratch, copy_folder, root};
use serde_json::{Value, json};

fn with_fixtures(folder: &str) -> Scratch {
    let scratch = Scratch::new();
    copy_folder(
        &root().join("crates/files/tests/fixtures").join(folder),
        &scratch.path(""),
    );
    scratch
}

fn printed(scratch: &Scratch, command: &str) -> Value {
    serde_json::from_str(&scratch.run(&format!("{command} --json"), 0).out).unwrap()
}

/// The index gives each command's right outcomes. Its cases in Python are tested there.
#[test]
fn every_table_is_read_rightly_or_refused_with_its_cause() {
    let scratch = with_fixtures("tables");
    let index: Vec<Value> = serde_json::from_str(&scratch.text("index.json")).unwrap();
    for case in index.iter().filter(|case| case["command"].is_array()) {
        let words = case["command"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(Value::as_str);
        let output = scratch
            .command("")
            .args(words)
            .arg("--json")
            .output()
            .unwrap();
        let said = String::from_utf8(output.stderr).unwrap().to_lowercase();
        let says = |pattern: &Value| {
            let has = |choice: &str| choice.split(['.', '*']).all(|word| said.contains(word));
            pattern
                .as_str()
                .is_none_or(|pattern| pattern.to_lowercase().split('|').any(has))
        };
        let found: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let is_near = |(key, wanted): (&String, &Value)| {
            let found = key.split('.').fold(&found, |value, key| &value[key]);
            let ratio = found.as_f64().unwrap_or(0.0) / wanted.as_f64().unwrap();
            found == wanted || (wanted.is_f64() && (ratio - 1.0).abs() < 0.15)
        };
        let holds = |right: &Value| match output.status.code() {
            Some(2) => right["refused"].is_string() && says(&right["refused"]),
            Some(0) if right["refused"].is_null() => {
                says(&right["warns"])
                    && right["values"]
                        .as_object()
                        .into_iter()
                        .flatten()
                        .all(is_near)
            }
            _ => false,
        };
        assert!(
            case["right"].as_array().unwrap().iter().any(holds),
            "{}: {said}",
            case["id"]
        );
    }
}

#[test]
fn the_flags_for_tables_settle_what_they_are_advised_for() {
    let scratch = with_fixtures("tables");
    for (table, flags, labels, terms) in [
        ("qgis-fid.csv", "--column no2 --node-column site", 40, 1),
        ("long.csv", "--where parameter=no2", 40, 1),
        ("long.csv", "--pool", 80, 1),
        ("tok-m1.csv", "--missing-value -1", 37, 1),
        ("tok-m1.csv", "--keep-value -1", 40, 1),
        (
            "cat.csv",
            "--covariates landuse --categorical landuse",
            40,
            3,
        ),
    ] {
        let found = printed(
            &scratch,
            &format!("fit grid.csv --p 10 --force --labels {table} {flags}"),
        );
        assert_eq!(found["labels"], labels, "{flags}");
        assert_eq!(
            found["coefficients"].as_array().unwrap().len(),
            terms,
            "{flags}"
        );
    }
}

const JOB: &str = "noise = 0.1\nnu = 0.5\nmethods = 'eigenvalue'\n\
    kernel = { kind = 'random-walk', p = 1, a = 2 }\ngraph = { kind = 'file', path = 'roads.csv' }";

fn with_roads() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("roads.csv", "from,to,weight,length\na,b,2,5\nb,c,3,7\n");
    scratch.write("job.toml", JOB);
    scratch
}

#[test]
fn the_json_records_the_weights_and_what_was_ignored() {
    let scratch = with_roads();
    for (flags, weights, ignored) in [
        ("", json!("weight"), json!(["length"])),
        ("--unweighted", json!(null), json!(["length", "weight"])),
        ("--invert-weights", json!("length"), json!(["weight"])),
    ] {
        let found = printed(&scratch, &format!("inspect roads.csv {flags}"));
        assert_eq!((&found["weights"], &found["ignored"]), (&weights, &ignored));
        let found = printed(&scratch, &format!("variance roads.csv {flags}"));
        assert_eq!(
            found["reading"],
            json!({ "weights": weights, "ignored": ignored })
        );
    }
    scratch.run("inspect roads.csv --unweighted --weighted", 2);
}

#[test]
fn a_stored_config_keeps_its_weights_or_their_absence() {
    let scratch = with_roads();
    let is_weighted = |folder: &str| {
        scratch
            .text(&format!("{folder}/results.json"))
            .contains("\"weighted\":true")
    };
    scratch.run("-q job.toml --out default", 0);
    assert!(is_weighted("default"));
    // A shard without this field was written when weights had to be asked for.
    scratch.run(
        "-q job.toml --set graph.weighted=false --shard 1/1 --out shard",
        0,
    );
    let mut manifest: Value = serde_json::from_str(&scratch.text("shard/shard.json")).unwrap();
    manifest["config"]["sets"] = json!([]);
    manifest["config"]
        .as_object_mut()
        .unwrap()
        .remove("ignores_weights")
        .unwrap();
    scratch.write("shard/shard.json", manifest.to_string());
    scratch.run("merge -q shard --out merged", 0);
    assert!(!is_weighted("merged"));
}

#[test]
fn a_warning_reaches_every_command_however_quiet() {
    let scratch = with_roads();
    scratch.write(
        "job.toml",
        JOB.replace("'roads.csv'", "'roads.csv', weight_column = 'length'"),
    );
    for command in [
        "inspect roads.csv --weight-column length",
        "variance -q roads.csv --weight-column length",
        "predict -q roads.csv --weight-column length --p 2",
        "-q job.toml",
        "-q job.toml --shard 1/1 --out shard",
        "merge -q shard",
    ] {
        scratch
            .run(command, 0)
            .says("warning: ")
            .says("roads.csv: `length` holds lengths");
    }
    let job = gpcurves::Job::load(scratch.path("job.toml")).unwrap();
    assert!(job.warnings()[0].contains("`invert_weights = true`"));
}
