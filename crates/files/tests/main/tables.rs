//! Tables, lists of nodes and values on nodes.

use crate::{assert_refused, read};
use gpcurves_files::{Labels, NodeColumns, NodeList, ReadError, read_table};
use proptest::{collection::vec, option, prelude::*, sample::select};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Saves text, in which ` / ` separates lines, for as long as `read` takes.
pub fn with_file<T>(text: &str, read: impl FnOnce(&Path) -> T) -> T {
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
    with_file(text, |path| {
        read(graph)
            .unwrap()
            .read_node_list(path, &NodeColumns::default())
    })
    .map(|list| list.counts)
}

fn values(text: &str, column: Option<&str>) -> Result<Vec<f64>, ReadError> {
    with_file(text, |path| {
        read(NUMBERS)
            .unwrap()
            .read_target(path, &columns(None, column, &[]))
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
    assert_refused(errors("nu,ERROR,Error / 1,2,3"), 1, "two columns");
    assert_refused(errors("nu,error / 1,0,5"), 2, "one more field");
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
    assert_refused(counts(NUMBERS, "node,count / 2,- / 1,2"), 2, "no number");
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
    assert_refused(values("1 5 / 2 5", None), 1, "node `3` has none");
    assert_refused(values("1 5 / 2 5 / 3 5 / 1 6", None), 4, "already has");
    assert_refused(values("1 5 / 2 NaN / 3 5", None), 2, "no number");
}

pub fn columns(node: Option<&str>, value: Option<&str>, covariates: &[&str]) -> NodeColumns {
    let mut columns = NodeColumns::default();
    (columns.node, columns.value) = (node.map(String::from), value.map(String::from));
    columns.covariates = covariates.iter().map(|name| name.to_string()).collect();
    columns
}

fn labels(text: &str, columns: &NodeColumns) -> Result<Labels, ReadError> {
    with_file(text, |path| {
        read(NUMBERS).unwrap().read_labels(path, columns)
    })
}

fn list(graph: &str, text: &str, node: Option<&str>) -> Result<NodeList, ReadError> {
    with_file(text, |path| {
        read(graph)
            .unwrap()
            .read_node_list(path, &columns(node, None, &[]))
    })
}

#[test]
fn a_row_without_a_value_is_listed_but_is_no_example() {
    for text in [
        "node,value / 1,3.2 / 2, / 3,NA",
        "1,3.2 / 2, / 3,NA",
        "id;speed / 2; / 1;3,2 / 3;n/a",
    ] {
        let found = list(NUMBERS, text, None).unwrap();
        assert_eq!(found.counts, [1, 0, 0], "{text}");
        let listed = with_file(text, |path| {
            read(NUMBERS)
                .unwrap()
                .read_candidates(path, &NodeColumns::default())
        });
        assert_eq!(listed.unwrap(), [0, 1, 2], "{text}");
    }
    let remarks = list(NUMBERS, "node,remark / 1,new / 2,", None).unwrap();
    assert_eq!(remarks.counts, [1, 1, 0]);
    let doubtful = list(NUMBERS, "node,x,speed / 1,0.5,7 / 2,0.5,", None);
    assert_refused(doubtful, 3, "nothing in column `speed`");
}

#[test]
fn a_header_of_any_words_survives_a_word_in_any_row_and_any_order_of_columns() {
    let plain = NodeColumns::default();
    for text in ["site,price / 1,0.5 / 3,2.5", "price,site / 0.5,1 / 2.5,3"] {
        assert_eq!(labels(text, &plain).unwrap().values, [(0, 0.5), (2, 2.5)]);
    }
    for (text, line) in [
        ("site,price / 1,cheap / 2,1.5 / 3,2.5", 2),
        ("price,site / 0.5,1 / cheap,2 / 2.5,3", 3),
        ("kind,site,price / a,1,0.5 / b,2,cheap / c,3,2.5", 3),
    ] {
        assert_refused(labels(text, &plain), line, "`cheap` is not a number");
    }
}

#[test]
fn row_numbers_are_not_taken_for_nodes() {
    assert_eq!(
        list(NUMBERS, "3 / 2", Some("site")).unwrap().counts,
        [0, 1, 1]
    );
    assert_eq!(
        counts(NUMBERS, "index,sensor_id / 1,3 / 2,2").unwrap(),
        [0, 1, 1]
    );
    assert_eq!(
        counts(NUMBERS, "\"\",\"x\" / \"1\",3 / \"2\",2").unwrap(),
        [0, 1, 1]
    );
    for text in ["id,sensor_id / 1,3 / 2,2", "sensor,reading / 1,3 / 2,2"] {
        assert_refused(counts(NUMBERS, text), 1, "--node-column");
        assert_eq!(list(NUMBERS, text, Some("2")).unwrap().counts, [0, 1, 1]);
    }
    assert_eq!(
        counts(NUMBERS, "\"node\" / \"1\" 3 / \"2\" 2").unwrap(),
        [0, 1, 1]
    );
    assert_refused(
        list(NUMBERS, "node / 1", Some("site")),
        1,
        "no column `site`",
    );
}

#[test]
fn a_node_is_found_by_its_id_or_its_label_unless_they_clash() {
    let graph = |a, b| {
        format!(
            "<graphml><key id='l' for='node' attr.name='label'/><graph><node id='1'><data key='l'>{a}</data></node>\
             <node id='2'><data key='l'>{b}</data></node></graph></graphml>"
        )
    };
    assert_eq!(
        counts(&graph("Mill", "Quay"), "Quay / 2 / 1").unwrap(),
        [1, 2]
    );
    assert_refused(
        counts(&graph("2", "3"), "2 / 3"),
        2,
        "`3` is not in the graph",
    );
}

#[test]
fn labels_come_with_their_covariates() {
    let text = "site,height,x / 3,1.5,7 / 1,NA,8 / 3,2.5,7 / 2,0,";
    let found = labels(text, &columns(Some("site"), None, &["x"])).unwrap();
    assert_eq!(found.values, [(1, 0.0), (2, 1.5), (2, 2.5)]);
    assert_eq!(found.column, "height");
    assert_eq!(found.covariates, [[Some(8.0), None, Some(7.0)]]);
    let plain = NodeColumns::default();
    assert_eq!(
        labels("# node value / 2 0.5", &plain).unwrap().column,
        "value"
    );
    assert_refused(labels(text, &plain), 1, "`height`, `x`");
    assert_refused(
        labels("node,y / 1,0.5 / 2,high", &plain),
        3,
        "`high` is not a number, in column `y`",
    );
    assert_refused(
        labels("node,y / 1,0.5 / 02,1", &plain),
        3,
        "did you mean `2`",
    );
    let with_x = columns(None, Some("y"), &["x"]);
    assert_refused(
        labels("node,y,x / 1,0,5 / 1,0,6", &with_x),
        3,
        "already has the value `5`",
    );
    assert_refused(labels("node,y,x,x / 1,0,5,6", &with_x), 1, "two columns");
}

proptest! {
    #![proptest_config(crate::writers::seeded(300))]

    #[test]
    fn labels_round_trip(
        rows in vec((0..3usize, option::of(-1e6..1e6)), 0..12),
        separator in select(&[",", ";", "\t"][..]),
        gap in select(&["", "NA", "nan"][..]),
    ) {
        let row = |(k, (node, value)): (usize, &(usize, Option<f64>))| {
            let value = value.map_or(gap.into(), |value| value.to_string());
            [k.to_string(), value, (node + 1).to_string()].join(separator) + "\n"
        };
        let text = ["", "y", "node\n"].join(separator) + &rows.iter().enumerate().map(row).collect::<String>();
        let mut labelled: Vec<(usize, f64)> = rows.iter().filter_map(|&(node, value)| Some((node, value?))).collect();
        labelled.sort_by(|a, b| a.partial_cmp(b).unwrap());
        prop_assert_eq!(labels(&text, &columns(None, Some("y"), &[])).unwrap().values, labelled);
    }

    #[test]
    fn scraps_of_tables_give_only_finite_labels(text in "(node|value|x|NA|inf|[0-4]|[.,;\t \n\"#]){0,16}", node in option::of("[x12]")) {
        let found = labels(&text, &columns(node.as_deref(), None, &[]));
        prop_assert!(found.iter().flat_map(|found| &found.values).all(|&(node, value)| node < 3 && value.is_finite()));
        prop_assert!(list(NUMBERS, &text, node.as_deref()).iter().all(|list| list.counts.len() == 3));
    }
}
