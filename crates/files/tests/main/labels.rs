//! Labels and covariates as they come.

use crate::tables::{columns, with_file};
use crate::{assert_refused, read};
use gpcurves_files::{Column, Labels, Network, NodeColumns, ReadError, Source, Table};

/// The path on the nodes 0 to 29.
fn path() -> Network {
    let edges = String::from_iter((0..29).map(|k| format!("{k},{}\n", k + 1)));
    read(&format!("from,to\n{edges}")).unwrap()
}

fn labels(text: &str, set: impl FnOnce(&mut NodeColumns)) -> Result<Labels, ReadError> {
    let mut columns = NodeColumns::default();
    set(&mut columns);
    with_file(text, |file| path().read_labels(file, &columns))
}

/// The values of a column `y`, whose cells are separated by spaces.
fn column(cells: &str, set: impl FnOnce(&mut NodeColumns)) -> Result<Labels, ReadError> {
    let rows = cells
        .split(' ')
        .enumerate()
        .map(|(k, cell)| format!("{k};{cell}\n"));
    labels(&format!("node;y\n{}", String::from_iter(rows)), set)
}

fn values(found: Result<Labels, ReadError>) -> Vec<f64> {
    found.unwrap().values.iter().map(|label| label.1).collect()
}

#[test]
fn words_and_truths_are_categories() {
    let found = column("oak NA None elm oak", |_| {}).unwrap();
    assert_eq!(found.classes, ["None", "elm", "oak"]);
    assert_eq!(found.values, [(0, 2.0), (2, 0.0), (3, 1.0), (4, 2.0)]);
    assert_eq!(
        column("TRUE False true", |_| {}).unwrap().classes,
        ["false", "true"]
    );
    assert_eq!(
        column("7 3 7", |columns| columns.categorical = vec!["y".into()])
            .unwrap()
            .classes,
        ["3", "7"]
    );
    assert_refused(column("oak Oak elm", |_| {}), 1, "may be one category");
    assert_refused(column("1.5 ND 2.5", |_| {}), 3, "(--missing-value ND)");
    assert_eq!(
        values(column("1.5 ND 2.5", |columns| columns.missing_values =
            vec!["ND".into()])),
        [1.5, 2.5]
    );
    assert_refused(
        column("1kg 2kg 3kg 4kg 5kg 6kg 7kg 8kg 9kg 10kg", |_| {}),
        1,
        "without units",
    );
    assert_eq!(
        labels("site,kind / 3,oak / 4,elm / 9,oak", |_| {})
            .unwrap()
            .values
            .len(),
        3
    );
}

#[test]
fn numbers_come_with_units_and_marks_for_thousands() {
    assert_eq!(values(column("39.8% 7% NA", |_| {})), [39.8, 7.0]);
    assert_eq!(
        values(column("$1,200.50 -$3 $2,000", |_| {})),
        [1200.5, -3.0, 2000.0]
    );
    assert_eq!(values(column("1.200,5€ 3€", |_| {})), [1200.5, 3.0]);
    assert_refused(column("39.8% 0.4", |_| {}), 3, "another unit");
    assert_refused(column("3.5 <0.5", |_| {}), 3, "detection limit");
    assert_refused(column("1.668 987", |_| {}), 2, "thousands");
    assert_eq!(values(column("1.668 2 3.125", |_| {})), [1.668, 2.0, 3.125]);
    let german = labels("node;y;x / 1;1.668;13,3 / 2;987;9", |columns| {
        columns.value = Some("y".into())
    });
    assert_eq!(values(german), [1668.0, 987.0]);
    assert_refused(
        labels("node,y / 1,0,5 / 2,3,5", |_| {}),
        2,
        "one more field",
    );
}

#[test]
fn a_code_for_missing_stops_the_reading_and_skew_does_not() {
    let usual = "24 27.5 31 29 44 38 35.5 40 33";
    for code in [
        "-1",
        "-9",
        "99",
        "999.9",
        "-9999",
        "-666666666",
        "1e20",
        "-32768",
        "-1234 -1234",
        "5000 5000",
    ] {
        let cells = format!("{usual} {code}");
        assert_refused(column(&cells, |_| {}), 11, "--missing-value");
        let code = vec![code.split(' ').next().unwrap().to_owned()];
        assert_eq!(
            values(column(&cells, |columns| columns.missing_values = code.clone())).len(),
            9
        );
        assert!(values(column(&cells, |columns| columns.kept_values = code.clone())).len() > 9);
    }
    assert_refused(
        column(&format!("{usual} -999999999 -666666666"), |_| {}),
        12,
        "code",
    );
    assert_refused(column("0 1 1 0 99", |_| {}), 6, "code");
    for cells in [
        "1 2 2 3 5 8 13 40 90 41000",
        "0 0 0 0 20.5 21 20.7 20.9",
        "-1 0 1 1 0 -1",
        "-1 1 1",
        "-3 -1 4 2.5 0 7 8 9 1",
    ] {
        assert!(
            column(cells, |_| {}).unwrap().warnings.is_empty(),
            "{cells}"
        );
    }
    assert!(column("0 1 2 3 5 8 13 21 -1 -1", |_| {}).unwrap().warnings[0].contains("-1"));
}

#[test]
fn rows_that_a_column_tells_apart_are_not_pooled_unasked() {
    let text = "fid,node,year,value / 1,5,2019,1.5 / 2,5,2020,2.5 / 3,7,2019,3.5 / 4,7,2020,4.5 / 5,8,2019,1";
    assert_refused(labels(text, |_| {}), 3, "(--where year=2019)");
    assert_eq!(
        values(labels(text, |columns| columns.filters = vec!["Year=2020".into()])),
        [2.5, 4.5]
    );
    assert_eq!(values(labels(text, |columns| columns.pool = true)).len(), 5);
    assert_refused(
        labels(text, |columns| columns.filters = vec!["year=2021".into()]),
        1,
        "`2019`, `2020`",
    );
    assert_eq!(
        values(labels("fid,node,value / 1,5,1.5 / 2,5,2.5 / 3,7,1", |_| {})).len(),
        3
    );
}

#[test]
fn a_covariate_of_categories_gives_a_term_for_each_but_the_commonest() {
    let text = "node,y,use / 0,1,road / 1,2,park / 2,3,road / 3,4,park / 4,5,road / 5,,lake / 6,,";
    let found = labels(text, |columns| columns.covariates = vec!["use".into()]).unwrap();
    assert_eq!(found.terms, ["use=park"]);
    assert_eq!(
        found.covariates[0][..6],
        [0.0, 1.0, 0.0, 1.0, 0.0, 0.0].map(Some)
    );
    assert!(found.covariates[0][6].is_none() && found.warnings[0].contains("`lake`"));
}

#[test]
fn further_columns_go_with_the_labels_and_with_the_nodes() {
    let found = labels(
        "node,y,se,town / 2,5,0.1,Ely / 1,,0.2,Rye / 2,4,0.3,Ely",
        |columns| {
            (columns.numbers, columns.texts) = (vec!["se".into()], vec!["town".into()]);
        },
    );
    let Labels {
        values,
        numbers,
        texts,
        ..
    } = found.unwrap();
    assert_eq!(
        (values, &numbers[0].by_label),
        (vec![(2, 4.0), (2, 5.0)], &vec![0.3, 0.1])
    );
    assert_eq!(numbers[0].by_node[1..3], [0.2, 0.2]);
    assert_eq!(
        texts[0][..3],
        [None, Some("Rye".into()), Some("Ely".into())]
    );
}

#[test]
fn the_nodes_are_found_by_name_or_asked_for() {
    let nodes = |text: &str| {
        let found = labels(text, |columns| columns.value = Some("y".into()));
        found.map(|found| Vec::from_iter(found.values.iter().map(|label| label.0)))
    };
    for text in [
        ",site,y / 0,7,0.5 / 1,9,1.5 / 2,12,2.5",
        "fid,node,y / 1,7,0.5 / 2,9,1.5 / 3,12,2.5",
        "y,age,site / 0.5,20,7 / 1.5,61,9 / 2.5,20,12",
        "y,urban,site / 0.5,1,7 / 1.5,1,9 / 2.5,1,12",
        "Survey, May /  / y;id / 0,5;7 / 1,5;9 / 2,5;12",
    ] {
        assert_eq!(nodes(text).unwrap(), [7, 9, 12], "{text}");
    }
    for text in [
        "fid,site,y / 2,7,0.5 / 1,9,1.5 / 3,12,2.5",
        "id,site,y / 1,7,0.5 / 2,9,1.5 / 3,99,2.5",
        "fid,site,y / 1,S7,0.5 / 2,S9,1.5 / 3,S12,2.5",
        ",y / 0,0.5 / 1,1.5 / 2,2.5",
    ] {
        assert_refused(nodes(text), 1, "--node-column");
    }
    let near = |name: &str| {
        labels("node,age <65 / 1,2.5", |columns| {
            columns.value = Some(name.into())
        })
    };
    assert!(near("Age_<65").is_ok());
    assert_refused(near("age >65"), 1, "no column");
}

#[test]
fn a_table_in_memory_is_read_as_its_file_is() {
    let table = Table::new(vec![
        Column::texts("use", ["park", " road", "park ", "road", ""]),
        Column::numbers("site", vec![3.0, 9.0, 4.0, 20.0, 7.0]),
        Column::integers("y", &[-4, 50, 60, 1_000_000_007, 80]),
    ]);
    let text = "use,site,y / park,3,-4 / road,9,50 / park,4,60 / road,20,1000000007 / ,7,80";
    let request = columns(None, Some("y"), &["use"]);
    let from_memory = path().read_labels(Source::Memory(table.unwrap().into()), &request);
    let from_file = labels(text, |columns| *columns = request);
    assert_eq!(from_memory.unwrap(), from_file.unwrap());
}
