//! What a release has promised: its flags, config keys, columns, JSON keys and saved work.
//!
//! `fixtures/released/surface.txt` lists the promises, one to a line. Additions pass, and removals
//! fail. At a release, `PIN_SURFACE=1 cargo test released` adds the new ones to the list.

use crate::support::{Scratch, copy_folder, root};
use gpcurves::Results;
use serde_json::Value;
use std::collections::BTreeSet;

type Surface = BTreeSet<String>;

fn scratch_with(fixture: &str) -> Scratch {
    let (scratch, fixtures) = (Scratch::new(), root().join("crates/runner/tests/fixtures"));
    copy_folder(&fixtures.join(fixture), &scratch.path(""));
    scratch
}

/// Each command's flags, with the words that they take.
fn add_flags(scratch: &Scratch, surface: &mut Surface) {
    let help = scratch.run("-h", 0).out;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for command in commands.map_while(|line| line.split_whitespace().next()) {
        surface.insert(format!("command {command}"));
        if command == "help" {
            continue;
        }
        let mut flag = "";
        let help = scratch.run(&format!("{command} -h"), 0).out;
        for line in help.lines() {
            for word in (line.split_whitespace()).take_while(|word| word.starts_with('-')) {
                flag = word.split([',', '[', '=']).next().unwrap();
                surface.insert(format!("flag {command} {flag}"));
            }
            if let Some((_, words)) = line.split_once("[possible values: ") {
                let words = words.split(']').next().unwrap().split(", ");
                surface.extend(words.map(|word| format!("flag {command} {flag} = {word}")));
            }
        }
    }
}

/// The config keys that `schema` allows below `path`, with the words that they take.
fn add_keys(schema: &Value, path: &str, surface: &mut Surface) {
    for word in schema["enum"].as_array().into_iter().flatten() {
        surface.insert(format!("{path} = {word}"));
    }
    for table in ["properties", "definitions"] {
        for (key, inner) in schema[table].as_object().into_iter().flatten() {
            surface.insert(format!("{path}.{key}"));
            add_keys(inner, &format!("{path}.{key}"), surface);
        }
    }
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    for inner in choices.chain(schema.get("items")) {
        add_keys(inner, path, surface);
    }
}

fn add_json(value: &Value, path: &str, surface: &mut Surface) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        surface.insert(format!("{path}.{key}"));
        add_json(inner, &format!("{path}.{key}"), surface);
    }
    for item in value.as_array().into_iter().flatten() {
        add_json(item, &format!("{path}[]"), surface);
    }
}

/// Columns are pinned with their places, so new ones go at the end.
fn add_columns(table: &str, name: &str, surface: &mut Surface) {
    let columns = table.lines().next().unwrap().split(',').zip(1..);
    surface.extend(columns.map(|(column, place)| format!("column {name} {place:02} {column}")));
}

#[test]
fn released_flags_keys_and_columns_stay() {
    let (scratch, mut surface) = (scratch_with("released"), Surface::new());
    let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    add_flags(&scratch, &mut surface);
    add_keys(&json(&scratch.run("schema", 0).out), "config", &mut surface);

    scratch.run("outputs.toml --out run", 0);
    for entry in scratch.path("run").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".csv") {
            add_columns(&scratch.text(&format!("run/{name}")), &name, &mut surface);
        }
        surface.insert(format!("file {name}"));
    }
    let results = json(&scratch.text("run/results.json"));
    add_json(&results, "json results", &mut surface);
    for (name, arguments) in [
        ("inspect", "graph.csv"),
        ("predict", "graph.csv -p 1 --budget 2 --precision 0.05"),
    ] {
        let printed = scratch.run(&format!("{name} {arguments} --json"), 0).out;
        add_json(&json(&printed), &format!("json {name}"), &mut surface);
    }
    for (name, arguments) in [
        ("table", "run --format csv"),
        ("variance", "graph.csv --suggest 1"),
    ] {
        let printed = scratch.run(&format!("{name} {arguments}"), 0).out;
        add_columns(&printed, name, &mut surface);
    }

    let pinned: Surface = (scratch.text("surface.txt").lines().map(String::from)).collect();
    let removed: Vec<_> = pinned.difference(&surface).collect();
    assert!(removed.is_empty(), "released, but gone: {removed:#?}");
    if std::env::var_os("PIN_SURFACE").is_some() {
        let path = root().join("crates/runner/tests/fixtures/released/surface.txt");
        std::fs::write(path, Vec::from_iter(surface).join("\n") + "\n").unwrap();
    }
    assert!(!pinned.is_empty());
}

#[test]
fn american_spellings_stay() {
    let american = "--normalization local --laplacian normalized";
    scratch_with("released").run(&format!("variance graph.csv {american}"), 0);
}

/// Requires that `command` writes to its last word's folder what `stored` holds, within the errors.
#[track_caller]
fn assert_gives(scratch: &Scratch, command: &str, stored: &Results) {
    assert!(!scratch.run(command, 0).err.contains("damaged"));
    let found = Results::load(scratch.path(command.rsplit(' ').next().unwrap())).unwrap();
    let comparison = gpcurves::compare(&found, stored, gpcurves::Coverage::All);
    assert!(comparison.passed(), "{comparison}");
}

/// The solvers have changed since, so a stale unit in a result would show against a fresh run.
#[test]
fn stored_checkpoints_resume_and_their_stale_units_are_computed_again() {
    for format in ["v1", "v2"] {
        let scratch = scratch_with(format);
        let stored = Results::load(scratch.path("results.json")).unwrap();
        let saved = scratch.read("gpcurves.checkpoint");
        scratch.run("job.toml --out fresh", 0);
        assert_gives(&scratch, "job.toml --out .", &stored);
        scratch.assert_same("fresh", ".");
        assert!(scratch.read("gpcurves.checkpoint").starts_with(&saved));
        if format == "v2" {
            assert_gives(&scratch, "merge shard-1 shard-2 --out merged", &stored);
            scratch.assert_same("fresh", "merged");
        }
    }
}

#[test]
fn results_of_formats_2_and_3_open_whole() {
    for format in ["v2", "v3"] {
        let scratch = scratch_with(format);
        let stored = Results::load(scratch.path("results.json")).unwrap();
        let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(json(&stored.to_json()), json(&scratch.text("results.json")));
    }
}

#[test]
fn work_of_format_3_resumes_and_merges() {
    let scratch = scratch_with("v3");
    let stored = Results::load(scratch.path("results.json")).unwrap();
    assert_gives(&scratch, "merge shard-1 shard-2 --out merged", &stored);
    assert_gives(&scratch, "job.toml --out .", &stored);
}
