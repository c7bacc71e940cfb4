//! Keeps the README and the pages under `docs/` true.
//!
//! Every `reproduce` command in an `sh` block is run, in the order of its page. A block that has
//! `title="NAME"` after its language is first written to that file.

use crate::support::{Scratch, copy_folder, root};
use std::fs;

/// Each page's path from the workspace's top folder, and its text.
fn pages() -> Vec<(String, String)> {
    let names = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let mut paths: Vec<_> = names
        .map(|name| format!("docs/{}", name.display()))
        .collect();
    paths.sort();
    paths.insert(0, "README.md".into());
    paths.retain(|path| path.ends_with(".md") && root().join(path).exists());
    paths
        .into_iter()
        .map(|path| (path.clone(), fs::read_to_string(root().join(path)).unwrap()))
        .collect()
}

/// The first line and the body of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'))
}

/// What follows the program's name, if `line` starts it.
fn arguments(line: &str) -> Option<&str> {
    let line = line.trim().trim_start_matches("$ ");
    let launcher = ["cargo run ", "mpirun ", "srun "]
        .iter()
        .any(|word| line.starts_with(word));
    let (before, after) = line.split_once("reproduce ")?;
    (launcher || before.is_empty()).then(|| after.trim_start_matches("-- "))
}

/// Whether the command runs a config that takes long. Those are only planned.
fn is_long(arguments: &str) -> bool {
    let config = arguments
        .trim_start_matches("run ")
        .split(' ')
        .next()
        .unwrap();
    let is_shipped = root()
        .join(format!(
            "configs/{}.toml",
            config
                .trim_start_matches("configs/")
                .trim_end_matches(".toml")
        ))
        .exists();
    is_shipped && !config.contains("quick")
}

#[cfg(unix)]
#[test]
fn every_command_runs() {
    let scratch = Scratch::new();
    for (from, to) in [
        ("configs", "configs"),
        ("examples", "examples"),
        ("results", "results"),
        ("results", "out"),
    ] {
        if root().join(from).is_dir() {
            copy_folder(&root().join(from), &scratch.path(to));
        }
    }
    let (mut commands, mut failures) = (0, String::new());
    for (path, page) in pages() {
        for (info, body) in blocks(&page) {
            if let Some((_, name)) = info.split_once("title=") {
                scratch.write(name.trim().trim_matches('"'), body);
            } else if matches!(info.trim(), "sh" | "bash" | "console") {
                for arguments in body.replace("\\\n", " ").lines().filter_map(arguments) {
                    let status = arguments
                        .split_once("# exits ")
                        .map_or(0, |(_, status)| status[..1].parse().unwrap());
                    let (arguments, only_plan) = match is_long(arguments) {
                        true => (arguments.replace(" --dry-run", ""), "--dry-run=0"),
                        false => (arguments.into(), ""),
                    };
                    let script = format!(
                        "reproduce() {{ \"$BINARY\" \"$@\" {only_plan}; }}\nreproduce {arguments}"
                    );
                    let output = scratch.shell_output(&script);
                    if output.status.code() != Some(if only_plan.is_empty() { status } else { 0 }) {
                        let said = String::from_utf8_lossy(&output.stderr);
                        failures +=
                            &format!("{path}: reproduce {arguments}\n{}\n{said}\n", output.status);
                    }
                    commands += 1;
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
    assert!(commands >= 10, "only {commands} commands were found");
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let listed = include_str!("../../src/manual.rs");
    for (path, page) in pages() {
        let has_rust = blocks(&page).any(|(info, _)| info.starts_with("rust"));
        assert!(
            !has_rust || listed.contains(&path),
            "add {path} to src/manual.rs"
        );
    }
}

#[test]
fn the_schema_and_the_reference_have_every_key() {
    let schema = Scratch::new().run("schema", 0).out;
    let stored = fs::read_to_string(root().join("docs/config.schema.json")).unwrap();
    assert!(
        schema == stored,
        "run `reproduce schema > docs/config.schema.json`"
    );

    let page = fs::read_to_string(root().join("docs/config.md")).unwrap();
    let mut open = vec![serde_json::from_str::<serde_json::Value>(&schema).unwrap()];
    while let Some(value) = open.pop() {
        for key in value["properties"]
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.keys())
        {
            assert!(
                page.contains(key),
                "docs/config.md does not mention `{key}`"
            );
        }
        open.extend(
            value
                .as_object()
                .into_iter()
                .flat_map(|entries| entries.values().cloned()),
        );
        open.extend(value.as_array().into_iter().flatten().cloned());
    }
}
