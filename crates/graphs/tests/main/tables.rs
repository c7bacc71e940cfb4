//! Tables, lists of nodes and values on nodes.

use crate::{assert_refused, read};
use gpcurves_graphs::{ReadError, read_table};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Saves text, in which ` / ` separates lines, for as long as `read` takes.
fn with_file<T>(text: &str, read: impl FnOnce(&Path) -> T) -> T {
    static FILES: AtomicUsize = AtomicUsize::new(0);
    let name = format!(
        "table-{}-{}",
        std::process::id(),
        FILES.fetch_add(1, Ordering::Relaxed)
    );
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text.replace(" / ", "\n")).unwrap();
    let result = read(&path);
    std::fs::remove_file(path).unwrap();
    result
}

const TOWNS: &str = "from,to / Le Havre,\"Paris, TX\" / \"Paris, TX\",Reno";
const NUMBERS: &str = "1 2 / 2 3";

fn counts(graph: &str, text: &str) -> Result<Vec<u32>, ReadError> {
    with_file(text, |path| read(graph).unwrap().read_nodes(path))
}

fn values(text: &str, column: Option<&str>) -> Result<Vec<f64>, ReadError> {
    with_file(text, |path| {
        read(NUMBERS).unwrap().read_values(path, column)
    })
}

fn errors(text: &str) -> Result<Vec<f64>, ReadError> {
    with_file(text, |path| {
        read_table(path, &["nu", "error"])?.numbers("error")
    })
}

#[test]
fn a_table_is_found_under_any_dress() {
    for text in [
        "nu,error / 1,0.5 / 2,0.25",
        "My theory, v2 /  / Error;NU / 0,5;1 / ; / 2,5E-1;2",
        "# nu error / 1 0.5 / 2 0.25",
        "\"nu\"\t\"std_error\"\t\"error\" / 1\t\t0.5 / 2\t0.1\t0.25",
    ] {
        assert_eq!(errors(text).unwrap(), [0.5, 0.25], "{text}");
    }
    let table = with_file("nu,Std. Error /  / 1, / 2,0.1", |path| {
        read_table(path, &["nu"])
    })
    .unwrap();
    assert_eq!(table.lines(), [3, 4]);
    assert_eq!(
        table.optional_numbers("std_error").unwrap(),
        [None, Some(0.1)]
    );
    assert_eq!(table.optional_numbers("other").unwrap(), [None, None]);
}

#[test]
fn a_bad_table_names_its_line() {
    assert_refused(errors("1,0.5"), 1, "header with the columns nu, error");
    assert_refused(errors("nu,error"), 1, "no rows");
    assert_refused(errors("nu,error,Error / 1,2,3"), 1, "two columns");
    assert_refused(errors("nu,error / 1,0,5"), 2, "3 fields");
    assert_refused(errors("nu,error / 1,0.5 / 2,"), 3, "no number");
    assert_refused(errors("nu,error / 1,inf"), 2, "finite");
}

#[test]
fn observed_nodes_are_found_under_any_dress() {
    for text in [
        "Le Havre / Paris, TX / Le Havre",
        "Sensors of 2020 /  / NODE / \"Paris, TX\" /  Le Havre  / Le Havre",
        "count;name / 2;Le Havre / 1;Paris, TX / 0;Reno",
        "town,reading / Le Havre,0.5 / \"Paris, TX\",1 / Le Havre,2",
        "Le Havre\t0.5 / Paris, TX\t1.5 / Le Havre\t2",
        "Le Havre; Paris, TX; Le\u{a0}Havre",
    ] {
        assert_eq!(counts(TOWNS, text).unwrap(), [2, 1, 0], "{text}");
    }
    assert_eq!(
        counts(NUMBERS, ",node / 0,3.0 / 1,2E+00").unwrap(),
        [0, 1, 1]
    );
    assert_eq!(counts(NUMBERS, "node").unwrap(), [0, 0, 0]);
}

#[test]
fn a_doubtful_or_unknown_node_is_an_error() {
    assert_refused(
        counts(TOWNS, "Rome / Reno"),
        1,
        "`Rome` is not in the graph",
    );
    assert_refused(
        counts(TOWNS, "Reno / le havre"),
        2,
        "did you mean `Le Havre`",
    );
    assert_refused(counts(NUMBERS, ""), 0, "empty");
    assert_refused(counts(NUMBERS, "1 / #N/A"), 2, "`#N/A` is not in the graph");
    assert_refused(counts(NUMBERS, "node,count / -,- / 1,2"), 2, "no number");
    assert_refused(counts(NUMBERS, "1 / 4"), 2, "`4` is not in the graph");
    assert_refused(counts(NUMBERS, "1,2 / 3,1"), 1, "node,count");
    assert_refused(counts(NUMBERS, "node,count / 1,0.5"), 2, "whole number");
}

#[test]
fn every_node_gets_one_value() {
    for (text, column) in [
        ("3 -1 / 1 0.5 / 2 7", None),
        ("Height;Node / 0,5;1 / 7;2 / −1;3", None),
        ("id,x,y / 1,9,0.5 / 2,9,7 / 3,9,-1", Some("Y")),
    ] {
        assert_eq!(values(text, column).unwrap(), [0.5, 7.0, -1.0], "{text}");
    }
    assert_refused(
        values("id,x,y / 1,9,0.5", None),
        1,
        "choose one with `column`",
    );
    assert_refused(values("1 5 / 2 5", None), 0, "node `3` has none");
    assert_refused(values("1 5 / 2 5 / 3 5 / 1 6", None), 4, "already has");
    assert_refused(values("1 5 / 2 NaN / 3 5", None), 2, "no number");
}
