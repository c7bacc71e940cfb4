//! Adjacency matrices and lists, GAL, GWT, INLA, METIS, DIMACS and edge indices.

use crate::properties::check_outcome;
use crate::writers::{NAMINGS, Sample, advice, read_flagged, samples, seeded};
use crate::{assert_refused, read, read_weighted, show};
use gpcurves_files::{Format, ReadOptions};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// The sample in each format that can hold its names, and whether that has its weights.
fn files(sample: &Sample) -> Vec<(Format, bool, String)> {
    let (n, m) = (sample.names.len(), sample.edges.len());
    let names = |links: &[(&str, f64)]| {
        links
            .iter()
            .map(|link| format!(" {}", link.0))
            .collect::<String>()
    };
    let records = |gap: &str| {
        sample.lists(|node, links| format!("{node} {}{gap}{}", links.len(), names(&links)))
    };
    let both_ways = sample.rows("$a $b $w\n$b $a $w");
    let mut files = vec![
        (
            Format::AdjacencyMatrix,
            true,
            sample.matrix(",", "0", [true, true]),
        ),
        (
            Format::AdjacencyMatrix,
            true,
            sample.matrix(";", "", [true, true]),
        ),
        (
            Format::AdjacencyMatrix,
            true,
            sample.matrix(" ", "0", [true, true]),
        ),
        (
            Format::AdjacencyMatrix,
            true,
            sample.matrix("\t", "0.0", [true, false]),
        ),
        (
            Format::AdjacencyMatrix,
            true,
            sample.matrix(",", "0", [false, true]),
        ),
        (
            Format::AdjacencyList,
            false,
            sample.lists(|node, links| format!("{node}{}", names(&links))),
        ),
        (
            Format::AdjacencyList,
            false,
            sample.lists(|node, links| format!("{node}:{}", names(&links))),
        ),
        (Format::Gal, false, format!("{n}\n{}", records("\n"))),
        (
            Format::Gal,
            false,
            format!("0 {n} \"my map\" ID\n{}", records("\n")),
        ),
        (Format::Gwt, true, format!("0 {n} NA NA\n{both_ways}")),
        (Format::Inla, false, format!("{n}\n{}", records(""))),
    ];
    if sample.names[0] == "1" {
        let weighted = |_: &str, links: Vec<(&str, f64)>| {
            links.iter().fold("7 9".into(), |line, (name, weight)| {
                format!("{line} {name} {weight}")
            })
        };
        let index = ["$a", "$b", "$w"].map(|row| sample.rows(row).replace('\n', " "));
        files.extend([
            (
                Format::AdjacencyMatrix,
                true,
                sample.matrix(" ", "0", [false, false]),
            ),
            (
                Format::Metis,
                false,
                format!("% map\n{n} {m}\n{}", sample.lists(|_, links| names(&links))),
            ),
            (
                Format::Metis,
                true,
                format!("{n} {m} 011 2\n{}", sample.lists(weighted)),
            ),
            (
                Format::Dimacs,
                false,
                format!("c map\np edge {n} {m}\n{}", sample.rows("e $a $b")),
            ),
            (
                Format::Dimacs,
                true,
                format!("p max {n} {m}\nn 1 s\n{}", sample.rows("a $a $b $w")),
            ),
            (Format::EdgeIndex, true, index.join("\n")),
        ]);
    }
    files
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Only lists of neighbours and edge indices may need their format named.
    #[test]
    fn every_format_is_told_and_round_trips(sample in samples(&NAMINGS, 0..3)) {
        for (format, has_weights, text) in files(&sample) {
            let flags = if has_weights { "--weighted" } else { "" };
            let mut network = read_flagged(&text, flags);
            if let (Format::AdjacencyList | Format::EdgeIndex, Some(more)) = (format, advice(&network)) {
                network = read_flagged(&text, &format!("{flags} {more}"));
            }
            let network = network.map_err(|error| TestCaseError::fail(format!("{error} in\n{text}")))?;
            prop_assert_eq!(network.report.format, format, "{}", text);
            prop_assert!(sample.is(&network), "{text}");
        }
    }

    #[test]
    fn a_file_with_counts_that_is_cut_short_is_refused(sample in samples(&NAMINGS[1..2], 1..3), lost in 1..5usize) {
        for (format, _, text) in files(&sample) {
            if [Format::Gal, Format::Inla, Format::Metis, Format::Dimacs].contains(&format) {
                let lines: Vec<&str> = text.lines().collect();
                let cut = lines[..lines.len() - lost].join("\n");
                let outcome = read(&cut);
                prop_assert!(outcome.is_err() && advice(&outcome).is_none(), "{outcome:?} from\n{cut}");
            }
        }
    }

    #[test]
    fn mutated_files_never_panic(
        sample in samples(&NAMINGS[1..2], 0..2),
        mutations in vec((any::<Index>(), 0..400usize, vec(select(&b"\"\n\t ,;:0129-.e([{#"[..]), 0..4)), 1..4),
        forced: bool,
        weighted: bool,
    ) {
        for (format, _, text) in files(&sample) {
            let mut bytes = text.into_bytes();
            for (position, removed, inserted) in &mutations {
                // Half of the changes fall on the first lines, which steer the readers.
                let start = position.index(if removed % 2 == 0 { 20.min(bytes.len()) } else { bytes.len() } + 1);
                bytes.splice(start..(start + removed.pow(3) / 100_000).min(bytes.len()), inserted.clone());
            }
            let mut options = ReadOptions::default();
            (options.format, options.weighted) = (forced.then_some(format), weighted.then_some(true));
            check_outcome(&bytes, &options);
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn scraps_never_panic_in_any_format(
        text in "([0-4]|[0-4] [0-4]\n|0,1,0\n|p sp |18446744073709551615|NA|[aé.,;:|\t \n\"({}\\[\\]#-]){0,24}",
        format in select(&["edge-list", "adjacency-matrix", "adjacency-list", "gal", "gwt", "inla", "metis", "dimacs", "edge-index", "bayesx", ""][..]),
        header: Option<bool>,
        bipartite: bool,
    ) {
        let mut options = ReadOptions::default();
        (options.format, options.header) = (format.parse().ok(), header);
        options.bipartite = bipartite && format.starts_with('a');
        check_outcome(text.as_bytes(), &options);
    }
}

#[test]
fn a_matrix_matches_its_columns_with_its_rows_by_name() {
    for text in [
        ",c,a,b / a,0,0,2 / b,3,2,0 / c,0,0,3",
        "Flows in 2020 /  / id;a;b;c / a;-;2;NA / b;;;3,0 / c;;;",
        "\"V1\" \"V2\" \"V3\" / \"a\" 0 2 Inf / \"b\" 2 0 3 / \"c\" Inf 3 0",
    ] {
        assert_eq!(show(read_weighted(text)), "a-b=2 b-c=3", "{text}");
    }
    for text in [
        " 7 8 9 / 7 0 2 0 / 8 2 0 3 / 9 0 3 0",
        "id,7,8,9 / 7,0,2,0 / 8,2,0,3 / 9,0,3,0",
        "7,8,9 / 0,2,0 / 2,0,3 / 0,3,0",
    ] {
        assert_eq!(show(read(text)), "7-8=2 8-9=3", "{text}");
    }
    let mangled = "\"\",\"X7\",\"Old.Mill\" / \"7\",FALSE,TRUE / \"Old Mill\",TRUE,FALSE";
    assert_eq!(
        show(read_flagged(mangled, "--format adjacency-matrix")),
        "7-Old Mill"
    );
    let incidence = ",x,y,z / a,0,1,0 / b,1,0,0 / c,1,0,0";
    assert_eq!(advice(&read(incidence)), Some("--bipartite"));
    assert_eq!(
        show(read_flagged(incidence, "--bipartite")),
        "left:a-right:y left:b-right:x left:c-right:x right:z"
    );
    assert_refused(
        read(",a,b,c / a,0,1,0 / b,1,0,x / c,0,1,0"),
        3,
        "`x` is not a number",
    );
    assert_refused(read(",a,b,c / a,0,1,0 / b,1,0,1"), 2, "2 × 3");
    assert_refused(
        read(",a,b,c / a,0,1,0 / b,1,0,1 / d,0,1,0"),
        2,
        "`c` has no row",
    );
    assert_eq!(
        show(read("4 / 0 1 0 0 / 1 0 1 0 / 0 1 0 0 / 0 0 0 0")),
        "1-2 2-3 4"
    );
    let distances = read("0 1 2 3 / 1 0 4 5 / 2 4 0 6 / 3 5 6 0");
    assert_eq!(advice(&distances), Some("--invert-weights"));
}

#[test]
fn islands_are_kept() {
    assert_eq!(show(read("3 / a 1 / b / c 0 /  / b 1 / a")), "a-b c");
    assert_eq!(show(read("3 / 0 1 2 / 1 0 / 2 1 0")), "0-2 1");
    assert_eq!(show(read("3 1 / 3 /  / 1")), "1-3 2");
    assert_eq!(show(read("3 / a / 1 / 2 / b / 0 /  / c / 1 / 0")), "a-c b");
    assert_eq!(show(read("3 / 0 2 / 1 / 2 0")), "0-2 1");
    assert_eq!(show(read("0 3 map ID / 1 3 0.5")), "1-3 2");
    assert_eq!(show(read("0 3 map ID / 101 103 0.5")), "101-103 island:1");
}

#[test]
fn a_broken_file_names_its_fault() {
    let as_format = |text, format| read_flagged(text, &format!("--format {format}"));
    assert_refused(
        read("0 2 map ID / a 2 / b / b 1 / a"),
        2,
        "declares 2 neighbours, but lists another number",
    );
    assert_refused(read("0 2 map ID / a 1 / c / b 0"), 2, "`c` is not among");
    assert_refused(read("0 2 map ID / a 0 / a 0"), 3, "twice");
    assert_refused(read("0 1 map ID / 1 2 0.5"), 1, "1 nodes are declared");
    assert_refused(
        read("0 9 map ID / 1 2 0.5 / 2 3"),
        3,
        "two nodes and a weight",
    );
    assert_refused(
        as_format("3 2 / 2 / 1 3 / 1", "metis"),
        3,
        "node 2 lists node 3",
    );
    assert_refused(
        as_format("3 3 / 2 / 1 3 / 2", "metis"),
        1,
        "3 edges are declared",
    );
    assert_refused(as_format("2 1 1 / 2 / 1 5", "metis"), 2, "no weight");
    assert_refused(read("p sp 2 1 / a 1 3 5"), 2, "from 1 to 2");
    assert_refused(read("p cnf 2 1 / 1 -2 0"), 1, "on a graph");
    assert_refused(as_format("0 1 2 / 1 2", "edge-index"), 2, "2 numbers");
    assert_refused(
        as_format("0 1 / 1 2 / 2 3 / 3 4", "edge-index"),
        4,
        "row of sources",
    );
    assert_refused(as_format("a b 0.5", "adjacency-list"), 1, "weight");
}

#[test]
fn declared_sizes_are_checked_before_they_are_allocated() {
    for (text, format) in [
        ("4000000000 / 1 0", "gal"),
        ("4000000000 / 1 0", "inla"),
        ("0 4000000000 map ID / 1 2 1", "gwt"),
        ("4000000000 1 / 2 / 1", "metis"),
        ("p edge 4000000000 1 / e 1 2", "dimacs"),
    ] {
        assert_refused(
            read_flagged(text, &format!("--format {format}")),
            1,
            "limit",
        );
    }
}

#[test]
fn an_edge_index_may_be_wider_than_any_table() {
    let row = |shift| {
        (0..150_000)
            .map(|k| format!("{} ", k + shift))
            .collect::<String>()
    };
    let text = format!("{}\n{}", row(0), row(1));
    let network = read_flagged(&text, advice(&read(&text)).unwrap()).unwrap();
    assert_eq!(network.graph.edge_count(), 150_000);
}
