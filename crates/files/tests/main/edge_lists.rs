//! Edge lists, as programs write them and as people save them.

use crate::{assert_refused, gzip, read, read_unweighted, read_weighted, read_with, show};
use gpcurves_files::{Format, ReadOptions, read_bytes};

#[test]
fn ids_are_labels() {
    assert_eq!(show(read("1 2 / 2 10")), "1-2 2-10");
    let exact = read_with("7 007 / 7 99999999999999999999", |options| {
        options.exact_names = true
    });
    assert_eq!(show(exact), "7-007 7-99999999999999999999");
    assert_eq!(show(read("C# F# / F# Go")), "C#-F# F#-Go");
    assert_eq!(show(read("1.10 1.1 / 1.1 1.0")), "1.10-1.1 1.1-1.0");
    assert_eq!(show(read("1,2.0 / 2,3.000000e+00")), "1-2 2-3");
}

#[test]
fn names_that_look_the_same_are_one_node() {
    assert_eq!(
        show(read("a,é f / e\u{301}\u{a0}f,b / b,a")),
        "a-é f a-b é f-b"
    );
    assert_eq!(
        show(read("from,to / Ann,Bob / Bob\u{200b},Cy")),
        "Ann-Bob Bob-Cy"
    );
}

#[test]
fn the_graph_becomes_simple() {
    let repeated = read_weighted("0 1 2 / 1 0 2 / 1 2 1").unwrap();
    assert_eq!(
        (
            repeated.report.duplicates_merged,
            repeated.report.conflicting_weights
        ),
        (1, 0)
    );
    assert_eq!(show(Ok(repeated)), "0-1=2 1-2=1");
    assert_eq!(read("0 1 / 1 0 / 1 2").unwrap().report.duplicates_merged, 1);
    assert_eq!(read("0 1 / 1 1").unwrap().report.self_loops_dropped, 1);
    assert_eq!(show(read("0 1 / 1 1 / 2 2")), "0-1 2");
}

#[test]
fn a_pair_keeps_its_largest_similarity() {
    let text = "a b 2 / b a 4 / a b 3";
    assert_eq!(read_weighted(text).unwrap().report.conflicting_weights, 1);
    assert_eq!(show(read_weighted(text)), "a-b=4");
    assert_eq!(
        show(read_with(text, |options| options.invert_weights = true)),
        "a-b=0.5"
    );
}

#[test]
fn bad_weights_are_refused_only_when_used() {
    for weight in ["-1", "NaN", "inf", "1e999", "1e-300", "heavy", ""] {
        let text = format!("from to weight / 1 2 1 / 2 3 1 / 3 4 {weight}");
        assert_refused(read_weighted(&text), 4, "--unweighted");
        assert_eq!(show(read_unweighted(&text)), "1-2 2-3 3-4");
    }
    assert_eq!(show(read_weighted("1 2 1 / 2 3 0")), "1-2=1 3");
    assert_refused(
        read_with("1 2 1 / 2 3 0", |options| options.invert_weights = true),
        2,
        "inverse",
    );
    assert_refused(
        read_weighted("a,b,\"1,234\" / b,c,7"),
        1,
        "decimals or thousands",
    );
}

#[test]
fn messy_files_equal_the_clean_one() {
    let spellings = [
        "Source;Target;Weight / 1;2;0,5 / 2;3;1,25",
        "Roads, as of May /  / SOURCE,TARGET,WEIGHT / 1,2,0.5 / ,, /  / 2,3,1.25,",
        "Road network;; / from;to;weight / 1;2;0,5 / 2;3;1,25",
        "sep=| / from|to|w / 1|2|0.5 / 2|3|1.25",
        " \"1\" , \"2\" , \"0,5\"  /  2 , 3 , \"1,25\"",
        "weight\ttarget\tsource / 0.5\t2\t1 / 1.25\t3\t2",
        ",0,1,2 / 0,1,2,0.5 / 1,2,3,1.25",
        "#,source,target,weight / 0,1,2,0.5 / 1,2,3,1.25",
        "\"from\" \"to\" \"weight\" / \"1\" 1 2 0.5 / \"2\" 2 3 1.25",
        "u v w / 1 2 0,5 / 2 3 1,25",
        "My road network from 2020 / 1 2 0.5 / 2 3 1.25",
        "1 2\t0.5 / 2 3\t1.25",
        "1\t2\t0.5 / 2\t3\t1.25 / 1 2 0.5",
        &format!("{}2 3 1.25", "1\t2\t0.5 / ".repeat(300)),
        "# comment / 1 2 0.5 # why / % comment / 2 3 1.25",
        "1 2 {'colour': 'red', 'weight': 0.5} / 2 3 {'weight': 1.25, 'a': 1}",
        "from,to,weight / 1,2,0.5 / \u{feff}from,to,weight / 2,3,1.25",
        "from,to,note,weight / 1,2,\"two / lines, \"\"quoted\"\"\",0.5 / 2,3,,1.25",
    ];
    for text in spellings {
        let network = read_weighted(text).inspect_err(|error| eprintln!("{text}: {error}"));
        assert_eq!(show(network), "1-2=0.5 2-3=1.25", "{text}");
    }
}

#[test]
fn encodings_line_endings_and_gzip_change_nothing() {
    let clean = "\"Source\", \"Target\"\n\"Paris, TX\",Orléans\nOrléans,Le Havre\n";
    let expected = read(clean).unwrap();
    assert_eq!(
        show(Ok(expected.clone())),
        "Paris, TX-Orléans Orléans-Le Havre"
    );
    for ending in ["\n", "\r\n", "\r"] {
        let text = clean.replace('\n', ending);
        let marked = format!("\u{feff}{text}");
        let encodings: [Vec<u8>; 6] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.chars().map(|c| c as u8).collect(),
            gzip(text.as_bytes()),
        ];
        for bytes in encodings {
            assert_eq!(
                read_bytes(&bytes, &ReadOptions::default()).unwrap(),
                expected
            );
        }
    }
}

#[test]
fn plain_lines_of_numbers_equal_padded_ones() {
    let plain = "from,to,weight / 0,1,2 /  / 1,999999999,3 / 1000000000,1,0.5 / 5,0,7 / 6,5,x";
    for text in [plain.to_owned(), plain.replace(',', " , ")] {
        assert_refused(read(&text), 7, "`x` is not a number");
        assert_eq!(
            show(read(&text.replace('x', "4"))),
            "0-1=2 0-5=7 1-999999999=3 1-1000000000=0.5 5-6=4"
        );
    }
    assert_eq!(
        show(read_with("0,1 / 1,2 / 0,1", |options| options.header = Some(true))),
        "1-2 1-0"
    );
}

#[test]
fn a_legacy_encoding_is_told_but_a_mixture_is_refused() {
    let read = |bytes: &[u8]| read_bytes(bytes, &ReadOptions::default());
    let russian = b"from;to\n\xcc\xee\xf1\xea\xe2\xe0;\xd2\xe2\xe5\xf0\xfc\n";
    assert_eq!(show(read(russian)), "Москва-Тверь");
    assert_refused(
        read(b"from,to\nTours,Orl\xe9ans\nOrl\xc3\xa9ans,Blois\n"),
        0,
        "only partly",
    );
}

#[test]
fn a_first_line_is_read_rightly_where_the_file_tells() {
    let cases = [
        ("person friend / 1 2 / 2 3", "1-2 2-3"),
        ("protein1 protein2 / TP53 MDM2", "TP53-MDM2"),
        ("who,whom,strength / Ann,Bob,2", "Ann-Bob"),
        ("hub 1 / 1 2 / 2 hub", "hub-1 hub-2 1-2"),
        ("n1 n7 / n3 n4", "n1-n7 n3-n4"),
        ("Ann Bob", "Ann-Bob"),
        ("a c / b d", "a-c b-d"),
        ("Roads, 2020 / source,target / a,b", "a-b"),
        ("4 / 1 2 / 2 3", "1-2 2-3 4"),
        ("4 2 / 0 1 5 / 1 2 5", "0-1 1-2 3"),
        ("4 4 4 / 0 1 1 / 1 0 1 / 1 2 1 / 2 1 1", "0-1 1-2 3"),
        ("% sym unweighted / % 2 4 4 / 3 2 / 1 2", "3-2 2-1 4"),
        (
            "% bip unweighted / 1 1 / 2 1",
            "left:1-right:1 right:1-left:2",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(show(read(text)), expected, "{text}");
    }
}

#[test]
fn a_doubtful_first_line_names_the_option_that_settles_it() {
    let cases = [
        ("Person,Other / Ann,Bob", "Ann-Bob", "Person-Other Ann-Bob"),
        ("from to / to be", "to-be", "from-to to-be"),
        ("3 2 / 1 2 / 2 3", "1-2 2-3", "3-2 2-1"),
        ("0,1 / a,b", "a-b", "0-1 a-b"),
    ];
    for (text, as_header, as_edge) in cases {
        assert_refused(read(text), 1, "header = true");
        assert_eq!(
            show(read_with(text, |options| options.header = Some(true))),
            as_header
        );
        assert_eq!(
            show(read_with(text, |options| options.header = Some(false))),
            as_edge
        );
    }
}

#[test]
fn what_is_no_edge_list_is_refused() {
    assert_refused(read(""), 0, "no nodes");
    assert_refused(read("source,target"), 0, "no nodes");
    assert_refused(read("1 2 / 2 3 / 4"), 3, "needs two nodes");
    assert_refused(read("1,2 / 2,3 / NA,3"), 3, "");
    assert_refused(read("Paris Lyon / Lyon Nice / Le Havre Paris"), 3, "quotes");
    assert_refused(read("from,to / Reno,Waco / Paris, TX,Reno"), 3, "quotes");
    assert_refused(read("1 2 3 4 / 2 3 / 3 4"), 2, "fields");
    assert_refused(read("a,b / b,\"c / c,d"), 2, "never closed");
    assert_refused(read("go,#rust / #rust,c / c,go"), 2, "comment or an edge");
    assert_refused(read("0 1 1 / 1 0 0 / 1 0 0"), 1, "adjacency matrix");
    assert_refused(read("{\"nodes\": []}"), 0, "JSON");
    assert_refused(read("a -> b / c -> d"), 1, "(--ends 1,3)");
    assert_refused(read("A binds B / B binds C"), 1, "(--ends 1,3)");

    assert_refused(read("digraph G { / a -> b / }"), 0, "DOT");
    let forced = read_with("0 1 1 / 1 0 0 / 1 0 0", |options| {
        (options.format, options.ends) = (Some(Format::EdgeList), Some("1,2".into()));
    });
    assert_eq!(show(forced), "0-1");
}

#[test]
fn damaged_and_explosive_gzip_is_refused() {
    let read = |bytes: &[u8]| read_bytes(bytes, &ReadOptions::default());
    let packed = gzip(b"1 2\n2 3\n");
    assert_refused(read(&packed[..packed.len() - 5]), 0, "cut short");
    let ten_gigabytes = gzip(&[b'\n'; 1 << 20]).repeat(10_000);
    assert_refused(read(&ten_gigabytes), 0, "expand more than the limit");
}

#[test]
fn a_second_graph_is_matched_by_name() {
    let truth = read("a b / b c / c d").unwrap();
    let aligned = read("c a / a b").unwrap().aligned_with(&truth).unwrap();
    assert_eq!(
        aligned,
        gpcurves_graphs::Graph::from_edges(4, &[(0, 2), (0, 1)]).unwrap()
    );
    assert_refused(read("a z").unwrap().aligned_with(&truth), 0, "`z`");
}
