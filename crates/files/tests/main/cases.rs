//! Graph files as other programs write them. `fixtures/graphs/index.json` gives the right readings.

use crate::writers::{advice, options};
use crate::{assert_refused, show};
use gpcurves_files::{Network, NodeColumns, ReadError, read};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/graphs")
        .join(name)
}

fn case(name: &str, flags: &str) -> Result<Network, ReadError> {
    read(fixture(name), &options(flags))
}

#[test]
fn every_case_is_read_rightly_or_its_message_leads_there() {
    let index: Value =
        serde_json::from_slice(&std::fs::read(fixture("index.json")).unwrap()).unwrap();
    // Only rewriting these files can settle them.
    let mut unsettled = Vec::new();
    for entry in index["cases"].as_array().unwrap() {
        let file = entry["file"].as_str().unwrap();
        let assert_right = |flags: &str| {
            let Network { graph, report, .. } = case(file, flags).unwrap();
            let found = json!([graph.node_count(), graph.edge_count(), report.warnings]);
            assert_eq!(
                found,
                json!([entry["nodes"], entry["edges"], []]),
                "{file} {flags}"
            );
        };
        if let Some(flags) = entry["flags"].as_array() {
            assert_right(&Vec::from_iter(flags.iter().filter_map(Value::as_str)).join(" "));
        }
        let outcome = case(file, "");
        assert!(
            outcome.is_ok() || entry["without_flags"] != "read",
            "{outcome:?}"
        );
        match advice(&outcome) {
            None if outcome.is_err() => unsettled.push(file),
            flags => assert_right(flags.unwrap_or("")),
        }
    }
    assert_eq!(
        unsettled,
        [
            "nx-spaced-names.txt",
            "hash-source.csv",
            "fips-one-side.csv",
            "excel-rounded-ids.csv"
        ]
    );
}

#[test]
fn the_cases_keep_their_names_and_weights() {
    for (file, expected) in [
        ("yed-labels.graphml", "Mill-Quay"),
        ("escaped-quote.net", "the \"Old\" Mill-Quay Quay-Farm"),
        ("nx-two-weights.txt", "a-b=1 b-c=2"),
        ("nx-numpy-int.txt", "a-b=1 b-c=2.5"),
        ("keys-in-graph.graphml", "a-b=1 b-c=2.5"),
    ] {
        assert_eq!(show(case(file, "")), expected);
    }
    assert_eq!(case("knn.gal", "").unwrap().graph.degree(2), 5);
    assert_refused(
        case("empty-weight.csv", "--weighted"),
        2,
        "the weight is empty",
    );
    assert_eq!(
        case("nx-tuples.txt", "--format edge-list")
            .unwrap()
            .graph
            .edge_count(),
        7
    );
}

#[test]
fn the_cases_find_their_observed_nodes() {
    let counts = |graph, list: &Path| {
        let network = case(graph, "").unwrap();
        network
            .read_node_list(list, &NodeColumns::default())
            .unwrap()
            .counts
    };
    assert_eq!(
        counts("pems-cost.csv", &fixture("sensor-table.csv")),
        [0, 0, 0, 0, 1, 1]
    );
    assert_eq!(
        counts("pems-cost.csv", &fixture("missing-values.csv")),
        [1, 0, 0, 1, 0, 0]
    );
    assert_eq!(
        crate::tables::with_file("Mill", |list| counts("cytoscape.graphml", list)),
        [1, 0, 0]
    );
}
